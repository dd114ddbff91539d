"""From a network and a question to an answer. The only package that uses the engine.

`query` picks a method from `methods`. `exact` is the default, `textbook/` shows its working, and
`approximate/` samples or propagates round loops. `map`, `batch` and `gradients` serve the rest.
"""

"""Approximate inference, used only when asked for, and exact sampling of cases.

`estimate` answers a question by a sampler: `weighting` or `gibbs`, both built on `forward`.
`tally` turns samples into estimates with standard errors, and `pilot` checks for rare causes that
they missed. `loopy` is loopy belief propagation, on the factor graph of `loopy_bp`.
"""

"""Exact inference on a product of factors. It knows nothing of networks.

1. `reduce`     enters the evidence, and drops the states that zeros rule out;
                `simplify` shrinks a dear problem further, by the numbers in its factors;
2. `plan`       turns an elimination order into pairwise contractions;
3. `cost`       prices a plan, and fits it to the memory cap or refuses it;
4. `run`        executes it, by the forward and backward passes of `sweep`;
5. `traceback`  walks back through a run, for exact samples or, in `k_best`, the best assignments.

For continuous variables, `frontier` plans and `gaussian` runs.
"""

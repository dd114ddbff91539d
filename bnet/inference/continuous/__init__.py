"""Exact inference in conditional linear Gaussian networks.

Given its discrete parents, the continuous part is Gaussian. So the density of its findings is one
more factor for the discrete engine, and the engine's posterior weights a mixture of Gaussians.
`parts` has the Gaussians; `integration` joins the two for a question, and `cases` for many rows.
"""

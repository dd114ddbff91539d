"""Exact inference in conditional linear Gaussian networks.

Given its discrete parents, the continuous part is Gaussian. So the density of its findings is one
more factor for the discrete engine, and the engine's posterior weights a mixture of Gaussians.
`parts` has the Gaussians, and `rows` solves one for many cases. `integration` joins the two halves
for a question, and `cases` for a data set.
"""

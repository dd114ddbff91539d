"""Least squares for a continuous variable, in each setting of its discrete parents."""

from typing import NamedTuple

import numpy as np

from bnet.factors.indexing import Array, Indices, groups
from bnet.model.expression import snapped
from bnet.model.gaussian import LARGEST

FEW = 10  # rows, among which an exact fit may well be chance
_COLLINEAR = 1e-9  # of the largest singular value, where every column has length 1
_ROUNDING = 1e-14


class Regressions(NamedTuple):
    rows: Array  # as a `LinearGaussian` has them
    pooled: list[int]  # those with too few cases, which have the regression on all cases
    collinear: bool  # whether some parent tells nothing beyond the others


def regressions(columns: Array, weights: Array, settings: Indices, count: int) -> Regressions:
    """`columns` are the constant, the parents and the child, as [column, row].

    The constant is 1 for a case. A row in which it is 0 adds only spread, that of missing values.
    """
    if np.isnan(columns).any():  # only for a first guess
        whole = ~np.isnan(columns).any(axis=0)
        spare = np.where(np.isnan(columns), np.nanmean(columns, axis=1, keepdims=True), columns)
        columns, weights = spare, weights * whole if whole.sum() > len(columns) + FEW else weights
    overall, rank = _least_squares(columns, weights)
    rows, pooled = np.tile(overall, (count, 1)), set(range(count if count > 1 else 0))
    for setting, own in groups(settings) if count > 1 else ():
        if columns[0, own] @ weights[own] >= len(columns) - 1e-9:
            rows[setting] = _least_squares(columns[:, own], weights[own])[0]
            if rows[setting, -1] == 0 and len(own) < FEW:
                rows[setting, -1] = overall[-1]
            pooled.remove(setting)
    return Regressions(rows, sorted(pooled), rank < len(columns) - 2)


def _least_squares(columns: Array, weights: Array) -> tuple[Array, int]:
    """The intercept, coefficients and sd, and the rank. The variance is the unbiased one.

    Collinear parents share their coefficient, and a constant one has none.
    """
    constant, values = columns[0], columns[1:]
    cases, roots = float(constant @ weights), np.sqrt(weights)
    first = values[:, (constant * weights).argmax()]  # from which a constant column differs by 0
    centres = first + (values - first[:, None] * constant) @ (constant * weights) / cases
    centred = (values - centres[:, None] * constant) * roots
    lengths = np.linalg.norm(centred, axis=1)
    scales = np.where(lengths[:-1] > 0, lengths[:-1], np.inf)
    slopes, _, rank, _ = np.linalg.lstsq(
        (centred[:-1] / scales[:, None]).T, centred[-1], _COLLINEAR
    )
    slopes = slopes / scales + 0.0
    if cases < rank + 2 - 1e-9:  # any line would fit them exactly
        slopes, rank = np.zeros(len(slopes)), 0
    residual = float(np.linalg.norm(centred[-1] - slopes @ centred[:-1]))
    sizes = abs(centres) * cases**0.5 + lengths
    row = np.array([centres[-1] - slopes @ centres[:-1], *slopes, 0])
    if residual > max(_ROUNDING * sizes @ np.append(abs(slopes), 1), cases / LARGEST):
        row[-1] = residual / max(cases - rank - 1, min(cases, 1) / 2) ** 0.5
    elif sizes[-1]:  # the cases must lie on the line, so its numbers are rid of their rounding
        units = np.append(cases**0.5, np.where(sizes[:-1] > 0, sizes[:-1], 1))
        row[:-1] = snapped(row[:-1], 10 * (sizes @ np.append(abs(slopes), 1)) / units) + 0.0
    return row, int(rank)

"""Semirings: sum-product, the same in logarithms, and max-sum.

A contraction of two factors is a stack of matrix products, (b, i, j) times (b, j, l).
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from bnet.factors.factor import log
from bnet.factors.indexing import Array

_CHUNK = 2**15  # entries of scratch space that stay in the cache
_FEW = 32  # matrices in a stack, which is then never thin
_THREADED = 2**12  # multiplications from which BLAS may share a product among threads
TRUSTED = 1e-280  # a sum of products above this has lost nothing that counts to underflow


class Semiring(NamedTuple):
    zero: float
    one: float
    add: np.ufunc
    multiply: np.ufunc
    in_logs: bool
    matmul: Callable[[Array, Array], Array]
    slowdown: float = 1  # roughly, against plain sums


def _matmul(x: Array, y: Array) -> Array:
    if x.shape[2] == 1:
        return x * y
    return np.asarray(np.einsum("bij,bjl->bil", x, y)) if _is_thin(x) else x @ y


def _is_thin(x: Array) -> bool:
    """Whether this is a long stack of tiny matrices: see `Contraction.thin`."""
    return x.strides[0] == x.itemsize and len(x) > 1


def _sum_matmul(x: Array, y: Array) -> Array:
    """The plain product, which flags an underflow even where einsum or a BLAS thread would not."""
    b, i, j = x.shape
    if j == 1:
        return x * y
    if b <= _FEW and i * j * y.shape[2] < _THREADED:
        return x @ y
    product = _matmul(x, y) if (thin := _is_thin(x)) else x @ y
    tiny = (thin or i * j * y.shape[2] >= _THREADED) and product.min() < TRUSTED
    if tiny and _may_underflow(x, y) and _underflowed(product, x, y, 0):
        np.square(TRUSTED)  # raises the flag
    return product


def _may_underflow(x: Array, y: Array) -> bool:
    """Whether the square of some entry underflows, as it must if a product of two does."""
    flags: list[str] = []
    with np.errstate(under="call", call=lambda kind, _: flags.append(kind)):
        np.square(x), np.square(y)
    return bool(flags)


def _underflowed(product: Array, x: Array, y: Array, zero: float) -> bool:
    """Whether some entry of the product is tiny, and yet no true zero."""
    terms = _matmul((x > zero).astype(float), (y > zero).astype(float))
    return bool(terms[product < TRUSTED].any())


def _log_matmul(add: np.ufunc, x: Array, y: Array) -> Array:
    """The product by its definition, a few values of j at a time."""
    step = max(1, _CHUNK // (len(x) * x.shape[1] * y.shape[2]))
    if step <= 8 or x.shape[2] == 1:
        result: Array = x[:, :, 0, None] + y[:, None, 0]
        term = np.empty_like(result) if x.shape[2] > 1 else result
        for j in range(1, x.shape[2]):
            add(result, np.add(x[:, :, j, None], y[:, None, j], out=term), out=result)
        return result
    total: Array | None = None
    for j in range(0, x.shape[2], step):
        term = add.reduce(x[:, :, j : j + step, None] + y[:, None, j : j + step], axis=2)
        total = term if total is None else add(total, term, out=total)
    assert total is not None
    return total


def _log_sum_matmul(x: Array, y: Array) -> Array:
    """The product in logarithms, as a plain one of rows and columns scaled to a maximum of 1."""
    if x.shape[2] > 1 and x.size * y.shape[2] > 512:
        top_x = np.maximum(x.max(axis=2, keepdims=True), -1e300)
        top_y = np.maximum(y.max(axis=1, keepdims=True), -1e300)
        scaled = _matmul(np.exp(x - top_x), np.exp(y - top_y))
        # Digits are lost only where the largest entries never met.
        if scaled.min() >= TRUSTED or not _underflowed(scaled, x, y, -np.inf):
            return np.asarray(log(scaled) + top_x + top_y)
    return _log_matmul(np.logaddexp, x, y)


SUM = Semiring(0.0, 1.0, np.add, np.multiply, False, _sum_matmul)
UNCHECKED_SUM = SUM._replace(matmul=_matmul)  # for where only a total's digits count
LOG_SUM = Semiring(-np.inf, 0.0, np.logaddexp, np.add, True, _log_sum_matmul, 4)
LOG_MAX = Semiring(-np.inf, 0.0, np.maximum, np.add, True, partial(_log_matmul, np.maximum), 10)

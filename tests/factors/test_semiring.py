"""The kernels against their definitions."""

import numpy as np
import pytest

from bnet.factors.factor import log
from bnet.factors.semiring import LOG_MAX, LOG_SUM, SUM


@pytest.mark.parametrize("spread", [1, 2000])
@pytest.mark.parametrize("shape", [(1, 2, 3, 2), (3, 20, 30, 10), (2, 200, 3, 100), (4, 9, 1, 30)])
def test_logarithmic_kernels_equal_their_definition(shape, spread):
    b, i, j, k = shape
    rng = np.random.default_rng(0)
    x, y = (log(rng.random(s) > 0.4) - spread * rng.random(s) for s in [(b, i, j), (b, j, k)])
    terms = x[..., None] + y[:, None]
    np.testing.assert_allclose(LOG_SUM.matmul(x, y), np.logaddexp.reduce(terms, axis=2), 0, 1e-10)
    np.testing.assert_array_equal(LOG_MAX.matmul(x, y), terms.max(axis=2))


@pytest.mark.parametrize("shape", [(1, 2, 2), (50, 2, 2), (1, 300, 300)])
def test_every_plain_kernel_flags_an_underflow_and_no_true_zero(shape):
    x = np.asfortranarray(np.ones(shape))
    x[:, -1] = 0
    x[:, -1, 0] = 1e-200
    with np.errstate(under="raise"):
        assert SUM.matmul(x, x * (x == 1))[0, -1, 0] == 1e-200
        with pytest.raises(FloatingPointError):
            SUM.matmul(x, x.mT)

"""The CPD of a continuous variable: conditional linear Gaussian (Lauritzen and Wermuth, 1989)."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from bnet.errors import InputError
from bnet.factors.indexing import Array
from bnet.model.cpd import CPD, Renumbering, frozen, old_rows
from bnet.model.scale import Interval
from bnet.model.variable import Variable

LARGEST = 1e100  # so that no square overflows, and none of a standard deviation underflows


class LinearGaussian(CPD):
    """A regression on the continuous parents, for each setting of the discrete ones.

    Each of the `rows` has the intercept, a coefficient for each continuous parent, and last the
    standard deviation. The last discrete parent changes fastest.
    """

    kind = "normal"

    def __init__(self, rows: Any) -> None:
        self.rows = rows = frozen(rows)
        self.shape = len(rows), 0
        if rows.shape[1] < 2 or not abs(rows).max(initial=0) <= LARGEST:
            raise InputError(f"a regression has an intercept and an sd, all within ±{LARGEST:g}")
        if rows[:, -1].min() < 1 / LARGEST and ((self.sds < 1 / LARGEST) & (self.sds != 0)).any():
            raise InputError(f"a standard deviation is 0, or from {1 / LARGEST:g} up")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, LinearGaussian) and np.array_equal(self.rows, other.rows)

    @property
    def sds(self) -> Array:
        return self.rows[:, -1]

    @property
    def free_parameters(self) -> int:
        return self.rows.size

    def dense(self) -> Array:
        raise InputError("a continuous variable has no table of probabilities")

    def renumbered(self, parents: Sequence[Renumbering]) -> "LinearGaussian":
        """A continuous parent has no states. Two that become one add their coefficients."""
        places = [place for place, states in parents if not states]
        new = sorted({*places})
        rows = self.rows[old_rows([Renumbering(p, states or [0]) for p, states in parents])]
        slopes = rows[:, 1:-1] @ np.equal.outer(places, new).reshape(len(places), len(new))
        return LinearGaussian(np.c_[rows[:, 0], slopes, rows[:, -1]])


def value_of(name: str, typed: object) -> Interval:
    """The one number that a continuous variable is said to have."""
    with suppress(ValueError):
        if abs(value := float(str(typed).replace("−", "-"))) <= LARGEST:
            return Interval(value, value)
    raise InputError(
        f"{name} is continuous, so it takes a number within ±{LARGEST:g}, not '{typed!s:.40}'"
    )


def regressions_of(variable: Variable) -> Array:
    """The rows of a continuous variable's CPD. InputError if the file gave none."""
    cpd = variable.cpd
    return cpd.rows if isinstance(cpd, LinearGaussian) else cpd.dense()

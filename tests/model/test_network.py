"""A network built in Python is checked, as one from a file is."""

import numpy as np
import pytest

from bnet import InputError, Network, Variable
from tests.oracle import binary

A = binary("A", (), 0.5)


@pytest.mark.parametrize(
    ("variable", "words"),
    [
        (A, "two variables are named A"),
        (binary("B", ["Z"], 0.1, 0.2), "B has the parent 'Z'"),
        (binary("B", ["A", "A"], 0.1, 0.2, 0.3, 0.4), "same parent twice"),
        (binary("B", ["B"], 0.1, 0.2), "cycle"),
        (binary("B", ["A"], 0.1), r"table of B .* shape \(2, 2\)"),
        (Variable("B", ("x", "x"), (), np.array([[0.5, 0.5]])), "name of its own"),
        (Variable("B", (), (), np.zeros((1, 0))), "one or more states"),
        (Variable("B", ("x", "y"), (), np.array([[0.5, 0.6]])), "table of B must sum to 1"),
        (binary("B", (), 1.5), "no entry below 0"),
        (binary("B", (), np.nan), "table of B must sum to 1"),
    ],
)
def test_a_fault_is_named(variable, words):
    with pytest.raises(InputError, match=words):
        Network([A, variable])

"""The three ways a request can fail. Each message says where, what, and what to try."""

import math
from collections.abc import Collection, Sequence
from numbers import Integral, Real
from typing import Any

_EXTRAS = {"pyarrow": "data", "pygraphviz": "draw"}


class BnetError(Exception):
    """The base of every error that bnet raises on purpose."""


class InputError(BnetError):
    """A file, question or option is wrong."""


class OverwriteError(InputError):
    """An output would replace an input, or another output. Nothing more may be done."""


class ImpossibleError(BnetError):
    """The findings have probability 0, so every answer is undefined.

    `findings` is a minimal set of them that contradict each other, where one is known.
    """

    def __init__(
        self, message: str = "the findings are impossible", findings: Sequence[str] = ()
    ) -> None:
        super().__init__(message)
        self.findings = tuple(findings)


class LimitError(BnetError):
    """The work would pass a stated limit of size, memory or time."""


def check_number(
    name: str, value: Any, least: float, most: float = math.inf, *, whole: bool = False
) -> None:
    """Raise InputError unless an argument is a number within bounds."""
    kind = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (kind and least <= value <= most):
        upper = "up" if most == math.inf else f"to {most:g}"
        raise InputError(
            f"{name} is a {'whole ' * whole}number from {least:g} {upper}, not {value!r:.40}"
        )


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    """Raise InputError unless an argument is one of some names."""
    if not (isinstance(value, str) and value in choices):
        raise InputError(f"there is no {name} {value!r:.40}; choose from {', '.join(choices)}")


def check_type(name: str, value: object, *kinds: type) -> None:
    """Raise InputError unless an argument has one of some types."""
    if not isinstance(value, kinds):
        wanted = " or ".join(kind.__name__ for kind in kinds).replace("NoneType", "None")
        raise InputError(f"{name} must be a {wanted}, not {type(value).__name__} {value!r:.40}")


def require(library: str, purpose: str) -> None:
    """Say how to install a library that is missing. Call this just before importing it."""
    from importlib.util import find_spec

    if find_spec(library) is None:
        raise InputError(
            f"{purpose} needs {library}; in your clone of bnet, run "
            f"pip install '.[{_EXTRAS[library]}]'"
        )

"""The three ways a request can fail. Each message says where, what, and what to try."""

from collections.abc import Sequence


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

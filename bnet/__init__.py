"""Fast, exact answers from Bayesian networks.

>>> import bnet
>>> round(bnet.query(bnet.load("asia"), "C | v,f,d").marginals["C"]["yes"], 4)
0.1455
"""

from functools import cache
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

__version__ = "0.2.0"


@cache
def _homes() -> dict[str, str]:
    """The module of each name in api.py, which is read and not run: that would import them all."""
    text = Path(__file__).with_name("api.py").read_text("utf-8")
    imports = (statement.split() for statement in text.split("\nfrom ")[1:])
    return {b.strip(","): words[0] for words in imports for a, b in pairwise(words) if a == "as"}


if TYPE_CHECKING:
    from bnet.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        """Import each part on first use, so that nobody waits for what they do not need."""
        if name == "__all__":
            return list(_homes())
        if name not in _homes():
            raise AttributeError(f"module 'bnet' has no attribute '{name}'")
        globals()[name] = getattr(import_module(_homes()[name]), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return list(_homes())

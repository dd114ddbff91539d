"""The nearest names to a mistyped one, in time that does not grow with the network.

A slip leaves the start or the end of a name whole. So only the names that sort beside it, read
forwards or backwards, are worth comparing.
"""

from bisect import bisect
from collections.abc import Collection

from bnet import names
from bnet.text import listing

_NEIGHBOURS = 50  # on each side
_MOST_SEARCHES = 200  # beyond so many, the fault is not one of spelling


class Speller:
    def __init__(self, known: Collection[str]) -> None:
        self._shelves = {
            step: sorted((name.casefold()[::step], name) for name in known) for step in (1, -1)
        }
        self._all = f"the variables are {listing(known)}" if known else "declare it with its states"
        self._found: dict[str, list[str]] = {}

    def neighbours(self, typed: str, each_side: int = _NEIGHBOURS) -> dict[str, None]:
        """The names that sort beside a typed one, read forwards or backwards."""
        beside: dict[str, None] = {}
        for step, shelf in self._shelves.items():
            spot = bisect(shelf, (typed.casefold()[::step], ""))
            beside |= {name: None for _, name in shelf[max(0, spot - each_side) : spot + each_side]}
        return beside

    def nearest(self, typed: str) -> list[str]:
        if typed not in self._found and len(self._found) < _MOST_SEARCHES:
            self._found[typed] = names.nearest(typed, self.neighbours(typed))
        return self._found.get(typed, [])

    def hint(self, typed: str) -> str:
        close = self.nearest(typed)
        return f"did you mean {' or '.join(close)}?" if close else self._all

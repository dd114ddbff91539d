"""Matching what a person typed to the names of variables and states."""

import re
from bisect import bisect
from collections.abc import Collection, Iterable, Sequence

from bnet.text import QUOTED, listing, unquoted

_PAIRS = """
    yes/no y/n true/false t/f 1/0 present/absent on/off positive/negative pos/neg
    ja/nein j/n wahr/falsch sí/no si/no sì/no verdadero/falso vero/falso oui/non vrai/faux
    sim/não ja/nee ja/nej tak/nie да/нет 是/否 はい/いいえ
"""
_TRUTH_PAIRS = {tuple(pair.split("/")) for pair in _PAIRS.split()}
TRUTH_WORDS = {word for pair in _TRUTH_PAIRS for word in pair}
_NEIGHBOURS = 50  # on each side
_MOST_SEARCHES = 200  # beyond so many, the fault is not one of spelling


def decoded(typed: str) -> str:
    """An argument as UTF-8: under an ASCII locale, Python leaves its bytes escaped."""
    keep = "surrogateescape"
    return re.sub("[\udc80-\udcff]+", lambda m: m[0].encode(errors=keep).decode(errors=keep), typed)


def split(text: str) -> list[str]:
    """The names in a list with commas between. One that holds a comma is in double quotes.

    >>> split('Age group, "a, b",c')
    ['Age group', 'a, b', 'c']
    """
    parts = (part.strip() for part in re.findall(rf"(?:{QUOTED}|[^,])+", text))
    return [unquoted(part) if part[0] == part[-1] == '"' else part for part in parts if part]


def true_state(states: Sequence[str]) -> int | None:
    """The index of the state that means true, if the states are a known pair in either order."""
    if len(states) == 2:
        for index in (0, 1):
            true, false = states[index].casefold(), states[1 - index].casefold()
            signed = true.startswith("+") and false == f"-{true[1:]}"
            if (true, false) in _TRUTH_PAIRS or signed or false in (f"¬{true}", f"~{true}"):
                return index
    return None


def match(typed: str, names: Collection[str]) -> str | None:
    """The name typed exactly, or else the only one that differs from it by letter case."""
    if typed in names:
        return typed
    folded = typed.casefold()
    matches = [name for name in names if name.casefold() == folded]
    return matches[0] if len(matches) == 1 else None


def nearest(typed: str, names: Iterable[str]) -> list[str]:
    """Up to three names that look like the one typed, the most alike first."""
    from difflib import get_close_matches  # only a mistake pays for this import

    spellings: dict[str, list[str]] = {}
    for name in names:
        spellings.setdefault(name.casefold(), []).append(name)
    close = get_close_matches(typed.casefold()[:200], spellings)
    return [name for folded in close for name in spellings[folded]][:3]


def suggestion(typed: str, names: Collection[str], kind: str = "variables") -> str:
    """What to try instead of an unknown name: the nearest names, or else all of them."""
    if close := nearest(typed, names):
        return f"did you mean {' or '.join(close)}?"
    return f"the {kind} are {listing(names)}"


class Suggestions:
    """The nearest names to mistyped ones, in time that does not grow with the number of names.

    A slip leaves the start or the end of a name whole. So only the names that sort beside it, read
    forwards or backwards, are worth comparing.
    """

    def __init__(self, known: Collection[str]) -> None:
        self._sorted = {
            step: sorted((name.casefold()[::step], name) for name in known) for step in (1, -1)
        }
        self._all = f"the variables are {listing(known)}" if known else "declare it with its states"
        self._found: dict[str, list[str]] = {}

    def neighbours(self, typed: str, each_side: int = _NEIGHBOURS) -> dict[str, None]:
        """The names that sort beside a typed one, read forwards or backwards."""
        beside: dict[str, None] = {}
        for step, ordered in self._sorted.items():
            spot = bisect(ordered, (typed.casefold()[::step], ""))
            near = ordered[max(0, spot - each_side) : spot + each_side]
            beside |= {name: None for _, name in near}
        return beside

    def nearest(self, typed: str) -> list[str]:
        if typed not in self._found and len(self._found) < _MOST_SEARCHES:
            self._found[typed] = nearest(typed, self.neighbours(typed))
        return self._found.get(typed, [])

    def hint(self, typed: str) -> str:
        close = self.nearest(typed)
        return f"did you mean {' or '.join(close)}?" if close else self._all

"""Matching what a person typed to the names of variables and states."""

import re
from collections.abc import Collection, Iterable, Sequence

from bnet.text import listing

_PAIRS = """
    yes/no y/n true/false t/f 1/0 present/absent on/off positive/negative pos/neg
    ja/nein j/n wahr/falsch sí/no si/no sì/no verdadero/falso vero/falso oui/non vrai/faux
    sim/não ja/nee ja/nej tak/nie да/нет 是/否 はい/いいえ
"""
_TRUTH_PAIRS = {tuple(pair.split("/")) for pair in _PAIRS.split()}
TRUTH_WORDS = {word for pair in _TRUTH_PAIRS for word in pair}


def decoded(typed: str) -> str:
    """An argument as UTF-8: under an ASCII locale, Python leaves its bytes escaped."""
    keep = "surrogateescape"
    return re.sub(
        "[\udc80-\udcff]+", lambda run: run[0].encode(errors=keep).decode(errors=keep), typed
    )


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

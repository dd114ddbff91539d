"""Whether a file would lose anything if its network were written over it."""

import re
from collections import Counter

from bnet.errors import OverwriteError
from bnet.source import Source

_TOKEN = re.compile(r"(?P<number>[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]{1,3})?)(?!\w)|\w+")


def check_kept(source: Source, text: str) -> None:
    """Refuse a file that has a word or a number which the new text lacks."""
    written = Counter(map(_value, _TOKEN.finditer(text.replace("\\n", " "))))
    tokens = list(_TOKEN.finditer(source.text.replace("\\n", "  ")))
    if lost := Counter(map(_value, tokens)) - written:
        token = min((t for t in tokens if _value(t) in lost), key=lambda t: written[_value(t)])
        raise OverwriteError(
            f"{source.place(token.start())}: rewriting this file would lose "
            f"'{token[0][:40]}', and perhaps more; name another file"
        )


def _value(token: re.Match[str]) -> float | str:
    return float(token[0]) if token["number"] else token[0].casefold()

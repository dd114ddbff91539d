"""Wording shared by messages and reports, and ways to keep users' text inert."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence

QUOTED = r'"(?:[^"\\]|\\.)*+"'  # the pattern of what `quoted` gives
_CONTROL = "[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_FORMULA = re.compile(r"'*(?![-+]?[0-9.]+([eE][-+]?[0-9]+)?\Z)\s*[-+=@\t\r]")


def listing(names: Iterable[str], most: int = 12) -> str:
    """Names with commas between, abridged visibly if there are many."""
    names = list(names)
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def count(number: int, noun: str, plural: str = "") -> str:
    """`1 row`, `2 rows`."""
    return f"{amount(number)} {noun if number == 1 else plural or noun + 's'}"


def amount(number: float) -> str:
    """A count in full while the eye can take it in, then as a power of ten."""
    return f"{round(number):,}" if number < 1e12 else scientific(math.log10(number), 2)


def scientific(log10: float, digits: int) -> str:
    """A number from its logarithm, which may lie beyond the range of a float."""
    mantissa, _, carry = f"{10 ** (log10 % 1):.{digits - 1}e}".partition("e")
    return f"{mantissa}e{math.floor(log10) + int(carry)}"


def underflows(number: str) -> bool:
    """Whether a number as typed is not 0, but would be as a float."""
    return not float(number) and bool(re.match("[^eE]*[1-9]", number))


def bytesize(size: float) -> str:
    """`1.5 GB`, in the same powers of 1024 as `--max-memory`."""
    for power, unit in enumerate(["bytes", "kB", "MB", "GB", "TB"]):
        if size < 1000 * 1024**power:
            return f"{size / 1024**power:.3g} {unit}"
    return f"{amount(size)} bytes"


def duration(seconds: float) -> str:
    """A rough length of time, in its largest fitting unit."""
    for length, unit in [(31_557_600, "year"), (86_400, "day"), (3600, "hour"), (60, "minute")]:
        if seconds >= 2 * length:
            return count(round(seconds / length), unit)
    return count(round(seconds), "second") if seconds >= 1 else "under a second"


def bar(share: float, cells: int, ascii_only: bool = False, tips: str = " ▏▎▍▌▋▊▉") -> str:
    """A bar that fills a share of some cells. `tips` has a glyph for each eighth of one."""
    if ascii_only:
        return "#" * round(share * cells)
    whole, part = divmod(round(share * cells * 8), 8)
    return "█" * whole + tips[part].strip()


def sparkline(heights: Sequence[float]) -> str:
    """A glyph for each height, to the scale of the tallest. A very low one shows only as a peak."""
    top, glyphs = max(heights), []
    for place, height in enumerate(heights):
        least = 1e-3 if height == max(heights[max(0, place - 1) : place + 2]) else 0.04
        glyphs.append(" ▁▂▃▄▅▆▇█"[math.ceil(8 * height / top - 1e-9) * (height > least * top)])
    return "".join(glyphs)


def printable(text: str) -> str:
    """Text with its control characters spelt out, so that a terminal shows and never obeys them."""
    if text.isprintable():
        return text
    return re.sub(_CONTROL, lambda match: ascii(match[0])[1:-1], text)


def spreadsheet_safe(text: str) -> str:
    """Text that a spreadsheet would run as a formula gains an apostrophe; numbers stay numbers."""
    return f"'{text}" if _FORMULA.match(text) else text


def quoted(name: str) -> str:
    """A name in double quotes, as both BIF and questions read it."""
    return '"' + name.replace("\\", "\\\\").replace('"', '\\"') + '"'


def unquoted(token: str) -> str:
    """The name that a bare or quoted token stands for."""
    return re.sub(r'\\(["\\])', r"\1", token[1:-1]) if token.startswith('"') else str(token)


def repeated(names: Iterable[str]) -> str | None:
    """The first name that occurs more than once, if any."""
    return next((name for name, times in Counter(names).items() if times > 1), None)

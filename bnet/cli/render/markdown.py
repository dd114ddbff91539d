"""Blocks as Markdown: GitHub's tables, and formulas between dollar signs."""

import re
from collections.abc import Iterable, Iterator

from bnet.cli.render import Block, Heading, Math, Table, Text
from bnet.cli.render.formulas import tex
from bnet.text import printable

_MARKUP = re.compile(r"[\\`*_\[\]<>|~$&#@]|:(?=\S)|(?<=www)\.")
_LIST_MARK = re.compile(r"^(?:[0-9]+(?=[.)](?: |$))|(?=[-+=]))")
_NO_MARKUP = {"<": r"\lt", ">": r"\gt", "[": r"\lbrack", "]": r"\rbrack", " ": r"\thinspace"}
_TAME = re.compile(r"[\w.-]+")


def markdown(blocks: Iterable[Block]) -> str:
    pieces, listing = [], False
    for block in blocks:
        depth = block.depth if isinstance(block, Text) else 0
        if text := "\n".join(_table(block)) if isinstance(block, Table) else _text(block):
            pieces += ["\n" if listing and depth else "\n\n", text]
            listing = bool(depth)
    return "".join(pieces[1:]) + "\n"


def _text(text: Text) -> str:
    if isinstance(text, Heading):
        return "### " + "".join(_inline(words) for words, _ in text.runs())
    line = "".join(_styled(*span) for span in text.runs()).strip()
    line = _LIST_MARK.sub(r"\g<0>\\", line)
    return f"{'  ' * (text.depth - 1)}- {line}" if text.depth else line


def _styled(words: str, style: str) -> str:
    if "bold" not in style or isinstance(words, Math) or not words.strip():
        return _inline(words)
    return _inline(words).replace(bare := _inline(words.strip()), f"**{bare}**", 1)


def _table(table: Table) -> Iterator[str]:
    if kept := table.shown(bars=False):
        yield _row(_inline(column.title) for column, _ in kept)
        yield _row("---:" if column.kind == "number" else "---" for column, _ in kept)
        yield from map(_row, zip(*(map(_inline, cells) for _, cells in kept), strict=True))


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _inline(text: str) -> str:
    """Renderers disagree on escapes within a formula, so one that needs any stays plain text."""
    words: list[str] = []

    def word(name: str) -> str:
        words.append(name)
        return r"\mathrm{" + name.replace("_", r"\_").replace("-", r"\text{-}") + "}"

    formula = tex(text, word, _NO_MARKUP) if isinstance(text, Math) else ""
    if formula and all(map(_TAME.fullmatch, words)):
        return f"${formula}$"
    return _MARKUP.sub(r"\\\g<0>", printable(text))

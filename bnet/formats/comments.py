"""Giving each comment of a file to the variable, and the line, that it is about.

A comment belongs to what stands before it on its line, or else to what comes next.
"""

import re
from bisect import bisect
from collections.abc import Iterable, Sequence
from operator import itemgetter
from typing import Literal, NamedTuple

from bnet.formats.draft import Draft, Family
from bnet.model.annotations import Comment, Setting

_EMPTY_LINE = re.compile(r"[ \t]*\n[ \t]*\n\s*\S")
_MARKS = re.compile(r"(?s)\A(?://+|%+|#+)(.*)|\A/\*+(.*?)\**\*/\Z|\A<!--(.*)-->\Z")
_WORD = re.compile(r"[^\W\d_]+|[0-9]+[/:-][0-9]+")  # or a count or a date, as 17/85


class Anchor(NamedTuple):
    """A place in a file that a comment can belong to."""

    at: int
    owner: str  # a variable, or "" for the network
    block: Literal["declaration", "table"] = "declaration"
    line: str | int | Setting = "head"


def span(start: int, end: int, owner: str, table: bool = False) -> list[Anchor]:
    """The anchors of a block's first and last line."""
    block: Literal["declaration", "table"] = "table" if table else "declaration"
    return [Anchor(start, owner, block), Anchor(end, owner, block, "end")]


def attach(draft: Draft, anchors: Iterable[Anchor]) -> None:
    """Hand the draft's raw comments to its nodes and to the network."""
    text = draft.source.text
    places = {each.at: each for each in reversed([*anchors, Anchor(len(text), "", line="after")])}
    offsets, passed, beside = sorted(places), 0, False
    # Comments above the first block, and apart from it, are the heading of the whole file.
    heading = max(
        (at for at, raw in draft.raw_comments if at < offsets[0] and _spaced(text, at + len(raw))),
        default=-1,
    )
    for at, raw in draft.raw_comments:
        _, broken, before = text[passed:at].rpartition("\n")
        passed, later = at + len(raw), bisect(offsets, at)
        beside = bool(later and (before.strip() or (beside and not broken)))
        _, owner, block, line = Anchor(0, "") if at <= heading else places[offsets[later - beside]]
        spaced = not beside and _spaced(text, passed)
        typed = raw.rstrip() if draft.format == "bif" else ""
        if (words := _unmarked(raw)) or typed:
            comment = Comment(words, block, line, beside, spaced, typed)
            draft.nodes.get(owner, draft).comments.append(comment)


def _spaced(text: str, end: int) -> bool:
    return bool(_EMPTY_LINE.match(text, end))


def _unmarked(raw: str) -> str:
    found = _MARKS.match(raw)
    text = (found[found.lastindex or 0] if found else raw).replace("-\u2060", "-").strip()
    return "\n".join(line.strip() for line in text.split("\n"))


def between(draft: Draft, start: int, end: int) -> slice:
    """Which of the raw comments lie between two offsets."""
    return slice(*(bisect(draft.raw_comments, (at,)) for at in (start, end)))


def drop_row_labels(draft: Draft, tables: Sequence[tuple[Family, int, int]]) -> None:
    """Forget the comments, between each CPT's two offsets, that only name states and parents.

    Hugin and Netica label every row so, and cut long names short.
    """
    comments, kept, passed = draft.raw_comments, [], 0
    for family, start, end in tables if comments else ():
        inside = between(draft, start, end)
        kept += comments[passed : inside.start]
        passed, nodes = inside.stop, [family.child, *family.parents]
        names = " to " + " ".join([" ".join((node.name, *node.states)) for node in nodes])
        pieces = {*" ".join(map(itemgetter(1), comments[inside])).split()}
        words = _WORD.findall(" ".join([piece for piece in pieces if piece not in names]))
        if prose := {word for word in words if word not in names}:
            kept += (c for c in comments[inside] if not prose.isdisjoint(_WORD.findall(c[1])))
    draft.raw_comments = kept + comments[passed:]

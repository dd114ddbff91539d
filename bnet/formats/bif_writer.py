"""Writing BIF, in the dialect of the bnlearn repository, which most tools read."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import TypeAlias

from bnet.annotations import Comment, Property
from bnet.errors import InputError
from bnet.formats.manuscript import Manuscript, coordinates
from bnet.formats.syntax import point
from bnet.network import Network, Variable
from bnet.text import quoted

Statement: TypeAlias = tuple[Hashable, str]  # which line of its block it is, and its text

_BARE = re.compile(r'(?!.*/[/*])[^\s,;|(){}"]+')


def dumps(network: Network) -> str:
    """A network as BIF text, its numbers in full precision. A name is never changed."""
    manuscript = Manuscript(network, "bif")
    text = manuscript.text()
    if manuscript.notes:
        raise InputError("\n".join([*manuscript.notes, "Rename them, or use save, which does."]))
    return text


def lines(manuscript: Manuscript) -> Iterator[str]:
    network, draft = manuscript.network, manuscript.draft
    names = {old: _name(new) for old, new in manuscript.names(_one_line).items()}
    states = {name: list(map(_name, each)) for name, each in manuscript.states(_one_line).items()}
    title = _name(_one_line(network.name) or "unknown")
    heading = [each for each in network.comments if each.line != "after"]
    yield from _block(f"network {title}", enumerate(map(_property, network.properties)), heading)
    yield ""
    for each in network:
        comments = [comment for comment in each.comments if comment.block == "declaration"]
        statements = _declaration(each, states[each.name])
        yield from _block(f"variable {names[each.name]}", statements, comments)
    for each in map(network.__getitem__, draft.families if draft else network.variables):
        parents = ", ".join(names[parent] for parent in each.parents)
        head = f"probability ( {names[each.name]}{f' | {parents}' if parents else ''} )"
        comments = [comment for comment in each.comments if comment.block == "table"]
        yield ""
        yield from _block(head, _table(manuscript, each, states, bool(comments)), comments)
    if closing := [each for each in network.comments if each.line == "after"]:
        yield from ["", *_commented("", closing)[:-1]]


def _one_line(text: str) -> str:
    """In quotes, BIF holds any text but a line's end."""
    return re.sub("[\n\r\ud800-\udfff]", " ", text)


def _name(name: str) -> str:
    return name if _BARE.fullmatch(name) else quoted(name)


def _block(head: str, statements: Iterable[Statement], comments: list[Comment]) -> Iterator[str]:
    """A block with its comments. One whose line is no longer there goes above the block."""
    body = {line: f"  {text}" for line, text in statements} | {"end": "}"}
    placed: dict[Hashable, list[Comment]] = defaultdict(list)
    for each in comments:
        line: Hashable = frozenset(each.line) if isinstance(each.line, tuple) else each.line
        if line in body or line == "head":
            placed[line].append(each)
        else:
            placed["head"].append(Comment(str(each)))
    yield from _commented(f"{head} {{", placed["head"])
    for line, text in body.items():
        yield from _commented(text, placed[line], "  ") if line in placed else [text]


def _commented(line: str, comments: list[Comment], indent: str = "") -> list[str]:
    """A line below its comments, or with one beside it."""
    above = comments
    if len(beside := [each for each in comments if each.beside]) == 1:
        above = [each for each in comments if not each.beside]
        line = f"{line}  {_comment(beside[0], indent)}"
    return [*(indent + _comment(each, indent) + "\n" * each.spaced for each in above), line]


def _comment(comment: Comment, indent: str) -> str:
    lines = (f"// {_one_line(line)}".rstrip() for line in re.split(r"\r\n?|\n", comment.text))
    return comment.typed or f"\n{indent}".join(lines)


def _property(each: Property) -> str:
    """Other programs need a word at the start."""
    if each.typed or (not each.key and re.fullmatch(r"[A-Za-z][\w ,.:-]*", each.value)):
        return f"property {each.typed or each.value};"
    key = re.sub(r"^\W|[^\w.-]+", "_", each.key or "note")
    return f"property {key} = {quoted(_one_line(each.value))};"


def _declaration(variable: Variable, states: Sequence[str]) -> Iterator[Statement]:
    """The label and the position keep their place and spelling, unless they were changed."""
    yield "type", f"type discrete [ {len(states)} ] {{ {', '.join(states)} }};"
    display = {}
    if variable.label:
        display["label"] = _property(Property("label", variable.label))
    if variable.position:
        display["position"] = f"property position = {coordinates(variable.position)};"
    for number, each in enumerate(p for p in variable.properties if p.block == "declaration"):
        key = each.key.lower()
        current = {"label": variable.label, "position": variable.position}.get(key)
        unchanged = current == (point(each.value) if key == "position" else each.value)
        if not each.is_display or (unchanged and (each.typed or key not in display)):
            display.pop(key, None)
            yield number, _property(each)
        elif key in display:
            yield number, display.pop(key)
    yield from display.items()


def _table(
    manuscript: Manuscript, variable: Variable, states: Mapping[str, Sequence[str]], keyed: bool
) -> Iterator[Statement]:
    """The properties and rows. If `keyed`, a row goes by its setting, so that comments find it."""
    yield from enumerate(_property(each) for each in variable.properties if each.block == "table")
    parents, rows = variable.parents, manuscript.rows(variable, ", ")
    settings = manuscript.network.settings(parents)
    for setting, spelt, text in zip(
        settings, product(*map(states.__getitem__, parents)), rows, strict=True
    ):
        line = frozenset(zip(parents, setting, strict=True)) if keyed else setting
        yield line, f"({', '.join(spelt)}) {text};" if spelt else f"table {text};"

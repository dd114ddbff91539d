"""Writing XMLBIF 0.3."""

import re
from collections.abc import Iterable, Iterator
from html import escape

from bnet.annotations import Comment, Property, lines_of
from bnet.formats.manuscript import Manuscript, coordinates, one_line
from bnet.text import quoted


def lines(manuscript: Manuscript) -> Iterator[str]:
    network = manuscript.network
    names, states = manuscript.names(_name), manuscript.states(_name)
    yield from ['<?xml version="1.0" encoding="UTF-8"?>', *_comments(network.comments, "")]
    yield from ['<BIF VERSION="0.3">', "<NETWORK>"]
    yield _element("NAME", _name(network.name or "unknown"))[2:]
    yield from (line[2:] for line in _properties(network.properties, "declaration"))
    for name, variable in network.variables.items():
        yield from _comments(variable.comments, "  ")
        yield from ['  <VARIABLE TYPE="nature">', _element("NAME", names[name])]
        yield from (_element("OUTCOME", state) for state in states[name])
        if variable.label:
            yield _element("PROPERTY", f"label = {quoted(one_line(variable.label))}")
        if variable.position:
            yield _element("PROPERTY", f"position = {coordinates(variable.position)}")
        yield from _properties((p for p in variable.properties if not p.is_display), "declaration")
        yield "  </VARIABLE>"
    for name, variable in network.variables.items():
        yield from ["  <DEFINITION>", _element("FOR", names[name])]
        yield from (_element("GIVEN", names[parent]) for parent in variable.parents)
        yield "    <TABLE>"
        yield from (f"      {row}" for row in manuscript.rows(variable))
        yield from ["    </TABLE>", *_properties(variable.properties, "table"), "  </DEFINITION>"]
    yield from ["</NETWORK>", "</BIF>"]


def _comments(comments: Iterable[Comment], indent: str) -> Iterator[str]:
    """A comment cannot hold two hyphens in a row, so an invisible word joiner parts them."""
    for line in lines_of(comments):
        text = re.sub("-(?=-)", "-\u2060", one_line(line))
        yield f"{indent}<!-- {text} -->"


def _properties(properties: Iterable[Property], block: str) -> Iterator[str]:
    return (_element("PROPERTY", one_line(str(each))) for each in properties if each.block == block)


def _name(name: str) -> str:
    """Readers trim the space around an element's text."""
    return one_line(name).strip() or "_"


def _element(tag: str, text: str) -> str:
    return f"    <{tag}>{escape(text, quote=False)}</{tag}>"

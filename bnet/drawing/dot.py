"""A picture in Graphviz's DOT language."""

import html
import re
from collections.abc import Iterator
from textwrap import wrap

from bnet.drawing.picture import EDGES, FAINT, INK, NODES, TRACK, Bar, Edge, Node, Picture
from bnet.model.strengths import Strength
from bnet.text import printable

_FONT = 'fontname="DejaVu Sans,Verdana,sans-serif"'  # alike in width, for an SVG seen elsewhere
_TABLE = '<table border="0" cellspacing="0" {}>{}</table>'
_PADDED = 'cellpadding="1"'
_BAR_POINTS = 64
_LONGEST = 200  # characters in a line; Graphviz fails on words of some thousands
_SHAPES = {
    "plain": "",
    "given": ", penwidth=2.4",
    "marked": ", penwidth=2.4",
    "separator": ', style=filled, height=0.3, margin="0.08,0.03"',
}
_KINDS = {
    "chance": "",
    "continuous": ", peripheries=2",
    "decision": ", shape=box, style=filled",
    "utility": ", shape=diamond, style=filled, margin=0",
}
_LINES = {
    "marked": "penwidth=3",
    "delayed": "style=dashed",
    "moral": "style=dotted, penwidth=2.2, constraint=false",
    "fill-in": "style=dashed, penwidth=1.8, constraint=false",
}


def to_dot(picture: Picture) -> str:
    return "".join(line + "\n" for line in _lines(picture))


def _lines(picture: Picture) -> Iterator[str]:
    kind, link = ("digraph", "->") if picture.directed else ("graph", "--")
    yield f"{kind} bnet {{"
    # A background of its own keeps the picture readable on a dark page.
    yield f"  graph [{_FONT}, fontsize=13, bgcolor=white, pad=0.25, nodesep=0.35, ranksep=0.42];"
    if picture.upwards:
        yield "  graph [rankdir=BT];"
    if picture.captions:
        lines = [_text(line) for caption in picture.captions for line in wrap(caption, 70)]
        yield f'  graph [label=< <br/>{"<br/>".join(lines)}>, fontcolor="{FAINT}"];'
    yield f'  node [{_FONT}, fontcolor="{INK}"];'
    yield '  node [shape=box, style="rounded,filled", margin="0.12,0.07"];'
    yield f'  edge [color="{EDGES["plain"]}", penwidth=1.4, arrowsize=0.8];'
    ids = [_id(node.name, number) for number, node in enumerate(picture.nodes)]
    if len(set(ids)) < len(ids):  # separators can be alike
        ids = [_id("", number) for number in range(len(ids))]
    yield from _clusters(picture, ids)
    for name, node in zip(ids, picture.nodes, strict=True):
        fill, outline, _ = NODES[node.style]
        look = f'fillcolor="{fill}", color="{outline}"{_SHAPES[node.role]}{_KINDS[node.kind]}'
        yield f"  {name} [{look}, label=<{_label(node)}>];"
    for edge in picture.edges:
        looks = [*_edge_look(edge, picture.strengths.get(edge))]
        if picture.nodes[edge.tail].slice != picture.nodes[edge.head].slice:
            looks.append("constraint=false")  # so the slices stand side by side
        look = ", ".join(looks)
        yield f"  {ids[edge.tail]} {link} {ids[edge.head]}{f' [{look}]' if look else ''};"
    yield "}"


def _clusters(picture: Picture, ids: list[str]) -> Iterator[str]:
    """A frame for each slice. Unseen edges from one point to the titles keep them in order."""
    nodes = picture.nodes
    inner = {head for tail, head, _ in picture.edges if nodes[tail].slice == nodes[head].slice}
    if picture.slices:
        yield '  "#time" [shape=point, style=invis, width=0, ordering=out];'
    for number, (title, members) in enumerate(picture.groups.items()):
        roots = " ".join(ids[member] for member in members if member not in inner)
        yield f'  "#time" -> "#slice {number}" [style=invis, weight=0];'
        yield f"  subgraph cluster_{number} {{"
        yield f'    graph [label="", style=rounded, color="{EDGES["plain"]}"];'
        yield f'    "#slice {number}" [shape=plain, style="", label=<{_text(title)}>];'
        yield f'    "#slice {number}" -> {{ {roots} }} [style=invis];'
        yield f"    {'; '.join(ids[member] for member in members)};"
        yield "  }"


def _edge_look(edge: Edge, strength: Strength | None) -> Iterator[str]:
    if edge.role != "plain":
        yield f'color="{EDGES[edge.role]}", {_LINES[edge.role]}'
    elif strength:
        yield f"penwidth={0.4 + 2 * strength.edge:.1f}"
    if strength:
        label = str(strength).replace(" (", r"\n (")
        yield f'label=" {label}", {_FONT}, fontsize=10, fontcolor="{FAINT}"'


def _id(name: str, number: int) -> str:
    """DOT cannot quote every name, so only a plain one is its own id."""
    return f'"{name}"' if re.fullmatch(r"[\w.-]{1,200}", name) else f'"#{number}"'


def _text(text: str) -> str:
    """Graphviz reads an HTML-like label as XML, and then expands escapes such as \\N in it."""
    text = re.sub("[\ufffe\uffff]", "\ufffd", printable(text))  # XML has no such characters
    lines = (text[at : at + _LONGEST] for at in range(0, len(text), _LONGEST))
    escaped = (html.escape(line.replace("\\", "\\\\")).replace("]", "&#93;") for line in lines)
    return "<br/>".join(escaped) or " "


def _label(node: Node) -> str:
    bold = "{}" if node.role == "separator" else "<b>{}</b>"
    small = f'<font point-size="12" color="{FAINT}">{{}}</font>'
    lines = [bold.format(_text(line)) for line in node.title]
    lines += [small.format(_text(line)) for line in node.remarks]
    if node.density:
        lines.append(
            f'<font color="{NODES[node.style][2]}">{node.density.replace(" ", "_")}</font>'
        )
    rows = [f"<tr><td>{line}</td></tr>" for line in lines]
    if node.posterior:
        bars = "".join(_bar(bar, NODES[node.style][2]) for bar in node.bars)
        rows.append(f"<tr><td>{_TABLE.format(_PADDED, bars)}</td></tr>")
    return _TABLE.format(_PADDED, "".join(rows))


def _bar(bar: Bar, colour: str) -> str:
    filled = round(bar.share * _BAR_POINTS)
    cells = "".join(
        f'<td fixedsize="true" width="{width}" height="9" bgcolor="{fill}"></td>'
        for width, fill in ((filled, colour), (_BAR_POINTS - filled, TRACK))
        if width
    )
    state, figure = (f'<font point-size="11">{_text(t)}</font>' for t in (bar.state, bar.figure))
    size = f'fixedsize="true" width="{_BAR_POINTS}" height="9"'
    track = _TABLE.format(f'cellpadding="0" {size}', f"<tr>{cells}</tr>")
    middle = f'<td cellpadding="3">{track}</td>'
    return f'<tr><td align="right">{state}</td>{middle}<td align="right">{figure}</td></tr>'

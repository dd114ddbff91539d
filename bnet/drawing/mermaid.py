"""A picture as a Mermaid flowchart, which many sites draw from within Markdown."""

import re
from collections.abc import Iterator

from bnet.drawing.picture import EDGES, INK, NODES, Node, Picture
from bnet.errors import LimitError
from bnet.text import count, printable

MAX_EDGES, MAX_CHARACTERS = 500, 50_000  # Mermaid's limits, which a diagram cannot raise
_BAR_CELLS = 10
_BRACKETS = {"chance": "( )", "continuous": "([ ])", "decision": "[ ]", "utility": "{ }"}
_LINES = {
    "marked": "stroke-width:3px",
    "delayed": "stroke-dasharray:8 5",
    "moral": "stroke-width:2px,stroke-dasharray:2 4",
    "fill-in": "stroke-width:2px,stroke-dasharray:8 5",
}


def to_mermaid(picture: Picture) -> str:
    direction = "LR" if picture.slices else "BT" if picture.upwards else "TD"
    text = f"flowchart {direction}\n" + "".join(f"  {line}\n" for line in _lines(picture))
    if len(picture.edges) > MAX_EDGES or len(text) > MAX_CHARACTERS:
        raise LimitError(
            f"that is {count(len(picture.edges), 'edge')} in {len(text):,} characters, and Mermaid "
            f"draws {MAX_EDGES:,} and {MAX_CHARACTERS:,}; try --around X, or write DOT or SVG"
        )
    return text


def _lines(picture: Picture) -> Iterator[str]:
    for number, node in enumerate(picture.nodes):
        left, right = ("[ ]" if node.role == "separator" else _BRACKETS[node.kind]).split()
        yield f'n{number}{left}"{_label(node)}"{right}:::{node.style}'
    for number, (title, members) in enumerate(picture.groups.items()):
        yield f'subgraph slice{number} ["{_text(title)}"]'
        yield from (f"  n{member}" for member in members)
        yield "end"
    for edge in picture.edges:
        label = f'|"{_text(str(picture.strengths[edge]))}"|' if edge in picture.strengths else ""
        yield f"n{edge.tail} {'-->' if picture.directed else '---'}{label} n{edge.head}"
    if picture.captions:
        yield f'caption["{"<br>".join(map(_text, picture.captions))}"]'
        yield "style caption fill:none,stroke:none"
    for role in dict.fromkeys(node.style for node in picture.nodes):
        fill, outline, _ = NODES[role]
        width = 3 if role in ("given", "marked") else 1
        yield f"classDef {role} fill:{fill},stroke:{outline},color:{INK},stroke-width:{width}px"
    for kind, line in _LINES.items():
        if links := [str(i) for i, edge in enumerate(picture.edges) if edge.role == kind]:
            yield f"linkStyle {','.join(links)} stroke:{EDGES[kind]},{line}"


def _label(node: Node) -> str:
    lines = [*(f"<b>{_text(line)}</b>" for line in node.title), *map(_text, node.remarks)]
    lines += [node.density.replace(" ", _text("_"))] * bool(node.density)
    for state, share, figure in node.bars:
        bar = "█" * round(share * _BAR_CELLS)
        lines.append(f"{_text(state)} {bar:░<{_BAR_CELLS}} {_text(figure)}")
    return "<br>".join(lines)


def _text(text: str) -> str:
    """A label is read as Markdown and HTML, so all punctuation that could act becomes a code.

    Formulas, icons, line breaks and Mermaid's own marks for codes act even then. An invisible
    word joiner splits those.
    """
    text = re.sub(r"\$(?=\$)|:(?=fa-)|\\(?=n)|ﬂ(?=°)|¶(?=ß)", "\\g<0>\u2060", printable(text))
    return re.sub(r"[^\w ,=()\x80-\U0010ffff]|[_\u2060]", lambda match: f"#{ord(match[0])};", text)

"""A picture as a file."""

from pathlib import PurePath

from bnet.drawing.dot import to_dot
from bnet.drawing.mermaid import to_mermaid
from bnet.drawing.picture import Picture
from bnet.errors import InputError, LimitError, check_choice, check_type, require
from bnet.saving import saving
from bnet.source import FilePath
from bnet.text import count

FORMS = ["dot", "mermaid", "svg", "png", "pdf"]
MAX_NODES, MAX_EDGES = 2000, 3000  # in an image
_SUFFIXES = {form: form for form in FORMS} | {"gv": "dot", "mmd": "mermaid"}
_THOROUGH = 300  # edges; beyond that Graphviz is told to hurry


def form_of(path: FilePath) -> str:
    """The form that a file's name asks for. Standard output gets DOT."""
    suffix = "dot" if path == "-" else PurePath(path).suffix[1:].lower()
    if suffix not in _SUFFIXES:
        raise InputError(
            f"cannot tell what {path} is to hold; end it in .dot, .mmd, .svg, .png or .pdf"
        )
    return _SUFFIXES[suffix]


def save_picture(picture: Picture, path: FilePath, form: str | None = None) -> None:
    """Write DOT or Mermaid, or with the `draw` extra SVG, PNG or PDF."""
    check_type("a picture", picture, Picture)
    check_choice("form", form := form or form_of(path), FORMS)
    with saving(path, picture.sources) as file:
        if form in ("dot", "mermaid"):
            file.write((to_dot if form == "dot" else to_mermaid)(picture).encode())
        else:
            file.write(_image(picture, form))


def _image(picture: Picture, form: str) -> bytes:
    require("pygraphviz", f"drawing {form.upper()}")
    if len(picture.nodes) > MAX_NODES or len(picture.edges) > MAX_EDGES:
        raise LimitError(
            f"that is {count(len(picture.nodes), 'node')} and {count(len(picture.edges), 'edge')}, "
            f"and an image takes {MAX_NODES:,} and {MAX_EDGES:,}; try --around X, or write DOT"
        )
    from pygraphviz import AGraph

    graph = AGraph(string=to_dot(picture))
    if form == "png":  # sharp on a slide, and at most 8,000 pixels a side
        graph.graph_attr.update(dpi=200, size="39,39")
    if len(picture.edges) > _THOROUGH:
        graph.graph_attr.update(nslimit=2, mclimit=0.2, splines="line")
    graph.layout("dot")
    return bytes(graph.draw(format=form))

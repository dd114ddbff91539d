"""A picture, on the terminal or as a report."""

import os
from collections.abc import Iterator
from dataclasses import asdict
from itertools import chain

from bnet import Picture
from bnet.cli.render import Block, Column, Heading, Report, Table, Text
from bnet.cli.reports import BAR, LABEL, PROBABILITY, remark, strengths
from bnet.drawing.export import save_picture
from bnet.drawing.sketch import Screen, sketch

_USUAL = "chance", "plain", ""
_STYLES = {"name": "bold", "remark": "dim", "given": "yellow", "fill-in": "red"}
_STYLES |= dict.fromkeys(["bar", "marked", "moral", "separator"], "cyan")


def report(picture: Picture) -> Report:
    names = [node.name for node in picture.nodes]
    edges = [edge._asdict() for edge in picture.edges]
    if picture.strengths:
        for edge, fields in zip(picture.edges, edges, strict=True):
            fields |= strengths.record(picture.strengths.get(edge))
    record = {
        "directed": picture.directed,
        "nodes": [asdict(node) for node in picture.nodes],
        "edges": edges,
    }
    rows = (each | {"tail": names[each["tail"]], "head": names[each["head"]]} for each in edges)
    return Report(chain(_listed(picture), _strengths(picture)), record, rows)


def save(picture: Picture, path: str, form: str) -> None:
    """Graphviz's font library remarks on the system's settings, straight to standard error."""
    kept = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        save_picture(picture, path, form)
    finally:
        os.dup2(kept, 2)
        os.close(kept)


def show(picture: Picture) -> None:
    from rich.cells import cell_len

    from bnet.cli.render.terminal import Terminal  # only the terminal pays for importing rich

    terminal = Terminal()
    lines = sketch(picture, Screen(terminal.width, terminal.ascii, terminal.clean, cell_len))
    for line in lines or ():
        print("".join(terminal.paint(text, _STYLES.get(role, "")) for text, role in line))
    if lines:
        terminal.show([*map(Text, picture.captions), *_strengths(picture)])
    else:
        hint = "That is too much to draw here; try --around X, or -o picture.svg."
        listed = _outline(picture, terminal.width) or _listed(picture)
        terminal.show([*listed, *_strengths(picture), remark(hint)])


def _outline(picture: Picture, width: int) -> list[Block]:
    """A dynamic network slice by slice, or a whole fault tree from its top. Empty for others."""
    nodes = picture.nodes
    if any(x.posterior or x.notes or (x.role != "plain" and not x.top) for x in nodes):
        return []  # the table has columns for those
    parents: list[list[int]] = [[] for _ in nodes]
    for edge in picture.edges:
        parents[edge.head].append(edge.tail)

    def line(number: int, depth: int) -> Text:
        node, indent = nodes[number], "  " * min(depth, width // 4)
        notes = [
            x for x in (node.kind, node.label, "top event" * node.top, node.gate) if x not in _USUAL
        ]
        inputs = ", ".join(nodes[parent].name for parent in parents[number])
        return Text(
            (node.name, "bold"),
            (f" ({', '.join(notes)})" if notes else "", "cyan"),
            f" ← {inputs}" if inputs else "",
            margin=(indent, indent + "    "),
        )

    lines: list[Block] = []
    for title, members in picture.groups.items():
        lines += [Heading(title), *(line(member, 1) for member in members)]
    waiting = [(number, 0) for number, node in enumerate(nodes) if node.top and not lines]
    seen = set()
    while waiting:  # depth first, with a shared gate only where it first comes up
        number, depth = waiting.pop()
        if number not in seen and (parents[number] or nodes[number].label):
            lines.append(line(number, depth))
            waiting += [(parent, depth + 1) for parent in reversed(parents[number])]
        seen.add(number)
    if seen and (unused := [x.name for number, x in enumerate(nodes) if number not in seen]):
        lines.append(Text(f"In no gate: {', '.join(unused)}"))
    return [*lines, *map(Text, picture.captions)] if lines else []


def _strengths(picture: Picture) -> Iterator[Block]:
    names = [node.name for node in picture.nodes]
    arcs = {(names[edge.tail], names[edge.head]): x for edge, x in picture.strengths.items()}
    if weakest_first := dict(sorted(arcs.items(), key=lambda item: item[1])):
        yield from strengths.blocks(weakest_first, arcs, "--format csv lists them all")


def _listed(picture: Picture) -> Iterator[Block]:
    """Each node with its parents or neighbours: legible at any size."""
    links: list[list[str]] = [[] for _ in picture.nodes]
    for tail, head, role in picture.edges:
        kind = "" if role == "plain" else f" ({role})"
        links[head].append(picture.nodes[tail].name + kind)
        if not picture.directed:
            links[tail].append(picture.nodes[head].name + kind)
    cliques = any(node.role == "separator" for node in picture.nodes)
    rows: list[tuple[str | float, ...]] = []
    for node, others in zip(picture.nodes, links, strict=True):
        part = "top event" if node.top and node.role != "given" else node.role
        notes = dict.fromkeys(
            x for x in (node.kind, part, node.gate, *node.notes) if x not in _USUAL
        )
        first = node.name, node.label, ", ".join(notes), ("; " if cliques else ", ").join(others)
        rows += [] if node.posterior else [(*first, "", "", "")]
        for state, share, figure in node.bars:
            rows.append((*first, state, figure, share))
            first = "", "", "", ""
    columns = [Column("node", "text", "bold"), LABEL, Column("note", "text", "yellow")]
    columns.append(Column("parents" if picture.directed else "neighbours", "text"))
    yield Table([*columns, Column("state"), PROBABILITY, BAR], rows)
    yield from map(Text, picture.captions)

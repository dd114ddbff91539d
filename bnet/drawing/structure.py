"""What a picture says of gates, fault trees and slices of time."""

import re
from dataclasses import replace
from math import inf

from bnet.drawing.picture import Picture
from bnet.graph.dag import Dag
from bnet.model.dynamic import indexed
from bnet.model.network import Network
from bnet.model.variable import Variable

_LONGEST_FORMULA = 80  # characters


def gate_text(variable: Variable) -> str:
    """A gate's kind, such as AND or 2 of 3, or else a short formula as it is written."""
    if variable.cpd.kind != "formula":
        return variable.cpd.kind if variable.cpd.kind.startswith("noisy") else ""
    from bnet.model.formula import Formula, formula_text

    pieces = variable.cpd.pieces if isinstance(variable.cpd, Formula) else ()
    form = re.sub(r"\s", "", "".join(x.lower() if isinstance(x, str) else "#" for x in pieces))
    form = form[1:-1] if re.fullmatch(r"\(.*\)", form) else form
    if plain := re.fullmatch(r"#(and|or|xor)#(?:\1#)*|(not)(?:#|\(#\))", form):
        return (plain[1] or plain[2]).upper()
    if vote := re.fullmatch(r"atleast\(([0-9]+)(,#)+\)", form):
        return f"{vote[1]} of {form.count('#')}"
    text = formula_text(pieces, variable.parents)
    return f"= {text}" if len(text) <= _LONGEST_FORMULA else "formula"


def top_event(network: Network) -> str | None:
    """The one last gate of a fault tree: binary variables, with a formula wherever arcs meet."""
    gates = [each for each in network if each.parents]
    if all(each.cpd.kind == "formula" for each in gates) and {*network.sizes.values()} == {2}:
        last = [each.name for each in gates if not network.dag.children[each.name]]
        return last[0] if len(last) == 1 else None
    return None


def with_slices(picture: Picture, dag: Dag) -> Picture:
    """Put each node in the slice that its name gives, if the arcs follow the order of time."""
    indices = {name: indexed(name)[1] for name in dag.order}
    later = {*dag.descendants([name for name, index in indices.items() if index])}
    slices = {
        name: f"slice {index}" if index else "at the end" if name in later else "static"
        for name, index in indices.items()
    }
    slices |= {name: "last slice" for name, index in indices.items() if index == "last"}
    times = {name: _time(index, name in later) for name, index in indices.items()}
    temporal = any(indices[a] and indices[b] and times[a] < times[b] for a, b in dag.arcs)
    if not (temporal or "t" in indices.values()) or any(times[a] > times[b] for a, b in dag.arcs):
        return picture
    nodes = []
    for node in picture.nodes:  # a label that only repeats the name would fill every slice
        repeats = node.label.replace(" ", "_") == indexed(node.name)[0]
        nodes.append(replace(node, slice=slices[node.name], label="" if repeats else node.label))
    order = dict.fromkeys(slices[name] for name in sorted(times, key=times.__getitem__))
    return replace(picture, nodes=nodes, slices=tuple(order))


def _time(index: str, after_slices: bool) -> tuple[float, int]:
    if not index:
        return (inf if after_slices else -inf), 0
    return (1, 0) if index == "last" else (0, int(index.lstrip("t") or 0))

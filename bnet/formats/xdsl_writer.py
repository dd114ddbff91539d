"""Writing XDSL, the format of GeNIe and SMILE."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from statistics import fmean

from bnet.formats.manuscript import Manuscript, identifier, keyed, one_line, prose
from bnet.graph.dag import Dag
from bnet.network import Variable

_HALF_WIDTH, _HALF_HEIGHT = 40, 20  # of a node's box, whose centre is its position
_ACROSS, _DOWN = 120, 90  # from one box to the next


def lines(manuscript: Manuscript) -> Iterator[str]:
    network = manuscript.network
    names, states = manuscript.names(_name), manuscript.states(_name)
    title = _name(network.name or "unknown")
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield from [f'<smile version="1.0" id="{title}" numsamples="10000">', "  <nodes>"]
    for name in _parents_first(manuscript):
        yield f'    <cpt id="{names[name]}">'
        yield from (f'      <state id="{state}" />' for state in states[name])
        if parents := network[name].parents:
            yield f"      <parents>{' '.join(names[parent] for parent in parents)}</parents>"
        yield f"      <probabilities>{' '.join(manuscript.rows(network[name]))}</probabilities>"
        for key, value in keyed(network[name].properties, _name):
            yield f'      <property id="{key}">{escape(value, quote=False)}</property>'
        yield "    </cpt>"
    yield from ["  </nodes>", "  <extensions>"]
    yield f'    <genie version="1.0" app="bnet" name="{escape(one_line(network.name or title))}">'
    if text := prose([*network.comments, *network.properties]):
        yield f"      <comment>{escape(text, quote=False)}</comment>"
    positions = _laid_out(network.dag, manuscript.whole_positions())
    for name, variable in network.variables.items():
        yield f'      <node id="{names[name]}">'
        yield from _appearance(variable, *positions[name])
        yield "      </node>"
    yield from ["    </genie>", "  </extensions>", "</smile>"]


def _name(name: str) -> str:
    """SMILE takes any character beyond ASCII for a letter."""
    return identifier("_".join(one_line(name).split()), "A-Za-z\xa1-\U0010ffff")


def _parents_first(manuscript: Manuscript) -> Sequence[str]:
    network = manuscript.network
    rank = {name: i for i, name in enumerate(network.variables)}
    if all(rank[parent] < rank[child] for parent, child in network.dag.arcs):
        return list(rank)
    manuscript.notes.append("XDSL lists parents before children, so the variables change order")
    return network.dag.order


def _laid_out(dag: Dag, given: Mapping[str, tuple[int, int]]) -> dict[str, tuple[int, int]]:
    """A position for every node. Those without one go below the rest, in layers by their depth."""
    positions, depth = dict(given), dict[str, int]()
    layers: dict[int, list[str]] = {}
    for name in dag.order:
        depth[name] = 1 + max(map(depth.__getitem__, dag.parents[name]), default=0)
        if name not in given:
            layers.setdefault(depth[name], []).append(name)
    y = max((y for _, y in given.values()), default=-_HALF_HEIGHT)
    for _, layer in sorted(layers.items()):
        under = {n: fmean([positions[p][0] for p in dag.parents[n]] or [0]) for n in layer}
        x, y = -_HALF_WIDTH, y + _DOWN
        for name in sorted(layer, key=under.__getitem__):
            x = max(x + _ACROSS, round(under[name]))
            positions[name] = x, y
    return positions


def _appearance(variable: Variable, x: int, y: int) -> Iterator[str]:
    """SMILE refuses a node that lacks any of the first five."""
    box = x - _HALF_WIDTH, y - _HALF_HEIGHT, x + _HALF_WIDTH, y + _HALF_HEIGHT
    yield f"        <name>{escape(one_line(variable.label or variable.name), quote=False)}</name>"
    yield '        <interior color="ffffff" />'
    yield '        <outline color="000000" />'
    yield '        <font color="000000" name="Arial" size="8" />'
    yield f"        <position>{' '.join(map(str, box))}</position>"
    if text := prose(variable.comments):
        yield f"        <comment>{escape(text, quote=False)}</comment>"

"""Writing Hugin NET."""

import math
import re
from collections.abc import Iterator, Sequence

from bnet.formats.manuscript import Manuscript, identifier, keyed, one_line, prose
from bnet.network import Network, Variable
from bnet.text import quoted

_KEYWORDS = {"net", "class", "node", "discrete", "continuous", "decision", "utility", "function"}
_KEYWORDS |= {"instance", "temporal", "potential", "data", "states"}
_ATTRIBUTES = {"name", "label", "position", "subtype", "state_values", "node_size", "software"}
_ATTRIBUTES |= {"hr_desc", "model_data", "model_nodes", "experience", "fading"}


def lines(manuscript: Manuscript) -> Iterator[str]:
    network = manuscript.network
    names, states = manuscript.names(_name), manuscript.states(one_line)
    positions = manuscript.whole_positions()
    yield from ["net", "{"]
    if network.name:
        yield f"    name = {quoted(one_line(network.name))};"
    yield from [*_annotations(network), "}"]
    for name, variable in network.variables.items():
        yield from ["", f"node {names[name]}", "{"]
        if label := variable.label or (name if name != names[name] else ""):
            yield f"    label = {quoted(one_line(label))};"
        if name in positions:
            yield "    position = ({} {});".format(*positions[name])
        yield from [
            f"    states = ({' '.join(map(quoted, states[name]))});",
            *_annotations(variable),
            "}",
        ]
    for name, variable in network.variables.items():
        given = "".join(f" {names[parent]}" for parent in variable.parents)
        sizes = [network.sizes[parent] for parent in variable.parents]
        data = "\n           ".join(_nested(manuscript.rows(variable), sizes))
        data = re.sub(r"([0-9]+)(\.[0-9]+)?[eE]-0*(?=[0-9])", _as_samiam_writes, data)
        yield from ["", f"potential ({names[name]}{' |' if given else ''}{given})", "{"]
        yield from [f"    data = {data};", "}"]


def _as_samiam_writes(number: re.Match[str]) -> str:
    """SamIam is strict about exponents, and reads at least its own: 1.0E-5."""
    return f"{number[1]}{number[2] or '.0'}E-"


def _annotations(owner: Network | Variable) -> Iterator[str]:
    """aGrUM cannot read an escaped quote, so the text has single ones."""
    texts = [("HR_Desc", prose(owner.comments))] if owner.comments else []
    texts += [(k, text.replace("\\", "\\\\")) for k, text in keyed(owner.properties, _attribute)]
    return ('    {} = "{}";'.format(key, text.replace('"', "'")) for key, text in texts)


def _attribute(key: str) -> str:
    return f"{key}_" if key.lower() in _ATTRIBUTES else _name(key)


def _name(name: str) -> str:
    return f"{name}_" if name.lower() in _KEYWORDS else identifier(name, "A-Za-z_")


def _nested(rows: Sequence[str], sizes: Sequence[int]) -> Iterator[str]:
    """Rows in a pair of parentheses for each parent."""
    groups = [math.prod(sizes[i:]) for i in range(len(sizes))]
    for row, text in enumerate(rows):
        opened = sum(row % group == 0 for group in groups)
        closed = sum((row + 1) % group == 0 for group in groups)
        yield f"{'(' * opened:>{len(groups)}}({text}){')' * closed}"

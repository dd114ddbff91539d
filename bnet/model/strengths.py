"""How often each arc came back in a bootstrap, kept as a property of the arc's child."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from bnet.model.annotations import Property
from bnet.model.network import Network
from bnet.model.question import variable_text
from bnet.text import QUOTED, unquoted

KEY = "bootstrap"
_ENTRY = re.compile(rf'({QUOTED}|[^\s,"]++) ([01](?:\.[0-9]++)?) ([01](?:\.[0-9]++)?)(?:,|$)')


class Strength(NamedTuple):
    edge: float  # the share of rounds that joined the two variables, either way
    direction: float  # the share of those in which the arc pointed this way

    def __str__(self) -> str:
        turned = f" ({self.direction:.0%} this way)" if self.edge and self.direction < 0.995 else ""
        return f"{self.edge:.0%}{turned}"


def with_strengths(network: Network, strengths: Mapping[tuple[str, str], Strength]) -> Network:
    """Each variable gains `bootstrap = "Parent 0.98 0.61, ..."`."""
    variables = []
    for each in network:
        own = ((name, strengths.get((name, each.name), Strength(0, 0))) for name in each.parents)
        text = ", ".join(f"{variable_text(n)} {s.edge:.2f} {s.direction:.2f}" for n, s in own)
        added = [Property(KEY, text, "table")] * bool(text)
        variables.append(replace(each, properties=(*each.properties, *added)))
    return network.with_variables(variables)


def strengths_of(network: Network) -> dict[tuple[str, str], Strength]:
    """Those that a network's properties give, for the arcs that it still has."""
    return {
        (parent, each.name): Strength(float(edge), float(direction))
        for each in network
        for found in each.properties
        if found.key == KEY
        for typed, edge, direction in _ENTRY.findall(found.value)
        if (parent := unquoted(typed)) in each.parents
    }

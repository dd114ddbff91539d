"""Every fault of a network file, and warnings of what is valid but seldom meant."""

import math
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from bnet import formats
from bnet.analysis.support import impossible_states
from bnet.formats import builder, numbers
from bnet.formats.draft import Draft, FirstParent
from bnet.network import Network
from bnet.source import FilePath
from bnet.text import count, listing

_NOISE = 1e-9  # the most that a row in full precision misses 1 by, with room to spare
_SAME = 1e-12  # the relative gap between rows that differ only by their rescaling


class Remark(NamedTuple):
    file: str
    line: int
    column: int
    message: str
    warning: bool  # or else a fault


def check(
    path: FilePath, *, encoding: str = "utf-8", first_parent: FirstParent | None = None
) -> list[Remark]:
    """The faults and warnings of a file, in the order of its lines."""
    draft = formats.read(path, encoding=encoding, first_parent=first_parent)
    tables = builder.validate(draft)
    warnings = [*_rescaled(draft), *((0, note) for note in draft.notes)]
    warnings += [
        (each.at, f"{each.child.name} has no table, and so is uniform") for each in draft.uniform
    ]
    if all(fault.table for fault in draft.faults):
        warnings += _oddities(draft, builder.assemble(draft, tables))
    found = [(fault.at, False, fault.message) for fault in draft.faults]
    found = sorted(found + [(at, True, message) for at, message in warnings])
    places = draft.source.places(at for at, _, _ in found)
    return [
        Remark(draft.source.name, *place, message, warning)
        for place, (_, warning, message) in zip(places, found, strict=True)
    ]


def _rescaled(draft: Draft) -> Iterator[tuple[int, str]]:
    total = cache(lambda text: math.fsum(map(float, numbers.words(text))))
    for name, family in draft.families.items():
        if name in draft.spoilt or not family.rows:
            continue
        if off := [row for row, text in enumerate(family.rows) if abs(total(text) - 1) > _NOISE]:
            first = f"{family.row_name(off[0])} sums to {total(family.rows[off[0]]):.10g}"
            others = f", like {count(len(off) - 1, 'other row')} of {name}" * (len(off) > 1)
            yield family.row_offset(off[0]), f"the row for {first} and is rescaled{others}"


def _oddities(draft: Draft, network: Network) -> Iterator[tuple[int, str]]:
    for name, states in impossible_states(network).items():
        never = listing(f"{name}={state}" for state in states)
        yield draft.nodes[name].at, f"{never} can never occur"
    for name in network.variables:
        if name in draft.spoilt:
            continue
        if len(network) > 1 and not network.dag.neighbours(name):
            yield draft.nodes[name].at, f"{name} is isolated: it has no parent and no child"
        for parent in _idle_parents(network, name):
            problem = f"has no effect on {name}: the rows are the same for all its states"
            yield draft.families[name].at, f"the parent {parent} {problem}"


def _idle_parents(network: Network, name: str) -> Iterator[str]:
    earlier = 1  # the settings of the parents before this one
    for parent in network[name].parents:
        table = network[name].table.reshape(earlier, network.sizes[parent], -1)
        if (abs(table - table[:, :1]) <= _SAME * table).all():
            yield parent
        earlier *= network.sizes[parent]

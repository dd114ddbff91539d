"""The one way from a draft to a network: whatever the format, the same checks."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

import numpy as np

from bnet.errors import InputError
from bnet.factors.indexing import Array
from bnet.formats import numbers
from bnet.formats.draft import Draft, Family, Fault, check_variables
from bnet.graph.dag import Dag
from bnet.model.cpd import CPD, MAX_ENTRIES, NoisyMax
from bnet.model.network import Network
from bnet.model.variable import Variable
from bnet.text import count, listing

_NO_TABLE = "has no table; give its probabilities"  # any other fault tells more
_MOST_CYCLES = 20  # each takes a pass over the graph


def build(draft: Draft) -> Network:
    """The network that a draft describes, or an error that shows its first fault."""
    tables = validate(draft)
    _raise_first(draft, draft.faults)
    return assemble(draft, tables)


def build_structure(draft: Draft) -> Network:
    """The variables and arcs of a draft. A CPT that is absent or wrong becomes uniform."""
    tables = validate(draft)
    _raise_first(draft, [fault for fault in draft.faults if not fault.table])
    return assemble(draft, tables)


def _raise_first(draft: Draft, faults: list[Fault]) -> None:
    if faults:
        first = min(faults, key=lambda fault: (fault.message.endswith(_NO_TABLE), fault.at))
        error = draft.source.error(first.at, first.message)
        if others := len(faults) - 1:
            more = f"The file has {count(others, 'more fault')}; 'bnet check' lists them all."
            error = InputError(f"{error}\n{more}")
        raise error


def assemble(draft: Draft, tables: dict[str, Array | CPD]) -> Network:
    """The network of a draft whose structure is sound. A CPT with a fault becomes uniform."""
    for name in draft.invalid & draft.nodes.keys():
        node = draft.nodes[name]
        family = draft.families.setdefault(name, Family(node, [], node.at, 1))
        uniform = np.full(len(node.states), 1 / len(node.states))
        if family.height * len(uniform) <= MAX_ENTRIES:
            tables[name] = np.tile(uniform, (family.height, 1))
        else:  # a wide gate, with a fault
            idle = (np.eye(len(uniform))[[-1] * len(each.states)] for each in family.parents)
            tables[name] = NoisyMax(idle, uniform)
    variables = []
    for name, node in draft.nodes.items():
        parents = [parent.name for parent in draft.families[name].parents]
        extras = node.label, node.position, node.numbered, node.comments, node.properties
        variables.append(Variable(name, node.states, parents, tables[name], *extras))
    return Network(
        variables,
        draft.name,
        comments=draft.comments,
        properties=draft.properties,
        sources={draft.path: draft.format} if draft.path else {},
        notes=_notes(draft),
    )


def _notes(draft: Draft) -> Iterator[str]:
    """What a built draft assumed, where its file left room for doubt."""
    name = draft.source.name
    if draft.weights:
        yield (
            f"{name} has rows that do not sum to 1; like Hugin, bnet takes them as weights and "
            "rescales them"
        )
    if uniform := [family.child.name for family in draft.uniform]:
        yield f"{name} has no table for {listing(uniform)}, which its format reads as uniform"
    yield from (f"{name}: {note}" for note in draft.notes)


def validate(draft: Draft) -> dict[str, Array | CPD]:
    """Add the faults that only the whole draft shows, and return the CPTs as numbers."""
    check_variables(draft.source, len(draft.nodes))
    if draft.refused:
        _report_refused(draft)
    if not draft.nodes and not draft.faults:
        draft.fault(0, "the file declares no variable; is it the one you meant?")
    _check_cycles(draft)
    tables: dict[str, Array | CPD] = {}
    by_width: dict[int, list[Family]] = defaultdict(list)
    for name, node in draft.nodes.items():
        family = draft.families.get(name)
        if family and family.rows:
            by_width[len(node.states)].append(family)
        elif family and family.gate:
            tables[name] = family.gate
        elif name not in draft.invalid:
            draft.table_fault(name, (family or node).at, f"{name} {_NO_TABLE}")
    for width, alike in by_width.items():
        tables.update(_tables(draft, alike, width))
    return tables


def _report_refused(draft: Draft) -> None:
    kinds = defaultdict(list)
    for _, kind, name in draft.refused:
        kinds[kind].append(name)
    found = " and ".join(
        f"the {kind} node{'s' * (len(names) > 1)} {listing(names)}" for kind, names in kinds.items()
    )
    problem = f"bnet reads only discrete chance nodes with tables, but the file has {found}"
    draft.fault(draft.refused[0][0], problem)


def _check_cycles(draft: Draft) -> None:
    parents: dict[str, list[str]] = {name: [] for name in draft.nodes}
    for name, family in draft.families.items():
        parents[name] = [parent.name for parent in family.parents]
    for _ in range(_MOST_CYCLES):
        if not (cycle := Dag(parents).cycle()):
            break
        shown = cycle if len(cycle) <= 20 else [*cycle[:10], "...", *cycle[-10:]]
        arrows = " -> ".join([*shown, cycle[0]])
        draft.fault(draft.families[cycle[0]].at, f"the arcs form a cycle: {arrows}; remove one")
        parents.update({name: [] for name in cycle})


def _tables(draft: Draft, families: list[Family], width: int) -> Iterator[tuple[str, Array]]:
    """Parse all rows of one width together, and each distinct row once: real CPTs repeat."""
    texts = list(chain.from_iterable([family.rows or () for family in families]))
    distinct = list(dict.fromkeys(texts))
    values, problems = numbers.parse(distinct, width, draft.weights)
    if len(distinct) < len(texts):
        number = dict(zip(distinct, range(len(distinct)), strict=True))
        values = values[np.fromiter(map(number.__getitem__, texts), np.intp, len(texts))]
    values = np.require(values, requirements="O")  # frozen, so that no variable copies its part
    values.flags.writeable = False
    start = 0
    for family in families:
        yield family.child.name, values[start : start + family.height]
        start += family.height
        if problems:
            _report(draft, family, problems)


def _report(draft: Draft, family: Family, problems: dict[str, str]) -> None:
    reported = set()  # a default row stands for many, and is one fault
    for row, text in enumerate(family.rows or ()):
        if text in problems and (spot := (family.row_offset(row), text)) not in reported:
            reported.add(spot)
            problem = f"the row for {family.row_name(row)} {problems[text]}"
            draft.table_fault(family.child.name, spot[0], problem)

"""The one way from a draft to a network: whatever the format, the same checks."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from bnet.errors import InputError
from bnet.formats.draft import NO_TABLE, Draft, Fault, first_fault
from bnet.formats.tables import own_variables, parse_tables
from bnet.graph.dag import Dag
from bnet.model.cpd import MAX_ENTRIES, Absent, Tabular
from bnet.model.dynamic import DynamicNetwork, standard_normal
from bnet.model.network import Network
from bnet.text import count, listing

_MOST_CYCLES = 20  # each takes a pass over the graph


def build(draft: Draft) -> Network:
    """The network that a draft describes, or an error that shows its first fault."""
    validate(draft)
    raise_first(draft, draft.faults)
    return assemble(draft)


def build_graph(draft: Draft) -> Network:
    """The same, but a CPT may be absent."""
    validate(draft)
    raise_first(draft, [each for each in draft.faults if not each.message.endswith(NO_TABLE)])
    return assemble(draft)


def build_structure(draft: Draft) -> Network:
    """The variables and arcs of a draft. A CPT that is absent or wrong becomes uniform."""
    validate(draft)
    raise_first(draft, [fault for fault in draft.faults if not fault.table])
    return made_uniform(assemble(draft))


def raise_first(draft: Draft, faults: list[Fault]) -> None:
    if faults:
        error = draft.source.error(*first_fault(faults)[:2])
        if others := len(faults) - 1:
            more = f"The file has {count(others, 'more fault')}; 'bnet check' lists them all."
            error = InputError(f"{error}\n{more}")
        raise error


def assemble(draft: Draft) -> Network:
    """The network of a validated draft whose structure is sound. A faulty CPT is `Absent`."""
    # Written back, a network would lose its instances. So it may not replace such a file.
    sources = dict.fromkeys(draft.origin.modules, "")
    if draft.origin.path:
        sources[draft.origin.path] = "" if draft.instances else draft.format
    return (DynamicNetwork if draft.slices else Network)(
        [*own_variables(draft), *draft.included],
        draft.name,
        comments=draft.comments,
        properties=draft.properties,
        sources=sources,
        notes=[note for each in (draft, *draft.origin.modules.values()) for note in _notes(each)],
    )


def made_uniform(network: Network) -> Network:
    """A network with a uniform distribution in place of each absent one."""
    if isinstance(network, DynamicNetwork):
        return network.with_tables(made_uniform(network.template.network))
    changed, room = [], MAX_ENTRIES
    for each in (each for each in network if isinstance(each.cpd, Absent)):
        rows, size = each.cpd.shape
        if not size:
            cpd = standard_normal(rows, len(network.parents_by_kind(each.name)[1]))
        elif (room := room - rows * size) >= 0:
            cpd = Tabular(np.full((rows, size), 1 / size))
        else:
            from bnet.model.gates import Rules

            sizes = [network.sizes[parent] for parent in each.parents]
            cpd = Rules(sizes, [()], np.full((1, size), 1 / size), default=False)
        changed.append(replace(each, cpd=cpd))
    return network.replacing(*changed) if changed else network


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


def validate(draft: Draft) -> None:
    """Add the faults that only the whole draft shows, its CPTs as numbers, and its instances."""
    parse_tables(draft)
    if draft.instances:
        from bnet.formats.modules import flatten

        flatten(draft)
    _check_cycles(draft)
    if draft.slices and all(fault.table for fault in draft.faults):
        from bnet.formats.dynamic import check_slices

        check_slices(draft)


def _check_cycles(draft: Draft) -> None:
    parents: dict[str, Sequence[str]] = dict.fromkeys(draft.nodes, ())
    for name, family in draft.families.items():
        parents[name] = [parent.name for parent in family.parents]
    if draft.instances:  # a fault in one may have left some variables out
        parents |= {each.name: each.parents for each in draft.included}
        parents = {name: [p for p in own if p in parents] for name, own in parents.items()}
    for _ in range(_MOST_CYCLES):
        if not (cycle := Dag(parents).cycle()):
            break
        shown = cycle if len(cycle) <= 20 else [*cycle[:10], "...", *cycle[-10:]]
        arrows = " -> ".join([*shown, cycle[0]])
        delay = ", or delay it to [t-1]" * cycle[0].endswith("[t]")
        where = draft.families.get(cycle[0]) or draft.instances[cycle[0].partition(".")[0]]
        draft.fault(where.at, f"the arcs form a cycle: {arrows}; remove one{delay}")
        parents.update({name: [] for name in cycle})

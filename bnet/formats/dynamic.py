"""Time in a draft. A slice that a table names, such as `Rain[t-1]`, is a node like `Rain[t]`."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from bnet.formats.draft import Declaration, Draft, Family
from bnet.model.annotations import Property
from bnet.model.dynamic import FIRST_SLICE, SLICES, Slicing, indexed, whole_property

_MOST_ADVICE = 50  # each takes a pass over the names


def slice_of(draft: Draft, node: Declaration, index: str) -> Declaration:
    """The node for another slice of `Rain[t]`."""
    if (name := f"{indexed(node.name)[0]}[{index}]") not in draft.nodes:
        values = [each for each in node.properties if each.gives_values]
        kind = node.kind * (node.kind != "decision")
        draft.nodes[name] = replace(node, name=name, comments=[], properties=values, kind=kind)
        draft.slices.add(name)
    return draft.nodes[name]


def declare_slices(draft: Draft, names: Iterable[tuple[str, int]]) -> None:
    """Give a node to each of these names, with their offsets, that is a slice of a variable."""
    for name, at in (pair for pair in names if pair[0] not in draft.nodes):
        base, index = indexed(name)
        if index and (node := draft.nodes.get(f"{base}[t]")):
            slice_of(draft, node, index).at = at
        elif (
            len(draft.faults) < _MOST_ADVICE
            and name not in draft.invalid
            and not draft.find(name)
            and (advice := _advice(draft, name))
        ):
            draft.fault(at, f"{name} is not declared; {advice}", name)


def _advice(draft: Draft, name: str) -> str:
    """For a name that looks like a slice gone wrong."""
    base, _, index = name.partition("[")
    if index.startswith("t+") and f"{base}[t]" in draft.nodes:
        return "it lies in the future, so write the table for [t], with parents in [t] and [t-1]"
    if index and base in draft.nodes:
        draft.invalid.add(base)
        return f"to be in every slice, {base} must be declared as {base}[t]"
    for own in (each for each in draft.nodes if each.casefold()[:-2] == f"{base.casefold()}["):
        if own.endswith("[t]"):
            return f"its slices are written {own[:-3]}[0], {own} and {own[:-3]}[t-1]"
        if own[-2].isalpha():
            return f"the index of time is t, so write {own[:-3]}[t] for {own}"
    return ""


def rename(draft: Draft, names: Mapping[str, str]) -> None:
    """Give some nodes of a file that has no indices their names with indices."""
    for old, new in names.items():
        draft.nodes[old].name = new
    draft.nodes = {node.name: node for node in draft.nodes.values()}
    draft.families = {family.child.name: family for family in draft.families.values()}
    draft.invalid = {names.get(name, name) for name in draft.invalid}
    draft.faults = [each._replace(table=names.get(each.table, each.table)) for each in draft.faults]


def in_slice(draft: Draft, family: Family, index: str) -> list[Declaration]:
    """A family's parents, with those in `[t]` moved to another slice."""
    return [slice_of(draft, x, index) if x.name.endswith("[t]") else x for x in family.parents]


def check_slices(draft: Draft) -> None:
    references = draft.references
    nodes = {name: node for name, node in draft.nodes.items() if name not in references}
    parents = {name: [each.name for each in own.parents] for name, own in draft.families.items()}
    first = {name: whole_property(x.properties, FIRST_SLICE) or 0 for name, x in nodes.items()}
    own = {name: parents.get(name, []) for name in nodes}
    slicing = Slicing(own | {each.name: each.parents for each in draft.included}, first)
    for name, problem in slicing.faults():
        where = draft.families.get(name) or nodes.get(name) or draft.instances[name.split(".")[0]]
        draft.fault(where.at, problem)
    for name in (name for name in nodes if slicing.index(name) and nodes[name].kind != "utility"):
        if nodes[name].states != (repeated := nodes[f"{indexed(name)[0]}[t]"]).states:
            draft.fault(nodes[name].at, f"{name} needs the states of {repeated.name}")
    if (horizon := whole_property(draft.properties, SLICES)) is not None and horizon < 1:
        draft.fault(0, f"the number of {SLICES} must be a whole number from 1")


def from_clones(draft: Draft, clones: Mapping[str, str]) -> None:
    """Hugin's temporal clones, each with its original.

    Their tables give slice 0, which has nothing else. Later a clone is its original one step back.
    """
    for family in draft.families.values():
        others = [each.name for each in family.parents if each.name not in clones]
        if family.child.name in clones and others:
            problem = f"the clone {family.child.name} has the parent {others[0]}, which is no clone"
            draft.fault(family.at, problem)
    cloned = {*clones, *clones.values()}
    for name in draft.nodes.keys() - cloned:
        draft.nodes[name].properties.append(Property(FIRST_SLICE, "1"))
    draft.slices.update(f"{name}[0]" for name in clones.values())
    rename(draft, {n: f"{clones[n]}[0]" if n in clones else f"{n}[t]" for n in draft.nodes})
    for family in (each for name, each in draft.families.items() if name.endswith("[t]")):
        family.parents = [
            slice_of(draft, each, "t-1") if each.name.endswith("[0]") else each
            for each in family.parents
        ]
    for name in draft.slices - draft.families.keys() - draft.invalid:
        if name.endswith("[0]"):
            draft.fault(draft.nodes[name].at, f"the clone of {name[:-3]} has no potential")

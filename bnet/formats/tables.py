"""A file's own variables, with their rows turned into checked numbers."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain

import numpy as np

from bnet.factors.indexing import Array
from bnet.formats import numbers
from bnet.formats.draft import NO_TABLE, Declaration, Draft, Family, check_variables
from bnet.model.annotations import VALUES
from bnet.model.cpd import Absent
from bnet.model.variable import Variable
from bnet.text import listing


def parse_tables(draft: Draft) -> None:
    """Give a draft its CPDs, and add the faults that its own variables show."""
    check_variables(draft.source, len(draft.nodes))
    if draft.refused:
        _report_refused(draft)
    if not (draft.nodes or draft.instances or draft.faults):
        draft.fault(0, "the file declares no variable; is it the one you meant?")
    by_width: dict[int, list[Family]] = defaultdict(list)
    for name, node in _with_tables(draft):
        family = draft.families.get(name)
        if node.kind == "decision":
            from bnet.model.decision import Decision

            draft.cpds[name] = Decision()
        elif family and family.rows:
            by_width[len(node.states)].append(family)
        elif family and family.gate:
            draft.cpds[name] = family.gate
        elif name not in draft.invalid:
            draft.table_fault(name, (family or node).at, f"{name} {NO_TABLE}")
        if node.properties:
            _check_values(draft, node)
    for width, alike in by_width.items():
        draft.cpds.update(_tables(draft, alike, width))


def own_variables(draft: Draft) -> Iterator[Variable]:
    """The variables that a file declares itself."""
    for name, node in _with_tables(draft):
        family = draft.families.get(name) or Family(node, [], node.at, 1)
        if name in draft.invalid:
            problem = f"{draft.source.name}: {name} {NO_TABLE}"
            draft.cpds[name] = Absent((family.height, len(node.states)), problem)
        yield node.variable([parent.name for parent in family.parents], draft.cpds[name])


def _with_tables(draft: Draft) -> Iterable[tuple[str, Declaration]]:
    pairs, references = draft.nodes.items(), draft.references
    return [pair for pair in pairs if pair[0] not in references] if references else pairs


def _check_values(draft: Draft, node: Declaration) -> None:
    """A property is free text, so one that gives the states no values is no fault."""
    if any(each.gives_values for each in node.properties) and not node.variable().state_values:
        need = "one number or interval for each state, as in (0..18, 18..65), with no overlap"
        draft.notes.append(f"the {VALUES} of {node.name} are ignored; they need {need}")


def _report_refused(draft: Draft) -> None:
    kinds = defaultdict(list)
    for _, kind, name in draft.refused:
        kinds[kind].append(name)
    found = " and ".join(
        f"the {kind} node{'s' * (len(names) > 1)} {listing(names)}" for kind, names in kinds.items()
    )
    draft.fault(
        draft.refused[0][0], f"the file has {found}, which bnet does not read in this format"
    )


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

"""Every fault of a network file, and warnings of what is valid but seldom meant."""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import NamedTuple

import numpy as np

from bnet import formats
from bnet.errors import LimitError
from bnet.formats import builder, numbers
from bnet.formats.draft import Draft, FirstParent
from bnet.inference.compile import compile_problem
from bnet.inference.exact import Engine
from bnet.inference.summary import summarise
from bnet.model.decision import Utility
from bnet.model.dynamic import as_written
from bnet.model.evidence import at_random
from bnet.model.gates import Gate
from bnet.model.gaussian import LinearGaussian
from bnet.model.network import Network
from bnet.source import FilePath
from bnet.text import count, listing

_NOISE = 1e-9  # the most that a row in full precision misses 1 by, with room to spare
_SECONDS_TO_INFER = 1.0
_MOST_AUXILIARY = 10_000  # variables for gates, beyond which even pricing takes longer
_SMALL_GATE = 4096  # entries; in a larger one, only a parent that the rule never names is idle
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
    builder.validate(draft)
    warnings = [*_rescaled(draft), *((0, note) for note in draft.notes)]
    warnings += [(f.at, f"{f.child.name} has no table, and so is uniform") for f in draft.uniform]
    if all(fault.table for fault in draft.faults):
        warnings += _warnings(draft, builder.made_uniform(builder.assemble(draft)))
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
        if name in draft.invalid or not family.rows:
            continue
        if off := [row for row, text in enumerate(family.rows) if abs(total(text) - 1) > _NOISE]:
            first = f"{family.row_name(off[0])} sums to {total(family.rows[off[0]]):.10g}"
            others = f", like {count(len(off) - 1, 'other row')} of {name}" * (len(off) > 1)
            yield family.row_offset(off[0]), f"the row for {first} and is rescaled{others}"


def _warnings(draft: Draft, network: Network) -> Iterator[tuple[int, str]]:
    network = as_written(network)

    # Over time, a state or a decision may matter in ways that one slice does not show.
    for name, states in (
        impossible_states(at_random(network.discrete)).items() if not draft.slices else ()
    ):
        never = listing(f"{name}={state}" for state in states)
        if name in draft.nodes and network[name].cpd.free_parameters + len(network[name].parents):
            yield draft.nodes[name].at, f"{never} can never occur"
    valued = network.dag.ancestors(network.utilities)
    for name in draft.nodes:  # a module's variables are checked with its own file
        if name in draft.invalid:
            continue
        if len(network) > 1 and not network.dag.neighbours(name) and not draft.slices:
            yield draft.nodes[name].at, f"{name} is isolated: it has no parent and no child"
        if network[name].kind == "decision":
            if name not in valued and not draft.slices:
                problem = "bears on no utility, so its options are all as good"
                yield draft.nodes[name].at, f"the decision {name} {problem}"
            continue
        for parent in _idle_parents(network, name):
            why = "the rows are the same for all its states"
            why = "its coefficient is 0" if parent in network.continuous else why
            yield draft.families[name].at, f"the parent {parent} has no effect on {name}: {why}"


def _idle_parents(network: Network, name: str) -> Iterator[str]:
    cpd, (parents, regressors) = network[name].cpd, network.parents_by_kind(name)
    if (
        isinstance(cpd, Gate)
        and not isinstance(cpd, Utility)
        and math.prod(cpd.shape) > _SMALL_GATE
    ):
        used = cpd.used([network.sizes[parent] for parent in parents])
        yield from (parent for place, parent in enumerate(parents) if place not in used)
        return
    earlier = 1  # the settings of the parents before this one
    if isinstance(cpd, LinearGaussian):
        rows = cpd.rows
        yield from (each for column, each in enumerate(regressors, 1) if not rows[:, column].any())
    else:
        rows = cpd.outcomes + 1.0 if isinstance(cpd, Utility) else network[name].table
    for parent in parents:
        table = rows.reshape(earlier, network.sizes[parent], -1)
        if (abs(table - table[:, :1]) <= _SAME * abs(table)).all():
            yield parent
        earlier *= network.sizes[parent]


def impossible_states(network: Network) -> dict[str, list[str]]:
    """The states that never occur, by variable. None is named wrongly.

    Arc consistency finds most. Those ruled out only because their parents depend on each other
    take exact inference, which is left out where it is costly.
    """
    if all(variable.table.all() for variable in network.decomposed):
        return {}
    possible = compile_problem(network.decomposed, network.variables, {}).states
    small = len(network.decomposed) <= len(network) + _MOST_AUXILIARY
    if (
        small
        and not network.dag.is_polytree()
        and (summarise(network).seconds or 0) <= _SECONDS_TO_INFER
    ):
        with suppress(LimitError):  # a marginal of 0 is never an underflow
            marginals = Engine().marginals(network, list(network.variables), {})
            possible = {name: each.nonzero()[0].tolist() for name, each in marginals.items()}
    return {
        each.name: np.delete(np.array(each.states, object), possible[each.name]).tolist()
        for each in network
        if len(possible[each.name]) < len(each.states)
    }

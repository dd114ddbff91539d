"""Cutset conditioning (Pearl, 1986): reasoning by cases, each of which is a polytree.

P(X | e) = Σ_c P(X | c, e) P(c | e)

Fixing the cutset's variables cuts the arcs out of them, and so every loop. The weight of a case,
P(c, e), comes out of the same propagation as its answer.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from bnet.errors import InputError
from bnet.factors.factor import Factor, Scope
from bnet.graph.dag import Dag
from bnet.graph.loop_cutset import find_loop, loop_cutset
from bnet.inference.answers import Step
from bnet.inference.textbook import pearl
from bnet.inference.textbook.steps import Cost, Working, finish
from bnet.inference.textbook.task import Task
from bnet.text import count

_CASES_IN_FULL, _CASES_LISTED = 4, 64
_LONGEST_NAMED = 24


@dataclass(frozen=True)
class Cut(Step):
    cutset: Scope
    linked: Scope  # targets that are fixed in turn too, since messages give single variables
    cases: int


@dataclass(frozen=True)
class Assumed(Step):
    """The messages of one case follow. Only the first few cases are worked in the open."""

    setting: Mapping[str, int]


@dataclass(frozen=True)
class Case:
    setting: Mapping[str, int]
    weight: Factor  # P(setting, findings)
    posterior: Factor  # of the first target that is not fixed


@dataclass(frozen=True)
class Weighed(Step):
    cases: list[Case]  # the first of them
    count: int
    worked: int  # in the open
    total: Factor


def cutset(task: Task) -> Working[list[Factor]]:
    task = yield from task.pruned()
    network = task.network
    fixed = {*task.observed, *task.scopes[0][:-1]}
    return (yield from by_cases(task, loop_cutset(network.dag, network.sizes, fixed)))


def by_cases(task: Task, cut: Sequence[str]) -> Working[list[Factor]]:
    network, linked = task.network, task.scopes[0][:-1]
    fixed = [*dict.fromkeys([*cut, *linked])]
    states = [_possible(task, name) for name in fixed]
    cases = math.prod(map(len, states))
    yield _cost(task, fixed, cases)
    yield Cut(tuple(cut), linked, cases)

    cpts = {name: network.factor(name) for name in network.variables}
    sums = [np.full([network.sizes[n] for n in scope], -np.inf) for scope in task.scopes]
    listed: list[Case] = []
    for number, case in enumerate(product(*states)):
        setting = dict(zip(fixed, case, strict=True))
        working = _solve(task, cpts, setting)
        results = (yield from working) if number < _CASES_IN_FULL else finish(working)
        place = tuple(setting[name] for name in linked)
        for total, result in zip(sums, results, strict=True):
            total[place] = np.logaddexp(total[place], result.logs)
        if number < _CASES_LISTED:
            listed.append(Case(setting, results[0].marginal(()), results[0].normalised()))
    joints = [*map(Factor.of_logs, task.scopes, sums)]
    if fixed and listed:
        yield Weighed(listed, cases, min(cases, _CASES_IN_FULL), joints[0].marginal(()))
    return joints


def _solve(
    task: Task, cpts: Mapping[str, Factor], setting: Mapping[str, int]
) -> Working[list[Factor]]:
    """Each fixed variable is a finding to its parents, and a constant to its children."""
    if setting:
        yield Assumed(setting)
    cut = {
        name: table.restrict({each: setting[each] for each in table.scope[:-1] if each in setting})
        for name, table in cpts.items()
    }
    likelihoods = dict(task.likelihoods)
    for name, state in setting.items():
        only = np.arange(task.network.sizes[name]) == state
        likelihoods[name] = Factor((name,), only * task.evidence.get(name, 1.0))
    return (yield from pearl.propagate(cut, likelihoods, [scope[-1:] for scope in task.scopes]))


def _possible(task: Task, name: str) -> Sequence[int]:
    """The states that a variable's own finding allows."""
    if name not in task.evidence:
        return range(task.network.sizes[name])
    return [int(state) for state in task.evidence[name].nonzero()[0]]


def _cost(task: Task, fixed: Sequence[str], cases: int) -> Cost:
    work = f"{count(cases, 'case')} of {count(len(fixed), 'variable')}"
    return pearl.cost(task.network, work, min(cases, 10**290))


def polytree(task: Task) -> Working[list[Factor]]:
    """Pearl's messages alone, which are exact only where there is no loop to cut."""
    network = task.network
    if loop := find_loop(network.dag):
        raise InputError(
            f"this network is no polytree: it has the loop {_drawn(network.dag, loop)}. "
            "Try --method cutset, which cuts the loops and stays exact"
        )
    if len(task.scopes[0]) > 1:
        return (yield from by_cases(task, ()))
    yield pearl.cost(network, f"messages among {count(len(network), 'variable')}")
    cpts = {name: network.factor(name) for name in network.variables}
    return (yield from pearl.propagate(cpts, task.likelihoods, task.scopes))


def _drawn(dag: Dag, loop: list[str]) -> str:
    start, *links = dag.arrows([*loop, loop[0]])
    if len(links) > _LONGEST_NAMED:
        links[_LONGEST_NAMED - 1 : -1] = [f"… ({len(links) - _LONGEST_NAMED:,} more)"]
    return " ".join([start, *links])

"""Running a textbook algorithm as a `Method`, within limits, and keeping its steps."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from itertools import chain
from typing import NamedTuple, TypeAlias

import numpy as np

from bnet.budget import default_cap
from bnet.errors import ImpossibleError, InputError, LimitError, check_choice, check_type
from bnet.factors.factor import Factor, Scope
from bnet.factors.indexing import Array
from bnet.graph.junction_tree import JunctionTree
from bnet.inference.answering import answer
from bnet.inference.answers import AnyAnswer, Step
from bnet.inference.exact import Engine, as_engine
from bnet.inference.findings import enter_evidence
from bnet.inference.methods import METHODS, MethodEntry, methods_of
from bnet.inference.textbook import hugin
from bnet.inference.textbook.hugin import Calibration
from bnet.inference.textbook.steps import Cost, Goal, Normalised, Working, finish
from bnet.inference.textbook.task import Task
from bnet.model.cpd import Tabular
from bnet.model.evidence import Evidence
from bnet.model.network import Network
from bnet.model.question import Question
from bnet.questions.arguments import EvidenceLike, as_findings, as_names, as_question
from bnet.text import amount, bytesize, duration

_MAX_SECONDS = 120
_PRICED = 10_000  # variables, over all the passes that are priced beforehand
_SECONDS_TO_PRUNE = 1e-7  # for each variable
_BILLION_YEARS = 3e16  # seconds, past which an estimate is no longer worth stating

Algorithm: TypeAlias = Callable[[Task], Working[list[Factor]]]


@dataclass(frozen=True)
class Textbook:
    """A `Method`. If `steps` is a list, the working is added to it."""

    name: str
    entry: MethodEntry
    order: Sequence[str] = ()
    heuristic: str | None = None
    max_memory: int = field(default_factory=default_cap)
    repeats: int = 1  # how often the question will call for this work
    steps: list[Step] | None = None
    joints: list[Factor] | None = None  # likewise, each result of `joint`

    @property
    def algorithm(self) -> Algorithm:
        module, _, function = self.entry.algorithm.partition(".")
        found: Algorithm = getattr(import_module(f"{__package__}.{module}"), function)
        return found

    def joint(self, network: Network, targets: Sequence[str], evidence: Evidence) -> Factor:
        [result] = self._solve(network, [tuple(targets)], evidence)
        if self.joints is not None:
            self.joints.append(result)
        return result

    def marginals(
        self, network: Network, targets: Sequence[str], evidence: Evidence
    ) -> Mapping[str, Array]:
        scopes: list[Scope] = [(name,) for name in targets] or [()]
        passes = [[scope] for scope in scopes] if self.entry.pass_per_marginal else [scopes]
        if len(passes) > 1:
            self._check_passes(network, passes, evidence)
        marginals = {}
        for each in passes:
            for joint in self._solve(network, each, evidence):
                total = joint.marginal(())
                if total.logs == -np.inf:
                    raise ImpossibleError
                posterior = joint / total
                if evidence and joint.scope and not self.entry.normalises:
                    self.take(Normalised(joint, total, posterior))
                marginals.update(dict.fromkeys(joint.scope, posterior.values))
        return marginals

    def maximise(
        self, network: Network, best: Mapping[str, int], evidence: Evidence, engine: Engine
    ) -> None:
        """Take the steps of max-product elimination, with ties going to the states of `best`."""
        task = self._task(network, [tuple(best)], evidence)
        task = replace(task, preferred={name: best[name] for name in task.targets})
        self.take(Goal(task.scopes, task.evidence))
        [maximum] = finish(self.algorithm(task), self.take)
        if task.evidence:
            total = engine.joint(task.network, (), task.evidence)
            self.take(Normalised(maximum, total, maximum / total))

    def _solve(self, network: Network, scopes: list[Scope], evidence: Evidence) -> list[Factor]:
        task = self._task(network, scopes, evidence)
        self.take(Goal(scopes, evidence))
        results = finish(self.algorithm(task), self.take)
        weights = [evidence[name][0] for name in evidence if name not in task.evidence]
        constant = Factor((), np.array(math.prod(weights), float))
        return [
            Factor.of_logs(scope, (result * constant).aligned(scope))
            for scope, result in zip(scopes, _spread(results, scopes, task), strict=True)
        ]

    def _task(self, network: Network, scopes: list[Scope], evidence: Evidence) -> Task:
        """The task without its one-state variables: constants that would each take an axis."""

        def varying(names: Iterable[str]) -> Scope:
            return tuple(name for name in names if sizes[name] > 1)

        if network.has_gates:
            for name in network.dag.ancestors([*chain(*scopes), *evidence]):
                network[name].check_table()
        sizes = network.sizes
        if 1 in sizes.values():
            kept = map(network.__getitem__, varying(network.variables))
            network = Network(
                replace(each, parents=varying(each.parents), cpd=Tabular(each.table))
                for each in kept
            )
        scopes = [*filter(None, map(varying, scopes))] or [()]
        evidence = {name: evidence[name] for name in varying(evidence)}
        return Task(network, scopes, evidence, varying(self.order), self.heuristic)

    def take(self, step: Step) -> None:
        """Keep a step if steps are wanted, or refuse a cost that is too high."""
        if isinstance(step, Cost):
            self._check(step)
        elif self.steps is not None:
            self.steps.append(step)

    def _check_passes(
        self, network: Network, passes: list[list[Scope]], evidence: Evidence
    ) -> None:
        """Price all passes beforehand; in a large network, from a sample of them."""
        sample = passes[:: -math.ceil(len(passes) / max(6, _PRICED // len(network)))]
        seconds, traced = len(sample) * len(network) * _SECONDS_TO_PRUNE, 0
        for scopes in sample:
            working = self.algorithm(self._task(network, scopes, evidence))
            cost = next(step for step in working if isinstance(step, Cost))
            self._check(cost)
            seconds, traced = seconds + cost.seconds, traced + cost.traced
        work = f"a pass for each of {amount(len(passes))} variables"
        scale = len(passes) / len(sample)
        self._check(Cost(work, seconds * scale, 0, round(traced * scale)))

    def _check(self, cost: Cost) -> None:
        memory = cost.memory + (0 if self.steps is None else cost.traced * self.repeats)
        check_cost(self.name, replace(cost, memory=memory), self.max_memory, self.repeats)


def check_cost(name: str, cost: Cost, max_memory: int, repeats: int = 1) -> None:
    """Refuse work that would take too long or too much memory. `name` is a method's, or map."""
    option, instead = f"--method {name}", "the default method"
    if name == "map":
        option, instead = "--steps", "map without --steps"
    work = f"{option} needs {cost.work}"
    work += f", {amount(repeats)} times over" if repeats > 1 else ""
    if (seconds := cost.seconds * repeats) > _MAX_SECONDS:
        endless = seconds >= _BILLION_YEARS
        time = "a billion years and more" if endless else f"about {duration(seconds)}"
        raise LimitError(
            f"{work}, or {time}; its limit is {duration(_MAX_SECONDS)}. "
            f"Try {instead}, which does far less work and shows none of it"
        )
    if cost.memory > max_memory:
        raise LimitError(
            f"{work}, or {bytesize(cost.memory)}; the cap is {bytesize(max_memory)}. "
            f"Try a larger --max-memory, or {instead}, which stays within any cap"
        )


def _spread(results: list[Factor], scopes: list[Scope], task: Task) -> list[Factor]:
    """A result for each scope. One with only constants in it has the findings' probability."""
    found, total = iter(results), results[0].marginal(())
    return [next(found) if any(n in task.network for n in scope) else total for scope in scopes]


class Worked(NamedTuple):
    answer: AnyAnswer
    steps: Sequence[Step]


def work(
    network: Network,
    question: str | Question,
    method: str = "ve",
    *,
    evidence: EvidenceLike = None,
    order: str | Sequence[str] = (),
    heuristic: str | None = None,
    steps: bool = True,
    engine: Engine | None = None,
) -> Worked:
    """Answer a question by a textbook method, with its steps.

    `order` names the variables to take first, and `heuristic` completes it.
    """
    check_choice("textbook method", method, methods_of("textbook"))
    question, engine = (
        as_question(network, question, evidence, "a textbook method"),
        as_engine(engine),
    )
    taken: list[Step] = []
    joints: list[Factor] = []
    solver = Textbook(
        method,
        METHODS[method],
        order=[*dict.fromkeys(as_names(network, order))],
        heuristic=heuristic,
        max_memory=engine.budget.max_memory,
        repeats=network.entries(question.conditions) if question.everything else 1,
        steps=taken if steps else None,
        joints=joints,
    )
    result = answer(network, question, solver, engine)
    if steps and joints and (question.findings or question.conditions):
        above = joints[0]
        below = joints[1] if len(joints) > 1 else above.marginal(question.conditions)
        taken.append(Normalised(above, below, above / below))
    return Worked(replace(result, steps=taken), taken)


def calibrate(
    network: Network,
    tree: JunctionTree,
    evidence: EvidenceLike = None,
    *,
    steps: bool = False,
    engine: Engine | None = None,
) -> Calibration:
    """Propagate findings through a junction tree of the network, by the HUGIN algorithm."""
    check_type("a tree", tree, JunctionTree)
    findings, engine, taken = as_findings(network, evidence), as_engine(engine), list[Step]()
    network.check_discrete("a junction tree")
    cap = engine.budget.max_memory
    method = Textbook("jtree", METHODS["jtree"], max_memory=cap, steps=taken if steps else None)
    with enter_evidence(network, findings, engine) as (changed, weights):
        held = ({*changed.dag.family(n)} <= {*tree.cliques[at]} for n, at in tree.homes.items())
        if tree.homes.keys() != changed.sizes.keys() or not all(held):
            raise InputError("this junction tree is another network's; make one with jtree")
        result = finish(hugin.propagate(Task(changed, [()], weights), tree), method.take)
        if result.total.log_total == -math.inf:
            raise ImpossibleError
    cliques, separators = (
        [factor.normalised() * result.total for factor in factors]
        for factors in (result.cliques, result.separators)
    )
    return Calibration(cliques, separators, result.total, weights, taken)

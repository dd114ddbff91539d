"""The most probable assignments of some variables, given findings.

Asked of all unobserved variables, this is the most probable explanation (MPE). Asked of fewer it is
marginal MAP: the rest must be summed out before anything is maximised, which can cost far more.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import islice
from math import prod

import numpy as np

from bnet.budget import Budget
from bnet.display import Display, Displayed
from bnet.engine.k_best import k_best, tolerance
from bnet.engine.plan import plan_for
from bnet.engine.reduce import Problem, Reduced
from bnet.engine.run import run
from bnet.errors import ImpossibleError, InputError, LimitError, check_number
from bnet.factors.factor import Factor, Scope
from bnet.factors.indexing import Array, Indices
from bnet.inference.answering import targets_of
from bnet.inference.answers import Step, from_log
from bnet.inference.compile import cpts_for, entered
from bnet.inference.exact import Engine, as_engine
from bnet.inference.findings import enter_evidence
from bnet.inference.methods import METHODS
from bnet.model.cpd import gate_of
from bnet.model.evidence import Evidence
from bnet.model.network import Network
from bnet.model.question import Finding, Question, settings_text, variable_text
from bnet.questions.arguments import EvidenceLike, as_names, as_question
from bnet.text import amount, bytesize, count, listing

MOST_TIES = 100  # counted beyond the last result
MAX_STATES = 5_000_000  # in all the results together


@dataclass(frozen=True, slots=True)
class Ranked:
    """An assignment, and its probability given the findings."""

    rank: int  # from 1; tied assignments share theirs
    assignment: Mapping[str, str]
    probability: float
    log10: float  # right even where `probability` underflows


@dataclass(frozen=True)
class MostProbable(Displayed):
    question: Question
    results: list[Ranked]  # best first, and none that is impossible
    unlisted_ties: int  # further assignments as probable as the last, counted up to MOST_TIES
    steps: Sequence[Step] = field(default=(), repr=False)

    def _display(self) -> Display:
        rows = ((r.rank, r.probability, settings_text(r.assignment)) for r in self.results)
        return Display(f"max {self.question}", ["rank", "probability", "assignment"], rows)


def most_probable(
    network: Network,
    question: str | Question,
    evidence: EvidenceLike = None,
    *,
    top: int = 1,
    steps: bool = False,
    order: str | Sequence[str] = (),
    heuristic: str | None = None,
    engine: Engine | None = None,
) -> MostProbable:
    """The `top` most probable assignments of the variables asked for, or of all for `*`.

    Tied assignments come in the order in which the states are declared. `steps` keeps the
    working of max-product elimination for the first, which `order` and `heuristic` steer.
    """
    question, engine = as_question(network, question, evidence, "map"), as_engine(engine)
    targets = targets_of(network, question)
    _check_question(network, question)
    if (order or heuristic) and not steps:
        raise InputError("--order steers the working, so it goes with --steps")
    width = _width(network, targets, top)
    with enter_evidence(network, question.findings, engine) as (changed, weights):
        logs, states = _search(changed, targets, weights, width, engine)
    ranks = list(_ranks(logs.tolist()))
    logs = np.minimum(logs - engine.joint(changed, (), weights).log_total, -1e-16) * (len(logs) > 1)
    listed = states[:, np.lexsort([*states[::-1], ranks])[:top]].T.tolist()
    labels = [network[name].states for name in targets]
    results = []
    for rank, setting in zip(ranks, listed, strict=False):
        assignment = dict(zip(targets, map(tuple.__getitem__, labels, setting), strict=True))
        probability, log10 = from_log(float(logs[rank - 1]))
        results.append(Ranked(rank, assignment, probability, log10 or 0.0))
    taken: list[Step] = []
    if steps:
        from bnet.inference.textbook.method import Textbook

        first, cap = [*dict.fromkeys(as_names(network, order))], engine.budget.max_memory
        method = Textbook("map", METHODS["ve"], first, heuristic, cap, steps=taken)
        method.maximise(changed, dict(zip(targets, listed[0], strict=True)), weights, engine)
    return MostProbable(question, results, ranks[top:].count(results[-1].rank), taken)


def _check_question(network: Network, question: Question) -> None:
    if question.events:
        event = question.events[0]
        raise InputError(
            f"map chooses the states, so {event} cannot stand before the bar; write "
            f"{variable_text(event.variable)} to have it chosen, or put {event} after the bar"
        )
    if question.conditions:
        name = question.conditions[0]
        example = str(Finding.of(network[name], 0))
        example = f"do({example})" if name in question.controlled else example
        raise InputError(f"map needs a state for {name} after the bar, as in {example}")


def _width(network: Network, targets: Sequence[str], top: int) -> int:
    """How many assignments to look for: those asked for, and enough more to count the ties."""
    check_number("top", top, 1, whole=True)
    sizes = (network.sizes[name] for name in targets if network.sizes[name] > 1)
    assignments = prod(islice(sizes, 64))
    if min(top, assignments) > max(1, most := MAX_STATES // max(len(targets), 1)):
        raise LimitError(
            f"{count(top, 'assignment')} of {count(len(targets), 'variable')} would pass the "
            f"limit of {MAX_STATES:,} states in all; ask for the top {most:,} at most"
        )
    return min(top + MOST_TIES, assignments)


def _search(
    network: Network, targets: Sequence[str], evidence: Evidence, width: int, engine: Engine
) -> tuple[Array, Indices]:
    """The best assignments' log P(targets, evidence), and their states as [target, rank]."""
    cpts = cpts_for(network, targets, evidence)
    reduced = entered(cpts, evidence)
    maximised = _determined(cpts, reduced, targets) if network.has_gates else set(targets)
    logs, found = k_best(_summed_onto(reduced, maximised, engine.budget), width, engine.budget)
    if not len(logs):
        raise ImpossibleError
    states = np.empty((len(targets), len(logs)), np.int32)
    for row, name in zip(states, targets, strict=True):
        row[:] = np.take(reduced.states[name], found.get(name, 0))
    return logs, states


def _determined(cpts: Mapping[str, Factor], reduced: Reduced, targets: Sequence[str]) -> set[str]:
    """The targets and all functions of them, for which a sum has one term and is a maximum."""
    known = {*targets, *(name for name, left in reduced.states.items() if len(left) == 1)}
    for name, cpt in cpts.items():
        rows = cpt.data.size // cpt.data.shape[-1]
        if known.issuperset(cpt.scope[:-1]) and np.count_nonzero(cpt.data) == rows:
            known.add(name)
    return known


def _summed_onto(reduced: Reduced, targets: Collection[str], budget: Budget) -> Problem:
    """Factors over the targets alone, with every other variable summed out."""
    factors, sums = [Factor.of_logs((), np.array(reduced.log_constant))], []
    for part in reduced.problem.parts(ignoring=targets):
        if len(keep := tuple(name for name in part.sizes if name in targets)) == len(part.sizes):
            factors += part.factors
        else:
            sums.append((part, keep))
    _check_room(sums, budget)
    factors += (run(plan_for(part, keep), part.factors, budget).value for part, keep in sums)
    return Problem(factors)


def _check_room(sums: Sequence[tuple[Problem, Scope]], budget: Budget) -> None:
    """Refuse sums whose results alone pass the cap, which no conditioning can help."""
    sizes = [prod(part.sizes[name] for name in keep) for part, keep in sums]
    if (needed := 8 * sum(sizes)) <= budget.max_memory:
        return
    part, scope = sums[sizes.index(entries := max(sizes))]
    table = f"a table of {amount(entries)} entries over {listing(scope, 6)}"
    size = f"That takes {bytesize(needed)}, and the cap is {bytesize(budget.max_memory)}"
    if gates := dict.fromkeys(filter(None, map(gate_of, part.sizes))):
        raise LimitError(
            f"to maximise over the causes of the gate {listing(gates, 3)} takes {table}. {size}. "
            "Name fewer of them, or rank them one by one, with bnet query and '*'"
        )
    raise LimitError(
        f"summing out the other variables leaves {table}. {size}. Try fewer variables, all of "
        "them with '*', or a larger --max-memory"
    )


def _ranks(logs: Sequence[float]) -> Iterator[int]:
    """The place of each in a falling list, where those that tie share the first of theirs."""
    leader = 0
    for place, each in enumerate(logs):
        if logs[leader] - each > tolerance(each):
            leader = place
        yield leader + 1

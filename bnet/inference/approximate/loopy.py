"""Loopy belief propagation: Pearl's messages, sent round and round in spite of the loops.

On a polytree they settle on the exact answer. With loops, a finding can come round again and be
counted twice: they need not settle, and where they do, nothing bounds the error (Murphy, Weiss
and Jordan, 1999).
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np

from bnet.errors import ImpossibleError, InputError
from bnet.factors.factor import Factor, log
from bnet.factors.indexing import Array
from bnet.graph.dag import Dag
from bnet.inference.answering import answer
from bnet.inference.answers import AnyAnswer, Propagated, Step
from bnet.inference.approximate.loopy_bp import TOLERANCE, FactorGraph, Round
from bnet.inference.compile import compile_problem
from bnet.inference.exact import Engine, as_engine
from bnet.inference.methods import METHODS
from bnet.inference.textbook.method import Textbook, check_cost
from bnet.inference.textbook.steps import Cost, Goal
from bnet.model.evidence import Evidence, with_findings
from bnet.model.network import Network
from bnet.model.question import Question
from bnet.questions.arguments import EvidenceLike, as_question
from bnet.text import count

_ROUNDS_EXPECTED = 30


def loopy(
    network: Network,
    question: str | Question,
    evidence: EvidenceLike = None,
    *,
    steps: bool = False,
    engine: Engine | None = None,
) -> AnyAnswer:
    """Answer a question by loopy belief propagation. See the answer's `converged`."""
    question, engine = (
        as_question(network, question, evidence, "loopy belief propagation"),
        as_engine(engine),
    )
    if belief := next((each for each in question.findings if each.kind == "belief"), None):
        raise InputError(
            f"--method loopy cannot take {belief}, since fitting it needs exact posteriors; "
            "state it as a likelihood, or use an exact method"
        )
    repeats = network.entries(question.conditions) if question.everything else 1
    given = with_findings({}, question.findings)
    method = _Loopy(given, repeats, engine.budget.max_memory, [] if steps else None)
    result = answer(network, question, method, engine)
    change = max((each.change for each in method.last), default=0.0)
    rounds = max((each.number for each in method.last), default=2)
    diagnostics = Propagated(change < TOLERANCE, rounds, change, bool(method.last))
    return replace(result, steps=method.steps or (), diagnostics=diagnostics)


@dataclass
class _Loopy:
    """A `Method`, except that its joint tables come divided by the probability of `given`."""

    given: Evidence
    repeats: int
    max_memory: int
    steps: list[Step] | None
    last: list[Round] = field(default_factory=list)  # of each propagation round loops
    name: str = "loopy"

    def marginals(
        self, network: Network, targets: Sequence[str], evidence: Evidence
    ) -> Mapping[str, Array]:
        network = network.decomposed if self.steps is None else network
        relevant = network.dag.ancestors([*targets, *evidence])
        if Dag({name: network[name].parents for name in relevant}).is_polytree():
            # Sent in the right order, the messages settle after one sweep each way.
            tree = Network(each for each in network if each.name in relevant)
            exact = Textbook(
                self.name,
                METHODS["polytree"],
                max_memory=self.max_memory,
                repeats=self.repeats,
                steps=self.steps,
            )
            return exact.marginals(tree, targets, evidence)
        small = network.decomposed
        held = sum(small[name].table.size for name in small.dag.ancestors(relevant))
        self._check(network, self.repeats, held)
        graph = FactorGraph(network, targets, evidence)
        rounds = [*graph.rounds(targets[:1] if self.steps is not None else ())]
        self.last.append(rounds[-1])
        if self.steps is not None:
            self.steps += [Goal([(name,) for name in targets], evidence), *rounds]
        return {name: graph.belief(name) for name in targets}

    def joint(self, network: Network, targets: Sequence[str], evidence: Evidence) -> Factor:
        """Build the joint by the chain rule: each event, then each target, given all before it."""
        self._check(network, network.entries(targets[:-1]) * 2 + len(evidence) - len(self.given))
        compile_problem(network, (), self.given)  # raises if the findings are impossible
        logs = np.full([network.sizes[name] for name in targets], -np.inf)
        try:
            self._fill(logs, network, targets, evidence, self._events(network, evidence))
        except ImpossibleError:
            logs[...] = -np.inf
        return Factor.of_logs(tuple(targets), logs)

    def _events(self, network: Network, evidence: Evidence) -> float:
        """The logarithm of P(evidence | given). An event only ever rules states out."""
        known, total = dict(self.given), 0.0
        for name, weights in evidence.items():
            if name not in known or not np.array_equal(weights, known[name]):
                marginal = self.marginals(network, [name], known)[name]
                if not marginal[weights > 0].any():
                    raise ImpossibleError
                total += float(log(marginal[weights > 0].sum()))
                known[name] = weights
        return total

    def _fill(
        self, logs: Array, network: Network, targets: Sequence[str], known: Evidence, so_far: float
    ) -> None:
        """Fill in the joint recursively. The limit on a table's rows keeps that shallow."""
        if not targets:
            logs[...] = so_far
            return
        name, *rest = targets
        marginal = log(self.marginals(network, [name], known)[name]) + so_far
        for state in np.isfinite(marginal).nonzero()[0]:
            assumed = {**known, name: (np.arange(len(marginal)) == state) * 1.0}
            with suppress(ImpossibleError):
                self._fill(logs[state, ...], network, rest, assumed, marginal[state])

    def _check(self, network: Network, runs: int, held: int = 0) -> None:
        """Refuse too many propagations. `held` counts the entries that one works on."""
        entries = _ROUNDS_EXPECTED * sum(each.table.size for each in network.decomposed) // 4
        work = f"a propagation among {count(len(network), 'variable')}"
        check_cost(self.name, Cost.of(work, 3 * len(network), entries, held), self.max_memory, runs)

"""Which findings drive an answer, and whether they fit together.

The weight of a finding e for a hypothesis h is the step that it adds to the log odds, once the
other findings are in (Good, 1950):

    log2 P(e | h, others) / P(e | not h, others)

Taking a finding back sets its likelihood to all ones. P(h, findings) is linear in that likelihood,
so one backward sweep takes back each finding in turn, and one more enters each on its own.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from bnet.analysis.hypothesis import chance, enter_hypothesis, hypothesis, relevant, sides
from bnet.display import Display, Displayed, cell_text
from bnet.errors import ImpossibleError
from bnet.factors.factor import log
from bnet.factors.indexing import Array
from bnet.inference.exact import Engine, as_engine
from bnet.inference.gradients import ByLikelihoods
from bnet.model.evidence import with_findings
from bnet.model.network import Network
from bnet.model.question import Finding, Question
from bnet.questions.arguments import EvidenceLike, as_question

_NOISE = 1e-11  # what rounding alone may leave in a difference of logarithms


@dataclass(frozen=True)
class Influence:
    finding: Finding
    without: float  # the answer from all the other findings
    alone: float  # the answer from this finding only
    weight: float  # in bits; infinite if it settles the answer, and 0 if the others already do
    irrelevant: bool  # whether the others d-separate it from the hypothesis
    conflict: float  # log2 P(finding) / P(finding | others): above 0, they speak against it


@dataclass(frozen=True)
class Explanation(Displayed):
    question: Question  # as the event that is explained
    prior: float
    posterior: float
    influences: list[Influence]  # the weightiest first
    conflict: float  # log2 ∏ P(finding) / P(findings) (Jensen and others, 1990)

    def _display(self) -> Display:
        rows = ((each.finding, each.without, each.alone, each.weight) for each in self.influences)
        title = f"{self.question} = {cell_text(self.posterior)}, from {cell_text(self.prior)}"
        return Display(title, ["finding", "without", "alone", "weight"], rows)

    @property
    def least_fitting(self) -> Influence | None:
        """The finding that the others speak for least, if there are others."""
        several = self.influences if len(self.influences) > 1 else []
        return max(several, key=lambda each: round(each.conflict, 9), default=None)


def explain(
    network: Network,
    question: str | Question,
    evidence: EvidenceLike = None,
    *,
    engine: Engine | None = None,
) -> Explanation:
    """Weigh each finding's part in the posterior. Interventions hold throughout, unweighed."""
    question, engine = as_question(network, question, evidence, "explain"), as_engine(engine)
    with enter_hypothesis(network, question, engine) as (network, weights):
        question = hypothesis(network, question, weights, engine)
        findings = _distinct(question.findings)
        prior, posterior, without, alone = _joints(network, question, findings, engine)
    irrelevant = np.array(_irrelevant(network, question, findings), bool)
    singly, together = np.logaddexp(*alone), np.logaddexp(*posterior)
    conflicts = _bits(singly + np.logaddexp(*without) - together)
    before, after = _odds(without), _odds(posterior)
    before[irrelevant] = after
    moved = before != after
    steps = np.subtract(after, before, out=np.zeros(len(findings)), where=moved)
    columns = chance(before), chance(_odds(alone)), _bits(steps), irrelevant, conflicts
    influences = list(map(Influence, findings, *(column.tolist() for column in columns)))
    influences.sort(key=lambda each: (each.irrelevant, -float(f"{abs(each.weight):.9g}")))
    conflict = float(_bits(singly.sum() - together)) if findings else 0.0
    start, end = float(chance(_odds(prior))), float(chance(after))
    return Explanation(question, start, end, influences, conflict)


def _distinct(findings: Iterable[Finding]) -> list[Finding]:
    """A fact stated twice is one finding. A likelihood stated twice is two."""
    distinct: dict[object, Finding] = {}
    for number, each in enumerate(findings):
        if each.kind != "do":
            key = (each.variable, each.weights) if each.kind == "is" else number
            distinct.setdefault(key, each)
    return list(distinct.values())


def _joints(
    network: Network, question: Question, findings: Sequence[Finding], engine: Engine
) -> tuple[Array, Array, Array, Array]:
    """log P(h, ·) and log P(not h, ·) with no finding, with all, without each, and with each."""
    ways = sides(question.events)
    names = [*(each.variable for each in findings), *ways[0]]
    differentiate = ByLikelihoods(network, names, engine.budget)
    likelihoods = [with_findings({}, [each])[each.variable] for each in findings]
    ones = [np.ones_like(each) for each in likelihoods]

    def swept(entered: list[Array], instead: list[Array]) -> tuple[Array, Array]:
        """With some likelihoods entered, and with each in turn replaced by another."""
        rows = []
        for way in ways:
            total, gradients = differentiate([*entered, *way.values()])
            pairs = zip(gradients, instead, strict=False)
            rows.append([total, *(np.logaddexp.reduce(old + log(new)) for old, new in pairs)])
        both = np.array([rows[0], np.logaddexp.reduce(rows[1:])])
        return both[:, 0], both[:, 1:]

    posterior, without = swept(likelihoods, ones)
    if posterior.max() == -np.inf:
        raise ImpossibleError
    prior, alone = swept(ones, likelihoods)
    return prior, posterior, without, alone


def _irrelevant(network: Network, question: Question, findings: Sequence[Finding]) -> list[bool]:
    """Whether each is d-separated from the target, or about a variable that another one fixes."""
    reached = relevant(network, [each.variable for each in question.events], question)
    done = [each for each in question.findings if each.kind == "do"]
    fixing = Counter(each.variable for each in [*findings, *done] if each.state is not None)
    return [
        each.variable not in reached or fixing[each.variable] > (each.state is not None)
        for each in findings
    ]


def _odds(joints: Array) -> Array:
    return np.asarray(joints[0] - joints[1])


def _bits(nats: Array) -> Array:
    return np.where(abs(nats) > _NOISE, nats / math.log(2), 0.0)

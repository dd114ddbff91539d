"""Answering any question by sampling, with a standard error for every figure."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from bnet.budget import Progress
from bnet.errors import ImpossibleError, InputError, LimitError, check_choice, check_number
from bnet.factors.indexing import Array
from bnet.inference import answers
from bnet.inference.answering import by_state, check_rows, configurations, stated_by, targets_of
from bnet.inference.answers import AnyAnswer, FirstSamples, Marginals, Row, Sampled
from bnet.inference.approximate.forward import fresh_seed, generator
from bnet.inference.approximate.gibbs import Gibbs
from bnet.inference.approximate.sampler import Effort, Sampler, TooRareError
from bnet.inference.approximate.tally import Cells, Figures
from bnet.inference.approximate.weighting import LikelihoodWeighting, Rejection
from bnet.inference.compile import compile_problem
from bnet.inference.exact import Engine, as_engine
from bnet.inference.findings import enter_evidence
from bnet.inference.methods import METHODS, methods_of
from bnet.model.evidence import Evidence, with_findings
from bnet.model.network import Network
from bnet.model.question import Question
from bnet.questions.arguments import EvidenceLike, as_findings, as_question
from bnet.text import amount, listing

MAX_SETTINGS = 1000
_SAMPLERS: dict[str, type[Sampler]] = {"gibbs": Gibbs, "rejection": Rejection}


def estimate(
    network: Network,
    question: str | Question,
    evidence: EvidenceLike = None,
    *,
    method: str = "lw",
    samples: int | None = None,
    precision: float | None = None,
    seed: int | None = None,
    steps: bool = False,
    engine: Engine | None = None,
    progress: Progress | None = None,
) -> AnyAnswer:
    """Estimate an answer from `samples` samples, or until no standard error exceeds `precision`.

    `method` is forward, rejection, lw or gibbs. `steps` keeps the first samples, as diagnostics.
    Raises LimitError where the method cannot give an answer with an honest error.
    """
    question, engine = as_question(network, question, evidence, "a sampler"), as_engine(engine)
    _check(network, question, method, samples, precision)
    check_number("a seed", seed := fresh_seed() if seed is None else seed, 0, whole=True)
    advice = "a likelihood in place of the belief, which takes exact inference to fit"
    fitting = engine.advising(advice)
    effort, report = Effort(samples, precision), progress or (lambda *_: None)
    with enter_evidence(network, question.findings, fitting, question.controlled) as entered:
        return _Estimating(*entered, question, method, effort, seed, steps, engine, report).answer()


def _check(
    network: Network, question: Question, method: str, samples: int | None, precision: float | None
) -> None:
    check_choice("sampler", method, methods_of("sampler"))
    if samples is not None and precision is not None:
        raise InputError("--samples and --precision both say when to stop; give one of them")
    check_number("the number of samples", 1 if samples is None else samples, 1, whole=True)
    check_number("the precision", 1 if precision is None else precision, 5e-324)
    seen = [str(each) for each in question.findings if each.kind != "do"]
    seen += [name for name in question.conditions if name not in question.controlled]
    if method == "forward" and seen:
        raise InputError(
            f"forward sampling cannot take findings into account ({listing(seen, 4)}); "
            "use --method lw, rejection or gibbs"
        )
    if (settings := network.entries(question.conditions)) > MAX_SETTINGS:
        raise LimitError(
            f"the variables after the bar have {amount(settings)} settings, each of which needs "
            f"its own samples, and the limit is {MAX_SETTINGS:,}; give some of them a state"
        )


@dataclass
class _Estimating:
    network: Network
    evidence: Evidence
    question: Question
    method: str
    effort: Effort
    seed: int
    steps: bool
    engine: Engine
    progress: Progress

    def __post_init__(self) -> None:
        network, question = self.network, self.question
        self.targets = targets_of(network, question)
        scopes = [(n,) for n in self.targets] if question.everything else [question.targets]
        self.cells = Cells(network, scopes, with_findings({}, question.events))
        self.runs = network.entries(question.conditions)
        check_rows(self.runs * self.cells.size if question.conditions or len(scopes) == 1 else 0)
        self.rng = generator(self.seed)
        self.working: FirstSamples | None = None

    def answer(self) -> AnyAnswer:
        question, settings = self.question, configurations(self.network, self.question)
        results = list(map(self._run, settings))
        if not any(results):
            raise ImpossibleError
        samples, figures = min(filter(None, results), key=lambda each: each[1].effective_samples)
        diagnostics = Sampled(self.seed, samples, figures.effective_samples, self.working)
        if question.asks_marginals:
            marginals, errors = map(self._by_state, (figures.probabilities, figures.errors))
            return Marginals(question, self.method, marginals, errors, diagnostics=diagnostics)
        pairs = zip(settings, results, strict=True)
        rows = [row for given, run in pairs for row in self._rows(given, run[1] if run else None)]
        plain = answers.from_rows(self.network, question, self.method, rows)
        return replace(plain, diagnostics=diagnostics)

    def _run(self, given: Mapping[str, str]) -> tuple[int, Figures] | None:
        """None only if the zeros of the CPTs prove that the findings cannot be."""
        network, method, budget = self.network.decomposed, self.method, self.engine.budget
        evidence = with_findings(self.evidence, as_findings(network, given))
        try:
            if method != "gibbs":
                compile_problem(network, (), evidence)  # raises if zeros rule the findings out
            kind = _SAMPLERS.get(method, LikelihoodWeighting)
            run = kind(network, self.cells, evidence, self.rng, budget, self.progress)
            result = self.effort.spend(run, self.runs)
        except ImpossibleError:
            return None
        except TooRareError as error:
            where = f", with {listing(map('='.join, given.items()))}," if given else ""
            others = "lw or gibbs" if method == "rejection" else "gibbs or loopy"
            raise LimitError(
                f"the findings{where} are too rare for {METHODS[method].title}: {error} "
                f"(seed {self.seed}). Try more --samples, or --method {others}"
            ) from None
        if self.steps and not self.working:
            self.working = run.working()._replace(given=given)
        return result

    def _by_state(self, values: Array) -> dict[str, dict[str, float]]:
        spans = zip(self.targets, self.cells.spans, strict=True)
        return by_state(self.network, {name: values[span] for name, span in spans})

    def _rows(self, given: Mapping[str, str], figures: Figures | None) -> Iterator[Row]:
        stated = stated_by(self.network, self.question.events, self.question.targets)
        assignments = (
            dict(zip(scope, states, strict=True)) | stated
            for scope in self.cells.scopes
            for states in self.network.settings(scope)
        )
        for cell, assignment in enumerate(assignments):
            if figures:
                p, error = figures.probabilities.item(cell), figures.errors.item(cell)
                yield Row(assignment, given, p, math.log10(p) if p else None, error)
            else:
                yield Row(assignment, given, None, None)

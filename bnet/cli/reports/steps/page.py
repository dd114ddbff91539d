"""Writing steps down. Each kind of step registers its writer with `write`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import singledispatch
from itertools import accumulate, groupby
from typing import Any

import numpy as np

from bnet import Finding, Network, Question
from bnet.cli.render import BLANK, Block, Math, Table, Text
from bnet.cli.reports import omitted, remark, section
from bnet.cli.reports.steps import notation
from bnet.cli.reports.steps.notation import equation, number, probability
from bnet.cli.reports.steps.records import MOST_VALUES
from bnet.factors.factor import Factor
from bnet.inference.answers import Step
from bnet.inference.textbook.steps import Dropped, Factorised, Goal, Normalised, Totalled
from bnet.model.evidence import Evidence
from bnet.text import listing

_EVENTS_NAMED, _TARGETS_NAMED = 3, 12
_TITLE = 20  # characters; a longer name would only repeat the other columns' titles
_MOST_LINES = 1000  # of a working that is shown whole
_PASSES = 2  # in an abridged working: enough for a numerator and a denominator
# For each kind of step that repeats: how many of a run an abridged working shows, and their noun.
_ABRIDGED = {
    "Eliminated": (4, "elimination"),
    "Maximised": (4, "maximisation"),
    "Traced": (8, "variable"),
    "Initialised": (2, "clique"),
    "Absorbed": (2, "message"),
    "Message": (6, "message"),
    "Belief": (2, "variable"),
    "Read": (2, "marginal"),
    "Normalised": (2, "marginal"),
    "Redrawn": (6, "draw"),
}
ALL_STEPS = "--format json has them all"


@dataclass
class Page:
    """What has been written so far, as far as later steps refer to it."""

    network: Network
    question: Question = field(default_factory=Question)
    goal: Goal = field(default_factory=lambda: Goal([()], {}))
    e: str = ""  # the goal's evidence, as formulas have it
    rest: Sequence[str] = ()  # the variables that the letter e covers
    explained: bool = False  # whether the formulas for π and λ have been given
    maximising: bool = False  # whether the goal is the maximum over the targets
    abridged: bool = False

    def begin(self, goal: Goal) -> None:
        """Formulas name the question's events, if the evidence has them, and call the rest e."""
        events = self.question.events
        if len(events) > _EVENTS_NAMED or not all(_implies(goal.evidence, each) for each in events):
            events = ()
        named = {each.variable for each in events} - {f.variable for f in self.question.findings}
        self.goal, self.rest = goal, [name for name in goal.evidence if name not in named]
        self.e = ", ".join([*map(str, events), *["e"] * bool(self.rest)])

    def findings(self) -> Iterator[Text]:
        if rest := self.rest:
            stated = (notation.finding(self.network, n, self.goal.evidence[n]) for n in rest)
            yield Text("Here ", Math("e"), " is ", notation.joined(stated, ", ", len(rest)), ".")

    def joint(self, scope: Sequence[str]) -> Math:
        """P(scope, e), or on a page that maximises the goal's maximum."""
        if self.maximising and (targets := self.goal.scopes[0]):
            return Math("max ", probability((), notation.names(targets, _TARGETS_NAMED), self.e))
        return probability(scope, self.e)

    def table(self, title: str, factor: Factor) -> Block:
        """A factor's table, or its one value."""
        if not factor.scope:
            return equation(title, number(factor.log_total))
        return notation.table(self.network, {title if len(title) <= _TITLE else "value": factor})

    def blocks(self, steps: Sequence[Step]) -> Iterator[Block]:
        """The working: whole if it is short, and otherwise the first steps of each kind."""
        lines = accumulate(map(_height, replace(self)._written(steps)))
        self.abridged = len(steps) > _MOST_LINES or any(each > _MOST_LINES for each in lines)
        passes = [place for place, step in enumerate(steps) if isinstance(step, Goal)]
        skipped = passes[_PASSES:] if self.abridged else []
        blocks = [*self._written(steps[: skipped[0]] if skipped else steps)]
        yield from blocks
        if skipped:
            yield from [BLANK, *omitted(len(skipped), "pass", ALL_STEPS, "passes")]
        if any(map(_is_cut, blocks)):
            yield BLANK
            yield remark(
                "Long tables and formulas are cut short above; --format json has the formulas "
                f"whole, and up to {MOST_VALUES:,} values of each table."
            )

    def _written(self, steps: Sequence[Step]) -> Iterator[Block]:
        for (kind, _), run in groupby(steps, lambda x: (type(x).__name__, getattr(x, "phase", ""))):
            alike = [*run]
            most, noun = len(alike), ""
            if self.abridged and kind in _ABRIDGED:
                most, noun = _ABRIDGED[kind]
            yield from write(alike[0], alike[:most], self)
            yield from omitted(len(alike) - most, noun, ALL_STEPS)


def _height(block: Block) -> int:
    """Roughly how many lines it takes. The terminal's width must not change what is shown."""
    if isinstance(block, Table):
        return 4 + sum(1 + len(str(row)) // 80 for row in block.rows)
    return 1


def _is_cut(block: Block) -> bool:
    """Whether `notation` has left something out of it."""
    if isinstance(block, Table):
        return any(row[0] == "⋮" for row in block.rows)
    return any("…[+" in words for words, _ in block.spans)


def _implies(evidence: Evidence, event: Finding) -> bool:
    weights = evidence.get(event.variable)
    return weights is not None and not weights[np.equal(event.weights, 0)].any()


@singledispatch
def write(first: Step, steps: Sequence[Any], page: Page) -> Iterator[Block]:
    """The blocks for a run of steps of one kind. The first is there to choose the writer."""
    raise TypeError(first)


@write.register
def _goal(goal: Goal, _: object, page: Page) -> Iterator[Block]:
    page.begin(goal)
    wanted = page.joint(goal.scopes[0] if len(goal.scopes) == 1 else ["X"])
    yield from section("Find ", wanted, " for each variable X" * (len(goal.scopes) > 1))
    yield from page.findings()
    question = page.question
    done = [each.variable for each in question.findings if each.kind == "do"]
    if cut := [*done, *question.controlled]:
        yield remark(f"The intervention cuts the arcs into {listing(cut)}, and replaces the table.")
    if question.controlled:
        yield remark("Where no state is named, the new table is uniform; it cancels in the end.")
    if fitted := [each.variable for each in question.findings if each.kind == "belief"]:
        yield remark(f"The belief in {listing(fitted)} enters as the likelihood that achieves it.")


@write.register
def _dropped(step: Dropped, _: object, page: Page) -> Iterator[Block]:
    yield Text(
        f"Dropped as barren: {listing(step.variables, 30)}. With no target or finding at or below "
        "it, a variable's table sums to 1."
    )


@write.register
def _factorised(step: Factorised, _: object, page: Page) -> Iterator[Block]:
    if step.kept:
        yield Text(f"Not summed out, being asked for or observed: {listing(step.kept, 30)}.")
    yield from section("Factorise")
    everything = [term.head[0] for term in step.terms]
    whole = Math("P(", notation.joined(everything, ", ", len(everything)), ")")
    yield equation(whole, notation.product(step.terms))
    sums = notation.sums(step.hidden, page.goal.scopes[0])
    nested = Math(sums, notation.product(step.substituted))
    yield equation(page.joint(page.goal.scopes[0]), nested)
    for term in step.substituted[len(step.terms) :][: notation.MOST_TERMS]:
        yield Text(Math(notation.term(term), " = ", notation.vector(term.factor)), " is a finding.")


@write.register
def _totalled(step: Totalled, _: object, page: Page) -> Iterator[Block]:
    total = number(step.total.log_total)
    if len(step.parts) < 2:
        yield Text("The table sums to ", total, ".")
        return
    parts = notation.joined((number(part.log_total) for part in step.parts), " × ", len(step.parts))
    yield Text("Each unconnected part has its own sum: ", Math(parts, " = ", total), ".")


@write.register
def _normalised(_: Normalised, steps: Sequence[Normalised], page: Page) -> Iterator[Block]:
    question = page.question
    if page.maximising or question.events or (question.conditions and not question.everything):
        yield from _divided(steps[0], page)
        return
    yield from section("Normalise")
    logs = steps[0].joint.logs
    terms = notation.joined(map(number, logs.flat), " + ", logs.size, 8)
    yield equation(probability((), "e"), terms, number(steps[0].total.log_total))
    for step in steps:
        scope = step.joint.scope
        after = probability(scope, given="e")
        yield notation.table(page.network, {page.joint(scope): step.joint, after: step.posterior})


def _divided(step: Normalised, page: Page) -> Iterator[Block]:
    question = page.question
    yield from section("Divide")
    if not step.joint.scope:
        above, below, ratio = (
            number(f.log_total) for f in (step.joint, step.total, step.posterior)
        )
        if page.maximising:
            yield remark("The divisor is P(e): the same product, with every variable summed out.")
        asked = Math("max " * page.maximising, str(question))
        yield equation(asked, Math(above, " / ", below), ratio)
        return
    given = [*question.conditions], [*map(str, question.findings)]
    above = probability([*question.targets, *given[0]], *map(str, question.events), *given[1])
    yield equation(Math(str(question)), Math(above, " / ", probability(given[0], *given[1])))
    columns = {"numerator": step.joint, "denominator": step.total, "ratio": step.posterior}
    yield notation.table(page.network, columns)
    if (step.total.values == 0).any():
        yield remark("Where the denominator is 0, the answer is undefined.")

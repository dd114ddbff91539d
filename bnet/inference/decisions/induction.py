"""Backward induction where nothing is forgotten: each decision knows all that came before."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from bnet.budget import Budget
from bnet.graph.dag import search
from bnet.inference.decisions.diagram import Chance, Diagram
from bnet.inference.decisions.expected import UtilityTerm, terms_of
from bnet.inference.decisions.stage import Rule, Stage, check_memory, check_time


@dataclass
class Solution:
    """The stages from the last decision to the first, and a `final` one that sums what is left."""

    chance: Chance
    stages: list[Stage]
    final: Stage
    rules: dict[str, Rule] = field(default_factory=dict)
    entangled: Sequence[str] = ()  # decisions whose policies are in `chance`, and bear on others'
    upper: float | None = None  # a bound on the best value, unless this is proved to be it

    def solve(self, budget: Budget) -> "Solution":
        check_time([*self.stages, self.final], budget)
        for stage in self.stages:
            self.rules[str(stage.decision)] = stage.solve(self.chance.tables, budget)
        self.final.value.table = self.final.total(self.chance.tables, budget)
        return self


class Terms:
    """The terms that no stage has taken yet."""

    def __init__(self, terms: Iterable[UtilityTerm]) -> None:
        self.left: dict[UtilityTerm, int] = {}  # each with its number
        self._holding: dict[str, list[UtilityTerm]] = defaultdict(list)
        self._added = 0
        for term in terms:
            self._add(term)

    def _add(self, term: UtilityTerm) -> None:
        self.left[term] = self._added = self._added + 1
        for name in term.scope:
            self._holding[name].append(term)

    def over(self, names: Iterable[str]) -> list[UtilityTerm]:
        found = {term for name in names for term in self._holding[name] if term in self.left}
        return sorted(found, key=self.left.__getitem__)

    def replace(self, stage: Stage) -> None:
        """Put a stage's value in the place of its terms."""
        for term in stage.terms:
            del self.left[term]
        if stage.terms:
            self._add(stage.value)


def plan_stages(
    diagram: Diagram, budget: Budget, extra: Mapping[str, str] | None = None
) -> Solution:
    """The stages, not yet solved. `extra` gives a decision one more observation.

    What is known is added up going forwards and taken away going back, so the time is linear.
    """
    chance, dag, open = diagram.chance, diagram.chance.dag, {*diagram.open}
    known: dict[str, int] = {}
    above = dict(dag.ancestors(chance.evidence))
    marks = []  # how much of each there is at each open decision
    for name in diagram.order:
        news = [*diagram.parents(name), *([extra[name]] if extra and name in extra else [])]
        for each in news + [name] * (name in open):
            known.setdefault(each, len(known))
        above.update(search(news, lambda x: [p for p in dag.parents[x] if p not in above]))
        marks += [(name, len(known), len(above))] * (name in open)
    terms, stages, barren, kept = Terms(terms_of(diagram)), [], set[str](), 0
    for name, known_then, above_then in reversed(marks):
        while len(known) > known_then:
            known.popitem()
        while len(above) > above_then:
            above.popitem()
        below = search([name], lambda x: [c for c in dag.children[x] if c not in barren])
        stages.append(stage := Stage(chance, name, terms.over(below), known, above))
        check_memory(stage, budget, kept)
        kept += stage.entries
        terms.replace(stage)
        barren.update(below)
    return Solution(chance, stages, summed(chance, [*terms.left]))


def summed(chance: Chance, terms: Sequence[UtilityTerm], given: Sequence[str] = ()) -> Stage:
    """The stage that has no decision."""
    above = chance.dag.ancestors([*chance.evidence, *given])
    return Stage(chance, None, terms, {name: place for place, name in enumerate(given)}, above)

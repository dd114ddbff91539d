"""Expected utilities on the engine: the mean of some terms, given the variables that are known."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from bnet.budget import Budget
from bnet.engine.plan import Plan, plan_of
from bnet.engine.run import run
from bnet.factors.factor import Factor, Scope
from bnet.factors.indexing import Array
from bnet.graph.dag import linked, search
from bnet.inference.decisions.diagram import Chance, Diagram
from bnet.inference.gradients import ones_over
from bnet.model.cpd import AUXILIARY

# The engine takes nothing below 0. So a utility has an axis of parts: its gain, its loss and, if
# anything is forbidden, a 1 there. Unlike a shift, that keeps the digits of small utilities.
PART = AUXILIARY
_FEW_TERMS = 4  # which are averaged each on its own, over fewer tables


@dataclass(eq=False)
class UtilityTerm:
    """A utility, or the value of a decision's best policy. Its table is [part, *scope]."""

    name: str
    scope: Scope
    parts: int
    table: Array | None = None  # of a decision: once that is solved

    @property
    def factor(self) -> Factor:
        assert self.table is not None
        return Factor((PART, *self.scope), self.table)


def terms_of(diagram: Diagram) -> list[UtilityTerm]:
    utilities = {name: diagram.utility(name) for name in diagram.network.utilities}
    parts = 2 + any(np.isinf(each.data).any() for each in utilities.values())
    terms = []
    for name, each in utilities.items():
        values = np.where(forbidden := np.isinf(each.data), 0, each.data)
        split = [np.maximum(values, 0), np.maximum(-values, 0), forbidden]
        terms.append(UtilityTerm(name, each.scope, parts, np.array(split[:parts], float)))
    return terms


def signed(table: Array) -> Array:
    """The utilities, from their parts."""
    net = np.asarray(table[0] - table[1])
    return np.where(table[2] > 0, -np.inf, net) if len(table) > 2 else net


class ExpectedUtility:
    """The mean of a sum of terms, given the `known` variables.

    `above` has the ancestors of those and of the findings. Only the tables that share an unknown
    variable with a term, or with each other, bear on the mean.
    """

    def __init__(
        self,
        chance: Chance,
        terms: Sequence[UtilityTerm],
        known: Container[str],
        above: Container[str],
    ) -> None:
        def tables(name: str) -> list[str]:
            return [name, *(child for child in chance.dag.children[name] if child in above)]

        def joined(name: str) -> Iterable[str]:
            scopes = (chance.tables[each].scope for each in tables(name))
            return (each for each in chain(*scopes) if each not in known)

        self.terms, self.sizes = terms, chance.sizes
        own = dict.fromkeys(name for term in terms for name in term.scope)
        self.unknown = tuple(name for name in own if name not in known)
        self.tables = [*dict.fromkeys(chain(*map(tables, search(self.unknown, joined))))]
        self.scopes = [chance.tables[name].scope for name in self.tables]
        self.given = tuple(name for name in dict.fromkeys(chain(*self.scopes)) if name in known)
        self.scope = tuple(dict.fromkeys(chain(self.given, (n for n in own if n in known))))

    @cached_property
    def plans(self) -> list[tuple[Plan, bool]]:
        """Each with whether it runs backwards too."""
        if not self.unknown:
            return []
        if len(self.terms) > 1:
            return [(self._plan([*self.scopes, *self._posterior_scopes], ()), True)]
        total = self._plan([*self.scopes, (PART, *self.terms[0].scope)], (PART, *self.scope))
        return [(total, False), (self._plan(self.scopes, self.given), False)]

    @cached_property
    def _posterior_scopes(self) -> list[Scope]:
        known = {*self.scope}
        return [(*self.given, *(n for n in term.scope if n not in known)) for term in self.terms]

    def _plan(self, scopes: Sequence[Scope], keep: Scope) -> Plan:
        sizes = {name: self.sizes.get(name, self.terms[0].parts) for name in chain(*scopes)}
        return plan_of(scopes, sizes, keep)

    def means(self, tables: Mapping[str, Factor], budget: Budget) -> Iterator[Factor]:
        """Yield each term's mean. For several, one backward sweep gives all the posteriors."""
        factors = [tables[name] for name in self.tables]
        if not self.unknown:
            yield from (term.factor for term in self.terms)
        elif len(self.terms) == 1:
            yield self._mean(factors, budget)
        else:
            ones = ones_over(self._posterior_scopes, self.sizes)
            wrt = range(len(factors), len(factors) + len(ones))
            found = run(self.plans[0][0], factors + ones, budget, wrt, gradients=True).by_factor
            for term, each, number in zip(self.terms, ones, wrt, strict=True):
                joint = Factor.of_logs(each.scope, found[number])
                weighted = joint / joint.marginal(self.given) * term.factor
                yield weighted.sum_out(*each.scope[len(self.given) :])

    def _mean(self, factors: list[Factor], budget: Budget) -> Factor:
        """The sum of the probabilities times the term, over that of the probabilities alone."""
        total = run(self.plans[0][0], [*factors, self.terms[0].factor], budget).value
        weight = run(self.plans[1][0], factors, budget).value
        if total.in_logs or weight.in_logs:
            return total / weight
        divisor = np.where(weight.data > 0, weight.data, 1)  # quicker than by logarithms
        return Factor(total.scope, total.data / Factor(self.given, divisor).spread(total.scope))

    def posterior(self, tables: Mapping[str, Factor], budget: Budget) -> Factor:
        """The distribution that the mean is taken over."""
        plan = self._plan(self.scopes, self.given + self.unknown)
        joint = run(plan, [tables[name] for name in self.tables], budget).value
        return joint / joint.marginal(self.given)


def expectations(
    chance: Chance, terms: Sequence[UtilityTerm], known: Container[str], above: Container[str]
) -> Iterator[ExpectedUtility]:
    """One for each term, or one for many that rest on the same unknown variables."""
    groups: dict[str | int, list[UtilityTerm]] = defaultdict(list)
    if len(terms) > _FEW_TERMS:
        scopes = [*ExpectedUtility(chance, terms, known, above).scopes, *(x.scope for x in terms)]
        labels = linked([[name for name in scope if name not in known] for scope in scopes])
        for term, label in zip(terms, labels[-len(terms) :], strict=True):
            groups[label].append(term)
    for group in groups.values() or [terms]:
        for some in [group] if len(group) > _FEW_TERMS else [[term] for term in group]:
            yield ExpectedUtility(chance, some, known, above)

"""What solving an influence diagram comes back with: a policy for each decision."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from bnet.budget import Budget
from bnet.display import Display, Displayed, cell_text
from bnet.errors import ImpossibleError, LimitError, check_choice
from bnet.factors.factor import Factor, exp
from bnet.factors.indexing import Array, Mask, setting_at
from bnet.inference.decisions.diagram import Chance, Diagram
from bnet.inference.decisions.expected import signed
from bnet.inference.decisions.induction import Solution, summed
from bnet.inference.decisions.stage import Stage
from bnet.inference.gradients import differentiate, ones_over
from bnet.model.annotations import Comment
from bnet.model.evidence import intervene
from bnet.model.expression import snapped
from bnet.model.gates import Deterministic
from bnet.model.network import Network
from bnet.model.question import settings_text


class PolicyRow(NamedTuple):
    given: Mapping[str, str]
    choose: list[str]  # the best options, the one taken first; none if the row cannot occur
    utilities: Mapping[str, float] | None  # -inf where forbidden
    probability: float  # of meeting the row, under the best policies


@dataclass(frozen=True, eq=False)
class Policy(Displayed):
    """What to choose. Each array has a row for each setting of what it observes."""

    variable: str
    options: tuple[str, ...]
    observes: Mapping[str, tuple[str, ...]]  # only those that matter, each with its states
    counts: Sequence[str] | None  # the utilities and later decisions in `utilities`; None is all
    utilities: Array
    best: Mask
    choice: np.ndarray
    possible: Mask  # under some policy
    probabilities: Array

    def __len__(self) -> int:
        return len(self.choice)

    def row(self, number: int) -> PolicyRow:
        given, taken = setting_at(number, self.observes), int(self.choice[number])
        if not self.possible[number]:
            return PolicyRow(given, [], None, 0.0)
        utilities = dict(zip(self.options, self.utilities[number].tolist(), strict=True))
        best = dict.fromkeys([taken, *np.flatnonzero(self.best[number]).tolist()])
        choose = [self.options[each] for each in best if self.utilities[number, each] > -np.inf]
        return PolicyRow(given, choose, utilities, float(self.probabilities[number]))

    def __iter__(self) -> Iterator[PolicyRow]:
        return map(self.row, range(len(self)))

    def _display(self) -> Display:
        rows = ((settings_text(row.given), " or ".join(row.choose) or "-") for row in self)
        return Display(f"The policy of {self.variable}", ["given", "choose"], rows)


class Strategy(Displayed):
    """`meu` is the maximum expected utility. `strategy[name]` is a decision's `Policy`."""

    def __init__(self, diagram: Diagram, solution: Solution, budget: Budget, limited: bool) -> None:
        self.diagram, self.solution, self.budget = diagram, solution, budget
        self.limited_memory, self.findings = limited, diagram.findings
        self.order, self.assumed = diagram.order, [] if limited else diagram.assumed
        parts = solution.final.value.factor.data
        if signed(parts) == -np.inf:
            problem = "may lead to something that a utility forbids"
            if self.exact:
                raise ImpossibleError(f"every strategy {problem}")
            raise LimitError(f"every strategy that was tried {problem}; fix some with --given")
        self.size = float(parts.sum())  # of the gains and losses, which bounds the rounding
        self.meu = float(snapped(signed(parts), np.array(self.size))) + 0.0

    @property
    def exact(self) -> bool:
        """Whether no strategy is better. With limited memory, that is not always proved."""
        return self.solution.upper is None

    @property
    def bounds(self) -> tuple[float, float]:
        """On the best expected utility."""
        return self.meu, self.meu if self.solution.upper is None else self.solution.upper

    def __getitem__(self, decision: str) -> Policy:
        check_choice("open decision", decision, self._by_name)
        return self._by_name[decision]

    @cached_property
    def _by_name(self) -> dict[str, Policy]:
        return {each.variable: each for each in self.policies}

    @cached_property
    def _stages(self) -> dict[str, Stage]:
        stages = {stage.decision: stage for stage in self.solution.stages}
        return {name: stages[name] for name in self.diagram.open}

    @cached_property
    def network(self) -> Network:
        """The Bayesian network in which each open decision follows its policy.

        A decision that a finding fixes is sure of that option, and interventions are applied.
        """
        network, changed = self.diagram.network, []
        done = [
            replace(x, kind="do") if x.variable in network.decisions else x for x in self.findings
        ]
        network = intervene(network, done, {*self.diagram.conditions} & {*network.decisions})
        for name, stage in self._stages.items():
            policy = Deterministic(self.solution.rules[name].choice, network.sizes[name])
            changed.append(replace(network[name], parents=stage.observes, cpd=policy))
        network = network.replacing(*changed)
        if self.findings:
            given = ", ".join(map(str, self.findings))
            network.comments += (Comment(f"The policies are the best given {given}."),)
        return network

    @cached_property
    def policies(self) -> list[Policy]:
        """Those of the open decisions, in order."""
        rules, stages, network = self.solution.rules, self._stages, self.diagram.network
        best = {name: stage.policy(rules[name].choice) for name, stage in stages.items()}
        met, possible = map(self._chances, (self.diagram.chance.having(best), self.diagram.chance))
        policies = []
        for name, stage in stages.items():
            (utilities, ties, choice), rest = rules[name], self._rest(stage)
            policies.append(
                Policy(
                    name,
                    network[name].states,
                    {each: network[each].states for each in stage.observes},
                    [term.name for term in stage.terms] if rest is None else None,
                    (utilities if rest is None else utilities + rest).T,
                    ties.T,
                    choice,
                    (met if name in self.solution.entangled else possible)[name] > 0,
                    met[name],
                )
            )
        return policies

    def _rest(self, stage: Stage) -> Array | float | None:
        """The utilities that a decision cannot change, if its observations tell them."""
        rule = self.solution.rules[str(stage.decision)]
        if not stage.observes:
            return self.meu - float(rule.utilities[rule.choice[0], 0])
        if self.limited_memory or stage is not self.solution.stages[-1]:
            return None
        terms = [term for term in self.solution.final.terms if term is not stage.value]
        rest = summed(self.solution.chance, terms, stage.observes)
        table = signed(rest.total(self.solution.chance.tables, self.budget))
        shape = [stage.sizes[name] for name in stage.observes]
        return np.broadcast_to(Factor(rest.scope, table).spread(stage.observes), shape).ravel()

    def _chances(self, chance: Chance) -> dict[str, Array]:
        """The probability of each row of each policy, from one sweep."""
        scopes = [stage.observes for stage in self._stages.values()]
        if not scopes:
            return {}
        needed = chance.dag.ancestors(chain(chance.evidence, *scopes))
        factors = [*ones_over(scopes, chance.sizes), *map(chance.tables.__getitem__, needed)]
        total, joints = differentiate(factors, range(len(scopes)), self.budget)
        return {name: exp(x - total).ravel() for name, x in zip(self._stages, joints, strict=True)}

    def _display(self) -> Display:
        rows = (
            (policy.variable, settings_text(row.given), " or ".join(row.choose))
            for policy in self.policies
            for row in policy
            if row.probability
        )
        title = f"Expected utility {cell_text(self.meu)}" + ", not proved best" * (not self.exact)
        return Display(title, ["decision", "given", "choose"], rows)

    def __repr__(self) -> str:
        return str(self)

"""The way in: the best strategy, and a network that follows it as far as a question needs."""

from collections.abc import Sequence
from functools import lru_cache

from bnet.budget import Budget
from bnet.errors import check_type
from bnet.factors.factor import Scope
from bnet.inference.decisions.diagram import Diagram, open_decisions
from bnet.inference.decisions.induction import plan_stages
from bnet.inference.decisions.limited import solve_limited
from bnet.inference.decisions.strategy import Strategy
from bnet.inference.exact import Engine, as_engine
from bnet.model.evidence import intervene
from bnet.model.network import Network
from bnet.model.question import Finding, Question
from bnet.questions.arguments import EvidenceLike, as_findings, as_names

_ADVICE = "fixing some decisions with --given; bnet decide --limited-memory needs far less"


def decide(
    network: Network,
    given: EvidenceLike = None,
    *,
    limited_memory: bool = False,
    order: str | Sequence[str] = (),
    engine: Engine | None = None,
) -> Strategy:
    """The policies that give the highest expected utility.

    A finding on a decision fixes it, and any other is known to all. Each decision knows all that
    the earlier ones knew and chose, or with `limited_memory` only its parents. `order` is for
    decisions that no path orders.
    """
    check_type("limited_memory", limited_memory, bool)
    engine = as_engine(engine).advising("fewer observations" if limited_memory else _ADVICE)
    findings = as_findings(network, given)
    _check_discrete(network)
    diagram = Diagram(network, findings, as_names(network, order), engine)
    return _solved(diagram, engine.budget, limited_memory)


def _check_discrete(network: Network) -> None:
    network.check_discrete("an influence diagram", "leave it out: no decision can depend on it")


def _solved(diagram: Diagram, budget: Budget, limited: bool) -> Strategy:
    if limited:
        return Strategy(diagram, solve_limited(diagram, budget, {}), budget, limited)
    return Strategy(diagram, plan_stages(diagram, budget).solve(budget), budget, limited)


def settled(network: Network, question: Question, engine: Engine) -> tuple[Network, list[str]]:
    """A network with no decisions that answers a question, and those that follow a policy in it.

    All that is after the bar is known to every decision, and a decision there is fixed.
    Decisions that have no bearing are left out, with all below them.
    """
    _check_discrete(network)
    chance = [name for name in question.controlled if name not in network.decisions]
    network = intervene(network, (), chance)
    left = open_decisions(network, question.findings, question.conditions)
    given = [name for name in network.decisions if name not in left]
    loose = intervene(network, question.findings, given)
    above = loose.dag.ancestors(network.variables if question.everything else question.named)
    if following := [name for name in left if name in above]:
        return _under_policies(network, question.findings, question.conditions, engine), following
    gone = loose.dag.descendants(left)
    return network.with_variables(each for each in loose if each.name not in gone), []


@lru_cache(maxsize=2)  # the questions of one run tend to share their findings
def _under_policies(
    network: Network, findings: tuple[Finding, ...], conditions: Scope, engine: Engine
) -> Network:
    engine = engine.advising(_ADVICE)
    diagram = Diagram(network, findings, (), engine, conditions)
    return _solved(diagram, engine.budget, limited=False).network

"""The plainest way: build the full joint table, and read the answer from it."""

from dataclasses import dataclass

from bnet.factors.factor import Factor, product
from bnet.inference.answers import Step
from bnet.inference.textbook.steps import Cost, NamedFactor, Working
from bnet.inference.textbook.task import Task
from bnet.text import count


@dataclass(frozen=True)
class JointTable(Step):
    terms: list[NamedFactor]
    table: Factor


@dataclass(frozen=True)
class Conditioned(Step):
    """The joint table times the findings, which zeroes the rows they exclude, and renormalised."""

    weighed: Factor
    total: Factor
    posterior: Factor


@dataclass(frozen=True)
class SummedOut(Step):
    joint: Factor
    posterior: Factor


def full_joint(task: Task) -> Working[list[Factor]]:
    network = task.network
    rows = network.entries(network.variables)
    sweeps = 3 + len(task.scopes) + len(task.evidence) // 4
    yield Cost.of(f"a table of {count(rows, 'row')}", len(network), rows * sweeps, 2 * rows)

    terms = task.terms({})[: len(network)]
    joint = product(term.factor for term in terms)
    yield JointTable(terms, joint)
    weighed = product([joint, *task.likelihoods.values()])
    total = weighed.marginal(())
    posterior = weighed / total
    if task.evidence:
        yield Conditioned(weighed, total, posterior)
    marginals = [posterior.marginal(scope) for scope in task.scopes]
    yield from (SummedOut(each * total, each) for each in marginals if each.scope)
    return [marginal * total for marginal in marginals]

"""A network in figures, and an entry of its joint distribution as the chain rule's product."""

import math
from dataclasses import dataclass

from bnet.display import Displayed
from bnet.engine import cost
from bnet.errors import InputError, check_type
from bnet.inference.schedule import schedule
from bnet.model.cpd import Absent
from bnet.model.network import Network
from bnet.model.question import Finding, Question
from bnet.questions.arguments import EvidenceLike, as_findings
from bnet.text import listing


@dataclass(frozen=True)
class NetworkSummary(Displayed):
    name: str
    variables: int
    arcs: int
    components: int
    polytree: bool
    most_states: int
    most_parents: int
    free_parameters: int
    joint_entries: int | None  # None from 2**53 on, where a JSON reader would round it
    log10_joint_entries: float
    # What all marginals cost when there are no findings. None for decisions or absent tables.
    operations: float | None
    memory: float | None
    seconds: float | None
    names: list[str]
    decisions: list[str]
    utilities: list[str]
    continuous: list[str]  # which the joint table and the cost of marginals leave out


def summarise(network: Network) -> NetworkSummary:
    """Describe a network's size and shape, and price all its marginals."""
    check_type("a network", network, Network)
    sizes = [len(each.states) for each in network if each.kind != "utility" and each.states]
    log10_entries = math.fsum(map(math.log10, sizes))
    bare = network.decisions or any(isinstance(each.cpd, Absent) for each in network)
    discrete = [each.name for each in network if each.states]
    groups = [] if bare or not discrete else schedule(network, discrete, {})
    plans = [job.plan for group in groups for job in group.jobs]
    return NetworkSummary(
        name=network.name,
        variables=len(network),
        arcs=len(network.dag.arcs),
        components=len(network.dag.components()),
        polytree=network.dag.is_polytree(),
        most_states=max(sizes, default=0),
        most_parents=max(len(each.parents) for each in network),
        free_parameters=network.free_parameters,
        joint_entries=math.prod(sizes) if log10_entries < 15.95 else None,
        log10_joint_entries=log10_entries,
        operations=None if bare else 3 * sum(plan.operations for plan in plans),
        memory=None if bare else max((plan.memory(backward=True) for plan in plans), default=0),
        seconds=None if bare else sum(cost.seconds(plan, backward=True) for plan in plans),
        names=list(network.variables),
        decisions=network.decisions,
        utilities=network.utilities,
        continuous=[*network.continuous],
    )


def chain_rule(network: Network, assignment: EvidenceLike) -> dict[Question, float]:
    """Each P(variable | parents) of an assignment to all variables, parents before children."""
    states = {each.variable: each.state for each in as_findings(network, assignment)}
    network.check_discrete("the chain rule")
    if missing := [name for name in network.variables if states.get(name) is None]:
        raise InputError(
            f"the chain rule needs one state for every variable, also {listing(missing)}"
        )
    known, terms = {name: state or 0 for name, state in states.items()}, {}
    for name in network.dag.order:
        *given, event = (Finding.of(network[n], known[n]) for n in network.dag.family(name))
        parents = network[name].parents
        setting, sizes = [known[n] for n in parents], [network.sizes[n] for n in parents]
        value = network[name].cpd.row(setting, sizes)[known[name]]
        terms[Question(events=(event,), findings=tuple(given))] = float(value)
    return terms

"""From a network and evidence to the engine's factors."""

from collections.abc import Iterable

from bnet.engine.reduce import Reduced, reduce
from bnet.model.evidence import Evidence
from bnet.model.network import Network


def compile_problem(network: Network, targets: Iterable[str], evidence: Evidence) -> Reduced:
    """P(ancestors of the targets and the evidence, evidence). The other variables are barren.

    Raises ImpossibleError if the zeros of the CPTs alone show that the evidence cannot be.
    """
    network = network.decomposed
    dag, sizes = network.dag, network.sizes
    relevant = sorted(dag.ancestors([*targets, *evidence]), key=dag.rank.__getitem__)
    return reduce([*map(network.factor, relevant)], {n: sizes[n] for n in relevant}, evidence)

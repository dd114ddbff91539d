"""Evidence as inference takes it: a likelihood for each state of some variables."""

from collections.abc import Iterable, Mapping
from typing import TypeAlias

import numpy as np

from bnet.errors import LimitError
from bnet.factors.indexing import Array
from bnet.model.cpd import CPD
from bnet.model.network import Network
from bnet.model.question import Finding

# Weights from 0 to 1. A finding of one state, of a set of states, a likelihood and a fitted belief
# all come down to this. For many cases at once, each array is [state, case].
Evidence: TypeAlias = Mapping[str, Array]


def intervene(
    network: Network, findings: Iterable[Finding], controlled: Iterable[str] = ()
) -> Network:
    """Apply the findings that are interventions. A `controlled` variable is cut loose, not set."""
    tables = {name: np.full(network.sizes[name], 1 / network.sizes[name]) for name in controlled}
    return network.intervene(tables | {x.variable: _set_by(x) for x in findings if x.kind == "do"})


def _set_by(finding: Finding) -> Array | CPD:
    if finding.interval is None:
        return np.array(finding.weights)
    from bnet.model.gaussian import LinearGaussian

    return LinearGaussian([finding.interval.low, 0])


def with_findings(evidence: Evidence, findings: Iterable[Finding]) -> dict[str, Array]:
    """The evidence with the weights of more findings multiplied in."""
    evidence = dict(evidence)
    for finding in findings:
        name, weights = finding.variable, np.array(finding.weights)
        if finding.kind == "likelihood":
            weights /= weights.max()
        weighed = weights * evidence[name] if name in evidence else weights
        if finding.kind == "likelihood":
            possible = np.array(finding.weights) > 0
            if (weighed[possible & (evidence.get(name, 1) > 0)] < 1e-300).any():
                raise LimitError(
                    f"the likelihoods of {name} put a weight under 1e-300, the limit; "
                    "use 0 to rule a state out"
                )
        evidence[name] = weighed
    return evidence


def at_random(network: Network) -> Network:
    """An influence diagram with its decisions as uniform roots, and with no utilities.

    There a finding on a decision is the same as an intervention, and all that some policy may
    bring about is possible.
    """
    if not network.decisions and not network.utilities:
        return network
    loose = intervene(network, (), network.decisions)
    return loose.with_variables(each for each in loose if each.kind != "utility")

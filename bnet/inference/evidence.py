"""From findings to evidence, and from impossible evidence back to the findings at fault."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import compress
from operator import not_

import numpy as np

from bnet.errors import ImpossibleError, LimitError
from bnet.factor import Array
from bnet.inference.beliefs import fit_beliefs
from bnet.inference.engine.budget import Budget
from bnet.inference.engine.derivatives import ByLikelihoods
from bnet.inference.engine.plan import plan_for
from bnet.inference.method import Evidence, Method
from bnet.network import Network
from bnet.questions.model import Finding
from bnet.text import listing

_FEW_FINDINGS = 32  # among which a contradiction is found by halving alone
_SECONDS_TO_SWEEP = 1.0


def enter(
    network: Network, findings: Sequence[Finding], method: Method, controlled: Iterable[str] = ()
) -> tuple[Network, Evidence]:
    """The network as the interventions leave it, and the evidence of all other findings.

    `method` is needed only to fit beliefs. A `controlled` variable is cut loose but not set.
    """
    network = intervene(network, findings, controlled)
    evidence = weigh({}, (each for each in findings if each.kind != "belief"))
    if beliefs := [each for each in findings if each.kind == "belief"]:
        return network, fit_beliefs(network, evidence, beliefs, method)
    return network, evidence


@contextmanager
def entered(
    network: Network, findings: Sequence[Finding], method: Method, controlled: Sequence[str] = ()
) -> Iterator[tuple[Network, Evidence]]:
    """As `enter`. If the findings prove impossible within the block, the error names which."""
    try:
        yield enter(network, findings, method, controlled)
    except ImpossibleError:
        raise _contradiction(network, findings, method, controlled) from None


def intervene(
    network: Network, findings: Iterable[Finding], controlled: Iterable[str] = ()
) -> Network:
    tables = {name: np.full(network.sizes[name], 1 / network.sizes[name]) for name in controlled}
    tables |= {each.variable: np.array(each.weights) for each in findings if each.kind == "do"}
    return network.intervene(tables)


def weigh(evidence: Evidence, findings: Iterable[Finding]) -> dict[str, Array]:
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


def _contradiction(
    network: Network, findings: Sequence[Finding], method: Method, controlled: Sequence[str]
) -> ImpossibleError:
    """The error for impossible findings, which names a set of them with none to spare."""

    def impossible(some: Sequence[Finding]) -> bool:
        try:
            changed, evidence = enter(network, some, method, controlled)
            method.marginals(changed, (), evidence)
        except ImpossibleError:
            return True
        except LimitError:  # fewer findings can be a harder problem; then none is cleared
            pass
        return False

    # Dropping an intervention changes the network, so those are held while the rest are thinned.
    done = [each for each in findings if each.kind == "do"]
    suspects = [each for each in findings if each.kind != "do"]
    needed: list[Finding] = []
    if len(suspects) > _FEW_FINDINGS:
        places = range(1, len(suspects))
        end = bisect_left(places, True, key=lambda end: impossible(done + suspects[:end])) + 1
        needed, suspects = _needed(intervene(network, done, controlled), suspects[:end])
    seen = needed + _minimal(done + needed, suspects, impossible)
    for each in list(done):
        others = list(done)
        others.remove(each)
        if impossible(others + seen):
            done = others
    blamed = {*done, *seen}
    culprits = [str(each) for each in dict.fromkeys(findings) if each in blamed]
    fault = "has probability 0" if len(culprits) == 1 else "cannot hold together"
    return ImpossibleError(
        f"the findings are impossible: {listing(culprits, 100)} {fault} in this network; "
        f"correct or drop {'it' if len(culprits) == 1 else 'one of them'}",
        culprits,
    )


def _needed(network: Network, findings: list[Finding]) -> tuple[list[Finding], list[Finding]]:
    """Split impossible findings into those that every contradiction needs, and the rest.

    The derivative by a finding is the probability of all the others, so one sweep tests them all.
    """
    if all(each.kind != "belief" for each in findings):
        differentiate = ByLikelihoods(network, [each.variable for each in findings], Budget())
        if plan_for(differentiate.shrunk.problem, patience=0).seconds(True) < _SECONDS_TO_SWEEP:
            _, slopes = differentiate([np.sign(each.weights) for each in findings])
            needed = [slope.max() > -np.inf for slope in slopes]
            return [*compress(findings, needed)], [*compress(findings, map(not_, needed))]
    return [], findings


def _minimal(
    held: list[Finding], suspects: list[Finding], impossible: Callable[[list[Finding]], bool]
) -> list[Finding]:
    """QuickXplain (Junker, 2004): halve the suspects, so that few tests clear many of them."""
    if not suspects or (held and impossible(held)):
        return []
    if len(suspects) == 1:
        return suspects
    first, second = suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]
    from_second = _minimal(held + first, second, impossible)
    return _minimal(held + from_second, first, impossible) + from_second

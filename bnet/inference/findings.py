"""Entering findings as evidence, and naming a minimal conflict if they are impossible."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import compress
from operator import not_

import numpy as np

from bnet.budget import Budget
from bnet.errors import ImpossibleError, LimitError
from bnet.inference.exact import Engine, Method
from bnet.model.evidence import Evidence, intervene, with_findings
from bnet.model.network import Network
from bnet.model.question import Finding
from bnet.text import listing

_FEW_FINDINGS = 32  # among which a contradiction is found by halving alone
_SECONDS_TO_SWEEP = 1.0


def to_evidence(
    network: Network, findings: Sequence[Finding], method: Method, controlled: Iterable[str] = ()
) -> tuple[Network, Evidence]:
    """The network as the interventions leave it, and the evidence of all other findings.

    `method` is needed only to fit beliefs. A `controlled` variable is cut loose but not set. Any
    continuous variables are integrated out.
    """
    network = intervene(network, findings, controlled)
    evidence = with_findings({}, (x for x in findings if x.kind != "belief" and not x.interval))
    if network.continuous:
        from bnet.inference.continuous.integration import Integrated

        assert isinstance(method, Engine)
        network = Integrated(network, findings, evidence, method)
        evidence = network.evidence
    if beliefs := [each for each in findings if each.kind == "belief"]:
        from bnet.inference.jeffrey import fit_beliefs

        return network, fit_beliefs(network, evidence, beliefs, method)
    return network, evidence


@contextmanager
def enter_evidence(
    network: Network, findings: Sequence[Finding], method: Method, controlled: Sequence[str] = ()
) -> Iterator[tuple[Network, Evidence]]:
    """As `to_evidence`. If they prove impossible within the block, the error names a conflict."""
    try:
        yield to_evidence(network, findings, method, controlled)
    except ImpossibleError:
        raise _contradiction(network, findings, method, controlled) from None


def _contradiction(
    network: Network, findings: Sequence[Finding], method: Method, controlled: Sequence[str]
) -> ImpossibleError:
    """The error for impossible findings, which names a minimal set that conflict."""

    def impossible(some: Sequence[Finding]) -> bool:
        try:
            changed, evidence = to_evidence(network, some, method, controlled)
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
    if not network.continuous and all(each.kind != "belief" for each in findings):
        from bnet.inference.gradients import ByLikelihoods

        differentiate = ByLikelihoods(network, [each.variable for each in findings], Budget())
        if differentiate.seconds < _SECONDS_TO_SWEEP:
            _, gradients = differentiate([np.sign(each.weights) for each in findings])
            needed = [gradient.max() > -np.inf for gradient in gradients]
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

"""Exact, independent cases from a network, given findings.

The ancestors of the findings are drawn from the engine's posterior, so rare findings cost no
more than common ones. Nothing is known about the other variables, which are drawn forwards.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bnet.errors import InputError
from bnet.inference.engine.exact import Engine
from bnet.inference.engine.shrink import Shrunk, shrink
from bnet.inference.engine.traceback import Posterior
from bnet.inference.evidence import entered
from bnet.inference.sampling.forward import Cases, Forward, block_size, generator, portions
from bnet.network import Network
from bnet.questions.model import Finding
from bnet.questions.reading import parse_findings


@dataclass(frozen=True)
class Blocks(Iterator[Cases]):
    """Cases of a network, drawn as they are asked for."""

    network: Network
    blocks: Iterator[Cases]

    def __next__(self) -> Cases:
        return next(self.blocks)


def sample(
    network: Network,
    count: int,
    given: str | Sequence[Finding] = (),
    *,
    missing: float = 0.0,
    hide: Iterable[str] = (),
    seed: int | None = None,
    engine: Engine | None = None,
) -> Blocks:
    """`count` cases, a block at a time: for each variable, an array of indices into its states.

    Each cell is blanked, as -1, with the chance `missing`. The variables in `hide` are left out.
    Neither changes the cases that a seed gives.
    """
    if count < 0 or not 0 <= missing <= 1:
        raise InputError("the number of cases cannot be negative, and missing is from 0 to 1")
    hidden = {network.find(name).name for name in hide}
    if not (shown := [name for name in network.variables if name not in hidden]):
        raise InputError("that hides every variable; leave at least one")
    findings = parse_findings(network, given) if isinstance(given, str) else given
    network, shrunk, posterior = _prepared(network, findings, engine or Engine())
    forward = Forward(network, network.variables.keys() - shrunk.states.keys(), {})
    rng, blanks = generator(seed), generator(seed, 1)

    def block(size: int) -> Cases:
        cases = restored(shrunk, posterior.draw(size, rng), size)
        forward.draw(cases, size, rng)
        cases = {n: cases[n].astype(np.min_scalar_type(-network.sizes[n])) for n in cases}
        for states in cases.values() if missing else ():
            np.putmask(states, blanks.random(size) < missing, -1)
        return {name: cases[name] for name in shown}

    return Blocks(network, map(block, portions(count, block_size(len(network)))))


def restored(shrunk: Shrunk, drawn: Cases, count: int) -> Cases:
    """Cases of a shrunk problem, with the network's own numbers for their states."""
    cases: Cases = {}
    for name, left in shrunk.states.items():
        states = np.array(left, np.min_scalar_type(left[-1]))
        cases[name] = states.take(drawn[name]) if name in drawn else states.repeat(count)
    return cases


def _prepared(
    network: Network, findings: Sequence[Finding], engine: Engine
) -> tuple[Network, Shrunk, Posterior]:
    engine = Engine(replace(engine.budget, advice="fewer findings"))
    with entered(network, findings, engine) as (changed, evidence):
        shrunk = shrink(changed, (), evidence)
        return changed, shrunk, Posterior(shrunk.problem, engine.budget)

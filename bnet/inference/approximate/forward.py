"""Forward (ancestral) sampling (Henrion, 1988): draw each variable given its parents.

A variable is drawn for a whole block of cases in a few array operations, so Python's cost is
paid once for thousands of samples.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, cast

import numpy as np

from bnet.engine.traceback import Posterior
from bnet.factors.factor import log
from bnet.factors.indexing import Array, Cases, Indices, flat_index, search_rows
from bnet.inference.compile import compile_problem
from bnet.inference.exact import Engine
from bnet.inference.findings import enter_evidence
from bnet.model.decision import utility_of
from bnet.model.evidence import Evidence
from bnet.model.network import Network
from bnet.model.question import Finding

if TYPE_CHECKING:
    from bnet.inference.continuous.integration import Integrated

_CACHED = 2**14  # cases at a time: few enough for the cache
_BLOCK_STATES = 2**27


def fresh_seed() -> int:
    """A seed that is short enough to type again."""
    return int.from_bytes(os.urandom(4)) % 10**9


def generator(seed: int | None, stream: int = 0) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=[stream])))


def block_size(variables: int) -> int:
    """How many cases to draw at a time, so that memory does not grow with their number."""
    return max(64, min(_CACHED, _BLOCK_STATES // max(variables, 1)))


def portions(total: int, most: int) -> Iterator[int]:
    return (min(most, total - done) for done in range(0, total, most))


class ForwardSampler:
    """Draws the `names`, parents first. Any other parents must be in the cases already.

    A variable with `evidence` is drawn from its row times the evidence. The sum of that product
    is a factor of the case's weight: for a plain finding, the probability of the state seen.
    """

    def __init__(self, network: Network, names: Iterable[str], evidence: Evidence) -> None:
        self.network = network
        wanted = set(names)
        self.tables: dict[str, Categorical] = {}
        self.log_sums: dict[str, Array] = {}
        for name in filter(wanted.__contains__, network.dag.order):
            table = network[name].table
            if name in evidence:
                logs = log(table) + log(evidence[name])
                top = logs.max(axis=1, keepdims=True)
                table = np.exp(logs - np.maximum(top, -1e300))
                self.log_sums[name] = log(table.sum(axis=1)) + top[:, 0]
                table[~table.any(axis=1)] = evidence[name]  # no weight, so any state will do
            self.tables[name] = Categorical(table)

    def draw(self, cases: Cases, count: int, rng: np.random.Generator) -> Array:
        """Add the variables to `cases`, and return the logarithms of the weights."""
        log_weights = np.zeros(count)
        for name, table in self.tables.items():
            rows = self._rows(name, cases, count)
            cases[name] = table.draw(rows, rng)
            if name in self.log_sums:
                log_weights += self.log_sums[name].take(rows)
        return log_weights

    def log_factors(self, cases: Cases, count: int) -> Iterator[Array]:
        """What each variable with evidence gives to the weights of these cases."""
        return (logs.take(self._rows(name, cases, count)) for name, logs in self.log_sums.items())

    def _rows(self, name: str, cases: Cases, count: int) -> Indices:
        return flat_index(cases, self.network[name].parents, self.network.sizes, count)


class Categorical:
    """Rows of weights to draw states from, by inverting their cumulative sums."""

    def __init__(self, table: Array) -> None:
        self.dtype = np.min_scalar_type(table.shape[1] - 1)
        self.certain: Indices | None = None
        if np.count_nonzero(table) == len(table):
            self.certain = table.argmax(axis=1).astype(self.dtype)
            return
        running = table.cumsum(axis=1)
        self.cumulative = running / running[:, -1:]

    def draw(self, rows: Indices, rng: np.random.Generator) -> Indices:
        """A state for each case, from its row."""
        if self.certain is not None:
            return self.certain.take(rows)
        found = search_rows(self.cumulative, rows, rng.random(len(rows)))
        return found.astype(self.dtype, copy=False)


def draw_cases(
    network: Network, findings: Sequence[Finding], engine: Engine
) -> Callable[[int, np.random.Generator], Cases]:
    """A function that draws so many exact, independent cases, given findings.

    The ancestors of the findings are drawn from their posterior, so rare findings cost no more
    than common ones. The other variables are drawn forwards.
    """
    given = {each.variable for each in findings}
    utilities = [network[name] for name in network.utilities if name not in given]
    if utilities:  # looked up afterwards, since a CPT would have a column for every value
        network = network.with_variables(
            each for each in network if each.kind != "utility" or each.name in given
        )
    with enter_evidence(network, findings, engine) as (changed, evidence):
        reduced = compile_problem(changed, (), evidence)
        posterior = Posterior.of(reduced.problem, engine.budget)
    add_continuous = None
    if network.continuous:
        from bnet.inference.continuous.sampling import drawer

        add_continuous = drawer(cast("Integrated", changed))
        changed = changed.with_variables(each for each in changed if each.name in network)
    known, changed = [name for name in reduced.states if name in network], changed.decomposed
    forward = ForwardSampler(changed, changed.variables.keys() - known, {})

    def draw(count: int, rng: np.random.Generator) -> Cases:
        drawn = reduced.restored(posterior.draw(count, rng), count)
        cases = {name: drawn[name] for name in known}
        forward.draw(cases, count, rng)
        for each in utilities:
            rows = flat_index(cases, each.parents, network.sizes, count)
            cases[each.name] = utility_of(each).outcomes.take(rows)
        if add_continuous:
            add_continuous(cases, count, rng)
        return cases

    return draw

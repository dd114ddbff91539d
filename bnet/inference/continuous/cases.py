"""Posteriors for the rows of a data set, in a network with continuous variables."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from bnet.budget import Budget
from bnet.errors import ImpossibleError
from bnet.factors.factor import CASES, ByCase, Factor
from bnet.factors.indexing import Array, Indices, groups, slices
from bnet.factors.mixture import moments
from bnet.factors.semiring import TRUSTED
from bnet.inference.batch import BatchPlan, answer_lines, indicator
from bnet.inference.compile import cpts_for
from bnet.inference.continuous.integration import Integrated, with_most_atoms
from bnet.inference.continuous.parts import Parts, check_price
from bnet.inference.continuous.rows import kinds_of, solve_clusters, solve_rows
from bnet.inference.exact import Engine
from bnet.inference.gradients import ones_over
from bnet.model.evidence import with_findings
from bnet.model.network import Network
from bnet.model.question import Finding

_ENTRIES_AT_ONCE = 2**21
_SECONDS_A_PATTERN = 1e-3  # to set up rows that lack the same cells, and a tenth for each variable
_SECONDS_A_GAP, _SECONDS_AN_ENTRY = 5e-5, 3e-8  # by clusters; an entry is a variable in a setting


class MixedSolver:
    """As `CaseSolver`, but rows are floats, and a continuous variable's gap is NaN.

    A continuous target has two lines in an answer: its mean and its sd.
    """

    def __init__(
        self, network: Network, targets: Sequence[str], observed: Sequence[str], budget: Budget
    ) -> None:
        self.network, self.targets, self.observed = network, targets, observed
        self.budget, self.on_atoms = replace(budget, progress=None), set[str]()

    def solve(self, rows: Any, progress: Callable[[float], None]) -> Array:
        count, done = rows.shape[1], 0
        lines = sum(answer_lines(self.network[name]) for name in self.targets)
        answers = np.empty((lines + 1, count))
        for batch, chosen in self._batches(rows):
            for block in batch.blocks(len(chosen)):
                answers[:, chosen[block]] = batch.solve(rows[:, chosen[block]])
                progress((done := done + block.stop - block.start) / count)
            self.on_atoms.update(*(part.on_atoms for part in batch.observed))
        return answers

    def _batches(self, rows: Array) -> Iterator[tuple["_Batch", Indices]]:
        """All rows together, as one or by their clusters of gaps; or those with the same gaps."""
        continuous = np.array([name in self.network.continuous for name in self.observed], bool)
        gaps = np.where(continuous[:, None], np.isnan(rows), rows < 0)
        whole, kinds = _Batch(self, gaps), kinds_of(np.packbits(gaps, axis=0), rows.shape[1])
        together, by_patterns, by_clusters = whole.prices(gaps, patterns := kinds.max() + 1)
        if patterns > 1 and by_patterns < min(together, by_clusters):
            yield from ((_Batch(self, gaps[:, rows[:1]]), rows) for _, rows in groups(kinds))
        else:
            whole.by_clusters = patterns > 1 and by_clusters < together
            yield whole, np.arange(len(kinds))


class _Batch:
    """One plan for rows with these gaps. Each part's density is a factor with an axis of cases."""

    def __init__(self, solver: MixedSolver, gaps: Any) -> None:
        self.solver, self.network = solver, solver.network
        network, names, continuous = solver.network, solver.observed, solver.network.continuous
        self.complete = {n: None for n, row in zip(names, gaps, strict=True) if not row.any()}
        seen = [n for n, row in zip(names, gaps, strict=True) if not row.all()]
        known, partial = (
            [n for n in seen if n in continuous and (n in self.complete) == x]
            for x in (True, False)
        )
        parts = Parts(network, dict.fromkeys(known), self.complete.keys() - continuous, partial)
        self.observed = parts.observed
        self.asked = [*parts.for_targets([name for name in solver.targets if name in continuous])]
        self.parts, self.by_clusters = self.observed + self.asked, False
        self.discrete = [name for name in seen if name not in continuous]
        self.scopes = [part.scope for part in self.asked]
        self.scopes += [(name,) for name in solver.targets if name not in continuous]

    def prices(self, gaps: Any, patterns: int) -> tuple[float, float, float]:
        """Roughly the seconds for some rows: together, by patterns of gaps, and by clusters."""
        rows, names = gaps.shape[1], [name for part in self.parts for name in part.names]
        together = rows * sum(part.seconds - part.plan.overhead for part in self.parts)
        unknown = gaps.sum() + rows * len({*names}.difference(self.solver.observed))
        entries = rows * sum(len(part.names) * min(part.settings, 1e200) for part in self.parts)
        by_clusters = unknown * _SECONDS_A_GAP + entries * _SECONDS_AN_ENTRY
        by_clusters += len(names) * _SECONDS_A_PATTERN / 3
        return together, patterns * _SECONDS_A_PATTERN * (1 + len(names) / 10), by_clusters

    def blocks(self, count: int) -> Iterator[slice]:
        """Plan for so many rows, and cut them into blocks."""
        network, parts = self.network, self.parts
        check_price(parts, self.solver.budget)
        needed = [
            *self.discrete,
            *chain(*self.scopes),
            *chain(*(x.inputs[0] + [*x.scope] for x in parts)),
        ]
        cpts = cpts_for(network.discrete, needed, {})
        self.sliced = [
            ByCase(f, self.complete) for f in cpts.values() if self.complete.keys() & f.scope
        ]
        self.shared = [f for f in cpts.values() if self.complete.keys().isdisjoint(f.scope)]
        self.weighted = [name for name in self.discrete if name not in self.complete]
        by_case = [*self.scopes, *(x.scope for x in self.observed if x.scope), *zip(self.weighted)]
        scopes = (
            [(*scope, CASES) for scope in by_case]
            + [f.scope for f in self.sliced]
            + [f.scope for f in self.shared]
        )
        sizes = {n: cpt.data.shape[-1] for n, cpt in cpts.items() if n not in self.complete}
        self.plan = BatchPlan(scopes, sizes, self.solver.budget, effort=1, backward=True)
        entries = sum(part.settings * (1 + len(part.targets)) for part in parts)
        return slices(count, max(1, min(4 * self.plan.block, _ENTRIES_AT_ONCE // (entries + 1))))

    def solve(self, rows: Array) -> Array:
        network, count = self.network, rows.shape[1]
        cells: dict[str, Any] = dict(zip(self.solver.observed, rows, strict=True))
        cells |= {name: cells[name].astype(np.intp) for name in self.discrete}
        log_evidence, doubtful, densities = np.zeros(count), np.zeros(count, bool), []
        solve = solve_clusters if self.by_clusters else solve_rows
        for part in self.observed:
            found = solve(part, cells, count)
            logs = with_most_atoms(found.log_density, found.atoms, axis=1)
            doubtful |= (logs != found.log_density).any(axis=1)
            log_evidence += (top := logs.max(axis=1))
            if part.scope:
                scaled = (logs.T - np.maximum(top, -1e308)).reshape(*part.shape, count)
                densities.append(Factor.of_logs((*part.scope, CASES), scaled))
        factors = ones_over([(*x, CASES) for x in self.scopes], {**network.sizes, CASES: count})
        factors += [*densities, *(indicator(n, network.sizes[n], cells[n]) for n in self.weighted)]
        factors += [*(each.at(cells, count) for each in self.sliced), *self.shared]
        log_total, _, joints = self.plan.run(factors, count, range(len(self.scopes)))
        flat = (joints[number].reshape(-1, count) for number in range(len(self.scopes)))
        weights = [each / np.maximum(each.sum(axis=0), TRUSTED) for each in flat]
        lines = {
            scope[0]: x for scope, x in [*zip(self.scopes, weights, strict=True)][len(self.asked) :]
        }
        for part, own in zip(self.asked, weights, strict=False):
            _, _, means, sds = solve(part, cells, count)
            both = np.array(moments(own.T[:, None], means.mT, sds.mT))
            lines.update(zip(part.targets, both.transpose(2, 0, 1), strict=True))
        answers = np.vstack(
            [*map(lines.__getitem__, self.solver.targets), log_evidence + log_total]
        )
        answers[:-1, answers[-1] == -np.inf] = 0
        for row in np.flatnonzero(doubtful & (answers[-1] == -np.inf)).tolist():
            with suppress(ImpossibleError):  # the parts could not each have their most point masses
                answers[:, row] = self._alone(rows[:, row].tolist())
        return answers

    def _alone(self, row: list[float]) -> Array:
        engine, targets = Engine(self.solver.budget), self.solver.targets
        cells = zip(map(self.network.__getitem__, self.solver.observed), row, strict=True)
        findings = [
            Finding.of(each, int(x)) if each.states else Finding.at(each, x)
            for each, x in cells
            if (x >= 0 if each.states else x == x)
        ]
        plain = with_findings({}, (each for each in findings if not each.interval))
        network = Integrated(self.network, findings, plain, engine)
        marginals, mixtures = network.posteriors(targets, network.evidence)
        lines = (marginals[name] if name in marginals else mixtures[name][:2] for name in targets)
        return np.hstack([*lines, network.log_evidence()])

"""Conditioning a linear Gaussian network on findings, in square-root form.

Each variable is a row: its mean, and its coefficients on independent standard normal noises. A
finding fixes one direction among the noises, which is then projected out of every other row. No
variance is ever subtracted from another, or inverted, so any may be 0 or tiny.

Block by block this is a square-root Kalman filter, and the way back a smoother. Arrays are
[setting, row, column], for many settings of the discrete parents at once. Their first columns are
the means, one for each case.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from bnet.engine.frontier import Block, FrontierPlan
from bnet.factors.indexing import Array, Mask

_ROUNDING = 1e-12  # relative to the terms of a sum; what is left below this counts as 0
_NEAR = 1e-9  # in prior standard deviations: a finding so near a point mass is on it
_PLAIN_LOSS = 1e4
_PANEL = 32  # findings that are taken past the earlier ones together, as one matrix product
_LOG_ROOT_2PI = math.log(2 * math.pi) / 2


class GaussianPosterior(NamedTuple):
    log_density: Array  # [setting, case], of the findings
    atoms: Array  # [setting]: how many findings are point masses, given the earlier ones
    means: Array  # [setting, target, case]
    sds: Array  # [setting, target]


@dataclass(eq=False)
class Conditioning:
    """One run. A regression has an intercept, coefficients and an sd: numbers, or one a setting.

    `values` are [setting, case]. The children of a `known` variable take its value as a constant.
    Other findings may be NaN, for none, in all cases of a setting. With `rng`, the means are exact
    draws from the posterior, by Matheron's rule: those of a model with noise in its intercepts.
    """

    parents: Mapping[str, Sequence[str]]
    regressions: Mapping[str, Sequence[Any]]
    values: Mapping[str, Array]
    known: Collection[str]
    shape: tuple[int, int]  # settings and cases
    least_sd: float | None  # the smallest above 0, if any is 0
    rng: np.random.Generator | None = None
    loss: float = 1  # the most that the findings shrank an sd, which costs as many digits
    on_atoms: set[str] = field(default_factory=set)  # the findings that fell on a point mass

    @np.errstate(all="ignore")
    def run(self, plan: FrontierPlan) -> GaussianPosterior:
        """The targets come in the order of the plan. Overflow gives numbers that are not finite."""
        self._log_density, self._atoms = np.zeros(self.shape), np.zeros(self.shape[0])
        self._basis: Array | None = None
        found = [each for blocks in plan.passes for each in self._smoothed(self._filtered(blocks))]
        means, sds = found[0] if len(found) == 1 else map(np.hstack, zip(*found, strict=True))
        return GaussianPosterior(self._log_density, self._atoms, means, sds)

    @np.errstate(all="ignore")
    def joint(self) -> Array:
        """The rows of all variables, in a network with no discrete variable and no finding."""
        names = [*self.parents]
        return np.asarray(self._rows(Block(names, (), names), (), np.zeros((1, 0, 1)))[0][0])

    def _filtered(self, blocks: Sequence[Block]) -> list[tuple[Array, Array, Array | None]]:
        """For each block: the rows of its targets and of the noises that it took over, the targets'
        sizes, and the directions of the noises that it hands on.
        """
        (settings, cases), records = self.shape, []
        frontier: Sequence[str] = ()
        state, smoothing = np.zeros((settings, 0, cases)), False
        for block in blocks:
            rows, sizes = self._rows(block, frontier, state)
            if smoothing:
                noises = np.eye(state.shape[2] - cases, rows.shape[2], cases)
                rows = np.hstack([rows, np.broadcast_to(noises, (settings, *noises.shape))])
            count, last = len(block.findings), len(block.findings) + len(block.frontier)
            if count:
                self._basis = self._observe(block.findings, rows[:, :count], sizes[:, :count])
            if self._basis is not None and (count or len(blocks) == 1):
                self._project(rows[:, count:], self._basis)
            frontier, state, directions = block.frontier, rows[:, count:last], None
            if frontier:
                for place, name in enumerate(frontier):
                    if name in self.values:  # where it has a value, it has no noise left
                        seen = ~np.isnan(self.values[name][:, 0] + np.zeros(settings))
                        state[seen, place, cases:] = sizes[seen, count + place] = 0
                self._norms(state[..., cases:], sizes[:, count:last, -1])
                directions, root = np.linalg.qr(state[..., cases:].mT)
                state = np.dstack([state[..., :cases], root.mT])
            if smoothing := smoothing or bool(block.targets):
                records.append((rows[:, last:], sizes[:, last:], directions))
        return records or [(rows[:, :0], sizes[:, :0], None)]

    def _smoothed(
        self, records: list[tuple[Array, Array, Array | None]]
    ) -> list[tuple[Array, Array]]:
        """The means and sds of each block's targets, given the later blocks too."""
        cases, found, later = self.shape[1], list[tuple[Array, Array]](), np.zeros(0)
        for rows, sizes, directions in reversed(records):
            means, noise, count = rows[..., :cases], rows[..., cases:], sizes.shape[1]
            if directions is not None:
                shared = noise @ directions
                moved = shared @ later
                means = means + moved[..., :cases]
                noise = np.dstack([noise - shared @ directions.mT, moved[..., cases:]])
            if len(found) + 1 < len(records):
                root = np.asarray(np.linalg.qr(noise[:, count:].mT, "r"))
                later = np.dstack([means[:, count:], root.mT])
            means = means[:, :count].copy()  # a view would keep the noises alive
            if self.least_sd is not None:
                means = means * (abs(means) > _ROUNDING / 100 * sizes[..., :cases])
            found.append((means, self._norms(noise[:, :count], sizes[..., -1])))
        return found[::-1]

    def _rows(self, block: Block, frontier: Sequence[str], state: Array) -> tuple[Array, Array]:
        """The rows of the block's findings, frontier and targets, given the earlier findings.

        Also how large the terms of each are: of its means, if any sd is 0, and last of its noise.
        """
        (settings, cases), names, count = self.shape, block.names, len(block.names)
        given = [*dict.fromkeys(p for n in names for p in self.parents[n] if p in self.known)]
        effects = self._effects(block, frontier, given)
        constants, sds = np.empty((settings, effects.shape[2], cases)), np.empty((settings, count))
        for place, name in enumerate(names):
            constants[:, place].T[:], sds[:, place] = (
                self.regressions[name][0],
                self.regressions[name][-1],
            )
        if self.rng:
            constants[:, :count] += sds[..., None] * self.rng.standard_normal(
                (settings, count, cases)
            )
        inner = slice(count, count + len(frontier))
        constants[:, inner] = state[..., :cases]
        for place, name in enumerate(given, inner.stop):
            constants[:, place] = self.values[name]
        noises = effects[..., inner] @ state[..., cases:], effects[..., :count] * sds[:, None]
        rows = np.concatenate([effects @ constants, *noises], axis=2)
        sizes = _lengths(rows[..., cases:])[..., None]
        if self.least_sd is not None:
            sizes += abs(effects[..., inner]) @ _lengths(state[..., cases:])[..., None]
            sizes = np.dstack([abs(effects) @ abs(constants), sizes])
        return rows, sizes

    def _effects(self, block: Block, frontier: Sequence[str], given: Sequence[str]) -> Array:
        """Total effects, as [setting, row, source], of the block, the frontier and the `given`."""
        wanted = [*block.findings, *block.frontier, *block.targets]
        sources = [*block.names, *frontier]
        places = {name: place for place, name in enumerate(sources)}
        effects = np.zeros((len(sources) + len(given), len(wanted), self.shape[0]))
        effects[[*map(places.__getitem__, wanted)], range(len(wanted))] = 1
        places.update((name, place) for place, name in enumerate(given, len(sources)))
        lines = [*effects]
        for name, line in zip(block.names[::-1], lines[len(block.names) - 1 :: -1], strict=True):
            for parent, slope in zip(self.parents[name], self.regressions[name][1:], strict=False):
                total = lines[places[parent]]
                total += (term := line * slope)
                if self.least_sd is not None:  # paths that cancel must leave nothing
                    total *= abs(total) > _ROUNDING / 100 * abs(term)
        return effects.T if self.shape[0] == 1 else np.ascontiguousarray(effects.T)

    def _observe(self, names: Sequence[str], rows: Array, sizes: Array) -> Array:
        """Gram-Schmidt: turn the findings' rows into orthonormal ones whose values are 0."""
        cases, exact = self.shape[1], self.least_sd is not None
        sds, counted = np.empty(rows.shape[:2]), np.ones(rows.shape[:2], bool)
        for place, name in enumerate(names):
            rows[:, place, :cases] -= self.values[name]
            if name not in self.known:
                counted[:, place] = ~np.isnan(self.values[name][:, 0])
        rows[~counted] = 0
        for start in range(0, len(names), _PANEL):
            panel = rows[:, start : start + _PANEL]
            self._project(panel, rows[:, :start], twice=True)
            for place, name in enumerate(names[start : start + _PANEL], start):
                self._project(row := rows[:, place : place + 1], rows[:, start:place], twice=True)
                sds[:, place] = _lengths(row[:, 0, cases:])
                if exact:
                    self._atom(name, row[:, 0], sizes[:, place], sds[:, place], counted[:, place])
                row /= np.where(counted[:, place], sds[:, place], np.inf)[:, None, None]
            self._project(panel, rows[:, :start])
        sds = np.where(counted, sds, 1)
        self.loss = max(self.loss, (sizes[..., -1] * counted / sds).max())
        constant = (np.log(sds) + _LOG_ROOT_2PI * counted).sum(axis=1, keepdims=True)
        self._log_density -= np.square(rows[..., :cases]).sum(axis=1) / 2 + constant
        return rows

    def _atom(self, name: str, row: Array, sizes: Array, sd: Array, counted: Mask) -> None:
        """Where a finding has no variance left, it is certain or impossible, and has no density."""
        atom = counted & (self.regressions[name][-1] == 0) & (sd <= _ROUNDING * sizes[:, -1])
        margin = _ROUNDING * (sizes[:, :-1] + abs(self.values[name])) + _NEAR * sizes[:, -1:]
        missed = abs(row[:, : self.shape[1]]) > margin
        self._log_density[atom[:, None] & missed] = -np.inf
        self._atoms += atom
        self.on_atoms |= {name} if (atom[:, None] & ~missed).any() else set()
        counted &= ~atom

    def _project(self, rows: Array, basis: Array, twice: bool = False) -> None:
        """Take the directions of a basis out of some rows. Once leaves rounding errors in them."""
        cases = self.shape[1]
        for _ in range(1 + twice if basis.size else 0):
            rows -= rows[..., cases:] @ basis[..., cases:].mT @ basis

    def _norms(self, noise: Array, sizes: Array) -> Array:
        """The sds of some rows. One that exact findings pin down loses what rounding left."""
        sds = _lengths(noise)
        floor = sds
        if self.least_sd is not None:
            pinned = sds <= _ROUNDING * sizes
            noise[pinned], sds[pinned] = 0, 0
            floor = np.where(pinned, self.least_sd, sds)
        self.loss = max(self.loss, (sizes / floor).max(initial=1, where=sizes > 0))
        return sds


def condition_joint(joint: Array, places: list[int], values: list[float]) -> Array | None:
    """The means and sds of all variables, from their rows before any finding.

    It is one block of one setting, by LAPACK. None if the findings cost too many digits for that.
    """
    means, noise = joint[:, 0], joint[:, 1:]
    basis, root = np.linalg.qr(noise[places].T)
    shared = noise @ basis
    sds = _lengths(noise - shared @ basis.T)
    sds[places] = abs(root.diagonal())
    if (_lengths(shared) >= _PLAIN_LOSS * sds).any():
        return None
    return np.array([means + shared @ np.linalg.solve(root.T, values - means[places]), sds])


def _lengths(rows: Array) -> Array:
    return np.asarray(np.sqrt(np.einsum("...i,...i", rows, rows)))

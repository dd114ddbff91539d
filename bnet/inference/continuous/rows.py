"""One part's Gaussians, for many rows of cases."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import compress
from typing import Any

import numpy as np

from bnet.engine.gaussian import GaussianPosterior
from bnet.factors.indexing import Indices, flat_index
from bnet.graph.dag import components
from bnet.inference.continuous.parts import Part, Parts


def kinds_of(lines: Any, count: int) -> Indices:
    """For each of [line, row], a number from 0 that equal rows share."""
    kinds = np.zeros(count, np.intp)
    for line in lines:
        if line.min() < line.max():
            kinds = np.unique(kinds * (int(line.max()) + 1) + line, return_inverse=True)[1]
    return kinds


def solve_rows(
    part: Part, cells: Mapping[str, Any], count: int, rng: np.random.Generator | None = None
) -> GaussianPosterior:
    """Each array is [row, setting], and then for means and sds [target].

    Rows with the same states and gaps share all but their means. Such groups are solved together
    with those of about their size, each filled up with copies of its last row.
    """
    fixed, findings = part.inputs
    gaps = [np.isnan(cells[name]) for name in findings if name not in part.parts.known]
    kinds = kinds_of([*(cells[name] for name in fixed), *gaps], count)
    order, sizes = kinds.argsort(kind="stable"), np.bincount(kinds)
    starts, classes = sizes.cumsum() - sizes, np.ceil(np.log2(sizes))
    whole = _blank(part, count)
    for chosen in (np.flatnonzero(classes == each) for each in np.unique(classes)):
        within = np.minimum(np.arange(sizes[chosen].max()), sizes[chosen, None] - 1)
        rows = order[starts[chosen, None] + within]
        states = {name: cells[name][rows[:, 0]].astype(np.intp) for name in fixed}
        found = part.solve(
            states, {name: cells[name][rows] for name in findings}, rows.shape, rng=rng
        )
        density, atoms, means, sds = (
            x.reshape(len(rows), part.settings, *x.shape[1:]) for x in found
        )
        whole.log_density[rows], whole.atoms[rows] = density.mT, atoms[:, None]
        whole.means[rows], whole.sds[rows] = means.transpose(0, 3, 1, 2), sds[:, None]
    return whole


def solve_clusters(part: Part, cells: Mapping[str, Any], count: int) -> GaussianPosterior:
    """As `solve_rows`, where each row lacks a few values, and hardly two rows lack the same.

    The values cut a row's gaps into small clusters, and rows do share those. Of a part that has
    targets, only their means and sds are worked out.
    """
    whole, places = _blank(part, count), {name: at for at, name in enumerate(part.targets)}
    states = np.indices(part.shape).reshape(len(part.scope), part.settings)
    settings = dict(zip(part.scope, states, strict=True))
    for cluster, rows in _clusters(part, cells, count):
        own = {name: cells[name][rows] for names in cluster.inputs for name in names}
        found = solve_rows(cluster, own, len(rows))
        spread = flat_index(settings, cluster.scope, part.network.sizes, part.settings)
        whole.log_density[rows] += found.log_density[:, spread]
        whole.atoms[rows] += found.atoms[:, spread]
        for at, name in enumerate(cluster.targets):
            whole.means[rows, :, places[name]] = found.means[:, spread, at]
            whole.sds[rows, :, places[name]] = found.sds[:, spread, at]
        part.on_atoms |= cluster.on_atoms
    return whole


def _clusters(part: Part, cells: Mapping[str, Any], count: int) -> Iterator[tuple[Part, Indices]]:
    """Each linked set of gaps with its children, and each family without a gap; with their rows."""
    network, names = part.network, part.names
    families = {name: [name, *network.parents_by_kind(name)[1]] for name in names}
    gaps = {n: np.isnan(cells[n]) if n in cells else np.ones(count, bool) for n in names}
    owners = {name: [name, *(x for x in network.dag.children[name] if x in gaps)] for name in names}
    links = {name: {x for owner in owners[name] for x in families[owner]} for name in names}

    def cluster(members: set[str], unknown: frozenset[str]) -> Part:
        known = dict.fromkeys(x for name in members for x in families[name] if x not in unknown)
        targets = [name for name in part.targets if name in unknown]
        return Part(Parts(network, known, part.parts.fixed), members, targets)

    for name in () if part.targets else names:
        if not (some := np.any([gaps[x] for x in families[name] if x in gaps], axis=0)).all():
            yield cluster({name}, frozenset()), np.flatnonzero(~some)
    rows = defaultdict(list)
    for row, line in enumerate(np.transpose([*gaps.values()])):
        absent = {*compress(names, line.tolist())}
        for linked in components(part.targets or absent, lambda x: links[x] & absent):  # noqa: B023
            rows[frozenset(linked)].append(row)
    for unknown in sorted(rows, key=sorted):  # so that the sums round alike in every run
        members = {owner for name in unknown for owner in owners[name]}
        if part.targets or members - unknown:
            yield cluster(members, unknown), np.array(rows[unknown])


def _blank(part: Part, count: int) -> GaussianPosterior:
    shapes = [(count, part.settings)] * 2 + [(count, part.settings, len(part.targets))] * 2
    return GaussianPosterior(*map(np.zeros, shapes))

"""Which variables of one version of a network are in the other under new names.

This is graph matching by colour refinement. Each variable that only one version has gets a colour:
a hash of its states, its CPD and its arcs. Two variables match if they alone have some colour, one
in each version. A match recolours only its neighbours, which may then match in turn. Coarser
colours, which leave out some CPDs, are tried when the finer ones match nothing more.

All slices of a dynamic variable are one node, named as `Rain[t]`.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from bnet.model.cpd import Absent
from bnet.model.decision import Utility
from bnet.model.dynamic import DynamicNetwork, as_written, indexed, unrolled_alike
from bnet.model.network import Network

_MOST_ROWS, _MOST_FORMULA_ROWS = 2**16, 2**8  # that are hashed one by one

# What each colouring sees besides states and arcs, the finest first.
_COLOURINGS = [
    {"own CPD", "child's CPD", "ancestors"},
    {"own CPD", "child's CPD"},
    {"child's CPD"},
    {"own CPD"},
    set(),
]


def renamed(network: Network, renames: Mapping[str, str]) -> Network:
    """The same network under other names. A new name for `Rain[t]` serves all its slices."""

    def new_name(name: str) -> str:
        base, index = indexed(name)
        if index and f"{base}[t]" in renames:
            return f"{indexed(renames[f'{base}[t]'])[0]}[{index}]"
        return renames.get(name, name)

    if not renames:
        return network
    written = as_written(network)
    variables = {
        each.name: replace(each, name=new_name(each.name), parents=(*map(new_name, each.parents),))
        for each in written
    }
    if not isinstance(network, DynamicNetwork):
        return network.with_variables(variables.values())
    tables = (variables[name] for name in network.template.slicing.parents)
    return DynamicNetwork(
        tables, written.name, comments=written.comments, properties=written.properties
    )


def find_renames(old: Network, new: Network) -> dict[str, str]:
    """The new name of each variable that is plainly the same, by its old name."""
    dynamic = (each for each in (old, new) if isinstance(each, DynamicNetwork))
    sliced = {base for each in dynamic for base in each.template.slicing.sliced}
    before, after = (_Graph(each, sliced) for each in unrolled_alike(old, new))
    if before.stems <= after.stems or after.stems <= before.stems:
        return {}
    before.colour_all(after.stems)
    after.colour_all(before.stems)
    renames, level = {}, 0
    while level < len(_COLOURINGS):
        pairs = [*_unique_pairs(before, after, level)]
        for was, now in pairs:
            renames[was] = now
            before.match(was, now)
            after.match(now, now)
        level = 0 if pairs else level + 1
    return {was: renames[was] for was in before.nodes if was in renames and before.anchored(was)}


def _unique_pairs(before: "_Graph", after: "_Graph", level: int) -> Iterator[tuple[str, str]]:
    """Shape alone is too little: a pair also shares parameters, or else its children do."""
    for colour in before.changed.pop(level, set()) | after.changed.pop(level, set()):
        olds, news = before.classes[level, colour], after.classes[level, colour]
        if len(olds) == len(news) == 1:
            [was], [now] = olds, news
            own = before.parameters([was]), after.parameters([now])
            if _alike(*own) or _alike(before.of_children(was), after.of_children(now)):
                yield was, now


def _alike(old: Counter[object], new: Counter[object]) -> bool:
    """Whether at least half of the parameters are the same."""
    return 2 * (old & new).total() >= max(old.total(), new.total(), 1)


class _Link(NamedTuple):
    """An arc, as one of its ends sees it."""

    neighbour: str
    cpd: str  # whose CPD the arc is in: "own CPD" or "child's CPD"
    slices: tuple[str, str]  # of the parent and the child
    role: int  # a hash of what the parent does in that CPD

    def colour(self, name: str | None, sees: Collection[str]) -> int:
        """`name` is the neighbour's new name, if that is known."""
        return _hash(name, self.cpd, self.slices, self.cpd in sees and self.role)


class _Graph:
    """One version, with the colours of the nodes that have no match yet."""

    def __init__(self, network: Network, sliced: Collection[str]) -> None:
        self.network = network
        self.places: dict[str, tuple[str, str]] = {}  # each variable's node and slice
        self.nodes: dict[str, list[str]] = defaultdict(list)  # each node's variables
        for name in network.variables:
            base, index = indexed(name)
            self.places[name] = (f"{base}[t]", index) if index and base in sliced else (name, "")
            self.nodes[self.places[name][0]].append(name)
        self.stems = {node.removesuffix("[t]") for node in self.nodes}
        self.entries: dict[str, Counter[object]] = {}
        self.links: dict[str, list[_Link]] = defaultdict(list)
        self.colours: dict[str, list[int]] = {}  # one for each colouring
        self.classes: dict[tuple[int, int], set[str]] = defaultdict(set)  # by colouring and colour
        self.changed: dict[int, set[int]] = defaultdict(set)  # the classes to look at again

    def colour_all(self, others: Collection[str]) -> None:
        """Colour the nodes whose names the other version lacks."""
        lone = {node for node in self.nodes if node.removesuffix("[t]") not in others}
        digests, ancestry = {}, {name: _hash(name) for name in self.places}
        for name in self.network.dag.order:
            if any(self.places[each][0] in lone for each in self.network.dag.family(name)):
                digests[name] = self._read(name)
            if self.places[name][0] in lone:
                parents = sorted(ancestry[each] for each in self.network[name].parents)
                ancestry[name] = _hash(digests[name], parents)
        for node in lone:
            colours = [0] * len(_COLOURINGS)
            for level, sees in enumerate(_COLOURINGS):
                for name in self.nodes[node]:
                    variable = self.network[name]
                    states = variable.kind != "utility" and sorted(variable.states)
                    cpd = (
                        "own CPD" in sees and digests[name],
                        "ancestors" in sees and ancestry[name],
                    )
                    colours[level] += _hash(self.places[name][1], variable.kind, states, cpd)
                for link in self.links[node]:
                    known = None if link.neighbour in lone else link.neighbour
                    colours[level] += link.colour(known, sees)
            self._recolour(node, colours)

    def _read(self, name: str) -> int:
        """Record a CPD's entries and arcs. Returns a hash that ignores the parents' names."""
        entries: Counter[object] = Counter()
        roles, digest = dict.fromkeys(self.network[name].parents, 0), 0
        for given, row in _rows(self.network, name):
            rounded = sorted((title, f"{number:.6g}") for title, number in row)
            entries.update(rounded)
            digest += (own := _hash(rounded))
            for parent, state in given:
                roles[parent] += _hash(state, own)
        self.entries[name] = entries
        child, index = self.places[name]
        for each, role in roles.items():
            parent, earlier = self.places[each]
            self.links[child].append(_Link(parent, "own CPD", (earlier, index), role))
            self.links[parent].append(_Link(child, "child's CPD", (earlier, index), role))
        return digest

    def _recolour(self, node: str, colours: list[int]) -> None:
        """With no colours, the node leaves the search."""
        for level, colour in enumerate(self.colours.pop(node, ())):
            self.classes[level, colour].remove(node)
            self.changed[level].add(colour)
        for level, colour in enumerate(colours):
            self.classes[level, colour].add(node)
            self.changed[level].add(colour)
        if colours:
            self.colours[node] = colours

    def match(self, node: str, name: str) -> None:
        """Take a node out of the search, and tell its neighbours its new name."""
        self._recolour(node, [])
        for link in self.links[node]:
            if colours := self.colours.get(link.neighbour):
                back = link._replace(cpd="own CPD" if link.cpd == "child's CPD" else "child's CPD")
                steps = (back.colour(name, sees) - back.colour(None, sees) for sees in _COLOURINGS)
                self._recolour(link.neighbour, [a + b for a, b in zip(colours, steps, strict=True)])

    def anchored(self, node: str) -> bool:
        """False if a node has neighbours and none is in both versions: its match may be chance."""
        neighbours = {link.neighbour for link in self.links[node]} - {node}
        return not neighbours or any(each not in self.colours for each in neighbours)

    def parameters(self, nodes: Iterable[str]) -> Counter[object]:
        found: Counter[object] = Counter()
        for name in (name for node in nodes for name in self.nodes[node]):
            found.update(self.entries.get(name))
        return found

    def of_children(self, node: str) -> Counter[object]:
        return self.parameters({x.neighbour for x in self.links[node] if x.cpd == "child's CPD"})


def _rows(
    network: Network, name: str
) -> Iterator[tuple[Iterable[tuple[str, object]], Iterable[tuple[str, float]]]]:
    """A CPD's parameters in rows: the parents that each row is about, and its titled numbers."""
    from bnet.model.formula import Formula
    from bnet.model.gates import Gate

    variable = network[name]
    cpd, states = variable.cpd, variable.states
    discrete, continuous = network.parents_by_kind(name)
    settings = (zip(discrete, each, strict=True) for each in network.settings(discrete))
    if variable.kind == "decision" or isinstance(cpd, Absent):
        yield (), [(cpd.kind, 0)]
    elif not states:
        from bnet.model.gaussian import regressions_of

        for given, (mean, *slopes, sd) in zip(settings, regressions_of(variable), strict=True):
            setting = [*given]
            yield setting, [("intercept", mean), ("sd", sd)]
            for parent, slope in zip(continuous, slopes, strict=True):
                yield [*setting, (parent, "")], [("coefficient", slope)]
    elif isinstance(cpd, Utility):
        yield from zip(settings, ([("utility", x)] for x in cpd.values.tolist()), strict=True)
    elif isinstance(cpd, Gate) and cpd.draws:
        for pattern, row in cpd.parameters():
            yield network.named(name, pattern).items(), zip(states, row.tolist(), strict=True)
    elif isinstance(cpd, Formula) and cpd.shape[0] > _MOST_FORMULA_ROWS:
        yield (), [(each.strip(), 0) for each in cpd.pieces if isinstance(each, str)]
    elif cpd.shape[0] > _MOST_ROWS:
        yield (), zip(states, cpd.dense().mean(axis=0), strict=True)
    else:
        rows = (zip(states, row, strict=True) for row in variable.table.tolist())
        yield from zip(settings, rows, strict=True)


def _hash(*parts: object) -> int:
    """A hash whose sums stand for multisets. Those of tuples are too near linear for that."""
    return hash(repr(parts))

"""The pictures of a network: its graph, the graphs derived from it, and parts of either."""

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, Literal, TypeAlias, cast, get_args

from bnet.display import cell_text, spread_text
from bnet.drawing.picture import Edge, Node, Picture
from bnet.drawing.structure import gate_text, top_event, with_slices
from bnet.errors import InputError, check_choice, check_number
from bnet.graph.dag import components, path_to, search
from bnet.graph.dseparation import open_path
from bnet.graph.junction_tree import JunctionTree, junction_tree
from bnet.inference.answering import by_state
from bnet.inference.answers import under_policies
from bnet.inference.exact import Engine, as_engine
from bnet.inference.findings import enter_evidence
from bnet.inference.query import without_decisions
from bnet.model.dynamic import DynamicNetwork, Template
from bnet.model.evidence import intervene
from bnet.model.network import Network
from bnet.model.question import Finding, Independence, Question
from bnet.model.strengths import strengths_of
from bnet.questions.arguments import EvidenceLike, as_findings, as_names
from bnet.questions.reading import parse_independence
from bnet.text import amount, count, listing, sparkline

if TYPE_CHECKING:
    from bnet.inference.continuous.integration import Integrated

View: TypeAlias = Literal["network", "moral", "triangulated", "jtree"]

_CELLS = 13
_NOTES = {"is": "", "do": "set by do()", "likelihood": "likelihood", "belief": "belief"}


def draw(
    network: Network,
    view: View = "network",
    *,
    given: EvidenceLike = None,
    dsep: str | Independence | None = None,
    around: Collection[str] = (),
    radius: int = 1,
    order: Sequence[str] = (),
    heuristic: str | None = None,
    engine: Engine | None = None,
) -> Picture:
    """A picture of the network. `given` adds posteriors, or priors if it is empty.

    `around` keeps what is within `radius` steps of those variables in the moral graph, or in the
    junction tree. The elimination order starts with `order`, and `heuristic` completes it.
    """
    if dsep is not None and (view != "network" or given is not None):
        raise InputError("--dsep draws the network itself, and what is given goes after its bar")
    if given is not None and view == "jtree":
        raise InputError("--given does not go with --jtree; bnet jtree --tables has those numbers")
    check_choice("view", view, get_args(View))
    check_number("the radius", radius, 0, whole=True)
    plain = given is None and dsep is None and not around
    if isinstance(network, DynamicNetwork) and view == "network" and plain:
        return _template(network.template)
    if view != "network":
        network.check_no_decisions()
    if view in ("triangulated", "jtree"):
        network.check_discrete("a junction tree")
    findings = as_findings(network, given)
    changed = intervene(network, findings)
    centres = as_names(network, around)
    tree = None
    if view in ("triangulated", "jtree"):
        tree = junction_tree(changed.dag, changed.sizes, as_names(network, order), heuristic)
    if tree and view == "jtree":
        return replace(_cliques(tree, centres, radius), sources=tuple(network.sources))
    picture = _graph(changed) if view == "network" else _moral(changed, tree)
    if view == "network" and (top := top_event(network)):
        picture = _with_top(picture, top, marked=dsep is None and not centres)
    if dsep is not None:
        question = parse_independence(network, dsep) if isinstance(dsep, str) else dsep
        picture = _with_path(picture, network, question)
    if centres:
        picture = _near(picture, changed, centres, radius)
    if given is not None:
        picture = _with_posteriors(picture, network, findings, as_engine(engine))
    if view == "network":
        picture = with_slices(_with_strengths(picture, network), network.dag)
    return replace(picture, sources=tuple(network.sources))


def _numbers(network: Network) -> dict[str, int]:
    return {name: number for number, name in enumerate(network.variables)}


def _graph(network: Network) -> Picture:
    number = _numbers(network)
    nodes = [
        Node(x.name, x.label, kind=x.kind if x.states else "continuous", gate=gate_text(x))
        for x in network
    ]
    return Picture(nodes, [Edge(number[a], number[b]) for a, b in network.dag.arcs])


def _with_top(picture: Picture, top: str, marked: bool) -> Picture:
    nodes = [
        replace(node, top=True, role="marked" if marked else "plain") if node.name == top else node
        for node in picture.nodes
    ]
    return replace(picture, nodes=nodes)


def _template(template: Template) -> Picture:
    """A slice with the earlier variables that it depends on: the two-slice network (2-TBN)."""
    network, index = template.network, template.slicing.index
    numbered = [name for name in template.slicing.parents if index(name).isdigit()]
    shown = network.with_variables(each for each in network if not index(each.name).isdigit())
    earlier = [name for name in shown.variables if index(name).startswith("t-")]
    picture, names = _graph(shown), [*shown.variables]
    edges = [x._replace(role="delayed") if names[x.tail] in earlier else x for x in picture.edges]
    captions = ["Slice t, which repeats; arcs from earlier slices are dashed"]
    captions += [f"With tables of their own: {listing(numbered)}"] * bool(numbered)
    picture = Picture(picture.nodes, edges, True, tuple(captions), tuple(network.sources))
    return with_slices(picture, shown.dag)


def _moral(network: Network, tree: JunctionTree | None) -> Picture:
    """The moral graph, with the fill-ins of a junction tree if there is one."""
    graph, number = _graph(network), _numbers(network)

    def edges(pairs: Iterable[tuple[str, str]], role: Literal["moral", "fill-in"]) -> list[Edge]:
        downwards = (sorted(pair, key=network.dag.rank.__getitem__) for pair in pairs)
        return [Edge(number[a], number[b], role) for a, b in downwards]

    added = edges(network.dag.moral_edges(), "moral")
    captions = [f"Moral graph: {count(len(added), 'edge')} added between parents (dotted)"]
    if tree:
        fill_ins = count(len(tree.fill_ins), "fill-in")
        counts = f"{count(len(added), 'moral edge')} (dotted), {fill_ins}"
        captions = [f"Triangulated graph: {counts} (dashed)", _order(tree)]
        added += edges(tree.fill_ins, "fill-in")
    return Picture(graph.nodes, [*graph.edges, *added], False, tuple(captions))


def _order(tree: JunctionTree) -> str:
    return f"Elimination order: {listing(tree.order)}"


def _cliques(tree: JunctionTree, centres: Sequence[str], radius: int) -> Picture:
    nodes = [
        Node(", ".join(clique), f"size {amount(size)}")
        for clique, size in zip(tree.cliques, tree.sizes, strict=True)
    ]
    depth, edges = _depths(tree), []
    for separator in tree.separators:
        upper, lower = sorted(separator.between, key=depth.__getitem__)
        edges += [Edge(upper, len(nodes)), Edge(len(nodes), lower)]
        nodes.append(Node(", ".join(separator.variables), role="separator"))
    size = f"{count(len(tree.cliques), 'clique')}, total size {amount(tree.total_size)}"
    picture = Picture(nodes, edges, False, (f"Junction tree: {size}", _order(tree)))
    if not centres:
        return picture
    homes = {tree.homes[name] for name in centres}
    kept = _spread(homes, [edge[:2] for edge in edges], 2 * radius)
    return _part(picture, homes, kept, f"Around the home clique of {listing(centres)}")


def _depths(tree: JunctionTree) -> dict[int, int]:
    """The cliques ranked outwards from each tree's middle, which makes the picture least tall."""
    links: list[list[int]] = [[] for _ in tree.cliques]
    for (a, b), _ in tree.separators:
        links[a].append(b)
        links[b].append(a)
    middles = []
    for cliques in components(range(len(links)), links.__getitem__):
        came_from = search(cliques[-1:], links.__getitem__)
        longest = path_to(list(came_from)[-1], came_from)
        middles.append(longest[len(longest) // 2])
    return {clique: rank for rank, clique in enumerate(search(middles, links.__getitem__))}


def _with_path(picture: Picture, network: Network, question: Independence) -> Picture:
    if not question.right:
        raise InputError("--dsep needs two sides, as in 'A ; B | F'")
    path = open_path(network.dag, question.left, question.right, question.given) or []
    number = _numbers(network)
    nodes = list(picture.nodes)
    for name in (*question.left, *question.right, *path):
        nodes[number[name]] = replace(nodes[number[name]], role="marked")
    for name in question.given:
        nodes[number[name]] = replace(nodes[number[name]], role="given", notes=("given",))
    steps = {frozenset(pair) for pair in pairwise(map(number.__getitem__, path))}
    edges = [e._replace(role="marked") if frozenset(e[:2]) in steps else e for e in picture.edges]
    verdict = f"connected, by {' – '.join(path)}" if path else "separated"
    return Picture(nodes, edges, True, (f"{question}: {verdict}",))


def _with_posteriors(
    picture: Picture, network: Network, findings: Sequence[Finding], engine: Engine
) -> Picture:
    """The posteriors come from the whole network, however little of it is shown."""
    shown = Question(tuple(node.name for node in picture.nodes), findings=tuple(findings))
    plain, following = without_decisions(network, shown, engine)
    with enter_evidence(plain, findings, engine) as (changed, evidence):
        if network.continuous:
            marginals, mixtures = cast("Integrated", changed).posteriors(shown.targets, evidence)
        else:
            marginals, mixtures = {**engine.marginals(changed, shown.targets, evidence)}, {}
    stated: dict[str, list[Finding]] = {}
    for finding in findings:
        stated.setdefault(finding.variable, []).append(finding)
    nodes, posteriors = [], by_state(network, marginals)
    for node in picture.nodes:
        posterior = posteriors.get(node.name, {})
        notes = [_NOTES[each.kind] for each in stated.get(node.name, ())]
        role = "given" if notes else node.role
        notes = [*dict.fromkeys(filter(None, notes)), *node.notes]
        if node.kind == "utility":
            notes, posterior = [_mean(posterior), *notes], {}
        density = ""
        if mixture := mixtures.get(node.name):
            mean, sd = (spread_text(each, mixture.sd) for each in mixture[:2])
            notes = [f"mean {mean}", f"sd {sd}", *notes] if mixture.sd else [f"= {mean}", *notes]
            density = sparkline(mixture.histogram(_CELLS).tolist()) * bool(mixture.sd)
        nodes.append(
            replace(node, role=role, notes=tuple(notes), posterior=posterior, density=density)
        )
    caption = f"Given {listing(map(str, findings), 8)}" if findings else "Before any finding"
    caption += f", {under_policies(following)}" if following else ""
    return replace(picture, nodes=nodes, captions=(*picture.captions, caption))


def _mean(posterior: Mapping[str, float]) -> str:
    """Of a utility, whose states are its numbers."""
    if posterior.get("forbidden"):
        return "may be forbidden"
    return f"mean {cell_text(math.fsum(p * float(x) for x, p in posterior.items() if p))}"


def _with_strengths(picture: Picture, network: Network) -> Picture:
    known, names = strengths_of(network), [node.name for node in picture.nodes]
    arcs = {edge: (names[edge.tail], names[edge.head]) for edge in picture.edges}
    return replace(picture, strengths={e: known[arc] for e, arc in arcs.items() if arc in known})


def _near(picture: Picture, network: Network, centres: Sequence[str], radius: int) -> Picture:
    """One step in the moral graph reaches the Markov blanket."""
    number = _numbers(network)
    starts = {number[name] for name in centres}
    families = [[number[member] for member in network.dag.family(name)] for name in number]
    kept = _spread(starts, families, radius)
    caption = f"Around {listing(centres)}: {len(kept):,} of {count(len(number), 'variable')}"
    return _part(picture, starts, kept, caption)


def _spread(starts: set[int], groups: Sequence[Sequence[int]], steps: int) -> set[int]:
    """All within some steps, where a step leads to every member of a common group."""
    memberships: dict[int, list[int]] = {}
    for group, members in enumerate(groups):
        for member in members:
            memberships.setdefault(member, []).append(group)
    reached, frontier = set(starts), starts
    for _ in range(min(steps, len(groups))):
        touched = {group for node in frontier for group in memberships.get(node, ())}
        frontier = {member for group in touched for member in groups[group]} - reached
        reached |= frontier
    return reached


def _part(picture: Picture, centres: set[int], kept: set[int], caption: str) -> Picture:
    """Some nodes of a picture, each with a count of the edges that it loses."""
    place = {old: new for new, old in enumerate(sorted(kept))}
    edges, lost = [], dict.fromkeys(place, 0)
    for tail, head, role in picture.edges:
        if tail in kept and head in kept:
            edges.append(Edge(place[tail], place[head], role))
        elif tail in kept or head in kept:
            lost[tail if tail in kept else head] += 1
    nodes = []
    for old in place:
        node = picture.nodes[old]
        more = [f"+{count(lost[old], 'arc' if picture.directed else 'edge')}"] if lost[old] else []
        role_now = "marked" if old in centres and node.role == "plain" else node.role
        nodes.append(replace(node, role=role_now, notes=(*node.notes, *more)))
    return Picture(nodes, edges, picture.directed, (*picture.captions, caption))

"""XDSL, the format of GeNIe and SMILE. Identifiers are the names, and names the labels."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from html import escape
from statistics import fmean
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

import numpy as np

from bnet.factors.indexing import Array
from bnet.formats import comments, numbers, rows
from bnet.formats.draft import Declaration, Draft, Family, intervals
from bnet.formats.markup import Document, text_of
from bnet.formats.syntax import point
from bnet.formats.writer import Writer, identifier, keyed, one_line, prose, shortest
from bnet.graph.dag import Dag
from bnet.model.annotations import VALUES, Comment, Property
from bnet.model.cpd import CPD
from bnet.model.decision import decision_order, in_order
from bnet.model.gates import NoisyMax
from bnet.model.variable import Variable
from bnet.text import count

if TYPE_CHECKING:
    from bnet.formats.decisions import Combination

_TABLES = {"cpt": "probabilities", "deterministic": "resultingstates", "noisymax": "parameters"}
_TABLES |= {"decision": "", "utility": "utilities", "equation": "definition"}
_KINDS = {"decision": "decision", "utility": "utility", "equation": "continuous"}
_COMBINATIONS = {"mau": "weights", "maux": "expression"}
_VALUES = "intervals", "pointvalues"
_HALF_WIDTH, _HALF_HEIGHT = 40, 20  # of a node's box, whose centre is its position
_ACROSS, _DOWN = 120, 90  # from one box to the next


def read(draft: Draft) -> None:
    document = Document(draft)
    root = document.root
    draft.name = root.get("id", "")
    draft.has_settings = any(each.get("app") != "bnet" for each in root.findall("extensions/*"))
    chance = [each for each in root.findall("nodes/*") if _declare(draft, document, each)]
    for element in root.findall("extensions/genie//node"):
        if node := draft.nodes.get(element.get("id", "")):
            _describe(node, element)
    draft.properties += _properties(root.findall("properties/property"))
    for path in ("genie/comment", "genie//submodel/comment", "genie//textbox/caption"):
        draft.comments += _comments(root.findall(f"extensions/{path}"))
    anchors = [anchor for each in chance for anchor in document.anchors(each, each.get("id", ""))]
    comments.attach(draft, [comments.Anchor(document.at(root), ""), *anchors])
    for element in chance:
        _define(draft, document, element, element.get("id", ""), _parents(document, element))
    valued = {x.get("id") for x in chance if any(x.find(tag) is not None for tag in _VALUES)}
    for name, family in draft.families.items() if valued else ():
        for parent in (x for x in family.parents if x.name in valued and not family.child.states):
            problem = f"uses {parent.name}, which may mean its values or their indices; drop those"
            draft.table_fault(name, family.at, f"the equation of {name} {problem}")
    if _from_agrum(draft, root):
        rows.settle_order(draft, "this file is from aGrUM")
    if combinations := [each for each in root.findall("nodes/*") if each.tag in _COMBINATIONS]:
        from bnet.formats import decisions

        decisions.combine(draft, [_combination(document, each) for each in combinations])
    if root.find("dynamic") is not None or root.find("nodes/*[@dynamic]") is not None:
        from bnet.formats.plates import read_plate

        read_plate(draft, document, partial(_define, draft, document))


def _combination(document: Document, element: Element) -> "Combination":
    from bnet.formats.decisions import Combination

    node = Declaration(element.get("id", ""), (), document.at(element), kind="utility")
    parents, text = (
        text_of(document.only(element, x)) for x in ("parents", _COMBINATIONS[element.tag])
    )
    return Combination(node, parents.split(), text, node.at, element.tag == "maux")


def _declare(draft: Draft, document: Document, element: Element) -> bool:
    name, at = element.get("id", ""), document.at(element)
    if element.tag not in _TABLES | _COMBINATIONS:
        draft.refuse(name, element.tag.replace("noisyadder", "noisy-adder"), at)
    elif element.tag in _TABLES:
        states = [state.get("id", "") for state in element.findall("state")]
        node = Declaration(name, tuple(states), at)
        node.kind = _KINDS.get(element.tag, "")
        node.properties = _properties(element.findall("property"))
        ranges, points = (text_of(element.find(tag)).split() for tag in _VALUES)
        if not any(states) and element.tag != "deterministic":  # whose results name the states
            node.name_states(len(states), (), intervals(ranges) or points)
        node.give_values(ranges or points, bounds=bool(ranges))
        draft.declare(node)
        return True
    return False


def _properties(elements: list[Element]) -> list[Property]:
    return [Property(each.get("id", ""), text_of(each)) for each in elements]


def _comments(elements: list[Element]) -> list[Comment]:
    """GeNIe writes a line break as \\n, and a backslash twice."""
    texts = filter(None, map(text_of, elements))
    return [
        Comment(re.sub(r"\\([n\\])", lambda found: found[1].replace("n", "\n"), text).strip())
        for text in texts
    ]


def _describe(node: Declaration, element: Element) -> None:
    node.comments += _comments([each for each in element if each.tag.endswith("comment")])
    if (label := " ".join(text_of(element.find("name")).split())) != node.name:
        node.label = label
    box = text_of(element.find("position")).split()
    corner, opposite = (point(f"({' '.join(pair)})") for pair in (box[:2], box[2:]))
    if corner and opposite:
        node.position = (corner[0] + opposite[0]) / 2, (corner[1] + opposite[1]) / 2


def _parents(document: Document, element: Element) -> list[str]:
    return text_of(document.only(element, "parents")).split()


def _define(
    draft: Draft, document: Document, element: Element, name: str, parents: Sequence[str]
) -> None:
    compact = element.tag not in ("cpt", "utility")
    family = draft.family(name, parents, document.at(element), compact)
    if not family or element.tag == "decision":
        return
    if (table := document.only(element, _TABLES[element.tag])) is not None:
        _fill(draft, document, family, element, *document.content(table))
    elif element.tag == "utility":
        draft.table_fault(name, family.at, f"{name} has no utilities")


def _fill(
    draft: Draft, document: Document, family: Family, element: Element, text: str, at: int
) -> None:
    if element.tag == "cpt":
        rows.fill_flat(draft, family, text, at)
    elif element.tag == "utility":
        from bnet.formats import decisions

        decisions.fill_flat(draft, family, text, at)
    elif element.tag == "equation":
        from bnet.formats.gaussians import fill_equation

        ends = (
            each.get(end, "inf")
            for each in element.findall("definition")
            for end in ("lower", "upper")
        )
        if any("inf" not in end for end in ends):
            draft.notes.append(f"the bounds of {family.child.name} are ignored; a normal has none")
        fill_equation(draft, family, text, at)
    elif element.tag == "deterministic":
        rows.fill_function(draft, family, text.split(), at)
    else:
        try:
            strengths = text_of(document.only(element, "strengths")).split()
            family.gate = _noisy_max(family, strengths, text)
            family.gate.imported = True
        except ValueError as problem:
            name = family.child.name
            draft.table_fault(name, at, f"the noisy-MAX gate {name} {problem}")


def _noisy_max(family: Family, strengths: list[str], parameters: str) -> NoisyMax:
    """`strengths` has the number of each state's row among its parent's. The leak's row is last."""
    sizes = [len(parent.states) for parent in family.parents]
    strengths = strengths or [str(state) for size in sizes for state in range(size)]
    if len(strengths) != sum(sizes):
        raise ValueError(f"has {count(len(strengths), 'strength')} for {sum(sizes)} parent states")
    draws = _draws(parameters, sum(sizes) + 1, len(family.child.states))
    effects, first = [], 0
    for parent, size in zip(family.parents, sizes, strict=True):
        own = strengths[first : first + size]
        if set(own) != set(map(str, range(size))):
            raise ValueError(f"needs the strengths 0 to {size - 1}, once each, for {parent.name}")
        effects.append(draws[[first + int(row) for row in own]])
        first += size
    return NoisyMax(effects, draws[-1])


def _draws(parameters: str, height: int, width: int) -> Array:
    typed = numbers.words(parameters)
    if len(typed) != height * width:
        need = f"{height * width:,}: a row for each state of each parent, and one for the leak"
        hint = numbers.comma_hint(parameters)
        raise ValueError(f"has {count(len(typed), 'parameter')} but needs {need}{hint}")
    texts = [" ".join(typed[first : first + width]) for first in range(0, len(typed), width)]
    draws, problems = numbers.parse(texts, width)
    for text, problem in problems.items():
        raise ValueError(f"has a row, number {texts.index(text) + 1}, that {problem}")
    return draws


def _from_agrum(draft: Draft, root: Element) -> bool:
    genie = root.find("extensions/genie")
    opening = draft.source.text[:1000].lower().partition("<smile")[0]
    return "agrum" in opening + ("" if genie is None else genie.get("app", "").lower())


def write(writer: Writer) -> Iterator[str]:
    network = writer.network
    names, states = writer.names(_spelt), writer.states(_spelt)
    title = _spelt(network.name or "unknown")
    yield '<?xml version="1.0" encoding="UTF-8"?>'
    yield from [f'<smile version="1.0" id="{title}" numsamples="10000">', "  <nodes>"]
    for name in _parents_first(writer):
        cpd, tag = network[name].cpd, "noisymax" if name in writer.compact else "cpt"
        tag = network[name].kind.replace("chance", tag) if network[name].states else "equation"
        yield f'    <{tag} id="{names[name]}">'
        yield from (f'      <state id="{state}" />' for state in states.get(name, ()))
        if parents := network[name].parents:
            yield f"      <parents>{' '.join(names[parent] for parent in parents)}</parents>"
        if name in writer.compact and isinstance(cpd, NoisyMax):
            yield from _parameters(cpd)
        elif tag == "equation":
            from bnet.formats.gaussians import equation

            yield f"      <definition>{equation(network, name, names)}</definition>"
        elif table := _TABLES[tag]:
            yield f"      <{table}>{' '.join(writer.rows(network[name]))}</{table}>"
        properties = [*network[name].properties]
        properties += _lost_values(network[name], states[name]) if name in states else []
        for key, value in keyed(properties, _spelt):
            yield f'      <property id="{key}">{escape(value, quote=False)}</property>'
        yield f"    </{tag}>"
    yield from ["  </nodes>", "  <extensions>"]
    yield f'    <genie version="1.0" app="bnet" name="{escape(one_line(network.name or title))}">'
    if text := prose([*network.comments, *network.properties]):
        yield f"      <comment>{escape(text, quote=False)}</comment>"
    positions = _laid_out(network.dag, writer.whole_positions())
    for name, variable in network.variables.items():
        yield f'      <node id="{names[name]}">'
        yield from _appearance(variable, *positions[name])
        yield "      </node>"
    yield from ["    </genie>", "  </extensions>", "</smile>"]


def has_rule(cpd: CPD) -> bool:
    """SMILE's noisy-MAX ends in the absent state, and each parent has a state with no effect."""
    if not isinstance(cpd, NoisyMax) or cpd.rising or not cpd.effects:
        return False
    return all(None in draw.patterns for draw in cpd.draws[:-1])


def _parameters(gate: NoisyMax) -> Iterator[str]:
    """A state with no effect has the last of its parent's rows."""
    strengths, parameters = [], []
    for _, own, patterns in gate.draws:
        order = np.argsort([pattern is None for pattern in patterns], kind="stable")
        strengths += np.argsort(order).tolist()
        parameters += shortest(own[order]).ravel().tolist()
    yield f"      <strengths>{' '.join(map(str, strengths[:-1]))}</strengths>"
    yield f"      <parameters>{' '.join(map(repr, parameters))}</parameters>"


def _lost_values(variable: Variable, spelt: Sequence[str]) -> list[Property]:
    """What states such as `<5` mean as numbers, since they must go by other names."""
    if (*spelt,) == variable.states or variable.state_values or not all(variable.scale.intervals):
        return []
    values = ("".join(state.split()).replace(",", ";") for state in variable.states)
    return [Property(VALUES, f"({', '.join(values)})")]


def _spelt(name: str) -> str:
    """SMILE takes any character beyond ASCII for a letter."""
    return identifier("_".join(one_line(name).split()), "A-Za-z\xa1-\U0010ffff")


def _parents_first(writer: Writer) -> Sequence[str]:
    network = writer.network
    rank = {name: i for i, name in enumerate(network.variables)}
    if all(rank[parent] < rank[child] for parent, child in network.dag.arcs):
        return list(rank)
    writer.notes.append("XDSL lists parents before children, so the variables change order")
    return in_order(network, decision_order(network)[0]).order


def _laid_out(dag: Dag, given: Mapping[str, tuple[int, int]]) -> dict[str, tuple[int, int]]:
    """A position for every node. Those without one go below the rest, in layers by their depth."""
    positions, depth = dict(given), dict[str, int]()
    layers: dict[int, list[str]] = {}
    for name in dag.order:
        depth[name] = 1 + max(map(depth.__getitem__, dag.parents[name]), default=0)
        if name not in given:
            layers.setdefault(depth[name], []).append(name)
    y = max((y for _, y in given.values()), default=-_HALF_HEIGHT)
    for _, layer in sorted(layers.items()):
        under = {n: fmean([positions[p][0] for p in dag.parents[n]] or [0]) for n in layer}
        x, y = -_HALF_WIDTH, y + _DOWN
        for name in sorted(layer, key=under.__getitem__):
            x = max(x + _ACROSS, round(under[name]))
            positions[name] = x, y
    return positions


def _appearance(variable: Variable, x: int, y: int) -> Iterator[str]:
    """SMILE refuses a node that lacks any of the first five."""
    box = x - _HALF_WIDTH, y - _HALF_HEIGHT, x + _HALF_WIDTH, y + _HALF_HEIGHT
    yield f"        <name>{escape(one_line(variable.label or variable.name), quote=False)}</name>"
    yield '        <interior color="ffffff" />'
    yield '        <outline color="000000" />'
    yield '        <font color="000000" name="Arial" size="8" />'
    yield f"        <position>{' '.join(map(str, box))}</position>"
    if text := prose(variable.comments):
        yield f"        <comment>{escape(text, quote=False)}</comment>"

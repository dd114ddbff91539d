"""Reading XDSL, the format of GeNIe and SMILE. Identifiers are the names, and names the labels."""

import re
from xml.etree.ElementTree import Element

from bnet.annotations import Comment, Property
from bnet.factor import Array
from bnet.formats import comments, gates, numbers, rows
from bnet.formats.draft import Draft, Family, Node, intervals
from bnet.formats.markup import Document, text_of
from bnet.formats.syntax import point
from bnet.text import count

_TABLES = {"cpt": "probabilities", "deterministic": "resultingstates", "noisymax": "parameters"}
_OTHERS = {"equation": "continuous (equation)", "mau": "utility", "noisyadder": "noisy-adder"}


def read(draft: Draft) -> None:
    document = Document(draft)
    root = document.root
    draft.name = root.get("id", "")
    chance = [each for each in root.findall("nodes/*") if _declare(draft, document, each)]
    if (dynamic := root.find("dynamic")) is not None and not draft.refused:
        draft.fault(document.at(dynamic), "this is a dynamic network; unroll it in GeNIe first")
    for element in root.findall("extensions/genie//node"):
        if node := draft.nodes.get(element.get("id", "")):
            _describe(node, element)
    draft.properties += _properties(root.findall("properties/property"))
    for path in ("genie/comment", "genie//submodel/comment", "genie//textbox/caption"):
        draft.comments += _comments(root.findall(f"extensions/{path}"))
    anchors = [anchor for each in chance for anchor in document.anchors(each, each.get("id", ""))]
    comments.attach(draft, [comments.Anchor(document.at(root), ""), *anchors])
    # Every size is checked against the limit before any gate is expanded.
    families = [_family(draft, document, element) for element in chance]
    for element, family in zip(chance, families, strict=True):
        if family and (table := document.only(element, _TABLES[element.tag])) is not None:
            _fill(draft, document, family, element, *document.content(table))
    if _from_agrum(draft, root):
        rows.settle_order(draft, "this file is from aGrUM")


def _declare(draft: Draft, document: Document, element: Element) -> bool:
    name, at = element.get("id", ""), document.at(element)
    if element.tag not in _TABLES:
        draft.refuse(name, _OTHERS.get(element.tag, element.tag), at)
    elif element.get("dynamic", "normal").lower() != "normal":
        draft.refuse(name, "dynamic (time-slice)", at)
    else:
        states = [state.get("id", "") for state in element.findall("state")]
        node = Node(name, tuple(states), at, properties=_properties(element.findall("property")))
        if not any(states) and element.tag != "deterministic":  # whose results name the states
            values = intervals(text_of(element.find("intervals")).split())
            node.name_states(
                len(states), (), values or text_of(element.find("pointvalues")).split()
            )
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


def _describe(node: Node, element: Element) -> None:
    node.comments += _comments([each for each in element if each.tag.endswith("comment")])
    if (label := " ".join(text_of(element.find("name")).split())) != node.name:
        node.label = label
    box = text_of(element.find("position")).split()
    corner, opposite = (point(f"({' '.join(pair)})") for pair in (box[:2], box[2:]))
    if corner and opposite:
        node.position = (corner[0] + opposite[0]) / 2, (corner[1] + opposite[1]) / 2


def _family(draft: Draft, document: Document, element: Element) -> Family | None:
    parents = text_of(document.only(element, "parents")).split()
    return draft.family(element.get("id", ""), parents, document.at(element))


def _fill(
    draft: Draft, document: Document, family: Family, element: Element, text: str, at: int
) -> None:
    if element.tag == "cpt":
        rows.fill_flat(draft, family, text, at)
    elif element.tag == "deterministic":
        gates.fill_function(draft, family, text.split(), at)
    else:
        try:
            strengths = text_of(document.only(element, "strengths")).split()
            family.table = _noisy_max(family, strengths, text)
        except ValueError as problem:
            name = family.child.name
            draft.table_fault(name, at, f"the noisy-MAX gate {name} {problem}")


def _noisy_max(family: Family, strengths: list[str], parameters: str) -> Array:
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
    return gates.noisy_max(draws[-1], effects)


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

"""Reading Hugin NET. `grammars/net.lark` gives its syntax, and this module its meaning."""

import re

from lark import Token

from bnet.formats import comments, rows
from bnet.formats.bif import NOISY
from bnet.formats.draft import Draft, Family, Node, UnreadableError, intervals
from bnet.formats.syntax import (
    ABSENT,
    STRING,
    Field,
    Syntax,
    description,
    fields,
    point,
    properties,
    start,
)

_SYNTAX = Syntax(
    "net",
    {
        "ATTRIBUTES": "an attribute such as 'states = (\"yes\" \"no\");', or '}'",
        "END": "an attribute that ends in ';', or '}'",
        "NODE": "a 'node' or 'potential' block",
    },
)
_ATTRIBUTE = re.compile(rf'([^\s=]++)\s*+=((?:[^;"]++|{STRING}|;(?=[-0-9]))*+);')
_WANTED = {"name", "software", "label", "position", "states", "subtype", "state_values"}
_WANTED |= {"data", "model_data", "function", "hr_desc"}
# What Hugin and SamIam keep for themselves. Any other attribute that holds text is the user's.
_SETTING = re.compile(
    r"(?i)HR_|HRUNTIME_|DSLx|jengine|(ID|diagnosistype|excludepolicy|is(decision|map)variable)$"
)
_SOUND_AGRUM = (1, 9)  # some versions before it ran the first parent fastest


def read(draft: Draft) -> None:
    _refuse_lookalikes(draft.source.text)
    draft.weights = set()
    blocks, software = _SYNTAX.parse(draft), ""
    anchors: list[comments.Anchor] = []
    tables: list[tuple[Family, int, int]] = []
    for kind, (head, *runs, end) in sorted(blocks, key=lambda block: block.data == "potential"):
        others: list[tuple[str, str]] = []
        attributes = fields(draft, runs, _ATTRIBUTE, _WANTED, others)
        node = None
        if kind == "net":
            draft.name = attributes.get("name", ABSENT).words()
            software = attributes.get("software", ABSENT).words()
        elif kind == "node":
            node = _declare(draft, head, attributes)
        elif family := _define(draft, head, attributes):
            node = family.child
            tables.append((family, attributes.get("data", ABSENT).at or start(end), start(end)))
        own = [
            (k, text) for k, text in others if text.lstrip()[:1] == '"' and not _SETTING.match(k)
        ]
        (node or draft).properties.extend(properties(own, kind == "potential"))
        (node or draft).comments.extend(description(attributes.get("hr_desc")))
        anchors += comments.span(
            start(head), start(end), node.name if node else "", kind == "potential"
        )
    comments.drop_row_labels(draft, tables)
    comments.attach(draft, anchors)
    version = tuple(map(int, re.findall(r"[0-9]{1,9}", software)))
    if "agrum" in software.lower() and version < _SOUND_AGRUM:
        rows.settle_order(draft, f"this file is from an early aGrUM ({software})")


def _refuse_lookalikes(text: str) -> None:
    if found := re.match(r"(?i)(?:\s|%.*)*+(class\s+(\w+))", text):
        problem = "an object-oriented model; in Hugin, save its runtime domain as a NET file"
        raise UnreadableError(found.start(1), f"the class {found[2]} is {problem}")
    if found := re.match(r"(?:\s|//.*)*+(net)\s+\w+\s*\{", text):
        problem = "this is GeNIe's early DSL format; save the network as XDSL, or from aGrUM as BIF"
        raise UnreadableError(found.start(1), problem)


def _declare(draft: Draft, head: Token, attributes: dict[str, Field]) -> Node | None:
    *words, name = head.partition("{")[0].split()
    if kinds := [word for word in map(str.lower, words) if word not in ("discrete", "node")]:
        draft.refuse(name, " ".join(kinds), start(head))
        return None
    node = Node(name, tuple(attributes.get("states", ABSENT).items()), start(head))
    values = _values(attributes)
    node.name_states(len(node.states or values), node.states, values)
    if (label := attributes.get("label", ABSENT).words()) != name:
        node.label = label
    node.position = point(attributes.get("position", ABSENT).text)
    draft.declare(node)
    return node


def _values(attributes: dict[str, Field]) -> list[str]:
    subtype = attributes.get("subtype", ABSENT).words().lower()
    values = attributes.get("state_values", ABSENT).items()
    if subtype == "boolean":
        return ["false", "true"]
    return intervals(values) if subtype == "interval" else values


def _define(draft: Draft, head: Token, attributes: dict[str, Field]) -> Family | None:
    before, _, after = head[head.index("(") + 1 : head.index(")")].partition("|")
    children = before.split()
    if len(children) != 1:
        problem = "a potential needs one variable before the bar, as in (Child | Parent1 Parent2)"
        draft.fault(start(head), problem, children[0] if children else "")
        return None
    if family := draft.family(children[0], after.split(), start(head)):
        if function := attributes.get("function"):
            draft.table_fault(children[0], function.at, f"the rows of {children[0]} {NOISY}")
        elif data := attributes.get("data"):
            rows.fill_flat(draft, family, data.flat(), data.at)
        elif model := attributes.get("model_data"):
            problem = "has expressions but no table; in Hugin, generate the tables and save again"
            draft.table_fault(children[0], model.at, f"{children[0]} {problem}")
        else:
            draft.fill_uniform(family)
    return family

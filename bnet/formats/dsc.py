"""Reading MSBN DSC. `grammars/dsc.lark` gives its syntax, and this module its meaning."""

import re

from lark import Token

from bnet.formats import bif, comments, rows, syntax
from bnet.formats.draft import Declaration, Draft, Family
from bnet.formats.rows import KeyedRow
from bnet.formats.syntax import STRING, Field, Syntax, start

_SYNTAX = Syntax(
    "dsc",
    {
        "ROWS": "a row such as '(0, 1) : 0.9, 0.1;', or '}'",
        "END": "an attribute such as 'type : discrete [ 2 ] = { \"yes\", \"no\" };', or '}'",
        "NODE": "a 'node' or 'probability' block",
    },
)
_ATTRIBUTE = re.compile(rf'([^\s:=]++)\s*+(?:[:=]|is\b)((?:[^;"]++|{STRING})*+);')
_WANTED = {"type", "name", "position", "description"}
_TYPE = re.compile(r"(?is)\s*discrete\s*\[\s*([0-9]{1,9})\s*\]\s*(?:=|is\b)?\s*(\{.*)")


def read(draft: Draft) -> None:
    blocks = _SYNTAX.parse(draft)
    anchors = []
    for kind, (head, *rest) in blocks:
        if kind == "network":
            draft.name = Field(re.split("(?i)network", head, maxsplit=1)[1], 0).words()
            anchors.append(comments.Anchor(start(head), ""))
        elif kind == "node":
            name = head.partition("{")[0].split()[1]
            _declare(draft, Declaration(name, (), start(head)), rest[:-1])
            anchors += comments.span(start(head), start(rest[-1]), name)
    for kind, (head, *rest) in blocks:
        if kind == "probability":
            child, *parents = bif.names(head[head.index("(") + 1 : head.index(")")]) or [""]
            anchors += comments.span(start(head), start(rest[-1]), child, table=True)
            if family := draft.family(child, parents, start(head)):
                _fill(draft, family, rest[:-1])
    comments.attach(draft, anchors)


def _declare(draft: Draft, node: Declaration, runs: list[Token]) -> None:
    others: list[tuple[str, str]] = []
    attributes = syntax.fields(draft, runs, _ATTRIBUTE, _WANTED, others)
    node.comments, node.properties = (
        syntax.description(attributes["description"]),
        syntax.properties(others),
    )
    kind = attributes["type"]
    if "continuous" in kind.text.partition("{")[0].lower():
        draft.refuse(node.name, "continuous", node.at)
        return
    if discrete := _TYPE.match(kind.text):
        node.states = tuple(Field(discrete[2], 0).items())
        draft.check_count(node, discrete[1], kind.at)
    if (label := attributes["name"].words()) != node.name:
        node.label = label
    node.position = syntax.point(attributes["position"].text)
    draft.declare(node)


def _fill(draft: Draft, family: Family, statements: list[Token]) -> None:
    name = family.child.name
    indices = [tuple(map(str, range(len(parent.states)))) for parent in family.parents]
    if len(statements) == 1 and indices and _fill_tidy(family, statements[0], indices):
        return
    keyed, defaults = [], []
    for token in statements:
        if token.type == "FUNCTION":
            draft.table_fault(name, start(token), f"the rows of {name} {bif.NOISY}")
            return
        if token.type == "DEFAULT":
            defaults.append(KeyedRow((), token[len("default") : -1].lstrip()[1:], start(token)))
        elif token.type == "NUMBERS":
            keyed.append(KeyedRow((), token[:-1], start(token)))
        else:
            found = re.finditer(r"\(([^)]*)\)\s*[:=]([^;]*);", token)
            keyed += [KeyedRow(bif.names(m[1]), m[2], start(token) + m.start()) for m in found]
    if len(defaults) > 1:
        draft.table_fault(name, defaults[1].at, f"{name} has a second 'default' row; keep one")
    elif statements:
        rows.fill_keyed(draft, family, keyed, defaults[0] if defaults else None, indices)


def _fill_tidy(family: Family, run: Token, indices: list[tuple[str, ...]]) -> bool:
    tails = (") :", "):")  # as bnlearn writes, and as MSBN does
    return any(rows.fill_tidy(family, run, start(run), indices, tail) for tail in tails)

"""Reading BIF. `grammars/bif.lark` gives its syntax, and this module its meaning."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Literal

from lark import Token

from bnet.annotations import Property
from bnet.formats import comments, rows
from bnet.formats.comments import Anchor
from bnet.formats.draft import Draft, Family, Node
from bnet.formats.rows import Row
from bnet.formats.syntax import Block, Syntax, point, start
from bnet.text import unquoted

# An escaped quote opens no string, or each of a run of them would be followed to the line's end.
_STRING = r'"(?<!\\")(?:[^"\\\n]|\\.)*+"'

SYNTAX = Syntax(
    "bif",
    {
        "TYPE": "'type discrete { yes, no };', a property or '}'",
        "ROWS": "a row such as '(yes, no) 0.9, 0.1;', or 'table 0.9, 0.1;', or '}'",
        "VARIABLE": "a 'variable' or 'probability' block",
        "END": "a property or '}'",
        "variable": "'variable Name {'; a name with spaces needs double quotes",
        "probability": "'probability ( Child | Parent1, Parent2 ) {'",
    },
    _STRING,
)
NOISY = "are noisy-MAX parameters, not probabilities; export the network with full tables"


def read(draft: Draft) -> None:
    blocks = SYNTAX.parse(draft)
    for block in blocks:
        if block.data == "network":
            draft.name = " ".join(subject(block))
            draft.properties += map(_property, block.children[1:-1])
        elif block.data == "variable":
            _declare(draft, block)
    for block in blocks:
        if block.data == "probability":
            _define(draft, block)
    if draft.raw_comments:
        comments.attach(draft, _anchors(draft, blocks))


def _anchors(draft: Draft, blocks: list[Block]) -> Iterator[Anchor]:
    """The lines that a comment may belong to. Those inside a block only if it has any."""
    for block in blocks:
        kind, (head, *statements, end) = block
        owner = "" if kind == "network" else "".join(subject(block)[:1])
        first, last = comments.span(start(head), start(end), owner, kind == "probability")
        yield from (first, last)
        if not draft.raw_comments[comments.between(draft, first.at, last.at)]:
            continue
        yield from (
            first._replace(at=start(t), line="type") for t in statements if t.type == "TYPE"
        )
        for number, token in enumerate(t for t in statements if t.type == "PROPERTY"):
            yield first._replace(at=start(token), line=number)
        family = draft.families.get(owner)
        if kind == "probability" and family and family.locate:
            offsets = {family.locate(row): row for row in reversed(range(family.height))}
            yield from (first._replace(at=at, line=family.setting(r)) for at, r in offsets.items())


def subject(block: Block) -> list[str]:
    """The names between a block's keyword and its brace."""
    text = block.children[0][len(block.data) :].rstrip()[:-1].strip()
    return names(text[1:-1] if text.startswith("(") else text)


def names(text: str) -> list[str]:
    if '"' in text:
        return [unquoted(name) for name in re.findall(rf'{_STRING}|[^\s,|"]+', text)]
    return text.replace(",", " ").replace("|", " ").split()


def _states(text: str, size: int) -> list[str]:
    """pgmpy leaves states with spaces bare. Commas then part them, if that gives `size`."""
    found = names(text)
    if len(found) > size == text.count(",") + 1 and '"' not in text:
        return [state.strip() for state in text.split(",")]
    return found


def parse_property(text: str) -> tuple[str, str]:
    """The key and value of `key = value`. JavaBayes quotes the whole, and others the value."""
    text = _plain(text)
    match = re.match(r"(?is)(\w[\w.-]*+(?=\s*=)|(?:label|position|function)\b)\s*=?(.*)", text)
    return (match[1], _plain(match[2])) if match else ("", text)


def _property(token: Token, block: Literal["declaration", "table"] = "declaration") -> Property:
    text = token[len("property") :].removesuffix(";").strip()
    # Other programs cannot read the quotes that JavaBayes puts around the whole.
    typed = text[1:-1].strip() if re.fullmatch(r'"[^";/\\\n]*"', text) else text
    return Property(*parse_property(text), block, typed)


def _plain(text: str) -> str:
    text = text.strip()
    return unquoted(text) if re.fullmatch(_STRING, text) else text


def describe(node: Node, found: Property) -> None:
    """Add a property to a node, whose label or position it may be. XMLBIF has the same."""
    node.properties.append(found)
    if found.key.lower() == "label":
        node.label = found.value
    elif found.key.lower() == "position":
        node.position = point(found.value)


def _declare(draft: Draft, block: Block) -> None:
    node = Node(subject(block)[0], (), start(block.children[0]))
    for token in block.children[1:-1]:
        if token.type == "PROPERTY":
            describe(node, _property(token))
        elif node.states:
            draft.fault(start(token), f"{node.name} has a second 'type'; keep one")
        else:
            head, _, states = token[: token.rindex("}")].partition("{")
            promised = head.partition("[")[2].partition("]")[0]
            node.states = tuple(_states(states, int(promised)) if promised else names(states))
            draft.check_count(node, promised, start(token))
    draft.declare(node)


def _define(draft: Draft, block: Block) -> None:
    scope, (header, *statements, _) = subject(block), block.children
    if not scope:
        draft.fault(start(header), "name the variable that this table is for")
    elif family := draft.family(scope[0], scope[1:], start(header)):
        if len(statements) == 1 and statements[0].type == "ROWS" and family.parents:
            states = [parent.states for parent in family.parents]
            if rows.fill_tidy(family, statements[0], start(statements[0]), states, ")"):
                return
        _fill(draft, family, statements)


def _fill(draft: Draft, family: Family, statements: list[Token]) -> None:
    name = family.child.name
    kinds: dict[str, list[Token]] = {"ROWS": [], "TABLE": [], "DEFAULT": [], "PROPERTY": []}
    for token in statements:
        kinds[token.type].append(token)
    runs, tables, defaults, properties = kinds.values()
    found = {start(token): _property(token, "table") for token in properties}
    noisy = [at for at, each in found.items() if str(each).lower() == "function = max"]
    family.child.properties += (each for at, each in found.items() if at not in noisy)
    if noisy:
        draft.table_fault(name, noisy[0], f"the rows of {name} {NOISY}")
    elif len(defaults) > 1 or (tables and len(runs + tables + defaults) > 1):
        problem = "takes one 'table', or rows with at most one 'default'; remove the rest"
        draft.table_fault(name, family.at, f"{name} {problem}")
    elif tables:
        text = tables[0][len("table") : -1]
        rows.fill_flat(draft, family, text, start(tables[0]), child_slowest=True)
    elif runs or defaults:
        default = (Row((), each[len("default") : -1], start(each)) for each in defaults)
        rows.fill_keyed(draft, family, _keyed(family, runs), next(default, None))


def _keyed(family: Family, runs: list[Token]) -> list[Row]:
    spaced = any(" " in state for parent in family.parents for state in parent.states)
    key = partial(_states, size=len(family.parents)) if spaced else names
    return [
        Row(key(row[1]), row[2], start(run) + row.start())
        for run in runs
        for row in re.finditer(rf'\(((?:[^)"]++|{_STRING})*+)\)([^;]*+);', run)
    ]

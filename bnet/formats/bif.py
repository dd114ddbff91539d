"""BIF, bnet's own format. `grammars/bif.lark` gives its syntax, and this module its meaning.

It is written in the dialect of the bnlearn repository, which most tools read.
"""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, islice, product
from typing import Literal, TypeAlias

from lark import Token

from bnet.formats import comments, rows
from bnet.formats.comments import Anchor
from bnet.formats.draft import Declaration, Draft, Family, Instance
from bnet.formats.rows import KeyedRow
from bnet.formats.syntax import Syntax, point, start
from bnet.formats.writer import Writer, coordinates
from bnet.model.annotations import Comment, Property
from bnet.model.cpd import CPD
from bnet.model.network import Network
from bnet.model.variable import Variable
from bnet.source import Phrase
from bnet.text import quoted, repeated, unquoted

# An escaped quote opens no string, or each of a run of them would be followed to the line's end.
_STRING = r'"(?<!\\")(?:[^"\\\n]|\\.)*+"'

SYNTAX = Syntax(
    "bif",
    {
        "TYPE": "'type discrete { yes, no };', 'type continuous;', a property or '}'",
        "ROWS": "a row such as '(yes, no) 0.9, 0.1;', 'table', 'formula', 'noisy-or' or '}'",
        "VARIABLE": "a 'variable', 'probability', 'decision' or 'utility' block",
        "END": "a property or '}'",
        "variable": "'variable Name {'; a name with spaces needs double quotes",
        "instance": "'instance name : \"file.bif\" ( Input = Variable );'",
        "probability": "'probability ( Child | Parent1, Parent2 ) {'",
        "decision": "'decision ( Choice | Known1, Known2 ) { }'",
        "utility": "'utility ( Name | Parent1, Parent2 ) {'",
    },
    _STRING,
)
NOISY = "are noisy-MAX parameters, not probabilities; export the network with full tables"
Statement: TypeAlias = tuple[Hashable, str]  # which line of its block it is, and its text

_TABLE_BLOCKS = "probability", "decision", "utility"
_WITHIN = "within a rule"  # the line of a comment that stays in the rule's own text
_INSTANCE = re.compile(rf"(?is)instance\s+([^\s:]+)\s*:\s*({_STRING}|[^\s;(]+)\s*(?:\((.*)\))?\s*;")
_TIME = re.compile(r"\[[A-Za-z]\]")
_DELAY = re.compile(r"\[t\s*([-+])\s*([0-9]+)\]")
_BARE = re.compile(r'(?!.*/[/*])[^\s,;|(){}"]+')


def read(draft: Draft) -> None:
    blocks = SYNTAX.parse(draft)
    for block in blocks:
        if block.data == "network":
            draft.name = " ".join(subject(block))
            draft.properties += map(_property, block.children[1:-1])
        elif block.data == "variable":
            _declare(draft, block)
    for block in (block for block in blocks if block.data == "utility"):
        _declare_utility(draft, block)
    if _TIME.search(draft.source.text):
        from bnet.formats.dynamic import declare_slices

        tables = (block for block in blocks if block.data in _TABLE_BLOCKS)
        declare_slices(draft, ((n, start(x.children[0])) for x in tables for n in subject(x)))
    if instances := [block.children[0] for block in blocks if block.data == "instance"]:
        from bnet.formats import modules

        for token in instances:
            modules.instantiate(draft, _instance(draft, token))
        modules.check_bindings(draft)
    for block in blocks:
        if block.data == "probability":
            define(draft, block)
        elif block.data in ("decision", "utility") and (family := _family(draft, block)):
            (_define_utility if block.data == "utility" else _define_decision)(draft, family, block)
    if draft.raw_comments:
        comments.attach(draft, _anchors(draft, blocks))


def _anchors(draft: Draft, blocks: list[Phrase]) -> Iterator[Anchor]:
    """The lines that a comment may belong to. Those inside a block only if it has any."""
    for block in blocks:
        if block.data == "instance":
            [token] = block.children
            yield Anchor(start(token), "", line=f"instance {_INSTANCE.split(token)[1]}")
            continue
        kind, (head, *statements, end) = block
        owner = "" if kind == "network" else "".join(subject(block)[:1])
        first, last = comments.span(start(head), start(end), owner, kind in _TABLE_BLOCKS)
        yield from (first, last)
        if not draft.raw_comments[comments.between(draft, first.at, last.at)]:
            continue
        types = (token for token in statements if token.type == "TYPE")
        yield from (first._replace(at=start(token), line="type") for token in types)
        for number, token in enumerate(t for t in statements if t.type == "PROPERTY"):
            yield first._replace(at=start(token), line=number)
        family = draft.families.get(owner)
        for number, token in enumerate(_rule(statements) if family and family.typed else ()):
            at, stop = start(token), start(token) + len(token.rstrip())
            yield from (first._replace(at=each, line=f"rule {number}") for each in (at, stop))
            yield from (first._replace(at=each, line=_WITHIN) for each in (at + 1, stop - 1))
        if kind == "probability" and family and family.locate and not family.typed:
            offsets = {family.locate(row): row for row in reversed(range(family.height))}
            yield from (first._replace(at=at, line=family.setting(r)) for at, r in offsets.items())


def subject(block: Phrase) -> list[str]:
    """The names between a block's keyword and its brace."""
    text = block.children[0][len(block.data) :].rstrip()[:-1].strip()
    text = _DELAY.sub(r"[t\1\2]", text) if "[t " in text and '"' not in text else text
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


def describe(node: Declaration, found: Property) -> None:
    """Add a property to a node, whose label or position it may be. XMLBIF has the same."""
    node.properties.append(found)
    if found.key.lower() == "label":
        node.label = found.value
    elif found.key.lower() == "position":
        node.position = point(found.value)


def _declare(draft: Draft, block: Phrase) -> None:
    node = Declaration(subject(block)[0], (), start(block.children[0]))
    for token in block.children[1:-1]:
        if token.type == "PROPERTY":
            describe(node, _property(token))
        elif node.states or node.kind:
            draft.fault(start(token), f"{node.name} has a second 'type'; keep one")
        elif "{" not in token:
            node.kind = "continuous"
        else:
            head, _, states = token[: token.rindex("}")].partition("{")
            promised = head.partition("[")[2].partition("]")[0]
            node.states = tuple(_states(states, int(promised)) if promised else names(states))
            draft.check_count(node, promised, start(token))
    draft.declare(node)


def _instance(draft: Draft, token: Token) -> Instance:
    _, name, path, text, _ = _INSTANCE.split(token)
    instance = Instance(name, unquoted(path), start(token), {})
    words = re.findall(rf'{_STRING}|[^\s,|"=]+|=', text or "")
    roots, signs, actuals = words[::3], words[1::3], words[2::3]
    if len(words) % 3 or {*signs} - {"="}:
        draft.fault(start(token), f"write the inputs of {name} as ( Input = Variable, ... )")
    elif twice := repeated(map(unquoted, roots)):
        draft.fault(start(token), f"the instance {name} binds {twice} twice; keep one")
    else:
        instance.bindings = dict(zip(map(unquoted, roots), map(unquoted, actuals), strict=True))
    return instance


def _rule(statements: list[Token]) -> list[Token]:
    return [token for token in statements if token.type != "PROPERTY"]


def _as_typed(draft: Draft, token: Token) -> str:
    """A statement with its comments, its further lines moved along with the first to column 3."""
    text, at = draft.source.text, start(token)
    first, *rest = text[at : at + len(token.rstrip())].split("\n")
    column = at - text.rfind("\n", 0, at) - 1 if rest else 0
    indents = (max(2, len(line) - len(line.lstrip()) - column + 2) for line in rest)
    moved = (" " * indent + line.lstrip() for indent, line in zip(indents, rest, strict=True))
    return "\n".join(line.rstrip() for line in (first, *moved))


def _declare_utility(draft: Draft, block: Phrase) -> None:
    node = Declaration("".join(subject(block)[:1]), (), start(block.children[0]), kind="utility")
    for token in (token for token in block.children if token.type == "PROPERTY"):
        describe(node, _property(token))
    if node.name in draft.nodes and draft.nodes[node.name].kind != "utility":
        problem = "a utility has a name of its own and no states: 'utility ( Name | Parents ) {'"
        draft.fault(node.at, f"{node.name} is also a variable; {problem}", node.name)
    elif node.name:
        draft.declare(node)


def _family(draft: Draft, block: Phrase) -> Family | None:
    scope, at = subject(block), start(block.children[0])
    if not scope:
        draft.fault(at, f"name the {block.data}, as in '{block.data} ( Name | Parent ) {{'")
    elif scope[0] not in draft.invalid:
        return draft.family(scope[0], scope[1:], at, compact=block.data == "decision")
    return None


def _define_decision(draft: Draft, family: Family, block: Phrase) -> None:
    if not family.child.states:
        draft.fault(family.at, f"a decision needs options, and {family.child.name} is continuous")
    family.child.kind = "decision"
    family.child.properties += (_property(token, "table") for token in block.children[1:-1])


def _define_utility(draft: Draft, family: Family, block: Phrase) -> None:
    from bnet.formats import decisions

    rule, name = _rule(block.children[1:-1]), family.child.name
    runs, others = ([t for t in rule if (t.type == "ROWS") == rows] for rows in (True, False))
    if not rule or len(others) > 1 or (runs and others and others[0].type != "DEFAULT"):
        problem = "takes rows with at most one 'default', or one 'table', or one 'formula'"
        draft.table_fault(name, family.at, f"the utility {name} {problem}")
        return
    keyword = others[0].type if others else ""
    text, at = (others[0][len(keyword) : -1], start(others[0])) if others else ("", 0)
    if keyword == "FORMULA":
        decisions.fill_formula(draft, family, text, at + len(keyword))
    elif keyword == "TABLE":
        decisions.fill_flat(draft, family, text, at)
    else:
        default = KeyedRow((), text, at) if others else None
        decisions.fill_keyed(draft, family, _keyed(family, runs), default)
    family.typed = {f"rule {n}": _as_typed(draft, token) for n, token in enumerate(rule)}


def define(draft: Draft, block: Phrase) -> None:
    scope, (header, *statements, _) = subject(block), block.children
    if not scope:
        draft.fault(start(header), "name the variable that this table is for")
        return
    rule = _rule(statements)
    plain = any(t.type in ("ROWS", "TABLE", "DEFAULT") for t in rule) and "*" not in "".join(rule)
    if family := draft.family(scope[0], scope[1:], start(header), compact=not plain):
        only_rows = plain and len(statements) == 1 and statements[0].type == "ROWS"
        if only_rows and family.parents and family.child.states:
            states = [parent.states for parent in family.parents]
            if rows.fill_tidy(family, statements[0], start(statements[0]), states, ")"):
                return
        _fill(draft, family, statements, plain)
        if family.gate:
            family.typed = {f"rule {n}": _as_typed(draft, token) for n, token in enumerate(rule)}


def _fill(draft: Draft, family: Family, statements: list[Token], counted: bool) -> None:
    name = family.child.name
    kinds: dict[str, list[Token]] = {"ROWS": [], "TABLE": [], "DEFAULT": [], "PROPERTY": []}
    for token in statements:
        kinds.setdefault(token.type, []).append(token)
    runs, tables, defaults, properties, *gates = kinds.values()
    found = {start(token): _property(token, "table") for token in properties}
    noisy = [at for at, each in found.items() if str(each).lower() == "function = max"]
    family.child.properties += (each for at, each in found.items() if at not in noisy)
    if noisy:
        draft.table_fault(name, noisy[0], f"the rows of {name} {NOISY}")
    elif family.child.kind == "continuous":
        _fill_normal(draft, family, runs, [t for t in _rule(statements) if t.type != "ROWS"])
    elif "NORMAL" in kinds:
        problem = "has states, so it takes probabilities; for a normal, declare 'type continuous;'"
        draft.table_fault(name, family.at, f"{name} {problem}")
    elif gates and len(_rule(statements)) > 1:
        draft.table_fault(name, family.at, f"{name} takes one formula, one gate or rows; keep one")
    elif gates:
        from bnet.formats.gates import fill_rule

        fill_rule(draft, family, gates[0][0], start(gates[0][0]))
    elif len(defaults) > 1 or (tables and len(runs + tables + defaults) > 1):
        problem = "takes one 'table', or rows with at most one 'default'; remove the rest"
        draft.table_fault(name, family.at, f"{name} {problem}")
    elif tables:
        text = tables[0][len("table") : -1]
        rows.fill_flat(draft, family, text, start(tables[0]), child_slowest=True)
    elif runs or defaults:
        default = (KeyedRow((), each[len("default") : -1], start(each)) for each in defaults)
        keyed = _keyed(family, runs)
        pairs = (pair for row in keyed for pair in zip(row.key, family.parents, strict=False))
        if not counted and any(word == "*" and word not in each.states for word, each in pairs):
            from bnet.formats.gates import fill_rules

            fill_rules(draft, family, keyed, next(default, None))
        else:  # any * is a state's own name
            draft.count_entries(family.at, name, 0 if counted else family.entries)
            rows.fill_keyed(draft, family, keyed, next(default, None))


def _fill_normal(draft: Draft, family: Family, runs: list[Token], others: list[Token]) -> None:
    from bnet.formats.gaussians import fill_keyed

    if others[1:]:
        draft.table_fault(family.child.name, start(others[1]), "this is a second default; keep one")
    elif runs or others:
        skips = (len(each.type) * (each.type in ("TABLE", "DEFAULT")) for each in others)
        defaults = (KeyedRow((), x[n:-1], start(x)) for x, n in zip(others, skips, strict=True))
        fill_keyed(draft, family, _keyed(family, runs), next(defaults, None))


def _keyed(family: Family, runs: list[Token]) -> list[KeyedRow]:
    spaced = any(" " in state for parent in family.parents for state in parent.states)
    key = partial(_states, size=len(family.parents)) if spaced else names
    return [
        KeyedRow(key(row[1]), row[2], start(run) + row.start())
        for run in runs
        for row in re.finditer(rf'\(((?:[^)"]++|{_STRING})*+)\)([^;]*+);', run)
    ]


def write(writer: Writer) -> Iterator[str]:
    network, draft = writer.network, writer.draft
    spelt_names = {old: _spelt(new) for old, new in writer.names(_one_line).items()}
    states = {name: list(map(_spelt, each)) for name, each in writer.states(_one_line).items()}
    title = _spelt(_one_line(network.name) or "unknown")
    lines = {"after", *(f"instance {each.name}" for each in writer.instances)}
    heading = [each for each in network.comments if each.line not in lines]
    properties = enumerate(map(_property_text, network.properties))
    yield from _block(f"network {title}", properties, heading)
    own = writer.own
    yield from [""] if own else []
    declared = (network[name] for name in own if name not in writer.numbered)
    for each in (each for each in declared if each.kind != "utility"):
        comments = [comment for comment in each.comments if comment.block == "declaration"]
        statements: Iterable[Statement] = _declaration(each, states[each.name])
        yield from _block(f"variable {spelt_names[each.name]}", statements, comments)
    yield from ["", *_instances(writer)] if writer.instances else []
    for each in map(network.__getitem__, dict.fromkeys([*(draft.families if draft else ()), *own])):
        parents = ", ".join(spelt_names[parent] for parent in each.parents)
        kind = each.kind.replace("chance", "probability")
        head = f"{kind} ( {spelt_names[each.name]}{f' | {parents}' if parents else ''} )"
        alone = kind == "utility" or each.name in writer.numbered
        comments = [x for x in each.comments if x.block == "table" or alone]
        texts = (_property_text(p) for p in each.properties if p.block == "table")
        statements = enumerate(texts)
        if kind == "utility":  # its one block is its declaration too
            own_properties = tuple(replace(p, block="declaration") for p in each.properties)
            statements = islice(_declaration(replace(each, properties=own_properties), ()), 1, None)
        family = draft.families.get(each.name) if draft else None
        body: Iterable[Statement]
        if kind == "decision":
            body = ()
        elif each.states and each.name not in writer.compact:
            body = _table(writer, each, states, bool(comments))
        elif family and family.typed:
            body = family.typed.items()
            comments = [comment for comment in comments if comment.line != _WITHIN]
        else:
            body = [*_gate(network, each.name)] or _table(writer, each, states, bool(comments))
        yield ""
        yield from _block(head, chain(statements, body), comments)
    if closing := [each for each in network.comments if each.line == "after"]:
        yield from ["", *_commented("", closing)[:-1]]


def has_rule(cpd: CPD) -> bool:
    from bnet.model.gates import Deterministic, Gate

    return cpd.kind == "utility" or (isinstance(cpd, Gate) and not isinstance(cpd, Deterministic))


def _instances(writer: Writer) -> Iterator[str]:
    comments = defaultdict(list)
    for comment in writer.network.comments:
        comments[comment.line].append(comment)
    for each in writer.instances:
        inputs = ", ".join(" = ".join(map(_input, pair)) for pair in each.bindings.items())
        text = f"instance {each.name} : {quoted(writer.module_path(each))}"
        yield from _commented(
            f"{text}{f' ( {inputs} )' * bool(inputs)};", comments[f"instance {each.name}"]
        )


def _input(name: str) -> str:
    return quoted(name) if "=" in name else _spelt(name)


def _gate(network: Network, name: str) -> Iterator[Statement]:
    from bnet.formats.gates import rule_of

    for number, text in enumerate(rule_of(network, name)):
        yield f"rule {number}", _one_line(text)


def _one_line(text: str) -> str:
    """In quotes, BIF holds any text but a line's end."""
    return re.sub("[\n\r\ud800-\udfff]", " ", text)


def _spelt(name: str) -> str:
    return name if _BARE.fullmatch(name) else quoted(name)


def _block(head: str, statements: Iterable[Statement], comments: list[Comment]) -> Iterator[str]:
    """A block with its comments. One whose line is no longer there goes above the block."""
    body = {line: f"  {text}" for line, text in statements} | {"end": "}"}
    placed: dict[Hashable, list[Comment]] = defaultdict(list)
    for each in comments:
        line: Hashable = frozenset(each.line) if isinstance(each.line, tuple) else each.line
        if line in body or line == "head":
            placed[line].append(each)
        else:
            placed["head"].append(Comment(str(each)))
    yield from _commented(f"{head} {{", placed["head"])
    for line, text in body.items():
        yield from _commented(text, placed[line], "  ") if line in placed else [text]


def _commented(line: str, comments: list[Comment], indent: str = "") -> list[str]:
    """A line below its comments, or with one beside it."""
    above = comments
    if len(beside := [each for each in comments if each.beside]) == 1:
        above = [each for each in comments if not each.beside]
        line = f"{line}  {_comment(beside[0], indent)}"
    return [*(indent + _comment(each, indent) + "\n" * each.spaced for each in above), line]


def _comment(comment: Comment, indent: str) -> str:
    lines = (f"// {_one_line(line)}".rstrip() for line in re.split(r"\r\n?|\n", comment.text))
    return comment.typed or f"\n{indent}".join(lines)


def _property_text(each: Property) -> str:
    """Other programs need a key."""
    if each.typed:
        return f"property {each.typed};"
    key = re.sub(r"^\W|[^\w.-]+", "_", each.key or "note")
    return f"property {key} = {quoted(_one_line(each.value))};"


def _declaration(variable: Variable, states: Sequence[str]) -> Iterator[Statement]:
    """The label and the position keep their place and spelling, unless they were changed."""
    kind = f"discrete [ {len(states)} ] {{ {', '.join(states)} }}" if states else "continuous"
    yield "type", f"type {kind};"
    display = {}
    if variable.label:
        display["label"] = _property_text(Property("label", variable.label))
    if variable.position:
        display["position"] = f"property position = {coordinates(variable.position)};"
    for number, each in enumerate(p for p in variable.properties if p.block == "declaration"):
        key = each.key.lower()
        current = {"label": variable.label, "position": variable.position}.get(key)
        unchanged = current == (point(each.value) if key == "position" else each.value)
        if not each.is_display or (unchanged and (each.typed or key not in display)):
            display.pop(key, None)
            yield number, _property_text(each)
        elif key in display:
            yield number, display.pop(key)
    yield from display.items()


def _table(
    writer: Writer, variable: Variable, states: Mapping[str, Sequence[str]], keyed: bool
) -> Iterator[Statement]:
    """The rows. If `keyed`, a row goes by its setting, so that comments find it."""
    parents, rows = variable.parents, writer.rows(variable, ", ")
    settings = writer.network.settings(parents)
    keys = product(*map(states.__getitem__, parents))
    for setting, spelt, text in zip(settings, keys, rows, strict=True):
        line = frozenset(zip(parents, setting, strict=True)) if keyed else setting
        yield line, f"({', '.join(spelt)}) {text};" if spelt else f"table {text};"

"""Hugin NET. `grammars/net.lark` gives its syntax, and this module its meaning."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from lark import Token

from bnet.formats import comments, rows, syntax
from bnet.formats.bif import NOISY
from bnet.formats.draft import Declaration, Draft, Family, Instance, UnreadableError, intervals
from bnet.formats.syntax import STRING, Field, Fields, Syntax, start
from bnet.formats.writer import Writer, identifier, keyed, one_line, prose
from bnet.model.annotations import VALUES, Comment
from bnet.model.network import Network
from bnet.model.variable import Variable
from bnet.source import Phrase
from bnet.text import quoted, repeated

_SYNTAX = Syntax(
    "net",
    {
        "ATTRIBUTES": "an attribute such as 'states = (\"yes\" \"no\");', or '}'",
        "END": "an attribute that ends in ';', or '}'",
        "NODE": "a 'node' or 'potential' block",
    },
)
_CLASS_SYNTAX = Syntax(
    "net",
    {
        "INSTANCE": "an attribute, a 'node', 'instance' or 'potential' block, or '}'",
        "$END": "nothing more: give each class a file of its own, named Class.oobn",
    }
    | dict(_SYNTAX.expected),
    resumes=False,
)
_CLONE = re.compile(r"(?i)temporal\s+(\S+?)\s*:\s*([^\s{]+)")
_PAIR = re.compile(r"(\w++)\s*+=\s*+(\w++)")
_ATTRIBUTE = re.compile(rf'([^\s=]++)\s*+=((?:[^;"]++|{STRING}|;(?=[-0-9]))*+);')
_WANTED = {"name", "software", "label", "position", "states", "subtype", "state_values"}
_WANTED |= {"data", "model_data", "function", "hr_desc"}
# What Hugin and SamIam keep for themselves. Any other attribute that holds text is the user's.
_SETTING = re.compile(
    r"(?i)HR_|HRUNTIME_|DSLx|jengine|(ID|diagnosistype|excludepolicy|is(decision|map)variable)$"
)
_SOUND_AGRUM = (1, 9)  # some versions before it ran the first parent fastest
_KEYWORDS = {"net", "class", "node", "discrete", "continuous", "decision", "utility", "function"}
_KEYWORDS |= {"instance", "temporal", "potential", "data", "states"}
_ATTRIBUTES = {"name", "label", "position", "subtype", "state_values", "node_size", "software"}
_ATTRIBUTES |= {"hr_desc", "model_data", "model_nodes", "experience", "fading"}


def read(draft: Draft) -> None:
    if found := re.match(r"(?:\s|//.*)*+(net)\s+\w+\s*\{", draft.source.text):
        problem = "this is GeNIe's early DSL format; save the network as XDSL, or from aGrUM as BIF"
        raise UnreadableError(found.start(1), problem)
    draft.weights = set()
    anchors: list[comments.Anchor] = []
    tables: list[tuple[Family, int, int]] = []
    software, clones = "", dict[str, str]()
    for kind, (head, *runs, end) in _blocks(draft):
        others: list[tuple[str, str]] = []
        attributes = syntax.fields(draft, runs, _ATTRIBUTE, _WANTED, others)
        node = None
        if kind == "net":
            draft.name = attributes["name"].words() or draft.name
            software = attributes["software"].words()
        elif kind == "node" and (clone := _CLONE.match(head)):
            node = _declare_clone(draft, clone[1], clone[2], start(head), clones)
        elif kind == "node":
            node = _declare(draft, head, attributes)
        elif family := _define(draft, head, attributes):
            node = family.child
            tables.append((family, attributes["data"].at or start(end), start(end)))
        own = [(k, v) for k, v in others if v.lstrip()[:1] == '"' and not _SETTING.match(k)]
        draft.has_settings |= len(own) < len(others)
        own = [(VALUES if key.lower() == _attribute(VALUES) else key, value) for key, value in own]
        (node or draft).properties.extend(syntax.properties(own, kind == "potential"))
        (node or draft).comments.extend(syntax.description(attributes["hr_desc"]))
        owner = node.name if node else ""
        anchors += comments.span(start(head), start(end), owner, kind == "potential")
    comments.drop_row_labels(draft, tables)
    comments.attach(draft, anchors)
    if clones and not draft.refused:
        from bnet.formats.dynamic import from_clones

        from_clones(draft, clones)
    version = tuple(map(int, re.findall(r"[0-9]{1,9}", software)))
    if "agrum" in software.lower() and version < _SOUND_AGRUM:
        rows.settle_order(draft, f"this file is from an early aGrUM ({software})")


def _blocks(draft: Draft) -> Iterator[Phrase]:
    """The blocks of the net and the nodes, and then, with any instances read, the potentials."""
    is_class = re.match(r"(?i)(?:\s|%.*)*+class\s", draft.source.text)
    blocks = (_CLASS_SYNTAX if is_class else _SYNTAX).parse(draft)
    if blocks and blocks[0].data == "class":  # its own attributes are what a net block has
        parts = blocks[0].children
        draft.name = parts[0].partition("{")[0].split()[1]
        blocks = [Phrase("net", [part for part in parts if isinstance(part, Token)])]
        blocks += (part for part in parts if isinstance(part, Phrase))
    own = (block for block in blocks if block.data in ("net", "node"))
    yield from sorted(own, key=lambda block: bool(_CLONE.match(block.children[0])))
    if instances := [block.children for block in blocks if block.data == "instance"]:
        from bnet.formats import modules

        if any(_CLONE.match(block.children[0]) for block in blocks):
            problem = "bnet does not read instances beside temporal clones; expand them in Hugin"
            raise UnreadableError(start(instances[0][0]), problem)
        for head, *runs, _ in instances:
            modules.instantiate(draft, instance := _instance(draft, head))
            said = syntax.fields(draft, runs, _ATTRIBUTE, ("label", "hr_desc"))
            texts = (
                text for each in said.values() if (text := each.prose()) not in ("", instance.name)
            )
            draft.comments += (Comment(f"{instance.name}: {text}") for text in texts)
        modules.check_bindings(draft)
    yield from (block for block in blocks if block.data == "potential")


def _instance(draft: Draft, head: Token) -> Instance:
    """`instance i : Class (Input = actual, ...; alias = Output, ...)`, with Class.oobn beside."""
    (_, name, kind), lists = re.findall(r"\w+", head)[:3], head.partition("(")[2].partition(")")[0]
    inputs, outputs = (_PAIR.findall(each) for each in lists.partition(";")[::2])
    if _PAIR.sub("", lists).replace(";", "", 1).strip(", \t\n"):
        draft.fault(start(head), f"write the lists of {name} as (Input = Node; Alias = Output)")
    elif twice := repeated(root for root, _ in inputs):
        draft.fault(start(head), f"the instance {name} binds {twice} twice; keep one")
    for alias, output in outputs:
        if alias in draft.nodes or alias in draft.aliases:
            draft.fault(start(head), f"{alias} is declared twice; remove or rename one")
        draft.aliases[alias] = f"{name}.{output}"
    return Instance(name, f"{kind}.oobn", start(head), dict(inputs))


def _declare(draft: Draft, head: Token, attributes: Fields) -> Declaration | None:
    *words, name = re.split(r"\{|\s:|:\s", head)[0].split()
    kind = " ".join(word for word in map(str.lower, words) if word not in ("discrete", "node"))
    if kind not in ("", "decision", "utility", "continuous"):
        draft.refuse(name, kind, start(head))
        return None
    node = Declaration(name, tuple(attributes["states"].items()), start(head), kind=kind)
    if kind == "continuous" and node.states:
        draft.fault(node.at, f"{name} is continuous, so it has no states; remove them")
    values = _values(attributes)
    node.name_states(len(node.states or values), node.states, values)
    if (subtype := attributes["subtype"].words().lower()) not in ("label", "boolean"):
        node.give_values(attributes["state_values"].items(), bounds=subtype == "interval")
    if (label := attributes["label"].words()) != name:
        node.label = label
    node.position = syntax.point(attributes["position"].text)
    draft.declare(node)
    return node


def _declare_clone(
    draft: Draft, name: str, original: str, at: int, clones: dict[str, str]
) -> Declaration | None:
    like = draft.nodes.get(original)
    if (
        like is None
        or like.kind not in ("", "continuous")
        or original in clones
        or original in clones.values()
    ):
        draft.refuse(name, "temporal", at)
        return None
    clones[name], values = original, [each for each in like.properties if each.gives_values]
    draft.declare(node := replace(like, name=name, at=at, comments=[], properties=values))
    return node


def _values(attributes: Fields) -> list[str]:
    subtype = attributes["subtype"].words().lower()
    values = attributes["state_values"].items()
    if subtype == "boolean":
        return ["false", "true"]
    return intervals(values) if subtype == "interval" else values


def _define(draft: Draft, head: Token, attributes: Fields) -> Family | None:
    before, _, after = head[head.index("(") + 1 : head.index(")")].partition("|")
    children = before.split()
    if len(children) != 1:
        problem = "a potential needs one variable before the bar, as in (Child | Parent1 Parent2)"
        draft.fault(start(head), problem, children[0] if children else "")
        return None
    if family := draft.family(children[0], after.split(), start(head)):
        if family.child.kind == "decision":
            draft.has_settings |= "data" in attributes  # a first policy, which solving replaces
        elif family.child.kind == "continuous":
            if data := attributes.get("data"):
                from bnet.formats.gaussians import fill_hugin

                fill_hugin(draft, family, data.text, data.at)
        elif family.child.kind and ("data" in attributes or "model_data" not in attributes):
            _fill_utility(draft, family, attributes.get("data"))
        elif function := attributes.get("function"):
            draft.table_fault(children[0], function.at, f"the rows of {children[0]} {NOISY}")
        elif data := attributes.get("data"):
            rows.fill_flat(draft, family, data.flat(), data.at)
        elif model := attributes.get("model_data"):
            problem = "has expressions but no table; in Hugin, generate the tables and save again"
            draft.table_fault(children[0], model.at, f"{children[0]} {problem}")
        else:
            draft.fill_uniform(family)
    return family


def _fill_utility(draft: Draft, family: Family, data: Field | None) -> None:
    from bnet.formats import decisions

    if data:
        decisions.fill_flat(draft, family, data.flat(), data.at)
    else:
        decisions.fill_zeros(draft, family)


def write(writer: Writer) -> Iterator[str]:
    network = writer.network
    names, states = writer.names(_spelt), writer.states(one_line)
    positions = writer.whole_positions()
    yield from ["net", "{"]
    if network.name:
        yield f"    name = {quoted(one_line(network.name))};"
    yield from [*_annotations(network), "}"]
    for name, variable in network.variables.items():
        kind = variable.kind.replace("chance", "node") if variable.states else "continuous node"
        yield from ["", f"{kind} {names[name]}", "{"]
        if label := variable.label or (name if name != names[name] else ""):
            yield f"    label = {quoted(one_line(label))};"
        if name in positions:
            yield "    position = ({} {});".format(*positions[name])
        if kind in ("node", "decision"):
            yield f"    states = ({' '.join(map(quoted, states[name]))});"
        numbers = _numbers(variable)
        yield from [*numbers, *_annotations(variable, has_values=bool(numbers)), "}"]
    for name, variable in network.variables.items():
        given = "".join(f" {names[parent]}" for parent in variable.parents)
        yield from ["", f"potential ({names[name]}{' |' if given else ''}{given})", "{"]
        yield from (
            ["}"] if variable.cpd.kind == "decision" else [_data(writer, variable, names), "}"]
        )


def _data(writer: Writer, variable: Variable, names: Mapping[str, str]) -> str:
    if not variable.states:
        from bnet.formats.gaussians import hugin_data

        return f"    data = {hugin_data(writer.network, variable.name, names)};"
    sizes, texts = [writer.network.sizes[x] for x in variable.parents], writer.rows(variable)
    if variable.cpd.kind == "utility" and sizes:  # its last parent takes the place of states
        texts = [*map(" ".join, zip(*[iter(texts)] * sizes.pop(), strict=True))]
    data = "\n           ".join(_nested(texts, sizes))
    data = re.sub(r"([0-9]+)(\.[0-9]+)?[eE]-0*(?=[0-9])", _as_samiam_writes, data)
    return f"    data = {data};"


def _numbers(variable: Variable) -> list[str]:
    """The values that a file gave the states, if they rise as Hugin demands."""
    spans = [*filter(None, variable.scale.intervals)] if variable.state_values else []
    points = all(each.low == each.high for each in spans)
    ends = [each.low for each in spans] + [each.high for each in spans[-1:] if not points]
    joined = all(a.high == b.low and b.has_low for a, b in pairwise(spans))
    if not (spans and (points or joined) and all(a < b for a, b in pairwise(ends))):
        return []
    values = " ".join(f"{end!r}".removesuffix(".0").replace("inf", "infinity") for end in ends)
    return [
        f"    subtype = {'number' if points else 'interval'};",
        f"    state_values = ({values});",
    ]


def _as_samiam_writes(number: re.Match[str]) -> str:
    """SamIam is strict about exponents, and reads at least its own: 1.0E-5."""
    return f"{number[1]}{number[2] or '.0'}E-"


def _annotations(owner: Network | Variable, has_values: bool = False) -> Iterator[str]:
    """aGrUM cannot read an escaped quote, and pgmpy takes `node` and a space for a declaration."""
    texts = [("HR_Desc", prose(owner.comments))] if owner.comments else []
    properties = (each for each in owner.properties if not (has_values and each.gives_values))
    texts += [(k, text.replace("\\", "\\\\")) for k, text in keyed(properties, _attribute)]
    legal = ((key, text.replace('"', "'").replace("node ", "node\\t")) for key, text in texts)
    return (f'    {key} = "{text}";' for key, text in legal)


def _attribute(key: str) -> str:
    key = f"user_{key}" if _SETTING.match(key) else key
    return f"{key}_" if key.lower() in _ATTRIBUTES else _spelt(key)


def _spelt(name: str) -> str:
    return f"{name}_" if name.lower() in _KEYWORDS else identifier(name, "A-Za-z_")


def _nested(rows: Sequence[str], sizes: Sequence[int]) -> Iterator[str]:
    """Rows in a pair of parentheses for each parent."""
    groups = [math.prod(sizes[i:]) for i in range(len(sizes))]
    for row, text in enumerate(rows):
        opened = sum(row % group == 0 for group in groups)
        closed = sum((row + 1) % group == 0 for group in groups)
        yield f"{'(' * opened:>{len(groups)}}({text}){')' * closed}"

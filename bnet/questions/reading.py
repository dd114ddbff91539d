"""What the terms of a question mean in a given network."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from bnet.errors import InputError
from bnet.model.network import Network
from bnet.model.question import (
    Finding,
    Independence,
    Question,
    setting_text,
    state_text,
    variable_text,
)
from bnet.model.variable import Variable
from bnet.questions.syntax import parse
from bnet.source import Phrase
from bnet.text import QUOTED, listing, repeated, underflows, unquoted

_SETTING = re.compile(rf"({QUOTED}|[^=\s]+)\s*=\s*(.+)", re.DOTALL)


_RANGE = re.compile(r"(?s)(.+)\[([0-9]{1,18})\.\.([0-9]{1,18})\]")
_LIKE_A_TERM = re.compile(rf"(?i){QUOTED}|(?<![\w.])(pr?|e)\[(?:[0-9]+\.\.)?([0-9]+)\]")
_CASES = str.lower, str.upper, str.capitalize


def parse_question(network: Network, text: str) -> Question:
    """Read a question such as `C | v,f,d`."""
    before, after = parse(unambiguous(network, text), "question").children
    everything = any(term.data == "everything" for term in before.children)
    if everything and len(before.children) > 1:
        raise InputError("* stands alone before the bar, as in '* | d'")
    targets, events = ((), ()) if everything else _split(_terms(network, before))
    for event in events:
        if event.kind != "is":
            raise InputError(f"{event} is a finding, so it goes after the bar: 'X | {event}'")
    conditions, findings = _split(_terms(network, after) if after else ())
    # do(X) with no state asks for each state in turn, as a variable after the bar does.
    controlled = tuple(each.variable for each in findings if not each.weights)
    conditions = tuple(dict.fromkeys(conditions + controlled))
    for name in (name for name in conditions if name in network.continuous):
        raise InputError(
            f"{name} is continuous, so after the bar it needs a value, as in {name}=2.5"
        )
    if both := [name for name in targets if name in conditions]:
        raise InputError(f"{both[0]} is on both sides of the bar; leave it out of one")
    findings = tuple(each for each in findings if each.weights)
    return Question(targets, events, conditions, findings, everything, controlled)


def one_number(network: Network, question: Question) -> Question:
    """The question, unless its answer is a table."""
    if question.everything:
        raise InputError(f"{question} is a table, not one number; name a variable and its state")
    if loose := question.targets + question.conditions:
        if loose[0] in network.continuous:
            raise InputError(
                f"{question} is a distribution, not one number; ask for its mean, as in "
                f"E[{loose[0]}], or for a range, as in P({loose[0]} > 0)"
            )
        example = Finding.of(network[loose[0]], 0)
        raise InputError(f"{question} is a table, not one number; name a state, as in {example}")
    return question


def parse_findings(network: Network, text: str) -> tuple[Finding, ...]:
    """Read findings such as `v, F, D=no`. Here a bare name is its true state."""
    if not text.strip():
        return ()
    return _split(_terms(network, parse(unambiguous(network, text), "terms"), stated=True))[1]


def parse_assignment(network: Network, text: str) -> tuple[Finding, ...]:
    """Read an event such as `Pr[G, S, ¬L]`, in which a bare name is its true state."""
    before, after = parse(unambiguous(network, text), "question").children
    events = _split(_terms(network, before, stated=True))[1]
    if after or any(event.kind != "is" for event in events):
        raise InputError("an entry of the joint table has no findings; ask that with bnet query")
    return events


def parse_names(network: Network, text: str) -> tuple[str, ...]:
    """Read a list of variables such as `A, b, "Age group"`."""
    return _names(network, parse(unambiguous(network, text), "names")) if text.strip() else ()


def parse_independence(network: Network, text: str, given: Iterable[str] = ()) -> Independence:
    """Read a question of d-separation such as `A ; B | F`, with more variables `given`."""
    tree = parse(unambiguous(network, text), "independence")
    left, right, after = (tuple(dict.fromkeys(_names(network, side))) for side in tree.children)
    if tree.data == "triple":
        right, after = after, right
    elif tree.children[1] is None:
        if len(left) > 2:
            example = f"{', '.join(left[:-1])} ; {left[-1]}"
            raise InputError(f"put ';' between the two sides, as in '{example}'")
        left, right = left[:1], left[1:]
    if not left:
        raise InputError("name a variable on the left, as in 'A ; B | F'")
    question = Independence(left, right, tuple(dict.fromkeys((*after, *given))))
    if twice := repeated([*question.left, *question.right, *question.given]):
        raise InputError(f"{twice} is in two parts of '{question}'; keep it in one")
    return question


def _names(network: Network, tree: Phrase | None) -> tuple[str, ...]:
    tokens = tree.children if tree else ()
    typed = (name for token in tokens if token for name in in_range(network, unquoted(token)))
    return tuple(network.find(name).name for name in typed)


def in_range(network: Network, typed: str) -> list[str]:
    """The names that `Rain[0..2]` stands for. Any other name stands for itself."""
    found = _RANGE.fullmatch(typed) if isinstance(typed, str) and typed[-1:] == "]" else None
    if not found or typed in network:
        return [typed]
    base, first, last = found[1], int(found[2]), int(found[3])
    if first > last:
        raise InputError(f"{typed} is empty; write {base}[{last}..{first}]")
    network.find(f"{base}[{last}]")
    return [f"{base}[{number}]" for number in range(first, last + 1)]


def unambiguous(network: Network, text: str) -> str:
    """With quotes around names such as E[0] and P[0], if the network has them."""

    def quote(found: re.Match[str]) -> str:
        declared = found[1] and any(f"{case(found[1])}[{found[2]}]" in network for case in _CASES)
        return f'"{found[0]}"' if declared else found[0]

    return _LIKE_A_TERM.sub(quote, text) if "[" in text else text


def _split(terms: Iterable[str | Finding]) -> tuple[tuple[str, ...], tuple[Finding, ...]]:
    variables: dict[str, None] = {}
    findings: list[Finding] = []
    for term in terms:
        if isinstance(term, str):
            variables[term] = None
        else:
            findings.append(term)
    return tuple(variables), tuple(findings)


def _terms(network: Network, terms: Phrase, stated: bool = False) -> Iterator[str | Finding]:
    """Each term as a variable's name or a finding; always a finding if `stated`."""
    for term in terms.children:
        kind, parts = term.data, term.children
        if kind == "everything":
            raise InputError("* can only be asked for, before the bar, as in '* | d'")
        if kind == "do":
            yield from map(_intervention, _terms(network, _no_nesting(parts[0]), stated))
            continue
        if kind == "equal":
            parts = _SETTING.findall(parts[0])[0]
        name, *rest = parts[::-1] if kind == "signed" else parts
        for typed in in_range(network, unquoted(name)):
            if kind == "plain":
                yield _plain(network, typed, stated)
            else:
                yield _finding(network.find(typed), kind, rest)


def _finding(variable: Variable, kind: str, parts: Sequence[Any]) -> Finding:
    """From what a term has beside its variable."""
    if kind == "equal":
        return Finding.at(variable, unquoted(parts[0]))
    if kind == "signed":
        return _truth(variable, parts[0] == "+")
    if kind in ("compared", "between"):
        return _range_finding(variable, *parts)
    if kind in ("likelihood", "belief"):
        entries = [(unquoted(each.children[0]), each.children[1]) for each in parts]
        return soft_finding(variable, kind, entries)
    return set_finding(variable, kind, [variable.state(unquoted(each)) for each in parts])


def _plain(network: Network, typed: str, stated: bool) -> str | Finding:
    try:
        variable = network.find(typed)
    except InputError:
        if meant := [setting_text(each.name, typed) for each in network if typed in each.states]:
            hint = f"name its variable too: {listing(meant, 3)}"
            raise InputError(f"'{typed}' is a state, not a variable; {hint}") from None
        raise
    shorthand = typed != variable.name and typed.islower() and variable.true_state is not None
    return _truth(variable, True) if stated or shorthand else variable.name


def _truth(variable: Variable, value: bool) -> Finding:
    if variable.true_state is None:
        variable.check_states()
        raise InputError(
            f"{variable.name} has no true or false state; its states are "
            f"{listing(variable.states)}. Name one, as in {Finding.of(variable, 0)}"
        )
    return Finding.of(variable, variable.true_state if value else 1 - variable.true_state)


def set_finding(variable: Variable, relation: str, states: list[int]) -> Finding:
    named = ", ".join(state_text(variable.states[state]) for state in dict.fromkeys(states))
    text = f"!={named}" if relation == "unequal" else f" in {{{named}}}"
    listed = set(states)
    weights = (float((i in listed) == (relation == "member")) for i in range(len(variable.states)))
    text = variable_text(variable.name) + text
    return Finding(variable.name, "is", tuple(weights), text, variable.states)


def _range_finding(variable: Variable, relation: str, bound: str = "") -> Finding:
    """The states on one side of a bound, or with no bound, in the range that `relation` is."""
    from bnet.model.scale import RELATIONS, parse_interval

    typed = RELATIONS[relation] + bound if bound else "".join(relation.split())
    text = variable_text(variable.name) + " in " * (not bound) + typed
    if not variable.states:
        if (interval := parse_interval(typed)) is None:
            raise InputError(f"{text} is no range of numbers; put the lower end first")
        return Finding(variable.name, "is", (1.0,), text, (), interval)
    with variable.about():
        if bound:
            inside = variable.scale.within(RELATIONS[relation], float(bound))
        else:
            inside = variable.scale.between(*map(float, relation.split("..")))
    return Finding(variable.name, "is", tuple(map(float, inside)), text, variable.states)


def soft_finding(variable: Variable, kind: str, entries: Sequence[tuple[str, str]]) -> Finding:
    """A likelihood or a belief, from each state with its number as typed."""
    typed = {variable.state(state): number for state, number in entries}
    listed = (f"{state_text(variable.states[state])}={number}" for state, number in typed.items())
    text = f"{kind}({variable_text(variable.name)}, {', '.join(listed)})"
    if len(typed) != len(entries) or len(typed) != len(variable.states):
        raise InputError(f"{text} must give each state once: {listing(variable.states)}")
    weights = [float(typed[state]) for state in range(len(typed))]
    if any(map(underflows, typed.values())):
        raise InputError(f"{text} has a number too small for a float; write 0, or 1e-300 or more")
    if not all(0 <= weight < 1e300 for weight in weights) or not any(weights):
        raise InputError(f"{text} needs numbers from 0 to 1e300, and not all 0")
    if kind == "likelihood":
        return Finding(variable.name, "likelihood", tuple(weights), text, variable.states)
    total = math.fsum(weights)
    if abs(total - 1) > 0.010001:
        raise InputError(f"{text} sums to {total:g}, not 1; for mere ratios use likelihood(...)")
    shares = tuple(weight / total for weight in weights)
    return Finding(variable.name, "belief", shares, text, variable.states)


def _no_nesting(terms: Phrase) -> Phrase:
    if any(term.data == "do" for term in terms.children):
        raise InputError("one do(...) cannot hold another; list them: do(X=yes), do(Y=no)")
    return terms


def _intervention(term: str | Finding) -> Finding:
    if isinstance(term, str):
        return Finding(term, "do", (), f"do({variable_text(term)})")
    if term.state is None:
        raise InputError(f"do({term}) must set one state, as in do(X=yes)")
    return replace(term, kind="do", text=f"do({term})")

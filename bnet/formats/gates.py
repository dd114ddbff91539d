"""Gates in BIF: formulas, noisy-OR, noisy-MAX, and rows with `*`. Reading them, and their text."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal

import numpy as np

from bnet.errors import InputError, LimitError
from bnet.factors.indexing import Array
from bnet.formats import numbers, rows
from bnet.formats.draft import Draft, Family
from bnet.formats.rows import KeyedRow
from bnet.formats.writer import bif_word, shortest
from bnet.model.decision import Utility
from bnet.model.formula import Formula, formula_text, read_formula
from bnet.model.gates import NoisyMax, Rules, overlaps, uncovered
from bnet.model.network import Network
from bnet.model.notation import ExpressionError
from bnet.model.variable import Variable
from bnet.names import match, suggestion
from bnet.text import listing, unquoted

_NAME = r'"(?:[^"\\\n]|\\.)*+"|[^\s,;|(){}"=]++'
_STATE = r'"(?:[^"\\\n]|\\.)*+"|[^\s,;|(){}"]++'
_CAUSE = re.compile(rf"({_NAME})(?:\s*+=\s*+({_STATE}))?\s*+(?:\(([^()]*+)\)|([^\s,()]++))?[\s,]*+")
_FROM = re.compile(rf"(?i)\s*+from\s++({_STATE})")
_EXAMPLES = {
    "noisy-or": "noisy-or Flu 0.8, Cold=bad 0.3, leak 0.01;",
    "noisy-max": "noisy-max from none, Flu (0.2, 0.3, 0.5), leak (0.99, 0.01, 0);",
}


def fill_rule(draft: Draft, family: Family, statement: str, at: int) -> None:
    """Give a family the gate that a `formula`, `noisy-or` or `noisy-max` statement defines."""
    keyword = re.match("(?i)formula|noisy.?(or|max)", statement)
    assert keyword
    kind = f"noisy-{keyword[1].lower()}" if keyword[1] else "formula"
    text, child = statement[keyword.end() : -1], family.child.variable()
    parents = [each.variable() for each in family.parents]
    try:
        if kind == "formula":
            family.gate = formula = read_formula(text, child, parents)
            draft.note_midpoints(child.name, formula.midpoints)
        else:
            family.gate = _NoisyReader(kind, text, child, parents).gate()
    except ExpressionError as error:
        problem = f"in the {kind} of {child.name}, {error}"
        draft.table_fault(child.name, at + keyword.end() + error.at, problem)
    except LimitError as error:
        raise LimitError(f"{draft.source.place(at)}: {error}") from None


class _NoisyReader:
    """Each cause has a row of the child's states: what it would bring about on its own."""

    def __init__(self, kind: str, text: str, child: Variable, parents: list[Variable]) -> None:
        self.kind, self.text, self.child = kind, text, child
        self.parents = {each.name: each for each in parents}
        self.advice = f"write it as in '{_EXAMPLES[kind]}'"
        self.rows: dict[tuple[str, int], tuple[str, int]] = {}  # by parent and state, with offsets

    def gate(self) -> NoisyMax:
        rising, at = self._direction()
        at = len(self.text) - len(self.text[at:].lstrip(", \t\n"))
        while at < len(self.text):
            if not (found := _CAUSE.match(self.text, at)):
                raise ExpressionError(at, f"this is no cause; {self.advice}")
            try:
                self._add(found, rising)
            except InputError as error:
                raise ExpressionError(at, str(error)) from None
            at = found.end()
        if idle := self.parents.keys() - {name for name, _ in self.rows}:
            names = listing(name for name in self.parents if name in idle)
            raise ExpressionError(0, f"there is no number for {names}; each parent needs one")
        size = len(self.child.states)
        values, problems = numbers.parse([text for text, _ in self.rows.values()] or ["1"], size)
        for text, at in (each for each in self.rows.values() if each[0] in problems):
            raise ExpressionError(at, f"this row {problems[text]}")
        typed, absent = dict(zip(self.rows, values, strict=False)), np.eye(size)[rising - 1]
        effects = [
            [typed.get((name, state), absent) for state in range(len(parent.states))]
            for name, parent in self.parents.items()
        ]
        return NoisyMax(effects, typed.get(("", 0), absent), rising=rising)

    def _direction(self) -> tuple[bool, int]:
        """Whether the child's states rise in severity, and where the causes start."""
        child, found = self.child, _FROM.match(self.text)
        if self.kind == "noisy-or":
            if child.true_state is None:
                problem = f"{child.name} needs a true and a false state, such as yes and no"
                raise ExpressionError(0, f"{problem}; or use '{_EXAMPLES['noisy-max']}'")
            return bool(child.true_state), 0
        ends = child.states[0], child.states[-1]
        if not (found and (absent := match(unquoted(found[1]), ends))):
            problem = f"name the state that means no effect: from {ends[0]}, or from {ends[1]}"
            raise ExpressionError(0, f"{problem}; {self.advice}")
        return absent == ends[0], found.end()

    def _add(self, found: re.Match[str], rising: bool) -> None:
        typed, state, row, chance = found.groups()
        strange = typed not in self.parents
        if strange and (typed.lower() == "not" or typed[0] in "-!~¬"):
            raise InputError("name the state that is the cause, as in B=no 0.3")
        if strange and state and typed[-1] in "<>":  # Age>=65 is a state too
            typed, state = typed[:-1], f"{typed[-1]}={state}"
        if state and not (row or chance):
            raise InputError(f"a space goes before the number of {typed}; {self.advice}")
        key = self._cause(unquoted(typed), state and unquoted(state))
        if key in self.rows:
            raise InputError(f"{typed} has a second number; keep one")
        if (chance if self.kind == "noisy-or" else row) is None:
            raise InputError(f"{typed} needs {'its row' if chance else 'a number'}; {self.advice}")
        if chance:
            if stray := numbers.stray_word([chance]):
                raise InputError(f"{typed} {stray}")
            if not 0 <= float(chance) <= 1:
                raise InputError(f"{typed} has {chance[:40]}, but a probability lies from 0 to 1")
            row = " ".join(numbers.completed(chance).split()[:: -1 if rising else 1])
        self.rows[key] = row, found.start()

    def _awaits(self, name: str) -> bool:
        """Whether this is a parent that has no number yet. So one may be called leak."""
        return name in self.parents and all(name != parent for parent, _ in self.rows)

    def _cause(self, typed: str, state: str | None) -> tuple[str, int]:
        """A parent with one of its states, or no name for the leak."""
        parent = self.parents.get(match(typed, self.parents) or "")
        if typed.lower() == "leak" and state is None and not self._awaits(typed):
            return "", 0
        if parent is None:
            hint = suggestion(typed, [*self.parents, "leak"], "causes")
            commas = numbers.comma_hint(self.text)
            raise InputError(f"{typed[:80]} is not one of its parents{commas or f'; {hint}'}")
        if state is None and parent.true_state is None:
            example = f"{parent.name}={parent.states[0]}"
            raise InputError(f"{parent.name} has no true state; name one, as in {example}")
        return parent.name, parent.state(True if state is None else state)


def fill_rules(
    draft: Draft, family: Family, keyed: list[KeyedRow], default: KeyedRow | None
) -> None:
    """Give a family rows whose keys may hold `*`, for any state."""
    name, sizes = family.child.name, [len(parent.states) for parent in family.parents]
    indices = rows.with_stars(family)
    typed, faults = [*keyed, *[default] * bool(default)], len(draft.faults)
    values, problems = numbers.parse(
        [each.text for each in typed if each], len(family.child.states)
    )
    for row in filter(None, typed):
        if (row is not default and (problem := rows.key_problem(family, row.key, indices))) or (
            problem := problems.get(row.text)
        ):
            draft.table_fault(name, row.at, f"the row {row.title} of {name} {problem}")
    if len(draft.faults) > faults:
        return
    settings = ([*map(dict.__getitem__, indices, row.key)] for row in keyed)
    patterns = [tuple(pair for pair in enumerate(each) if pair[1] >= 0) for each in settings]
    for a, b in overlaps(patterns):
        if not np.allclose(values[a], values[b], rtol=1e-12, atol=0):
            both = _given(family, sorted({*patterns[a], *patterns[b]}))
            problem = f"the rows {keyed[a].title} and {keyed[b].title} both cover {both}"
            draft.table_fault(name, keyed[b].at, f"{problem}, and disagree; narrow one of them")
            return
    try:
        gap = None if default else uncovered(sizes, patterns)
    except LimitError as error:
        raise LimitError(f"{draft.source.place(family.at)}: {error}") from None
    if gap is None:
        family.gate = Rules(sizes, patterns, values, bool(default))
    else:
        problem = f"there is no row for {_given(family, gap)}; add it, or a 'default' row"
        draft.table_fault(name, family.at, problem)


def _given(family: Family, pattern: Sequence[tuple[int, int]]) -> str:
    parents = family.parents
    given = listing((f"{parents[p].name}={parents[p].states[state]}" for p, state in pattern), 40)
    return family.child.name + f" given {given}" * bool(given)


def rule_of(network: Network, name: str) -> list[str]:
    """The statements that define a gate in BIF. There are none for a table."""
    child = network[name]
    cpd, parents = child.cpd, [network[each] for each in child.parents]
    if cpd.kind == "normal":
        from bnet.formats.gaussians import bif_rows

        return bif_rows(network, name)
    if isinstance(cpd, Formula | Utility) and cpd.pieces:
        return [f"formula {formula_text(cpd.pieces, child.parents)};"]
    if isinstance(cpd, Rules):
        return [*_rules(cpd, [each.states for each in parents])]
    if not isinstance(cpd, NoisyMax):
        return []
    binary = child.true_state == int(cpd.rising)
    causes = dict(cpd.parameters())
    named = {pattern[0][0] for pattern in causes if pattern}
    causes |= {((p, 0),): cpd.no_effect for p in range(len(parents)) if p not in named}
    parts = [] if binary else [f"from {bif_word(child.states[cpd.rising - 1])}"]
    for pattern in sorted(causes, key=lambda pattern: pattern or ((len(parents), 0),)):
        cause = "leak"
        for place, state in pattern:
            parent = parents[place]
            cause = bif_word(parent.name)
            if state != parent.true_state or cause.lower() == "leak":
                cause += f"={bif_word(parent.states[state])}"
        row = causes[pattern]
        parts.append(f"{cause} {_chance(row, cpd.rising) if binary else f'({_row(row)})'}")
    return [f"noisy-{'or' if binary else 'max'} {', '.join(parts)};"]


def _rules(cpd: Rules, states: Sequence[Sequence[str]]) -> Iterator[str]:
    for pattern, row in zip(map(dict, cpd.patterns), cpd.rows, strict=False):
        key = (bif_word(own[pattern[p]]) if p in pattern else "*" for p, own in enumerate(states))
        yield f"({', '.join(key)}) {_row(row)};"
    if cpd.default is not None:
        yield f"default {_row(cpd.default)};"


def _row(row: Array) -> str:
    return ", ".join(map(repr, shortest(row[np.newaxis])[0].tolist()))


def _chance(row: Array, rising: bool) -> str:
    """Near 1, it is the other entry that has the digits."""
    present, absent = shortest(row[np.newaxis])[0, :: -1 if rising else 1].tolist()
    return f"{1 - Decimal(repr(absent)):f}" if 0 < absent < 1e-3 else repr(present)

"""The difference between two networks, as a report."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from typing import Any

from bnet import Network
from bnet.analysis.difference import Changes, Difference, GateChange, LoneRows, RowChange, moved
from bnet.analysis.effects import Effect, Shift
from bnet.cli.render import BLANK, Block, Column, Heading, Report, Table, Text, figures
from bnet.cli.reports import BAR, LABEL, VARIABLE, field, finite, omitted, picked, section
from bnet.model.question import settings_text
from bnet.text import count, listing

_MOST_ROWS, _MOST_STATES, _MOST_SHIFTS, _MOST_NAMES = 20, 5, 20, 40
_ALL = "--format csv has them all"
_ROW = [VARIABLE, Column("given", "text", "dim")]
_FIGURES = [Column("old", "number"), Column("new", "number", "cyan"), Column("change", "number")]


@dataclass(frozen=True)
class DiffReport:
    """All that `diff` found, ready to print."""

    names: tuple[str, str]
    old: Network  # under the new names
    new: Network
    difference: Difference
    effects: Sequence[Effect]
    same: bool
    tolerance: float
    meu: tuple[float | None, float | None] | None

    def report(self) -> Report:
        verdict = "same" if self.same else "different"
        return Report(self._blocks(), self._record(), self._rows(), verdict)

    def _record(self) -> dict[str, Any]:
        found, (old, new) = self.difference, self.names
        record: dict[str, Any] = {"old": old, "new": new, "same": self.same}
        record |= {kind: vars(getattr(found, kind)) for kind in ("variables", "states", "arcs")}
        record |= {"replaced": found.replaced, "rows": map(RowChange._asdict, found.rows())}
        record["renamed"] = [{"old": was, "new": now} for was, now in found.renamed.items()]
        record["rules"] = [change._asdict() for change in found.rules]
        if self.old.utilities or self.new.utilities:
            record["utilities"] = (
                each._asdict() | {"old": _number(each.old), "new": _number(each.new)}
                for each in found.utilities
            )
            record["meu"] = self.meu and dict(zip(("old", "new"), self.meu, strict=True))
        record["unmatched"] = {
            verb: (row._asdict() for row in chain(*tables))
            for verb, tables in vars(found.unmatched).items()
        }
        record["annotations"] = {
            verb: [{"variable": name or None, "text": text} for name, text in lines]
            for verb, lines in vars(found.annotations).items()
        }
        return record | {"effects": map(_effect_record, self.effects)}

    def _rows(self) -> Iterator[dict[str, Any]]:
        blank = dict.fromkeys(["kind", "subject", "state", "given", "old", "new", "change"])
        for old_name, name in self.difference.renamed.items():
            yield blank | {
                "kind": "variable renamed",
                "subject": name,
                "old": old_name,
                "new": name,
            }
        for noun, verb, subjects in self._structure():
            yield from (blank | {"kind": f"{noun} {verb}", "subject": each} for each in subjects)
        for name, was, now in self.difference.rules:
            yield blank | {"kind": "rule", "subject": name, "old": was, "new": now}
        for name, given, before, after in self.difference.utilities:
            where = {"kind": "utility", "subject": name, "given": settings_text(given)}
            yield blank | where | {"old": _number(before), "new": _number(after)}
        if self.meu:
            yield blank | {"kind": "meu", "old": self.meu[0], "new": self.meu[1]}
        for row in self.difference.rows():
            head: dict[str, Any] = {"kind": "entry", "subject": row.variable}
            for state, old, new in self._entries(row):
                figures = {"old": old, "new": new, "change": new - old}
                yield head | {"state": state, "given": self._given(row)} | figures
        for verb, tables in vars(self.difference.unmatched).items():
            for name, given, distribution in chain(*tables):
                head = blank | {"kind": f"entry {verb}", "subject": name}
                head["given"] = settings_text(given)
                side = "new" if verb == "added" else "old"
                yield from (head | {"state": state, side: p} for state, p in distribution.items())
        for verb, lines in vars(self.difference.annotations).items():
            side = "new" if verb == "added" else "old"
            for name, text in lines:
                yield blank | {"kind": f"annotation {verb}", "subject": name, side: text}
        for effect in self.effects:
            head = {"kind": "effect", "subject": str(effect.question)}
            for shift in effect.shifts:
                event, setting = map(settings_text, (shift.assignment, shift.given))
                where = {"state": event, "given": setting}
                yield head | where | {"old": shift.old, "new": shift.new, "change": shift.change}

    def _structure(self) -> Iterator[tuple[str, str, list[str]]]:
        difference = self.difference
        for verb, names in vars(difference.variables).items():
            yield "variable", verb, names
        for verb, states in vars(difference.states).items():
            yield "state", verb, [settings_text({name: state}) for name, state in states]
        for verb, arcs in vars(difference.arcs).items():
            yield "arc", verb, [" → ".join(arc) for arc in arcs]
        yield "table", "replaced", difference.replaced

    def _entries(self, row: RowChange) -> Iterator[tuple[str, float, float]]:
        for state in {**row.new, **row.old}:
            old, new = row.old.get(state, 0.0), row.new.get(state, 0.0)
            if old != new and moved(old, new, self.tolerance):
                yield state, old, new

    def _blocks(self) -> Iterator[Block]:
        old, new = self.names
        if self.same:
            margin = f", to within {self.tolerance:g}" if self.tolerance else ""
            yield Text((old, "bold"), " and ", (new, "bold"), f" mean the same{margin}.")
            yield from self._annotations()
            return
        yield Heading(f"--- {old}")
        yield Heading(f"+++ {new}")
        renames = [f"{was} to {now}" for was, now in self.difference.renamed.items()]
        lines = [
            field(f"{noun}s {verb}", (listing(names, _MOST_NAMES), _colour(verb)), width=19)
            for noun, verb, names in [("variable", "renamed", renames), *self._structure()]
            if names
        ]
        yield from [BLANK, *lines] if lines else []
        if remarks := list(islice(self._changed_parents(), _MOST_ROWS)):
            yield from [BLANK, *remarks]
        yield from self._rules()
        yield from self._utilities()
        if self.difference.tables:
            yield from self._changed_rows()
        yield from _lone_rows("removed", self.difference.unmatched.removed)
        yield from _lone_rows("added", self.difference.unmatched.added)
        yield from self._annotations()
        if self.meu:
            was, now, change = _utility_figures(*self.meu)
            text = f"{was or 'unknown'} → {now or 'unknown'}" + f" ({change})" * bool(change)
            same = was and was == now
            yield from [
                BLANK,
                Text(("Expected utility: ", "bold"), f"still {was}" if same else text),
            ]
        for effect in self.effects:
            yield from self._effect(effect)

    def _utilities(self) -> Iterator[Block]:
        changes = self.difference.utilities
        cells = [
            (name, settings_text(given), *_utility_figures(old, new))
            for name, given, old, new in changes[:_MOST_ROWS]
        ]
        yield from (
            section(f"{count(len(changes), 'utility', 'utilities')} changed") if cells else []
        )
        yield Table([*_ROW, *_FIGURES], cells)
        yield from omitted(len(changes) - _MOST_ROWS, "row", _ALL)

    @cached_property
    def _gates(self) -> set[str]:
        """The variables whose changed rows are a gate's parameters."""
        return {each.new.name for each in self.difference.tables if isinstance(each, GateChange)}

    def _given(self, row: RowChange) -> str:
        text = settings_text(row.given)
        return self.new[row.variable].cpd.condition(text) if row.variable in self._gates else text

    def _rules(self) -> Iterator[Block]:
        rules = self.difference.rules
        yield from section(f"{count(len(rules), 'rule')} changed") if rules else []
        for name, old, new in rules[:_MOST_ROWS]:
            if name in self.old or not name:
                yield Text(
                    (f"- {name or '(network)'}: {old or 'a table'}", "red"), margin=("", "    ")
                )
            yield Text(
                (f"+ {name or '(network)'}: {new or 'a table'}", "green"), margin=("", "    ")
            )
        yield from omitted(len(rules) - _MOST_ROWS, "rule", _ALL)

    def _annotations(self) -> Iterator[Block]:
        """All of them, since as git's diff driver this is the only view of the text."""
        changes = self.difference.annotations
        lines = [(name, "-", text, "red") for name, text in changes.removed]
        lines += [(name, "+", text, "green") for name, text in changes.added]
        yield from section("Comments and properties") if lines else []
        for name, sign, text, colour in sorted(lines, key=lambda line: line[0]):
            yield Text((f"{sign} {name or '(network)'}: {text}", colour), margin=("", "    "))

    def _changed_rows(self) -> Iterator[Block]:
        total, cells = self.difference.row_count, []
        for row in islice(self.difference.rows(), _MOST_ROWS):
            head, entries = (row.variable, self._given(row)), list(self._entries(row))
            largest = sorted(entries, key=lambda entry: -abs(entry[2] - entry[1]))[:_MOST_STATES]
            for state, old, new in (entry for entry in entries if entry in largest):
                cells.append((*head, state, *_figures(old, new)))
                head = "", ""
            if rest := len(entries) - len(largest):
                cells.append(("", "", f"{rest:,} more", "", "", ""))
        tables = count(len(self.difference.tables), "table")
        yield from section(f"{count(total, 'row')} changed in {tables}")
        yield Table([*_ROW, Column("state"), *_FIGURES], cells)
        yield from omitted(total - _MOST_ROWS, "row", _ALL)

    def _changed_parents(self) -> Iterator[Text]:
        """A table with more parents is compared row by row with the other: say how much agrees."""
        changed = {table.new.name: len(table.changes) for table in self.difference.tables}
        for new in self.new:
            old = self.old.variables.get(new.name, new)
            parents = Changes.between(old.parents, new.parents)
            if bool(parents.added) != bool(parents.removed) and not (old.cpd.kind or new.cpd.kind):
                names = parents.added or parents.removed
                verb, larger, side, other = (
                    ("gained", new, "new", "old") if parents.added else ("lost", old, "old", "new")
                )
                rows = count(len(larger.table), f"{side} row")
                yield Text(
                    f"{new.name} {verb} the parent{'s' * (len(names) > 1)} {listing(names)}: "
                    f"its {other} table differs from {changed.get(new.name, 0):,} of its {rows}."
                )

    def _effect(self, effect: Effect) -> Iterator[Block]:
        question, shifts = effect.question, effect.shifts
        subject = "the marginals" if str(question) == "P(*)" else str(question)
        yield BLANK
        if not shifts:
            yield Text(f"No effect on {subject}{' beyond the tolerance' * bool(self.tolerance)}.")
            return
        yield Heading(f"Effect on {subject}")
        for name, error in zip(self.names, (effect.old_error, effect.new_error), strict=True):
            if error:
                yield Text(f"No answer in {name}: {error.splitlines()[0]}")
        if question.everything:  # for each variable the state that moved most, or both moments
            shifts = _firsts(shifts)
        labels = {each.name: each.label for each in self.new if question.everything}
        widest = max(shift.size for shift in shifts)
        title = "event" if all(shift.sd is None for shift in shifts) else "answer"
        cells = [
            (
                settings_text(shift.assignment)
                if shift.sd is None
                else "{1} of {0}".format(*next(iter(shift.assignment.items()))),
                labels.get(next(iter(shift.assignment), ""), ""),
                settings_text(shift.given),
                *(
                    _figures(shift.old, shift.new, shift.old_log10, shift.new_log10)
                    if shift.sd is None
                    else _utility_figures(shift.old, shift.new)
                ),
                shift.size / widest if shift.change and len(shifts) > 1 else "",
            )
            for shift in shifts[:_MOST_SHIFTS]
        ]
        named = [
            Column(title, "text", "bold"),
            LABEL,
            Column("given", "text", "dim"),
        ]
        yield Table([*named, *_FIGURES, BAR], cells)
        noun = "variable" if question.everything else "event"
        yield from omitted(len(shifts) - _MOST_SHIFTS, noun, _ALL)


def _lone_rows(verb: str, tables: Sequence[LoneRows]) -> Iterator[Block]:
    if total := sum(len(table.numbers) for table in tables):
        cells = []
        for name, given, row in islice(chain(*tables), _MOST_ROWS):
            entries = (f"{state} {figures.precise(p)}" for state, p in row.items())
            cells.append((name, settings_text(given), listing(entries, _MOST_STATES)))
        yield from section(f"{count(total, 'row')} {verb}")
        yield Table([*_ROW, Column("distribution", "text", _colour(verb))], cells)
        yield from omitted(total - _MOST_ROWS, "row", _ALL)


def _firsts(shifts: Iterable[Shift]) -> list[Shift]:
    firsts: dict[tuple[object, ...], Shift] = {}
    for shift in shifts:
        subject = shift.assignment if shift.sd is None else shift.assignment.items()
        firsts.setdefault((*subject, *shift.given.items()), shift)
    return list(firsts.values())


def _colour(verb: str) -> str:
    return {"added": "green", "removed": "red"}.get(verb, "yellow")


def _figures(
    old: float | None, new: float | None, old_log: float | None = None, new_log: float | None = None
) -> tuple[str, str, str]:
    """Before, after and the change, with as many digits as it takes to tell the first two apart."""
    for digits in range(4, 11):
        texts = figures.probability(old, old_log, digits), figures.probability(new, new_log, digits)
        if texts[0] != texts[1]:
            break
    if old is None or new is None or old == new:
        return *texts, ""
    return *texts, "+-"[new < old] + figures.probability(abs(new - old))


def _utility_figures(old: float | None, new: float | None) -> tuple[str, str, str]:
    if old is None or new is None:
        was, now = ("" if each is None else figures.utility(each) for each in (old, new))
        return was, now, ""
    was, now = figures.utilities([old, new])
    return (
        was,
        now,
        "+" * (new > old) + figures.utility(new - old) if was != now and finite(new - old) else "",
    )


def _number(utility: float | None) -> float | str | None:
    return "forbidden" if utility == -math.inf else utility


def _effect_record(effect: Effect) -> dict[str, Any]:
    shifts = (picked(shift, "assignment given old new change") for shift in effect.shifts)
    return vars(effect) | {"question": str(effect.question), "shifts": shifts}

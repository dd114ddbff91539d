"""A sensitivity analysis, as a report."""

from collections.abc import Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from typing import Any

from bnet.analysis.sensitivity import Entry, Sensitivity
from bnet.cli.render import figures
from bnet.cli.render.blocks import Block, Column, Table, Text
from bnet.cli.render.output import Report
from bnet.cli.reports import hypothesis
from bnet.model.network import Network
from bnet.model.question import Question

_ENTRY = Column("entry", "text", "bold")


def report(
    network: Network, asked: Question, found: Sensitivity, spread: str, want: str | None
) -> Report:
    question, entries = str(found.question), list(map(_record, found.entries))
    record: dict[str, Any] = {"question": question, "probability": found.probability}
    record |= {} if want is None else {"want": want, "holds": found.holds}
    record |= {"entries": entries, "total": found.total}
    rows = ({"question": question} | {k: v for k, v in e.items() if k != "given"} for e in entries)

    def blocks() -> Iterator[Block]:
        states = network.sizes[found.question.events[0].variable]
        yield hypothesis.headline(found.question, found.probability)
        yield from hypothesis.chosen_state(asked, found.question, states)
        yield from _tornado(found, spread) if want is None else _changes(found, want.strip())
        yield from hypothesis.rest(len(found.entries), found.total, "entry", "entries")

    return Report(blocks(), record, rows, _first(found))


def _record(each: Entry) -> dict[str, Any]:
    record = {
        "entry": each.text,
        "variable": each.variable,
        "state": each.state,
        "given": each.given,
        "value": each.value,
        "derivative": hypothesis.finite(each.derivative),
        "low": each.span[0],
        "high": each.span[1],
        "at_low": each.answers[0],
        "at_high": each.answers[1],
    }
    return record if each.needed is None else record | {"needed": each.needed}


def _first(found: Sensitivity) -> str:
    for each in found.entries:
        return each.text if each.needed is None else f"{each.text} = {each.needed}"
    return "holds" if found.holds else "none"


def _tornado(found: Sensitivity, spread: str) -> Iterator[Block]:
    if not found.entries:
        yield Text("No single table entry changes it.")
        return
    now = found.probability
    scale = max(abs(p - now) for each in found.entries for p in each.answers) or 1
    rows = [
        (
            each.text,
            figures.precise(each.value),
            *map(figures.probability, each.answers),
            hypothesis.two_sided(
                (now - min(each.answers)) / scale, (max(each.answers) - now) / scale
            ),
        )
        for each in found.entries
    ]
    numbers = [Column(title, "number") for title in ("is", f"-{spread}", f"+{spread}")]
    yield Text((f"The answer as each entry falls or rises by {spread}, within 0 to 1:", "dim"))
    yield Table([_ENTRY, *numbers, Column("", style="cyan")], rows)


def _changes(found: Sensitivity, want: str) -> Iterator[Block]:
    if not found.entries:
        none = f"No change to a single entry makes it {want}."
        yield Text(f"It is already {want}." if found.holds else none)
        return
    rows = [
        (
            each.text,
            figures.precise(each.value),
            new := _rounded_away(each.needed, each.value),
            hypothesis.signed(float(new) - each.value, 4),
        )
        for each in found.entries
        if each.needed is not None
    ]
    numbers = [
        Column("is", "number"),
        Column("make it", "number", "cyan"),
        Column("change", "number"),
    ]
    yield Text((f"Any one of these changes makes it {want}:", "dim"))
    yield Table([_ENTRY, *numbers], rows)


def _rounded_away(new: float, old: float) -> str:
    """Rounded away from the old value, so that the figure still gets there when it is typed in."""
    up, exact = new > old, Decimal(new)
    digits = 4 if new < 0.5 else 3 - min((1 - exact).adjusted(), -1)
    rounded = Context(digits, ROUND_CEILING if up else ROUND_FLOOR).plus(exact)
    return f"{rounded.normalize():g}"

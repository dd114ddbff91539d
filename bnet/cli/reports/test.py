"""The outcomes of expectations, as reports."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from bnet import Outcome
from bnet.cli.render import BLANK, Block, Report, Text
from bnet.cli.reports import field, picked
from bnet.text import count

_COLOURS = {"held": "green", "updated": "yellow", "missed": "red", "error": "red"}


def reports(outcomes: Sequence[Outcome], output_format: str) -> list[Report]:
    """JSON has a line for each outcome. The other formats tell of them all at once."""
    if output_format == "json":
        return [Report((), _record(outcome), ()) for outcome in outcomes]
    passed = all(outcome.status in ("held", "updated") for outcome in outcomes)
    return [Report(_blocks(outcomes), {}, map(_record, outcomes), "passed" if passed else "failed")]


def _record(outcome: Outcome) -> dict[str, Any]:
    record = picked(outcome, "file line expected status") | {"found": outcome.found or None}
    values = [float(value) for value in outcome.values]
    return record | {"probabilities": values, "error": outcome.error and str(outcome.error)}


def _blocks(outcomes: Sequence[Outcome]) -> Iterator[Block]:
    for outcome in outcomes:
        if outcome.status in ("missed", "updated"):
            status = outcome.status, f"bold {_COLOURS[outcome.status]}"
            to = f" to {outcome.correction}" if outcome.status == "updated" else ""
            yield Text((f"{outcome.place}: ", "bold"), status, to)
            yield field("  expected", outcome.expected.replace("\t", " "))
            yield field("  found", (outcome.found, "cyan"))
            yield BLANK
    yield _tally(outcomes)


def _tally(outcomes: Sequence[Outcome]) -> Text:
    counts = Counter[str](outcome.status for outcome in outcomes)
    spans: list[str | tuple[str, str]] = []
    for status, colour in _COLOURS.items():
        if number := counts[status]:
            words = count(number, status, "" if status == "error" else status)
            spans += [", " if spans else "", (words, f"bold {colour}")]
    return Text(*spans, f" in {count(len({outcome.file for outcome in outcomes}), 'file')}.")

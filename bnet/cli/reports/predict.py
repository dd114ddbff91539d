"""The summary of `predict`: how the rows fared, and how well the truth was predicted."""

import re
from collections.abc import Iterator
from typing import Any

from bnet.cli.render import Block
from bnet.cli.reports import accuracy, field, picked
from bnet.data.tally import Tally
from bnet.text import count, listing


def record(tally: Tally) -> dict[str, Any]:
    targets = {name: accuracy.record(each) for name, each in tally.accuracies.items()}
    counts = picked(tally, "rows ok impossible bad findings copied empty notes")
    if tally.contradictions:
        counts["impossible_from"] = [{"row": n, "slice": t} for n, t in tally.first_contradictions]
    return counts | {"targets": targets}


def blocks(tally: Tally) -> Iterator[Block]:
    yield field("findings", listing(tally.findings, 40) or "none")
    if tally.accuracies:
        yield field("truth", listing(tally.accuracies))
    if tally.copied:
        yield field("copied", listing(title or "(unnamed)" for title in tally.copied))
    trouble = [(tally.impossible, "impossible", "yellow"), (tally.bad, "bad", "red")]
    counts = [(f", {rows:,} {word}", style) for rows, word, style in trouble if rows]
    yield field("rows", f"{tally.ok:,} ok", *counts)
    for fault, row in tally.faults.items():
        yield field("", (f"row {row:,}: ", "dim"), fault)
    if tally.contradictions > 1:
        rows = ", ".join(f"{row:,}" for row, _ in tally.first_contradictions)
        more = ", ..." * (tally.contradictions > len(tally.first_contradictions))
        yield field(
            "", f"{count(tally.contradictions, 'sequence')} are impossible, from rows {rows}{more}"
        )
    if any(
        re.search(r"(has no state|a number, not) '[-+]?[0-9.]+,[0-9.]+'", fault)
        for fault in tally.faults
    ):
        yield field("", ("If that is a number, name its decimal mark with --decimal.", "dim"))
    elif any(re.search("has no state|needs a number", fault) for fault in tally.faults):
        advice = "If such a cell marks a gap, name it with --missing."
        yield field("", (f"{advice} --allow-unseen reads every unknown state as one.", "dim"))
    empty = [f"Gave the prior to {count(tally.empty, 'row')} with no finding."] * bool(tally.empty)
    yield from (field("notes" * (i == 0), note) for i, note in enumerate(tally.notes + empty))
    for name, each in tally.accuracies.items():
        yield from accuracy.blocks(f"{name} against the truth", each)

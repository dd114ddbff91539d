"""The summary of `predict`: how the rows fared, and how well the truth was predicted."""

import re
from collections.abc import Iterator
from typing import Any

from bnet.cli.render import Block, Column, Table, figures
from bnet.cli.reports import field, picked, remark, section
from bnet.data.tally import Accuracy, Tally
from bnet.text import count, listing

_MOST_STATES = 8  # in a square confusion table


def record(tally: Tally) -> dict[str, Any]:
    targets = {name: _accuracy(each) for name, each in tally.accuracies.items()}
    counts = picked(tally, "rows ok impossible bad findings copied empty notes")
    return counts | {"targets": targets}


def _accuracy(each: Accuracy) -> dict[str, Any]:
    pairs = sorted(each.confusion.items())
    confusion = [{"truth": truth, "predicted": said, "rows": n} for (truth, said), n in pairs]
    record = picked(each, "rows accuracy log_loss ruled_out") | {"confusion": confusion}
    return record | ({"log_loss": None} if each.ruled_out else {})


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
    if any(re.search(r"has no state '[-+]?[0-9.]+,[0-9.]+'", fault) for fault in tally.faults):
        yield field("", ("If that is a number, name its decimal mark with --decimal.", "dim"))
    elif any("has no state" in fault for fault in tally.faults):
        yield field("", ("If such a cell marks a gap, name it with --missing.", "dim"))
    empty = [f"Gave the prior to {count(tally.empty, 'row')} with no finding."] * bool(tally.empty)
    yield from (field("notes" * (i == 0), note) for i, note in enumerate(tally.notes + empty))
    for name, accuracy in tally.accuracies.items():
        if accuracy.rows:
            yield from _judgement(name, accuracy)


def _judgement(name: str, accuracy: Accuracy) -> Iterator[Block]:
    yield from section(f"{name} against the truth")
    right = f"  {accuracy.right:,} of {count(accuracy.rows, 'row')}"
    yield field("accuracy", figures.probability(accuracy.accuracy), (right, "dim"))
    if accuracy.ruled_out:
        why = f"  the truth has probability 0 in {count(accuracy.ruled_out, 'row')}"
        yield field("log loss", "infinite", (why, "dim"))
    else:
        yield field("log loss", f"{accuracy.log_loss:.4g}", ("  nats a row", "dim"))
    confusion = accuracy.confusion
    met = {state for pair in confusion for state in pair}
    states = [state for state in accuracy.states if state in met]
    if len(states) <= _MOST_STATES:
        yield Table(
            [Column("truth"), *(Column(f"predicted {state}", "number") for state in states)],
            [[truth, *(f"{confusion[truth, state]:,}" for state in states)] for truth in states],
        )
        return
    wrong = [(*pair, f"{rows:,}") for pair, rows in confusion.most_common() if pair[0] != pair[1]]
    if wrong:
        yield Table([Column("truth"), Column("predicted"), Column("rows", "number")], wrong[:10])
        yield remark("These are the commonest mistakes; --summary saves the whole table.")

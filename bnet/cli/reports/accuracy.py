"""How well a target was predicted, for `predict` and for `learn --folds`."""

import math
from collections.abc import Iterator
from typing import Any

from bnet.cli.render import Block, Column, Table, figures
from bnet.cli.reports import picked, remark, section
from bnet.data.accuracy import Accuracy, Errors
from bnet.text import count

_MOST_STATES = 6  # in a square confusion table
_MOST_LISTED = 20


def record(each: Accuracy | Errors) -> dict[str, Any]:
    if isinstance(each, Errors):
        return {"rows": each.rows, **each.figures}
    pairs = sorted(each.confusion.items())
    found = picked(each, "rows accuracy log_loss ruled_out auc brier recall")
    found |= {"log_loss": None} if each.ruled_out else {}
    found["confusion"] = [{"truth": t, "predicted": said, "rows": n} for (t, said), n in pairs]
    found["positive"] = None if each.positive is None else each.states[each.positive]
    found["threshold"] = each.threshold and each.threshold.probability
    found["calibration"] = (bins := each.calibration) and [one._asdict() for one in bins]
    return found | {"baseline": (base := each.baseline) and base._asdict()}


def _errors(title: str, each: Errors) -> Iterator[Block]:
    rmse, mae, expected, baseline = (figures.number(x or 0, 4) for x in each.figures.values())
    yield from section(f"{title}, in {count(each.rows, 'row')}")
    titles = [Column("model", "number", "cyan"), Column("it expects", "number")]
    rows = [
        ("root mean square error", rmse, expected, baseline),
        ("mean absolute error", mae, "", ""),
    ]
    yield Table([Column("", style="bold"), *titles, Column("the mean alone", "number")], rows)


def blocks(title: str, each: Accuracy | Errors) -> Iterator[Block]:
    if isinstance(each, Errors):
        yield from _errors(title, each) if each.rows else ()
        return
    if (base := each.baseline) is None:
        return
    yield from section(f"{title}, in {count(each.rows, 'row')}")
    measures = [
        ("accuracy", each.accuracy, base.accuracy, "higher"),
        ("log loss", each.log_loss, base.log_loss, "lower"),
        ("Brier score", each.brier, base.brier, "lower"),
        ("AUC", each.auc, base.auc, "higher"),
    ]
    columns = [Column("model", "number", "cyan"), Column("base rate", "number")]
    rows = [
        (name, _figure(ours), _figure(theirs), better) for name, ours, theirs, better in measures
    ]
    yield Table([Column("", style="bold"), *columns, Column("better is", style="dim")], rows)
    if each.ruled_out:
        yield remark(f"The truth has probability 0 in {count(each.ruled_out, 'row')}.")
    elif (each.log_loss or 0) > base.log_loss:
        yield remark("By log loss, the model does worse than the base rate.")
    if each.threshold:
        state, probability = each.threshold
        yield remark(f"{each.states[state]} is predicted from a probability of {probability:g} up.")
    yield from _confusion(each)
    yield from _calibration(each)


def _figure(value: float | None) -> str:
    if value is None or math.isinf(value):
        return "undefined" if value is None else "infinite"
    return figures.probability(value) if value <= 1 else f"{value:.4f}"


def _rows(number: float) -> str:
    return f"{number:,.0f}" if number % 1 == 0 else f"{number:,.1f}"


def _confusion(each: Accuracy) -> Iterator[Block]:
    """With many states, only each one's commonest mistake."""
    confusion, recall = each.confusion, each.recall
    met = {state for pair in confusion for state in pair}
    states, last = (
        [state for state in each.states if state in met],
        Column("recall", "number", "cyan"),
    )
    if len(states) <= _MOST_STATES:
        titles = (Column(f"predicted {state}", "number") for state in states)
        rows = [[t, *(_rows(confusion[t, s]) for s in states), _figure(recall[t])] for t in states]
        yield Table([Column("truth"), *titles, last], rows)
        return
    mistakes = {t: f"{s} ({_rows(n)})" for (t, s), n in confusion.most_common()[::-1] if t != s}
    worst = sorted((s for s in states if recall[s] is not None), key=lambda s: recall[s] or 0)
    rows = [[state, mistakes.get(state, ""), _figure(recall[state])] for state in worst]
    yield Table(
        [Column("truth"), Column("most often taken for", "text"), last], rows[:_MOST_LISTED]
    )
    yield remark("The lowest recall comes first; --summary saves the whole confusion table.")


def _calibration(each: Accuracy) -> Iterator[Block]:
    if (bins := each.calibration) is None:
        yield remark("There are too many different answers to rank for the AUC and calibration.")
        return
    subject = "the likeliest state" if each.positive is None else each.states[each.positive]
    yield remark(f"Calibration: how often {subject} came true, by its probability.")
    columns = [Column(title, "number") for title in ("rows", "predicted", "came true")]
    rows = [
        (f"{b.low:.1f} to {b.high:.1f}", _rows(b.rows), _figure(b.predicted), _figure(b.observed))
        for b in bins
    ]
    yield Table([Column("probability"), *columns], rows)

"""The working of `track`: the forward, backward and Viterbi messages, a row for each step."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from bnet import Tracker
from bnet.cli.render import BLANK, Block, Column, Heading, Math, Report, Sub, Table, Text, figures
from bnet.cli.reports import omitted, remark
from bnet.data.tracker import contradiction, read_steps
from bnet.inference.answers import from_log
from bnet.inference.temporal.working import Messages, working
from bnet.model.question import settings_text

_MOST_STEPS, _MOST_COLUMNS = 40, 4
_MOST_VALUES = 160  # in one table
_SHOWN = {"smooth": "forward backward smoothed", "filter": "forward", "path": "viterbi"}
_T, _BEFORE, _NEXT = Sub("t"), Sub("t-1"), Sub("t+1")
_TITLES = {
    "forward": "Forward: the state, given the findings so far",
    "backward": "Backward: the later findings, given the state",
    "smoothed": "Smoothed: the state, given all the findings",
    "viterbi": "Viterbi: the best path into each state, over P(the first findings)",
}
_FORMULAS = {
    "forward": ("f", _T, "(x) = α P(e", _T, " | x) Σ", Sub("y"), " P(x | y) f", _BEFORE, "(y)"),
    "backward": ("b", _T, "(x) = Σ", Sub("y"), " P(y | x) P(e", _NEXT, " | y) b", _NEXT, "(y)"),
    "smoothed": ("P(x | e) = α f", _T, "(x) b", _T, "(x)"),
    "viterbi": ("m", _T, "(x) = P(e", _T, " | x) max", Sub("y"), " P(x | y) m", _BEFORE, "(y)"),
}


def report(tracker: Tracker, cases: Any, every: bool) -> Report:
    """Of the messages that the tracker's mode needs, or of `every` kind."""
    tracking, steps = read_steps(tracker, cases)
    rows = steps.findings(tracking.observed)
    messages = working(tracking.chain(rows, tracker.targets, path=True), rows)
    for number in (n for n, each in enumerate(messages) if each.log_scale == -math.inf):
        raise contradiction(number + 1, number)
    states = {name: tracker.network[name].states for name in rows.codes}
    findings = [
        {name: states[name][own[row]] for name, own in rows.codes.items() if own[row] >= 0}
        for row in range(len(messages))
    ]
    kinds = [*_TITLES] if every else _SHOWN[tracker.mode].split()
    total = math.fsum(each.log_scale for each in messages)
    records = [*_records(messages, findings, kinds)]
    blocks = _blocks(messages, findings, kinds, total, len(rows.lengths))
    return Report(blocks, {"log10_evidence": from_log(total)[1], "steps": records}, records)


def _records(
    messages: Sequence[Messages], findings: Sequence[dict[str, str]], kinds: Sequence[str]
) -> Iterator[dict[str, Any]]:
    for number, (step, found) in enumerate(zip(messages, findings, strict=True)):
        for place, setting in enumerate(step.settings):
            record = {
                "slice": number,
                "findings": settings_text(found),
                "state": settings_text(setting),
            }
            record |= {kind: math.exp(getattr(step, kind)[place]) for kind in kinds}
            yield record | ({"on_path": place == step.best} if "viterbi" in kinds else {})


def _blocks(
    messages: Sequence[Messages],
    findings: Sequence[dict[str, str]],
    kinds: Sequence[str],
    total: float,
    sequences: int,
) -> Iterator[Block]:
    shown = min(_MOST_STEPS, _MOST_VALUES // max(len(each.settings) for each in messages))
    for kind in kinds:
        yield from [Heading(_TITLES[kind]), Text(Math(*_FORMULAS[kind]))]
        yield _table(messages[:shown], findings, kind)
        yield from [_best_path(messages, total)] * (kind == "viterbi")
        yield BLANK
    yield Text(Math("P(e) = ", figures.precise(*from_log(total)), f", and ln P(e) = {total:.6g}"))
    yield from omitted(len(messages) - shown, "step", "--format csv has them all")
    yield from [remark(f"That is the first of {sequences:,} sequences.")] * (sequences > 1)


def _best_path(messages: Sequence[Messages], log_evidence: float) -> Text:
    first, last = messages[0].log_scale, float(messages[-1].viterbi[messages[-1].best])
    logs = first, last, first + last, first + last - log_evidence
    scale, best, joint, posterior = (figures.precise(*from_log(min(x, 0))) for x in logs)
    product = Math(f"P(path, e) = {scale} × {best} = {joint}")
    return Text(product, ", and ", Math(f"P(path | e) = {posterior}"))


def _table(messages: Sequence[Messages], findings: Sequence[dict[str, str]], kind: str) -> Table:
    """A column for each state, unless those are many or change from step to step."""
    settings = messages[0].settings
    wide = len(settings) <= _MOST_COLUMNS and all(x.settings == settings for x in messages)
    rows: list[list[str]] = []
    for number, (step, found) in enumerate(zip(messages, findings, strict=False)):
        head = [str(number), settings_text(found)]
        numbers = [figures.probability(*from_log(min(x, 0))) for x in getattr(step, kind).tolist()]
        last = {
            "forward": figures.probability(*from_log(min(step.log_scale, 0))),
            "viterbi": settings_text(step.settings[step.best]),
        }.get(kind, "")
        if wide:
            rows.append([*head, *numbers, last])
            continue
        for setting, text in zip(step.settings, numbers, strict=True):
            rows.append([*head, settings_text(setting), text, last])
            head, last = ["", ""], ""
    columns = [Column("t", "number", "dim"), Column("findings", "text")]
    if wide:
        columns += [Column(settings_text(each).replace(", ", " "), "number") for each in settings]
    else:
        columns += [Column("state", "text"), Column("message", "number")]
    last_column = (
        Column("1/α", "number", "dim") if kind == "forward" else Column("best path", "text", "cyan")
    )
    return Table([*columns, last_column], rows)

"""The posteriors of continuous variables, as a table, as JSON and as rows."""

from collections.abc import Iterator
from typing import Any

from bnet import Network
from bnet.cli.render import Column, Table
from bnet.cli.reports import LABEL, VARIABLE
from bnet.display import spread_text
from bnet.inference.answers import Answer, Density
from bnet.text import sparkline

_CELLS = 15


def table(network: Network, answer: Answer) -> Table:
    question, rows = answer.question, []
    bell = ""  # every normal looks the same
    for name, given, mixture in answer.densities:
        head = *given.values(), name, "" if given else network[name].label
        if mixture is None:
            rows.append((*head, "undefined", "", "", ""))
            continue
        mean, sd = (spread_text(each, mixture.sd) for each in mixture[:2])
        ends = mixture.interval()
        low, high = (spread_text(each, (ends[1] - ends[0]) / 3.9, 2) for each in ends)
        is_normal = len(mixture.weights) == 1 and mixture.sd
        picture = (is_normal and bell) or sparkline(mixture.histogram(_CELLS).tolist())
        bell, spread = picture if is_normal else bell, (f"{low} to {high}", picture)
        rows.append((*head, mean, sd, *(spread if mixture.sd else ("", ""))))
    columns = [
        Column(f"{'do' if name in question.controlled else 'given'} {name}", style="dim")
        for name in question.conditions
    ]
    numbers = [Column(title, "number") for title in ("mean", "sd", "95% interval")]
    label = LABEL._replace(spare=True)
    return Table([*columns, VARIABLE, label, *numbers, Column("density", style="cyan")], rows)


def record(answer: Answer) -> dict[str, Any]:
    if not answer.question.conditions:
        return {"moments": {each.variable: _moments(each) for each in answer.densities}}
    rows = ({"variable": x.variable, "given": x.given} | _moments(x) for x in answer.densities)
    return {"moments_by_row": rows}


def rows(answer: Answer) -> Iterator[tuple[Density, dict[str, Any]]]:
    for each in answer.densities:
        low, high = each.mixture.interval() if each.mixture else (None, None)
        yield each, {"variable": each.variable, **_moments(each), "low95": low, "high95": high}


def _moments(density: Density) -> dict[str, Any]:
    return {key: density.mixture and getattr(density.mixture, key) for key in ("mean", "sd")}

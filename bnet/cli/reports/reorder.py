"""A network before and after it was rebuilt in another order, as a report."""

from collections.abc import Iterator
from typing import Any

from bnet import Network, Reordered
from bnet.cli.render import Block, Column, Heading, Math, Report, Table, Text
from bnet.cli.reports import LABEL, VARIABLE, field
from bnet.model.question import setting_text, variable_text
from bnet.text import count, listing

_MOST_ROWS = 10  # listed for each variable


def report(before: Network, result: Reordered) -> Report:
    record = {
        "order": list(result.network.variables),
        "before": _shape(before),
        "after": _shape(result.network),
        "uniform_rows": result.uniform_rows,
    }
    return Report(_blocks(before, result), record, _rows(before, result))


def _shape(network: Network) -> dict[str, Any]:
    return {
        "arcs": len(network.dag.arcs),
        "free_parameters": network.free_parameters,
        "parents": network.dag.parents,
    }


def _rows(before: Network, result: Reordered) -> Iterator[dict[str, Any]]:
    for new in result.network:
        yield {
            "variable": new.name,
            "parents_before": before[new.name].parents,
            "parents_after": new.parents,
            "free_parameters_before": before[new.name].free_parameters,
            "free_parameters_after": new.free_parameters,
            "uniform_rows": len(result.uniform_rows.get(new.name, ())),
        }


def _blocks(before: Network, result: Reordered) -> Iterator[Block]:
    after = result.network
    yield Heading(f"In the order {listing(after.variables)}")
    yield field("arcs", _change(len(before.dag.arcs), len(after.dag.arcs)))
    yield field("parameters", _change(before.free_parameters, after.free_parameters))
    rows = []
    for old, new in ((before[each.name], each) for each in after):
        parents = (", ".join(each.parents) or "–" for each in (old, new))
        parameters = _change(old.free_parameters, new.free_parameters)
        rows.append((new.name, new.label, *parents, parameters))
    lists = [Column("parents before", "text"), Column("parents after", "text", "cyan")]
    yield Table([VARIABLE, LABEL, *lists, Column("parameters", "number")], rows)
    if result.uniform_rows:
        yield Text("These rows are uniform, because their parents' states are impossible:")
    for name, settings in result.uniform_rows.items():
        for setting in settings[:_MOST_ROWS]:
            given = ", ".join(map(setting_text, after[name].parents, setting))
            yield Text(Math(f"P({variable_text(name)} | {given})"), margin=("  ", "    "))
        if (rest := len(settings) - _MOST_ROWS) > 0:
            text = f"and {count(rest, 'more row')} of {name}; --format json lists them all"
            yield Text((text, "dim"), margin=("  ", "    "))


def _change(before: int, after: int) -> str:
    return f"{before:,} → {after:,}"

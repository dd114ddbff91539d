"""A network, or one of its variables, as a report."""

from collections.abc import Iterator
from typing import Any

from bnet import Network, NetworkSummary, Question, Variable
from bnet.cli.render import Block, Column, Heading, Math, Report, Table, Text, figures
from bnet.cli.reports import LABEL, VARIABLE, field, omitted, picked, section
from bnet.model.annotations import lines_of
from bnet.text import amount, bytesize, count, duration, listing, scientific

_MOST_ROWS = 200


def of_network(network: Network, summary: NetworkSummary) -> Report:
    record = vars(summary) | _annotations(network)
    return Report(_overview(network, summary), record, [vars(summary)])


def of_variable(network: Network, variable: Variable) -> Report:
    return Report(_details(network, variable), _record(network, variable), _rows(network, variable))


def _overview(network: Network, summary: NetworkSummary) -> Iterator[Block]:
    entries = summary.joint_entries
    joint = amount(entries) if entries else scientific(summary.log10_joint_entries, 2)
    shape = "a polytree" if summary.polytree else "not a polytree: it has loops"
    parts = f", in {summary.components:,} unconnected parts" if summary.components > 1 else ""
    name = f"{network.name}: " if network.name.lower() not in ("", "unknown") else ""
    yield Heading(f"{name}{count(summary.variables, 'variable')}, {count(summary.arcs, 'arc')}")
    yield field("shape", shape + parts)
    states, parents = count(summary.most_states, "state"), count(summary.most_parents, "parent")
    yield field("at most", f"{states} and {parents} each")
    free = f"{summary.free_parameters:,} free"
    yield field("parameters", f"{free}, for a joint table of {joint} entries")
    work = f"{count(round(summary.operations), 'multiplication')} and {bytesize(summary.memory)}"
    time = f", or roughly {duration(summary.seconds)}," if summary.seconds >= 1 else ""
    yield field("inference", f"{work}{time} for all marginals")
    yield field("", ("Findings can make that less, or far more.", "dim"))
    lists = [Column("states", "text"), Column("parents", "text")]
    shown = list(network)[:_MOST_ROWS]
    rows = [(v.name, v.label, listing(v.states, 8), listing(v.parents)) for v in shown]
    yield Table([VARIABLE, LABEL, *lists], rows)
    yield from omitted(len(network) - len(shown), "variable", "--format json names them all")


def _record(network: Network, variable: Variable) -> dict[str, Any]:
    name, dag = variable.name, network.dag
    record = {"variable": name, **picked(variable, "label states parents")}
    record |= {"children": dag.children[name], "markov_blanket": dag.markov_blanket(name)}
    return record | {"table": variable.table.tolist()} | _annotations(variable)


def _annotations(owner: Network | Variable) -> dict[str, list[str]]:
    return {
        "comments": [*lines_of(owner.comments)],
        "properties": [str(each) for each in owner.properties if not each.is_display],
    }


def _rows(network: Network, variable: Variable) -> Iterator[dict[str, Any]]:
    titles = [*variable.parents, *(f"P({variable.name}={state})" for state in variable.states)]
    for setting, row in zip(network.settings(variable.parents), variable.table, strict=True):
        yield dict(zip(titles, [*setting, *row.tolist()], strict=True))


def _details(network: Network, variable: Variable) -> Iterator[Block]:
    name, dag = variable.name, network.dag
    yield Text((name, "bold"), (f"  {variable.label}", "dim"))
    for title, names in [
        ("states", variable.states),
        ("parents", variable.parents),
        ("children", dag.children[name]),
        ("Markov blanket", dag.markov_blanket(name)),
    ]:
        yield field(title, listing(names, 100) or "none", width=16)
    for title, lines in _annotations(variable).items():
        yield from (field(title * (i == 0), line, width=16) for i, line in enumerate(lines))
    yield from section(Math(str(Question((name,), conditions=variable.parents))))
    shown = variable.table[:_MOST_ROWS].tolist()
    rows = zip(network.settings(variable.parents), shown, strict=False)
    columns = [Column(parent, style="dim") for parent in variable.parents]
    columns += [Column(f"{name}={s}" if len(name) < 8 else s, "number") for s in variable.states]
    yield Table(columns, [(*setting, *figures.distribution(row)) for setting, row in rows])
    yield from omitted(len(variable.table) - _MOST_ROWS, "row", "--format csv has them all")

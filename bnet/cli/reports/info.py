"""A network, or one of its variables, as a report."""

from collections.abc import Iterator
from itertools import islice
from math import prod
from typing import Any

from bnet import Network, NetworkSummary, Question, Variable
from bnet.cli.render import Block, Column, Heading, Math, Report, Table, Text, figures
from bnet.cli.reports import LABEL, VARIABLE, field, finite, omitted, picked, section
from bnet.model.annotations import lines_of
from bnet.model.cpd import Absent, Tabular
from bnet.model.decision import Utility
from bnet.model.dynamic import DynamicNetwork, own_parameters
from bnet.text import amount, bytesize, count, duration, listing, scientific

_MOST_ROWS = 200
_MOST_ROWS_OF_RULE, _MOST_ENTRIES = 16, 2**20  # of a gate's table, to be shown and to be in JSON


def of_network(network: Network, summary: NetworkSummary, written: Network) -> Report:
    """`written` is the network before it was unrolled."""
    record = vars(summary) | _annotations(network)
    if isinstance(written, DynamicNetwork):
        record["in_each_slice"] = [*written.template.slicing.sliced]
    return Report(_overview(network, summary, written), record, [vars(summary)])


def of_variable(network: Network, variable: Variable) -> Report:
    return Report(_details(network, variable), _record(network, variable), _rows(network, variable))


def _overview(network: Network, summary: NetworkSummary, written: Network) -> Iterator[Block]:
    entries = summary.joint_entries
    joint = amount(entries) if entries else scientific(summary.log10_joint_entries, 2)
    shape = "a polytree" if summary.polytree else "not a polytree: it has loops"
    parts = f", in {summary.components:,} unconnected parts" if summary.components > 1 else ""
    name = f"{network.name}: " if network.name.lower() not in ("", "unknown") else ""
    yield Heading(f"{name}{count(summary.variables, 'variable')}, {count(summary.arcs, 'arc')}")
    if isinstance(written, DynamicNetwork):
        own = count(own_parameters(written), "free parameter")
        yield field("dynamic", f"{listing(written.template.slicing.sliced)} in each slice; {own}")
    yield field("shape", shape + parts)
    states, parents = count(summary.most_states, "state"), count(summary.most_parents, "parent")
    yield field("at most", f"{states} and " * bool(summary.most_states) + f"{parents} each")
    free = f"{summary.free_parameters:,} free"
    yield field(
        "parameters", free + f", for a joint table of {joint} entries" * (not summary.continuous)
    )
    for title, names in picked(summary, "decisions utilities continuous").items():
        yield from [field(title, listing(names))] if names else []
    yield from [] if summary.decisions or summary.continuous else _cost(summary)
    lists = [Column("states", "text"), Column("parents", "text"), Column("by", style="dim")]
    shown, bare = list(network)[:_MOST_ROWS], all(isinstance(v.cpd, Absent) for v in network)
    rows = [
        (v.name, v.label, listing(_states(v), 8), listing(v.parents), "" if bare else v.cpd.kind)
        for v in shown
    ]
    yield Table([VARIABLE, LABEL, *lists], rows)
    yield from omitted(len(network) - len(shown), "variable", "--format json names them all")


def _states(variable: Variable) -> tuple[str, ...]:
    return () if variable.kind == "utility" else variable.states


def _cost(summary: NetworkSummary) -> Iterator[Block]:
    operations, memory, seconds = summary.operations, summary.memory, summary.seconds
    if operations is None or memory is None or seconds is None:
        yield field("inference", "none, until every variable has its table")
        return
    work = f"{count(round(operations), 'multiplication')} and {bytesize(memory)}"
    time = f", or roughly {duration(seconds)}," if seconds >= 1 else ""
    yield field("inference", f"{work}{time} for all marginals")
    yield field("", ("Findings can make that less, or far more.", "dim"))


def _rule(network: Network, variable: Variable) -> list[str]:
    if isinstance(variable.cpd, Tabular | Absent):
        return []
    from bnet.formats.gates import rule_of

    return rule_of(network, variable.name)


def _record(network: Network, variable: Variable) -> dict[str, Any]:
    name, dag = variable.name, network.dag
    record: dict[str, Any] = {"variable": name, "label": variable.label}
    record |= {"states": _states(variable), "parents": variable.parents}
    record |= {"children": dag.children[name], "markov_blanket": dag.markov_blanket(name)}
    rule = " ".join(_rule(network, variable)) or None
    omit = isinstance(variable.cpd, Absent) or (rule and prod(variable.cpd.shape) > _MOST_ENTRIES)
    table = (
        None
        if omit or variable.kind != "chance" or not variable.states
        else variable.table.tolist()
    )
    record |= {"kind": variable.kind, "table": table, "rule": rule}
    if isinstance(variable.cpd, Utility):
        record["utilities"] = map(finite, variable.cpd.values.tolist())
    if variable.cpd.kind == "normal":
        record["regressions"] = _rows(network, variable)
    return record | picked(variable, "free_parameters") | _annotations(variable)


def _annotations(owner: Network | Variable) -> dict[str, list[str]]:
    return {
        "comments": [*lines_of(owner.comments)],
        "properties": [str(each) for each in owner.properties if not each.is_display],
    }


def _rows(network: Network, variable: Variable) -> Iterator[dict[str, Any]]:
    if variable.kind == "decision":
        yield from ({variable.name: option} for option in variable.states)
        return
    parents, continuous = network.parents_by_kind(variable.name)
    if isinstance(variable.cpd, Utility):
        titles, table = [variable.name], variable.cpd.values[:, None]
    elif not variable.states:
        from bnet.model.gaussian import regressions_of

        titles, table = ["(intercept)", *continuous, "(sd)"], regressions_of(variable)
    else:
        titles, table = [f"P({variable.name}={state})" for state in variable.states], variable.table
    for setting, row in zip(network.settings(parents), table, strict=True):
        yield dict(zip([*parents, *titles], [*setting, *map(finite, row.tolist())], strict=True))


def _regressions(network: Network, variable: Variable) -> Iterator[Block]:
    rows = [*islice(_rows(network, variable), _MOST_ROWS)]
    discrete = network.parents_by_kind(variable.name)[0]
    columns = [Column(x, style="dim") if x in discrete else Column(x, "number") for x in rows[0]]
    cells = [[row[x] if x in discrete else figures.number(row[x]) for x in row] for row in rows]
    yield from section("Normal, with an intercept and a coefficient for each continuous parent")
    yield Table(columns, cells)
    yield from omitted(variable.cpd.shape[0] - _MOST_ROWS, "row", "--format csv has them all")


def _details(network: Network, variable: Variable) -> Iterator[Block]:
    name, dag = variable.name, network.dag
    yield Text((name, "bold"), (f"  {variable.label}", "dim"))
    for title, names in [
        ("states", variable.states)
        if variable.kind == "chance" and variable.states
        else ("kind", [variable.kind.replace("chance", "continuous")]),
        *[("options", variable.states)] * (variable.kind == "decision"),
        ("parents", variable.parents),
        ("children", dag.children[name]),
        ("Markov blanket", dag.markov_blanket(name)),
    ]:
        yield field(title, listing(names, 100) or "none", width=16)
    for title, lines in _annotations(variable).items():
        yield from (field(title * (i == 0), line, width=16) for i, line in enumerate(lines))
    if isinstance(variable.cpd, Absent):
        yield field(
            "table", f"none; it takes {count(variable.free_parameters, 'parameter')}", width=16
        )
        return
    if variable.kind == "decision":
        return
    rule, height = _rule(network, variable), variable.cpd.shape[0]
    if not variable.states and height > 1:
        yield from _regressions(network, variable)
        return
    for number, line in enumerate(rule[:_MOST_ROWS]):
        yield field("rule" * (number == 0), (line, "cyan"), width=16)
    yield from omitted(len(rule) - _MOST_ROWS, "row", "--format json has them all")
    columns = [Column(parent, style="dim") for parent in variable.parents]
    if isinstance(variable.cpd, Utility):
        values = map(figures.utility, variable.cpd.values[:_MOST_ROWS].tolist())
        cells = zip(network.settings(variable.parents), values, strict=False)
        yield Table([*columns, Column(name, "number")], [(*setting, x) for setting, x in cells])
        yield from omitted(height - _MOST_ROWS, "row", "--format csv has them all")
        return
    if not variable.states:
        return
    if rule:
        free = f"{variable.free_parameters:,} free, for a table of {count(height, 'row')}"
        yield field("parameters", free, width=16)
    if rule and height > _MOST_ROWS_OF_RULE:
        return
    yield from section(Math(str(Question((name,), conditions=variable.parents))))
    shown = variable.table[:_MOST_ROWS].tolist()
    rows = zip(network.settings(variable.parents), shown, strict=False)
    columns += [Column(f"{name}={s}" if len(name) < 8 else s, "number") for s in variable.states]
    yield Table(columns, [(*setting, *figures.distribution(row)) for setting, row in rows])
    yield from omitted(len(variable.table) - _MOST_ROWS, "row", "--format csv has them all")

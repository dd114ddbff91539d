"""An answer to a question, as a report."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import chain, groupby
from typing import Any

from bnet import Finding, Network, Question
from bnet.cli.render import Block, Column, Heading, Math, Report, Table, Text, figures
from bnet.cli.reports import BAR, LABEL, PROBABILITY, VARIABLE, causes, densities, picked, remark
from bnet.inference.answers import (
    AnyAnswer,
    Marginals,
    Probability,
    ProbabilityTable,
    Row,
    atom_remark,
    under_policies,
)
from bnet.model.question import variable_text

_OWN_COLUMNS = ("question", "variable", "state", "probability", "log10")
_MOMENT_COLUMNS = ("mean", "sd", "low95", "high95")


def report(network: Network, answer: AnyAnswer) -> Report:
    """The answer alone, without its working or diagnostics."""
    record = {"question": str(answer.question), "method": answer.method, "exact": answer.exact}
    return Report(
        blocks(network, answer),
        record | _result(answer) | (densities.record(answer) if answer.densities else {}),
        _csv_rows(answer),
        answer.probability if isinstance(answer, Probability) else None,
        f"ask for a mean, as in 'E[{variable_text(answer.densities[0].variable)}]'"
        if answer.densities
        else f"ask for an event, as in '{_an_event(network, answer.question)}'",
    )


def with_provisos(plain: Report, answer: AnyAnswer) -> Report:
    """The same report, which says so if the answer rests on best policies or on a point mass."""
    if names := answer.following:
        key, proviso = "best_policies", f"This is {under_policies(names)}."
    elif names := answer.on_atoms:
        key, proviso = "on_point_mass", atom_remark(names)
    else:
        return plain
    return replace(
        plain,
        blocks=chain(plain.blocks, [remark(proviso)]),
        record={**plain.record, key: names},
        rows=({**row, key: " ".join(names)} for row in plain.rows),
        caveat=f"{plain.caveat} {proviso}".strip(),
    )


def _result(answer: AnyAnswer) -> dict[str, Any]:
    """The keys of the JSON line that hold the answer itself."""
    if isinstance(answer, Probability):
        return picked(answer, "probability log10")
    if isinstance(answer, ProbabilityTable) and answer.rows:
        return {"rows": [picked(row, "assignment given probability log10") for row in answer.rows]}
    return {"marginals": answer.marginals if isinstance(answer, Marginals) else {}}


def _csv_rows(answer: AnyAnswer) -> Iterator[dict[str, Any]]:
    question, marginals = answer.question, isinstance(answer, Marginals)
    head = {"question": str(question)}
    for row in answer.entries():
        cells: dict[str, Any] = _own_columns(row.given) | _own_columns(row.assignment)
        if marginals or question.everything or answer.densities:
            [(name, state)] = row.assignment.items()
            cells = _own_columns(row.given) | {"variable": name, "state": state}
        cells["probability"] = row.probability
        yield head | cells | ({} if marginals else {"log10": row.log10})
    for density, cells in densities.rows(answer):
        yield head | _own_columns(density.given, _MOMENT_COLUMNS) | cells


def _own_columns(setting: Mapping[str, str], more: tuple[str, ...] = ()) -> dict[str, str]:
    return {
        f"{n} (variable)" if n in _OWN_COLUMNS + more else n: state for n, state in setting.items()
    }


def blocks(network: Network, answer: AnyAnswer) -> Iterator[Block]:
    if isinstance(answer, Probability):
        value = figures.precise(answer.probability, answer.log10)
        yield Text((Math(str(answer.question), " = "), "bold"), (Math(value), "bold cyan"))
        return
    yield Heading(Math(str(answer.question)))
    if causes.is_ranked(network, answer):
        yield from causes.blocks(network, answer)
    elif isinstance(answer, ProbabilityTable) and answer.rows:
        yield _rows_table(network, answer)
    elif isinstance(answer, Marginals) and answer.marginals:
        yield marginals_table(network, answer.marginals)
    elif not answer.densities:
        yield Text("Every variable is observed.")
    if answer.densities:
        yield densities.table(network, answer)
        if answer.question.targets[1:]:
            yield remark("Each variable has its own distribution here; this is no joint one.")


def marginals_table(network: Network, marginals: Mapping[str, Mapping[str, float]]) -> Table:
    rows = []
    for name, marginal in marginals.items():
        head = name, network[name].label
        shown = figures.distribution(marginal.values())
        for (state, p), figure in zip(marginal.items(), shown, strict=True):
            rows.append((*head, state, figure, p))
            head = "", ""
    return Table([VARIABLE, LABEL, Column("state"), PROBABILITY, BAR], rows)


def _rows_table(network: Network, answer: ProbabilityTable) -> Table:
    question = answer.question
    question = replace(question, everything=True) if answer.densities else question

    def titled(name: str) -> str:
        return f"{name} ({network[name].label})" if network[name].label else name

    def asked(row: Row) -> list[str]:
        if question.everything:
            return [*next(iter(row.assignment.items()))]
        return [row.assignment[name] for name in question.targets]

    def distribution_of(row: Row) -> object:
        return row.given, question.everything and list(row.assignment)

    cells: list[tuple[str | float, ...]] = []
    for _, group in groupby(answer.rows, distribution_of):
        rows = list(group)
        ceiling = 1.0 if sum(row.log10 is not None for row in rows) < 2 else 1 - 1e-16
        for row in rows:
            p = row.probability and min(row.probability, ceiling)
            figure = figures.probability(p, row.log10)
            cells.append((*row.given.values(), *asked(row), figure, p or 0.0))
    given = [
        Column(f"{'do' if name in question.controlled else 'given'} {titled(name)}", style="dim")
        for name in question.conditions
    ]
    titles = ["variable", "state"] if question.everything else map(titled, question.targets)
    return Table([*given, *map(Column, titles), PROBABILITY, BAR], cells)


def _an_event(network: Network, question: Question) -> str:
    """A question like this one whose answer is one number."""
    targets = (
        [n for n in network.variables if network[n].states][:1]
        if question.everything
        else question.targets
    )
    events = (*(Finding.of(network[name], 0) for name in targets), *question.events)
    given = (Finding.of(network[name], 0) for name in question.conditions)
    return str(Question(events=events, findings=(*given, *question.findings)))[2:-1]

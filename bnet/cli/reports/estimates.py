"""An answer by sampling, as a report: the usual tables, with an error beside each figure."""

import math
from collections.abc import Iterator
from dataclasses import replace

from bnet.cli.render import figures
from bnet.cli.render.blocks import BLANK, Block, Column, Table, Text
from bnet.cli.render.output import Report
from bnet.cli.reports import draws
from bnet.cli.reports import query as query_reports
from bnet.inference.answers import Answer, AnyAnswer, Probability, Sampled
from bnet.inference.methods import METHODS
from bnet.model.network import Network
from bnet.text import amount, count


def report(network: Network, answer: AnyAnswer, run: Sampled) -> Report:
    plain = query_reports.report(network, answer)
    facts = {"samples": run.samples, "effective_samples": run.effective_samples, "seed": run.seed}
    errors = [row.standard_error for row in answer.entries()]
    rows = (
        {**row, "standard_error": error, "method": answer.method, **facts}
        for row, error in zip(plain.rows, errors, strict=True)
    )
    record, caveat = {**plain.record, **facts}, ""
    if isinstance(answer, Probability):
        record["standard_error"] = answer.standard_error
        caveat = " ".join([f"{_event(answer)}.", *_provenance(answer, run)])
    elif "rows" in record:
        pairs = zip(record["rows"], errors, strict=True)
        record["rows"] = [row | {"standard_error": error} for row, error in pairs]
    else:
        record["standard_errors"] = getattr(answer, "standard_errors", {})
    blocks = _blocks(network, answer, run)
    return replace(plain, blocks=blocks, record=record, rows=rows, caveat=caveat)


def _blocks(network: Network, answer: AnyAnswer, run: Sampled) -> Iterator[Block]:
    if run.first:
        yield from [*draws.blocks(answer, run.first), BLANK]
    if isinstance(answer, Probability):
        question, sign, figure = _event(answer).rpartition(" ≈ ")
        yield Text((question, "bold"), sign, (figure, "bold cyan"))
    else:
        for block in query_reports.blocks(network, answer):
            yield _with_errors(block, answer) if isinstance(block, Table) else block
    yield from (Text((line, "dim")) for line in _provenance(answer, run))


def _event(answer: Probability) -> str:
    p, error = answer.probability, answer.standard_error or 1.0
    decimals = _decimals(error)
    return f"{answer.question} ≈ {_figure(p, decimals)} {_error(error, decimals)}"


def _with_errors(table: Table, answer: Answer) -> Table:
    """The last two columns of an answer's table are the probability and its bar."""
    errors = [row.standard_error for row in answer.entries()]
    decimals = _decimals(max(filter(None, errors)))
    rows = [
        (*names, _figure(float(p), decimals), _error(error, decimals), p)
        if error
        else (*names, figure, "", p)
        for (*names, figure, p), error in zip(table.rows, errors, strict=True)
    ]
    *columns, _, bar = table.columns
    estimates = Column("estimate", "number"), Column("error", "number", "dim")
    return Table([*columns, *estimates, bar], rows)


def _decimals(error: float) -> int:
    """As many as show two digits of the error."""
    return max(2, 1 - math.floor(math.log10(error)))


def _figure(p: float, decimals: int) -> str:
    text = f"{p:.{decimals}f}"
    return figures.probability(p, digits=2) if float(text) in {0, 1} - {p} else text


def _error(error: float, decimals: int) -> str:
    return f"± {max(error, 10**-decimals):.{decimals}f}"


def _provenance(answer: Answer, run: Sampled) -> list[str]:
    effort = count(run.samples, "sample")
    if answer.question.conditions:
        effort += " for each setting"
    if round(run.effective_samples) < run.samples:
        least = "at least " if answer.question.conditions else ""
        kind = "kept" if answer.method == "rejection" else "effective"
        effort += f", {least}{amount(run.effective_samples)} {kind}"
    return [
        f"Approximate, by {METHODS[answer.method].title}; ± is one standard error.",
        f"From {effort}, with --seed {run.seed}.",
    ]

"""A junction tree with its working: how it was triangulated, and its tables once calibrated."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from bnet import Calibration, Engine, Finding, JunctionTree, Network, Question, calibrate
from bnet.cli.render import BLANK, Block, Column, Report, Table, Text
from bnet.cli.reports import VARIABLE, jtree as jtree_reports, remark, section
from bnet.cli.reports.steps import notation
from bnet.cli.reports.steps.notation import equation, probability
from bnet.cli.reports.steps.page import Page
from bnet.cli.reports.steps.records import plain, record
from bnet.factors.factor import Factor
from bnet.inference.answers import from_log
from bnet.inference.textbook.steps import Goal


def extended(
    base: Report,
    network: Network,
    tree: JunctionTree,
    findings: Sequence[Finding],
    engine: Engine,
    *,
    steps: bool,
    tables: bool,
) -> Report:
    page = Page(network, Question(findings=tuple(findings)))
    calibrated = calibrate(network, tree, findings, steps=steps, engine=engine) if tables else None
    taken = calibrated.steps if calibrated else []
    added: dict[str, Any] = {}
    if calibrated:
        page.begin(Goal([()], calibrated.evidence))
        added["tables"] = {
            "cliques": (plain(table.normalised()) for table in calibrated.cliques),
            "separators": (plain(table.normalised()) for table in calibrated.separators),
        }
        added["probability"], added["log10"] = from_log(min(calibrated.total.log_total, 0))
    if steps:
        eliminations = ({"step": "elimination", **plain(each)} for each in tree.eliminations)
        added["steps"] = chain(eliminations, map(record, taken))

    def blocks() -> Iterator[Block]:
        if steps:
            yield from [*_triangulation(tree), BLANK][1:]
        yield from base.blocks
        yield from page.blocks(taken)
        if calibrated:
            yield from _tables(tree, calibrated, page)

    rows = _rows(network, calibrated) if calibrated else base.rows
    return replace(base, blocks=blocks(), record={**base.record, **added}, rows=rows)


def _rows(network: Network, calibrated: Calibration) -> Iterator[dict[str, Any]]:
    for kind, tables in ("clique", calibrated.cliques), ("separator", calibrated.separators):
        for number, table in enumerate(tables):
            head = {"table": kind, "number": number, "variables": table.scope}
            values = table.normalised().values.ravel().tolist()
            for states, p in zip(network.settings(table.scope), values, strict=True):
                yield {**head, "states": states, "probability": p}


def _triangulation(tree: JunctionTree) -> Iterator[Block]:
    yield from section("Moralise")
    married = f"Join the parents of each variable: {jtree_reports.edges(tree.moral_edges)}."
    yield Text(
        married if tree.moral_edges else "The parents of each variable are joined already.",
        " Then drop the directions of the arcs.",
    )
    yield from section("Eliminate")
    yield remark("Join the variable's remaining neighbours to each other, and take it out.")
    rows = []
    for step in tree.eliminations:
        clique = f"{step.clique} {jtree_reports.braced(tree.cliques[step.clique])}"
        neighbours = ", ".join(step.neighbours) or "none"
        home = clique if step.new else f"held by {step.clique}"
        rows.append((step.variable, neighbours, jtree_reports.edges(step.fill_ins), home))
    titles = ("neighbours", "fill-ins", "clique")
    yield Table([VARIABLE, *(Column(t, "text") for t in titles)], rows)


def _tables(tree: JunctionTree, calibrated: Calibration, page: Page) -> Iterator[Block]:
    """Each clique's and separator's joint with the findings, and its posterior."""

    def both(table: Factor) -> Block:
        columns = {"with e": table, "given e": table.normalised()}
        return notation.table(page.network, columns if page.e else {"probability": table})

    if page.e:
        yield BLANK
        yield from page.findings()
        yield equation(probability((), "e"), notation.number(calibrated.total.log_total))
    for clique, table in enumerate(calibrated.cliques):
        yield from section(f"Clique {clique} {jtree_reports.braced(tree.cliques[clique])}")
        yield both(table)
    for each, table in zip(tree.separators, calibrated.separators, strict=True):
        left, right = each.between
        yield from section(
            f"Separator {jtree_reports.braced(each.variables)} of {left} and {right}"
        )
        yield both(table)

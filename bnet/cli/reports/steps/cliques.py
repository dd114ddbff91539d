"""The working of a junction tree: its triangulation, HUGIN propagation and calibrated tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from bnet import Calibration, Engine, Finding, JunctionTree, Network, Question
from bnet.cli.render import BLANK, Block, Column, Math, Report, Sub, Table, Text
from bnet.cli.reports import VARIABLE, jtree as jtree_reports, omitted, remark, section
from bnet.cli.reports.steps import notation
from bnet.cli.reports.steps.notation import equation, probability
from bnet.cli.reports.steps.page import ALL_STEPS, Page, write
from bnet.cli.reports.steps.records import plain, record
from bnet.factors.factor import Factor
from bnet.inference.answers import from_log
from bnet.inference.textbook.hugin import Absorbed, Initialised, Read, Triangulated
from bnet.inference.textbook.method import calibrate
from bnet.inference.textbook.steps import Goal
from bnet.text import listing

_MOST_ELIMINATIONS = 100


def _potential(clique: int, scope: Sequence[str]) -> Math:
    return Math("ψ", Sub(str(clique)), "(", notation.names(scope), ")")


@write.register
def _triangulated(step: Triangulated, _: object, page: Page) -> Iterator[Block]:
    if step.linked:
        yield Text(f"No clique would hold {listing(step.linked)} together, so they are linked.")
    if step.tree.cliques:  # there is none if every variable is a constant
        yield BLANK
        blocks = jtree_reports.blocks(step.tree)
        if page.abridged:
            yield from [next(blocks), remark("The tree is not drawn here; bnet jtree draws it.")]
        else:
            yield from blocks


@write.register
def _initialised(_: Initialised, steps: Sequence[Initialised], page: Page) -> Iterator[Block]:
    yield from section("Initialise")
    yield remark(
        "Every table starts at 1. Each conditional table is multiplied into its home clique"
        + (", and so is each finding." if page.e else ".")
    )
    for step in steps:
        name = _potential(step.clique, step.table.scope)
        yield BLANK
        yield equation(name, notation.product(step.terms))
        if step.findings:
            evidence = page.goal.evidence
            found = (notation.finding(page.network, n, evidence[n]) for n in step.findings)
            title = notation.joined(found, ", ", len(step.findings))
            yield Text("Enter ", title, ".")
            yield notation.table(page.network, {"before": step.table, "after": step.entered})
        elif step.terms:
            yield page.table(name, step.table)


@write.register
def _absorbed(_: Absorbed, steps: Sequence[Absorbed], page: Page) -> Iterator[Block]:
    yield from section(steps[0].phase.capitalize())
    if steps[0].phase == "collect":
        yield remark(
            "The new separator is the sender's table, summed onto it. The receiver is "
            "multiplied by the ratio of new to old, where 0/0 is 0."
        )
    for step in steps:
        yield BLANK
        yield Text((f"Clique {step.sender} → clique {step.receiver}", "cyan"))
        columns = {"old": step.old, "new": step.new, "ratio": step.ratio}
        yield notation.table(page.network, columns)
        name = Math("ψ", Sub(str(step.receiver)), " × ratio")
        yield page.table(name, step.table)


@write.register
def _read(_: Read, steps: Sequence[Read], page: Page) -> Iterator[Block]:
    yield from section("Read the answer")
    for step in steps:
        name = page.joint(step.result.scope)
        yield Text("Clique ", str(step.clique), " gives ", name, ".")
        yield page.table(name, step.result)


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
    for step in tree.eliminations[:_MOST_ELIMINATIONS]:
        clique = f"{step.clique} {jtree_reports.braced(tree.cliques[step.clique])}"
        neighbours = ", ".join(step.neighbours) or "none"
        home = clique if step.new else f"held by {step.clique}"
        rows.append((step.variable, neighbours, jtree_reports.edges(step.fill_ins), home))
    titles = ("neighbours", "fill-ins", "clique")
    yield Table([VARIABLE, *(Column(t, "text") for t in titles)], rows)
    yield from omitted(len(tree.eliminations) - len(rows), "elimination", ALL_STEPS)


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
        a, b = each.between
        yield from section(f"Separator {jtree_reports.braced(each.variables)} of {a} and {b}")
        yield both(table)

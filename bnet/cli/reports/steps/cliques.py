"""The working of HUGIN propagation."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from bnet.cli.render import BLANK, Block, Math, Sub, Text
from bnet.cli.reports import jtree as jtree_reports, remark, section
from bnet.cli.reports.steps import notation
from bnet.cli.reports.steps.notation import equation
from bnet.cli.reports.steps.page import Page, write
from bnet.inference.textbook.hugin import Absorbed, Initialised, Read, Triangulated
from bnet.text import listing


def _potential(clique: int, scope: Sequence[str]) -> Math:
    return Math("ψ", Sub(str(clique)), "(", notation.names(scope), ")")


@write.register
def _triangulated(step: Triangulated, _: object, page: Page) -> Iterator[Block]:
    if step.linked:
        yield Text(f"No clique would hold {listing(step.linked)} together, so they are linked.")
    if step.tree.cliques:  # there is none if every variable is a constant
        yield BLANK
        yield from jtree_reports.blocks(step.tree)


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
    for phase, run in groupby(steps, lambda step: step.phase):
        yield from section(phase.capitalize())
        if phase == "collect":
            yield remark(
                "The new separator is the sender's table, summed onto it. The receiver is "
                "multiplied by the ratio of new to old, where 0/0 is 0."
            )
        for step in run:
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

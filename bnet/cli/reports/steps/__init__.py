"""Answers by the textbook's methods, with their working, as reports."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from bnet import Network
from bnet.cli import note
from bnet.cli.render import BLANK, Block, Report, Text
from bnet.cli.reports import query as query_reports, remark
from bnet.cli.reports.steps import cliques, messages, sums, sweep  # noqa: F401 (they add writers)
from bnet.cli.reports.steps.page import Page as Page
from bnet.cli.reports.steps.records import record as record
from bnet.inference.answers import AnyAnswer, Propagated, Step
from bnet.text import count


def with_steps(plain: Report, steps: Sequence[Step], page: Page) -> Report:
    """A report below its working."""

    def blocks() -> Iterator[Block]:
        working = page.blocks(steps)
        next(working)  # the gap before the first heading
        yield from chain(working, [BLANK], plain.blocks)

    return replace(plain, blocks=blocks(), record={**plain.record, "steps": map(record, steps)})


def report(network: Network, answer: AnyAnswer) -> Report:
    """An answer below its steps, and for loopy belief propagation above its diagnostics."""
    plain = query_reports.report(network, answer)
    if answer.steps:
        plain = with_steps(plain, answer.steps, Page(network, answer.question))
    if not isinstance(run := answer.diagnostics, Propagated):
        return plain
    if not run.converged:
        note("the messages did not converge, so the answer may be far off", "Warning:", "yellow")
    return replace(
        plain,
        blocks=chain(plain.blocks, [_verdict(run)]),
        record={**plain.record, **run._asdict()},
        rows=({**row, "exact": False, "converged": run.converged} for row in plain.rows),
        caveat="Approximate, with no error bound." * run.loops,
    )


def _verdict(result: Propagated) -> Text:
    if not result.loops:
        return remark("Converged. No loop bears on this question, so the answer is exact.")
    rounds = count(result.rounds, "round")
    outcome = (
        f"The messages converged in {rounds}."
        if result.converged
        else f"The messages did not converge: after {rounds} they move by {result.change:.2g}."
    )
    return Text(("Approximate. ", "bold yellow"), outcome, " With loops there is no error bound.")

"""Answers by the textbook's methods, with their working, as reports."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from bnet import Network
from bnet.cli import note
from bnet.cli.render import BLANK, Block, Report, Text
from bnet.cli.reports import query as query_reports, remark
from bnet.cli.reports.steps import cliques, messages, sums  # noqa: F401 (they register their writers)
from bnet.cli.reports.steps.page import Page
from bnet.cli.reports.steps.records import record
from bnet.inference.answers import Answer as Answer, AnyAnswer, Propagated, Step as Step
from bnet.inference.approximate.loopy import loopy as loopy
from bnet.inference.exact import Engine as Engine
from bnet.inference.textbook.method import work as work
from bnet.model.question import Question as Question
from bnet.text import count


def report(network: Network, answer: AnyAnswer) -> Report:
    """An answer below its steps, and for loopy belief propagation above its diagnostics."""
    plain = query_reports.report(network, answer)

    def blocks() -> Iterator[Block]:
        if answer.steps:
            working = Page(network, answer.question).blocks(answer.steps)
            next(working)  # the gap before the first heading
            yield from chain(working, [BLANK])
        yield from plain.blocks

    steps = {"steps": map(record, answer.steps)} if answer.steps else {}
    if not isinstance(run := answer.diagnostics, Propagated):
        return replace(plain, blocks=blocks(), record={**plain.record, **steps})
    if not run.converged:
        note("the messages did not converge, so the answer may be far off", "Warning:", "yellow")
    return replace(
        plain,
        blocks=chain(blocks(), [_verdict(run)]),
        record={**plain.record, **steps, **run._asdict()},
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

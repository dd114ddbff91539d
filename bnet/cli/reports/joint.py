"""An entry of the joint table with its chain-rule product, as a report."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from bnet.cli.render import figures
from bnet.cli.render.blocks import LABEL, Block, Column, Math, Table, Text
from bnet.cli.render.output import Report
from bnet.cli.reports import query as query_reports
from bnet.inference.answers import AnyAnswer
from bnet.inference.summary import chain_rule
from bnet.model.network import Network
from bnet.model.question import Finding, Question
from bnet.text import listing


def report(network: Network, answer: AnyAnswer) -> Report:
    events = answer.question.events
    states = {event.variable: event.state for event in events if event.state is not None}
    summed = [name for name in network.variables if name not in states]
    whole = not summed and all(event.weights[states[event.variable]] for event in events)
    factors = (
        chain_rule(network, [Finding.of(network[n], s) for n, s in states.items()]) if whole else {}
    )
    listed = [{"factor": str(term), "probability": p} for term, p in factors.items()]
    plain = query_reports.report(network, answer)
    return replace(
        plain,
        blocks=[*plain.blocks, *_working(network, factors, summed)],
        record={**plain.record, "factors": listed, "summed_out": summed},
    )


def _working(
    network: Network, factors: Mapping[Question, float], summed: list[str]
) -> Iterator[Block]:
    if summed:
        yield Text((f"The assignment is partial. Summed out: {listing(summed, 30)}.", "dim"))
    elif factors:
        yield Table(
            [Column(""), Column("chain rule", "text"), Column("value"), LABEL],
            [
                (
                    "×" if i else "",
                    Math(str(term)),
                    figures.precise(p),
                    network[term.events[0].variable].label,
                )
                for i, (term, p) in enumerate(factors.items())
            ],
        )

"""An entry of the joint table with its chain-rule product, as a report."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from bnet import Finding, Network, Question
from bnet.cli.render import Block, Column, Math, Report, Table, figures
from bnet.cli.reports import LABEL, query as query_reports, remark
from bnet.inference.answers import AnyAnswer
from bnet.inference.summary import chain_rule
from bnet.text import listing


def report(network: Network, answer: AnyAnswer) -> Report:
    events = answer.question.events
    states = {event.variable: event.state for event in events if event.state is not None}
    summed = [name for name in network.variables if name not in states]
    whole = not summed and all(event.weights[states[event.variable]] for event in events)
    findings = [Finding.of(network[name], state) for name, state in states.items()]
    factors = chain_rule(network, findings) if whole else {}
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
        yield remark(f"The assignment is partial. Summed out: {listing(summed, 30)}.")
    elif factors:
        labels = {term: network[term.events[0].variable].label for term in factors}
        rows = [
            ("×" if i else "", Math(str(term)), figures.precise(p), labels[term])
            for i, (term, p) in enumerate(factors.items())
        ]
        yield Table([Column(""), Column("chain rule", "text"), Column("value"), LABEL], rows)

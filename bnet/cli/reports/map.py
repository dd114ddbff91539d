"""The most probable assignments, as a report."""

from collections.abc import Iterator
from typing import Any

from bnet import Network
from bnet.cli.render import Block, Column, Math, Report, Table, Text, figures
from bnet.cli.reports import BAR, LABEL, PROBABILITY, VARIABLE, picked, remark
from bnet.inference.map import MOST_TIES, MostProbable, Ranked
from bnet.model.question import setting_text
from bnet.text import count


def report(network: Network, found: MostProbable, top: int) -> Report:
    record = {
        "question": str(found.question),
        "results": [picked(each, "assignment probability log10 rank") for each in found.results],
        "unlisted_ties": found.unlisted_ties,
    }
    states = list(found.results[0].assignment.values())
    value = states[0] if len(states) == top == 1 else None
    instead = "ask for one variable and no --top to get its state, or use --format json"
    return Report(_blocks(network, found, top), record, _rows(found), value, instead)


def _rows(found: MostProbable) -> Iterator[dict[str, Any]]:
    question = str(found.question)
    for number, each in enumerate(found.results, 1):
        head = {"question": question, "result": number, "rank": each.rank}
        tail = {"probability": each.probability, "log10": each.log10}
        for name, state in each.assignment.items():
            yield head | {"variable": name, "state": state} | tail


def _blocks(network: Network, found: MostProbable, top: int) -> Iterator[Block]:
    best, *others = found.results
    value = figures.precise(best.probability, best.log10)
    yield Text(("max ", "bold"), (Math(f"{found.question} = "), "bold"), (Math(value), "bold cyan"))
    if not best.assignment:
        yield Text("Every variable is observed.")
        return
    yield Table(
        [VARIABLE, LABEL, Column("state", style="cyan")],
        [(name, network[name].label, state) for name, state in best.assignment.items()],
    )
    if others:
        yield _ranking(found.results)
    if note := _note(found, top):
        yield remark(note)


def _ranking(results: list[Ranked]) -> Table:
    best, rows = results[0], []
    for place, each in enumerate(results, 1):
        changes = [
            setting_text(name, state)
            for name, state in each.assignment.items()
            if state != best.assignment[name]
        ]
        rank = str(place) if each.rank == place else "tied"
        figure = figures.probability(each.probability, each.log10)
        rows.append((rank, ", ".join(changes) or "as above", figure, each.probability))
    return Table([Column("rank", "number"), Column("differs in", "text"), PROBABILITY, BAR], rows)


def _note(found: MostProbable, top: int) -> str:
    if len(found.results) < top:
        return "No other assignment is possible."
    if not (ties := found.unlisted_ties):
        return ""
    others = "at least " * (ties == MOST_TIES) + count(ties, "other assignment")
    tied = "The last is tied" if top > 1 else "This is tied"
    return f"{tied} with {others}; --top {top + ties} lists {'them' if ties > 1 else 'it'} too."

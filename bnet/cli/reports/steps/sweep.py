"""The working of one sweep of Gibbs sampling."""

from collections.abc import Iterator, Sequence
from itertools import starmap

from bnet.cli.render import Block, Column, Math, Table, Text
from bnet.cli.reports import omitted, remark, section
from bnet.cli.reports.steps import notation
from bnet.cli.reports.steps.notation import joined, number
from bnet.cli.reports.steps.page import ALL_STEPS, Page, write
from bnet.inference.approximate.conditional import Candidate, Redrawn
from bnet.model.question import setting_text
from bnet.text import listing

_MOST_CANDIDATES = 12
_COLUMNS = Column("state", "text"), Column("product", "text"), Column("normalised", "number")


@write.register
def _redrawn(_: Redrawn, steps: Sequence[Redrawn], page: Page) -> Iterator[Block]:
    for step in steps:
        names = [*step.drawn]
        yield from section(f"Sweep 2: redraw {listing(names, 6)}")
        settings = starmap(setting_text, step.blanket.items())
        conditional = notation.probability(names, given=joined(settings, ", ", len(step.blanket)))
        yield Text(Math(conditional, " ∝ ", notation.product(step.terms)), margin=("", "    "))
        shown = [
            each
            for place, each in enumerate(step.candidates)
            if place < _MOST_CANDIDATES or each.states == step.drawn
        ]
        yield Table(_COLUMNS, [*map(_row, shown)])
        yield from omitted(len(step.candidates) - len(shown), "row", ALL_STEPS)
        if not step.complete:
            yield remark("The block has too many settings to list; only the one drawn is shown.")
        total = number(sum(shown[0].log_entries) - shown[0].log_probability)
        drawn = listing(starmap(setting_text, step.drawn.items()), notation.MOST_TERMS)
        yield Text("The products sum to ", total, ". Drawn: ", (drawn, "cyan"), ".")


def _row(candidate: Candidate) -> tuple[str, str, str]:
    logs, states = candidate.log_entries, candidate.states.values()
    entries = [joined(map(number, logs), " × ", len(logs)), " = "] * (len(logs) > 1)
    product = Math(*entries, number(sum(logs)))
    return listing(states, notation.MOST_TERMS), product, number(candidate.log_probability)

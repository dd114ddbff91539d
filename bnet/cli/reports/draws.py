"""A sampler's working: its first samples, as a textbook lists them."""

import math
from collections.abc import Callable, Iterator, Sequence

from bnet.cli.render import figures
from bnet.cli.render.blocks import Block, Column, Heading, Table, Text
from bnet.inference.answers import Answer, Draw, FirstSamples, from_log
from bnet.inference.methods import METHODS
from bnet.model.question import Question
from bnet.text import count, listing

_ROOM = 67  # of 80 columns, beside the samples' numbers and the rules
_MOST_FACTORS = 4
_FORWARD = "Each variable is drawn from its table, in the row that its parents' states pick."
_RULES = {
    "forward": f"{_FORWARD} A state's estimate is its share of the samples.",
    "rejection": f"{_FORWARD} A sample that disagrees with the findings is rejected, and a "
    "state's estimate is its share of those kept.",
    "lw": "Each observed variable is set, and each other is drawn given its parents. A sample's "
    "weight is the product of the findings' probabilities given their parents, and a state's "
    "estimate is its share of all the weight.",
    "gibbs": "A sweep redraws each ancestor of the findings given its Markov blanket, and then "
    "the other variables given their parents. A state's estimate is its share of the sweeps.",
}


def blocks(answer: Answer, working: FirstSamples) -> Iterator[Block]:
    name = METHODS[answer.method].title
    yield Heading(name[0].upper() + name[1:])
    yield Text(_RULES[answer.method])
    if answer.method == "gibbs":
        yield from _chains(working)
    if working.given:
        yield Text(f"This is the run for {listing(map('='.join, working.given.items()))}.")
    if working.samples:
        yield from _samples(answer, working.samples)


def _samples(answer: Answer, samples: Sequence[Draw]) -> Iterator[Block]:
    title, verdict = _VERDICTS.get(answer.method, ("", lambda _: ""))
    verdicts = list(map(verdict, samples))
    names = _fitting(answer.question, samples, _ROOM - max(map(len, verdicts)))
    first = Column("sweep" if answer.method == "gibbs" else "sample", "number", "dim")
    yield Table(
        [first, *map(Column, names), Column(title)],
        [
            (str(index + 1), *(sample.assignment[name] for name in names), verdicts[index])
            for index, sample in enumerate(samples)
        ],
    )
    if rest := len(samples[0].assignment) - len(names):
        yield Text((f"Not shown: {count(rest, 'more variable')}.", "dim"))


def _fitting(question: Question, samples: Sequence[Draw], room: int) -> list[str]:
    """As many variables as fit on a line, with a place first for those that the question names."""
    drawn = samples[0].assignment
    stated = (each.variable for each in question.events + question.findings)
    shown: set[str] = set()
    for name in dict.fromkeys([*question.targets, *stated, *question.conditions, *drawn]):
        room -= 3 + max(len(name), *(len(sample.assignment[name]) for sample in samples))
        if room < 0 and shown:
            break
        shown.add(name)
    return [name for name in drawn if name in shown]


def _chains(working: FirstSamples) -> Iterator[Block]:
    if tied := [f"{{{listing(block, 6)}}}" for block in working.blocks if len(block) > 1]:
        yield Text(f"Redrawn as blocks, since rigid tables would trap a chain: {listing(tied, 6)}.")
    start = (
        f"agreed after a burn-in of {count(working.burn_in, 'sweep')}"
        if working.burn_in
        else "need no burn-in here, since no sweep depends on the last"
    )
    yield Text(f"The {count(working.chains, 'chain')} {start}. The first goes on:")


def _weight(sample: Draw) -> str:
    def shown(log: float) -> str:
        return figures.precise(*from_log(log))

    total = shown(sum(sample.log_factors))
    if 1 < len(sample.log_factors) <= _MOST_FACTORS:
        return f"{' × '.join(map(shown, sample.log_factors))} = {total}"
    return total


def _fate(sample: Draw) -> str:
    return "rejected" if -math.inf in sample.log_factors else "kept"


_VERDICTS: dict[str, tuple[str, Callable[[Draw], str]]] = {
    "lw": ("weight", _weight),
    "rejection": ("", _fate),
}

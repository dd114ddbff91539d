"""An answer by sampling, as a report: the first samples, and an error beside each figure."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

from bnet import Answer, Network, Probability, Question
from bnet.cli.render import BLANK, Block, Column, Heading, Report, Table, Text, figures
from bnet.cli.reports import picked, query as query_reports, remark
from bnet.inference.answers import AnyAnswer, FirstSamples, Sampled, ShownSample, from_log
from bnet.inference.methods import METHODS
from bnet.text import amount, count, listing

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


def report(network: Network, answer: AnyAnswer, run: Sampled) -> Report:
    plain = query_reports.report(network, answer)
    facts = picked(run, "samples effective_samples seed")
    errors = [row.standard_error for row in answer.entries()]
    rows = (
        {**row, "standard_error": error, "method": answer.method, **facts}
        for row, error in zip(plain.rows, errors, strict=True)
    )
    record, caveat = {**plain.record, **facts}, ""
    if isinstance(answer, Probability):
        record["standard_error"] = answer.standard_error
        caveat = " ".join([f"{_event(answer)}.", *_provenance(answer, run)])
    elif "rows" in record:
        pairs = zip(record["rows"], errors, strict=True)
        record["rows"] = [row | {"standard_error": error} for row, error in pairs]
    else:
        record["standard_errors"] = getattr(answer, "standard_errors", {})
    sweep: Iterable[Block] = ()
    if run.first and run.first.sweep:
        from bnet.cli.reports import steps

        sweep = steps.Page(network).blocks(run.first.sweep)
        record["steps"] = map(steps.record, run.first.sweep)
    working = chain(_working(answer, run.first), sweep, [BLANK]) if run.first else ()
    blocks = chain(working, _blocks(network, answer, run))
    return replace(plain, blocks=blocks, record=record, rows=rows, caveat=caveat)


def _blocks(network: Network, answer: AnyAnswer, run: Sampled) -> Iterator[Block]:
    if isinstance(answer, Probability):
        question, sign, figure = _event(answer).rpartition(" ≈ ")
        yield Text((question, "bold"), sign, (figure, "bold cyan"))
    else:
        for block in query_reports.blocks(network, answer):
            yield _with_errors(block, answer) if isinstance(block, Table) else block
    yield from (remark(line) for line in _provenance(answer, run))


def _event(answer: Probability) -> str:
    p, error = answer.probability, answer.standard_error or 1.0
    decimals = _decimals(error)
    return f"{answer.question} ≈ {_figure(p, decimals)} {_error(error, decimals)}"


def _with_errors(table: Table, answer: Answer) -> Table:
    """The last two columns of an answer's table are the probability and its bar."""
    errors = [row.standard_error for row in answer.entries()]
    decimals = _decimals(max(filter(None, errors)))
    rows = [
        (*names, _figure(float(p), decimals), _error(error, decimals), p)
        if error
        else (*names, figure, "", p)
        for (*names, figure, p), error in zip(table.rows, errors, strict=True)
    ]
    *columns, _, bar = table.columns
    estimates = Column("estimate", "number"), Column("error", "number", "dim")
    return Table([*columns, *estimates, bar], rows)


def _decimals(error: float) -> int:
    """As many as show two digits of the error."""
    return max(2, 1 - math.floor(math.log10(error)))


def _figure(p: float, decimals: int) -> str:
    text = f"{p:.{decimals}f}"
    return figures.probability(p, digits=2) if float(text) in {0, 1} - {p} else text


def _error(error: float, decimals: int) -> str:
    return f"± {max(error, 10**-decimals):.{decimals}f}"


def _provenance(answer: Answer, run: Sampled) -> list[str]:
    effort = count(run.samples, "sample")
    if answer.question.conditions:
        effort += " for each setting"
    if round(run.effective_samples) < run.samples:
        least = "at least " if answer.question.conditions else ""
        kind = "kept" if answer.method == "rejection" else "effective"
        effort += f", {least}{amount(run.effective_samples)} {kind}"
    return [
        f"Approximate, by {METHODS[answer.method].title}; ± is one standard error.",
        f"From {effort}, with --seed {run.seed}.",
    ]


def _working(answer: Answer, working: FirstSamples) -> Iterator[Block]:
    name = METHODS[answer.method].title
    yield Heading(name[0].upper() + name[1:])
    yield Text(_RULES[answer.method])
    if answer.method == "gibbs":
        yield from _chains(working)
    if working.given:
        yield Text(f"This is the run for {listing(map('='.join, working.given.items()))}.")
    if working.samples:
        yield from _samples(answer, working.samples)
    if len(working.samples) > 1 and (hidden := len(working.blocks) - len(working.sweep)):
        yield remark(f"Not worked: {count(hidden, 'draw')} within gates too wide for one table.")


def _samples(answer: Answer, samples: Sequence[ShownSample]) -> Iterator[Block]:
    title, verdict = _VERDICTS.get(answer.method, ("", lambda _: ""))
    verdicts = list(map(verdict, samples))
    names = _fitting(answer.question, samples, _ROOM - max(map(len, verdicts)))
    first = Column("sweep" if answer.method == "gibbs" else "sample", "number", "dim")
    rows = [
        (str(index + 1), *(sample.assignment[name] for name in names), verdicts[index])
        for index, sample in enumerate(samples)
    ]
    yield Table([first, *map(Column, names), Column(title)], rows)
    if rest := len(samples[0].assignment) - len(names):
        yield remark(f"Not shown: {count(rest, 'more variable')}.")


def _fitting(question: Question, samples: Sequence[ShownSample], room: int) -> list[str]:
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
    start = "need no burn-in here, since no sweep depends on the last"
    if working.burn_in:
        start = f"agreed after a burn-in of {count(working.burn_in, 'sweep')}"
    yield Text(f"The {count(working.chains, 'chain')} {start}. The first goes on:")


def _weight(sample: ShownSample) -> str:
    def shown(log: float) -> str:
        return figures.precise(*from_log(log))

    total = shown(sum(sample.log_factors))
    if 1 < len(sample.log_factors) <= _MOST_FACTORS:
        return f"{' × '.join(map(shown, sample.log_factors))} = {total}"
    return total


def _fate(sample: ShownSample) -> str:
    return "rejected" if -math.inf in sample.log_factors else "kept"


_VERDICTS: dict[str, tuple[str, Callable[[ShownSample], str]]] = {
    "lw": ("weight", _weight),
    "rejection": ("", _fate),
}

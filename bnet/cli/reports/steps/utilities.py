"""The working of `decide`: each expected utility as a sum, from the last decision back."""

from collections.abc import Iterable, Iterator
from typing import Any

from bnet.cli.render import BLANK, Block, Heading, Math, Sub, Text, figures
from bnet.cli.reports import finite, omitted
from bnet.inference.decisions.strategy import Strategy
from bnet.inference.decisions.working import Line, MeanTerm, WorkedStage, working
from bnet.model.question import settings_text

_INDENT = "  ", "      "
_ENOUGH_LINES = 100  # after which no further step is begun


def records(strategy: Strategy) -> Iterator[dict[str, Any]]:
    for step in working(strategy):
        lines = [
            line._asdict()
            | {"products": [(p, finite(u)) for p, u in line.products], "total": finite(line.total)}
            for line in step.lines
        ]
        yield step._asdict() | {"means": [each._asdict() for each in step.means], "lines": lines}


def before(strategy: Strategy, result: Iterable[Block]) -> Iterator[Block]:
    """The working, and then the result."""
    steps, lines = [*working(strategy)], 0
    for number, step in enumerate(steps):
        if lines >= _ENOUGH_LINES:
            yield from [*omitted(len(steps) - number, "step", "--format json has them all"), BLANK]
            break
        lines += len(step.lines)
        yield Heading(
            f"{number + 1}. {f'Decide {step.decision}' if step.decision else 'Sum what is left'}"
        )
        subject = _subject(step, step.decision or "", ", ".join(step.observes))
        terms = [part for each in step.means for part in (" + ", *_mean(strategy, each))]
        yield Text(Math(subject, " = ", *terms[1:] or ["0"]), margin=_INDENT)
        yield from (_line(step, line) for line in step.lines)
        yield from omitted(step.omitted, "line", "--format csv has their results")
        if step.decision and step.means:
            value = _value(step.decision, step.observes)
            yield Text(Math(*value, " = max", Sub(step.decision), f" {subject}"), margin=_INDENT)
        yield BLANK
    yield from result


def _subject(step: WorkedStage, option: str, given: str) -> str:
    return f"EU({option}{' | ' * bool(given)}{given})" if step.decision else "MEU"


def _value(decision: str, scope: Iterable[str]) -> list[str]:
    return ["V", Sub(decision), *[f"({', '.join(scope)})"] * bool(scope)]


def _mean(strategy: Strategy, mean: MeanTerm) -> list[str]:
    unknown, given = ", ".join(mean.unknown), ", ".join(mean.given)
    weight = ["Σ", Sub(unknown), f" P({unknown}{' | ' * bool(given)}{given}) "] * bool(unknown)
    if mean.name in strategy.diagram.network.decisions:
        return [*weight, *_value(mean.name, mean.scope)]
    return [*weight, mean.name + f"({', '.join(mean.scope)})" * bool(mean.scope)]


def _line(step: WorkedStage, line: Line) -> Text:
    def factor(utility: float) -> str:
        return f"({figures.utility(utility)})" if utility < 0 else figures.utility(utility)

    products = (factor(u) if p is None else f"{p:.4g} × {factor(u)}" for p, u in line.products)
    worked = len(line.products) > 1 or any(p is not None for p, _ in line.products)
    subject = _subject(step, line.option or "", settings_text(line.given))
    return Text(
        Math(subject, " = ", f"{' + '.join(products)} = " * worked),
        (Math(figures.utility(line.total)), "bold cyan" if line.best else ""),
        ("  ← best" * line.best, "cyan"),
        margin=_INDENT,
    )

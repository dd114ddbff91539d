"""An explanation, as a report."""

import math
from collections.abc import Iterator
from typing import Any

from bnet import Network, Question
from bnet.analysis.explanation import Explanation, Influence
from bnet.cli.render import Block, Column, Report, Table, Text, figures
from bnet.cli.reports import LABEL, field, finite, hypothesis, picked, remark
from bnet.text import listing

_SLIGHT = 0.05  # bits of conflict, which are not worth a remark
_LONG = 26  # characters in a finding, beyond which 80 columns need a shorter bar


def report(network: Network, asked: Question, found: Explanation) -> Report:
    question, findings = str(found.question), list(map(_record, found.influences))
    record = {"question": question, **picked(found, "prior posterior"), "findings": findings}
    worst = found.least_fitting and str(found.least_fitting.finding)
    record |= {"conflict": found.conflict, "least_fitting": worst}
    weightiest = next((str(each.finding) for each in found.influences if each.weight), "none")
    rows = ({"question": question} | each for each in findings)
    return Report(_blocks(network, asked, found), record, rows, weightiest)


def _record(each: Influence) -> dict[str, Any]:
    finding, sign = each.finding, (each.weight > 0) - (each.weight < 0)
    record: dict[str, Any] = {"finding": str(finding), "variable": finding.variable}
    record |= picked(each, "without alone")
    record |= {"weight": finite(each.weight), "sign": sign}
    return record | picked(each, "irrelevant conflict")


def _blocks(network: Network, asked: Question, found: Explanation) -> Iterator[Block]:
    yield from hypothesis.opening(network, asked, found.question, found.posterior)
    if not found.influences:
        yield Text("There is no finding to weigh; add some after the bar.")
        return
    yield remark("The answer without each finding and with it alone, and its weight in bits:")
    yield _table(network, found.influences)
    yield field("prior", figures.precise(found.prior), " before any finding")
    if idle := [str(each.finding) for each in found.influences if each.irrelevant]:
        them = "it" if len(idle) == 1 else "each"
        why = f"the other findings d-separate {them} from the target"
        yield field("irrelevant", f"{listing(idle)}: {why}")
    if worst := found.least_fitting:
        clash = found.conflict > _SLIGHT
        verdict = "are rarer together than if unrelated" if clash else "do not conflict"
        bits = f"{hypothesis.signed(found.conflict)} bits"
        yield field("conflict", (bits, "yellow" * clash), f": the findings {verdict}")
        if any(abs(each.conflict) > _SLIGHT for each in found.influences):
            yield field("fits least", f"{worst.finding}: the others {_effect(worst.conflict)}")


def _table(network: Network, influences: list[Influence]) -> Table:
    sizes = [abs(each.weight) for each in influences]
    scale = max(filter(math.isfinite, sizes), default=0) * (1.25 if math.inf in sizes else 1) or 1
    roomy = all(len(str(each.finding)) <= _LONG for each in influences)
    half, sides = (hypothesis.HALF_BAR, "against │ for") if roomy else (4, "  - │ +")
    rows = []
    for each in influences:
        named = str(each.finding), network[each.finding.variable].label
        answers = map(figures.probability, (each.without, each.alone))
        drawn = hypothesis.two_sided(-each.weight / scale, each.weight / scale, half)
        rows.append((*named, *answers, hypothesis.signed(each.weight), drawn))
    numbers = [Column(title, "number") for title in ("without", "alone", "weight")]
    bar = Column(sides, style="cyan")
    return Table([Column("finding", "text", "bold"), LABEL, *numbers, bar], rows)


def _effect(conflict: float) -> str:
    if abs(conflict) <= _SLIGHT:
        return "make it hardly more or less likely"
    times = f"{2 ** abs(conflict):,.2f}" if abs(conflict) < 20 else f"2^{abs(conflict):.0f}"
    return f"make it {times} times {'less' if conflict > 0 else 'more'} likely"

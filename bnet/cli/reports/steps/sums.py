"""The working of the methods that sum a product: joint, enumerate and ve."""

from collections.abc import Iterator, Sequence

from bnet.cli.render import BLANK, Block, Column, Math, Sub, Table, Text, TreeLine
from bnet.cli.reports import VARIABLE, field, remark, section
from bnet.cli.reports.steps import notation
from bnet.cli.reports.steps.notation import equation, number, probability, product
from bnet.cli.reports.steps.page import Page, write
from bnet.factors.factor import Factor
from bnet.inference.textbook.counting import Operations
from bnet.inference.textbook.elimination import Eliminated, Maximised, Multiplied, Summary, Traced
from bnet.inference.textbook.enumeration import Branch, Counted, Enumerated
from bnet.inference.textbook.joint import Conditioned, JointTable, SummedOut
from bnet.text import amount, count, listing

_MOST_COLUMNS, _WIDEST = 5, 44  # of the last factors, for them to be shown side by side


@write.register
def _joint_table(step: JointTable, _: object, page: Page) -> Iterator[Block]:
    yield from section(f"Multiply all tables: {count(step.table.logs.size, 'row')}")
    yield equation(probability(step.table.scope), product(step.terms))
    yield page.table("probability", step.table)


@write.register
def _conditioned(step: Conditioned, _: object, page: Page) -> Iterator[Block]:
    left = int((step.weighed.values > 0).sum())
    yield from section("Zero the rows that the findings exclude, and renormalise")
    yield Text(
        f"Above 0: {count(left, 'row')} of {amount(step.weighed.logs.size)}, summing to ",
        Math(page.joint(()), " = ", number(step.total.log_total)),
        ".",
    )
    columns = {"zeroed": step.weighed, "renormalised": step.posterior}
    yield notation.table(page.network, columns, zeros=False)


@write.register
def _summed_out(_: SummedOut, steps: Sequence[SummedOut], page: Page) -> Iterator[Block]:
    yield from section("Sum out the other variables")
    for step in steps:
        scope = step.joint.scope
        after = probability(scope, given=page.e)
        yield notation.table(page.network, {page.joint(scope): step.joint, after: step.posterior})


@write.register
def _enumerated(step: Enumerated, _: object, page: Page) -> Iterator[Block]:
    yield from section("Pull out the constant factors")
    outside, *inside = step.levels
    parts = [product(outside)] if outside or not inside else []
    for name, terms in zip(step.hidden, inside, strict=True):
        parts.append(Math(notation.sums([name]), product(terms) if terms else ""))
    yield equation(page.joint(step.result.scope), notation.joined(parts, " ", len(parts), 100))
    for tree in step.trees[: notation.MOST_ROWS]:
        yield BLANK
        name = probability((), notation.setting(page.network, tree.setting), page.e)
        yield from _branch(tree, name, page, [])
    if (rest := step.result.logs.size - notation.MOST_ROWS) > 0:
        yield remark(f"And {count(rest, 'more tree')}.")


def _branch(branch: Branch, name: str, page: Page, more: list[bool]) -> Iterator[Text]:
    """A product on one line. The terms of the sum that ends it hang below."""
    factors = [*map(number, branch.log_factors[: notation.MOST_TERMS])]
    written = notation.joined(factors, " × ", len(branch.log_factors))
    summed = branch.log_sum is not None
    if branch.log_sum is not None:
        written = Math(written, " × " * bool(written), "[", number(branch.log_sum), "]")
    value = number(branch.log_value)
    shown = branch.below[: notation.MOST_ROWS]
    abridged = summed and not shown
    yield TreeLine(
        (name, "bold"),
        ": ",
        Math(written, " = ", value) if len(factors) + summed > 1 else written or value,
        ("  sum not shown" * abridged, "dim"),
        more=more,
        forks=bool(shown),
    )
    rest = len(branch.below) - len(shown)
    for rank, below in enumerate(shown, 1):
        setting = notation.setting(page.network, below.setting)
        yield from _branch(below, setting, page, [*more, rank < len(branch.below)])
    if rest:
        yield TreeLine((f"and {count(rest, 'more term')}", "dim"), more=[*more, False])


@write.register
def _counted(step: Counted, _: object, page: Page) -> Iterator[Block]:
    if step.nested.additions:
        yield remark("A figure in brackets is the sum of the branches below it.")
    yield from section("Operations")
    ways = {"flat sum": step.flat, "nested sum": step.nested, "elimination": step.elimination}
    yield Table(
        [Column(""), *(Column(title, "number") for title in (*Operations._fields, "total"))],
        [(way, *map(amount, (*counts, sum(counts)))) for way, counts in ways.items()],
    )


@write.register
def _eliminated(_: Eliminated, steps: Sequence[Eliminated], page: Page) -> Iterator[Block]:
    for step in steps:
        yield from _bucket("Sum out" if page.maximising else "Eliminate", step, page)
        yield page.table(notation.term(step.result), step.result.factor)
        ones = abs(step.result.factor.logs).max() < 1e-12
        why = f"{step.variable} is barren, so it is" if step.barren else "It is"
        yield remark(_sizes(step) + f" {why} all ones." * bool(ones))


@write.register
def _maximised(_: Maximised, steps: Sequence[Maximised], page: Page) -> Iterator[Block]:
    for step in steps:
        yield from _bucket("Max out", step, page)
        states = page.network[step.variable].states
        table = page.table(notation.term(step.result), step.result.factor)
        if isinstance(table, Table):
            best = zip(table.rows, step.argmax.flat, strict=False)
            rows = [(*row, "⋮" if row[0] == "⋮" else states[state]) for row, state in best]
            yield Table([*table.columns, Column("argmax", style="cyan")], rows)
        else:
            at = notation.setting(page.network, {step.variable: int(step.argmax)})
            yield Text(*table.spans, ", at ", at)
        yield remark(_sizes(step))


def _bucket(verb: str, step: Eliminated | Maximised, page: Page) -> Iterator[Block]:
    """The heading and the formula of one elimination."""
    label = page.network[step.variable].label
    yield from section(f"{verb} {step.variable}" + f" ({label})" * bool(label))
    operator = notation.sums([step.variable], page.goal.scopes[0])
    yield equation(notation.term(step.result), Math(operator, product(step.joined)))


def _sizes(step: Eliminated | Maximised) -> str:
    size = step.result.factor.logs.size
    return f"Size {amount(size)}, from a product of size {amount(step.entries)}."


@write.register
def _traced(_: Traced, steps: Sequence[Traced], page: Page) -> Iterator[Block]:
    yield from section("Trace back")
    rows = []
    for step in steps:
        states = page.network[step.variable].states
        row = ["(", notation.setting(page.network, step.given), ")"] if step.given else []
        source = Math("f", Sub(step.symbol[1:]), *row)
        tied = listing([states[each] for each in step.tied], 4) if step.tied else ""
        rows.append((step.variable, source, states[step.state], tied))
    state, tie = Column("state", style="cyan"), Column("tied with", "text")
    yield Table([VARIABLE, Column("argmax of", "text"), state, tie], rows)
    if any(step.tied for step in steps):
        yield remark("Tied states are equally good; the one taken is that of the answer below.")


@write.register
def _multiplied(step: Multiplied, _: object, page: Page) -> Iterator[Block]:
    yield from section("Multiply what is left")
    name, formula = page.joint(step.result.scope), product(step.terms)
    yield equation(name, formula)
    if not step.result.scope:
        values = (number(term.factor.log_total) for term in step.terms)
        factors = [notation.joined(values, " × ", len(step.terms))] * (len(step.terms) > 1)
        yield equation(name, *factors, number(step.result.log_total))
    elif 1 < len(step.terms) <= _MOST_COLUMNS and len(formula) <= _WIDEST:
        columns: dict[str, Factor] = {notation.term(term): term.factor for term in step.terms}
        yield notation.table(page.network, {**columns, name: step.result})
    elif len(step.terms) > 1 or step.terms[0].symbol == "P":  # a new factor has just been shown
        yield page.table(name, step.result)


@write.register
def _summary(step: Summary, _: object, page: Page) -> Iterator[Block]:
    if step.order:
        multiplications, additions = step.operations
        yield from section("Cost")
        yield field("order", listing(step.order, 60))
        new, joined = amount(step.largest_factor), amount(step.largest_product)
        yield field("largest", f"new factor of size {new}, product of size {joined}")
        nouns = ("addition or comparison", "additions or comparisons")
        added = count(additions, *nouns) if page.maximising else count(additions, "addition")
        yield field("operations", f"{count(multiplications, 'multiplication')}, {added}")

"""The working of the methods that pass π and λ: polytree, cutset and loopy."""

from collections.abc import Iterator, Sequence

from bnet.cli.render import Block, Column, Math, Sub, Table, Text
from bnet.cli.reports import remark, section
from bnet.cli.reports.steps import notation
from bnet.cli.reports.steps.notation import equation, number, probability, vector
from bnet.cli.reports.steps.page import Page, write
from bnet.factors.factor import Factor
from bnet.inference.approximate.loopy_bp import Round
from bnet.inference.textbook.cutset import Assumed, Case, Cut, Weighed
from bnet.inference.textbook.pearl import Belief, Message
from bnet.model.question import variable_text
from bnet.text import count, listing

_CASES_IF_ABRIDGED = 8


def _message(kind: str, child: str, parent: str) -> Math:
    """Pearl's notation: either message on an arc is a function of the parent."""
    return Math(kind, Sub(variable_text(child)), f"({variable_text(parent)})")


def _formulas() -> Iterator[Block]:
    def over(sign: str, index: str) -> Math:
        return Math(sign, Sub(index), " ")

    from_parents = Math(over("Π", "U"), _message("π", "X", "U"))
    from_others = Math(over("Π", "V"), _message("π", "X", "V"))
    yield remark("U is a parent of X, and V any other; Y is a child of X, and Z any other.")
    yield equation("π(X)", Math(over("Σ", "parents"), "P(X | parents) ", from_parents))
    yield equation("λ(X)", Math("finding(X) ", over("Π", "Y"), _message("λ", "Y", "X")))
    down = Math("π(X) finding(X) ", over("Π", "Z"), _message("λ", "Z", "X"))
    yield equation(_message("π", "Y", "X"), down)
    up = Math(over("Σ", "X"), "λ(X) ", over("Σ", "V"), "P(X | parents) ", from_others)
    yield equation(_message("λ", "X", "U"), up)


@write.register
def _messages(_: Message, steps: Sequence[Message], page: Page) -> Iterator[Block]:
    yield from section("Pass messages, inwards and then outwards")
    if not page.explained:
        page.explained = True
        yield from _formulas()
    rows: list[Sequence[str]] = []
    for step in steps:
        parent, child = (step.sender, step.receiver)[:: 1 if step.kind == "π" else -1]
        name = _message(step.kind, child, parent)
        rows.append((f"{step.sender} to {step.receiver}", name, vector(step.table)))
    sent = Column("sent", "text", spare=True)
    yield Table([sent, Column("message"), Column("by state", "text")], rows)


@write.register
def _beliefs(_: Belief, steps: Sequence[Belief], page: Page) -> Iterator[Block]:
    yield from section("Multiply ", Math("π"), " by ", Math("λ"))
    for step in steps:
        pi, lambda_ = (Math(each, f"({variable_text(step.variable)})") for each in "πλ")
        columns = {pi: step.pi, lambda_: step.lambda_, "product": step.joint}
        yield notation.table(page.network, columns)


@write.register
def _cut(step: Cut, _: object, page: Page) -> Iterator[Block]:
    if step.cutset:
        leaves = ". Fixing it cuts the arcs out of it, and leaves a polytree."
        yield Text("The loop cutset is ", Math("{", notation.names(step.cutset), "}"), leaves)
    else:
        yield Text("No loop bears on this question, so nothing is cut.")
    if step.linked:
        yield Text(f"Messages give one variable at a time, so fix {listing(step.linked)} in turn.")
    if step.cutset or step.linked:
        yield Text(f"That makes {count(step.cases, 'case')}.")


@write.register
def _assumed(_: Assumed, steps: Sequence[Assumed], page: Page) -> Iterator[Block]:
    for step in steps:
        yield from section("Case ", notation.setting(page.network, step.setting))


@write.register
def _weighed(step: Weighed, _: object, page: Page) -> Iterator[Block]:
    yield from section("Weigh the cases")
    fixed, scope = [*step.cases[0].setting], step.cases[0].posterior.scope
    cases = step.cases[:_CASES_IF_ABRIDGED] if page.abridged else step.cases
    rows = [_case(case, step.total, page) for case in cases]
    if step.count > len(rows):
        rows.append(notation.more_rows(step.count - len(rows), 4))
    weight, share = probability((), "case", page.e), probability((), "case", given=page.e)
    answer = probability(scope, given=weight[2:-1])
    figures = [Column(weight, "number"), Column(share, "number"), Column(answer, "text")]
    yield Table([Column(", ".join(fixed), "text"), *figures], rows)
    if unseen := step.count - step.worked:
        yield remark(f"The messages of the last {count(unseen, 'case')} are not shown.")
    over_cases = Math("Σ", Sub("case"), " ")
    if not scope:
        yield equation(page.joint(()), Math(over_cases, weight), number(step.total.log_total))
    elif len(page.goal.scopes[0]) == 1:
        yield equation(page.joint(scope), Math(over_cases, answer, " ", weight))


def _case(case: Case, total: Factor, page: Page) -> list[str]:
    states = (page.network[name].states[state] for name, state in case.setting.items())
    share = number((case.weight / total).log_total) if page.e else ""
    answer = vector(case.posterior) if case.weight.values else "undefined"
    return [
        ", ".join(states),
        number(case.weight.log_total),
        share,
        answer if case.posterior.scope else "",
    ]


@write.register
def _rounds(_: Round, steps: Sequence[Round], page: Page) -> Iterator[Block]:
    yield from section("Pass all messages at once, round after round")
    columns = [Column(title, "number") for title in ("round", "largest change", "damping")]
    for [name] in (belief.scope for belief in steps[0].beliefs):
        columns.append(Column(f"{name} ({listing(page.network[name].states, 8)})", "text"))
    rows = [*map(_round, steps[: notation.MOST_ROWS])]
    if (rest := len(steps) - len(rows) - 1) > 0:
        rows.append(notation.more_rows(rest, len(columns)))
    yield Table(columns, rows + [_round(steps[-1])] * (rest >= 0))


def _round(step: Round) -> list[str]:
    change = f"{step.change:.2g}".replace("e-0", "e-") if step.change > 1e-12 else "<1e-12"
    damping = f"{step.damping:g}" if step.damping else ""
    return [str(step.number), change, damping, *map(vector, step.beliefs)]

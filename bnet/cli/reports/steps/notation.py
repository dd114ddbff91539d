"""Factors and formulas for the eye. What is too long is abridged, and says so."""

import math
from collections.abc import Container, Iterable, Mapping, Sequence
from itertools import islice

import numpy as np

from bnet import Network
from bnet.cli.render import Column, Math, Sub, Table, Text, figures, span
from bnet.factors.factor import Factor
from bnet.factors.indexing import Array
from bnet.inference.answers import from_log
from bnet.inference.textbook.steps import NamedFactor
from bnet.model.question import Finding, state_text, variable_text
from bnet.text import amount, scientific

MOST_ROWS, _ROWS_IF_ABRIDGED = 32, 16
MOST_TERMS = 24
_WIDEST_SCOPE = 44  # characters, for each variable to have a column of its own


def number(log: float) -> Math:
    """A value from its logarithm, to six digits. Rounding first hides the logarithms' noise."""
    if log > 1e-13:
        return Math(f"{math.exp(log):.6g}" if log < 13 else scientific(log / math.log(10), 6))
    value, log10 = from_log(log)
    rounded = float(f"{value:.12g}") * (1 + 1e-14) if log < -1e-6 else round(value, 13)  # half up
    return Math(figures.precise(rounded, log10))


def vector(factor: Factor) -> Math:
    """A factor over one variable, as (0.7, 0.3)."""
    return Math("(", joined(map(number, factor.logs.flat), ", ", factor.logs.size, 8), ")")


def joined(parts: Iterable[str], between: str, total: int, most: int = MOST_TERMS) -> Math:
    """The first of `total` parts. The rest are never worked out."""
    shown = [*islice(parts, most)] + [f"…[+{total - most}]"] * (total > most)
    return Math(*[each for part in shown for each in (between, part)][1:])


def names(variables: Sequence[str], most: int = MOST_TERMS) -> Math:
    return joined(map(variable_text, variables), ", ", len(variables), most)


def term(each: NamedFactor) -> Math:
    letter, index = each.symbol[0], each.symbol[1:]
    given = f" | {', '.join(each.given)}" if each.given else ""
    arguments = f"({', '.join(each.head)}{given})" if each.head else ""
    return Math(letter, *[Sub(index)] * bool(index), arguments)


def product(terms: Sequence[NamedFactor]) -> Math:
    return joined(map(term, terms), " ", len(terms)) or Math("1")


def sums(variables: Sequence[str], maximised: Container[str] = ()) -> Math:
    """Σ for each variable, or max."""
    each = (Math("max" if x in maximised else "Σ", Sub(variable_text(x))) for x in variables)
    return Math(joined(each, " ", len(variables)), " " * bool(variables))


def probability(scope: Sequence[str], *more: str, given: str = "") -> Math:
    """P(scope, more | given), without whichever of them are empty."""
    asked = [*filter(None, [names(scope), *more])]
    return Math("P(", joined(asked, ", ", len(asked)), f" | {given}" * bool(given), ")")


def setting(network: Network, states: Mapping[str, int]) -> Math:
    return Math(", ".join(str(Finding.of(network[name], i)) for name, i in states.items()))


def finding(network: Network, name: str, weights: Array) -> str:
    """Evidence on a variable, as it could have been typed."""
    states = [*map(state_text, network[name].states)]
    if not np.isin(weights, (0, 1)).all():
        listed = (f"{state}={weight:.6g}" for state, weight in zip(states, weights, strict=True))
        return f"likelihood({variable_text(name)}, {joined(listed, ', ', len(states))})"
    left = [states[index] for index in weights.nonzero()[0]]
    if len(left) == 1:
        return f"{variable_text(name)}={left[0]}"
    return f"{variable_text(name)} in {{{joined(left, ', ', len(left))}}}"


def equation(left: str, *right: str) -> Text:
    """left = right = …, with later lines indented."""
    return Text(Math(left, *(x for side in right for x in (" = ", side))), margin=("", "    "))


def table(network: Network, columns: Mapping[str, Factor], *, zeros: bool = True) -> Table:
    """Factors side by side, over the widest scope. Without `zeros`, only rows that are not 0."""
    widest = max([*columns.values()][::-1], key=lambda factor: len(factor.scope))
    scope, shape = widest.scope, widest.logs.shape
    places = range(widest.logs.size) if zeros else np.flatnonzero(widest.logs > -np.inf)
    shown = places if len(places) <= MOST_ROWS else places[:_ROWS_IF_ABRIDGED]
    merged = span(map(len, scope)) > _WIDEST_SCOPE
    heads = [Column(", ".join(scope), "text")] if merged else [*map(Column, scope)]
    rows = []
    for place in shown:
        state = dict(zip(scope, map(int, np.unravel_index(place, shape)), strict=True))
        values = [number(factor.log_at(state)) for factor in columns.values()]
        states = [network[name].states[state[name]] for name in scope]
        rows.append([*([", ".join(states)] if merged else states), *values])
    if rest := len(places) - len(shown):
        rows.append(more_rows(rest, len(heads) + len(columns)))
    return Table([*heads, *(Column(title, "number") for title in columns)], rows)


def more_rows(rest: int, columns: int) -> list[str]:
    return ["⋮"] * (columns - 1) + [f"{amount(rest)} more"]

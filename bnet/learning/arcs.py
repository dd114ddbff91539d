"""Arcs as typed, by `grammars/arcs.lark`."""

from collections.abc import Collection, Iterable
from typing import Any, TypeAlias

from lark import UnexpectedInput

from bnet import names
from bnet.errors import InputError
from bnet.graph.dag import Dag
from bnet.model.dataset import Parents
from bnet.source import Source, grammar, stopped_at
from bnet.text import unquoted

Arc: TypeAlias = tuple[str, str]


def parse_arcs(text: str) -> list[Arc]:
    """Each arc as (parent, child).

    >>> parse_arcs("A -> B <- Age group")
    [('A', 'B'), ('Age group', 'B')]
    """
    source = Source.of("", text)
    try:
        chains: list[Any] = grammar("arcs").parse(source.text).children
    except UnexpectedInput as error:
        at, _ = stopped_at(error, source.text)
        raise InputError(
            f"cannot read these arcs; write them as 'A->B, B->C'\n{source.excerpt(at)}"
        ) from None
    arcs = []
    for chain in chains:
        ends = [unquoted(name.strip()) for name in chain.children[::2]]
        for left, arrow, right in zip(ends, chain.children[1::2], ends[1:], strict=False):
            arcs.append((right, left) if arrow[0] in "<←" else (left, right))
    return arcs


def as_arcs(arcs: Any) -> list[Arc]:
    """Arcs from their text, or from pairs of parent and child."""
    if isinstance(arcs, str):
        return parse_arcs(arcs)
    pairs = list(arcs) if isinstance(arcs, Iterable) else [arcs]
    for pair in pairs:
        if not (isinstance(pair, tuple | list) and [*map(type, pair)] == [str, str]):
            raise InputError(f"an arc is a pair of names, parent and child, not {pair!r:.40}")
    return [(parent, child) for parent, child in pairs]


def column_named(typed: str, columns: Collection[str], otherwise: str = "") -> str:
    if (name := names.match(typed, columns)) is None:
        hint = names.suggestion(typed, columns, "columns")
        raise InputError(f"there is no column '{typed}'{otherwise}; {hint}")
    return name


def resolved(arcs: Iterable[Arc], columns: Collection[str], otherwise: str = "") -> list[Arc]:
    """Arcs between the columns that their ends name, in any letter case."""
    return [
        (column_named(parent, columns, otherwise), column_named(child, columns, otherwise))
        for parent, child in arcs
    ]


def parents_of(variables: Iterable[str], arcs: Iterable[Arc]) -> Parents:
    parents: dict[str, list[str]] = {name: [] for name in variables}
    for parent, child in dict.fromkeys(arcs):
        parents[child].append(parent)
    if cycle := Dag(parents).cycle():
        raise InputError(f"the arcs form a cycle, {' -> '.join([*cycle, cycle[0]])}; drop one")
    return parents

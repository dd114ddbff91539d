"""What summing a product costs, in three ways, from the scopes of its factors alone."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from bnet.factors.factor import Scope


class Operations(NamedTuple):
    multiplications: int
    additions: int


class Product(NamedTuple):
    """A product that elimination forms."""

    factors: int
    entries: int
    left: int  # entries, once its variable is summed out


def position(scope: Iterable[str], ranks: Mapping[str, int]) -> int:
    """The rank of the first of a factor's variables in some order; after all, if none is in it."""
    return min((ranks[name] for name in scope if name in ranks), default=len(ranks))


def ranked(order: Iterable[str]) -> dict[str, int]:
    return {name: rank for rank, name in enumerate(order)}


def products(
    scopes: Iterable[Scope], order: Sequence[str], sizes: Mapping[str, int]
) -> Iterator[Product]:
    """One for each variable of an elimination order, and the last of all that is left."""
    ranks = ranked(order)
    buckets: list[list[Iterable[str]]] = [[] for _ in range(len(order) + 1)]
    for scope in scopes:
        buckets[position(scope, ranks)].append(scope)
    for variable, bucket in zip([*order, None], buckets, strict=True):
        joined = {name for scope in bucket for name in scope}
        entries = math.prod(sizes[name] for name in joined)
        yield Product(len(bucket), entries, entries // sizes[variable] if variable else entries)
        if variable:
            joined.remove(variable)
            buckets[position(joined, ranks)].append(joined)
            bucket.clear()


def by_elimination(tables: Sequence[Product]) -> Operations:
    return Operations(
        sum(table.entries * max(table.factors - 1, 0) for table in tables),
        sum(table.entries - table.left for table in tables),
    )


def by_flat_sum(factors: int, answers: int, states: Iterable[int]) -> Operations:
    """For each entry of the answer, multiply all factors in each setting of the other variables."""
    settings = math.prod(states)
    return Operations(answers * settings * max(factors - 1, 0), answers * (settings - 1))


def by_nested_sum(factors: Sequence[int], answers: int, states: Sequence[int]) -> Operations:
    """The same, given how many factors stand before the first sum and just inside each."""
    branches, multiplications = answers, 0
    for size, inside in zip([1, *states], factors, strict=True):
        branches *= size
        multiplications += branches * inside
    # The innermost product has no further sum to multiply.
    return Operations(max(multiplications - branches, 0), branches - answers)

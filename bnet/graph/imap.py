"""The parents that variables need when they are taken in another order (Pearl, 1988).

Of a variable's predecessors there is one smallest set that d-separates it from the rest of them.
To find it, keep the ancestors of the variable and its predecessors, and sum out those that come
later: the set is whatever then shares a factor with the variable. Working from the last variable
to the first, each one's sums are reused by the next.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from bnet.graph.dag import Dag


@dataclass(eq=False)
class _Clique:
    scope: set[str]
    owners: list[str]  # the variables whose own factors went into it


def minimal_parents(dag: Dag, order: Sequence[str]) -> Iterator[tuple[str, list[str]]]:
    """Each variable, from the last to the first, with its new parents in the given order."""
    place = {name: index for index, name in enumerate(order)}
    needed = dict(place)  # the first place at which it, or a descendant of it, stands
    for name in reversed(dag.order):
        needed[name] = min(needed[each] for each in (name, *dag.children[name]))
    factors: dict[str, set[_Clique]] = {name: set() for name in order}
    for name in order:
        _file(factors, _Clique(set(dag.family(name)), [name]))
    for name in reversed(order):
        merged = _sum_out(factors, name)
        yield name, sorted(merged.scope, key=place.__getitem__)
        if needed[name] < place[name]:
            _file(factors, merged)
            continue
        # It is barren from here on, and so may some ancestors be. Redo the sums without them.
        owners = [each for each in merged.owners if needed[each] < place[name]]
        for owner in owners:
            _file(factors, _Clique(set(dag.family(owner)), [owner]))
        for owner in sorted(owners, key=place.__getitem__, reverse=True):
            if place[owner] > place[name]:
                _file(factors, _sum_out(factors, owner))


def _file(factors: dict[str, set[_Clique]], factor: _Clique) -> None:
    for name in factor.scope:
        factors[name].add(factor)


def _sum_out(factors: dict[str, set[_Clique]], name: str) -> _Clique:
    """Take out the factors that hold a variable, and return the one that would replace them."""
    taken = sorted(factors[name], key=lambda factor: len(factor.owners))
    for factor in taken:
        for each in factor.scope:
            factors[each].remove(factor)
    merged = taken.pop()
    for factor in taken:
        merged.scope |= factor.scope
        merged.owners += factor.owners
    merged.scope.remove(name)
    return merged

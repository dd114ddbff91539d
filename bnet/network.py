"""A Bayesian network: a directed acyclic graph with a conditional table for each variable."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from bnet import names
from bnet.annotations import Comment, Property
from bnet.errors import InputError
from bnet.factor import Array, Factor, Scope
from bnet.graph.dag import Dag
from bnet.text import listing


@dataclass(frozen=True, eq=False)
class Variable:
    """A discrete variable and its distribution given its parents.

    `table` has a column for each state and a row for each setting of the parents, the last
    parent changing fastest. Every row sums to 1. The variable keeps a copy that cannot be changed.
    """

    name: str
    states: tuple[str, ...]
    parents: Scope
    table: Array
    label: str = ""
    position: tuple[float, float] | None = None
    numbered: bool = False  # the file gave no state names, so 1 does not mean true
    comments: tuple[Comment, ...] = ()
    properties: tuple[Property, ...] = ()

    def __post_init__(self) -> None:
        if isinstance(self.table, np.ndarray) and not _is_frozen(self.table):
            object.__setattr__(self, "table", self.table.astype(float, order="C"))
            self.table.flags.writeable = False
        if not type(self.states) is type(self.parents) is tuple:
            object.__setattr__(self, "states", tuple(self.states))
            object.__setattr__(self, "parents", tuple(self.parents))

    @cached_property
    def true_state(self) -> int | None:
        return None if self.numbered else names.true_state(self.states)

    @property
    def free_parameters(self) -> int:
        return self.table.size - len(self.table)

    def state(self, typed: str) -> int:
        """The index of a state, in any letter case."""
        if (state := names.match(typed, self.states)) is None:
            close = names.nearest(typed, self.states)
            raise InputError(
                f"{self.name} has no state '{typed}'; its states are {listing(self.states)}"
                + (f". Did you mean {close[0]}?" if close else "")
            )
        return self.states.index(state)


class Network:
    """Variables in the order of their declaration. `bnet.load` makes one from a file.

    `sources` has the path and format of each file that it was made from, which no output may
    destroy.
    """

    def __init__(
        self,
        variables: Iterable[Variable],
        name: str = "",
        *,
        comments: Iterable[Comment] = (),
        properties: Iterable[Property] = (),
        sources: Mapping[str, str] | None = None,
    ) -> None:
        self.name, self.sources = name, dict(sources or {})
        self.comments, self.properties = tuple(comments), tuple(properties)
        variables = list(variables)
        self.variables: Mapping[str, Variable] = {each.name: each for each in variables}
        self.sizes: Mapping[str, int] = {each.name: len(each.states) for each in self}
        for variable in variables:
            self._check(variable)
        if len(self) < len(variables):
            [(twice, _)] = Counter(each.name for each in variables).most_common(1)
            raise InputError(f"two variables are named {twice}; rename one")
        _check_rows(variables)
        self.dag = Dag({each.name: each.parents for each in self})
        if len(self.dag.rank) < len(self):
            raise InputError(f"the arcs form a cycle through {listing(self.dag.cycle())}")

    def _check(self, variable: Variable) -> None:
        name, states, parents, rows = variable.name, variable.states, variable.parents, 1
        if not 0 < len(states) == len(set(states)):
            raise InputError(f"{name} needs one or more states, each with a name of its own")
        for parent in parents:
            if parent not in self.sizes:
                raise InputError(f"{name} has the parent '{parent}', which is not in the network")
            rows *= self.sizes[parent]
        if len(set(parents)) < len(parents):
            raise InputError(f"{name} has the same parent twice; name each once")
        if getattr(variable.table, "shape", None) != (rows, len(states)):
            raise InputError(
                f"the table of {name} must be a NumPy array of shape ({rows}, {len(states)}): "
                "a row for each setting of its parents, and a column for each state"
            )

    def __getitem__(self, name: str) -> Variable:
        return self.variables[name]

    def __contains__(self, name: object) -> bool:
        return name in self.variables

    def __iter__(self) -> Iterator[Variable]:
        return iter(self.variables.values())

    def __len__(self) -> int:
        return len(self.variables)

    def __repr__(self) -> str:
        return f"<Network {self.name}: {listing(self.variables)}>"

    def find(self, typed: str) -> Variable:
        """The variable of that name, in any letter case."""
        name = typed if typed in self.variables else self._caseless.get(typed.casefold())
        if name is None:
            hint = names.suggestion(typed, self.variables)
            if labelled := names.nearest(typed, {each.label for each in self} - {""}):
                owner = next(each for each in self if each.label == labelled[0])
                hint = f"did you mean {owner.name} ({owner.label})?"
            raise InputError(f"there is no variable '{typed}'; {hint}")
        return self.variables[name]

    @cached_property
    def _caseless(self) -> dict[str, str | None]:
        index: dict[str, str | None] = {}
        for name in self.variables:
            index[name.casefold()] = None if name.casefold() in index else name
        return index

    def tensor(self, name: str) -> tuple[Scope, Array]:
        """A variable's table with an axis for each parent, then one for itself.

        A parent with a single state needs no axis, and NumPy has only 64 to give.
        """
        variable, sizes = self.variables[name], self.sizes
        scope = (*[parent for parent in variable.parents if sizes[parent] > 1], name)
        return scope, variable.table.reshape([sizes[each] for each in scope])

    def factor(self, name: str) -> Factor:
        return Factor.of(*self.tensor(name))

    def settings(self, scope: Iterable[str]) -> Iterator[tuple[str, ...]]:
        """Every combination of the variables' states, the last variable changing fastest."""
        return product(*(self.variables[name].states for name in scope))

    def entries(self, scope: Iterable[str]) -> int:
        """The size of a table over these variables."""
        return math.prod(self.sizes[name] for name in scope)

    @property
    def free_parameters(self) -> int:
        return sum(each.free_parameters for each in self)

    def replacing(self, *changed: Variable) -> "Network":
        """A copy in which these variables stand in for their namesakes."""
        return self.with_variables({each.name: each for each in (*self, *changed)}.values())

    def with_variables(self, variables: Iterable[Variable]) -> "Network":
        """A network of other variables, with this one's name, comments, properties and sources."""
        return Network(
            variables,
            self.name,
            comments=self.comments,
            properties=self.properties,
            sources=self.sources,
        )

    def intervene(self, distributions: Mapping[str, Array]) -> "Network":
        """Pearl's do: cut the arcs into these variables and give each the table named."""
        if not distributions:
            return self
        return self.replacing(
            *(
                replace(self[name], parents=(), table=np.atleast_2d(row))
                for name, row in distributions.items()
            )
        )


def _is_frozen(table: Array) -> bool:
    """Whether neither an array nor the one that it is a view of can be written to."""
    owner = table if table.base is None else table.base
    return isinstance(owner, np.ndarray) and not (table.flags.writeable or owner.flags.writeable)


def _check_rows(variables: list[Variable]) -> None:
    """Tables of one width are checked together, which takes a reader no time to speak of."""
    by_width = defaultdict(list)
    for variable in variables:
        by_width[len(variable.states)].append(variable.table)
    if not all(_are_distributions(np.concatenate(tables)) for tables in by_width.values()):
        name = next(each.name for each in variables if not _are_distributions(each.table))
        raise InputError(
            f"each row of the table of {name} must sum to 1, with no entry below 0; "
            "divide rounded rows by their sums"
        )


def _are_distributions(rows: Array) -> bool:
    return bool(rows.min() >= 0 and abs(rows @ np.ones(rows.shape[1]) - 1).max() < 1e-9)

"""A Bayesian network: a directed acyclic graph with a CPD for each variable."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from bnet import names
from bnet.display import Display, Displayed
from bnet.errors import InputError, check_number, check_type
from bnet.factors.factor import Factor
from bnet.factors.indexing import Array, row_number
from bnet.graph.dag import Dag
from bnet.model.annotations import Comment, Property
from bnet.model.cpd import CPD, Tabular, are_distributions
from bnet.model.variable import Variable
from bnet.text import count, listing, repeated

if TYPE_CHECKING:
    from bnet.model.circuit import Circuit
    from bnet.model.decomposition import Purpose

MAX_VARIABLES = 1_000_000


class Network(Displayed):
    """Variables in the order of their declaration. `bnet.load` makes one from a file.

    `sources` has the path and format of each file that it was made from, which no output may
    destroy. `notes` tell what was assumed in reading it. In `sizes` a continuous variable counts
    as 1, since it multiplies no table.
    """

    def __init__(
        self,
        variables: Iterable[Variable],
        name: str = "",
        *,
        comments: Iterable[Comment] = (),
        properties: Iterable[Property] = (),
        sources: Mapping[str, str] | None = None,
        notes: Iterable[str] = (),
    ) -> None:
        self.name, self.sources, self.notes = name, dict(sources or {}), tuple(notes)
        self.comments, self.properties = tuple(comments), tuple(properties)
        check_type("the variables of a network", variables, Iterable)
        variables = list(variables)
        for variable in variables:
            check_type("each variable of a network", variable, Variable)
        self._factors: dict[str, Factor] = {}
        self._by_kind: dict[str, tuple[list[str], list[str]]] = {}
        self.variables: Mapping[str, Variable] = {each.name: each for each in variables}
        self.sizes: Mapping[str, int] = {each.name: len(each.states) or 1 for each in self}
        self.continuous = {each.name: None for each in self if not each.states}  # an ordered set
        for variable in variables:
            self._check(variable)
        if len(self) < len(variables):
            twice = repeated(each.name for each in variables)
            raise InputError(f"two variables are named {twice}; rename one")
        _check_rows(variables)
        self.decisions = [each.name for each in self if each.cpd.kind == "decision"]
        self.utilities = [each.name for each in self if each.cpd.kind == "utility"]
        self.dag = Dag({each.name: each.parents for each in self})
        if len(self.dag.rank) < len(self):
            raise InputError(f"the arcs form a cycle through {listing(self.dag.cycle())}")

    def _check(self, variable: Variable) -> None:
        name, states, parents, rows = variable.name, variable.states, variable.parents, 1
        if (not states and variable.cpd.kind not in ("normal", "no table")) or len(states) > len(
            set(states)
        ):
            raise InputError(f"{name} needs one or more states, each with a name of its own")
        for parent in parents:
            if parent not in self.sizes:
                raise InputError(f"{name} has the parent '{parent}', which is not in the network")
            if self.variables[parent].cpd.kind == "utility":
                raise InputError(f"{name} has the parent {parent}, but a utility has no children")
            rows *= self.sizes[parent]
        if len(set(parents)) < len(parents):
            raise InputError(f"{name} has the same parent twice; name each once")
        if self.continuous:
            self._check_continuous(variable)
        cpd = variable.cpd
        if cpd.parent_sizes and cpd.parent_sizes != [self.sizes[each] for each in parents]:
            raise InputError(f"the CPD of {name} needs a row for each state of each parent in turn")
        if cpd.shape != (rows, len(states)) and cpd.kind != "decision":
            raise InputError(
                f"the table of {name} must have the shape ({rows}, {len(states)}): "
                "a row for each setting of its parents, and a column for each state"
            )

    def _check_continuous(self, variable: Variable) -> None:
        name, parents = variable.name, [p for p in variable.parents if p in self.continuous]
        if variable.states and parents:
            raise InputError(discrete_child(name, parents[0]))
        if variable.cpd.kind == "normal":
            rows = self.entries(variable.parents)
            if (
                variable.states
                or variable.cpd.shape[0] != rows
                or variable.free_parameters != rows * (len(parents) + 2)
            ):
                raise InputError(
                    f"{name} needs no states, and {count(rows, 'row')} with an intercept, "
                    f"{count(len(parents), 'coefficient')} and an sd"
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

    def _display(self) -> Display:
        rows = ((v.name, v.label, listing(v.states), listing(v.parents)) for v in self)
        title = f"{self.name or 'A network'}: {count(len(self), 'variable')}"
        return Display(title, ["variable", "label", "states", "parents"], rows)

    def find(self, typed: str) -> Variable:
        """The variable of that name, in any letter case."""
        check_type("a variable's name", typed, str)
        name = typed if typed in self.variables else self._caseless.get(typed.casefold())
        if name is None:
            hint = names.suggestion(typed, self.variables)
            if labelled := names.nearest(typed, {each.label for each in self} - {""}):
                owner = next(each for each in self if each.label == labelled[0])
                hint = f"did you mean {owner.name} ({owner.label})?"
            raise InputError(f"there is no variable '{typed}'; {self.slice_hint(typed) or hint}")
        return self.variables[name]

    def slice_hint(self, typed: str) -> str:
        """What to write, if a name is that of a dynamic variable with no slice or a wrong one."""
        base = re.sub(r"\[[^][]*\]$", "", typed.strip()).casefold() + "["
        copies = [name for name in self.variables if name.casefold().startswith(base)]
        if not copies or not all(name[len(base) : -1].isdigit() for name in copies):
            return ""
        more = ", and --slices gives more" * typed.endswith("]")
        return f"its slices are {copies[0]} to {copies[-1]}{more}"

    @cached_property
    def _caseless(self) -> dict[str, str | None]:
        index: dict[str, str | None] = {}
        for name in self.variables:
            index[name.casefold()] = None if name.casefold() in index else name
        return index

    def check_no_decisions(self) -> None:
        for name in self.decisions:
            self[name].check_table()

    def check_discrete(self, work: str, instead: str = "ask a plain bnet query") -> None:
        """Refuse a network with continuous variables, for some work that cannot take them."""
        if self.continuous:
            raise InputError(
                f"{work} takes only discrete variables, not {listing(self.continuous, 3)}; "
                f"give each intervals as its states, or {instead}"
            )

    @property
    def discrete(self) -> "Network":
        """Without its continuous variables, which are no discrete one's parents."""
        return self._discrete if self.continuous else self

    @cached_property
    def _discrete(self) -> "Network":
        return self.with_variables(each for each in self if each.states)

    def parents_by_kind(self, name: str) -> tuple[list[str], list[str]]:
        """A variable's discrete parents, and its continuous ones."""
        if name not in self._by_kind:
            kinds = self._by_kind[name] = list[str](), list[str]()
            for parent in self.variables[name].parents:
                kinds[parent in self.continuous].append(parent)
        return self._by_kind[name]

    def factor(self, name: str) -> Factor:
        """A variable's CPT as a factor, with no axis for a parent of one state: NumPy has 64."""
        if name not in self._factors:
            variable, sizes = self.variables[name], self.sizes
            scope, logs = (*variable.parents, name), variable.cpd.logs
            if 1 in (shape := [*map(sizes.__getitem__, scope)]):
                scope = (*[parent for parent in variable.parents if sizes[parent] > 1], name)
                shape = [*map(sizes.__getitem__, scope)]
            data = (variable.table if logs is None else logs).reshape(shape)
            self._factors[name] = Factor(scope, data, logs is not None)
        return self._factors[name]

    def ancestral(self, names: Iterable[str]) -> list[str]:
        """Some variables and their ancestors, parents first. For those, all others are barren."""
        return sorted(self.dag.ancestors(names), key=self.dag.rank.__getitem__)

    def circuit(self, names: Iterable[str], purpose: "Purpose" = "exact") -> "Circuit":
        """Some variables and their ancestors, with the gates opened up."""
        from bnet.model.decomposition import circuit_of

        return circuit_of([*map(self.__getitem__, self.ancestral(names))], self.factor, purpose)

    @property
    def decomposed(self) -> "Network":
        """The same distribution with only CPTs: wide gates go through auxiliary variables."""
        return self._decomposed or self

    @cached_property
    def _decomposed(self) -> "Network | None":
        if not self.has_gates:
            return None
        changed = []
        for name, cpt in self.circuit(self.variables, "sampling").factors(self.variables).items():
            if name not in self:
                states = [*map(str, range(cpt.data.shape[-1]))]
                changed.append(Variable(name, states, cpt.scope[:-1], cpt.data))
            elif type(self[name].cpd) is not Tabular:
                changed.append(replace(self[name], parents=cpt.scope[:-1], cpd=Tabular(cpt.data)))
        return self.replacing(*changed)

    @cached_property
    def has_gates(self) -> bool:
        """Whether any CPD is something else than a table."""
        return any(type(each.cpd) is not Tabular for each in self)

    def settings(self, scope: Iterable[str]) -> Iterator[tuple[str, ...]]:
        """Every combination of the variables' states, the last variable changing fastest."""
        return product(*(self.variables[name].states for name in scope))

    def named(self, child: str, pattern: Iterable[tuple[int, int]]) -> dict[str, str]:
        """Some of a variable's parents with their states, from the places of both."""
        parents = self[child].parents
        return {parents[place]: self[parents[place]].states[state] for place, state in pattern}

    def entries(self, scope: Iterable[str]) -> int:
        """The size of a factor over these variables."""
        return math.prod(self.sizes[name] for name in scope)

    @property
    def free_parameters(self) -> int:
        return sum(each.free_parameters for each in self)

    def replacing(self, *changed: Variable) -> "Network":
        """A copy with these variables in place of those of the same names, or added.

        One with no label, position, comment or property takes over those of the one it replaces.
        """
        variables = dict(self.variables)
        for new in changed:
            check_type("a replacement", new, Variable)
            old = variables.get(new.name, new)
            if old is not new and not any(_annotations(new).values()):
                kept = [p for p in old.properties if not p.gives_values or old.states == new.states]
                new = replace(new, **_annotations(replace(old, properties=tuple(kept))))
            if old.states != new.states or old.state_values != new.state_values:
                self._check_formulas(new.name, {each.name for each in changed})
            variables[new.name] = new
        return self.with_variables(variables.values())

    def _check_formulas(self, name: str, replaced: set[str]) -> None:
        """A formula was read for the states that its parents had."""
        for child in self.dag.children[name] if name in self else ():
            if child not in replaced and self[child].cpd.names_states:
                raise InputError(f"the formula of {child} reads the states of {name}; replace both")

    def with_variables(self, variables: Iterable[Variable]) -> "Network":
        """A network of other variables, with this one's name, comments, properties and sources."""
        return Network(
            variables,
            self.name,
            comments=self.comments,
            properties=self.properties,
            sources=self.sources,
        )

    def with_probability(
        self, name: str, state: str, probability: float, given: Mapping[str, str] | None = None
    ) -> "Network":
        """A copy with one entry of a CPT changed. The rest of its row keeps its proportions.

        `given` has a state for each parent. A rest that is all 0 shares what is left evenly.
        """
        variable = self.find(name)
        check_number("a probability", probability, int(len(variable.states) == 1), 1)
        check_type("what is given", given or {}, Mapping)
        setting = {self.find(parent).name: typed for parent, typed in (given or {}).items()}
        if setting.keys() != set(variable.parents):
            parents = listing(variable.parents) or "none"
            raise InputError(
                f"give a state for each parent of {variable.name}, and no more: {parents}"
            )
        states = (self[parent].state(setting[parent]) for parent in variable.parents)
        row = row_number(states, map(self.sizes.__getitem__, variable.parents))
        table = variable.table.copy()
        others = np.arange(len(variable.states)) != variable.state(state)
        rest = table[row] * others if table[row, others].any() else 1.0 * others
        table[row] = np.where(others, rest / (rest.sum() or 1) * (1 - probability), probability)
        return self.replacing(replace(variable, cpd=Tabular(table)))

    def intervene(self, distributions: Mapping[str, Array | CPD]) -> "Network":
        """Pearl's do: cut the arcs into these variables and give each the distribution named."""
        cpds = {n: x if isinstance(x, CPD) else Tabular(x) for n, x in distributions.items()}
        cut = (replace(self[name], parents=(), cpd=cpd) for name, cpd in cpds.items())
        return self.replacing(*cut) if distributions else self


def discrete_child(name: str, parent: str) -> str:
    return (
        f"{name} is discrete and has the continuous parent {parent}, which has no exact answer; "
        f"give {parent} intervals as its states, or reverse the arc"
    )


def _annotations(variable: Variable) -> dict[str, Any]:
    return {key: getattr(variable, key) for key in ("label", "position", "comments", "properties")}


def _check_rows(variables: list[Variable]) -> None:
    """Check that the rows of every CPT sum to 1: those of one width together, for speed."""
    distinct = {id(each.cpd): each for each in variables if type(each.cpd) is Tabular}
    by_width, variables = defaultdict(list), [*distinct.values()]
    for variable in variables:
        by_width[len(variable.states)].append(variable.table)
    if not all(are_distributions(np.concatenate(tables)) for tables in by_width.values()):
        name = next(each.name for each in variables if not are_distributions(each.table))
        raise InputError(
            f"each row of the table of {name} must sum to 1, with no entry below 0; "
            "divide rounded rows by their sums"
        )

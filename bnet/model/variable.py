"""A variable, with its parents and its CPD."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import TYPE_CHECKING, Any

import numpy as np

from bnet import names
from bnet.display import Display, Displayed
from bnet.errors import InputError, LimitError
from bnet.factors.factor import Scope
from bnet.factors.indexing import Array
from bnet.model.annotations import Comment, Property
from bnet.model.cpd import CPD, MAX_ENTRIES, Absent, Tabular
from bnet.text import amount, listing

if TYPE_CHECKING:
    from bnet.model.scale import Scale


@dataclass(frozen=True, eq=False, init=False)
class Variable(Displayed):
    """A variable and its distribution given its parents. A continuous one has no states.

    `table` is a CPD, or the rows of a CPT: a column for each state, and a row that sums to 1 for
    each setting of the parents, the last parent changing fastest.
    """

    name: str
    states: tuple[str, ...]
    parents: Scope
    cpd: CPD
    label: str
    position: tuple[float, float] | None
    numbered: bool  # the file gave no state names, so 1 does not mean true
    comments: tuple[Comment, ...]
    properties: tuple[Property, ...]

    def __init__(
        self,
        name: str,
        states: Sequence[str],
        parents: Sequence[str] = (),
        table: Any = None,
        label: str = "",
        position: tuple[float, float] | None = None,
        numbered: bool = False,
        comments: Iterable[Comment] = (),
        properties: Iterable[Property] = (),
        *,
        cpd: CPD | None = None,  # for dataclasses.replace; a `table` overrides it
    ) -> None:
        if not (_are_names((name, label or name)) and _are_names(states) and _are_names(parents)):
            raise InputError(
                f"{name!r} needs a name, a label and lists of states and parents, as text"
            )
        if (table := cpd if table is None else table) is None:
            raise InputError(f"{name} needs a table")
        if hasattr(table, "loc") and {*getattr(table, "columns", ())} == {*states}:  # a frame
            table = table.loc[:, list(states)]
        cpd = Tabular(table) if type(table) is np.ndarray or not isinstance(table, CPD) else table
        fields = vars(self)
        fields.update(name=name, states=tuple(states), parents=tuple(parents), cpd=cpd, label=label)
        fields.update(position=position, numbered=numbered)
        fields.update(comments=tuple(comments), properties=tuple(properties))

    @property
    def kind(self) -> str:
        """What kind of node it is: chance, decision or utility."""
        return self.cpd.kind if self.cpd.kind in ("decision", "utility") else "chance"

    @property
    def table(self) -> Array:
        """The CPT, read-only. Raises LimitError for a gate that is too wide to write out."""
        return self.cpd.dense() if type(self.cpd) is Tabular else self._written_out

    @cached_property
    def _written_out(self) -> Array:
        self.check_table()
        table = self.cpd.dense()
        table.flags.writeable = False
        return table

    def check_table(self) -> None:
        """Raise LimitError if the CPT is too large to write out, or InputError if there is none."""
        if not self.states:
            raise InputError(f"{self.name} is continuous, so it has no table of probabilities")
        if self.cpd.kind == "decision":
            raise InputError(
                f"{self.name} is a decision, so it has no probabilities; 'bnet decide NET -o FILE' "
                "saves the network with its best policies as tables"
            )
        if (entries := prod(self.cpd.shape)) > MAX_ENTRIES and not isinstance(self.cpd, Absent):
            advice = "a query with no --method or --steps does without, as sample and predict do"
            if self.kind == "utility":
                advice = f"ask for E[{self.name}], or its own distribution, with no --method"
            raise LimitError(
                f"this needs the full table of the {self.kind.replace('chance', 'gate')} "
                f"{self.name}, which has {amount(entries)} entries, and the limit is "
                f"{MAX_ENTRIES:,}; {advice}"
            )

    @cached_property
    def true_state(self) -> int | None:
        return None if self.numbered else names.true_state(self.states)

    @property
    def state_values(self) -> tuple[str, ...]:
        """A number or an interval for each state, if a property gives them."""
        for each in self.properties:
            if each.gives_values:
                from bnet.model.scale import listed_values

                return listed_values(each.value, len(self.states))
        return ()

    @cached_property
    def scale(self) -> "Scale":
        """What the states mean as numbers: by `state_values`, or else by their names."""
        from bnet.model.scale import scale_of

        return scale_of(self.state_values or self.states)

    @contextmanager
    def about(self) -> Iterator[None]:
        """Add the variable's name and states to an error of its scale."""
        try:
            yield
        except InputError as error:
            states = f"The states of {self.name} are {listing(self.states)}"
            raise InputError(f"{self.name} {error}. {states}") from None

    @property
    def free_parameters(self) -> int:
        return self.cpd.free_parameters

    def check_states(self) -> None:
        if not self.states:
            name = self.name
            raise InputError(f"{name} is continuous, so it takes one number, as in {name}=2.5")

    def state(self, value: object) -> int:
        """The index of a state, by its name in any letter case, a number it holds, or a truth."""
        self.check_states()
        if isinstance(value, bool) and self.true_state is not None:
            return self.true_state if value else 1 - self.true_state
        if isinstance(value, float) and value.is_integer():
            value = names.match(str(value), self.states) or int(value)
        if (state := names.match(typed := str(value), self.states)) is None:
            if (holding := self.scale.matching(typed)) is not None:
                return holding
            close = names.nearest(typed, self.states)
            holds = "that holds " * (self.scale.has_intervals and typed[-1:].isdigit())
            raise InputError(
                f"{self.name} has no state {holds}'{typed}'; its states are {listing(self.states)}"
                + (f". Did you mean {close[0]}?" if close else "")
            )
        return self.states.index(state)

    def _display(self) -> Display:
        title = f"P({self.name}{' | ' * bool(self.parents)}{', '.join(self.parents)})"
        if not isinstance(self.cpd, Tabular):
            return Display(f"{title}: {self.cpd.kind}")
        return Display(title, self.states, (row.tolist() for row in self.table))


def _are_names(texts: Any) -> bool:
    """Whether these are names in a definite order, which a set or a generator lacks."""
    try:
        "".join(texts)  # the quickest test that all are text
        return hasattr(texts, "__len__") and type(texts) not in (str, set, frozenset) and all(texts)
    except TypeError:
        return False

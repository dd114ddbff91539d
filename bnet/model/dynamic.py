"""Dynamic Bayesian networks (Dean and Kanazawa, 1989): one slice of time, repeated.

A template has a table for `Rain[t]`, which serves every slice that has none of its own, such as
`Rain[0]`. Its parents may be in the same slice, in an earlier one, as `Rain[t-1]`, or static, with
no index. A static variable may also have parents in the final slice, as `Rain[last]`.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from math import inf
from typing import Any

import numpy as np

from bnet.errors import InputError, LimitError, check_number, check_type
from bnet.graph.dag import Dag
from bnet.model.annotations import Property
from bnet.model.cpd import CPD, Tabular
from bnet.model.network import MAX_VARIABLES, Network
from bnet.model.variable import Variable
from bnet.text import count

SLICES, FIRST_SLICE = "slices", "first_slice"  # properties: of the network, and of a variable
MAX_LEAD = 10_000  # slices before the template repeats

_INDEXED = re.compile(r"(?s)(.+)\[(t|t-[1-9][0-9]{0,8}|0|[1-9][0-9]{0,8}|last)\]")


def indexed(name: str) -> tuple[str, str]:
    """`Rain[t-1]` as `Rain` and `t-1`. The index of any other name is empty."""
    found = _INDEXED.fullmatch(name)
    return (found[1], found[2]) if found else (name, "")


def whole_property(properties: Iterable[Property], key: str) -> int | None:
    """The number that a property gives, or -1 if it is none."""
    texts = [each.value.strip() for each in properties if each.key.lower() == key]
    return (int(texts[-1]) if re.fullmatch("[0-9]{1,9}", texts[-1]) else -1) if texts else None


class Slicing:
    """Which table serves which slice, from the names alone. `first` is where a variable begins."""

    def __init__(self, parents: Mapping[str, Sequence[str]], first: Mapping[str, int]) -> None:
        self.parents = parents
        self.sliced = {base: first.get(name, 0) for name in parents if (base := _repeated(name))}
        static = Dag({n: [p for p in parents[n] if p in parents] for n in parents})
        last = [name for name in parents if any(self.index(p) == "last" for p in parents[name])]
        self.terminal = [name for name in static.descendants(last) if not self.index(name)]
        self.static = [n for n in parents if not self.index(n) and n not in self.terminal]
        indices = {self.index(each) for name in parents for each in (name, *parents[name])}
        self.delay = max((int(each[2:]) for each in indices if each[:2] == "t-"), default=0)
        numbered = (int(each) + 1 for name in parents if (each := self.index(name)).isdigit())
        # From this slice on, all are alike.
        self.lead = max(1, *numbered, *(n + max(self.delay, 1) for n in self.sliced.values()))

    def index(self, name: str) -> str:
        base, index = indexed(name)
        return index if base in self.sliced else ""

    def column(self, name: str) -> str:
        """`Rain`, for any of its slices. A static variable is its own column."""
        return indexed(name)[0] if self.index(name) else name

    def lag(self, name: str, number: int) -> int:
        """How far a name such as `Rain[3]` lies before a slice. A static one is in every slice."""
        return number - int(self.index(name) or number)

    def tables(self, number: int) -> Iterator[tuple[str, str]]:
        """Each variable of a slice, with the table that serves it."""
        for base, first in self.sliced.items():
            if (name := f"{base}[{number}]") in self.parents:
                yield name, name
            elif number >= first:
                yield name, f"{base}[t]"

    def resolved(self, table: str, number: int) -> list[str]:
        """A table's parents as they are for a slice, which for a static variable is the last."""
        return [
            name if lag is None else f"{name}[{number - lag}]" for name, lag in self._delays[table]
        ]

    @cached_property
    def _delays(self) -> dict[str, list[tuple[str, int | None]]]:
        def delayed(name: str) -> tuple[str, int | None]:
            index = self.index(name)
            fixed = not index or index.isdigit()
            return (name, None) if fixed else (indexed(name)[0], int(index.strip("tlas-") or 0))

        return {name: [*map(delayed, parents)] for name, parents in self.parents.items()}

    def faults(self) -> Iterator[tuple[str, str]]:
        """Each table that cannot be unrolled, and why."""
        if faults := [(name, text) for name in self.parents if (text := self._fault(name))]:
            yield from faults
            return
        if self.lead > MAX_LEAD:
            raise LimitError(f"a delay, or a slice with its own table, is past {MAX_LEAD:,}")
        exist, told = {*self.static}, set[str]()
        for number in range(self.lead + 1):
            tables = dict(self.tables(number))
            exist.update(tables)
            parents = {name: self.resolved(table, number) for name, table in tables.items()}
            for name, table in tables.items():
                if (absent := [p for p in parents[name] if p not in exist]) and table not in told:
                    told.add(table)
                    problem = f"{name} would have the parent {absent[0]}, which does not exist"
                    advice = f"give {name} a table of its own" + ": slices count from 0" * (
                        not number
                    )
                    yield table, f"{problem}; {advice}"
            within = Dag({name: [p for p in own if p in tables] for name, own in parents.items()})
            if (cycle := within.cycle()) and tables[cycle[0]] not in told:
                told.update(map(tables.__getitem__, cycle))
                arrows = " -> ".join([*cycle, cycle[0]])
                yield tables[cycle[0]], f"the arcs form a cycle: {arrows}; remove one, or delay it"

    def _fault(self, name: str) -> str:
        base, own = indexed(name)[0], self.index(name)
        if own not in ("", "t") and not own.isdigit():
            return f"{name} cannot have a table; write one for {base}[t] or for {base}[0]"
        if self.sliced.get(base, 0) < 0:
            return f"the {FIRST_SLICE} of {name} must be a whole number"
        if not own and name in self.sliced:
            return f"there are both {name} and {name}[t]; rename one"
        for parent in self.parents[name]:
            index = self.index(parent)
            if own and parent in self.terminal:
                return f"{name} has the parent {parent}, which depends on the last slice"
            if not own and index not in ("", "last"):
                advice = f"write {name}[t], or {indexed(parent)[0]}[last]"
                advice = (
                    "a module's variables are static, and do not repeat" if "." in name else advice
                )
            elif own == "t" and index and index[0] != "t":
                advice = "name a slice such as [t] or [t-1], or a variable with no index"
            elif own.isdigit() and index and not (index.isdigit() and int(index) <= int(own)):
                advice = f"name a slice by its number, up to {own}"
            else:
                continue
            return f"{name} cannot have the parent {parent}; {advice}"
        return ""


def _repeated(name: str) -> str:
    return name[:-3] if name.endswith("[t]") else ""


class Template:
    """A dynamic network as it is written.

    In `network`, each of the `references`, which is a parent but has no table, is a uniform root.
    """

    def __init__(self, variables: Iterable[Variable], name: str = "", **annotations: Any) -> None:
        tables = {each.name: each for each in variables}
        first = {name: whole_property(x.properties, FIRST_SLICE) or 0 for name, x in tables.items()}
        self.slicing = slicing = Slicing(
            {name: each.parents for name, each in tables.items()}, first
        )
        if not slicing.sliced:
            raise InputError("a dynamic network needs a variable for every slice, such as Rain[t]")
        for _, problem in slicing.faults():
            raise InputError(problem)
        parents = dict.fromkeys(parent for each in tables.values() for parent in each.parents)
        self.references = [each for each in parents if each not in tables and slicing.index(each)]
        roots = (uniform_root(tables[f"{indexed(each)[0]}[t]"], each) for each in self.references)
        self.network = Network([*_in_order(tables, slicing), *roots], name, **annotations)
        for each in (x for x in tables.values() if slicing.index(x.name) and x.kind != "utility"):
            if each.states != self.repeated(each.name).states:
                raise InputError(f"{each.name} needs the states of {indexed(each.name)[0]}[t]")
        self.horizon = whole_property(self.network.properties, SLICES)
        if self.horizon is not None and self.horizon < 1:
            raise InputError(f"the property {SLICES} must be a whole number from 1")
        self.slices = self.horizon or slicing.lead + 1

    def repeated(self, name: str) -> Variable:
        """`Rain[t]`, for any name such as `Rain[0]`."""
        return self.network[f"{indexed(name)[0]}[t]"]

    @cached_property
    def columns(self) -> Network:
        """The variables as a table of sequences names them, with no indices and no arcs."""
        names = [*self.slicing.static, *(f"{base}[t]" for base in self.slicing.sliced)]
        return Network(uniform_root(self.network[each], _repeated(each) or each) for each in names)

    def check_columns(self, names: Iterable[str] = ()) -> None:
        """Refuse what a table of sequences cannot have: decisions, and terminal variables."""
        self.columns.check_discrete("a table of sequences", "use bnet query with --slices")
        for name in (indexed(each)[0] for each in self.network.decisions):
            raise InputError(
                f"{name} is a decision, which sequences cannot have; make it a chance variable "
                "with any table, and give what was chosen in a column"
            )
        terminal = {name.casefold(): name for name in self.slicing.terminal}
        for name in filter(None, (terminal.get(each.strip().casefold()) for each in names)):
            raise InputError(
                f"{name} depends on the last slice, so it has no place in a row for each step; "
                "leave it out, or use bnet query with --slices"
            )

    def slice(self, number: int, commented: set[str] | None = None) -> Iterator[Variable]:
        """The variables of one slice. A table's comments go only to its first copy."""
        for name, table in self.slicing.tables(number):
            own, first = self.network[table], commented is not None and table not in commented
            label, properties = self._looks[table]
            extras = label, None, own.numbered, own.comments if first else (), properties
            yield Variable(name, own.states, self.slicing.resolved(table, number), own.cpd, *extras)
            if commented is not None:
                commented.add(table)

    @cached_property
    def _looks(self) -> dict[str, tuple[str, list[Property]]]:
        """Each table's label and properties, which one for a numbered slice takes from `[t]`."""
        looks = {}
        for table in (name for name in self.slicing.parents if self.slicing.index(name)):
            repeated = self.repeated(table)
            both = dict.fromkeys([*repeated.properties, *self.network[table].properties])
            kept = [each for each in both if each.key.lower() not in ("position", FIRST_SLICE)]
            looks[table] = repeated.label, kept
        return looks

    def unrolled(self, slices: int) -> list[Variable]:
        """The variables of the network that has so many slices."""
        network, slicing, commented = self.network, self.slicing, set[str]()
        if slices * len(slicing.sliced) > MAX_VARIABLES:
            raise LimitError(
                f"{count(slices, 'slice')} have over {MAX_VARIABLES:,} variables, the limit; "
                "bnet track takes sequences of any length"
            )
        variables = [network[name] for name in slicing.static]
        variables += (each for number in range(slices) for each in self.slice(number, commented))
        for name in slicing.terminal:
            parents = tuple(slicing.resolved(name, slices - 1))
            variables.append(replace(network[name], parents=parents))
        return variables

    @property
    def annotations(self) -> dict[str, Any]:
        """The other arguments of an unrolled network."""
        network = self.network
        properties = [each for each in network.properties if each.key.lower() != SLICES]
        sources = dict.fromkeys(network.sources, "")  # it may not take the template's place
        annotations = {"comments": network.comments, "properties": properties, "sources": sources}
        return {"name": network.name, "notes": network.notes, **annotations}


def _in_order(tables: Mapping[str, Variable], slicing: Slicing) -> list[Variable]:
    """As they are, but with the tables for a variable's numbered slices just before its `[t]`."""
    place = {name: number for number, name in enumerate(tables)}

    def rank(name: str) -> tuple[int, float]:
        index = slicing.index(name)
        return (
            (place[f"{indexed(name)[0]}[t]"], int(index)) if index.isdigit() else (place[name], inf)
        )

    return [tables[name] for name in sorted(tables, key=rank)]


def standard_normal(settings: int, regressors: int) -> CPD:
    from bnet.model.gaussian import LinearGaussian

    return LinearGaussian([[0] * (1 + regressors) + [1]] * settings)


def uniform_root(like: Variable, name: str) -> Variable:
    """A variable with the states of another, or standard normal if that is continuous."""
    size = len(like.states)
    uniform = Tabular(np.full(size, 1 / size)) if size else standard_normal(1, 0)
    values = [each for each in like.properties if each.gives_values]
    return Variable(name, like.states, (), uniform, like.label, None, like.numbered, (), values)


class DynamicNetwork(Network):
    """A `template`, from variables such as `Rain[0]` and `Rain[t]` with the parent `Rain[t-1]`.

    As a network it has the template's own number of `slices`, or else enough to use every table.
    """

    def __init__(self, variables: Iterable[Variable], name: str = "", **annotations: Any) -> None:
        check_type("the variables of a network", variables, Iterable)
        self.template = Template(variables, name, **annotations)
        self.slices = self.template.slices
        super().__init__(self.template.unrolled(self.slices), **self.template.annotations)

    def with_tables(self, network: Network) -> "DynamicNetwork":
        """The dynamic network whose template is another version of this one's."""
        variables = (network[name] for name in self.template.slicing.parents)
        annotations = {key: getattr(network, key) for key in ("comments", "properties", "sources")}
        return DynamicNetwork(variables, network.name, **annotations)

    def slices_for(self, texts: Iterable[str]) -> int | None:
        """The file's own number of slices, or as many as names such as `Rain[3]` need, if any."""
        slicing, horizon = self.template.slicing, self.template.horizon
        bases = "|".join(map(re.escape, slicing.sliced))
        pattern = re.compile(rf"(?i)(?<!\w)(?:{bases})\[(?:[0-9]+\.\.)?([0-9]{{1,18}})\]")
        reach = max((int(n) + 1 for text in texts for n in pattern.findall(text)), default=0)
        if horizon and (slicing.terminal or self.decisions):  # more slices would change answers
            return horizon
        return max(reach, horizon or 0) or None


def unroll(network: Network, slices: int) -> Network:
    """The ordinary network of so many slices, with names such as `Rain[3]`."""
    template = template_of(network)
    check_number("the number of slices", slices, 1, whole=True)
    variables = network if slices == template.slices else template.unrolled(slices)
    return Network(variables, **template.annotations)


def template_of(network: Network) -> Template:
    check_type("a network", network, Network)
    if not isinstance(network, DynamicNetwork):
        why = "it has no table with a parent such as Rain[t-1]; add one, or use bnet predict"
        for name in (name for name in network.variables if name.endswith("[t-1]")):
            why = f"it declares {name}; remove that block, and give its table to {name[:-5]}[0]"
        raise InputError(f"this needs a dynamic network, and this one is not: {why}")
    return network.template


def reaching(network: Network, texts: Iterable[str]) -> Network:
    """An ordinary network, with the slices that some texts name if it was dynamic."""
    if isinstance(network, DynamicNetwork):
        return unroll(network, network.slices_for(texts) or network.slices)
    return network


def unrolled_alike(
    old: Network, new: Network, texts: Sequence[str] | None = None
) -> tuple[Network, Network]:
    """Two versions, unrolled just far enough to use every table of both.

    With `texts`, or beside an ordinary network, each goes on as far as `slices_for` says.
    """
    dynamic = [each for each in (old, new) if isinstance(each, DynamicNetwork)]
    least = max((each.template.slicing.lead + 1 for each in dynamic), default=0)

    def unrolled(network: Network) -> Network:
        if not isinstance(network, DynamicNetwork):
            return network
        further = texts is not None or len(dynamic) < 2
        return unroll(network, max(least, (network.slices_for(texts or ()) or 0) if further else 0))

    return unrolled(old), unrolled(new)


def as_written(network: Network) -> Network:
    """A dynamic network's template, or any other network itself."""
    return network.template.network if isinstance(network, DynamicNetwork) else network


def own_parameters(network: Network) -> int:
    """The free parameters, with each table counted once however many slices it serves."""
    names = (
        network.template.slicing.parents if isinstance(network, DynamicNetwork) else network.sizes
    )
    return sum(as_written(network)[name].free_parameters for name in names)

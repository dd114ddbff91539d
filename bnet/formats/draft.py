"""A network as its file describes it: names and numbers as typed, and where each one stands.

A reader declares the variables, then their families with the rows of their CPTs. Whatever is
wrong is noted as a fault and reading goes on, so that one run can report everything.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple, TypeAlias

from bnet.errors import LimitError
from bnet.factors.indexing import Array, setting_at
from bnet.model.annotations import VALUES, Comment, Property, Setting
from bnet.model.cpd import CPD, MAX_ENTRIES, Absent
from bnet.model.network import MAX_VARIABLES, discrete_child
from bnet.model.variable import Variable
from bnet.names import Suggestions, suggestion
from bnet.source import Source, undecoded
from bnet.text import amount, count, listing, repeated

FirstParent: TypeAlias = Literal["fastest", "slowest", "agrum", "pgmpy"]
NO_TABLE = "has no table; give its probabilities"  # the one fault that a bare graph may have
NOT_UTF8 = "this is not UTF-8 text; name its code page: --encoding cp1252"


@dataclass(frozen=True)
class Origin:
    """Where a text comes from, and how to read the modules that it names."""

    path: str = ""  # absolute, if it is a file
    folder: str = ""  # that its modules' paths start from
    encoding: str = "utf-8"
    users: tuple[str, ...] = ()  # the files that lead to this one, if it is a module
    modules: "dict[str, Draft]" = field(default_factory=dict)  # all read so far, by path


class Fault(NamedTuple):
    at: int  # an offset in the source
    message: str
    table: str = ""  # the variable, if only its numbers are wrong and the structure is sound


class UnreadableError(Exception):
    """A fault after which nothing more can be read."""

    def __init__(self, at: int, message: str) -> None:
        self.fault = Fault(at, message)


@dataclass(slots=True)
class Declaration:
    """A variable as declared."""

    name: str
    states: tuple[str, ...]
    at: int
    label: str = ""
    position: tuple[float, float] | None = None
    numbered: bool = False
    comments: list[Comment] = field(default_factory=list)
    properties: list[Property] = field(default_factory=list)
    kind: str = ""  # "decision", "utility" or "continuous", unless it is a discrete chance variable

    def name_states(self, size: int, titles: Sequence[str], values: Sequence[str]) -> None:
        """States with no names go by their titles, or their values, or else their indices."""
        for found in (titles, values):
            if len(found) == len({*found} - {""}) == size:
                self.states = tuple(found)
                return
        titles = titles if len(titles) == size else [""] * size
        self.states = tuple(title or str(index) for index, title in enumerate(titles))
        self.numbered = not any(titles)

    def give_values(self, values: Sequence[str], *, bounds: bool) -> None:
        """Keep what the states mean as numbers, unless their names say the same.

        The values are one for each state, or else the `bounds` between them, rising or falling.
        """
        if not values:
            return
        from bnet.model.scale import listed_values, scale_of

        with suppress(ValueError):
            if bounds:
                values = ["..".join(sorted(ends, key=float)) for ends in pairwise(values)]
            listed = listed_values(text := f"({', '.join(values)})", len(self.states))
            if listed and scale_of(listed) != scale_of(self.states):
                self.properties.append(Property(VALUES, text))

    def variable(self, parents: Sequence[str] = (), cpd: Array | CPD | None = None) -> Variable:
        """The variable as declared. With no CPD it serves to look up states."""
        cpd = Absent((1, len(self.states))) if cpd is None else cpd
        extras = self.label, self.position, self.numbered, self.comments, self.properties
        return Variable(self.name, self.states, parents, cpd, *extras)


@dataclass(slots=True)
class Family:
    """A variable's parents, and its CPT as typed."""

    child: Declaration
    parents: list[Declaration]
    at: int
    height: int  # the number of settings of the discrete parents
    rows: list[str] | None = None  # a text of numbers for each, the last parent changing fastest
    gate: CPD | None = None  # in place of rows, where the file gives a rule
    typed: dict[str, str] | None = None  # the statements of that rule, if they are BIF's
    locate: Callable[[int], int] | None = None  # the offset of a row, worked out only for a fault

    @property
    def entries(self) -> int:
        return self.height * (len(self.child.states) or len(self.parents) + 2)

    def setting(self, row: int) -> Setting:
        """Each discrete parent with its state in a row."""
        return tuple(setting_at(row, {x.name: x.states for x in self.parents if x.states}).items())

    def row_name(self, row: int) -> str:
        """`Ferry given Wind=gusty, Tide=ebb`."""
        given = ", ".join(map("=".join, self.setting(row)))
        return self.child.name + f" given {given}" * bool(given)

    def row_offset(self, row: int) -> int:
        return self.locate(row) if self.locate else self.at


@dataclass
class Instance:
    """A copy of another file's network, whose variables go by `name.Variable`."""

    name: str
    path: str  # as typed
    at: int
    bindings: dict[str, str]  # roots of the module, each with the variable that replaces it
    module: "Draft | None" = None  # None if it has a fault


@dataclass(eq=False, repr=False)
class Draft:
    """All that a file says, with the faults found so far."""

    source: Source
    first_parent: FirstParent | None = None  # what the user says of the order of the rows
    origin: Origin = field(default_factory=Origin)
    format: str = ""
    name: str = ""
    nodes: dict[str, Declaration] = field(default_factory=dict)
    families: dict[str, Family] = field(default_factory=dict)
    faults: list[Fault] = field(default_factory=list)
    refused: list[tuple[int, str, str]] = field(default_factory=list)  # offset, kind and name
    invalid: set[str] = field(default_factory=set)  # names with a fault, which needs no echo
    weights: set[str] | None = None  # if rows need not sum to 1, those found not to
    entries: int = 0
    uniform: list[Family] = field(default_factory=list)  # CPTs left out, as the format allows
    notes: list[str] = field(default_factory=list)  # on how a doubtful file was read
    raw_comments: list[tuple[int, str]] = field(default_factory=list)  # by offset, with their marks
    comments: list[Comment] = field(default_factory=list)
    properties: list[Property] = field(default_factory=list)
    has_settings: bool = False  # colours and the like, which a network does not keep
    cpds: dict[str, Array | CPD] = field(default_factory=dict)  # the rows, once they are checked
    instances: dict[str, Instance] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)  # Hugin's names for instances' outputs
    copies: int = 0  # how many variables the instances have, at all depths
    included: list[Variable] = field(default_factory=list)  # those of all instances, flattened
    slices: set[str] = field(default_factory=set)  # as Rain[0] and Rain[t-1]: nodes not declared

    def find(self, name: str) -> Declaration | None:
        """The variable of that name: the file's own, or an instance's."""
        if name in self.nodes:
            return self.nodes[name]
        prefix, _, rest = self.aliases.get(name, name).partition(".")
        instance = self.instances.get(prefix)
        inner = instance.module.find(rest) if instance and instance.module else None
        if not (instance and inner) or inner.name in instance.bindings:
            return None
        return replace(inner, name=f"{prefix}.{inner.name}")

    @property
    def references(self) -> set[str]:
        """The slices that are only parents."""
        return self.slices - self.families.keys() - self.invalid

    def fault(self, at: int, message: str, invalidates: str = "") -> None:
        self.faults.append(Fault(at, message))
        self.invalid.add(invalidates)

    def table_fault(self, name: str, at: int, message: str) -> None:
        self.faults.append(Fault(at, message, name))
        self.invalid.add(name)

    def note_midpoints(self, name: str, parents: Sequence[str]) -> None:
        if parents:
            intervals = f"the intervals of {listing(parents)}"
            self.notes.append(f"the formula of {name} takes {intervals} at their midpoints")

    def refuse(self, name: str, kind: str, at: int) -> None:
        """Note a node of a kind that bnet does not read."""
        self.refused.append((at, kind, name))
        self.invalid.add(name)

    def fill_uniform(self, family: Family) -> None:
        """Give a family the uniform CPT, which its format means by leaving the CPT out."""
        size = len(family.child.states)
        family.rows = [" ".join([repr(1 / size)] * size)] * family.height
        self.uniform.append(family)

    def declare(self, node: Declaration) -> None:
        if node.kind == "utility":
            node.states = ("0",)  # until its numbers are read
        name, states = node.name, node.states
        if name in self.nodes:
            self.fault(node.at, f"{name} is declared twice; remove or rename one")
            return
        if undecoded("".join((name, node.label, *states))):
            self.fault(node.at, NOT_UTF8)
        elif not name or "" in states:
            self.fault(node.at, f"{name or 'a variable'} has an empty name or state; name it")
        elif not states and node.kind != "continuous":
            self.fault(node.at, f"{name} has no states; list at least one", name)
        elif len(set(states)) < len(states):
            self.fault(node.at, f"{name} lists the state {repeated(states)} twice")
        self.nodes[name] = node

    def check_count(self, node: Declaration, promised: str, at: int) -> None:
        """Compare a variable's states with the count, in digits, that stands beside them."""
        if promised and int(promised) != len(node.states):
            promise = f"{node.name} declares {count(int(promised), 'state')}"
            self.fault(at, f"{promise} but lists {len(node.states)}; correct the count")

    def family(
        self, child: str, parents: Sequence[str], at: int, compact: bool = False
    ) -> Family | None:
        """Start a variable's CPD, once all variables are declared. None if it cannot be read.

        A `compact` one is not stored row by row, and so does not count towards the limit.
        """
        try:
            node, above = self.nodes[child], [self.nodes[name] for name in parents]
        except KeyError:
            above = [*filter(None, map(self.find, parents))]
            if child not in self.nodes or len(above) < len(parents):
                self._report_unknown(child, parents, at)
                return None
            node = self.nodes[child]
        height = math.prod([len(x.states) for x in above if x.kind != "continuous"])
        family, kinds = Family(node, above, at, height), {x.kind: x.name for x in reversed(above)}
        if child in self.families:
            second = "is a decision already" if node.kind == "decision" else "has a second table"
            self.fault(at, f"{child} {second}; keep one")
        elif len(set(parents)) < len(parents):
            self.fault(at, f"{child} lists its parent {repeated(parents)} twice")
        elif utility := kinds.get("utility"):
            self.fault(at, f"{child} has the parent {utility}, but a utility has no children")
        elif "continuous" in kinds and node.kind != "continuous":
            self.fault(at, discrete_child(child, kinds["continuous"]))
        elif height and (node.states or node.kind == "continuous"):
            free = (compact and node.states) or node.kind == "decision"
            self.count_entries(at, child, 0 if free else family.entries)
            self.families[child] = family
            return family
        self.invalid.add(child)
        return None

    def count_entries(self, at: int, name: str, entries: int) -> None:
        """Count a table before it is built: one line can stand for billions of entries."""
        self.entries += entries
        if self.entries > MAX_ENTRIES:
            raise self.too_many_entries(at, name, entries)

    def too_many_entries(self, at: int, name: str, entries: int) -> LimitError:
        return LimitError(
            f"{self.source.place(at)}: the table of {name} has {amount(entries)} entries, which "
            f"takes the network past the limit of {MAX_ENTRIES:,}; use fewer states, or gather its "
            "parents in groups, under intermediate variables"
        )

    def _report_unknown(self, child: str, parents: Sequence[str], at: int) -> None:
        if child not in self.nodes and self.find(child):
            advice = "change it there, or if it is a root, bind it to a variable of this file"
            self.fault(self._near(child, at), f"{child} has its table in its module; {advice}")
        for name in (child, *parents):
            self.expect(name, "has a table" if name == child else f"is a parent of {child}", at)
        meant = [child] if child in self.nodes else self._suggestions.nearest(child)[:1]
        self.invalid.update(meant)

    def expect(self, name: str, role: str, at: int) -> None:
        """Note a fault if a name is no variable's, unless another fault explains that."""
        if name in self.invalid or self.find(name):
            return
        prefix, _, rest = self.aliases.get(name, name).partition(".")
        if (instance := self.instances.get(prefix)) is None:
            hint = self._suggestions.hint(name)
        elif instance.module is None:
            return
        elif rest in instance.bindings:
            hint = f"{instance.bindings[rest]} takes its place"
        else:
            own = [*instance.module.nodes] or [*instance.module.instances]
            hint = suggestion(name, [f"{prefix}.{each}" for each in own])
        self.fault(self._near(name, at), f"{name} {role} but is not declared; {hint}")

    @cached_property
    def _suggestions(self) -> Suggestions:
        return Suggestions(self.nodes)

    def _near(self, word: str, at: int) -> int:
        """The offset of a word that stands soon after `at`, or else `at` itself."""
        for found in re.finditer(r'[^\s,|;(){}<>"]+', self.source.text[at : at + 2000]):
            if found[0] == word:
                return at + found.start()
        return at


def intervals(bounds: Sequence[str]) -> list[str]:
    """Names for the states that lie between bounds."""
    return [f"{low}-{high}" for low, high in pairwise(bounds)]


def check_variables(source: Source, variables: int) -> None:
    if variables > MAX_VARIABLES:
        raise LimitError(
            f"{source.name} has over {MAX_VARIABLES:,} variables, the limit; split the network"
        )


def first_fault(faults: Iterable[Fault]) -> Fault:
    """An absent table comes last, since any other fault tells more."""
    return min(faults, key=lambda fault: (fault.message.endswith(NO_TABLE), fault.at))

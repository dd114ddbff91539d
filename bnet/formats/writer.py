"""What every format's writer needs: legal names, rows as text, and notes on what is lost."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from itertools import chain
from math import prod
from pathlib import PurePath

import numpy as np

from bnet.errors import InputError, LimitError, OverwriteError
from bnet.factors.indexing import Array
from bnet.formats import numbers
from bnet.formats.draft import Draft, Instance
from bnet.formats.registry import FORMATS
from bnet.model.annotations import Comment, Property
from bnet.model.cpd import MAX_ENTRIES
from bnet.model.dynamic import DynamicNetwork, Template
from bnet.model.network import Network
from bnet.model.variable import Variable
from bnet.source import Source, undecoded
from bnet.text import amount, listing, printable, quoted

_MOST_EXPANDED = 2**27  # bytes, roughly, that gates may take as tables unless that is asked for
_CONTROL = "[\x00-\x1f\ud800-\udfff\ufffe\uffff]"
_TOKEN = re.compile(r"(?P<number>[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]{1,3})?)(?!\w)|\w+")


@dataclass
class Writer:
    """A network with the format to write it in. A format's `write(writer)` yields the lines."""

    network: Network
    format: str
    draft: Draft | None = None  # the file that the network came from
    expand: bool | None = None  # whether gates become tables, if the user says
    folder: str | None = None  # of the file to be written, if it is one
    notes: list[str] = field(default_factory=list)
    _rescaled: list[str] = field(default_factory=list)
    template: Template | None = field(default=None, init=False)  # if it is written as such

    def __post_init__(self) -> None:
        if not isinstance(network := self.network, DynamicNetwork):
            return
        if self.format == "bif":
            self.template, self.network = network.template, network.template.network
        elif network.template.horizon:
            self.draft = None
            self.notes.append(
                f"only BIF can be dynamic, so {network.slices:,} slices are written out"
            )
        else:
            raise InputError("only BIF can be dynamic; write that, or unroll it with --slices")

    @cached_property
    def own(self) -> list[str]:
        """The variables whose tables are written."""
        names = self.draft.nodes if self.draft and self.instances else self.network.variables
        references = {*self.template.references} if self.template else ()
        return [name for name in names if name not in references]

    @cached_property
    def numbered(self) -> set[str]:
        """The tables for numbered slices, which have no declaration."""
        template = self.template
        return {name for name in self.own if template and template.slicing.index(name).isdigit()}

    @cached_property
    def compact(self) -> set[str]:
        """The gates that are written as such.

        BIF keeps its own. Otherwise they are tables, which more programs read, if all of those fit.
        """
        network = self.network
        if self.expand or not network.has_gates:
            return set()
        gates = {each.name: each.cpd for each in network if self._has_rule(each)}
        shapes = {name: cpd.shape for name, cpd in gates.items() if cpd.kind != "utility"}
        rows = ((shape, len(network[name].parents)) for name, shape in shapes.items())
        size = sum(height * (8 * parents + 20 * width) for (height, width), parents in rows)
        if self.expand is False or size > _MOST_EXPANDED:
            return set(gates)
        return {name for name, cpd in gates.items() if self.format == "bif" and not cpd.imported}

    def _has_rule(self, variable: Variable) -> bool:
        """Whether the format has a way to write a variable's gate."""
        module = import_module(f"bnet.formats.{self.format}")
        return hasattr(module, "has_rule") and bool(module.has_rule(variable.cpd))

    @property
    def instances(self) -> list[Instance]:
        """The instances that are written as such, which is from BIF to BIF."""
        draft = self.draft
        stay = draft and draft.format == self.format == "bif" and not self.expand
        return [*draft.instances.values()] if draft and stay else []

    def module_path(self, instance: Instance) -> str:
        """The way to a module from the new file."""
        old = os.path.realpath(self.draft.origin.folder if self.draft else "")
        new = old if self.folder is None else os.path.realpath(self.folder)
        if os.path.isabs(instance.path) or old == new:
            return instance.path
        return PurePath(os.path.relpath(os.path.join(old, instance.path), new)).as_posix()

    def text(self) -> str:
        if self.network.continuous and self.format in ("xmlbif", "uai"):
            raise InputError(
                f"{self.title} has no continuous variables, such as "
                f"{listing(self.network.continuous, 3)}; write BIF, NET or XDSL"
            )
        tables = (name for name in self.own if self.network[name].cpd.kind != "utility")
        sizes = {n: prod(self.network[n].cpd.shape) for n in tables if n not in self.compact}
        if (entries := sum(sizes.values())) > MAX_ENTRIES:
            raise LimitError(
                f"written out, the tables have {amount(entries)} entries, most of them for the "
                f"gate {max(sizes, key=sizes.__getitem__)}; the limit is {MAX_ENTRIES:,}. "
                "BIF holds gates as they are, without --expand"
            )
        lines = import_module(f"bnet.formats.{self.format}").write(self)
        return "\n".join(lines) + "\n"

    def losses(self) -> Iterator[str]:
        """Notes on what the format as such could not hold, once the text is made."""
        owners: list[Network | Variable] = [self.network, *self.network]
        found: list[Comment | Property] = [c for owner in owners for c in owner.comments]
        found += (each for owner in owners for each in owner.properties)
        if any(undecoded(str(x)) and not (x.typed and self.format == "bif") for x in found):
            yield "comments lose letters that are not UTF-8; name their code page with --encoding"
        if not (draft := self.draft):
            return
        if rescaled := list(dict.fromkeys(self._rescaled)):
            yield f"rows of {listing(rescaled)} are rescaled to sum to 1, as other programs demand"
        families = draft.families.items()
        gates = [n for n, f in families if f.gate and (f.gate.names_states or not f.child.kind)]
        if not self.expand and (tables := [name for name in gates if name not in self.compact]):
            keep = any(self._has_rule(self.network[name]) for name in tables)
            hint = "; --compact keeps them" * keep
            yield f"the rules of {listing(tables)} are written out as tables{hint}"
        elif gates and self.expand is None and draft.format != self.format:
            yield "the gates are too wide to be written as tables, so they stay gates"
        if draft.instances and not (self.instances or self.expand):
            yield f"the instances {listing(draft.instances)} are written out as variables"
        if draft.has_settings:
            yield f"colours and other settings of {FORMATS[draft.format].title} are left out"

    @property
    def title(self) -> str:
        return FORMATS[self.format].title

    def rows(self, variable: Variable, separator: str = " ") -> list[str]:
        """A CPT's rows, with the digits that their author typed wherever others accept those."""
        if variable.cpd.kind == "utility":
            return self._utilities(variable)
        draft = self.draft
        family = draft.families.get(variable.name) if draft else None
        typed = family.rows if family else None
        if not (draft and typed):
            return [separator.join(map(repr, row)) for row in shortest(variable.table).tolist()]
        written = {}
        for text, row in dict(zip(typed, range(len(typed)), strict=True)).items():
            words = numbers.words(text)
            if draft.format != self.format and abs(sum(map(float, words)) - 1) > numbers.ROUNDED:
                words = list(map(repr, variable.table[row].tolist()))
                self._rescaled.append(variable.name)
            written[text] = separator.join(map(numbers.portable, words))
        return [written[text] for text in typed]

    def _utilities(self, variable: Variable) -> list[str]:
        from bnet.model.decision import FORBIDDEN, utility_of, utility_text

        texts = [*map(utility_text, utility_of(variable).values.tolist())]
        if self.format != "bif" and FORBIDDEN in texts:
            raise InputError(
                f"{variable.name} forbids some outcomes, which {self.title} cannot say; write BIF, "
                "or put a large loss in their place"
            )
        return texts

    def names(self, spell: Callable[[str], str]) -> dict[str, str]:
        """Each variable's name in the file, where `spell` makes a name legal."""
        old = list(self.network.variables)
        names = dict(zip(old, _respelt(old, spell), strict=True))
        self._note_changes("variables", names.items())
        return names

    def states(self, spell: Callable[[str], str]) -> dict[str, Sequence[str]]:
        """Each variable's states in the file."""
        own = [each for each in self.network if each.cpd.kind != "utility"]
        states = {each.name: _respelt(each.states, spell) for each in own}
        pairs = (zip(each.states, states[each.name], strict=True) for each in own)
        self._note_changes("states", chain.from_iterable(pairs))
        return states

    def _note_changes(self, kind: str, pairs: Iterable[tuple[str, str]]) -> None:
        changed = dict.fromkeys(pair for pair in pairs if pair[0] != pair[1])
        if lines := [f"  {printable(quoted(old))} becomes {new}" for old, new in changed]:
            self.notes.append("\n".join([f"{self.title} cannot spell these {kind}:", *lines]))

    def whole_positions(self) -> dict[str, tuple[int, int]]:
        """The positions, for a format that has only whole numbers."""
        exact = {each.name: each.position for each in self.network if each.position}
        whole = {name: (round(x), round(y)) for name, (x, y) in exact.items()}
        if whole != exact:
            self.notes.append(f"{self.title} has positions in whole numbers, so they are rounded")
        return whole


def shortest(table: Array) -> Array:
    """Rows with fewer digits, as 0.7 for 0.7000000000000001, where those read back the same."""
    short = table.round(12)
    same = short / np.maximum(short.sum(axis=1, keepdims=True), 0.5) == table
    return np.where(same.all(axis=1, keepdims=True), short, table)


def keyed(properties: Iterable[Property], spell: Callable[[str], str]) -> Iterator[tuple[str, str]]:
    """Properties for a format that needs a legal and distinct key for each."""
    own = [each for each in properties if not each.is_display]
    keys = _distinct([spell(each.key or "note") for each in own], set(), [True] * len(own))
    return zip(keys, (one_line(each.value) for each in own), strict=True)


def _respelt(names: Sequence[str], spell: Callable[[str], str]) -> Sequence[str]:
    """Legal and distinct names. One that is legal already stays as it is."""
    spelt = list(map(spell, names))
    taken = {name for name, new in zip(names, spelt, strict=True) if name == new}
    return _distinct(spelt, taken, [name != new for name, new in zip(names, spelt, strict=True)])


def _distinct(stems: Sequence[str], taken: set[str], free: Sequence[bool]) -> list[str]:
    """The stems, each of the `free` ones with a number after it if it is taken."""
    names, copies = list(stems), dict[str, int]()
    for i, stem in enumerate(stems):
        if free[i]:
            while names[i] in taken:
                copies[stem] = copies.get(stem, 1) + 1
                names[i] = f"{stem}_{copies[stem]}"
            taken.add(names[i])
    return names


def one_line(text: str) -> str:
    """Text without line ends and other control characters, which XML and NET cannot hold."""
    return text if text.isprintable() else re.sub(_CONTROL, " ", text)


def prose(annotations: Iterable[Comment | Property]) -> str:
    """Annotations as the one description that GeNIe and Hugin keep, with \\n for a line break."""
    lines = (line for each in annotations for line in str(each).split("\n"))
    return "\\n".join(one_line(line).replace("\\", "\\\\") for line in lines)


def identifier(name: str, letters: str = "A-Za-z") -> str:
    """A name made of `letters`, digits and underscores, that starts with a letter."""
    for sign, word in {"<=": "le_", ">=": "ge_", "<": "lt_", ">": "gt_", "+": "plus"}.items():
        name = name.replace(sign, word)
    name = re.sub(f"[^{letters}0-9_]+", "_", name)
    return name if re.match(f"[{letters}]", name) else f"x{name}"


def bif_word(name: str) -> str:
    """A name as a rule in BIF has it."""
    return name if re.fullmatch(r'(?!.*/[/*])[^\s,;|(){}"=]+', name) else quoted(name)


def coordinates(position: tuple[float, float]) -> str:
    return f"({position[0]:.15g}, {position[1]:.15g})"


def check_kept(source: Source, text: str) -> None:
    """Refuse a file that has a word or a number which the new text lacks."""
    written = Counter(map(_value, _TOKEN.finditer(text.replace("\\n", " "))))
    tokens = list(_TOKEN.finditer(source.text.replace("\\n", "  ")))
    if lost := Counter(map(_value, tokens)) - written:
        token = min((t for t in tokens if _value(t) in lost), key=lambda t: written[_value(t)])
        raise OverwriteError(
            f"{source.place(token.start())}: rewriting this file would lose "
            f"'{token[0][:40]}', and perhaps more; name another file"
        )


def _value(token: re.Match[str]) -> float | str:
    return float(token[0]) if token["number"] else token[0].casefold()

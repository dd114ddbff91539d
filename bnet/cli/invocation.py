"""One run of a command: its files, none written over another, and its shared options."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import click

from bnet import Engine, Finding, InputError, Network, Question, formats
from bnet.cli import note
from bnet.cli.render import Report
from bnet.cli.render.output import emit
from bnet.formats import protected
from bnet.formats.builder import build, build_graph, build_structure
from bnet.formats.draft import Draft, FirstParent
from bnet.formats.registry import suffix_of
from bnet.graph.triangulation import HEURISTICS
from bnet.model.dynamic import DynamicNetwork, unroll
from bnet.names import decoded
from bnet.questions.files import read_evidence
from bnet.questions.reading import parse_findings, parse_names, parse_question
from bnet.saving import check_output, descriptor
from bnet.source import Source
from bnet.text import listing, repeated


@dataclass(eq=False, repr=False)
class Invocation:
    """No output of a run may be an input or another output, whichever came first."""

    encoding: str = "utf-8"
    first_parent: FirstParent | None = None
    format: str = "table"
    engine: Engine = field(default_factory=Engine)
    given: Sequence[str] = ()
    evidence: Sequence[str] = ()
    row: int | None = None
    order: str | None = None
    slices: int | None = None
    cases: dict[str, Any] = field(default_factory=dict)  # the arguments of a `Reading`
    _inputs: dict[str, str] = field(default_factory=dict)  # each with its format, if a network
    _texts: dict[str, Source] = field(default_factory=dict)
    _outputs: dict[str, str] = field(default_factory=dict)

    def output(self, path: str, format: str = "") -> None:
        """Announce an output, before any work. `format` is that of a network."""
        check_output(path, (), self._outputs)
        self._outputs[path] = format
        self._check(self._inputs)

    def input(self, path: str) -> str:
        """Announce a file that is about to be read, and is no network."""
        self._take_stdin(path)
        self._add_input(path, "")
        return path

    def _take_stdin(self, path: str) -> None:
        if path == "-" and "-" in self._inputs:
            raise InputError("only one file can be standard input, '-'; name the other")

    def _add_input(self, path: str, format: str) -> None:
        self._inputs[path] = "" if self._inputs.get(path) == "" else format
        self._check({path: format})

    def _check(self, inputs: dict[str, str]) -> None:
        """Standard output is always one of the outputs."""
        if all(descriptor(path) != 1 for path in self._outputs):
            check_output("-", inputs, self._outputs)
        for path, format in self._outputs.items():
            check_output(path, protected(inputs, path, format) if format else inputs)

    def inline(self, text: str) -> str:
        """An option's own text, or for `@FILE` that file's."""
        return self.text(text[1:]).text if text[:1] == "@" else text

    def text(self, path: str) -> Source:
        """A file that is no network, read once."""
        if path not in self._texts:
            self._texts[path] = Source.read(self.input(path), self.encoding)
        return self._texts[path]

    def read(self, path: str, folder: str | None = None) -> Draft:
        """`folder` is where its modules are, if they are not beside it."""
        self._take_stdin(path)
        order = self.first_parent
        draft = formats.read(path, encoding=self.encoding, first_parent=order, folder=folder)
        self._add_input(os.fspath(formats.locate(path)), draft.format)
        for module in draft.origin.modules:
            self._add_input(module, "")
        return draft

    def load(self, path: str) -> Network:
        return self.unrolled(self.load_as_written(path))

    def load_graph(self, path: str) -> Network:
        """For work that needs no tables: a file that may lack them, or the arcs themselves."""
        return self.unrolled(self.load_as_written(path, graph=True))

    def load_as_written(self, path: str, folder: str | None = None, graph: bool = False) -> Network:
        """A dynamic network stays so, unless `--slices` is given."""
        if graph and formats.are_arcs(path):
            network = formats.load_graph(decoded(path))
            if lone := [name for name in network.variables if not network.dag.neighbours(name)]:
                tell([f"no arc meets {listing(lone)}; a comma ends a chain of arcs"])
            return network
        network = (build_graph if graph else build)(self.read(path, folder))
        tell(network.notes)
        return self.sliced(network)

    def load_structure(self, path: str) -> Network:
        return self.sliced(build_structure(self.read(path)))

    def sliced(self, network: Network) -> Network:
        """As `--slices` has it."""
        if self.slices and not isinstance(network, DynamicNetwork):
            tell(
                [f"--slices does nothing to {listing(network.variables, 3)}: they are not dynamic"]
            )
            return network
        return unroll(network, self.slices) if self.slices else network

    def unrolled(self, network: Network, more: Iterable[str] = ()) -> Network:
        """To the file's own number of slices, or as far as the arguments and the findings reach."""
        if not isinstance(network, DynamicNetwork):
            return network
        typed = click.get_current_context().params.values()
        texts = [str(x) for each in typed for x in (each if isinstance(each, tuple) else [each])]
        files = dict.fromkeys([*(x for x in self.evidence if not _is_table(x)), *self._texts])
        texts += (self.text(path).text for path in files)
        texts += [*more, *self.given, self.inline(self.order or "")]
        if (slices := network.slices_for(texts)) is None:
            tell([f"the network is unrolled to {network.slices:,} slices; --slices sets how many"])
        return unroll(network, slices or network.slices)

    def emit(self, *reports: Report) -> None:
        emit(reports, self.format)

    def findings(self, network: Network) -> list[Finding]:
        """All that `--given`, `--evidence` and `--row` state."""
        return list(self.completed(network, [Question()])[0].findings)

    def question(self, net: str, text: str) -> tuple[Network, Question]:
        """A discrete network, and a question about it with all the findings."""
        (network := self.load(net)).check_discrete(str(click.get_current_context().info_name))
        return network, self.completed(network, [parse_question(network, text)])[0]

    def completed(self, network: Network, questions: list[Question]) -> list[Question]:
        """The questions with all the findings. A case's cell gives way to what they name."""
        found = [finding for text in self.given for finding in parse_findings(network, text)]
        table = self._table_of_cases()
        for path in (path for path in self.evidence if path != table):
            try:
                found += read_evidence(network, self.text(path))
            except InputError as error:
                hint = f"\nIf {path} is a table of cases, choose one, as with --row 1."
                raise type(error)(f"{error}{hint * _is_table(path)}") from None
        questions = [question.given(found) for question in questions] if found else questions
        if table is None or self.row is None:
            return questions
        from bnet.data.case import read_case
        from bnet.data.cells import Reading

        cells = read_case(network, self.input(table), self.row, Reading(self.encoding))
        named = [question.named for question in questions]
        if left := [str(each) for each in cells if any(each.variable in own for own in named)]:
            tell(
                [f"row {self.row} has {listing(left)}, which is left out where a question names it"]
            )
        pairs = zip(questions, named, strict=True)
        return [asked.given(x for x in cells if x.variable not in own) for asked, own in pairs]

    def _table_of_cases(self) -> str | None:
        """The one of the `--evidence` files that `--row` is about."""
        tables = [path for path in self.evidence if _is_table(path)] or self.evidence
        if self.row is not None and len(tables) != 1:
            raise InputError("--row goes with one table of cases, as in --evidence cases.csv")
        return None if self.row is None else tables[0]

    def elimination_order(self, network: Network) -> tuple[tuple[str, ...], str | None]:
        """What `--order` says: the variables to eliminate first, or else a heuristic's name."""
        if not (text := self.inline(self.order or "")):
            return (), None
        if text not in network and text.lower() in HEURISTICS:
            return (), text.lower()
        try:
            order = parse_names(network, text)
        except InputError as error:
            hint = f"--order takes variables, or one of {', '.join(HEURISTICS)}"
            raise InputError(f"{error}\n{hint}") from None
        if twice := repeated(order):
            raise InputError(f"--order lists {twice} twice; keep one")
        return order, None


def _is_table(path: str) -> bool:
    return suffix_of(path) in (".csv", ".tsv", ".parquet")


def tell(remarks: Iterable[str]) -> None:
    for remark in remarks:
        note(remark, "Note:", "yellow")


def tell_order(network: Network) -> None:
    """Where the best policies rest on an order of decisions that had to be assumed, say so."""
    if len(network.decisions) > 1:
        from bnet.model.decision import assumed_order, decision_order

        if assumed := decision_order(network)[1]:
            note(f"{assumed_order(assumed)}.")


def expanded(patterns: Iterable[str]) -> list[str]:
    """Paths with their wildcards filled in, which on Windows no shell does."""
    if os.name != "nt":
        return list(patterns)
    from glob import glob

    return [path for pattern in patterns for path in sorted(glob(pattern)) or [pattern]]

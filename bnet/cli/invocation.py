"""One run of a command: its files, none written over another, and its shared options."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from bnet import Engine, Finding, InputError, Network, Question, formats
from bnet.cli import note
from bnet.cli.render import Report
from bnet.cli.render.output import emit
from bnet.formats import protected
from bnet.formats.builder import build, build_structure
from bnet.formats.draft import Draft, FirstParent
from bnet.graph.triangulation import HEURISTICS
from bnet.questions.files import read_evidence
from bnet.questions.reading import parse_findings, parse_names, parse_question
from bnet.saving import check_output, descriptor
from bnet.source import Source
from bnet.text import repeated


@dataclass(eq=False, repr=False)
class Invocation:
    """No output of a run may be an input or another output, whichever came first."""

    encoding: str = "utf-8"
    first_parent: FirstParent | None = None
    format: str = "table"
    engine: Engine = field(default_factory=Engine)
    given: Sequence[str] = ()
    evidence: Sequence[str] = ()
    order: str | None = None
    cases: dict[str, Any] = field(default_factory=dict)  # the arguments of a `Reading`
    _inputs: dict[str, str] = field(default_factory=dict)  # each with its format, if a network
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
        return Source.read(self.input(text[1:]), self.encoding).text if text[:1] == "@" else text

    def read(self, path: str) -> Draft:
        self._take_stdin(path)
        draft = formats.read(path, encoding=self.encoding, first_parent=self.first_parent)
        self._add_input(os.fspath(formats.locate(path)), draft.format)
        return draft

    def load(self, path: str) -> Network:
        network = build(self.read(path))
        tell(network.notes)
        return network

    def load_structure(self, path: str) -> Network:
        return build_structure(self.read(path))

    def emit(self, *reports: Report) -> None:
        emit(reports, self.format)

    def findings(self, network: Network) -> list[Finding]:
        """All that `--given` and `--evidence` state."""
        found = [finding for text in self.given for finding in parse_findings(network, text)]
        for path in self.evidence:
            found += read_evidence(network, self.input(path), self.encoding)
        return found

    def question(self, net: str, text: str) -> tuple[Network, Question]:
        """A network, and a question about it with all the findings."""
        network = self.load(net)
        return network, parse_question(network, text).given(self.findings(network))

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


def tell(remarks: Iterable[str]) -> None:
    for remark in remarks:
        note(remark, "Note:", "yellow")


def expanded(patterns: Iterable[str]) -> list[str]:
    """Paths with their wildcards filled in, which on Windows no shell does."""
    if os.name != "nt":
        return list(patterns)
    from glob import glob

    return [path for pattern in patterns for path in sorted(glob(pattern)) or [pattern]]

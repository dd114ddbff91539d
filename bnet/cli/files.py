"""The files of a run, none of which may be written over another."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field

from bnet import InputError, Network, formats
from bnet.cli import note
from bnet.formats import protected
from bnet.formats.builder import build, build_structure
from bnet.formats.draft import Draft, FirstParent
from bnet.saving import check_output, descriptor
from bnet.source import Source


@dataclass(eq=False, repr=False)
class Files:
    """The files of one run. No output may be an input or another output, whichever came first."""

    encoding: str = "utf-8"
    first_parent: FirstParent | None = None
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


def tell(remarks: Iterable[str]) -> None:
    for remark in remarks:
        note(remark, "Note:", "yellow")


def expanded(patterns: Iterable[str]) -> list[str]:
    """Paths with their wildcards filled in, which on Windows no shell does."""
    if os.name != "nt":
        return list(patterns)
    from glob import glob

    return [path for pattern in patterns for path in sorted(glob(pattern)) or [pattern]]

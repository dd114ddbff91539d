"""Running expectation files. Every line gets an outcome, whatever becomes of the others."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from functools import partial
from typing import Literal, NoReturn

from bnet import formats
from bnet.errors import BnetError, InputError, OverwriteError
from bnet.expectations import numbers
from bnet.expectations.claims import Claim, Meu, Numeric
from bnet.expectations.reading import parse_line, read_claim, written
from bnet.formats.registry import by_suffix
from bnet.inference.answers import Answer, Value
from bnet.inference.exact import Engine, as_engine
from bnet.inference.query import query_all
from bnet.model.dynamic import reaching
from bnet.model.network import Network
from bnet.source import FilePath, Phrase, Source
from bnet.text import unquoted

SUFFIX = ".expect"


@dataclass(frozen=True)
class Outcome:
    """What became of one line. A fault of the whole file has no `line`."""

    file: str
    line: int | None = None
    expected: str = ""  # the line as written, without its comment
    status: Literal["held", "missed", "updated", "error"] = "error"
    found: str = ""
    values: tuple[Decimal, ...] = ()  # the probabilities, means or results that the line names
    correction: str | None = None  # the number with which a missed equality would hold
    error: BnetError | None = None

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    def failing(self, error: BnetError) -> "Outcome":
        return replace(self, status="error", error=error)


@dataclass
class _Section:
    """A `network` line, and the expectations up to the next one."""

    heading: tuple[Outcome, str] | None = None
    lines: list[tuple[Outcome, Phrase]] = field(default_factory=list)


def expectation_files(paths: Iterable[str]) -> list[str]:
    """The files named, and every *.expect below the folders named; each one once."""

    def unreadable(error: OSError) -> NoReturn:
        raise InputError(f"cannot read {error.filename}: {error.strerror}")

    files: dict[str, str] = {}
    for path in paths:
        found = [path]
        if os.path.isdir(path):
            walk = os.walk(path, onerror=unreadable)
            found = [os.path.join(folder, name) for folder, _, names in walk for name in names]
            found = sorted(each for each in found if each.lower().endswith(SUFFIX))
        if not found:
            raise InputError(f"there is no *{SUFFIX} file below {path}; name one that holds some")
        for file in found:
            files.setdefault(os.path.abspath(file), file)
    return list(files.values())


def run_expectations(
    path: FilePath,
    network: Network | None = None,
    *,
    encoding: str = "utf-8",
    engine: Engine | None = None,
    load: Callable[[str], Network] | None = None,
) -> list[Outcome]:
    """Judge every line of a file. A `network` stands in for those that the file names."""
    load = load or partial(formats.load, encoding=encoding)
    try:
        _refuse_network(path)
        source = Source.read(path, encoding)
    except BnetError as error:
        return [Outcome(os.fspath(path), error=error)]
    sections, outcomes = _parse(source)
    for section in sections:
        try:
            subject = network or load(_network_path(source, section))
            subject = reaching(subject, (outcome.expected for outcome, _ in section.lines))
        except OverwriteError:
            raise
        except BnetError as error:
            outcomes.append((section.heading or section.lines[0])[0].failing(error))
        else:
            outcomes += _judge_all(subject, section.lines, as_engine(engine))
    if not outcomes:
        nothing = InputError("there is no expectation here; write one a line, as in P(d) = 0.44")
        return [Outcome(source.name, error=nothing)]
    return sorted(outcomes, key=lambda outcome: outcome.line or 0)


def _refuse_network(path: FilePath) -> None:
    """One message for an easy slip, and not one for each line."""
    if by_suffix(path):
        raise InputError(f"this is a network; name its *{SUFFIX} file, or use bnet check")


def _parse(source: Source) -> tuple[list[_Section], list[Outcome]]:
    """The sections that expect something, and the lines that cannot be read."""
    sections, faults = [_Section()], []
    number, counted = 1, 0
    for offset, line in source.lines():
        number, counted = number + source.text.count("\n", counted, offset), offset
        try:
            phrase = parse_line(line)
        except InputError as error:
            faults.append(Outcome(source.name, number, line.strip(), error=error))
            continue
        outcome = Outcome(source.name, number, written(line, phrase))
        if phrase.data == "network":
            sections.append(_Section((outcome, unquoted(phrase.children[0]))))
        else:
            sections[-1].lines.append((outcome, phrase))
    return [section for section in sections if section.lines], faults


def _network_path(source: Source, section: _Section) -> str:
    """The file beside the expectations, or else a bundled network: never the working folder's."""
    if not section.heading:
        raise InputError("name the network above this, as in 'network asia.bif', or use --network")
    name = section.heading[1]
    if not name.isprintable():
        raise InputError(f"'{name}' is no file name; check the file's encoding")
    beside = os.path.join(os.path.dirname(source.name) or os.curdir, name)
    return beside if os.path.isfile(beside) else str(formats.bundled().get(name, beside))


def _judge_all(
    network: Network, lines: Iterable[tuple[Outcome, Phrase]], engine: Engine
) -> Iterator[Outcome]:
    claims: list[tuple[Outcome, Claim]] = []
    for outcome, phrase in lines:
        try:
            claims.append((outcome, read_claim(network, phrase)))
        except BnetError as error:
            yield outcome.failing(error)
    asked = [each for _, claim in claims if isinstance(claim, Numeric) for each in claim.questions]
    answers = query_all(network, (x for x in asked if not isinstance(x, Meu)), engine=engine)
    for outcome, claim in claims:
        values: tuple[Decimal, ...] = ()
        try:
            if isinstance(claim, Numeric):
                sides = [x if isinstance(x, Meu) else next(answers) for x in claim.questions]
                values = tuple(
                    x.value(network, engine) if isinstance(x, Meu) else _value(x) for x in sides
                )
                holds, found, correction = claim.judge(*values)
            else:
                holds, found, correction = claim.judge(network, engine)
        except BnetError as error:
            yield outcome.failing(error)
        else:
            status: Literal["held", "missed"] = "held" if holds else "missed"
            yield replace(outcome, status=status, found=found, values=values, correction=correction)


def _value(answer: Answer | BnetError) -> Decimal:
    if isinstance(answer, BnetError):
        raise answer
    if isinstance(answer, Value):
        # Sums that cancel leave noise, where the whole number is meant.
        size = max(abs(answer.value), *(abs(each.array()).max(initial=0) for each in answer.terms))
        return numbers.whole(answer.value, max(size, getattr(answer, "sd", 0)))
    [row] = answer.entries()
    return numbers.decimal(row.probability or 0.0, row.log10)

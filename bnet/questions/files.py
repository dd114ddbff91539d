"""Files of questions, and files of findings."""

import io
import json
import re
from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, TypeVar

import webencodings

from bnet.errors import InputError, LimitError
from bnet.model.network import Network
from bnet.model.question import Finding, Question
from bnet.questions.arguments import as_findings, finding_of, parse_query
from bnet.questions.reading import parse_findings
from bnet.source import MAX_FILE_SIZE, Source
from bnet.text import count

T = TypeVar("T")
_PIECE = 2**18


def read_questions(network: Network, source: Source) -> list[Question]:
    """One question a line. Blank lines and # comments are passed over."""
    if questions := _each_line(source, lambda line: parse_query(network, line)):
        return questions
    raise InputError(f"{source.name} holds no question; write one a line")


def arriving(file: Any, encoding: str) -> Iterator[list[tuple[int, str]]]:
    """The lines of a pipe that hold questions, with their numbers: all that have come so far."""

    def pieces() -> Iterator[bytes]:
        first = file.read1(_PIECE)  # the decoder would wait for three bytes, to see any mark
        yield first.ljust(3) if first.endswith(b"\n") else first
        yield from iter(lambda: file.read1(_PIECE), b"")

    newlines, rest, number = io.IncrementalNewlineDecoder(None, translate=True), "", 1
    for text in chain(webencodings.iter_decode(pieces(), encoding, "surrogateescape")[0], "\n"):
        *lines, rest = (rest + newlines.decode(text)).split("\n")
        if len(rest) > MAX_FILE_SIZE // 16:
            raise LimitError(f"<stdin>:{number + len(lines)}: this is too long for one question")
        yield [
            (n, line) for n, line in enumerate(lines, number) if line.strip()[:1] not in ("", "#")
        ]
        number += len(lines)


def read_evidence(network: Network, source: Source) -> list[Finding]:
    """A JSON object of variable to state, or findings as typed, or a UAI `.evid` file."""
    if source.text.lstrip().startswith("{"):
        return _from_json(network, source)
    words = " ".join(line for _, line in source.lines()).split()
    if words and all(re.fullmatch("[0-9]{1,18}", word) for word in words):
        if all(variable.numbered for variable in network):
            return _from_uai(network, source, [int(word) for word in words])
        if not all(word in network for word in words) or source.name.lower().endswith(".evid"):
            problem = "numbers its variables and states, so it needs a UAI network"
            raise InputError(f"{source.name} {problem}; for this one, write findings as X=a")
    lines = _each_line(source, lambda line: parse_findings(network, line.rstrip(", \t")))
    if not lines:  # more likely a failed export than a wish for the prior
        raise InputError(f"{source.name} holds no finding; if you mean none, write {{}} in it")
    return [finding for line in lines for finding in line]


def _each_line(source: Source, parse: Callable[[str], T]) -> list[T]:
    parsed = []
    for offset, line in source.lines():
        try:
            parsed.append(parse(line))
        except InputError as error:
            raise InputError(f"{source.place(offset).rpartition(':')[0]}: {error}") from None
    return parsed


class _Pairs(dict[str, object]):
    """A JSON object that also keeps all its pairs, so that a repeated key is not lost."""

    def __init__(self, pairs: list[tuple[str, object]]) -> None:
        super().__init__(pairs)
        self.pairs = pairs


def _from_json(network: Network, source: Source) -> list[Finding]:
    try:
        pairs = json.loads(source.text, object_pairs_hook=_Pairs).pairs
        return [each for name, state in pairs for each in as_findings(network, {name: state})]
    except json.JSONDecodeError as error:
        raise source.error(error.pos, f"this is not valid JSON: {error.msg}") from None
    except (InputError, RecursionError, ValueError) as error:
        raise InputError(f"{source.name}: {error}") from None


def _from_uai(network: Network, source: Source, numbers: list[int]) -> list[Finding]:
    """A count, then that many pairs of variable and state. An older form counts samples first."""
    if len(numbers) % 2 == 0 and numbers[0] == 1:
        numbers = numbers[1:]
    promised, *pairs = map(str, numbers)
    try:
        if len(pairs) != 2 * int(promised):
            raise InputError(
                f"expected {count(int(promised), 'pair')} of variable and state after the count, "
                f"not {count(len(pairs), 'number')}; if these are several samples, keep one"
            )
        return [finding_of(network, *pair) for pair in zip(pairs[::2], pairs[1::2], strict=True)]
    except InputError as error:
        raise InputError(f"{source.name}: {error}") from None

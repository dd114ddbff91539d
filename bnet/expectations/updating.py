"""Accepting a change: new numbers for the equalities that were missed, and no other byte."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import webencodings

from bnet.errors import InputError
from bnet.expectations.reading import parse_line
from bnet.expectations.running import Outcome
from bnet.saving import saving
from bnet.source import Source


def update_expectations(outcomes: Sequence[Outcome], encoding: str = "utf-8") -> list[Outcome]:
    """Rewrite the file that gave these outcomes, unless it has a line that cannot be read."""
    missed = [each for each in outcomes if each.correction]
    if not missed or any(isinstance(each.error, InputError) for each in outcomes):
        return list(outcomes)
    path = Path(missed[0].file)
    refusal = InputError(f"cannot update {path}: it must be a plain file that nothing else edits")
    if not path.is_file():
        raise refusal
    # A Source has lost its line ends, byte-order mark and form of accents, so start from the bytes.
    data = path.read_bytes()
    text, found = webencodings.decode(data, encoding, "surrogateescape")
    body = found.codec_info.encode(text, "surrogateescape")[0]
    pieces = re.split(r"(\r\n?|\n)", text)  # lines, with their ends between them
    for outcome in missed:
        index = 2 * ((outcome.line or 0) - 1)
        line = "".join(pieces[index : index + 1])
        if not Source.of("", line).text.lstrip().startswith(outcome.expected):
            raise refusal
        old = parse_line(line).children[1]
        pieces[index] = f"{line[: old.start_pos]}{outcome.correction}{line[old.end_pos :]}"
    if not data.endswith(body):
        raise InputError(f"cannot update {path} without changing other bytes; save it as UTF-8")
    with saving(path) as file:
        file.write(data.removesuffix(body))
        file.write(found.codec_info.encode("".join(pieces), "surrogateescape")[0])
    return [replace(each, status="updated") if each.correction else each for each in outcomes]

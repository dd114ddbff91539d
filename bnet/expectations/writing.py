"""Writing outcomes: new numbers into their expectation file, or a JUnit report for CI."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import webencodings

from bnet.errors import InputError
from bnet.expectations.reading import parse_line
from bnet.expectations.running import Outcome
from bnet.saving import saving
from bnet.source import Source
from bnet.text import printable

_NOT_XML = {0xFFFE: r"\ufffe", 0xFFFF: r"\uffff"}  # beyond what `printable` spells out


def update_expectations(outcomes: Sequence[Outcome], encoding: str = "utf-8") -> list[Outcome]:
    """Rewrite the numbers of missed equalities, and no other byte, unless a line has an error."""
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


def junit(outcomes: Sequence[Outcome]) -> bytes:
    """Outcomes as JUnit XML: a test suite for each file, and a test case for each line."""
    root = Element("testsuites", _counts(outcomes), name="bnet test")
    for file, group in groupby(outcomes, lambda outcome: outcome.file):
        cases = list(group)
        suite = SubElement(root, "testsuite", _counts(cases), name=_text(file))
        suite.extend([_case(outcome) for outcome in cases])
    indent(root)
    return bytes(tostring(root, "utf-8", xml_declaration=True)) + b"\n"


def _counts(outcomes: Sequence[Outcome]) -> dict[str, str]:
    statuses = [outcome.status for outcome in outcomes]
    return {
        "tests": str(len(statuses)),
        "failures": str(statuses.count("missed")),
        "errors": str(statuses.count("error")),
    }


def _case(outcome: Outcome) -> Element:
    file = _text(outcome.file)
    case = Element("testcase", name=_text(outcome.expected) or file, classname=file, file=file)
    if outcome.line:
        case.set("line", str(outcome.line))
    if outcome.status in ("missed", "error"):
        why = str(outcome.error or f"expected {outcome.expected}, found {outcome.found}")
        tag = "error" if outcome.error else "failure"
        fault = SubElement(case, tag, message=_text(why.partition("\n")[0]))
        fault.text = "\n".join(map(_text, f"{outcome.place}: {why}".split("\n")))
    return case


def _text(text: str) -> str:
    return printable(text).translate(_NOT_XML)

"""The registry of formats, and recognising which one a file is in."""

import os
import re
from importlib import import_module
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple, get_args

from bnet.errors import InputError, check_choice, check_type
from bnet.formats.draft import (
    Draft,
    FirstParent,
    Origin,
    UnreadableError,
    check_variables,
)
from bnet.model.network import MAX_VARIABLES
from bnet.source import FilePath, Source


class Format(NamedTuple):
    title: str
    suffixes: str
    opening: str  # a pattern for the start of a line that gives the format away
    declaration: str  # a pattern that occurs once for each variable
    writable: bool = True


_NODE = r"\bnode\s+\w+\s*\{"
FORMATS = {
    "bif": Format(
        "BIF",
        ".bif",
        r"(?:network|variable|probability|instance)[\s({\"/]|(?:decision|utility)\s*\(",
        r"variable\s[^{;]{1,500}\{",
    ),
    "xmlbif": Format(
        "XMLBIF", ".xmlbif .bifxml .xml", r"(?:<.*)?<(?:bif\b|network\s*>)", r"<variable\b"
    ),
    "net": Format(
        "Hugin NET", ".net .hugin .oobn", r"net\s*[{%]|(?:class|(?:\w+ )?node)\s+\w+\s*\{", _NODE
    ),
    "xdsl": Format(
        "XDSL", ".xdsl", r"(?:<.*)?<smile\b", r"<(?:cpt|deterministic|noisymax|equation)\b"
    ),
    "uai": Format("UAI", ".uai", r"(?:bayes|markov|causal|[\w-]*credal)\s+[0-9#]", ""),
    "dne": Format("Netica DNE", ".dne .dnet", r"bnet\s", _NODE, writable=False),
    "openpsa": Format(
        "Open-PSA", ".opsa", r"(?:<.*)?<(?:opsa-mef|open-psa)\b", r"<define-", writable=False
    ),
    "dsc": Format("MSBN DSC", ".dsc", r"\w+\s+network\s*\"", _NODE, writable=False),
}
WRITABLE = [name for name, each in FORMATS.items() if each.writable]

# Files that only their own programs open, by suffix: the program, and the way out of it.
_CLOSED = {
    ".neta": ("Netica's binary format", "in Netica, save it as a .dne file"),
    ".hkb": ("a Hugin knowledge base", "in Hugin, save it as a .net file"),
    ".cmpx": ("an AgenaRisk model", "export its tables with pyagena, and write them as BIF"),
    ".pgmx": ("OpenMarkov's ProbModelXML", "export its tables there, and write them as BIF"),
    ".rds": ("an R object", "in R, save it with bnlearn's write.bif"),
    ".rda": ("an R workspace", "in R, save it with bnlearn's write.bif"),
}
_FIRST_BLOCK = re.compile(r"(?im)(?:^|\})[ \t]*+(?:variable\s|(node\s+\S+\s*\{))")
_HEAD = 1000  # a file shows its format within so many lines, comments aside
_GAP = re.compile(r"(?s)(?:\s++|(?://|%|#)[^\n]*|/\*.*?\*/|<!--.*?-->)*+")


def read_draft(source: Source, first_parent: FirstParent | None, origin: Origin) -> Draft:
    """A text as a draft, by the reader of its format."""
    check_choice("order of the first parent", first_parent or "slowest", get_args(FirstParent))
    draft = Draft(source, first_parent, origin)
    try:
        draft.format = recognise(source)
        import_module(f"bnet.formats.{draft.format}").read(draft)
    except UnreadableError as error:
        return Draft(source, origin=origin, faults=[error.fault])
    return draft


def recognise(source: Source) -> str:
    """A file's format, by the first line that belongs to one. Suffixes often mislead."""
    text = source.text
    if "\0" in text[:8]:
        advice = "if it is UTF-16 with no byte-order mark, try --encoding utf-16le"
        raise _unknown(source, f"it is binary; {advice}")
    at = _past_gap(text, 0)
    if at == len(text) or text.startswith("/*", at):
        return "bif"
    kinds = (
        ["xmlbif", "xdsl", "openpsa"] if text[at] == "<" else ["bif", "net", "uai", "dne", "dsc"]
    )
    for _ in range(_HEAD):
        line = text[at : at + 4000]
        for kind in kinds:
            if re.match(FORMATS[kind].opening, line, re.IGNORECASE):
                # Microsoft's DSC opens as BIF does.
                if kind == "bif" and (block := _FIRST_BLOCK.search(text, at)) and block[1]:
                    kind = "dsc"
                _count_variables(source, FORMATS[kind].declaration)
                return kind
        if line.startswith(("/*", "<!--")) or (at := text.find("\n", at)) < 0:
            break
        at = _past_gap(text, at)
    known = ", ".join(each.title for each in FORMATS.values())
    raise _unknown(source, f"the formats are {known}")


def _unknown(source: Source, hint: str) -> UnreadableError:
    suffix = ".pgmx" if "<ProbModelXML" in source.text[:1000] else suffix_of(source.name)
    if suffix in _CLOSED:
        kind, way_out = _CLOSED[suffix]
        return UnreadableError(0, f"this is {kind}, which bnet does not read; {way_out}")
    return UnreadableError(0, f"this is not a network file; {hint}")


def suffix_of(path: FilePath) -> str:
    """The suffix in lower case, before any .gz."""
    return PurePath(str(path).lower().removesuffix(".gz")).suffix


def _past_gap(text: str, at: int) -> int:
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _count_variables(source: Source, declaration: str) -> None:
    """Refuse too many variables at a glance, since parsing them would take minutes."""
    if declaration and len(source.text) > 8 * MAX_VARIABLES:
        found = re.finditer(declaration, source.text, re.IGNORECASE)
        check_variables(source, sum(1 for _ in islice(found, MAX_VARIABLES + 1)))


def by_suffix(path: FilePath) -> str | None:
    """The format that a file's name suggests."""
    suffix = suffix_of(path)
    return next((name for name, each in FORMATS.items() if suffix in each.suffixes.split()), None)


def target(path: FilePath, to: str | None) -> str:
    """The format to write: the one named, or that of the path's suffix, or BIF."""
    check_type("a path", path, str, os.PathLike)
    name = to or by_suffix(path) or "bif"
    if not to and suffix_of(path) in _CLOSED:
        name = suffix_of(path)
    if name not in WRITABLE:
        title = FORMATS[name].title if name in FORMATS else f"'{name}'"
        raise InputError(f"bnet does not write {title}; it writes {', '.join(WRITABLE)}")
    return name

"""What the text formats share: a grammar, comments, going on after an error, and fields."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from lark import Lark, Token, UnexpectedInput

from bnet.formats.draft import Draft, Fault, UnreadableError
from bnet.model.annotations import Comment, Property
from bnet.source import grammar, stopped_at
from bnet.text import unquoted

# An escaped quote opens no string, or each of a run of them would be followed to the file's end.
STRING = r'"(?<!\\")(?:[^"\\]++|\\[\s\S])*+"'
_ITEM = re.compile(rf'{STRING}|[^\s,(){{}}"]+')
_COORDINATE = r"\s*+(-?[0-9]{1,9}(?:\.[0-9]*)?(?:[eE][-+]?[0-9])?)"
# The head of a block, such as `variable X {`, even if its keyword is mistyped.
_OPENING = (
    r"(?im)^[ \t]*(?:instance\s|(?!(?:type|property|table|default|formula|noisy)\b)"
    r"[a-z]++[^;{}=:]{0,999}+(?<!\bin )\{)"
)


class Field(NamedTuple):
    """The value of `name = value;` as typed."""

    text: str
    at: int

    def items(self) -> list[str]:
        """The strings or words of a list, or the one that stands alone."""
        return [unescaped(item) for item in _ITEM.findall(self.text)]

    def words(self) -> str:
        """Display text, on one line."""
        return " ".join(" ".join(self.items()).split())

    def prose(self) -> str:
        """Running text, with its line breaks."""
        return " ".join(unescaped(item, "\n") for item in _ITEM.findall(self.text)).strip()

    def flat(self) -> str:
        """A CPT without the parentheses that group it. Every offset stays as it was."""
        return self.text.replace("(", " ").replace(")", " ")


class Fields(dict[str, Field]):
    """A block's fields by name. One that is absent reads as empty."""

    def __missing__(self, name: str) -> Field:
        return Field("", 0)


@dataclass
class Syntax:
    name: str  # of the file in grammars/
    # What to show when a token is missing, the most telling first, or a keyword is misused.
    expected: Mapping[str, str]
    string: str = STRING  # within which nothing is a comment
    resumes: bool = True  # whether blocks stand alone, so that each can be parsed by itself

    @cached_property
    def _parser(self) -> Lark:
        return grammar(self.name)

    @cached_property
    def _comment(self) -> re.Pattern[str]:
        comment = self._parser.get_terminal("COMMENT").pattern.to_regexp()
        return re.compile(f"({self.string}|{comment})")

    def without_comments(self, draft: Draft) -> str:
        """Set aside the comments, which may sit inside a token. Every offset stays as it was."""
        text = draft.source.text
        if not any(sign in text for sign in "/%#"):
            return text
        parts = self._comment.split(text)
        if len(parts) > 1 and parts[-2].startswith("/*") and not parts[-2][2:].endswith("*/"):
            problem = "this comment is never closed; end it with */"
            raise UnreadableError(len(text) - len(parts[-2]), problem)
        found = zip([*accumulate(map(len, parts))][::2], parts[1::2], strict=False)
        draft.raw_comments = [each for each in found if each[1][0] != '"']
        parts[1::2] = [part if part[0] == '"' else " " * len(part) for part in parts[1::2]]
        return "".join(parts)

    def parse(self, draft: Draft) -> list[Any]:
        """The blocks of a file. Any that breaks the grammar is a fault, and is left out."""
        text = self.without_comments(draft)
        try:
            return self._parser.parse(text).children
        except UnexpectedInput as error:
            first = self._fault(text, error, "file")
        if self.resumes:
            blocks = list(self._parse_singly(draft, text))
            if draft.faults:
                return blocks
        raise UnreadableError(first.at, first.message)

    def _parse_singly(self, draft: Draft, text: str) -> Iterator[Any]:
        openings = [found.start() for found in re.finditer(_OPENING, text)]
        for begin, end in pairwise([0, *openings, len(text)]):
            piece = text[begin:end]
            try:
                tree = self._parser.parse(piece)
            except UnexpectedInput as error:
                fault = self._fault(piece, error, "file" if end == len(text) else "block")
                draft.fault(begin + fault.at, fault.message)
                draft.invalid.update(map(unquoted, re.findall(r'".*?"|[^\s,|;(){}"]+', piece)))
            else:
                _shift(tree.children, begin)
                yield from tree.children

    def _fault(self, text: str, error: UnexpectedInput, whole: str) -> Fault:
        allowed = error.interactive_parser.choices()  # type: ignore[no-untyped-call]
        expected = next(words for token, words in self.expected.items() if token in allowed)
        at, ended = stopped_at(error, text)
        if ended:
            return Fault(at, f"the {whole} ends early; expected {expected}")
        if "$END" in allowed and (keyword := re.compile("[A-Za-z]+").match(text, at)):
            expected = self.expected.get(keyword[0].lower(), expected)
        if re.compile(r"(?i)[^;{}]*[0-9)\"]\s*\}|(formula|noisy|normal)[^;{}]*\}").match(text, at):
            return Fault(at, "this does not end in ';'")
        return Fault(at, f"cannot read this; expected {expected}")


def _shift(parts: list[Any], offset: int) -> None:
    waiting = list(parts)
    for part in waiting:
        if isinstance(part, Token):
            part.start_pos = start(part) + offset
        else:
            waiting += part.children


def start(token: Token) -> int:
    return token.start_pos or 0


def fields(
    draft: Draft,
    runs: Iterable[Token],
    pattern: re.Pattern[str],
    wanted: Collection[str],
    others: list[tuple[str, str]] | None = None,
) -> Fields:
    """The wanted fields in runs of them, by name. `pattern` captures one's name and value.

    `others` receives the name and value of each of the rest.
    """
    found = Fields()
    for run in runs:
        for match in pattern.finditer(run):
            if (name := match[1].lower()) in wanted:
                if name in found:
                    draft.fault(start(run) + match.start(), f"'{name}' is given twice; keep one")
                found[name] = Field(match[2], start(run) + match.start(2))
            elif others is not None:
                others.append((match[1], match[2]))
    return found


def properties(pairs: Iterable[tuple[str, str]], table: bool = False) -> list[Property]:
    """The fields that have a value, as properties."""
    found = ((key, Field(value, 0).words()) for key, value in pairs)
    return [Property(k, value, "table" if table else "declaration") for k, value in found if value]


def description(field: Field) -> list[Comment]:
    return [Comment(text)] if (text := field.prose()) else []


def unescaped(item: str, line_break: str = " ") -> str:
    """The text of a word or a C string. A backslash continues a string on the next line."""
    if item[0] != '"':
        return item
    if "\\" not in item:
        return item[1:-1]
    meanings = {"n": line_break, "r": " ", "t": " ", '"': '"', "\\": "\\"}
    return re.sub(
        r"\\(?:\n\s*(?:\\\|)?|(.))",
        lambda escape: meanings.get(escape[1], escape[0]) if escape[1] else "",
        item[1:-1],
    )


def point(text: str) -> tuple[float, float] | None:
    """The position that `(80, 120)` or `(80 120)` gives."""
    found = re.match(rf"\s*\({_COORDINATE}(?:\s*+,|\s){_COORDINATE}\s*+\)", text)
    return (float(found[1]), float(found[2])) if found else None

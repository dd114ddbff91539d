"""XML as a tree whose elements know their place. Nothing is fetched, and little is expanded."""

import re
from collections import Counter
from functools import cached_property
from itertools import accumulate
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from bnet.formats import comments
from bnet.formats.draft import NOT_UTF8, Draft, UnreadableError
from bnet.source import undecoded

_MOST_EXPANDED = 2**20  # characters, from all of a file's own entities
# Comments, which may cut into a table, and the declaration, which JavaBayes spells wrongly.
_IGNORED = re.compile(r"(?s)<(?:!\[CDATA\[.*?(?:\]\]>|\Z)|!--.*?(?:-->|\Z)|\?(?i:xml)\s[^<>]*>)")


class Document:
    """Tags and the names of attributes are in lower case."""

    def __init__(self, draft: Draft) -> None:
        self._comments = draft.raw_comments
        self._text = _IGNORED.sub(self._blank, draft.source.text)
        self._line_starts = [0, *accumulate(len(line) + 1 for line in self._text.split("\n"))]
        self._offsets: dict[Element, int] = {}
        self._expanded = 0
        self._builder = TreeBuilder()
        parser = self._parser = expat.ParserCreate("utf-8")
        parser.buffer_text = parser.specified_attributes = True
        parser.StartElementHandler = self._start
        parser.EndElementHandler = self._builder.end
        parser.CharacterDataHandler = self._builder.data
        parser.EntityDeclHandler = self._check_entity
        parser.SkippedEntityHandler = lambda name, _: self._check_entity(name, False, None)
        try:
            parser.Parse(self._text.encode(errors="surrogatepass"), True)
        except expat.ExpatError as error:
            at = min(self._here(), len(self._text.rstrip()))
            reason = expat.ErrorString(error.code).replace("not well-formed ", "").strip("()")
            problem = f"the XML is not well formed here: {reason}"
            legacy = undecoded(self._text[at : at + 1])
            raise UnreadableError(at, NOT_UTF8 if legacy else problem) from None
        self.root = self._builder.close()

    def at(self, element: Element) -> int:
        return self._offsets[element]

    def content(self, element: Element) -> tuple[str, int]:
        """An element's text and the offset where that starts."""
        return " ".join(element.itertext()), self._text.find(">", self.at(element)) + 1

    def anchors(self, element: Element, owner: str, table: bool = False) -> list[comments.Anchor]:
        """The places in an element that a comment can belong to."""
        if not self._comments:
            return []
        *_, last = element.iter()
        end = re.compile(f"(?i)</{re.escape(element.tag)}|\\Z").search(self._text, self.at(last))
        return comments.span(self.at(element), end.start() if end else 0, owner, table)

    def only(self, parent: Element, tag: str) -> Element | None:
        """The child with this tag, if there is one. To choose among two would be a guess."""
        found = parent.findall(tag)
        if len(found) > 1:
            raise UnreadableError(self.at(found[1]), f"this is a second <{tag}>; keep one")
        return found[0] if found else None

    def _blank(self, found: re.Match[str]) -> str:
        if found[0].startswith("<![") or not found[0].endswith(">"):
            return found[0]
        if found[0].startswith("<!--"):
            self._comments.append((found.start(), found[0]))
        return " " * len(found[0])

    def _here(self) -> int:
        parser = self._parser
        return self._line_starts[parser.CurrentLineNumber - 1] + parser.CurrentColumnNumber

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if attributes:
            attributes = {name.lower(): value for name, value in attributes.items()}
        self._offsets[self._builder.start(tag.lower(), attributes)] = self._here()

    @cached_property
    def _references(self) -> Counter[str]:
        return Counter(re.findall(r"&([^\s&;]+);", self._text))

    def _check_entity(self, name: str, parameter: bool, text: str | None, *_: object) -> None:
        """An entity may stand for a little plain text: not for a file, nor for other entities."""
        self._expanded += len(text or "") * self._references[name]
        if text is None or parameter or "&" in text or self._expanded > _MOST_EXPANDED:
            problem = "is external, nested or too long, and is not expanded; write its text out"
            raise UnreadableError(self._here(), f"the entity {name} {problem}")


def text_of(element: Element | None) -> str:
    return "" if element is None else (element.text or "").strip()

"""From the text of a question to its tree, by `grammars/question.lark`."""

import re
from functools import lru_cache
from typing import cast

from lark import UnexpectedInput

from bnet.errors import InputError
from bnet.names import decoded
from bnet.source import Phrase, Source, grammar, stopped_at

_EXAMPLES = {
    "question": "a question looks like 'C | v, Age=old, Mode in {van, rail}'",
    "terms": "findings look like 'v, Age=old, Mode in {van, rail}'",
    "independence": "write it as 'A ; B | F'",
    "names": "separate names with commas",
}
_MISTAKES = {  # \0 marks where reading stopped
    r"\0(given\b|/)": "write a bar for it, as in 'C | d'",
    r"\0(and\b|∩)": "write a comma for it, as in 'C | v, d'",
    r"\0(or\b|∨|∪)": "P(a or b) is 1 - P(-a, -b); for one variable, write 'X in {a, b}'",
    r"\bnot\s+\0": "write '-d' for not d, or 'X!=a'",
    r"[<>≤≥]=?\s*\0|\0[<>≤≥]": "compare a variable with a number, as in 'Age>=18, Age<65'",
    r"\w\0\[": "name a slice by its number, as in Rain[3] or Rain[0..2]",
    r"\0\|": "one bar goes between what is asked and what is given, as in '* | v, d'",
    r"(likelihood|belief)\s*\([^)]*\0": "give each state a number, as in (X, yes=0.8, no=0.2)",
    r"\([^)]*\0\s*$": "a ')' is missing",
}
_QUANTITY = r"(?i)^\s*e\s*[(\[]|[-+−*/^(]\s*(pr?|e)\s*[(\[]|^\s*pr?\s*[(\[].*[)\]]\s*[-+−*/×·^]"
_WORD = re.compile(r"\\?\w{1,40}|.", re.DOTALL)


class QuantityError(InputError):
    """The text holds E[...] or arithmetic, which only some commands take."""


@lru_cache(32)  # one question is often asked with many findings
def parse(text: str, start: str) -> Phrase:
    source = Source.of("", decoded(text))
    try:
        return cast(Phrase, grammar("question", start).parse(source.text))
    except UnexpectedInput as error:
        text = source.text
        if start == "question" and re.search(_QUANTITY, text):
            raise QuantityError("only query, test and diff take E[...] and arithmetic") from None
        at, ended = stopped_at(error, text)
        found = "it ends too soon" if ended else f"'{_WORD.findall(text, at)[0]}' is unexpected"
        hint = _hint(text[:at], text[at:], start)
        raise InputError(f"cannot read this: {found}; {hint}\n{source.excerpt(at)}") from None


def _hint(before: str, rest: str, start: str) -> str:
    if start == "independence" and rest.startswith("="):
        return "d-separation holds whatever the states are, so name the variable alone"
    if start == "independence" and rest.startswith(";"):
        return "ask one question at a time, as in 'A, B ; C | F'"
    if start in ("question", "terms"):
        marked = f"{before[-200:]}\0{rest[:200]}"
        for pattern, hint in _MISTAKES.items():
            if re.search(pattern, marked, re.IGNORECASE):
                return hint
    return _EXAMPLES[start]

"""From a line of an expectation file to a claim, by `grammars/expect.lark`."""

import re
from decimal import Decimal
from typing import cast

from lark import Token, UnexpectedInput

from bnet import names
from bnet.errors import InputError
from bnet.expectations import claims
from bnet.inference.answering import targets_of
from bnet.model.network import Network
from bnet.model.question import Quantity, Question
from bnet.questions.arguments import parse_query
from bnet.questions.reading import (
    one_number,
    parse_findings,
    parse_independence,
    parse_question,
)
from bnet.source import Phrase, Source, grammar, stopped_at
from bnet.text import listing

_ORDERS = {"<": (-1,), "<=": (-1, 0), "≤": (-1, 0), ">": (1,), ">=": (0, 1), "≥": (0, 1)}
_EXAMPLES = {
    "network": "network asia.bif",
    "separated": "separated V ; F | T",
    "connected": "connected V ; F | D",
    "impossible": "impossible t, -a",
    "best": "best C,B | d is C=no, B=yes",
}


def parse_line(line: str) -> Phrase:
    try:
        return cast(Phrase, grammar("expect").parse(line))
    except UnexpectedInput as error:
        at, ended = stopped_at(error, line)
        line = line.rstrip() if ended else line
        word = re.match(r"\w{1,30}|.", line[at:], re.DOTALL)
        problem = f"'{word[0]}' is unexpected" if word else "it ends too soon"
        excerpt = Source("", line).excerpt(at)
        raise InputError(f"cannot read this: {problem}; {_hint(line, at)}\n{excerpt}") from None


def _hint(line: str, at: int) -> str:
    if keyword := names.nearest("".join(line.split()[:1]), _EXAMPLES):
        return f"write it as in '{_EXAMPLES[keyword[0]]}'"
    if re.match(r",[0-9]|%", line[at:]):
        return "write a probability as a fraction of 1 with a point, as in 0.44"
    return "write it as in 'P(c | d) = 0.1', 'P(c | d) > P(c)' or 'P(c) in 0.04..0.06'"


def written(line: str, phrase: Phrase) -> str:
    """A line without its comment."""
    last: Token = next(token for token in reversed(phrase.children) if token is not None)
    return line[: last.end_pos].strip()


def read_claim(network: Network, phrase: Phrase) -> claims.Claim:
    """What a parsed line claims of a network."""
    match phrase:
        case "equality", [left, right, margin] if right.type == "NUMBER":
            asked = _quantity(network, left)
            _number(right, asked)
            return claims.Equality(asked, str(right), margin and _margin(margin, asked))
        case "equality", [left, right, margin]:
            sides = _quantity(network, left), _quantity(network, right)
            return claims.Inequality(*sides, (0,), _margin(margin or "0", *sides))
        case "inequality", [left, sign, right] if "NUMBER" not in (left.type, right.type):
            sides = _quantity(network, left), _quantity(network, right)
            return claims.Inequality(*sides, _ORDERS[sign])
        case "inequality", [left, sign, right]:
            step = 1 if right.type == "NUMBER" else -1
            text, number = (left, right)[::step]
            asked = _quantity(network, text)
            first, second = (asked, _number(number, asked))[::step]
            return claims.Inequality(first, second, _ORDERS[sign])
        case "range", [text, low, high]:
            asked = _quantity(network, text)
            if _number(low, asked) > _number(high, asked):
                raise InputError(f"the range {low}..{high} is empty; write {high}..{low}")
            return claims.Range(asked, Decimal(low), Decimal(high))
        case "independence", [verdict, text]:
            independence = parse_independence(network, text)
            if not independence.right:
                raise InputError(f"name two sides, as in '{_EXAMPLES['separated']}'")
            return claims.Separated(independence, verdict.lower() == "separated")
        case "impossible", [text]:
            return claims.Impossible(parse_findings(network, text))
    return _best(network, *phrase.children)


def _number(text: str, *asked: Question) -> Decimal:
    """A number to compare with these, which only a quantity lets lie outside 0 to 1."""
    if not (
        0 <= Decimal(text) <= 1 or any(isinstance(each, Quantity | claims.Meu) for each in asked)
    ):
        raise InputError(f"{text} is no probability; write a fraction of 1, as in 0.44")
    return Decimal(text)


def _margin(text: str, *asked: Question) -> Decimal:
    if Decimal(text) < 0:
        raise InputError(f"a margin is 0 or more, not {text}")
    return _number(text, *asked)


def _quantity(network: Network, text: str) -> Question:
    if text[:3].lower() == "meu":
        return claims.Meu(findings=parse_findings(network, text[3:].strip()[1:-1]))
    return one_number(network, parse_query(network, text))


def _best(network: Network, asked: str, stated: str) -> claims.Best | claims.BestOptions:
    question, assignment = parse_question(network, asked), parse_findings(network, stated)
    if question.events or question.conditions:
        raise InputError(
            f"best takes variables before the bar, findings after it, as in '{_EXAMPLES['best']}'"
        )
    targets = targets_of(network, question)
    if not targets:
        raise InputError("every variable is observed, so best has nothing to choose")
    plain = all(each.kind == "is" and each.state is not None for each in assignment)
    if not plain or sorted(each.variable for each in assignment) != sorted(targets):
        raise InputError(f"after 'is', give one state for each of {listing(targets)} and no more")
    if {*targets} <= {*network.decisions}:
        return claims.BestOptions(question.findings, assignment)
    return claims.Best(question, assignment)

"""Means, and arithmetic on answers, by `grammars/formula.lark`."""

import re

from lark import Token

from bnet.errors import InputError
from bnet.model.expression import Expression, Input
from bnet.model.network import Network
from bnet.model.notation import ExpressionError, Kind, Reader, parse, span, spliced
from bnet.model.question import Finding, Quantity, Term
from bnet.names import decoded
from bnet.questions.reading import one_number, parse_question, unambiguous
from bnet.source import Source

_ADVICE = "write it as in 'P(y | x) - P(y | -x)' or 'E[Loss | d]'"


def parse_quantity(network: Network, text: str) -> Quantity:
    source = Source.of("", " ".join(unambiguous(network, decoded(text)).strip().split("\n")))
    reader = _QuantityReader(network, source.text)
    try:
        expression = reader.read(parse(source.text), "number")
    except ExpressionError as error:
        problem = f"cannot read this: {error}" + f"; {_ADVICE}" * (";" not in str(error))
        raise InputError(f"{problem}\n{source.excerpt(error.at)}") from None
    typed = spliced(source.text, reader.numbers)
    pieces = (re.sub(r"\s+", " ", each) if isinstance(each, str) else each for each in typed)
    return Quantity(terms=tuple(reader.terms), expression=expression, pieces=tuple(pieces))


def _term(network: Network, text: str) -> Term:
    """`P(...)` of an event, or `E[...]` of a variable."""
    if text[0] not in "Ee":
        return Term(one_number(network, parse_question(network, text)))
    question = parse_question(network, text[1:].strip()[1:-1])
    if len(question.targets) != 1 or question.events:
        raise InputError(f"{text} needs one variable before the bar, as in E[Loss | d]")
    for name in question.conditions:
        example = Finding.of(network[name], 0)
        raise InputError(f"{Term(question)} needs a state for {name}, as in {example}")
    if (variable := network[question.targets[0]]).cpd.kind != "utility" and variable.states:
        with variable.about():
            variable.scale.midpoints()
    return Term(question)


class _QuantityReader(Reader):
    def __init__(self, network: Network, text: str) -> None:
        super().__init__(text)
        self.network = network
        self.terms: list[Term] = []
        self.numbers: dict[tuple[int, int], int] = {}  # of the term in each span

    def named(self, token: Token, kind: Kind) -> Expression:
        if token.type != "TERM":
            raise self.error(token, f"'{token[:40]}' stands outside P(...) and E[...]")
        if kind == "truth":
            raise self.error(token, "this is a number, where true or false is needed")
        if span(token) not in self.numbers:
            self.numbers[span(token)] = len(self.terms)
            self.terms.append(_term(self.network, token))
        return Input(self.numbers[span(token)], ())

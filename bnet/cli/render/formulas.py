"""Formulas as TeX, for LaTeX and for the mathematics in Markdown."""

import re
from collections.abc import Callable, Mapping

from bnet.cli.render import Math, Sub

_GREEK = (
    "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega"
)
SYMBOLS = (
    {"→": r"\rightarrow", "←": r"\leftarrow", "↔": r"\leftrightarrow", "⊥": r"\perp"}
    | {"¬": r"\neg", "±": r"\pm", "≥": r"\geq", "≤": r"\leq", "≈": r"\approx", "≠": r"\neq"}
    | {"×": r"\times", "·": r"\cdot", "−": "-", "…": r"\ldots", "⋮": r"\vdots", "∞": r"\infty"}
    | {"∅": r"\emptyset", "∈": r"\in", "∝": r"\propto", "✓": r"\checkmark", "✗": r"\times"}
    | {"↑": r"\uparrow", "↓": r"\downarrow", "Σ": r"\Sigma", "Π": r"\Pi", "Δ": r"\Delta"}
    | {
        letter: f"\\{name}"
        for letter, name in zip("αβγδεζηθικλμνξπρστυφχψω", _GREEK.split(), strict=True)
    }
)
_OPERATORS = (
    SYMBOLS
    | {"Σ": r"\sum", "Π": r"\prod", "|": r"\mid", "{": r"\lbrace", "}": r"\rbrace", "!=": r"\neq"}
    | {"max": r"\max", "*": r"\ast", " in ": r"\in", " ": r"\,"}
    | {each: each for each in "()[],;=+/<>"}
)
_TOKEN = re.compile(
    r'"(?:\\.|[^"\\])*"| in (?=\{)|!=|(?P<number>[0-9]+(?:\.[0-9]+)?)(?:e(?P<power>-[0-9]+))?'
    r"(?![\w.-])|(?P<gap>(?<=\)) (?=\w))|\w[\w.-]*|.",
    re.DOTALL,
)


def tex(formula: Math, word: Callable[[str], str], overrides: Mapping[str, str]) -> str:
    """`word` sets what is neither a number nor a symbol, and must keep it inert."""

    def token(match: re.Match[str]) -> str:
        text = match[0]
        if match["number"]:
            return rf"{match['number']} \times 10^{{{match['power']}}}" if match["power"] else text
        if text == " " and not match["gap"]:
            return ""
        if len(text) == 1 and text.isascii() and text.isalpha():
            return text
        return overrides.get(text) or _OPERATORS.get(text) or word(text)

    def part(text: str) -> str:
        tokens = " ".join(filter(None, map(token, _TOKEN.finditer(text))))
        return f"_{{{tokens}}}" if isinstance(text, Sub) else f" {tokens}"

    # Plain parts are joined first, so that a token is read the same wherever they were split.
    parts = [""]
    for each in formula.parts:
        if isinstance(each, Sub):
            parts += [each, ""]
        else:
            parts[-1] += each
    return "".join(map(part, filter(None, parts))).strip()

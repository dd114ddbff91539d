"""Continuous variables in BIF, in Hugin's NET and as GeNIe's equations: reading and writing.

Hugin gives variances, and GeNIe standard deviations. BIF says which it gives.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from bnet.errors import InputError
from bnet.factors.indexing import Array
from bnet.formats import rows
from bnet.formats.draft import Draft, Family
from bnet.formats.rows import KeyedRow
from bnet.formats.writer import bif_word
from bnet.model.annotations import VALUES, Property
from bnet.model.formula import spelt
from bnet.model.gaussian import LinearGaussian, regressions_of
from bnet.model.network import Network
from bnet.model.notation import ExpressionError
from bnet.model.regression import RegressionReader, Spread, plain_row
from bnet.model.scale import number_text
from bnet.text import count

_NORMAL = re.compile(r"(?i)normal\s*\((?:[^()]++|\([^()]*+\))*+\)")


def fill_keyed(
    draft: Draft, family: Family, keyed: Sequence[KeyedRow], default: KeyedRow | None
) -> None:
    """BIF has a row for each setting of the discrete parents, or `*` for any state of one."""
    discrete = replace(family, parents=[each for each in family.parents if each.states])
    if not keyed and default and family.height > 1 and not _says_default(draft, default):
        problem = "needs a row for each setting of its discrete parents, or a 'default'"
        return draft.table_fault(family.child.name, default.at, f"{family.child.name} {problem}")
    placed: dict[tuple[Sequence[str], str], KeyedRow] = {}
    for row in keyed:
        stars = {i: x.states for i, x in enumerate(discrete.parents) if "*" not in x.states}
        states = (stars.get(i, "*") if x == "*" else [x] for i, x in enumerate(row.key))
        placed |= {
            (key, "".join(row.text.split())): row._replace(key=key) for key in product(*states)
        }
    rows.fill_keyed(draft, discrete, [*placed.values()], default)
    if discrete.rows and family.child.name not in draft.invalid:
        offsets = map(discrete.row_offset, range(family.height))
        _fill(draft, family, [*zip(discrete.rows, offsets, strict=True)], "")
    return None


def _says_default(draft: Draft, row: KeyedRow) -> bool:
    return draft.source.text[row.at : row.at + 7].lower() == "default"


def fill_hugin(draft: Draft, family: Family, text: str, at: int) -> None:
    found = [(each[0], at + each.start()) for each in _NORMAL.finditer(text)]
    if len(found) == family.height and not _NORMAL.sub("", text).strip("(), \t\n"):
        return _fill(draft, family, found, "variance")
    need = f"{count(family.height, 'entry', 'entries')} such as normal(1 + 2 * X, 0.25)"
    problem = f"needs {need}, one for each setting of its discrete parents"
    return draft.table_fault(family.child.name, at, f"the data of {family.child.name} {problem}")


def fill_equation(draft: Draft, family: Family, text: str, at: int) -> None:
    """In GeNIe's `Y=...`, a discrete parent stands for the index of its state."""
    name, sizes = family.child.name, [len(each.states) or 1 for each in family.parents]
    left, _, right = text.replace("<>", "!=").partition("=")
    if left.strip() != name:
        return draft.table_fault(name, at, f"the equation of {name} must start with '{name}='")
    if family.height == 1 and (row := plain_row(right, _columns(family), "sd")):
        return _give(draft, family, [row])
    parents = [each.variable() for each in family.parents]
    for place, each in enumerate(parents):
        indices = Property(VALUES, " ".join(map(str, range(len(each.states)))))
        parents[place] = replace(each, properties=(indices,))
    settings = np.array([*product(*map(range, sizes))], int).T
    reader = RegressionReader(right, family.child.variable(), parents, "sd")
    try:
        return _give(draft, family, reader.rows(reader.tree, settings))
    except ExpressionError as error:
        where = at + len(left) + 1 + error.at
        return draft.table_fault(name, where, f"in the equation of {name}, {error}")


def _columns(family: Family) -> dict[str, int]:
    names = (each.name for each in family.parents if not each.states)
    return {name: column for column, name in enumerate(names, 1)}


def _fill(draft: Draft, family: Family, texts: Sequence[tuple[str, int]], spread: Spread) -> None:
    """From a `normal(...)` for each row, with an offset at or soon before it."""
    name, columns, known = family.child.name, _columns(family), dict[str, list[float]]()
    for text, at in texts:
        try:
            known[text] = (
                known.get(text) or plain_row(text, columns, spread) or _row(family, text, spread)
            )
        except ExpressionError as error:
            at = max(at, draft.source.text.find(text, at)) + error.at
            return draft.table_fault(name, at, f"in the normal of {name}, {error}")
    return _give(draft, family, [known[text] for text, _ in texts])


def _row(family: Family, text: str, spread: Spread) -> list[float]:
    if not re.match(r"(?i)\s*normal\s*\(", text):
        example = "normal(1 + 2 * X, sd = 0.5)"
        raise ExpressionError(0, f"a continuous variable takes a distribution such as {example}")
    parents = [each.variable() for each in family.parents]
    reader = RegressionReader(text, family.child.variable(), parents, spread)
    [row] = reader.rows(reader.tree, np.zeros((len(parents), 1), int)).tolist()
    for place in (each for each in reader.pieces() if isinstance(each, int)):
        if parents[place].states:
            problem = f"{parents[place].name} is discrete; give each of its states a row"
            raise ExpressionError(0, problem)
    return list(row)


def _give(draft: Draft, family: Family, found: Array | list[list[float]]) -> None:
    try:
        family.gate = LinearGaussian(found)
    except InputError as error:
        draft.table_fault(family.child.name, family.at, f"in {family.child.name}, {error}")


def bif_rows(network: Network, name: str) -> list[str]:
    """The statements that define a continuous variable: with variances, if those are shorter."""
    discrete, continuous = network.parents_by_kind(name)
    means, sds = zip(
        *_means(network, name, {each: spelt(each) for each in continuous}), strict=True
    )
    kind, spreads, variances = "sd", [*map(number_text, sds)], [*map(_variance, sds)]
    if len("".join(variances)) < 0.7 * len("".join(spreads)):
        kind, spreads = "variance", variances
    keys = (f"({', '.join(map(bif_word, key))}) " * bool(key) for key in network.settings(discrete))
    return [
        f"{k}normal({mean}, {kind} = {x});" for k, mean, x in zip(keys, means, spreads, strict=True)
    ]


def hugin_data(network: Network, name: str, names: Mapping[str, str]) -> str:
    texts = [f"normal ({mean}, {_variance(sd)})" for mean, sd in _means(network, name, names)]
    for parent in reversed(network.parents_by_kind(name)[0]):
        texts = [
            "(" + "\n           ".join(each) + ")"
            for each in _grouped(texts, network.sizes[parent])
        ]
    return texts[0]


def equation(network: Network, name: str, names: Mapping[str, str]) -> str:
    means = _means(network, name, names)
    texts = [f"Normal({mean.replace(' ', '')},{number_text(sd)})" for mean, sd in means]
    for parent in reversed(network.parents_by_kind(name)[0]):
        groups = _grouped(texts, network.sizes[parent])
        texts = [f"Choose({names[parent]},{','.join(each)})" for each in groups]
    return f"{names[name]}={texts[0]}"


def _grouped(texts: Sequence[str], size: int) -> Iterator[tuple[str, ...]]:
    return zip(*[iter(texts)] * size, strict=True)


def _means(network: Network, name: str, names: Mapping[str, str]) -> Iterator[tuple[str, float]]:
    """Each row's mean as text, and its sd."""
    parents = [names[each] for each in network.parents_by_kind(name)[1]]
    for intercept, *slopes, sd in regressions_of(network[name]).tolist():
        pairs = zip(slopes, parents, strict=True)
        terms = (f" {'+-'[b < 0]} {number_text(abs(b))} * {parent}" for b, parent in pairs)
        yield number_text(intercept) + "".join(terms), sd


def _variance(sd: float) -> str:
    """With few digits, where those give the sd back."""
    short = float(f"{sd * sd:.15g}")
    return number_text(short if math.sqrt(short) == sd else sd * sd)

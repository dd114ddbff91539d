"""Choosing the arcs, from complete cases or from cases with gaps."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil, prod
from typing import Literal

import numpy as np

from bnet.errors import InputError, LimitError
from bnet.learning.arcs import Arc, parents_of
from bnet.learning.dataset import Dataset, Mask, Parents
from bnet.learning.em import Em, Optimiser, Point
from bnet.learning.expectation import completed
from bnet.learning.parameters import Layout, Prior
from bnet.learning.scores import MAX_TABLE, FamilyScores, Score
from bnet.learning.tabu import tabu_search
from bnet.learning.trees import chow_liu, tree_augmented
from bnet.text import count

MAX_COLUMNS = 2500
_MOST_ROUNDS = 20
_COMPLETED_ROWS = 50_000  # few cases are completed several times over, to even out the draws


@dataclass(frozen=True)
class Search:
    """`target` is the class of a classifier, or a tree's root. The rest steers the tabu search."""

    method: Literal["tabu", "chow-liu", "naive-bayes", "tan"] = "tabu"
    target: str | None = None
    score: Score = field(default_factory=Score)
    require: Sequence[Arc] = ()
    forbid: Sequence[Arc] = ()
    max_parents: int | None = None


def learn_structure(data: Dataset, search: Search, em: Em) -> Parents:
    _check(data, search)
    if search.method == "naive-bayes":
        return {name: [] if name == search.target else [str(search.target)] for name in data.states}
    if len(data.states) > MAX_COLUMNS:
        raise LimitError(
            f"the search takes up to {MAX_COLUMNS:,} columns, not {len(data.states):,}; "
            "leave some out, or use --method naive-bayes"
        )
    return _structural_em(data, search, em) if data.missing else _search(data, search)


def _search(data: Dataset, search: Search, copies: int = 1) -> Parents:
    names = list(data.states)
    if search.method == "tabu":
        required = _matrix(names, search.require)
        fixed = required | _matrix(names, search.forbid)
        most = len(names) if search.max_parents is None else search.max_parents
        arcs = tabu_search(FamilyScores(data, search.score, copies), required, fixed, most)
    else:
        tree = chow_liu if search.method == "chow-liu" else tree_augmented
        arcs = tree(FamilyScores(data, Score("likelihood")), names.index(search.target or names[0]))
    return {name: [names[p] for p in np.flatnonzero(arcs[:, c])] for c, name in enumerate(names)}


def _structural_em(data: Dataset, search: Search, em: Em) -> Parents:
    """Fill the gaps by the network so far, and search the filled cases (Friedman, 1997).

    The gaps are drawn from their exact posterior. Structures are then compared on the cases as
    they are, so the luck of the draw can propose a structure but never choose one.
    """
    rng, copies = np.random.default_rng(em.seed), min(20, ceil(_COMPLETED_ROWS / data.cases))
    parents: Parents = dict.fromkeys(data.states, ())
    tried: list[tuple[float, Parents]] = []
    for number in range(_MOST_ROUNDS):
        layout = Layout(data.network(parents))
        optimiser = Optimiser(layout, data, Prior("bdeu", search.score.sample_size), em)
        point = optimiser.run(layout.count(data) + 1).climb(enough=1e-5).point
        if number > 1:
            tried.append((_score(search, layout, point, data.cases), parents))
            if len(tried) > 2 and max(s for s, _ in tried[-2:]) <= max(s for s, _ in tried[:-2]):
                break
        filled = completed(layout, point.parameters, data.repeated(copies), em.budget, rng)
        # Gaps filled with no arcs to go by blur the cases, and only a tree stays sparse on those.
        first = not number and search.method == "tabu"
        parents = _search(filled, Search("chow-liu") if first else search, copies)
        if any(parents == each for _, each in tried):
            break
    return max(tried, key=lambda each: each[0])[1]


def _score(search: Search, layout: Layout, point: Point, rows: float) -> float:
    """The score of the expected counts, plus what it costs that they were not observed.

    That is BIC itself, or Cheeseman and Stutz's (1996) estimate of BDeu.
    """
    score = search.score if search.method == "tabu" else Score("likelihood")
    tables = (layout.table(point.counts, name) for name in layout.spans)
    fit = sum(float(score.by_row(each, np.array(len(each))).sum()) for each in tables)
    unobserved = point.log_likelihood - float(point.counts @ np.log(point.parameters))
    return fit + unobserved - score.per_parameter(rows) * layout.network.free_parameters


def _matrix(names: list[str], arcs: Sequence[Arc]) -> Mask:
    number = {name: index for index, name in enumerate(names)}
    matrix = np.zeros((len(names), len(names)), bool)
    for parent, child in arcs:
        matrix[number[parent], number[child]] = True
    return matrix


def _check(data: Dataset, search: Search) -> None:
    if search.method in ("naive-bayes", "tan") and search.target is None:
        raise InputError(f"--method {search.method} needs --target, the column to classify")
    if search.method == "tabu" and search.target is not None:
        raise InputError("--target goes with --method naive-bayes, tan or chow-liu")
    steered = search.require or search.forbid or search.max_parents is not None
    if search.method != "tabu" and (steered or search.score.kind != "bic"):
        raise InputError(
            f"--method {search.method} sets the shape itself; --score, --require, --forbid and "
            "--max-parents go with --method tabu"
        )
    for parent, child in sorted(set(search.require) & set(search.forbid)):
        raise InputError(f"{parent} -> {child} is both required and forbidden; drop one")
    for name, parents in parents_of(data.states, search.require).items():
        if search.max_parents is not None and len(parents) > search.max_parents:
            raise InputError(
                f"--require gives {name} {count(len(parents), 'parent')}; raise --max-parents"
            )
        if parents and prod(data.sizes[each] for each in (*parents, name)) > MAX_TABLE:
            raise LimitError(
                f"--require gives {name} a table of over {MAX_TABLE:,} entries, the limit for "
                "the search; require fewer parents, or give all arcs with --arcs"
            )

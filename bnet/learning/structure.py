"""Structure learning, from complete cases or by structural EM.

What a variable's log-likelihood gains from one more parent is N times their mutual information,
given the parents it has. So the likeliest tree is a maximum spanning tree (Chow and Liu, 1968),
also among features that all depend on a class: TAN (Friedman, Geiger and Goldszmidt, 1997).
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from math import ceil, prod
from typing import Literal, TypeAlias, get_args

import numpy as np

from bnet.errors import InputError, LimitError, check_choice, check_number, check_type
from bnet.factors.indexing import Array, Mask
from bnet.formats.arcs import Arc, parents_of
from bnet.learning.em import Em, Optimiser
from bnet.learning.expectation import Expectation, completed
from bnet.learning.fitting import graph_score
from bnet.learning.parameters import ParameterIndex, Prior
from bnet.learning.scores import MAX_TABLE, TIE, FamilyScores, Score
from bnet.learning.tabu import Scores, tabu_search
from bnet.model.dataset import Dataset, Parents
from bnet.model.network import discrete_child
from bnet.text import count

Method: TypeAlias = Literal["tabu", "classifier", "chow-liu", "naive-bayes", "tan"]

MAX_COLUMNS = 2500
_MOST_ROUNDS = 20
_COMPLETED_ROWS = 50_000  # few cases are completed several times over, to even out the draws


@dataclass(frozen=True)
class Search:
    """How to choose arcs. With no `method`, a `target` alone means a classifier, and else tabu.

    `target` is a class or a tree's root, and `frequencies` is for a classifier. The rest is for
    tabu. No arc points to an earlier one of the `tiers`, and `*` in a name stands for any text.
    """

    method: Method | None = None
    target: str | None = None
    score: Score = field(default_factory=Score)
    require: Sequence[Arc] = ()
    forbid: Sequence[Arc] = ()
    max_parents: int | None = None
    tiers: str | Sequence[Sequence[str]] = ()
    frequencies: bool = False

    def __post_init__(self) -> None:
        check_type("a score", self.score, Score)
        check_number("max_parents", self.max_parents or 0, 0, whole=True)
        if self.method is None:
            vars(self)["method"] = "classifier" if self.target and not self.is_steered else "tabu"
        check_choice("method of search", self.method, get_args(Method))

    @property
    def is_steered(self) -> bool:
        limits = self.require or self.forbid or self.tiers or self.max_parents is not None
        return bool(limits) or self.score.kind != "bic"


def learn_structure(data: Dataset, search: Search, em: Em) -> Parents:
    if search.method == "naive-bayes":
        return {name: [] if name == search.target else [str(search.target)] for name in data.states}
    check_width(data)
    return _structural_em(data, search, em) if data.missing else _search(data, search)


def check_width(data: Dataset) -> None:
    if len(data.states) > MAX_COLUMNS:
        raise LimitError(
            f"the search takes up to {MAX_COLUMNS:,} columns, not {len(data.states):,}; "
            "leave some out, or use --method naive-bayes"
        )


def _search(data: Dataset, search: Search, copies: int = 1) -> Parents:
    names = list(data.states)
    if search.method == "tabu":
        return by_tabu(names, FamilyScores(data, search.score, copies), search)
    tree = chow_liu if search.method == "chow-liu" else tree_augmented
    root = names.index(search.target or names[0])
    return _parents(names, tree(FamilyScores(data, Score("likelihood")), root))


def by_tabu(names: list[str], scores: Scores, search: Search) -> Parents:
    required = _matrix(names, search.require)
    most = len(names) if search.max_parents is None else search.max_parents
    return _parents(
        names, tabu_search(scores, required, required | _forbidden(names, search), most)
    )


def _parents(names: list[str], arcs: Mask) -> Parents:
    return {name: [names[p] for p in np.flatnonzero(arcs[:, c])] for c, name in enumerate(names)}


def _structural_em(data: Dataset, search: Search, em: Em) -> Parents:
    """Complete the cases by the network so far, search them, and repeat (Friedman, 1997).

    Missing values are drawn from their exact posterior. Structures are compared on the cases as
    observed, so the luck of the draw can propose a structure but never choose one.
    """
    rng, copies = np.random.default_rng(em.seed), min(20, ceil(_COMPLETED_ROWS / data.cases))
    parents: Parents = dict.fromkeys(data.states, ())
    score = search.score if search.method == "tabu" else Score("likelihood")
    tried: list[tuple[float, Parents]] = []
    for number in range(_MOST_ROUNDS):
        layout = ParameterIndex(data.network(parents))
        expectation = Expectation(layout, data, em.budget)
        optimiser = Optimiser(layout, expectation, Prior("bdeu", search.score.sample_size), em)
        point = optimiser.run(optimiser.observed + 1).iterate(enough=1e-5).point
        if number > 1:
            figures = point.counts, point.parameters, point.log_likelihood, data.cases
            tried.append((graph_score(score, layout, *figures), parents))
            if len(tried) > 2 and max(s for s, _ in tried[-2:]) <= max(s for s, _ in tried[:-2]):
                break
        filled = completed(layout, point.parameters, data.repeated(copies), em.budget, rng)
        # Values drawn with no arcs to go by blur the cases, and only a tree stays sparse on those.
        first = not number and search.method == "tabu"
        parents = _search(filled, Search("chow-liu") if first else search, copies)
        if any(parents == each for _, each in tried):
            break
    return max(tried, key=lambda each: each[0])[1]


def _forbidden(names: list[str], search: Search) -> Mask:
    tier = {name: number for number, own in enumerate(search.tiers) for name in own}
    tiers = np.array([tier.get(name, np.nan) for name in names])
    return np.asarray(_matrix(names, search.forbid) | (tiers[:, np.newaxis] > tiers))


def _matrix(names: list[str], arcs: Sequence[Arc]) -> Mask:
    number = {name: index for index, name in enumerate(names)}
    matrix = np.zeros((len(names), len(names)), bool)
    for parent, child in arcs:
        matrix[number[parent], number[child]] = True
    return matrix


def check_search(data: Dataset, search: Search) -> None:
    if search.method in ("classifier", "naive-bayes", "tan") and search.target is None:
        raise InputError(f"--method {search.method} needs --target, the column to classify")
    if search.frequencies and search.method != "classifier":
        raise InputError(
            "--frequencies goes with --target alone; other methods' tables are so anyway"
        )
    if search.method != "tabu" and search.is_steered:
        raise InputError(
            f"--method {search.method} sets the shape itself; --score, --require, --forbid, "
            "--tiers and --max-parents go with --method tabu"
        )
    names = list(data.states)
    if search.require:
        for parent, child in np.argwhere(
            _matrix(names, search.require) & _forbidden(names, search)
        ):
            arc = f"{names[parent]} -> {names[child]}"
            raise InputError(f"{arc} is both required and forbidden; drop one")
    for name, parents in parents_of(data.states, search.require).items():
        for parent in (each for each in parents if data.states[name] and not data.states[each]):
            raise InputError(discrete_child(name, parent))
        if search.max_parents is not None and len(parents) > search.max_parents:
            raise InputError(
                f"--require gives {name} {count(len(parents), 'parent')}; raise --max-parents"
            )
        if parents and prod(data.sizes[each] for each in (*parents, name)) > MAX_TABLE:
            raise LimitError(
                f"--require gives {name} a table of over {MAX_TABLE:,} entries, the limit for "
                "the search; require fewer parents, or give all arcs with --arcs"
            )


def chow_liu(scorer: FamilyScores, root: int) -> Mask:
    gains = np.array([scorer.gains(each, ()) for each in range(len(scorer.sizes))])
    return _spanning_tree(gains, root)


def tree_augmented(scorer: FamilyScores, target: int) -> Mask:
    """Naive Bayes, and a tree over the features that is rooted at the first."""
    count = len(scorer.sizes)
    gains = np.full((count, count), -np.inf)
    for feature in set(range(count)) - {target}:
        gains[feature] = scorer.gains(feature, [target])
    gains[:, target] = -np.inf
    arcs = _spanning_tree(gains, int(target == 0 and count > 1))
    arcs[target] = np.arange(count) != target
    return arcs


def _spanning_tree(weights: Array, root: int) -> Mask:
    """Prim's algorithm, with arcs that point away from the root. A weight of -inf is no edge."""
    count = len(weights)
    arcs, outside = np.zeros((count, count), bool), np.ones(count, bool)
    best, nearest = np.full(count, -np.inf), np.zeros(count, int)
    node = root
    for _ in range(count):
        if best[node] > -np.inf:
            arcs[nearest[node], node] = True
        outside[node] = False
        closer = weights[node] > best + TIE
        best[closer], nearest[closer] = weights[node, closer], node
        node = int(np.argmax(outside & (best >= best.max(where=outside, initial=-np.inf) - TIE)))
    return arcs

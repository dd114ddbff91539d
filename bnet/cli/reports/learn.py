"""What `learn` says on standard error about the network it wrote."""

from collections.abc import Iterator

from bnet import Learned, Network, Prior, Search
from bnet.cli import note
from bnet.factors.indexing import setting_at
from bnet.text import count, listing

_PRIORS = {"bdeu": "a BDeu prior", "laplace": "a Laplace prior", "none": "no prior"}
_SHAPES = {
    "chow-liu": "the Chow–Liu tree",
    "naive-bayes": "naive Bayes",
    "tan": "tree-augmented naive Bayes",
}


def tell(learned: Learned, prior: Prior, search: Search | None) -> None:
    note("\n".join([*_columns(learned), *_arcs(learned, search), *_tables(learned, prior)]))
    if not learned.converged:
        note("EM was still moving when it stopped; a prior helps it settle.", "Warning:", "yellow")


def _columns(learned: Learned) -> Iterator[str]:
    cases, data = learned.cases, learned.data
    used = [name for name in cases.columns if name in data.states]
    read = count(len(data), "case")
    if data.weights is not None:
        read = f"{data.cases:,.10g} cases in {count(len(data), 'row')}"
    yield f"Read {read} of {count(len(used), 'column')}: {listing(used)}."
    if unused := [*cases.unused, *(name for name in cases.columns if name not in data.states)]:
        yield f"Not used: {listing(unused)}."
    gappy = [name for name in data.missing if name in cases.columns]
    if gaps := sum(int(data.missing[name].sum()) for name in gappy):
        yield f"Kept every case, with {count(gaps, 'missing cell')} in {_some(gappy)}."
    yield from learned.notes
    if data.hidden:
        yield f"Hidden: {listing(data.hidden)}. The cases cannot say which state is which."


def _some(columns: list[str]) -> str:
    return listing(columns) if len(columns) <= 5 else count(len(columns), "column")


def _arcs(learned: Learned, search: Search | None) -> Iterator[str]:
    if search:
        score = "BIC" if search.score.kind == "bic" else "BDeu"
        shape = _SHAPES.get(search.method)
        how = f"as {shape}" if shape else f"by tabu search on {score}"
        if learned.data.missing and search.method != "naive-bayes":
            how += ", with structural EM"
        yield f"Chose {count(len(learned.network.dag.arcs), 'arc')} {how}."
        yield "An arc's direction is not evidence of cause."


def _tables(learned: Learned, prior: Prior) -> Iterator[str]:
    yield (
        f"Fitted {count(learned.network.free_parameters, 'parameter')} by "
        f"{'EM' if learned.history else 'counting'} with {_PRIORS[prior.kind]}; "
        f"log-likelihood {learned.log_likelihood:,.1f}."
    )
    if unseen := [(name, row) for name, rows in learned.unseen.items() for row in rows]:
        shown = 100 if prior.kind == "none" else 5  # a prior has an answer for them
        yield f"No case bears on {count(len(unseen), 'table row')}, left uniform:"
        yield from (f"  {_row(learned.network, *each)}" for each in unseen[:shown])
        if rest := unseen[shown:]:
            yield f"And {len(rest):,} more, in {listing(dict(rest))}."


def _row(network: Network, name: str, row: int) -> str:
    given = setting_at(row, {parent: network[parent].states for parent in network[name].parents})
    return f"P({name}{' | ' * bool(given)}{', '.join(map('='.join, given.items()))})"

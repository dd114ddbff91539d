"""What `learn` says on standard error about the network it wrote."""

from collections.abc import Iterator
from typing import Any

from bnet import Learned, Network, Search
from bnet.cli import note
from bnet.cli.render import Block
from bnet.cli.reports import accuracy, field, finite, picked, section, strengths
from bnet.factors.indexing import setting_at
from bnet.formats.arcs import Arc
from bnet.model.dynamic import as_written, own_parameters
from bnet.model.strengths import Strength
from bnet.model.weighted import class_of
from bnet.text import count, listing

_PRIORS = {"backoff": "a back-off prior", "bdeu": "a BDeu prior", "laplace": "a Laplace prior"}
_PRIORS |= {"none": "no prior"}
_UNSEEN = {"backoff": "filled in from fewer parents", "experience": "left as in the network"}
_SHAPES = {
    "chow-liu": "the Chow–Liu tree",
    "naive-bayes": "naive Bayes",
    "tan": "tree-augmented naive Bayes",
}


def record(learned: Learned) -> dict[str, Any]:
    arcs = as_written(learned.network).dag.arcs
    found: dict[str, Any] = {"cases": learned.data.cases, "arcs": arcs}
    found |= {"parameters": own_parameters(learned.network)}
    found |= picked(learned, "log_likelihood score converged")
    found["score_kind"] = _score_name(learned).lower()
    if held := learned.held_out:
        logs = {key: finite(x) for key, x in picked(held, "log_likelihood without_arcs").items()}
        figures = accuracy.record(held.accuracy) if held.accuracy else logs
        found["held_out"] = {"folds": held.folds} | figures
    if learned.strengths is not None:
        chosen = set(arcs)
        found["bootstrap"] = [
            {"parent": a, "child": b, "chosen": (a, b) in chosen} | strengths.record(each)
            for (a, b), each in _strengths(learned).items()
        ]
    return found


def tell(learned: Learned) -> None:
    note("\n".join([*_columns(learned), *_arcs(learned), *_tables(learned)]))
    if blocks := [*_held_out(learned), *_bootstrap(learned)]:
        from bnet.cli.render.terminal import Terminal  # only these tables pay for importing rich

        Terminal(stderr=True).show(blocks)
    if not learned.converged:
        note(
            "EM was still moving when it stopped; more cases or a stronger prior help.",
            "Warning:",
            "yellow",
        )


def _columns(learned: Learned) -> Iterator[str]:
    cases, data = learned.cases, learned.data
    used = [name for name in cases.columns if name in data.states]
    read = count(len(data), "case")
    if data.weights is not None:
        read = f"{data.cases:,.10g} cases in {count(len(data), 'row')}"
    yield f"Read {read} of {count(len(used), 'column')}: {listing(used)}."
    if unused := [*cases.unused, *(name for name in cases.columns if name not in data.states)]:
        yield f"Not used: {listing(unused)}."
    target = learned.recipe.target if learned.recipe.is_classifier else None
    if target and target in data.missing:
        rows = count(int(data.missing[target].sum()), "row")
        yield f"No {target} is given in {rows}, which a classifier cannot use."
    gappy = [name for name in data.missing if name in cases.columns]
    if gaps := sum(int(data.missing[name].sum()) for name in gappy):
        kept = "Met" if target in gappy else "Kept every case, with"
        yield f"{kept} {count(gaps, 'missing cell')} in {_some(gappy)}."
    if data.continuous:
        yield f"Continuous: {listing(data.continuous)}."
    yield from learned.notes
    if data.hidden:
        yield f"Hidden: {listing(data.hidden)}. The cases cannot say which state is which."


def _some(columns: list[str]) -> str:
    return listing(columns) if len(columns) <= 5 else count(len(columns), "column")


def _arcs(learned: Learned) -> Iterator[str]:
    network, recipe = learned.network, learned.recipe
    chosen = (name for name, each in recipe.measurements.items() if each.rule is None)
    if cut := [name for name in chosen if name in network]:
        yield f"Cut {_some(cut)} at round numbers, chosen to tell of {recipe.target}."
    if isinstance(search := recipe.structure, Search):
        shape = _SHAPES.get(str(search.method))
        how = f"as {shape}" if shape else f"by tabu search on {_score_name(learned)}"
        if recipe.is_classifier:
            how = f"to predict {recipe.target}"
        elif learned.data.missing and search.method != "naive-bayes":
            how += ", with structural EM"
        yield f"Chose {count(len(network.dag.arcs), 'arc')} {how}."
        if recipe.is_classifier and not network.dag.arcs:
            yield "No column helps, so every case gets the base rate."
        elif recipe.target and network.continuous and not network.dag.neighbours(recipe.target):
            yield f"No arc meets {recipe.target}, so no column tells of it here."
            yield "A discrete variable can have no continuous parent; let its arcs point away."
        else:
            yield "An arc's direction is not evidence of cause."


def _score_name(learned: Learned) -> str:
    search = learned.recipe.structure
    return "BDeu" if isinstance(search, Search) and search.score.kind == "bdeu" else "BIC"


def _tables(learned: Learned) -> Iterator[str]:
    network, recipe, prior = as_written(learned.network), learned.recipe, learned.recipe.prior
    gates = [each for each in network if each.cpd.kind and each.states]
    parameters = own_parameters(learned.network) - sum(each.free_parameters for each in gates)
    leaning = _PRIORS.get(prior.kind, f"{prior.sample_size:,g} cases of experience")
    tables = len(network) > len(network.continuous)
    ways = " and ".join(["regression"] * bool(network.continuous) + ["counting"] * tables)
    fitted = f"Fitted {count(parameters, 'parameter')} by {'EM' if learned.history else ways}"
    fit = "" if recipe.has_own_tables else f"; log-likelihood {learned.log_likelihood:,.1f}"
    yield f"{fitted}{f' with {leaning}' * tables}{fit}."
    yield from learned.remarks
    yield f"The graph's score, {_score_name(learned)}, is {learned.score:,.1f}; higher is better."
    if class_of(network):
        yield f"The tables are weighted, so only the posterior of {recipe.target} is meant."
        yield "--frequencies keeps them plain."
    if gates:
        yield f"Kept the gates of {listing(each.name for each in gates)} as they are."
    before = as_written(recipe.structure) if isinstance(recipe.structure, Network) else ()
    if lost := [v.name for v in before if v.cpd.kind and not network[v.name].cpd.kind]:
        yield f"The gates of {listing(lost)} are now tables; --experience keeps gates."
    if prior.kind == "experience":
        plain = (each for each in before if not each.cpd.kind)
        if refuted := [v.name for v in plain if network[v.name].table[v.table == 0].any()]:
            yield f"Some cases refute a 0 in the table of {listing(refuted)}; it is 0 no more."
    if unseen := [(name, row) for name, rows in learned.unseen.items() for row in rows]:
        shown = 100 if prior.kind == "none" else 5  # a prior has an answer for them
        how = _UNSEEN.get(prior.kind, "left uniform")
        yield f"No case bears on {count(len(unseen), 'table row')}, {how}:"
        yield from (f"  {_row(network, *each)}" for each in unseen[:shown])
        if rest := unseen[shown:]:
            yield f"And {len(rest):,} more, in {listing(dict(rest))}."


def _held_out(learned: Learned) -> Iterator[Block]:
    if (held := learned.held_out) is None:
        return
    title = f"held out in {held.folds:,} folds"
    if held.accuracy:
        yield from accuracy.blocks(f"{learned.recipe.target}, {title}", held.accuracy)
        return
    yield from section(f"Log-likelihood of a case, {title}")
    for name, value in ("this recipe", held.log_likelihood), ("no arcs", held.without_arcs):
        cause = ", under an sd of 0" if learned.network.continuous else "; a prior would mend that"
        impossible = f"some case is impossible{cause}"
        yield field(name, impossible if finite(value) is None else f"{value:.4f}", width=13)


def _strengths(learned: Learned) -> dict[Arc, Strength]:
    """The network's arcs, then the other edges the way they mostly ran; the strongest first."""
    known, chosen = learned.strengths or {}, {*learned.network.dag.arcs}
    others = (arc for arc, each in known.items() if (each.direction, arc) > (0.5, arc[::-1]))
    arcs = [*chosen, *(arc for arc in others if chosen.isdisjoint((arc, arc[::-1])))]
    found = {arc: known.get(arc, Strength(0, 0)) for arc in arcs}
    arcs.sort(key=lambda arc: (arc not in chosen, -found[arc].edge, arc))
    return {arc: found[arc] for arc in arcs}


def _bootstrap(learned: Learned) -> Iterator[Block]:
    if learned.strengths is not None:
        chosen = {*learned.network.dag.arcs}
        shown = {a: s for a, s in _strengths(learned).items() if a in chosen or s.edge >= 0.5}
        yield from strengths.blocks(shown, chosen, "--summary FILE saves them all")


def _row(network: Network, name: str, row: int) -> str:
    given = setting_at(row, {parent: network[parent].states for parent in network[name].parents})
    return f"P({name}{' | ' * bool(given)}{', '.join(map('='.join, given.items()))})"

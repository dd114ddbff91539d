"""From a table of cases to a network."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any

import numpy as np

from bnet import names
from bnet.data.cells import Reading, respellings
from bnet.data.header import LEFT_OUT, column_named
from bnet.data.sequences import COMES_BACK, lengths_of, slice_numbers, starts_of, too_early
from bnet.data.table import CaseTable, read_cases
from bnet.errors import InputError, check_type
from bnet.factors.indexing import Array, Mask
from bnet.formats.arcs import Arc
from bnet.learning.arcs import as_arcs, as_tiers, resolved
from bnet.learning.classifier import telling_gaps
from bnet.learning.em import Em
from bnet.learning.fitting import Fit
from bnet.learning.parameters import Prior
from bnet.learning.recipe import Recipe, Structure, binned
from bnet.learning.structure import Search, check_search
from bnet.learning.validation import HeldOut, Validation, bootstrap, cross_validate
from bnet.learning.variables import Columns, Variables, of_columns, of_network
from bnet.learning.weights import filled_rows, refuse_counts, refuse_margins, weights_of
from bnet.model.annotations import Property
from bnet.model.dataset import Dataset
from bnet.model.dynamic import DynamicNetwork, template_of
from bnet.model.network import Network
from bnet.model.question import variable_text
from bnet.model.strengths import Strength, with_strengths
from bnet.text import count, listing


@dataclass(frozen=True)
class Learned(Fit):
    cases: CaseTable = field(repr=False)
    data: Dataset = field(repr=False)
    notes: list[str]  # on lines skipped, and cells read as something else
    recipe: Recipe = field(repr=False)
    held_out: HeldOut | None = None  # with `folds`
    strengths: Mapping[Arc, Strength] | None = None  # with `bootstrap`: of each arc that came back


def learn(
    cases: Any,
    structure: Structure | str | None = None,
    *,
    target: str | None = None,
    prior: Prior | None = None,
    em: Em | None = None,
    columns: Columns | None = None,
    reading: Reading | None = None,
    validation: Validation | None = None,
    by: str | None = None,
) -> Learned:
    """Learn a network from a path, `-`, an Arrow table, a pandas frame or a `Sample`.

    `structure` is a network whose CPTs are to be replaced, or arcs between the columns, or how
    to search for arcs. A `target` alone gives a classifier. With any structure, it chooses the cuts
    of measurements, and is what cross-validation predicts.

    For a dynamic network the rows are steps, and the column `by` tells the sequences apart.
    """
    prior, em, columns = prior or Prior(), em or Em(), columns or Columns()
    reading, validation = reading or Reading(), validation or Validation()
    kinds = Prior, Em, Columns, Reading, Validation
    for value, kind in zip((prior, em, columns, reading, validation), kinds, strict=True):
        check_type(kind.__name__.lower(), value, kind)
    check_type("the target", target, str, type(None))
    structure = Search(target=target) if structure is None else structure
    structure = structure if isinstance(structure, Network | Search) else as_arcs(structure)
    _check_options(structure, prior, columns, validation)
    check_type("by", by, str, type(None))
    if isinstance(structure, DynamicNetwork):
        if target or validation.folds or columns.weights:
            raise InputError("--target, --folds and --weights do not go with a dynamic network")
        return _from_sequences(cases, Recipe(structure, prior, em, {}, None), columns, reading, by)
    if by is not None:
        raise InputError("--by tells sequences apart, so it needs a dynamic --structure")
    known = structure if isinstance(structure, Network) else None
    table = read_cases(
        cases, known, reading, columns.ignore, columns.weights, continuous=columns.continuous
    )
    target = target or (structure.target if isinstance(structure, Search) else None)
    if target and names.match(target, table.unused):
        raise InputError(f"the target {target} is ignored, or is no variable of the network")
    target = target and column_named(target, table.columns)
    explained = _explained(table, structure, target, columns, reading)
    rows, weights, empty = _rows(table, explained, columns)
    variables, structure = _variables(table, structure, target, columns, reading)
    raw = variables.raw.with_weights(
        rows, weights, bool(variables.measurements or variables.raw.continuous)
    )
    if raw.continuous:
        structure = _for_continuous(structure, prior)
        raw = replace(raw, weights=raw.evidence) if raw.cases < len(raw) else raw  # mere shares
    recipe = Recipe(structure, prior, em, variables.measurements, target, variables.named)
    data = binned(raw, recipe.bins(raw))
    if isinstance(structure, Search):
        check_search(data, structure)
    fit = recipe.fit(data)
    held_out = cross_validate(recipe, raw, validation) if validation.folds else None
    strengths = bootstrap(recipe, raw, validation) if validation.bootstrap else None
    network = fit.network if strengths is None else with_strengths(fit.network, strengths)
    if recipe.is_classifier and (left := [name for name in table.columns if name not in network]):
        network.properties += (Property(LEFT_OUT, ", ".join(map(variable_text, left))),)
    from bnet.data.files import sources_of

    network.sources |= sources_of(cases)
    telling = [*telling_gaps(data, target)] if target and recipe.is_classifier else []
    data = data.only(network.variables)
    notes = [*_notes(table, data, empty, variables, telling)]
    return Learned(
        **vars(replace(fit, network=network)),
        cases=table,
        data=data,
        notes=notes,
        recipe=recipe,
        held_out=held_out,
        strengths=strengths,
    )


def _from_sequences(
    cases: Any, recipe: Recipe, columns: Columns, reading: Reading, by: str | None
) -> Learned:
    from bnet.data.files import sources_of
    from bnet.learning.sequences import fit_sequences

    structure = recipe.structure
    assert isinstance(structure, DynamicNetwork)
    table = read_cases(cases, structure.template.columns, reading, columns.ignore, by=by)
    structure.template.check_columns(table.unused)
    if not filled_rows(table).any():
        raise InputError(f"{table.source} has no steps below its header")
    variables = of_network(table, structure.template.columns, columns)
    starts, recurs = np.zeros(table.rows, bool), False
    for column in table.others.values():
        starts = starts_of(column.texts, column.cells, "")[0]
        recurs = len(np.unique(column.cells[starts])) < starts.sum()
    data, lengths = variables.raw, lengths_of(starts)
    for row, fault in sorted(
        too_early(structure.template, data.codes, slice_numbers(lengths)).items()
    ):
        raise InputError(f"{table.source}, row {row + 1:,}: {fault}")
    fit = fit_sequences(data, lengths, structure, recipe.prior, recipe.em)
    for network in fit.network, template_of(fit.network).network:
        network.sources |= sources_of(cases)
    notes = [f"Took them as {count(len(lengths), 'sequence')}.", *[COMES_BACK] * bool(recurs)]
    notes += _notes(table, data, 0, variables, [])
    return Learned(**vars(fit), cases=table, data=data, notes=notes, recipe=recipe)


def _check_options(
    structure: Structure, prior: Prior, columns: Columns, validation: Validation
) -> None:
    if isinstance(structure, DynamicNetwork):
        structure.template.check_columns()
    elif isinstance(structure, Network):
        structure.check_no_decisions()
    if prior.kind == "experience" and not isinstance(structure, Network):
        raise InputError("--experience needs --structure, the network whose tables it weighs")
    if validation.bootstrap and not isinstance(structure, Search):
        raise InputError(
            "--bootstrap tells how often an arc is chosen, but here the arcs are given"
        )
    if columns.hidden and isinstance(structure, Search):
        raise InputError("--hidden needs --arcs, to say where the variable belongs")


def _for_continuous(structure: Structure, prior: Prior) -> Structure:
    """Beside continuous variables, a target alone means the tabu search."""
    if prior.kind == "experience":
        raise InputError("--experience weighs tables, and a continuous variable has none; drop it")
    if not isinstance(structure, Search):
        return structure
    if structure.method in ("tan", "chow-liu") or structure.score.kind != "bic":
        raise InputError("continuous variables take --method tabu with BIC, or naive-bayes")
    return (
        replace(structure, method="tabu", frequencies=False)
        if structure.method == "classifier"
        else structure
    )


def _variables(
    table: CaseTable, structure: Structure, target: str | None, columns: Columns, reading: Reading
) -> tuple[Variables, Structure]:
    """The variables, and the structure with their own names."""
    if isinstance(structure, Network):
        return of_network(table, structure, columns), structure
    if not isinstance(structure, Search):
        arcs = resolved(structure, [*table.columns, *columns.hidden], ", nor does --hidden name it")
        return of_columns(table, columns, reading.keep, target, joined={*chain(*arcs)}), arcs
    variables = of_columns(
        table,
        columns,
        reading.keep,
        target,
        classifier=structure.method == "classifier" and not columns.continuous,
    )
    names = variables.raw.states
    require, forbid = (resolved(as_arcs(x), names) for x in (structure.require, structure.forbid))
    if any("*" in end for arc in as_arcs(structure.forbid) for end in arc):
        forbid = [*{*forbid}.difference(require)]  # an arc that is named wins over a pattern
    tiers = as_tiers(structure.tiers, names)
    return variables, replace(structure, target=target, require=require, forbid=forbid, tiers=tiers)


def _rows(
    table: CaseTable, explained: set[str], columns: Columns
) -> tuple[Mask, Array | None, int]:
    """The rows that are cases, the weight of every row, and how many are empty."""
    if not (filled := filled_rows(table)).any():
        raise InputError(f"{table.source} has no cases below its header")
    weights = weights_of(next(iter(table.others.values())), filled) if columns.weights else None
    if weights is None:
        refuse_counts(table, filled, explained)
    elif not weights.any():
        raise InputError(f"{table.source} has no cases: every weight is 0")
    else:
        refuse_margins(table, weights)
    return filled if weights is None else weights > 0, weights, table.rows - int(filled.sum())


def _explained(
    table: CaseTable, structure: Structure, target: str | None, columns: Columns, reading: Reading
) -> set[str]:
    """The columns that the user has given a part, so that none of them is taken for a count."""
    typed = [*reading.keep, *columns.ignore, *columns.bins, *columns.cuts, *columns.continuous]
    typed += [target or "", *chain.from_iterable(map(names.split, typed))]
    if isinstance(structure, Network):
        typed += table.columns
    else:
        typed += chain(*as_arcs(structure.require if isinstance(structure, Search) else structure))
    folded = {name.casefold() for name in typed}
    return {name for name in table.columns | table.others if name.casefold() in folded}


def _notes(
    table: CaseTable, data: Dataset, empty: int, variables: Variables, telling: list[str]
) -> Iterator[str]:
    yield from table.notes
    if empty:
        yield f"Skipped {count(empty, 'empty row')}."
    if variables.ids:
        yield f"Took {listing(variables.ids, 5)} for an id, a date or free text."
    if telling:
        yield f"Whether {listing(telling, 5)} is empty tells of the class, but gaps say nothing."
        yield "To use it, write a word such as 'none' in those cells."
    if data.is_survey:
        yield "The weights look like a survey's, so a row is held out or drawn whole."
    books = {name: c.book for name, c in table.columns.items() if c.book and name in data.states}
    for name in books.keys() & variables.measurements.keys():  # 1.50 is 1.5 there, of course
        books[name].read_as = {a: b for a, b in books[name].read_as.items() if b == "missing"}
    yield from respellings(books)
    kept = [n for n, book in books.items() if len(book.states) == 2 and "NA" in book.states]
    if kept:
        yield f"NA was read as a state in {listing(kept, 5)}; --missing NA makes it a gap."

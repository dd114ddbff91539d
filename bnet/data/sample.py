"""Random cases from a network."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, starmap
from typing import Any

import numpy as np

from bnet.data.sequences import SEQUENCE
from bnet.data.writing import as_record_batch, save_cases
from bnet.display import Display, Displayed
from bnet.errors import InputError, check_number, require
from bnet.factors.indexing import Cases, Indices, case_count, code_type
from bnet.inference.approximate import forward
from bnet.inference.exact import Engine, as_engine
from bnet.inference.query import without_decisions
from bnet.inference.temporal.sampling import draw_sequence
from bnet.model.dynamic import template_of, unroll
from bnet.model.evidence import at_random
from bnet.model.network import Network
from bnet.model.question import Question
from bnet.model.variable import Variable
from bnet.questions.arguments import EvidenceLike, as_findings, as_names
from bnet.source import FilePath
from bnet.text import count

_MOST_UNROLLED = 500  # slices; a longer sequence is drawn step by step


class CaseBlock(dict[str, Indices]):
    """Some cases: for each variable an array of indices into its `states`, with -1 for a blank.

    A continuous variable has its numbers instead, with NaN for a blank.
    """

    states: Mapping[str, Sequence[str]]

    def to_arrow(self) -> Any:
        require("pyarrow", "a table of cases")
        return as_record_batch(self.states, self, ordered=True)


@dataclass(frozen=True)
class Sample(Displayed):
    """Cases that are drawn as they are needed, a block at a time, and alike on every pass.

    `learn` and `Scorer` take a sample, or one of its blocks.
    """

    states: Mapping[str, Sequence[str]]  # of the variables that are not hidden
    count: int
    missing: float
    seed: int
    sources: Sequence[str]  # the network's files, which it may not be saved over
    following: Sequence[str]  # the decisions that follow their best policies
    _blocks: Callable[[np.random.Generator], Iterator[Cases]] = field(repr=False)
    _whole: Sequence[str] = ()  # columns that are never blanked

    def __iter__(self) -> Iterator[CaseBlock]:
        rng, blanks = forward.generator(self.seed), forward.generator(self.seed, 1)
        kinds = {name: code_type(len(own)) if own else float for name, own in self.states.items()}
        for drawn in self._blocks(rng):
            block = CaseBlock((name, drawn[name].astype(kind)) for name, kind in kinds.items())
            block.states = self.states
            for name in drawn if self.missing else ():
                blank = blanks.random(len(drawn[name])) < self.missing  # for hidden variables too
                if name in block and name not in self._whole:
                    np.putmask(block[name], blank, -1 if self.states[name] else np.nan)
            yield block

    def save(self, path: FilePath) -> None:
        """Write CSV, TSV or Parquet, by the suffix."""
        save_cases(self.states, self, path)

    def to_arrow(self) -> Any:
        """An Arrow table, whose columns keep the network's states in order."""
        require("pyarrow", "a table of cases")
        import pyarrow as pa

        none = as_record_batch(self.states, dict.fromkeys(self.states, np.zeros(0, np.int8)), True)
        return pa.Table.from_batches([*(block.to_arrow() for block in self)] or [none])

    def to_pandas(self) -> Any:
        return self.to_arrow().to_pandas()

    def _display(self) -> Display:
        def cells(name: str, column: Indices) -> Iterable[object]:
            if states := self.states[name]:
                return np.array([*states, ""])[column]
            return (x if x == x else "" for x in column.tolist())

        blocks = (zip(*starmap(cells, block.items()), strict=True) for block in self)
        title = f"{count(self.count, 'case')}, with seed {self.seed}"
        return Display(title, list(self.states), chain.from_iterable(blocks))


def sample(
    network: Network,
    count: int,
    given: EvidenceLike = None,
    *,
    missing: float = 0.0,
    hide: str | Iterable[str] = (),
    seed: int | None = None,
    engine: Engine | None = None,
) -> Sample:
    """Draw `count` independent cases, from the exact posterior if findings are `given`.

    Each cell is blanked with the chance `missing`. The variables in `hide` are left out. Neither
    changes the cases that a seed gives.
    """
    check_number("the number of cases", count, 0, whole=True)
    check_number("missing", missing, 0, 1)
    check_number("a seed", seed := forward.fresh_seed() if seed is None else seed, 0, whole=True)
    findings, hidden = as_findings(network, given), set(as_names(network, hide))
    if not (states := {each.name: each.states for each in network if each.name not in hidden}):
        raise InputError("that hides every variable; leave at least one")
    engine = as_engine(engine).advising("fewer findings")
    question = Question(findings=tuple(findings), everything=True)
    network, following = without_decisions(network, question, engine)
    draw = forward.draw_cases(network, findings, engine)

    size = len(at_random(network.discrete).decomposed) + len(network.utilities)
    size = forward.block_size(size + 32 * len(network.continuous))

    def blocks(rng: np.random.Generator) -> Iterator[Cases]:
        return (draw(portion, rng) for portion in forward.portions(count, size))

    return Sample(states, count, missing, seed, list(network.sources), following, blocks)


def sample_sequences(
    network: Network,
    count: int,
    slices: int,
    given: EvidenceLike = None,
    *,
    missing: float = 0.0,
    hide: str | Iterable[str] = (),
    seed: int | None = None,
    engine: Engine | None = None,
) -> Sample:
    """As `sample`, for a dynamic network, with a row for each slice of each of `count` sequences.

    The columns are `sequence`, which counts from 1, and the variables with no indices.
    """
    template = template_of(network)
    columns, hidden = template.columns, {*as_names(template.columns, hide)}
    check_number("the number of slices", slices, 1, whole=True)
    if any(name.casefold() == SEQUENCE for name in columns.variables):
        raise InputError(f"the sequences need a column called {SEQUENCE}; rename that variable")
    stepwise = slices > _MOST_UNROLLED and not (
        given or network.decisions or network.utilities or network.continuous
    )
    unrolled = unroll(network, 1 if stepwise else slices)
    wide = sample(unrolled, count, given, missing=missing, seed=seed, engine=engine)
    shown = [name for name in columns.variables if name not in hidden]
    copies = {name: _copies(unrolled, name, 0 if stepwise else slices) for name in shown}
    states = {name: _all_states(columns[name], copies[name]) for name in shown}

    def step_by_step(rng: np.random.Generator) -> Iterator[Cases]:
        for number in range(count):
            for cases in draw_sequence(template, slices, rng):
                yield {SEQUENCE: np.full(case_count(cases), number)} | cases

    def side_by_side(rng: np.random.Generator) -> Iterator[Cases]:
        done = 0
        for cases in wide._blocks(rng):
            numbers = np.arange(done, done := done + case_count(cases)).repeat(slices)
            yield {SEQUENCE: numbers} | {n: _stacked(cases, copies[n], states[n]) for n in shown}

    titled = {SEQUENCE: [*map(str, range(1, count + 1))], **states}
    blocks = step_by_step if stepwise else side_by_side
    return replace(wide, states=titled, count=count * slices, _blocks=blocks, _whole=(SEQUENCE,))


def _copies(network: Network, column: str, slices: int) -> list[Variable | None]:
    """A column's variable in each slice that has it."""
    own = network.variables
    return [own.get(column) or own.get(f"{column}[{number}]") for number in range(slices)]


def _all_states(column: Variable, copies: Iterable[Variable | None]) -> list[str]:
    """A utility may have other values in a slice with a table of its own."""
    return [*dict.fromkeys(chain(column.states, *(each.states for each in copies if each)))]


def _stacked(cases: Cases, copies: Sequence[Variable | None], states: Sequence[str]) -> Indices:
    """One column, in which each case has a row for each copy."""
    index = {state: number for number, state in enumerate(states)}
    table = np.full((case_count(cases), len(copies)), -1 if states else np.nan)
    for slice_number, each in enumerate(copies):
        if each and not states:
            table[:, slice_number] = cases[each.name]
        elif each:
            table[:, slice_number] = np.take(
                [*map(index.__getitem__, each.states)], cases[each.name]
            )
    return table.ravel()

"""From a block of cases to the columns of its predictions."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from bnet.budget import Budget, Progress
from bnet.data.accuracy import Accuracy, Errors, Threshold, predicted
from bnet.data.cells import MISSING, UNKNOWN, Reading, codebooks, respellings
from bnet.data.delimited import Chunk
from bnet.data.files import Stream, texts_of
from bnet.data.header import find_columns, match_columns
from bnet.data.numbers import DecimalMark
from bnet.data.tally import Tally
from bnet.factors.indexing import Array, Indices, Mask, code_type
from bnet.inference.answers import atom_remark
from bnet.inference.batch import answer_lines
from bnet.inference.cases import case_solver
from bnet.model.network import Network
from bnet.text import printable

_REMEMBERED_ROWS, _REMEMBERED_BYTES = 2**15, 2**23
CELLS_AT_ONCE = 2**19


class Scored(NamedTuple):
    """Many rows share an answer, which need be put into words only once."""

    copied: list[Any]  # Arrow arrays, from the input
    answers: Any  # an Arrow batch
    which: Indices  # for each row, its answer


class Scoring:
    """One pass over one table."""

    def __init__(
        self,
        network: Network,
        targets: Sequence[str],
        stream: Stream,
        reading: Reading,
        budget: Budget,
        thresholds: Mapping[str, Threshold],
    ) -> None:
        self.thresholds = thresholds
        self.network, self.targets, header = network, targets, stream.header
        kept = find_columns(header, reading.keep)
        self.places = match_columns(header, network, kept)
        self.observed = [name for name in self.places if name not in targets]
        self._decimal = DecimalMark(reading.decimal, stream.separator)
        self.copied = sorted(set(range(len(header))).difference(self.places.values()) | kept)
        self.own_titles = [title for name in targets for title in self._titles(name)]
        self.own_titles += ["log10_evidence", "status"]
        self.copied_titles = _apart([header[place] for place in self.copied], self.own_titles)
        self.titles = self.copied_titles + self.own_titles
        judged = (name for name in targets if name in self.places)
        truths = {
            name: Errors()
            if name in network.continuous
            else Accuracy(network[name].states, thresholds.get(name))
            for name in judged
        }
        self.tally = Tally(self.observed, self.copied_titles, truths)
        self._reading = reading
        self._books = codebooks(network, (n for n in self.places if network[n].states), reading)
        self._solver = case_solver(network, targets, self.observed, budget)
        states = max([network.sizes[name] for name in self.observed], default=1)
        kind = float if network.continuous else code_type(states)
        self._known: Indices = np.zeros((0, len(self.observed)), kind)
        self._lines = {name: answer_lines(network[name]) for name in targets}
        self._answers: Array = np.zeros((sum(self._lines.values()) + 1, 0))

    def _titles(self, target: str) -> list[str]:
        states = self.network[target].states
        return [f"{target}_predicted", *([f"P({target}={x})" for x in states] or [f"sd({target})"])]

    def _blocks(self, stream: Stream) -> Iterator[Chunk]:
        yield from stream.blocks(
            {p: self.network[n].states or None for n, p in self.places.items()}
        )
        self.tally.notes += [*stream.notes, *respellings(self._books)]
        if on_atoms := getattr(self._solver, "on_atoms", ()):
            self.tally.notes.append(atom_remark(sorted(on_atoms)))

    def score(self, stream: Stream, progress: Progress = lambda *_: None) -> Iterator[Scored]:
        """A block at a time, or less where the targets have so many states that it would swell."""
        most, done = 1 + CELLS_AT_ONCE // len(self.own_titles), 0.0
        for rows, faults in self._blocks(stream):
            share, starts = stream.share(), range(0, len(rows) or 1, most)
            step = ((share or 0) - done) / len(starts)

            def report(part: float) -> None:
                progress(done + step * part, 1 if share else None)  # noqa: B023

            for start in starts:
                here = {row - start: faults[row] for row in faults if 0 <= row - start < most}
                yield self._score(Chunk(rows.slice(start, most), here), report)
                report(1)
                done += step

    def _decoded(self, block: Chunk) -> tuple[dict[str, Indices], dict[int, str]]:
        """Each variable's states, and the rows that have a fault."""
        faults = dict(block.faults)
        columns = {name: block.rows.column(place) for name, place in self.places.items()}
        cells = {name: texts_of(columns.pop(name)) for name in self._books}
        self._decimal.see(text for texts, _ in cells.values() for text in texts)
        numbers = self._numbers(columns, faults) if columns else {}
        return {name: self._codes(name, *cells[name], faults) for name in cells} | numbers, faults

    def _numbers(self, columns: Mapping[str, Any], faults: dict[int, str]) -> dict[str, Any]:
        """The values of the continuous variables. A cell that is no number adds to the faults."""
        from bnet.data.measurements import no_number, numbers_of, see_marks

        for column in columns.values():
            see_marks(column, self._decimal)
        numbers = {n: numbers_of(x, self._reading, self._decimal.mark) for n, x in columns.items()}
        for name, values in numbers.items():
            for row in np.flatnonzero(values == np.inf).tolist():
                faults.setdefault(row, no_number(name, columns[name], row))
        return numbers

    def _score(self, block: Chunk, progress: Callable[[float], None]) -> Scored:
        codes, faults = self._decoded(block)
        sound = np.ones(len(block.rows), bool)
        sound[list(faults)] = False
        if faults:
            codes = {name: line[sound] for name, line in codes.items()}
        lines = np.array([codes[name] for name in self.observed], self._known.dtype)
        answers, which = self._answer(lines.reshape(len(lines), sound.sum()).T, progress)
        self._judge(answers, which, codes)
        if self.network.continuous:
            gaps = [_gaps(codes[name]) for name in self.observed]
            self.tally.empty += int(np.all(gaps, axis=0).sum()) if gaps else 0
        elif len(lines):
            self.tally.empty += int((lines.max(axis=0) == MISSING).sum())
        copied = [block.rows.column(place) for place in self.copied]
        return self._scored(copied, answers, which, sound, faults)

    def _scored(
        self, copied: list[Any], answers: Array, which: Indices, sound: Mask, faults: dict[int, str]
    ) -> Scored:
        """`which` has the answer of each row that is sound."""
        self.tally.add_rows(len(sound), int((answers[-1, which] == -np.inf).sum()), faults)
        # Each different fault is one more answer, with a status and no numbers.
        reasons = {text: i for i, text in enumerate(dict.fromkeys(faults.values()), len(answers.T))}
        every = np.empty(len(sound), np.intp)
        every[sound], every[list(faults)] = which, [reasons[text] for text in faults.values()]
        return Scored(copied, self._columns(answers, list(reasons)), every)

    def _posteriors(self, answers: Array) -> Iterator[tuple[str, Array, Indices]]:
        """For each target, its lines of the answers, and the state predicted in each."""
        start = 0
        for name in self.targets:
            posterior = answers[start : (start := start + self._lines[name])]
            yield name, posterior, predicted(posterior, self.thresholds.get(name))

    def _judge(self, answers: Array, which: Indices, codes: dict[str, Indices]) -> None:
        for name, posterior, _ in self._posteriors(answers):
            if name in codes:
                known = ~_gaps(codes[name]) & (answers[-1, which] > -np.inf)
                self.tally.accuracies[name].add(codes[name][known], posterior, which[known])

    def _columns(self, answers: Array, reasons: list[str]) -> Any:
        status = np.concatenate([answers[-1] > -np.inf, 2 + np.arange(len(reasons))])
        answers = np.pad(answers, [(0, 0), (0, len(reasons))]) if reasons else answers
        blank = status != 1
        columns = []
        for name, posterior, best in self._posteriors(answers):
            if states := self.network[name].states:
                codes = pa.array(best, mask=blank | (best < 0))
                columns.append(pa.DictionaryArray.from_arrays(codes, states))
            columns += [pa.array(line, mask=blank) for line in posterior]
        logs = answers[-1] if self.network.continuous else np.minimum(answers[-1], 0)
        columns.append(pa.array(logs / math.log(10), mask=blank))
        columns.append(pa.DictionaryArray.from_arrays(status, ["impossible", "ok", *reasons]))
        return pa.record_batch(columns, names=self.own_titles)

    def _codes(
        self, name: str, texts: list[str], cells: Indices, faults: dict[int, str]
    ) -> Indices:
        """A column's states. A cell that names none adds to the faults."""
        meanings = self._books[name].codes(texts, self._decimal.mark)
        codes = meanings.take(cells)
        reasons = {
            text: f"{name} has no state '{printable(texts[text][:80])}'"
            for text in np.flatnonzero(meanings == UNKNOWN).tolist()
        }
        if reasons:
            rows = np.flatnonzero(codes == UNKNOWN)
            for row, text in zip(rows.tolist(), cells[rows].tolist(), strict=True):
                faults.setdefault(row, reasons[text])
        return codes

    def _answer(self, rows: Indices, progress: Callable[[float], None]) -> tuple[Array, Indices]:
        """The distinct answers, and each row's. Some are remembered, for the blocks to come."""
        old = len(self._known)
        known, which = _distinct_rows(np.concatenate([self._known, rows]))
        answers = self._answers
        if len(known) > old:
            fresh = self._solver.solve(np.ascontiguousarray(known[old:].T), progress)
            answers = np.hstack([answers, fresh])
        room = _REMEMBERED_BYTES // (known.itemsize * known.shape[1] + 8 * len(answers))
        if old < (room := min(room, _REMEMBERED_ROWS)):
            self._known, self._answers = known[:room].copy(), answers[:, :room].copy()
        used = np.bincount(which[old:], minlength=len(known)) > 0
        return answers[:, used], (used.cumsum() - 1)[which[old:]]


def _gaps(cells: Indices) -> Mask:
    return np.asarray(np.isnan(cells) if cells.dtype == float else cells == MISSING)


def _distinct_rows(rows: Indices) -> tuple[Indices, Indices]:
    """Like numpy.unique, but by hashing, and so in the order in which they first appear."""
    if not rows.size:
        return rows[:1], np.zeros(len(rows), np.intp)
    kind = pa.binary(rows.itemsize * rows.shape[1])
    buffers = [None, pa.py_buffer(np.ascontiguousarray(rows))]
    coded = pa.Array.from_buffers(kind, len(rows), buffers).dictionary_encode()
    found = np.frombuffer(coded.dictionary.buffers()[1], rows.dtype)
    size = len(coded.dictionary) * rows.shape[1]
    return found[:size].reshape(-1, rows.shape[1]), coded.indices.to_numpy().astype(np.intp)


def _apart(titles: Sequence[str], own: Sequence[str]) -> list[str]:
    """The titles of copied columns, renamed where one is taken."""
    taken, found = set(own), []
    for title in titles:
        while title in taken:
            title += "_input"
        taken.add(title)
        found.append(title)
    return found

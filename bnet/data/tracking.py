"""From the blocks of a table of sequences to the columns of their posteriors or best paths."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from bnet.budget import Budget, Progress
from bnet.data.accuracy import Accuracy, Threshold, predicted
from bnet.data.cells import MISSING, Reading
from bnet.data.files import Stream, texts_of
from bnet.data.scoring import CELLS_AT_ONCE, Scored, Scoring
from bnet.data.sequences import COMES_BACK, sequence_column, starts_of, too_early
from bnet.data.steps import Clock, Steps
from bnet.factors.indexing import Array, Indices, Mask, slices
from bnet.inference.temporal.chain import Chain
from bnet.inference.temporal.tracking import Filter, Sequences, Tracked, best_path, smoothed
from bnet.model.dynamic import Template
from bnet.text import count

_KEPT_FOR_AUC = 2**20  # probabilities, when filtering, whose memory must not grow


class TrackSettings(NamedTuple):
    """As a `Tracker` describes these."""

    template: Template
    mode: str
    ahead: int
    by: str | None
    fill: bool


class Tracking(Scoring):
    """One pass over one table."""

    def __init__(
        self,
        task: TrackSettings,
        targets: Sequence[str],
        stream: Stream,
        reading: Reading,
        budget: Budget,
        thresholds: Mapping[str, Threshold],
    ) -> None:
        template, self.mode, self.ahead, by, fill = task
        self.template, self.budget = template, budget
        self._by = sequence_column(stream.header, by, template.columns)
        if self._by is not None:
            reading = replace(reading, keep=[*reading.keep, stream.header[self._by]])
        super().__init__(template.columns, targets, stream, reading, budget, thresholds)
        if fill:
            self.observed = self.tally.findings = [*self.places]
        elif not self.observed:
            self.tally.notes.append("No column is a finding; with --fill a target's own is one.")
        if fill or self.mode == "path":
            self.tally.accuracies = {}
        for each in self.tally.accuracies.values() if self.mode == "filter" else ():
            assert isinstance(each, Accuracy)
            each.room = _KEPT_FOR_AUC
        self._late = any(template.slicing.sliced.values())  # whether slice 0 lacks a variable
        self._clock, self._rows = Clock(), 0  # of the answers so far
        self._dead = False  # whether the last row's findings were impossible

    def _titles(self, target: str) -> list[str]:
        return super()._titles(target)[: 1 if self.mode == "path" else None]

    def _read(self, stream: Stream) -> Iterator[Steps]:
        name, clock, rows = "", Clock(), 0
        for block in self._blocks(stream):
            (codes, faults), starts = self._decoded(block), np.zeros(len(block.rows), bool)
            if self._by is not None:
                starts, name = starts_of(*texts_of(block.rows.column(self._by)), name)
            starts[:1] |= not rows
            rows += len(starts)
            if self._late:
                faults = too_early(self.template, codes, clock(starts)) | faults
            for line in codes.values() if faults else ():
                line[list(faults)] = MISSING
            copied = [block.rows.column(place) for place in self.copied]
            yield Steps(copied, codes, faults, starts, np.zeros(len(starts), bool))

    def _steps(self, stream: Stream) -> Iterator[Steps]:
        """The rows as they come, with those ahead after each sequence."""
        if not self.ahead:
            yield from self._read(stream)
            return
        kept = None if self._by is None else self.copied.index(self._by)
        after: list[Steps] = []  # for the last row so far, should its sequence end there
        for steps in self._read(stream):
            yield from after * bool(steps.starts[:1].any())
            yield steps.with_ahead(np.flatnonzero(steps.starts[1:]) + 1, self.ahead, kept)
            if len(steps):
                after = [steps[len(steps) - 1 :].with_ahead(np.array([1]), self.ahead, kept)[1:]]
        yield from after

    def whole(self, stream: Stream) -> Steps:
        return Steps.joined([*self._steps(stream)])

    def chain(self, rows: Sequences, targets: Sequence[str], path: bool = False) -> Chain:
        complete = rows.complete(self.template.slicing.static)
        chain = Chain(self.template, targets, rows.observed(), self.budget, complete, path)
        chain.check_time(int(rows.lengths.sum()))
        return chain

    def posteriors(self, steps: Steps) -> Iterator[Tracked]:
        """For the best path, only the probability of the findings, and any predictions."""
        rows = steps.findings(self.observed)
        chain = self.chain(rows, self.targets if self.mode != "path" or self.ahead else ())
        return smoothed(chain, rows) if self.mode == "smooth" else Filter(chain)(rows)

    def path(self, steps: Steps) -> tuple[dict[str, Indices], Mask]:
        """The rows ahead are no part of the path. Each gets its likeliest state."""
        path, possible = self._viterbi(steps)
        for found in self.posteriors(steps) if self.ahead else ():
            _predict_ahead(path, steps, found)
        return path, possible

    def _viterbi(self, steps: Steps) -> tuple[dict[str, Indices], Mask]:
        """With room for the rows ahead."""
        real = ~steps.ahead if self.ahead else slice(None)
        rows = steps.findings(self.observed, real)
        found, possible = best_path(self.chain(rows, self.targets, path=True), rows)
        if not self.ahead:
            return found, possible
        latest = (~steps.ahead).cumsum() - 1
        return {name: own[latest].astype(np.intp) for name, own in found.items()}, possible[latest]

    def _along_path(self, steps: Steps) -> Iterator[Tracked]:
        """With each target's state in the place of its posterior."""
        path, possible = self._viterbi(steps)
        self._judge_path(steps, path, possible)
        for found in self.posteriors(steps):
            _predict_ahead(path, steps, found)
            rows = found.rows
            states = {name: own[None, rows].astype(float) for name, own in path.items()}
            yield Tracked(rows, states, found.log_evidence, possible[rows])

    def score(self, stream: Stream, progress: Progress = lambda *_: None) -> Iterator[Scored]:
        if self.mode == "filter":
            follow = Filter(Chain(self.template, self.targets, self.observed, self.budget))
            for steps in self._steps(stream):
                continues = not steps.starts[:1].any()
                yield from self._rows_of(steps, follow(steps.findings(self.observed), continues))
                progress(stream.share() or 0, stream.share() and 1)
            return
        self._count_sequences(steps := self.whole(stream))
        results = self._along_path(steps) if self.mode == "path" else self.posteriors(steps)
        for scored in self._rows_of(steps, results):
            yield scored
            progress(self.tally.rows, len(steps))

    def _count_sequences(self, steps: Steps) -> None:
        if self._by is None:
            return
        names = steps.copied[self.copied.index(self._by)].filter(steps.starts)
        self.tally.notes.append(f"Took the rows as {count(len(names), 'sequence')}.")
        if len(names.unique()) < len(names):
            self.tally.notes.append(COMES_BACK)

    def _rows_of(self, steps: Steps, results: Iterable[Tracked]) -> Iterator[Scored]:
        most = 1 + CELLS_AT_ONCE // len(self.titles)
        if not len(steps):  # a table of no rows still has its columns
            lines = len(self.own_titles) - 1 - len(self.targets) * (self.mode != "path")
            yield self._answered(steps[:], np.zeros((lines, 0)))
        for rows, marginals, evidence_of, possible in results:
            self._find_impossible(own := steps[rows], log_evidence := evidence_of())
            for part in slices(len(own), most):
                evidence = np.where(possible[part], log_evidence[part], -np.inf)
                answers = np.vstack([*(each[:, part] for each in marginals.values()), evidence])
                yield self._answered(own[part], answers)

    def _answered(self, steps: Steps, answers: Array) -> Scored:
        faults, sound = dict(steps.faults), np.ones(len(steps), bool)
        for name, posterior, best in self._posteriors(answers) if self._late else ():
            lacking = best < 0 if self.mode == "path" else ~posterior.any(axis=0)
            for row in np.flatnonzero(lacking & (answers[-1] > -np.inf)).tolist():
                faults.setdefault(row, f"{name} is not in this slice")
        sound[list(faults)] = False
        which = np.flatnonzero(sound)
        if self.tally.accuracies:
            self._judge(answers, which, {name: line[sound] for name, line in steps.codes.items()})
        return self._scored(steps.copied, answers, which, sound, faults)

    def _posteriors(self, answers: Array) -> Iterator[tuple[str, Array, Indices]]:
        if self.mode != "path":
            return super()._posteriors(answers)
        states = answers[:-1].astype(np.intp)
        return ((name, answers[:0], own) for name, own in zip(self.targets, states, strict=True))

    def _judge_path(self, steps: Steps, path: Mapping[str, Indices], possible: Mask) -> None:
        for name in (name for name in path if name in steps.codes and name not in self.observed):
            if rows := int((known := (steps.codes[name] >= 0) & possible).sum()):
                right = (steps.codes[name] == path[name])[known].mean()
                self.tally.notes.append(
                    f"The path has {name} right in {right:.1%} of {count(rows, 'row')}."
                )

    def _find_impossible(self, steps: Steps, log_evidence: Array) -> None:
        """Note each row at which the findings of a sequence become impossible."""
        dead, numbers = log_evidence == -np.inf, self._clock(steps.starts)
        rows = self._rows + (~steps.ahead).cumsum()
        first = dead & (steps.starts | ~np.r_[self._dead, dead[:-1]])
        self.tally.add_contradictions(rows[first].tolist(), numbers[first].tolist())
        self._rows, self._dead = int(rows[-1]), bool(dead[-1])


def _predict_ahead(path: Mapping[str, Indices], steps: Steps, found: Tracked) -> None:
    for name, marginal in found.marginals.items():
        np.copyto(path[name][found.rows], predicted(marginal), where=steps.ahead[found.rows])

"""Following the hidden variables of a dynamic network through sequences of findings."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from bnet.budget import Budget
from bnet.data.accuracy import predicted
from bnet.data.cells import Reading
from bnet.data.scorer import Scorer
from bnet.display import Display, Displayed
from bnet.errors import ImpossibleError, InputError, check_choice, check_number, check_type
from bnet.factors.indexing import Array, Indices
from bnet.inference.temporal.lanes import joined
from bnet.inference.temporal.tracking import Tracked
from bnet.model.dynamic import template_of
from bnet.model.network import Network
from bnet.text import listing

if TYPE_CHECKING:
    from bnet.data.files import Stream
    from bnet.data.steps import Steps
    from bnet.data.tracking import Tracking

MODES = "smooth", "filter", "path"
MAX_AHEAD = 1_000_000


class Tracker(Scorer):
    """As a `Scorer`, for a table with a row for each step and columns with no indices.

    The `mode` is smooth, filter or path. `ahead` adds so many rows of prediction to each sequence.
    A new sequence starts where the column `by` changes, which by default is any called `sequence`.
    With `fill`, a target's own column has findings too, to predict its gaps and its future.
    """

    def __init__(
        self,
        network: Network,
        targets: str | Sequence[str],
        reading: Reading | None = None,
        budget: Budget | None = None,
        threshold: float | tuple[str, float] | None = None,
        *,
        mode: str = "smooth",
        ahead: int = 0,
        by: str | None = None,
        fill: bool = False,
    ) -> None:
        self.template = template_of(network)
        check_choice("mode", mode, MODES)
        check_number("the steps ahead", ahead, 0, MAX_AHEAD, whole=True)
        check_type("by", by, str, type(None))
        if mode == "path" and threshold is not None:
            raise InputError("a threshold is for posteriors, and the path has none; drop one")
        self.template.check_columns([targets] if isinstance(targets, str) else ())
        super().__init__(self.template.columns, targets, reading, budget, threshold)
        self.sources, self.fill = network.sources, fill
        self.mode, self.ahead, self.by, self.live = mode, ahead, by, mode == "filter"

    def __call__(self, table: Any) -> Any:
        """With rows `ahead`, a frame's index becomes a column, since those have no place in it."""
        if not hasattr(table, "iloc"):
            return super().__call__(table)
        if not self.ahead:
            return super().__call__(_with_index(table)).set_axis(table.index)
        import pyarrow as pa

        frame = table if type(table.index).__name__ == "RangeIndex" else table.reset_index()
        return super().__call__(pa.Table.from_pandas(frame, preserve_index=False)).to_pandas()

    def static(self, columns: Iterable[str]) -> list[str]:
        return [name for name in columns if name in self.template.slicing.static]

    def _scoring(self, stream: "Stream") -> "Tracking":
        from bnet.data.tracking import Tracking, TrackSettings

        self.template.check_columns(stream.header)
        task = TrackSettings(self.template, self.mode, self.ahead, self.by, self.fill)
        settings = self.reading, self.budget or Budget(), self.thresholds
        return Tracking(task, self.targets, stream, *settings)


def _with_index(cases: Any) -> Any:
    """A frame's index may name the sequences."""
    if hasattr(cases, "iloc") and any(x not in (None, *cases.columns) for x in cases.index.names):
        return cases.reset_index()
    return cases


class Track(Displayed):
    """For each target, its `posteriors` as [row, state] and the index of its `predicted` state.

    A path has no posteriors. Where a slice lacks the target, those are 0 and the index is -1.
    """

    def __init__(
        self,
        states: Mapping[str, Sequence[str]],
        results: Callable[[], Iterable[Tracked]],
        path: dict[str, Indices] | None,
    ) -> None:
        self.states, self._path, self._compute = states, path, results

    @cached_property
    def _results(self) -> list[Tracked]:
        return [*self._compute()]

    @cached_property
    def posteriors(self) -> dict[str, Array]:
        names = () if self._path else self.states
        return {name: joined([x.marginals[name] for x in self._results]).T for name in names}

    @cached_property
    def predicted(self) -> dict[str, Indices]:
        pairs = self.posteriors.items()
        return self._path or {n: np.where(x.any(axis=1), predicted(x.T), -1) for n, x in pairs}

    @cached_property
    def log10_evidence(self) -> Array:
        """Of each sequence, up to each row."""
        logs = joined([each.log_evidence() for each in self._results])
        return np.minimum(logs, 0) / math.log(10)

    def _display(self) -> Display:
        named = (np.array([*self.states[n], ""])[own] for n, own in self.predicted.items())
        return Display("The predicted states", [*self.states], zip(*named, strict=True))


def track(
    network: Network,
    cases: Any,
    targets: str | Sequence[str],
    *,
    mode: str = "smooth",
    ahead: int = 0,
    by: str | None = None,
    fill: bool = False,
    reading: Reading | None = None,
    budget: Budget | None = None,
) -> Track:
    """What a `Tracker` finds, as arrays. A bad row or impossible findings are an error here."""
    tracker = Tracker(network, targets, reading, budget, mode=mode, ahead=ahead, by=by, fill=fill)
    tracking, steps = read_steps(tracker, cases)
    states = {name: tracker.network[name].states for name in tracker.targets}
    path, possible = tracking.path(steps) if mode == "path" else (None, None)
    found = Track(states, lambda: tracking.posteriors(steps), path)
    if possible is not None and possible.all():
        return found
    for each in found._results:
        if not each.possible.all() and (evidence := each.log_evidence()).min() == -np.inf:
            row = each.rows.start + int(evidence.argmin())
            number = int(steps.starts[row::-1].argmax())
            raise contradiction(
                row + 1 - int(steps.ahead[:row].sum()), number, tracker.static(tracking.observed)
            )
    return found


def read_steps(tracker: Tracker, cases: Any) -> tuple["Tracking", "Steps"]:
    """All the rows of a table, which must be sound."""
    from bnet.data.files import open_cases

    with open_cases(_with_index(cases), tracker.network, tracker.reading) as stream:
        steps = (tracking := tracker._scoring(stream)).whole(stream)
    for row, fault in sorted(steps.faults.items()):
        raise InputError(f"{stream.name}, row {row + 1 - steps.ahead[:row].sum():,}: {fault}")
    if not len(steps):
        raise InputError(f"{stream.name} has no steps below its header")
    return tracking, steps


def contradiction(row: int, number: int, static: Sequence[str] = ()) -> ImpossibleError:
    """`static` has the columns of the variables that exist once."""
    constant = f". {listing(static)} must not change within a sequence; is --by missing?"
    constant *= bool(static)
    return ImpossibleError(
        f"the findings become impossible at row {row:,}, which is slice {number:,} of its "
        "sequence; correct that row or an earlier one, or the 0 in the network that rules it out"
        + constant
    )

"""Predicting some variables for each row of a table of cases."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from bnet.budget import Budget, Progress
from bnet.data.accuracy import Threshold
from bnet.data.cells import Reading
from bnet.data.tally import Tally
from bnet.errors import InputError, check_number, check_type, require
from bnet.inference.exact import Engine
from bnet.model.dynamic import reaching
from bnet.model.network import Network
from bnet.questions.arguments import as_names
from bnet.saving import check_output
from bnet.source import FilePath

if TYPE_CHECKING:
    from bnet.data.files import Stream
    from bnet.data.scoring import Scoring


class Scorer:
    """A function from a table of cases to a table of predictions. It pickles.

    Without a `budget`, each process that uses it goes by its own memory. A `threshold` is the
    probability from which the true one of two states is predicted, or else the rarer, or the one
    that is named with it.
    """

    live = False  # whether each line of a pipe is answered as it arrives

    def __init__(
        self,
        network: Network,
        targets: str | Sequence[str],
        reading: Reading | None = None,
        budget: Budget | None = None,
        threshold: float | tuple[str, float] | None = None,
    ) -> None:
        require("pyarrow", "reading cases")
        check_type("reading", reading, Reading, type(None))
        check_type("a budget", budget, Budget, type(None))
        self.network = network  # a dynamic one is unrolled as far as the columns reach
        network = self._columns([str(targets)])
        self.targets = list(dict.fromkeys(as_names(network, targets)))
        network.check_no_decisions()
        if not self.targets:
            raise InputError("there is nothing to predict; name a target")
        self.sources = network.sources
        self.reading, self.budget = reading or Reading(), budget
        targets = self.targets if threshold is not None else ()
        self.thresholds = {name: _threshold(network, name, threshold) for name in targets}

    def __call__(self, table: Any) -> Any:
        """Predict for each row: as a frame with the same index for a frame, else as Arrow."""
        import pyarrow as pa

        from bnet.data.files import in_memory
        from bnet.data.predictions import as_table

        stream = in_memory(table)
        scoring = self._scoring(stream)
        blocks = scoring.score(stream)
        if not hasattr(table, "iloc"):
            return pa.concat_tables([as_table(scored, scoring.titles) for scored in blocks])
        import pandas as pd

        own = (as_table(each._replace(copied=[]), scoring.own_titles) for each in blocks)
        answers = pa.concat_tables(own).to_pandas()
        copied = table.iloc[:, scoring.copied].set_axis(scoring.copied_titles, axis=1)
        return pd.concat([copied.reset_index(drop=True), answers], axis=1).set_axis(table.index)

    def save(self, cases: Any, output: FilePath, progress: Progress = lambda *_: None) -> Tally:
        """Stream predictions for a file or table of any length to `output`; return the tally."""
        from bnet.data import predictions
        from bnet.data.files import open_cases, sources_of

        check_output(output, self.sources | sources_of(cases))
        with open_cases(cases, self._columns(self.targets), self.reading, self.live) as stream:
            scoring = self._scoring(stream)
            predictions.save(scoring.score(stream, progress), scoring.titles, output, stream.live)
        return scoring.tally

    def _columns(self, titles: Sequence[str]) -> Network:
        """The network whose variables such titles name."""
        return reaching(self.network, titles)

    def _scoring(self, stream: "Stream") -> "Scoring":
        from bnet.data.scoring import Scoring

        budget = self.budget or Budget()
        network = self._columns([*self.targets, *stream.header])
        return Scoring(network, self.targets, stream, self.reading, budget, self.thresholds)


def _threshold(network: Network, name: str, given: Any) -> Threshold:
    variable = network[name]
    typed, probability = given if isinstance(given, tuple) and len(given) == 2 else (None, given)
    check_number("a threshold", probability, 0, 1)
    if len(variable.states) != 2:
        raise InputError(
            f"a threshold parts two states, and {name} has {len(variable.states) or 'none'}"
        )
    state = variable.true_state if typed is None else variable.state(typed)
    if state is None:
        first, second = Engine().marginals(network, [name], {})[name]
        state = int(second <= first)
    return Threshold(state, probability)

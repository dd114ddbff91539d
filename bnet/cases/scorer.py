"""Predicting some variables for each row of a table of cases."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from bnet import extras
from bnet.cases.cells import Reading
from bnet.cases.tally import Tally
from bnet.errors import InputError
from bnet.inference.engine.budget import Budget
from bnet.network import Network
from bnet.saving import check_output
from bnet.source import FilePath

if TYPE_CHECKING:
    from bnet.cases.files import Stream
    from bnet.cases.scoring import Scoring


class Scorer:
    """A function from a table of cases to a table of predictions. It pickles.

    Without a `budget`, each process that uses it goes by its own memory.
    """

    def __init__(
        self,
        network: Network,
        targets: str | Sequence[str],
        reading: Reading | None = None,
        budget: Budget | None = None,
    ) -> None:
        extras.require("pyarrow", "reading cases")
        typed = [targets] if isinstance(targets, str) else targets
        self.targets = list(dict.fromkeys(network.find(name).name for name in typed))
        if not self.targets:
            raise InputError("there is nothing to predict; name a target")
        self.network, self.reading, self.budget = network, reading or Reading(), budget

    def __call__(self, table: Any) -> Any:
        """An Arrow table for an Arrow table, and for a pandas frame a frame with its index."""
        import pyarrow as pa

        from bnet.cases.files import in_memory
        from bnet.cases.predictions import as_table

        stream = in_memory(table)
        scoring = self._scoring(stream)
        blocks = scoring.score(stream)
        if not hasattr(table, "iloc"):
            return pa.concat_tables([as_table(scored, scoring.titles) for scored in blocks])
        import pandas as pd

        answers = pa.Table.from_batches(
            each.answers.take(each.which) for each in blocks
        ).to_pandas()
        copied = table.iloc[:, scoring.copied].set_axis(scoring.copied_titles, axis=1)
        return pd.concat([copied.reset_index(drop=True), answers], axis=1).set_axis(table.index)

    def save(
        self,
        cases: Any,
        output: FilePath,
        progress: Callable[[float, float | None], None] = lambda done, total: None,
    ) -> Tally:
        """Stream a file or a table of any length to `output`, which appears only when whole."""
        from bnet.cases import predictions
        from bnet.cases.files import open_cases, sources_of

        check_output(output, self.network.sources | sources_of(cases))
        with open_cases(cases, self.network, self.reading) as stream:
            scoring = self._scoring(stream)
            predictions.save(scoring.score(stream, progress), scoring.titles, output)
        return scoring.tally

    def _scoring(self, stream: "Stream") -> "Scoring":
        from bnet.cases.scoring import Scoring

        budget = self.budget or Budget()
        return Scoring(self.network, self.targets, stream.header, self.reading, budget)

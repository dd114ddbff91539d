"""How the rows fared, and how well the predictions matched the truth."""

from collections.abc import Mapping

from bnet.data.accuracy import Accuracy, Errors
from bnet.display import Displayed

_EXAMPLES = 5


class Tally(Displayed):
    def __init__(
        self, findings: list[str], copied: list[str], accuracies: Mapping[str, Accuracy | Errors]
    ) -> None:
        self.findings, self.copied = findings, copied  # the columns that were used, and passed on
        self.rows = self.impossible = self.bad = 0
        self.empty = 0  # rows with no finding, which get the prior
        self.notes: list[str] = []  # on lines skipped, and cells read as something else
        self.faults: dict[str, int] = {}  # the first few different ones, and the first row of each
        self.contradictions = 0  # sequences whose findings are impossible
        self.first_contradictions: list[tuple[int, int]] = []  # a row from 1, and its slice
        self.accuracies = accuracies  # for the targets that have a column

    @property
    def ok(self) -> int:
        return self.rows - self.impossible - self.bad

    def add_contradictions(self, rows: list[int], slices: list[int]) -> None:
        self.contradictions += len(rows)
        self.first_contradictions += zip(rows, slices, strict=True)
        del self.first_contradictions[_EXAMPLES:]

    def add_rows(self, rows: int, impossible: int, faults: Mapping[int, str]) -> None:
        for row in sorted(faults):
            if len(self.faults) == _EXAMPLES:
                break
            self.faults.setdefault(faults[row], self.rows + row + 1)
        self.rows += rows
        self.impossible += impossible
        self.bad += len(faults)

"""One run of a command, with all that its shared options say."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from bnet import Engine, Finding, InputError, Network, Question
from bnet.cli.files import Files
from bnet.cli.render import Report
from bnet.cli.render.output import emit
from bnet.graph.triangulation import HEURISTICS
from bnet.questions.files import read_evidence
from bnet.questions.reading import parse_findings, parse_names, parse_question
from bnet.text import repeated


@dataclass(eq=False, repr=False)
class Invocation(Files):
    format: str = "table"
    engine: Engine = field(default_factory=Engine)
    given: Sequence[str] = ()
    evidence: Sequence[str] = ()
    order: str | None = None
    cases: dict[str, Any] = field(default_factory=dict)  # the arguments of a `Reading`

    def emit(self, *reports: Report) -> None:
        emit(reports, self.format)

    def findings(self, network: Network) -> list[Finding]:
        """All that `--given` and `--evidence` state."""
        found = [finding for text in self.given for finding in parse_findings(network, text)]
        for path in self.evidence:
            found += read_evidence(network, self.input(path), self.encoding)
        return found

    def question(self, net: str, text: str) -> tuple[Network, Question]:
        """A network, and a question about it with all the findings."""
        network = self.load(net)
        return network, parse_question(network, text).given(self.findings(network))

    def elimination_order(self, network: Network) -> tuple[tuple[str, ...], str | None]:
        """What `--order` says: the variables to eliminate first, or else a heuristic's name."""
        if not (text := self.inline(self.order or "")):
            return (), None
        if text not in network and text.lower() in HEURISTICS:
            return (), text.lower()
        try:
            order = parse_names(network, text)
        except InputError as error:
            hint = f"--order takes variables, or one of {', '.join(HEURISTICS)}"
            raise InputError(f"{error}\n{hint}") from None
        if twice := repeated(order):
            raise InputError(f"--order lists {twice} twice; keep one")
        return order, None

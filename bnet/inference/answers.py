"""What a question comes back with: marginals, a table, one probability or another number."""

import math
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, product
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

from bnet.display import Display, Displayed, cell_text
from bnet.errors import check_choice
from bnet.factors.factor import Scope
from bnet.factors.indexing import Array
from bnet.model.network import Network
from bnet.model.question import Question, settings_text
from bnet.text import listing, scientific

if TYPE_CHECKING:
    from bnet.factors.mixture import Mixture


class Step:
    """The base of the steps in a method's working."""


class ShownSample(NamedTuple):
    """One sample, for showing."""

    assignment: Mapping[str, str]
    log_factors: Sequence[float] = ()  # of its weight; -inf if it was rejected


class FirstSamples(NamedTuple):
    """A sampler's working. `chains` and what follows are for Gibbs sampling."""

    samples: Sequence[ShownSample]
    given: Mapping[str, str] = {}  # the variables after the bar
    chains: int = 0
    burn_in: int = 0  # sweeps
    blocks: Sequence[Scope] = ()
    sweep: Sequence[Step] = ()  # the draws that lead from the first sample to the second


class Sampled(NamedTuple):
    """A sampler's diagnostics: of its run with the fewest effective samples, if it made several."""

    seed: int
    samples: int
    effective_samples: float
    first: FirstSamples | None = None


class Propagated(NamedTuple):
    """The diagnostics of loopy belief propagation."""

    converged: bool
    rounds: int  # the most that one propagation took
    change: float  # the largest that one ended with
    loops: bool  # False if none had a bearing on the question, so that the answer is exact


class Density(NamedTuple):
    """The posterior of a continuous variable; None where what is `given` is impossible."""

    variable: str
    given: Mapping[str, str]
    mixture: "Mixture | None"


@dataclass(frozen=True, slots=True)
class Row:
    """One probability of an answer."""

    assignment: Mapping[str, str]
    given: Mapping[str, str]
    probability: float | None  # None where what is given is impossible
    log10: float | None  # right even where `probability` underflows; None for a true 0
    standard_error: float | None = None


@dataclass(frozen=True, repr=False)
class Answer(Displayed):
    """The base of `Marginals`, `ProbabilityTable`, `Probability` and `Value`."""

    question: Question
    method: str
    steps: Sequence[Step] = field(default=(), kw_only=True)
    diagnostics: Sampled | Propagated | None = field(default=None, kw_only=True)
    following: Sequence[str] = field(default=(), kw_only=True)  # decisions, their best policies
    densities: Sequence[Density] = field(default=(), kw_only=True)
    on_atoms: Sequence[str] = field(default=(), kw_only=True)  # findings that met a point mass

    @property
    def moments(self) -> dict[str, "Mixture"]:
        """The posterior of each continuous target, with its `mean` and `sd`."""
        return {name: x for name, given, x in self.densities if x and not given}

    @property
    def exact(self) -> bool:
        return self.diagnostics is None

    @property
    def converged(self) -> bool:
        """False only if loopy belief propagation stopped before its messages settled."""
        return not isinstance(self.diagnostics, Propagated) or self.diagnostics.converged

    @abstractmethod
    def entries(self) -> Iterable[Row]:
        """Every probability of the answer, in order."""

    def array(self) -> Array:
        """The probabilities as an array, masked where they are undefined."""
        values = np.array([row.probability for row in self.entries()], float)
        return np.ma.masked_invalid(values) if np.isnan(values).any() else values

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        return np.asarray(self.array(), dtype)

    def __repr__(self) -> str:
        return str(self)

    def _display(self) -> Display:
        sampled = isinstance(self.diagnostics, Sampled)
        header = ["given"] * bool(self.question.conditions) + ["event", "probability"]
        rows: Iterable[Sequence[object]] = (
            (
                *[settings_text(row.given)] * bool(row.given),
                settings_text(row.assignment),
                _shown(row),
                *[row.standard_error] * sampled,
            )
            for row in self.entries()
        )
        if self.densities:
            header[-1], rows = "value", chain(rows, self._moment_rows())
        title = str(self.question) + f", approximately, by {self.method}" * (not self.exact)
        return Display(title + self._proviso, header + ["standard error"] * sampled, rows)

    def _moment_rows(self) -> Iterator[Sequence[object]]:
        for (name, given, mixture), kind in product(self.densities, ("mean", "sd")):
            value = mixture and getattr(mixture, kind)
            yield *[settings_text(given)] * bool(given), f"{kind} of {name}", value

    @property
    def _proviso(self) -> str:
        return f", {under_policies(self.following)}" if self.following else ""


def under_policies(decisions: Sequence[str]) -> str:
    return f"under the best polic{'y' if len(decisions) == 1 else 'ies'} of {listing(decisions)}"


def atom_remark(names: Sequence[str]) -> str:
    return f"The value of {listing(names)} is on a point mass, which outweighs any density."


def _shown(row: Row) -> float | str | None:
    return scientific(row.log10, 6) if row.log10 and row.log10 < -300 else row.probability


@dataclass(frozen=True, repr=False)
class Marginals(Answer):
    """Each variable's own posterior, by variable and state. `answer[name]` is an array."""

    marginals: Mapping[str, Mapping[str, float]]
    standard_errors: Mapping[str, Mapping[str, float]] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Array:
        check_choice("marginal", name, self.marginals)
        return np.array([*self.marginals[name].values()])

    def entries(self) -> Iterator[Row]:
        for name, marginal in self.marginals.items():
            errors = self.standard_errors.get(name, {})
            yield from (Row({name: s}, {}, p, None, errors.get(s)) for s, p in marginal.items())


@dataclass(frozen=True, repr=False)
class ProbabilityTable(Answer):
    """A joint or conditional table. Its array has an axis for each condition, then each target."""

    rows: list[Row]
    shape: tuple[int, ...]

    def entries(self) -> list[Row]:
        return self.rows

    def array(self) -> Array:
        return super().array().reshape(self.shape)


@dataclass(frozen=True, repr=False)
class Probability(Answer):
    """The probability of one event. `float(answer)` gives it too."""

    probability: float
    log10: float | None  # right even where `probability` underflows; None for a true 0
    standard_error: float | None = None

    def __float__(self) -> float:
        return self.probability

    def entries(self) -> list[Row]:
        return [Row({}, {}, self.probability, self.log10, self.standard_error)]

    def array(self) -> Array:
        return np.array(self.probability)

    def _display(self) -> Display:
        value = _shown(self.entries()[0])
        error = f" ± {self.standard_error:.2g}" if self.standard_error else ""
        sign = "=" if self.exact else "≈"
        return Display(f"{self.question} {sign} {cell_text(value)}{error}{self._proviso}")


@dataclass(frozen=True, repr=False)
class Value(Answer):
    """The result of arithmetic on answers, which are its `terms`. `float(answer)` gives it too."""

    value: float
    terms: Sequence["AnyAnswer"]
    midpoints: Sequence[str]  # the variables whose intervals count at their midpoints
    rounding: float = field(default=0.0, kw_only=True)  # its error, if terms cancel

    def __float__(self) -> float:
        return self.value

    def entries(self) -> list[Row]:
        return [Row({}, {}, self.value, None)]

    def array(self) -> Array:
        return np.array(self.value)

    def _display(self) -> Display:
        midpoints = ", with intervals at their midpoints" * bool(self.midpoints)
        sign = "=" if self.exact else "≈"
        return Display(f"{self.question} {sign} {self._figures()}{midpoints}{self._proviso}")

    def _figures(self) -> str:
        return cell_text(self.value) + f" ± {self.rounding:.0e}" * bool(self.rounding)


@dataclass(frozen=True, repr=False)
class Mean(Value):
    """A variable's posterior mean (expected value) and standard deviation."""

    sd: float

    @property
    def mean(self) -> float:
        return self.value

    def _figures(self) -> str:
        return f"{cell_text(self.mean)} (sd {cell_text(self.sd)})"


AnyAnswer: TypeAlias = Marginals | ProbabilityTable | Probability | Value


def from_log(log: float) -> tuple[float, float | None]:
    """A probability and its logarithm to base 10, from its natural logarithm."""
    return math.exp(log), log / math.log(10) + 0.0 if log > -math.inf else None


def from_rows(network: Network, question: Question, method: str, rows: list[Row]) -> AnyAnswer:
    """The answer that some rows make: a table, or one probability."""
    if not (question.targets or question.conditions or question.everything):
        [row] = rows
        return Probability(question, method, row.probability or 0.0, row.log10, row.standard_error)
    shape = [network.sizes[name] for name in question.conditions + question.targets]
    return ProbabilityTable(question, method, rows, (*shape, *[-1] * question.everything))

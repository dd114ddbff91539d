"""What an edit does to a network's answers, and the verdict of `diff`."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from typing import TypeAlias

from bnet.analysis.difference import Difference, check_versions, compare
from bnet.analysis.renaming import find_renames, renamed
from bnet.display import Display, Displayed
from bnet.errors import BnetError, ImpossibleError, InputError, LimitError
from bnet.inference.answers import Row
from bnet.inference.exact import Engine
from bnet.inference.query import query
from bnet.model.dynamic import DynamicNetwork, unrolled_alike
from bnet.model.network import Network
from bnet.model.question import Question, settings_text
from bnet.questions.arguments import EvidenceLike

_Key: TypeAlias = frozenset[tuple[str, str]]

_NOISE = 1e-9  # relative; the two networks may be summed in different orders


@dataclass(frozen=True, slots=True)
class Shift:
    """One probability of an answer, or a mean or an sd, before and after. None is undefined."""

    assignment: Mapping[str, str]
    given: Mapping[str, str]
    old: float | None
    new: float | None
    old_log10: float | None  # as in an Answer: right where the probability underflows
    new_log10: float | None
    sd: float | None = None  # the larger of the two, if this is a continuous variable's mean or sd

    @property
    def change(self) -> float | None:
        return None if self.old is None or self.new is None else self.new - self.old

    @property
    def size(self) -> float:
        """How far it moved: a mean or an sd in standard deviations."""
        return abs(self.change or 0) / (self.sd or 1)

    def exceeds(self, tolerance: float) -> bool:
        if self.old is None or self.new is None:
            return self.old != self.new
        if self.sd is not None:
            return self.size > tolerance + _NOISE and not math.isclose(
                self.old, self.new, rel_tol=1e-13
            )
        if not tolerance and not (self.old and self.new):  # 0 may be an underflow
            return not math.isclose(self.old_log10 or 0, self.new_log10 or 0) or bool(self.change)
        return abs(self.new - self.old) > tolerance + _NOISE * max(abs(self.old), abs(self.new))


@dataclass(frozen=True)
class Effect(Displayed):
    """The probabilities of one question that moved, the largest move first."""

    question: Question
    shifts: list[Shift]
    old_error: str | None = None  # why that version has no answer
    new_error: str | None = None

    def _display(self) -> Display:
        rows = ((settings_text({**s.given, **s.assignment}), s.old, s.new) for s in self.shifts)
        return Display(f"The effect on {self.question}", ["event", "old", "new"], rows)


def effect(
    old: Network,
    new: Network,
    question: str = "*",
    tolerance: float = 0.0,
    *,
    evidence: EvidenceLike = None,
    engine: Engine | None = None,
) -> Effect:
    """Put a question to both versions. It is an error only if neither can answer it.

    Where variables were renamed, the question may use the new names or the old.
    """
    check_versions(old, new, tolerance)
    evidence = list(evidence) if isinstance(evidence, Iterator) else evidence
    namings = _namings(old, new, find_renames(old, new))
    return _effect(namings, question, tolerance, engine, evidence)


def _namings(
    old: Network, new: Network, renames: Mapping[str, str]
) -> Iterator[tuple[Network, Network]]:
    """Both versions under the new names, and then under the old."""
    yield renamed(old, renames), new
    if renames:
        yield old, renamed(new, {now: was for was, now in renames.items()})


def _effect(
    namings: Iterable[tuple[Network, Network]],
    question: str,
    tolerance: float,
    engine: Engine | None,
    evidence: EvidenceLike = None,
) -> Effect:
    errors = []
    for old, new in namings:
        before, after = (_Version(network, question, evidence, engine) for network in (old, new))
        if not (before.error and after.error):
            break
        errors.append(after.error)
    else:
        raise next((each for each in errors if isinstance(each, ImpossibleError)), errors[0])
    asked = (before if after.error else after).question
    shifts = []
    for key, row in (after.rows | before.rows).items():
        if not asked.everything or all(name in old and name in new for name in row.assignment):
            (was, old_log10), (now, new_log10) = before.value(*key), after.value(*key)
            sd = max((each.sds[key] for each in (before, after) if key in each.sds), default=None)
            was, now = (
                x if sd is None or key in v.sds else None for x, v in ((was, before), (now, after))
            )
            shifts.append(Shift(row.assignment, row.given, was, now, old_log10, new_log10, sd))
    shifts = sorted((shift for shift in shifts if shift.exceeds(tolerance)), key=_rank)
    return Effect(asked, shifts, *(str(v.error) if v.error else None for v in (before, after)))


@dataclass(frozen=True)
class Comparison(Displayed):
    difference: Difference
    effects: list[Effect]
    notes: list[str]
    meu: tuple[float | None, float | None] | None = None  # old and new, where either has utilities

    def _display(self) -> Display:
        return self.difference._display()

    @property
    def same(self) -> bool:
        return not self.difference and not any(effect.shifts for effect in self.effects)


def diff(
    old: Network,
    new: Network,
    questions: Sequence[str] | None = None,
    tolerance: float = 0.0,
    *,
    engine: Engine | None = None,
) -> Comparison:
    """Compare two networks, with the effect on some questions, or by default on all marginals."""
    questions = [questions] if isinstance(questions, str) else questions
    difference, notes = compare(old, new, tolerance), []
    namings = [_unrolled(*pair, questions or ()) for pair in _namings(old, new, difference.renamed)]
    old, new = namings[0]
    effects = [_effect(namings, text, tolerance, engine) for text in questions or ()]
    if questions is None and difference and any(name in old for name in new.sizes):
        try:
            effects = [_effect([(old, new)], "*", tolerance, engine)]
        except LimitError:
            notes = ["All marginals are over the limit; choose an answer with --question."]
        except (ImpossibleError, InputError) as error:  # neither has a best strategy
            notes = [f"There are no marginals: {error}."]
    if not (difference and (old.utilities or new.utilities) and (questions is None or questions)):
        return Comparison(difference, effects, notes)
    return Comparison(difference, effects, notes, (_meu(old, engine), _meu(new, engine)))


def _unrolled(old: Network, new: Network, questions: Sequence[str]) -> tuple[Network, Network]:
    """As far as the questions reach, unless a version has its own number of slices."""
    pairs = zip((old, new), unrolled_alike(old, new, questions), strict=True)
    old, new = (x if isinstance(x, DynamicNetwork) and x.template.horizon else y for x, y in pairs)
    return old, new


def _meu(network: Network, engine: Engine | None) -> float | None:
    from bnet.inference.decisions.solve import decide

    try:
        return decide(network, engine=engine).meu
    except BnetError:
        return None


class _Version:
    """One network's answer, as rows under keys that no order of names affects."""

    def __init__(
        self, network: Network, question: str, evidence: EvidenceLike, engine: Engine | None
    ) -> None:
        self.rows: dict[tuple[_Key, _Key], Row] = {}
        self.sds: dict[tuple[_Key, _Key], float] = {}
        self.error: Exception | None = None
        try:
            answer = query(network, question, evidence, engine=engine)
        except (ImpossibleError, InputError) as error:
            self.error = error
        else:
            self.question = answer.question
            for row in answer.entries():
                self.rows[frozenset(row.assignment.items()), frozenset(row.given.items())] = row
            for (name, given, mixture), kind in product(answer.densities, ("mean", "sd")):
                key = frozenset([(name, kind)]), frozenset(given.items())
                self.rows[key] = Row({name: kind}, given, mixture and getattr(mixture, kind), None)
                self.sds[key] = mixture.sd if mixture else 0.0
        self._possible = {key[1] for key, row in self.rows.items() if row.probability is not None}

    def value(self, assignment: _Key, given: _Key) -> tuple[float | None, float | None]:
        """A probability and its logarithm. A state that this version lacks has probability 0."""
        if row := self.rows.get((assignment, given)):
            return row.probability, row.log10
        return 0.0 if given in self._possible else None, None


def _rank(shift: Shift) -> float:
    """Becoming undefined is the largest move. Rounding keeps noise from breaking a tie."""
    return -math.inf if shift.change is None else -float(f"{shift.size:.6e}")

"""Steps as JSON. The keys are the fields of the step, so the two cannot drift apart."""

import math
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from typing import Any

import numpy as np

from bnet import JunctionTree
from bnet.cli.reports import jtree as jtree_reports
from bnet.factors.factor import Factor
from bnet.inference.answers import Step

MOST_VALUES = 4096


def record(step: Step) -> dict[str, Any]:
    return {"step": type(step).__name__.lower(), **plain(step)}


def plain(value: Any) -> Any:
    """Logarithms are natural within the library, and to base 10 in all output."""
    if isinstance(value, Factor):
        return _factor(value)
    if isinstance(value, JunctionTree):
        return jtree_reports.record(value)
    if is_dataclass(value):
        return dict(_field(each.name, getattr(value, each.name)) for each in fields(value))
    if isinstance(value, Mapping) or hasattr(value, "_asdict"):
        pairs = value if isinstance(value, Mapping) else value._asdict()
        return {key: plain(each) for key, each in pairs.items()}
    if isinstance(value, list | tuple):
        return [*map(plain, value)]
    return value.tolist() if isinstance(value, np.ndarray) else value


def _field(name: str, value: Any) -> tuple[str, Any]:
    if name.startswith("log_"):
        return name.replace("log", "log10", 1), _log10(value)
    if name == "argmax":  # a state for each value of the step's result
        return name, value.flat[:MOST_VALUES].tolist()
    return name.rstrip("_"), plain(value)


def _log10(logs: Any) -> Any:
    if isinstance(logs, list):
        return [*map(_log10, logs)]
    return None if logs is None or logs == -math.inf else logs / math.log(10)


def _factor(factor: Factor) -> dict[str, Any]:
    """The values with the last variable changing fastest; their logarithms too, if need be."""
    logs = factor.logs.flat[:MOST_VALUES]
    found = {"scope": factor.scope, "values": np.exp(np.minimum(logs, 709)).tolist()}
    if (abs(logs[logs > -np.inf]) > 690).any():
        found["log10"] = _log10(logs.tolist())
    return found | ({"abridged": factor.logs.size} if factor.logs.size > MOST_VALUES else {})

"""What a picture shows, as plain data. No text here is ever read as markup."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from textwrap import wrap
from typing import Literal, NamedTuple

from bnet.display import Displayed
from bnet.model.strengths import Strength
from bnet.text import scientific

_MOST_BARS = 12
_LINE = 28  # characters

# The colours of DOT and Mermaid. Every role also differs in line or shape, for print.
INK, FAINT, TRACK = "#1c2733", "#5b6877", "#dfe5ec"

NODES = {  # fill, outline and bars
    "plain": ("#f6f9fc", "#7d8b9b", "#3b82c4"),
    "given": ("#fff1cf", "#d98e04", "#d98e04"),
    "marked": ("#e2f0fd", "#1767b3", "#3b82c4"),
    "separator": ("#ffffff", "#7d8b9b", "#3b82c4"),
    "decision": ("#e6f4ea", "#2e7d4f", "#2e7d4f"),
    "utility": ("#f5eafa", "#7b4a9e", "#7b4a9e"),
}
EDGES = {"plain": "#66758a", "marked": "#1767b3", "moral": "#1767b3", "fill-in": "#d1432f"}
EDGES["delayed"] = EDGES["plain"]


class Bar(NamedTuple):
    state: str
    share: float
    figure: str


@dataclass(frozen=True)
class Node:
    name: str
    label: str = ""
    role: Literal["plain", "given", "marked", "separator"] = "plain"
    notes: tuple[str, ...] = ()
    posterior: Mapping[str, float] = field(default_factory=dict)
    kind: str = "chance"  # or "continuous", "decision" or "utility"
    density: str = ""  # a small picture of it
    gate: str = ""  # such as "AND" or "2 of 3"
    top: bool = False  # whether it is the top event of a fault tree
    slice: str = ""  # the title of its part of a dynamic network

    @property
    def title(self) -> list[str]:
        """The name, in lines that break only after a comma, as between a clique's variables."""
        lines: list[str] = []
        for part in re.split("(?<=,) ", self.name):
            if lines and len(lines[-1]) + len(part) < _LINE:
                lines[-1] += f" {part}"
            else:
                lines.append(part)
        return lines

    @property
    def remarks(self) -> list[str]:
        texts = self.label, "top event" * self.top, self.gate
        lines = (line for text in texts for line in wrap(text, _LINE, break_long_words=False))
        return [*lines, *self.notes]

    @property
    def style(self) -> str:
        """Its key in `NODES`."""
        return self.kind if self.role == "plain" and self.kind in NODES else self.role

    @property
    def bars(self) -> list[Bar]:
        """A bar for each state, or for the likeliest of many and one for all the rest."""
        shares = list(self.posterior.items())
        if len(shares) > _MOST_BARS:
            ranked = sorted(shares, key=lambda pair: -pair[1])
            kept, rest = ranked[: _MOST_BARS - 1], ranked[_MOST_BARS - 1 :]
            shares = [pair for pair in shares if pair in kept]
            shares.append((f"({len(rest):,} others)", sum(p for _, p in rest)))
        certain = sum(p > 0 for _, p in shares) == 1
        return [Bar(state, p, _percent(p, certain)) for state, p in shares]


class Edge(NamedTuple):
    tail: int  # a place in the list of nodes
    head: int
    role: Literal["plain", "marked", "moral", "fill-in", "delayed"] = "plain"


@dataclass(frozen=True)
class Picture(Displayed):
    """Even without arrows the edges form no cycle from tail to head, so they can run downwards."""

    nodes: Sequence[Node]
    edges: Sequence[Edge]
    directed: bool = True
    captions: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()  # the network's files, which it may not be saved over
    strengths: Mapping[Edge, Strength] = field(default_factory=dict)  # from a bootstrap
    slices: tuple[str, ...] = ()  # their titles, in the order of time

    @property
    def groups(self) -> dict[str, list[int]]:
        """The places of the nodes in each slice that has any, in the order of time."""
        groups: dict[str, list[int]] = {title: [] for title in self.slices}
        for number, node in enumerate(self.nodes if groups else ()):
            groups[node.slice].append(number)
        return {title: members for title, members in groups.items() if members}

    @property
    def upwards(self) -> bool:
        """Whether the arcs of an image run up, as they do to the top event of a fault tree."""
        return not self.slices and any(node.top for node in self.nodes)


def _percent(p: float, certain: bool) -> str:
    """Only a true 0 shows as 0%, and only a true 1 as 100%. A rare event has its digits."""
    if not p or certain:
        return "100%" if p else "0%"
    if p < 1e-300:  # its digits are lost
        return "<1e-300"
    if p < 0.001:  # in six characters, like the rest
        return scientific(math.log10(p), 1 + (p >= 1e-9)).replace(".0e", "e")
    return ">99.9%" if p > 0.999 else f"{p:.1%}"

"""Boxes in layers on a grid of characters, after Sugiyama, Tagawa and Toda (1981).

Every edge runs downwards. Boxes are dealt into layers no wider than the screen, each layer is
ordered to avoid crossings, and everything then slides towards its neighbours. A wire that passes
a layer takes a slot there, one column wide.
Between two layers it goes down, along a track of its own, and down again.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, combinations
from random import Random
from statistics import fmean, median
from typing import NamedTuple

from bnet.graph.dag import Dag

_GAP = 2


class Net(NamedTuple):
    """Edges of one role that leave a box as one wire, which then branches."""

    tail: int
    heads: list[int]
    role: str


@dataclass(eq=False)
class Slot:
    box: int | None  # None for a passing wire
    width: int = 1
    x: int = 0
    above: list[tuple[int, "Slot"]] = field(default_factory=list)  # by which net, and from where
    below: list[tuple[int, "Slot"]] = field(default_factory=list)

    @property
    def centre(self) -> int:
        return self.x + self.width // 2


def arrange(
    widths: Sequence[int], bands: Sequence[int], nets: Sequence[Net], room: int, random: Random
) -> list[list[Slot]] | None:
    """The layers with their slots in place, or None if this attempt is too wide.

    Each box has a band, and lies below all boxes of earlier bands.
    """
    if (levels := _levels(widths, bands, nets, room, random)) is None:
        return None
    layers = _slots(widths, nets, levels)
    if any(sum(slot.width + _GAP for slot in layer) - _GAP > room for layer in layers):
        return None
    _untangle(layers, random)
    _slide(layers, room)
    return layers


def _levels(
    widths: Sequence[int], bands: Sequence[int], nets: Sequence[Net], room: int, random: Random
) -> list[int] | None:
    """Fill the layers from the bottom, each with the boxes whose children all have a place."""
    parents: list[list[int]] = [[] for _ in widths]
    children: list[list[int]] = [[] for _ in widths]
    for net in nets:
        children[net.tail] += net.heads
        for head in net.heads:
            parents[head].append(net.tail)
    depth = [0] * len(widths)
    for box in map(int, Dag({str(b): [*map(str, up)] for b, up in enumerate(parents)}).order):
        depth[box] = 1 + max((depth[parent] for parent in parents[box]), default=-1)
    urgency = [each + random.random() * 1.5 for each in depth]
    heights: dict[int, int] = {}
    while len(heights) < len(widths):
        height, placed = max(heights.values(), default=-1) + 1, set(heights)
        ready = [b for b in range(len(widths)) if b not in placed and placed >= set(children[b])]
        band = max(bands[box] for box in ready)
        ready = [box for box in ready if bands[box] == band]
        passing = [net.tail for net in nets if net.tail not in placed and placed & set(net.heads)]
        left = room + _GAP - (1 + _GAP) * len(passing)
        deepest = max(depth[box] for box in ready)
        for box in sorted(ready, key=lambda box: -urgency[box]):
            need = widths[box] + _GAP - (1 + _GAP) * passing.count(box)
            if need <= left and (children[box] or depth[box] == deepest):  # a leaf stays high
                heights[box], left = height, left - need
        if len(heights) == len(placed):
            return None
    return [max(heights.values()) - heights[box] for box in range(len(widths))]


def _slots(widths: Sequence[int], nets: Sequence[Net], levels: Sequence[int]) -> list[list[Slot]]:
    boxes = [Slot(box, width) for box, width in enumerate(widths)]
    layers: list[list[Slot]] = [[] for _ in range(max(levels) + 1)]
    for slot, level in zip(boxes, levels, strict=True):
        layers[level].append(slot)
    for number, net in enumerate(nets):
        upper, last = boxes[net.tail], max(levels[head] for head in net.heads)
        for level in range(levels[net.tail] + 1, last + 1):
            onward = [Slot(None)] if level < last else []
            layers[level] += onward
            for lower in [*(boxes[head] for head in net.heads if levels[head] == level), *onward]:
                upper.below.append((number, lower))
                lower.above.append((number, upper))
            upper = onward[0] if onward else upper
    return layers


def _untangle(layers: list[list[Slot]], random: Random) -> None:
    """Sort each layer by where its neighbours are, up and down in turn, and keep the best."""
    for layer in layers:
        random.shuffle(layer)
    rank = {slot: (i + 0.5) / len(layer) for layer in layers for i, slot in enumerate(layer)}
    tried = []
    for downwards in [True, False] * 3:
        for layer in layers if downwards else layers[::-1]:
            near = {slot: slot.above if downwards else slot.below for slot in layer}
            layer.sort(key=lambda s: fmean([rank[o] for _, o in near[s]] or [rank[s]]))
            rank.update((slot, (i + 0.5) / len(layer)) for i, slot in enumerate(layer))
        spans = ([(rank[s], rank[o]) for s in layer for _, o in s.below] for layer in layers)
        pairs = (pair for each in spans for pair in combinations(each, 2))
        crossings = sum((a[0] - b[0]) * (a[1] - b[1]) < 0 for a, b in pairs)
        tried.append((crossings, [list(layer) for layer in layers]))
    layers[:] = min(tried, key=lambda each: each[0])[1]


def _slide(layers: list[list[Slot]], room: int) -> None:
    def settle(layer: list[Slot], centres: list[float]) -> None:
        wishes = [centre - slot.width // 2 for slot, centre in zip(layer, centres, strict=True)]
        weights = [20.0 if slot.box is None else 1.0 for slot in layer]  # wires should not bend
        widths = [slot.width + _GAP for slot in layer]
        for slot, x in zip(layer, pack(wishes, widths, 0, room + _GAP, weights), strict=True):
            slot.x = x

    for layer in layers:
        settle(layer, [room / 2] * len(layer))
    for layer in [*layers, *layers[::-1]] * 3:
        near = ([other.centre for _, other in s.above + s.below] or [s.centre] for s in layer)
        settle(layer, list(map(fmean, near)))
    for layer in layers:
        follows = (
            s.above[0][1] if s.box is None and s.above[0][1].box is None else s for s in layer
        )
        settle(layer, [slot.centre for slot in follows])
    margin = min(layer[0].x for layer in layers)
    for layer in layers:
        for slot in layer:
            slot.x -= margin


def pack(
    wishes: Sequence[float], widths: Sequence[int], low: int, high: int, weights: Sequence[float]
) -> list[int]:
    """The places nearest those wished for that keep the order, between bounds, with no overlap.

    Neighbours that collide move as one block, to their mean: pooling adjacent violators.
    """
    *offsets, total = accumulate(widths, initial=0)
    blocks: list[tuple[float, float, int]] = []  # place, weight, members
    for wish, offset, weight in zip(wishes, offsets, weights, strict=True):
        place, members = wish - offset, 1
        while blocks and blocks[-1][0] > place:
            other, heft, more = blocks.pop()
            place = (place * weight + other * heft) / (weight + heft)
            weight, members = weight + heft, members + more
        blocks.append((place, weight, members))
    starts = [max(low, min(round(p), high - total)) for p, _, n in blocks for _ in range(n)]
    return [start + offset for start, offset in zip(starts, offsets, strict=True)]


@dataclass(eq=False)
class Wire:
    net: int
    start: int
    ends: dict[int, Slot] = field(default_factory=dict)  # by column
    track: int = -1  # a straight wire needs none

    @property
    def span(self) -> range:
        return range(min(self.start, *self.ends), max(self.start, *self.ends) + 1)


def route(upper: Sequence[Slot], lower: Sequence[Slot]) -> list[Wire] | None:
    """The wires of one gap, or None if two of them would have to share a column."""
    wires: dict[int, Wire] = {}
    for slot in upper:
        goals: dict[int, list[int]] = {}
        for net, other in slot.below:
            goals.setdefault(net, []).append(_facing(other, slot.centre))
        aims = {net: min(xs, key=lambda x: abs(x - slot.centre)) for net, xs in goals.items()}
        wires.update((net, Wire(net, x)) for net, x in _ports(slot, aims).items())
    for slot in lower:
        for net, x in _ports(slot, {net: wires[net].start for net, _ in slot.above}).items():
            wires[net].ends[x] = slot
    bent = [wire for wire in wires.values() if len(wire.span) > 1]
    return list(wires.values()) if _lay_tracks(bent) else None


def crossings(wires: Sequence[Wire]) -> int:
    return sum(
        x in wire.span
        for wire in wires
        for other in wires
        if other is not wire and wire.track >= 0
        for x in ([other.start] if other.track > wire.track else other.ends)
    )


def _facing(slot: Slot, x: int) -> int:
    """The column of a slot that is nearest to x, clear of a box's corners."""
    inset = 0 if slot.box is None else 2
    return min(max(x, slot.x + inset), slot.x + slot.width - 1 - inset)


def _ports(slot: Slot, aims: dict[int, int]) -> dict[int, int]:
    """A column on the slot's edge for each net: in line with its aim, or else near the middle."""
    if slot.box is None:
        return dict.fromkeys(aims, slot.x)
    nets = sorted(aims, key=aims.__getitem__)
    lined_up = [_facing(slot, aims[net]) == aims[net] for net in nets]
    wishes = [aims[net] if yes else slot.centre for net, yes in zip(nets, lined_up, strict=True)]
    weights = [100.0 if yes else 1.0 for yes in lined_up]
    columns = pack(wishes, [2] * len(nets), slot.x + 2, slot.x + slot.width - 1, weights)
    return dict(zip(nets, columns, strict=True))


def _lay_tracks(wires: list[Wire]) -> bool:
    """Of wires that head the same way the foremost turns first, so that they do not cross."""

    def lead(wire: Wire) -> int:
        return -wire.start if median(wire.ends) > wire.start else wire.start

    waiting, laid = sorted(wires, key=lead), list[Wire]()
    while waiting:  # a wire must leave its column before another comes down it
        free = (w for w in waiting if not any(o.start in w.ends for o in waiting if o is not w))
        if (wire := next(free, None)) is None:
            return False
        span = wire.span
        near = (o.track for o in laid if o.span.start <= span.stop and span.start <= o.span.stop)
        wire.track = 1 + max(near, default=-1)
        waiting.remove(wire)
        laid.append(wire)
    return True

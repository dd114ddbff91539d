"""A picture in characters: boxes, wires and arrows. Where wires only cross, one has a gap."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from random import Random
from typing import TypeAlias

from bnet.drawing.layers import Net, Slot, Wire, arrange, crossings, route
from bnet.drawing.picture import Node, Picture
from bnet.text import bar, printable

Glyphs: TypeAlias = tuple[str, str]  # text, and a role or "name", "remark", "bar" or ""
Layout: TypeAlias = tuple[list[list[Slot]], list[list[Wire]]]

MAX_NODES, MAX_EDGES = 80, 120
_ATTEMPTS = 24
_BAR_CELLS = 8

# A line's pieces, numbered by its arms: 1 up, 2 down, 4 left, 8 right. Then an arrow.
_PENS = {
    "plain": (" │││─╯╮┤─╰╭├─┴┬┼▼", " |||-+++-+++-+++v"),
    "marked": (" ┃┃┃━┛┓┫━┗┏┣━┻┳╋▼", " ###=+++=+++=+++V"),
    "given": (" ║║║═╝╗╣═╚╔╠═╩╦╬▼", " ###############v"),
    "moral": (" ┊┊┊┈╯╮┤┈╰╭├┈┴┬┼▼", " :::.+++.+++.+++v"),
    "fill-in": (" ╎╎╎╌╯╮┤╌╰╭├╌┴┬┼▼", " !!!~+++~+++~+++v"),
}
_PENS["delayed"] = _PENS["fill-in"]
_CORNERS = {"decision": ("┌┐└┘", "++++"), "utility": ("╱╲╲╱", "/\\\\/")}
_UP, _DOWN, _LEFT, _RIGHT, _ARROW = 1, 2, 4, 8, 16


@dataclass(frozen=True)
class Screen:
    """Where a sketch will be shown."""

    width: int = 80
    ascii: bool = False
    clean: Callable[[str], str] = printable  # text as it will appear
    measure: Callable[[str], int] = len  # in columns

    def pen(self, role: str) -> str:
        return _PENS[role][self.ascii]

    def length(self, line: Sequence[Glyphs]) -> int:
        return sum(self.measure(text) for text, _ in line)


def sketch(picture: Picture, screen: Screen) -> list[list[Glyphs]] | None:
    """The lines of the drawing, or None if no legible one was found."""
    if len(picture.nodes) > MAX_NODES or len(picture.edges) > MAX_EDGES:
        return None
    nets = _nets(picture)
    ports = Counter(net.tail for net in nets) | Counter(h for net in nets for h in net.heads)
    boxes = [_box(node, ports[number], screen) for number, node in enumerate(picture.nodes)]
    widths = [screen.length(box[0]) for box in boxes]
    bands = [picture.slices.index(node.slice) if node.slice else 0 for node in picture.nodes]
    attempts = (_layout(widths, bands, nets, screen.width, Random(n)) for n in range(_ATTEMPTS))
    best = min(filter(None, attempts), key=_clutter, default=None)
    if best is None or sum(map(crossings, best[1])) > max(len(picture.nodes), 12):
        return None
    canvas = _Canvas(screen, nets, picture.directed)
    titles = [next(picture.nodes[s.box].slice for s in x if s.box is not None) for x in best[0]]
    canvas.add_title(titles[0], [])
    for level, wires in enumerate([*best[1], []]):
        following = titles[min(level + 1, len(titles) - 1)]
        canvas.add(best[0][level], boxes, wires, following * (following != titles[level]))
    return list(canvas.lines())


def _nets(picture: Picture) -> list[Net]:
    """Only arrows may share a wire: without them, its branches would seem joined to each other."""
    nets: dict[object, Net] = {}
    for edge in picture.edges:
        key = (edge.tail, edge.role) if picture.directed else edge
        nets.setdefault(key, Net(edge.tail, [], edge.role)).heads.append(edge.head)
    return list(nets.values())


def _layout(
    widths: list[int], bands: list[int], nets: list[Net], room: int, random: Random
) -> Layout | None:
    if layers := arrange(widths, bands, nets, room, random):
        gaps = [route(upper, lower) for upper, lower in pairwise(layers)]
        if None not in gaps:
            return layers, [wires or [] for wires in gaps]
    return None


def _clutter(layout: Layout) -> float:
    bent = [wire for wires in layout[1] for wire in wires if wire.track >= 0]
    ink = sum(1 + len(wire.span) / 20 for wire in bent)
    return 4 * sum(map(crossings, layout[1])) + 4 * len(layout[0]) + ink


def _box(node: Node, ports: int, screen: Screen) -> list[list[Glyphs]]:
    if node.role == "separator":
        title = list(map(screen.clean, node.title))
        width = max(map(screen.measure, title))
        padded = (line + " " * (width - screen.measure(line)) for line in title)
        return [[(f"[ {line} ]", node.role)] for line in padded]
    lines = [[(screen.clean(line), "name")] for line in node.title]
    lines += [[(screen.clean(line), "remark")] for line in node.remarks]
    lines += [[(node.kind, "remark")]] if node.kind in _CORNERS else []
    lines += [[(screen.clean(node.density), "bar")]] if node.density else []
    lines += [[(node.kind, "remark")]] * (node.kind == "continuous" and not node.notes)
    lines += _bars(node, screen)
    inner = max(*map(screen.length, lines), 2 * ports - 1)
    pen, role = screen.pen(node.role), node.role

    corners = "".join(pen[arm | side] for arm in (_DOWN, _UP) for side in (_RIGHT, _LEFT))
    if node.kind == "utility" or (node.kind == "decision" and role == "plain"):
        corners = _CORNERS[node.kind][screen.ascii]

    def rule(left: str, right: str) -> list[Glyphs]:
        return [(left + pen[_LEFT] * (inner + 2) + right, role)]

    def framed(line: list[Glyphs]) -> list[Glyphs]:
        left, odd = divmod(inner + 2 - screen.length(line), 2)
        return [(pen[_UP] + " " * left, role), *line, (" " * (left + odd) + pen[_UP], role)]

    return [rule(*corners[:2]), *map(framed, lines), rule(*corners[2:])]


def _bars(node: Node, screen: Screen) -> Iterator[list[Glyphs]]:
    bars = [bar._replace(state=screen.clean(bar.state)) for bar in node.bars]
    widest = max((screen.measure(bar.state) for bar in bars), default=0)
    for state, share, figure in bars:
        drawn = bar(share, _BAR_CELLS, screen.ascii)
        gap = " " * (widest - screen.measure(state))
        yield [(f"{gap}{state} ", ""), (f"{drawn:<{_BAR_CELLS}}", "bar"), (f"{figure:>6}", "")]


class _Canvas:
    """Filled from the top, a layer and the gap below it at a time."""

    def __init__(self, screen: Screen, nets: Sequence[Net], directed: bool) -> None:
        self.screen, self.nets, self.directed = screen, nets, directed
        self.rows: list[dict[int, Glyphs]] = []

    def add(
        self,
        layer: Sequence[Slot],
        boxes: Sequence[list[list[Glyphs]]],
        wires: list[Wire],
        title: str,
    ) -> None:
        """A `title` begins another slice below this layer."""
        top = len(self.rows)
        height = max(len(boxes[slot.box]) for slot in layer if slot.box is not None)
        self.rows += [{} for _ in range(height)]
        self.add_title(title, wires)
        bottom = len(self.rows)
        tracks = 1 + max((wire.track for wire in wires), default=-1)
        long = self.directed or any(self.nets[wire.net].role != "plain" for wire in wires)
        end = bottom + (max(tracks + self.directed, 1 + long) if wires else 0)
        self.rows += [{} for _ in range(end - bottom)]
        leaves: dict[int, int] = {}  # the row in which each net's line begins
        for slot in layer:
            box = [] if slot.box is None else boxes[slot.box]
            leaves.update((net, top + len(box)) for net, _ in slot.below)
            for row, line in zip(self.rows[top:], box, strict=False):
                x = slot.x
                for span in line:
                    row[x] = span
                    x += self.screen.measure(span[0])
        for wire in wires:
            if wire.track >= 0:
                self._track(wire, bottom + wire.track)
        for wire in wires:  # last, so that they pass over the tracks that they cross
            self._drops(wire, leaves[wire.net], bottom + wire.track, end)

    def add_title(self, title: str, wires: Sequence[Wire]) -> None:
        """A dotted rule across the screen, with the title where no wire passes."""
        if title:
            dot, passing = "." if self.screen.ascii else "·", {wire.start for wire in wires}
            rule = "".join("|" if x in passing else dot for x in range(self.screen.width))
            rule = rule.replace(dot * (len(title) + 2), f" {title} ", 1)
            self.rows.append({x: (each, "remark") for x, each in enumerate(rule)})

    def _put(self, wire: Wire, x: int, y: int, arms: int) -> None:
        role = self.nets[wire.net].role
        self.rows[y][x] = self.screen.pen(role)[arms], role

    def _track(self, wire: Wire, y: int) -> None:
        span = wire.span
        for x in span:
            arms = _UP * (x == wire.start) | _DOWN * (x in wire.ends)
            self._put(wire, x, y, arms | _LEFT * (x > span[0]) | _RIGHT * (x < span[-1]))

    def _drops(self, wire: Wire, top: int, turn: int, end: int) -> None:
        for y in range(top, turn + (wire.track < 0)):
            self._put(wire, wire.start, y, _UP)
        for x, slot in wire.ends.items():
            for y in range(turn + 1, end):
                arrives = self.directed and slot.box is not None and y == end - 1
                self._put(wire, x, y, _ARROW if arrives else _UP)

    def lines(self) -> Iterator[list[Glyphs]]:
        for row in self.rows:
            spans: list[Glyphs] = []
            used = 0
            for x, (text, role) in sorted(row.items()):
                spans.append((" " * (x - used) + text, role))
                used = x + self.screen.measure(text)
            yield [("".join(t for t, _ in run), r) for r, run in groupby(spans, lambda s: s[1])]

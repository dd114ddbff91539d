"""A junction tree, as a report."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any

from bnet import JunctionTree
from bnet.cli.render import BLANK, Block, Heading, Report, Text, TreeLine, Unbroken
from bnet.cli.reports import field, remark, section
from bnet.model.question import names_text
from bnet.text import amount, count, listing

_MOST_LISTED = 60
_DEEPEST = 8  # levels of indentation; a deeper branch starts again at the margin


def report(tree: JunctionTree, start: JunctionTree | None = None) -> Report:
    """`start` is the tree that a search for this one began with."""
    if start is None:
        return Report(blocks(tree), record(tree), _rows(tree), tree.total_size)
    shown = chain(blocks(tree), _found(tree, start))
    facts = record(tree) | {"start_size": start.total_size}
    return Report(shown, facts, _rows(tree), tree.total_size)


def _found(tree: JunctionTree, start: JunctionTree) -> Iterator[Block]:
    before, after = amount(start.total_size), amount(tree.total_size)
    if tree.total_size < start.total_size:
        yield from section(f"The search cut the total size from {before} to {after}")
    else:
        yield from section(f"The search found no total size under {before}")
    yield remark("The whole order, for --order or --order @FILE:")
    yield Text(Unbroken(names_text(tree.order)))


def record(tree: JunctionTree) -> dict[str, Any]:
    return {
        "order": tree.order,
        "moral_edges": [sorted(edge) for edge in tree.moral_edges],
        "fill_ins": [sorted(edge) for edge in tree.fill_ins],
        "cliques": [sorted(clique) for clique in tree.cliques],
        "sizes": tree.sizes,
        "separators": [
            {"between": s.between, "variables": sorted(s.variables)} for s in tree.separators
        ],
        "homes": tree.homes,
        "total_size": tree.total_size,
    }


def _residents(tree: JunctionTree) -> list[list[str]]:
    residents: list[list[str]] = [[] for _ in tree.cliques]
    for name, clique in tree.homes.items():
        residents[clique].append(name)
    return residents


def _rows(tree: JunctionTree) -> Iterator[dict[str, Any]]:
    residents = _residents(tree)
    for clique, _, above in sorted(tree.walk()):
        yield {
            "clique": clique,
            "variables": tree.cliques[clique],
            "size": tree.sizes[clique],
            "parent": above and sum(above.between) - clique,
            "separator": above and above.variables,
            "home_of": residents[clique],
        }


def blocks(tree: JunctionTree) -> Iterator[Block]:
    trees = len(tree.cliques) - len(tree.separators)
    shape = "Junction tree" if trees == 1 else f"Junction forest of {trees:,} trees"
    cliques, widest = count(len(tree.cliques), "clique"), max(map(len, tree.cliques))
    yield Heading(f"{shape}: {cliques}, total size {amount(tree.total_size)}")
    yield field("order", listing(tree.order, _MOST_LISTED))
    yield field("moral edges", edges(tree.moral_edges))
    yield field("fill-ins", edges(tree.fill_ins))
    yield field("largest", f"size {amount(max(tree.sizes))}, {count(widest, 'variable')}")
    yield BLANK
    yield from _drawing(tree)


def edges(pairs: Sequence[tuple[str, str]]) -> str:
    return listing(("–".join(sorted(edge)) for edge in pairs), _MOST_LISTED) or "none"


def braced(names: Sequence[str]) -> str:
    return f"{{{', '.join(names)}}}"


def _drawing(tree: JunctionTree) -> Iterator[Text]:
    """Each clique under its parent, with the separator between them in brackets."""
    residents = _residents(tree)
    below: list[list[tuple[int, Sequence[str]]]] = [[] for _ in tree.cliques]
    starts = []
    for clique, _, above in tree.walk():
        if above:
            below[sum(above.between) - clique].append((clique, above.variables))
        else:
            starts.append((clique, False))
    for start, resumed in starts:
        stack: list[tuple[int, Sequence[str], list[bool]]] = [(start, (), [])]
        while stack:
            clique, separator, more = stack.pop()
            deferred = bool(below[clique]) and len(more) >= _DEEPEST
            notes = [f"size {amount(tree.sizes[clique])}"]
            notes += [f"home of {', '.join(residents[clique])}"] if residents[clique] else []
            notes += ["continued below"] if deferred else []
            yield TreeLine(
                (f"[{', '.join(separator)}] ─ " if separator else "", "cyan"),
                f"{clique} ",
                (braced(tree.cliques[clique]), "bold"),
                ("  continued" if resumed and clique == start else f"  {'; '.join(notes)}", "dim"),
                more=more,
                forks=bool(below[clique]) and not deferred,
            )
            if deferred:
                starts.append((clique, True))
                continue
            for rank, (child, shared) in enumerate(reversed(below[clique])):
                stack.append((child, shared, [*more, rank > 0]))

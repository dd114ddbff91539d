"""Answers about d-separation, as reports."""

from collections.abc import Iterator, Sequence

from bnet import Network
from bnet.analysis import structure
from bnet.cli.render import Block, Column, Heading, Report, Table, Text
from bnet.cli.reports import LABEL, VARIABLE, remark
from bnet.graph import dseparation
from bnet.graph.dag import Dag
from bnet.graph.dseparation import Link
from bnet.model.question import Independence, names_text
from bnet.text import count, listing

_MOST_PATHS = 10


def verdict(network: Network, question: Independence) -> Report:
    path = structure.dsep(network, question).path
    record = {"question": str(question), "separated": path is None, "path": path}
    word = "connected" if path else "separated"

    def blocks() -> Iterator[Block]:
        sides = f"{listing(question.left)} and {listing(question.right)}"
        state = (word, "bold yellow" if path else "bold green")
        yield Text((sides, "bold"), " are ", state, f" {_given(question.given)}.")
        yield from _open(network, path, question) if path else _blocked(network.dag, question)

    return Report(blocks(), record, [record], word)


def _open(network: Network, path: list[str], question: Independence) -> Iterator[Block]:
    yield Text("This path is open: ", (" ".join(network.dag.arrows(path)), "cyan"))
    links = dseparation.links(network.dag, path, question.given)
    rows = [(link.node, network[link.node].label, link.kind, _reason(link)) for link in links]
    yield Table([Column("through"), LABEL, Column("as a"), Column("open because", "text")], rows)


def _blocked(dag: Dag, question: Independence) -> Iterator[Block]:
    paths, complete = dseparation.some_paths(dag, question.left, question.right, _MOST_PATHS)
    rows = []
    for path in paths:
        link = next(link for link in dseparation.links(dag, path, question.given) if not link.open)
        rows.append((" ".join(dag.arrows(path)), f"{link.node}, a {link.kind}: {_reason(link)}"))
    yield Table([Column("path", "text", "cyan"), Column("blocked at", "text")], rows)
    if not complete:
        yield remark("Any other path is blocked too.")
    elif not paths:
        yield Text("No path joins them.")


def _reason(link: Link) -> str:
    if link.kind != "collider":
        return "it is not given" if link.open else "it is given"
    if link.opener is None:
        return "neither it nor a descendant is given"
    return "it is given" if link.opener == link.node else f"its descendant {link.opener} is given"


def _given(names: Sequence[str]) -> str:
    return f"given {listing(names, 100) or 'nothing'}"


def separator(network: Network, question: Independence) -> Report:
    found = structure.separator(network, question)
    record = {**verdict(network, question).record, "separator": found}
    sides = f"{listing(question.left)} from {listing(question.right)}"
    holding = f" that holds {listing(question.given)}" if question.given else ""
    if found is None:
        return Report([Text(f"No set{holding} separates {sides}.")], record, [record], "none")
    shown = ", ".join(found) or "the empty set"
    text = Text(f"A smallest set{holding} that separates {sides}: ", (shown, "bold green"))
    return Report([text], record, [record], names_text(found))


def separated_from(network: Network, question: Independence) -> Report:
    others = structure.separated_from(network, question)
    how_many = count(len(others), "variable") if others else "no variable"
    title = f"{listing(question.left)} is separated from {how_many}"
    table = Table([Column("variable"), LABEL], [(name, network[name].label) for name in others])
    return Report(
        [Heading(f"{title} {_given(question.given)}."), table],
        {"question": str(question), "separated_from": others},
        ({"question": str(question), "separated_from": name} for name in others),
        names_text(others),
    )


def local(network: Network) -> Report:
    found = [(each.left[0], each.right, each.given) for each in structure.independences(network)]
    records = [{"variable": n, "separated_from": rest, "given": given} for n, rest, given in found]
    rows = [(name, listing(rest), ", ".join(given) or "nothing") for name, rest, given in found]
    table = Table([VARIABLE, Column("is separated from", "text"), Column("given", "text")], rows)
    title = "Given its parents, each variable is separated from its other non-descendants."
    none = "The graph states no independence."
    blocks: list[Block] = [Heading(title), table] if found else [Text(none)]
    instead = "ask about two variables, as in 'A ; B | F'"
    return Report(blocks, {"independences": records}, records, instead=instead)

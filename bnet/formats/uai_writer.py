"""Writing UAI. There are no comments, which most solvers cannot read."""

from collections.abc import Iterator

from bnet.formats.manuscript import Manuscript
from bnet.network import Network, Variable
from bnet.text import count


def lines(manuscript: Manuscript) -> Iterator[str]:
    network = manuscript.network
    if not all(variable.numbered for variable in network):
        manuscript.notes.append(
            "UAI has no names, labels or positions: variables and states are numbered from 0, "
            "in the order of their declaration"
        )
    owners: list[Network | Variable] = [network, *network]
    if lost := sum(len(o.comments) + sum(not p.is_display for p in o.properties) for o in owners):
        manuscript.notes.append(
            f"UAI has no place for {count(lost, 'comment or property', 'comments and properties')}"
        )
    number = {name: str(i) for i, name in enumerate(network.variables)}
    yield from ["BAYES", str(len(network)), " ".join(map(str, network.sizes.values()))]
    yield str(len(network))
    for scope in map(network.dag.family, network.variables):
        yield " ".join([str(len(scope)), *(number[name] for name in scope)])
    for variable in network:
        yield from ["", str(variable.table.size), *manuscript.rows(variable)]

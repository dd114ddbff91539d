"""Questions about a network's graph alone, in the notation of the command line."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from bnet.budget import Progress
from bnet.display import Displayed
from bnet.errors import InputError, LimitError, check_number, check_type
from bnet.graph.dseparation import (
    d_connected,
    local_independences,
    open_path,
    smallest_adjustment,
    smallest_separator,
)
from bnet.graph.junction_tree import JunctionTree, junction_tree, optimize_order, tree_from_order
from bnet.model.network import Network
from bnet.model.question import Independence
from bnet.questions.arguments import as_names
from bnet.questions.reading import parse_independence

_MOST_LOCAL = 5000  # variables: the list grows with their square


@dataclass(frozen=True)
class Separation(Displayed):
    """True if the two sides are d-separated."""

    question: Independence
    path: list[str] | None  # a shortest open one

    @property
    def separated(self) -> bool:
        return self.path is None

    def __bool__(self) -> bool:
        return self.separated


def dsep(network: Network, question: str | Independence) -> Separation:
    """Test d-separation, as in `A ; B | F`."""
    asked = _two_sided(network, question)
    return Separation(asked, open_path(network.dag, asked.left, asked.right, asked.given))


def separator(
    network: Network, question: str | Independence, hidden: str | Iterable[str] = ()
) -> list[str] | None:
    """A smallest set that holds what is given and separates the sides, or None if none does."""
    asked = _two_sided(network, question)
    barred = _hidden(network, asked, hidden)
    return smallest_separator(network.dag, asked.left, asked.right, asked.given, barred)


def adjustment_set(
    network: Network, question: str | Independence, hidden: str | Iterable[str] = ()
) -> list[str] | None:
    """For `X ; Y`, a smallest set to adjust for, for the effect of X on Y, or None if none will do.

    It meets the back-door criterion, and holds what is given and nothing `hidden`.
    """
    asked = _two_sided(network, question)
    barred = _hidden(network, asked, hidden)
    return smallest_adjustment(network.dag, asked.left, asked.right, asked.given, barred)


def _hidden(network: Network, asked: Independence, hidden: str | Iterable[str]) -> list[str]:
    names = as_names(network, hidden)
    for name in (name for name in names if name in asked.left + asked.right + asked.given):
        raise InputError(f"{name} is hidden, and also in '{asked}'; leave it out of one")
    return names


def separated_from(network: Network, question: str | Independence) -> list[str]:
    """The variables that are d-separated from one side, as in `A | F`."""
    asked = _as_independence(network, question)
    connected = d_connected(network.dag, asked.left, asked.given).union(asked.given)
    return [name for name in network.variables if name not in connected]


def independences(network: Network) -> list[Independence]:
    """The local Markov property: each variable and its other non-descendants, given its parents."""
    check_type("a network", network, Network)
    if len(network) > _MOST_LOCAL:
        raise LimitError(
            f"local independences are listed for up to {_MOST_LOCAL:,} variables, and this network "
            f"has {len(network):,}; ask about one variable, as in 'A | F'"
        )
    found = local_independences(network.dag)
    return [Independence((name,), tuple(rest), network[name].parents) for name, rest in found]


def jtree(
    network: Network,
    order: str | Sequence[str] = (),
    heuristic: str | None = None,
    *,
    optimize: float = 0,
    progress: Progress | None = None,
) -> JunctionTree:
    """A junction tree whose elimination order starts with `order`.

    With `optimize`, that is only the start of a search of so many seconds for a smaller tree.
    """
    check_number("optimize", optimize, 0, 86_400)
    first = [*dict.fromkeys(as_names(network, order))]
    network.check_no_decisions()
    network.check_discrete("a junction tree")
    dag, sizes = network.dag, network.sizes
    tree = junction_tree(dag, sizes, first, heuristic)
    if not optimize:
        return tree
    best = optimize_order([*map(dag.family, sizes)], sizes, tree.order, optimize, progress)
    return tree_from_order(dag, sizes, best)


def _as_independence(network: Network, question: str | Independence) -> Independence:
    check_type("a network", network, Network)
    check_type("a question", question, str, Independence)
    return parse_independence(network, question) if isinstance(question, str) else question


def _two_sided(network: Network, question: str | Independence) -> Independence:
    asked = _as_independence(network, question)
    if not asked.right:
        raise InputError(f"'{asked}' has one side only; write two, as in 'A ; B | F'")
    return asked

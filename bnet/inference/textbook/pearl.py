"""Message passing in a polytree (Kim and Pearl, 1983).

Each arc splits the findings in two. Down it goes π, the parent's joint with the findings on its
side; up it goes λ, the likelihood of the findings on the child's side. A variable can send to a
neighbour once it has heard from all the others, so one pass inwards and one outwards do it all.
Nothing is normalised on the way, so that π(X) λ(X) is P(X, findings).
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import prod
from operator import mul

import numpy as np

from bnet.factors.factor import Factor, Scope, product
from bnet.factors.indexing import Array
from bnet.factors.semiring import LOG_SUM, Semiring
from bnet.graph.dag import Dag, search
from bnet.inference.answers import Step
from bnet.inference.textbook.steps import Cost, Totalled, Working
from bnet.model.network import Network


@dataclass(frozen=True)
class Message(Step):
    kind: str  # π or λ
    sender: str
    receiver: str
    table: Factor


@dataclass(frozen=True)
class Belief(Step):
    variable: str
    pi: Factor
    lambda_: Factor
    joint: Factor  # their product


def cost(network: Network, work: str, times: int = 1) -> Cost:
    entries = sum(prod(each.cpd.shape) * (len(each.parents) + 2) for each in network)
    largest = max((prod(each.cpd.shape) for each in network), default=0)
    return Cost.of(work, 12 * len(network) * times, entries * times, largest)


def propagate(
    cpts: Mapping[str, Factor], likelihoods: Mapping[str, Factor], scopes: Sequence[Scope]
) -> Working[list[Factor]]:
    """P(scope, findings) for single variables, or for none. A CPT's last axis is its own."""
    tree = _Polytree(cpts, likelihoods)
    roots, above = [], {}
    for name in [*(name for scope in scopes for name in scope), *cpts]:
        if name not in above:
            roots.append(name)
            above.update(search([name], tree.dag.neighbours))
    for name, inward in reversed(above.items()):
        if inward is not None:
            yield from tree.send(name, {inward})
    for name, inward in above.items():
        yield from tree.send(name, {*tree.dag.neighbours(name)} - {inward})
    parts = [tree.belief(root).joint.marginal(()) for root in roots]
    total = product(parts)
    beliefs = [*map(tree.belief, [name for scope in scopes for name in scope] or roots)]
    yield from beliefs
    if len(roots) > 1 or not scopes[0]:
        yield Totalled(parts, total)
    return [belief.joint.normalised() * total for belief in beliefs] if scopes[0] else [total]


class _Polytree:
    def __init__(self, cpts: Mapping[str, Factor], likelihoods: Mapping[str, Factor]) -> None:
        self.cpts = cpts
        self.dag = Dag({name: table.scope[:-1] for name, table in cpts.items()})
        self.ones = {n: Factor.of_logs((n,), np.zeros(f.data.shape[-1])) for n, f in cpts.items()}
        self.likelihoods = {**self.ones, **likelihoods}
        self.sent: dict[tuple[str, str], Factor] = {}

    def pi(self, name: str) -> Factor:
        return self._sum_onto(name, name, [self.sent[u, name] for u in self.dag.parents[name]])

    def lambda_(self, name: str) -> Factor:
        heard = [self.sent[child, name] for child in self.dag.children[name]]
        return product([self.likelihoods[name], *heard])

    def belief(self, name: str) -> Belief:
        pi, lambda_ = self.pi(name), self.lambda_(name)
        return Belief(name, pi, lambda_, pi * lambda_)

    def send(self, name: str, receivers: set[str]) -> Iterator[Message]:
        for message in [*self._upward(name, receivers), *self._downward(name, receivers)]:
            self.sent[name, message.receiver] = message.table
            yield message

    def _upward(self, name: str, receivers: set[str]) -> Iterator[Message]:
        parents = self.dag.parents[name]
        if not receivers.isdisjoint(parents):
            lambda_ = self.lambda_(name)
            for parent in filter(receivers.__contains__, parents):
                heard = [self.sent[other, name] for other in parents if other != parent]
                yield Message("λ", name, parent, self._sum_onto(parent, name, [*heard, lambda_]))

    def _downward(self, name: str, receivers: set[str]) -> Iterator[Message]:
        """Each child gets π, times the λ of the children before it and of those after it."""
        children, ones = self.dag.children[name], self.ones[name]
        if not receivers.isdisjoint(children):
            heard = [self.sent.get((child, name), ones) for child in children]
            before = accumulate(heard[:-1], mul, initial=self.pi(name) * self.likelihoods[name])
            after = [*accumulate(heard[:0:-1], mul, initial=ones)][::-1]
            for child, left, right in zip(children, before, after, strict=True):
                if child in receivers:
                    yield Message("π", name, child, left * right)

    def _sum_onto(self, variable: str, owner: str, heard: list[Factor]) -> Factor:
        table, messages = self.cpts[owner], [each.logs[None] for each in heard]
        [logs] = send(table.logs[None], messages, table.scope.index(variable), LOG_SUM)
        return Factor.of_logs((variable,), logs)


def send(cpts: Array, messages: Sequence[Array], axis: int, semiring: Semiring) -> Array:
    """Multiply a CPT by the messages from all its variables but one, and sum onto that one.

    This is the one formula behind π and λ.
    The first axis of every array runs over CPTs of one shape, which are all worked at once.
    """
    stack = len(cpts)
    for message in messages[:axis]:
        cpts = semiring.matmul(message[:, None], cpts.reshape(stack, message.shape[1], -1))
    for message in reversed(messages[axis:]):
        cpts = semiring.matmul(cpts.reshape(stack, -1, message.shape[1]), message[:, :, None])
    return cpts.reshape(stack, -1)

"""A small network that is all Gaussian keeps its joint distribution, for any later findings."""

from collections.abc import Mapping, Sequence
from weakref import WeakKeyDictionary

import numpy as np

from bnet.engine.gaussian import Conditioning, condition_joint
from bnet.factors.indexing import Array
from bnet.inference.continuous.parts import regression
from bnet.model.gaussian import LARGEST
from bnet.model.network import Network

_SMALL = 250  # variables
_JOINTS: WeakKeyDictionary[Network, Array | None] = WeakKeyDictionary()


def has_joint(network: Network) -> bool:
    if network not in _JOINTS:
        _JOINTS[network] = (
            _joint(network) if len(network.continuous) == len(network) <= _SMALL else None
        )
    return _JOINTS[network] is not None


def _joint(network: Network) -> Array | None:
    """None if some variance is 0, or beyond a float."""
    parents = {name: network[name].parents for name in network.dag.order}
    regressions = {name: regression(network, name, {}) for name in parents}
    joint = Conditioning(parents, regressions, {}, (), (1, 1), None).joint()
    return (
        joint
        if all(row[-1] for row in regressions.values()) and abs(joint).max() < LARGEST
        else None
    )


def from_joint(
    network: Network, targets: Sequence[str], values: Mapping[str, float]
) -> Array | None:
    """The means and the sds of some unobserved targets, if the joint distribution will do."""
    if not has_joint(network) or (joint := _JOINTS[network]) is None:
        return None
    place = network.dag.rank.__getitem__
    found = condition_joint(joint, [*map(place, values)], [*values.values()])
    return None if found is None else np.asarray(found.take([*map(place, targets)], axis=1))

"""The one table of methods, and which options each takes."""

from typing import Literal, NamedTuple

from bnet.errors import InputError, check_choice


class MethodEntry(NamedTuple):
    family: Literal["engine", "textbook", "loopy", "sampler"]
    title: str
    algorithm: str = ""  # a textbook method's generator, as module.function in textbook/
    takes_order: bool = False
    pass_per_marginal: bool = False
    normalises: bool = False  # whether its own steps end with the posterior


METHODS = {
    "auto": MethodEntry("engine", "the engine"),
    "joint": MethodEntry("textbook", "the full joint", "joint.full_joint", normalises=True),
    "enumerate": MethodEntry("textbook", "enumeration", "enumeration.enumerate_all", True, True),
    "ve": MethodEntry("textbook", "variable elimination", "elimination.eliminate", True, True),
    "jtree": MethodEntry("textbook", "HUGIN propagation", "hugin.hugin", takes_order=True),
    "polytree": MethodEntry("textbook", "Pearl's messages", "cutset.polytree"),
    "cutset": MethodEntry("textbook", "cutset conditioning", "cutset.cutset"),
    "loopy": MethodEntry("loopy", "loopy belief propagation"),
    "forward": MethodEntry("sampler", "forward sampling"),
    "rejection": MethodEntry("sampler", "rejection sampling"),
    "lw": MethodEntry("sampler", "likelihood weighting"),
    "gibbs": MethodEntry("sampler", "Gibbs sampling"),
}


def methods_of(*families: str) -> list[str]:
    return [name for name, entry in METHODS.items() if entry.family in families]


def choose_method(method: str, *, steps: bool, ordered: bool, sampling: bool) -> str:
    """The method to use with these kinds of option. Steps or an order alone imply `ve`."""
    check_choice("method", method, METHODS)
    method = "ve" if method == "auto" and (steps or ordered) else method
    if sampling and METHODS[method].family != "sampler":
        raise InputError("--samples, --precision and --seed need a sampler, as in --method lw")
    if ordered and not METHODS[method].takes_order:
        raise InputError("--order goes with --method ve, enumerate or jtree")
    return method

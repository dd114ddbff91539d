"""GeNIe's dynamic networks. `<nodes>` has the tables of slice 0, and `<dynamic>` the later ones.

A node is in the plate, and so in every slice; or an anchor, a parent in slice 0 alone; or terminal,
a child of the last slice; or normal. What GeNIe's own unrollings do not confirm is refused.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from xml.etree.ElementTree import Element

from bnet.formats import numbers
from bnet.formats.draft import Draft
from bnet.formats.dynamic import in_slice, rename, slice_of
from bnet.formats.markup import Document, text_of
from bnet.model.annotations import Property
from bnet.model.dynamic import SLICES

_KINDS = "normal", "plate", "anchor", "terminal"
_TABLES = "cpt", "noisymax", "deterministic", "decision", "utility", "equation"


def read_plate(
    draft: Draft, document: Document, define: Callable[[Element, str, Sequence[str]], None]
) -> None:
    """Give time to a draft that was read without. `define` reads a variable's table."""
    nodes = {each.get("id", ""): each for each in document.root.findall("nodes/*")}
    kinds = {name: each.get("dynamic", "normal").lower() for name, each in nodes.items()}
    entries = document.root.findall("dynamic/*")
    for element, problem in _unconfirmed(nodes, kinds, entries):
        problem = f"{element.get('id')} {problem}; unroll the network in GeNIe"
        draft.fault(document.at(element), problem)
    plate = [name for name in draft.nodes if kinds[name] == "plate"]
    if not plate or draft.refused or not all(fault.table for fault in draft.faults):
        return
    anchors = {name for name, kind in kinds.items() if kind == "anchor"}
    later = {each.get("id", ""): each for each in entries if each.tag in _TABLES}
    rename(draft, {name: f"{name}[t]" for name in plate})
    for name in (name for name in draft.families if kinds.get(name) == "terminal"):
        draft.families[name].parents = in_slice(draft, draft.families[name], "last")
    for name in later or plate[:1]:  # with no entry at all, a table for slice 0 keeps it dynamic
        node, family = draft.nodes[f"{name}[t]"], draft.families[f"{name}[t]"]
        (first := slice_of(draft, node, "0")).kind = node.kind
        draft.families[first.name] = replace(
            family, child=first, parents=in_slice(draft, family, "0")
        )
        if node.name in draft.invalid:
            draft.invalid.add(first.name)
        if name in later:
            delayed = (draft.nodes[f"{each}[t]"] for each in _parents(later[name]))
            parents = [each.name for each in family.parents if each.name not in anchors]
            parents += (slice_of(draft, each, "t-1").name for each in delayed)
            del draft.families[node.name]
            define(later[name], node.name, parents)
    if horizon := next((x.get("numslices") for x in document.root.findall("dynamic")), None):
        draft.properties.append(Property(SLICES, horizon))


def _parents(element: Element) -> list[str]:
    return text_of(element.find("parents")).split()


def _unconfirmed(
    nodes: Mapping[str, Element], kinds: Mapping[str, str], entries: Sequence[Element]
) -> Iterator[tuple[Element, str]]:
    later = {each.get("id", ""): each for each in entries}
    combined = {p for each in nodes.values() if each.tag not in _TABLES for p in _parents(each)}
    for each in entries:
        name = each.get("id", "")
        if each.get("order") != "1" or later[name] is not each:
            yield each, f"has a table of order {each.get('order')}, and bnet reads one, of order 1"
        elif each.tag == "equation":
            yield each, "is an equation with a delayed parent"
        elif any(kinds.get(x) != "plate" for x in (name, *_parents(each))):
            yield each, "has a delayed arc with an end that is not in the plate"
        elif each.tag != nodes[name].tag or (each.tag in _TABLES and name in combined):
            yield each, "changes its kind or its weighted utilities after slice 0"
        elif each.tag not in _TABLES and not _is_running_total(nodes[name], each):
            yield each, "combines utilities over time, other than by adding them up"
    for name, each in nodes.items():
        above = {kinds.get(parent, kinds[name]) for parent in _parents(each)}
        if kinds[name] not in _KINDS:
            yield each, f"is dynamic in an unknown way, '{kinds[name][:40]}'"
        elif kinds[name] == "plate" and "anchor" in above and name not in later:
            yield each, "has an anchor as a parent, and no table for the later slices"
        elif (kinds[name] in ("normal", "anchor") and "plate" in above) or (
            kinds[name] != "terminal" and "terminal" in above
        ):
            yield each, "has a parent that comes after it in time"
        elif each.tag not in _TABLES and not _keeps_sums(each, kinds, later):
            yield each, "combines utilities over time, other than by adding them up"


def _weights(element: Element) -> list[float]:
    typed = numbers.words(text_of(element.find("weights")))
    return [] if numbers.stray_word(typed) else [*map(float, typed)]


def _is_running_total(first: Element, later: Element) -> bool:
    same = _weights(later) == [*_weights(first), 1]
    return later.tag == "mau" and _parents(later) == [later.get("id")] and same


def _keeps_sums(node: Element, kinds: Mapping[str, str], later: Mapping[str, Element]) -> bool:
    """Whether a multi-attribute utility is of one slice, or takes the plate's as they are."""
    parents, kind = _parents(node), kinds[node.get("id", "")]
    if kind == "plate":
        return all(kinds.get(name) == "plate" and name not in later for name in parents)
    weights = dict(zip(parents, _weights(node), strict=False))
    return all(weights.get(name) == 1 for name in parents if kinds.get(name) == "plate")

"""Modules: a file's instances of other files' networks, flattened into one network.

Each module is read once, and counted. Its variables are copied only when the whole is known to be
within the limits.
"""

import os
import posixpath
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from bnet.errors import InputError, LimitError
from bnet.formats import registry
from bnet.formats.draft import NO_TABLE, Declaration, Draft, Instance, check_variables, first_fault
from bnet.formats.tables import own_variables, parse_tables
from bnet.model.annotations import VALUES
from bnet.model.cpd import MAX_ENTRIES, Absent, Renumbering
from bnet.model.variable import Variable
from bnet.names import nearest
from bnet.source import Source
from bnet.text import listing

MAX_NESTING = 40


def instantiate(draft: Draft, instance: Instance) -> None:
    """Add an instance to a draft, and read its module."""
    if draft.instances.setdefault(instance.name, instance) is not instance:
        draft.fault(instance.at, f"there are two instances named {instance.name}; rename one")
        return
    try:
        instance.module = module = _module(draft, instance.path)
    except InputError as error:
        draft.fault(instance.at, f"the module {instance.path[:200]} of {instance.name} {error}")
        return
    draft.copies += len(module.nodes) + module.copies
    draft.entries += module.entries
    check_variables(draft.source, len(draft.nodes) + draft.copies)
    if draft.entries > MAX_ENTRIES:
        raise LimitError(
            f"{draft.source.place(instance.at)}: with the instance {instance.name} the tables "
            f"pass the limit of {MAX_ENTRIES:,} entries; split the network"
        )


def _module(draft: Draft, typed: str) -> Draft:
    """A sound draft. Nothing is quoted from a file that is no network: it may be anyone's."""
    origin, path = draft.origin, os.path.join(draft.origin.folder, typed)
    if not os.path.isfile(path):
        folder, name = os.path.split(path.replace("\\", "/"))
        close = nearest(name, (each.name for each in Path(folder).glob("*") if each.is_file()))
        where = posixpath.dirname(typed.replace("\\", "/"))
        hint = (
            f"did you mean {posixpath.join(where, close[0])}?"
            if close
            else f"there is no file {path[:400]}"
        )
        raise InputError(f"is not there; {hint}")
    users = (*origin.users, origin.path) if origin.path else origin.users
    for number, user in enumerate(users):
        if os.path.exists(user) and os.path.samefile(user, path):
            names = " -> ".join(map(os.path.basename, [*users[number:], path]))
            raise InputError(f"holds an instance of itself: {names}; remove one")
    if len(users) > MAX_NESTING:
        raise LimitError(f"the modules of {users[0]} nest over {MAX_NESTING} deep, the limit")
    if (key := os.path.abspath(path)) not in origin.modules:
        inner = replace(origin, path=key, folder=os.path.dirname(path), users=users)
        source = Source.read(path if path != "-" else key, origin.encoding)
        origin.modules[key] = module = registry.read_draft(source, draft.first_parent, inner)
        parse_tables(module)
    module = origin.modules[key]
    if not (module.nodes or module.instances or module.refused):
        raise InputError("is no network file that bnet can read; run bnet check on it to see why")
    if module.slices:
        raise InputError("is dynamic, which a module cannot be")
    if faults := [each for each in module.faults if not each.message.endswith(NO_TABLE)]:
        at, message, _ = first_fault(faults)
        raise InputError(f"has a fault:\n{module.source.place(at)}: {message}")
    return module


def check_bindings(draft: Draft) -> None:
    """Once all instances are there: each binds roots, to variables with the same states."""
    for instance in draft.instances.values():
        for typed, actual in instance.bindings.items() if instance.module else ():
            draft.expect(actual, f"is bound to {instance.name}.{typed}", instance.at)
    for instance in draft.instances.values():
        if problem := next(_binding_problems(draft, instance), ""):
            draft.fault(instance.at, f"the instance {instance.name} {problem}")
    for name, node in draft.nodes.items():
        prefix, _, rest = name.partition(".")
        instance = draft.instances.get(prefix, Instance("", "", 0, {}))
        if instance.module and rest not in instance.bindings and instance.module.find(rest):
            draft.fault(node.at, f"{name} is also a variable of the instance {prefix}; rename one")


def _binding_problems(draft: Draft, instance: Instance) -> Iterator[str]:
    module = instance.module
    for name, typed in instance.bindings.items() if module else ():
        assert module
        root, actual = module.find(name), draft.find(typed)
        if root is None or not _is_root(module, name):
            roots = listing(each for each in module.nodes if _is_root(module, each))
            kind = "has parents" if root else "is not there"
            yield f"binds {name}, which {kind} in {instance.path}; its roots are {roots or 'none'}"
        elif actual and {*root.states} != {*actual.states}:
            own, other = (listing(each.states) or "(continuous)" for each in (root, actual))
            yield f"binds {name}, with the states {own}, to {typed}, with {other}; make them agree"
        elif actual and root.variable().scale and _numbers(root) != _numbers(actual):
            values = listing(root.variable().state_values or root.states)
            yield f"binds {name} to {typed}, which needs the same {VALUES}: {values}"


def _numbers(node: Declaration) -> Mapping[str, object]:
    return dict(zip(node.states, node.variable().scale.intervals, strict=True))


def _is_root(draft: Draft, name: str) -> bool:
    if name in draft.nodes:
        return name not in draft.families or not draft.families[name].parents
    prefix, _, rest = draft.aliases.get(name, name).partition(".")
    module = draft.instances[prefix].module
    return module is not None and _is_root(module, rest)


def flatten(draft: Draft) -> None:
    """Give a draft the variables of all its instances, unless its structure has a fault."""
    if not all(fault.table for fault in draft.faults):
        return
    copier = _Copier()
    for instance in draft.instances.values():
        variables = [*copier.copies(draft, instance, "", {})]
        draft.included += variables
        for each in (each for each in variables if isinstance(each.cpd, Absent)):
            draft.table_fault(each.name, instance.at, f"{each.name} {NO_TABLE}")


class _Copier:
    def __init__(self) -> None:
        self._own: dict[Draft, list[Variable]] = {}

    def copies(
        self, user: Draft, instance: Instance, prefix: str, bound: Mapping[str, Declaration]
    ) -> Iterator[Variable]:
        """An instance's variables. The user's own go by `prefix`, unless they are `bound`."""
        module, own = instance.module, f"{instance.name}."
        assert module
        inner = {name[len(own) :]: to for name, to in bound.items() if name.startswith(own)}
        for name, typed in instance.bindings.items():
            actual = user.find(typed)
            assert actual
            inner[name] = bound.get(actual.name) or replace(actual, name=prefix + actual.name)
        if module not in self._own:
            self._own[module] = [*own_variables(module)]
        for variable in self._own[module]:
            if variable.name not in inner:
                yield _copy(module, variable, prefix + own, inner)
        for nested in module.instances.values():
            yield from self.copies(module, nested, prefix + own, inner)


def _copy(module: Draft, old: Variable, prefix: str, bound: Mapping[str, Declaration]) -> Variable:
    """A variable under an instance's names. A bound parent may order its states another way."""
    parents = [bound[name].name if name in bound else prefix + name for name in old.parents]
    places, cpd = {name: place for place, name in enumerate(dict.fromkeys(parents))}, old.cpd
    if not bound.keys().isdisjoint(old.parents):
        before = module.families[old.name].parents
        after = [bound.get(each.name, each).states for each in before]
        if len(places) < len(parents) or after != [each.states for each in before]:
            orders = ([*map(a.states.index, b)] for a, b in zip(before, after, strict=True))
            cpd = cpd.renumbered([*map(Renumbering, map(places.__getitem__, parents), orders)])
    properties = [each for each in old.properties if each.key.lower() != "position"]
    extras = old.label, None, old.numbered, old.comments, properties
    return Variable(prefix + old.name, old.states, [*places], cpd, *extras)

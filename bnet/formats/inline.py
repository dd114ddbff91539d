"""Making a gate in Python, from its rule as BIF has it."""

from collections.abc import Sequence

from bnet.errors import check_type
from bnet.formats import bif
from bnet.formats.builder import raise_first
from bnet.formats.draft import Declaration, Draft
from bnet.formats.tables import parse_tables
from bnet.model.cpd import Absent
from bnet.model.variable import Variable
from bnet.source import Source
from bnet.text import quoted


def gate(name: str, states: Sequence[str], parents: Sequence[Variable], rule: str) -> Variable:
    """A variable defined as in a BIF file, by a rule such as "noisy-or Flu 0.8, leak 0.01"."""
    check_type("a rule", rule, str)
    check_type("the parents", parents, list, tuple)
    for parent in parents:
        check_type("each parent", parent, Variable)
    child = Variable(name, states, [each.name for each in parents], Absent((1, 1)))
    head = f"probability ( {', '.join(map(quoted, (name, *child.parents)))} ) {{"
    draft = Draft(Source("<rule>", f"{head}\n{rule.strip().removesuffix(';')};\n}}"), format="bif")
    for each in (*parents, child):
        values = [found for found in each.properties if found.gives_values]
        kind = "" if each.states else "continuous"
        draft.declare(
            Declaration(each.name, each.states, 0, "", None, each.numbered, [], values, kind)
        )
    draft.invalid.update(child.parents)  # they need no tables here
    for block in bif.SYNTAX.parse(draft)[:1]:
        bif.define(draft, block)
    parse_tables(draft)
    raise_first(draft, draft.faults)
    return Variable(name, states, child.parents, draft.cpds[name])

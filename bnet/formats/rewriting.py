"""The one output that may replace an input: a network in its own format, with nothing lost."""

import re
from collections import Counter
from collections.abc import Mapping

from bnet import formats
from bnet.errors import OverwriteError
from bnet.formats.builder import assemble, validate
from bnet.saving import descriptor, same_file
from bnet.source import FilePath

_TOKEN = re.compile(r"(?P<number>[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]{1,3})?)(?!\w)|\w+")


def protected(inputs: Mapping[str, str], path: FilePath, format: str) -> list[str]:
    """The inputs, given with their formats, that a network saved to `path` may not replace."""
    own = [name for name in inputs if inputs[name] == format and same_file(path, name)]
    if not own or descriptor(path) is not None:
        return list(inputs)
    if format != "bif":  # a network holds all that BIF can say
        _check_kept(path)
    return [name for name in inputs if name not in own]


def _check_kept(path: FilePath) -> None:
    """Refuse a file that has a word or a number which would not be written again."""
    from bnet.formats.manuscript import Manuscript

    draft = formats.read(path, first_parent="slowest")
    tables, text = validate(draft), ""
    if draft.format and all(fault.table for fault in draft.faults):
        text = Manuscript(assemble(draft, tables), draft.format, draft).text()
    written = Counter(map(_value, _TOKEN.finditer(text.replace("\\n", " "))))
    tokens = list(_TOKEN.finditer(draft.source.text.replace("\\n", "  ")))
    if lost := Counter(map(_value, tokens)) - written:
        token = min((t for t in tokens if _value(t) in lost), key=lambda t: written[_value(t)])
        raise OverwriteError(
            f"{draft.source.place(token.start())}: rewriting this file would lose "
            f"'{token[0][:40]}', and perhaps more; name another file"
        )


def _value(token: re.Match[str]) -> float | str:
    return float(token[0]) if token["number"] else token[0].casefold()

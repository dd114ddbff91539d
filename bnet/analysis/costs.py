"""A file of costs: what it takes to observe each variable."""

import json
import re
from collections.abc import Iterator

from bnet.errors import InputError
from bnet.model.network import Network
from bnet.source import FilePath, Source
from bnet.text import QUOTED, unquoted

_LINE = re.compile(rf'({QUOTED}|[^,;=\t]*[^,;=\s])\s*[,;=\s]\s*"?([^\s"]+)"?')
_NUMBER = re.compile(r"\+?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")


def read_costs(network: Network, path: FilePath, encoding: str = "utf-8") -> dict[str, float]:
    """A JSON object, or a variable and its cost on each line, below any title and header."""
    source = Source.read(path, encoding)
    is_json = source.text.lstrip().startswith("{")
    costs: dict[str, float] = {}
    for place, typed, cost in _from_json(source) if is_json else _from_lines(network, source):
        try:
            name = network.find(typed).name
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        if not _NUMBER.fullmatch(cost):
            raise InputError(f"{place}: {name} costs '{cost}'; write a number from 0 up, as in 2.5")
        if costs.setdefault(name, float(cost)) != float(cost):
            raise InputError(f"{place}: {name} has two costs; keep one")
    if not costs:
        raise InputError(f"{source.name} holds no cost; write one a line, as in 'R, 2.5'")
    return costs


def _from_json(source: Source) -> list[tuple[str, str, str]]:
    try:
        pairs = json.loads(source.text, object_pairs_hook=list, parse_int=str)
        return [(source.name, name, str(cost)) for name, cost in pairs]
    except (ValueError, RecursionError) as error:
        raise InputError(f"{source.name}: this is not valid JSON: {error}") from None


def _from_lines(network: Network, source: Source) -> Iterator[tuple[str, str, str]]:
    names = {name.casefold() for name in network.variables}
    begun = False
    for number, line in enumerate(source.text.split("\n"), 1):
        if not (line := line.strip().strip(",; \t")) or line.startswith("#"):
            continue
        match = _LINE.fullmatch(line)
        name, cost = (unquoted(match[1]), match[2]) if match else (line, "")
        first = unquoted(re.split(r"[,;=\t]", line)[0].strip())
        if begun := begun or first.casefold() in names or bool(_NUMBER.fullmatch(cost)):
            if not match:
                raise InputError(f"{source.name}:{number}: write a name and a cost, as in 'R, 2.5'")
            yield f"{source.name}:{number}", name, cost

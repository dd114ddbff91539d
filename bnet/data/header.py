"""From the names of columns to variables."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from difflib import get_close_matches
from fnmatch import fnmatchcase

from bnet import names
from bnet.data.cells import tidy
from bnet.errors import InputError
from bnet.model.network import Network
from bnet.names import Suggestions
from bnet.text import listing

LEFT_OUT = "left_out"  # a network's property: columns that it was not made of, though it had them
_ALIKE = 0.75  # one slip in a name of four letters
_COMPARISONS = 20_000  # of titles with names; in a wider table, only of those that sort alike
_NO_MISTAKE = re.compile(r"(?i)id|sequence|status|log10_evidence|.*_predicted|(P|sd)\(.*\)")


def variable_finder(network: Network) -> Callable[[str], str | None]:
    """A function from the title of a column to the variable that it names, if any."""
    spellings: dict[str, list[str]] = {}
    for name in network.variables:
        spellings.setdefault(name.casefold(), []).append(name)

    def find(title: str) -> str | None:
        typed = title if title in network else tidy(title)
        return names.match(typed, spellings.get(typed.casefold(), ()))

    return find


def column_named(typed: str, titles: Collection[str], otherwise: str = "") -> str:
    """The one column that a name stands for, in any letter case."""
    if (title := names.match(typed, titles) or names.match(tidy(typed), titles)) is None:
        hint = names.suggestion(typed, titles, "columns")
        raise InputError(f"there is no column '{typed}'{otherwise}; {hint}")
    return title


def columns_matching(typed: str, titles: Collection[str], otherwise: str = "") -> list[str]:
    """The same, or all that a name with `*` for any text stands for."""
    if "*" in typed and names.match(typed, titles) is None:
        pattern = typed.casefold().replace("[", "[[]").replace("?", "[?]")
        if found := [title for title in titles if fnmatchcase(title.casefold(), pattern)]:
            return found
    return [column_named(typed, titles, otherwise)]


def columns_named(texts: Iterable[str], titles: Collection[str]) -> list[str]:
    """The columns that an option names. Commas part the names, unless the whole is a title."""
    found: list[str] = []
    for text in texts:
        whole = names.match(tidy(text), titles) is not None
        for typed in [text] if whole else names.split(text):
            found += columns_matching(typed, titles)
    return [*dict.fromkeys(found)]


def find_columns(header: Sequence[str], wanted: Sequence[str]) -> set[int]:
    """The places of the columns that an option names."""
    titles = [tidy(title) for title in header]
    found = {*columns_named(wanted, dict.fromkeys(titles))}
    return {place for place, title in enumerate(titles) if title in found}


def match_columns(
    header: Sequence[str], network: Network, excused: Collection[int] = (), option: str = "--keep"
) -> dict[str, int]:
    """The place of each variable that has a column. Only `excused` columns may be near misses."""
    places: dict[str, int] = {}
    find = variable_finder(network)
    lookalikes = {_letters(each.label): each.name for each in network if each.label}
    lookalikes |= {_letters(name): name for name in network.variables}
    suggestions, reach = Suggestions(lookalikes), max(3, _COMPARISONS // max(len(header), 1))
    known = {name for p in network.properties if p.key == LEFT_OUT for name in names.split(p.value)}
    excused = {*excused, *(place for place, title in enumerate(header) if tidy(title) in known)}
    has_slices = any(name.endswith("[0]") for name in network.variables)
    for place, title in enumerate(header):
        if (name := find(title)) in places:
            raise InputError(
                f"columns {places[name] + 1} and {place + 1} both name {name}; remove one"
            )
        if name is not None:
            places[name] = place
        elif place not in excused and _letters(title) and not _NO_MISTAKE.fullmatch(tidy(title)):
            if hint := _time_hint(network, tidy(title), find) if has_slices or "[" in title else "":
                raise InputError(f"column '{tidy(title)}' names no variable; {hint}")
            near = suggestions.neighbours(_letters(title), reach)
            for close in get_close_matches(_letters(title)[:200], near, 1, _ALIKE):
                raise InputError(
                    f"column '{tidy(title)}' names no variable; did you mean {lookalikes[close]}? "
                    f"Rename the column, or if it is something else, name it with {option}"
                )
    if not places:
        raise InputError(
            f"no column names a variable; the columns are {listing(map(tidy, header))}, and the "
            f"variables are {listing(network.variables)}. If there is no header, name the "
            "columns with --columns A,B,..."
        )
    return places


def _time_hint(network: Network, title: str, find: Callable[[str], str | None]) -> str:
    """For a row for each step where one for each sequence is wanted, or the reverse."""
    if (found := re.fullmatch(r"(.+)\[[0-9]+\]", title)) and (name := find(found[1])):
        return f"this takes a row for each step and one column {name}, as 'sample --long' writes"
    hint = network.slice_hint(title)
    return hint + ". For a row for each step, use bnet track" * bool(hint and not found)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]+", "", tidy(name).casefold())

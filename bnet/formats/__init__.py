"""Network files. A reader for each format fills in a `Draft`, and one builder checks them all.

A format's modules are imported when a file needs them, so each costs the others nothing.
"""

import os
from importlib import import_module
from pathlib import Path
from typing import get_args

from bnet import names
from bnet.errors import InputError
from bnet.formats import catalogue
from bnet.formats.builder import build, build_structure
from bnet.formats.draft import Draft, FirstParent, UnreadableError
from bnet.network import Network
from bnet.source import RESOURCES, FilePath, Source


def load(
    path: FilePath, *, encoding: str = "utf-8", first_parent: FirstParent | None = None
) -> Network:
    """Read a network from a file, from standard input for `-`, or by a bundled network's name.

    `first_parent` settles the order of the rows where a file leaves it in doubt.
    """
    return build(read(path, encoding=encoding, first_parent=first_parent))


def load_structure(
    path: FilePath, *, encoding: str = "utf-8", first_parent: FirstParent | None = None
) -> Network:
    """Read a network for its variables and arcs. A table that is absent or wrong is uniform."""
    return build_structure(read(path, encoding=encoding, first_parent=first_parent))


def loads(text: str, *, first_parent: FirstParent | None = None) -> Network:
    """Read a network from the text of a file."""
    return build(_draft(Source.of("<text>", text.removeprefix("\ufeff")), first_parent))


def read(
    path: FilePath, *, encoding: str = "utf-8", first_parent: FirstParent | None = None
) -> Draft:
    """A file as it was written, faults and all."""
    path = locate(path)
    ours = Path(path).parent == RESOURCES / "nets"  # `encoding` is meant for the user's own files
    draft = _draft(Source.read(path, "utf-8" if ours else encoding), first_parent)
    draft.path = "" if path == "-" else os.path.abspath(path)
    return draft


def _draft(source: Source, first_parent: FirstParent | None) -> Draft:
    if first_parent not in (None, *get_args(FirstParent)):
        orders = ", ".join(get_args(FirstParent))
        raise InputError(f"the first parent's order is one of {orders}, not '{first_parent}'")
    draft = Draft(source, first_parent)
    try:
        draft.format = catalogue.recognise(source)
        import_module(f"bnet.formats.{draft.format}").read(draft)
    except UnreadableError as error:
        return Draft(source, faults=[error.fault])
    return draft


def save(network: Network | Draft, path: FilePath, *, to: str | None = None) -> list[str]:
    """Write a file, whole or not at all, and return notes on what its format could not hold.

    The format is `to`, or else that of the path's suffix, or else BIF. The path `-` is standard
    output. A draft, from `read`, is written with its numbers as they were typed. A file that the
    network came from is replaced only if it is in that format, and nothing in it is lost.
    """
    from bnet.formats.manuscript import Manuscript

    return Manuscript.of(network, catalogue.target(path, to)).save(path)


def bundled() -> dict[str, Path]:
    """The textbook networks that come with bnet, by name."""
    return {path.stem: path for path in sorted((RESOURCES / "nets").glob("*.bif"))}


def locate(path: FilePath) -> FilePath:
    """The file that a path means: itself if it exists, else the bundled network of that name."""
    if path == "-" or (os.path.exists(path) and not os.path.isdir(path)):
        return path
    networks, typed = bundled(), os.fspath(path)
    if typed in networks:
        return networks[typed]
    if os.path.isdir(path):
        raise InputError(f"{typed} is a folder; name a network file in it")
    folder, name = os.path.split(typed)
    beside = [each.name for each in Path(folder).glob("*") if each.is_file()]
    if close := names.nearest(name, beside):
        raise InputError(
            f"there is no file {typed}; did you mean {os.path.join(folder, close[0])}?"
        )
    raise InputError(f"there is no file {typed}; the bundled networks are {', '.join(networks)}")

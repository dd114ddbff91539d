"""Write a network in another format, or tidy a BIF file."""

import click

from bnet import formats
from bnet.cli.files import Files, reading_options, tell
from bnet.formats.builder import build
from bnet.formats.registry import WRITABLE, target
from bnet.formats.writer import Writer


@click.command("convert")
@click.argument("net")
@click.argument("out")
@click.option(
    "--to",
    type=click.Choice(WRITABLE, case_sensitive=False),
    metavar="FORMAT",
    help=f"One of {', '.join(WRITABLE)}. [default: by the suffix of OUT, or else bif]",
)
@reading_options
def command(net: str, out: str, to: str | None, files: Files) -> None:
    """Write the network NET to the file OUT, or to standard output for -.

    Digits, comments and properties stay as they were typed. Notes say what the format cannot hold,
    and which names had to change. BIF to BIF tidies the layout; OUT may be NET itself.

    \b
    Examples:
      bnet convert asia asia.xdsl
      bnet convert asia.xdsl asia.bif.gz
      bnet convert nets/rain.bif nets/rain.bif
      bnet convert asia - --to net
    """
    files.output(out, to := target(out, to))
    draft = files.read(net)
    tell(formats.write(Writer(build(draft), to, draft), out))

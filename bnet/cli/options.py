"""Options that several commands share, so that each has one name and one behaviour."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import wraps
from typing import Any, TypeAlias

import click

from bnet.budget import Budget, default_cap
from bnet.cli.files import Files, reading_options
from bnet.cli.render.output import FORMATS
from bnet.cli.render.progress import progress_bar
from bnet.errors import InputError
from bnet.graph.triangulation import HEURISTICS
from bnet.inference.exact import Engine
from bnet.model.network import Network
from bnet.model.question import Finding
from bnet.questions.files import read_evidence
from bnet.questions.reading import parse_findings, parse_names, parse_question

Command: TypeAlias = Callable[..., None]
Decorator: TypeAlias = Callable[[Command], Command]


class QuestionCommand(click.Command):
    """A command whose arguments may start with `-`, as `-w|h` does. It has long options only."""

    ignore_unknown_options = True

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        known = [name for each in self.get_params(ctx) for name in each.opts + each.secondary_opts]
        for word in args[: args.index("--")] if "--" in args else args:
            name = word.partition("=")[0]
            if name.startswith("--") and name not in known and not ctx.resilient_parsing:
                raise click.NoSuchOption(name, possibilities=known, ctx=ctx)
        return super().parse_args(ctx, args)


def _engine(ctx: click.Context, _: click.Parameter, size: str | None) -> Engine:
    cap = default_cap()
    if size is not None:
        match = re.fullmatch(r"([0-9]{1,18}(?:\.[0-9]*)?) *([KMGT]?)I?B?", size.upper())
        if not match or not float(match[1]):
            raise click.BadParameter("give a size such as 500M or 2G")
        cap = int(float(match[1]) * 1024 ** " KMGT".index(match[2] or " "))
    return Engine(Budget(cap, ctx.with_resource(progress_bar("Conditioning"))))


network_argument = click.argument("net")
format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(FORMATS, case_sensitive=False),
    default="table",
    help="How to print the result. [default: table]",
)
memory_option = click.option(
    "--max-memory",
    "engine",
    metavar="SIZE",
    callback=_engine,
    help="Cap the tables, as in 2G, and stay exact. [default: half of what the process may use]",
)
seed_option = click.option(
    "--seed", type=click.IntRange(0), metavar="N", help="Makes a random run repeatable."
)


def output_option(help: str, default: str | None = "-") -> Decorator:
    return click.option("-o", "--output", default=default, metavar="FILE", help=help)


def order_option(help: str, **settings: Any) -> Decorator:
    return click.option("--order", **{"metavar": "ORDER", **settings}, help=help)


def top_option(default: int | None, help: str, metavar: str = "N") -> Decorator:
    return click.option(
        "--top", type=click.IntRange(1), default=default, metavar=metavar, help=help
    )


def answer_options(command: Command) -> Command:
    """Pass the command an `output_format`, an `engine` and the run's `files`."""
    return format_option(memory_option(reading_options(command)))


def question_options(command: Command) -> Command:
    """As `answer_options`, and pass a `network` and a `question` for `net`, `text` and findings."""

    @wraps(command)
    def with_question(
        net: str,
        text: str,
        given: Sequence[str],
        evidence: Sequence[str],
        files: Files,
        **rest: Any,
    ) -> None:
        network = files.load(net)
        question = parse_question(network, text).given(findings(network, files, given, evidence))
        command(network=network, question=question, files=files, **rest)

    return findings_options(answer_options(with_question))


def findings_options(command: Callable[..., None]) -> Callable[..., None]:
    """Pass the command `given` and `evidence`, which `findings` reads."""
    given = click.option(
        "--given",
        metavar="FINDINGS",
        multiple=True,
        help="Findings, as after the bar of a question.",
    )
    evidence = click.option(
        "--evidence",
        metavar="FILE",
        multiple=True,
        help="Findings from a file: a JSON object, or findings as typed.",
    )
    return given(evidence(command))


def findings(
    network: Network, files: Files, given: Iterable[str], evidence: Iterable[str]
) -> list[Finding]:
    """All that `--given` and `--evidence` state."""
    found = [finding for text in given for finding in parse_findings(network, text)]
    for path in evidence:
        found += read_evidence(network, files.input(path), files.encoding)
    return found


def elimination_order(
    network: Network, files: Files, text: str | None
) -> tuple[tuple[str, ...], str | None]:
    """What `--order` says: the variables to eliminate first, or else a heuristic's name."""
    if not (text := files.inline(text or "")):
        return (), None
    if text not in network and text.lower() in HEURISTICS:
        return (), text.lower()
    try:
        order = parse_names(network, text)
    except InputError as error:
        hint = f"--order takes variables, or one of {', '.join(HEURISTICS)}"
        raise InputError(f"{error}\n{hint}") from None
    if len(set(order)) < len(order):
        twice = next(name for name in order if order.count(name) > 1)
        raise InputError(f"--order lists {twice} twice; keep one")
    return order, None

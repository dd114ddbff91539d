"""The command line: the only part of bnet that prints, and the one place that picks exit codes."""

import gc
import io
import os
import signal
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from bnet import __version__
from bnet.errors import BnetError, ImpossibleError, LimitError
from bnet.text import printable
from bnet.threads import defer_blas_threads

_FOLDER = Path(__file__).with_name("commands")
_COMMANDS = {
    "Ask": ["query", "map", "joint", "decide"],
    "Ask why": ["explain", "next", "sensitivity"],
    "Study the graph": ["info", "draw", "dsep", "jtree", "reorder"],
    "Work with cases": ["sample", "predict", "track", "learn"],
    "Look after a network": ["check", "convert", "test", "diff"],
}
NO, BAD_INPUT, IMPOSSIBLE, OVER_LIMIT = 1, 2, 3, 4
_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE


def note(message: str, label: str = "", colour: str | None = None) -> None:
    """Say something on standard error."""
    lines = [printable(line) for line in f"{label} {message}".strip().split("\n")]
    if sys.stderr.isatty():  # an indented line is an excerpt, which must stay above its caret
        from shutil import get_terminal_size
        from textwrap import TextWrapper

        wrapper = TextWrapper(
            get_terminal_size().columns, break_long_words=False, break_on_hyphens=False
        )
        lines = [line if line.startswith("  ") else wrapper.fill(line) for line in lines]
    text = "\n".join(lines)
    if label and not os.environ.get("NO_COLOR"):
        text = click.style(label, fg=colour, bold=True) + text.removeprefix(label)
    sys.stdout.flush()
    click.echo(text, err=True)


def complain(error: BnetError) -> int:
    """Report an error, and return the exit code that goes with it."""
    note(str(error), "Error:", "red")
    if isinstance(error, ImpossibleError):
        return IMPOSSIBLE
    return OVER_LIMIT if isinstance(error, LimitError) else BAD_INPUT


class _Commands(click.Group):
    """Each module of `commands/` is a command, imported only when it runs."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(name for names in _COMMANDS.values() for name in names)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in self.list_commands(ctx):
            for library in "numpy", "lark":  # deep in a chain of imports, they take longer
                import_module(library)
            command: click.Command = import_module(f"bnet.cli.commands.{cmd_name}").command
            return command
        if ctx.resilient_parsing:
            return None
        from bnet.names import suggestion

        hint = suggestion(cmd_name, self.list_commands(ctx), "commands")
        raise click.UsageError(printable(f"there is no command '{cmd_name}'; {hint}"), ctx)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        def summary(name: str) -> str:  # the module's first line, since an import would load NumPy
            return (_FOLDER / f"{name}.py").read_text("utf-8").partition("\n")[0].strip('"')

        width = max(map(len, self.list_commands(ctx)))
        for purpose, names in _COMMANDS.items():
            with formatter.section(purpose):
                formatter.write_dl([(name.ljust(width), summary(name)) for name in names])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            try:
                return super().invoke(ctx)
            finally:
                sys.stdout.flush()
        except BnetError as error:
            ctx.exit(complain(error))
        except MemoryError:
            ctx.exit(complain(LimitError("out of memory; try a smaller --max-memory")))
        except KeyboardInterrupt:
            note("Interrupted.")
            ctx.exit(_INTERRUPTED)
        except OSError as error:  # every file has its own message, so this is standard output
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            if isinstance(error, BrokenPipeError):
                ctx.exit(_PIPE_CLOSED)
            ctx.exit(complain(BnetError(f"input or output failed: {error}")))


@click.group("bnet", cls=_Commands)
@click.version_option(__version__, message="bnet %(version)s")
@click.help_option("-h", "--help")
def main() -> None:
    """Answer questions about Bayesian networks.

    \b
    Examples:
      bnet query asia "C | v,f,d"
      bnet info asia
      bnet query --help
    """


class _WithoutPandas:
    """pyarrow imports pandas wherever it finds it, which takes a quarter second to no purpose."""

    def find_spec(self, name: str, *_: Any, **__: Any) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name)


def run() -> None:
    """The entry point of a process that runs one command and ends."""
    gc.set_threshold(200_000, 50)  # a large network is many objects and hardly any garbage
    defer_blas_threads()
    sys.meta_path.insert(0, _WithoutPandas())
    for name, mode in [("stdin", "r"), ("stdout", "w"), ("stderr", "w")]:
        if getattr(sys, name) is None:  # the caller closed it
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    for name in ("SIGTERM", "SIGHUP"):  # leave by an exception, which removes temporary files
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
    if "_BNET_COMPLETE" in os.environ:  # a shell is asking what Tab should offer
        import_module("bnet.cli.completion").register()
    try:
        main(prog_name="bnet", windows_expand_args=False)  # "*" is a question, not a wildcard
    except SystemExit as end:
        # Taking every module and object apart would take a tenth of a short run.
        if isinstance(end.code, int) and not _must_wind_up():
            with suppress(OSError):
                sys.stdout.flush()
                sys.stderr.flush()
                os._exit(end.code)
        raise


def _must_wind_up() -> bool:
    """Whether workers or a profiler have something to do as the interpreter ends."""
    return bool(
        sys.gettrace() or sys.getprofile() or {"multiprocessing", "coverage"} & sys.modules.keys()
    )

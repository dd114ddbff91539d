"""What Tab offers: click's commands and options, and the names in the network on the line.

A parameter gets its completer here, by what its help calls it, so a command needs no code for this.
"""

import os
import re
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

import click
from click import shell_completion
from click.shell_completion import CompletionItem

from bnet.errors import BnetError
from bnet.text import printable, unquoted

if TYPE_CHECKING:
    from bnet.model.network import Network

Items: TypeAlias = "list[CompletionItem[Any]]"
Completer: TypeAlias = Callable[[click.Context, str], Items]

# A question that is still being typed has no parse tree, so only its end is looked at.
_QUOTED = r'"(?:[^"\\]|\\.)*'
_NAME = rf'{_QUOTED}"|\w[\w.-]*'
_STATE_AT_END = re.compile(
    rf'({_NAME})(?:\s*(?:!?=|≠)|\s+in\s*\{{(?:[^}}]*,)?)\s*({_QUOTED}|[^\s,|;(){{}}"]*)\Z'
)
_WEIGHT_AT_END = re.compile(rf"(?:likelihood|belief)\(\s*({_NAME})[^)]*,\s*([^\s,=)]*)\Z", re.I)
_NAME_AT_END = re.compile(rf'(?:{_QUOTED}"|[^"])*?({_QUOTED}|\w[\w.-]*|)\Z', re.DOTALL)


def files(ctx: click.Context, typed: str) -> Items:
    return [CompletionItem(typed, "file")]


def networks(ctx: click.Context, typed: str) -> Items:
    from bnet.formats import bundled

    names = [CompletionItem(name) for name in bundled() if name.startswith(typed)]
    return names + files(ctx, typed)


def variables(ctx: click.Context, typed: str) -> Items:
    """The variables that could end a question or a list."""
    from bnet.model.question import variable_text

    network, match = _network(ctx), _NAME_AT_END.match(typed)
    if not network or not match:
        return []
    return _endings(typed, match[1], ((variable_text(v.name), v.label) for v in network))


def terms(ctx: click.Context, typed: str) -> Items:
    """States where a question calls for one, and otherwise variables."""
    from bnet.model.question import state_text

    match = _WEIGHT_AT_END.search(typed) or _STATE_AT_END.search(typed)
    if not match:
        return variables(ctx, typed)
    network = _network(ctx)
    states = network.find(unquoted(match[1])).states if network else ()
    return _endings(typed, match[2], ((state_text(state), "") for state in states))


_COMPLETERS: dict[str, Completer] = {
    **dict.fromkeys(["NET", "NETS", "OLD"], networks),
    **dict.fromkeys(["QUESTION", "FINDINGS", "ASSIGNMENT"], terms),
    **dict.fromkeys(["VARIABLE", "VARIABLES", "ORDER", "X"], variables),
    **dict.fromkeys(["FILE", "OUT", "CASES"], files),
}


def _endings(typed: str, part: str, names: Iterable[tuple[str, str]]) -> Items:
    """`typed` with its last `part` completed: in the same letter case, or failing that in any."""
    head, wanted = typed.removesuffix(part), part.lstrip('"')
    fits = [
        (name, label)
        for name, label in names
        if name.isprintable() and name.lstrip('"').casefold().startswith(wanted.casefold())
    ]
    exact = [(name, label) for name, label in fits if name.lstrip('"').startswith(wanted)]
    items = [
        CompletionItem(head + name, help=printable(label), unfinished=True)
        for name, label in exact or fits
    ]
    if len(items) == 1:  # after a sole match a shell would close the quote, and end the question
        items.append(CompletionItem(f"{items[0].value},", help=items[0].help, spare=True))
    return items


def _network(ctx: click.Context) -> "Network | None":
    """The first network named on the line, unless reading it would drain a pipe."""
    from bnet import formats

    for param in ctx.command.params:
        # While an option still lacks its value, click leaves the arguments in `args`.
        value = ctx.params.get(param.name or "") or (isinstance(param, click.Argument) and ctx.args)
        if value and _completer(param) is networks:
            path = formats.locate(os.path.expanduser(value if isinstance(value, str) else value[0]))
            if path != "-" and os.path.isfile(path):
                return formats.load(path, encoding=getattr(ctx.obj, "encoding", "") or "utf-8")
    return None


def _completer(param: click.Parameter) -> Completer | None:
    word = re.search(r"\w+", param.metavar or (param.name or "").upper())
    return _COMPLETERS.get(word[0]) if word and param.type is click.STRING else None


def _quietly(completer: Completer, ctx: click.Context, typed: str) -> Items:
    """Tab is no time for an error message."""
    try:
        return completer(ctx, typed)
    except BnetError:
        return []


class _Shell(shell_completion.ShellComplete):
    def get_completions(self, args: list[str], incomplete: str) -> Items:
        ctx = click.Context(self.cli, resilient_parsing=True)
        if args and isinstance(self.cli, click.Group):
            command = self.cli.get_command(ctx, args[0])
            for param in command.params if command else ():
                if completer := _completer(param):
                    vars(param)["shell_complete"] = partial(_quietly, completer)
        return super().get_completions(args, incomplete)


class _Zsh(_Shell, shell_completion.ZshComplete):
    pass


class _Fish(_Shell, shell_completion.FishComplete):
    # A completion may hold commas of its own.
    source_template = shell_completion.FishComplete.source_template.replace(
        'split ","', 'split --max 1 -- ","'
    )


class _Bash(_Shell, shell_completion.BashComplete):
    """Bash cuts words at = and at quotes, and quotes nothing that it inserts.

    So this script sends the whole line, and gets back what is to replace the last piece, `$2`.
    """

    source_template = """\
%(complete_func)s() {
    local line=${COMP_LINE:0:COMP_POINT} reply
    local before=${line%%"$2"}
    [[ -z $2 && $line == *' ' ]] && line+="''"
    COMPREPLY=()
    while IFS= read -r reply; do
        case $reply in
            plain,*) COMPREPLY+=("${reply#*,}") ;;
            unfinished,*) COMPREPLY+=("${reply#*,}"); compopt -o nospace ;;
            file,*) compopt -o default
                if (( ${#COMPREPLY[@]} )); then
                    compopt -o filenames
                    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$2")
                fi ;;
        esac
    done < <(env COMP_WORDS="$line" COMP_CWORD=-1 COMP_BEFORE="$before" COMP_PIECE="$2" \\
        %(complete_var)s=bash_complete "$1")
}
complete -o nosort -F %(complete_func)s %(prog_name)s
"""

    def complete(self) -> str:
        if (piece := os.environ.get("COMP_PIECE")) is None:
            return super().complete()
        args, typed = self.get_completion_args()
        items = self.get_completions(args, typed)
        if typed.startswith("--") and "=" in typed:  # click completes what follows --option=
            typed = typed.partition("=")[2]
        quote = os.environ["COMP_BEFORE"][-1:]
        lines = []
        for item in items:
            if item.spare and quote not in ("'", '"'):
                continue
            kept = len(os.path.commonprefix([typed, item.value]))  # noqa: RUF071 (not paths)
            start = piece[: len(piece) - (len(typed) - kept)]
            kind = "unfinished" if item.unfinished else item.type
            lines.append(f"{kind},{start}{_escaped(item.value[kept:], quote)}")
        return "\n".join(lines)


def _escaped(text: str, quote: str) -> str:
    """Text that bash takes literally, inside that quote or outside any."""
    if quote == "'":
        return text.replace("'", r"'\''")
    if quote == '"':
        return re.sub(r'["$`\\]', r"\\\g<0>", text).replace("!", r'"\!"')
    return re.sub(r"[^\w,.=+/:@%-]", r"\\\g<0>", text)


def register() -> None:
    """Put these shells in the place of click's own."""
    for shell in (_Bash, _Zsh, _Fish):
        shell_completion.add_completion_class(shell)

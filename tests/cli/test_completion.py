"""What Tab offers."""

import shlex
import subprocess

import pytest
from click import shell_completion

from bnet.cli import completion, main
from tests.expectations.test_expectations import one_variable
from tests.manual import shell

ODD = one_variable("Age group", dict.fromkeys(["<5", "$(x)`y`!", "it's", "\x1b[1m"], 0.25))


@pytest.fixture
def shells():
    completion.register()
    return lambda name: shell_completion.get_completion_class(name)(main, {}, "bnet", "_")


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("que", ["query"]),
        ("query asia --met", ["--method"]),
        ("query asia C --method jt", ["jtree"]),
        ("query a", ["afternoon", "asia", "<file>"]),
        ("diff asia ic", ["icy", "<file>"]),
        ("test ne", ["<file>"]),
        ("query icy ''", ["E", "W", "H"]),
        ("query road 'P(Sicht | wet'", ["P(Sicht | Wetter"]),
        ("query road 'Sicht | ¬U'", ["Sicht | ¬Unfälle"]),
        ("query road 'Sicht | do(Wetter = R'", ["Sicht | do(Wetter = Regen"]),
        ("query road 'Wetter in {klar, S'", ["Wetter in {klar, Schnee"]),
        ("query road 'Wetter in {klar}, T'", ["Wetter in {klar}, Tageszeit"]),
        ("query icy 'W | belief(H, yes=0.2, n'", ["W | belief(H, yes=0.2, no"]),
        ("query road --given Sicht!=", ["Sicht!=gut", "Sicht!=schlecht"]),
        ("jtree road --order Wetter,S", ["Wetter,Sicht", "Wetter,Straße"]),
        ("dsep road 'Sicht ; K'", ["Sicht ; Konzentration"]),
        ("diff road road --question K", ["Konzentration"]),
        ("query road --format json Sicht --order K", ["Konzentration"]),
        ("query road Nothing=", []),
        ("query missing.bif A", []),
        ("query - A", []),
    ],
)
def test_offers(shells, line, offered):
    *args, typed = shlex.split(line)
    items = [item for item in shells("zsh").get_completions(args, typed) if not item.spare]
    assert [item.value if item.type == "plain" else "<file>" for item in items] == offered


@pytest.mark.parametrize("quote", ["", "'", '"'])
def test_what_bash_inserts_stays_text(shells, write, monkeypatch, quote):
    before = f"bnet query {write(ODD)} '\"Age group\"'={quote}"
    environment = {"WORDS": before, "BEFORE": before, "PIECE": "", "CWORD": "-1"}
    for name, value in environment.items():
        monkeypatch.setenv(f"COMP_{name}", value)
    replies = [line.partition(",")[2] for line in shells("bash").complete().splitlines()]
    words = " ".join(f"{quote}{reply}{quote}" for reply in replies)
    read = subprocess.check_output(["bash", "-c", f"printf '%s\\n' {words}"], text=True)
    assert read.splitlines() == ["<5", '"$(x)`y`!"', "it's"]


def test_the_script_for_bash(tmp_path):
    script = """
        eval "$(_BNET_COMPLETE=bash_source bnet 2>/dev/null)"
        COMP_LINE='bnet query road Sicht --given Wetter=R --steps' COMP_POINT=38
        _bnet_completion bnet R 2>/dev/null
        echo "${COMPREPLY[@]}"
        COMP_LINE='bnet query road "Sicht | W' COMP_POINT=26
        _bnet_completion bnet 'Sicht | W' 2>/dev/null
        printf '%s\\n' "${COMPREPLY[@]}"
    """
    assert shell(script, tmp_path).stdout == "Regen\nSicht | Wetter\nSicht | Wetter,\n"

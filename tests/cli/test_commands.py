"""The contract of the command line: formats, exit codes, and text that stays text."""

import csv
import os
import re
import subprocess
import sys

import pytest

import bnet
from bnet.cli.render import figures, progress
from tests import oracle

HOSTILE = r"""variable "[bold]x[/]" { type discrete { "=1+1", "ESC[31m" }; property label = "<b>"; }
probability ("[bold]x[/]") { table 1e-7 0.9999999; }""".replace("ESC", "\x1b")


def process(*args, **options):
    return subprocess.run([sys.executable, *args], capture_output=True, text=True, **options)


@pytest.mark.parametrize("flag", ["--help", "--version"])
def test_help_and_version_load_no_heavy_library(flag):
    done = process("-X", "importtime", "-m", "bnet", flag)
    assert done.returncode == 0
    assert not {"numpy", "lark", "rich"} & set(done.stderr.split())


def test_the_library_loads_neither_click_nor_rich():
    done = process("-X", "importtime", "-c", "import bnet; bnet.query(bnet.load('asia'), 'C')")
    assert done.returncode == 0
    assert not {"click", "rich", "pyarrow"} & set(done.stderr.split())


def test_a_closed_pipe_ends_quietly(write):
    path = write(bnet.dumps(oracle.chain(3000)))
    command = [sys.executable, "-m", "bnet", "query", path, "*"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        child.stdout.close()
        assert (child.stderr.read(), child.wait()) == (b"", 141)


def test_closed_streams_give_no_traceback():
    script = '"$0" -m bnet query asia C >&- && "$0" -m bnet query - C <&-'
    done = subprocess.run(["sh", "-c", script, sys.executable], capture_output=True, text=True)
    assert (done.returncode, "declares no variable" in done.stderr) == (2, True)


def test_an_ascii_locale_gets_ascii():
    done = process(
        "-m", "bnet", "query", "road", "*", env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert (done.returncode, done.stdout.isascii()) == (0, True)
    assert len({len(line) for line in done.stdout.splitlines()[1:]}) == 1


@pytest.mark.parametrize(
    ("args", "code", "words"),
    [
        (["query", "asia", "C | t,-a"], 3, "T=yes, A=no"),
        (["query", "asia", "C", "--format", "value"], 2, "'C=yes'"),
        (["query", "asia", "C", "--formt", "json"], 2, "--format"),
        (["query", "asia", "C", "--max-memory", "lots"], 2, "500M"),
        (["query", "asia", "*", "--max-memory", "10"], 4, "larger --max-memory"),
        (["query", "asia"], 2, "ask a question"),
        (["query", "nowhere.bif", "C"], 2, "bundled networks are afternoon, asia"),
        (["query", "asia", "C", "--evidence", "nowhere"], 2, "cannot read nowhere"),
        (["query", "asia", "C", "--evidence", "-"], 2, "holds no finding"),
        (["query", sys.executable, "C"], 2, "it is binary"),
        (["query", "asia", "C", "--encoding", "klingon"], 2, "unknown encoding"),
        (["qeury"], 2, "did you mean query"),
        (["joint", "asia", "c | d"], 2, "bnet query"),
        (["dsep", "asia", "V", "D", "T"], 2, "put ';'"),
        (["dsep", "asia", "V", "--separator"], 2, "two sides"),
        (["jtree", "asia", "--order", "V,V"], 2, "twice"),
        (["jtree", "asia", "--order", "minfill"], 2, "min-fill"),
        (["jtree", "--order"], 2, "NET"),
    ],
)
def test_an_error_has_its_code_and_says_what_to_try(cli, args, code, words):
    outcome = cli(*args)
    assert (outcome.code, outcome.out) == (code, "")
    assert words in outcome.err


@pytest.mark.parametrize("output_format", ["table", "json", "csv", "value"])
@pytest.mark.parametrize(
    "args",
    [
        ["query", "asia", "c | d"],
        ["joint", "rain", "G,S,L,K,R"],
        ["dsep", "asia", "V;F"],
        ["dsep", "asia", "V;D", "--separator"],
        ["dsep", "asia", "V"],
        ["jtree", "afternoon"],
    ],
)
def test_every_format(cli, args, output_format):
    outcome = cli(*args, "--format", output_format)
    assert (outcome.code, outcome.err) == (0, "")
    assert outcome.out.strip()


def test_each_of_several_questions_has_its_line(cli, write):
    questions = write("# a sheet\r\nc | t,-a\r\n\r\nc | r\r\n", "questions.txt")
    outcome = cli("query", "asia", "D", "--questions", questions, "--format", "json")
    assert outcome.code == 3
    assert [[*line][-1] for line in outcome.lines] == ["marginals", "error", "log10"]


def test_a_bad_line_of_a_file_is_placed_before_anything_is_answered(cli, write):
    outcome = cli("query", "asia", "--questions", write("C\n\nC | q\n", "questions.txt"))
    assert (outcome.code, outcome.out) == (2, "")
    assert "questions.txt:3: there is no variable 'q'" in outcome.err


@pytest.mark.parametrize(
    "text", ['{"V": "yes", "f": true, "D": "YES", "B": null}', "V, F\n# and\nd,"]
)
def test_evidence_files(cli, text):
    outcome = cli("query", "asia", "c", "--evidence", "-", "--format", "value", stdin=text)
    assert float(outcome.out) == pytest.approx(0.145519077196)


def test_a_network_from_standard_input(cli):
    outcome = cli("query", "-", "x1", "--format", "value", stdin=bnet.dumps(oracle.chain(2)))
    assert float(outcome.out) == pytest.approx(0.55)


def test_dsep_expectations_and_separators(cli):
    assert cli("dsep", "burglary", "T", "R", "--given", "L", "--expect", "connected").code == 0
    assert cli("dsep", "burglary", "T", "R", "--expect", "connected").code == 1
    assert cli("dsep", "burglary", "T;A", "--separator").code == 1
    assert cli("dsep", "burglary", "N | T", "--format", "value").out == "R,A,L\n"


def test_a_bare_order_is_one_that_order_takes_back(cli, write):
    order = cli("jtree", "asia", "--order").out
    assert cli("jtree", "--order", "asia").out == order
    assert (
        cli("jtree", "asia", "--order", f"@{write(order, 'order')}").out == cli("jtree", "asia").out
    )


def test_a_disconnected_network_is_a_forest(cli):
    assert "forest of 3 trees" in cli("jtree", "afternoon").out


def test_names_stay_text(cli, write):
    path = write(HOSTILE)
    table = cli("query", path, "*").out
    assert all(
        text in table for text in ["[bold]x[/]", "<b>", r"\x1b[31m", "1.000e-7", "0.9999999"]
    )
    rows = list(csv.DictReader(cli("query", path, "*", "--format", "csv").out.splitlines()))
    assert [row["state"] for row in rows] == ["'=1+1", r"\x1b[31m"]
    assert "\x1b" not in cli("query", path, '"[bold]x[/]"=q').err


@pytest.mark.parametrize("columns", [20, 40, 60, 80])
def test_a_narrow_terminal_cuts_nothing(cli, columns):
    out = cli("query", "road", "*", COLUMNS=str(columns), FORCE_COLOR="1", NO_COLOR="1").out
    assert all(word in out for word in ["Konzentration", "Dämmerung", "0.5500", "concentration"])
    assert max(map(len, out.splitlines())) <= max(columns, 26)


@pytest.mark.parametrize(
    ("p", "log10", "shown"),
    [
        (0.0, None, "0"),
        (1.0, 0.0, "1"),
        (0.14552, None, "0.1455"),
        (0.99999, None, "0.99999"),
        (1 - 1e-15, None, ">0.9999999999"),
        (9.99999e-6, None, "1.000e-5"),
        (0.0, -359.5, "3.162e-360"),
        (None, None, "undefined"),
    ],
)
def test_a_figure_never_misleads(p, log10, shown):
    assert figures.probability(p, log10) == shown


def test_a_state_is_not_shown_as_certain_while_another_is_possible():
    assert figures.distribution([1.0, 1e-30]) == [">0.9999999999", "1.000e-30"]


@pytest.mark.parametrize("form", ["json", "value", "table"])
def test_piped_questions_are_answered_as_they_arrive(form):
    command = [sys.executable, "-m", "bnet", "query", "asia", "--questions", "-", "--format", form]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    buffered = {key: value for key, value in os.environ.items() if key != "PYTHONUNBUFFERED"}
    with subprocess.Popen(command, **pipes, text=True, encoding="utf-8", env=buffered) as process:
        for line, answer in (
            ("d", "0.43"),
            ("# why\nnope", "no answer|undefined|error"),
            ("t|v", "0.0[45]"),
        ):
            print(line, file=process.stdin, flush=True)
            assert re.search(answer, next(filter(str.strip, process.stdout)))
        _, errors = process.communicate("c | t, -a")
    assert process.returncode == 3
    assert "<stdin>:3: there is no variable 'nope'" in errors


def test_a_piped_question_with_no_one_value_keeps_its_line(cli):
    outcome = cli("query", "asia", "--questions", "-", "--format", "value", stdin="D\r\nv\r\n")
    assert (outcome.code, outcome.out[:14]) == (2, "undefined\n0.01")
    outcome = cli(
        "query", "casino", "--questions", "-", "--format", "json", stdin="Die[0]\nDie[30]"
    )
    assert [[*each["marginals"]] for each in outcome.lines] == [["Die[0]"], ["Die[30]"]]


def test_a_long_run_says_what_it_expects_when_piped(monkeypatch, capsys):
    clock = iter([0, 3, 4, 5, 6, 7])
    monkeypatch.setattr(progress.time, "monotonic", lambda: next(clock, 7))
    with progress.progress_bar("Work") as update:
        for done in range(3):
            update(done, 31)
    assert capsys.readouterr().err == "Note: this should take about 30 seconds more.\n"

"""`track`, and what the other commands make of a dynamic network."""

import csv
import json
import shlex
import subprocess
import sys

import numpy as np
import pytest

import bnet
from bnet.data import files
from tests.dynamics import drawn
from tests.shared import ROOT

WORLD = (ROOT / "nets" / "umbrella-world.bif").read_text()
DAYS = ROOT / "nets" / "umbrella-world.csv"
SMOOTHED = [0.8673, 0.8204, 0.3075, 0.8204, 0.8673]


def rows(outcome):
    return list(csv.DictReader(outcome.out.splitlines()))


def rain(outcome):
    return [row["P(Rain=yes)"] and round(float(row["P(Rain=yes)"]), 4) for row in rows(outcome)]


def track(cli, text, *options, net="umbrella-world"):
    return cli("track", net, "-", "--target", "Rain", *options, stdin=text)


@pytest.mark.parametrize(
    "text",
    [
        "Umbrella\nyes\nyes\nno\nyes\nyes",
        "\ufeffA log\r\n\r\nday;UMBRELLA\r\n1;Yes\r\n2;YES\r\n3;no\r\n4; yes\r\n5;yes\r\n\r\n",
    ],
)
def test_a_file_as_people_save_it(text, cli):
    assert rain(track(cli, text)) == SMOOTHED
    assert rain(track(cli, text, "--filter")) == [0.8182, 0.8834, 0.1907, 0.7308, 0.8673]


@pytest.mark.parametrize("mode", ["--smooth", "--filter", "--path"])
def test_sequences_and_rows_ahead_do_not_depend_on_the_blocks(mode, monkeypatch):
    network = bnet.load("casino")
    codes = drawn(network, 1, 60, missing=0.2)
    table = {
        "game": [*"aaab" + "c" * 30 + "d" * 26],
        "Roll": [None if x < 0 else x + 1 for x in codes["Roll"]],
    }
    tracker = bnet.Tracker(network, "Die", mode=mode[2:], ahead=2, by="game")
    whole = tracker(table).to_pandas()
    monkeypatch.setattr(files, "_MOST_ROWS", 4)
    parts = tracker(table).to_pandas()
    assert "".join(whole["game"]) == "aaaaabbb" + "c" * 32 + "d" * 28
    assert whole["Die_predicted"].tolist() == parts["Die_predicted"].tolist()
    assert np.allclose(whole.select_dtypes(float), parts.select_dtypes(float))


def test_each_line_of_a_pipe_is_answered_before_the_next_is_sent():
    command = [
        sys.executable,
        "-m",
        "bnet",
        "track",
        "umbrella-world",
        "-",
        "--target",
        "Rain",
        "--filter",
    ]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, text=True, **pipes) as process:
        answers = []
        for line in "day,Umbrella", "1,yes", "2,yes", "3,":
            print(line, file=process.stdin, flush=True)
            answers.append(process.stdout.readline().split(",")[2][:6])
        process.communicate()
    assert (answers, process.returncode) == (["P(Rain", "0.8181", "0.8833", "0.6533"], 0)


def test_a_bad_row_keeps_its_place_in_time(cli):
    outcome, blank = (track(cli, f"day,Umbrella\n1,yes\n2,{x}\n3,no\n") for x in ("maybe", ""))
    assert (outcome.code, rain(outcome)[1], rain(outcome)[::2]) == (1, "", rain(blank)[::2])
    assert "row 2: Umbrella has no state 'maybe'" in outcome.err


def test_impossible_findings_name_their_row_and_spare_the_other_sequences(cli, write, tmp_path):
    net = write(
        WORLD.replace("0.7, 0.3", "1, 0").replace("0.9, 0.1", "1, 0").replace("0.2, 0.8", "0, 1")
    )
    text, summary = (
        "sequence,Umbrella\n1,yes\n2,no\n2,yes\n2,no\n2,yes\n",
        tmp_path / "summary.json",
    )
    outcome = track(cli, text, "--summary", summary, net=net)
    assert (outcome.code, [row["status"] for row in rows(outcome)]) == (
        3,
        ["ok"] + ["impossible"] * 4,
    )
    assert "impossible at row 4, which is slice 2" in outcome.err
    assert json.loads(summary.read_text())["impossible_from"] == [{"row": 4, "slice": 2}]


@pytest.mark.parametrize("mode", ["--smooth", "--filter", "--path"])
def test_a_table_of_no_rows_has_its_header(mode, cli):
    outcome = track(cli, "Umbrella\n", mode, "--ahead", 1)
    assert (outcome.code, outcome.out[:15], outcome.out.count("\n")) == (0, "Rain_predicted,", 1)


def test_the_steps_have_the_book_s_messages(cli):
    words = "track", "umbrella-world", DAYS, "--target", "Rain", "--steps"
    steps = cli(*words, "--format", "json").json["steps"]
    viterbi = [0.8182, 0.1818, 0.5155, 0.0491, 0.0361, 0.1237, 0.0334, 0.0173, 0.0210, 0.0024]
    assert [round(each["viterbi"], 4) for each in steps] == viterbi
    assert [round(each["smoothed"], 4) for each in steps[::2]] == SMOOTHED
    assert [each["backward"] for each in steps[6:]] == pytest.approx([0.69, 0.41, 1, 1])
    assert [each["on_path"] for each in steps[::2]] == [True, True, False, True, True]
    assert "Backward" not in cli(*words, "--path").out


@pytest.mark.parametrize(
    "line",
    [
        "query NET 'Rain[3] | Umbrella[0..2]=yes' 'P(rain[1]) / P(rain[2] | do(-rain[1]))'",
        "query NET '* | umbrella[3]' --method lw --seed 1",
        "query NET 'Rain[1]' --evidence seen.json",
        "map NET 'Rain[0..3] | umbrella[0..1]'",
        "joint NET 'rain[0..3]'",
        "dsep NET 'Rain[0] ; Umbrella[2..3] | Rain[1]'",
        "explain NET 'rain[3] | umbrella[0..3]'",
        "next NET 'Rain[3]'",
        "sensitivity NET 'rain[3] | umbrella[1]'",
        "jtree NET --slices 4",
        "draw NET --around 'Rain[2]' --given 'umbrella[3]'",
        "sample NET --slices 4 --seed 1",
        "predict NET wide.csv --target 'Rain[1]'",
        "reorder NET --order 'Rain[3]'",
    ],
)
def test_a_command_takes_the_network_as_unrolled(line, cli, write, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    write('{"Umbrella[2..3]": "yes"}', "seen.json")
    write("Umbrella[0],Umbrella[3]\nyes,no\n", "wide.csv")
    cli("convert", "umbrella-world", "plain.bif", "--slices", 4)
    dynamic, plain = (
        cli(*shlex.split(line.replace("NET", x))) for x in ("umbrella-world", "plain.bif")
    )
    assert (dynamic.code, dynamic.out) == (0, plain.out)


def test_a_variable_may_be_called_e_or_p():
    network = bnet.loads(WORLD.replace("Rain", "P").replace("Umbrella", "E"))
    assert float(bnet.query(network, "P[1]=yes | E[0..1]=yes")) == pytest.approx(0.8834, abs=5e-5)
    assert float(bnet.query(network, "2 * P(p[0] | e[0])")) == pytest.approx(18 / 11)


def test_a_slice_that_is_not_there_is_named(cli):
    assert (
        "slices are Rain[0] to Rain[2]"
        in cli("query", "umbrella-world", "Rain[3]", "--slices", 3).err
    )
    assert "unrolled to 2 slices" in cli("query", "umbrella-world", "*").err
    assert "needs a dynamic network" in cli("track", "asia", DAYS, "--target", "C").err


def test_the_drawing_is_the_template(cli):
    edges = cli("draw", "casino", "--format", "csv").out.splitlines()[1:]
    assert edges == ["Die[t-1],Die[t],delayed", "Die[t],Roll[t],plain"]
    assert "style=dashed" in cli("draw", "casino", "--format", "dot").out


def test_diff_sees_a_table_for_a_late_slice(cli, write):
    late = write(WORLD + "probability (Umbrella[9]) { table 1, 0; }")
    assert "Rain[9] → Umbrella[9]" in cli("diff", "umbrella-world", late).out
    assert cli("diff", "umbrella-world", write(WORLD)).code == 0


def test_diff_sees_another_horizon(cli, write):
    text = WORLD + "probability (Rain[5]) { table 1, 0; } utility (U | Rain[last]) { table 1, 0; }"
    old, new = (
        write(text.replace("world {", f"world {{ property slices = {n};"), f"{n}.bif")
        for n in (4, 6)
    )
    found = cli("diff", old, new, "--format", "json").json
    assert (found["same"], found["rules"]) == (
        False,
        [{"variable": "", "old": "slices = 4", "new": "slices = 6"}],
    )
    assert found["meu"] == pytest.approx({"old": 0.5, "new": 1})


def test_a_series_is_forecast_from_its_own_column(cli):
    words = "track", "umbrella-world", "-", "--target", "Umbrella", "--ahead", 1
    found = [
        float(x["P(Umbrella=yes)"]) for x in rows(cli(*words, "--fill", stdin="Umbrella\nyes\n"))
    ]
    assert found == pytest.approx([1, 0.6391], abs=5e-5)
    assert "--fill" in cli(*words, stdin="Umbrella\nyes\n").err


def test_doubtful_tables_are_refused_or_remarked_on(cli, write):
    assert "sort by it" in track(cli, "id,Umbrella\na,yes\nb,no\na,no\n", "--by", "id").err
    assert track(cli, "a,b,Umbrella\n1,1,yes\n", "--by", "a", "--by", "b").code == 2
    end = "variable End { type discrete { a, b }; }"
    end += "probability (End | Rain[last]) { table 1, 0, 0, 1; }"
    assert (
        "End depends on the last slice"
        in track(cli, "Umbrella,End\nyes,a\n", net=write(WORLD + end)).err
    )
    assert "use bnet track" in cli("predict", "umbrella-world", DAYS, "--target", "Rain[0]").err


def test_decisions_repeat_too(cli, write):
    text = """variable H[t] { type discrete { ill, well }; }
        variable T[t] { type discrete { yes, no }; }
        variable Treat[t] { type discrete { yes, no }; } probability (H[0]) { table 0.1, 0.9; }
        probability (T[t] | H[t]) { (ill) 0.8, 0.2; (well) 0.1, 0.9; } decision (Treat[t] | T[t]) {}
        probability (H[t] | H[t-1], Treat[t-1]) { table 0.5, 0.9, 0.1, 0.2, 0.5, 0.1, 0.9, 0.8; }
        utility (Cost[t] | Treat[t]) { table -100, 0; }
        utility (Price | H[last]) { table 300, 1000; }"""
    found = cli("decide", write(text), "--slices", 4, "--format", "json").json
    assert found["meu"] == pytest.approx(729.225)  # the pigs
    first = rows(cli("sample", write(text), "--slices", 4, "--long", "-n", 1))
    assert [*first[0]] == ["sequence", "H", "T", "Treat", "Cost"]
    assert (len(first), first[3]["Treat"], first[3]["Cost"]) == (4, "no", "0")


@pytest.mark.parametrize(("count", "slices"), [(200, 100), (2, 10_000)])
def test_sampled_sequences_have_the_network_s_frequencies(count, slices):
    text = WORLD.replace("Umbrella[t] | Rain[t]", "Umbrella[t] | Rain[t-2]")
    text += "probability (Umbrella[0]) { table 1, 0; } probability (Umbrella[1]) { table 0, 1; }"
    codes = {n: x.reshape(count, slices) for n, x in drawn(bnet.loads(text), count, slices).items()}
    assert (codes["sequence"] == np.arange(count)[:, None]).all()
    assert (codes["Umbrella"][:, :2] == [0, 1]).all()
    assert (codes["Rain"][:, 1:] == codes["Rain"][:, :-1]).mean() == pytest.approx(0.7, abs=0.015)
    assert codes["Umbrella"][:, 2:][codes["Rain"][:, :-2] == 1].mean() == pytest.approx(
        0.8, abs=0.015
    )


def test_the_working_gives_the_probability_of_the_best_path(cli, write):
    days = write("Umbrella\nyes\nno\n", "days.csv")
    out = cli("track", "umbrella-world", days, "--target", "Rain", "--path", "--steps").out
    assert f"= {0.5 * 0.9 * 0.3 * 0.8:g}, and P(path | e)" in out

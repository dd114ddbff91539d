"""Every command on every kind of model, and every mixture of kinds.

The models share A, B and C. What each kind adds has no bearing on P(A | C), so whatever works must
give the same number for it. What must work is read from the table in the manual.
"""

import re
from itertools import combinations, product

import pytest

from tests.shared import ROOT

FEATURES = ["gates", "decisions", "time", "continuous"]
KINDS = [("bare graph",), *(some for n in range(5) for some in combinations(FEATURES, n))]

# P(C=yes | A=yes) = 0.82 + 0.18 × 0.5 × 0.6 = 0.874, and P(C=yes | A=no) = 0.1 + 0.9 × 0.5 × 0.6.
POSTERIOR = 0.3 * 0.874 / (0.3 * 0.874 + 0.7 * 0.37)
BLOCKS = {
    "": """
        variable A@ { type discrete { yes, no }; }
        variable B@ { type discrete { yes, no }; }
        variable C@ { type discrete { yes, no }; }
        probability ( A# ) { table 0.3, 0.7; }
        probability ( B@ ) { table 0.6, 0.4; }""",
    "tables": """
        probability ( C@ | A@, B@ ) {
          (yes, yes) 0.91, 0.09; (yes, no) 0.82, 0.18;
          (no, yes) 0.55, 0.45; (no, no) 0.1, 0.9; }""",
    "gates": """
        probability ( C@ | A@, B@ ) { noisy-or A@ 0.8, B@ 0.5, leak 0.1; }
        variable G@ { type discrete { yes, no }; }
        probability ( G@ | A@, B@ ) { formula A@ and not B@; }""",
    "decisions": """
        variable D@ { type discrete { act, wait }; }
        decision ( D@ | C@ ) { }
        variable E@ { type discrete { yes, no }; }
        probability ( E@ | D@ ) { (act) 0.9, 0.1; (wait) 0.2, 0.8; }
        utility ( U@ | D@, A@ ) { (act, yes) 10; (act, no) -5; (wait, *) 0; }""",
    "time": "probability ( A[t] | A[t-1] ) { (yes) 0.7, 0.3; (no) 0.2, 0.8; }",
    "continuous": """
        variable X@ { type continuous; }
        probability ( X@ | A@ ) { (yes) normal(1, sd = 1); (no) normal(0, sd = 2); }""",
}
BARE = """
    variable A { type discrete { yes, no }; }
    variable B { type discrete { yes, no }; }
    variable C { type discrete { yes, no }; }
    probability ( C | A, B ) { }"""

ASKED = "A#=yes|C#=yes"
# Each row of the manual's table: its command lines, and whether they show the posterior.
COMMANDS = {
    "query": ([f"query net.bif {ASKED}", "query net.bif *|C#=yes --format json"], True),
    "query --steps": (
        [f"query net.bif {ASKED} --steps --method {m}" for m in ("ve", "jtree", "cutset", "joint")],
        True,
    ),
    "query --method": (
        [f"query net.bif {ASKED} --samples 99 --method {m}" for m in ("lw", "gibbs", "rejection")],
        False,
    ),
    "joint": (["joint net.bif A#=yes,C#=yes"], False),
    "map": (["map net.bif A#|C#=yes"], True),
    "explain": ([f"explain net.bif {ASKED}"], True),
    "next": ([f"next net.bif {ASKED}"], True),
    "sensitivity": ([f"sensitivity net.bif {ASKED}"], True),
    "decide": (["decide net.bif", "decide net.bif --worth --steps"], False),
    "dsep": (["dsep net.bif A#;B#"], False),
    "jtree": (["jtree net.bif --steps"], False),
    "jtree --tables": (["jtree net.bif --given C#=yes"], False),
    "reorder": (["reorder net.bif --order C#,A#"], False),
    "draw": (["draw net.bif", "draw net.bif --format dot"], False),
    "draw --given": (["draw net.bif --given C#=yes --format json"], True),
    "info": (["info net.bif", "info net.bif C#"], False),
    "check": (["check net.bif"], False),
    "convert": (["convert net.bif copy.bif"], False),
    "diff": (["diff net.bif net.bif"], False),
    "test": (["test net.expect --format json"], True),
    "sample": (["sample net.bif --given C#=yes"], False),
    "predict": (["predict net.bif case.csv --target A#"], True),
    "track": (["track net.bif rows.csv --target A"], True),
    "learn --structure": (["learn all.csv --structure net.bif"], False),
}


def model(kind):
    if kind == ("bare graph",):
        return BARE
    text = "".join(BLOCKS[each] for each in ("", *kind, *["tables"] * ("gates" not in kind)))
    return text.replace("@", "[t]" * ("time" in kind)).replace("#", "[0]" * ("time" in kind))


def manual():
    """For each command, the cell of each kind."""
    page = (ROOT / "docs" / "commands.md").read_text("utf-8")
    table = page.partition("## What takes what")[2].partition("\n## ")[0]
    rows = [line.strip("| ").split(" | ") for line in table.splitlines() if line.startswith("| `")]
    return {
        command: dict(zip(["bare graph", *FEATURES], cells, strict=True))
        for commands, *cells in rows
        for command in re.findall("`(.*?)`", commands)
    }


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    """Run a command line beside a model of some kind, with cases and an expectation for it."""
    cases = [
        f"{a},{b},{c},{'yes' if (a, b) == ('yes', 'no') else 'no'},{number / 7}"
        for number, (a, b, c) in enumerate([*product(["yes", "no"], repeat=3)] * 3)
    ]
    files = {
        "net.expect": f"network net.bif\nP({ASKED}) = {POSTERIOR:.6f}",
        "case.csv": "C#\nyes\n",
        "rows.csv": "C\nyes\n",
        "all.csv": "\n".join(["A,B,C,G,X", *cases]),
    }
    monkeypatch.chdir(tmp_path)

    def run(line, kind):
        first = "[0]" * ("time" in kind)
        for name, text in {**files, "net.bif": model(kind)}.items():
            (tmp_path / name).write_text(text.replace("#", first))
        return cli(*line.replace("#", first).split())

    return run


def test_the_manual_has_every_command():
    assert manual().keys() == COMMANDS.keys()
    files = (ROOT / "bnet" / "cli" / "commands").glob("[!_]*.py")
    assert {name.split()[0] for name in COMMANDS} == {path.stem for path in files}


@pytest.mark.parametrize("command", COMMANDS)
def test_each_kind_works_or_is_refused_with_advice(command, run):
    cells, (lines, shows_posterior) = manual()[command], COMMANDS[command]
    for kind, line in product(KINDS, lines):
        own, outcome = [cells[each] for each in kind], run(line, kind)
        lacking = any(cell == "needed" and each not in kind for each, cell in cells.items())
        if not (lacking or "no" in own or own.count("yes¹") > 1):
            assert outcome.code == 0, (line, kind, outcome.err)
            assert not shows_posterior or f"{POSTERIOR:.5f}"[:5] in outcome.out, (line, kind)
        elif command == "check":
            assert (outcome.code, outcome.out.count("has no table; give")) == (1, 3)
        else:
            [error] = re.findall("(?m)^Error: .*", outcome.err)
            assert (outcome.code, ";" in error) == (2, True), (line, kind, error)
            assert not outcome.out or command == "test"


@pytest.mark.parametrize("command", ["map", "explain", "sensitivity"])
def test_a_question_below_an_open_decision_needs_the_saved_policies(command, run):
    assert manual()[command]["decisions"] == "yes²"
    assert "bnet decide NET -o FILE" in run(f"{command} net.bif E", ["decisions"]).err
    assert run("decide net.bif -o best.bif", ["decisions"]).code == 0
    assert run(f"{command} best.bif E", ["decisions"]).code == 0

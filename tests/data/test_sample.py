"""Cases are exact draws, and come back from their file as they were drawn."""

import csv
import io
import subprocess
import sys

import numpy as np
import pytest

import bnet
from bnet import Network, Variable
from bnet.data.sample import sample
from bnet.data.table import read_cases
from bnet.data.writing import save_cases
from bnet.model.evidence import with_findings
from tests.oracle import joint_table, random_evidence, random_network, star

ASIA = bnet.load("asia")


def gathered(blocks):
    blocks = list(blocks)
    return {name: np.concatenate([block[name] for block in blocks]) for name in blocks[0]}


@pytest.mark.parametrize("seed", range(25))
def test_cases_follow_the_joint_posterior(seed):
    rng, count = np.random.default_rng(seed), 20_000
    network = random_network(rng)
    evidence = random_evidence(rng, network)
    findings = [bnet.Finding(n, "likelihood", tuple(w), n) for n, w in evidence.items()]
    joint = joint_table(network, with_findings({}, findings))
    if not joint.any():
        with pytest.raises(bnet.ImpossibleError):
            sample(network, count, findings)
        return
    found = np.zeros(joint.shape)
    np.add.at(found, tuple(gathered(sample(network, count, findings, seed=seed)).values()), 1)
    expected = joint / joint.sum() * count
    assert not found[joint == 0].any()
    assert (abs(found - expected) < 4.5 * np.sqrt(expected) + 2).all()


def test_findings_too_rare_for_a_float_and_interventions():
    given = ", ".join(f"{'-' * (i % 2)}x{i}" for i in range(1000))
    cases = gathered(sample(star(1001, 0.1, 0.9), 4000, given, seed=0))
    assert cases["Hub"].mean() == pytest.approx(0.5, abs=0.03)
    assert (cases["Hub"] == cases["X1000"]).mean() == pytest.approx(0.1, abs=0.02)
    cases = gathered(sample(ASIA, 4000, "do(A=yes)", seed=0))
    assert (cases["A"] == 0).all()
    assert (cases["C"] == 0).mean() == pytest.approx(0.055, abs=0.015)


def test_blanking_and_hiding_leave_the_cases_of_a_seed_alone():
    whole = gathered(sample(ASIA, 40_000, seed=1))
    part = gathered(sample(ASIA, 40_000, missing=0.1, hide=["a"], seed=1))
    assert list(part) == [name for name in whole if name != "A"]
    for name, states in part.items():
        assert (states < 0).mean() == pytest.approx(0.1, abs=0.01)
        assert (states == whole[name])[states >= 0].all()


@pytest.mark.parametrize("suffix", ["csv", "tsv", "csv.gz", "parquet"])
@pytest.mark.parametrize("names", [["=X"], ["=X", 'a,"b"', "Straße"]])
def test_awkward_text_and_blanks_are_read_back(tmp_path, suffix, names):
    states = ("=1+1", "-5", "a,b", 'say "hi"', "a\tb", "two\nlines", "≥5", "NA", "x" * 100)
    network = Network(Variable(name, states, (), np.full((1, 9), 1 / 9)) for name in names)
    blocks = list(sample(network, 300, missing=0.3, seed=0))
    save_cases(dict.fromkeys(names, states), blocks, tmp_path / f"cases.{suffix}")
    cases = read_cases(tmp_path / f"cases.{suffix}", network)
    for name, drawn in gathered(blocks).items():
        assert cases.columns[name].codes(states).tolist() == drawn.tolist()
    if suffix == "csv":
        assert "'=1+1" in (tmp_path / "cases.csv").read_text("utf-8")


def test_the_command_reports_the_seed_that_repeats_it(cli):
    command = "sample", "asia", "-n", 20_000, "--given", "v,t,-c", "--hide", "R,B"
    first = cli(*command)
    again = cli(*command, "--seed", first.err.split()[-1].rstrip("."))
    assert (again.out, again.err) == (first.out, "")
    header, *rows = csv.reader(io.StringIO(first.out))
    assert (header, len(rows)) == (["V", "F", "T", "C", "A", "D"], 20_000)
    assert {(v, t, c, a) for v, _, t, c, a, _ in rows} == {("yes", "yes", "no", "yes")}


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_no_cases_is_a_header(cli, tmp_path, suffix):
    assert cli("sample", "asia", "-n", 0, "-o", tmp_path / f"none.{suffix}").code == 0
    cases = read_cases(tmp_path / f"none.{suffix}", ASIA)
    assert (cases.rows, list(cases.columns)) == (0, list(ASIA.variables))


@pytest.mark.parametrize(
    ("options", "code", "words"),
    [
        ("--given t,-a", 3, "T=yes, A=no cannot hold together"),
        ("--hide Q", 2, "there is no variable 'Q'"),
        ("--hide V,F,T,C,B,A,R,D", 2, "hides every variable"),
        ("--missing nan", 2, "from 0 to 1"),
        ("--given d --max-memory 10", 4, "or fewer findings"),
    ],
)
def test_a_refusal_leaves_the_file_alone(cli, write, options, code, words):
    path = write("precious", "cases.csv")
    outcome = cli("sample", "asia", "-o", path, *options.split())
    assert (outcome.code, path.read_text()) == (code, "precious")
    assert words in outcome.err


def test_csv_needs_no_pyarrow():
    script = "import sys; sys.modules['pyarrow'] = None; from bnet.cli import run; run()"
    done = subprocess.run([sys.executable, "-c", script, "sample", "asia"], capture_output=True)
    assert (done.returncode, done.stdout.count(b"\n")) == (0, 11)

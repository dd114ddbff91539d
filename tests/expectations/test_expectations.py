"""bnet test: when an expectation holds, what a miss says, and what --update may touch."""

import codecs
import csv
import gzip
import io
import unicodedata
from xml.etree import ElementTree

import numpy as np
import pytest

from bnet import Network, dumps, load
from bnet.expectations.running import run_expectations
from bnet.text import quoted
from tests import oracle
from tests.shared import ROOT

AWKWARD = '[bold]<b>"a\\b" # \x1b[31m'
TYPED = '"[bold]<b>\\"a\\\\b\\" # \x1b[31m"'


def one_variable(name, distribution):
    """A network's text, with names that a writer would respell."""
    states, row = ", ".join(map(quoted, distribution)), ", ".join(map(str, distribution.values()))
    return (
        f"variable {quoted(name)} {{ type discrete [{len(distribution)}] {{ {states} }}; }}\n"
        f"probability ({quoted(name)}) {{ table {row}; }}"
    )


@pytest.fixture
def judge(write):
    def run(line, network="asia"):
        network = load(network) if isinstance(network, str) else network
        [outcome] = run_expectations(write(line, "one.expect"), network)
        return outcome

    return run


@pytest.mark.parametrize("net", sorted((ROOT / "nets").glob("*.bif")), ids=lambda path: path.stem)
def test_each_bundled_network_meets_its_expectations(net):
    outcomes = run_expectations(net.with_suffix(".expect"))
    assert {outcome.status for outcome in outcomes} == {"held"}


@pytest.mark.parametrize(
    ("holds", "misses"),
    [
        ("P(c | v,f,d) = 0.1455", "P(c | v,f,d) = 0.1456"),
        ("P(c | v,f,d) = 0.15", "P(c | v,f,d) = 0.150"),
        ("P(c | v,f,d) = 0.145519077196", "P(c | v,f,d) = 0.145519077197"),
        ("P(v,f,d) = 0.002817", "P(v,f,d) = 0.002816"),  # 0.0028175 rounds either way
        ("P(v,f,d) = 0.002818", "P(v,f,d) = 0.002819"),
        ("Pr[v,f,d] == 2.8E-3", "Pr[v,f,d] == 2.80e-3"),
        ("P(v) = 0.0", "P(v) = 0"),
        ("P(-v) = 1.0", "P(-v) = 1"),
        ("P(a | t) = 1", "P(a | t) < 1"),
        ("P(t, -a) = 0", "P(t, -a) > 0"),
        ("P(d) = 0.44 ± 0.01", "P(d) = 0.44 ± 0.001"),
        ("P(c) = .045+-.01", "P(c) = .044 +/- .01"),
        ("P(c | r) > P(c | r,t)", "P(c | r) <= P(c | r,t)"),
        ("P(c | r,t) ≥ P(c)", "P(c | r,t) > P(c)"),
        ("P(c | r,t) <= 0.055", "P(c | r,t) < 0.055"),
        ("0.4 < P(d)", "0.5 < P(d)"),
        ("P(c | r,t) = P(c)", "P(c | r) = P(c)"),
        ("P(d | v) = P(d) ± 0.02", "P(d | v) = P(d) ± 0.01"),
        ("P(t | v) in 0.05..0.06", "P(t | v) in 0.051 .. 1"),
        ("P(t | v) IN 0..1", "P(t | v) in 0..0.049"),
        ("P(f | do(C=yes)) = 0.50", "P(f | C in {yes}) = 0.50"),
        ("separated V ; F  # as drawn", "connected V ; F"),
        ("Connected Ind(V; F | D)", "SEPARATED V ⊥ F | D"),
        ("impossible t, -a", "impossible t, a"),
        ("impossible do(T=yes), -a", "impossible t, do(A=no)"),
        ("impossible t, belief(A, yes=0.5, no=0.5)", "impossible belief(A, yes=0.5, no=0.5)"),
        ("best C,B | v,f,d is B=yes, C=no", "best C,B | v,f,d is C=yes, B=yes"),
        ("best * | v,f,d is -t,-c,b,-a,-r", "best * | v,f,d is t,-c,b,-a,-r"),
        ("best F is F=yes", "best F | c is F=no"),
        ("best F is F=no # a tie", "best F | -c is F=yes"),
    ],
)
def test_what_holds_and_what_misses(judge, holds, misses):
    assert (judge(holds).status, judge(misses).status) == ("held", "missed")


def test_the_far_ends_of_probability(judge):
    network = Network(oracle.binary(name, (), 1e-200) for name in "AB")
    for line in ["P(a,b) = 1.0e-400", "P(a,b) > 0", "P(a,b) < P(a)", "P(-a) < 1"]:
        assert judge(line, network).status == "held", line
    for line in ["P(a,b) = 2e-400", "P(a,b) = 0", "impossible a, b", "P(-a) = 1", "P(-a) >= 1"]:
        assert judge(line, network).status == "missed", line
    assert judge("P(a,b) = 0", network).found.endswith(" = 1e-400")
    assert judge("P(-a) = 1", network).found.endswith(" = 0.9999999999999999")


@pytest.mark.parametrize("seed", range(4))
def test_many_lines_agree_with_the_joint_table(seed, write):
    rng = np.random.default_rng(seed)
    network = oracle.random_network(rng)
    table, lines, expected = oracle.joint_table(network), [], []
    for _ in range(40):
        a, b = rng.choice(list(network.variables), 2, replace=False)
        i, j = rng.integers(network.sizes[a]), rng.integers(network.sizes[b])
        column = oracle.marginal(network, table, [a, b])[:, j]
        p, event = column[i] / (column.sum() or 1), f"P({a}=s{i} | {b}=s{j})"
        lines += [f"{event} = {p:.6f}", f"{event} = 1", f"best {a} | {b}=s{j} is {a}=s{i}"]
        truths = [True, column[i] == column.sum(), column[i] >= column.max() * (1 - 1e-9)]
        expected += [("held" if t else "missed") if column.sum() else "error" for t in truths]
    outcomes = run_expectations(write("\n".join(lines), "many.expect"), network)
    assert [outcome.status for outcome in outcomes] == expected


def test_a_miss_says_where_and_what_and_all_lines_run(cli, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write("network asia\n\nP(d) = 0.5  # why\nP(v) = 0.01\nseparated V ; D\n", "a.expect")
    outcome = cli("test", "a.expect")
    assert (outcome.code, outcome.err) == (1, "")
    assert outcome.out.splitlines() == [
        "a.expect:3: missed",
        "  expected  P(d) = 0.5",
        "  found     P(D=yes) = 0.435971",
        "",
        "a.expect:5: missed",
        "  expected  separated V ; D",
        "  found     V ; D connected, by the open path V – T – A – D",
        "",
        "1 held, 2 missed in 1 file.",
    ]
    records = cli("test", "a.expect", "--format", "json").lines
    assert [(each["line"], each["status"]) for each in records] == [
        (3, "missed"),
        (4, "held"),
        (5, "missed"),
    ]
    assert records[0]["probabilities"] == [pytest.approx(0.4359706)]
    assert cli("test", "a.expect", "--format", "value").out == "failed\n"


@pytest.mark.parametrize(
    ("line", "code", "words"),
    [
        ("P(x) < 1", 2, "no variable 'x'"),
        ("impossible T=maybe", 2, "no state 'maybe'"),
        ("separated V ; X", 2, "no variable 'X'"),
        ("separated V", 2, "two sides"),
        ("seperated V ; F", 2, "'separated V ; F"),
        ("impossible  # nothing", 2, "ends too soon"),
        ("P(D) = 0.44", 2, "as in D=yes"),
        ("P(d | F) = 0.44", 2, "as in F=yes"),
        ("P(*) = 0.44", 2, "not one number"),
        ("P(d) < 44", 2, "fraction of 1"),
        ("P(d) = 44%", 2, "fraction of 1"),
        ("P(d) = 0,44", 2, "with a point"),
        ("P(d) = nan", 2, "cannot read"),
        ("P(d = 0.44", 2, "cannot read"),
        ("0.1 < P(d) < 0.2", 2, "in 0.04..0.06"),
        ("P(d) in 0.5..0.4", 2, "write 0.4..0.5"),
        ("best C,B | d is C=no", 2, "each of C, B"),
        ("best C is C=no, C=yes", 2, "each of C"),
        ("best * | v,f,t,c,b,a,r,d is d", 2, "nothing to choose"),
        ("best C | D is C=no", 2, "findings after"),
        ("P(c | t,-a) >= 0", 3, "T=yes, A=no"),
        ("P(c | t,-a) = P(c)", 3, "T=yes, A=no"),
        ("best C | t,-a is C=no", 3, "T=yes, A=no"),
    ],
)
def test_a_line_that_cannot_be_judged_is_never_a_pass(cli, write, line, code, words):
    path = write(f"network asia\n{line}\nP(v) = 0.01\n", "a.expect")
    outcome = cli("test", path)
    assert (outcome.code, outcome.out) == (code, "1 held, 1 error in 1 file.\n")
    assert f"{path}:2: " in outcome.err
    assert words in outcome.err


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "no expectation"),
        ("network asia\n# P(d) = 0.44\n", "no expectation"),
        ("P(d) = 0.44\nP(v) = 0.01", "name the network"),
        ("network gone.bif\nP(d) = 0.44\nP(v) = 0.01", "no file"),
        ("network -\nP(d) = 0.44", "no file"),
        ("network a\0b\nP(d) = 0.44", "no file name"),
    ],
)
def test_a_file_that_tests_nothing_is_never_a_pass(cli, write, text, words):
    outcome = cli("test", write(text, "a.expect"), ROOT / "nets" / "icy.expect")
    assert (outcome.code, outcome.err.count("Error:")) == (2, 1)
    assert words in outcome.err
    assert "7 held" in outcome.out


def test_folders_and_where_the_network_is_sought(cli, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert cli("test", ".").code == 2
    (tmp_path / "deep" / "er").mkdir(parents=True)
    write("no network", "asia")
    write(dumps(load("icy")), "deep/my net.bif")
    write("network ../my net.bif # up\nP(w) = 0.59\nnetwork asia\nP(v) = 0.01", "deep/er/a.expect")
    assert cli("test", ".", "deep/er/a.expect").out == "2 held in 1 file.\n"
    assert cli("test", "-", "--network", "icy", stdin="network gone\nP(w) = 0.59").code == 0


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("P(d)  =  0.500   # 0.500", "P(d)  =  0.436   # 0.500"),
        ("P(d) = 0.9 ± 0.001", "P(d) = 0.436 ± 0.001"),
        ("P(d) = 1", "P(d) = 0.4360"),
        ("P(v,f,d) = 0.5", "P(v,f,d) = 3e-3"),
        ("P(v,f,d) = 1.00e-5", "P(v,f,d) = 2.82e-3"),
        ("P(-v) = 0.5", "P(-v) = 0.99"),
        ("P(a | t) = 0.50", "P(a | t) = 1"),
        ("P(t, -a) = 0.50", "P(t, -a) = 0"),
        ("P(d) = 0.44", "P(d) = 0.44"),
    ],
)
def test_update_writes_a_number_that_holds(cli, write, before, after):
    path = write(f"network asia\n{before}", "a.expect")
    assert cli("test", path, "--update").code == 0
    assert path.read_text("utf-8") == f"network asia\n{after}"
    assert cli("test", path).code == 0


@pytest.mark.parametrize(
    ("save", "options"),
    [
        (lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(), []),
        (lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"), []),
        (lambda text: unicodedata.normalize("NFD", text).replace("\n", "\r").encode(), []),
        (lambda text: b"# \xe4\n" + text.encode(), []),
        (lambda text: text.encode("cp1252"), ["--encoding", "cp1252"]),
    ],
)
def test_update_changes_no_other_byte(cli, write, save, options):
    text = (
        "network road\n\n\tP(Tageszeit=Dämmerung) = {} # ä\nP(unfälle) > 0.9\nP(unfälle) in 0..0\n"
    )
    write(save(dumps(load("road"))).removeprefix(b"# \xe4\n"), "road")
    path = write(save(text.format("0.99")), "a.expect")
    assert cli("test", path, "--update", *options).code == 1
    assert path.read_bytes() == save(text.format("0.15"))


def test_a_failed_run_overwrites_nothing(cli, write):
    text = b"network asia\nP(d) = 0.9\n"
    for content, options in [
        (text + b"P(x) = 0.1", ["--update"]),
        (gzip.compress(text), ["--update"]),
        (text, [ROOT / "nets", "--junit"]),
    ]:
        path = write(content, "a.expect")
        assert cli("test", *options, path).code == 2
        assert path.read_bytes() == content


def test_junit_and_awkward_names(cli, write, tmp_path):
    write(one_variable(AWKWARD, {AWKWARD: 0.25, "b": 0.75}))
    event = f"P({TYPED}={TYPED})"
    path = write(f"network net.bif\n{event} = 0.25\n{event} = 0.5 # x\nP(\uffff) = 1", "a.expect")
    outcome = cli("test", path, "--junit", tmp_path / "report.xml", COLUMNS="200")
    shown = event.replace("\x1b", r"\x1b")
    assert f"expected  {shown} = 0.5\n" in outcome.out
    assert "\x1b" not in outcome.out + outcome.err
    [suite] = ElementTree.parse(tmp_path / "report.xml").getroot()
    assert [suite.get(key) for key in ("tests", "failures", "errors")] == ["3", "1", "1"]
    assert [[fault.tag for fault in case] for case in suite] == [[], ["failure"], ["error"]]
    assert suite[1][0].get("message") == f"expected {shown} = 0.5, found {shown} = 0.25"
    assert cli("test", path, "--format", "json").lines[0]["expected"] == f"{event} = 0.25"
    rows = csv.DictReader(io.StringIO(cli("test", path, "--format", "csv").out))
    assert next(rows)["expected"] == f"{shown} = 0.25"


def test_a_network_in_place_of_expectations_gets_one_message(cli, write):
    outcome = cli("test", write("network n {\n}\nvariable A {\n}\n", "model.BIF"))
    assert (outcome.code, outcome.err.count("Error")) == (2, 1)
    assert "bnet check" in outcome.err

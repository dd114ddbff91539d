"""Files as other tools and people wrote them."""

import gzip
import math
import os
import re
import unicodedata
from itertools import product

import numpy as np
import pytest

import bnet
from bnet import InputError
from tests import dialects, oracle, shared
from tests.dialects import GATES, SAMPLES, TABLES

FOLDER = shared.DATA / "formats"
ENTRIES = shared.index("formats")
XYZ = '<state id="x" /><state id="y" /><state id="z" />'


def entries(key):
    return pytest.mark.parametrize(
        "entry", [pytest.param(each, id=each["file"]) for each in ENTRIES if key in each]
    )


def assert_marginals(found, expected):
    assert found.keys() <= expected.keys()
    for name, marginal in found.items():
        assert marginal == pytest.approx(expected[name], abs=1e-7)


@shared.needs_data
@entries("marginals")
def test_a_public_file_gives_its_marginals(entry, cli):
    found = cli("query", FOLDER / entry["file"], "*", "--format", "json").json["marginals"]
    assert len(found) == len(entry["marginals"])
    assert_marginals(found, entry["marginals"])


@shared.needs_data
@entries("evidence_file")
def test_an_evid_file_gives_the_posteriors(entry, cli):
    evidence = ["--evidence", FOLDER / entry["evidence_file"]]
    found = cli("query", FOLDER / entry["file"], "*", *evidence, "--format", "json").json
    assert 0 < len(found["marginals"]) < len(entry["posterior_marginals"])
    assert_marginals(found["marginals"], entry["posterior_marginals"])


CAUSES = {
    "bad-noisy-max-rows.bif": "noisy-MAX",
    "bad-row-sum.bif": "for a given .* sums to 1.4",
    "bad-short-table.bif": "n6 has 10 numbers but needs 12",
    "bad-state-count.bif": "group_action declares 2 states but lists 4",
    "bad-row-sum.bifxml": "for n6 given .* sums to",
    "bad-damaged-tag.xml": "not well formed",
    "bad-equation.xdsl": "DistLongLived, Binomial.* is not linear Gaussian",
    "bad-fragment.dne": "disconnected",
    "bad-missing-row.dsc": "no row for B given A=1",
    "bad-child-first.uai": "child first",
    "bad-pedigree.uai": "sums to 0",
    "bad-markov.uai": "MARKOV",
    "agrum-dog.uai": "ambiguous.*aGrUM.*--first-parent",
}


@shared.needs_data
@entries("refuse")
def test_a_bad_public_file_is_refused_with_its_cause(entry, cli):
    path = FOLDER / entry["file"]
    outcome = cli("query", path, "*")
    if re.match(
        "bad-(decision|dynamic|continuous)", path.name
    ):  # which other folders have the answers for
        assert outcome.code == 0
        return
    assert (outcome.code, outcome.out) == (2, "")
    assert re.search(CAUSES[path.name], outcome.err)
    assert cli("check", path).code == 1


def assert_tables(network, tables=TABLES):
    for variable, table in zip(network, tables, strict=True):
        np.testing.assert_allclose(variable.table, table)


def in_capitals(text):
    keywords = "variable|probability|type|discrete|table|default|property|node|potential|net|data"
    keywords += "|states|bnet|kind|probs|parents|network|cpt|state|nodes|smile|id"
    return re.sub(rf"\b({keywords})\b", lambda word: word[0].upper(), text)


SAVINGS = {
    "clean": str.encode,
    "mark": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "tabs": lambda text: text.replace("  ", "\t").encode(),
    "padded": lambda text: f"\n\n{text}\n\n".encode(),
    "capitals": lambda text: in_capitals(text).encode(),
    "decomposed": lambda text: unicodedata.normalize("NFD", text).encode(),
    "stray byte": lambda text: text.encode().replace(b"a note", b"S\xf8ren"),
    "gzip": lambda text: gzip.compress(text.encode()),
}


@pytest.mark.parametrize("saving", SAVINGS)
@pytest.mark.parametrize("kind", SAMPLES)
def test_every_format_gives_the_same_network(kind, saving, write):
    network = bnet.load(write(SAVINGS[saving](SAMPLES[kind]), "misleading.bif"))
    assert_tables(network)
    if kind != "uai":
        first = network["Café"]
        assert (first.label, first.position) == ("a; b // c % d", (80, 120))
        assert (network["C"].states, network["C"].parents) == (("on", "off"), ("Café", "B"))


@pytest.mark.parametrize("kind", [kind for kind in SAMPLES if kind != "uai"])
def test_a_legacy_code_page_is_named_and_then_read(kind, write):
    path = write(SAMPLES[kind].encode("cp1252"))
    with pytest.raises(InputError, match="--encoding cp1252"):
        bnet.load(path)
    assert "Café" in bnet.load(path, encoding="cp1252")


def test_xml_names_its_own_encoding(write):
    text = SAMPLES["xmlbif"].replace("UTF-8", "ISO-8859-1")
    assert "Café" in bnet.load(write(text.encode("latin-1")))


@pytest.mark.parametrize("kind", SAMPLES)
def test_decimal_commas_are_named(kind):
    with pytest.raises(InputError, match="decimal commas"):
        bnet.loads(re.sub(r'(?<!")0\.([0-9])', r"0,\1", SAMPLES[kind]).replace("&half;", "0,5"))


@pytest.mark.parametrize(
    "content", ["variable,state\nA,yes\n", "<html><p>net</p></html>", '{"node": 1}', b"PK\3\4\0"]
)
def test_a_file_that_is_no_network_is_called_so(content, write):
    with pytest.raises(InputError, match="1:1: this is not a network file"):
        bnet.load(write(content))


@pytest.mark.skipif(not os.path.isdir("/dev/fd"), reason="pipes have no names here")
def test_a_pipe_is_read():
    reading, writing = os.pipe()
    os.write(writing, SAMPLES["xdsl"].encode())
    os.close(writing)
    assert_tables(bnet.load(f"/dev/fd/{reading}"))
    os.close(reading)


@pytest.mark.parametrize(
    ("kind", "old", "new", "message"),
    [
        ("xmlbif", "0.5 0.5 0.6", "0.5 0.4 0.6", "16:18: the row for C given Café=no, B=y sums"),
        ("xmlbif", '"nature"', '"function"', "4:1: .* the function node Café"),
        ("xmlbif", '"0.5"', 'SYSTEM "half.txt"', "the entity half is external"),
        ("xmlbif", '"0.5"', '"&more;&more;"', "the entity half is external, nested"),
        ("xmlbif", "DEFINITION", "PROBABILITY", "mixes the tags"),
        ("xmlbif", "<FOR>B", "<FOR>C</FOR><FOR>B", "a second <for>"),
        ("net", "0.5 0.5 0)", "0 0 0)", "14:12: the row for B given Café=no sums to 0"),
        ("net", "node B", "function B", "8:1: .* the function node B"),
        ("net", "node B", "discrete function B", "the function node B"),
        ("net", "net {", "class Lawn {", "3:1: .* give each class a file of its own"),
        ("net", "  data = ((0.1 0.2", "  other = ((0.1 0.2", "B has expressions but no table"),
        ("net", "(80 120);", "(80 120)", "5:3: cannot read this"),
        ("net", "experience", "data", "'data' is given twice"),
        ("xdsl", "</nodes>", '<noisyadder id="N" /></nodes>', "the noisy-adder node N"),
        ("xdsl", "Café B<", "Café Bb<", "Bb is a parent of C .* did you mean B?"),
        ("gates", "y x<", "y w<", "the function of D names 'w'"),
        ("gates", "y x<", "y<", "the function of D has 1 result for 2 settings"),
        ("gates", "0 1 1 0", "0 1 1 1", "N needs the strengths 0 to 1, once each, for D"),
        ("gates", " 1e-30 1", "", "N has 8 parameters but needs 10"),
        ("gates", "0.5 0.5", "0.5 0.6", "N has a row, number 3, that sums to 1.1"),
        ("dne", "parents = (Café);", "parents = (Note);", "the constant node Note"),
        ("dne", "belief =", "delays =", "the time-slice node B"),
        ("dne", "numstates = 2", "discrete = FALSE", "the continuous node C"),
        ("dne", "numstates = 2", "numstates = 3", "C declares 3 states but lists 2"),
        ("dne", "(0.5, 0.5))", "(0.5, 0.6))", "14:13: the row for B given Café=no sums to 1.1"),
        ("dne", "(0.1, 0.2),", "(0.1, 0.2, 0.7), (1)); x = (", "B has 4 numbers but needs 6"),
        ("net", "% a note\nnet {", "net Lawn {", "1:1: this is GeNIe's early DSL format"),
        ("dne", "node B", "node B (Café)", "inherit"),
        ("dne", "0.4); };\n};", "0.4); };", "the file ends early"),
        ("dsc", "default :", "function: max; (1) :", "the rows of B are noisy-MAX"),
        ("dsc", "(1, 2)", "(1, 3)", "14:41: .* names '3', but the states of B are 0, 1, 2"),
        ("dsc", "discrete [ 3 ]", "continuous", "the continuous node B"),
        ("uai", "0.5 0.5 0\n", "0.5 0.5", "the file ends early"),
        ("uai", "0.5 0.5 0\n", "0.5 0.5 0 1", "13:12: this comes after the last table"),
        ("uai", "2 3 2", "2 3.0 2", "4:3: expected a number of states"),
        ("uai", "2 0 1\n", "2 5 1\n", "5 is a parent of 1 but is not declared"),
    ],
    ids=lambda value: value[:12],
)
def test_a_fault_is_placed_and_named(kind, old, new, message):
    with pytest.raises(InputError, match=message):
        bnet.loads({**SAMPLES, "gates": GATES}[kind].replace(old, new))


def test_an_entity_is_not_expanded_without_bound():
    text = SAMPLES["xmlbif"].replace('"0.5"', f'"{" " * 2000}"').replace("&half;", "&half;" * 2000)
    with pytest.raises(InputError, match="too long"):
        bnet.loads(text)


def test_hugin_rows_may_be_weights(cli, write):
    path = write(SAMPLES["net"].replace("(0.2 0.8);", "(10 40);"))
    outcome = cli("query", path, "café", "--format", "value")
    assert float(outcome.out) == pytest.approx(0.2)
    assert "weights" in outcome.err


@pytest.mark.parametrize(
    ("kind", "old", "new", "states"),
    [
        ("net", "(x y z);", '("" "" ""); subtype = number; state_values = (1 2 4);', "1 2 4"),
        (
            "net",
            "(x y z);",
            '(""""""); subtype = interval; state_values = (0 1 2 4);',
            "0-1 1-2 2-4",
        ),
        ("net", "(x y z);", "([0;1[ [1;2[ >=2);", "[0;1[ [1;2[ >=2"),
        ("dne", "states = (x, y, z)", "discrete = FALSE; levels = (0, 1, 2, 4)", "0-1 1-2 2-4"),
        ("dne", "states = (x, y, z)", 'statetitles = ("<1", "2", "3+")', "<1 2 3+"),
        ("dne", "states = (x, y, z)", "numstates = 3", "0 1 2"),
        ("dne", "states = (x, y, z)", 'statetitles = ("x", "", "z")', "x 1 z"),
        ("dne", "states = (x, y, z)", 'numstates = 3; statetitles = ("x", , "z")', "0 1 2"),
        ("dne", "states = (x, y, z)", 'statetitles = ("x", "x", "z"); levels = (1,2,4)', "1 2 4"),
        ("net", "(x y z);", '("x" "" "z");', "x 1 z"),
        ("net", "(x y z);", '("x" "x" ""); subtype = number; state_values = (1 2 4);', "1 2 4"),
        ("xdsl", XYZ, "<state /><state /><state />", "0 1 2"),
        ("xdsl", XYZ, "<state /><state /><state /><intervals>0 1 2 4</intervals>", "0-1 1-2 2-4"),
    ],
)
def test_states_without_names_go_by_their_values(kind, old, new, states):
    network = bnet.loads(SAMPLES[kind].replace(old, new))
    assert network["B"].states == tuple(states.split())
    assert_tables(network)


def test_a_netica_function_names_states_or_their_indices():
    text = re.sub(r"(?s)probs = \(\(.*?\)\);", "functable = (z, #1);", SAMPLES["dne"])
    assert bnet.loads(text)["B"].table.tolist() == [[0, 0, 1], [0, 1, 0]]


@pytest.mark.parametrize(
    ("levels", "values", "states"),
    [
        ("0, 1, 2, INFINITY", "1, 7.5", [1, 2]),
        ("4, 2, 1, 0", "2, 0", [0, 2]),
        ("0, 0, 1, 2", "0, 0.5", [0, 1]),
    ],
)
def test_a_continuous_netica_function_gives_values_within_intervals(levels, values, states):
    text = re.sub(r"(?s)probs = \(\(.*?\)\);", f"functable = ({values});", SAMPLES["dne"])
    text = text.replace("states = (x, y, z)", f"discrete = FALSE; levels = ({levels})")
    assert bnet.loads(text)["B"].table.argmax(axis=1).tolist() == states
    with pytest.raises(InputError, match="the function of B names '-1'"):
        bnet.loads(text.replace(f"({values})", "(-1, 1)"))


def test_a_netica_table_that_lacks_rows_is_not_taken_for_one_with_short_rows():
    half = "probs = ((0.1, 0.9), (0.2, 0.8), (0.3, 0.7));"
    with pytest.raises(InputError, match="C has 6 numbers but needs 12"):
        bnet.loads(re.sub(r"probs = \(0.1, 0.9.*?;", half, SAMPLES["dne"]))


def test_a_stray_quote_in_a_property_hides_no_row():
    row = "(yes) 0.1, 0.2, 0.7;"
    stray = f'property a = 5";\n {row}\n property b = 6";\n property c = "two;\n lines";'
    assert_tables(bnet.loads(SAMPLES["bif"].replace(row, stray)))


def test_bare_states_may_hold_spaces_if_the_count_says_so():
    network = bnet.loads(
        SAMPLES["bif"].replace("yes, no", "oh yes, no").replace("(yes)", "( oh yes )")
    )
    assert network["Café"].states == ("oh yes", "no")
    assert_tables(network)


def test_a_uai_file_in_the_layout_of_pgmpy_is_named_and_then_read():
    text = """BAYES 3  2 3 2  3  1 0  2 0 1  3 1 0 2
        2 0.2 0.8
        6 0.1 0.5 0.2 0.5 0.7 0
        12 0.1 0.2 0.3 0.4 0.5 0.6 0.9 0.8 0.7 0.6 0.5 0.4"""
    with pytest.raises(InputError, match=r"3:11: .* pgmpy, say --first-parent fastest"):
        bnet.loads(text)
    with pytest.raises(InputError, match="sums to"):
        bnet.loads(text, first_parent="slowest")
    network = bnet.loads(text, first_parent="fastest")
    np.testing.assert_allclose(network["1"].table, TABLES[1])
    np.testing.assert_allclose(network["2"].table[:, 0], [0.1, 0.4, 0.2, 0.5, 0.3, 0.6])


def test_gates_keep_the_smallest_probabilities():
    network = bnet.loads(GATES)
    assert network["D"].table.tolist() == [[0, 1], [1, 0]]
    np.testing.assert_allclose(network["N"].table[:, 0], [0.8, 0.9, 1e-30, 0.5], 1e-12)


@pytest.mark.parametrize("seed", range(10))
def test_noisy_max_is_the_most_severe_of_independent_draws(seed):
    rng = np.random.default_rng(seed)
    width, sizes = int(rng.integers(2, 5)), rng.integers(2, 5, rng.integers(4)).tolist()
    strengths = [rng.permutation(size).tolist() for size in sizes]
    *effects, [leak] = [rng.dirichlet(np.ones(width), size).tolist() for size in [*sizes, 1]]

    def node(tag, name, size, inner):
        states = "".join(f'<state id="s{i}" />' for i in range(size))
        return f'<{tag} id="{name}">{states}{inner}</{tag}>'

    def element(tag, rows):
        return f"<{tag}>{' '.join(str(each) for row in rows for each in row)}</{tag}>"

    nodes = [
        node("cpt", f"P{i}", n, element("probabilities", [[1 / n] * n]))
        for i, n in enumerate(sizes)
    ]
    gate = element("parents", [[f"P{i}" for i in range(len(sizes))]])
    gate += element("strengths", strengths)
    gate += element("parameters", [*(row for effect in effects for row in effect), leak])
    text = f"<smile><nodes>{''.join(nodes)}{node('noisymax', 'N', width, gate)}</nodes></smile>"
    expected = np.zeros((math.prod(sizes), width))
    for row, setting in enumerate(product(*map(range, sizes))):
        causes = [e[s[i]] for e, s, i in zip(effects, strengths, setting, strict=True)]
        for draws in product(range(width), repeat=len(sizes) + 1):
            chances = (cause[draw] for cause, draw in zip([*causes, leak], draws, strict=True))
            expected[row, min(draws)] += math.prod(chances)
    np.testing.assert_allclose(bnet.loads(text)["N"].table, expected)


@pytest.mark.parametrize("suffix", ["xdsl", "uai", "net", "bif", "bifxml"])
def test_what_pyagrum_writes_is_read_right(suffix, tmp_path, cli):
    gum = pytest.importorskip("pyagrum")
    gum.initRandom(1)
    peer, path = gum.fastBN("A[2]->D[2];B[3]->D;C[4]->D"), tmp_path / f"peer.{suffix}"
    gum.saveBN(peer, str(path))
    name = str(peer.idFromName("D")) if suffix == "uai" else "D"
    ask = ["query", path, f"{name}=0", "--format", "value"]
    if suffix in ("xdsl", "uai"):
        assert "--first-parent" in cli(*ask).err
        assert cli(*ask, "--first-parent", "slowest").code == 0
        ask += ["--first-parent", "fastest"]
    expected = gum.getPosterior(peer, target="D")[0]
    assert float(cli(*ask).out) == pytest.approx(expected, abs=1e-5)


def test_an_early_agrum_net_file_is_ambiguous():
    text = SAMPLES["net"].replace("net {", 'net { software = "aGrUM 0.17.3";')
    with pytest.raises(InputError, match="--first-parent"):
        bnet.loads(text)
    table = bnet.loads(text, first_parent="fastest")["C"].table
    np.testing.assert_allclose(table[:, 0], [0.1, 0.3, 0.5, 0.2, 0.4, 0.6])
    assert_tables(bnet.loads(SAMPLES["xdsl"], first_parent="fastest"))  # GeNIe leaves no doubt


@pytest.mark.parametrize("make", [dialects.dne, dialects.dsc])
def test_random_networks_are_read(make):
    for seed in range(10):
        network = oracle.random_network(np.random.default_rng(seed))
        assert_tables(bnet.loads(make(network)), [variable.table for variable in network])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("2 0 1 1 2", 0.6),
        ("2\n0 0\n1 1\n", 0.2),
        ("1\n2 0 1 1 0", 0.4),
        ("0", 0.412),
        ("1 0", 0.412),
    ],
)
def test_an_evid_file_has_two_forms(content, expected, cli, write):
    network = write(SAMPLES["uai"].replace("0.5 0.5 0\n", "0.5 0.5 1e-20\n"))
    found = cli("query", network, "2=0", "--evidence", write(content, "e"), "--format", "value")
    assert float(found.out) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("kind", "content", "message"),
    [
        ("uai", "2 1 0 0 1 1 1", "several samples"),
        ("uai", "1 0 5", "no state '5'"),
        ("bif", "1 0 1", "needs a UAI network"),
    ],
)
def test_a_wrong_evid_file_is_refused(kind, content, message, cli, write):
    outcome = cli("query", write(SAMPLES[kind]), "*", "--evidence", write(content, "e.evid"))
    assert outcome.code == 2
    assert message in outcome.err

"""Writing networks: what comes back, what other programs read, and what is said to be lost."""

from dataclasses import replace

import numpy as np
import pytest

import bnet
from bnet import Network, formats
from bnet.formats.registry import WRITABLE
from tests import oracle, shared
from tests.dialects import GATES, SAMPLES

AWKWARD = ["a b", "a_b", "a-b", " a", "a", "<5", "lt_5", ">=7.5", 'say "x"', "back\\", "a\\nb", "1"]
AWKWARD += [
    "//",
    "/*",
    "*/",
    "50%",
    "#1",
    "x;y",
    "x=y",
    "(x)",
    "{x}",
    "x|y",
    "x, y",
    "&amp;",
    "]]>",
]
AWKWARD += [
    "<!--",
    "-->",
    "node",
    "table",
    "property",
    "Straße",
    "雨",
    "a\nb",
    "\x1b[0m",
    "a\xa0",
    "'",
]


def awkward_network(seed):
    rng = np.random.default_rng(seed)
    network = oracle.random_network(rng)

    def some(number):
        return [AWKWARD[i] for i in rng.permutation(len(AWKWARD))[:number]]

    names = dict(zip(network.variables, some(len(network)), strict=True))
    return Network(
        [
            replace(
                each,
                name=names[each.name],
                states=tuple(some(len(each.states))),
                parents=tuple(names[parent] for parent in each.parents),
                label=f"is {rng.choice([name for name in AWKWARD if name.isprintable()]).strip()}",
                position=(1_000_000 + i, -i),  # which also tells the variables apart
            )
            for i, each in enumerate(network)
        ],
        *some(1),
    )


@pytest.mark.parametrize("to", WRITABLE)
def test_a_round_trip_keeps_the_network(to, tmp_path):
    path = tmp_path / f"out.{to}"
    for seed in range(40):
        old = awkward_network(seed)
        notes = "\n".join(formats.save(old, path))
        new = bnet.load(path)
        back = list(new) if to == "uai" else sorted(new, key=lambda each: each.position)
        assert back == list(new) or "change order" in notes
        names = {before.name: after.name for before, after in zip(old, back, strict=True)}
        for before, after in zip(old, back, strict=True):
            assert after.parents == tuple(names[parent] for parent in before.parents)
            np.testing.assert_allclose(after.table, before.table, 1e-15)
            if to != "uai":
                assert (after.label, after.position) == (before.label, before.position)
                pairs = zip((before.name, *before.states), (after.name, *after.states), strict=True)
                assert all(was == now or f"becomes {now}" in notes for was, now in pairs)


@pytest.mark.parametrize("to", WRITABLE)
def test_pyagrum_reads_the_same_tables(to, tmp_path):
    gum = pytest.importorskip("pyagrum")
    network, path = bnet.loads(SAMPLES["uai"]), tmp_path / f"out.{to.replace('xmlbif', 'bifxml')}"
    named = [
        replace(each, name=f"V{each.name}", parents=tuple(f"V{name}" for name in each.parents))
        for each in network
    ]
    formats.save(Network(named), path)
    peer = gum.loadBN(str(path))
    for variable in network if to == "uai" else named:
        # In XDSL and UAI aGrUM runs the first parent fastest, against the formats.
        parents = variable.parents if to in ("xdsl", "uai") else variable.parents[::-1]
        table = peer.cpt(variable.name).reorganize([variable.name, *parents]).toarray()
        np.testing.assert_allclose(table.reshape(variable.table.shape), variable.table, 1e-6)


@pytest.mark.parametrize("to", WRITABLE)
def test_numbers_stay_as_typed(to, cli):
    text = "variable A { type discrete { a b c }; } probability (A) { table .330 3.4e-1 0.329; }"
    written = cli("convert", "-", "-", "--to", to, stdin=text).out
    assert "0.330 3.4e-1 0.329" in written.replace(",", "").lower()


def test_weights_stay_only_in_net(cli):
    text = SAMPLES["net"].replace("(0.2 0.8);", "(10 40);")
    assert "(10 40)" in cli("convert", "-", "-", "--to", "net", stdin=text).out
    outcome = cli("convert", "-", "-", stdin=text)
    assert "table 0.2, 0.8;" in outcome.out
    assert "rescaled" in outcome.err


@pytest.mark.parametrize(
    ("text", "to", "note"),
    [
        (SAMPLES["bif"], "uai", "UAI has no place for 3 comments and properties"),
        (SAMPLES["bif"], "net", '"Café" becomes Caf_'),
        (SAMPLES["bif"], "uai", "UAI has no names"),
        (SAMPLES["bif"].replace("80,", "80.5,"), "xdsl", "rounded"),
        (SAMPLES["dne"], "bif", "settings of Netica DNE are left out"),
        (GATES, "bif", "the rules of D, N are written out"),
    ],
    ids=range(6),
)
def test_what_is_lost_is_said(text, to, note, cli):
    assert note in cli("convert", "-", "-", "--to", to, stdin=text).err


MESSY = """/* The lawn,
   in two lines */

probability(B|A){ // why
 property source = "p. 3"
 // the rare case
 (no) .1 .9; (yes)0.50 0.50; // a guess
 // to do
}
VARIABLE A{property "position = (1, 2)";type discrete{yes, // 1
no /* 2 */};} // done
variable B{type discrete{yes no};}probability(A){default 1 0;}
// The end
"""
TIDY = """/* The lawn,
   in two lines */

network unknown {
}

variable A {
  // 1
  /* 2 */
  type discrete [ 2 ] { yes, no };
  property position = (1, 2);
}  // done
variable B {
  type discrete [ 2 ] { yes, no };
}

probability ( B | A ) {  // why
  property source = "p. 3";
  (yes) 0.50, 0.50;  // a guess
  // the rare case
  (no) 0.1, 0.9;
  // to do
}

probability ( A ) {
  table 1, 0;
}

// The end
"""


def test_bif_to_bif_tidies_in_place_and_keeps_comments(cli, write):
    path = write(MESSY)
    for _ in range(2):
        outcome = cli("convert", path, path)
        assert (outcome.code, outcome.err, path.read_text()) == (0, "", TIDY)


@pytest.mark.parametrize("path", formats.bundled().values(), ids=formats.bundled())
def test_the_bundled_networks_are_tidy(path, cli):
    assert cli("convert", path, "-").out == path.read_text("utf-8")


@shared.needs_data
@pytest.mark.parametrize("name", ["javabayes-asia", "repo-pigs", "agrum-sprinkler"])
def test_tidying_twice_changes_nothing(name, tmp_path):
    once, twice = tmp_path / "once.bif", tmp_path / "twice.bif"
    formats.convert(shared.DATA / "formats" / "bif" / f"{name}.bif", once)
    formats.convert(once, twice)
    assert once.read_bytes() == twice.read_bytes()


def test_a_gz_suffix_packs_the_file(cli, tmp_path):
    cli("convert", "asia", path := tmp_path / "asia.XDSL.gz")
    assert path.read_bytes().startswith(b"\x1f\x8b")
    assert formats.read(path).format == "xdsl"


@pytest.mark.parametrize(
    ("text", "name", "message"),
    [(MESSY.replace(".9", ".8"), "old.bif", "sums to"), (MESSY, "old.dne", "not write Netica")],
    ids=["fault", "format"],
)
def test_a_failed_run_leaves_the_file_as_it_was(text, name, message, cli, write):
    path = write("precious", name)
    outcome = cli("convert", "-", path, stdin=text)
    assert (outcome.code, path.read_text()) == (2, "precious")
    assert message in outcome.err


def test_dumps_never_changes_a_name():
    odd = "a\x1b[0m\t\0\x85"
    assert odd in bnet.loads(bnet.dumps(Network([oracle.binary(odd, (), 0.5)])))
    with pytest.raises(bnet.InputError, match="cannot spell"):
        bnet.dumps(Network([oracle.binary("a\nb", (), 0.5)]))

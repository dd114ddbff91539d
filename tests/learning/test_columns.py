"""A table of cases gives the clean file's result, or stops with the cause and the options."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

import bnet
from tests.manual import shell

pytestmark = pytest.mark.usefixtures("faults")

CLEAN = "Soil,Crop,Depth\n" + "clay,good,1\nsand,poor,2\nclay,poor,1\nsand,good,3\n" * 3
HEADER, BODY = CLEAN.split("\n", 1)


@pytest.fixture
def learned(cli):
    def run(*args, stdin=None):
        outcome = cli("learn", *args, stdin=stdin)
        assert outcome.code == 0, outcome.err
        return bnet.loads(outcome.out), outcome.err

    return run


@pytest.mark.parametrize(
    ("file", "words"),
    [
        ("genotypes.csv", ["AA, Aa, aa", "--exact G", "--merge G"]),
        ("codes.csv", ["1.1, 1.10", "--exact Code", "--merge Code"]),
        ("total.csv", ["row 4", "--literal Total"]),
        ("joined.csv", ["row 3", "repeats the header"]),
        ("headless.csv", ["titles look like cells", "--columns", "--header 1"]),
        ("counts.csv", ["--weights Freq", "--ignore Freq"]),
    ],
)
def test_a_doubtful_file_stops(file, words, cli):
    outcome = cli("learn", file)
    assert (outcome.code, [word for word in words if word not in outcome.err]) == (2, [])


@pytest.mark.parametrize(
    ("args", "name", "states"),
    [
        ("genotypes.csv --exact g", "G", ("AA", "Aa", "aa")),
        ("genotypes.csv --merge G", "G", ("Aa",)),
        ("codes.csv --exact Code", "Code", ("1.1", "1.10")),
        ("total.csv --literal Total", "F", ("no", "Total", "yes")),
        ("headless.csv --columns A,B", "A", ("0", "1")),
        ("headless.csv --header 1", "0", ("0", "1")),
        ("counts.csv --keep Freq", "Freq", ("6", "10", "30", "54")),
        ("markers.csv", "Soil", ("clay", "sand")),
        ("markers.csv --literal n/a", "Soil", ("clay", "N/A", "sand")),
    ],
)
def test_each_reading_has_its_option(args, name, states, learned):
    assert learned(*args.split())[0][name].states == states


@pytest.mark.parametrize(
    "cells",
    ["M m", "AaBb aabb", "AABB aabb", "Aaa AAA", "01 1", "1e2 100", "2.5 2.50", "mRNA MRNA"],
)
def test_codes_are_not_merged_unasked(cells, cli):
    outcome = cli("learn", "-", stdin="\n".join(["X", *cells.split() * 2]))
    assert (outcome.code, "--exact X" in outcome.err) == (2, True)


@pytest.mark.parametrize(
    "cells",
    ["Yes yes", "NO no", "CLAY clay", "1.0 1", "Straße STRASSE", "poor. poor", "ｙｅｓ yes"],
)
def test_words_are_merged_with_a_note(cells, learned):
    rare, common = cells.split()
    network, notes = learned("-", stdin=f"X\n{common}\n{rare}\n{common}\nzz\nzz\n")
    assert network["X"].states == (common, "zz")
    assert f"{rare} was read as {common} in X" in notes


@pytest.mark.parametrize(
    ("cells", "args", "states"),
    [
        ("b 10 2.0 2 2.0 NA ? null * b", [], ("2.0", "10", "b")),
        ("NA EU", [], ("EU", "NA")),
        ("NA EU", ["--missing", "NA"], ("EU",)),
        ("* ** ***", [], ("*", "**", "***")),
        ("'+r '-r", [], ("+r", "-r")),
        ("total partial total", [], ("partial", "total")),
    ],
)
def test_the_states_that_cells_show(cells, args, states, learned):
    assert learned("-", *args, stdin="\n".join(["X", *cells.split()]))[0]["X"].states == states


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("Harvest, 2024\n\n" + CLEAN, "Skipped 1 line above the header, from 'Harvest,2024'"),
        ("# By: us\n# On: Monday\n" + CLEAN, "Skipped 2 lines"),
        ("Field,,\n,,\n" + CLEAN, "Skipped 1 line"),
        (CLEAN + ",,\n,,\n", "Skipped 2 empty rows"),
        (CLEAN.replace("\n", ",\n").replace("3,\n", "3,check\n", 1), "Not used: (unnamed)"),
    ],
)
def test_what_is_skipped_is_said(text, note, cli):
    outcome = cli("learn", "-", stdin=text)
    assert (outcome.out, note in outcome.err) == (cli("learn", "-", stdin=CLEAN).out, True)


def test_a_remark_beside_a_case_makes_no_heading(learned):
    assert "Read 6 cases of 2 columns: Rain, Wet." in learned("remark.csv")[1]


@pytest.mark.parametrize("row", [",,cm", "-,-,(cm)", "kind,grade,cm", "Total,,21", "Source: us,,"])
@pytest.mark.parametrize("args", [[], ["--ignore", "Crop"]])
def test_a_row_that_is_no_case_is_named(row, args, cli):
    assert "row 1:" in cli("learn", "-", *args, stdin=f"{HEADER}\n{row}\n{BODY}").err
    assert "row 13:" in cli("learn", "-", *args, stdin=f"{CLEAN}{row}\n").err


def test_a_total_in_a_column_that_is_left_out(cli):
    assert (
        "row 13: a total" in cli("learn", "-", "--ignore", "Soil", stdin=CLEAN + "Total,,3\n").err
    )
    outcome = cli("predict", "dose.bif", "-", "--target", "Y", stdin="id,X\na,1\nTotal,1\n")
    assert (outcome.code, "row 2: a total" in outcome.err) == (1, True)


def test_predict_takes_a_file_with_no_header(cli):
    args = ["predict", "asia", "-", "--target", "C"]
    outcome = cli(*args, "--columns", "F,D", stdin="YES;no\nN/A;\n")
    assert outcome.out == cli(*args, stdin="F,D\nyes,no\n,\n").out
    assert all(each in outcome.err for each in ["YES was read as yes", "1 row with no finding"])


def test_stray_quotes_in_a_copied_column_join_no_rows(cli):
    outcome = cli("predict", "asia", "quotes.csv", "--target", "C")
    assert (outcome.code, len(outcome.out.splitlines())) == (1, 5)
    assert "row 1: a quote with no partner" in outcome.err


def test_a_long_cell_beside_a_short_row(cli):
    cases = f"note,F\n{'x' * 140_000},yes\nshort\nc,no\n"
    assert "2 ok, 1 bad" in cli("predict", "asia", "-", "--target", "C", stdin=cases).err


@pytest.mark.parametrize(
    ("cells", "args", "predicted"),
    [
        ("0,5 0,351 1,25", [], "aaa"),
        ("0,5 1,250 1.234,5", [], "aab"),
        ("1,250", ["--decimal", ","], "a"),
        ("1,250", ["--decimal", "."], "b"),
        ("0,5 1.250", ["--decimal", ","], "ab"),
    ],
)
def test_a_column_is_read_one_way_throughout(cells, args, predicted, cli):
    cases = "id;X\n" + "".join(f"1;{cell}\n" for cell in cells.split())
    outcome = cli("predict", "dose.bif", "-", "--target", "Y", *args, stdin=cases)
    assert "".join(line.split(",")[1] for line in outcome.out.splitlines()[1:]) == predicted


@pytest.mark.parametrize("cells", ["1;1,250\n", "1;0,5\n2;1.250\n"])
def test_a_doubtful_number_asks_for_the_mark(cells, cli):
    outcome = cli("predict", "dose.bif", "-", "--target", "Y", stdin=f"id;X\n{cells}")
    assert (outcome.code > 0, "--decimal" in outcome.err) == (True, True)


def test_weights(learned):
    network, _ = learned(
        "counts.csv", "--arcs", "Smoke->Cough", "--weights", "Freq", "--prior", "none"
    )
    assert [network["Smoke"].table[0, 1], *network["Cough"].table[:, 1]] == [0.4, 0.1, 0.75]


def test_counts_are_noticed_beside_a_structure(cli, faults):
    bnet.save(bnet.learn("counts.csv", columns=bnet.Columns(weights="Freq")).network, "s.bif")
    assert "--weights Freq" in cli("learn", "counts.csv", "--structure", "s.bif").err


@pytest.mark.parametrize("weight", ["", "-1", "many"])
def test_a_wrong_weight_is_placed(weight, cli):
    outcome = cli("learn", "-", "--weights", "n", stdin=f"A,n\nx,1\ny,{weight}\n")
    assert f"row 2: the weight n is '{weight}'" in outcome.err


@pytest.mark.parametrize("missing", [0, 0.1])
@pytest.mark.parametrize("search", [False, True])
def test_a_weight_is_as_good_as_so_many_rows(missing, search):
    rain = bnet.load("rain")
    [cases] = bnet.sample(rain, 8000, missing=missing, seed=1)
    frame = pd.DataFrame({n: np.array([*rain[n].states, ""])[cases[n]] for n in cases})
    counted = frame.value_counts().reset_index(name="n")
    structure = bnet.Search("chow-liu") if search else rain
    long = bnet.learn(frame, structure)
    short = bnet.learn(counted, structure, columns=bnet.Columns(weights="n"))
    assert not bnet.compare(long.network, short.network, 1e-5)
    assert short.log_likelihood == pytest.approx(long.log_likelihood)


@pytest.mark.parametrize(
    ("counts", "sizes"),
    [([1] * 60 + [60], [20, 20, 20, 60]), ([1] * 20 + [90] + [1] * 40, [20, 90, 20, 20])],
)
def test_a_common_value_leaves_the_other_bins_even(counts, sizes, learned):
    cases = "X\n" + "".join(f"{value}\n" * count for value, count in enumerate(counts))
    network, _ = learned("-", "--bins", "X=4", "--prior", "none", stdin=cases)
    assert network["X"].table[0] * sum(counts) == pytest.approx(sizes)


def test_a_categorical_keeps_its_categories_in_order():
    levels = ["low", "NA", "high", "High", "unseen"]
    frame = pd.DataFrame({"Cut": pd.cut([1, 7, 7, np.nan], [0, 5, 10])})
    frame["Level"] = pd.Categorical(["high", "low", "NA", "High"], levels)
    network = bnet.learn(frame, [], prior=bnet.Prior("none")).network
    assert (network["Cut"].states, network["Level"].states) == (("(0, 5]", "(5, 10]"), (*levels,))
    assert network["Level"].table.tolist() == [[0.25, 0.25, 0.25, 0.25, 0]]
    assert set(bnet.Scorer(network, "Level")(frame)["status"]) == {"ok"}


@pytest.mark.parametrize("line", ["learn t.parquet", "predict asia t.parquet --target C"])
def test_nanoseconds_in_parquet(line, faults):
    times = pa.array([1, 2], pa.timestamp("ns"))
    table = {"F": ["yes", "no"], "at": times}
    table |= {"all": pa.ListArray.from_arrays([0, 1, 2], times)} if "predict" in line else {}
    pyarrow.parquet.write_table(pa.table(table), "t.parquet")
    result = shell(f"bnet {line}", faults)
    assert (result.returncode, "00:00:00.000000002" in result.stdout) == (0, True)


SIX = "yes,yes\nyes,no\nno,no\nno,no\nyes,yes\nno,yes\n"
CROSSED = "yes,yes,30\nyes,no,10\nno,yes,6\nno,no,54\n"


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("A,B,Freq\n" + CROSSED + "Sum,yes,36\nSum,no,64\n", ["--weights", "Freq"], "Sum in A"),
        ("A,B,N\n" + CROSSED + "yes,All,40\nno,All,60\n", ["--weights", "N"], "All in B"),
        ("A,B\n" + SIX + "\nSource: survey 2020,\nDownloaded 1 May,\n", [], "row 7"),
        ('Q1,Q2\nDo you smoke?,Do you cough?\n"{1}","{2}"\n' + SIX, [], "row 1"),
        ("A,B\n" + SIX + "Total (n=6),3\nNotes,see text\n", [], "row 7"),
        ("A,B\n" + SIX + "maybe,yes\nData from the station,\n", [], "row 8"),
        ("A\nyes\nno\nyes\nno\nno\nExported on Monday\n", [], "row 6"),
        ("A,B\n" + SIX + "# second batch,\n" + SIX, [], "row 7"),
        ("A,B\n" + SIX + "B,A\n" + SIX, [], "repeats the header"),
        ("\ufeffA,B\n" + SIX + "\ufeffA,B\n" + SIX, [], "repeats the header"),
        ("A,B,cnt\nyes,yes,30\nyes,no,10\nno,no,54\n", [], "--weights cnt"),
        ("A,B,size\n" + CROSSED, ["--arcs", "A->B"], "--weights size"),
        ("V,F,len\n" + CROSSED, ["--structure", "asia"], "--weights len"),
        ("A,B,Freq\n" + CROSSED.replace("10", ""), [], "--weights Freq"),
        ("A;B;N\n" + CROSSED.replace(",", ";").replace("30", "3.000"), ["--weights", "N"], "--dec"),
        ("p1,a,yes\np2,b,no\np3,c,yes\np4,d,no\n", [], "look like cells"),
        ("G,T\nCDE,a\nCde,b\ncde,a\nCDE,b\ncde,b\nCde,a\n", [], "--exact G"),
    ],
)
def test_rows_that_are_no_cases_stop_the_run(text, options, words, cli):
    outcome = cli("learn", "-", *options, stdin=text)
    assert (outcome.code, words in outcome.err) == (2, True), outcome.err


@pytest.mark.parametrize(
    ("text", "states"),
    [
        ("A,B\n1,a\n2,b\n-,a\n1,a\n2,b\n#NULL!,b\n", "1 2"),
        ("A,B\n+,a\n-,b\n-,a\n+,a\n++,b\n++,b\n", "+ ++ -"),
        ("A,B\n" + "null,a\npresent,b\n" * 3, "null present"),
        ("A,B\n" + "Na,a\nK,b\nCa,b\nNA,a\n" * 2, "Na Ca K"),
        ("Smoker,B\n" + "smoker,yes\nother,no\n" * 3, "other smoker"),
        ("X,Y\ny,n\nn,y\ny,y\nn,n\n", "n y"),
        ("A,B\n" + "0,no\n1,yes\n" * 9 + "3+,yes\n", "0 1 3+"),
        ("A,B\ngood,yes\npoor,no\naverage,yes\ngood,yes\npoor,no\n", "average good poor"),
        ("A,B\novercast,cool\nsunny,hot\nsunny,mild\nrain,hot\nrain,mild\n", "overcast rain sunny"),
        ("N,P,K\n0,1,1\n1,1,0\n0,0,0\n1,0,1\n", "0 1"),
    ],
)
def test_unusual_values_are_states(text, states, learned):
    network, _ = learned("-", stdin=text)
    assert sorted(next(iter(network)).states) == sorted(states.split())


def test_average_in_an_unused_column_is_no_total(cli):
    text = "rating,V,F\naverage,yes,no\ngood,no,no\naverage,no,no\n"
    assert cli("predict", "asia", "-", "--target", "C", stdin=text).code == 0

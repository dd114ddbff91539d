"""Markdown and LaTeX: formulas are mathematics, and users' text stays text."""

import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

import bnet
from bnet import Network, Variable
from bnet.cli.render import Column, Heading, Math, Sub, Table, Text, TreeLine
from bnet.cli.render.latex import latex
from bnet.cli.render.markdown import markdown
from bnet.cli.reports import BAR, field
from tests.oracle import binary

AWKWARD = [
    r"\input{x} $5 & 10% #1 a_b ^ ~",
    "[x](y) <b>*z*</b> | `c` &amp; ![i](j) ~~s~~",
    "Straße 中文 Ж ≥5 🙂 e\u0301 -- ,, '' ?` \x1b",
    "1. *",
    "- [1em]",
    "# x",
]
FORMULA = Math("f", Sub("1"), "(Age_1) = ", "Σ", Sub("R"), " P(R | A=yes) λ(R) = 2.5e-7")


def test_a_formula():
    assert FORMULA == "f1(Age_1) = Σ_R P(R | A=yes) λ(R) = 2.5e-7"
    assert markdown([Text(FORMULA)]) == (
        r"$f_{1} ( \mathrm{Age\_1} ) = \sum_{R} P ( R \mid A = \mathrm{yes} ) \thinspace "
        r"\lambda ( R ) = 2.5 \times 10^{-7}$" + "\n"
    )
    assert r"\sum_{R} P ( R \mid A = \text{yes} )" in latex([Text(FORMULA)])


def test_formulas_that_touch_are_one(cli):
    assert (
        cli("query", "icy", "w", "--format", "markdown").out == "$P ( W = \\mathrm{yes} ) = 0.59$\n"
    )


def test_markdown_structure():
    table = Table(
        [Column("a"), Column("p", "number"), Column("drawn"), BAR], [("x", "1", "│█", 1.0)]
    )
    twigs = [TreeLine("one", more=[False]), TreeLine("two", more=[False, False])]
    assert markdown([Heading("Title"), field("size", "4"), table, *twigs]) == (
        "### Title\n\n**size** 4\n\n| a | p |\n| --- | ---: |\n| x | 1 |\n\n- one\n  - two\n"
    )


@pytest.mark.parametrize("text", [each for each in AWKWARD if each.isprintable()])
def test_markdown_reads_back_as_the_text(text):
    blocks = [Heading(text), Text(text), Table([Column(text)], [(text,)])]
    blocks += [Text(Math(f'"{text}"')), TreeLine(text, more=[False])]
    parsed = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown(blocks))
    inlines = [token.children for token in parsed if token.type == "inline"]
    assert {token.type for inline in inlines for token in inline} == {"text"}
    found = ["".join(token.content for token in inline) for inline in inlines]
    assert found == [text] * 4 + [f'"{text}"', text]


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is absent")
def test_latex_compiles(cli, write, tmp_path):
    a, b, c, *states = AWKWARD
    root = Variable(a, tuple(states[:2]), (), binary("", (), 1e-9).table, label=states[2] + b)
    network = Network([root, binary(b, [a], 0.3, 0.6), binary(c, [a, b], 0.1, 0.2, 0.3, 1)])
    net = write(bnet.dumps(network).replace("\x1b", ""))
    finding = f'"{b}"=yes'
    commands = [
        *(
            ("query", net, f"* | {finding}", "--method", method, "--steps")
            for method in ("joint", "enumerate", "ve", "jtree", "cutset", "loopy")
        ),
        ("jtree", net, "--steps", "--given", finding),
        ("info", net),
        ("dsep", net),
        ("joint", "rain", "G,S,¬L,K,¬R"),
    ]
    letters = "".join(map(chr, [*range(0x400), *range(0x2000, 0x2300)]))
    blocks = [
        Text(letters[i : i + 32], Math(letters[i : i + 32])) for i in range(0, len(letters), 32)
    ]
    documents = [latex(blocks), *(cli(*each, "--format", "latex").out for each in commands)]
    preamble, begin, _ = documents[0].partition(r"\begin{document}")
    bodies = [each.split(begin)[1].removesuffix("\\end{document}\n") for each in documents]
    write(preamble + begin + "".join(bodies) + r"\end{document}", "all.tex")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "-no-shell-escape", "all"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout[-1500:]
    assert "Missing character" not in (tmp_path / "all.log").read_text(errors="replace")


@pytest.mark.parametrize("width", [30, 60])
def test_a_table_too_wide_for_a_terminal_is_split_and_loses_no_cell(width, cli, write):
    states = [f"level{number}" for number in range(9)]
    rows = [[(1 + number) / 45 for number in order] for order in (range(9), range(8, -1, -1))]
    network = Network([binary("A", (), 0.5), Variable("B", states, ["A"], rows)])
    terminal = {"COLUMNS": str(width), "FORCE_COLOR": "1", "NO_COLOR": "1"}
    lines = cli("info", write(bnet.dumps(network)), "B", **terminal).out.splitlines()
    cells = [line.strip("│ ").replace("│", "").split() for line in lines if line.startswith("│")]
    joined = {key: [x for row in cells if row[0] == key for x in row[1:]] for key in ("A", "yes")}
    assert joined["A"] == [f"B={state}" for state in states]
    assert joined["yes"] == [f"{p:.4f}" for p in rows[0]]
    assert max(map(len, lines)) <= width


def test_a_lone_name_among_arcs_is_remarked_on(cli):
    assert "no arc meets A;" in cli("dsep", "A,B->C", "A;B|C").err
    assert not cli("dsep", "A->C<-B", "A;B|C").err


def test_regressions_are_a_table(cli):
    assert "│ intact │ industrial │" in " ".join(cli("info", "waste", "E").out.split())

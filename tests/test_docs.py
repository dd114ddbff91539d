"""The docs are true: their examples run, and print what they show."""

import doctest
import re
import shlex
import shutil
from importlib import import_module

import pytest

import bnet
from bnet import api
from tests import manual
from tests.shared import ROOT

pages = pytest.mark.parametrize("page", manual.PAGES, ids=lambda page: page.name)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "nets", tmp_path / "nets")
    monkeypatch.chdir(tmp_path)


@pages
def test_console_examples(page):
    text = page.read_text("utf-8")
    assert manual.refreshed(text) == text, "run python -m tests.manual, and read the changes"


@pages
def test_python_examples(page, scratch):
    source = "\n".join(re.findall(r"(?s)```pycon\n(.*?)```", page.read_text("utf-8")))
    test = doctest.DocTestParser().get_doctest(source, {}, page.name, None, 0)
    assert not doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test).failed


@pages
def test_links(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    "path",
    [path for path in sorted((ROOT / "bnet").rglob("*.py")) if ">>>" in path.read_text("utf-8")],
    ids=lambda path: path.name,
)
def test_docstring_examples(path):
    name = ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    assert not doctest.testmod(import_module(name)).failed


def test_the_command_reference_is_current():
    assert manual.reference() == manual.REFERENCE.read_text("utf-8"), "run python -m tests.manual"


@pytest.mark.parametrize(
    ("name", "text"), [pytest.param(*each, id=each[0]) for each in manual.helps()]
)
def test_help_has_examples_that_run(name, text, cli, scratch):
    """An example that needs a file of the reader's own must at least use real options."""
    examples = re.findall(r"(?m)^ +bnet (.*)", text.partition("Examples:")[2])
    assert any(example.startswith(name) for example in examples)
    for example in examples:
        words = shlex.split(example, comments=True)
        if not {"|", ">", "<", "-"} & set(words) and "<(" not in example:
            outcome = cli(*words)
            assert outcome.code < 2 or re.search("no file|No such file", outcome.err), example


@pytest.mark.parametrize("path", sorted((ROOT / "nets").glob("*.bif")), ids=lambda path: path.name)
def test_each_network_has_a_question_to_try(path, cli):
    [command] = re.findall(r"// Try: bnet (.*)", path.read_text("utf-8"))
    outcome = cli(*shlex.split(command))
    assert outcome.code < 2
    assert outcome.out


def test_the_library_page_names_every_function():
    page = (ROOT / "docs" / "library.md").read_text("utf-8")
    assert sorted(bnet.__all__) == [name for name in dir(api) if name[0] != "_"]
    assert all(getattr(bnet, name) is getattr(api, name) for name in bnet.__all__)
    assert [name for name in bnet.__all__ if name.islower() and f"`{name}`" not in page] == []

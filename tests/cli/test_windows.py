"""What Windows needs, as far as it can be tried anywhere."""

import ctypes
import subprocess
import sys
from types import SimpleNamespace

import pytest

from bnet import budget
from bnet.cli import invocation
from tests.manual import shell
from tests.shared import ROOT


def test_the_question_star_is_no_wildcard():
    code = """
import click.core, os, types
click.core.os = types.SimpleNamespace(**vars(os) | {"name": "nt"})
import bnet.__main__
"""
    result = subprocess.run(
        [sys.executable, "-c", code, "query", "icy", "*"], cwd=ROOT, capture_output=True
    )
    assert result.returncode == 0, result.stderr


def test_commands_that_take_many_files_expand_wildcards(monkeypatch, faults):
    monkeypatch.setattr(invocation, "os", SimpleNamespace(name="nt"))
    assert invocation.expanded(["*.dne", "asia"]) == ["levels.dne", "no-table.dne", "asia"]


@pytest.mark.parametrize("output_format", ["csv", "markdown", "value"])
def test_redirected_output_is_utf8_whatever_the_code_page(output_format, faults):
    (faults / "m.bif").write_text("variable A {type discrete {雨é};} probability (A) {table 1;}")
    line = f"PYTHONIOENCODING=cp1252 bnet map m.bif A --format {output_format}"
    assert "雨é" in shell(line, faults).stdout


def test_the_package_needs_no_symbolic_link():
    assert [path for path in (ROOT / "bnet").rglob("*") if path.is_symlink()] == []


@pytest.mark.parametrize("legacy", [False, True])
def test_a_legacy_console_gets_no_escape_codes(legacy, cli, monkeypatch):
    monkeypatch.setattr("rich.console.detect_legacy_windows", lambda: legacy)
    outcome = cli("query", "icy", "E", FORCE_COLOR="1", TERM="xterm", NO_COLOR=None)
    assert ("\x1b" in outcome.out) != legacy


def test_the_memory_cap_is_half_of_the_machine(monkeypatch):
    def status(record):
        record[1] = 2**24
        return record[0] == ctypes.sizeof(record)

    kernel = SimpleNamespace(kernel32=SimpleNamespace(GlobalMemoryStatusEx=status))
    monkeypatch.setattr(ctypes, "windll", kernel, raising=False)
    monkeypatch.setattr(budget, "sys", SimpleNamespace(platform="win32"))
    assert budget.default_cap.__wrapped__() == 2**23

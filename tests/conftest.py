"""Fixtures for all tests."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import pytest
from click.testing import CliRunner

from bnet.cli import main


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def lines(self):
        """Standard output as strict JSON, one object a line."""
        return [json.loads(line, parse_constant=pytest.fail) for line in self.out.splitlines()]

    @property
    def json(self):
        [record] = self.lines
        return record


@pytest.fixture
def cli():
    """Run bnet in this process, 80 columns wide. A traceback fails the test."""

    def run(*args, stdin=None, **env):
        env = {"COLUMNS": "80", "FORCE_COLOR": None, **env}
        result = CliRunner().invoke(main, [*map(str, args)], stdin, env, catch_exceptions=False)
        return Outcome(result.exit_code, result.stdout, result.stderr)

    return run


@pytest.fixture
def write(tmp_path):
    """Save text or bytes in a temporary file, and return its path."""

    def save(content, name="net.bif"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def faults(tmp_path, monkeypatch):
    """Work in a copy of files/faults: small files that are easy to misread."""
    folder = shutil.copytree(Path(__file__).parent / "files" / "faults", tmp_path / "faults")
    monkeypatch.chdir(folder)
    return folder

"""The scripts of docs/ci.md, run by a real shell in a real repository."""

import os
import re
import shutil

import pytest

from tests.manual import shell
from tests.shared import ROOT

SETUP, SCRIPT, HOOK = re.findall(r"(?s)```bash\n(.*?)```", (ROOT / "docs/ci.md").read_text("utf-8"))

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="git is not installed")


@pytest.fixture
def repository(tmp_path, monkeypatch):
    """Runs a command where models/asia.bif is committed, and edited since."""
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    (tmp_path / "models").mkdir()
    for name in ("asia.bif", "asia.expect", "icy.bif"):
        shutil.copy(ROOT / "nets" / name, tmp_path / "models")
    (tmp_path / "check-models.sh").write_text(SCRIPT)
    start = "git init -q && git config user.name test && git config user.email test@example.org"
    assert shell(f"{start} && git add . && git commit -qm start", tmp_path).returncode == 0
    net = tmp_path / "models/asia.bif"
    net.write_text(net.read_text().replace("(yes) 0.98, 0.02", "(yes) 0.97, 0.03"))
    return lambda command: shell(command, tmp_path)


def test_the_script_fails_until_the_change_is_accepted(repository, tmp_path):
    failed = repository("bash check-models.sh")
    assert failed.returncode == 1
    assert "0.9800 │ 0.9700" in failed.stdout
    assert "<failure" in (tmp_path / "report.xml").read_text("utf-8")
    assert repository("bnet test models --update && bash check-models.sh").returncode == 0
    assert repository("echo oops >> models/asia.bif; bash check-models.sh").returncode == 2


def test_the_hook_judges_what_is_staged(repository, tmp_path):
    hook = tmp_path / ".git/hooks/pre-commit"
    hook.parent.mkdir(exist_ok=True)
    hook.write_text(HOOK)
    hook.chmod(0o755)
    assert repository("git commit -q --allow-empty -m unstaged").returncode == 0
    refused = repository("git commit -qam staged")
    assert (refused.returncode, "missed" in refused.stdout) == (1, True)


def test_as_diff_driver_and_difftool(repository):
    repository(SETUP + "git mv models/icy.bif models/ice.bif; echo oops > ./-a.bif; git add .")
    driver = repository("git diff HEAD")
    assert driver.returncode == 0
    assert "Error: -a.bif" in driver.stdout
    assert "--- a/models/asia.bif\n+++ b/models/asia.bif" in driver.stdout
    assert "a/models/icy.bif and b/models/ice.bif mean the same" in driver.stdout
    tool = repository("git difftool -y -t bnet --no-renames HEAD -- models")
    assert "variables added    E, W, H" in tool.stdout
    assert "variables removed  E, W, H" in tool.stdout
    assert "0.9800 │ 0.9700" in tool.stdout


def test_a_piped_version_finds_the_modules_beside_the_other_and_says_so(repository, tmp_path):
    for name in ("cooling.bif", "pump.bif"):
        shutil.copy(ROOT / "nets" / name, tmp_path / "models")
    piped = repository("bnet diff <(cat models/cooling.bif) models/cooling.bif")
    assert (piped.returncode, "with today's pump.bif" in piped.stdout) == (0, True)
    edit = "sed 's/4e-4, 0.9996/0.5, 0.5/; s/0.0004, 0.9996/0.5, 0.5/' models/pump.bif > pump.bif"
    repository(f"git add . && git commit -qm modules && {edit} && mv pump.bif models")
    repository("echo >> models/cooling.bif")
    assert "Top=" in repository("bash check-models.sh").stdout

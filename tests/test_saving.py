"""No output destroys an input or another output, and none is left half written."""

import os
import pty
import signal
import subprocess
import sys
import time

import pytest

import bnet
from tests.manual import shell

pytestmark = pytest.mark.usefixtures("faults")


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def folder(faults):
    """A network, links to it, and one file of every other kind of input."""
    (faults / "m.bif").write_text((faults / "sourced.bif").read_text())
    (faults / "link.bif").symlink_to("m.bif")
    os.link(faults / "m.bif", faults / "hard.csv")
    (faults / "e.dot").write_text("A=yes\n")
    (faults / "order.txt").write_text("A\n")
    (faults / "m.expect").write_text("network m.bif\nP(a) = 0.2\n")
    return faults


@pytest.mark.parametrize(
    "line",
    [
        "sample m.bif -o m.bif",
        "sample m.bif -o ./link.bif",
        "sample m.bif -o hard.csv",
        "sample m.bif --evidence e.dot -o e.dot",
        "draw m.bif -o m.bif --format dot",
        "draw m.bif --evidence e.dot -o e.dot",
        "test m.expect --junit m.bif",
        "test m.expect --update --junit m.bif",
        "test m.expect --network m.bif --junit link.bif",
        "reorder m.bif --order @order.txt -o order.txt",
        "predict m.bif sourced.csv --target A -o s.csv --summary ./s.csv",
        "predict m.bif sourced.csv --target A --summary m.bif",
        "predict m.bif sourced.csv --target A -o - --summary -",
        "learn sourced.csv -o ./sourced.csv",
        "convert m.bif m.bif --to net",
        "convert commented.xdsl commented.xdsl",
        "convert strengths.xdsl strengths.xdsl",
        "reorder commented.xdsl --order A -o commented.xdsl",
        "sample m.bif -o .",
    ],
)
def test_a_clash_is_refused_and_nothing_is_written(line, cli, folder):
    before = snapshot(folder)
    outcome = cli(*line.split())
    assert (outcome.code, outcome.out, snapshot(folder)) == (2, "", before)
    assert outcome.err.count("Error:") == 1


@pytest.mark.parametrize(
    "line",
    [
        "sample - -o m.bif < m.bif",
        "sample m.bif >> m.bif",
        "query m.bif A >> m.bif",
        "convert m.bif /dev/stdout >> m.bif",
    ],
)
def test_a_redirection_is_the_same_file(line, folder):
    before = snapshot(folder)
    assert (shell(f"bnet {line}", folder).returncode, snapshot(folder)) == (2, before)


@pytest.mark.parametrize(
    "write",
    [
        lambda net: bnet.save(net, "link.bif", to="net"),
        lambda net: bnet.save_picture(bnet.draw(net), "m.bif", "dot"),
        lambda net: bnet.save_cases({"A": net["A"].states}, bnet.sample(net, 3), "m.bif"),
        lambda net: bnet.Scorer(net, "A").save("sourced.csv", "m.bif"),
        lambda net: bnet.Scorer(net, "A").save("sourced.csv", "./sourced.csv"),
        lambda net: bnet.save(bnet.learn("sourced.csv", net).network, "sourced.csv"),
        lambda _: bnet.save(bnet.load("commented.xdsl"), "commented.xdsl"),
    ],
)
def test_the_library_refuses_too(write, folder):
    before = snapshot(folder)
    with pytest.raises(bnet.InputError, match="name another file"):
        write(bnet.load("m.bif"))
    assert snapshot(folder) == before


@pytest.mark.parametrize("suffix", ["bif", "net", "xdsl", "xml", "uai", "net.gz"])
def test_a_network_is_rewritten_where_nothing_is_lost(suffix, cli, faults):
    cli("convert", "sourced.bif", path := f"own.{suffix}")
    before = (faults / path).read_bytes()
    assert cli("convert", path, path).code == 0
    assert (faults / path).read_bytes() == before


@pytest.mark.parametrize("path", ["/dev/stdout >> log", "/dev/fd/3 3>> log"])
def test_an_open_file_is_appended_to(path, faults):
    shell(f"echo first > log; bnet sample icy -n 0 --seed 1 -o {path}; echo last >> log", faults)
    assert (faults / "log").read_text().split() == ["first", "E,W,H", "last"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_leaves_no_temporary_file(number, faults):
    before = snapshot(faults)
    args = [sys.executable, "-m", "bnet", "sample", "asia", "-n", "10" * 6, "--seed", "1"]
    with subprocess.Popen([*args, "-o", "big.csv"]) as process:
        while not list(faults.glob(".bnet-*")) and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
    assert (process.returncode, snapshot(faults)) == (128 + number, before)


@pytest.mark.parametrize(
    "line",
    ["sample odd.bif", "convert odd.bif -", "predict odd.bif odd.csv --target A", "learn odd.csv"],
)
def test_a_terminal_is_sent_no_escape_code_from_a_file(line, faults):
    state = "\x1b]0;x\x07\x9b"
    (faults / "odd.csv").write_text(f"A,note\n{state},{state}\n{state},b\n")
    (faults / "odd.bif").write_text(
        f'variable A {{ type discrete {{ "{state}" }}; }} probability (A) {{ table 1; }}'
    )
    ours, theirs = pty.openpty()
    subprocess.run([sys.executable, "-m", "bnet", *line.split()], stdout=theirs, check=True)
    shown = os.read(ours, 10_000).decode()
    os.close(ours), os.close(theirs)
    assert r"\x1b]0;x\x07\x9b" in shown
    assert not {*"\x1b\x07\x9b"} & {*shown}

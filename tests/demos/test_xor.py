"""The XOR walkthrough, run as a reader runs it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module", params=["utf-8", "cp1252"])
def run(request, tmp_path_factory):
    """What it printed, and its folder. With an empty PATH there is no `dot` to find."""
    folder = tmp_path_factory.mktemp("xor")
    env = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONIOENCODING": request.param, "PATH": ""}
    command = [sys.executable, "-m", "demos.xor"]
    done = subprocess.run(command, cwd=folder, env=env, capture_output=True, encoding=request.param)
    assert (done.returncode, done.stderr) == (0, "")
    assert "\\u" not in done.stdout
    return done.stdout.replace("−", "-"), folder


def test_the_tables(run):
    rows = [line.split() for line in run[0].splitlines() if re.match(r"[01]  +[01] ", line)]
    assert ["".join(row) for row in rows[:4]] == ["00000", "01011", "10011", "11110"]
    assert [" ".join(row) for row in rows[4:]] == [
        "0 0 0.0003353501 0.9525741 0.01118422 0 1 0 0",
        "0 1 0.04742587 0.01798621 0.9949357 0 0 1 1",
        "1 0 0.04742587 0.01798621 0.9949357 0 0 1 1",
        "1 1 0.8807971 1.670142e-5 0.02438853 1 0 0 0",
    ]


def test_every_step_and_the_check(run):
    steps = re.findall(r"^Step \d+: .L/.(\w+) .* = (\S+)$", run[0], re.M)
    assert len(steps) == 20
    known = {"b3": "0.001161", "w32": "1.938e-8", "w11": "-0.00134", "b2": "-2.132e-7"}
    assert known.items() <= dict(steps).items()
    assert len(re.findall(r"^[wbx]\d+ .* ok$", run[0], re.M)) == 11


def test_the_pictures_are_written_and_fit_a_page(run):
    text, folder = run
    written = [folder / name for name in re.findall(r"^Wrote (.+)", text, re.M)]
    assert sorted(written) == sorted((folder / "out").iterdir())
    assert [path.suffix for path in written] == [".svg"] * 4 + [".html"] * 2
    assert all(path.stat().st_size < 150_000 for path in written[4:])
    for path in written[:4]:
        width, height = re.search(r'"(\d+)pt" height="(\d+)pt"', path.read_text("utf-8")).groups()
        assert int(width) <= 1300 and int(height) <= 650

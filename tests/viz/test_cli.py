"""The gradwalk command, called as a function and as a program."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from viz.cli import main

NEURON = [
    "z = w1*x1 + w2*x2 + b; L = (0.7 − σ(z))^2",
    "w1=0.2",
    "w2=0,5",
    "x1=1/20",
    "x2=.1",
    "b=0.3",
]
ROOT = Path(__file__).parents[2]


def start(*arguments, **environment):
    return subprocess.Popen(
        [sys.executable, *arguments],
        cwd=ROOT,
        env=os.environ | environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
    )


def test_it_prints_the_published_numbers(capsys):
    assert main([*NEURON, "--digits", "6", "--check"]) == 0
    out, err = capsys.readouterr()
    rows = [line.split() for line in out.splitlines()]
    assert ["w1", "0.2", "−0.00268602"] in rows and ["b", "0.3", "−0.0537204"] in rows
    assert "σ(z)(1 − σ(z))" in out and "= 0.012312\n" in out
    assert sum(row[-1:] == ["ok"] for row in rows) == 5 and not err


def test_a_formula_may_start_with_a_minus_and_options_go_anywhere(capsys):
    assert main(["--digits=2", "-h*o", "h=2", "--check", "o=3", "spare=1"]) == 0
    out = capsys.readouterr().out
    assert "= −6\n" in out and "does not depend on spare" in out


def test_formulas_need_no_numbers(capsys):
    source = r"z = wx + b; \hat{y} = \sigma(z); L = (y - \hat{y})^2"
    assert main([source, "--formula"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert lines[0] == "∂L/∂w = −2·(y − ŷ)·ŷ·(1 − ŷ)·x"
    assert [line.split()[0] for line in lines[1:4]] == ["∂L/∂x", "∂L/∂b", "∂L/∂y"]
    assert lines[4:] == ["  where ŷ = σ(z)", "        z = w·x + b"]
    assert main([source, "--expand", "y=1"]) == 0
    assert "ŷ" not in capsys.readouterr().out


def test_formulas_follow_the_numbers_if_there_are_any(capsys):
    assert main(["x^2 + pi*x", "x=pi/2", "--formula"]) == 0
    out = capsys.readouterr().out
    assert out.endswith("6.283\n\n∂L/∂x = 2·x + π\n")


def test_the_named_level_has_a_step_for_each_use_of_a_name(capsys, tmp_path):
    assert main([*NEURON, "--level", "named", "-o", str(tmp_path / "sheet.md")]) == 0
    out = capsys.readouterr().out
    assert out.count("+=") == 6 and "v1" not in out + (tmp_path / "sheet.md").read_text("utf-8")


def test_another_autograd_is_named_in_one_line(tmp_path):
    (tmp_path / "autograd").mkdir()
    (tmp_path / "autograd" / "__init__.py").write_text("def grad(f): ...")
    path = os.pathsep.join([str(tmp_path), str(ROOT)])
    process = start("-P", "-m", "viz", "x", "x=1", PYTHONPATH=path)
    out, err = process.communicate()
    assert (process.returncode, out, err.count(b"\n")) == (2, b"", 1)
    assert str(tmp_path).encode() in err and b"pip uninstall" in err


def test_every_format(tmp_path, capfd):
    starts = {"svg": b"<svg", "PNG": b"\x89PNG", "pdf": b"%PDF", "dot": b"digraph"}
    starts |= {"html": b"<!doctype", "md": b"# Back", "tex": b"\\documentclass"}
    outputs = [word for kind in starts for word in ("-o", str(tmp_path / f"out.{kind}"))]
    assert main(["L = ℓ·x₁ + น้ำหนัก", "ℓ=2", "x₁=3", "น้ำหนัก=4", "--answers", *outputs]) == 0
    for kind, first in starts.items():
        assert (tmp_path / f"out.{kind}").read_bytes().startswith(first)
    for kind in ("svg", "dot", "html", "md"):
        assert "น้ำหนัก" in (tmp_path / f"out.{kind}").read_text("utf-8")
    assert "| ∂L/∂ℓ | 3 |" in (tmp_path / "out.md").read_text("utf-8")
    assert not capfd.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["1/2x", "x=1"], ">>1/2x<<"),
        (["w*x", "x=1"], "w has no value"),
        (["f(x)", "x=1"], "unknown function f"),
        (["9^9^9^9"], "no finite real result"),
        (["sqrt(x)", "x=0"], "no finite derivative"),
        (["2 + 3"], "depends on a name"),
        ([""], "empty"),
        (["x", "x=one"], "cannot read"),
        (["x", "x=1", "-o", "graph.jpg"], "must end in one of"),
        (["x", "x=1", "--digits", "0"], "from 1 to 17"),
        (["x", "x=1", "--answers"], "--answers needs -o"),
        (["w*x", "--formula", "--check"], "w has no value"),
        (["f(x) = x^2, x = 3"], "depends on a name"),
        (["x", "x=1", "--chekc"], "--chekc"),
        (["x", "x=1", "-o", f"{__file__}/graph.svg"], "test_cli.py"),
    ],
)
def test_bad_input_gets_one_line_and_status_2(capsys, arguments, reason):
    assert main(arguments) == 2
    out, err = capsys.readouterr()
    assert not out and err.count("\n") == 1 and reason in err


def test_a_cp1252_pipe():
    process = start("-m", "viz", *NEURON, "權=1", "--check", PYTHONIOENCODING="cp1252")
    out, err = process.communicate()
    assert (process.returncode, err) == (0, b"")
    assert "dL/dw1" in out.decode("cp1252") and b"-0.002686" in out


def test_a_closed_pipe(tmp_path):
    process = start("-m", "viz", *NEURON, "-o", str(tmp_path / "graph.svg"))
    process.stdout.close()
    with process.stderr:
        assert (process.stderr.read(), process.wait()) == (b"", 0)
    assert (tmp_path / "graph.svg").exists()


def test_printing_steps_loads_no_heavy_library():
    script = "import sys, viz.cli; viz.cli.main(['x*x', 'x=1']); sys.exit(' '.join(sys.modules))"
    loaded = set(start("-c", script).communicate()[1].decode().split())
    assert "autograd.walking.walk" in loaded
    assert not loaded & {"numpy", "matplotlib", "graphviz", "pygraphviz"}


def test_the_manual_shows_what_is_printed(capsys):
    page = (ROOT / "docs" / "command.md").read_text("utf-8")
    examples = re.findall(r"```console\n\$ gradwalk (.*?)\n(.*?)```", page, re.DOTALL)
    assert examples
    for words, shown in examples:
        main(shlex.split(words))
        assert "".join(capsys.readouterr()) == shown


def test_arcsin_has_the_derivative_that_books_give(capsys):
    assert main([r"\arcsin x", "--formula"]) == 0
    assert capsys.readouterr().out == "∂L/∂x = 1/√(1 − x²)\n"

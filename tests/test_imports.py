"""autograd ← nn ← viz, and nothing heavy is loaded before it is needed."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
DRAWING = {"graphviz", "pygraphviz", "matplotlib"}


def imported_by(package):
    """Top-level names, including those imported inside functions."""
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.partition(".")[0]


@pytest.mark.parametrize(
    ("package", "above"), [("autograd", {"nn", "viz"}), ("nn", {"viz"}), ("viz", set())]
)
def test_imports_point_one_way(package, above):
    imported = set(imported_by(package))
    assert "autograd" in imported and not imported & {*above, "demos", "tests"}


def import_graph():
    """Each module with those that it imports: at the top, inside functions or only for typing."""
    files = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): path
        for package in ("autograd", "nn", "viz")
        for path in (ROOT / package).rglob("*.py")
    }
    graph = {module: set() for module in files}
    for module, path in files.items():
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import):
                graph[module] |= files.keys() & {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, f"{module} has a relative import"
                whole = {f"{node.module}.{alias.name}" for alias in node.names}
                graph[module] |= files.keys() & {n if n in files else node.module for n in whole}
    return graph


def test_no_import_cycle():
    graph = import_graph()
    assert "autograd.ops" in graph["autograd.value"] and "autograd" in graph["nn.losses"]
    TopologicalSorter(graph).prepare()  # it raises CycleError, naming the modules


@pytest.mark.parametrize(
    ("statement", "unwanted"),
    [
        ("import autograd", {*DRAWING, "numpy", "sympy", "nn", "viz"}),
        ("from autograd import explain, formula, grade, gradcheck", {*DRAWING, "numpy", "sympy"}),
        ("import nn", {*DRAWING, "pandas", "scipy", "viz"}),
    ],
)
def test_what_an_import_loads(statement, unwanted):
    command = [sys.executable, "-c", f"{statement}; import sys; print(*sys.modules)"]
    run = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=ROOT)
    loaded = set(run.stdout.split())
    assert "autograd" in loaded and not loaded & unwanted and not run.stderr


@pytest.mark.parametrize("package", ["autograd", "nn", "viz"])
def test_every_public_name_exists(package):
    module = import_module(package)
    assert module.__all__ and all(getattr(module, name) for name in module.__all__)

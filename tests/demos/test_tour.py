import math
from ast import literal_eval
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

ROOT = Path(__file__).parents[2]


def test_the_notebook_runs_and_shows_its_results(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(ROOT))
    monkeypatch.delenv("MPLBACKEND", raising=False)  # let the kernel show plots inline
    notebook = nbformat.read(ROOT / "demos" / "tour.ipynb", as_version=4)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()

    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not [out for cell in cells for out in cell.outputs if out.get("name") == "stderr"]

    def shown(code, kind="text/plain"):
        return next(cell for cell in cells if code in cell.source).outputs[-1].data[kind]

    y = 1 / (1 + math.exp(-0.31))
    assert float(shown("w.grad")) == pytest.approx(-2 * (0.7 - y) * y * (1 - y) * 0.05)
    derivatives = math.sin(3) + 3 * math.cos(3), 2 * math.cos(3) - 3 * math.sin(3)
    assert literal_eval(shown("curvature")) == pytest.approx(derivatives)
    assert shown("formula(L, w)").startswith("∂L/∂w = −2·(0.7 − y)·y·(1 − y)·x")
    assert "sign" in shown("grade(L")
    assert "[0, 1, 1, 0]" in shown("model.classify")
    assert "<table" in shown("walk.table()", "text/html")
    assert 'class="edge' in shown("viz.draw(walk)", "image/svg+xml")
    assert 'class="edge' in shown("viz.network", "image/svg+xml")
    assert shown("viz.plot_loss", "image/png")

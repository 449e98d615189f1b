"""Pictures as a browser sets them on a 1280 × 720 slide, in a narrow font and in a wide one."""

from functools import partial
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

import viz
from autograd import Value, Walk
from demos import lectures, xor
from tests.viz.drawn import network, shapes
from tests.viz.further import FURTHER
from tests.viz.needs import program

FONTS = ("Liberation Sans", "DejaVu Sans")
SCRIPT = Path(__file__).with_name("slide.js").read_text("utf-8")


@pytest.fixture(scope="module")
def on_a_slide():
    chromium = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1280, "height": 720})

        def measure(svg):
            found = []
            for font in FONTS:
                style = f'svg {{ width: 1280px; height: 720px }} text {{ font-family: "{font}" }}'
                page.set_content(f"<style>{style}</style>{svg}")
                found.append(page.evaluate(SCRIPT))
            assert found[1]["ink"] > 1.04 * found[0]["ink"], "both fonts must be installed"
            return min(x["smallest"] for x in found), found[0]["faults"] + found[1]["faults"]

        yield measure


def xor_row(x1, x2):
    return xor.network(x1, x2)[1]


GRAPHS = {build.__name__: build for build in (*lectures.LECTURES, *FURTHER)}
GRAPHS |= {f"xor_{x1}_{x2}": partial(xor_row, x1, x2) for x1, x2 in xor.INPUTS}
GRAPHS |= {
    "iris": lambda: network(4, [3, 3], output="softmax")[1],
    "wide": lambda: network(6, [3, 2], activation="tanh", output="softmax")[1],
    "ten_classes": lambda: network(20, [16, 10], output="softmax")[1],
    "deep": lambda: network(2, [3] * 40 + [1], activation="tanh")[1],
}


@pytest.mark.parametrize("name", GRAPHS)
def test_a_lecture_graph_reads_on_a_slide(name, on_a_slide):
    smallest, faults = on_a_slide(viz.draw(GRAPHS[name]()).svg)
    assert faults == []
    assert smallest >= 12


def halfway(walk):
    walk.position = len(walk) // 2
    return viz.draw(walk)


def restyled(**settings):
    figure = viz.draw(lectures.lstm_cell())
    figure.graph.attr("node", fontsize="24")
    figure.graph.attr("edge", fontsize="18")
    figure.graph.attr(**settings)
    return figure


FIGURES = {
    "awkward names": lambda: viz.draw(
        Value(-1.2345e-100, "權重 가중치 น้ำหนัก") * Value(2, "W" * 90) + Value(1, "Жm@%&" * 8)
    ),
    "scripts": lambda: viz.draw(Value(1, "x^{(2)}") * Value(2, "W_{ij}^{l+1}") + Value(3, "b_1")),
    "17 digits": lambda: viz.draw(xor_row(1, 1), level="neuron", digits=17),
    "a walk": lambda: halfway(Walk(lectures.batch_normalisation(), level="named")),
    "a running sum": lambda: halfway(Walk((x := Value(1 / 3)) * x)),
    "forward": lambda: halfway(Walk(lectures.attention(), level="named", forward_from="x1")),
    "stored": lambda: viz.draw(lectures.two_layers(), grads="stored"),
    "groups": lambda: viz.draw(
        lectures.lstm_cell(), groups={"the three gates of the cell": ["f", "i", "o"], "c": ["c"]}
    ),
    "larger": lambda: restyled(fontsize="20"),
    "upright": lambda: restyled(rankdir="TB"),
}


@pytest.mark.parametrize("name", FIGURES)
def test_nothing_overprints(name, on_a_slide):
    assert on_a_slide(FIGURES[name]().svg)[1] == []


def test_the_measuring_sees_each_kind_of_fault(on_a_slide):
    figure = viz.draw(xor_row(1, 1))
    smallest, _ = on_a_slide(figure.svg.replace('font-size="12"', 'font-size="9"'))
    assert 9 <= smallest < 10
    swollen = figure.svg.replace('font-size="12"', 'font-size="26"')
    lowered = figure.svg.replace("<text ", '<text dy="30" ').replace('"middle"', '"start"')
    faults = " ".join(on_a_slide(swollen)[1] + on_a_slide(lowered)[1])
    for words in ("overprints", "spills", "struck out", "off centre", "another edge's"):
        assert words in faults


@pytest.mark.parametrize("x", xor.INPUTS)
def test_xor_is_one_row_with_a_gradient_on_every_edge(x):
    edges = shapes(viz.draw(xor_row(*x)), "edge")
    steps = Walk(xor_row(*x)).steps
    expected = sorted(step.contribution for step in steps)
    assert sorted(edge.number for edge in edges) == pytest.approx(expected, 1e-3)
    assert all(edge.lines[-1][-1, 0] >= edge.lines[0][0, 0] - 100 for edge in edges)

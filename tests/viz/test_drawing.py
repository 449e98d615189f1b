"""What a picture says, and that nothing in it overlaps."""

from itertools import combinations

import numpy as np
import pytest
from playwright.sync_api import sync_playwright

import viz
from autograd import DomainError, Value, Walk, relu, total
from tests.viz.drawn import network, nodes_by_name, random_graph, shapes, xor, xor_by_operators
from tests.viz.needs import program
from viz import theme
from viz.theme import NEGATIVE, POSITIVE


def test_xor_has_the_published_gradients():
    figure = viz.draw(xor())
    nodes, edges = nodes_by_name(figure), shapes(figure, "edge")
    assert (len(nodes), len(edges)) == (19, 20)
    assert nodes["h1"].texts == ["h1", " = 0.8808", "σ(z1)", "grad −0.01277"]
    assert nodes["x1"].texts[-1] == "grad −0.0067"
    labels = [edge.texts for edge in edges]
    assert labels.count(["−2.132e-7", "−2.132e-7 × 1"]) == 3
    assert ["1.938e-8", "0.001161 × 1.67e-5"] in labels
    kinds = [nodes[name].classes[1] for name in ("x1", "b1", "z1", "L")]
    assert kinds == ["input", "parameter", "operation", "result"]


def size(figure):
    return tuple(map(float, figure.svg.split('viewBox="')[1].split('"')[0].split()[2:]))


@pytest.mark.parametrize("x", [(0, 0), (0, 1), (1, 0), (1, 1)])
@pytest.mark.parametrize("build", [xor, xor_by_operators])
@pytest.mark.parametrize("font", [theme.FONT, "DejaVu Sans"])  # a fifth wider, and common on Linux
def test_xor_fits_a_page_unfolded_with_x1_on_top(x, build, font, monkeypatch):
    monkeypatch.setattr(theme, "FONT", font)
    loss = build(x)
    figure = viz.draw(loss)
    width, height = size(figure)
    assert width <= 1280 and height <= 600
    assert len(shapes(figure, "edge")) == len(Walk(loss))
    nodes = nodes_by_name(figure)
    assert nodes["x1"].frame[3] < nodes["x2"].frame[1]
    assert_nothing_overlaps(figure)


@pytest.mark.parametrize("strands", [1, 2, 4])
def test_a_long_graph_goes_on_in_further_rows(strands):
    ends = [Value(0.1 * i) for i in range(strands)]
    for _ in range(25):
        ends = [x.sin() for x in ends]
    figure = viz.draw(total(ends))
    assert size(figure)[0] <= 1280
    assert_nothing_overlaps(figure)
    figure.graph.attr(wrap="inf")
    assert size(figure)[0] > 2000


def assert_nothing_overlaps(figure):
    nodes, edges = shapes(figure, "node"), shapes(figure, "edge")
    frames = [shape.frame for shape in nodes + edges]
    for a, b in combinations(frames, 2):
        assert (a[2:] < b[:2]).any() or (b[2:] < a[:2]).any()
    points = np.concatenate([line for edge in edges for line in edge.lines])
    for frame in frames:
        assert not ((points > frame[:2] + 1) & (points < frame[2:] - 1)).all(axis=1).any()

    def touches(point, frame):
        return (point > frame[:2] - 1.5).all() and (point < frame[2:] + 1.5).all()

    for edge in edges:  # it leaves a node, enters its own label and comes out again
        first, second = edge.lines
        assert any(touches(first[0], node.frame) for node in nodes)
        assert touches(first[-1], edge.frame) and touches(second[0], edge.frame)


@pytest.mark.parametrize("seed", range(25))
def test_no_line_or_label_touches_another_label(seed):
    assert_nothing_overlaps(viz.draw(random_graph(seed), level="op"))


@pytest.mark.parametrize("level", ["op", "neuron", "layer"])
@pytest.mark.parametrize("rankdir", ["LR", "TB", "RL", "BT"])
def test_nothing_overlaps_at_any_level_or_in_any_direction(level, rankdir):
    figure = viz.draw(network(4, [3, 3], output="softmax")[1], level=level)
    figure.graph.attr(rankdir=rankdir)
    assert_nothing_overlaps(figure)
    nodes = shapes(figure, "node")
    travel = (nodes[-1].frame - nodes[0].frame)[int(rankdir in ("TB", "BT"))]
    assert (travel > 0) == (rankdir in ("LR", "TB"))


def test_text_stays_inside_its_box_in_a_browser():
    awkward = Value(-1.2345e-100, "權重 가중치 น้ำหนัก") * Value(2, "W" * 90) + Value(1, "il" * 20)
    walk = Walk(xor())
    walk.to("w2_1")
    figures = [viz.draw(x) for x in (xor(), walk, awkward, network(9, [9, 2], 9)[1])]
    figures.append(viz.draw(xor(), level="neuron", digits=17))
    spills = """() => [...document.querySelectorAll('g.node text, g.edge text')].map(text => {
        const t = text.getBBox();
        const b = text.parentNode.querySelector('path:not([fill=none])').getBBox();
        const inside = t.x > b.x && t.x + t.width < b.x + b.width
                    && t.y > b.y && t.y + t.height < b.y + b.height;
        return inside ? null : text.textContent; })"""
    chromium = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_content("".join(figure.svg for figure in figures))
        found = page.evaluate(spills)
    assert len(found) > 200 and not any(found), list(filter(None, found))


def test_colour_is_the_sign_and_width_the_size():
    a, b = Value(1), Value(1)
    edges = [line for line in viz.draw(a * 1000 - b).graph.body if "->" in line]
    widths = [float(line.split("penwidth=")[1].split()[0]) for line in edges]
    assert widths[0] > widths[1] == widths[2]
    assert [POSITIVE in line for line in edges] == [True, True, False]
    assert NEGATIVE in edges[2]


def test_a_square_has_two_edges_and_a_constant_none():
    x = Value(3)
    figure = viz.draw(x * x * 5)
    assert sorted(edge.number for edge in shapes(figure, "edge")) == [5, 15, 15]
    assert nodes_by_name(figure)["x"].classes[1] == "leaf"
    assert_nothing_overlaps(figure)


def test_a_lone_value():
    (node,) = shapes(viz.draw(Value(2, "a")), "node")
    assert node.texts == ["a", " = 2", "grad 1"]


def test_it_uses_the_recorded_numbers_and_writes_nothing():
    w, x = Value(2), Value(3)
    y = w * x
    w.data, x.grad = 9, 7.0
    nodes = nodes_by_name(viz.draw(y))
    assert (nodes["w"].texts[1], nodes["x"].texts[2]) == (" = 2", "grad 2")
    assert (w.data, w.grad, x.grad, y.grad) == (9, 0, 7, 0)


def test_the_forward_pass_needs_no_gradient():
    y = Value(0).sqrt()
    with pytest.raises(DomainError, match="sqrt"):
        viz.draw(y)
    figure = viz.draw(y, grads=False)
    assert [edge.texts for edge in shapes(figure, "edge")] == [[]]
    assert "grad " not in figure.svg


def test_a_path_that_is_cut_carries_zero():
    figure = viz.draw(relu(Value(0).sqrt() - 1))
    assert shapes(figure, "edge")[0].texts == ["0", "0 × undefined"]


def test_digits():
    y = Value(1) / 3
    walk = Walk(y, digits=2)
    walk.step()
    figures = [viz.draw(y, digits=7), viz.draw(walk, digits=3), viz.draw(walk)]
    assert [shapes(f, "edge")[0].texts[0] for f in figures] == ["0.3333333", "0.333", "0.33"]


@pytest.mark.parametrize("level", ["op", "neuron", "layer"])
def test_a_walk_keeps_its_layout_and_ends_at_the_whole_picture(level):
    loss = xor()
    walk, layouts = Walk(loss), set()
    for position in range(len(walk) + 1):
        walk.position = position
        figure = viz.draw(walk, level=level)
        drawn = shapes(figure, "node") + shapes(figure, "edge")
        layouts.add(np.array([shape.frame for shape in drawn]).tobytes())
    assert len(layouts) == 1
    whole = viz.draw(loss, level=level)
    assert [s.texts for s in drawn] == [s.texts for k in ("node", "edge") for s in shapes(whole, k)]


def test_a_walk_tells_unreached_from_partial_from_zero():
    x, dead = Value(3), Value(1)
    walk = Walk(x * x + dead * 0)
    seen = []
    for _ in walk:
        step = walk.step()
        figure = viz.draw(walk)
        nodes = nodes_by_name(figure)
        seen.append((nodes["dead"].texts[-1], nodes["x"].texts[-1], nodes["x"].classes[-1]))
        (lit,) = [edge for edge in shapes(figure, "edge") if "current" in edge.classes]
        assert lit.number == step.contribution
    assert seen[1:] == [
        ("grad ?", "grad ?", "unreached"),
        ("grad 0", "grad ?", "unreached"),
        ("grad 0", "grad 3 so far", "partial"),
        ("grad 0", "grad 6", "final"),
    ]


@pytest.mark.parametrize(
    ("root", "options", "error", "message"),
    [
        (3.0, {}, TypeError, "one Value"),
        ([Value(1), Value(2)], {}, TypeError, "pick one"),
        (Value(1), {"level": "layers"}, ValueError, "'op', 'neuron' or 'layer'"),
        (Value(1), {"focus": Value(2, "q")}, ValueError, "does not depend on q"),
        (Value(1), {"focus": "q"}, ValueError, "no node is called"),
        (Value(1), {"digits": 0}, ValueError, "digits"),
    ],
)
def test_bad_arguments(root, options, error, message):
    with pytest.raises(error, match=message):
        viz.draw(root, **options)

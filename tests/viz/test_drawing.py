"""What a picture says, and that nothing in it overlaps."""

import numpy as np
import pytest

import nn
import viz
from autograd import DomainError, Value, Walk, maximum, relu, softmax, take, tanh, total, where
from demos import lectures
from tests.viz.drawn import (
    assert_nothing_overlaps,
    edges_by_ends,
    network,
    nodes_by_name,
    random_graph,
    read,
    shapes,
    size,
    xor,
)
from tests.viz.further import FURTHER
from viz import theme
from viz.theme import NEGATIVE, POSITIVE


def test_xor_has_the_published_gradients():
    figure = viz.draw(xor(), level="op")
    nodes, edges = nodes_by_name(figure), edges_by_ends(figure)
    assert (len(nodes), len(edges)) == (19, 20)
    assert nodes["h1"].texts == ["h1 = 0.8808", "σ(z1)", "grad −0.01277"]
    assert nodes["x1"].texts[-1] == "grad −0.0067"
    assert nodes["b2"].texts == ["b2 = 3", "grad −2.132e-7"]
    assert edges["w3_2", "z3"][0].texts == ["1.938e-8", "× 1.67e-5"]
    kinds = [nodes[name].classes[1] for name in ("x1", "b1", "z1", "L")]
    assert kinds == ["input", "parameter", "operation", "result"]


def test_a_shared_weight_is_at_each_use_with_the_sum_beneath():
    def loss(w1=0.5, w2=0.5, w3=0.5):
        h = 0.2
        for w, x in ((w1, 1), (w2, 0.5), (w3, -1)):
            h = np.tanh(w * h - 0.8 * x + 0.1)
        return (h - 1) ** 2

    shares = [
        (loss(**{w: 0.5 + 1e-6}) - loss(**{w: 0.5 - 1e-6})) / 2e-6 for w in ("w1", "w2", "w3")
    ]
    figure = viz.draw(lectures.recurrent_network())
    edges = edges_by_ends(figure)
    assert [edges["w", h][0].number for h in ("h1", "h2", "h3")] == pytest.approx(shares, 1e-3)
    assert [node.name for node in shapes(figure, "node")].count("w") == 3
    assert shapes(figure, "sum")[0].texts == ["∂L/∂w = −0.01539 + 0.1161 + 0.3024 = 0.4031"]
    assert sum(shares) == pytest.approx(0.4031, 1e-3)
    assert edges["h2", "h3"][0].texts == ["−0.294", "× 0.3393"]
    assert max(np.ptp(np.concatenate(x.lines)[:, 0]) for x in shapes(figure, "edge")) < 200


def test_weights_with_no_role_are_shared_in_the_same_way():
    w, u, h = Value(0.5, "w"), Value(0.2, "u"), Value(0.1, "h0")
    for t in range(1, 5):
        h = tanh(w * h + u * Value(t, f"x{t}")).named(f"h{t}")
    figure = viz.draw(h)
    assert [x.texts[0][:6] for x in shapes(figure, "sum")] == ["∂h4/∂w", "∂h4/∂u"]


def iris():
    return network(4, [3, 3], output="softmax")[1]


def batch():
    return network(2, [8, 1], 30)[1]


@pytest.mark.parametrize("build", [*lectures.LECTURES, *FURTHER, iris, batch])
def test_every_parameter_has_its_gradient_on_the_picture(build):
    loss = build()
    figure = viz.draw(loss)
    loss.backward()
    shown = {start: edges[0].number for (start, _), edges in edges_by_ends(figure).items()}
    for line in (x.texts[0] for x in shapes(figure, "sum")):
        shown[line.split("/∂")[1].split(" = ")[0]] = read(line)
    shown = {name.replace("_", ""): amount for name, amount in shown.items()}
    for w in loss.graph():
        if w.role == "parameter":
            assert shown[w.label.replace("_", "")] == pytest.approx(w.grad, 1e-3, 1e-12)
    assert_nothing_overlaps(figure)


@pytest.mark.parametrize(
    ("build", "order"),
    [
        (lectures.two_layers, "i1 i2,net_h1 net_h2,out_h1 out_h2,net_o1 net_o2"),
        (lectures.lstm_cell, "x h_prev,f i o g"),
        (lectures.convolution, "x0 x1 x2 x3 x4,y0 y1 y2 y3"),
        (lectures.attention, "x1 x2,q1 q2 k1 k2 v1 v2,a11 a12 a21 a22"),
        (iris, "x1 x2 x3 x4,h1 h2 h3"),
    ],
)
def test_inputs_and_neurons_stay_in_their_order(build, order):
    nodes = nodes_by_name(viz.draw(build()))
    for column in order.split(","):
        frames = np.array([nodes[name].frame for name in column.split()])
        assert (np.diff(frames[:, 1]) > 0).all()
        assert np.ptp(frames[:, 0] + frames[:, 2]) < 1


def test_order_is_kept_even_where_another_would_cross_less():
    a, b = Value(1, "a", role="input"), Value(2, "b", role="input")
    nodes = nodes_by_name(viz.draw(b - a))
    assert nodes["a"].frame[1] < nodes["b"].frame[1]


@pytest.mark.parametrize("level", [None, "op", "named", "neuron", "layer"])
@pytest.mark.parametrize("logits", [False, True])
def test_a_softmax_shows_every_class(level, logits):
    model = nn.MLP(2, [3, 3], activation="tanh", output="linear" if logits else "softmax", seed=0)
    outputs = model([1, -0.5])
    expected = [p.data for p in (softmax(outputs) if logits else outputs)]
    figure = viz.draw(nn.cross_entropy(outputs, 0, logits=logits), level=level)
    lines = [line for node in shapes(figure, "node") for line in node.texts if line[:2] == "p("]
    assert list(map(read, lines)) == pytest.approx(expected, 1e-3)


def test_a_small_softmax_reads_as_one():
    p, q = softmax([Value(1, "a"), Value(2, "b")])
    figure = viz.draw(p * q)
    assert nodes_by_name(figure)["p"].texts[:2] == ["p = 0.2689", "softmax(a, b)₁"]
    assert "logsumexp" not in figure.svg and "p(" not in figure.svg


def test_choices_pass_the_gradient_to_what_was_chosen():
    a, b, c = Value(1, "a"), Value(5, "b"), Value(2, "c")
    top = maximum(a, b, c)
    picked = where(a > 0, top, take([a, b, c], 2))
    edges = {ends: found[0].number for ends, found in edges_by_ends(viz.draw(picked)).items()}
    assert edges == {
        **{("a", "top"): 0, ("b", "top"): 1, ("c", "top"): 0},
        **{("top", "picked"): 1, ("c", "picked"): 0},
    }


def turning(figure):
    return [x for x in shapes(figure, "edge") if x.lines[-1][-1, 0] < x.lines[0][0, 0] - 200]


@pytest.mark.parametrize("leaves", [False, True])
def test_a_long_chain_goes_on_in_rows_that_one_edge_joins(leaves):
    y = Value(0.1)
    for _ in range(20):
        y = y * Value(0.9) if leaves else y.sin()
    figure = viz.draw(y, level="op")
    assert size(figure)[0] <= 1280
    heights = [round(edge.lines[0][0, 1] / 50) for edge in turning(figure)]
    assert len(set(heights)) == len(heights) >= 2
    assert_nothing_overlaps(figure)
    figure.graph.attr(wrap="inf")
    assert size(figure)[0] > 2000 and not turning(figure)


def test_rows_do_not_break_across_several_edges():
    ends = [Value(0.1), Value(0.2)]
    for _ in range(12):
        ends = [x.sin() for x in ends]
    assert not turning(viz.draw(total(ends), level="op"))


@pytest.mark.parametrize("level", [None, "op", "neuron"])
def test_no_line_or_label_touches_another_label(level):
    for seed in range(25):
        assert_nothing_overlaps(viz.draw(random_graph(seed), level=level))


@pytest.mark.parametrize("level", ["op", "named", "neuron", "layer"])
@pytest.mark.parametrize("rankdir", ["LR", "TB", "RL", "BT"])
def test_nothing_overlaps_at_any_level_or_in_any_direction(level, rankdir):
    figure = viz.draw(iris(), level=level)
    figure.graph.attr(rankdir=rankdir, wrap="inf")
    assert_nothing_overlaps(figure)
    nodes = shapes(figure, "node")
    travel = (nodes[-1].frame - nodes[0].frame)[int(rankdir in ("TB", "BT"))]
    assert (travel > 0) == (rankdir in ("LR", "TB"))


def test_stored_gradients_are_marked_where_they_are_not_true():
    def marked():
        nodes = nodes_by_name(viz.draw(loss, grads="stored"))
        return {name: x.texts[-1] for name, x in nodes.items() if "wrong" in x.classes}

    w, x = Value(2, "w", role="parameter"), Value(1 / 3, "x")
    loss = (w * x).named("loss")
    assert marked() == dict.fromkeys(("w", "x", "loss"), "grad 0 ✗")
    loss.grad, w.grad, x.grad = 1, 0.3333, 2.01  # filled in by hand
    assert marked() == {"x": "grad 2.01 ✗"}
    loss.zero_grad()
    loss.backward()
    assert marked() == {}
    loss.backward()
    assert marked() == {"w": "grad 0.6667 ✗", "x": "grad 4 ✗"}
    edges = shapes(viz.draw(loss, grads="stored"), "edge")
    assert [edge.texts for edge in edges] == [["× 0.3333"], ["× 2"]]


def test_one_stale_weight_marks_its_folded_box():
    model, loss = network(20, [16, 1])
    loss.backward()
    model.layers[1].parameters()[3].grad += 1
    nodes = shapes(viz.draw(loss, grads="stored"), "node")
    assert [x.name for x in nodes if "wrong" in x.classes] == ["weights of layer 2"]


@pytest.mark.parametrize(
    "colour", [theme.POSITIVE, theme.NEGATIVE, theme.ZERO, theme.NORM, theme.MUTED]
)
def test_text_has_enough_contrast_when_highlighted(colour):
    def luminance(written):
        c = np.array(list(bytes.fromhex(written[1:]))) / 255
        linear = np.where(c <= 0.04045, c / 12.92, ((c + 0.055) / 1.055) ** 2.4)
        return linear @ [0.2126, 0.7152, 0.0722] + 0.05

    assert luminance(theme.HIGHLIGHT) / luminance(colour) >= 4.5


def test_colour_is_the_sign_and_width_the_size():
    a, b = Value(1), Value(1)
    edges = [line for line in viz.draw(a * 1000 - b).graph.body if "->" in line]
    widths = [float(line.split("penwidth=")[1].strip("]\n")) for line in edges]
    assert widths[0] > widths[1] == widths[2]
    assert [POSITIVE in line for line in edges] == [True, True, False]
    assert NEGATIVE in edges[2]


def test_a_square_has_two_edges_and_a_constant_none():
    x = Value(3)
    figure = viz.draw(x * x * 5)
    assert sorted(edge.number for edge in shapes(figure, "edge")) == [5, 15, 15]
    assert nodes_by_name(figure)["x"].classes[1] == "leaf"
    assert_nothing_overlaps(figure)


def test_a_long_formula_breaks_between_its_terms():
    loss = total([(Value(k, f"out{k}") - 1) ** 2 for k in range(4)]).named("L")
    rows = nodes_by_name(viz.draw(loss, level="named"))["L"].texts[1:-1]
    assert len(rows) > 1 and all(row.count("(") == row.count(")") for row in rows)


def test_a_lone_value():
    (node,) = shapes(viz.draw(Value(2, "a")), "node")
    assert node.texts == ["a = 2", "grad 1"]


def test_it_uses_the_recorded_numbers_and_writes_nothing():
    w, x = Value(2), Value(3)
    y = w * x
    w.data, x.grad = 9, 7.0
    nodes = nodes_by_name(viz.draw(y))
    assert (nodes["w"].texts[0], nodes["x"].texts[1]) == ("w = 2", "grad 2")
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
    assert shapes(figure, "edge")[0].texts == ["0", "× undefined"]


def test_digits():
    y = Value(1) / 3
    walk = Walk(y, digits=2)
    walk.step()
    figures = [viz.draw(y, digits=7), viz.draw(walk, digits=3), viz.draw(walk)]
    assert [shapes(f, "edge")[0].texts[0] for f in figures] == ["0.3333333", "0.333", "0.33"]


@pytest.mark.parametrize("level", ["op", "named", "neuron", "layer"])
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


@pytest.mark.parametrize("level", ["op", "named"])
@pytest.mark.parametrize("start", [None, "w"])
def test_each_step_of_a_walk_lights_its_own_edge(level, start):
    walk = Walk(lectures.recurrent_network(), level=level, forward_from=start)
    for count, step in enumerate(walk, 1):
        walk.step()
        edges = edges_by_ends(viz.draw(walk))
        ends = tuple(map(walk.recording.name, (step.input, step.node)))
        assert [key for key, found in edges.items() if "current" in found[0].classes] == [ends]
        assert edges[ends][0].number == pytest.approx(step.contribution, 1e-3)
        assert sum("final" in found[0].classes for found in edges.values()) == count


def test_forward_mode_shows_each_derivative_with_respect_to_the_seed():
    x, y = Value(2), Value(3)
    product = x * y
    f = product.sin() + product
    walk = Walk(f, forward_from=x)
    walk.to(f)
    figure = viz.draw(walk)
    shown = {name: node.texts[-1] for name, node in nodes_by_name(figure).items()}
    assert [shown[name] for name in ("x", "y", "product")] == ["∂/∂x = 1", "∂/∂x = 0", "∂/∂x = 3"]
    assert read(shown["f"]) == pytest.approx(3 * np.cos(6) + 3, 1e-3)
    assert "Forward mode" in figure.svg


def test_names_have_their_scripts_in_the_legend_too():
    x = Value(2, "x_1")
    result = (x * x).named("y_2")
    for figure in (viz.draw(Walk(result, forward_from=x)), viz.draw(result, focus=x)):
        assert "x_1" not in figure.svg and "y_2" not in figure.svg


def test_a_coarser_picture_shows_only_what_the_walk_has_finished():
    walk = Walk(lectures.recurrent_network())
    walk.to("h2")
    edges = edges_by_ends(viz.draw(walk, level="named"))
    states = [edges[ends][0].classes[1] for ends in (("h3", "L"), ("h2", "h3"), ("h1", "h2"))]
    assert states == ["final", "final", "unreached"]


@pytest.mark.parametrize(
    ("root", "options", "error", "message"),
    [
        (3.0, {}, TypeError, "one Value"),
        ([Value(1), Value(2)], {}, TypeError, "pick one"),
        (Value(1), {"level": "layers"}, ValueError, "'op', 'named', 'neuron' or 'layer'"),
        (Value(1), {"focus": Value(2, "q")}, ValueError, "does not depend on q"),
        (Value(1), {"focus": "q"}, ValueError, "no node is called"),
        (Value(1), {"grads": "no"}, ValueError, "True, False or 'stored'"),
        (Value(1), {"digits": 0}, ValueError, "digits"),
    ],
)
def test_bad_arguments(root, options, error, message):
    with pytest.raises(error, match=message):
        viz.draw(root, **options)

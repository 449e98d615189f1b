"""Folded pictures carry the gradients that `backward` and finite differences give."""

import math

import numpy as np
import pytest

import nn
import viz
from autograd import Value, Walk, dot, mean, relu, sigmoid, total
from autograd.walking.recording import Recording
from demos import lectures
from tests.viz.drawn import edges_by_ends, network, nodes_by_name, random_graph, shapes, xor
from viz.graphs.levels import picture_of
from viz.graphs.quantities import CarriedBy, Moment


def names(root, **options):
    """Of the boxes that are not single weights."""
    return {x.name for x in shapes(viz.draw(root, **options), "node") if len(x.texts) > 1}


def test_a_neuron_is_one_box_and_its_edges_keep_their_gradients():
    figure = viz.draw(xor(), level="neuron")
    assert names(xor(), level="neuron") == {"x1", "x2", "h1", "h2", "y", "L"}
    expected = [5 * -1.34039722e-3, -7 * -2.13214602e-7, -11 * 1.16058798e-3] * 2
    edges = edges_by_ends(figure)
    found = [edge.number for (start, _), (edge,) in edges.items() if start[0] in "xh"]
    assert edges["w3_1", "y"][0].number == pytest.approx(1.0222425e-3, 1e-3)
    assert sorted(found) == pytest.approx(sorted(expected), 1e-3)


def test_the_loss_of_mazurs_network_is_no_neuron():
    figure = viz.draw(lectures.two_layers(), level="neuron")
    outputs = {"out_h1", "out_h2", "out_o1", "out_o2"}
    assert names(lectures.two_layers(), level="neuron") == {"i1", "i2", "E", *outputs}
    assert edges_by_ends(figure)["w5", "out_o1"][0].number == pytest.approx(0.082167041, 1e-3)


@pytest.mark.parametrize("label", [float, Value, lambda y: Value(y, role="input")])
@pytest.mark.parametrize("roles", [True, False])
def test_a_hinge_loss_is_no_layer(label, roles):
    model, X = nn.MLP(2, [16, 16, 1], seed=0), np.random.default_rng(0).normal(size=(100, 2))
    for w in model.parameters():
        w.role = w.role if roles else None
    loss = mean([relu(1 - label(np.sign(x[0])) * model(x)) for x in X])
    assert {x for x in names(loss) if x.startswith("layer")} == {"layer 1", "layer 2", "layer 3"}


@pytest.mark.parametrize(
    ("activation", "word", "is_idle"),
    [
        ("relu", "dead", lambda z: z <= 0),
        ("tanh", "saturated", lambda z: abs(np.tanh(z)) >= 0.99),
        ("sigmoid", "saturated", lambda z: abs(1 / (1 + np.exp(-z)) - 0.5) >= 0.49),
    ],
)
@pytest.mark.parametrize("dropped", [0, 0.9])
def test_a_layer_counts_the_units_that_are_idle_on_every_row(activation, word, is_idle, dropped):
    rng = np.random.default_rng(1)
    W, b, X = rng.normal(size=(30, 2)), 6 * rng.normal(size=30), rng.normal(size=(10, 2))
    model = nn.MLP.from_weights([(W, b), (np.ones((1, 30)), [0])], activation=activation)
    idle = is_idle(X @ W.T + b)
    assert 0 < idle.all(axis=0).sum() < idle.any(axis=0).sum()
    (hidden, last), dropout = model.layers, nn.Dropout(dropped, seed=0)
    loss = mean([last(dropout(hidden(x))) for x in X])
    layer = nodes_by_name(viz.draw(loss))["layer 1"]
    assert f"{idle.all(axis=0).sum()} of 30 {word}" in layer.texts


@pytest.mark.parametrize(
    "weighted",
    [
        lambda ws, xs, b: sum((w * x for w, x in zip(ws, xs)), b),
        lambda ws, xs, b: sum(x * w for w, x in zip(ws, xs)) + b,
        lambda ws, xs, b: b + total(w * x for w, x in zip(ws, xs)),
        lambda ws, xs, b: np.array(ws) @ np.array(xs) + b,
        lambda ws, xs, b: 5 * xs[0] - 7 * xs[1] - 8,
    ],
)
def test_neurons_built_by_hand_are_found(weighted):
    def neuron(xs, name):
        return sigmoid(weighted([Value(0.3), Value(-0.2)], xs, Value(0.1))).named(name)

    xs = [Value(1, "a"), Value(2, "b")]
    loss = (neuron([neuron(xs, "p"), neuron(xs, "q")], "r") ** 2).named("L")
    assert names(loss, level="neuron") == {"a", "b", "p", "q", "r", "L"}
    assert "layer 1" in names(loss, level="layer")


def test_an_activation_of_several_operations_folds_too():
    _, loss = network(2, [2, 1], activation=lambda z: z * sigmoid(z))
    assert {"h1", "h2"} <= names(loss, level="neuron")
    assert not {"z1", "z2"} & names(loss, level="neuron")


def test_a_penalised_weight_shows_both_of_its_shares():
    model, loss = network(2, [2, 1], activation="tanh")
    w = model.layers[0].neurons[0].w[0]
    (line,) = shapes(viz.draw((loss + w * w).named("J"), level="neuron"), "sum")
    assert line.texts[0].startswith("∂J/∂w1_1 = ") and f"{2 * w.data:.4g}" in line.texts[0]


@pytest.mark.parametrize(
    ("inputs", "sizes", "rows", "output"),
    [(2, [16, 16, 1], 1, "linear"), (2, [16, 16, 1], 100, "linear"), (256, [8, 10], 3, "softmax")],
)
def test_a_large_network_folds_into_layers_with_true_norms(inputs, sizes, rows, output):
    model, loss = network(inputs, sizes, rows, output=output)
    figure = viz.draw(loss, digits=8)
    loss.backward()
    nodes, labels = nodes_by_name(figure), [edge.texts for edge in shapes(figure, "edge")]
    assert len(nodes) <= 10 and "folded" in figure.svg
    summary = f"{sizes[0]} relu neurons" + f" × {rows} rows" * (rows > 1)
    assert " ".join(nodes["layer 1"].texts[1:-2]) == summary
    for layer in model.layers:
        grads = [p.grad for p in layer.parameters()]
        assert [f"{math.hypot(*grads):.8g}", f"norm of {len(grads):,}"] in labels


def test_a_deep_network_folds_its_middle_unless_asked_for_every_layer():
    _, loss = network(2, [3] * 40 + [1], activation="tanh")
    assert {"layer 3", "layers 4–38", "layer 39"} <= names(loss)
    assert "layer 20" in names(loss, level="layer")


def test_the_default_is_the_finest_level_that_fits_a_slide():
    y = 3 * Value(0.5) + Value(2)
    for _ in range(20):
        y = y.sin()
    expected = [
        (lectures.sigmoid_circuit(), "op"),
        (y, "op"),
        (lectures.recurrent_network(), "named"),
        (lectures.two_layers(), "named"),
        (network(4, [3, 3], output="softmax")[1], "neuron"),
        (network(2, [16, 16, 1])[1], "layer"),
    ]
    for root, level in expected:
        assert picture_of(Recording(root)).level == level


def test_the_named_level_has_the_writers_own_nodes():
    figure = viz.draw(lectures.residual_block(), level="named")
    assert names(lectures.residual_block(), level="named") == {"x", "h", "F", "y", "L"}
    assert nodes_by_name(figure)["h"].texts[1] == "relu(w1·x + b1)"


def test_a_long_formula_with_no_names_is_cut_into_pieces():
    def long():
        y = Value(0.5)
        for _ in range(60):
            y = y.sin()
        return y

    assert len(names(long())) == 11


def test_focus_keeps_only_the_paths_to_the_result():
    assert names(xor(), focus="w1_1", level="op") == {"w1_1", "z1", "h1", "z3", "y", "v1", "L"}
    assert names(xor(), focus="w1_1", level="neuron") == {"w1_1", "h1", "y", "L"}
    assert names(xor(), focus="L") == {"L"}


def test_a_weight_in_focus_sums_its_rows():
    model = nn.MLP(2, [16, 16, 1], activation="tanh", seed=0)
    w, X = model.layers[0].neurons[0].w[0], np.random.default_rng(0).normal(size=(20, 2))

    def loss(nudge):
        w.data = 0.3 + nudge
        return mean([model(x) ** 2 for x in X])

    slope = (loss(1e-6).data - loss(-1e-6).data) / 2e-6
    figure = viz.draw(loss(0), focus=w, digits=8)
    first = shapes(figure, "edge")[0]
    assert (first.number, first.texts[1]) == (pytest.approx(slope, 1e-5), "sum of 20")
    assert " ".join(nodes_by_name(figure)["layer 1"].texts[1:-2]) == "1 tanh neuron × 20 rows"


@pytest.mark.parametrize("level", ["op", "named", "neuron", "layer"])
def test_what_leaves_a_box_adds_up_to_its_gradient(level):
    for seed in range(150):
        root = random_graph(seed)
        root.backward()
        recording = Recording(root)
        picture = picture_of(recording, level, recording.nodes[1] if seed % 3 == 0 else None)
        for box in picture.boxes:
            leaving = [link for link in picture.links if link.source.outputs == box.outputs]
            if len(box.outputs) == 1 and leaving:
                carried = sum(Moment(picture).read(CarriedBy(link)).amount for link in leaving)
                assert carried == pytest.approx(box.outputs[0].grad, abs=1e-9), seed


def test_a_walk_of_a_large_network():
    walk = Walk(network(2, [16, 16, 1], 5)[1])
    walk.position = len(walk) // 2
    states = {node.classes[-1] for node in shapes(viz.draw(walk), "node")}
    assert states == {"partial", "final"}


@pytest.mark.parametrize("level", [None, "op", "neuron", "layer"])
@pytest.mark.parametrize("length", [4000, 100_000])
def test_a_long_chain_is_refused_with_the_options(length, level):
    y = Value(0.5)
    for _ in range(length):
        y = y.sin()
    with pytest.raises(ValueError, match=r"too big to draw.*focus=w"):
        viz.draw(y, level=level)
    assert len(shapes(viz.draw(y, focus=y.inputs[0], level="op"), "edge")) == 1


def test_a_level_that_is_too_fine_names_the_coarser_ones():
    with pytest.raises(ValueError, match="Try level='named', level='neuron', level='layer'"):
        viz.draw(network(256, [8, 10])[1], level="op")


def test_over_a_thousand_nodes_are_drawn_in_silence(capfd):
    figure = viz.draw(total(Value(i) for i in range(1100)))
    assert figure.svg.count('class="node') == 1101
    assert capfd.readouterr().err == ""


def test_a_long_recurrence_folds_its_middle_and_keeps_its_weights_gradients():
    w, h = Value(0.9, "w", role="parameter"), Value(0.5, role="input")
    for _ in range(100):
        h = (w * h + w * 0.1).tanh()
    h.backward()
    figure = viz.draw(h, digits=6)
    assert any(name.startswith("layers ") for name in nodes_by_name(figure))
    assert nodes_by_name(figure)["w"].texts[-1] == f"grad {w.grad:.6g}"


def test_weights_with_and_without_a_role_fold_in_one_graph():
    model, rng = nn.MLP(20, [1], seed=0), np.random.default_rng(0)
    rows = [[Value(w) for w in row] for row in rng.normal(size=(20, 5))]
    loss = model([dot(row, rng.normal(size=5)).tanh() for row in rows])
    assert nodes_by_name(viz.draw(loss))["layer 1"].texts[1] == "20 tanh neurons"

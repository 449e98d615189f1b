"""Folded pictures carry the gradients that `backward` and finite differences give."""

import math

import numpy as np
import pytest

import nn
import viz
from autograd import Value, Walk, mean, sigmoid, total
from autograd.walking.recording import Recording
from tests.viz.drawn import network, nodes_by_name, random_graph, shapes, xor
from viz.folding.levels import picture_of
from viz.graphs.readings import link_reading


def names(root, **options):
    return set(nodes_by_name(viz.draw(root, **options)))


def test_a_neuron_is_one_box_and_its_edges_keep_their_gradients():
    figure = viz.draw(xor(), level="neuron")
    assert set(nodes_by_name(figure)) == {"x1", "x2", "h1", "h2", "y", "v1", "L"}
    expected = [5 * -1.34039722e-3, -7 * -2.13214602e-7, -11 * 1.16058798e-3] * 2
    found = [edge.number for edge in shapes(figure, "edge")[:6]]
    assert sorted(found) == pytest.approx(sorted(expected), 1e-3)
    assert "folded" in figure.svg and "folded" not in viz.draw(xor()).svg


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


def test_a_penalised_weight_stays_in_view():
    model, loss = network(2, [2, 1])
    w = model.layers[0].neurons[0].w[0]
    shown = names(loss + w * w, level="neuron")
    assert "w1_1" in shown and "w1_2" not in shown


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
    assert nodes["layer 1"].texts[1] == f"{sizes[0]} relu neurons" + f" × {rows} rows" * (rows > 1)
    for layer in model.layers:
        grads = [p.grad for p in layer.parameters()]
        assert [f"{math.hypot(*grads):.8g}", f"norm of {len(grads):,} gradients"] in labels


def test_a_deep_network_folds_its_middle_unless_asked_for_every_layer():
    _, loss = network(2, [3] * 40 + [1], activation="tanh")
    assert {"layer 3", "layers 4–38", "layer 39"} <= names(loss)
    assert "layer 20" in names(loss, level="layer")


def test_the_finest_level_that_reads():
    y = 3 * Value(0.5) + Value(2)
    for _ in range(30):
        y = y.sin()
    graphs = [xor(), network(4, [3, 3], output="softmax")[1], network(2, [16, 16, 1])[1], y]
    assert [picture_of(Recording(g)).level for g in graphs] == ["op", "neuron", "layer", "op"]


def test_focus_keeps_only_the_paths_to_the_result():
    assert names(xor(), focus="w1_1") == {"w1_1", "z1", "h1", "z3", "y", "v1", "L"}
    assert names(xor(), focus="w1_1", level="neuron") == {"w1_1", "h1", "y", "v1", "L"}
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
    assert (first.number, first.texts[1]) == (pytest.approx(slope, 1e-5), "sum of 20 edges")
    assert nodes_by_name(figure)["layer 1"].texts[1] == "1 tanh neuron × 20 rows"


@pytest.mark.parametrize("level", ["op", "neuron", "layer"])
def test_what_leaves_a_box_adds_up_to_its_gradient(level):
    for seed in range(300):
        root = random_graph(seed)
        root.backward()
        recording = Recording(root)
        picture = picture_of(recording, level, recording.nodes[1] if seed % 3 == 0 else None)
        for box in picture.boxes:
            leaving = [link for link in picture.links if link.source is box]
            if len(box.outputs) == 1 and leaving:
                carried = sum(link_reading(picture, link, None).amount for link in leaving)
                assert carried == pytest.approx(box.outputs[0].grad, abs=1e-9), seed


def test_a_walk_of_a_large_network():
    walk = Walk(network(2, [16, 16, 1], 5)[1])
    walk.position = len(walk) // 2
    states = {node.classes[-1] for node in shapes(viz.draw(walk), "node")}
    assert states == {"partial", "final"}


@pytest.mark.parametrize("level", [None, "op", "neuron", "layer"])
@pytest.mark.parametrize("length", [1000, 100_000])
def test_a_long_chain_is_refused_with_the_options(length, level):
    y = Value(0.5)
    for _ in range(length):
        y = y.sin()
    with pytest.raises(ValueError, match=r"too big to draw.*focus=w"):
        viz.draw(y, level=level)
    assert len(shapes(viz.draw(y, focus=y.inputs[0], level="op"), "edge")) == 1


def test_a_level_that_is_too_fine_names_the_coarser_ones():
    with pytest.raises(ValueError, match="Try level='neuron', level='layer'"):
        viz.draw(network(256, [8, 10])[1], level="op")


def test_over_a_thousand_nodes_are_drawn_in_silence(capfd):
    figure = viz.draw(total(Value(i) for i in range(1100)))
    assert figure.svg.count('class="node') == 1101
    assert capfd.readouterr().err == ""

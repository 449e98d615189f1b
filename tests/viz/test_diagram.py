import re
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextPath

import nn
import viz
from autograd import Value
from viz.theme import NEGATIVE, POSITIVE

SVG = "{http://www.w3.org/2000/svg}"
X, TARGETS = [0.05, 0.1], [0.01, 0.99]


def mazur():
    hidden = [[0.15, 0.20], [0.25, 0.30]], [0.35, 0.35]
    output = [[0.40, 0.45], [0.50, 0.55]], [0.60, 0.60]
    return nn.MLP.from_weights([hidden, output], activation="sigmoid", output="sigmoid")


def groups(figure, kind):
    found = ElementTree.fromstring(figure.svg).iter(f"{SVG}g")
    return {g.findtext(f"{SVG}title"): g for g in found if kind in g.get("class", "").split()}


def texts(group):
    return ["".join(text.itertext()) for text in group.iter(f"{SVG}text")]


def captions(figure):
    notes = sorted(groups(figure, "note").items())
    return [texts(note)[0] for key, note in notes if key.endswith("_caption")]


def gradient(edge):
    return float(texts(edge)[0].split()[0].replace("−", "-"))


def test_width_shows_size_and_colour_shows_sign():
    model = nn.MLP.from_weights([([[4.0, -1.0]], [-2.0])])
    paths = {key: g.find(f".//{SVG}path") for key, g in groups(viz.network(model), "edge").items()}
    ordered = [paths[f"{source}->n1_0"] for source in ("n0_1", "bias0", "n0_0")]
    assert [path.get("stroke") for path in ordered] == [NEGATIVE, NEGATIVE, POSITIVE]
    thin, middle, thick = (float(path.get("stroke-width", 1)) for path in ordered)
    assert thin < middle < thick


@pytest.mark.parametrize(
    ("model", "circles", "links"),
    [
        (nn.MLP(4, [3, 3]), 12, 27),
        (nn.MLP(3, [4, 1], bias=False), 8, 16),
        (nn.MLP.from_weights([([[0, 0]], None), ([[0]], [0])]), 5, 4),
        (nn.Layer(3, 2), 6, 8),
        (nn.Neuron(1), 3, 2),
    ],
)
def test_one_circle_a_unit_and_one_link_a_weight(model, circles, links):
    figure = viz.network(model)
    assert (len(groups(figure, "node")), len(groups(figure, "edge"))) == (circles, links)


def test_shows_the_published_numbers_and_leaves_grad_alone():
    model = mazur()
    figure = viz.network(model, X, lambda y: nn.sse(y, TARGETS) / 2, digits=6)
    nodes, edges = groups(figure, "node"), groups(figure, "edge")
    assert texts(nodes["n1_0"]) == ["h1", "0.59327"]
    assert gradient(edges["n0_0->n1_0"]) == 0.000438568
    assert gradient(edges["n1_0->n2_0"]) == 0.082167
    assert "0.298371" in figure.svg
    assert all(p.grad == 0 for p in model.parameters())


@pytest.mark.parametrize("sample", [None, X])
def test_weights_are_written_out_without_a_loss(sample):
    edges = groups(viz.network(mazur(), sample), "edge")
    shown = [texts(edges[key]) for key in ("n0_1->n1_0", "bias0->n1_1", "n1_0->n2_1")]
    assert shown == [["0.2"], ["0.35"], ["0.5"]] and all(map(texts, edges.values()))


def test_only_the_layers_that_have_room_show_their_weights():
    edges = groups(viz.network(nn.MLP(8, [8, 1], seed=0)), "edge")
    assert {key.split("->")[1] for key, edge in edges.items() if texts(edge)} == {"n2_0"}


@pytest.mark.parametrize("digits", [2, 4, 9])
def test_text_is_centred_and_inside_its_circle_in_a_wide_font(digits):
    model = nn.MLP(3, [2, 1], "tanh", seed=0)
    model.layers[0].neurons[0].name = "WWWWWWW"
    figure = viz.network(model, [-0.000123456789, 1e-30, -888.888], digits=digits)
    for node in groups(figure, "node").values():
        cx, cy, radius = (float(node.find(f"{SVG}ellipse").get(a)) for a in ("cx", "cy", "rx"))
        for text in node.iter(f"{SVG}text"):
            assert text.get("text-anchor") == "middle"
            assert float(text.get("x")) == pytest.approx(cx, abs=0.2)
            font = FontProperties(family="DejaVu Sans", weight=text.get("font-weight", "normal"))
            ink = TextPath((0, 0), text.text, float(text.get("font-size")), font).vertices
            ink = ink[ink.any(axis=1)]
            across = ink[:, 0] - (ink[:, 0].min() + ink[:, 0].max()) / 2
            assert np.hypot(across, float(text.get("y")) - ink[:, 1] - cy).max() < radius


def test_links_of_an_elided_layer_carry_their_own_gradients():
    model, x = nn.MLP(20, [9, 3], "tanh", "softmax", seed=1), np.linspace(-1, 1, 20)
    figure = viz.network(model, x, nn.cross_entropy, target=0, max_neurons=3, digits=8)
    edges = groups(figure, "edge")
    assert texts(groups(figure, "node")["n0_2"])[0] == "x20"
    for i, neuron in enumerate(model.layers[0].neurons[k] for k in (0, 1, 8)):
        weights = {
            "n0_0": neuron.w[0],
            "n0_1": neuron.w[1],
            "n0_2": neuron.w[19],
            "bias0": neuron.b,
        }
        for source, weight in weights.items():
            start, losses = weight.data, []
            for nudge in (1e-6, -1e-6, 0):
                weight.data = start + nudge
                losses.append(nn.cross_entropy(model(x), 0).data)
            numeric = (losses[0] - losses[1]) / 2e-6
            assert gradient(edges[f"{source}->n1_{i}"]) == pytest.approx(numeric, abs=1e-7)


def test_wide_layers_say_how_much_is_left_out():
    figure = viz.network(nn.MLP(784, [64, 10]))
    assert [texts(gap)[0] for gap in groups(figure, "gap").values()] == ["774", "54"]
    assert len(groups(figure, "edge")) == 2 * 11 * 10
    assert max(map(int, re.search(r'width="(\d+)pt" height="(\d+)pt"', figure.svg).groups())) < 900


def test_gradient_labels_keep_apart():
    figure = viz.network(nn.MLP(30, [2, 12], seed=0), [1] * 30, nn.mse, [0] * 12)
    labels = [edge.find(f".//{SVG}text") for edge in groups(figure, "edge").values()]
    places = [(float(label.get("x")), float(label.get("y"))) for label in labels]
    assert len(places) == 7 * 2 + 3 * 6
    assert all(abs(a[0] - b[0]) > 130 or abs(a[1] - b[1]) > 15 for a, b in combinations(places, 2))


def test_names_are_shown_as_typed(capfd):
    names = ["a:b", "<x>", "\\nabla", '"&amp;"', "{a|b}", "가중치", "]"]
    assert captions(viz.network(nn.MLP(7, [1]), inputs=names, outputs="price")) == [*names, "price"]
    assert capfd.readouterr().err == ""


def test_names_default_to_those_of_the_training_data():
    model = nn.MLP(1, [2], output="softmax")
    nn.fit(model, pd.DataFrame({"age": [0, 1]}), ["no", "yes"], loss="cross_entropy", epochs=1)
    assert captions(viz.network(model)) == ["age", "no", "yes"]


class Skip(nn.MLP):
    def forward(self, x):
        return super().forward(x) + x[0]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: viz.network(Value(1)), TypeError, "viz.draw"),
        (lambda: viz.network(Skip(2, [1])), TypeError, "own forward"),
        (lambda: viz.network(mazur(), [1, 2, 3]), ValueError, "takes 2 input"),
        (lambda: viz.network(mazur(), inputs=["a"]), ValueError, "2 input.*1 name"),
        (lambda: viz.network(mazur(), loss=nn.mse, target=TARGETS), ValueError, "needs a sample"),
        (lambda: viz.network(mazur(), X, target=TARGETS), TypeError, "loss is a function"),
        (lambda: viz.network(mazur(), X, Value(1)), TypeError, "loss is a function"),
        (lambda: viz.network(mazur(), X, lambda y: y), TypeError, "one Value"),
        (lambda: viz.network(mazur(), X, lambda y: Value(1)), ValueError, "does not depend"),
        (lambda: viz.network(mazur(), max_neurons=0), ValueError, "max_neurons"),
        (lambda: viz.network(nn.Layer(200, 200), max_neurons=200), ValueError, "20,000 links"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_another_librarys_model_is_refused_with_what_to_use():
    torch = pytest.importorskip("torch")
    with pytest.raises(TypeError, match=r"not torch\.nn.*from_weights"):
        viz.network(torch.nn.Linear(1, 1))

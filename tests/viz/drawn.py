"""Graphs to draw, and the SVG of a picture read back as shapes and text."""

import random
import re
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

import nn
from autograd import Value, dot, maximum, mean, sigmoid, softmax, total

SVG = "{http://www.w3.org/2000/svg}"


def xor(x=(1, 1)):
    weights = [([[5, 5], [-7, -7]], [-8, 3]), ([[-11, -11]], [6])]
    model = nn.MLP.from_weights(weights, activation="sigmoid", output="sigmoid")
    return nn.mse(model(x), x[0] ^ x[1]).named("L")


def xor_by_operators(x):
    x1, x2 = Value(x[0], "x1"), Value(x[1], "x2")
    h1, h2 = sigmoid(5 * x1 + 5 * x2 - 8), sigmoid(-7 * x1 - 7 * x2 + 3)
    return (sigmoid(-11 * h1 - 11 * h2 + 6) - (x[0] ^ x[1])) ** 2


def network(inputs, sizes, rows=1, **options):
    """A model and its loss on seeded data."""
    model = nn.MLP(inputs, sizes, seed=0, **options)
    outputs = [model(x) for x in np.random.default_rng(0).normal(size=(rows, inputs))]
    if options.get("output") == "softmax":
        return model, mean([nn.cross_entropy(y, 1) for y in outputs]).named("L")
    return model, mean([nn.mse(y, [1] * sizes[-1]) for y in outputs]).named("L")


def random_graph(seed):
    """Neurons, arithmetic and softmaxes that share their operands at random."""
    rng = random.Random(seed)

    def leaf():
        return Value(rng.uniform(-1, 1), role=rng.choice([None, "input", "parameter"]))

    def old():
        return rng.choice(nodes[-6:] if rng.random() < 0.8 else nodes)

    makers = [
        lambda: dot([leaf(), leaf()], [old(), old()], leaf()).tanh(),
        lambda: sigmoid(leaf() * old() + leaf() * old() - 1),
        lambda: dot([old(), old()], [old(), old()], old()),
        lambda: total([leaf() * old(), old()]),
        lambda: softmax([old(), old()])[0],
        lambda: maximum(old(), 0),
        lambda: old() * old(),
        lambda: old() - old(),
        leaf,
    ]
    nodes = [leaf(), leaf()]
    for _ in range(rng.randint(2, 14)):
        nodes.append(rng.choice(makers)())
    return total(nodes[-3:])


class Shape(NamedTuple):
    """A node, an edge or a note. `frame` is the left, top, right and bottom of its box or its
    label, and `lines` are the pieces of an edge."""

    classes: list[str]
    texts: list[str]
    frame: np.ndarray | None
    lines: list[np.ndarray]
    title: str

    @property
    def number(self):
        return read(self.texts[0])

    @property
    def name(self):
        return self.texts[0].partition(" = ")[0]


def read(text):
    """The number that ends a line."""
    return float(text.split()[-1].strip("()").replace("−", "-"))


def shapes(figure, kind):
    found = []
    for group in ElementTree.fromstring(figure.svg).iter(f"{SVG}g"):
        if kind in (classes := group.get("class", "").split())[:2]:
            paths = [_points(path) for path in group.findall(f"{SVG}path")]
            frame = np.concatenate([paths[0].min(0), paths[0].max(0)]) if paths else None
            if kind == "edge":
                frame = None
                if (plate := group.find(f"{SVG}rect")) is not None:
                    x, y, w, h = (float(plate.get(key)) for key in ("x", "y", "width", "height"))
                    frame = np.array([x, y, x + w, y + h])
            texts = ["".join(text.itertext()) for text in group.iter(f"{SVG}text")]
            lines = [_along(path) for path in paths] if kind == "edge" else []
            found.append(Shape(classes, texts, frame, lines, group.find(f"{SVG}title").text))
    return found


def nodes_by_name(figure):
    return {node.name: node for node in shapes(figure, "node")}


def edges_by_ends(figure):
    """The edges between each two names."""
    names, edges = {node.title: node.name for node in shapes(figure, "node")}, {}
    for edge in shapes(figure, "edge"):
        edges.setdefault(tuple(names[end] for end in edge.title.split("->")), []).append(edge)
    return edges


def size(figure):
    return tuple(map(float, figure.svg.split('viewBox="')[1].split('"')[0].split()[2:]))


def assert_nothing_overlaps(figure):
    """No box or label touches another, and no line enters any but its own label."""
    nodes, edges = shapes(figure, "node"), shapes(figure, "edge")
    framed = [shape for shape in nodes + edges if shape.frame is not None]
    frames = np.array([shape.frame for shape in framed])
    low, high = frames[:, None, :2] + 0.2, frames[:, None, 2:] - 0.2
    touching = ((low < high.swapaxes(0, 1)) & (high > low.swapaxes(0, 1))).all(axis=2)
    assert touching.sum() == len(frames)
    boxes = {node.title: node.frame for node in nodes}
    for edge in edges:
        points = np.concatenate(edge.lines)
        entered = ((points > low + 1) & (points < high - 1)).all(axis=2).any(axis=1)
        assert all(shape is edge for shape, inside in zip(framed, entered) if inside)
        for point, end, reach in zip(points[[0, -1]], edge.title.split("->"), (1, 9)):
            assert (point > boxes[end][:2] - reach).all() and (point < boxes[end][2:] + reach).all()


def _points(path):
    return np.array(re.findall(r"-?[\d.]+", path.get("d")), float).reshape(-1, 2)


def _along(controls):
    t = np.linspace(0, 1, 40)[:, None]
    blend = np.hstack([(1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t**2 * (1 - t), t**3])
    return np.concatenate([blend @ controls[i : i + 4] for i in range(0, len(controls) - 1, 3)])

import pickle

import pytest

import autograd as ag
import nn
from autograd import DomainError, Value, Walk, dot, relu, sigmoid, softmax, sqrt, tanh
from autograd.walking import expressions
from autograd.walking.recording import Recording
from tests.autograd.written import differentiable_graphs, read_text


def rnn():
    w, u, b, h = Value(0.5, "w"), Value(-0.8, "u"), Value(0.1, "b"), Value(0.2, "h0")
    for t, x in enumerate([1, 0.5, -1], 1):
        h = tanh(w * h + u * x + b).named(f"h{t}")
    return ((h - 1) ** 2).named("L")


def slopes(recording, node):
    return {recording.name(x): recording.local_formula(node, i) for i, x in recording.edges(node)}


def test_a_recurrent_network():
    walk = Walk(rnn(), level="named")
    recording, h2 = walk.recording, walk.recording.find("h2")
    assert " ".join(map(recording.name, recording.nodes)) == "w u b h0 h1 h2 h3 L"
    assert recording.formula(h2) == "tanh(w·h1 + u × 0.5 + b)"
    assert recording.worked_formula(h2) == "tanh(0.5 × (−0.537) + (−0.8) × 0.5 + 0.1)"
    assert [x.op.name for x in recording.folded(h2)] == ["mul", "mul", "add", "add", "tanh"]
    assert len(walk) == 13
    assert walk.to("h1").lines() == ["∂L/∂h1 += ∂L/∂h2 · (1 − h2²)·w = −0.294 × 0.3678 = −0.1081"]
    shares = [step.contribution for step in recording.arrivals[recording.find("w")]]
    assert shares == pytest.approx([0.302, 0.116, -0.0154], rel=3e-3)


@pytest.mark.parametrize("level", ["op", "named"])
def test_what_is_printed_gives_the_numbers_on_random_graphs(level):
    read = 0
    for result in differentiable_graphs(400):
        walk = Walk(result, digits=17, level=level)
        recording = walk.recording
        numbers = {recording.name(x): x.data for x in recording.nodes}
        for step in walk:
            texts = recording.formula(step.node), recording.worked_formula(step.node)
            for text, number in zip(
                (step.local_formula, *texts), (step.local, *[step.node.data] * 2)
            ):
                if "…" not in text:
                    read += 1
                    assert read_text(text, numbers) == pytest.approx(number, rel=1e-7, abs=1e-9), (
                        text
                    )
        for node in recording.nodes[:-1]:
            parts = [step.contribution for step in recording.arrivals[node]]
            assert sum(parts) == pytest.approx(node.grad, abs=1e-9 * (1 + max(map(abs, parts))))
            assert walk.to(node).total == recording.grad(node)
    assert read > 3000


def test_variables_name_boxes_and_a_folded_node_says_where_it_went():
    w, x = Value(2), Value(3)
    z = w * x + 1
    walk = Walk(sigmoid(z * z), level="named")
    assert [(step.node is z, step.input) for step in walk] == [(False, z), (True, w), (True, x)]
    with pytest.raises(ValueError, match="v1 is folded into z"):
        walk.to("v1")
    with pytest.raises(ValueError, match='"op" or "named"'):
        Walk(z, level="neuron")


def test_the_caller_chooses_the_boxes():
    whole = Recording(rnn())
    assert len(whole.steps) == 26

    def inner(**choice):
        recording = whole.at("named", **choice)
        assert recording.arrivals[recording.find("w")][-1].total == whole.grad(whole.find("w"))
        return [recording.name(x) for x in recording.nodes if x.op]

    assert inner(keep=["v1"]) == ["v1", "h1", "h2", "h3", "L"]
    assert inner(boxes=["h2"]) == ["h2", "L"]
    assert len(whole.steps) == 26


def test_an_unnamed_node_is_folded_into_each_box_that_it_feeds():
    w, x = Value(2, "w"), Value(3, "x")
    a, b = (f(shared).named(f.name) for shared in [w * x] for f in (ag.sin, ag.exp))
    recording = Recording(a + b, level="named")
    assert len(recording.nodes) == 5 and recording.formula(b) == "exp(w·x)"
    assert slopes(recording, a) == {"w": "cos(w·x)·x", "x": "cos(w·x)·w"}


def test_a_walk_that_has_been_printed_can_be_pickled():
    walk = Walk(ag.maximum(rnn(), Value(0)), level="named")
    table = walk.table()
    assert pickle.loads(pickle.dumps(walk)).table() == table


def test_a_softmax_reads_as_one():
    zs = [Value(k, f"z{k}") for k in (1, 2, 3)]
    ps = [p.named(f"p{k}") for k, p in enumerate(softmax(zs), 1)]
    recording = Recording(ps[0] * ps[1], level="named")
    assert recording.formula(ps[1]) == "softmax(z1, z2, z3)₂"
    expected = {"z2": "p2·(1 − p2)", "z1": "−p2·p1", "z3": "−p2·softmax(z1, z2, z3)₃"}
    assert slopes(recording, ps[1]) == expected
    recording = Recording(nn.cross_entropy(zs, 0, logits=True), level="named")
    assert slopes(recording, recording.root)["z1"] == "softmax(z1, z2, z3)₁ − 1"


def test_a_flat_region_inside_a_box_or_nearer_the_result():
    x = Value(0, "x")
    (step,) = Walk(relu(sqrt(x) - 1), level="named")
    assert (step.local, step.total) == (0, 0)
    root = sqrt(x * 2)
    _, step = Walk(relu(root - 1), level="named")
    assert step.cut and step.total == 0 and "undefined" in repr(step)
    with pytest.raises(DomainError, match="no finite derivative"):
        Walk(root + 1, level="named")


def test_a_slope_too_steep_for_a_float_is_refused_and_one_too_slight_loses_nothing():
    x = Value(1e-300)
    y = x * 1e200 * 1e200
    with pytest.raises(DomainError, match="smaller steps"):
        Walk(y * 1e-300, level="named")
    x = Value(1e300)
    y = x * 1e-200 * 1e-200
    assert Walk(y * 1e300, level="named").to(x).total == pytest.approx(1e-100, abs=0)


@pytest.fixture
def work(monkeypatch):
    """How many expressions have been made."""
    made, make = [], expressions.Expression.__init__
    monkeypatch.setattr(expressions.Expression, "__init__", lambda *a: made.append(make(*a)))
    return made


def test_a_long_sum(work):
    xs = [Value(1, f"x{i}") for i in range(5000)]
    walk = Walk(sum(x * 2 for x in xs) ** 2, level="named")
    recording = walk.recording
    assert recording.formula(recording.root) == "(x0 × 2 + … + x4999 × 2)²"
    assert recording.formula(recording.root, in_full=True).count("+") == 4999
    assert {step.local_formula for step in walk} == {"4·(x0 × 2 + … + x4999 × 2)"}
    assert len(work) < 40 * len(xs)


@pytest.mark.parametrize("link", [tanh, lambda y: y * 0.5 + y * 0.5, lambda y: ag.sin(y) * y + y])
def test_a_deep_chain_has_a_short_formula(link):
    x = Value(-0.5, "x")
    chain = [x]
    for _ in range(2000):
        chain.append(link(chain[-1]))
    (step,) = Walk(chain[-1], level="named")
    chain[-1].backward()
    assert step.local == pytest.approx(x.grad)
    assert len(repr(step)) < 500 and len(step.recording.formula(step.node)) < 500
    assert len(step.recording.formula(step.node, in_full=True)) < 2000


def test_shared_work_that_would_be_quadratic_becomes_a_box():
    ps = [p.named(f"p{k}") for k, p in enumerate(softmax([Value(k / 99) for k in range(1000)]))]
    walk = Walk(dot(ps, range(1000)), level="named")
    assert len(walk) == 4000


def test_an_automatic_name_is_one_node_in_any_scope():
    def build():
        w, x, b = Value(0.2), Value(0.05), Value(0.35)
        z = w * x + b
        loss = (0.7 - sigmoid(z)) ** 2
        return [loss], Recording(loss)

    (held, inside), names = build(), [f"v{n}" for n in range(1, 9)]
    outside = Recording(held[0], level="op")
    assert [inside.find(name) for name in names] == [outside.find(name) for name in names]
    assert " ".join(inside.names.values()) == "w x b v1 z v3 v4 loss"


def test_a_variable_that_looks_automatic_wins():
    v1 = Value(2)
    recording = Recording(v1 * 3)
    assert list(recording.names.values()) == ["v1", "v1#2"] and recording.find("v1") is v1


def test_a_private_variable_of_marimo():
    scope = {"_cell_Hbol_w": Value(2), "_cell_size": Value(3), "Walk": Walk}
    walk = eval("Walk(_cell_Hbol_w * _cell_size)", scope)
    assert walk.recording.formula(walk.recording.root) == "_w·_cell_size"


def test_a_bias_of_zero_is_in_both_formulas_or_in_neither():
    w, x = Value(2), Value(3)
    for bias, terms in ((Value(0), 2), (0, 1)):
        recording = Recording(z := dot([w], [x], bias))
        assert (
            recording.formula(z).count("+") == recording.worked_formula(z).count("+") == terms - 1
        )

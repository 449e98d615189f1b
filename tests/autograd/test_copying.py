import copy
import io
import pickle
import subprocess
import sys

import pytest

import nn
from autograd import Value, Walk, custom_op, softmax, total

cube = custom_op("cube", lambda x: x**3, lambda x: 3 * x**2)
copiers = pytest.mark.parametrize(
    "duplicate",
    [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))],
    ids=["deepcopy", "pickle"],
)


def chain(length):
    nodes = [Value(1, "x")]
    for _ in range(length):
        nodes.append(nodes[-1] + nodes[0])
    return nodes


@copiers
def test_a_copy_is_the_same_graph_and_independent(duplicate):
    x = Value(2, "x")
    y = (softmax([cube(x), x * x])[0] - 1).named("y")
    y.backward()
    slope = x.grad
    x.data = 9
    y2, x2 = duplicate((y, x))
    assert (x2.data, x2.grad, x2.label, y2.op) == (9, slope, "x", y.op)
    assert Walk(y2).table() == Walk(y).table()
    y2.backward()
    assert (x.grad, x2.grad) == (slope, 2 * slope)


@copiers
@pytest.mark.parametrize("pick", [lambda n: n[-1:], list, lambda n: n[::-1], lambda n: n[::1500]])
def test_deep_graphs(duplicate, pick):
    last = max(duplicate(pick(chain(3000))), key=lambda node: node.data)
    last.backward()
    assert len(last.graph()) == 3001 and last.graph()[0].grad == 3001


def test_the_size_of_a_pickle_is_linear():
    small, large = (len(pickle.dumps(chain(n))) for n in (300, 3000))
    assert large < 12 * small


@copiers
def test_a_deep_graph_while_another_pickler_is_open(duplicate):
    nodes = chain(3000)
    pickler = pickle.Pickler(io.BytesIO())
    pickler.dump(nodes[-1])
    assert duplicate(total(nodes[-2:])).data == 6001


def test_a_pickle_loads_in_a_new_process():
    x = Value(2)
    script = (
        "import pickle, sys\n"
        "x, y = pickle.load(sys.stdin.buffer)\n"
        "(y * x).backward()\n"
        "print(x.grad)"
    )
    run = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps((x, cube(x))), capture_output=True
    )
    assert (run.stdout.strip(), run.stderr) == (b"32.0", b"")


@copiers
@pytest.mark.parametrize("activation", ["tanh", cube])
def test_a_model_and_its_optimiser_train_on_alike(duplicate, activation):
    def train(model, optimizer):
        optimizer.zero_grad()
        nn.cross_entropy(model([0.5, -1]), 1).backward()
        optimizer.step()
        return [(p.label, p.data) for p in model.parameters()]

    model = nn.MLP(2, [3, 2], activation=activation, output="softmax", seed=0)
    optimizer = nn.Adam(model.parameters(), lr=0.1)
    first = train(model, optimizer)
    twins = duplicate((model, optimizer))
    assert train(*twins) == train(model, optimizer) != first

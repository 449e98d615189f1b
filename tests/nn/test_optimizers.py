import math

import pytest

import nn
from autograd import DomainError, Value

GRADIENTS = [2.0, -0.5, 0.0, 1e-3, 4.0]


def trajectory(kind, **settings):
    w = Value(1)
    optimizer, seen = kind([w], **settings), []
    for gradient in GRADIENTS:
        optimizer.zero_grad()
        (w * gradient).backward()
        optimizer.step()
        assert type(w.data) is float and w.grad == gradient
        seen.append(w.data)
    return seen


@pytest.mark.parametrize("momentum", [0, 0.9])
def test_sgd(momentum):
    w, velocity, expected = 1, 0, []
    for gradient in GRADIENTS:
        velocity = momentum * velocity + gradient
        expected.append(w := w - 0.1 * velocity)
    assert trajectory(nn.SGD, momentum=momentum) == pytest.approx(expected, rel=1e-14)


def test_adam_is_kingma_and_bas_algorithm():
    w, m, v, expected = 1, 0, 0, []
    for t, gradient in enumerate(GRADIENTS, 1):
        m, v = 0.9 * m + 0.1 * gradient, 0.999 * v + 0.001 * gradient**2
        w -= 0.001 * m / (1 - 0.9**t) / (math.sqrt(v / (1 - 0.999**t)) + 1e-8)
        expected.append(w)
    assert trajectory(nn.Adam) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("kind", [nn.SGD, nn.Adam])
def test_a_written_out_loop_learns_xor(kind):
    model = nn.MLP(2, [4, 1], activation="tanh", seed=0)
    optimizer = kind(model.parameters(), lr=0.1)
    for _ in range(500):
        loss = nn.mse([model([a, b]) for a in (0, 1) for b in (0, 1)], [0, 1, 1, 0])
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    assert loss.data < 0.01


def test_a_shared_parameter_moves_once_and_the_rate_can_change():
    w = Value(1)
    optimizer = nn.SGD(iter([w, w]), lr=0.5)
    w.grad = 1
    optimizer.step()
    optimizer.lr = 0.25
    optimizer.step()
    assert w.data == 0.25


def test_a_step_that_overflows_moves_nothing():
    a, b = Value(1), Value(1)
    a.grad, b.grad = 1.0, 1e308
    optimizer = nn.SGD([a, b], lr=10, momentum=0.5)
    with pytest.raises(DomainError, match="rate"):
        optimizer.step()
    optimizer.zero_grad()
    optimizer.step()
    assert (a.data, b.data) == (1, 1)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: nn.SGD([]), "no parameters"),
        (lambda: nn.SGD(nn.MLP(1, [1])), r"model\.parameters\(\)"),
        (lambda: nn.SGD([1.0]), "Values"),
        (lambda: nn.SGD([Value(1) * 2]), "leaf"),
        (lambda: nn.SGD([Value(1)], lr=-1), "lr"),
        (lambda: nn.SGD([Value(1)], momentum=1), "momentum"),
        (lambda: nn.Adam([Value(1)], lr="0.1"), "lr"),
        (lambda: nn.Adam([Value(1)], lr=math.nan), "lr"),
        (lambda: nn.Adam([Value(1)], betas=(0.9, 1)), "beta"),
    ],
)
def test_errors_say_what_was_expected(call, words):
    with pytest.raises((TypeError, ValueError), match=words):
        call()

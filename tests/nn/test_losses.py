import math

import numpy as np
import pytest
from scipy import special

import nn
from autograd import DomainError, Value, sigmoid, softmax

LOGITS = [-1000, -745, -709, -708, -40, -17, -2, 0, 0.3, 16, 17, 37, 709, 1000]


def test_squared_errors():
    ys = [Value(10), Value(8), Value(5)]
    loss = nn.mse(ys, np.array([9, 9, 8]))
    loss.backward()
    assert [y.grad for y in ys] == pytest.approx([2 / 3, -2 / 3, -2])
    assert nn.sse(ys, [9, 9, 8]).data == 11 == nn.sse([10, 8, 5], (9, 9, 8))
    assert nn.mse(ys[0], 7).data == nn.mse(ys[0], [7]).data == 9
    assert nn.mse([[1, 2], [3, 4]], np.zeros((2, 2))) == 7.5


@pytest.mark.parametrize("logits", [False, True])
@pytest.mark.parametrize("label", [0, np.int64(1), [0, 0, 1], [0.25, 0.25, 0.5]])
@pytest.mark.parametrize("z", LOGITS)
def test_softmax_into_cross_entropy_gives_p_minus_t(z, label, logits):
    numbers = [z, 0.5, -z]
    zs, t = [Value(x) for x in numbers], np.eye(3)[label] if np.isscalar(label) else label
    loss = nn.cross_entropy(zs if logits else softmax(zs), label, logits=logits)
    loss.backward()
    assert loss.data == pytest.approx(-special.log_softmax(numbers) @ t)
    assert [x.grad for x in zs] == pytest.approx(special.softmax(numbers) - t, abs=1e-9)


@pytest.mark.parametrize("logits", [False, True])
@pytest.mark.parametrize("t", [0, 1, 0.3])
@pytest.mark.parametrize("z", LOGITS)
def test_sigmoid_into_binary_cross_entropy_gives_p_minus_t(z, t, logits):
    x = Value(z)
    loss = nn.binary_cross_entropy(x if logits else sigmoid(x), t, logits=logits)
    loss.backward()
    assert loss.data == pytest.approx(np.logaddexp(0, z) - t * z, abs=1e-8)
    assert x.grad == pytest.approx(special.expit(z) - t, abs=1e-9)


def test_a_weighted_loss_is_finite_at_every_logit():
    for z in range(-750, -690):
        x = Value(z)
        (100 * nn.binary_cross_entropy(sigmoid(x), 1)).backward()
        assert x.grad == pytest.approx(-100)


def test_the_graph_runs_through_the_probabilities():
    ps, p = softmax([Value(1), Value(-20)]), sigmoid(Value(2))
    (nn.cross_entropy(ps, 1) + nn.binary_cross_entropy(p, 0)).backward()
    assert (ps[1].grad, p.grad) == pytest.approx((-1 / ps[1].data, 1 / (1 - p.data)))


def test_plain_numbers_give_floats():
    assert nn.cross_entropy([0.2, 0.8], 1) == nn.binary_cross_entropy(0.8, 1) == -math.log(0.8)
    assert nn.cross_entropy([0, 1], 1) == nn.binary_cross_entropy(0, 0) == 0


def test_the_keys_of_a_dict_are_not_taken_for_targets():
    with pytest.raises((TypeError, ValueError)):
        nn.sse([5, 7], {0: 5, 1: 7})


def test_a_probability_of_exactly_zero_has_no_loss():
    with pytest.raises(DomainError):
        nn.cross_entropy([Value(0), Value(1)], 0)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: nn.mse([1, 2], [1, 2, 3]), "2 output.*3 target"),
        (lambda: nn.mse([1, 2], 1), "2 output.*1 target"),
        (lambda: nn.mse([], []), "0 output"),
        (lambda: nn.sse([1], ["1"]), "target"),
        (lambda: nn.sse([1], [math.nan]), "target"),
        (lambda: nn.cross_entropy([Value(2), Value(-1)], 0), "logits=True"),
        (lambda: nn.cross_entropy([Value(0.5), Value(0.6)], 0), "sum to 1"),
        (lambda: nn.cross_entropy([0.5, 0.5], 2), "0 to 1"),
        (lambda: nn.cross_entropy([0.5, 0.5], -1), "0 to 1"),
        (lambda: nn.cross_entropy([0.5, 0.5], 0.5), "0 to 1"),
        (lambda: nn.cross_entropy([0.5, 0.5], "cat"), "index"),
        (lambda: nn.cross_entropy([0.5, 0.5], [1, 1]), "sum to 1"),
        (lambda: nn.cross_entropy([0.5, 0.5], [1, 0, 0]), "row of 2"),
        (lambda: nn.cross_entropy(Value(1), 0), "binary_cross_entropy"),
        (lambda: nn.binary_cross_entropy(Value(1.5), 1), "logits=True"),
        (lambda: nn.binary_cross_entropy(0.5, -1), "target"),
    ],
)
def test_errors_say_what_was_expected(call, words):
    with pytest.raises((TypeError, ValueError), match=words):
        call()

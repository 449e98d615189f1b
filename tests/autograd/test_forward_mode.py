import pytest

from autograd import DomainError, Value, Walk, detach, log, relu, sin, sqrt
from tests.autograd.programs import program

LEVELS = pytest.mark.parametrize("level", ["op", "named"])


def example():
    """Table 2 of Baydin and others, "Automatic differentiation in machine learning" (2018)."""
    x1, x2 = Value(2, "x1"), Value(5, "x2")
    return (log(x1).named("a") + (x1 * x2).named("b") - sin(x2).named("c")).named("y")


@LEVELS
def test_the_published_example(level):
    walk = Walk(example(), level=level, forward_from="x1")
    assert [walk.grad(name) for name in ("x1", "x2", "a", "y")] == [1, 0, None, None]
    assert "starting from ∂x1/∂x1 = 1" in repr(walk)
    assert walk.step().lines() == ["∂a/∂x1 += ∂x1/∂x1 · 1/x1 = 1 × 0.5 = 0.5"]
    assert walk.to("∂y/∂x1").final and walk.done
    assert [walk.grad(name) for name in "abcy"] == [0.5, 5, 0, 5.5]
    assert walk.to("b").running_sum == "∂b/∂x1 = 5 + 0 = 5, complete (2 of 2 contributions)"
    assert walk.back().target.label == "b" and walk.grad("c") is None
    assert "∂y/∂x1 += " in walk.table()


@LEVELS
def test_the_edges_are_those_of_the_backward_pass(level):
    y = example()
    forward, backward = Walk(y, level=level, forward_from="x2"), Walk(y, level=level)
    edges = [{(s.node, s.input, s.local) for s in walk} for walk in (forward, backward)]
    assert edges[0] == edges[1] and len(forward) == len(backward)
    assert all((s.source, s.target) == (s.input, s.node) for s in forward)
    assert not set(forward) & set(backward)


@LEVELS
def test_it_agrees_with_reverse_mode_on_random_graphs(level):
    compared = 0
    for seed in range(400):
        inputs, f, _ = program(seed)
        result = f(*map(Value, inputs))
        nodes = result.graph()
        for node in nodes[::3]:
            node.named("n")
        try:
            result.backward()
        except DomainError:
            continue
        dust = 1e-9 * max((abs(step.contribution) for step in Walk(result)), default=0)
        for x in nodes[:3]:
            walk = Walk(result, level=level, forward_from=x)
            walk.to(result)
            assert walk.grad(result) == pytest.approx(x.grad, rel=1e-6, abs=dust)
            compared += 1
    assert compared > 900


@LEVELS
def test_an_inner_node_can_be_the_start(level):
    x = Value(3)
    held = [x * x]
    walk = Walk(held[0] * 5 + x, level=level, forward_from=held[0])
    assert walk.steps[-1].total == 5 and (walk.grad(held[0]), walk.grad(x)) == (1, 0)


@LEVELS
def test_flat_regions_and_undefined_slopes(level):
    x, other = Value(0), Value(2)
    root = sqrt(x)
    walk = Walk(relu(root - 1) + detach(root) + 3 * x, level=level, forward_from=x)
    assert walk.steps[-1].total == 3 and "undefined" in repr(walk.to(root))
    assert "nan" not in walk.table()
    assert Walk(root + other * 4, level=level, forward_from=other).steps[-1].total == 4
    for result in (root**2, sqrt(relu(x))):
        with pytest.raises(DomainError, match=r"sqrt\(0\) has no finite derivative"):
            Walk(result, level=level, forward_from=x)


def test_an_overflow_is_refused():
    x = Value(1e-300)
    with pytest.raises(DomainError, match="overflows"):
        Walk(x * 1e200 * 1e200 * 1e-300, forward_from=x)


def test_a_start_that_is_not_in_the_graph():
    stranger = Value(1)
    with pytest.raises(ValueError, match="y does not depend on stranger"):
        Walk(example(), forward_from=stranger)

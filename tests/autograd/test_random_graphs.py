"""Random graphs with shared nodes, against the same program run in mpmath."""

from itertools import combinations

import mpmath as mp
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from autograd import DomainError, Value, Walk, grad, hessian
from autograd.ops import TABLE
from tests.autograd.samples import SAMPLES

ARITIES = {
    name: len(samples.smooth[-1])
    for name, samples in SAMPLES.items()
    if not samples.stops_gradient and name not in ("where", "take")  # those need whole numbers
}
LINES = st.lists(
    st.tuples(
        st.sampled_from(sorted(ARITIES)), st.lists(st.integers(0, 5), min_size=7, max_size=7)
    ),
    min_size=2,
    max_size=10,
)
seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)


def build(point, lines, keep):
    """The inputs, the result, and the lines that were kept, with each operand's place."""
    nodes, kept = [Value(x) for x in point], []
    for name, distances in lines:
        places = [-1 - distance % len(nodes) for distance in distances[: ARITIES[name]]]
        try:
            node = TABLE[name](*[nodes[place] for place in places])
        except DomainError:
            continue
        if keep(node):
            nodes.append(node)
            kept.append((name, places))
    return nodes[: len(point)], nodes[-1], kept


def is_tame(node):
    """Away from kinks, edges and the magnitudes at which floats lose the digits compared."""
    *operands, result = node.numbers
    if node.op.flat and any(abs(a - b) < 1e-3 for a, b in combinations(operands, 2)):
        return False
    return 0.01 < abs(result) < 20 and not (node.op.name == "pow" and operands[0] < 0)


@seeded
@given(st.lists(st.floats(0.1, 2) | st.floats(-2, -0.1), min_size=2, max_size=2), LINES)
def test_both_orders_agree_with_mpmath(point, lines):
    xs, y, kept = build(point, lines, is_tame)

    def reference(*numbers):
        numbers = list(numbers)
        for name, places in kept:
            numbers.append(mp.mpf(SAMPLES[name].reference(*[numbers[place] for place in places])))
        return numbers[-1]

    with mp.workdps(30):
        orders = [(0, 0), (1, 0), (0, 1), (2, 0), (1, 1), (1, 1), (0, 2)]
        expected = [float(mp.diff(reference, point, order)) for order in orders]
    y.backward()
    found = [y.data, *[x.grad for x in xs], *hessian(y, xs).flat]
    assert found == pytest.approx(expected, rel=1e-7, abs=1e-8)


@seeded
@given(st.lists(st.sampled_from([0, 1, -1, 2, 0.5, -700, 1e-9]), min_size=1, max_size=3), LINES)
def test_backward_walk_and_grad_agree_even_at_kinks_and_edges(point, lines):
    _, y, kept = build(point, lines, lambda node: True)
    assume(kept)
    nodes = y.graph()
    try:
        y.backward()
    except DomainError:
        for differentiate in (Walk, lambda y: grad(y, nodes)):
            with pytest.raises(DomainError):
                differentiate(y)
        return
    walk = Walk(y)
    assert len(walk) == sum(len(node.inputs) for node in nodes) and walk.table()
    while step := walk.step():
        assert step.upstream == step.node.grad
    assert [walk.grad(node) for node in nodes] == [node.grad for node in nodes]
    dust = 1e-12 * max(abs(step.contribution) for step in walk)
    assert [g.data for g in grad(y, nodes)] == pytest.approx([n.grad for n in nodes], abs=dust)

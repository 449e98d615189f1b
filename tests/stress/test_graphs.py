from collections import Counter

import pytest

from autograd import ops
from tests.stress.graphs import check


def test_a_slice_of_the_random_graphs():
    tally = Counter(map(check, [*range(1000), 1940]))  # the last is s − s, for a logsumexp s
    assert tally["match mpmath to 1e-9"] > 750
    assert tally["the same DomainError"] > 50


def test_a_rule_that_is_slightly_wrong_is_caught(monkeypatch):
    monkeypatch.setattr(ops.sin, "derivatives", (lambda x, y: 1.000001 * ops.cos(x),))
    with pytest.raises(AssertionError):
        for seed in range(200):
            check(seed)

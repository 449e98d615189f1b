"""Outlined and closed parts of a picture."""

import math
import random

import pytest

import viz
from autograd import Value
from demos import lectures
from tests.viz.drawn import (
    assert_nothing_overlaps,
    edges_by_ends,
    network,
    nodes_by_name,
    random_graph,
    shapes,
)


def outlined(figure):
    """The names in each outline, none of which may cut through a box or another outline."""
    outlines, found = shapes(figure, "cluster"), {}
    for outline in outlines:
        low, high = outline.frame[:2], outline.frame[2:]
        found[outline.texts[0]] = inside = []
        for other in shapes(figure, "node") + [x for x in outlines if x is not outline]:
            if (other.frame[2:] > low).all() and (other.frame[:2] < high).all():
                assert (other.frame[:2] > low).all() and (other.frame[2:] < high).all()
                inside.append(other.name)
    return {title: sorted(names) for title, names in found.items()}


def test_an_outline_holds_its_nodes_and_whatever_only_they_use():
    loss = lectures.recurrent_network()
    h3 = loss.graph()[-3]
    figure = viz.draw(loss, groups={"step 1": ["h1"], "step 2": "h2", "step 3": [h3]})
    assert outlined(figure) == {
        "step 1": ["b", "h0", "h1", "u", "w"],
        "step 2": ["b", "h2", "u", "w"],
        "step 3": ["b", "h3", "u", "w"],
    }


def test_what_others_use_too_stays_outside():
    figure = viz.draw(lectures.lstm_cell(), groups={"<gates>": ["f", "o"]})
    assert outlined(figure) == {"<gates>": ["Uf", "Uo", "Wf", "Wo", "bf", "bo", "f", "o"]}
    assert_nothing_overlaps(figure)


def test_a_closed_group_is_one_box_whose_edges_are_sums_and_norms():
    loss = lectures.lstm_cell()
    figure = viz.draw(loss, groups={"gates": ["f", "i"]}, closed=["gates"])
    loss.backward()
    v = {node.label: node for node in loss.graph()}
    nodes, edges = nodes_by_name(figure), edges_by_ends(figure)
    assert not {"f", "i", "Wf", "bi"} & set(nodes) and not shapes(figure, "cluster")
    assert nodes["gates"].texts[1:4] == ["6 parameters", "f = 0.7047", "i = 0.6318"]
    into = v["bf"].grad * v["Wf"].data + v["bi"].grad * v["Wi"].data
    assert edges["x", "gates"][0].number == pytest.approx(into, 1e-3)
    out = math.hypot(v["f"].grad, v["i"].grad)
    assert edges["gates", "c"][0].number == pytest.approx(out, 1e-3)


def test_groups_of_layers():
    _, loss = network(20, [16, 16, 1])
    first = [node for node in loss.graph() if node.label in {f"h{i}" for i in range(1, 17)}]
    found = outlined(viz.draw(loss, groups={"encoder": first}))
    assert found == {"encoder": ["inputs", "layer 1", "weights of layer 1"]}


@pytest.mark.parametrize("level", [None, "op", "neuron", "layer"])
def test_any_groups_of_any_graph_stay_apart(level):
    for seed in range(15):
        root, rng = random_graph(seed), random.Random(seed)
        chosen = rng.sample(root.graph(), min(4, len(root.graph())))
        groups = {"one": chosen[:1], "a rather long title for the others": chosen[1:] or [root]}
        figure = viz.draw(root, groups=groups, level=level)
        assert all(outlined(figure).values())
        assert_nothing_overlaps(figure)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"groups": ["f"]}, TypeError, "maps each title"),
        ({"groups": {"a": []}}, ValueError, "'a' is empty"),
        ({"groups": {"a": ["q"]}}, ValueError, "no node is called 'q'"),
        ({"groups": {"a": [Value(1, "q")]}}, ValueError, "does not depend on q"),
        ({"groups": {"a": ["f"], "b": ["f"]}}, ValueError, "f is in the groups 'a' and 'b'"),
        ({"groups": {"a": ["f"]}, "closed": ["b"]}, ValueError, "no group is called 'b'.*'a'"),
        ({"closed": ["b"]}, ValueError, "give them with groups="),
        ({"groups": {"a": ["f", "h"], "b": ["c"]}, "closed": "a"}, ValueError, "comes back"),
    ],
)
def test_bad_groups(options, error, message):
    with pytest.raises(error, match=message):
        viz.draw(lectures.lstm_cell(), **options)

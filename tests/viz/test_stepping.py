"""The stepper's frames and files. test_player.py tries the page in a browser."""

import os
import re
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pytest

import nn
import viz
from autograd import DomainError, Value, Walk, dot, total
from autograd.text import number
from tests.viz.drawn import xor
from tests.viz.page_graphs import LABELS, fan, labelled, shared_input, sigmoid_neuron
from viz.steppers.stepping import MOST_SLIDES, MOST_STEPS


def slides(stepper, folder):
    return [ElementTree.parse(path).getroot() for path in stepper.save_frames(folder)]


def texts(svg, kind):
    groups = [g for g in svg.iterfind(".//{*}g") if kind in g.get("class", "").split()]
    return [["".join(text.itertext()) for text in group.iterfind("{*}text")] for group in groups]


@pytest.mark.parametrize("level", ["op", "neuron"])
def test_slides_follow_the_walk_on_one_canvas(tmp_path, level):
    loss = xor()
    frames, steps = slides(viz.stepper(loss, level=level), tmp_path), list(Walk(loss))
    assert len(frames) == 1 + 8 + 1 + len(steps)
    assert [texts(svg, "caption")[0][1:] for svg in frames[10:]] == [s.lines() for s in steps]
    assert len({svg.get("viewBox") for svg in frames}) == 1
    assert [len(svg.findall(".//*[@fill='#ffe566']")) for svg in frames] == [0] + [1] * (9 + 20)
    assert ["x1 = 1", "grad −0.0067"] in texts(frames[-1], "node")
    assert not texts(frames[-1], "unreached") and not texts(frames[-1], "partial")


def test_focus_keeps_the_steps_on_its_paths(tmp_path):
    frames = slides(viz.stepper(sigmoid_neuron(), focus="w₁"), tmp_path)
    assert texts(frames[-1], "caption")[0][0] == "Backward 4 of 4"
    assert ["w₁ = 0.2", "grad −0.002686"] in texts(frames[-1], "node")


def test_a_batch_goes_a_layer_at_a_time(tmp_path):
    model = nn.MLP(2, [16, 16, 1], seed=0)
    loss = total([model([row / 10, 1]) ** 2 for row in range(10)])
    frames = slides(viz.stepper(loss), tmp_path)
    loss.backward()
    norm = np.linalg.norm([p.grad for p in model.layers[0].parameters()])
    assert len(frames) < 20
    assert ["weights of layer 1", "48 parameters", f"‖grad‖ {number(norm)}"] in texts(
        frames[-1], "node"
    )
    assert not texts(frames[-1], "unreached") and not texts(frames[-1], "partial")


def test_a_layer_frame_can_be_partial(tmp_path):
    x = Value(0, "x")
    frames = slides(viz.stepper(x.sin() + x.exp(), level="layer"), tmp_path)
    seen = [box[-1] for svg in frames for box in texts(svg, "node") if box[0] == "x = 0"]
    assert seen[-3:] == ["grad ?", "grad 1 so far", "grad 2"]


def test_labels_stay_text_in_slides(tmp_path):
    last = slides(viz.stepper(labelled([*LABELS, "a\0\ud800" + "b" * 20_000])), tmp_path)[-1]
    assert set(LABELS) < {box[0].rpartition(" = ")[0] for box in texts(last, "node")}


def test_the_graph_is_left_alone_and_its_recorded_numbers_are_used():
    w = Value(3, "w")
    loss = (w * w).named("L")
    before = viz.stepper(loss).html
    w.data = 9
    assert viz.stepper(loss).html == before
    assert (w.data, w.grad) == (9, 0)


def test_threads_do_not_disturb_each_other():
    def page(make):
        return viz.stepper(make()).html

    makers = [xor, shared_input, sigmoid_neuron] * 2
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(page, makers)) == list(map(page, makers))


def test_a_lone_leaf_has_a_page():
    assert re.search(r"starts from .u2202x/.u2202x = 1", viz.stepper(Value(1, "x")).html)


def test_limits(tmp_path):
    def rows(count):
        weights = [Value(1, role="parameter") for _ in range(50)]
        return total([dot(weights, [1.0] * 50).tanh() for _ in range(count)])

    assert len(viz.stepper(rows(MOST_STEPS // 52), level="neuron")) > MOST_STEPS
    with pytest.raises(ValueError, match=r"5,044 steps.*level='layer'"):
        viz.stepper(rows(MOST_STEPS // 52 + 1), level="neuron")
    assert len(viz.stepper(rows(MOST_STEPS // 52 + 1))) < 20
    with pytest.raises(ValueError, match="501 frames"):
        viz.stepper(fan(MOST_SLIDES - 2)).save_frames(tmp_path)


def test_refusals(tmp_path):
    with pytest.raises(ValueError, match="save_frames"):
        viz.stepper(xor()).save(tmp_path / "steps.svg")
    with pytest.raises(TypeError, match="one Value"):
        viz.stepper([xor(), xor()])
    with pytest.raises(DomainError, match="sqrt"):
        viz.stepper(Value(0).sqrt())


def test_a_failed_save_leaves_the_old_page(tmp_path, monkeypatch):
    def disk_full(_):
        raise OSError(28, "No space left on device")

    path = viz.stepper(shared_input()).save(tmp_path / "steps.html")
    before = path.read_bytes()
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="No space"):
        viz.stepper(xor()).save(path)
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]

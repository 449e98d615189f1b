"""The stepper's frames and files. The other files here try the page in a browser."""

import os
import re
import subprocess
from concurrent.futures import ThreadPoolExecutor
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

import nn
import viz
from autograd import DomainError, Value, Walk, dot, total
from autograd.text import number
from tests.viz.drawn import xor
from tests.viz.needs import program
from tests.viz.page_graphs import LABELS, fan, labelled, shared_input, sigmoid_neuron
from viz.steppers.stepping import MOST_SLIDES, MOST_STEPS


def slides(stepper, folder):
    return [ElementTree.parse(path).getroot() for path in stepper.save_frames(folder)]


def texts(svg, kind):
    groups = [g for g in svg.iterfind(".//{*}g") if kind in g.get("class", "").split()]
    return [["".join(text.itertext()) for text in group.iterfind("{*}text")] for group in groups]


@pytest.mark.parametrize("level", ["op", "named"])
def test_slides_follow_the_walk_on_one_canvas(tmp_path, level):
    loss = xor()
    frames, steps = slides(viz.stepper(loss, level=level), tmp_path), list(Walk(loss, level=level))
    captions = [[line for line in texts(svg, "caption")[0][1:] if line.strip()] for svg in frames]
    assert len(frames) == 1 + len({step.node for step in steps}) + 1 + len(steps)
    assert captions[-len(steps) :] == [step.lines() for step in steps]
    assert len({svg.get("viewBox") for svg in frames}) == 1
    lit = [len(svg.findall(f".//*[@fill='{viz.theme.HIGHLIGHT}']")) for svg in frames]
    assert lit == [0] + [1] * (len(frames) - 1)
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
    assert not texts(frames[-1], "unreached") and not any(
        texts(svg, "partial") for svg in frames[-3:]
    )


def test_a_layer_frame_can_be_partial(tmp_path):
    x = Value(0, "x")
    frames = slides(viz.stepper(x.sin() + x.exp(), level="layer"), tmp_path)
    seen = [box[-1] for svg in frames for box in texts(svg, "node") if box[0] == "x = 0"]
    assert seen[-3:] == ["grad ?", "grad 1 so far", "grad 2"]


def test_labels_stay_text_in_slides(tmp_path):
    last = slides(viz.stepper(labelled([*LABELS, "a\0\ud800" + "b" * 20_000])), tmp_path)[-1]
    assert {label for label in LABELS if "_" not in label} < {
        box[0].rpartition(" = ")[0] for box in texts(last, "node")
    }


@pytest.mark.parametrize("format", ["svg", "pdf", "png"])
def test_a_shorter_series_leaves_none_of_ours_and_all_else(tmp_path, format):
    longer = viz.stepper(shared_input()).save_frames(tmp_path, format)
    assert len(longer) == 10
    edited, foreign = longer[7], [f"frame-011.{format}", "frame-009.txt", f"old-frame-009.{format}"]
    edited.write_bytes(edited.read_bytes().replace(b"0", b"1", 1))
    for name in foreign:
        (tmp_path / name).write_bytes(longer[8].read_bytes() if "009" in name else b"mine")
    paths = viz.stepper(Value(2, "x") * Value(3, "y")).save_frames(tmp_path, format.upper())
    assert paths == longer[:5]
    assert {*tmp_path.iterdir()} == {*paths, edited, *[tmp_path / name for name in foreign]}


def test_pdf_and_png_frames_open_and_have_one_size(tmp_path):
    stepper = viz.stepper(shared_input())
    sizes = set()
    for path in stepper.save_frames(tmp_path, "png"):
        Image.open(path).verify()
        sizes.add(Image.open(path).size)
    last = stepper.save_frames(tmp_path, "pdf")[-1]
    read = subprocess.run([program("pdftotext"), last, "-"], capture_output=True, text=True)
    assert len(sizes) == 1 and "Backward 5 of 5" in read.stdout and not read.stderr


def test_slides_with_scripts_in_some_captions_have_one_size(tmp_path):
    loss = (Value(2, "h_{t-1}") * Value(3, "w")).named("L")
    slides = [path.read_text("utf-8") for path in viz.stepper(loss).save_frames(tmp_path)]
    assert len({re.search('viewBox="(.*?)"', slide)[1] for slide in slides}) == 1
    assert not any("_{" in slide for slide in slides)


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

    assert len(viz.stepper(rows(MOST_STEPS // 51), level="neuron")) > MOST_STEPS
    with pytest.raises(ValueError, match=r"5,049 steps.*level='layer'"):
        viz.stepper(rows(MOST_STEPS // 51 + 1), level="neuron")
    assert len(viz.stepper(rows(MOST_STEPS // 51 + 1))) < 20
    with pytest.raises(ValueError, match="501 frames"):
        viz.stepper(fan(MOST_SLIDES - 2)).save_frames(tmp_path)


def test_refusals(tmp_path):
    with pytest.raises(ValueError, match="save_frames"):
        viz.stepper(xor()).save(tmp_path / "steps.svg")
    with pytest.raises(ValueError, match="'svg', 'pdf' or 'png'"):
        viz.stepper(xor()).save_frames(tmp_path, "gif")
    for option in ({"lr": 0}, {"tolerance": 2}):
        with pytest.raises(ValueError, match=next(iter(option))):
            viz.stepper(xor(), **option)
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

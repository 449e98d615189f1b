"""Edit and Descend."""

import pytest

import autograd as ag
import nn
import viz
from autograd import DomainError, Value
from autograd.passes.replay import replay
from demos.xor import loss_on_all_rows
from tests.autograd.samples import SAMPLES
from tests.viz.stepper.using import (
    EVERY_FRAME,
    box,
    click,
    field,
    in_sight,
    lines,
    mazur,
    neuron,
    press,
    title,
    view,
)
from viz.graphs.dot import line_widths
from viz.graphs.labels import labels_of
from viz.graphs.quantities import CarriedBy, Moment
from viz.working import forward_line

EVERYTHING = """() => ({
  caption: [...document.querySelectorAll(".lines div")].map((line) => line.textContent),
  lines: [...document.querySelectorAll("[data-id]")].flatMap((g) =>
    [...g.querySelectorAll("text")].flatMap((text, row) => text.getAttribute("display") === "none"
      ? [] : [[g.dataset.id, row, text.textContent,
               (text.lastElementChild ?? text).getAttribute("fill")]])),
  wires: Object.fromEntries([...document.querySelectorAll(".final .wire")].map((wire) =>
    [wire.parentNode.dataset.id, ["stroke", "stroke-width"].map((x) => wire.getAttribute(x))])),
})"""


def network(first=0.5, second=0.25):
    model = nn.MLP(2, [3, 3], activation="relu", output="softmax", seed=1)
    a, b = [neuron.w[0] for neuron in model.layers[0].neurons[:2]]
    a.named("first").data, b.named("second").data = first, second
    return ag.mean([nn.cross_entropy(model([x, 1 - x]), 0) for x in (0.9, 2.0)]).named("L")


def recurrent(first=0.5, second=0.25):
    w, h = Value(first, "first", role="parameter"), Value(second, "second", role="input")
    for t, x in enumerate([1, -0.5, 2]):
        h = ag.tanh(w * h + (h * h + x) / w ** (-2) - w).named(f"h{t}")
    return (h**2).named("L")


@pytest.mark.parametrize(
    "make, level",
    [(network, x) for x in ("named", "neuron", "layer")]
    + [(recurrent, "op"), (recurrent, "named")],
)
def test_after_an_edit_every_frame_is_what_python_gives_for_those_numbers(show, make, level):
    page = show(viz.stepper(make(), level=level))
    field(page, "first").fill("-3")  # which kills a unit of the network
    field(page, "second").fill("1,5e-5")
    fresh = viz.stepper(make(-3, 1.5e-5), level=level)
    picture, recording = fresh._picture, fresh._picture.recording
    labels, finished = labels_of(picture), Moment(picture)
    carried = {link.id: finished.read(CarriedBy(link)) for link in picture.links}
    widths = dict(zip(carried, line_widths([x.amount for x in carried.values()])))
    for frame, seen in zip(fresh._frames, page.evaluate(EVERY_FRAME, EVERYTHING), strict=True):
        known = {x for at, x in enumerate(recording.nodes) if at < frame.known or not x.op}
        moment = Moment(picture, frame.taken or 0, known)
        for name, row, text, colour in seen["lines"]:
            spans = labels[name][row].spans
            assert text == "".join(
                x.text if type(x.text) is str else moment.text(x.text) for x in spans
            )
            assert type(spans[-1].colour) is str or colour == moment.read(spans[-1].colour).colour
        for name, wire in seen["wires"].items():
            assert wire == [carried[name].colour, f"{widths[name]:.2f}"]
        if frame.step:
            assert seen["caption"] == frame.step.lines()
        elif frame.node is not None:
            assert seen["caption"] == [forward_line(recording, frame.node)]
    assert (
        len(seen["lines"]) == sum(map(len, labels.values()))
        and seen["wires"].keys() == widths.keys()
    )


def test_a_page_of_every_operation_agrees_with_the_engine(show):
    def everything(shift):
        x = Value(shift, "x")
        terms = [
            op(*[x * 0.01 + k for k in SAMPLES[name].smooth[-1 if op.variadic else 1]])
            for name, op in ag.ops.TABLE.items()
            if name not in ("take", "where")
        ]
        return x, ag.total([*terms, ag.where(ag.step(x), x, x * x)]).named("L")

    page = show(viz.stepper(everything(1)[1], level="named", digits=10))
    press(page, "End")
    field(page, "x").fill("-2")
    x, loss = everything(-2)
    loss.backward()
    assert f"L = {loss.data:.10g}" in in_sight(page)
    assert page.text_content(".gradient") == f"grad {x.grad:.10g}".replace("-", "−")


def test_an_edit_keeps_the_step_and_the_layout(show):
    page = show(viz.stepper(neuron()))
    page.fill(".slider", "8")
    before = title(page), view(page), page.locator(".lit .plate").bounding_box(), lines(page)
    field(page, "w").fill("")
    field(page, "w").press_sequentially("-1/4")
    assert before[:3] == (title(page), view(page), page.locator(".lit .plate").bounding_box())
    assert lines(page) != before[3] and "w = −0.25" in in_sight(page)
    field(page, "w").fill("1,234")
    assert "1.234 or 1234" in page.text_content(".fields") and "w = −0.25" in in_sight(page)
    field(page, "w").blur()
    assert field(page, "w").input_value() == "-0.25"


def test_dragging_and_arrow_keys(show):
    page = show(viz.stepper(neuron()))
    for handle, pixels, number in [
        (box(page, "w"), 30, "0.5"),
        (page.locator(".name").first, -60, "-0.1"),
    ]:
        place, before = handle.bounding_box(), view(page)
        x, y = round(place["x"] + 9), round(place["y"] + 9)
        page.mouse.move(x, y)
        page.mouse.down()
        page.mouse.move(x + pixels, y, steps=3)
        page.mouse.up()
        page.mouse.move(x, y)
        assert field(page, "w").input_value() == number and view(page) == before
    field(page, "w").press("ArrowUp")
    assert "w = 0" in in_sight(page) and page.is_hidden(".details")


@pytest.mark.parametrize("level", ["op", "named"])
@pytest.mark.parametrize("typed", ["-1", "0", "1e300"])
def test_a_refusal_is_the_engines_and_nothing_reads_nan(show, typed, level):
    def loss(x):
        return ag.exp(ag.sqrt(Value(x, "x")).named("r") + 1).named("L")

    with pytest.raises(DomainError) as refusal:
        loss(float(typed)).backward()
    page = show(viz.stepper(loss(4), level=level))
    press(page, "End")
    field(page, "x").fill(typed)
    assert (
        page.text_content(".notice") == str(refusal.value) and page.locator(".failed").count() == 1
    )
    everything = "() => ['.stage', '.sheet'].map((x) => document.querySelector(x).innerHTML).join()"
    shown = "".join(page.evaluate(EVERY_FRAME, everything))
    assert "undefined" in "".join(in_sight(page)) and "NaN" not in shown and "Infinity" not in shown
    click(page, "Descend")
    assert page.text_content(".notice").startswith("No step was taken")
    field(page, "x").fill("9")
    assert page.is_hidden(".notice") and "r = 3" in in_sight(page)


@pytest.mark.parametrize(
    "make, why",
    [
        (lambda x: ag.where(x > 0, x * x, -x), "chose by a comparison"),
        (lambda x: ag.take([-x, x * x], ag.step(x)), "take used depends on x"),
        (lambda x: ag.custom_op("square", lambda x: float(x) ** 2, lambda x: 2 * x)(x), "square"),
    ],
)
def test_a_page_that_cannot_follow_an_edit_is_read_only(show, make, why):
    stepper = viz.stepper(make(Value(3, "x")).named("L"), level="op")
    page = show(stepper)
    assert "read-only" in page.inner_text("aside") and why in page.inner_text("aside")
    assert not page.locator("aside input:visible").count() and page.is_hidden(".descend")
    assert not page.locator(".editable").count() and page.is_hidden(".renew")
    press(page, "End")
    assert {"L = 9", "grad 6"} < set(in_sight(page))
    forged = show(stepper, "#" + page.url.partition("#")[2] + "&n0=-1")
    assert "x = 3" in in_sight(forged)


def test_mazurs_step(show):
    page = show(viz.stepper(mazur()))
    press(page, "End")
    untouched = in_sight(page)
    for bias in ("b1", "b2"):
        page.get_by_role("checkbox", name=f"Train {bias}").uncheck()
    field(page, "Learning rate").fill("0.5")
    click(page, "Descend")
    assert page.text_content(".loss") == "Step 1: E = 0.298371 → 0.291028"
    updates = page.locator(".note:not(:empty)").filter(has_text="←").all_text_contents()
    assert len(updates) == 8 and updates[0] == "w1 ← 0.15 − 0.5 × 0.0004386 = 0.149781"
    assert updates[4] == "w5 ← 0.4 − 0.5 × 0.08217 = 0.358916"
    assert field(page, "b1").input_value() == "0.35" and "E = 0.291" in in_sight(page)
    page.locator(".descend").press("Enter")
    assert page.text_content(".loss").startswith("Step 2: E = 0.291028 → ")
    click(page, "Reset")
    assert in_sight(page) == untouched and page.is_hidden(".progress")


@pytest.mark.parametrize("quiz", [False, True])
def test_descending_from_the_start_shows_the_numbers_unless_a_quiz_hides_them(show, quiz):
    page = show(viz.stepper(mazur(), lr=0.5, quiz=quiz))
    whole = view(page)
    click(page, "Descend")
    assert ("E = ?" if quiz else "E = 0.2858") in in_sight(page) and view(page) == whole
    click(page, "Next")
    assert title(page) == "Forward 1 of 5" and "E = ?" in in_sight(page)


def test_what_descend_refuses(show):
    page = show(viz.stepper(ag.log(Value(1, "x")).named("L")))
    for rate, tick, why in [
        ("0.1", False, "tick the numbers"),
        ("-1", True, "must be above 0"),
        ("fast", True, "cannot be read"),
        ("2", True, "log(x = -1) has no finite real result. Try a smaller learning rate"),
    ]:
        page.get_by_role("checkbox", name="Train x").set_checked(tick)
        field(page, "Learning rate").fill(rate)
        click(page, "Descend")
        assert why in page.text_content(".notice") and field(page, "x").input_value() == "1"


def test_held_down_it_learns_xor(show):
    def outputs():
        return [float(x.split()[-1]) for x in page.locator(".outputs div").all_text_contents()]

    page = show(viz.stepper(loss_on_all_rows(), lr=0.5))
    blank = page.locator("canvas").evaluate("canvas => canvas.toDataURL()")
    page.hover(".descend")
    page.mouse.down()
    page.wait_for_function(
        r"/Step \d{4}/.test(document.querySelector('.loss').textContent)", timeout=60_000
    )
    page.mouse.up()
    stopped = page.text_content(".loss")
    assert outputs() == pytest.approx([0, 1, 1, 0], abs=0.06)
    assert page.locator("canvas").evaluate("canvas => canvas.toDataURL()") != blank
    page.wait_for_timeout(200)
    assert page.text_content(".loss") == stopped

    loss = loss_on_all_rows()
    weights = {x: Value(x.data) for x in loss.graph() if x.op is None}
    for _ in range(int(stopped.split()[1].rstrip(":"))):
        replay(loss.graph(), weights)[loss].backward()
        weights = {x: Value(w.data - 0.5 * w.grad) for x, w in weights.items()}
    assert float(stopped.split()[-1]) == pytest.approx(
        replay(loss.graph(), weights)[loss].data, rel=1e-5
    )


def test_fields_come_a_batch_at_a_time(show):
    page = show(viz.stepper(nn.MLP(20, [16, 1], seed=0)([0.5] * 20)))
    assert page.locator(".fields .field").count() == 300
    page.click(".more")
    assert page.locator(".fields .field").count() == 353 + 20 and page.is_hidden(".more")

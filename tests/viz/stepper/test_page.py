"""Stepping through the page."""

import pytest

import nn
import viz
from autograd import Value, Walk, dot, total
from demos.xor import loss_on_all_rows
from tests.viz.page_graphs import LABELS, labelled, shared_input, sigmoid_neuron
from tests.viz.stepper.using import (
    EVERY_FRAME,
    box,
    classifier,
    click,
    field,
    in_sight,
    lines,
    press,
    title,
)

CAPTION = "() => [...document.querySelectorAll('.lines div')].map((line) => line.textContent)"


def test_it_plays_the_forward_pass_and_then_the_walk(show):
    loss = sigmoid_neuron()
    page = show(viz.stepper(loss))
    assert "ŷ = ?" in in_sight(page)
    press(page, "ArrowRight", "ArrowRight")
    assert lines(page) == ["ŷ = σ(z) = σ(0.36) = 0.589"]
    assert "ŷ = 0.589" in page.text_content(".node.lit")
    press(page, "ArrowRight", "ArrowRight", "ArrowRight")
    for step in Walk(loss):
        press(page, "ArrowRight")
        assert lines(page) == step.lines()
        assert step.lines()[0].split()[-1] in page.text_content(".edge.lit")
    assert "grad −0.002686" in box(page, "w₁").text_content()


def test_the_named_level_takes_the_named_steps(show):
    loss = loss_on_all_rows()
    captions = show(viz.stepper(loss, level="named")).evaluate(EVERY_FRAME, CAPTION)
    assert captions[1] == [
        "H1₀₀ = σ(w11 × 0 + w12 × 0 + b1) = σ(0.9 × 0 + (−0.7) × 0 + (−0.4)) = 0.4013"
    ]
    assert captions[1 + 13 + 1 :] == [step.lines() for step in Walk(loss, level="named")]


def test_a_zero_bias_is_among_the_numbers(show):
    page = show(viz.stepper(nn.MLP(2, [2, 1], seed=0)([1, 2]), level="op"))
    press(page, "ArrowRight")
    _, in_symbols, in_numbers, _ = lines(page)[0].split(" = ")
    assert in_symbols.count(" + ") == in_numbers.count(" + ") == 2 and in_numbers.endswith(" + 0")


def test_every_way_to_a_frame_gives_the_same_picture(show):
    def picture():
        return in_sight(page), page.locator("[data-id]").evaluate_all(looks)

    looks = "(all) => all.map((g) => g.getAttribute('class') + g.querySelector('.wire')?.outerHTML)"
    page = show(viz.stepper(shared_input()))
    pictures = [picture()]
    for _ in range(9):
        click(page, "Next")
        pictures.append(picture())
    assert len(set(map(str, pictures))) == 10 and title(page) == "Backward 5 of 5"
    click(page, "Back")
    assert picture() == pictures[8]
    page.fill(".slider", "3")
    assert picture() == pictures[3]
    press(page, "ArrowRight")  # the slider has the focus, and must not move twice
    assert picture() == pictures[4]
    press(page, "Home", "ArrowLeft")
    assert picture() == pictures[0]


def test_play_runs_pauses_and_stops_at_the_end(show):
    page = show(viz.stepper(shared_input()))
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 10)
    click(page, "Play")
    page.clock.run_for(1500)
    click(page, "Pause")
    page.clock.run_for(60_000)
    assert title(page) == "Forward 2 of 3"
    click(page, "Back")
    press(page, " ")  # it plays, and does not press Back again
    assert (title(page), page.text_content(".play")) == ("Forward 2 of 3", "Pause")
    page.clock.run_for(60_000)
    assert (title(page), page.text_content(".play")) == ("Backward 5 of 5", "Play")
    page.focus(".back")  # but a button that the keyboard reached is the keyboard's
    press(page, " ")
    assert title(page) == "Backward 4 of 5"


def test_a_box_shows_its_state_and_its_contributions(show):
    page = show(viz.stepper(shared_input()))
    box(page, "x").click()
    for frame, state, gradient, shares in [
        (4, "unreached", "?", ["?", "?", "?"]),
        (8, "partial", "−4 so far", ["−1 × 7 = −7", "1 × 3 = 3", "?"]),
        (9, "final", "−1", ["−1 × 7 = −7", "1 × 3 = 3", "1 × 3 = 3"]),
    ]:
        page.fill(".slider", str(frame))
        *_, a, b, c, whole = page.locator(".contributions div").all_inner_texts()
        assert [line.partition(": ")[2] for line in (a, b, c)] == shares
        assert whole == f"∂L/∂x = {gradient}" and state in box(page, "x").get_attribute("class")
    press(page, "Escape")
    assert page.is_hidden(".details")
    box(page, "x").press("Enter")
    assert page.is_visible(".details")


@pytest.mark.parametrize("level", [None, "neuron"])
def test_a_neurons_contributions_add_up_to_its_gradient(show, level):
    page = show(viz.stepper(classifier(), level=level))
    press(page, "End", "0")
    box(page, "h1").click()
    _, _, *shown = page.locator(".contributions div").all_inner_texts()
    *shares, gradient = [float(line.split()[-1].replace("−", "-")) for line in shown]
    assert len(shares) == 3 and sum(shares) == pytest.approx(gradient, abs=1e-3)


def test_many_contributions_still_add_up(show):
    x = Value(1, "x", role="input")
    page = show(viz.stepper(dot([x] * 45, [1.0] * 45).named("L"), level="op"))
    press(page, "End")
    box(page, "x").press("Enter")
    assert page.locator(".contributions div").all_inner_texts()[-2:] == [
        "• from 5 more: 5",
        "∂L/∂x = 45",
    ]


@pytest.mark.parametrize("embed", ["_repr_html_", "html"])
def test_two_on_a_page_do_not_interfere(show, embed):
    stepper = viz.stepper(shared_input())
    page = show(2 * (stepper.html if embed == "html" else stepper._repr_html_()))
    if embed == "html":
        first, second = page.locator(".gradwalk").all()
    else:
        first, second = page.frames[1:]
    second.locator(".next").click()
    press(page, "ArrowRight")
    assert (title(first), title(second)) == ("Start", "Forward 2 of 3")
    assert (first.locator(".lit").count(), second.locator(".lit").count()) == (0, 1)


def test_a_notebook_that_is_not_trusted_says_so(show):
    page = show(viz.stepper(shared_input())._repr_html_())
    assert page.get_by_text("Trust this notebook").is_hidden()
    page.evaluate("document.querySelectorAll('iframe, style').forEach((x) => x.remove())")
    assert page.get_by_text("Trust this notebook").is_visible()


def test_labels_stay_text(show):
    labels = [label for label in LABELS if "_" not in label]
    loss = total([labelled(labels).named("a\0\ud800")]).log().named("</title><b>")
    frame = show(viz.stepper(loss, level="op")._repr_html_()).frames[1]
    frame.fill(".slider", "7")
    shown = frame.locator(".node text:first-of-type").all_text_contents()
    assert {text.rpartition(" = ")[0] for text in shown} > {*labels, "</title><b>"}
    assert lines(frame)[0].startswith("∂</title><b>/∂a:b")
    field(frame, "</script>").fill("-1000")
    assert frame.text_content(".notice").startswith("log(") and not frame.locator("b").count()

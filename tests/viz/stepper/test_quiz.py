"""The quiz, New numbers, and the work that a link keeps."""

import math
import re

import pytest

import autograd as ag
import nn
import viz
from autograd import Value, Walk
from autograd.passes.replay import replay
from demos.xor import network
from tests.viz.page_graphs import shared_input, sigmoid_neuron
from tests.viz.stepper.using import (
    answer,
    box,
    click,
    field,
    in_sight,
    lines,
    mazur,
    neuron,
    press,
    title,
)

SEEDED = "() => { let n = 1; Math.random = () => (n = n * 16807 % (2**31 - 1)) / 2**31; }"
FUNCTIONS = {"σ": lambda x: 1 / (1 + math.exp(-x)), "tanh": math.tanh, "ln": math.log}
FUNCTIONS |= {"relu": lambda x: max(x, 0), "exp": math.exp}


def calculated(text):
    """What a calculator makes of a worked formula."""
    for printed, typed in [("−", "-"), ("×", "*"), ("²", "**2")]:
        text = text.replace(printed, typed)
    return eval(text, dict(FUNCTIONS))


def test_the_quiz_hides_a_number_until_it_is_guessed(show):
    page = show(viz.stepper(sigmoid_neuron()))
    box(page, "z").click()
    page.fill(".slider", "8")
    wire = page.locator(".lit .wire").get_attribute("stroke")
    page.check(".quiz")
    assert page.text_content(".feedback") == "An answer within 2% of the true value is right."
    press(page, "End", "ArrowRight", "PageDown")
    page.fill(".slider", "12")
    for unreadable in ("", "?", "no idea", "1,234"):
        assert "number" in answer(page, unreadable)
    assert title(page) == "Backward 3 of 8"
    everything = page.inner_text(".sheet") + "".join(in_sight(page))
    assert "0.05372" not in everything and "0.2421" not in everything
    assert page.locator(".lit .wire").get_attribute("stroke") != wire
    assert answer(page, "−0,054") == "✓ Right: you said −0,054, and it is −0.05372."
    assert "−0.05372" in in_sight(page)


def test_a_whole_quiz_by_keyboard_ends_with_a_summary(show):
    page = show(viz.stepper(shared_input(), quiz=True))
    press(page, "ArrowRight")
    for guess in ["9", "42/2", "-1.2e1", None, "1", "1", "–7", "3,0", "3"]:
        assert not page.text_content(".summary")
        if guess:
            page.keyboard.insert_text(guess)
            press(page, "Enter")
        press(page, "Enter")
    assert title(page) == "Backward 5 of 5 · 7 of 8 right"
    assert page.text_content(".summary") == (
        "Quiz finished: 7 of 8 right. Going forward, 3 of 3 right. Going backward, 4 of 5 right. "
        "Look again at Backward 2"
    )
    click(page, "Backward 2")
    assert page.text_content(".feedback") == "✗ Not right: you said 1, and it is −1."


@pytest.mark.parametrize("tolerance, right", [(0.02, {0.578, 0.57}), (0.1, {0.578, 0.57, 0.61})])
def test_a_nearer_guess_is_never_marked_worse(show, tolerance, right):
    page = show(viz.stepper((Value(0.5769, "x") * 1).named("L"), tolerance=tolerance))
    press(page, "ArrowRight")
    for guess in (1, 0.5, 0.578, 0.57, 0.61):
        page.check(".quiz")
        assert f"within {tolerance:.0%}" in page.text_content(".feedback")
        assert answer(page, guess).startswith("✓") == (guess in right)
        page.uncheck(".quiz")


def test_correct_arithmetic_on_the_digits_shown_passes(show):
    page = show(viz.stepper(neuron(2, 5, 1, 1), quiz=True, level="op"))
    for _ in range(5):
        click(page, "Next")
        assert answer(page, calculated(lines(page)[0].split(" = ")[2])).startswith("✓"), lines(page)
    for _ in range(4):
        click(page, "Next")
        if page.is_visible(".guess"):
            answer(page, 1)
    click(page, "Next")
    y, upstream = [calculated(line.split()[-1]) for line in lines(page)[:2]]
    assert lines(page)[0].startswith("ŷ = σ(z)")
    assert answer(page, upstream * y * (1 - y)).startswith("✓")


def test_constants_and_dust_do_not_spoil_an_answer(show):
    a, b, c = Value(0.1, "a"), Value(0.2, "b"), Value(0.3333, "c")
    page = show(viz.stepper(ag.total([a, b, -0.3]).named("s") + (c - 1 / 3).named("d"), quiz=True))
    click(page, "Next")
    assert lines(page)[0].endswith("0.1 + 0.2 + (−0.3) = ?") and answer(page, 0).startswith("✓")
    click(page, "Next")
    assert answer(page, calculated(lines(page)[0].split(" = ")[2])).startswith("✓")


@pytest.mark.parametrize("level", ["neuron", "layer"])
def test_a_folded_network_asks_only_what_can_be_answered(show, level):
    model = nn.MLP(4, [5, 3], activation="tanh", seed=0)
    page = show(viz.stepper(nn.sse(model([1, 2, -1, 0.5]), [1, 0, 0]), quiz=True, level=level))
    asked = 0
    while not title(page).startswith("Backward"):
        if page.is_visible(".guess"):
            asked += 1
            assert answer(page, calculated(lines(page)[0].split(" = ")[2])).startswith("✓")
        press(page, "ArrowRight")
    assert asked >= {"neuron": 9, "layer": 0}[level]
    press(page, "End")
    assert "norm" not in "".join(lines(page)) or page.is_hidden(".guess")


def test_what_cannot_be_answered_is_not_asked(show):
    xs = [Value(k / 7, f"x{k}") for k in range(40)]
    opaque = ag.custom_op("opaque", math.exp, math.exp)
    for loss in (ag.total(xs), opaque(xs[1])):
        page = show(viz.stepper(loss, quiz=True, level="op"))
        press(page, "End")
        assert re.fullmatch(r"Backward (\d+) of \1", title(page)) and page.is_hidden(".guess")
    page = show(viz.stepper(ag.sigmoid(Value(40, "z")), quiz=True))  # y(1 − y) is 0 at any digits
    press(page, "End")
    answer(page, 1)
    press(page, "End")
    assert title(page) == "Backward 1 of 1 · 1 of 1 right" and page.is_hidden(".guess")


def test_a_quiz_begun_at_the_backward_pass_keeps_its_place(show):
    page = show(viz.stepper(shared_input()))
    page.fill(".slider", "4")
    page.check(".quiz")
    click(page, "Next")
    answer(page, 1)
    page.fill(".slider", "0")
    page.fill(".slider", "9")
    assert title(page) == "Backward 2 of 5 · 1 of 1 right"
    click(page, "New numbers")
    assert title(page) == "Backward"


def dead_network():
    model = nn.MLP(2, [3, 1], activation="relu", seed=0)
    for unit in model.layers[0].neurons:
        unit.b.data = -9
    return nn.mse(model([0.5, 2]), 1)


@pytest.mark.parametrize(
    "make",
    [
        dead_network,
        lambda: network(1, 1)[1],
        lambda: neuron(20, 5, 1, 1),
        lambda: ag.log(Value(5, "a") - Value(4.9, "b")) * ag.sqrt(1 - Value(0.5, "p")),
    ],
)
def test_new_numbers_are_fresh_short_and_alive(show, make):
    loss = make()
    leaves, steps = [x for x in loss.graph() if x.op is None], Walk(loss)
    page = show(viz.stepper(loss, quiz=True))
    page.evaluate(SEEDED)
    problems = set()
    for _ in range(3):
        click(page, "New numbers")
        numbers = [field(page, steps.recording.name(x)).input_value() for x in leaves]
        problems.add(tuple(numbers))
        again = replay(loss.graph(), {x: Value(float(n)) for x, n in zip(leaves, numbers)})
        assert min(abs(step.contribution) for step in Walk(again[loss])) > 1e-4
        assert max(map(len, numbers)) <= 5 and title(page) == "Start"
    assert len(problems) == 3


def test_new_numbers_differ_from_each_other(show):
    page = show(viz.stepper(neuron()))
    page.evaluate(SEEDED)
    for _ in range(6):
        click(page, "New numbers")
        assert len({field(page, name).input_value() for name in "wxby"}) == 4


def test_the_work_survives_a_reload_and_travels_in_a_link(show):
    def work(page):
        fields = page.locator("aside input").evaluate_all(
            "all => all.map(x => x.value + x.checked)"
        )
        return title(page), lines(page), in_sight(page), fields, page.text_content(".feedback")

    stepper = viz.stepper(mazur())
    page = show(stepper)
    assert "#" not in page.url
    field(page, "i1").fill("-1/3")
    field(page, "Learning rate").fill("0,5")
    page.get_by_role("checkbox", name="Train b1").uncheck()
    click(page, "Descend")
    page.check(".quiz")
    click(page, "Next")
    answer(page, calculated(lines(page)[0].split(" = ")[2]))
    click(page, "Next")
    answer(page, "1/8 ")
    done, address = work(page), "#" + page.url.partition("#")[2]
    assert title(page).endswith("1 of 2 right")
    page.reload()
    assert work(page) == done == work(show(stepper, address))

    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    click(page, "Copy link")
    page.get_by_text("Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == page.url
    field(page, "i2").fill("7")
    assert "score starts again" in page.text_content(".notice") and "right" not in title(page)
    page.evaluate("(address) => { location.hash = address; }", address)  # pasted into this tab
    page.get_by_text("1 of 2 right").wait_for()
    assert work(page) == done


def test_a_stream_of_changes_is_kept_when_it_stops(show):
    page = show(viz.stepper(neuron()))
    field(page, "w").evaluate("""(input) => {
      for (let k = 1; k <= 300; k += 1) {
        input.value = k;
        input.dispatchEvent(new Event("input"));
      }
    }""")
    page.wait_for_url("**n0=300")


@pytest.mark.parametrize(
    "damage", ["step=99", "n4=1", "n0=NaN", "n99=1", "g1=x", "quiz=-1", "page=0"]
)
def test_a_damaged_or_foreign_link_is_left_out(show, damage):
    stepper = viz.stepper(neuron())
    fingerprint = re.search(r'"fingerprint":"(\w+)"', stepper.html)[1]
    page = show(stepper, f"#{damage}&page={fingerprint}&n1=8")
    assert "left out" in page.text_content(".notice")
    assert title(page) == "Start" and field(page, "x").input_value() == "0.05"


def test_in_a_notebook_the_tab_keeps_the_work(show):
    page = show(viz.stepper(neuron())._repr_html_())
    field(page.frames[1], "w").fill("3")
    click(page.frames[1], "Next")
    page.reload()
    frame = page.frames[1]
    assert title(frame) == "Forward 1 of 5" and "w = 3" in in_sight(frame)
    assert frame.is_hidden(".copy") and "#" not in page.url

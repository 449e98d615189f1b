"""The stepper's page, in real headless Chromium."""

import re
from importlib.resources import files

import pytest
from playwright.sync_api import sync_playwright

import viz
from autograd import Walk
from autograd.answers import parse_answer
from tests.viz.drawn import xor
from tests.viz.needs import program
from tests.viz.page_graphs import LABELS, labelled, shared_input, sigmoid_neuron

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}


@pytest.fixture(scope="module")
def browser():
    chromium = program("chromium", "chromium-browser", "google-chrome")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def show(browser, tmp_path):
    """Opens HTML as a file, offline. An error or a request for anything else fails the test."""
    contexts, faults = [], []

    def opened(html, **options):
        path = tmp_path / f"{len(contexts)}.html"
        path.write_text(html, "utf-8")
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.set_default_timeout(10_000)
        page.on("pageerror", lambda error: faults.append(error))
        page.on("request", lambda sent: sent.url == path.as_uri() or faults.append(sent.url))
        page.goto(path.as_uri())
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not faults


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def lines(page):
    return page.locator(".lines div").all_text_contents()


def title(page):
    return page.locator(".title").text_content()


def node(page, name):
    return page.locator(".node").filter(has_text=re.compile(rf"^\s*{name} = "))


def view(page):
    return [float(x) for x in page.get_attribute("svg", "viewBox").split()]


def test_it_plays_the_forward_pass_and_then_the_walk(show):
    loss = sigmoid_neuron()
    page = show(viz.stepper(loss).html)
    assert "ŷ = ?" in node(page, "ŷ").text_content()
    press(page, "ArrowRight", "ArrowRight")
    assert lines(page) == ["ŷ = σ(z) = σ(0.36) = 0.589"]
    assert "ŷ = 0.589" in page.text_content(".node.lit")
    press(page, "ArrowRight", "ArrowRight", "ArrowRight")
    for step in Walk(loss):
        press(page, "ArrowRight")
        assert lines(page) == step.lines()
        assert step.in_numbers in page.locator(".edge.lit").text_content()
    assert "grad −0.002686" in node(page, "w₁").text_content()


def test_every_way_to_a_frame_gives_the_same_picture(show):
    page = show(viz.stepper(shared_input()).html)
    pictures = [page.inner_html("svg")]
    for _ in range(9):
        page.click(".next")
        pictures.append(page.inner_html("svg"))
    assert len(set(pictures)) == 10 and title(page) == "Backward 5 of 5"
    page.click(".back")
    assert page.inner_html("svg") == pictures[8]
    page.fill(".slider", "3")
    assert page.inner_html("svg") == pictures[3]
    press(page, "ArrowRight")  # the slider has the focus, and must not move twice
    assert page.inner_html("svg") == pictures[4]
    press(page, "Home", "ArrowLeft")
    assert page.inner_html("svg") == pictures[0]


def test_play_runs_pauses_and_stops_at_the_end(show):
    page = show(viz.stepper(shared_input()).html)
    page.clock.install()
    page.clock.pause_at(page.evaluate("Date.now()") / 1000 + 1)
    page.click(".play")
    page.clock.run_for(1500)
    page.click(".play")
    page.clock.run_for(60_000)
    assert title(page) == "Forward 2 of 3"
    page.click(".play")
    page.clock.run_for(60_000)
    assert (title(page), page.text_content(".play")) == ("Backward 5 of 5", "Play")


def test_a_node_shows_its_state_and_its_contributions(show):
    page = show(viz.stepper(shared_input()).html)
    x, dashes = node(page, "x"), set()
    x.click()
    for frame, grad, shares in [
        (4, "grad ?", ["?", "?", "?"]),
        (8, "grad −4 so far", ["−1 × 7 = −7", "1 × 3 = 3", "?"]),
        (9, "grad −1", ["−1 × 7 = −7", "1 × 3 = 3", "1 × 3 = 3"]),
    ]:
        page.fill(".slider", str(frame))
        shown = page.locator(".contributions div").all_inner_texts()
        assert shown[1] == grad and [line.partition(": ")[2] for line in shown[-3:]] == shares
        dashes.add(x.locator(".plate").evaluate("plate => getComputedStyle(plate).strokeDasharray"))
    assert len(dashes) == 3
    press(page, "Escape")
    assert page.is_hidden(".details")
    x.focus()
    press(page, "Enter")
    assert page.is_visible(".details")


def test_the_quiz_hides_a_number_until_it_is_guessed(show):
    page = show(viz.stepper(sigmoid_neuron()).html)
    node(page, "z").click()
    page.fill(".slider", "7")
    before = page.inner_html("svg")
    page.fill(".slider", "8")
    page.check(".quiz")

    def everything():
        return page.inner_html(".stage") + page.inner_html(".panel") + page.inner_html(".controls")

    press(page, "End", "ArrowRight", "PageDown")
    page.fill(".slider", "12")
    for unreadable in ("", "no idea", "1,234"):
        page.fill(".guess", unreadable)
        press(page, "Enter")
        assert page.text_content(".feedback")
    assert title(page) == "Backward 3 of 8"
    assert "0.05372" not in everything() and "0.2421" not in everything()

    def unlit(svg):
        return svg.replace(" lit", "").replace("#ffe566", "#ffffff")

    assert unlit(page.inner_html("svg")) == unlit(before)  # so no colour or width tells
    page.fill(".guess", "−0,054")
    press(page, "Enter")
    assert page.text_content(".feedback").startswith("✓") and "−0.05372" in everything()


def test_a_whole_quiz_by_keyboard(show):
    page = show(viz.stepper(shared_input(), quiz=True).html)
    press(page, "ArrowRight")
    for guess in ["9", "42/2", "-1.2e1", None, "1", "1", "–7", "3,0", "3"]:
        if guess:
            page.keyboard.insert_text(guess)
            press(page, "Enter")
        press(page, "Enter")
    assert title(page) == "Backward 5 of 5 · 7 of 8 right"


def test_guesses_are_read_and_marked_as_grade_does(show):
    page = show("<!doctype html>")
    page.add_script_tag(content=files("viz.steppers").joinpath("guess.js").read_text("utf-8"))
    typed = ["0.05", "0,05", "−0.05", "- .05", "+5e-2", "5 × 10⁻²", "5x10^-2", "10^-2", "1/20"]
    typed += ["(−1)/20", "０．０５", "๐.๐๕", "= 0.053", "0.054", "0.06", "0", "½", "0.053 72", "5."]
    typed += ["", "x", "1/0", "1,234", "1½", "1/2/3", "1 2", "nan", "1e999", "0x10", "5(2)", "1/"]
    answers = [0.05372, -0.05372, 0.05, 0.0, 0.5, 0.0149, 5.5]
    marks = page.evaluate(
        """([typed, answers]) => typed.map((text) => {
          try { return answers.map((x) => markGuess(readGuess(text), x, 17) === "right"); }
          catch { return null; }
        })""",
        [typed, answers],
    )
    for text, marked in zip(typed, marks):
        try:
            expected = [parse_answer(text).fits(x) for x in answers]
        except ValueError:
            expected = None
        assert marked == expected, text


def test_pan_and_zoom(show):
    page = show(viz.stepper(xor()).html)
    press(page, "0")
    whole = view(page)
    press(page, "+")
    assert view(page)[2] < whole[2]
    box, left = node(page, "h1").bounding_box(), view(page)[0]
    page.mouse.move(box["x"] + 9, box["y"] + 9)
    page.mouse.down()
    page.mouse.move(box["x"] + 109, box["y"] + 9)
    page.mouse.up()
    assert node(page, "h1").bounding_box()["x"] == pytest.approx(box["x"] + 100, abs=1)
    assert page.is_hidden(".details")  # a drag is no click
    press(page, "Shift+ArrowRight", "Shift+ArrowRight")
    assert view(page)[0] > left and title(page) == "Start"
    page.click(".fit")
    assert view(page) == whole
    page.mouse.move(300, 300)
    page.mouse.wheel(0, -100)
    page.wait_for_function(f"document.querySelector('svg').viewBox.baseVal.width < {whole[2] - 9}")


def test_on_a_phone(show):
    page = show(viz.stepper(xor()).html, **PHONE)
    for control in (".back", ".play", ".next", ".slider", "label"):
        box = page.locator(control).bounding_box()
        assert box["height"] >= 44 and box["x"] + box["width"] <= 360 and box["y"] + 44 <= 640
    stage = page.locator(".stage").bounding_box()
    for _ in range(27):
        page.evaluate("document.querySelector('.next').click()")
        lit = page.locator(".lit .plate").bounding_box()
        assert lit["height"] > 28 and -3 < lit["x"] < 363 - lit["width"]
        assert -3 < lit["y"] < stage["height"] + 3 - lit["height"]
    page.tap(".back")
    assert title(page) == "Backward 17 of 20"

    width, touch = view(page)[2], page.context.new_cdp_session(page)
    for kind, spread in [("touchStart", 30), ("touchMove", 45), ("touchMove", 60)]:
        fingers = [{"x": 180 + side * spread, "y": 200} for side in (-1, 1)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert view(page)[2] == pytest.approx(width / 2, rel=0.05)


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


def test_labels_stay_text(show):
    frame = show(viz.stepper(labelled().named("</title><b>"))._repr_html_()).frames[1]
    frame.fill(".slider", "3")
    shown = frame.locator(".node text:first-of-type").all_text_contents()
    assert {text.rpartition(" = ")[0] for text in shown} == {*LABELS, "</title><b>"}
    assert lines(frame)[0].startswith("∂</title><b>/∂a:b") and not frame.locator("b").count()


@pytest.mark.parametrize("level", ["op", "neuron", "layer"])
def test_text_stays_inside_its_box_in_every_frame(show, level):
    page = show(viz.stepper(xor(), level=level).html)
    overflowing = page.evaluate(
        """() => Array.from({ length: 30 }).flatMap(() => {
          document.querySelector(".next").click();
          return [...document.querySelectorAll("[data-id] text")].filter((text) => {
            const inner = text.getBBox(), outer = text.parentNode.querySelector(".plate").getBBox();
            return inner.width > outer.width || inner.y < outer.y;
          }).map((text) => text.textContent);
        })"""
    )
    assert title(page).startswith("Backward") and overflowing == []


def test_light_and_dark(show):
    page = show(viz.stepper(shared_input()).html)
    colours = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        style = "s => getComputedStyle(s).filter + getComputedStyle(s).color"
        colours.add(page.locator("svg").evaluate(style))
    assert len(colours) == 2

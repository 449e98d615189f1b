"""What can be seen: sizes, contrast, and the camera."""

import pytest

import nn
import viz
from demos.xor import loss_on_all_rows
from tests.viz.drawn import xor
from tests.viz.further import gru_cell
from tests.viz.stepper.using import (
    EVERY_FRAME,
    PHONE,
    box,
    classifier,
    click,
    field,
    in_sight,
    mazur,
    press,
    title,
    view,
)

# For what is lit, and each box that a lit link changes: its smallest text, and if it is all seen.
STEP = """() => {
  const { links } = JSON.parse(document.querySelector("script").textContent);
  const stage = document.querySelector(".stage").getBoundingClientRect();
  const lit = [...document.querySelectorAll(".lit")];
  const changed = lit.flatMap((g) => links[g.dataset.id]?.[0] ?? []);
  return [...lit, ...changed.map((id) => document.querySelector(`[data-id=${id}]`))].map((g) => {
    const { left, right, top, bottom } = g.querySelector(".plate").getBoundingClientRect();
    const corners = [left + 1, right - 1].flatMap((x) => [[x, top + 1], [x, bottom - 1]]);
    const sizes = [...g.querySelectorAll("text:not([display=none])")].map((text) =>
      parseFloat(getComputedStyle(text).fontSize) * text.getScreenCTM().a);
    const isSeen = corners.every((at) => document.elementFromPoint(...at)?.closest("svg"));
    return [Math.min(...sizes), isSeen];
  });
}"""

CONTRAST = """() =>
  [...document.querySelectorAll(".lit text:not([display=none])")].flatMap((text) => {
  const luminance = (shape) => getComputedStyle(shape).fill.match(/\\d+/g).map((x) => x / 255)
    .map((x) => (x <= 0.04045 ? x / 12.92 : ((x + 0.055) / 1.055) ** 2.4))
    .reduce((sum, x, i) => sum + x * [0.2126, 0.7152, 0.0722][i], 0.05);
  const plate = luminance(text.parentNode.querySelector(".plate"));
  return [text, ...text.children].map(luminance).map((run) => Math.max(plate / run, run / plate));
})"""

OVERFLOWING = """() =>
  [...document.querySelectorAll("[data-id] text:not([display=none])")].filter((text) => {
  const inner = text.getBBox(), outer = text.parentNode.querySelector(".plate").getBBox();
  const others = [...text.parentNode.querySelectorAll("text")].filter((other) => other !== text);
  const meets = ({ x, y, width, height }) => x < inner.x + inner.width && inner.x < x + width &&
    Math.abs(y + height / 2 - inner.y - inner.height / 2) < 6;
  return inner.x < outer.x || inner.x + inner.width > outer.x + outer.width ||
    others.some((other) => meets(other.getBBox()));
}).map((text) => text.textContent)"""


@pytest.mark.parametrize(
    "make, level",
    [(classifier, level) for level in (None, "op", "named", "neuron", "layer")]
    + [(xor, None), (mazur, "op"), (loss_on_all_rows, "named"), (loss_on_all_rows, None)],
)
def test_every_step_is_on_screen_uncovered_and_legible(show, make, level):
    page = show(viz.stepper(make(), level=level))
    page.locator(".node").first.press("Enter")  # so the contributions are open
    start, *frames = page.evaluate(EVERY_FRAME, STEP)
    assert start == [] and all(frames)
    assert [
        at for at, seen in enumerate(frames, 1) if any(x < 14 or not ok for x, ok in seen)
    ] == []


def test_a_large_picture_shows_all_the_text_that_is_in_view(show):
    page = show(viz.stepper(nn.MLP(6, [9, 1], seed=0)([0.5] * 6), level="op"))
    count = """() => [...document.querySelectorAll(".node")].reduce(([hidden, missed], g) => {
      const { right, bottom, left, top } = g.querySelector(".plate").getBoundingClientRect();
      const isHidden = getComputedStyle(g.querySelector("text")).display === "none";
      const isInView = right > 1 && bottom > 1 && left < 960 && top < 570;
      return [hidden + isHidden, missed + (isHidden && isInView)];
    }, [0, 0])"""
    for keys in (["End"], ["Shift+ArrowDown"] * 5):
        press(page, *keys)
        hidden, missed = page.evaluate(count)
        assert hidden > 20 and missed == 0
    press(page, "0")
    assert page.evaluate(count) == [0, 0]


def test_on_a_phone(show):
    page = show(viz.stepper(xor(), level="op"), **PHONE)
    for control in page.locator(".controls > :visible").all():
        place = control.bounding_box()
        assert place["height"] >= 44 and place["x"] + place["width"] <= 360 and place["y"] <= 596
    assert all(size >= 14 and seen for (size, seen), *_ in page.evaluate(EVERY_FRAME, STEP)[1:])
    page.tap(".back")
    assert title(page) == "Backward 19 of 20"
    field(page, "x2").fill("0")
    assert page.locator("svg").bounding_box()["y"] == 0 and "x2 = 0" in in_sight(page)

    width, touch = view(page)[2], page.context.new_cdp_session(page)
    for kind, spread in [("touchStart", 30), ("touchMove", 45), ("touchMove", 60)]:
        fingers = [{"x": 180 + side * spread, "y": 200} for side in (-1, 1)]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": fingers})
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    assert view(page)[2] == pytest.approx(width / 2, rel=0.05)


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_what_is_lit_has_contrast(show, scheme):
    page = show(viz.stepper(loss_on_all_rows(), level="named"), color_scheme=scheme)
    assert min(min(ratios) for ratios in page.evaluate(EVERY_FRAME, CONTRAST)[1:]) >= 4.5
    ink = page.locator("svg").evaluate("svg => getComputedStyle(svg).fill.match(/\\d+/)[0]")
    assert (int(ink) > 200) == (scheme == "dark")


@pytest.mark.parametrize("level", ["op", "named", "layer"])
def test_text_stays_in_its_place_whatever_the_numbers(show, level):
    page = show(viz.stepper(loss_on_all_rows(), level=level))
    for name, number in [("w31", "-0.0008888"), ("b1", "-23.45"), ("b2", "0")]:
        field(page, name).fill(number)
    assert not any(page.evaluate(EVERY_FRAME, OVERFLOWING))


def test_names_keep_their_scripts_and_their_room_beside_the_picture(show):
    page = show(viz.stepper(gru_cell()))
    page.fill(".slider", "17")
    name = page.get_by_title("h_{t-1}", exact=True)
    assert "so far" in page.text_content(".fields") and name.inner_html() == "h<sub>t−1</sub>"
    assert all(x.bounding_box()["height"] < 35 for x in page.locator(".name").all())
    captions = "".join(
        page.evaluate(EVERY_FRAME, "() => document.querySelector('.lines').innerHTML")
    )
    assert "∂L/∂h<sub>t−1</sub> +=" in captions and "_" not in captions


def test_a_page_opens_on_a_clean_forward_graph(show):
    page = show(viz.stepper(loss_on_all_rows(), level="named"))
    shown = in_sight(page)
    assert "w11 = 0.9" in shown and "L = ?" in shown
    assert not [line for line in shown if "grad" in line or "∂" in line or line[0] in "?×"]
    assert all(wire.get_attribute("d").count("M") == 1 for wire in page.locator(".wire").all())


def test_zooming_keeps_the_step_in_view(show):
    page = show(viz.stepper(classifier(), level="op"))
    page.fill(".slider", "40")
    before = page.locator(".lit .plate").bounding_box()
    click(page, "Zoom in")
    click(page, "Zoom in")
    assert page.locator(".lit .plate").bounding_box()["width"] > 1.6 * before["width"]
    assert all(seen for (_, seen), *_ in page.evaluate(EVERY_FRAME, STEP)[1:])
    page.fill(".slider", "40")
    press(page, "-", "+")
    assert page.evaluate(STEP)[0][1]


def test_a_fitted_picture_fits_again_and_the_caption_grows(show):
    def size():
        return page.locator(".lines").evaluate("x => parseFloat(getComputedStyle(x).fontSize)")

    page = show(viz.stepper(xor()))
    page.fill(".slider", "12")
    following, small = view(page), size()
    click(page, "Fit")
    for width, height in [(900, 600), (1920, 1080)]:
        page.set_viewport_size({"width": width, "height": height})
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        stage, picture = (page.locator(x).bounding_box() for x in (".stage", "svg > g"))
        assert max(picture[x] / stage[x] for x in ("width", "height")) == pytest.approx(1, abs=0.02)
    assert size() > 1.4 * small
    page.set_viewport_size({"width": 1280, "height": 720})
    click(page, "Fit")
    assert view(page)[2] == pytest.approx(following[2])


def test_pan_and_zoom(show):
    page = show(viz.stepper(xor()))
    whole = view(page)
    press(page, "+")
    assert view(page)[2] < whole[2]
    place, left = box(page, "h1").bounding_box(), view(page)[0]
    page.mouse.move(place["x"] + 9, place["y"] + 9)
    page.mouse.down()
    page.mouse.move(place["x"] + 109, place["y"] + 9)
    page.mouse.up()
    assert box(page, "h1").bounding_box()["x"] == pytest.approx(place["x"] + 100, abs=1)
    assert page.is_hidden(".details")  # a drag is no click
    press(page, "Shift+ArrowRight", "Shift+ArrowRight")
    assert view(page)[0] > left and title(page) == "Start"
    click(page, "Fit")
    assert view(page) == whole
    page.mouse.move(300, 300)
    page.mouse.wheel(0, -100)
    page.wait_for_function(f"document.querySelector('svg').viewBox.baseVal.width < {whole[2] - 9}")
    click(page, "Edit")
    assert page.is_hidden("aside") and page.locator(".stage").bounding_box()["width"] == 1280

"""Graphs for the page's tests, and reading a page as a student would."""

import re

import nn
from autograd import Value, sigmoid

PHONE = {"viewport": {"width": 360, "height": 640}, "has_touch": True, "is_mobile": True}

# Calls `look` in every frame, and returns what it gave.
EVERY_FRAME = """(look) => {
  const slider = document.querySelector(".slider"), looked = new Function(`return ${look}`)();
  return Array.from({ length: Number(slider.max) + 1 }, (_, frame) => {
    slider.value = frame;
    slider.dispatchEvent(new Event("input"));
    return looked();
  });
}"""


def classifier():
    model = nn.MLP(4, [3, 3], activation="tanh", output="softmax", seed=0)
    return nn.cross_entropy(model([0.5, -1.0, 0.3, 0.8]), 0).named("L")


def mazur():
    numbers = iter([0.15, 0.2, 0.25, 0.3, 0.4, 0.45, 0.5, 0.55])
    ws = iter([Value(number, f"w{k}", role="parameter") for k, number in enumerate(numbers, 1)])
    xs = [Value(0.05, "i1", role="input"), Value(0.1, "i2", role="input")]
    for layer, bias, name in (("h", 0.35, "b1"), ("o", 0.6, "b2")):
        b = Value(bias, name, role="parameter")
        xs = [sigmoid(next(ws) * xs[0] + next(ws) * xs[1] + b).named(f"{layer}{k}") for k in (1, 2)]
    return (0.5 * (0.01 - xs[0]) ** 2 + 0.5 * (0.99 - xs[1]) ** 2).named("E")


def neuron(w=0.2, x=0.05, b=0.3, y=0.7):
    w, x, b, y = Value(w, "w"), Value(x, "x"), Value(b, "b"), Value(y, "y")
    return ((y - sigmoid((w * x + b).named("z")).named("ŷ")) ** 2).named("L")


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def click(page, button):
    page.get_by_role("button", name=button, exact=True).click()


def field(page, name):
    return page.get_by_label(name, exact=True)


def lines(page):
    return page.locator(".lines div").all_text_contents()


def title(page):
    return page.locator(".heading").text_content()


def box(page, name):
    return page.locator(".node").filter(has_text=re.compile(rf"^\s*{name} = "))


def in_sight(page):
    """The lines of the picture that are not hidden."""
    return page.locator("svg text:not([display=none])").all_text_contents()


def view(page):
    return [float(x) for x in page.get_attribute("svg", "viewBox").split()]


def answer(page, guess):
    page.fill(".guess", str(guess))
    page.press(".guess", "Enter")
    return page.text_content(".feedback")

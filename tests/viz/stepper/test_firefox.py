"""The page's main path in Firefox, which Marionette drives."""

import pytest
from marionette_driver import By, Keys, Wait
from marionette_driver.marionette import Marionette

import viz
from tests.viz.needs import program
from tests.viz.stepper.test_view import STEP
from tests.viz.stepper.using import EVERY_FRAME, mazur


@pytest.fixture
def firefox(tmp_path):
    """Marionette's own settings turn off the background traffic, and no name is looked up."""
    driver = Marionette(
        bin=program("firefox-esr", "firefox"),
        app="fxdesktop",
        port=0,
        headless=True,
        gecko_log=str(tmp_path / "firefox.log"),
        workspace=str(tmp_path),
        prefs={"network.dns.disabled": True},
    )
    driver.start_session()
    yield driver
    driver.quit(in_app=True)
    driver.cleanup()
    driver.instance.close(clean=True)


def test_step_edit_descend_answer_and_reload(firefox, tmp_path):
    def part(selector):
        return firefox.find_element(By.CSS_SELECTOR, selector)

    def fill(name, text):
        field = part(f'[aria-label="{name}"]' if name != "rate" else ".rate")
        field.clear()
        field.send_keys(text)

    def picture():
        return part("svg").get_property("textContent")

    firefox.set_window_rect(width=1280, height=805)
    firefox.navigate(viz.stepper(mazur(), level="named").save(tmp_path / "page.html").as_uri())
    frames = firefox.execute_script(f"return ({EVERY_FRAME})(arguments[0])", [STEP], sandbox=None)
    assert all(size >= 14 and seen for frame in frames[1:] for size, seen in frame)
    assert "E = 0.2984" in picture() and "0.08217" in picture()

    for bias in ("b1", "b2"):
        part(f'[title="Train {bias}"]').click()
    fill("rate", "0.5")
    part(".descend").click()
    assert part(".loss").text == "Step 1: E = 0.298371 → 0.291028"
    held = firefox.actions.sequence("pointer", "mouse", {"pointerType": "mouse"})
    held.pointer_move(0, 0, origin=part(".descend")).pointer_down().perform()
    Wait(firefox, 30).until(lambda _: int(part(".loss").text.split()[1].rstrip(":")) > 20)
    firefox.actions.release()

    part(".reset").click()
    fill("i1", "−1/2")
    assert "i1 = −0.5" in picture()
    part(".gradwalk").send_keys(Keys.HOME)
    part(".quiz").click()
    part(".next").click()
    assert part(".lines").text.endswith("σ(0.15 × (−0.5) + 0.2 × 0.1 + 0.35) = ?")
    part(".guess").send_keys("0,57" + Keys.ENTER)
    Wait(firefox, 30).until(lambda _: "g1=" in firefox.get_url())
    firefox.refresh()
    assert part(".heading").text == "Forward 1 of 5 · 1 of 1 right" and "h1 = 0.5732" in picture()
    part(".renew").click()
    assert part(".heading").text == "Start" and "w1 = 0.15" not in picture()

"""How long the stepper's page takes to redraw after an edit, in headless Chromium."""

import shutil
from statistics import median

from playwright.sync_api import sync_playwright

import nn
import viz
from benchmarks.choosing import chosen
from benchmarks.timing import duration, print_table
from demos.xor import loss_on_all_rows

OFFLINE = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"),
    *("--disable-component-update", "--disable-sync"),
]

# Types a new number into the first field after each paint. Asking for a size forces the layout.
EDITS = """async (count) => {
  const field = document.querySelector(".fields input:not([type])");
  const seconds = [];
  for (let edit = 1; edit <= count; edit += 1) {
    await new Promise((painted) => requestAnimationFrame(() => setTimeout(painted)));
    const start = performance.now();
    field.value = Math.sin(edit).toFixed(3);
    field.dispatchEvent(new Event("input"));
    document.querySelector("svg > g").getBoundingClientRect();
    seconds.push((performance.now() - start) / 1000);
  }
  return seconds;
}"""


def network():
    model = nn.MLP(7, [11, 1], activation="tanh", seed=0)
    return nn.mse(model([0.1 * k for k in range(1, 8)]), 1)


# The row's title, the loss, and the level.
PAGES = {
    "xor": ("XOR on four rows", loss_on_all_rows, None),
    "neurons": ("7-11-1, by neurons", network, "neuron"),
    "operations": ("7-11-1, by operations", network, "op"),
}
VIEWS = {"End": "the last step", "0": "everything"}  # by the key that leads there


def busy_time(session):
    """The processor's time on the page's own thread, to which other programs add nothing."""
    metrics = session.send("Performance.getMetrics")["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")


def rows(browser, title, loss, level, edits):
    page = browser.new_page(viewport={"width": 1280, "height": 720})
    page.set_content(viz.stepper(loss(), level=level).html)
    session, edges = page.context.new_cdp_session(page), page.locator(".edge").count()
    session.send("Performance.enable", {"timeDomain": "threadTicks"})
    for key, view in VIEWS.items():
        page.keyboard.press(key)
        start = busy_time(session)
        seconds = page.evaluate(EDITS, edits)
        busy = (busy_time(session) - start) / edits
        yield title, str(edges), view, *map(duration, (min(seconds), median(seconds), busy))
    page.close()


if __name__ == "__main__":
    pages, quick = chosen(PAGES)
    header = ("An edit to", "Edges", "In view", "Best", "Median", "Processor time, with painting")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE)
        edits = 10 if quick else 100
        print_table(header, (row for page in pages.values() for row in rows(browser, *page, edits)))

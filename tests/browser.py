"""Drives the reports in headless Chromium, offline, as a reader would."""

import contextlib
import io
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from drawing import Drawing
from support import need

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--enable-unsafe-swiftshader",  # WebGL without a graphics card
]
SETTLED = """async () => {
  const waiting = "[role=figure]:is(:empty, [aria-busy=true]):not(details:not([open]) *)";
  const frame = () => new Promise(done => requestAnimationFrame(() => setTimeout(done)));
  for (let frames = 0; frames < 2000; frames++) {
    await frame();
    if (!document.querySelector(waiting)) return;
  }
  throw Error(`#${document.querySelector(waiting).id} is not drawn`);
}"""
CHOOSE = """([id, label]) => {
  const menu = document.getElementById(id);
  const option = [...menu.options].find(({ textContent }) => textContent === label);
  if (!option || option.disabled || menu.disabled) throw Error(`#${id} does not offer ${label}`);
  option.selected = true;
  menu.dispatchEvent(new Event("change", { bubbles: true }));
}"""


class Report:
    """A browser tab. `problems` collects console errors and requests for anything but files."""

    def __init__(self, page):
        self.page, self.problems = page, []
        page.on("pageerror", lambda error: self.problems.append(error.stack))
        page.on("console", lambda line: line.type == "error" and self.problems.append(line.text))
        page.on("request", self._check_request)

    def _check_request(self, request):
        if not request.url.startswith((self.home, "blob:", "data:")):
            self.problems.append(request.url)

    def open(self, folder, width=1280, height=720):
        self.home = Path(folder).resolve().as_uri()
        self.page.set_viewport_size({"width": width, "height": height})
        self.page.goto(f"{self.home}/index.html")
        return self.settle()

    def settle(self):
        """Wait until the page says that it has drawn every figure that is not folded away."""
        self.page.evaluate(SETTLED)
        return self

    def reopen(self, folder, width=1280):
        """A page as it opens, without loading it again if it is the one in the tab."""
        if not self.page.url.startswith(Path(folder).resolve().as_uri() + "/index.html"):
            return self.open(folder, width)
        self.page.set_viewport_size({"width": width, "height": 720})
        self.page.evaluate("scrollTo(0, 0), byId('start-over').click()")
        return self.settle()

    def touch(self, *moments):
        """Fingers on the biplot: at each moment, the pixel of every finger."""
        session = self.page.context.new_cdp_session(self.page)
        corner = self.on_screen((0, 0))
        for step, fingers in enumerate([*moments, []]):
            kind = "touchMove" if step and len(fingers) else "touchEnd" if step else "touchStart"
            points = [dict(zip("xy", corner + at), id=i) for i, at in enumerate(fingers)]
            session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        return self.settle()

    def unfold(self, details):
        self.page.evaluate("(id) => (document.getElementById(id).open = true)", details)
        return self.settle()

    def choose(self, **labels):
        """Pick an entry from each menu, folded or not; an underscore stands for a hyphen."""
        for menu, label in labels.items():
            self.page.evaluate(CHOOSE, [menu.replace("_", "-"), str(label)])
        return self.settle()

    def menus(self):
        """What each of the biplot's menus shows."""
        script = "menus => menus.map(menu => [menu.id, menu.selectedOptions[0]?.text])"
        return dict(self.page.eval_on_selector_all("#controls select", script))

    def click(self, selector):
        self.page.locator(selector).first.click()
        return self.settle()

    def toggle(self, entry):
        """Click an entry of the biplot's legend."""
        self.page.get_by_role("checkbox", name=entry, exact=True).click()
        return self.settle()

    def on_screen(self, pixel):
        """A pixel of the biplot's figure, in the window."""
        return np.add(self.boxes("#biplot .paper").loc[0, ["left", "top"]].to_numpy(float), pixel)

    def drag(self, start, end):
        self.page.mouse.move(*self.on_screen(start))
        self.page.mouse.down()
        self.page.mouse.move(*self.on_screen(end), steps=3)
        self.page.mouse.up()
        return self.settle()

    def hover(self, pixel):
        """The lines that appear on pointing at a pixel of the biplot."""
        self.page.mouse.move(*self.on_screen(pixel))
        return self.texts("#tip:not([hidden]) div")

    def text(self, selector="body"):
        return " ".join(self.page.inner_text(selector).split())

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def boxes(self, selector):
        """The left, top, right and bottom of each match, in pixels."""
        script = "nodes => nodes.map(node => node.getBoundingClientRect().toJSON())"
        return pd.DataFrame(self.page.eval_on_selector_all(selector, script))

    def chart(self, chart):
        """The traces and the layout that plotly was given."""
        return self.page.eval_on_selector(f"#{chart}", "({data, layout}) => [data, layout]")

    def drawing(self, downloaded=False):
        """The biplot's shapes on screen, or those of its SVG download."""
        script = "[DATA.samples.ids, byId('biplot').innerHTML]"
        ids, markup = self.page.evaluate(script)
        return Drawing(self.image("biplot", "svg") if downloaded else f"<all>{markup}</all>", ids)

    def download(self, selector):
        with self.page.expect_download(timeout=120_000) as started:
            self.page.click(selector)
        return Path(started.value.path()).read_bytes()

    def image(self, chart, kind):
        return self.download(f"[data-save-chart={chart}][data-format={kind}]")

    def table(self, table, **options):
        """A table as its TSV download has it."""
        content = self.download(f"[data-save-table={table}]")
        return pd.read_csv(io.BytesIO(content), sep="\t", **options)


@contextlib.contextmanager
def chromium(scale=1):
    from playwright.sync_api import sync_playwright

    need(shutil.which("chromium"), "chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        yield Report(browser.new_page(offline=True, device_scale_factor=scale, has_touch=True))
        browser.close()


@pytest.fixture(scope="session")
def tab():
    with chromium() as report:
        yield report


@pytest.fixture
def show(tab, tmp_path_factory):
    """Open, in the one tab, a Visualization or what a function of the reports package writes."""

    def show(source, *arguments, width=1280, **options):
        # Always the same address, so that the browser compiles plotly.js only once.
        folder = tmp_path_factory.getbasetemp() / "report"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        if callable(source):
            source(str(folder), *arguments, **options)
        else:
            source.export_data(str(folder))
        return tab.open(folder, width)

    tab.problems.clear()
    yield show
    assert tab.problems == []

"""Drives the reports in headless Chromium, offline, as a reader would."""

import contextlib
import io
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import need

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--enable-unsafe-swiftshader",  # WebGL without a graphics card
]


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

    def open(self, folder, width=1300):
        self.home = Path(folder).resolve().as_uri()
        self.page.set_viewport_size({"width": width, "height": 1000})
        self.page.goto(f"{self.home}/index.html")
        self.page.wait_for_function("!document.querySelector('[role=figure]:empty')")
        self.settle()
        return self

    def settle(self):
        self.page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")

    def choose(self, **labels):
        """Pick an entry from each menu; an underscore stands for a hyphen in its id."""
        for menu, label in labels.items():
            self.page.select_option(f"#{menu.replace('_', '-')}", label=label)
        self.settle()

    def show_features(self, count):
        self.page.fill("#count", str(count))
        self.page.press("#count", "Enter")
        self.settle()

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up()
        self.settle()

    def text(self, selector="body"):
        return " ".join(self.page.inner_text(selector).split())

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def boxes(self, selector):
        """The left, top, right and bottom of each match, in pixels."""
        script = "nodes => nodes.map(node => node.getBoundingClientRect().toJSON())"
        return pd.DataFrame(self.page.eval_on_selector_all(selector, script))

    def chart(self, chart="biplot"):
        """The traces and the layout that plotly was given."""
        return self.page.eval_on_selector(f"#{chart}", "({data, layout}) => [data, layout]")

    def samples(self):
        """The place and the look of each sample on the biplot."""
        return pd.concat(
            pd.DataFrame(
                {
                    **{key: trace[key] for key in ("x", "y")},
                    **{key: trace["marker"][key] for key in ("color", "symbol")},
                    "outline": trace["marker"]["line"]["color"],
                },
                index=[re.match("<b>(.*?)</b>", text)[1] for text in trace["hovertext"]],
            )
            for trace in self.chart()[0]
            if "hovertext" in trace
        )

    def lines(self, name):
        """The points of each line of one of the biplot's shapes."""
        paths = "".join(s["path"] for s in self.chart()[1]["shapes"] if s.get("name") == name)
        return [
            np.array([point.split(",") for point in line.rstrip("Z").split("L")], dtype=float)
            for line in paths.split("M")[1:]
        ]

    def arrow_scale(self):
        """What one unit of the bottom axis reads on the top one."""
        layout = self.chart()[1]
        return np.ptp(layout["xaxis2"]["range"]) / np.ptp(layout["xaxis"]["range"])

    def arrow_tips(self):
        return np.array([head[0] for head in self.lines("heads")]) * self.arrow_scale()

    def arrows(self):
        """Each feature's arrow, by its label, as read from the top and right axes."""
        labels = [a["text"] for a in self.chart()[1]["annotations"] if "feature" in a["name"]]
        return pd.DataFrame(self.arrow_tips(), labels, ["x", "y"])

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
        yield Report(browser.new_page(offline=True, device_scale_factor=scale))
        browser.close()


@pytest.fixture(scope="session")
def tab():
    with chromium() as report:
        yield report


@pytest.fixture
def show(tab, tmp_path_factory):
    """Open, in the one tab, a Visualization or what a function of the reports package writes."""

    def show(source, *arguments, width=1300, **options):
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

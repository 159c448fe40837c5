"""Drives the reports in headless Chromium, offline, as a reader would."""

import contextlib
import io
import shutil
from pathlib import Path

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
HOSTILE = ["</script><b>x", "=1+1"]


class Report:
    """An open page. `problems` collects console errors and requests for anything but its files."""

    def __init__(self, page, folder):
        self.page, self.problems = page, []
        home = Path(folder).resolve().as_uri()
        page.on("pageerror", lambda error: self.problems.append(error.stack))
        page.on("console", lambda line: line.type == "error" and self.problems.append(line.text))
        page.on(
            "request",
            lambda request: (
                request.url.startswith((home, "blob:", "data:"))
                or self.problems.append(request.url)
            ),
        )
        page.goto(f"{home}/index.html")
        self.settle()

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
def chromium():
    """Yields a function that opens a report's folder."""
    from playwright.sync_api import sync_playwright

    need(shutil.which("chromium"), "chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)

        def open_report(folder, width=1300, scale=1):
            viewport = {"width": width, "height": 1000}
            page = browser.new_page(offline=True, viewport=viewport, device_scale_factor=scale)
            return Report(page, folder)

        yield open_report
        browser.close()


@pytest.fixture(scope="module")
def open_report():
    with chromium() as opener:
        yield opener


@pytest.fixture
def show(open_report, tmp_path_factory):
    """Open what a function of the reports package writes, or a Visualization."""
    reports = []

    def show(source, *arguments, width=1300, **options):
        folder = tmp_path_factory.mktemp("report")
        if callable(source):
            source(str(folder), *arguments, **options)
        else:
            source.export_data(str(folder))
        reports.append(open_report(folder, width))
        return reports[-1]

    yield show
    for report in reports:
        report.page.close()
        assert report.problems == []

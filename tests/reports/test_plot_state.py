"""The screen, the legend and the downloads agree, whatever the reader does."""

import base64
import io
import json
import re
import shutil
import subprocess
import threading
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

import numpy as np
import pandas as pd
import pytest
from drawing import Drawing
from PIL import Image
from scipy.ndimage import uniform_filter
from support import need

import q2_duality as api
from q2_duality.core.layout import palette
from q2_duality.reports.plot import write_plot
from q2_duality.simulation import simulate_study

pytest_plugins = ["browser"]
pytestmark = pytest.mark.slow

STEPS = 8
RASTERISE = """async (drawing) => {
  const image = new Image();
  image.src = `data:image/svg+xml,${encodeURIComponent(drawing)}`;
  await image.decode();
  const canvas = new OffscreenCanvas(image.width, image.height);
  canvas.getContext("2d").drawImage(image, 0, 0);
  const reader = new FileReader();
  reader.readAsDataURL(await canvas.convertToBlob());
  return new Promise((done) => (reader.onload = () => done(reader.result.split(",")[1])));
}"""
OFFERED = """menus => menus.filter((menu) => !menu.disabled).map((menu) =>
  [menu.id, [...menu.options].filter((o) => !o.disabled && !o.selected).map((o) => o.text)])"""


def untidy_page(samples):
    """A model, its placement, and metadata with blanks in few levels, many levels and numbers."""
    study, rng = simulate_study(samples // 2), np.random.default_rng(0)
    model = api.pca(study.table, "hellinger")
    new = simulate_study(6, 1, "N")
    placement = model.project(new.frame)
    placement.loc[["N01", "N02", "N03"], "outlier"] = "yes"
    metadata = pd.concat([study.metadata, new.metadata])[["diet", "age"]]
    metadata["plate"] = rng.choice([f"plate {i}" for i in range(14)], len(metadata))
    metadata["cage"] = rng.choice([f"cage {i}" for i in range(25)], len(metadata))
    metadata["run"] = rng.integers(1, 4, len(metadata))
    metadata = metadata.mask(rng.random(metadata.shape) < 0.1)
    metadata["side"] = rng.choice(["left", "right"], len(metadata))
    return model, metadata, study.taxonomy, None, placement


def members_of(entry, legend, metadata, placement):
    """Whether each sample belongs to a row of the legend."""
    name = re.sub(r" \([\d,]+\)$", "", entry["name"])
    if entry["key"] == "Samples":
        placed = placement["sample_role"] != "reference"
        return {"Reference": ~placed, "Placed": placed, "Flagged": placement["outlier"] == "yes"}[
            name
        ]
    values = metadata[entry["key"]].reindex(placement.index)
    if name == "No value":
        return values.isna()
    names = values.dropna().map(lambda x: f"{x:g}" if isinstance(x, float) else x)
    # The rarer levels share the last entry, whatever it is called.
    own = legend[legend["part"] == entry["part"]]
    common = own["name"][own["colour"] != palette.OTHER_COLOUR]
    wanted = ~names.isin(common) if entry["colour"] == palette.OTHER_COLOUR else names == name
    return wanted.reindex(placement.index, fill_value=False)


def assert_legend_tells_the_truth(drawing, legend, menus, metadata, placement):
    dots = drawing.dots()
    for _, entry in legend.iterrows():
        own = dots[members_of(entry, legend, metadata, placement)[dots.index]]
        assert entry["shown"] == (len(own) > 0)
        if entry["shown"] and (count := re.search(r"\(([\d,]+)\)$", entry["name"])):
            assert count[1] == f"{len(own):,}"
        for look in ("colour", "symbol"):
            if entry["key"] == menus[look] and (look == "symbol" or entry["part"] == 1):
                assert (own[look] == entry[look]).all()


def toggle_any(report, rng, *inputs):
    """Click an entry. Its samples go or some return, and no others change."""
    before = report.drawing().legend()
    position, drawn = rng.integers(len(before)), drawn_samples(report)
    report.page.locator("#biplot .entry").nth(position).dispatch_event("click")
    entry, now = before.iloc[position], drawn_samples(report.settle())
    members = members_of(entry, before, *inputs)
    members = set(members.index[members])
    assert now == drawn - members if entry["shown"] else drawn < now <= drawn | members


def drawn_samples(report):
    return set(report.page.evaluate("scene.style.drawn.map((i) => DATA.samples.ids[i])"))


def pixels(png):
    return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"), dtype=float)


def largest_difference(a, b):
    """In the mean colour of any 3 x 3 pixels, as edges are smoothed a little differently."""
    return np.abs(uniform_filter(a - b, (3, 3, 1))).max()


@pytest.mark.parametrize(("samples", "seed"), [(60, 0), (3100, 1)], ids=["svg", "webgl"])
@pytest.mark.filterwarnings("ignore::q2_duality.DualityWarning")
def test_pixels_download_and_legend_agree_after_any_changes(show, samples, seed):
    inputs, rng = untidy_page(samples), np.random.default_rng(seed)
    _, metadata, _, _, placement = inputs
    report = show(write_plot, *inputs).choose(colour="cage")
    assert report.page.locator("#biplot canvas").count() == (samples > 3000)
    for step in range(STEPS):
        drawn = drawn_samples(report)
        for wanted in (["colour", "symbol"][step % 2], None):
            offered = dict(report.page.eval_on_selector_all("#controls select", OFFERED))
            offered["axis-x"] = [label for label in offered["axis-x"] if label not in metadata]
            offered["facet"] = [x for x in offered.get("facet", ()) if x in ("None", "side")]
            menu = wanted or rng.choice([menu for menu in offered if offered[menu]])
            if rng.random() < 0.6:
                report.choose(**{menu: rng.choice(offered[menu])})
        assert drawn_samples(report) == drawn
        for _ in range(2 * (report.page.locator("#biplot .entry").count() > 0)):
            toggle_any(report, rng, metadata, placement)
        if len(drawn_samples(report)) < samples / 10:
            report.page.locator("#show-all").dispatch_event("click")
            report.settle()

        legend, menus = report.drawing().legend(), report.menus()
        assert None not in menus.values()
        saved = report.image("biplot", "svg")
        drawing = Drawing(saved, list(placement.index))
        assert drawing.legend().equals(legend[legend["shown"]].reset_index(drop=True))
        dots = drawing.dots()
        assert set(dots.index) == drawn_samples(report)
        assert_legend_tells_the_truth(drawing, legend, menus, metadata, placement)
        assert len(drawing.find("flag")) == (placement["outlier"][dots.index] == "yes").sum()

        plot = np.s_[:, : int(drawing.origin("legend")[0]) - 2]
        report.page.evaluate("scrollTo(0, 0)")
        corner = report.on_screen((0, 0)).round()
        size = {name: int(drawing.root.get(name)) for name in ("width", "height")}
        screen = pixels(report.page.screenshot(clip=dict(zip("xy", corner)) | size, full_page=True))
        download = pixels(base64.b64decode(report.page.evaluate(RASTERISE, saved.decode())))
        assert largest_difference(screen[plot], download[plot]) < 30

    # Letters are shaped differently at four times the size, so the PNG is read at the samples.
    png = Image.open(io.BytesIO(report.image("biplot", "png"))).convert("RGB").reduce(4)
    at = tuple(dots[["down", "across"]].to_numpy(int).T)
    assert np.median(np.abs(np.asarray(png)[at] - download[at])) < 10
    assert np.median(255 - download[at]) > 30


def test_choices_outlive_a_reload_and_a_visit_elsewhere(show, study):
    model = api.pca(study.table, "hellinger", number_of_dimensions=12)
    report = show(write_plot, model, study.metadata, study.taxonomy)
    report.choose(colour="visit", axis_y="Axis 3", level="Family", count=3).toggle("first")
    menus, drawn = report.menus(), report.page.inner_html("#biplot")
    report.page.reload()
    assert (report.settle().menus(), report.page.inner_html("#biplot")) == (menus, drawn)
    report.page.goto(f"{report.home}/page.css")
    report.page.go_back()
    assert (report.settle().menus(), report.page.inner_html("#biplot")) == (menus, drawn)

    # As in q2view, whose frame forgets its address.
    viewer = Path(url2pathname(urlparse(report.home).path), "viewer.html")
    viewer.write_text('<iframe src="index.html" width="1240" height="700"></iframe>')
    report.page.goto(viewer.as_uri())
    framed = report.page.frame_locator("iframe")
    framed.locator("#colour").select_option(label="visit")
    framed.get_by_role("checkbox", name="first").click()
    report.page.reload()
    framed.get_by_role("checkbox", name="first", checked=False).wait_for()
    assert len(framed.locator("[data-sample]").all()) == 30
    with report.page.expect_download() as download:
        framed.locator("[data-save-chart=biplot][data-format=svg]").click()
    assert download.value.suggested_filename == "biplot.svg"
    framed.locator("#start-over").click()
    report.page.reload()
    framed.get_by_role("checkbox", name="vegan", checked=True).wait_for()

    report.open(viewer.parent)
    assert report.texts("#axis-z option")[-1] == "Axis 10"
    assert report.texts("#count option")[-1] == "25"
    assert report.choose(axis_x="Axis 11").menus()["axis-z"] == "Axes 1–10 only"


FIREFOX_SETTINGS = {
    "browser.dom.window.dump.enabled": True,
    "app.normandy.enabled": False,
    "app.update.disabledForTesting": True,
    "browser.newtabpage.enabled": False,
    "browser.newtab.preload": False,
    "browser.region.update.enabled": False,
    "browser.safebrowsing.malware.enabled": False,
    "browser.safebrowsing.phishing.enabled": False,
    "browser.startup.homepage_override.mstone": "ignore",
    "datareporting.healthreport.uploadEnabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "datareporting.usage.uploadEnabled": False,
    "dom.push.connection.enabled": False,
    "extensions.getAddons.cache.enabled": False,
    "extensions.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.dns.disabled": True,
    "toolkit.telemetry.enabled": False,
    "toolkit.telemetry.unified": False,
}
# Playwright cannot drive a stock Firefox, so the page drives itself and prints the outcome.
SELF_DRIVING = """<script>
const say = (outcome) => dump(`OUTCOME ${JSON.stringify(outcome)}\\n`);
addEventListener("error", ({ message }) => say({ error: message }));
addEventListener("unhandledrejection", ({ reason }) => say({ error: String(reason) }));
addEventListener("load", async () => {
  const drawn = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  await drawn();
  Object.assign(byId("outline"), { selectedIndex: 1 }).dispatchEvent(new Event("change"));
  document.querySelector(".entry").dispatchEvent(new Event("click", { bubbles: true }));
  await drawn();
  const saved = {};
  save = (name, content) => (saved[name] = content.size ?? content);
  for (const format of ["svg", "png"]) await saveChart("biplot", format);
  say({ screen: byId("biplot").firstChild.innerHTML, ...saved });
});
</script>"""


def test_firefox_draws_changes_and_saves_the_plot(study, tmp_path):
    need(shutil.which("firefox-esr"), "firefox-esr on the PATH")
    model = api.pca(study.table, "hellinger")
    page = api.report(model, tmp_path / "page", study.metadata, study.taxonomy, study.table)
    page.write_text(
        page.read_text().replace("<head>", f"<head><meta charset='utf-8'>{SELF_DRIVING}")
    )
    settings = [
        f"user_pref({json.dumps(k)}, {json.dumps(v)});" for k, v in FIREFOX_SETTINGS.items()
    ]
    (tmp_path / "user.js").write_text("\n".join(settings))
    command = ["firefox-esr", "--headless", "--offline", "--no-remote", "--profile", tmp_path]
    with subprocess.Popen([*command, page.as_uri()], stdout=subprocess.PIPE, text=True) as firefox:
        watchdog = threading.Timer(120, firefox.kill)
        watchdog.start()
        line = next((line for line in firefox.stdout if line.startswith("OUTCOME")), None)
        watchdog.cancel()
        firefox.terminate()
    assert line, "Firefox ended before the page had drawn"
    outcome = json.loads(line.removeprefix("OUTCOME"))
    assert "error" not in outcome, outcome

    shown = study.metadata.index[study.metadata["diet"] != "omnivore"]
    for markup in (outcome["screen"], outcome["biplot.svg"]):
        drawing = Drawing(markup, list(model.samples.index))
        np.testing.assert_allclose(
            drawing.samples().loc[shown], model.samples.loc[shown].iloc[:, :2], atol=1e-4
        )
        assert (len(drawing.dots()), len(drawing.find("outline")), len(drawing.texts("label"))) == (
            len(shown),
            2,
            5,
        )
    assert outcome["biplot.png"] > 50_000

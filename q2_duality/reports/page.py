"""The frame that every report shares, and the form that data take in a page."""

import json
import math
import shutil
import zlib
from collections.abc import Mapping
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..core.layout import palette

ASSETS = Path(__file__).parent / "assets"
_SHARED_SCRIPTS = ("format.js", "downloads.js", "charts.js", "tables.js")


def write_page(
    output_dir: str | Path,
    template: str,
    scripts: tuple[str, ...],
    data: Mapping[str, object],
    **context: Any,
) -> None:
    """Write index.html from `template` and `context`; its `scripts` find `data` as DATA."""
    import jinja2

    folder = Path(output_dir)
    folder.mkdir(parents=True, exist_ok=True)
    scripts = (*_SHARED_SCRIPTS, *scripts)
    for name in (*(sheet.name for sheet in ASSETS.glob("*.css")), *scripts):
        shutil.copyfile(ASSETS / name, folder / name)
    plotly = files("plotly") / "package_data" / "plotly.min.js"
    (folder / plotly.name).write_bytes(plotly.read_bytes())
    text = json.dumps(data, default=_as_list, allow_nan=False, separators=(",", ":"))
    # A script, as a page on disk cannot fetch; and JSON, which is read faster than a literal.
    (folder / "data.js").write_text(f"const DATA = JSON.parse({json.dumps(text)});\n")
    look = {name: value for name, value in vars(palette).items() if name.isupper()}
    constants = f"const LOOK = {json.dumps(look)};\nconst STAMP = {zlib.crc32(text.encode())};\n"
    (folder / "constants.js").write_text(constants)
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template(template).render(
        scripts=(plotly.name, "data.js", "constants.js", *scripts), **context
    )
    (folder / "index.html").write_text(page, encoding="utf-8")


def _as_list(values: np.ndarray | pd.Series | pd.Index) -> list:
    """Numbers keep six digits, and blanks become null."""
    if values.ndim > 1:
        return list(values)
    if values.dtype.kind == "f":
        return [float(f"{x:.6g}") if math.isfinite(x) else None for x in values.tolist()]
    if values.dtype.kind in "iu":
        return values.tolist()
    return [None if x != x else x for x in values.tolist()]

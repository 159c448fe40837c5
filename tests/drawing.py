"""Reads the biplot's SVG as a reader would: places by the ticks, and meanings by the legend."""

import functools
import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd


def _points(text):
    return np.array(re.findall(r"(-?[\d.e+]+),(-?[\d.e+]+)", text), dtype=float).reshape(-1, 2)


class Drawing:
    """Pixels run from the figure's top left corner."""

    def __init__(self, markup, ids):
        markup = markup.replace("&nbsp;", "\u00a0") if isinstance(markup, str) else markup
        self.root, self.ids, self._origins = ElementTree.fromstring(markup), ids, {}
        self._locate(self.root, np.zeros(2))

    def _locate(self, node, origin):
        if shift := re.match(r"translate\((.*?),(.*?)\)", node.get("transform", "")):
            origin = origin + np.array(shift.groups(), dtype=float)
        self._origins[node] = origin
        for child in node:
            self._locate(child, origin)

    def find(self, *classes, within=None):
        """The elements of the last class inside those of the ones before."""
        found = [self.root if within is None else within]
        for name in classes:
            found = [n for top in found for n in top.iter() if name in n.get("class", "").split()]
        return found

    def origin(self, name):
        return self._origins[self.find(name)[0]]

    def texts(self, *classes):
        return ["".join(node.itertext()).replace("\u00a0", " ") for node in self.find(*classes)]

    def pixel_lines(self, *classes, within=None):
        return [
            _points(line) + self._origins[node]
            for node in self.find(*classes, within=within)
            for line in node.get("d").split("M")[1:]
        ]

    def ruler(self, side):
        """(slope, intercept) from pixels to the values of one side's ticks, in the first panel."""
        numbers, ruler = next(
            (n, r) for r in self.find(side) for n in self.find("numbers", within=r)
        )
        values = [float(node.text.replace("−", "-")) for node in numbers]
        ticks = self.pixel_lines("ticks", within=ruler)
        places = [line[0, int(side in ("left", "right"))] for line in ticks]
        return np.polyfit(places, values, 1)

    def values(self, pixels, sides=("bottom", "left")):
        return np.column_stack([np.polyval(self.ruler(s), x) for s, x in zip(sides, pixels.T)])

    def lines(self, name, sides=("bottom", "left")):
        return [self.values(line, sides) for line in self.pixel_lines(name)]

    def symbols(self, name):
        """Where each symbol of a class lies, on the axes."""
        return self.values(np.array([self._origins[n] for n in self.find(name)]).reshape(-1, 2))

    def dots(self):
        """Each sample's pixel and look, by id, from the back to the front."""
        nodes = [node for group in self.find("samples") for node in group]
        rows = [
            (*self._origins[n], n.get("fill"), _shape(n.get("d")), n.get("stroke")) for n in nodes
        ]
        ids = [self.ids[int(node.get("data-sample"))] for node in nodes]
        return pd.DataFrame(rows, ids, ["across", "down", "colour", "symbol", "edge"])

    def samples(self):
        """Each sample's place on the axes, by id."""
        dots = self.dots()
        return pd.DataFrame(self.values(dots[["across", "down"]].to_numpy()), dots.index, [*"xy"])

    def arrows(self):
        """Each arrow's tip by its label, as read from the top and right."""
        tips = [head[0] for head in self.lines("heads", ("top", "right"))]
        return pd.DataFrame(tips, self.texts("of-arrow"), [*"xy"])

    def legend(self):
        """Each entry's key, by number and title; its name and look; and whether it is shown."""
        rows, part = [], 0
        for node in self.find("legend")[0].iter():
            if node.get("class") == "key":
                title, part = "".join(node.itertext()), part + 1
            elif node.get("class") == "entry":
                shown, swatch = node.get("aria-checked") == "true", node[1]
                name = "".join(node.itertext())
                rows.append((part, title, name, swatch.get("fill"), _shape(swatch.get("d")), shown))
        return pd.DataFrame(rows, columns=["part", "key", "name", "colour", "symbol", "shown"])


@functools.cache
def _shape(path):
    """The same text for a symbol of any size."""
    corners = _points(path) @ [1, 1j]
    lengths = 7 * np.abs(corners) / np.abs(corners).max()
    return str(np.r_[np.angle(corners, deg=True) % 360, lengths].round().astype(int).tolist())

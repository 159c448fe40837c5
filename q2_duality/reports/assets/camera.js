// From the axes shown to the page. Three axes are projected here, not by WebGL, so that a 3-D
// view has the same labels and the same vector download as a flat one.
"use strict";

const dot = (a, b) => a.reduce((sum, value, i) => sum + value * b[i], 0);

/** Rows that take a point on the axes shown to [right, up, towards the reader]. */
function cameraRows(dimensions, { azimuth, elevation }) {
  if (dimensions < 3)
    return [
      [1, 0],
      [0, 1],
      [0, 0],
    ].map((row) => row.slice(0, dimensions));
  const [sinA, cosA] = [Math.sin(azimuth), Math.cos(azimuth)];
  const [sinE, cosE] = [Math.sin(elevation), Math.cos(elevation)];
  return [
    [cosA, 0, -sinA],
    [-sinE * sinA, cosE, -sinE * cosA],
    [cosE * sinA, sinE, cosE * cosA],
  ];
}

/** Every sample through the camera, from one array of coordinates per axis shown. */
function projectSamples(rows, columns) {
  const [x, y, depth] = rows.map((row) => {
    const sum = new Float64Array(columns[0].length);
    row.forEach((weight, k) => columns[k].forEach((value, i) => (sum[i] += weight * value)));
    return sum;
  });
  return { x, y, depth };
}

/** [least, greatest] of the values and zero; blanks count as zero. */
function extent(values) {
  let [low, high] = [0, 0];
  for (const value of values) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return [low, high];
}

function padded([low, high], margin) {
  return [low - margin, high + margin];
}

const span = ([low, high]) => high - low;
const middle = ([low, high]) => (low + high) / 2;

/** The ranges across and up the page that hold the box `limits`, however far it is turned. */
function turningRanges(limits, rows, { elevation }) {
  const across = Math.hypot(span(limits[0]), span(limits[2])) / 2;
  const up = (span(limits[1]) / 2) * Math.cos(elevation) + across * Math.abs(Math.sin(elevation));
  const [x, y] = rows.map((row) => dot(row, limits.map(middle)));
  return [padded([x, x], across), padded([y, y], up)];
}

/** A plot area of `width` x `height` pixels that shows `ranges`, with one scale on both. */
class Frame {
  constructor(ranges, width, height) {
    Object.assign(this, { width, height });
    this.unit = Math.max(span(ranges[0]) / width, span(ranges[1]) / height);
    this.ranges = [width, height].map((pixels, k) => {
      const centre = middle(ranges[k]);
      return padded([centre, centre], (this.unit * pixels) / 2);
    });
  }

  toPixels(point) {
    return this.ranges.map(([low], k) => (point[k] - low) / this.unit);
  }

  holds([x, y]) {
    return x >= 0 && x <= this.width && y >= 0 && y <= this.height;
  }

  fromPixels(pixels) {
    return this.ranges.map(([low], k) => low + pixels[k] * this.unit);
  }

  /** One plotly shape of many `lines`, each a list of points in pixels. */
  shape(lines, style) {
    const end = style.fillcolor ? "Z" : "";
    const path = lines.map((line) => `M${line.map((p) => this.fromPixels(p)).join("L")}${end}`);
    return { type: "path", path: path.join(""), visible: lines.length > 0, ...style };
  }

  /** A plotly annotation centred on a point in pixels. */
  text([x, y], text, style = {}) {
    const place = { xref: "paper", yref: "paper", x: x / this.width, y: y / this.height };
    return {
      ...place,
      text,
      xanchor: "center",
      yanchor: "middle",
      showarrow: false,
      borderpad: 0,
      borderwidth: 0,
      ...style,
    };
  }
}

/** Round numbers within `range`, about `wanted` apart. */
function roundTicks([low, high], wanted) {
  const power = 10 ** Math.floor(Math.log10(wanted));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= wanted);
  const first = Math.ceil(low / step);
  const count = Math.floor(high / step) - first + 1;
  return Array.from({ length: count }, (_, i) => Number(((first + i) * step).toPrecision(6)));
}

/** The three far walls of the box `limits`, with their grid, ticks and `titles`. */
function boxWalls(limits, titles, rows, frame) {
  const pixels = (point) => frame.toPixels(rows.map((row) => dot(row, point)));
  const far = limits.map((range, k) => range[rows[2][k] > 0 ? 0 : 1]);
  const near = limits.map((range, k) => range[rows[2][k] > 0 ? 1 : 0]);
  const centre = pixels(limits.map(middle));
  const [grid, edges, annotations] = [[], [], []];

  limits.forEach((range, k) => {
    const others = [0, 1, 2].filter((other) => other !== k);
    const at = (value, other) =>
      pixels(far.map((x, j) => (j === k ? value : j === other ? near[j] : x)));
    const across = (value) => [at(value, others[0]), at(value), at(value, others[1])];
    edges.push(
      ...range.map(across),
      range.map((value) => at(value)),
    );

    // Ticks go along the lower or the left of the two outer edges that run this way.
    const lowness = (other) => at(middle(range), other)[k === 1 ? 0 : 1];
    const side = lowness(others[0]) < lowness(others[1]) ? others[0] : others[1];
    const [from, to] = range.map((value) => at(value, side));
    const length = Math.hypot(to[0] - from[0], to[1] - from[1]);
    if (length < 60) return;
    let normal = [(from[1] - to[1]) / length, (to[0] - from[0]) / length];
    if (dot(normal, from) < dot(normal, centre)) normal = normal.map((x) => -x);
    const beside = (value, gap) => at(value, side).map((x, j) => x + gap * normal[j]);

    const inner = padded(range, (-14 * span(range)) / length);
    for (const tick of roundTicks(inner, (45 * span(range)) / length)) {
      grid.push(across(tick));
      annotations.push(
        frame.text(beside(tick, 18), withMinus(String(tick)), { font: { size: 11 } }),
      );
    }
    const slope = (Math.atan((to[1] - from[1]) / (to[0] - from[0])) * 180) / Math.PI;
    const style = { textangle: k === 1 ? -90 : -slope, font: { size: 13 } };
    annotations.push(frame.text(beside(middle(range), 46), titles[k], style));
  });

  const wall = (lines, color) => frame.shape(lines, { layer: "below", line: { color, width: 1 } });
  return { shapes: [wall(grid, "#e6e9ed"), wall(edges, "#8b95a1")], annotations };
}

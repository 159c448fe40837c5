// From the axes shown to the page. Three axes are projected here, so that a 3-D view has the same
// labels and the same vector download as a flat one.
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

/** [least, greatest] of the values that are not blank; [0, 0] if there are none. */
function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value === null) continue;
    if (value < low) low = value;
    if (value > high) high = value;
  }
  return low <= high ? [low, high] : [0, 0];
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

/** A plot area that shows `ranges` through the camera's `rows`. Pixels run from its top left. */
class Frame {
  constructor(ranges, rows, { width, height, equalScales }) {
    Object.assign(this, { rows, width, height, equalScales });
    this.units = [span(ranges[0]) / width, span(ranges[1]) / height];
    if (equalScales) this.units.fill(Math.max(...this.units));
    this.ranges = [width, height].map((pixels, k) => {
      const centre = middle(ranges[k]);
      return padded([centre, centre], (this.units[k] * pixels) / 2);
    });
  }

  across(value) {
    return (value - this.ranges[0][0]) / this.units[0];
  }

  down(value) {
    return (this.ranges[1][1] - value) / this.units[1];
  }

  toPixels(point) {
    return [this.across(dot(this.rows[0], point)), this.down(dot(this.rows[1], point))];
  }

  fromPixels([x, y]) {
    return [this.ranges[0][0] + x * this.units[0], this.ranges[1][1] - y * this.units[1]];
  }

  /** Every sample, from one array for each direction shown. */
  project(columns) {
    const [x, y, depth] = this.rows.map((row) => {
      const sum = new Float64Array(columns[0].length);
      row.forEach((weight, k) => columns[k].forEach((value, i) => (sum[i] += weight * value)));
      return sum;
    });
    return {
      x: x.map((value) => this.across(value)),
      y: y.map((value) => this.down(value)),
      depth,
    };
  }

  holds(x, y) {
    return x >= 0 && x <= this.width && y >= 0 && y <= this.height;
  }
}

/** The last point of a line that lies between (0, 0) and (`width`, `height`), or null. */
function lastWithin(from, to, { width, height }) {
  let [enters, leaves] = [0, 1];
  [width, height].forEach((size, k) => {
    const [start, end] = [0, size].map((edge) => (edge - from[k]) / (to[k] - from[k]));
    [enters, leaves] = [
      Math.max(enters, Math.min(start, end)),
      Math.min(leaves, Math.max(start, end)),
    ];
  });
  return enters <= leaves ? from.map((x, k) => x + leaves * (to[k] - x)) : null;
}

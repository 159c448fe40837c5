// A smooth curve through a group's samples, and its band. core/layout/trends.py has the method
// and gives the constants; the page cannot hold a curve for every column, group and taxon.
"use strict";

const outer = (row) => row.map((a) => row.map((b) => a * b));
const zeros = (size) => Array(size).fill(0);

function addTo(sums, values, factor = 1) {
  values.forEach((value, k) => (sums[k] += factor * value));
}

/** The `solution` of equations with a positive definite matrix, and its `determinant`. */
function solved(matrix, right) {
  const rows = matrix.map((row, k) => [...row, right[k]]);
  let determinant = 1;
  rows.forEach((pivot, k) => {
    determinant *= pivot[k];
    for (const row of rows) if (row !== pivot) addTo(row, pivot, -row[k] / pivot[k]);
  });
  return { solution: rows.map((row, k) => row.at(-1) / row[k]), determinant };
}

function splineBasis(x, knots) {
  const cube = (knot) => Math.max(x - knot, 0) ** 3;
  const last = knots.at(-1);
  const differences = knots.slice(0, -1).map((knot) => (cube(knot) - cube(last)) / (last - knot));
  return [1, x, ...differences.slice(0, -1).map((value) => value - differences.at(-1))];
}

/** X'X and X'y over `rows`. */
function normalEquations(X, y, rows) {
  const [matrix, right] = [X[0].map(() => zeros(X[0].length)), zeros(X[0].length)];
  for (const i of rows) {
    matrix.forEach((sums, k) => addTo(sums, X[i], X[i][k]));
    addTo(right, X[i], y[i]);
  }
  return { matrix, right };
}

/** The covariance of the coefficients from leaving out each subject, and the `count` of those. */
function jackknife(X, residuals, subjects, whole) {
  const { fewest, singular } = DATA.rules.trend;
  const members = collected([...X.keys()], (i) => (subjects[i] < 0 ? -1 - i : subjects[i]));
  const [count, covariance] = [members.size, whole.matrix.map((row) => zeros(row.length))];
  if (count < fewest) return null;
  for (const rows of members.values()) {
    const { matrix, right } = normalEquations(X, residuals, rows);
    const rest = whole.matrix.map((row, j) => row.map((value, k) => value - matrix[j][k]));
    const { solution, determinant } = solved(rest, right);
    if (!(determinant >= singular * whole.determinant)) return null;
    outer(solution).forEach((row, k) => addTo(covariance[k], row, (count - 1) / count));
  }
  return { covariance, count };
}

/** The `curve` and the outline of its `band`, as points; or null. No `subjects`, no band. */
function trendOf(x, y, subjects) {
  const { fewest, steps, t } = DATA.rules.trend;
  const range = extent(x);
  if (x.length < fewest || !span(range)) return null;
  const along = x.map((value) => (value - range[0]) / span(range));
  const sorted = Float64Array.from(along).sort();
  const quantiles = DATA.rules.trend.knots.find(([least]) => x.length >= least)?.[1] ?? [];
  const knots = [...new Set(quantiles.map((p) => sorted[Math.ceil(p * x.length) - 1]))];
  const X = along.map((value) => splineBasis(value, knots));
  const { matrix, right } = normalEquations(X, y, X.keys());
  const { solution, determinant } = solved(matrix, right);
  const residuals = X.map((row, i) => y[i] - dot(row, solution));
  const spread = subjects && jackknife(X, residuals, subjects, { matrix, determinant });

  const floor = extent(y)[0] >= 0 ? 0 : -Infinity;
  const line = (side) =>
    Array.from({ length: steps + 1 }, (_, step) => {
      const row = splineBasis(step / steps, knots);
      const variance =
        side &&
        dot(
          row,
          spread.covariance.map((each) => dot(each, row)),
        );
      const reach =
        side && t[Math.min(spread.count - 1, t.length) - 1] * Math.sqrt(Math.max(variance, 0));
      const value = Math.max(dot(row, solution) + side * reach, floor);
      return [range[0] + (span(range) * step) / steps, value];
    });
  return { curve: line(0), band: spread ? [...line(-1), ...line(1).reverse()] : [] };
}

/** The column of subjects that bands allow for: the model's, or else the reader's. */
function subjectOf({ pathBy }) {
  return DATA.subject ?? pathBy;
}

/** Those of `groups` that have a trend of `y` against `x`, each with its `curve` and `band`. */
function groupTrends(groups, x, y, choices) {
  const subject = subjectOf(choices);
  const codes = subject === null ? EVERY_SAMPLE : columnNamed(subject)?.codes;
  return groups.flatMap((group) => {
    const own = (values) => group.samples.map((i) => values[i]);
    const trend = trendOf(own(x), own(y), choices.trend === "band" && codes && own(codes));
    return trend ? { ...group, ...trend } : [];
  });
}

function trendNotes(trends, choices) {
  const { line, independent, allowing, unknown, lacking } = DATA.rules.trend.words;
  const subject = subjectOf(choices);
  if (!trends.length) return [];
  if (choices.trend !== "band") return [line];
  if (subject !== null && !columnNamed(subject)) return [unknown.split("{}").join(subject)];
  const note = subject === null ? independent : allowing.split("{}").join(subject);
  return trends.every(({ band }) => band.length) ? [note] : [note, lacking];
}

function drawBands(trends, frame) {
  return trends.map(({ band, colour }) => {
    const outline = band.map((point) => frame.toPixels(point));
    return outline.length > 0 && polygons("band", [outline], colour, { "fill-opacity": 0.2 });
  });
}

function drawTrends(trends, frame) {
  const lines = trends.map(({ curve }) => curve.map((point) => frame.toPixels(point)));
  return [
    strokes("trend-edges", lines, "white", 4.5, { opacity: 0.8 }),
    ...trends.map(({ colour }, k) => strokes("trend", [lines[k]], colour, 2.5)),
  ];
}

// What is drawn over the samples: features, metadata vectors and centroids.
// A mark is {kind, name, hover, at}, where `at` is a point on the axes shown.
"use strict";

const FEATURE_COLOUR = "#2b3440";
const METADATA_COLOUR = "#a3195b";
const MOST_CENTROIDS = 30;

/** Views are stored with their axes in increasing order. */
const increasing = (axes) => [...axes].sort((a, b) => a - b);
const viewOf = (axes) => DATA.views.indexOf(increasing(axes).join());

/** The leading features; `stretch` multiplies each reported axis. */
function featureMarks({ axes, count, ranking }, stretch) {
  if (!DATA.features) return [];
  const { offered, leading, overall, points } = DATA.features;
  const shown = (values) => values && axes.map((k) => values[k] * stretch[k]);
  return (ranking === "shown" ? leading[viewOf(axes)] : overall).slice(0, count).map((position) => {
    const feature = offered[position];
    const opposed = axes.filter((k) => feature.opposed[k]).map((k) => k + 1);
    const lines = [
      feature.id,
      ...(feature.taxon.match(/([^;]+;?){1,3}/g) ?? []).map((line) => line.trim()),
      `Contribution: ${FORMATS.percent(feature.contribution)}`,
      ...opposed.map((k) => `Its sign opposes its correlation with axis ${k}`),
    ];
    return {
      kind: points ? "point" : "arrow",
      name: feature.name,
      hover: lines.map((line) => plain(shortened(line, 90))).join("<br>"),
      at: shown(feature.at),
      low: shown(feature.low),
      high: shown(feature.high),
      dashed: opposed.length > 0,
      feature: position,
    };
  });
}

/** The vectors and centroids of `overlay`, for samples whose axes are multiplied by `shrink`. */
function metadataMarks({ axes, overlay }, shrink, reach) {
  const view = viewOf(axes);
  const centroid = (name, level, coordinates) => ({
    kind: "centroid",
    name: level,
    hover: plain(`${name}: ${level}`),
    at: axes.map((k) => coordinates[k] * shrink[k]),
  });
  const vector = (name, at) => ({ kind: "vector", name, hover: plain(name), at });

  return overlay.flatMap(({ name, levels, centroids, correlations, directions, r_squared }) => {
    if (levels)
      return levels.slice(0, MOST_CENTROIDS).map((level, i) => centroid(name, level, centroids[i]));
    // A vector points up its slope, which grows as an axis shrinks; its length is the correlation.
    const slopeOn = (k) =>
      correlations
        ? correlations[k] / DATA.axes[k].root
        : directions[view][increasing(axes).indexOf(k)];
    const slope = axes.map((k) => slopeOn(k) / shrink[k]);
    const correlation = correlations
      ? Math.hypot(...axes.map((k) => correlations[k]))
      : Math.sqrt(r_squared[view]);
    const length = (reach * correlation) / (Math.hypot(...slope) || 1);
    return vector(
      name,
      slope.map((value) => value * length),
    );
  });
}

/** Stretch the arrows among `marks` so that the longest is `reach` long; return the factor. */
function scaleArrows(marks, reach) {
  const chosen = marks.filter((mark) => mark.kind === "arrow");
  const longest = Math.max(0, ...chosen.map(({ at }) => Math.hypot(...at)));
  const factor = longest ? reach / longest : 1;
  for (const mark of chosen) {
    for (const key of ["at", "low", "high"]) mark[key] &&= mark[key].map((value) => value * factor);
  }
  return factor;
}

/** Plotly shapes and annotations for `marks`, with labels kept clear of the samples at `points`. */
function drawMarks(marks, rows, frame, points) {
  const pixels = (point) => frame.toPixels(rows.map((row) => dot(row, point)));
  const origin = frame.toPixels([0, 0]);
  const drawn = marks.map((mark) => {
    const [x, y] = pixels(mark.at);
    const bold = mark.feature === undefined;
    const name = shortened(mark.name, 46);
    const angle = Math.atan2(y - origin[1], x - origin[0]);
    const radius = { centroid: 6, point: 3 }[mark.kind] ?? 0;
    return { ...mark, name, x, y, bold, angle, radius, width: textWidth(name, bold) + 4 };
  });
  const of = (kind) => drawn.filter((mark) => mark.kind === kind);
  const shaft = ({ x, y }) => [origin, [x, y]];
  const outline = (corners) => (mark) => corners.map(([dx, dy]) => [mark.x + dx, mark.y + dy]);
  const head = ({ x, y, angle }) => {
    const size = Math.min(9, Math.hypot(x - origin[0], y - origin[1]));
    const barb = (turn) => [x - size * Math.cos(angle + turn), y - size * Math.sin(angle + turn)];
    return [[x, y], barb(0.35), barb(-0.35)];
  };
  const whiskers = ({ at, low, high }) =>
    low
      ? at.map((_, k) => [low, high].map((end) => pixels(at.map((x, j) => (j === k ? end[k] : x)))))
      : [];

  const labelled = drawn.filter(({ x, y }) => frame.holds([x, y]));
  const [x, y] = [points.x, points.y].map((values, k) =>
    values.map((value) => (value - frame.ranges[k][0]) / frame.unit),
  );
  const boxes = placeLabels(
    labelled,
    [...of("arrow"), ...of("vector")].map(shaft),
    { x, y },
    frame,
  );
  const labels = labelled.map((mark, i) => ({ mark, box: boxes[i] })).filter(({ box }) => box);
  const leaders = labels
    .filter(({ box }) => box.gap > 5)
    .map(({ mark, box }) => [[mark.x, mark.y], nearestOn(box, mark)]);

  const stroke = (name, lines, color, width, dash) =>
    frame.shape(lines, { name, line: { color, width, dash } });
  const fill = (name, lines, fillcolor, width = 0) =>
    frame.shape(lines, { name, fillcolor, fillrule: "nonzero", line: { color: "white", width } });
  const shapes = [
    stroke("intervals", drawn.flatMap(whiskers), "rgba(43,52,64,0.3)", 3),
    stroke("leaders", leaders, "#6b7683", 0.7),
    stroke(
      "arrows",
      of("arrow")
        .filter(({ dashed }) => !dashed)
        .map(shaft),
      FEATURE_COLOUR,
      1.2,
    ),
    stroke(
      "opposed",
      of("arrow")
        .filter(({ dashed }) => dashed)
        .map(shaft),
      FEATURE_COLOUR,
      1.2,
      "5px,3px",
    ),
    fill("heads", of("arrow").map(head), FEATURE_COLOUR),
    fill(
      "points",
      of("point").map(
        outline([
          [0, 5],
          [4.5, -3],
          [-4.5, -3],
        ]),
      ),
      FEATURE_COLOUR,
      0.6,
    ),
    stroke("vectors", of("vector").map(shaft), METADATA_COLOUR, 1.8),
    fill("vector heads", of("vector").map(head), METADATA_COLOUR),
    fill(
      "centroids",
      of("centroid").map(
        outline([
          [0, 8],
          [8, 0],
          [0, -8],
          [-8, 0],
        ]),
      ),
      METADATA_COLOUR,
      1.5,
    ),
  ];
  const annotations = labels.map(({ mark, box }) =>
    frame.text([box.x, box.y], mark.bold ? `<b>${plain(mark.name)}</b>` : plain(mark.name), {
      name: mark.bold ? "metadata" : `feature ${mark.feature}`,
      hovertext: mark.hover,
      hoverlabel: { bgcolor: "white", bordercolor: GREY, font: FONT },
      font: { color: mark.bold ? METADATA_COLOUR : INK },
      bgcolor: "rgba(255,255,255,0.72)",
    }),
  );
  return { shapes: shapes.filter(({ visible }) => visible), annotations };
}

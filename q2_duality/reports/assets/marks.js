// What is drawn over the samples: taxa, metadata vectors and centroids, and everything's labels.
// A mark is {kind, name, hover, at}, where `at` is a point on the axes shown.
"use strict";

const MOST_CENTROIDS = 30;
const MOST_SAMPLE_LABELS = 150;
const POINT_LOOK = {
  symbol: "triangle-up",
  radius: 4,
  colour: LOOK.FEATURE_COLOUR,
  edgeWidth: 0.6,
};

/** The pinned and the leading taxa; `stretch` multiplies each reported axis. */
function taxonMarks(choices, stretch) {
  if (!DATA.features) return [];
  const { axes, loadings } = choices;
  return chosenRows(choices).map(({ rank, row }) => {
    const shown = (byAxis) => byAxis && axes.map((k) => byAxis[k][row] * stretch[k]);
    const name = rank.names[row];
    const hover = [name, rank.ids?.[row] !== name && rank.ids?.[row], rank.lineages[row]];
    return {
      kind: DATA.features.points ? "point" : "arrow",
      name,
      hover: hover.filter(Boolean),
      at: shown((loadings && rank.loadings) || rank.at),
      // The bootstrap's intervals are of the loadings.
      low: shown(loadings && rank.low),
      high: shown(loadings && rank.high),
      taxon: { level: rank.name, name },
    };
  });
}

function overlaidFits({ overlay, variable }) {
  if (overlay?.every === "number") return DATA.fits.filter(({ vectors }) => vectors);
  if (overlay?.every !== "variable")
    return DATA.fits.filter(({ name }) => name === overlay?.column);
  const chosen = DATA.variableFits.filter(({ name }) => name === variable);
  return chosen.length ? chosen : DATA.variableFits;
}

/** Fitted vectors and centroids, for samples whose axes are multiplied by `shrink`. */
function metadataMarks(choices, shrink, reach) {
  const { axes } = choices;
  const mark = (kind, name, at) => ({ kind, name, hover: [name], at, fitted: true });
  return overlaidFits(choices).flatMap(({ title, levels, centroids, vectors }) => {
    // The centroids of all the samples would mislead in a panel of some.
    if (levels && choices.facet !== null) return [];
    if (levels) {
      const centre = (i) => axes.map((k) => centroids[i][k] * shrink[k]);
      return levels
        .slice(0, MOST_CENTROIDS)
        .map((level, i) => mark("centroid", `${title}: ${level}`, centre(i)));
    }
    // A vector points up its slope, which grows as an axis shrinks; its length is the correlation.
    const vector = vectors[viewOf(axes)];
    const slope = axes.map((k) => vector[increasing(axes).indexOf(k)] / shrink[k]);
    const length = (reach * Math.hypot(...vector)) / (Math.hypot(...slope) || 1);
    return mark(
      "vector",
      title,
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

function drawMarks(marks, frame) {
  const origin = frame.toPixels([0, 0, 0]);
  const tip = ({ at }) => frame.toPixels(at);
  const of = (kind) => marks.filter((mark) => mark.kind === kind);
  const shafts = (some) => some.map((mark) => [origin, tip(mark)]);
  const heads = (some) => some.map((mark) => arrowhead(origin, tip(mark), 9));
  const symbols = (kind, look) =>
    of(kind).map((mark) => drawSymbol({ ...look, edge: "white" }, tip(mark), { class: kind }));
  const whiskers = ({ at, low, high }) =>
    low
      ? at.map((_, k) =>
          [low, high].map((end) => frame.toPixels(at.map((x, j) => (j === k ? end[k] : x)))),
        )
      : [];

  const [dark, purple] = [LOOK.FEATURE_COLOUR, LOOK.METADATA_COLOUR];
  const drawn = [
    strokes("intervals", marks.flatMap(whiskers), dark, 3, { opacity: 0.3 }),
    strokes("arrows", shafts(of("arrow")), dark, 1.2),
    polygons("heads", heads(of("arrow")), dark),
    ...symbols("point", POINT_LOOK),
    strokes("vectors", shafts(of("vector")), purple, 1.8),
    polygons("vector-heads", heads(of("vector")), purple),
    ...symbols("centroid", { symbol: "diamond", radius: 6, colour: purple, edgeWidth: 1.5 }),
  ];
  return { drawn, lines: shafts([...of("arrow"), ...of("vector")]) };
}

/** Where a mark's label belongs: at its tip, or where a zoom cuts its arrow off. Null if nowhere. */
function markAnchor({ kind, at }, frame) {
  const [origin, tip] = [frame.toPixels([0, 0, 0]), frame.toPixels(at)];
  const radius = { centroid: 7, point: 4 }[kind] ?? 0;
  const point = frame.holds(...tip) ? tip : !radius && lastWithin(origin, tip, frame);
  const angle = Math.atan2(tip[1] - origin[1], tip[0] - origin[0]);
  return point ? { x: point[0], y: point[1], radius, angle, origin: !radius && origin } : null;
}

/** The samples to label, the one found in a table first; and whether there are too many. */
function sampleLabels({ labels, found }, dots) {
  const { order, x, y, looks } = dots;
  const column = columnNamed(labels?.column);
  const nameOf = (i) => (column ? column.levels[column.codes[i]] : DATA.samples.ids[i]);
  const label = (i, name, more) => ({
    kind: "sample",
    name,
    x: x[i],
    y: y[i],
    radius: looks[i].radius,
    angle: 0,
    ...more,
  });
  const named = labels ? order.filter((i) => i !== found && nameOf(i) !== undefined) : [];
  const stacks = labels ? [] : placedStacks(dots).slice(0, MOST_SAMPLE_LABELS);
  const counts = stacks.map((each) =>
    label(each[0], `×${each.length}`, { kind: "stack", furthest: 20 }),
  );
  const crowded = named.length > MOST_SAMPLE_LABELS;
  return {
    first: order.includes(found)
      ? [label(found, DATA.samples.ids[found], { found: true, radius: 13 })]
      : [],
    rest: crowded ? [] : [...counts, ...named.map((i) => label(i, nameOf(i), { furthest: 44 }))],
    crowded,
  };
}

/** The labels of `marks` and samples, what each says on hover, and `remarks` on those left out. */
function drawLabels(marks, choices, frame, surroundings) {
  const anchored = marks.map((mark) => ({ ...mark, ...markAnchor(mark, frame) }));
  const samples = sampleLabels(choices, surroundings.dots);
  const sized = (label) => {
    const bold = Boolean(label.fitted || label.found);
    const lines = wrapped(label.name, Math.min(260, Math.max(110, 0.4 * frame.width)), bold);
    return {
      ...label,
      lines,
      bold,
      width: textWidth(lines, bold) + 4,
      height: LINE_HEIGHT * lines.length,
    };
  };
  // Marks choose before samples, whose points would otherwise leave them no room.
  const ofMarks = [...samples.first, ...anchored.filter((mark) => "x" in mark)].map(sized);
  const boxes = placeLabels(ofMarks, surroundings, frame);
  const ofSamples = samples.rest.map(sized);
  const obstacles = [...surroundings.obstacles, ...boxes.filter(Boolean)];
  boxes.push(...placeLabels(ofSamples, { ...surroundings, obstacles }, frame));
  const labels = [...ofMarks, ...ofSamples].map((label, i) => ({ ...label, box: boxes[i] }));

  const placed = labels.filter(({ box }) => box);
  const leaders = placed.map(({ box }) => box.leader).filter(Boolean);
  const names = (some) => some.map(({ name }) => name).join("; ");
  const unplaced = labels.filter(({ box, kind }) => !box && !["sample", "stack"].includes(kind));
  const unnamed = labels.filter(({ box, kind }) => !box && kind === "sample").length;
  const outside = anchored.filter((mark) => !("x" in mark));
  const remarks = [
    unplaced.length && `No room to label: ${names(unplaced)}.`,
    outside.length && `Outside this zoom: ${names(outside)}.`,
    unnamed && `No room to label ${counted(unnamed, "sample")}.`,
    samples.crowded &&
      `To label the samples, zoom in or hide groups until ${MOST_SAMPLE_LABELS} or fewer are in view.`,
  ];
  return {
    drawn: [
      strokes("leaders", leaders, MUTED, 0.9, { "stroke-dasharray": "2 1.5" }),
      ...samples.first.map(({ x, y }) =>
        svg("circle", {
          class: "found",
          cx: x,
          cy: y,
          r: 13,
          fill: "none",
          stroke: INK,
          "stroke-width": 2,
        }),
      ),
      ...placed.map(drawLabel),
    ],
    labels: placed,
    remarks: remarks.filter(Boolean),
  };
}

function drawLabel({ kind, lines, bold, fitted, box: { x, y, width, height } }) {
  const corner = { x: rounded(x - width / 2), y: rounded(y - height / 2) };
  return svg(
    "g",
    { class: `label of-${kind}` },
    svg("rect", { ...corner, width: rounded(width), height, fill: "white", "fill-opacity": 0.7 }),
    lettering(lines, [x, corner.y + LINE_HEIGHT / 2], {
      "text-anchor": "middle",
      "font-weight": bold ? "bold" : undefined,
      fill: fitted ? LOOK.METADATA_COLOUR : kind === "sample" && !bold ? MUTED : undefined,
    }),
  );
}

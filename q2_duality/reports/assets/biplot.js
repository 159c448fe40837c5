// Composes the biplot from the reader's choices.
"use strict";

const TALLEST_PLOT = 600;
const COLOUR_BAR = { width: 84, height: 220 };
const LEGEND_BESIDE_FROM = 640;

function drawBiplot(choices) {
  const { axes, colourBy, symbolBy, turn, zoom } = choices;
  const turning = axes.length === 3;
  // Samples at B and arrows at W, or at B√Λ and W/√Λ: the inner products are the same.
  const stretch = DATA.axes.map(({ root }) => (choices.scaling === "standard" ? root : 1));
  const shrink = stretch.map((value) => 1 / value);
  const columns = axes.map((k) => DATA.samples.coordinates[k].map((value) => value * shrink[k]));

  const reach = Math.max(...columns.flatMap(extent).map(Math.abs)) || 1;
  const marks = [...metadataMarks(choices, shrink, reach), ...featureMarks(choices, stretch)];
  const arrowFactor = scaleArrows(marks, 0.9 * reach);
  const ends = marks.flatMap(({ at, low, high }) => (low ? [at, low, high] : [at]));
  const limits = columns.map((column, k) => {
    const range = extent([...extent(column), ...ends.map((end) => end[k])]);
    return padded(range, 0.04 * span(range) + (marks.length && !turning ? 0.08 : 0.03) * reach);
  });

  const rows = cameraRows(axes.length, turn);
  const points = projectSamples(rows, columns);
  const { groups, legend } = groupSamples(colourBy, symbolBy);
  const ranges = turning ? turningRanges(limits, rows, turn) : [limits[0], limits[1] ?? [0, 0]];
  const arrowScale = !turning && marks.some(({ kind }) => kind === "arrow");
  const page = arrangePage(
    turning ? 0.9 : span(ranges[1]) / span(ranges[0]),
    legend,
    colourBy,
    arrowScale,
  );
  const frame = new Frame(zoom ?? ranges, page.plot.width, page.plot.height);

  const titles = axes.map((k) => DATA.axes[k].title);
  const { shapes, annotations } = drawMarks(marks, rows, frame, points);
  const walls = turning ? boxWalls(limits, titles, rows, frame) : { shapes: [], annotations: [] };
  const described = [...new Set([colourBy, symbolBy].filter(Boolean))];
  const traces = [
    ...sampleTraces(groups, points, colourBy?.values, described),
    ...legendTraces(legend),
    ...(arrowScale
      ? [{ x: [], y: [], xaxis: "x2", yaxis: "y2", uid: "scale", showlegend: false }]
      : []),
  ];
  const layout = {
    ...page.layout,
    ...sampleAxes(frame, turning ? [] : titles, !arrowScale),
    ...(arrowScale ? featureAxes(frame, axes, arrowFactor, choices.scaling) : {}),
    shapes: [...walls.shapes, ...shapes],
    annotations: [...walls.annotations, ...annotations],
    dragmode: turning ? false : "zoom",
  };
  byId("biplot").classList.toggle("turnable", turning);
  return drawChart("biplot", traces, layout, { doubleClick: false, showAxisDragHandles: false });
}

/** Sizes are fixed here, not by plotly, so that the scale is known when labels are placed. */
function arrangePage(aspect, legend, colourBy, arrowScale) {
  const width = byId("biplot").clientWidth;
  const shaded = colourBy?.values?.some((value) => value !== null);
  const key = legendSize(legend);
  const bar = shaded ? COLOUR_BAR : { width: 0, height: 0 };
  const beside = width >= LEGEND_BESIDE_FROM;
  const edge = arrowScale ? 60 : 14;
  const margin = {
    l: 62,
    t: arrowScale ? 54 : 14,
    b: 52,
    r: edge + (beside ? Math.max(key.width, bar.width) + 6 : 0),
  };
  const plot = { width: width - margin.l - margin.r };
  plot.height = Math.round(
    Math.min(TALLEST_PLOT, plot.width * Math.min(Math.max(aspect, beside ? 0.6 : 1), 1.4)),
  );

  // The colour bar and then the legend, in pixels from the plot's top left corner.
  const left = beside ? plot.width + edge + 6 : -40;
  const top = beside ? 0 : plot.height + margin.b + 6;
  margin.b = Math.max(margin.b, top + bar.height + key.height - plot.height);
  const at = (down) => ({
    x: left / plot.width,
    y: 1 - down / plot.height,
    xanchor: "left",
    yanchor: "top",
  });
  const layout = {
    height: margin.t + plot.height + margin.b,
    margin: { ...margin, autoexpand: false },
    showlegend: legend.length > 0,
    legend: {
      ...at(top + bar.height),
      tracegroupgap: 0,
      maxheight: key.height + 40,
      uirevision: colourBy?.name ?? "",
    },
  };
  if (shaded) {
    const title = { text: plain(shortened(colourBy.name, 36)), side: "right", font: FONT };
    const size = { lenmode: "pixels", len: bar.height, thickness: 12, outlinewidth: 0 };
    layout.coloraxis = {
      colorscale: "Viridis",
      colorbar: { ...at(top), ...size, title, exponentformat: "power" },
    };
  }
  return { plot, layout };
}

function sampleAxes({ ranges }, titles, mirror) {
  const [xaxis, yaxis] = ranges.map((range, k) =>
    axis(titles[k], {
      range,
      visible: k < titles.length,
      mirror,
      automargin: false,
      zeroline: true,
      zerolinecolor: "#dfe3e8",
    }),
  );
  return { xaxis, yaxis };
}

/** The arrows' own scale, on the top and the right. */
function featureAxes({ ranges }, axes, factor, scaling) {
  const quantity = scaling === "standard" ? "Loading" : "Loading / √eigenvalue";
  const [xaxis2, yaxis2] = ranges.map((range, k) =>
    axis(`${quantity}, axis ${axes[k] + 1}`, {
      range: range.map((value) => value / factor),
      visible: k < axes.length,
      overlaying: "xy"[k],
      anchor: "yx"[k],
      side: ["top", "right"][k],
      tickmode: "auto",
      automargin: false,
    }),
  );
  return { xaxis2, yaxis2 };
}

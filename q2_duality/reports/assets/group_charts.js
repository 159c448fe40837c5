// Charts of one value for each sample, in groups: as boxes, or against a number with trends.
// A group is {name, colour, samples}. A layout is {groups, against}: the names of the columns that
// make the groups, and of a numeric one or null.
"use strict";

const MOST_DOTS = 10000;

const plotlyLines = (text, width) => wrapped(text, width).map(plain).join("<br>");
const namesOfDots = (samples) => ({ text: samples.map((i) => plain(DATA.samples.ids[i])) });

/** Boxes lie flat, so that any number of groups has room for its name. */
function boxesByGroup(groups, { values, title }, layout, { width, dots }) {
  const names = groups.map(({ name }) => wrapped(name, 0.33 * width));
  const row = Math.max(
    Math.min(70, 260 / groups.length),
    26,
    ...names.map((lines) => 16 * lines.length + 6),
  );
  const byColour = collected([...groups.keys()], (k) => groups[k].colour);
  const traces = [...byColour].map(([colour, rows]) => {
    const samples = rows.flatMap((k) => groups[k].samples);
    return {
      ...namesOfDots(samples),
      type: "box",
      orientation: "h",
      x: samples.map((i) => values[i]),
      y: rows.flatMap((k) => groups[k].samples.map(() => k)),
      width: 0.7,
      boxpoints: dots && "all",
      boxmean: true,
      pointpos: 0,
      jitter: 0.7,
      hoveron: "points",
      hoverinfo: "x+text",
      line: { color: colour, width: 1.5 },
      fillcolor: `${colour}26`,
      marker: { color: colour, size: 4.5, opacity: 0.55 },
    };
  });
  const height = row * groups.length;
  const yaxis = axis(plotlyLines(layout.groups.join(", "), height), {
    tickmode: "array",
    tickvals: [...groups.keys()],
    ticktext: names.map((lines) => lines.map(plain).join("<br>")),
    range: [groups.length - 0.5, -0.5],
  });
  return {
    traces,
    height,
    notes: [],
    axes: { xaxis: axis(plotlyLines(title, 0.5 * width)), yaxis },
  };
}

function trendsByGroup(groups, { values, title }, layout, { width, dots }) {
  const column = columnNamed(layout.against);
  const x = numbersOf(column);
  const trends = groupTrends(groups, x, values, state);
  const along = (points) => ({ x: points.map(([x]) => x), y: points.map(([, y]) => y) });
  const of = ({ samples }) => ({
    legendgroup: String(samples[0]),
    showlegend: false,
    hoverinfo: "skip",
  });
  const traces = [
    ...trends.map((trend) => ({
      ...of(trend),
      ...along(trend.band),
      mode: "none",
      fill: "toself",
      fillcolor: `${trend.colour}33`,
    })),
    ...groups.map((group) => {
      const samples = dots ? group.samples : [];
      return {
        ...of(group),
        ...namesOfDots(samples),
        ...along(dots ? samples.map((i) => [x[i], values[i]]) : [[null, null]]),
        name: plotlyLines(group.name, 0.7 * width),
        showlegend: true,
        mode: "markers",
        hoverinfo: "x+y+text",
        marker: { color: group.colour, size: 5, opacity: 0.5 },
      };
    }),
    ...trends.map((trend) => ({
      ...of(trend),
      ...along(trend.curve),
      mode: "lines",
      line: { color: trend.colour, width: 2.5 },
    })),
  ];
  // A band that is far wider than the samples would flatten them.
  const range = extent(groups.flatMap(({ samples }) => samples.map((i) => values[i])));
  const yaxis = axis(plotlyLines(title, 240), { range: padded(range, 0.05 * span(range) || 1) });
  const xaxis = axis(plotlyLines(column.name + column.unit, 0.7 * width));
  return { traces, height: 280, notes: trendNotes(trends, state), axes: { xaxis, yaxis } };
}

/** The height that a legend under the chart needs. */
function legendHeight(groups, width) {
  const entry = textWidth(groups.map(({ name }) => name)) + 50;
  return 20 * (1 + Math.min(groups.length, Math.ceil((groups.length * entry) / (0.75 * width))));
}

/** `measure` has the `values`, and the `title` of their axis. */
function drawGroupChart(id, groups, measure, layout) {
  const width = byId(id).clientWidth;
  if (!width) return;
  const dots = groups.reduce((sum, { samples }) => sum + samples.length, 0) <= MOST_DOTS;
  const draw = layout.against === null ? boxesByGroup : trendsByGroup;
  const { traces, height, notes, axes } = draw(groups, measure, layout, { width, dots });
  if (!dots) notes.push(`Above ${FORMATS.count(MOST_DOTS)} samples, no dots are drawn`);
  if (!groups.length) notes.push("No sample has all these values");
  const lines = notes.flatMap((note) => wrapped(note, width - 8));
  const top = lines.length ? 16 * (lines.length + 1) : 8;
  const showlegend = layout.against !== null && layout.groups.length > 0;
  const inCorner = { x: 0.005, y: 1, yanchor: "top", pad: { t: 14 } };
  const below = { orientation: "h", x: 0, y: -56 / height, yanchor: "top", itemsizing: "constant" };
  drawChart(id, traces, {
    ...axes,
    height: top + height + 64 + (showlegend ? legendHeight(groups, width) : 0),
    margin: { l: 60, r: 16, t: top, b: 48 },
    title: { text: lines.map(plain).join("<br>"), font: { size: 12, color: MUTED }, ...inCorner },
    showlegend,
    legend: { title: { text: plain(layout.groups.join(", ")), side: "top" }, ...below },
    // A finger must be able to scroll past the chart.
    dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
  });
}

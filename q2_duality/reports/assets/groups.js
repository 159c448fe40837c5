// Colours and symbols for the samples, and their legend.
"use strict";

const SYMBOLS = [
  "circle",
  "square",
  "diamond",
  "triangle-up",
  "triangle-down",
  "cross",
  "x",
  "star",
  "pentagon",
  "triangle-left",
  "triangle-right",
  "hourglass",
  "bowtie",
  "diamond-tall",
  "diamond-wide",
  "star-square",
  "hexagram",
  "star-triangle-up",
];
const OTHER = { colour: "#e3d3b4", symbol: "hexagon" };
const BLANK = { colour: GREY, symbol: "circle-open" };
// Beyond a few thousand samples WebGL is quicker, where the browser has it.
const USE_WEBGL =
  DATA.samples.ids.length > 3000 && document.createElement("canvas").getContext("webgl");
const LEGEND_LETTERS = 28;

/**
 * The samples in classes by `column`: {classes: [{name, colour, symbol}], of: sample => position}.
 * The `limit` commonest levels get a class each and the rest share one; so do blanks.
 */
function classify(column, limit) {
  if (!column) return { classes: [{ colour: BLUE, symbol: SYMBOLS[0] }], of: () => 0 };
  const codes = column.codes ?? column.values.map((value) => (value === null ? -1 : 0));
  const levels = column.levels ?? [undefined];
  const sizes = levels.map(() => 0);
  let blanks = 0;
  for (const code of codes) code < 0 ? blanks++ : sizes[code]++;

  const commonest = levels.map((_, code) => code).sort((a, b) => sizes[b] - sizes[a]);
  const kept = commonest
    .slice(0, limit)
    .sort((a, b) => NATURAL_ORDER.compare(levels[a], levels[b]));
  const classes = kept.map((code, i) => ({
    name: levels[code],
    colour: PALETTE[i % PALETTE.length],
    symbol: SYMBOLS[i],
    shaded: !column.levels,
  }));
  const positions = new Map(kept.map((code, i) => [code, i]));
  if (levels.length > limit)
    classes.push({ ...OTHER, name: counted(levels.length - limit, "other") });
  if (blanks) {
    positions.set(-1, classes.length);
    classes.push({ ...BLANK, name: `No value (${FORMATS.count(blanks)})` });
  }
  return { classes, of: (sample) => positions.get(codes[sample]) ?? limit };
}

/** Samples that look alike, as `groups`, and the `legend` entries that explain them. */
function groupSamples(colourBy, symbolBy) {
  // Symbols take over where the colours run out, unless they are needed for another column.
  const joint = symbolBy ? symbolBy === colourBy : colourBy?.levels?.length > PALETTE.length;
  const colours = classify(colourBy, joint ? SYMBOLS.length : PALETTE.length);
  const symbols = joint ? colours : classify(symbolBy, SYMBOLS.length);
  const { ids, reference } = DATA.samples;

  const groups = new Map();
  ids.forEach((_, sample) => {
    const [c, s, placed] = [colours.of(sample), symbols.of(sample), sample >= reference];
    const key = (c * 100 + s) * 2 + placed;
    if (!groups.has(key)) {
      const { symbol } = symbols.classes[s];
      groups.set(key, {
        ...colours.classes[c],
        symbol,
        placed,
        key,
        legendgroup: `c${c}`,
        samples: [],
      });
    }
    groups.get(key).samples.push(sample);
  });

  const entries = ({ classes }, title, marker) =>
    classes
      .map((entry, i) => ({ name: entry.name, ...marker(entry, i) }))
      .filter(({ name }) => name !== undefined)
      .map((entry, i) => ({ ...entry, title: i ? undefined : title }));
  const legend = entries(colours, colourBy?.levels && colourBy.name, ({ colour, symbol }, i) => ({
    legendgroup: `c${i}`,
    marker: { color: colour, symbol: joint ? symbol : SYMBOLS[0] },
  }));
  if (!joint) {
    legend.push(
      ...entries(symbols, symbolBy?.name, ({ symbol }) => ({
        marker: { color: "#5a6573", symbol },
      })),
    );
  }
  return { groups: [...groups.values()], legend: [...legend, ...placementLegend()] };
}

const PLACED_OUTLINE = { color: "black", width: 1.5 };
const FLAG = { symbol: "circle-open", color: RED, line: { color: RED, width: 2 } };

function placementLegend() {
  const { ids, reference, flagged } = DATA.samples;
  if (ids.length === reference) return [];
  const named = (name, count) => `${name} (${FORMATS.count(count)})`;
  return [
    { title: "Samples", name: named("Reference", reference), marker: { color: GREY, size: 7 } },
    {
      name: named("Placed", ids.length - reference),
      marker: { color: GREY, line: PLACED_OUTLINE },
    },
    ...(flagged.length
      ? [{ name: named("Flagged", flagged.length), marker: { ...FLAG, size: 14 } }]
      : []),
  ];
}

function legendTraces(legend) {
  const label = (text) => plain(shortened(text, LEGEND_LETTERS));
  return legend.map(({ name, title, marker, legendgroup }, i) => ({
    x: [null],
    y: [null],
    mode: "markers",
    uid: `legend${i}`,
    name: label(name),
    marker: { size: 9, ...marker },
    legendgroup: legendgroup ?? `entry${i}`,
    legendrank: i,
    legendgrouptitle: title ? { text: `<b>${label(title)}</b>`, font: FONT } : {},
  }));
}

function legendSize(legend) {
  const width = (text, bold) => textWidth(shortened(text ?? "", LEGEND_LETTERS), bold);
  return {
    width: Math.max(
      0,
      ...legend.map(({ name, title }) => Math.max(width(name) + 52, width(title, true) + 10)),
    ),
    height: legend.reduce((sum, { title }) => sum + (title ? 40 : 19), 12),
  };
}

/** The samples at `points`, described on hover by their values in `columns`. */
function sampleTraces(groups, points, shades, columns) {
  const { ids, reference, flagged } = DATA.samples;
  const type = USE_WEBGL ? "scattergl" : "scatter";
  const size = Math.min(10, Math.max(2.5, 24 / ids.length ** 0.2));
  const pick = (values, samples) => samples.map((sample) => values[sample]);
  const at = (samples) => ({
    type,
    mode: "markers",
    showlegend: false,
    x: pick(points.x, samples),
    y: pick(points.y, samples),
  });

  // What matters least is drawn first: blanks, then the far or the large groups; new samples last.
  const layer = ({ placed, colour }) => 2 * placed + (colour !== GREY && colour !== OTHER.colour);
  for (const group of groups) {
    const { samples } = group;
    group.depth = samples.reduce((sum, sample) => sum + points.depth[sample], 0) / samples.length;
  }
  groups.sort(
    (a, b) => layer(a) - layer(b) || a.depth - b.depth || b.samples.length - a.samples.length,
  );

  const traces = groups.map(({ samples, colour, symbol, shaded, placed, legendgroup, key }) => ({
    ...at(samples),
    uid: `group${key}`,
    legendgroup,
    hoverinfo: "text",
    hovertext: samples.map((sample) => describeSample(sample, columns)),
    marker: {
      ...(shaded ? { color: pick(shades, samples), coloraxis: "coloraxis" } : { color: colour }),
      symbol,
      size: placed ? size + 2 : ids.length > reference ? 0.8 * size : size,
      opacity: placed ? 1 : ids.length > reference ? 0.45 : size > 6 ? 0.9 : 0.7,
      line: placed ? PLACED_OUTLINE : { color: "rgba(0,0,0,0.4)", width: size > 6 ? 0.5 : 0 },
    },
  }));
  return [
    ...traces,
    { ...at(flagged), uid: "flagged", hoverinfo: "skip", marker: { ...FLAG, size: size + 11 } },
  ];
}

function describeSample(sample, columns) {
  const { ids, reference, placements } = DATA.samples;
  let text = `<b>${plain(ids[sample])}</b>`;
  for (const { name, levels, codes, values } of columns) {
    const value = levels ? levels[codes[sample]] : values[sample];
    text += `<br>${plain(`${name}: ${value ?? "no value"}`)}`;
  }
  return sample < reference ? text : `${text}<br>${plain(placements[sample - reference])}`;
}

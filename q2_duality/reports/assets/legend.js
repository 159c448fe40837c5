// The legend: a block for each key, then notes on what else is drawn. No name is cut short.
// A piece is {node, width, height}, drawn from its own top left corner.
"use strict";

const SWATCH = 20;
// Room for the note on hidden samples, so that a click does not move the legend.
const NARROWEST_LEGEND = 124;
const BAR = { thickness: 12, upright: 120, flat: 220 };

/** `signs` are the {name, look} of other marks. `inline` lets entries share a line. `print` drops hidden ones. */
function drawLegend(style, signs, notes, { room, inline, print }) {
  const blocks = style.keys.map((key) => {
    const present = key.entries.filter(({ count }) => count).sort((a, b) => a.place - b.place || 0);
    const entries = present.map((entry) =>
      entry.kind === "gradient"
        ? colourBar(key, inline)
        : {
            ...legendEntry(entry, swatchOf(entry, key, style), room),
            inline,
            skip: print && entry.off,
          },
    );
    return stacked(
      [paragraph(key.title, room, { class: "key", "font-weight": "bold" }), ...entries],
      room,
      3,
    );
  });
  const remarks = notes.map((note) => paragraph(note, room, { class: "note", fill: MUTED }));
  const marks = signs.map(({ name, look }) => {
    const text = paragraph(name, room, { class: "sign" }, SWATCH);
    return { ...text, node: svg("g", {}, drawSymbol(look, [8, LINE_HEIGHT / 2]), text.node) };
  });
  const legend = stacked([...blocks, ...marks, ...remarks], room, 9);
  if (blocks.length) legend.width = Math.max(legend.width, NARROWEST_LEGEND);
  legend.node.setAttribute("class", "legend");
  return legend;
}

/** Pieces one under another. A skipped one still sets the width, so that the plot does not move. */
function stacked(pieces, room, gap) {
  const node = svg("g");
  let [x, y, height, width] = [Infinity, 0, 0, 0];
  for (const piece of pieces) {
    width = Math.max(width, piece.width);
    if (piece.skip) continue;
    if (!piece.inline || x + piece.width > room) [x, y] = [0, height && height + gap];
    node.append(svg("g", { transform: moved([x, y]) }, piece.node));
    x = piece.inline ? x + piece.width + 14 : Infinity;
    height = Math.max(height, y + piece.height);
  }
  return { node, width, height };
}

function paragraph(text, room, attributes, indent = 0) {
  const bold = "font-weight" in attributes;
  const lines = wrapped(text, room - indent, bold);
  return {
    node: lettering(lines, [indent, LINE_HEIGHT / 2], attributes),
    width: indent + textWidth(lines, bold),
    height: LINE_HEIGHT * lines.length,
  };
}

function swatchOf(entry, key, { colours, symbols }) {
  const colour = key === colours ? entry.colour : MUTED;
  return entry.look ?? { colour, symbol: key === symbols ? entry.symbol : "circle", radius: 4.5 };
}

function legendEntry({ of, levels, name, off }, look, room) {
  const text = paragraph(
    name,
    room,
    { "text-decoration": off ? "line-through" : undefined },
    SWATCH,
  );
  const node = svg(
    "g",
    {
      class: "entry",
      role: "checkbox",
      tabindex: 0,
      "aria-checked": !off,
      "data-entry": JSON.stringify({ of, levels }),
      opacity: off ? 0.4 : undefined,
    },
    svg("rect", { width: text.width, height: text.height, fill: "white", "fill-opacity": 0 }),
    drawSymbol(look, [8, LINE_HEIGHT / 2]),
    text.node,
  );
  return { ...text, node };
}

function colourBar({ values, range }, flat) {
  const length = flat ? BAR.flat : BAR.upright;
  const ticksAt = (pixels) => columnTicks(values, range, (pixels * span(range)) / length);
  const ticks = ticksAt(flat ? textWidth(ticksAt(30).map(tickText)) + 16 : 22);
  const widest = textWidth(ticks.map(tickText));
  const point = (value, across) => {
    const along = (length * (value - range[0])) / span(range);
    return flat ? [widest / 2 + along, across] : [across, 6 + length - along];
  };
  const stops = LOOK.GRADIENT.map((colour, i) =>
    svg("stop", { offset: i / (LOOK.GRADIENT.length - 1), "stop-color": colour }),
  );
  const [near, far] = [2, 2 + BAR.thickness];
  const corners = [...range.map((x) => point(x, near)), point(range[1], far), point(range[0], far)];
  const marks = ticks.map((tick) => [point(tick, far), point(tick, far + 3)]);
  const node = svg(
    "g",
    { class: "bar", "text-anchor": flat ? "middle" : "start" },
    svg("linearGradient", { id: "shades", y1: flat ? 0 : 1, x2: flat ? 1 : 0 }, stops),
    polygons("shades", [corners], "url(#shades)"),
    strokes("ticks", marks, INK, 1),
    ticks.map((tick) => lettering([tickText(tick)], point(tick, flat ? far + 11 : SWATCH))),
  );
  return flat
    ? { node, width: widest + length, height: 32 }
    : { node, width: SWATCH + widest, height: length + 12 };
}

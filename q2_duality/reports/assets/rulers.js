// The axes of the plot: ticks and titles on a flat frame, or on the walls of a box.
"use strict";

const FAINT = "#dfe3e8";
const TITLE_SIZE = 13;
const LONG_TICK = 6; // digits

/** Round numbers within `range`, at least `wanted` apart. */
function roundTicks([low, high], wanted) {
  const power = 10 ** Math.floor(Math.log10(wanted));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= wanted);
  const first = Math.ceil(low / step);
  const count = Math.floor(high / step) - first + 1;
  return Array.from({ length: count }, (_, i) => Number(((first + i) * step).toPrecision(13)));
}

/** Ticks for a column. Long numbers, such as 20081028, are often codes, so its own values serve. */
function columnTicks(values, range, wanted) {
  const ticks = roundTicks(range, wanted);
  const isLong = (tick) => String(tick).replace(/\D/g, "").replace(/^0+/, "").length > LONG_TICK;
  if (!ticks.some(isLong) || !values.every((value) => Number.isInteger(value ?? 0))) return ticks;
  const own = increasing(new Set(values)).filter(
    (x) => x !== null && x >= range[0] && x <= range[1],
  );
  return own.reduce((kept, x) => (x - kept.at(-1) < wanted ? kept : [...kept, x]), []);
}

function tickText(value) {
  const size = Math.abs(value);
  return withMinus(size && (size < 1e-4 || size >= 1e15) ? value.toExponential() : String(value));
}

const isUpright = (side) => side === "left" || side === "right";

/** The point so far `along` a side of a box, and so far outside it. */
function besideBox({ width, height }, side, along, gap) {
  const across =
    side === "left" || side === "top" ? -gap : (isUpright(side) ? width : height) + gap;
  return isUpright(side) ? [across, along] : [along, across];
}

function turned(lines, at, attributes) {
  return lettering(lines, [0, 0], { transform: `${moved(at)} rotate(-90)`, ...attributes });
}

/**
 * One side of a flat frame. Its values are the frame's over `factor`; given `values`, they are
 * those of a column. Among panels, only the outer rulers are `numbered`.
 */
function drawRuler(frame, side, { factor = 1, values }, numbered) {
  const k = Number(isUpright(side));
  const range = frame.ranges[k].map((value) => value / factor);
  const place = (tick) => (k ? frame.down(tick * factor) : frame.across(tick * factor));
  const ticksAt = (pixels) => {
    const wanted = (pixels * frame.units[k]) / factor;
    return values ? columnTicks(values, range, wanted) : roundTicks(range, wanted);
  };
  // Long upright numbers would need a margin that depends on them, and so on the frame.
  const widest = textWidth(ticksAt(42).map(tickText));
  const lengthwise = !k || widest >= 34;
  const hasRoom = (tick) => {
    const overhang = lengthwise ? textWidth([tickText(tick)]) / 2 - PANEL_GAP / 2 : 0;
    return place(tick) >= overhang && place(tick) <= [frame.width, frame.height][k] - overhang;
  };
  const spacings = lengthwise ? [Math.max(48, widest + 16), widest + 4] : [42, 20];
  const spaced = spacings.map((pixels) => ticksAt(pixels).filter(hasRoom));
  // One tick alone gives no scale.
  const ticks = spaced.find((each) => each.length > 1) ?? spaced[1];

  const point = (tick, gap) => besideBox(frame, side, place(tick), gap);
  const number = (tick) => {
    if (lengthwise) return (k ? turned : lettering)([tickText(tick)], point(tick, 13));
    const anchor = side === "left" ? "end" : "start";
    return lettering([tickText(tick)], point(tick, 6), { "text-anchor": anchor });
  };
  const marks = ticks.map((tick) => [point(tick, 0), point(tick, 4)]);
  return svg(
    "g",
    { class: `ruler ${side}`, "text-anchor": "middle" },
    strokes("ticks", marks, INK, 1),
    numbered && svg("g", { class: "numbers" }, ticks.map(number)),
  );
}

function titleLines({ width, height }, side, { title }) {
  return wrapped(title, (((isUpright(side) ? height : width) + 14) * FONT.size) / TITLE_SIZE);
}

/** The titles of `sides`, around the `block` of panels. */
function drawTitles(block, sides) {
  return Object.entries(sides).map(([side, ruler]) => {
    const lines = titleLines(block, side, ruler);
    const style = { class: "title", "font-size": TITLE_SIZE };
    const further = side === "left" ? LINE_HEIGHT * (lines.length - 1) : 0;
    const title = isUpright(side)
      ? turned(lines, besideBox(block, side, block.height / 2, 48 + further), style)
      : lettering(lines, besideBox(block, side, block.width / 2, 31), style);
    return svg("g", { class: `ruler ${side}`, "text-anchor": "middle" }, title);
  });
}

/** The border and zero lines of a flat frame, with a ruler for each of `sides`. */
function flatRulers(frame, sides, inner) {
  const { width, height } = frame;
  const [x, y] = [frame.across(0), frame.down(0)];
  const across = (side, opposite, at) =>
    [side, opposite].map((each) => besideBox(frame, each, at, 0));
  const zeros = [
    !sides.bottom.values && frame.holds(x, 0) && across("top", "bottom", x),
    frame.holds(0, y) && across("left", "right", y),
  ];
  const drawn = [
    strokes("zeros", zeros.filter(Boolean), FAINT, 1),
    svg("rect", { class: "frame", width, height, fill: "none", stroke: INK }),
    ...Object.entries(sides).map(([side, ruler]) => drawRuler(frame, side, ruler, !inner[side])),
  ];
  return { drawn, obstacles: [] };
}

/** The three far walls of the box `limits`, and the `obstacles` that their text is to labels. */
function boxRulers(frame, limits, titles) {
  const far = limits.map((range, k) => range[frame.rows[2][k] > 0 ? 0 : 1]);
  const near = limits.map((range, k) => range[frame.rows[2][k] > 0 ? 1 : 0]);
  const centre = frame.toPixels(limits.map(middle));
  const [grid, edges, texts, obstacles] = [[], [], [], []];

  function write(text, at, angle, attributes) {
    const transform = `${moved(at)} rotate(${rounded((angle * 180) / Math.PI)})`;
    texts.push(lettering([text], [0, 0], { transform, ...attributes }));
    const half = 0.55 * textWidth([text]);
    for (let along = -half; along <= half; along += 6) {
      const [x, y] = [at[0] + along * Math.cos(angle), at[1] + along * Math.sin(angle)];
      obstacles.push({ x, y, width: 14, height: 14 });
    }
  }

  limits.forEach((range, k) => {
    const others = [0, 1, 2].filter((other) => other !== k);
    const at = (value, other) =>
      frame.toPixels(far.map((x, j) => (j === k ? value : j === other ? near[j] : x)));
    const across = (value) => [at(value, others[0]), at(value), at(value, others[1])];
    edges.push(
      ...range.map(across),
      range.map((value) => at(value)),
    );

    // Ticks go along the lower or the left of the two outer edges that run this way.
    const outness = (other) =>
      k === 1 ? -at(middle(range), other)[0] : at(middle(range), other)[1];
    const side = outness(others[0]) > outness(others[1]) ? others[0] : others[1];
    const [from, to] = range.map((value) => at(value, side));
    const length = Math.hypot(to[0] - from[0], to[1] - from[1]);
    if (length < 40) return;
    let normal = [(from[1] - to[1]) / length, (to[0] - from[0]) / length];
    if (dot(normal, from) < dot(normal, centre)) normal = normal.map((x) => -x);
    const beside = (value, gap) => at(value, side).map((x, j) => x + gap * normal[j]);

    const inner = padded(range, (-14 * span(range)) / length);
    const spaced = [45, 24].map((pixels) => roundTicks(inner, (pixels * span(range)) / length));
    // One tick alone gives no scale.
    for (const tick of spaced.find((ticks) => ticks.length > 1) ?? []) {
      grid.push(across(tick));
      write(tickText(tick), beside(tick, 18), 0, { "font-size": 11 });
    }
    // A title much longer than its edge would run into the next one.
    const title = textWidth([titles[k]]) < length + 40 ? titles[k] : titles[k].split(" (")[0];
    const slope = k === 1 ? -Math.PI / 2 : Math.atan((to[1] - from[1]) / (to[0] - from[0]));
    write(title, beside(middle(range), 44), slope, { class: "title", "font-size": TITLE_SIZE });
  });

  const drawn = [
    strokes("grid", grid, "#e6e9ed", 1),
    strokes("edges", edges, "#8b95a1", 1),
    svg("g", { class: "ruler", "text-anchor": "middle" }, texts),
  ];
  return { drawn, obstacles };
}

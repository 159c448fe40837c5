// The pieces of an SVG drawing: elements, lines, text and symbols. Everything is in pixels.
"use strict";

const LINE_HEIGHT = 14;
const MUTED = "#5a6573";
const RULER = document.createElement("canvas").getContext("2d");

/** A new element; strings among `children` become text, never markup. */
function svg(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value !== undefined) node.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child) node.append(child);
  return node;
}

const rounded = (pixels) => Math.round(1000 * pixels) / 1000;
const moved = ([x, y]) => `translate(${rounded(x)},${rounded(y)})`;

function pathOf(lines, end = "") {
  return lines
    .map((line) => `M${line.map((point) => point.map(rounded)).join("L")}${end}`)
    .join("");
}

/** One path of many `lines`, each a list of points; or nothing if there are none. */
function strokes(name, lines, stroke, width, more = {}) {
  const style = { fill: "none", stroke, "stroke-width": width, ...more };
  return lines.length > 0 && svg("path", { class: name, d: pathOf(lines), ...style });
}

function polygons(name, outlines, fill, more = {}) {
  const d = pathOf(outlines, "Z");
  return outlines.length > 0 && svg("path", { class: name, d, fill, ...more });
}

/** The head of an arrow from one point to another. */
function arrowhead([x0, y0], [x, y], size) {
  const angle = Math.atan2(y - y0, x - x0);
  const length = Math.min(size, Math.hypot(x - x0, y - y0));
  const barb = (turn) => [x - length * Math.cos(angle + turn), y - length * Math.sin(angle + turn)];
  return [[x, y], barb(0.35), barb(-0.35)];
}

/** Text of one or more `lines`; `y` is the middle of the first. */
function lettering(lines, [x, y], attributes = {}) {
  const at = (i) => ({ x: rounded(x), y: rounded(y + 4 + i * LINE_HEIGHT) });
  const spans = lines.length > 1 ? lines.map((line, i) => svg("tspan", at(i), line)) : lines;
  return svg("text", { ...at(0), ...attributes }, spans);
}

function textWidth(lines, bold = false) {
  RULER.font = `${bold ? "bold " : ""}${FONT.size}px ${FONT.family}`;
  return Math.max(0, ...lines.map((line) => RULER.measureText(line).width));
}

/** All of `text`, in lines no wider than `width`, broken after a clause or a word if possible. */
function wrapped(text, width, bold = false) {
  const fits = (line) => textWidth([line.trimEnd()], bold) <= width;
  const whole = (pieces, split) =>
    pieces.flatMap((piece) => (fits(piece) ? [piece] : split(piece)));
  const words = whole(text.match(/.*?(?:[,:] +|$)/gs), (clause) =>
    clause.match(/[^ _/:;-]*[ _/:;-]*/g),
  );
  const lines = [""];
  for (const piece of whole(words, (word) => [...word])) {
    if (lines.at(-1) && !fits(lines.at(-1) + piece)) lines.push(piece);
    else lines[lines.length - 1] += piece;
  }
  return lines;
}

/** Corners around the origin at `radii` in turn, `repeats` times, from straight up plus `degrees`. */
function around(repeats, radii, degrees = 0) {
  const count = repeats * radii.length;
  return Array.from({ length: count }, (_, i) => {
    const angle = 2 * Math.PI * (i / count + degrees / 360);
    return [Math.sin(angle), -Math.cos(angle)].map((x) => x * radii[i % radii.length]);
  });
}

/** Each has about the area of a circle of radius 1. */
const SYMBOL_CORNERS = {
  square: around(4, [1.25], 45),
  diamond: around(4, [1.3]),
  "triangle-up": around(3, [1.4]),
  "triangle-right": around(3, [1.4], 90),
  "triangle-down": around(3, [1.4], 180),
  "triangle-left": around(3, [1.4], 270),
  cross: around(4, [1.3, 1.3, 0.5], -15),
  x: around(4, [1.3, 1.3, 0.5], 30),
  star: around(5, [1.5, 0.65]),
  pentagon: around(5, [1.15]),
  hexagon: around(6, [1.1]),
  hexagram: around(6, [1.35, 0.78]),
  hourglass: around(2, [1.4, 1.4, 0.1], -30),
  bowtie: around(2, [1.4, 1.4, 0.1], 60),
  "diamond-tall": around(2, [1.5, 0.8]),
  "diamond-wide": around(2, [0.8, 1.5]),
  "star-square": around(4, [1.5, 0.6], 45),
  "star-triangle-up": around(3, [1.55, 0.45]),
};

/** The outline of a symbol around the origin. An open circle is a ring, so it is filled like any. */
function symbolPath(symbol, radius) {
  const circle = (r, sweep) =>
    `M${r},0A${r},${r} 0 1 ${sweep} ${-r},0A${r},${r} 0 1 ${sweep} ${r},0Z`;
  if (symbol === "circle") return circle(rounded(radius), 1);
  if (symbol === "circle-open")
    return circle(rounded(1.1 * radius), 1) + circle(rounded(radius / 2), 0);
  return pathOf([SYMBOL_CORNERS[symbol].map((corner) => corner.map((x) => x * radius))], "Z");
}

const LOOK_PATHS = new WeakMap();

/** A symbol in a `look`: {symbol, radius, colour, opacity, edge, edgeWidth}. */
function drawSymbol(look, at, attributes = {}) {
  if (!LOOK_PATHS.has(look)) LOOK_PATHS.set(look, symbolPath(look.symbol, look.radius));
  return svg("path", {
    d: LOOK_PATHS.get(look),
    transform: moved(at),
    fill: look.colour,
    "fill-opacity": look.opacity,
    stroke: look.edge,
    "stroke-width": look.edge && look.edgeWidth,
    ...attributes,
  });
}

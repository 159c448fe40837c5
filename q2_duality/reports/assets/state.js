// What the reader has chosen. The plot, its legend, hover, downloads and menus are all drawn from
// this, and change it only by `update`. It is remembered, so that Back and a reload work.
"use strict";

const OPENING = {
  map: 0, // a position in DATA.maps; the first is the model's own
  axes: DATA.opening.axes, // the positions of those shown, from 0
  against: null, // the column that runs across, when one axis is shown against it
  colour: DATA.opening.colour,
  taxon: null, // the {level, name} whose abundance colours the samples instead
  charted: null, // the last such taxon, which its chart keeps when the colour changes
  switched: [], // numeric columns that the reader changed from a gradient to groups, or back
  symbol: null,
  facet: null, // the column whose levels have a panel each
  hidden: [], // groups that were hidden or {shown} again, in turn; see groups.js
  orders: [], // groups with all of a column's levels, in the reader's order
  palette: [], // the reader's {of, level, colour}
  listed: null, // the column whose levels are listed under the menus
  level: DATA.opening.level, // a rank's name, or "feature"
  count: 5,
  ranking: DATA.variables.length ? "variable" : "shown",
  variable: DATA.opening.variable, // the one of a constrained model that the page follows
  pinned: [], // {level, name} of taxa drawn whatever their rank
  loadings: DATA.opening.loadings, // whether arrows are the loadings, or else least squares
  scaling: "principal",
  overlay: DATA.variables.length ? { every: "variable" } : null, // or {column}
  outline: null,
  centroids: false,
  trend: "band", // or "line", or null
  pathBy: columnOrNull(DATA.subject),
  pathOrder: null,
  labels: null, // {column}, whose name is null for the samples' ids
  found: null, // the position of a sample that was clicked in a table
  layouts: {}, // by the id of a chart in measures.js, the columns that the reader chose for it
  distance: null, // a position among the samples' distances
  turn: { azimuth: 0.55, elevation: 0.32 },
  zoom: null,
};
// q2view shows the page in a frame, and gives the frame a new address on a reload.
const FRAMED = window !== top;
const STORED_AS = `q2-duality ${STAMP}`;
const state = { ...OPENING, ...remembered() };
const WATCHERS = [];

function columnOrNull(name) {
  return DATA.columns.some((column) => column.name === name) ? name : null;
}

function same(a, b) {
  return JSON.stringify(a) === JSON.stringify(b);
}

/** Changes that follow in quick succession, as in a drag, are `passing`: they are not remembered. */
function update(changes, { passing = false } = {}) {
  const changed = Object.keys(changes).filter((key) => !same(state[key], changes[key]));
  Object.assign(state, changes);
  if (!passing) remember();
  for (const { keys, draw } of WATCHERS) if (keys.some((key) => changed.includes(key))) draw();
}

/** Call `draw` now, and whenever one of `keys` changes in the state. */
function watch(keys, draw) {
  WATCHERS.push({ keys, draw });
  draw();
}

function remember() {
  const changes = Object.entries(state).filter(([key, value]) => !same(value, OPENING[key]));
  const text = JSON.stringify(Object.fromEntries(changes));
  const address = `${location.href.split("#")[0]}#${STAMP}${encodeURIComponent(text)}`;
  try {
    if (FRAMED) sessionStorage.setItem(STORED_AS, text);
    else history.replaceState(null, "", address);
  } catch {
    // A frame may be refused storage, and then works without it.
  }
}

/** The earlier choices, unless they were made on a page with other data. */
function remembered() {
  try {
    if (FRAMED) return JSON.parse(sessionStorage.getItem(STORED_AS)) ?? {};
    if (!location.hash.startsWith(`#${STAMP}%7B`)) return {};
    return JSON.parse(decodeURIComponent(location.hash.slice(`#${STAMP}`.length)));
  } catch {
    return {}; // the address was cut short, or storage is refused
  }
}

addEventListener("hashchange", () => update({ ...OPENING, ...remembered() }));

/** `list` without `item` if it has it, and with it if not. */
function toggled(list, item) {
  const others = list.filter((other) => !same(other, item));
  return others.length < list.length ? others : [...list, item];
}

/** Put a section's sentence above the plot. */
function setAnswer(section, text) {
  byId(`${section}-answer`).textContent = text;
}

/** A map from each key to the `items` that have it, in their order. */
function collected(items, keyOf) {
  const members = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (members.has(key)) members.get(key).push(item);
    else members.set(key, [item]);
  }
  return members;
}

function mean(values) {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

/** The position of these axes among DATA.views, which has each set in increasing order. */
function viewOf(axes) {
  return DATA.views.indexOf(increasing(axes).join());
}

function increasing(numbers) {
  return [...numbers].sort((a, b) => a - b);
}

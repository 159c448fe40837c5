// The metadata's columns, with the reader's own order and colours, and the samples that are hidden.
// A group is {of, levels}: the samples that have one of those codes in the column named `of`.
"use strict";

const EVERY_SAMPLE = [...DATA.samples.ids.keys()];
const FLAGGED = new Set(DATA.samples.flagged);
const BLANK = -1;
// Three things that hide samples as a column does, named so that no column can be.
const [ROLES, IN_TABLE, IDS] = [0, 1, 2];
const [REFERENCE, PLACED, PLACED_AND_FLAGGED] = [0, 1, 2];

/** Columns with few enough levels to list them, or to draw a box for each. */
const LISTABLE = DATA.columns.filter(({ levels }) => levels.length > 0 && levels.length <= 300);

function columnNamed(name) {
  return DATA.columns.find((column) => column.name === name);
}

/** Each sample's number or days in a numeric column, or null. */
function numbersOf(column) {
  const numberOf = (code) => (code < 0 ? null : (column.days?.[code] ?? +column.levels[code]));
  return (column.numbers ??= column.codes.map(numberOf));
}

function isGradient(column, { switched }) {
  return column.numeric && column.gradient !== switched.includes(column.name);
}

/** The codes of a column's levels, in order. */
function orderOf(column, { orders }) {
  return orders.find(({ of }) => of === column.name)?.levels ?? [...column.levels.keys()];
}

/** By code, each level's place in the order. */
function placesOf(column, choices) {
  const places = [];
  orderOf(column, choices).forEach((level, place) => (places[level] = place));
  return places;
}

/** A column's legend entries, each with its `levels` and in the reader's colour. */
function entriesOf(column, { palette }) {
  const entries = column.entries.map((entry) => ({ ...entry, of: column.name, levels: [] }));
  column.entryOf.forEach((entry, code) =>
    entries[entry]?.levels.push(code < column.levels.length ? code : BLANK),
  );
  for (const { of, level, colour } of palette)
    if (of === column.name) entries[column.entryOf[level]].colour = colour;
  return entries;
}

function codesOf(of) {
  if (of === IDS) return EVERY_SAMPLE;
  if (of === ROLES) return EVERY_SAMPLE.map((i) => (i >= DATA.samples.reference) + FLAGGED.has(i));
  if (of === IN_TABLE) return EVERY_SAMPLE.map((i) => (isInTable(i) ? 0 : BLANK));
  return columnNamed(of).codes;
}

function samplesIn({ of, levels }) {
  const [codes, wanted] = [codesOf(of), new Set(levels)];
  return EVERY_SAMPLE.filter((i) => wanted.has(codes[i]));
}

/** Whether each sample is hidden, after `steps`: groups that were hidden or `shown`, in turn. */
function hiddenBy(steps) {
  const hidden = new Uint8Array(EVERY_SAMPLE.length);
  for (const step of steps) for (const i of samplesIn(step)) hidden[i] = !step.shown;
  return hidden;
}

/** Hide a group, or show it. Undoing its own step is tried first, so that others' stay in force. */
function toggleGroup({ of, levels }) {
  const members = samplesIn({ of, levels }).filter(hasPlace(state));
  const isOff = (steps) => {
    const hidden = hiddenBy(steps);
    return members.every((i) => hidden[i]);
  };
  const [shown, own] = [isOff(state.hidden), new Set(levels)];
  const steps = state.hidden
    .map((step) => ({
      ...step,
      levels: step.levels.filter((level) => step.of !== of || !own.has(level)),
    }))
    .filter(({ levels }) => levels.length);
  update({ hidden: isOff(steps) === shown ? [...steps, { of, levels, shown }] : steps });
}

/** Whether a sample has a place: on the map shown, along a column and in a panel. */
function hasPlace({ map, against, facet }) {
  const needed = [against, facet].map(columnNamed).filter(Boolean);
  const [first] = DATA.maps[map].coordinates;
  return (sample) => sample < first.length && needed.every(({ codes }) => codes[sample] >= 0);
}

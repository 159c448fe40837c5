// How each sample looks, and whether it is drawn at all.
// A key is {title, entries, of: sample => position among them}, and is one part of the legend.
// An entry is a group, and is `off` if every sample of it is hidden.
"use strict";

const SHADES = 64;
const DOT_RADIUS = Math.min(5, Math.max(1.25, 12 / DATA.samples.ids.length ** 0.2));
const HAS_PLACED = DATA.samples.ids.length > DATA.samples.reference;
const FLAG_LOOK = {
  symbol: "circle",
  radius: DOT_RADIUS + 5.5,
  colour: "none",
  edge: RED,
  edgeWidth: 2,
};

/** An entry gains `count`, its samples that have a place, and is named for those that are drawn. */
function makeKey(title, entries, of, { placed, drawn }) {
  const [all, shown] = [placed, drawn].map((samples) => collected(samples, of));
  const described = (entry, position) => {
    const own = (members) => members.get(position) ?? [];
    const [count, off] = [own(all).length, !own(shown).length];
    const named = own(off ? all : shown);
    return { ...entry, count, off, ...entryName(entry, named) };
  };
  return { title, entries: entries.map(described), of };
}

function entryName({ kind, name, of }, samples) {
  const stem = { blank: "No value", role: name }[kind];
  if (stem) return { name: `${stem} (${FORMATS.count(samples.length)})` };
  if (kind !== "other") return { isLevel: kind === "level" };
  const { levels, codes } = columnNamed(of);
  const present = [...new Set(samples.map((i) => codes[i]))];
  const isLevel = present.length === 1;
  return { name: isLevel ? levels[present[0]] : counted(present.length, "other"), isLevel };
}

function columnKey(column, choices, samples) {
  const places = placesOf(column, choices);
  const place = ({ kind, levels }) => (kind === "level" ? places[levels[0]] : places.length);
  const entries = entriesOf(column, choices).map((entry) => ({ ...entry, place: place(entry) }));
  return makeKey(column.name, entries, (i) => column.entryOf.at(column.codes[i]), samples);
}

/** Its first entry is every sample with a value, which the legend shows as a bar. */
function gradientKey(title, values, of, samples) {
  const look = { colour: LOOK.BLANK_COLOUR, symbol: LOOK.BLANK_SYMBOL };
  const entries = [{ kind: "gradient" }, { kind: "blank", of, levels: [BLANK], ...look }];
  const key = makeKey(title, entries, (sample) => Number(values[sample] === null), samples);
  const range = extent(values);
  return {
    ...key,
    values,
    range: span(range) ? range : padded(range, Math.abs(range[0]) / 2 || 1),
  };
}

function gradientColour(fraction) {
  const stops = LOOK.GRADIENT;
  const position = fraction * (stops.length - 1);
  const below = Math.min(Math.floor(position), stops.length - 2);
  const channel = (start) => {
    const [a, b] = [below, below + 1].map((i) => parseInt(stops[i].slice(start, start + 2), 16));
    return Math.round(a + (b - a) * (position - below))
      .toString(16)
      .padStart(2, "0");
  };
  return `#${[1, 3, 5].map(channel).join("")}`;
}

/** The keys for `colours` and `symbols`. They are the same key if one column sets both. */
function chosenKeys(choices, samples) {
  const { taxon } = choices;
  const [byColour, bySymbol] = [choices.colour, choices.symbol].map(columnNamed);
  const symbols = bySymbol && columnKey(bySymbol, choices, samples);
  if (taxon) {
    const values = abundanceOf(taxon.level, taxon.name);
    return { colours: gradientKey(abundanceTitle(taxon), values, IN_TABLE, samples), symbols };
  }
  if (!byColour) return { symbols };
  const { name, unit, levels } = byColour;
  if (isGradient(byColour, choices))
    return { colours: gradientKey(name + unit, numbersOf(byColour), name, samples), symbols };
  const colours = columnKey(byColour, choices, samples);
  // Symbols join many colours, unless they are needed for another column.
  const both = bySymbol ? bySymbol === byColour : levels.length > LOOK.CLEAR_COLOURS;
  return { colours, symbols: both ? colours : symbols };
}

/** Samples are `faint` under trends. */
function lookOf(colour, symbol, placed, faint = false) {
  const look = { colour, symbol };
  if (placed)
    return { ...look, radius: Math.max(4, DOT_RADIUS + 1), edge: "black", edgeWidth: 1.3 };
  if (HAS_PLACED) return { ...look, radius: 0.8 * DOT_RADIUS, opacity: 0.7 };
  if (faint) return { ...look, radius: 0.85 * DOT_RADIUS, opacity: 0.45 };
  if (DOT_RADIUS <= 3) return { ...look, radius: DOT_RADIUS, opacity: 0.75 };
  return { ...look, radius: DOT_RADIUS, opacity: 0.9, edge: "#4a5360", edgeWidth: 0.4 };
}

/** Reference and placed samples. A flagged one belongs to the third entry as well. */
function roleKey(coloured, samples) {
  const { reference, standIns } = DATA.samples;
  const [before, after] =
    coloured && !standIns ? [MUTED, "white"] : [GREY, coloured ? "white" : BLUE];
  const entry = (name, look, levels) => ({ name, kind: "role", look, of: ROLES, levels });
  const entries = [
    entry(standIns ? "Stand-ins" : "Reference", lookOf(before, "circle", false), [REFERENCE]),
    entry("Placed", lookOf(after, "circle", true), [PLACED, PLACED_AND_FLAGGED]),
  ];
  const key = makeKey("Samples", entries, (sample) => Number(sample >= reference), samples);
  const flagged = entry("Flagged", { ...FLAG_LOOK, radius: 6.5 }, [PLACED_AND_FLAGGED]);
  key.entries.push(...makeKey("", [flagged], (i) => (FLAGGED.has(i) ? 0 : null), samples).entries);
  return key;
}

/** The `keys` in force, the samples `placed` and `drawn`, and each one's look, or null. */
function styleSamples(choices) {
  const [hidden, placed] = [hiddenBy(choices.hidden), EVERY_SAMPLE.filter(hasPlace(choices))];
  const samples = { placed, drawn: placed.filter((i) => !hidden[i]) };
  const { colours, symbols } = chosenKeys(choices, samples);
  const roles = placed.at(-1) >= DATA.samples.reference ? roleKey(colours, samples) : undefined;
  const keys = [...new Set([colours, symbols, roles])].filter(Boolean);
  const faint = choices.against !== null && choices.trend !== null;
  const shades = Array.from({ length: SHADES }, (_, i) => gradientColour(i / (SHADES - 1)));
  const kinds = new Map();

  const lookAt = (sample) => {
    const placed = sample >= DATA.samples.reference;
    const entry = colours?.entries[colours.of(sample)] ?? {
      colour: HAS_PLACED && !placed ? GREY : BLUE,
    };
    const shaded = entry.kind === "gradient";
    const fraction = shaded ? (colours.values[sample] - colours.range[0]) / span(colours.range) : 0;
    const colour = shaded ? shades[Math.round(fraction * (SHADES - 1))] : entry.colour;
    const symbol = symbols?.entries[symbols.of(sample)].symbol ?? "circle";
    const kind = `${colour} ${symbol} ${placed}`;
    if (!kinds.has(kind)) {
      // What matters least is drawn first: blanks, large groups and low abundances.
      const layer = 2 * placed + !["blank", "other"].includes(entry.kind);
      const rank = shaded ? (choices.taxon ? fraction : 0) : -(entry.size ?? 0);
      kinds.set(kind, { ...lookOf(colour, symbol, placed, faint), layer, rank });
    }
    return kinds.get(kind);
  };
  const looks = EVERY_SAMPLE.map(() => null);
  for (const sample of samples.drawn) looks[sample] = lookAt(sample);
  return { ...samples, colours, symbols, keys, looks };
}

/** The lines that describe a sample when the reader points at it. */
function describeSample(
  sample,
  { colours },
  { symbol, against, facet, pathBy, pathOrder, taxon, colour },
) {
  const { ids, reference, placements } = DATA.samples;
  const lines = [ids[sample]];
  if (taxon)
    lines.push(`${colours.title}: ${formatted(colours.values[sample], "number") || "no value"}`);
  for (const name of new Set([colour, symbol, against, facet, pathOrder && pathBy, pathOrder])) {
    const column = columnNamed(name);
    if (column) lines.push(`${name}: ${column.levels[column.codes[sample]] ?? "no value"}`);
  }
  return sample < reference ? lines : [...lines, placements[sample - reference]];
}

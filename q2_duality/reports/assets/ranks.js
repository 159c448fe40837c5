// The features and the taxa at each rank: finding one, choosing it, and its abundance.
"use strict";

function rankNamed(level) {
  return DATA.features.ranks.find(({ name }) => name === level);
}

/** A taxon's row at its rank, or -1. A feature is also known by its id. */
function rowOf(level, name) {
  const { names, ids } = rankNamed(level);
  const row = names.indexOf(name);
  return row < 0 && ids ? ids.indexOf(name) : row;
}

/** The {level, name} by which the state knows a taxon, or null if the page does not list it. */
function listedTaxon(level, name) {
  const row = rowOf(level, name);
  return row < 0 ? null : { level, name: rankNamed(level).names[row] };
}

function hasAbundance(level, name) {
  return Boolean(DATA.features.abundances?.ranks[level][rowOf(level, name)]);
}

function isInTable(sample) {
  const { totals, relative } = DATA.features.abundances;
  return relative ? Boolean(totals[sample]) : totals[sample] !== null;
}

/** A taxon's value in each sample, or null for one that the table lacks. */
function abundanceOf(level, name) {
  if (!hasAbundance(level, name)) return null;
  const { ranks, totals, relative } = DATA.features.abundances;
  const [steps, amounts] = ranks[level][rowOf(level, name)];
  const values = totals.map((_, sample) => (isInTable(sample) ? 0 : null));
  let sample = 0;
  steps.forEach((step, i) => {
    sample += step;
    values[sample] = relative ? (100 * amounts[i]) / totals[sample] : amounts[i];
  });
  return values;
}

function abundanceTitle({ name }) {
  return DATA.features.abundances.relative ? `${name} (% of the sample)` : name;
}

/** Colour the samples by the taxon's abundance, and chart it, if the page has it. */
function chooseTaxon(level, name) {
  const taxon = listedTaxon(level, name);
  if (hasAbundance(level, name)) update({ taxon, charted: taxon });
}

function isPinned(level, name) {
  const taxon = listedTaxon(level, name);
  return state.pinned.some((pinned) => same(pinned, taxon));
}

/** Draw the taxon's arrow whatever its rank among the others; or stop doing so. */
function pinTaxon(level, name) {
  const taxon = listedTaxon(level, name);
  if (taxon) update({ pinned: toggled(state.pinned, taxon) });
}

/** The {rank, row} of each arrow to draw: the pinned ones, and then the leading ones. */
function chosenRows({ axes, level, count, ranking, variable, pinned }) {
  const rank = rankNamed(level);
  const leading = {
    variable: rank.byVariable[variable],
    shown: rank.byView[viewOf(axes)],
    reported: rank.overall,
  }[ranking];
  const unpinned = (row) => !isPinned(level, rank.names[row]);
  return [
    ...pinned.map((taxon) => ({
      rank: rankNamed(taxon.level),
      row: rowOf(taxon.level, taxon.name),
    })),
    ...leading
      .slice(0, count)
      .filter(unpinned)
      .map((row) => ({ rank, row })),
  ];
}

// A taxon's abundance, or a distance of each sample: by group, or against a number with trends.
"use strict";

{
  const { layouts, distances } = DATA.sections.measures;

  /** The samples that have a value and the `layout`'s columns, by their levels in order. */
  function grouped(values, { groups, against }) {
    const columns = groups.map(columnNamed);
    const needed = [...columns, columnNamed(against)].filter(Boolean);
    const { reference, standIns } = DATA.samples;
    const samples = EVERY_SAMPLE.filter(
      (i) =>
        i >= reference === standIns &&
        (values[i] ?? null) !== null &&
        needed.every(({ codes }) => codes[i] >= 0),
    );
    const places = columns.map((column) => placesOf(column, state));
    const placeOf = (i) =>
      columns.reduce((sum, { codes, levels }, k) => sum * levels.length + places[k][codes[i]], 0);
    const cells = [...collected(samples, placeOf)].sort(([a], [b]) => a - b);
    const entries = columns.length === 1 && entriesOf(columns[0], state);
    return cells.map(([, samples], k) => {
      const level = ({ codes }) => codes[samples[0]];
      return {
        samples,
        name: columns.map((column) => column.levels[level(column)]).join(", ") || "All",
        colour: entries
          ? entries[columns[0].entryOf[level(columns[0])]].colour
          : PALETTE[k % PALETTE.length],
      };
    });
  }

  function median(values) {
    const sorted = Float64Array.from(values).sort();
    return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
  }

  function summaryOf(groups, { values, title, counts, unit = "" }, layout) {
    const own = groups.map(({ samples }) => samples.map((i) => values[i]));
    const column = (title, style, value) => ({ title, style, values: own.map(value) });
    const present = column("Present in", "percent", (y) => y.filter(Boolean).length / y.length);
    const quantity = (name, value) => ({
      ...column(name + unit, "number", value),
      saved: `${name}: ${title}`,
    });
    return [
      column(layout.groups.join(", ") || "Group", "text", (_, k) => groups[k].name),
      column("Samples", "count", (y) => y.length),
      ...(counts ? [present] : []),
      quantity("Mean", mean),
      quantity("Median", median),
    ];
  }

  /** Fill the menus of a chart's columns; `choose` is given the reader's changes. */
  function offerLayouts(id, layout, opening, choose) {
    const numbers = DATA.columns.filter(({ numeric }) => numeric).map(({ name }) => name);
    const groupings = [[], ...LISTABLE.map(({ name }) => [name]), opening.groups, layout.groups];
    const distinct = [...collected(groupings, JSON.stringify).values()].map(([first]) => first);
    for (const [part, options] of Object.entries({
      groups: distinct,
      against: [null, ...numbers],
    })) {
      const menu = byId(`${id}-${part}`);
      const labels = options.map((option) => [option].flat().join(" and ") || "None");
      const chosen = options.findIndex((option) => same(option, layout[part]));
      fillMenu(menu, labels, chosen);
      menu.onchange = () => choose({ [part]: options[menu.value] });
    }
  }

  /** Draw `measure`: {name, title, values, counts, unit}. A chosen layout lasts while `key` does. */
  function drawMeasure(id, table, measure, opening, key) {
    const own = state.layouts[id];
    const layout = own && same(own.key, key) ? own : opening;
    const groups = grouped(measure.values, layout);
    offerLayouts(id, layout, opening, (changes) =>
      update({ layouts: { ...state.layouts, [id]: { ...layout, ...changes, key } } }),
    );
    const by = [...layout.groups, layout.against].filter((name) => name !== null).join(" and ");
    const heading = by ? `${measure.name} by ${by}` : measure.name;
    byId(`${id}-title`).textContent = heading;
    byId(`${id}-boxes`).hidden = layout.against !== null;
    for (const each of [id, table]) byId(each).dataset.name = heading;
    showTable(table, summaryOf(groups, measure, layout));
    drawGroupChart(id, groups, measure, layout);
  }

  /** The taxon that was last clicked; until then, the one that leads for the variable. */
  function chartedTaxon() {
    const { name: level, names, byVariable } = rankNamed(OPENING.level);
    const row = byVariable[state.variable]?.find((row) => hasAbundance(level, names[row]));
    return state.charted ?? (row === undefined ? null : { level, name: names[row] });
  }

  /** With no variable to follow, the chart follows the map. */
  function layoutOfMap() {
    const column = columnNamed(state.colour);
    const shaded = column && isGradient(column, state);
    return {
      groups: LISTABLE.includes(column) && !shaded ? [column.name] : [],
      against: state.against ?? (shaded ? column.name : null),
    };
  }

  function drawAbundance() {
    const taxon = chartedTaxon();
    byId("by-group-pair").hidden = !taxon;
    byId("by-group").setAttribute("role", taxon ? "figure" : "none");
    if (!taxon) return;
    const values = abundanceOf(taxon.level, taxon.name);
    const unit = DATA.features.abundances.relative ? " (%)" : "";
    const measure = { name: taxon.name, title: abundanceTitle(taxon), values, counts: true, unit };
    const opening = layouts.find(({ variable }) => variable === state.variable) ?? layoutOfMap();
    drawMeasure("by-group", "group-abundances", measure, opening, state.variable);
  }

  function drawDistances() {
    const own = distances.findIndex(({ variable }) => variable === state.variable);
    const chosen = state.distance ?? Math.max(own, 0);
    const { title, values, ...opening } = distances[chosen];
    const menu = byId("sample-distances-choice");
    fillMenu(
      menu,
      distances.map(({ title }) => title),
      chosen,
    );
    menu.onchange = () => update({ distance: Number(menu.value) });
    byId("sample-distances").setAttribute("role", "figure");
    drawMeasure(
      "sample-distances",
      "group-distances",
      { name: title, title, values },
      opening,
      chosen,
    );
  }

  const shared = ["variable", "layouts", "orders", "palette", "trend", "pathBy"];
  if (byId("by-group")) {
    const ofMap = layouts.length ? [] : ["colour", "switched", "against"];
    watch([...shared, ...ofMap, "charted"], drawAbundance);
    keepDrawn("by-group", drawAbundance);
    // In the table of tests a name leads to its groups, not back to the plot.
    byId("tested")?.addEventListener("click", ({ target }) => {
      if (target.matches(".link")) byId("by-group-pair").scrollIntoView({ block: "nearest" });
    });
  }
  if (distances.length) {
    watch([...shared, "distance"], drawDistances);
    keepDrawn("sample-distances", drawDistances);
  }
}

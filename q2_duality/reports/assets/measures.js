// A taxon's abundance, or a distance of each sample: by group, or against a number with trends.
// A layout is {groups, against}: the names of some columns, and of a numeric one or null.
"use strict";

{
  const { layouts, distances } = DATA.sections.measures;
  const MOST_DOTS = 10000;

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

  const broken = (text, width) => wrapped(text, width).map(plain).join("<br>");
  const dotsOf = (samples) => ({ text: samples.map((i) => plain(DATA.samples.ids[i])) });

  /** Boxes lie flat, so that any number of groups has room for its name. */
  function boxes(groups, { values, title }, layout, { width, dots }) {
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
        ...dotsOf(samples),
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
    const yaxis = axis(broken(layout.groups.join(", "), height), {
      tickmode: "array",
      tickvals: [...groups.keys()],
      ticktext: names.map((lines) => lines.map(plain).join("<br>")),
      range: [groups.length - 0.5, -0.5],
    });
    return { traces, height, notes: [], axes: { xaxis: axis(broken(title, 0.5 * width)), yaxis } };
  }

  function curves(groups, { values, title }, layout, { width, dots }) {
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
          ...dotsOf(samples),
          ...along(dots ? samples.map((i) => [x[i], values[i]]) : [[null, null]]),
          name: broken(group.name, 0.7 * width),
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
    const yaxis = axis(broken(title, 240), { range: padded(range, 0.05 * span(range) || 1) });
    const xaxis = axis(broken(column.name + column.unit, 0.7 * width));
    return { traces, height: 280, notes: trendNotes(trends, state), axes: { xaxis, yaxis } };
  }

  /** Draw `measure`: {name, title, values, counts, unit}. `key` is what the reader's layout is kept for. */
  function drawMeasure(id, table, measure, opening, key) {
    const own = state.layouts[id];
    const layout = own && same(own.key, key) ? own : opening;
    const groups = grouped(measure.values, layout);
    const choose = (changes) =>
      update({ layouts: { ...state.layouts, [id]: { ...layout, ...changes, key } } });
    const offer = (menu, options, label) => {
      const chosen = options.findIndex((option) => same(option, layout[menu]));
      fillMenu(
        byId(`${id}-${menu}`),
        options.map((option) => label(option) || "None"),
        chosen,
      );
      byId(`${id}-${menu}`).onchange = ({ target }) => choose({ [menu]: options[target.value] });
    };
    const single = LISTABLE.map(({ name }) => [name]);
    const unlisted = [opening.groups, layout.groups].filter(
      (names, k, both) =>
        names.length && !single.some((one) => same(one, names)) && !(k && same(...both)),
    );
    offer("groups", [[], ...unlisted, ...single], (names) => names.join(" and "));
    offer(
      "against",
      [null, ...DATA.columns.filter(({ numeric }) => numeric).map(({ name }) => name)],
      (name) => name,
    );

    const by = [...layout.groups, layout.against].filter((name) => name !== null).join(" and ");
    const heading = by ? `${measure.name} by ${by}` : measure.name;
    byId(`${id}-title`).textContent = heading;
    byId(`${id}-boxes`).hidden = layout.against !== null;
    for (const each of [id, table]) byId(each).dataset.name = heading;
    showTable(table, summaryOf(groups, measure, layout));

    const width = byId(id).clientWidth;
    if (!width) return;
    const dots = groups.reduce((sum, { samples }) => sum + samples.length, 0) <= MOST_DOTS;
    const draw = layout.against === null ? boxes : curves;
    const { traces, height, notes, axes } = draw(groups, measure, layout, { width, dots });
    if (!dots) notes.push(`Above ${FORMATS.count(MOST_DOTS)} samples, no dots are drawn`);
    if (!groups.length) notes.push("No sample has all these values");
    const lines = notes.flatMap((note) => wrapped(note, width - 8));
    const [top, showlegend] = [
      8 + 16 * lines.length + 8 * (lines.length > 0),
      draw === curves && layout.groups.length > 0,
    ];
    const legendRows = showlegend
      ? Math.ceil(
          (groups.length * (textWidth(groups.map(({ name }) => name)) + 50)) / (0.75 * width),
        ) + 1
      : 0;
    drawChart(id, traces, {
      ...axes,
      height: top + height + 64 + 20 * Math.min(legendRows, groups.length + 1),
      margin: { l: 60, r: 16, t: top, b: 48 },
      title: {
        text: lines.map(plain).join("<br>"),
        font: { size: 12, color: MUTED },
        x: 0.005,
        y: 1,
        yanchor: "top",
        pad: { t: 14 },
      },
      showlegend,
      // A finger must be able to scroll past the chart.
      dragmode: matchMedia("(pointer: coarse)").matches ? false : "zoom",
      legend: {
        orientation: "h",
        x: 0,
        y: -56 / height,
        yanchor: "top",
        itemsizing: "constant",
        title: { text: plain(layout.groups.join(", ")), side: "top" },
      },
    });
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

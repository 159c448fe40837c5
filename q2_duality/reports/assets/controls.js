// The menus. Each lists options {label, chosen, changes} for the present state, so it can show
// nothing but that state, and offer nothing that cannot be drawn.
"use strict";

const NUMBERS = DATA.columns.filter(({ numeric, levels }) => numeric && levels.length > 1);
const GROUPINGS = DATA.columns.filter(({ levels }) => levels.length > 0);
const SUBJECTS = GROUPINGS.filter(
  ({ levels, codes }) => levels.length < codes.filter((code) => code >= 0).length,
);
const AS_IN_PAPER = { level: "feature", ranking: "reported", scaling: "standard", loadings: true };
const MOST_PANELS = DATA.rules.mostPanels;

const holds = (values) => Object.entries(values).every(([key, value]) => same(state[key], value));
const everyAxis = (map = state.map) => [...DATA.maps[map].titles.keys()];

/** An option that sets `values`, and that makes the changes `also` when it is picked. */
function option(label, values, also = {}) {
  return { label, chosen: holds(values), changes: { ...values, ...also } };
}

function columnOptions(key, columns, none = "None") {
  return [
    option(none, { [key]: null }),
    ...columns.map(({ name }) => option(name, { [key]: name })),
  ];
}

/** The axes for one `place` in the view. Picking one that is shown elsewhere swaps the two. */
function axisOptions(place, offered = everyAxis()) {
  const { axes } = state;
  const unused = everyAxis().find((k) => !axes.includes(k));
  return offered.map((k) => {
    const next = axes.map((shown) => (shown === k ? (axes[place] ?? unused) : shown));
    next[place] = k;
    return {
      ...option(`Axis ${k + 1}`, { axes: next }, { zoom: null }),
      disabled: next.length > 2 && Math.max(...next) >= DATA.rules.leadingAxes,
    };
  });
}

function acrossOptions() {
  const up = state.axes.slice(0, 2).at(-1);
  const besideUp = (k) =>
    everyAxis().length === 1 ? [k] : [k, k === up ? everyAxis().find((j) => j !== k) : up];
  const axes =
    state.against === null
      ? axisOptions(0)
      : everyAxis().map((k) =>
          option(`Axis ${k + 1}`, { axes: besideUp(k), against: null }, { zoom: null }),
        );
  // The leading axis is the one that most readers want to see against a column.
  const kept = state.against === null ? [Math.min(...state.axes)] : state.axes;
  return [
    ...axes,
    ...NUMBERS.map(({ name }) => option(name, { against: name }, { axes: kept, zoom: null })),
  ];
}

function colourOptions() {
  const columns = columnOptions("colour", DATA.columns).map(({ label, changes }) =>
    option(label, { ...changes, taxon: null }),
  );
  return state.taxon ? [option(state.taxon.name, { taxon: state.taxon }), ...columns] : columns;
}

function levelOptions() {
  const { ranks, points } = DATA.features;
  const offersPaper = !points && !DATA.variables.length;
  const inPaper = offersPaper && holds(AS_IN_PAPER);
  const { ranking, scaling, loadings } = OPENING;
  const back = inPaper ? { ranking, scaling, loadings, zoom: null } : {};
  const count = state.count || OPENING.count;
  const options = [
    ...ranks
      .filter(({ name, size }) => size > 1 || [state.level, "feature"].includes(name))
      .map(({ name }) =>
        option(
          name === "feature" ? "Features" : capitalised(name),
          { level: name },
          { ...back, count },
        ),
      )
      .map((each) => ({ ...each, chosen: each.chosen && !inPaper })),
    ...(offersPaper
      ? [option("Features, as in Satten et al.", AS_IN_PAPER, { count, zoom: null })]
      : []),
  ];
  return [
    ...options.map((each) => ({ ...each, chosen: each.chosen && state.count > 0 })),
    option("None", { count: 0 }),
  ];
}

/** The plain map opens as papers print it, with an ellipse around each group. */
function mapOptions() {
  return DATA.maps.map(({ name }, map) => {
    const axes = everyAxis(map).slice(0, state.against === null ? 2 : 1);
    const outline = state.outline ?? (map ? "spread" : null);
    return option(name, { map }, { axes, outline, zoom: null, scaling: OPENING.scaling });
  });
}

function numbersOptions() {
  const column = columnNamed(state.colour);
  if (state.taxon || !column?.numeric) return "Not a number";
  const shaded = isGradient(column, state);
  const switched = toggled(state.switched, column.name);
  return [true, false].map((gradient) =>
    option(gradient ? "A gradient" : "Groups", gradient === shaded ? {} : { switched }),
  );
}

/** By the id of each menu: its options, or a few words on why it has none at present. */
const MENUS = {
  map: mapOptions,
  colour: colourOptions,
  level: levelOptions,
  variable: () =>
    DATA.variables.map((variable, k) =>
      option(
        variable,
        { variable },
        {
          ranking: "variable",
          distance: null,
          ...(DATA.colours[k] !== null && { colour: DATA.colours[k], taxon: null }),
        },
      ),
    ),
  "axis-x": acrossOptions,
  "axis-y": () =>
    everyAxis().length > 1 || state.against !== null
      ? axisOptions(state.against === null ? 1 : 0)
      : "One axis only",
  "axis-z": () => {
    if (state.against !== null) return "Needs a map";
    if (state.facet !== null) return "Needs one panel";
    if (everyAxis().length < 3) return "Two axes only";
    if (state.axes.some((k) => k >= DATA.rules.leadingAxes))
      return `Axes 1–${DATA.rules.leadingAxes} only`;
    return [
      option("None", { axes: state.axes.slice(0, 2) }),
      ...axisOptions(2, everyAxis().slice(0, DATA.rules.leadingAxes)),
    ];
  },
  outline: () =>
    whyNoOutlines(state) ?? [
      option("None", { outline: null }),
      ...Object.entries(DATA.rules.ellipse.words).map(([outline, words]) =>
        option(words, { outline }),
      ),
      option("Convex hulls", { outline: "hull" }),
    ],
  centroids: () =>
    whyNoOutlines(state, { groups: true }) ?? [
      option("No", { centroids: false }),
      option("Yes", { centroids: true }),
    ],
  symbol: () =>
    columnOptions(
      "symbol",
      GROUPINGS.filter(({ numeric, levels }) => !numeric || levels.length <= LOOK.SYMBOLS.length),
    ),
  facet: () =>
    state.axes.length > 2
      ? "2-D only"
      : columnOptions(
          "facet",
          SUBJECTS.filter(({ levels }) => levels.length > 1 && levels.length <= MOST_PANELS),
        ),
  trend: () =>
    state.against === null
      ? "Needs a number across"
      : [
          option("Lines with 95% bands", { trend: "band" }),
          option("Lines", { trend: "line" }),
          option("None", { trend: null }),
        ],
  numbers: numbersOptions,
  listed: () => columnOptions("listed", LISTABLE),
  "path-by": () =>
    columnOptions("pathBy", SUBJECTS).map(({ label, changes }) => {
      const order = state.pathOrder ?? state.against;
      return option(label, changes, { pathOrder: order === changes.pathBy ? null : order });
    }),
  "path-order": () =>
    state.pathBy === null
      ? "Needs a subject"
      : columnOptions(
          "pathOrder",
          GROUPINGS.filter(({ name }) => name !== state.pathBy),
          "No paths",
        ).map(({ label, changes }) => {
          const column = columnNamed(changes.pathOrder);
          return option(
            label,
            changes,
            column?.alphabetical && LISTABLE.includes(column) && { listed: label },
          );
        }),
  labels: () => [
    option("None", { labels: null }),
    option("Sample id", { labels: { column: null } }),
    ...GROUPINGS.map(({ name }) => option(name, { labels: { column: name } })),
  ],
  overlay: () => [
    option("None", { overlay: null }),
    ...(DATA.variableFits.length
      ? [option("The model's variable", { overlay: { every: "variable" } })]
      : []),
    ...(DATA.fits.filter(({ vectors }) => vectors).length > 1
      ? [option("Every number", { overlay: { every: "number" } })]
      : []),
    ...DATA.fits.map(({ name }) => option(name, { overlay: { column: name } })),
  ],
  count: () =>
    Array.from({ length: DATA.rules.mostArrows + 1 }, (_, count) =>
      option(String(count), { count }),
    ),
  ranking: () => [
    ...(DATA.variables.length ? [option("The variable", { ranking: "variable" })] : []),
    option("Axes shown", { ranking: "shown" }),
    option("Axes reported", { ranking: "reported" }),
  ],
  loadings: () => [
    option("Least squares", { loadings: false }, { zoom: null }),
    option("Loadings of Satten et al.", { loadings: true }, { zoom: null }),
  ],
  scaling: () => [
    option("Keep distances", { scaling: "principal" }, { zoom: null }),
    option("Unit axes", { scaling: "standard" }, { zoom: null }),
  ],
};
const OF_MARKS = ["overlay", "count", "ranking", "loadings"];

function optionsOf(id) {
  if (state.map && [...OF_MARKS, "level", "scaling"].includes(id)) return "Not on this map";
  return state.against !== null && OF_MARKS.includes(id) ? "Needs a map" : MENUS[id]();
}

function showMenu(menu) {
  const listed = optionsOf(menu.id);
  menu.disabled = typeof listed === "string";
  const options = menu.disabled ? [option(listed, {})] : listed;
  // The same elements are kept where they can be, so that a menu that is open stays usable.
  menu.length = options.length;
  options.forEach(({ label, disabled = false }, i) => {
    if (menu[i].textContent !== label) menu[i].textContent = label;
    menu[i].disabled = disabled;
  });
  menu.selectedIndex = options.findIndex(({ chosen }) => chosen);
  menu.onchange = () => update(options[menu.selectedIndex].changes);
}

function showControls() {
  byId("controls").querySelectorAll("select").forEach(showMenu);
  const unpin = ({ level, name }) =>
    element("button", { title: "Unpin", onclick: () => pinTaxon(level, name) }, `${name} ×`);
  byId("pinned").replaceChildren(...state.pinned.map(unpin));
  byId("show-all").hidden = !state.hidden.length;
  document.body.classList.toggle("other-map", state.map > 0);
}

watch(
  Object.keys(state).filter((key) => key !== "turn"),
  showControls,
);
byId("show-all").onclick = () => update({ hidden: [] });
byId("start-over").onclick = () => {
  update(OPENING);
  for (const search of document.querySelectorAll("input[type=search]")) {
    search.value = "";
    search.oninput?.();
  }
};
addEventListener("pageshow", showControls);

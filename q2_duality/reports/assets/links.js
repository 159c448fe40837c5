// The tables that follow the biplot's state, and the cells that change it.
"use strict";

function showPlot() {
  byId("biplot").scrollIntoView({ block: "nearest" });
}

function linkButton(text, title, act) {
  const onclick = () => {
    act();
    showPlot();
  };
  return element("button", { className: "link", title, onclick }, text);
}

LINKS.taxon = ({ taxon: level, values }, row) => {
  const name = values[row];
  if (rowOf(level, name) < 0) return [name];
  const pin = element(
    "button",
    { className: "pin", title: "Keep it on the plot", onclick: () => pinTaxon(level, name) },
    "Pin",
  );
  Object.assign(pin.dataset, { level, name });
  pin.setAttribute("aria-pressed", isPinned(level, name));
  const colour = () => chooseTaxon(level, name);
  return [
    pin,
    hasAbundance(level, name)
      ? linkButton(name, "Colour the samples by its abundance", colour)
      : name,
  ];
};

LINKS.sample = ({ values }, row) => {
  const find = () => {
    const found = DATA.samples.ids.indexOf(values[row]);
    const { map, axes, against, facet } = hasPlace(state)(found) ? state : OPENING;
    const shown = hiddenBy(state.hidden)[found] ? [{ of: IDS, levels: [found], shown: true }] : [];
    update({ found, map, axes, against, facet, hidden: [...state.hidden, ...shown], zoom: null });
  };
  return [linkButton(values[row], "Find it on the plot", find)];
};

function showRank() {
  const { name, names, ids, lineages, size, columns } = rankNamed(state.level);
  const text = (title, values) => ({ title, values, style: "text" });
  const named = lineages.some(Boolean);
  const renamed = ids && !same(ids, names);
  showTable("features", [
    { ...text(ids ? (renamed ? "Name" : "Feature") : capitalised(name), names), taxon: name },
    ...columns,
    ...(renamed ? [text("Feature", ids)] : []),
    ...(named ? [text("Lineage", lineages)] : []),
  ]);
  byId("features").closest("section").querySelector("h2").textContent = ids
    ? "Features"
    : `Taxa by ${name}`;
  byId("rows-cut").textContent =
    names.length < size
      ? `The leading ${FORMATS.count(names.length)} of ${FORMATS.count(size)} are listed.`
      : "";
}

function showFits() {
  if (state.map) return;
  const view = viewOf(state.axes);
  const fits = [...DATA.fits].sort((a, b) => b.adjusted[view] - a.adjusted[view]);
  const column = (title, style, value) => ({ title, style, values: fits.map(value) });
  const axes = increasing(state.axes).map((k) => k + 1);
  showTable("metadata-fits", [
    column("Column", "text", ({ name }) => name),
    column("Drawn as", "text", ({ levels }) =>
      levels ? counted(levels.length, "centroid") : "vector",
    ),
    column("Samples", "count", ({ samples }) => samples),
    column(
      `R², ${axes.length > 1 ? "axes" : "axis"} ${axes.join(", ")}`,
      "fixed",
      ({ rSquared }) => rSquared[view],
    ),
    column("Adjusted R²", "fixed", ({ adjusted }) => adjusted[view]),
  ]);
}

if (DATA.features) watch(["level"], showRank);
if (DATA.fits.length) watch(["axes", "map"], showFits);
watch(["pinned"], () => {
  for (const pin of document.querySelectorAll(".pin")) {
    pin.setAttribute("aria-pressed", isPinned(pin.dataset.level, pin.dataset.name));
  }
});

// What is drawn around groups of samples: ellipses, hulls and centroids.
"use strict";

/** Why the colours have no outlines, if they have none. Centroids need only `groups`. */
function whyNoOutlines(choices, { groups = false } = {}) {
  const column = columnNamed(choices.colour);
  if (choices.taxon || !column || isGradient(column, choices)) return "Needs groups";
  if (choices.against !== null) return "Needs a map";
  return groups || choices.axes.length === 2 ? null : "2-D only";
}

/** Whether outlines and trends describe the placed samples, as no other has the metadata. */
function describesPlaced({ colour, taxon, against, facet }) {
  const lacking = ({ codes }) => codes.slice(0, DATA.samples.reference).every((code) => code < 0);
  const columns = [taxon ? null : colour, against, facet].map(columnNamed).filter(Boolean);
  return HAS_PLACED && columns.some(lacking);
}

/** Each level of the colours that has some of `samples`, with those; or else all as one group. */
function colourGroups(samples, { colours, symbols }, choices) {
  const placed = describesPlaced(choices);
  const described = samples.filter((i) => i >= DATA.samples.reference === placed);
  if (!colours || colours.values) return [{ colour: INK, samples: described }];
  const members = collected(described, colours.of);
  return colours.entries.flatMap(({ colour, symbol, isLevel }, position) => {
    if (!isLevel || !members.has(position)) return [];
    const sign = colours === symbols ? symbol : "diamond";
    return { colour, symbol: sign, samples: members.get(position) };
  });
}

/** Each of `groups` with its `corners` on the axes shown, and its `centre`. */
function groupOutlines(groups, columns, choices) {
  if (whyNoOutlines(choices, { groups: true }) || !(choices.outline || choices.centroids))
    return [];
  const kind = whyNoOutlines(choices) ? null : choices.outline;
  return groups.map((group) => {
    const own = columns.map((values) => group.samples.map((i) => values[i]));
    const centre = own.map(mean);
    let corners = [];
    if (kind === "hull") corners = hull(own[0].map((x, i) => [x, own[1][i]]));
    else if (kind && own[0].length >= DATA.rules.ellipse.fewest)
      corners = ellipse(own, centre, kind);
    return { ...group, corners, centre };
  });
}

function ellipse(columns, centre, kind) {
  const { radii, corners } = DATA.rules.ellipse;
  const [x, y] = columns.map((values, k) => values.map((value) => value - centre[k]));
  const covariance = (a, b) => dot(a, b) / (x.length - 1);
  const across = Math.sqrt(covariance(x, x));
  const lean = across && covariance(x, y) / across;
  const up = Math.sqrt(Math.max(0, covariance(y, y) - lean ** 2));
  const [radius, power] = radii[kind];
  return around(corners, [radius * x.length ** power]).map(([u, v]) => [
    centre[0] + across * u,
    centre[1] + lean * u + up * v,
  ]);
}

/** The corners of the convex hull, by Andrew's monotone chain. */
function hull(points) {
  const turnsLeft = (a, b, c) => (b[0] - a[0]) * (c[1] - a[1]) > (b[1] - a[1]) * (c[0] - a[0]);
  const half = (sorted) => {
    const chain = [];
    for (const point of sorted) {
      while (chain.length > 1 && !turnsLeft(chain.at(-2), chain.at(-1), point)) chain.pop();
      chain.push(point);
    }
    return chain.slice(0, -1);
  };
  points.sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  return [...half(points), ...half(points.reverse())];
}

function outlineNotes(groups, choices) {
  const { outline, centroids } = choices;
  if (!groups.length) return [];
  const notes = [];
  const role = describesPlaced(choices) ? "placed" : "reference";
  const whose = HAS_PLACED ? `, from the ${role} samples` : "";
  if (outline && !whyNoOutlines(choices)) {
    const lacking = groups.filter(({ corners }) => !corners.length).length;
    if (lacking < groups.length)
      notes.push(`${DATA.rules.ellipse.words[outline] ?? "Convex hulls"}${whose}`);
    if (lacking) notes.push(`Too few samples to outline ${counted(lacking, "group")}`);
  }
  if (centroids) notes.push(`Large symbols: centroids of ${choices.colour}${whose}`);
  return notes;
}

function drawOutlines(groups, frame) {
  // Many fills, one over another, would darken the samples.
  const opacity = Math.min(0.1, 0.3 / groups.length);
  return groups.map(({ corners, colour }) => {
    const outline = corners.map((corner) => frame.toPixels(corner));
    const style = { "fill-opacity": opacity, stroke: colour, "stroke-width": 1.3 };
    return outline.length > 0 && polygons("outline", [outline], colour, style);
  });
}

function drawCentroids(groups, frame) {
  return groups.map(({ centre, colour, symbol }) => {
    const look = { symbol, radius: 7, colour, edge: INK, edgeWidth: 1.5 };
    return drawSymbol(look, frame.toPixels(centre), { class: "centroid" });
  });
}

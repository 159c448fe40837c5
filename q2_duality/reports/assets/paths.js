// Paths that join each subject's samples in the order of a column.
"use strict";

const MOST_STEPS_NAMED = 8;

/** For each combination of the `columns`' levels, its `samples` in the order of their `steps`. */
function pathsThrough(samples, columns, steps) {
  const paths = collected(samples, (i) => columns.map(({ codes }) => codes[i]).join());
  return [...paths.values()].map((path) => path.sort((i, j) => steps[i] - steps[j]));
}

/** The paths of a `style`'s samples, by the rule of core/layout/outlines.py, and their notes. */
function choosePaths(choices, { drawn }) {
  const { pathBy, pathOrder } = choices;
  if (pathBy === null || pathOrder === null) return { paths: [], remarks: [] };
  const [subjects, order, colours, facets] = [pathBy, pathOrder, choices.colour, choices.facet].map(
    columnNamed,
  );
  const places = placesOf(order, choices);
  const steps = order.codes.map((code) => places[code]);
  const known = drawn.filter((i) => subjects.codes[i] >= 0 && order.codes[i] >= 0);
  const joined = (columns) => {
    const paths = pathsThrough(known, [facets, ...columns].filter(Boolean), steps);
    const tied = (path) => path.filter((i, n) => steps[i] === steps[path[n - 1]]);
    const who = columns.map(({ name }) => name).join(" and ");
    return { paths, who, ties: paths.flatMap(tied).length };
  };
  const whole = joined([subjects]);
  const split = colours && !isGradient(colours, choices) ? joined([subjects, colours]) : whole;
  const { paths, who, ties } =
    whole.ties - split.ties > DATA.rules.splitAbove * known.length ? split : whole;

  const chosen = choices.orders.some(({ of }) => of === pathOrder);
  const names = orderOf(order, choices).map((level) => order.levels[level]);
  if (names.length > MOST_STEPS_NAMED) names.splice(2, names.length - 3, "…");
  const sequence = order.numeric && !order.days && !chosen ? "" : `: ${names.join(" → ")}`;
  return {
    paths,
    note: `Paths join each ${who} in order of ${pathOrder}${sequence}`,
    remarks: [
      order.alphabetical &&
        !chosen &&
        `The order of ${pathOrder} is alphabetical. Change it under “Hide, order and colour”.`,
      ties && `In ${counted(ties, "step")} of the paths, both samples have the same ${pathOrder}.`,
    ],
  };
}

/** A path has its samples' colour if they share one, and a head before the last of them. */
function drawPaths(paths, { x, y, looks }) {
  return paths
    .filter((path) => path.length > 1)
    .flatMap((path) => {
      const colours = new Set(path.map((i) => looks[i].colour));
      const colour = colours.size === 1 ? [...colours][0] : MUTED;
      const line = path.map((i) => [x[i], y[i]]);
      const [from, to] = line.slice(-2);
      const back = Math.min(
        1,
        looks[path.at(-1)].radius / Math.hypot(to[0] - from[0], to[1] - from[1]),
      );
      const tip = to.map((value, k) => value + back * (from[k] - value));
      return [
        strokes("path", [line], colour, 1, { opacity: 0.55, "stroke-linejoin": "round" }),
        polygons("path-head", [arrowhead(from, tip, 8)], colour),
      ];
    });
}

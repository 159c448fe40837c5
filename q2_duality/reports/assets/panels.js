// The figure's layout: one panel, or one for each level of a column, and the legend by them.
"use strict";

const PLOT_HEIGHTS = [300, 680];
const LEGEND_BESIDE_FROM = 600;
const PANEL_GAP = 16;
const SMALLEST_PANEL = 130;

/** Each panel's `title` and `samples`. A level with none of `samples` has no panel. */
function panelsOf(samples, choices) {
  const column = columnNamed(choices.facet);
  if (!column || !samples.length) return [{ samples }];
  const members = collected(samples, (i) => column.codes[i]);
  return orderOf(column, choices)
    .filter((level) => members.has(level))
    .map((level) => ({
      title: `${column.numeric ? `${column.name} ` : ""}${column.levels[level]}`,
      samples: members.get(level),
    }));
}

/** The size of every `plot`, the `offsets` of the panels from the first, and the `block` of all. */
function arrangePanels(titles, { widest, tallest, aspect, beside }) {
  if (titles[0] === undefined) {
    const least = aspect ? (beside ? 0.6 : 1) : 0.4;
    const height = Math.round(Math.min(tallest, widest * Math.min(Math.max(aspect, least), 1.4)));
    // The room to either side of the samples is for labels.
    const width = Math.round(Math.min(widest, height / Math.min(aspect, 1) + 180));
    return {
      plot: { width, height },
      block: { width, height },
      offsets: [[0, 0]],
      head: 0,
      across: 1,
    };
  }
  const square = Math.ceil(titles.length / Math.floor(Math.sqrt(titles.length)));
  const fitting = Math.floor((widest + PANEL_GAP) / (SMALLEST_PANEL + PANEL_GAP));
  const across = Math.max(1, Math.min(square, fitting, beside || titles.length > 3 ? Infinity : 1));
  const down = Math.ceil(titles.length / across);
  const width = Math.floor((widest + PANEL_GAP) / across) - PANEL_GAP;
  const lines = Math.max(...titles.map((title) => wrapped(title, width, true).length));
  const head = LINE_HEIGHT * lines + 4;
  // A panel with none under it has numbers there.
  const between = head + (titles.length % across ? 22 : 10);
  const available = beside ? (tallest - head + between) / down - between : Infinity;
  const natural = width * Math.min(Math.max(aspect, 0.75), 1.3);
  const height = Math.round(Math.max(Math.min(natural, available), SMALLEST_PANEL));
  const steps = [width + PANEL_GAP, height + between];
  return {
    plot: { width, height },
    block: { width: across * steps[0] - PANEL_GAP, height: down * steps[1] - between },
    offsets: titles.map((_, k) => [(k % across) * steps[0], Math.floor(k / across) * steps[1]]),
    head,
    across,
  };
}

/** The panels, with the `corner` of the first and the legend's place, in a figure that fits `room`. */
function arrangeFigure(room, legend, { titles, sides, aspect }) {
  const beside = room.width >= LEGEND_BESIDE_FROM;
  const aside = beside && legend.width ? Math.ceil(legend.width) + 14 : 0;
  const arranged = ([left, top, right, bottom]) => {
    const tallest = Math.min(
      Math.max(room.height - top - bottom, PLOT_HEIGHTS[0]),
      PLOT_HEIGHTS[1],
    );
    const widest = room.width - left - right - aside;
    const panels = arrangePanels(titles, { widest, tallest, aspect, beside });
    const { width, height } = panels.block;
    const foot = top + panels.head + height + bottom;
    const legendAt = beside ? [left + width + right + 10, top] : [6, foot + 14];
    return {
      ...panels,
      legendAt,
      corner: [left, top + panels.head],
      width: left + width + right + aside,
      height: Math.max(foot, legend.height && legendAt[1] + legend.height + 4),
    };
  };
  if (!sides) return arranged([4, 4, 4, 4]);
  // A title's lines take room from the panels, which may then break it into more.
  let figure = null;
  for (let round = 0; round < 3; round++) {
    const more = (side) =>
      figure && sides[side]
        ? LINE_HEIGHT * (titleLines(figure.block, side, sides[side]).length - 1)
        : 0;
    figure = arranged([
      58 + more("left"),
      sides.top ? 42 : 8,
      sides.right ? 58 : 14,
      42 + more("bottom"),
    ]);
  }
  return figure;
}

function drawPanelTitle(title, { plot, head }) {
  const style = { class: "panel-title", "font-weight": "bold", "text-anchor": "middle" };
  const lines = title && wrapped(title, plot.width, true);
  return head > 0 && lettering(lines, [plot.width / 2, 3 - LINE_HEIGHT * lines.length], style);
}

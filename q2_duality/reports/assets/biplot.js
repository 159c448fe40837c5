// Composes the biplot from the state. The screen and the downloads are this one scene.
"use strict";

const WIDEST_LEGEND = 190;
const BELOW_FIGURE = 66; // the caption and a remark, which should be in view too
let dotCanvas = DotCanvas.ifUseful();
/** What is on screen. */
let scene = null;

/** The coordinates, marks and `panels` that `choices` ask for, and the `limits` that hold them. */
function chooseContent(choices, style) {
  const { axes } = choices;
  const { roots, coordinates } = DATA.maps[choices.map];
  // Samples at B and arrows at W, or at B√Λ and W/√Λ: the inner products are the same.
  const stretch = roots.map((root) => (choices.scaling === "standard" ? root : 1));
  const shrink = stretch.map((value) => 1 / value);
  const columns = axes.map((k) => coordinates[k].map((value) => value * shrink[k]));
  if (choices.against !== null) columns.unshift(numbersOf(columnNamed(choices.against)));
  const described = (samples) =>
    panelsOf(samples, choices).map((panel) => {
      const groups = colourGroups(panel.samples, style, choices);
      const trending = choices.against !== null && choices.trend !== null;
      const trends = trending ? groupTrends(groups, ...columns, choices) : [];
      return { ...panel, trends, outlines: groupOutlines(groups, columns, choices) };
    });
  const panels = described(style.drawn);
  if (choices.against !== null) {
    const limits = columns.map(extent).map((range) => padded(range, 0.05 * span(range)));
    return { columns, limits, panels, marks: [] };
  }

  const reach = Math.max(...columns.flatMap(extent).map(Math.abs)) || 1;
  const marks = choices.map
    ? []
    : [...metadataMarks(choices, shrink, reach), ...taxonMarks(choices, stretch)];
  const factor = scaleArrows(marks, DATA.rules.arrowReach * reach);
  // With the outlines of hidden samples too, so that hiding some leaves the rest in place.
  const outlined = choices.hidden.length ? [...panels, ...described(style.placed)] : panels;
  const ends = [
    ...marks.flatMap(({ at, low, high }) => (low ? [at, low, high] : [at])),
    ...outlined.flatMap(({ outlines }) => outlines.flatMap(({ corners }) => corners)),
  ];
  const margin = marks.length && axes.length < 3 ? 0.06 : 0.02;
  const limits = columns.map((column, k) => {
    const range = extent([0, ...extent(column), ...ends.map((end) => end[k])]);
    return padded(range, 0.03 * span(range) + margin * reach);
  });
  return { columns, limits, panels, marks, factor };
}

function figureNotes(choices, { placed, drawn }, { marks, panels }, joining) {
  const { notes, doubts, coordinates } = DATA.maps[choices.map];
  const every = (part) => panels.flatMap((panel) => panel[part]);
  const needed = [...new Set([choices.against, choices.facet])].filter((name) => name !== null);
  const [blanks, hidden] = [coordinates[0].length - placed.length, placed.length - drawn.length];
  const test = DATA.tests[DATA.variables.indexOf(choices.variable)];
  return [
    test,
    test && (blanks || hidden || panels.length > 1) && DATA.rules.ofAllSamples,
    ...notes,
    ...choices.axes.map((k) => doubts[k]),
    ...outlineNotes(every("outlines"), choices),
    ...trendNotes(every("trends"), choices),
    joining.note,
    choices.loadings && marks.some(({ kind }) => kind === "arrow") && DATA.features.loadingsNote,
    marks.some(({ low }) => low) && `Bars: ${DATA.confidence} bootstrap intervals`,
    blanks && `Not drawn: ${counted(blanks, "sample")} with no ${needed.join(" or no ")}`,
    hidden && `Hidden: ${counted(hidden, "sample")}`,
  ].filter(Boolean);
}

/** What each side of a flat frame measures. Arrows have their own scale, on the top and right. */
function chooseSides({ map, axes, against, scaling, loadings }, { columns, factor }, arrowScale) {
  const rulers = axes.map((k) => ({ title: DATA.maps[map].titles[k] }));
  if (against !== null)
    rulers.unshift({ title: against + columnNamed(against).unit, values: columns[0] });
  const noun = loadings ? "loading" : "arrow";
  const quantity = scaling === "standard" ? capitalised(noun) : `Scaled ${noun}`;
  const scales = arrowScale
    ? axes.map((k) => ({ title: `${quantity}, axis ${k + 1}`, factor }))
    : [];
  return Object.fromEntries([
    ...rulers.map((ruler, k) => [["bottom", "left"][k], ruler]),
    ...scales.map((ruler, k) => [["top", "right"][k], ruler]),
  ]);
}

/** A panel's `dots`, `labels` and `remarks`, and what is drawn `behind` and `before` its samples. */
function composePanel({ title, samples, outlines, trends }, rulers, whole) {
  const { choices, style, marks, paths, places, frame, figure } = whole;
  const dots = arrangeDots(samples, style.looks, places, frame);
  const { drawn, lines } = drawMarks(marks, frame);
  const named = drawLabels(marks, choices, frame, { lines, dots, obstacles: rulers.obstacles });
  const rings = dots.order
    .filter((i) => FLAGGED.has(i))
    .map((i) => drawSymbol(FLAG_LOOK, [dots.x[i], dots.y[i]], { class: "flag" }));
  const facets = columnNamed(choices.facet)?.codes;
  const own = paths.filter(([first]) => facets?.[first] === facets?.[samples[0]]);
  const clipped = (...parts) => svg("g", { "clip-path": "url(#frame)" }, ...parts);
  const centroids = choices.centroids && drawCentroids(outlines, frame);
  return {
    dots,
    labels: named.labels,
    remarks: named.remarks,
    behind: [
      ...rulers.drawn,
      drawPanelTitle(title, figure),
      clipped(drawOutlines(outlines, frame), drawBands(trends, frame), drawPaths(own, dots)),
    ],
    before: [...rings, clipped(drawTrends(trends, frame), drawn, centroids), ...named.drawn],
  };
}

function composeScene(choices, room, { print = false } = {}) {
  const style = styleSamples(choices);
  const content = chooseContent(choices, style);
  const joining = choosePaths(choices, style);
  const { columns, limits, marks } = content;
  const [flat, equalScales] = [columns.length < 3, choices.against === null];
  const has = (kind) => marks.some((mark) => mark.kind === kind);
  const beside = room.width >= LEGEND_BESIDE_FROM;
  const signs = has("point") ? [{ name: "Taxa", look: POINT_LOOK }] : [];
  const legend = drawLegend(style, signs, figureNotes(choices, style, content, joining), {
    room: beside ? WIDEST_LEGEND : room.width - 12,
    inline: !beside,
    print,
  });

  const rows = cameraRows(columns.length, choices.turn);
  const whole = flat ? [limits[0], limits[1] ?? [0, 0]] : turningRanges(limits, rows, choices.turn);
  const arrowScale = beside && has("arrow") && choices.facet === null;
  const sides = flat && chooseSides(choices, content, arrowScale);
  const aspect = flat ? (equalScales ? span(whole[1]) / span(whole[0]) : 0.65) : 0.95;
  const titles = content.panels.map(({ title }) => title);
  const figure = arrangeFigure(room, legend, { titles, sides, aspect });
  const ranges = flat ? (choices.zoom ?? whole) : leavingRoom(whole, figure.plot);
  const frame = new Frame(ranges, rows, { ...figure.plot, equalScales });

  const places = frame.project(columns);
  const shared = { choices, style, marks, paths: joining.paths, places, frame, figure };
  const panels = content.panels.map((panel, k) => {
    const inner = { left: k % figure.across > 0, bottom: k + figure.across < titles.length };
    const rulers = flat
      ? flatRulers(frame, sides, inner)
      : boxRulers(
          frame,
          limits,
          choices.axes.map((k) => DATA.maps[choices.map].titles[k]),
        );
    return { ...composePanel(panel, rulers, shared), offset: figure.offsets[k] };
  });

  const inBlock = (parts) => svg("g", { transform: moved(figure.corner) }, parts);
  const inPanels = (parts) =>
    inBlock(
      panels.map((each) =>
        svg("g", { class: "panel", transform: moved(each.offset) }, parts(each)),
      ),
    );
  const behind = [
    svg("rect", { width: figure.width, height: figure.height, fill: "white" }),
    svg("clipPath", { id: "frame" }, svg("rect", figure.plot)),
    inBlock(drawTitles(figure.block, sides || {})),
    inPanels(({ behind }) => behind),
  ];
  const before = [
    inPanels(({ before }) => before),
    svg("g", { transform: moved(figure.legendAt) }, legend.node),
  ];
  const remarks = new Set([...panels.flatMap(({ remarks }) => remarks), ...joining.remarks]);
  if (choices.pinned.length && !marks.length)
    remarks.add("This view has no place for pinned taxa.");
  const samples = () => inPanels(({ dots }) => dotShapes(dots));
  return {
    choices,
    room,
    figure,
    frame,
    whole,
    flat,
    style,
    panels,
    remarks,
    behind,
    samples,
    before,
  };
}

/** Widen `ranges` so that the ticks and titles around a box stay within the `plot`. */
function leavingRoom([across, up], { width, height }) {
  const unit = Math.max(span(across) / (width - 64), span(up) / (height - 44));
  return [
    padded(
      [middle(across), middle(across)].map((x) => x - 22 * unit),
      (unit * width) / 2,
    ),
    padded(
      [middle(up), middle(up)].map((y) => y - 20 * unit),
      (unit * height) / 2,
    ),
  ];
}

function sheetOf({ width, height }, ...parts) {
  const text = { "font-family": FONT.family, "font-size": FONT.size, fill: INK };
  return svg("svg", { width, height, viewBox: `0 0 ${width} ${height}`, ...text }, ...parts);
}

/** The room for a figure whose foot is in view when the page opens. */
function roomOnScreen() {
  const { top, width } = byId("biplot").getBoundingClientRect();
  const narrow = width < LEGEND_BESIDE_FROM;
  return {
    width: Math.floor(width),
    height: narrow ? Infinity : Math.floor(innerHeight - top - scrollY - BELOW_FIGURE),
  };
}

function drawBiplot() {
  const room = roomOnScreen();
  if (!room.width) return;
  scene = composeScene({ ...state }, room);
  const { figure, panels, behind, samples, before, flat, remarks } = scene;
  const layers = dotCanvas
    ? [sheetOf(figure, behind), dotCanvas.draw(panels, figure), sheetOf(figure, before)]
    : [sheetOf(figure, behind, samples(), before)];
  const chart = byId("biplot");
  const focused = chart.querySelector(".entry:focus-visible")?.dataset.entry;
  // The paper outlives each drawing, so that a finger that is turning it keeps its hold.
  const paper = chart.firstChild ?? chart.appendChild(element("div", { className: "paper" }));
  paper.replaceChildren(...layers);
  paper.style.marginLeft = `${Math.floor((room.width - figure.width) / 2)}px`;
  paper.classList.toggle("turnable", !flat);
  chart.classList.toggle("zoomed", flat && state.zoom !== null);
  for (const id of ["zoom-in", "zoom-out"]) byId(id).disabled = !flat;
  const entries = [...paper.querySelectorAll(".entry")];
  entries.find((entry) => entry.dataset.entry === focused)?.focus({ preventScroll: true });
  byId("remarks").textContent = [...remarks].filter(Boolean).join(" ");
  byId("tip").hidden = true;
}

/** Draw once for all the changes before the next frame; the figure is marked busy until then. */
function drawSoon() {
  const chart = byId("biplot");
  if (chart.getAttribute("aria-busy") === "true") return;
  chart.setAttribute("aria-busy", "true");
  requestAnimationFrame(() => {
    chart.setAttribute("aria-busy", "false");
    drawBiplot();
  });
}

function drawIfResized() {
  if (!same(roomOnScreen(), scene?.room)) drawSoon();
}

DRAWINGS.set("biplot", () => {
  const { figure, behind, samples, before } = composeScene(scene.choices, scene.room, {
    print: true,
  });
  return sheetOf(figure, behind, samples(), before);
});
dotCanvas?.canvas.addEventListener("webglcontextlost", () => {
  dotCanvas = null;
  drawSoon();
});
watch(Object.keys(state), drawSoon);
addEventListener("resize", drawIfResized);
const RESIZES = new ResizeObserver(drawIfResized);
for (const id of ["biplot", "answers"]) RESIZES.observe(byId(id));

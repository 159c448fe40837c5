// Pointing at the biplot: hover, clicks, zooming and turning. A vertical swipe still scrolls.
"use strict";

const LEAST_DRAG = 4;
const RADIANS_PER_PIXEL = 1 / 150;
const ZOOM_STEP = 1.6;
const MOST_NAMED_UNDER = 5;

/** An event's place in the pixels of a panel's frame. */
function pixelOf({ clientX, clientY }, { offset }) {
  const { left, top } = byId("biplot").firstChild.getBoundingClientRect();
  return [clientX - left, clientY - top].map((x, k) => x - scene.figure.corner[k] - offset[k]);
}

function panelAt(event) {
  return scene.panels.find((panel) => scene.frame.holds(...pixelOf(event, panel)));
}

/** The label or else the sample under the pointer, with the lines that describe it. */
function pointedAt(event) {
  const panel = panelAt(event);
  if (!panel) return null;
  const [x, y] = pixelOf(event, panel);
  const label = panel.labels.find(({ box, hover }) => hover && distanceTo(box, { x, y }) === 0);
  const sample = dotAt(panel.dots, [x, y]);
  if (label && (sample === null || sample < DATA.samples.reference)) return label;
  if (sample === null) return null;
  const under = dotsUnder(panel.dots, sample).map((i) => DATA.samples.ids[i]);
  if (under.length > MOST_NAMED_UNDER)
    under.splice(
      MOST_NAMED_UNDER,
      Infinity,
      `and ${FORMATS.count(under.length - MOST_NAMED_UNDER)} more`,
    );
  const hover = describeSample(sample, scene.style, scene.choices);
  return { hover: under.length ? [...hover, `Also here: ${under.join(", ")}`] : hover };
}

function showTip(event) {
  const [tip, found] = [byId("tip"), pointedAt(event)];
  byId("biplot").classList.toggle("pointing", Boolean(found?.taxon && DATA.features.abundances));
  tip.hidden = !found;
  if (!found) return;
  tip.replaceChildren(...found.hover.map((line) => element("div", {}, line)));
  const left = Math.min(
    event.clientX + 14,
    document.documentElement.clientWidth - tip.offsetWidth - 4,
  );
  const below = event.clientY + 14 + tip.offsetHeight < innerHeight;
  const top = below ? event.clientY + 14 : event.clientY - 14 - tip.offsetHeight;
  Object.assign(tip.style, { left: `${left}px`, top: `${top}px` });
}

function turning(start) {
  const { azimuth, elevation } = state.turn;
  const move = ({ clientX, clientY }) => {
    const raised = elevation + (clientY - start.clientY) * RADIANS_PER_PIXEL;
    const turn = {
      azimuth: azimuth - (clientX - start.clientX) * RADIANS_PER_PIXEL,
      elevation: Math.min(1.5, Math.max(0, raised)),
    };
    update({ turn }, { passing: true });
  };
  return { move, end: remember };
}

function zooming(start, panel) {
  const band = byId("band");
  const move = ({ clientX, clientY }) => {
    const [left, right] = increasing([start.clientX, clientX]);
    const [top, bottom] = increasing([start.clientY, clientY]);
    const sizes = { left, top, width: right - left, height: bottom - top };
    for (const [name, pixels] of Object.entries(sizes)) band.style[name] = `${pixels}px`;
    band.hidden = false;
  };
  const end = (event) => {
    band.hidden = true;
    if (event.type === "pointercancel") return;
    const { frame } = scene;
    const corners = [start, event].map((each) => frame.fromPixels(pixelOf(each, panel)));
    const zoom = [0, 1].map((k) =>
      padded(increasing(corners.map((corner) => corner[k])), 2 * frame.units[k]),
    );
    zoomTo(zoom);
  };
  return { move, end };
}

function zoomTo(zoom, options) {
  // Coordinates have six digits, so there is nothing to see in a smaller window.
  if (!zoom.every((range) => span(range) > 1e-9 * Math.abs(middle(range)))) return;
  const whole = new Frame(scene.whole, scene.frame.rows, scene.frame).ranges;
  const holdsAll = zoom.every((range, k) => span(range) > 0.999 * span(whole[k]));
  update({ zoom: holdsAll ? null : zoom }, options);
}

/** Magnify what `frame` shows `times`, and bring its pixel `from` to the pixel `to`. */
function magnify(frame, times, from, to, options) {
  const corners = [
    [0, frame.height],
    [frame.width, 0],
  ].map((corner) => frame.fromPixels(corner.map((x, k) => from[k] + (x - to[k]) / times)));
  zoomTo(
    [0, 1].map((k) => corners.map((corner) => corner[k])),
    options,
  );
}

function magnifyMiddle(times) {
  const centre = [scene.frame.width / 2, scene.frame.height / 2];
  magnify(scene.frame, times, centre, centre);
}

/** Two fingers pinch, and one moves a view that is zoomed. `fingers` has each one's last event. */
function touching(fingers, panel) {
  const { frame } = scene;
  const hold = () => {
    const [a, b = a] = [...fingers.values()].map((event) => pixelOf(event, panel));
    return {
      at: a.map((x, k) => (x + b[k]) / 2),
      apart: Math.hypot(a[0] - b[0], a[1] - b[1]) || 1,
    };
  };
  const start = hold();
  const move = () => {
    const { at, apart } = hold();
    magnify(frame, apart / start.apart, start.at, at, { passing: true });
  };
  return { move, end: remember };
}

function click(event) {
  const taxon = pointedAt(event)?.taxon;
  if (taxon) chooseTaxon(taxon.level, taxon.name);
  else showTip(event);
}

function toggleEntry({ target }) {
  const group = target.closest(".entry")?.dataset.entry;
  if (group) toggleGroup(JSON.parse(group));
}

function resetView() {
  update({ turn: OPENING.turn, zoom: null, found: null });
}

function followPointer(chart) {
  const pressed = new Map();
  let [start, drag, dragged] = [null, null, false];
  chart.addEventListener("pointerdown", (event) => {
    if (!pressed.size) [start, dragged] = [event, false];
    const panel = scene && panelAt(start);
    if (event.button || !panel) return;
    pressed.set(event.pointerId, event);
    chart.setPointerCapture(event.pointerId);
    if (!scene.flat) drag = turning(start);
    else if (event.pointerType !== "touch") drag = zooming(start, panel);
    else drag = (pressed.size > 1 || state.zoom) && touching(pressed, panel);
    dragged ||= pressed.size > 1;
  });
  chart.addEventListener("pointermove", (event) => {
    if (!pressed.has(event.pointerId)) return;
    pressed.set(event.pointerId, event);
    dragged ||=
      Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > LEAST_DRAG;
    if (dragged && drag) drag.move(event);
  });
  for (const type of ["pointerup", "pointercancel"]) {
    chart.addEventListener(type, (event) => {
      if (!pressed.delete(event.pointerId)) return;
      if (dragged && drag) drag.end(event);
      else if (!dragged && type === "pointerup") click(event);
      drag = null;
    });
  }
  chart.addEventListener(
    "pointermove",
    (event) => event.buttons || !chart.firstChild || showTip(event),
  );
  chart.addEventListener(
    "pointerleave",
    ({ pointerType }) => (byId("tip").hidden ||= pointerType !== "touch"),
  );
  addEventListener("scroll", () => (byId("tip").hidden = true));
  chart.addEventListener("click", toggleEntry);
  chart.addEventListener("keydown", (event) => {
    if (event.key !== " " && event.key !== "Enter") return;
    event.preventDefault();
    toggleEntry(event);
  });
  chart.addEventListener("dblclick", (event) => {
    if (!dragged && panelAt(event)) resetView();
  });
}

followPointer(byId("biplot"));
byId("reset").onclick = resetView;
byId("zoom-in").onclick = () => magnifyMiddle(ZOOM_STEP);
byId("zoom-out").onclick = () => magnifyMiddle(1 / ZOOM_STEP);

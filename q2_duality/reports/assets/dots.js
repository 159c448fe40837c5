// Draws the samples: as shapes, or, for thousands of them on screen, with WebGL.
// Both take the same `dots`: {order, x, y, looks}, where `order` lists the samples to draw.
"use strict";

const WEBGL_ABOVE = 3000;
const COINCIDE = 2; // pixels
// Canvas pixels to a page pixel. With fewer than two, small symbols are blurred.
const DENSITY = Math.max(2, devicePixelRatio);
const VERTEX_SHADER = `
  attribute vec4 dot;
  uniform vec2 canvas;
  uniform float cell;
  varying vec2 corner;
  void main() {
    gl_Position = vec4((2.0 * dot.xy / canvas - 1.0) * vec2(1, -1), 0, 1);
    gl_PointSize = cell;
    corner = dot.zw;
  }`;
const FRAGMENT_SHADER = `
  precision highp float;
  uniform sampler2D sheet;
  uniform float cells;
  varying vec2 corner;
  void main() { gl_FragColor = texture2D(sheet, (corner + gl_PointCoord) / cells); }`;

/** Those of `samples` that are in the frame, from the back to the front. */
function arrangeDots(samples, looks, { x, y, depth }, frame) {
  const order = samples.filter((i) => frame.holds(x[i], y[i]));
  order.sort(
    (i, j) =>
      looks[i].layer - looks[j].layer || depth[i] - depth[j] || looks[i].rank - looks[j].rank,
  );
  return { order, x, y, looks };
}

function dotShapes({ order, x, y, looks }) {
  const shapes = order.map((i) => drawSymbol(looks[i], [x[i], y[i]], { "data-sample": i }));
  return svg("g", { class: "samples" }, shapes);
}

/** The sample under a pixel: a placed one that covers it, or else the nearest. */
function dotAt({ order, x, y, looks }, [across, down]) {
  let [found, least] = [null, DOT_RADIUS + 6];
  for (const i of order) {
    const distance = Math.hypot(x[i] - across, y[i] - down);
    const onTop = i >= DATA.samples.reference && distance <= looks[i].radius + 1;
    const cost = onTop ? distance - 100 : distance;
    if (cost <= least) [found, least] = [i, cost];
  }
  return found;
}

/** The other samples that lie where `sample` does, placed ones first. */
function dotsUnder({ order, x, y }, sample) {
  const isUnder = (i) => Math.hypot(x[i] - x[sample], y[i] - y[sample]) <= COINCIDE;
  return order.filter((i) => i !== sample && isUnder(i)).reverse();
}

/** Placed samples that would look like one, in sets. */
function placedStacks({ order, x, y }) {
  const stacks = [];
  for (const i of order.filter((i) => i >= DATA.samples.reference).sort((i, j) => x[i] - x[j])) {
    let k = stacks.length - 1;
    const near = (axis) => Math.abs(axis[stacks[k][0]] - axis[i]) <= COINCIDE;
    while (k >= 0 && near(x) && !near(y)) k--;
    if (k >= 0 && near(x)) stacks[k].push(i);
    else stacks.push([i]);
  }
  return stacks.filter((stack) => stack.length > 1);
}

/** Paints each look once on a sheet, and stamps it for every sample. */
class DotCanvas {
  /** One if there are samples enough and the browser has WebGL. */
  static ifUseful() {
    const gl =
      DATA.samples.ids.length > WEBGL_ABOVE &&
      element("canvas").getContext("webgl", { antialias: false });
    return gl ? new DotCanvas(gl) : null;
  }

  constructor(gl) {
    Object.assign(this, { gl, canvas: gl.canvas, program: gl.createProgram() });
    for (const [type, source] of [
      [gl.VERTEX_SHADER, VERTEX_SHADER],
      [gl.FRAGMENT_SHADER, FRAGMENT_SHADER],
    ]) {
      const shader = gl.createShader(type);
      gl.shaderSource(shader, source);
      gl.compileShader(shader);
      gl.attachShader(this.program, shader);
    }
    gl.linkProgram(this.program);
    gl.useProgram(this.program);
    gl.bindBuffer(gl.ARRAY_BUFFER, gl.createBuffer());
    gl.enableVertexAttribArray(0);
    gl.vertexAttribPointer(0, 4, gl.FLOAT, false, 0, 0);
    gl.bindTexture(gl.TEXTURE_2D, gl.createTexture());
    gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR);
    for (const wrap of [gl.TEXTURE_WRAP_S, gl.TEXTURE_WRAP_T]) {
      gl.texParameteri(gl.TEXTURE_2D, wrap, gl.CLAMP_TO_EDGE);
    }
    gl.pixelStorei(gl.UNPACK_PREMULTIPLY_ALPHA_WEBGL, true);
    gl.enable(gl.BLEND);
    gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
  }

  /** `corner` is where the first of the `panels` lies in a figure of `width` x `height`. */
  draw(panels, { width, height, corner }) {
    const { gl, canvas, program } = this;
    const { x, y, looks } = panels[0].dots;
    const order = panels.flatMap(({ dots }) => dots.order);
    const { sheet, cell, cells, places } = paintSheet([...new Set(order.map((i) => looks[i]))]);
    const dots = new Float32Array(4 * order.length);
    let filled = 0;
    for (const panel of panels) {
      const [left, top] = corner.map((start, k) => start + panel.offset[k]);
      for (const i of panel.dots.order)
        dots.set([left + x[i], top + y[i], ...places.get(looks[i])], 4 * filled++);
    }

    [canvas.width, canvas.height] = [width, height].map((size) => Math.round(size * DENSITY));
    Object.assign(canvas.style, { width: `${width}px`, height: `${height}px` });
    gl.viewport(0, 0, canvas.width, canvas.height);
    gl.uniform2f(gl.getUniformLocation(program, "canvas"), width, height);
    gl.uniform1f(gl.getUniformLocation(program, "cell"), cell);
    gl.uniform1f(gl.getUniformLocation(program, "cells"), cells);
    gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, gl.RGBA, gl.UNSIGNED_BYTE, sheet);
    gl.bufferData(gl.ARRAY_BUFFER, dots, gl.DYNAMIC_DRAW);
    gl.clear(gl.COLOR_BUFFER_BIT);
    gl.drawArrays(gl.POINTS, 0, order.length);
    return canvas;
  }
}

/** A square of `cells` x `cells` pictures of `cell` pixels, and each look's place in it. */
function paintSheet(looks) {
  const largest = Math.max(0, ...looks.map(({ radius }) => radius));
  const cell = Math.ceil((3.2 * largest + 4) * DENSITY);
  const cells = Math.ceil(Math.sqrt(looks.length)) || 1;
  const sheet = element("canvas", { width: cell * cells, height: cell * cells });
  const pen = sheet.getContext("2d", { willReadFrequently: true });
  const places = new Map(looks.map((look, i) => [look, [i % cells, Math.floor(i / cells)]]));
  for (const [{ symbol, radius, colour, opacity, edge, edgeWidth }, place] of places) {
    const path = new Path2D(symbolPath(symbol, radius));
    pen.setTransform(DENSITY, 0, 0, DENSITY, ...place.map((i) => (i + 0.5) * cell));
    Object.assign(pen, { fillStyle: colour, globalAlpha: opacity ?? 1 }).fill(path);
    if (edge)
      Object.assign(pen, { strokeStyle: edge, lineWidth: edgeWidth, globalAlpha: 1 }).stroke(path);
  }
  return { sheet, cell, cells, places };
}

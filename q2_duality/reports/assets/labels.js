// Places labels beside their points so that none covers another. Everything is in pixels.
"use strict";

const LABEL_HEIGHT = 15;
const LABEL_GAPS = [4, 11, 18, 26, 38, 54, 74, 100, 130, 170, 220, 280];
const LABEL_TURNS = 24;
const CROWD_CELL = 5;
const FEW_SAMPLES = 300;
const RULER = document.createElement("canvas").getContext("2d");

function textWidth(text, bold = false) {
  RULER.font = `${bold ? "bold " : ""}${FONT.size}px ${FONT.family}`;
  return RULER.measureText(text).width;
}

/**
 * A box {x, y, width, gap} for each of `labels` ({x, y, radius, angle, width}), or null if none is free.
 * Earlier labels choose first. They keep off `lines` and `points` where that is not far to go.
 */
function placeLabels(labels, lines, points, { width, height }) {
  const crowd = new Crowd(width, height);
  // One sample among few is drawn large and would be missed; one among thousands would not.
  const few = points.x.length <= FEW_SAMPLES;
  points.x.forEach((x, i) => crowd.addDisc(x, points.y[i], few ? 4 : 0, few ? 6 : 1));
  for (const [from, to] of lines) crowd.addLine(from, to, 6);
  for (const { x, y, radius } of labels) crowd.addDisc(x, y, radius, 25);

  const placed = [];
  const isFree = (box) =>
    Math.abs(box.x - width / 2) <= (width - box.width) / 2 &&
    Math.abs(box.y - height / 2) <= (height - LABEL_HEIGHT) / 2 &&
    !placed.some((other) => overlap(box, other));

  return labels.map((label) => {
    let [best, least] = [null, Infinity];
    for (const gap of LABEL_GAPS) {
      for (let step = 0; step < LABEL_TURNS && gap < least; step++) {
        const turn = (2 * Math.PI * step) / LABEL_TURNS;
        const box = boxBeside(label, label.angle + turn, gap);
        if (!isFree(box)) continue;
        const cost = gap + 5 * (1 - Math.cos(turn)) + 1.5 * crowd.under(box);
        if (cost < least) [best, least] = [box, cost];
      }
    }
    if (best) {
      placed.push(best);
      crowd.addLine([label.x, label.y], nearestOn(best, label), 3);
    }
    return best;
  });
}

function boxBeside({ x, y, radius, width }, angle, gap) {
  const [dx, dy] = [Math.cos(angle), Math.sin(angle)];
  const longer = Math.max(Math.abs(dx), Math.abs(dy));
  return {
    x: x + (radius + gap) * dx + ((width / 2) * dx) / longer,
    y: y + (radius + gap) * dy + ((LABEL_HEIGHT / 2) * dy) / longer,
    width,
    gap,
  };
}

function overlap(a, b) {
  return (
    Math.abs(a.x - b.x) < (a.width + b.width) / 2 + 2 && Math.abs(a.y - b.y) < LABEL_HEIGHT + 2
  );
}

function nearestOn(box, { x, y }) {
  const clamp = (value, middle, reach) => Math.min(Math.max(value, middle - reach), middle + reach);
  return [clamp(x, box.x, box.width / 2), clamp(y, box.y, LABEL_HEIGHT / 2)];
}

/** A coarse grid of what it costs to cover each part of the plot. */
class Crowd {
  constructor(width, height) {
    [this.columns, this.rows] = [width, height].map((size) => Math.floor(size / CROWD_CELL) + 1);
    this.costs = new Uint8Array(this.columns * this.rows);
  }

  add(x, y, cost) {
    const [column, row] = [Math.floor(x / CROWD_CELL), Math.floor(y / CROWD_CELL)];
    if (column < 0 || column >= this.columns || row < 0 || row >= this.rows) return;
    const cell = row * this.columns + column;
    this.costs[cell] = Math.max(this.costs[cell], cost);
  }

  addDisc(x, y, radius, cost) {
    const steps = radius ? [-radius, 0, radius] : [0];
    for (const dx of steps) for (const dy of steps) this.add(x + dx, y + dy, cost);
  }

  addLine([x0, y0], [x1, y1], cost) {
    const steps = Math.min(1000, Math.ceil(Math.hypot(x1 - x0, y1 - y0) / 3));
    for (let i = 0; i < steps; i++) {
      this.add(x0 + ((x1 - x0) * i) / steps, y0 + ((y1 - y0) * i) / steps, cost);
    }
  }

  under({ x, y, width }) {
    const cell = (pixel) => Math.floor(pixel / CROWD_CELL);
    let total = 0;
    for (let row = cell(y - LABEL_HEIGHT / 2 + 1); row <= cell(y + LABEL_HEIGHT / 2 - 1); row++) {
      for (let column = cell(x - width / 2 + 2); column <= cell(x + width / 2 - 2); column++) {
        total += this.costs[row * this.columns + column];
      }
    }
    return total;
  }
}

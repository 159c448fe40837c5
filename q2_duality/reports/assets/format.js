// Numbers and users' text, as the reader sees them.
"use strict";

const FORMATS = {
  text: (value) => value,
  count: (value) => value.toLocaleString("en-US"),
  fixed: (value) => withMinus((Math.abs(value) < 5e-4 ? 0 : value).toFixed(3)),
  number: (value) => withMinus(threeDigits(value)),
  percent: (value) => `${withMinus(percentage(100 * value))}%`,
};

function formatted(value, style) {
  return value === null ? "" : FORMATS[style](value);
}

function threeDigits(value) {
  const size = Math.abs(value);
  if (size === 0) return "0";
  if (size < 1e-4 || size >= 1e6) return value.toExponential(2);
  return size < 100 ? value.toPrecision(3) : value.toFixed(0);
}

function percentage(value) {
  const size = Math.abs(value);
  if (size >= 1 || size === 0) return value.toFixed(1);
  if (size < 1e-4) return value > 0 ? "<0.0001" : "-0.0000";
  return size < 1e-3 ? value.toFixed(4) : value.toPrecision(2);
}

function withMinus(text) {
  return text.replaceAll("-", "−");
}

function counted(count, noun) {
  return `${FORMATS.count(count)} ${noun}${count === 1 ? "" : "s"}`;
}

function capitalised(text) {
  return text[0].toUpperCase() + text.slice(1);
}

function shortened(text, length) {
  const letters = [...text];
  return letters.length > length ? `${letters.slice(0, length - 1).join("")}…` : text;
}

/** Plotly reads its labels as markup, so every text of the user's goes through this. */
function plain(text) {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}

function byId(id) {
  return document.getElementById(id);
}

/** A new element; strings among `children` become text, never markup. */
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

// Tables that can be searched, sorted and paged.
// A table is a list of columns {title, values, style}, with {low, high} where there are intervals,
// and with `saved` for a fuller title in the download.
"use strict";

const TABLES = new Map();
/** For each property that makes a column's cells links: (column, row) => the cell's content. */
const LINKS = {};
const PAGE_ROWS = 12;
const NATURAL_ORDER = new Intl.Collator("en", { numeric: true });

function showTable(id, columns) {
  TABLES.set(id, columns);
  const everyRow = columns[0].values.map((_, row) => row);
  const texts = columns.filter(({ style }) => style === "text");
  const search = byId(`${id}-search`);
  const state = { rows: everyRow, start: 0, sorted: null, descending: false };

  function select() {
    const wanted = search?.value.trim().toLowerCase();
    const matches = (row) =>
      texts.some(({ values }) => values[row]?.toLowerCase().includes(wanted));
    state.rows = wanted ? everyRow.filter(matches) : [...everyRow];
    if (state.sorted) state.rows.sort(rowOrder(state.sorted, state.descending));
    turnTo(0);
  }

  function heading(column) {
    const onclick = () => {
      state.descending = state.sorted === column ? !state.descending : column.style !== "text";
      state.sorted = column;
      select();
    };
    const order = state.descending ? "descending" : "ascending";
    const ariaSort = state.sorted === column ? order : null;
    const button = element("button", { onclick }, column.title.replace(/ (?=\d+$|R²)/, "\u00a0"));
    return element("th", { className: column.style, ariaSort }, button);
  }

  function pager() {
    const { rows, start } = state;
    const stop = Math.min(start + PAGE_ROWS, rows.length);
    const [first, last, total] = [start + 1, stop, rows.length].map(FORMATS.count);
    const back = { disabled: start === 0, onclick: () => turnTo(start - PAGE_ROWS) };
    const forward = { disabled: stop === rows.length, onclick: () => turnTo(stop) };
    return element(
      "div",
      {
        className: "pager",
        hidden: everyRow.length <= PAGE_ROWS && (rows.length > 0 || !everyRow.length),
      },
      rows.length ? `${first}–${last} of ${total}` : "Nothing matches",
      element("button", back, "Previous"),
      element("button", forward, "Next"),
    );
  }

  function turnTo(start) {
    state.start = start;
    const rows = state.rows.slice(start, start + PAGE_ROWS).map((row) => tableRow(columns, row));
    const head = element("thead", {}, element("tr", {}, ...columns.map(heading)));
    const table = element("table", {}, head, element("tbody", {}, ...rows));
    const scrolled = byId(id).firstChild?.scrollLeft ?? 0;
    byId(id).replaceChildren(element("div", { className: "scroll" }, table), pager());
    byId(id).firstChild.scrollLeft = scrolled;
  }

  if (search)
    Object.assign(search, {
      hidden: !search.value && (everyRow.length <= PAGE_ROWS || !texts.length),
      oninput: select,
    });
  select();
}

function tableRow(columns, row) {
  const cells = columns.map((column) => {
    const { values, style, low, high } = column;
    const text = formatted(values[row], style);
    const link = Object.keys(LINKS).find((property) => column[property]);
    const cell = element("td", { className: style, title: text.length > 30 ? text : "" });
    cell.append(...(link && text ? LINKS[link](column, row) : [text]));
    if (low)
      cell.append(
        element("small", {}, [low, high].map((end) => formatted(end[row], style)).join(" to ")),
      );
    return cell;
  });
  return element("tr", {}, ...cells);
}

/** Blanks come last in either direction. */
function rowOrder({ values, style }, descending) {
  const compare = style === "text" ? NATURAL_ORDER.compare : (a, b) => a - b;
  return (i, j) => {
    const [a, b] = [values[i], values[j]];
    if (a === null || b === null) return (a === null) - (b === null);
    return descending ? compare(b, a) : compare(a, b);
  };
}

document.addEventListener("DOMContentLoaded", () => {
  for (const [id, columns] of Object.entries(DATA.tables)) {
    if (!TABLES.has(id)) showTable(id, columns);
  }
});

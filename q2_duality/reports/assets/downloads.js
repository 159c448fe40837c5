// Saving charts, tables and text.
"use strict";

const PNG_SCALE = 4; // 300 dots per inch or more at the width of a page

function save(name, content, type) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

/** A chart or a table may give a name for its file, which says what it holds. */
function fileName(id, extension) {
  return `${(byId(id).dataset.name ?? id).replace(/[^\p{L}\p{N}_-]+/gu, "-")}.${extension}`;
}

/** For a figure that plotly does not draw: its id, and a function that gives it as an SVG element. */
const DRAWINGS = new Map();

async function saveChart(id, format) {
  const drawing = DRAWINGS.has(id)
    ? new XMLSerializer().serializeToString(DRAWINGS.get(id)())
    : await Plotly.toImage(byId(id), {
        format: "svg",
        imageDataOnly: true,
        width: null,
        height: null,
      });
  if (format === "svg") save(fileName(id, "svg"), drawing, "image/svg+xml");
  else save(fileName(id, "png"), await rasterised(drawing), "image/png");
}

async function rasterised(drawing) {
  const image = element("img", { src: `data:image/svg+xml,${encodeURIComponent(drawing)}` });
  await image.decode();
  const [width, height] = [image.width, image.height].map((size) => PNG_SCALE * size);
  const canvas = element("canvas", { width, height });
  canvas.getContext("2d").drawImage(image, 0, 0, width, height);
  return new Promise((done) => canvas.toBlob(done));
}

function saveTable(id) {
  const columns = TABLES.get(id).flatMap((column) => [
    column,
    ...["low", "high"]
      .filter((end) => column[end])
      .map((end) => ({ title: `${column.title}, ${end}`, values: column[end] })),
  ]);
  const rows = columns[0].values.map((_, row) => columns.map(({ values }) => values[row]));
  const lines = [columns.map(({ saved, title }) => saved ?? title), ...rows].map((row) =>
    row.map(tsvCell).join("\t"),
  );
  save(fileName(id, "tsv"), `${lines.join("\n")}\n`, "text/tab-separated-values");
}

function tsvCell(value) {
  if (typeof value !== "string") return value ?? "";
  // A spreadsheet would run text that starts like a formula; an apostrophe keeps it text.
  const formula = /^\s*[=+\-@]/.test(value) && !/^-[\d.]+$/.test(value);
  const text = formula ? `'${value}` : value;
  return /["\t\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

document.addEventListener("click", async ({ target }) => {
  const { saveChart: chart, saveTable: table, saveText: text, format } = target.dataset;
  if (table) saveTable(table);
  if (text) save(`${text}.txt`, byId(text).innerText, "text/plain");
  if (chart) {
    target.disabled = true;
    await saveChart(chart, format).finally(() => (target.disabled = false));
  }
});

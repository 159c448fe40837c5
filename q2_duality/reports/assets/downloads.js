// Saving charts, tables and text.
"use strict";

const PNG_SCALE = 4; // 300 dots per inch or more at the width of a page

function save(name, content, type) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60000);
}

async function saveChart(id, format) {
  const chart = byId(id);
  // WebGL would leave a bitmap inside the SVG, so those traces are drawn again as shapes.
  const data = format === "svg" ? chart.data.map(asVector) : chart.data;
  const image = await Plotly.toImage(
    { data, layout: chart.layout },
    {
      format,
      width: chart.layout.width,
      height: chart.layout.height,
      scale: format === "svg" ? 1 : PNG_SCALE,
      imageDataOnly: true,
    },
  );
  if (format === "svg") save(`${id}.svg`, image, "image/svg+xml");
  else
    save(
      `${id}.png`,
      Uint8Array.from(atob(image), (byte) => byte.charCodeAt(0)),
      "image/png",
    );
}

function asVector(trace) {
  return trace.type === "scattergl" ? { ...trace, type: "scatter" } : trace;
}

function saveTable(id) {
  const columns = TABLES.get(id).flatMap((column) => [
    column,
    ...["low", "high"]
      .filter((end) => column[end])
      .map((end) => ({ title: `${column.title}, ${end}`, values: column[end] })),
  ]);
  const rows = columns[0].values.map((_, row) => columns.map(({ values }) => values[row]));
  const lines = [columns.map(({ title }) => title), ...rows].map((row) =>
    row.map(tsvCell).join("\t"),
  );
  save(`${id}.tsv`, `${lines.join("\n")}\n`, "text/tab-separated-values");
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

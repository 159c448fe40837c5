// The tests of each taxon on the chosen variable, their fold changes, and the repeated tests.
"use strict";

{
  const { variables, lists } = DATA.sections.findings;
  const names = variables.map(({ name }) => name);
  const chosenVariable = () => variables[Math.max(names.indexOf(state.variable), 0)];
  const MOST_CONTRASTS = 4; // side by side; more are chosen from a menu
  const WIDEST = 1000; // an interval beyond this many times runs off the chart

  function foldAxis(contrasts) {
    const finite = (key) => contrasts.flatMap((each) => each[key]).filter((x) => x > 0);
    const ends = [...finite("low"), ...finite("high")].map((x) =>
      Math.min(Math.max(x, 1 / WIDEST), WIDEST),
    );
    const logs = [...ends, ...finite("folds"), 1].map(Math.log10);
    const [least, most] = [Math.min(...logs), Math.max(...logs)];
    const margin = (most - least) / 25 || 0.3;
    const steps = most - least > 2 ? [1] : most - least > 0.7 ? [1, 2, 5] : null;
    const tickvals = steps?.flatMap((step) => [-4, -3, -2, -1, 0, 1, 2, 3, 4].map((power) => step * 10 ** power));
    const title = contrasts.length > 1 ? "Fold change" : `Fold change, ${plain(contrasts[0].title)}`;
    const ticks = tickvals ? { tickvals, tickformat: "~r" } : { tickformat: "~r", nticks: 6 };
    return axis(title, { type: "log", range: [least - margin, most + margin], ...ticks });
  }

  function drawFolds() {
    const { leading, contrasts: all } = chosenVariable();
    const menu = byId("folds-choice");
    const contrasts = all.length > MOST_CONTRASTS ? [all[menu.value]] : all;
    byId("folds").closest("section").hidden = !contrasts.length;
    if (!contrasts.length) return;
    const rowsOf = (k) => leading.map((_, i) => i + 0.7 * ((k + 0.5) / contrasts.length - 0.5));
    const colourOf = (k) => PALETTE[contrasts[k].colour % PALETTE.length];
    const traces = contrasts.map(({ title, folds, low, high, significant }, k) => ({
      name: plain(title),
      x: folds,
      y: rowsOf(k),
      mode: "markers",
      marker: {
        color: colourOf(k),
        size: 8,
        symbol: significant.map((yes) => (yes ? "circle" : "circle-open")),
      },
      error_x: {
        array: folds.map((x, i) => high[i] - x),
        arrayminus: folds.map((x, i) => x - low[i]),
        color: colourOf(k),
        thickness: 1.5,
        width: 0,
      },
      hovertext: folds.map((x, i) => {
        const [fold, from, to] = [x, low[i], high[i]].map((each) => formatted(each, "number"));
        return `${plain(leading[i])}<br>${plain(title)}: ${fold} (${from} to ${to})`;
      }),
      hoverinfo: "text",
    }));
    const annotations = contrasts.flatMap(({ notes }, k) =>
      notes.flatMap((note, i) => {
        const font = { size: 11, color: colourOf(k) };
        const at = { x: 0, y: rowsOf(k)[i], bgcolor: "white", showarrow: false };
        return note ? [{ text: plain(note), font, ...at }] : [];
      }),
    );
    const letters = Math.min(40, Math.floor(byId("folds").clientWidth / 18));
    const line = { color: GREY, width: 1, dash: "dot" };
    drawChart("folds", traces, {
      height: 110 + leading.length * (12 + 12 * contrasts.length),
      xaxis: foldAxis(contrasts),
      yaxis: axis("", {
        tickvals: leading.map((_, i) => i),
        ticktext: leading.map((name) => plain(shortened(name, letters))),
        range: [leading.length - 0.4, -0.6],
      }),
      shapes: [{ type: "line", x0: 1, x1: 1, yref: "paper", y0: 0, y1: 1, line, layer: "below" }],
      annotations,
      showlegend: contrasts.length > 1,
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
    });
  }

  for (const [id, { names: labels, values, significant }] of Object.entries(lists)) {
    const colours = significant.map((yes) => (yes ? BLUE : GREY));
    keepDrawn(`${id}-chart`, () =>
      drawBars(`${id}-chart`, labels, values, percentAxis("Adjusted R²"), colours),
    );
  }

  if (variables.length) {
    const menu = byId("tested-choice");
    const folds = byId("folds-choice");
    menu.onchange = () => update({ variable: names[menu.value] });
    watch(["variable"], () => {
      const { answer, table, contrasts } = chosenVariable();
      fillMenu(menu, names, variables.indexOf(chosenVariable()));
      setAnswer("findings", answer);
      showTable("tested", table);
      if (!folds) return;
      fillMenu(folds, contrasts.map(({ title }) => title));
      Object.assign(folds, { hidden: contrasts.length <= MOST_CONTRASTS, onchange: drawFolds });
      drawFolds();
    });
    keepDrawn("folds", drawFolds);
  }
}

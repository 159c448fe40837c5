// The charts of the comparison page: a panel for each method.
"use strict";

const PANEL_HEIGHT = 215;

function keepPanelsDrawn(id, across, up, traceOf) {
  keepDrawn(id, () => {
    const columns = byId(id).clientWidth > 500 ? 2 : 1;
    const rows = Math.ceil(DATA.methods.length / columns);
    const layout = {
      height: PANEL_HEIGHT * rows + 30,
      margin: { l: 60, r: 16, t: 28, b: 48 },
      grid: { rows, columns, pattern: "independent", xgap: 0.26, ygap: 0.38 },
      showlegend: false,
      annotations: [],
    };
    const traces = DATA.methods.map((method, i) => {
      const suffix = i ? i + 1 : "";
      const [xaxis, yaxis] = [`x${suffix}`, `y${suffix}`];
      const trace = { ...traceOf(method, PALETTE[i]), xaxis, yaxis };
      layout[`xaxis${suffix}`] = countingAxis(
        i + columns >= DATA.methods.length ? across : "",
        trace.x.length,
      );
      layout[`yaxis${suffix}`] = percentAxis(i % columns ? "" : up);
      const above = {
        xref: `${xaxis} domain`,
        yref: `${yaxis} domain`,
        x: 0.5,
        y: 1,
        yanchor: "bottom",
        yshift: 4,
      };
      layout.annotations.push({ ...above, text: `<b>${method.name}</b>`, showarrow: false });
      return trace;
    });
    drawChart(id, traces, layout);
  });
}

keepPanelsDrawn("axis-screes", "Axis", "Share of the table", ({ shares }, colour) =>
  series("", shares, colour),
);

keepPanelsDrawn(
  "feature-screes",
  "Features in order",
  "Contribution",
  ({ contributions, features }, colour) =>
    series("", contributions, colour, { hovertext: features.map(plain), hoverinfo: "y+text" }),
);

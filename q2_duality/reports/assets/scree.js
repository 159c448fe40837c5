// The charts below the biplot.
"use strict";

keepDrawn("axis-scree", () => {
  const { proportions, eigenvalues } = DATA.scree;
  const traces = proportions.length
    ? proportions.map(({ name, values }, i) => series(name, values, PALETTE[i]))
    : [series("Eigenvalue", eigenvalues, BLUE)];
  drawChart("axis-scree", traces, {
    showlegend: proportions.length > 0,
    xaxis: countingAxis("Axis", traces[0].x.length),
    yaxis: proportions.length
      ? percentAxis("Proportion")
      : axis("Eigenvalue", { rangemode: "tozero" }),
  });
});

keepDrawn("feature-scree", () => {
  const { names, values } = DATA.features.scree;
  const trace = series("", values, BLUE, { hovertext: names.map(plain), hoverinfo: "y+text" });
  drawChart("feature-scree", [trace], {
    xaxis: countingAxis("Features in order of contribution", values.length),
    yaxis: percentAxis("Contribution"),
  });
});

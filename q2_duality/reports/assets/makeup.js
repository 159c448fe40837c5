// What the axes shown are made of: the sentence above the plot, and a chart for each axis.
"use strict";

{
  const { axes, taxa, tested } = DATA.sections.makeup;
  const SLOTS = [0, 1, 2];
  const BAR_COLOUR = "#4a6785";
  const ROW_HEIGHT = 24;
  // For each chart, the bars that have been opened, from the outermost.
  let opened = SLOTS.map(() => []);

  /** Words for the two ends of the axis in a slot, as it is drawn. */
  function endsOf(slot) {
    if (state.axes.length > 2) return ["at the low end", "at the high end"];
    const upright = slot === 1 || state.against !== null;
    return upright ? ["at the bottom", "at the top"] : ["on the left", "on the right"];
  }

  const worded = (words, slot) =>
    words.map((word) => (typeof word === "string" ? word : endsOf(slot)[word.end])).join("");

  function answer() {
    const shown = state.axes.map((position) => axes[position]);
    const sentences = shown.map(({ words }, slot) => worded(words[state.level], slot));
    const slot = shown.findIndex(({ divided }) => divided);
    return [...sentences, ...(slot < 0 ? [] : [worded(shown[slot].divided, slot)])].join(" ");
  }

  const percent = (share) => formatted(share, "percent");

  const label = ([index, , , bothWays], letters) =>
    `${bothWays ? "↔ " : ""}${plain(shortened(taxa[index].name, letters))}`;

  /** Many genera have names that mean little without their phylum. */
  const phylumNote = ([index], y) => ({
    text: plain(shortened(taxa[index].phylum, 16)),
    font: { size: 11, color: "#5a6573" },
    xref: "paper",
    x: 1,
    xanchor: "left",
    y,
    showarrow: false,
  });

  function hover([index, low, high], slot, opens) {
    const { name, size, level } = taxa[index];
    const features = tested || level === "feature" ? "" : `, from ${counted(size, "feature")}`;
    const sides = [low, high].map((part, end) => `${percent(part)} ${endsOf(slot)[end]}`);
    return [
      `<b>${plain(name)}</b>`,
      `${percent(low + high)} of the axis${features}`,
      ...(low && high ? [sides.join(", ")] : []),
      ...(opens ? ["Click to open"] : []),
    ].join("<br>");
  }

  /** Make one of plotly's shapes answer a click and the keyboard. */
  function asButton(node, label, act) {
    const attributes = { role: "button", tabindex: 0, "aria-label": label };
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    node.onclick = act;
    node.onkeydown = (event) => {
      if (event.key !== "Enter" && event.key !== " ") return;
      event.preventDefault();
      act();
    };
  }

  /** A name colours the samples, or pins its arrow; a bar opens the taxa within it. */
  function makeClickable(slot, bars, open) {
    const chart = byId(`makeup-${slot}`);
    const names = chart.querySelectorAll(".ytick text");
    const rows = chart.querySelectorAll(".trace.bars:last-child .point path");
    bars.forEach(([index, low, high], row) => {
      const { name, level } = taxa[index];
      const [listed, colours] = [
        Boolean(rankNamed(level)) && rowOf(level, name) >= 0,
        rankNamed(level) && hasAbundance(level, name),
      ];
      const act = () => {
        if (!listed) return open(row);
        if (colours) chooseTaxon(level, name);
        else if (!isPinned(level, name)) pinTaxon(level, name);
        showPlot();
      };
      asButton(names[row], colours ? `Colour the samples by ${name}` : `Draw ${name}`, act);
      asButton(rows[row], `${name}: ${percent(low + high)} of the axis`, () => open(row));
    });
  }

  function draw(slot) {
    const id = `makeup-${slot}`;
    const shown = state.axes[slot];
    if (shown === undefined || state.map) return;

    const { bars: leading, within } = axes[shown];
    const outer = opened[slot].at(-1);
    const bars = outer ? within[outer[0]] : leading[state.level];
    const held = bars.reduce((sum, [, low, high]) => sum + low + high, 0);
    const cut = held < 0.999 ? `: the leading ${bars.length} hold ${percent(held)}` : "";
    byId(`${id}-title`).textContent = outer
      ? `Axis ${shown + 1}, within ${taxa[outer[0]].name} (${percent(outer[1] + outer[2])})`
      : `Axis ${shown + 1}${cut}`;
    byId(`${id}-back`).hidden = !outer;

    const y = bars.map((_, row) => row);
    const lengths = [1, 2].map((end) => bars.map((bar) => Math.max(bar[end], 0)));
    const reach = 1.5 * Math.max(...lengths.flat(), 1e-4);
    const traces = lengths.map((parts, end) => ({
      type: "bar",
      orientation: "h",
      x: parts.map((part) => (end ? part : -part)),
      y,
      marker: { color: BAR_COLOUR },
      text: bars.map(([, low, high]) => (high > low === Boolean(end) ? percent(low + high) : "")),
      textposition: "outside",
      constraintext: "none",
      cliponaxis: false,
      hovertext: bars.map((bar) => hover(bar, slot, bar[0] in within)),
      hoverinfo: "none",
    }));
    // An unseen bar across each row takes the pointer, however short the real one is.
    const rows = {
      ...traces[0],
      base: -reach,
      x: y.map(() => 2 * reach),
      text: [],
      marker: { color: "rgba(0,0,0,0)" },
    };
    const width = byId(id).clientWidth;
    const letters = Math.min(44, Math.floor(width / 16));
    const phyla = !outer && width > 520 && bars.some(([index]) => taxa[index].phylum);
    const [low, high] = endsOf(slot).map((end) => end.replace(/^.. the /, ""));
    const drawn = [
      ...traces.map((trace) => ({ ...trace, hoverinfo: "skip" })),
      { ...rows, hoverinfo: "text" },
    ];
    drawChart(id, drawn, {
      height: 60 + ROW_HEIGHT * 10,
      margin: { l: 60, r: phyla ? 96 : 8, t: 4, b: 48 },
      annotations: phyla ? bars.map(phylumNote) : [],
      barmode: "overlay",
      bargap: 0.35,
      showlegend: false,
      dragmode: false,
      xaxis: axis(`Share of axis ${shown + 1}`, {
        range: [-reach, reach],
        tickvals: [-reach / 2, reach / 2],
        ticktext: [`← ${low}`, `${high} →`],
        tickangle: 0,
        ticks: "",
        zeroline: true,
        zerolinecolor: INK,
        fixedrange: true,
      }),
      yaxis: axis("", {
        tickmode: "array",
        tickvals: y,
        ticktext: bars.map((bar) => label(bar, letters)),
        range: [9.5, -0.5],
        ticks: "",
        showline: false,
        fixedrange: true,
      }),
    }).then((chart) => {
      const open = (row) => {
        if (!(bars[row][0] in within)) return;
        opened[slot].push(bars[row]);
        draw(slot);
        byId(`${id}-back`).focus({ preventScroll: true });
      };
      chart.removeAllListeners("plotly_click");
      chart.on("plotly_click", ({ points: [{ y: row }] }) => open(row));
      if (chart.data[0] === drawn[0]) makeClickable(slot, bars, open);
    });
  }

  watch(["axes", "against", "level", "map"], () => {
    // The shares are of the model's own axes.
    byId("makeup").hidden = state.map > 0;
    opened = SLOTS.map(() => []);
    setAnswer("makeup", state.map ? "" : answer());
    SLOTS.forEach((slot) => {
      const shown = !state.map && slot < state.axes.length;
      byId(`makeup-${slot}-frame`).hidden = !shown;
      byId(`makeup-${slot}`).setAttribute("role", shown ? "figure" : "none");
    });
    // A chart that is new to the page is drawn once it has a width.
    SLOTS.forEach((slot) => byId(`makeup-${slot}`).layout && draw(slot));
  });
  SLOTS.forEach((slot) => {
    keepDrawn(`makeup-${slot}`, () => draw(slot));
    byId(`makeup-${slot}-back`).onclick = () => {
      opened[slot].pop();
      draw(slot);
    };
  });
}

// The list of one column's levels, in which the reader hides, orders and colours them.
"use strict";

function levelRow(column, level, { entry, shown, order }) {
  const [of, name] = [column.name, column.levels[level]];
  const control = (tag, ariaLabel, properties, ...text) =>
    element(tag, { ariaLabel, title: ariaLabel, ...properties }, ...text);
  const mover = (step, direction, sign) => {
    const place = order.indexOf(level);
    const onclick = () => {
      const levels = [...order];
      [levels[place], levels[place + step]] = [order[place + step], level];
      update({ orders: [...state.orders.filter((other) => other.of !== of), { of, levels }] });
    };
    const disabled = order[place + step] === undefined;
    return control("button", `Move ${name} ${direction}`, { onclick, disabled }, sign);
  };
  const recolour = ({ target }) => {
    const others = state.palette.filter((other) => other.of !== of || other.level !== level);
    update({ palette: [...others, { of, level, colour: target.value }] });
  };
  const alone = () => {
    const rest = { of, levels: [...order.filter((other) => other !== level), BLANK] };
    const others = state.hidden.filter((step) => step.of !== of);
    update({ hidden: [...others, rest] });
    if (samplesIn({ of, levels: [level] }).every(isAmong(hiddenBy(state.hidden))))
      update({ hidden: [rest] });
  };
  const toggle = () => toggleGroup({ of, levels: [level] });
  return element(
    "li",
    {},
    control("input", `Show ${name}`, { type: "checkbox", checked: shown, onchange: toggle }),
    control("input", `Colour of ${name}`, {
      type: "color",
      value: entry.colour,
      disabled: entry.kind !== "level",
      onchange: recolour,
    }),
    element("span", {}, name),
    control("button", `Show only ${name}`, { onclick: alone }, "Only"),
    mover(-1, "up", "↑"),
    mover(1, "down", "↓"),
  );
}

const isAmong = (marked) => (sample) => marked[sample];

function showLevels() {
  const [list, column] = [byId("levels"), columnNamed(state.listed)];
  if (!column) return list.replaceChildren();
  const [entries, order] = [entriesOf(column, state), orderOf(column, state)];
  const [hidden, placed] = [hiddenBy(state.hidden), EVERY_SAMPLE.filter(hasPlace(state))];
  const shown = new Set(placed.filter((i) => !hidden[i]).map((i) => column.codes[i]));
  const focused = list.contains(document.activeElement) && document.activeElement.title;
  list.replaceChildren(
    ...order.map((level) =>
      levelRow(column, level, {
        entry: entries[column.entryOf[level]],
        shown: shown.has(level),
        order,
      }),
    ),
  );
  [...list.querySelectorAll("[title]")].find(({ title }) => title === focused)?.focus();
}

if (byId("levels"))
  watch(["listed", "hidden", "orders", "palette", "against", "facet", "map"], showLevels);

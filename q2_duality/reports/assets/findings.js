// The tests of each taxon on the chosen variable.
"use strict";

{
  const { variables } = DATA.sections.findings;
  const names = variables.map(({ name }) => name);
  const chosenVariable = () => variables[Math.max(names.indexOf(state.variable), 0)];

  const menu = byId("tested-choice");
  menu.onchange = () => update({ variable: names[menu.value] });
  watch(["variable"], () => {
    fillMenu(menu, names, variables.indexOf(chosenVariable()));
    setAnswer("findings", chosenVariable().answer);
    showTable("tested", chosenVariable().table);
  });
}

const BOARD = JSON.parse(byId("scores").textContent);
const KINDS = [...new Set(BOARD.systems.map((system) => system.kind))];
const FILTERS = {
  datasets: BOARD.datasets,
  kinds: KINDS.map((kind) => ({ name: kind, title: kind, shown: BOARD.systems.some((system) => system.kind === kind && system.shown) })),
};
const boxesOf = (filter) => [...byId(filter).querySelectorAll("input")];

for (const [filter, choices] of Object.entries(FILTERS)) {
  byId(filter).append(...choices.map(({ name, title }) =>
    element("label", "", Object.assign(document.createElement("input"), { type: "checkbox", value: name }), ` ${title}`)));
  byId(filter).addEventListener("change", () => {
    address.set({ [filter]: boxesOf(filter).filter((box) => box.checked).map((box) => box.value).join("|") });
    draw();
  });
}

// Tick the boxes that the address names, or else the usual ones, and return the numbers of those ticked.
function ticked(filter) {
  const named = address.get(filter), anyUsual = FILTERS[filter].some((choice) => choice.shown);
  const isTicked = (choice) => (named === null ? choice.shown || !anyUsual : `|${named}|`.includes(`|${choice.name}|`));
  return boxesOf(filter).flatMap((box, at) => ((box.checked = isTicked(FILTERS[filter][at])) ? [at] : []));
}

function drawLeaderboard(protocol) {
  const metric = choose(byId("metric"), address.get("metric")), sign = BOARD.metrics[byId("metric").selectedIndex].higher ? 1 : -1;
  const datasets = ticked("datasets"), kinds = ticked("kinds").map((at) => KINDS[at]);
  const lines = BOARD.systems.flatMap((system, at) => {
    const entries = datasets.map((dataset) => BOARD.scores[protocol][metric][at][dataset] ?? [null, "–", ""]);
    const isShown = kinds.includes(system.kind) && entries.some(([, text]) => text !== "–");
    return isShown ? [{ system, entries: datasets.length > 1 ? [average(entries), ...entries] : entries }] : [];
  });
  const merit = (line, column) => (line.entries[column][0] === null ? -Infinity : sign * line.entries[column][0]);
  lines.sort((a, b) => merit(b, 0) - merit(a, 0) || 0);
  const titles = [...(datasets.length > 1 ? ["Average"] : []), ...datasets.map((at) => BOARD.datasets[at].title)];
  const best = titles.map((_, column) => Math.max(...lines.map((line) => merit(line, column))));
  const heading = (title, className) => Object.assign(element("th", className, element("button", "", title)), { scope: "col" });
  const table = element("table", "",
    element("thead", "", element("tr", "", heading("System", ""), heading("Kind", ""), ...titles.map((title) => heading(title, "number")))),
    element("tbody", "", ...lines.map((line) => element("tr", "", element("td", "", line.system.title), element("td", "faint", line.system.kind),
      ...line.entries.map((entry, column) => scoreCell(entry, lines.length > 1 && merit(line, column) === best[column]))))));
  table.dataset.name = "leaderboard";
  byId("board").replaceChildren(lines.length ? table : element("p", "", "No system of these kinds was run on these datasets."));
}

function average(entries) {
  if (entries.some(([number]) => number === null)) return [null, "–", ""];
  const mean = entries.reduce((sum, [number]) => sum + number, 0) / entries.length;
  return [mean, mean.toFixed(3), [...new Set(entries.flatMap(([, , marks]) => [...marks]))].join("")];
}

function scoreCell([number, text, marks], isBest) {
  const cell = element("td", "number", isBest && number !== null ? element("b", "", text) : text, element("sup", "", marks));
  if (number !== null) cell.dataset.n = number;
  return cell;
}

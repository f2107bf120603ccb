const ownOrder = new WeakMap(), PRINTED_WIDTH = 960;
const headingsOf = (table) => [...table.tHead.rows[0].cells];

// Sort as the address says, by a heading's text, with a minus before it for a descending order.
function sortTable(table) {
  if (!ownOrder.has(table)) ownOrder.set(table, [...table.tBodies[0].rows]);
  const headings = headingsOf(table), rows = [...ownOrder.get(table)], wanted = address.get(`sort-${table.dataset.name}`) ?? "";
  const column = headings.findIndex((heading) => heading.textContent === wanted.slice(1)), sign = wanted[0] === "-" ? -1 : 1;
  headings.forEach((heading, at) => (at === column ? heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending") : heading.removeAttribute("aria-sort")));
  // Where rows hold different measures, each measure is sorted apart, and averages stay below their datasets.
  const measure = headings.findIndex((heading) => heading.textContent === "Metric"), measures = rows.map((row) => row.cells[measure]?.textContent);
  const group = (row) => (measure < 0 || !headings[column].matches(".number") ? 0
    : 2 * measures.indexOf(row.cells[measure].textContent) + (row.cells[0].textContent === "Average"));
  if (column >= 0) rows.sort((a, b) => group(a) - group(b) || compareCells(a.cells[column], b.cells[column], sign));
  rows.forEach((row, at) => {
    row.dataset.last ??= row.classList.contains("last");
    row.classList.toggle("last", column < 0 ? row.dataset.last === "true" : at + 1 < rows.length && group(row) !== group(rows[at + 1]));
    row.cells[0].classList.toggle("repeat", row.cells[0].textContent === rows[at - 1]?.cells[0].textContent);
  });
  table.tBodies[0].append(...rows);
}

function compareCells(a, b, sign) {
  if (!a.matches(".number")) return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
  return ("n" in b.dataset) - ("n" in a.dataset) || sign * (a.dataset.n - b.dataset.n) || 0;
}

// Keep the columns that name a row in view: the first, and the metric's if it is next.
function pinLabels(table) {
  const headings = headingsOf(table), count = headings[1]?.textContent === "Metric" ? 2 : 1;
  for (const row of table.rows) [...row.cells].slice(0, count).forEach((cell) => cell.classList.add("label"));
  const left = `${headings[0].offsetWidth}px`;
  if (count > 1) for (const row of table.rows) row.cells[1].style.left = left;
}

// A heading sorts its column one way, then the other, and then restores the table's own order.
document.addEventListener("click", (event) => {
  const heading = event.target.closest("th");
  if (!heading) return;
  const table = heading.closest("table"), name = `sort-${table.dataset.name}`;
  const orders = [...(heading.matches(".number") ? "-+" : "+-")].map((sign) => sign + heading.textContent);
  address.set({ [name]: orders[orders.indexOf(address.get(name)) + 1] ?? null });
  sortTable(table);
});

document.addEventListener("keydown", (event) => {
  const heading = event.target.closest("th");
  const next = heading && { ArrowLeft: heading.previousElementSibling, ArrowRight: heading.nextElementSibling }[event.key];
  if (!next || event.altKey || event.metaKey) return;
  event.preventDefault();
  next.firstChild.focus();
});

addEventListener("beforeprint", () => {
  for (const table of document.querySelectorAll("table")) table.style.setProperty("--to-fit", Math.min(1, PRINTED_WIDTH / table.offsetWidth));
});

"use strict";

document.getElementById("protocol").addEventListener("change", (event) => {
  for (const part of document.querySelectorAll("[data-protocol]")) {
    part.hidden = part.dataset.protocol !== event.target.value;
  }
});

// A heading sorts its column one way, then the other, and then restores the table's own order.
for (const table of document.querySelectorAll("table")) {
  const body = table.tBodies[0], rows = [...body.rows], headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const numeric = heading.classList.contains("number");
    const orders = numeric ? ["descending", "ascending"] : ["ascending", "descending"];
    const order = orders[orders.indexOf(heading.getAttribute("aria-sort")) + 1];
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    if (order) heading.setAttribute("aria-sort", order);
    const sign = order === "ascending" ? 1 : -1;
    const compare = (first, second) => {
      const [a, b] = [first.cells[column], second.cells[column]];
      if (!numeric) return sign * a.textContent.localeCompare(b.textContent, "en", { numeric: true });
      const blanks = ("n" in b.dataset) - ("n" in a.dataset);
      return blanks || sign * (a.dataset.n - b.dataset.n) || 0;
    };
    table.classList.toggle("sorted", Boolean(order));
    body.append(...(order ? [...rows].sort(compare) : rows));
  }));
}

function draw() {
  const protocol = choose(byId("protocol"), address.get("protocol"), byId("protocol").dataset.default);
  for (const part of document.querySelectorAll("[data-protocol]")) part.hidden = part.dataset.protocol !== protocol;
  drawLeaderboard(protocol);
  for (const table of document.querySelectorAll("table")) {
    if (table.closest("[hidden]")) continue;
    sortTable(table);
    pinLabels(table);
  }
}

function follow() {
  draw();
  byId(address.get("section") ?? location.hash.slice(1))?.scrollIntoView();
}

for (const id of ["protocol", "metric"]) {
  byId(id).addEventListener("change", () => {
    address.set({ [id]: byId(id).value });
    draw();
  });
}
// A plain link would replace the rest of the state in the address.
for (const link of document.querySelectorAll("[data-section]")) {
  link.addEventListener("click", (event) => {
    event.preventDefault();
    address.set({ section: link.dataset.section });
    follow();
  });
}
addEventListener("resize", () => document.querySelectorAll("table").forEach((table) => table.closest("[hidden]") || pinLabels(table)));
addEventListener("hashchange", follow);
follow();

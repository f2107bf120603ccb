const PAGE = 50;
const ORDERS = { differ: Math.abs, a: (gap) => gap, b: (gap) => -gap, file: () => 0 };
let view = null, latest = 0;

// Draw what the address says. Files load one after another, so only the latest call may draw.
async function draw() {
  const turn = ++latest, main = document.querySelector("main");
  main.setAttribute("aria-busy", true);
  try {
    const next = await arrange(() => turn === latest);
    const part = next?.current === undefined ? null : await load(next.listing.parts[Math.floor(next.current / next.listing.partSize)]);
    if (turn !== latest) return;
    showList((view = next));
    byId("document").hidden = !part;
    if (part) showDocument(view.listing, part, view.current, view.sides);
    byId("fault").hidden = true;
  } catch (error) {
    Object.assign(byId("fault"), { hidden: false, textContent: error.message });
  }
  main.setAttribute("aria-busy", false);
}

async function arrange(isLatest) {
  const dataset = choose(byId("dataset"), address.get("dataset"));
  const listing = await load(byId("dataset").selectedOptions[0].dataset.file);
  if (!isLatest()) return null;
  const [a, b] = ["a", "b"].map((side, place) => {
    if (listing !== view?.listing) byId(side).replaceChildren(...listing.systems.map((system) => new Option(system.title, system.label)));
    return choose(byId(side), address.get(side), listing.best[place]);
  });
  const sides = [byId("a").selectedIndex, byId("b").selectedIndex], [first, second] = sides.map((at) => listing.systems[at].scores);
  const weigh = ORDERS[choose(byId("order"), address.get("order"))];
  const weights = first.map((score, at) => (score === null || second[at] === null ? -Infinity : weigh(SETTINGS.sign * (score - second[at]))));
  let order = [...listing.ids.keys()];
  if (weigh !== ORDERS.file) order.sort((x, y) => weights[y] - weights[x] || 0);
  const query = address.get("q") ?? "";
  if (byId("search").value !== query) byId("search").value = query;
  if (query.trim()) order = await search(listing, query.trim(), order);
  if (!isLatest()) return null;
  const place = Math.max(0, order.indexOf(listing.ids.indexOf(address.get("doc"))));
  address.set({ dataset, a, b, doc: listing.ids[order[place]] ?? null });
  return { listing, sides, order, place, current: order[place] };
}

function showList({ listing, sides, order, place, current }) {
  const start = place - (place % PAGE), shown = order.slice(start, start + PAGE), list = byId("list");
  byId("range").textContent = shown.length
    ? `${start + 1}–${start + shown.length} of ${order.length.toLocaleString("en")} · ${SETTINGS.metric} of A / B` : "No document matches";
  byId("previous").disabled = start === 0;
  byId("next").disabled = start + PAGE >= order.length;
  const hadFocus = list.contains(document.activeElement);
  list.replaceChildren(...shown.map((number, offset) => {
    const scores = sides.map((at) => figure(listing.systems[at].scores[number])).join(" / ");
    const name = element("span", "", element("span", "id", listing.ids[number]), " ", listing.titles[number]);
    const button = element("button", "", name, element("span", "scores", scores));
    button.setAttribute("aria-current", number === current);
    button.tabIndex = number === current ? 0 : -1;
    button.addEventListener("click", () => goTo(start + offset));
    return button;
  }));
  const chosen = list.children[place - start], pane = list.parentElement;
  if (!chosen) return;
  if (hadFocus) chosen.focus({ preventScroll: true });
  // Only the list scrolls, so that a narrow page does not jump back to it.
  pane.scrollTop = Math.min(Math.max(pane.scrollTop, chosen.offsetTop + chosen.offsetHeight - pane.clientHeight), chosen.offsetTop);
}

function change(state) {
  address.set(state);
  draw();
}

function goTo(place) {
  if (!view || place < 0 || place >= view.order.length) return;
  view.place = place;
  change({ doc: view.listing.ids[view.order[place]] });
}

const step = (documents) => view && goTo(view.place + documents);
const turnPage = (pages) => view && goTo((Math.floor(view.place / PAGE) + pages) * PAGE);
const KEYS = { ArrowUp: () => step(-1), ArrowDown: () => step(1), ArrowLeft: () => turnPage(-1), ArrowRight: () => turnPage(1) };

for (const side of ["a", "b"]) byId(side).addEventListener("change", () => change({ [side]: byId(side).value }));
for (const id of ["dataset", "order"]) byId(id).addEventListener("change", () => change({ [id]: byId(id).value, doc: null }));
byId("search").addEventListener("input", ({ target }) => change(target.value ? { q: target.value, doc: null } : { q: null }));
byId("previous").addEventListener("click", () => turnPage(-1));
byId("next").addEventListener("click", () => turnPage(1));
document.addEventListener("keydown", (event) => {
  const isTaken = event.target.matches("select") || (event.target.matches("input") && /Left|Right/.test(event.key));
  if (!Object.hasOwn(KEYS, event.key) || isTaken || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  KEYS[event.key]();
});
addEventListener("hashchange", draw);
draw();

"use strict";

const PAGE = 50, NOT_IN_TEXT = -2;
const byId = (id) => document.getElementById(id);
const chosen = () => [byId("a").selectedIndex, byId("b").selectedIndex];
const figure = (score) => (score === null ? "–" : score.toFixed(2));
const METRIC = document.querySelector("main").dataset.metric;
let data, chunks, order, page, current;

// Strings become text nodes, so nothing from a document or a system is ever read as markup.
function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function openDataset() {
  const before = ["a", "b"].map((id) => byId(id).value);
  const [facts, ...documents] = JSON.parse(document.querySelectorAll("script.data")[byId("dataset").selectedIndex].textContent);
  data = { ...facts, documents };
  chunks = new Map(data.chunks.map((parts) => [parts.map(([spelling]) => spelling).join(""), parts]));
  ["a", "b"].forEach((id, side) => {
    byId(id).replaceChildren(...data.systems.map((name) => new Option(name, name)));
    byId(id).value = data.systems.includes(before[side]) ? before[side] : data.systems[data.best[side] ?? 0];
  });
  arrange();
}

function arrange() {
  const [a, b] = chosen().map((system) => data.scores[system]);
  const weigh = { differ: Math.abs, a: (gap) => gap, b: (gap) => -gap, file: () => 0 }[byId("order").value];
  const query = byId("search").value.trim().toLowerCase();
  const matches = (doc) => (doc.lower ??= `${doc.id} ${doc.text}`.toLowerCase()).includes(query);
  order = [...data.documents.keys()].filter((index) => !query || matches(data.documents[index]));
  const lead = (index) => (a[index] === null || b[index] === null ? 0 : data.direction * (a[index] - b[index]));
  order.sort((x, y) => weigh(lead(y)) - weigh(lead(x)));
  current = order[0];
  turnTo(0);
  showDocument();
}

function turnTo(number) {
  page = number;
  const shown = order.slice(page * PAGE, (page + 1) * PAGE), last = page * PAGE + shown.length;
  byId("range").textContent = shown.length
    ? `${page * PAGE + 1}–${last} of ${order.length.toLocaleString("en")} · ${METRIC} of A / B` : "No document matches";
  byId("previous").disabled = page === 0;
  byId("next").disabled = last >= order.length;
  byId("list").replaceChildren(...shown.map((index) => {
    const doc = data.documents[index], scores = chosen().map((system) => figure(data.scores[system][index]));
    const button = element("button", "", element("span", "", (doc.title || doc.text || doc.id).slice(0, 110)), element("span", "", scores.join(" / ")));
    button.setAttribute("aria-current", index === current);
    button.addEventListener("click", () => {
      current = index;
      for (const other of byId("list").children) other.setAttribute("aria-current", other === button);
      showDocument();
    });
    return button;
  }));
}

function showDocument() {
  byId("document").hidden = current === undefined;
  if (current === undefined) return;
  const doc = data.documents[current];
  byId("name").replaceChildren(doc.title, " ", element("span", "faint", doc.id));
  byId("gold").replaceChildren(...doc.gold.map(([spelling, present]) => element("span", present ? "chip" : "chip outside", spelling)));
  chosen().forEach((system, side) => byId(`side-${"ab"[side]}`).replaceChildren(
    element("h3", "", `${data.systems[system]} `, element("span", "faint", `${METRIC} ${figure(data.scores[system][current])}`)),
    highlighted(doc, system),
    chips(doc, system),
  ));
  byId("others").replaceChildren(...data.systems.map((name, system) =>
    element("div", "", element("span", "", name), element("span", "faint", figure(data.scores[system][current])), chips(doc, system))));
}

// A failed document has its error in place of a list.
const returned = (doc, system) => (Array.isArray(doc.lists[system]) ? doc.lists[system].map((at) => doc.phrases[at]) : []);

function chips(doc, system) {
  if (!Array.isArray(doc.lists[system])) return element("span", "faint", `Failed: ${doc.lists[system]}`);
  const kind = (outcome) => (outcome === NOT_IN_TEXT ? "outside" : outcome < 0 ? "wrong" : doc.gold[outcome][1] ? "hit" : "hit outside");
  const all = returned(doc, system).map(([spelling, , outcome]) => element("span", `chip ${kind(outcome)}`, spelling));
  return all.length ? element("span", "", ...all) : element("span", "faint", "No phrases");
}

function highlighted(doc, system) {
  const parts = doc.text.split(" ").flatMap((chunk) => [...(chunks.get(chunk) ?? []), [" ", ""]]);
  const stems = parts.flatMap(([, key], part) => (key ? key.split(" ").map((stem) => [stem, part]) : []));
  const marks = parts.map(() => ({ gold: "", wrong: "" }));
  const mark = (key, field, value) => {
    const wanted = key.split(" ");
    for (let at = 0; at + wanted.length <= stems.length; at++) {
      if (!wanted.every((stem, offset) => stems[at + offset][0] === stem)) continue;
      for (let part = stems[at][1]; part <= stems[at + wanted.length - 1][1]; part++) marks[part][field] = value;
    }
  };
  const phrases = returned(doc, system), found = new Set(phrases.map(([, , outcome]) => outcome));
  for (const hit of [false, true]) {
    doc.gold.forEach(([, , keys], number) => found.has(number) === hit && keys.forEach((key) => mark(key, "gold", hit ? "hit" : "missed")));
  }
  for (const [, key, outcome] of phrases) if (outcome < 0) mark(key, "wrong", "wrong");
  const paragraph = element("p", "text");
  parts.forEach(([spelling], part) => {
    const className = `${marks[part].gold} ${marks[part].wrong}`.trim();
    if (paragraph.lastChild?.className !== className) paragraph.append(element("span", className, ""));
    paragraph.lastChild.firstChild.appendData(spelling);
  });
  return paragraph;
}

byId("dataset").addEventListener("change", openDataset);
for (const id of ["a", "b", "order", "search"]) byId(id).addEventListener("input", arrange);
byId("previous").addEventListener("click", () => turnTo(page - 1));
byId("next").addEventListener("click", () => turnTo(page + 1));
openDataset();

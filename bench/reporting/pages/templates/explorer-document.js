const MARKS = { h: "hit", w: "wrong", b: "beyond", r: "repeat", d: "dropped" };
const REASONS = {
  beyond: "It is past the cut, so it is not scored.",
  repeat: "It is blank or repeats an earlier phrase, so it is dropped.",
  dropped: `It is ${SETTINGS.gold === "absent" ? "" : "not "}in the text, so this protocol drops it.`,
};
const figure = (score) => (score === null ? "–" : score.toFixed(2));

function showDocument(listing, part, number, sides) {
  const doc = part.documents[number % listing.partSize];
  part.tokens ??= new Map(part.chunks.map((tokens) => [tokens.map(([spelling]) => spelling).join(""), tokens]));
  const outcomes = doc.lists.map((list) => outcomeOf(doc, list));
  const scored = doc.gold.filter((gold) => gold.scored), others = doc.gold.filter((gold) => !gold.scored);
  byId("name").replaceChildren(doc.title, " ", element("span", "id", listing.ids[number]));
  byId("gold").replaceChildren(
    ...scored.map((gold) => goldChip(gold, "scored")),
    ...(others.length ? [element("span", "faint", `Not scored, as this is ${SETTINGS.gold} gold only: `)] : []),
    ...others.map((gold) => goldChip(gold, "unscored")),
  );
  sides.forEach((at, side) => {
    const system = listing.systems[at], outcome = outcomes[at];
    byId(`side-${"ab"[side]}`).replaceChildren(
      element("h3", "", `${system.title} `, element("span", "faint score", `${SETTINGS.metric} ${figure(system.scores[number])}`)),
      element("p", "faint counts", explanation(system, number, outcome, scored.length)),
      chips(outcome),
      element("div", "", ...(outcome.missed.length ? [element("span", "faint", "Missed: ")] : []), ...outcome.missed.map((gold) => goldChip(gold, "missed"))),
      highlighted(doc.text, part.tokens, outcome),
    );
  });
  byId("others").replaceChildren(...listing.systems.map((system, at) =>
    element("div", "", element("span", "", system.title), element("span", "faint score", figure(system.scores[number])), chips(outcomes[at]))));
}

// A failed document has its error in place of a list. Each hit takes one gold phrase, even if that is listed twice.
function outcomeOf(doc, list) {
  const error = Array.isArray(list) ? null : list, [numbers, marks, divisor] = error ? [[], "", 0] : list;
  const phrases = numbers.map((number, at) => ({ text: doc.phrases[number][0], key: doc.phrases[number][1], mark: MARKS[marks[at]] }));
  const missed = doc.gold.filter((gold) => gold.scored), found = [];
  for (const phrase of phrases.filter(({ mark }) => mark === "hit")) {
    const at = missed.findIndex((gold) => gold.keys.includes(phrase.key));
    if (at >= 0) found.push(...missed.splice(at, 1));
  }
  return { error, phrases, divisor, found, missed };
}

function explanation(system, number, { phrases, divisor }, gold) {
  if (system.unavailable) return `${SETTINGS.metric} is unavailable: ${system.unavailable}. The marks are for its whole list.`;
  if (system.scores[number] === null) return "This document has no gold to score, and is left out.";
  const hits = phrases.filter(({ mark }) => mark === "hit").length;
  return `Precision ${hits}/${divisor}, recall ${hits}/${gold}`;
}

const goldChip = (gold, kind) => element("span", `chip ${kind}${gold.present ? "" : " outside"}`, gold.text);

function chips({ error, phrases }) {
  if (error) return element("div", "faint", `Failed: ${error}`);
  const list = element("div", phrases.length ? "list" : "list faint", phrases.length ? "" : "No phrases");
  const cut = phrases.findIndex(({ mark }) => mark === "beyond");
  let rank = 0;
  phrases.forEach(({ text, mark }, at) => {
    if (at === cut) list.append(element("span", "cut", `cut at ${rank}`));
    const ranked = mark === "repeat" || mark === "dropped" ? [] : [element("span", "rank", `${++rank}`)];
    list.append(Object.assign(element("span", `chip ${mark}`, ...ranked, element("span", "phrase", text)), { title: REASONS[mark] ?? "" }));
  });
  return list;
}

// Hits, misses and wrong phrases are separate layers, so a miss still shows inside a longer hit.
function highlighted(text, tokensOf, { phrases, found, missed }) {
  const parts = text.split(/([ \n]+)/).flatMap((chunk) => tokensOf.get(chunk) ?? [[chunk, ""]]);
  const stems = parts.flatMap(([, key], part) => (key ? key.split(" ").map((stem) => [stem, part]) : []));
  const layers = parts.map(() => new Set()), hitKeys = found.flatMap((gold) => gold.keys);
  const mark = (key, layer) => {
    const wanted = key.split(" ");
    for (let at = 0; at + wanted.length <= stems.length; at++) {
      if (!wanted.every((stem, offset) => stems[at + offset][0] === stem)) continue;
      for (let part = stems[at][1]; part <= stems[at + wanted.length - 1][1]; part++) layers[part].add(layer);
    }
  };
  for (const key of hitKeys) mark(key, "hit");
  for (const key of missed.flatMap((gold) => gold.keys)) if (!hitKeys.includes(key)) mark(key, "missed");
  for (const phrase of phrases) if (phrase.mark === "wrong") mark(phrase.key, "wrong");
  const paragraph = element("p", "text");
  parts.forEach(([spelling], part) => {
    const className = [...layers[part]].join(" ");
    if (paragraph.lastChild?.className !== className) paragraph.append(element("span", className, ""));
    paragraph.lastChild.firstChild.appendData(spelling);
  });
  return paragraph;
}

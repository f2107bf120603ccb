const UNSPACED = "\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}ー";
const TOKEN = new RegExp(`(?:(?![${UNSPACED}])[\\p{L}\\p{N}\\p{M}])+(?:\\+\\+|#)?|[^\\s\\p{Dash}/]`, "gu");
const LONGEST_ENDING = 5;

// Return the numbers of the documents that match: the exact id, then other ids, then texts with the phrase.
async function search(listing, query, order) {
  const index = await load(listing.search), lower = query.toLowerCase();
  index.stems ??= new Map(index.words);
  const words = query.normalize("NFKC").toLowerCase().replaceAll("’", "'").match(TOKEN) ?? [];
  const alternatives = words.map((word) => stemsOf(word, index).map((stem) => stem.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")));
  const findable = words.length > 0 && alternatives.every((stems) => stems.length > 0);
  const phrase = findable && new RegExp(` ${alternatives.map((stems) => `(?:${stems.join("|")})`).join(" ")} `);
  const tests = [
    (number) => listing.ids[number] === query,
    (number) => listing.ids[number].toLowerCase() === lower,
    (number) => listing.ids[number].toLowerCase().includes(lower),
    (number) => phrase && phrase.test(index.texts[number]),
  ];
  return [...new Set(tests.flatMap((test) => order.filter(test)))];
}

// A word that no text has may be another form of one that does, or may not be typed to its end yet.
function stemsOf(word, index) {
  if (index.stems.has(word)) return [index.stems.get(word)];
  const isForm = (stem) => stem.length > 2 && word.length - stem.length <= LONGEST_ENDING && word.replace(/y$/, "i").startsWith(stem);
  const longest = index.words.reduce((best, [, stem]) => (stem.length > best.length && isForm(stem) ? stem : best), "");
  const completions = index.words.filter(([known]) => known.startsWith(word)).map(([, stem]) => stem);
  return [...new Set([longest, ...completions])].filter(Boolean);
}

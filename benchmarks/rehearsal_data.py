"""Generated files with the sizes and layouts of the benchmarks' downloads, for rehearsal.py."""

import json
import random
from itertools import accumulate

from bench.data.cards import groups

WORDS = {"science": 156, "news": 760, "jptimes": 500}
"""The mean length of a document."""
PLANTED_COPIES = 50
"""How many documents of each of its domain's test sets a large split holds, under other titles."""
_FUNCTION_WORDS = "the of and a to in is for that we on with by this as are an be it from which"


class Writer:
    """Makes documents out of a pool of sentences, whose words follow Zipf's law."""

    def __init__(self, vocabulary, domain, seed, sentences):
        self.random = random.Random(seed)
        self.vocabulary, self.weights = vocabulary
        self.domain = domain
        self.sentences = [self._sentence() for _ in range(sentences)]

    def words(self, count):
        return self.random.choices(self.vocabulary, cum_weights=self.weights, k=count)

    def _sentence(self):
        words = self.words(self.random.randint(12, 32))
        words[len(words) // 2] += ","
        sentence = " ".join(words).capitalize() + "."
        # Real texts have characters that take the slower paths of cleaning.
        if self.domain == "news":
            return self.random.choices([f"“{sentence}”", f"{sentence[:-1]}’s $5.", sentence], [2, 1, 7])[0]
        return f"{sentence[:-1]} (Müller’s)." if self.random.random() < 0.02 else sentence

    def record(self, words):
        title = self.words(9)
        body = self.random.choices(self.sentences, k=max(3, round(self.random.gauss(words, words / 4) / 22)))
        opening, absent = body[0].split(), self.words(4)
        gold = [title[1:3], title[5:6], opening[1:3], absent[:2], absent[2:]]
        keywords = ";".join(" ".join(phrase) for phrase in gold)
        return {"title": " ".join(title).capitalize(), "abstract": " ".join(body), "keywords": keywords}


def make_vocabulary(size=400_000):
    generator = random.Random(0)
    syllables = [a + b for a in "bcdfglmnprstv" for b in ("a", "e", "i", "o", "u", "an", "er")]
    made = (
        "".join(generator.choices(syllables, k=generator.randint(2, 4 if rank < 2_000 else 5)))
        for rank in range(size)
    )
    words = [*_FUNCTION_WORDS.split(), *made]
    return words, list(accumulate((rank + 1.5) ** -1.08 for rank in range(len(words))))


def rehearsed():
    """List the benchmarks of the two domains that have a large split."""
    return [*groups()["science"], *groups()["news"]]


def count(source, scale):
    return max(min(source.documents, 100), round(source.documents * scale))


def write_files(folder, scale):
    """Write every split as `folder/NAME-SPLIT`. A large one has copies of test documents and a bad line."""
    vocabulary, tests = make_vocabulary(), {"science": [], "news": []}
    splits = [(card, *split) for card in rehearsed() for split in card.splits.items()]
    for card, split, source in sorted(splits, key=lambda entry: entry[1] == "train"):
        documents = count(source, scale)
        writer = Writer(vocabulary, card.domain, f"{card.name}/{split}", min(4 * documents, 200_000))
        with (folder / f"{card.name}-{split}").open("w", encoding="utf-8") as file:
            for number in range(documents):
                record = writer.record(WORDS.get(card.name, WORDS[card.domain]))
                if split == "test" and number < PLANTED_COPIES:
                    tests[card.domain].append(record["abstract"])
                if split == "train" and number < len(tests[card.domain]):
                    record["abstract"] = tests[card.domain][number]
                line = json.dumps(_as_hosted(record, source))
                print(line[:80] if split == "train" and number == documents // 2 else line, file=file)


def _as_hosted(record, source):
    if "/midas/" in source.url:
        tokens, gold = f"{record['title']} {record['abstract']}".split(), record["keywords"].split(";")
        return {"document": tokens, "extractive_keyphrases": gold[:3], "abstractive_keyphrases": gold[3:]}
    if "/memray/krapivin/" in source.url:
        return record | {"fulltext": record["abstract"] * 42}
    return record

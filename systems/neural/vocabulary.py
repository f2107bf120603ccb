"""Vocabularies of whole words and of SentencePiece pieces. Ids run from frequent to rare."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Self

from bench import Example
from bench.io import files

from ..common.words import split_words

PAD, UNKNOWN, EOS, MASK = range(4)
SPECIALS = 4
_BLOCK_TEXTS = 20_000
_MOST_OCCURRENCES = 10_000_000
"""SentencePiece's trainer takes over 200 bytes for each occurrence of a word."""


def count_words(examples: Iterable[Example]) -> Counter[str]:
    return count_tokens((example.document.text, example.language) for example in examples)


def count_tokens(passages: Iterable[tuple[str, str]], *, separators: bool = True) -> Counter[str]:
    """Count the normalised tokens of (text, language) pairs, with or without hyphens and slashes."""
    counts: Counter[str] = Counter()
    for language, texts in groupby(passages, key=itemgetter(1)):
        # No token spans white space, so each distinct chunk of a block of texts is split only once.
        while block := [passage for passage, _ in islice(texts, _BLOCK_TEXTS)]:
            for chunk, count in Counter(chain.from_iterable(map(str.split, block))).items():
                for token in split_words(chunk, language):
                    if separators or token.key:
                        counts[token.normal] += count
    return counts


class WordVocabulary:
    FILE = "words.json.gz"

    def __init__(self, words: Sequence[str]) -> None:
        self.words = words
        self._ids = {word: (index,) for index, word in enumerate(words, SPECIALS)}

    @classmethod
    def learn(cls, counts: Mapping[str, int], size: int) -> Self:
        """Keep the commonest words. Those seen once are left out, so that the unknown word is learnt too."""
        frequent = sorted(
            (word for word in counts if counts[word] > 1), key=lambda word: (-counts[word], word)
        )
        return cls(frequent[: size - SPECIALS])

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(files.read_json(folder / cls.FILE))

    def save(self, folder: Path) -> None:
        files.write_json(folder / self.FILE, self.words)

    def __len__(self) -> int:
        return SPECIALS + len(self.words)

    def ids(self, word: str) -> tuple[int, ...]:
        return self._ids.get(word, (UNKNOWN,))


class PieceVocabulary:
    """A SentencePiece unigram model, which is what TNT-KID's authors call BPE."""

    FILE = "pieces.model"

    def __init__(self, model: bytes) -> None:
        from sentencepiece import SentencePieceProcessor

        self._model = model
        processor = SentencePieceProcessor(model_proto=model)
        self._size = int(processor.get_piece_size())
        self.ids = lru_cache(maxsize=1 << 17)(lambda word: tuple(processor.encode(word)) or (UNKNOWN,))

    @classmethod
    def learn(cls, counts: Mapping[str, int], size: int) -> Self:
        from sentencepiece import SentencePieceTrainer

        # The trainer considers only strings that occur before two different things, so each word is
        # written twice; otherwise "this" and "." could never be pieces of their own.
        rows = (f"{word} {word}\t{count}" for word, count in _thinned(counts) if word.isprintable())
        model = io.BytesIO()
        SentencePieceTrainer.train(
            sentence_iterator=rows,
            input_format="tsv",
            model_writer=model,
            model_type="unigram",
            vocab_size=size,
            hard_vocab_limit=False,
            pad_id=PAD,
            unk_id=UNKNOWN,
            eos_id=EOS,
            bos_id=MASK,
            bos_piece="<mask>",
            num_threads=1,  # Threads would add up their counts in no fixed order.
            minloglevel=2,
        )
        return cls(model.getvalue())

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls((folder / cls.FILE).read_bytes())

    def save(self, folder: Path) -> None:
        (folder / self.FILE).write_bytes(self._model)

    def __len__(self) -> int:
        return self._size


def _thinned(counts: Mapping[str, int]) -> Iterator[tuple[str, int]]:
    """Yield the words in order, with their counts in an even sample of at most `_MOST_OCCURRENCES`."""
    total, passed = sum(counts.values()), 0
    size = min(total, _MOST_OCCURRENCES)
    for word, count in sorted(counts.items()):
        if kept := (passed + count) * size // total - passed * size // total:
            yield word, kept
        passed += count


Vocabulary = WordVocabulary | PieceVocabulary
VOCABULARIES: dict[str, type[Vocabulary]] = {"words": WordVocabulary, "pieces": PieceVocabulary}

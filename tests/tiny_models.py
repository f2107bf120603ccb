"""Random stand-ins for the pretrained models, with vocabularies from the demo corpus.

They are the same on every machine: tokenisers' trainers break ties at random, so none is used, and the
weights come from NumPy's frozen generator.
"""

import json
import re
import string
from collections import Counter

import bench


def write_all(folder):
    """Write every stand-in. baseline.json names this function."""
    for name, write in (("bert", write_bert), ("gpt2", write_gpt2), ("t5", write_t5)):
        write(folder / name)
    write_vectors(folder / "vectors.txt")


def write_vectors(path, size=32):
    import numpy as np

    generator = np.random.RandomState(0)
    rows = ([word, *map(str, generator.randint(-9, 10, size))] for word in _words(str.lower))
    path.write_text("".join(" ".join(row) + "\n" for row in rows))


def write_gpt2(folder, width=64):
    from tokenizers.pre_tokenizers import ByteLevel
    from transformers import GPT2Config, GPT2Model

    # A word grows from the left, one letter at a time.
    merges = dict.fromkeys((f"Ġ{word[:at]}", word[at]) for word in _words(str) for at in range(len(word)))
    pieces = ["<|endoftext|>", *sorted(ByteLevel.alphabet()), *map("".join, merges)]
    sizes = {"n_embd": width, "n_layer": 2, "n_head": 2, "n_positions": 300}
    model = _randomised(
        GPT2Model(GPT2Config(vocab_size=len(pieces), bos_token_id=0, eos_token_id=0, **sizes))
    )
    model.wte.weight.data *= 5  # Otherwise fine-tuning learns little but that titles come first.
    model.save_pretrained(folder)
    (folder / "vocab.json").write_text(json.dumps({piece: index for index, piece in enumerate(pieces)}))
    (folder / "merges.txt").write_text("\n".join(["#version: 0.2", *map(" ".join, merges)]) + "\n", "utf-8")
    return folder


def write_bert(folder, width=32):
    from transformers import BertConfig, BertModel

    letters = string.ascii_lowercase + string.digits
    specials = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]
    endings = [f"##{letter}" for letter in letters]
    pieces = dict.fromkeys([*specials, *string.punctuation, *letters, *endings, *_words(str.lower)])
    config = BertConfig(
        vocab_size=len(pieces),
        max_position_embeddings=128,
        hidden_size=width,
        intermediate_size=2 * width,
        num_hidden_layers=1,
        num_attention_heads=2,
    )
    _randomised(BertModel(config)).save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(pieces) + "\n")
    return folder


def write_t5(folder, width=32):
    from transformers import T5Config, T5ForConditionalGeneration, T5Tokenizer

    characters = ["▁", *string.ascii_letters, *string.digits, *string.punctuation]
    pieces = [(special, 0.0) for special in ("<pad>", "</s>", "<unk>")]
    pieces += [(piece, -1.0) for piece in (*characters, *(f"▁{word}" for word in _words(str)))]
    sizes = {"d_model": width, "d_kv": width // 2, "d_ff": 2 * width, "num_layers": 2, "num_heads": 2}
    config = T5Config(vocab_size=len(pieces), decoder_start_token_id=0, **sizes)
    _randomised(T5ForConditionalGeneration(config), deviation=0.2).save_pretrained(folder)
    T5Tokenizer(vocab=pieces, extra_ids=0).save_pretrained(folder)
    return folder


def _words(spell):
    texts = (" ".join(example.document.original) for example in bench.load_dataset("demo", "valid"))
    counts = Counter(word for text in texts for word in re.findall("[A-Za-z]+", spell(text)))
    return sorted(counts, key=lambda word: (-counts[word], word))


def _randomised(model, deviation=0.02):
    import numpy as np
    import torch
    from transformers.utils import logging

    logging.disable_progress_bar()
    generator = np.random.RandomState(0)
    for _, parameter in sorted(model.named_parameters()):
        if parameter.dim() > 1:
            parameter.data = torch.from_numpy(generator.normal(0, deviation, parameter.shape)).float()
    return model

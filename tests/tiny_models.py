"""Random stand-ins for the pretrained models, with tokenisers learnt from the demo corpus."""

import bench


def _texts():
    return [example.document.text for example in bench.load_dataset("demo", "valid")]


def write_gpt2(folder, width=64, pieces=1500):
    import torch
    from tokenizers import ByteLevelBPETokenizer
    from transformers import GPT2Config, GPT2Model

    torch.manual_seed(0)
    config = GPT2Config(
        vocab_size=pieces, n_embd=width, n_layer=2, n_head=2, n_positions=300, bos_token_id=0, eos_token_id=0
    )
    model = GPT2Model(config)
    model.wte.weight.data *= 5  # Otherwise fine-tuning learns little but that titles come first.
    model.save_pretrained(folder)
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train_from_iterator(_texts(), pieces, 1, show_progress=False, special_tokens=["<|endoftext|>"])
    tokenizer.save_model(str(folder))
    return folder


def write_bert(folder, width=32, pieces=1500):
    import torch
    from tokenizers import BertWordPieceTokenizer
    from transformers import BertConfig, BertModel

    torch.manual_seed(0)
    sizes = {
        "hidden_size": width,
        "intermediate_size": 2 * width,
        "num_hidden_layers": 1,
        "num_attention_heads": 2,
    }
    BertModel(BertConfig(vocab_size=pieces, max_position_embeddings=128, **sizes)).save_pretrained(folder)
    tokenizer = BertWordPieceTokenizer()
    tokenizer.train_from_iterator(_texts(), pieces, 1, show_progress=False)
    tokenizer.save_model(str(folder))
    return folder

"""Tiny real models and synthetic votes for the tests."""

import json
import string

import numpy as np
import pandas as pd

SPECIAL = ["[CLS]", "[PAD]", "[SEP]", "[UNK]"]
WORDS = ["red", "green", "blue", "rent", "court", "job", "the", "is", "my"]


def save_model(kind, folder, **changes):
    import torch
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
    from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

    letters = list(string.ascii_lowercase + string.digits)
    vocabulary = [*SPECIAL, *WORDS, *letters, *(f"##{letter}" for letter in letters)]
    raw = Tokenizer(models.WordPiece({token: i for i, token in enumerate(vocabulary)}, unk_token="[UNK]"))
    raw.normalizer, raw.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    if kind in ("olmo2", "llama", "gpt2"):
        # Like many decoders' tokenizers, this one adds nothing to a text and has no padding token.
        tokenizer = PreTrainedTokenizerFast(tokenizer_object=raw, eos_token="[SEP]", unk_token="[UNK]")
        extra = {"num_key_value_heads": 1, "pad_token_id": None} if kind != "gpt2" else {}
    else:
        raw.post_processor = processors.TemplateProcessing(
            single="[CLS] $A [SEP]",
            pair="[CLS] $A [SEP] $B:1 [SEP]:1",
            special_tokens=[("[CLS]", 0), ("[SEP]", 2)],
        )
        names = ["input_ids", "attention_mask", *(["token_type_ids"] if kind == "bert" else [])]
        tokens = dict(zip(["cls_token", "pad_token", "sep_token", "unk_token"], SPECIAL, strict=True))
        tokenizer = PreTrainedTokenizerFast(tokenizer_object=raw, model_input_names=names, **tokens)
        extra = {"pad_token_id": 1}
    shape = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    options = {"vocab_size": len(vocabulary), "max_position_embeddings": 130, "initializer_range": 0.2}
    config = AutoConfig.for_model(kind, bos_token_id=0, eos_token_id=2, **shape | options | extra | changes)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def save_sentence_model(folder, pooling="cls_token"):
    """A tiny BERT in the layout of sentence-transformers, with a prompt, a length and a dense layer."""
    import torch
    from safetensors.torch import save_file

    save_model("bert", folder)
    modules = {"": "Transformer", "1_Pooling": "Pooling", "2_Dense": "Dense", "3_Normalize": "Normalize"}
    tanh = "torch.nn.modules.activation.Tanh"
    files = {
        "modules.json": [
            {"idx": number, "name": str(number), "path": path, "type": f"sentence_transformers.models.{kind}"}
            for number, (path, kind) in enumerate(modules.items())
        ],
        "sentence_bert_config.json": {"max_seq_length": 12, "do_lower_case": False},
        "config_sentence_transformers.json": {
            "prompts": {"query": "my job "},
            "default_prompt_name": "query",
        },
        "1_Pooling/config.json": {"word_embedding_dimension": 16, "pooling_mode_mean_tokens": False}
        | {f"pooling_mode_{pooling}": True},
        "2_Dense/config.json": {
            "in_features": 16,
            "out_features": 6,
            "bias": True,
            "activation_function": tanh,
        },
    }
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    generator = torch.Generator().manual_seed(0)
    weight, bias = torch.randn(6, 16, generator=generator) / 4, torch.randn(6, generator=generator)
    save_file({"linear.weight": weight, "linear.bias": bias}, folder / "2_Dense/model.safetensors")
    return folder


def votes_frame(items=60, annotators=4, multilabel=False, seed=0):
    """A long table. A text names its colour; annotator a0 calls green blue; the others sometimes slip."""
    rng = np.random.default_rng(seed)
    colours = WORDS[:3]
    rows = []
    for item in range(items):
        colour = colours[item % 3]
        text = " ".join([*rng.choice(WORDS[3:], rng.integers(1, 4)), *[colour] * 4, str(item)])
        split = ("train", "train", "train", "dev", "test")[item // 3 % 5]
        region = rng.choice(["north", "south"])
        for annotator in range(annotators):
            label = colour if rng.random() < 0.85 else rng.choice(colours)
            label = "blue" if annotator == 0 and colour == "green" else label
            if multilabel and rng.random() < 0.3:
                label = "|".join(sorted({label, rng.choice(colours)}))
            team = "minority" if annotator == 0 else "majority"
            rows.append((f"i{item}", text, f"a{annotator}", label, split, region, team))
    return pd.DataFrame(rows, columns=["id", "text", "annotator", "label", "split", "region", "team"])


def corpus_from_frame(frame, **options):
    from hlv.core.assemble import assemble
    from hlv.reading.options import TableOptions
    from hlv.reading.votes import read_vote_table

    return assemble(read_vote_table(frame, TableOptions(**options)), "table")

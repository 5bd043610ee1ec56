"""Speed on the CPU, with the systems taking turns. Run it with nothing else on the machine.

python benchmarks/training.py train|predict [--flair PYTHON]   against transformers and Flair
python benchmarks/training.py encode                           against sentence-transformers and ONNX Runtime
python benchmarks/training.py train --without [PART…]          what each part of the fast path gains

`encode` needs `pip install sentence-transformers`.

A turn is a training step, or a pass over the texts. The start lasts until the first step, imports included.
The steady rate leaves out the first epoch or pass, in which kernels are compiled and memory is claimed.

All get the same MD-Agreement items, model and batch size. Length grouping needs a large training set, so the
items are evenly spaced batches out of the fifty that Trainer's sampler sorts together on the whole set.
Trainer gets those batches as they are, and the others shuffle the items.
"""

import argparse
import random

import numpy as np
import torch
from peers.parts import PARTS
from peers.turns import System, take_turns
from transformers.trainer_pt_utils import get_length_grouped_indices

from hlv.config import settings
from hlv.models.hardware import Hardware
from hlv.models.pretrained import Pretrained

BATCH_SIZE, SORTED_TOGETHER = 32, 50
ROBERTA, MINILM = "FacebookAI/roberta-base", "sentence-transformers/all-MiniLM-L6-v2"
# By work and whether it is in bf16: hlv's steady rate is to be at least this many times each other's.
TARGETS = {
    ("train", True): {"transformers": 1.5, "Flair": 7},
    ("train", False): {"transformers": 1.3, "Flair": 2.7},
    ("encode", False): {"products alone": 0.8},
}


def choose_items(pretrained, batches, most_tokens):
    """Texts, their labels, and their number of tokens in all."""
    train = settings.build(settings.compose(["data=md_agreement"]), "data").corpus.train
    rows = pretrained.tokenizer(train.texts.first, truncation=True, max_length=most_tokens).input_ids
    lengths = np.array([len(ids) for ids in rows])
    order = get_length_grouped_indices(
        lengths.tolist(), BATCH_SIZE, generator=torch.Generator().manual_seed(0)
    )
    grouped = np.reshape(order[: SORTED_TOGETHER * BATCH_SIZE], (SORTED_TOGETHER, BATCH_SIZE))
    items = grouped[((np.arange(batches) + 0.5) * SORTED_TOGETHER / batches).astype(int)].ravel()
    return [train.texts.first[i] for i in items], train.majority[items, 0].tolist(), int(lengths[items].sum())


def systems_for(args, task, limit):
    systems = {"hlv": System("hlv", task)}
    if args.without is not None:
        parts = args.without or PARTS
        return systems | {f"without {part}": System("hlv", task | {"without": part}) for part in parts}
    if args.work == "encode":
        systems["sentence-transformers"] = System("sentence_transformers", task)
        systems["ONNX Runtime"] = System("onnx", task | {"int8": False})
        systems["ONNX Runtime, int8"] = System("onnx", task | {"int8": True})
    else:
        systems["transformers"] = System("transformers", task)
    if args.flair:  # its defaults are fp32 on any CPU
        systems["Flair"] = System("flair", task, args.flair)
    return systems | {"products alone": System("products", task | limit)}


def show(systems, items, turns, targets):
    """`turns` make one epoch or pass."""
    print(f"{'':36}{'start, s':>9}{'first, items/s':>16}{'steady':>9}{'hlv is':>9}{'peak GB':>9}")
    passes = {name: np.reshape(system.seconds, (-1, turns)).sum(1) for name, system in systems.items()}
    for name, system in systems.items():
        first, steady = items / passes[name][0], items / passes[name][1:].mean()
        ratio = passes[name][1:].mean() / passes["hlv"][1:].mean()
        line = f"{name:36}{system.start:9.1f}{first:16.2f}{steady:9.2f}{ratio:8.3f}x{system.peak_gb:9.2f}"
        if name in targets:
            line += f"  target {targets[name]}x: {'met' if ratio >= targets[name] else 'MISSED'}"
        print(line)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", choices=["train", "predict", "encode"])
    parser.add_argument("--flair", metavar="PYTHON", help="an interpreter that has Flair")
    parser.add_argument("--without", nargs="*", choices=list(PARTS), metavar="PART")
    parser.add_argument("--model", help=f"by default {ROBERTA}, and MiniLM to encode")
    parser.add_argument("--batches", type=int, default=10, choices=range(2, SORTED_TOGETHER + 1), metavar="N")
    parser.add_argument("--epochs", type=int, default=4, help="or passes")
    args = parser.parse_args()
    encodes, bf16 = args.work == "encode", Hardware.detect("cpu").bf16
    pretrained = Pretrained.find(args.model or (MINILM if encodes else ROBERTA))
    texts, labels, tokens = choose_items(pretrained, args.batches, 128 if encodes else 512)
    print(
        f"{args.work} {pretrained.name} in {'bf16' if bf16 else 'fp32'}: {len(texts)} items of "
        f"{tokens / len(texts):.1f} tokens, {torch.get_num_threads()} threads"
    )
    task = {"work": args.work, "model": pretrained.name, "bf16": bf16, "texts": texts, "labels": labels}
    task |= {
        "batch_size": BATCH_SIZE,
        "epochs": args.epochs,
        "shuffled": random.Random(0).sample(texts, len(texts)),
    }

    # A classifier reads only the first token, so hlv's last layer has one row for each text.
    config, turns = pretrained.config, args.batches if args.work == "train" else 1
    rows = (config.num_hidden_layers - 1) * tokens + (tokens if encodes else len(texts))
    limit = {"width": config.hidden_size, "inner": config.intermediate_size, "rows_a_turn": rows / turns}
    systems = systems_for(args, task, limit)
    take_turns(systems.values(), turns * args.epochs)
    show(systems, len(texts), turns, TARGETS.get((args.work, bf16), {}))


if __name__ == "__main__":
    main()

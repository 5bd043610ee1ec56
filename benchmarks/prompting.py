"""A small decoder that reads a person's examples in its prompt, as a rival of `annotator_history`.

python benchmarks/prompting.py EPOCHS data=paraphrase [KEY=VALUE...]

A sequence is some of one person's texts, each followed by their vote as a letter, and every vote in it is a
target. The decoder is scored on dev before and after it is fine-tuned, at its best temperature.
"""

import string
import sys

import numpy as np
import torch
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax
from transformers import AutoModelForCausalLM, AutoTokenizer

from hlv.config.data import open_votes

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
EXAMPLES, TEXT_TOKENS, RATE = 8, 64, 1e-4


def main(epochs, *words):
    corpus, rng = open_votes(words, None)[1].corpus, np.random.default_rng(0)
    train, dev, classes = corpus.train, corpus.splits["dev"], corpus.labels.classes
    tokenizer = AutoTokenizer.from_pretrained(MODEL)
    model = AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    model.get_input_embeddings().requires_grad_(False)
    letters = [tokenizer.encode(f" {letter}")[0] for letter in string.ascii_uppercase[: len(classes)]]
    ask = tokenizer.encode("\nVote:")
    known, new = (
        [tokenizer.encode("\n\n" + "\n".join(row))[:TEXT_TOKENS] + ask for row in split.texts.rows()]
        for split in (train, dev)
    )

    def logits(votes, last=()):
        """Before each of these training votes, and after the text `last`."""
        parts = [[*known[train.votes.item[vote]], letters[train.votes.choice[vote, 0]]] for vote in votes]
        tokens = [token for part in parts for token in part] + list(last)
        ends = [len(tokens) - 1] if last else np.cumsum([len(part) for part in parts]) - 2
        states = model.model(torch.tensor([tokens])).last_hidden_state[0, ends]
        return states @ model.lm_head.weight[letters].T

    own = {who: np.flatnonzero(train.votes.annotator == who) for who in range(len(corpus.annotators))}

    @torch.no_grad()
    def score(title):
        asked = zip(dev.votes.annotator, dev.votes.item, strict=True)
        found = torch.cat([logits(rng.permutation(own[a])[: EXAMPLES - 1], new[i]) for a, i in asked]).numpy()
        given = np.arange(len(found)), dev.votes.choice[:, 0]
        best = minimize_scalar(lambda t: -log_softmax(found * np.exp(t), 1)[given].mean(), bounds=(-4, 2))
        print(f"{title}: individual cross-entropy {best.fun:.3f}", flush=True)

    score("Not tuned")
    optimiser = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], RATE, fused=True)
    for epoch in range(int(epochs)):
        shuffled = [rng.permutation(votes) for votes in own.values() if len(votes)]
        groups = [part for votes in shuffled for part in np.array_split(votes, -(-len(votes) // EXAMPLES))]
        for step, group in enumerate(rng.permutation(len(groups))):
            optimiser.param_groups[0]["lr"] = RATE * (1 - (epoch + step / len(groups)) / int(epochs))
            votes = groups[group]
            torch.nn.functional.cross_entropy(
                logits(votes), torch.tensor(train.votes.choice[votes, 0]).long()
            ).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            optimiser.zero_grad()
    score("Tuned")


if __name__ == "__main__":
    main(*sys.argv[1:])

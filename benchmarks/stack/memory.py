"""The time and peak memory of one fit of the stack, on synthetic texts and votes.

python benchmarks/stack/memory.py ITEMS

Random vectors of a small encoder's size stand in for two encoders, so that this measures the stack alone.
"""

import resource
import sys
import time
from types import SimpleNamespace

import numpy as np

from hlv.core.labels import LabelSpace
from hlv.core.votes import Texts
from hlv.methods.linear_cost import MOST_FEATURES
from hlv.methods.stack.fitting import fit_stack
from hlv.methods.stack.ridge import Rows
from hlv.methods.stack.views import encoder_views, surface_views

WIDTH, WORDS_A_TEXT, VOCABULARY = 384, 22, 50_000

items, rng = int(sys.argv[1]), np.random.default_rng(0)
words = np.array(
    ["".join(rng.choice(list("etaoinshrdlucmfwyp"), rng.integers(2, 9))) for _ in range(VOCABULARY)]
)
frequency = 1 / np.arange(1, VOCABULARY + 1)  # Zipf's law
chosen = rng.choice(VOCABULARY, (items, WORDS_A_TEXT), p=frequency / frequency.sum())
texts = Texts([" ".join(row) for row in words[chosen]])
logits = rng.normal(size=(VOCABULARY, 3))[chosen].sum(axis=1) / np.sqrt(WORDS_A_TEXT)
distribution = rng.multinomial(3, np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True))[:, None] / 3


def random_views(_texts, names):
    views = {name: rng.standard_normal((items, WIDTH), np.float32) for name in names}
    for vectors in views.values():
        vectors[:, :3] += logits / 2
    return views


def stand_in(name):
    kinds = ["all.mean", "all.inner", "all.first"]
    return SimpleNamespace(spec=SimpleNamespace(name=name), names=lambda _: kinds, views=random_views)


def views():
    yield from encoder_views(texts, {name: stand_in(name) for name in ("encoder-0", "encoder-1")})
    yield from surface_views(texts, MOST_FEATURES)


started = time.process_time()
rows = Rows(np.ones(items), np.arange(items), np.ones(items, bool))
_, shares = fit_stack(LabelSpace(("a", "b", "c")), views(), distribution, rows)
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
print(f"{items:,} items: {time.process_time() - started:.0f} CPU seconds, {peak / 1e9:.2f} GB; {shares}")

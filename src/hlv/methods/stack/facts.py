"""What a stack's run records of it for the report: what it is made of, and how many texts it cut."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from hlv.core.votes import Corpus
from hlv.methods.stack.encoders import TRAINED_ON, hub_name
from hlv.models.stack import StackModel


def made_of(shares: Mapping[str, float]) -> str:
    """Such as "e5-small-v2 (70%) and character n-grams (30%); all-MiniLM-L6-v2 earned no weight"."""
    used = [f"{_short(source)} ({share:.0%})" for source, share in shares.items() if share]
    clauses = [_listed(used) if used else "only the training average"]
    if unused := [_short(source) for source, share in shares.items() if not share]:
        clauses.append(f"{_listed(unused)} earned no weight")
    for preset, corpora in TRAINED_ON.items():
        if shares.get(name := hub_name(preset)):
            clauses.append(f"{_short(name)} was trained on {corpora}, so items taken from there flatter it")
    return "; ".join(clauses)


def cut_texts(model: StackModel, corpus: Corpus) -> dict[str, int]:
    """How many items of all the splits lose tokens in a view that the model uses, and at which length."""
    if not model.viewers:
        return {}
    from hlv.models.tokens import mention_cuts

    splits, count = corpus.splits.values(), 0
    for split in splits:
        each = [viewer.cut(split.texts, model.heads.parts_of(key)) for key, viewer in model.viewers.items()]
        count += int(np.any(each, axis=0).sum())
    shortest = min(model.viewers.values(), key=lambda viewer: viewer.limit)
    is_one_fold = corpus.splits.keys() == {"train", "test"}
    if not is_one_fold:
        mention_cuts(count, sum(map(len, splits)), shortest.spec, shortest.pretrained)
    return {"cut_texts": count, "cut_at": shortest.limit}


def _short(source: str) -> str:
    """An encoder's name without its publisher or path. A machine's name may hold a slash of its own."""
    return source if source.startswith("the machine ") else Path(source).name


def _listed(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else names[0]

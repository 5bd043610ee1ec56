"""What a user should know about a data set before paying for training. It holds no item's text."""

from itertools import combinations, compress
from typing import Any

import numpy as np

from hlv.analysis.agreement import agreement_with_others, alpha_by_variable
from hlv.core.errors import listing
from hlv.core.labels import looks_like_scale
from hlv.core.traits import values_of
from hlv.core.votes import ANONYMOUS, IN, OUT, UNKNOWN, Corpus, Split

Audit = dict[str, Any]
"""Plain values, as `hlv audit --json` prints them. docs/your-data.md lists the keys."""

_SMALL_SIDE = 20


def audit(corpus: Corpus) -> Audit:
    splits, classes = list(corpus.splits.values()), corpus.labels.classes
    counts = np.concatenate([split.counts for split in splits])
    per_item = np.concatenate([split.votes_per_item for split in splits])
    cast = np.stack([_votes_by_annotator(split, corpus) for split in splits])  # [splits, A]
    sampled = cast.sum(axis=0) > 0  # data.limit can leave an annotator without votes
    found: Audit = {
        "data": corpus.name,
        "synthetic": corpus.synthetic,
        "items": len(per_item),
        "votes": int(per_item.sum()),
        "annotators": int(sampled.sum()),
        "classes": list(classes),
        "multilabel": corpus.labels.multilabel,
        "ordered": corpus.labels.ordered,
        "paired": corpus.paired,
        "fields": corpus.field_count if corpus.has_texts else 0,
        "machines": corpus.unusable,
        "items_without_votes": len(corpus.unvoted or ()),
        "doubts": list(corpus.doubts),
        **_alpha(corpus, counts, per_item),
        "dropped": dict(corpus.dropped),
        "words": _spread([sum(len(text.split()) for text in row) for s in splits for row in s.texts.rows()]),
        "votes_per_item": _spread(per_item),
        "items_with_disagreement": int((counts.max(axis=-1) < per_item[:, None]).any(axis=-1).sum()),
        "annotators_missing_from_a_split": int((sampled & ~cast.all(axis=0)).sum()),
        "splits": {name: _split(split, corpus) for name, split in corpus.splits.items()},
        "shared_texts": _shared_texts(corpus),
        "unsupported_cells": _unsupported_cells(corpus),
        "by_annotator": _by_annotator(corpus, cast),
        "annotator_groups": {
            trait: {value: known.count(value) for value in values_of(known)}
            for trait, values in corpus.traits.items()
            for known in [list(compress(values, sampled))]
        },
    }
    cautions = _cautions(found)
    if looks_like_scale(corpus.labels):
        cautions.insert(
            0,
            f"The classes {classes[0]} to {classes[-1]} look like a scale, but have no order, so a miss by "
            "several steps counts as a miss by one. If they are a scale, add data.ordered=true",
        )
    return found | {"cautions": cautions}


def _votes_by_annotator(split: Split, corpus: Corpus) -> np.ndarray:
    who = split.votes.annotator
    return np.bincount(who[who != ANONYMOUS], minlength=len(corpus.annotators))


def _spread(values: Any) -> dict[str, float]:
    values = np.asarray(values)
    return {
        "mean": float(values.mean()),
        "sd": float(values.std()),
        "min": int(values.min()),
        "max": int(values.max()),
    }


def _alpha(corpus: Corpus, counts: np.ndarray, per_item: np.ndarray) -> Audit:
    labels = corpus.labels
    values = alpha_by_variable(labels, counts)
    defined = [value for value in values if value is not None]
    reason = "no item has two votes" if per_item.max() < 2 else "all votes that share an item are the same"
    return {
        "alpha": float(np.mean(defined)) if defined else None,
        "alpha_kind": "mean over classes"
        if labels.multilabel
        else "ordinal"
        if labels.ordered
        else "nominal",
        "alpha_undefined_because": None if defined else reason,
        "alpha_by_class": dict(zip(labels.classes, values, strict=True)) if labels.multilabel else None,
    }


def _split(split: Split, corpus: Corpus) -> Audit:
    voters = _votes_by_annotator(split, corpus) > 0
    class_votes = corpus.labels.by_class(split.counts.sum(axis=0)).tolist()

    def sizes(side: int) -> dict[str, int]:
        return dict(zip(corpus.groups, (split.membership == side).sum(axis=0).tolist(), strict=True))

    return {
        "items": len(split),
        "votes": len(split.votes),
        "annotators": int(voters.sum()),
        "annotators_not_in_train": int((voters & (_votes_by_annotator(corpus.train, corpus) == 0)).sum()),
        "tied_items": int(split.tied.sum()),
        "class_votes": dict(zip(corpus.labels.classes, class_votes, strict=True)),
        "in_group": sizes(IN),
        "out_of_group": sizes(OUT),
        "unknown_group": sizes(UNKNOWN),
    }


def _shared_texts(corpus: Corpus) -> dict[str, int]:
    """Under `train/test`, the test items whose text is also in train."""
    texts = {name: split.texts.rows() for name, split in corpus.splits.items()}
    known = {name: set(rows) if corpus.has_texts else set() for name, rows in texts.items()}
    return {f"{a}/{b}": sum(row in known[a] for row in texts[b]) for a, b in combinations(texts, 2)}


def _unsupported_cells(corpus: Corpus) -> list[dict[str, str]]:
    """Where a class has no gold mass on a side of a group in test, so that no model's F1 there can pass 0."""
    test, cells = corpus.splits["test"], []
    inside, outside = ((test.membership == side).T @ test.gold > 0 for side in (IN, OUT))  # [G, K]
    measurable = (test.membership == IN).any(axis=0) & (test.membership == OUT).any(axis=0)
    for k, g in np.argwhere((~(inside & outside) & measurable[:, None]).T):
        side = "outside" if inside[g, k] else "inside" if outside[g, k] else "both"
        cells.append({"class": corpus.labels.classes[k], "group": corpus.groups[g], "side": side})
    return cells


def _by_annotator(corpus: Corpus, cast: np.ndarray) -> dict[str, Audit]:
    agreement = agreement_with_others(list(corpus.splits.values()), len(corpus.annotators))
    return {
        name: {"votes": int(votes), "agreement": None if np.isnan(share) else float(share)}
        for name, votes, share in zip(corpus.annotators, cast.sum(axis=0), agreement, strict=True)
        if votes
    }


def _cautions(found: Audit) -> list[str]:
    test = found["splits"]["test"]
    train = found["splits"].get("train", test)  # with folds, every item is in both
    cautions = []
    if unseen := [name for name, votes in train["class_votes"].items() if not votes]:
        cautions.append(f"No vote in train is for {listing(unseen)}, so a model cannot learn that.")
    if untested := [name for name, votes in test["class_votes"].items() if not votes]:
        cautions.append(f"No vote in test is for {listing(untested)}, which counts as 0 in macro F1.")
    for pair, count in found["shared_texts"].items():
        first, second = pair.split("/")
        if count:
            cautions.append(
                f"{count:,} {second} items have a text that is also in {first}: scores may flatter."
            )
    if count := test["annotators_not_in_train"]:
        cautions.append(f"{count:,} annotators in test are not in train: they get the crowd's prediction.")
    smaller = {name: min(count, test["out_of_group"][name]) for name, count in test["in_group"].items()}
    if not smaller:
        cautions.append("The data has no groups, so there will be no fairness score.")
    if empty := [name for name, count in smaller.items() if not count]:
        cautions.append(f"Fairness leaves out {listing(empty)}: test has no item on one side.")
    if small := [name for name, count in smaller.items() if 0 < count < _SMALL_SIDE]:
        cautions.append(
            f"Fairness will be noisy for {listing(small)}: under {_SMALL_SIDE} test items on a side."
        )
    if fixed := sum(cell["side"] != "both" for cell in found["unsupported_cells"]):
        cells = len(found["classes"]) * (len(smaller) - len(empty))
        cautions.append(
            f"In {fixed:,} of {cells:,} class-group cells, test has votes for the class on one side only. "
            "They score 0 for any model that gives the class some probability, so with equal weights "
            f"fairness stays within {1 - fixed / cells:.2f}."
        )
    return cautions

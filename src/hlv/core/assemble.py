"""From what a reader found to a corpus: the rules on repeats, splits and samples that all data shares."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from hlv.core.console import warn
from hlv.core.errors import InputError, listing
from hlv.core.folds import draw_folds, explain_rare_classes
from hlv.core.hashing import draws, hide_emails
from hlv.core.labels import LabelSpace
from hlv.core.splits import SHARES, draw_splits, shuffled_units, units_of
from hlv.core.traits import by_annotator
from hlv.core.votes import ANONYMOUS, SPLITS, UNKNOWN, Corpus, Items, Split, Texts, Votes, field_columns

REPEATED = "repeat of the same vote"
CONFLICTING = "vote replaced by the annotator's later, different vote"
UNVOTED = "item with no vote"


@dataclass(frozen=True, eq=False)
class VoteTable:
    """What every reader returns. Rows are in the order of the file.

    `items` has a row per item: `id` (unique in its split), `text` and any further fields (`field_columns`),
    and optionally `split` (one of SPLITS; drawn from the seed if absent), `cluster`, `group:<name>`
    (nullable booleans), and a benchmark's own `gold:<class>` and `hard:<class>`.
    """

    labels: LabelSpace
    items: pd.DataFrame
    item: np.ndarray  # [M], each vote's row number in `items`
    choice: np.ndarray  # [M, V]
    annotator: pd.Series | None = None  # [M] of text, missing where a vote is anonymous
    traits: pd.DataFrame | None = None  # indexed by annotator id, a text column per trait
    dropped: Mapping[str, int] = field(default_factory=dict)
    group_rule: str | None = None  # as in Corpus
    repeats_by_design: bool = False
    trait_numbers: pd.DataFrame | None = None  # like `traits`: what is behind a benchmark's own bins
    machines: Mapping[str, np.ndarray] = field(default_factory=dict)  # as in Texts, for each row of `items`
    blanks: Mapping[str, np.ndarray] = field(default_factory=dict)  # likewise
    text_columns: tuple[str, ...] = ()  # as in Corpus
    doubts: tuple[str, ...] = ()  # likewise

    @property
    def groups(self) -> tuple[str, ...]:
        return tuple(sorted(c.removeprefix("group:") for c in self.items if c.startswith("group:")))


def group_rule(share: float | None) -> str:
    """In words, the votes that must name a group for their item to be in it."""
    return "any one of its votes" if share is None else f"at least {share:.0%} of its votes"


def named_by_enough(item: np.ndarray, vote: np.ndarray, names: np.ndarray, share: float | None) -> np.ndarray:
    """Whether each item is in a group, from each row's item and vote, and whether the row names the group."""
    _, first, vote = np.unique(vote, return_index=True, return_inverse=True)
    naming = np.bincount(item[first], np.bincount(vote, names) > 0)
    return naming >= np.maximum((share or 0) * np.bincount(item[first]) - 1e-9, 1)


def assemble(
    table: VoteTable,
    name: str,
    seed: int = 0,
    limit: int | None = None,
    synthetic: bool = False,
    shares: Sequence[float] | None = None,
    folds: int | None = None,
) -> Corpus:
    """Give each annotator one vote on an item, split or pool the items, and keep `limit` of each split."""
    items = table.items.reset_index(drop=True)
    items = items[np.isin(items.index, table.item)].sort_values("id", kind="stable")
    if items.empty:
        raise InputError(f"Data set {name!r} has no votes. Check data.path, and that labels are not blank.")
    if shares and (folds or "split" in items):
        cause = "folds tests on every item" if folds else f"{name!r} has splits of its own"
        remedy = "" if folds else ", or draw a table's splits anew with data.split=none"
        raise InputError(f"data.shares sizes the splits that hlv draws, but {cause}. Leave it out{remedy}.")
    if folds:
        items = _pooled(items)
    elif "split" not in items:
        items = items.assign(split=draw_splits(items, seed, shares or SHARES))

    parts = {}
    for split in ("test",) if folds else SPLITS:
        chosen = items[items["split"] == split]
        if chosen.empty:
            sizes = listing(f"{key} {count}" for key, count in items["split"].value_counts().items())
            raise InputError(
                f"The {split} split of {name!r} is empty (items with votes: {sizes}). "
                "Each of train, dev and test needs items: add some, or change how they are split."
            )
        if limit is not None:
            chosen = chosen.iloc[np.sort(draws(chosen["id"], seed, "sample").argsort()[:limit])]
        parts[split] = chosen
    corpus = _corpus(table, parts, name, seed, synthetic)
    if not folds:
        _explain_unseen_classes(table.labels, corpus.splits)
        return corpus
    dealt = draw_folds(units_of(corpus.train), folds, name)
    explain_rare_classes(corpus.train, dealt)
    return replace(corpus, folds=dealt)


def as_sample(table: VoteTable, name: str) -> Corpus | None:
    """The items with votes as one split, `test`, for judging a model that exists. None if there are none."""
    items = table.items.reset_index(drop=True)
    voted = items[np.isin(items.index, table.item)].sort_values("id", kind="stable")
    return _corpus(table, {"test": _pooled(voted)}, name, 0, False) if len(voted) else None


def unvoted_items(table: VoteTable) -> Items | None:
    items = table.items.reset_index(drop=True)
    voted = np.isin(items.index, table.item)
    unvoted = items[~voted].sort_values("id", kind="stable")
    if unvoted.empty:
        return None
    near_votes = np.zeros(len(unvoted), bool)
    if "cluster" in items:
        near_votes = unvoted["cluster"].isin(items["cluster"][voted].dropna()).to_numpy()
    return replace(_items(table, unvoted), near_votes=near_votes)


def _corpus(
    table: VoteTable, parts: Mapping[str, pd.DataFrame], name: str, seed: int, synthetic: bool
) -> Corpus:
    """`parts` are the items of each split."""
    dropped, unvoted = Counter(table.dropped), unvoted_items(table)
    annotators, codes = _code_annotators(table)
    votes = _one_vote_each(table.item.astype(np.int64), codes, table.choice, dropped)
    if unvoted and not table.machines:
        dropped[UNVOTED] += len(unvoted)
    return Corpus(
        name,
        table.labels,
        splits={split: _split(table, items, votes, seed) for split, items in parts.items()},
        groups=table.groups,
        annotators=annotators,
        traits=by_annotator(table.traits, annotators),
        dropped={reason: count for reason, count in dropped.items() if count},
        synthetic=synthetic,
        group_rule=table.group_rule,
        repeats_by_design=table.repeats_by_design,
        unvoted=unvoted,
        text_columns=table.text_columns,
        doubts=table.doubts,
    )


def _pooled(items: pd.DataFrame) -> pd.DataFrame:
    """Every item is tested. Where ids restart in each split, each is prefixed with its split: `dev/17`."""
    if items["id"].duplicated().any():
        items = items.assign(id=items["split"].astype(str) + "/" + items["id"]).sort_values("id")
    return items.assign(split="test")


def _explain_unseen_classes(labels: LabelSpace, splits: Mapping[str, Split]) -> None:
    voted = {name: labels.by_class(split.counts.sum(axis=0)) > 0 for name, split in splits.items()}
    unseen = ~voted["train"] & (voted["dev"] | voted["test"])
    if unseen.any():
        where = " and ".join(name for name in ("dev", "test") if (voted[name] & unseen).any())
        warn(
            f"Votes for {listing(repr(labels.classes[k]) for k in np.flatnonzero(unseen))} occur only in "
            f"{where}, never in train. A model cannot learn such a class, so it scores about 0 there. "
            "Check its spelling, merge it into another class, or add training items."
        )


def _code_annotators(table: VoteTable) -> tuple[tuple[str, ...], np.ndarray]:
    if table.annotator is None:
        return (), np.full(len(table.item), ANONYMOUS)
    codes, raw = pd.factorize(table.annotator)  # a missing id gets -1
    names, renumbered = np.unique(np.array([hide_emails(id_) for id_ in raw], object), return_inverse=True)
    return tuple(names), np.append(renumbered, ANONYMOUS)[codes]


def _one_vote_each(item: np.ndarray, annotator: np.ndarray, choice: np.ndarray, dropped: Counter) -> Votes:
    # Anonymous votes sort by choice so that row order is forgotten; named ones keep it, as the last counts.
    anonymous = annotator == ANONYMOUS
    by_choice = [np.where(anonymous, column, 0) for column in choice.T] if anonymous.any() else []
    order = np.lexsort([*by_choice, annotator, item])
    item, annotator, choice = item[order], annotator[order], choice[order]
    last = np.ones(len(item), dtype=bool)
    last[:-1] = (item[1:] != item[:-1]) | (annotator[1:] != annotator[:-1]) | (annotator[1:] == ANONYMOUS)
    vote = last.cumsum() - last  # the vote that each row belongs to
    agrees = (choice == choice[last][vote]).all(axis=1)
    dropped[REPEATED] += int((agrees & ~last).sum())
    dropped[CONFLICTING] += int((~agrees).sum())
    return Votes(item[last], annotator[last], choice[last].astype(np.int16), np.bincount(vote[agrees]))


def carve_dev(items: pd.DataFrame, share: float, seed: int) -> pd.DataFrame:
    """The items, with a share of train moved to dev."""
    train = items[items["split"] == "train"].sort_values("id")
    if train.empty:
        return items
    rank, middle = shuffled_units(train, seed)
    moved = train.index[rank < max(np.searchsorted(middle, share), 1)]
    return items.assign(split=items["split"].mask(items.index.isin(moved), "dev"))


def _items(table: VoteTable, items: pd.DataFrame) -> Items:
    """`items` are rows of the table's, indexed by their position there."""
    rows, clusters = items.index.to_numpy(), None
    if "cluster" in items:
        clusters = pd.factorize(items["cluster"])[0]
        alone = clusters < 0
        clusters[alone] = clusters.max() + 1 + np.arange(alone.sum())
    texts = Texts(
        *(items[name].tolist() for name in field_columns(items.shape[1]) if name in items),
        machines={name: answers[rows] for name, answers in table.machines.items()},
        blanks={name: blank[rows] for name, blank in table.blanks.items()},
    )
    membership = items[[f"group:{name}" for name in table.groups]].astype("Int8").fillna(UNKNOWN)
    return Items(items["id"].tolist(), texts, membership.to_numpy(np.int8), rows, clusters)


def _split(table: VoteTable, items: pd.DataFrame, votes: Votes, seed: int) -> Split:
    position = np.full(len(table.items), -1)
    position[items.index] = np.arange(len(items))
    item = position[votes.item]
    kept = np.flatnonzero(item >= 0)
    kept = kept[item[kept].argsort(kind="stable")]

    def published(prefix: str) -> np.ndarray | None:
        columns = [f"{prefix}:{name}" for name in table.labels.classes]
        return items[columns].to_numpy(np.float64) if columns[0] in items else None

    own = _items(table, items)
    return Split(
        ids=own.ids,
        texts=own.texts,
        membership=own.membership,
        file_position=own.file_position,
        clusters=own.clusters,
        labels=table.labels,
        votes=Votes(item[kept], votes.annotator[kept], votes.choice[kept], votes.repeats[kept]),
        tie_seed=seed,
        published_gold=published("gold"),
        published_hard=published("hard"),
    )

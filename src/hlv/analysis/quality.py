"""How good a variant's decisions are, in terms that need no statistics to read."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hlv.analysis.against_annotator import (
    AgainstAnnotator,
    against_annotator,
    constant_answers,
    matches,
    steps_apart,
)
from hlv.analysis.fairness.crowd import Crowd, can_correct
from hlv.analysis.results import Results, Row
from hlv.analysis.significance import BETTER, TTest, seed_noise, verdict
from hlv.analysis.two_way import two_way_mean
from hlv.core.predictions import Predictions
from hlv.scores.decisions import Decision, flag_probability, flagged_classes

_RARE = 0.35  # of the items. The rarer of two classes is then taken for the one that the user looks for
_FEW_CAUGHT = 0.5
_NEGLIGIBLE = 0.01  # a class that wins fewer of the items is not one of the two


@dataclass(frozen=True)
class AgainstCrowd:
    """Recall and precision as the whole crowd would judge them. A few votes' majority understates both."""

    recall: float
    precision: float


@dataclass(frozen=True)
class Flagged:
    """How well a variant flags, against the majority of each item's votes, as means over seeds."""

    decision: Decision
    items: int
    to_flag: int
    flags: float
    caught: float
    auc: float  # the chance that an item to flag scores higher than one to pass
    against_crowd: AgainstCrowd | None  # None where the items have too few votes to tell

    @property
    def catches_few(self) -> bool:
        """Whether it is estimated to miss most of what the crowd would flag."""
        return self.against_crowd is not None and self.against_crowd.recall < _FEW_CAUGHT

    @property
    def share(self) -> float:
        return self.to_flag / self.items

    @property
    def precision(self) -> float:
        return self.caught / self.flags if self.flags else np.nan

    @property
    def recall(self) -> float:
        return self.caught / self.to_flag if self.to_flag else np.nan


@dataclass(frozen=True)
class Quality:
    against_annotator: AgainstAnnotator
    flagged: Flagged | None
    # Its gain over a constant answer, in agreement with a vote: on the user's flag, else on a scale in
    # steps, else on the top answer.
    against_constant: TTest

    @property
    def catches_few(self) -> bool:
        return self.flagged is not None and self.flagged.catches_few

    @property
    def beats_constant(self) -> bool:
        matched, test = self.against_annotator.matches, self.against_constant
        return verdict(test.difference, test.p) == BETTER and matched.model > matched.constant


def measure_quality(result: Results, row: Row) -> Quality:
    items, prior = result.study.items, np.array(result.study.record["prior"], np.float64)
    preds = [tested.items.pred for tested in row.variant.runs]
    answers = np.mean([items.labels.harden(pred) for pred in preds], axis=0)
    flag, own = result.weighting["flag"], None
    if flag:
        own = Decision(tuple(flagged_classes(items.labels, flag)), merged=True)
    decision = own or rare_class(items)
    gains = np.array([_gain_over_constant(items, pred, prior, own) for pred in preds])
    over_items = two_way_mean(items, gains.mean(axis=0))
    if np.isfinite(over_items.error):
        parts = [(over_items.error**2, over_items.freedom), *seed_noise(gains.mean(axis=1))]
        over_items = TTest.of(over_items.difference, parts)
    return Quality(
        against_annotator(items, answers, prior),
        measure_flagged(items, preds, decision) if decision else None,
        over_items,
    )


def rare_class(items: Predictions) -> Decision | None:
    """The rarer of two classes, if it is rare. An answer such as "unsure" that hardly wins is no third."""
    if items.labels.multilabel or (items.labels.ordered and len(items.labels.classes) > 2):
        return None
    wins = items.hard.mean(axis=0)
    contenders = np.arange(2) if len(wins) == 2 else np.flatnonzero(wins >= _NEGLIGIBLE)
    if len(contenders) != 2 or wins[rarer := contenders[wins[contenders].argmin()]] >= _RARE:
        return None
    return Decision((int(rarer),), merged=False)


def area_under_curve(scores: np.ndarray, wanted: np.ndarray) -> float:
    """The area under the ROC curve. A tie counts as a half."""
    positives, negatives = scores[wanted], np.sort(scores[~wanted])
    if not len(positives) or not len(negatives):
        return np.nan
    below = np.searchsorted(negatives, positives, "left") + np.searchsorted(negatives, positives, "right")
    return float(below.mean() / 2 / len(negatives))


def measure_flagged(items: Predictions, preds: Sequence[np.ndarray], decision: Decision) -> Flagged:
    wanted = decision.deserved(items)
    by_seed = np.array([decision.taken(items, pred) for pred in preds])
    taken = by_seed.mean(axis=0)
    areas = [area_under_curve(flag_probability(items.labels, p, decision.classes), wanted) for p in preds]
    counts = len(wanted), int(wanted.sum()), float(taken.sum()), float(taken[wanted].sum())
    crowd = None
    if can_correct(items) and wanted.any():
        crowd = _against_crowd(items, np.mean(preds, axis=0), decision, by_seed)
    return Flagged(decision, *counts, float(np.mean(areas)), crowd)


def _against_crowd(
    items: Predictions, pred: np.ndarray, decision: Decision, flagged: np.ndarray
) -> AgainstCrowd:
    """`flagged`, [R, N], holds each seed's decisions, and `pred` the mean of their probabilities."""
    missed = Crowd.of(items, pred, decision, [np.arange(len(pred))]).rate(0, flagged, misses=True)
    recall, flags = 1 - missed.share, flagged.sum() / len(flagged)
    return AgainstCrowd(recall, recall * missed.items / flags if flags else np.nan)


def _gain_over_constant(
    items: Predictions, pred: np.ndarray, prior: np.ndarray, flag: Decision | None
) -> np.ndarray:
    """How much better than the constant answer a seed's answer agrees with each item's votes, [N]."""
    labels = items.labels
    if flag:
        for_flag = 2 * flag_probability(labels, items.gold, flag.classes) - 1
        return for_flag * (flag.taken(items, pred).astype(float) - flag.taken(items, prior[None]))
    answers, constant = labels.harden(pred), constant_answers(items, prior)
    if labels.ordered:
        return steps_apart(constant, items.gold) - steps_apart(answers, items.gold)
    return matches(labels, answers, items.gold) - matches(labels, constant, items.gold)

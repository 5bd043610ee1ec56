"""From votes and out-of-sample predictions to the lists of items and of next votes, in reading order."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hlv.analysis.review.annotators import Annotators, assess
from hlv.analysis.review.crowd import FLOOR, as_questions, as_votes, tally
from hlv.analysis.review.items import average_item, contests, crowd_posterior, settledness
from hlv.core.labels import LabelSpace
from hlv.core.votes import ANONYMOUS, Votes

MISLEADING, CONTESTED = "misleading", "contested"
# The chances from which an item is listed. Where people agree and only the model objects, the model is the
# likelier to be wrong, so the votes must then be more likely to mislead than not.
_MISLEADING, _MISLEADING_IF_AGREED, _CONTESTED = 0.2, 0.5, 0.4


@dataclass(frozen=True, eq=False)
class Review:
    """N items, of which some may have no vote. The lists' rows are indexed by position."""

    labels: LabelSpace
    votes: Votes
    pred: np.ndarray  # [N, K], from a model that never saw the item's votes
    people: int  # how many annotators the data has
    model_fails: np.ndarray | None = None  # [N], true in the slices and groups on which it is shown to fail

    @cached_property
    def counts(self) -> np.ndarray:
        return tally(self.votes, (len(self.pred), *self.labels.shape))

    @cached_property
    def counts_by_question(self) -> np.ndarray:
        """The votes for each answer, [N, V, C]. Unlike `counts`, it divides a scale into its steps."""
        return as_questions(self.labels, self.counts)

    @cached_property
    def model_votes(self) -> np.ndarray:
        """The model's predictions as votes, by question. Where the model fails, it has no say."""
        pred = as_questions(self.labels, self.labels.by_variable(self.pred))
        if self.model_fails is None or self.model_fails[self.votes_per_item > 0].all():
            return as_votes(pred, self.counts_by_question)
        fails = self.model_fails[:, None, None]
        model_votes = as_votes(pred, np.where(fails, 0, self.counts_by_question))
        return np.where(fails, average_item(model_votes), model_votes)

    @cached_property
    def annotators(self) -> Annotators | None:
        if (self.votes.annotator == ANONYMOUS).all():
            return None
        model_votes = self.model_votes
        if self.labels.ordered:
            model_votes = model_votes[:, :1].sum(axis=-1, keepdims=True) * (
                self.labels.by_variable(self.pred) + FLOOR
            )
        return assess(self.labels, self.votes, model_votes, self.people)

    @cached_property
    def weighted_counts(self) -> np.ndarray:
        """The counts by question, with each vote weighed by the chance that it was not random."""
        weights = self.annotators.weights(self.votes) if self.annotators else None
        return as_questions(self.labels, tally(self.votes, self.counts.shape, weights))

    @cached_property
    def votes_per_item(self) -> np.ndarray:
        """Each item's number of votes, [N]."""
        return np.bincount(self.votes.item, minlength=len(self.pred))

    def items(self) -> pd.DataFrame:
        """The misleading items and then the contested, with their `kind`, `chance` and part of `Contests`."""
        found = contests(self.counts_by_question, self.weighted_counts, self.model_votes)
        needed = np.where(found.agreed, _MISLEADING_IF_AGREED, _MISLEADING)
        misleading = (found.model_opposes | found.weighted_votes_oppose) & (found.misleading >= needed)
        contested = found.split & (found.contested >= _CONTESTED)
        if self.labels.ordered and contested.shape[1] > 2:  # one step on a long scale is no great matter
            misleading &= misleading.sum(axis=1, keepdims=True) > 1
            contested &= found.split.sum(axis=1, keepdims=True) > 1
        chance_of = {MISLEADING: found.misleading * misleading, CONTESTED: found.contested * contested}
        parts, unlisted = [], self.votes_per_item > 0
        for kind, chances in chance_of.items():
            rows = np.flatnonzero(unlisted & chances.any(axis=1))
            unlisted[rows] = False
            question = chances[rows].argmax(axis=1)  # an item is listed once, for its likeliest question
            columns = {"kind": kind, "chance": chances[rows, question], "question": question}
            for name in ("leader", "rival", "tied", "model_opposes"):
                columns[name] = getattr(found, name)[rows, question]
            parts.append(pd.DataFrame(columns, rows).sort_values("chance", ascending=False, kind="stable"))
        return pd.concat(parts)

    def next_votes(self) -> pd.DataFrame:
        """Every item, by the `gain` of one more vote.

        For the `question` that gains most, `sure` is the chance that its `best` answer beats its `second`.
        """
        posterior = crowd_posterior(self.weighted_counts, self.model_votes)
        sure, gain = settledness(posterior)
        at = np.arange(len(posterior)), (gain - 1e-9 * sure).argmax(axis=1)
        second, best = posterior[at].argsort(axis=-1, kind="stable")[:, -2:].T
        columns = {"gain": gain.sum(axis=1), "question": at[1], "best": best, "second": second}
        table = pd.DataFrame({**columns, "sure": sure[at]})
        return table.sort_values(["gain", "sure"], ascending=[False, True], kind="stable")

    def severity(self, flagged: list[int] | None) -> np.ndarray:
        """How strict a vote for each class is, [K]. With nothing to go by, the commonest class is lenient."""
        classes = np.arange(len(self.labels.classes))
        if flagged:
            return np.isin(classes, flagged).astype(float)
        if self.labels.ordered:
            return classes.astype(float)
        commonest = -1 if self.labels.multilabel else self.counts.sum(axis=(0, 1)).argmax()
        return (classes != commonest).astype(float)

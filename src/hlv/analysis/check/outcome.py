"""All that a check found, as numbers, and its verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from pydantic import Field

from hlv.analysis.check.drift import Drift
from hlv.analysis.check.promise import BROKEN, PromiseCheck
from hlv.analysis.check.quality import Quality
from hlv.analysis.fairness.gaps import Gap
from hlv.analysis.fairness.questions import Question
from hlv.analysis.machines.sampling import Imbalance
from hlv.analysis.machines.shares import Share
from hlv.analysis.policies.stored import Policy
from hlv.analysis.review.slices import Slice
from hlv.analysis.significance import BETTER, UNDECIDED, WORSE, TTest, verdict
from hlv.core.predictions import Predictions
from hlv.runs.folder import Run

FAILING, WORKING = "failing", "working"
_MOST_FOREIGN = 0.2  # of the votes


@dataclass(frozen=True, kw_only=True)
class CheckSettings:
    """The `check.*` settings."""

    margin: Annotated[float, Field(ge=0.001, le=0.5)] = 0.05  # half the width wanted of a share's interval
    retrain: bool = True  # whether to try if retraining would help


@dataclass(frozen=True)
class Counts:
    new: int  # items whose text was not in training
    voted: int  # those of them with a vote
    in_training: int  # items that are left out of every figure
    votes: int  # for the model's classes
    foreign_votes: int  # votes for a class that the model lacks, which are left out too

    @property
    def has_other_classes(self) -> bool:
        """Whether so many votes are left out that the rest give a false picture, as after a renaming."""
        return self.foreign_votes > _MOST_FOREIGN * (self.votes + self.foreign_votes)


@dataclass(frozen=True)
class SampleToLabel:
    file: Path
    items: int
    needed: int  # for the margin; more than `items` if there are not that many
    command: str  # which checks again with its votes


@dataclass(frozen=True)
class Retraining:
    """The same recipe on old and new votes, against the deployed model."""

    items: int  # new ones, each predicted by a model that did not see it
    deployed: float  # the judging score on them
    retrained: float
    test: TTest  # of retrained minus deployed
    beats_new_shares: bool  # whether it does more than learn the classes' new shares

    @property
    def verdict(self) -> str:
        return verdict(self.test.difference, self.test.p, higher_is_better=False)


@dataclass(eq=False)
class Checked:
    """Each part is None until it is measured, and stays so where it cannot be."""

    run: Run
    settings: CheckSettings
    counts: Counts
    has_old_data: bool
    policy: Policy | None = None
    doubts: Sequence[str] = ()  # the reader's, about the new file
    drift: Drift | None = None
    decisions: Mapping[str, tuple[float, float]] = field(
        default_factory=dict
    )  # each one's share, then and now
    voted: Predictions | None = None
    imbalance: Imbalance | None = None  # set if the items with votes are plainly no random sample
    quality: Quality | None = None
    promise: PromiseCheck | None = None
    gaps: Mapping[Question, Gap] = field(default_factory=dict)
    slices: Sequence[Slice] | None = None
    shares: Mapping[str, Share] | None = None
    sample: SampleToLabel | None = None
    retraining: Retraining | None = None
    no_retraining: str = ""  # why it was not tried
    retraining_commands: Sequence[str] = ()

    @property
    def is_broken(self) -> bool:
        return self.promise is not None and self.promise.overall.verdict == BROKEN

    @property
    def verdict(self) -> str:
        """On all the items together. A fault within a group or a slice qualifies only the headline."""
        if self.quality is None or self.counts.has_other_classes:
            return UNDECIDED
        if self.is_broken or WORSE in (self.quality.verdict, self.quality.decline.verdict):
            return FAILING
        return WORKING if self.quality.verdict == BETTER and self.quality.beats_new_shares else UNDECIDED

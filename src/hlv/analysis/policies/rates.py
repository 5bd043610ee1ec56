"""A share of items, with exact binomial bounds that allow for clusters."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betainc, betaincinv


@dataclass(frozen=True)
class Rate:
    count: float  # whole numbers, unless they are estimated
    of: float
    effect: float = 1.0  # how many of these items are worth one independent item

    @classmethod
    def among(cls, events: np.ndarray, kept: np.ndarray, clusters: np.ndarray | None) -> "Rate":
        """The share of the kept items that are events. All are [N], and `clusters` are numbered from 0."""
        count, of = int((events & kept).sum()), int(kept.sum())
        if clusters is None or not of:
            return cls(count, of)
        sizes, counts = np.bincount(clusters[kept]), np.bincount(clusters[kept], events[kept])
        share, typical = count / of, (sizes**2).sum() / of
        # Korn and Graubard's design effect, as if one more cluster were wholly wrong: a sample with few
        # events cannot show that they come in clusters.
        effect = (((counts - share * sizes) ** 2).sum() + typical**2) / (of * share * (1 - share) + typical)
        return cls(count, of, float(np.clip(effect, 1, typical)))

    @property
    def share(self) -> float:
        return self.count / self.of if self.of else np.nan

    @property
    def _effective(self) -> tuple[float, float]:
        """The numbers of events and of other items, as so many independent items."""
        return self.count / self.effect, (self.of - self.count) / self.effect

    def p_below(self, share: float) -> float:
        """The chance of so few events, or fewer, if this were their true share."""
        events, rest = self._effective
        return float(betainc(rest, events + 1, 1 - share)) if rest else 1.0

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """The exact binomial interval of the share (Clopper and Pearson)."""
        (events, rest), tail = self._effective, (1 - level) / 2
        low = betaincinv(events, rest + 1, tail) if events else 0.0
        return float(low), float(betaincinv(events + 1, rest, 1 - tail) if rest else 1.0)

"""Describing and checking the data, with no model."""

from hlv.analysis.audit import Audit
from hlv.analysis.audit import audit as describe
from hlv.config.settings import Config, weighting
from hlv.config.suitability import suitability
from hlv.core.votes import Corpus


def audit(corpus: Corpus, config: Config | None = None) -> Audit:
    if config:
        weighting(config, corpus)  # refuses weights that name an unknown class or group
    found = describe(corpus)
    return found | {"methods": suitability(corpus, found)}

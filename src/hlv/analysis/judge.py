"""Which scores a study's verdict can rest on."""

from collections.abc import Mapping

from hlv.analysis.significance import FEWEST_UNITS, Estimate
from hlv.core.errors import InputError, listing, suggest
from hlv.scores.individual import INDIVIDUAL_SCORES
from hlv.scores.summary import MEANINGS

UNTESTED = "annotators_worth"  # a quotient that can have no finite interval; avoidable error is its test


def checked_judge(
    asked: str, variants: Mapping[str, Mapping[str, Estimate]], prior: Mapping[str, Estimate]
) -> str:
    """The score to judge by, if the prior and all `variants` (their scores, by label) have it."""
    judge = "avoidable_error" if asked == UNTESTED else asked  # they rank alike
    shared = set(prior).intersection(*variants.values())
    usable = [name for name in MEANINGS if name in shared and "fairness" not in name]
    if judge in INDIVIDUAL_SCORES:
        _check_votes(judge, [label for label in variants if judge not in variants[label]], prior.get(judge))
    if judge in usable:
        return judge
    cause = "is undefined for some of these runs, or for the prior" if judge in MEANINGS else "is not a score"
    if judge in MEANINGS and "fairness" in judge:
        cause = "would favour a model that ignores the text"
    raise InputError(f"--judge {asked} {cause}. {suggest(asked, usable)}")


def _check_votes(judge: str, lacking: list[str], prior: Estimate | None) -> None:
    if prior is None or (prior.units or 0) < FEWEST_UNITS:
        cause = "no test vote" if prior is None else f"too few test items ({prior.units})"
        raise InputError(
            f"--judge {judge} needs to know who gave each vote, and these runs record that for {cause}. "
            "Train on data with annotator ids (data.annotator), or use --judge brier."
        )
    if lacking:
        raise InputError(
            f"--judge {judge} needs each run's predictions/test_votes.parquet, which a run of "
            f"{listing(lacking)} lacks. Restore it, leave those runs out, or use --judge brier."
        )

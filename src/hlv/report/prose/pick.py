"""The sentences on which variant to use, and on what would settle a tie."""

import math

from hlv.analysis.choice import Choice
from hlv.analysis.results import Results, Row
from hlv.analysis.significance import BETTER, RESOLUTION, WORSE, TTest
from hlv.report.prose.views import by_vote, guess, how_judged
from hlv.report.prose.wording import joined, number, roughly, title, units
from hlv.scores.summary import MEANINGS

_HOPELESS = 100  # times the items at hand


def what_to_use(result: Results, choice: Choice) -> list[str]:
    if result.study.tainted:
        return ["Nothing can be judged on texts that the models have seen."]
    ranking = _the_pick(result, choice) if choice.picked else _no_pick(result, choice)
    return [*ranking, *how_judged(result), *_hard_labels(result)]


def _the_pick(result: Results, choice: Choice) -> list[str]:
    best, sentences = choice.best, []
    if does := best.variant.kind.does:
        sentences.append(f"{best.label} {does}.")
    chosen = next(tested.run for tested in best.variant.runs if tested.run.folder == choice.folder)
    if made_of := chosen.record.get("made_of"):
        sentences.append(f"{'It' if sentences else best.label} is made of {made_of}.")
    if not choice.rivals:
        return [*sentences, f"It beats {guess(result)}, and there is no other run to compare it with."]

    if choice.on_dev:
        where = "on dev, the items set aside for choosing"
    else:
        where = "out of fold" if result.study.record.get("folds") else "on the test items"
    leads = f"{'It' if sentences else best.label} has the best {title(result.judge)} {where}"
    if choice.passed_over:
        names = joined(row.label for row in choice.passed_over)
        leads += f", of those shown to beat the prior. {names} scored better but less surely: add seeds"
    return [*sentences, f"{leads}.", *_against_rivals(result, choice)]


def _against_rivals(result: Results, choice: Choice) -> list[str]:
    sentences = []
    if beaten := [row.label for row in choice.rivals if choice.verdict(row) == WORSE]:
        sentences.append(f"It is shown to beat {joined(beaten)}.")
    if tied := choice.tied:
        sentences.append(f"The data cannot tell it from {joined((row.label for row in tied), last='or')}.")
        # The baseline is what the user would otherwise keep.
        baseline = result.baselines.get(choice.best.label)
        rival = next((row for row in tied if row.label == baseline), tied[-1])
        sentences += _what_would_settle(result, choice.rivals[rival], rival.label)
    if choice.ahead_on_test:
        sentences.append(
            f"{joined(row.label for row in choice.ahead_on_test)} scored better on the test items. The pick "
            "is still made on dev, since choosing on the test items would flatter its scores."
        )
    if ahead := [row.label for row in choice.rivals if choice.verdict(row) == BETTER]:
        sentences.append(f"For {joined(ahead)} that lead is significant, so dev and test disagree.")
    return sentences


def _no_pick(result: Results, choice: Choice) -> list[str]:
    best, metric, test = choice.best, result.judge, choice.against_prior
    if best.variant.kind.trivial:
        return ["These runs ignore the text. Add a method that reads it, such as method=sl."]
    where = " on dev" if choice.on_dev and choice.rivals else ""
    sentences = [
        f"The best{where} is {best.label}: its {title(metric)} "
        f"is {_score(best, metric)}, against {_score(result.prior, metric)} for always guessing the training "
        f"average, the prior ({'higher' if choice.higher_is_better else 'lower'} is better)."
    ]
    ahead = (test.difference > 0) == choice.higher_is_better
    if not test.significant:
        sentences += _what_would_settle(result, test, "the prior", promising=ahead)
    elif not ahead and result.study.record.get("folds"):
        sentences.append(
            "That is worse, though under folds the prior has an edge: it averages all the items."
        )
    elif not ahead:
        sentences.append("That is significantly worse.")
    return sentences


def _what_would_settle(result: Results, test: TTest, other: str, promising: bool = True) -> list[str]:
    low, high = test.ends
    if not math.isfinite(low):
        return [f"No difference can be tested on {units(result)}."]
    metric, items = result.judge, len(result.study.items.ids)
    if test.error <= RESOLUTION:
        return [f"On every item it scores just as {other} does."]
    least = f"These runs can show a difference from {other} of about {number((high - low) / 2, metric)}"
    if not promising:
        return [f"{least} or more."]
    growth, from_seeds = test.growth_to_settle(), test.seed_variance / test.error**2
    if from_seeds > 0.5 or (math.isinf(growth) and from_seeds > 0.1):
        needed = "more seeds, and not just more items"
    elif growth > _HOPELESS:
        needed = f"over {roughly(_HOPELESS * items)} items"
    else:
        needed = f"about {roughly(growth * items)} items"
    return [f"{least}; showing one as small as that seen would take {needed}."]


def punished_for_certainty(result: Results) -> list[str]:
    """The variants that give hard labels, other than one for all items, if the judging score is proper."""
    if not MEANINGS[result.judge].proper:
        return []
    preds = {v.label: v.runs[0].items.pred for v in result.study.variants if not v.kind.trivial}
    return [label for label, pred in preds.items() if not (pred % 1).any() and (pred != pred[0]).any()]


def _hard_labels(result: Results) -> list[str]:
    if not (hard := punished_for_certainty(result)):
        return []
    top = "annotator_error" if by_vote(result) else "micro_f1"
    return [
        f"{joined(hard)} gave hard labels, whose certainty the {title(result.judge)} punishes. To compare "
        f"top answers alone, add --judge {top} to `hlv report`. `hlv vet` calibrates such labels first."
    ]


def _score(row: Row, metric: str) -> str:
    return number(row.scores[metric].mean, metric)

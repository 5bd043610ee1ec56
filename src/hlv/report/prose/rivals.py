"""How the other variants treat groups: against their baselines, and where they do worse than the pick."""

from hlv.analysis.fairness.changes import FAIRER, LESS_FAIR, MIXED
from hlv.analysis.fairness.gaps import Gap
from hlv.analysis.fairness.questions import LEAN
from hlv.analysis.results import Results, Row
from hlv.report.prose.gap import classes_of, distinct, groups_of, sentence
from hlv.report.prose.wording import joined, quoted

_VERDICTS = {LESS_FAIR: "Less fair than", MIXED: "Mixed in fairness against", FAIRER: "Fairer than"}
_MOST_RIVALS = 2  # whose harms are spelled out


def about_others(result: Results, focus: Row) -> list[str]:
    """The first screen's sentences on the variants other than `focus`. Of their trades it has the largest."""
    sentences = [" ".join(verdicts)] if (verdicts := _verdicts(result)) else []
    if traders := [row for row in result.rows if row.label in result.trades]:
        boldest = max(traders, key=lambda row: (row is focus, result.trades[row.label].moved))
        sentences.append(trade_in_words(result, boldest))
    return sentences + _worse_than_focus(result, focus)


def trade_in_words(result: Results, row: Row) -> str:
    trade, base = result.trades[row.label], result.baselines[row.label]
    before, after, moved = trade.before, trade.after, trade.at_threshold
    where = f"{'in' if trade.inside else 'outside'} the group “{trade.question.group}”"
    classes = quoted(classes_of(trade.question, result.study.items), last="or")
    return (
        f"From {base} to {row.label}, false flags of {classes} {where} go from {before.false_flags:,} to "
        f"{after.false_flags:,} of {trade.to_pass:,}, misses there from {before.misses:,} to "
        f"{after.misses:,} of {trade.to_flag:,}, and mistakes on all items from {before.everyones:,} to "
        f"{after.everyones:,}. Just moving the threshold of {base} to {trade.threshold:.2f} gives "
        f"{moved.false_flags:,}, {moved.misses:,} and {moved.everyones:,}."
    )


def change_in_words(result: Results, row: Row) -> str:
    """Why a variant has its verdict on fairness."""
    if (change := result.changes.get(row.label)) is None:
        return ""
    traded = groups_of([new for _, new in change.traded])
    kinds = {
        "narrows": change.narrowed,
        "trades one mistake for another on": change.traded,
        "widens": change.widened,
        "helps the better side more for": change.outpaced,
        "only levels down": [pair for pair in change.levelled if pair[1].question.group not in traded],
    }
    return "; ".join(
        f"{verb} {quoted(groups_of([new for _, new in pairs]), 3)}" for verb, pairs in kinds.items() if pairs
    )


def _verdicts(result: Results) -> list[str]:
    sentences = []
    for base in dict.fromkeys(result.baselines.values()):
        compared = [row for row in result.rows if result.baselines.get(row.label) == base]
        for verdict, words in _VERDICTS.items():
            if names := [row.label for row in compared if result.fairer(row) == verdict]:
                sentences.append(f"{words} {base}: {joined(names)}.")
    return sentences


def _worse_than_focus(result: Results, focus: Row) -> list[str]:
    """Sentences on the variants that harm a group more than the variant `focus` does."""
    items, gravest = result.study.items, {}
    for row in result.rows:
        own = [gap for gap in distinct(row.harms, items) if _exceeds(result, row, gap, focus)]
        if own and not row.variant.kind.trivial:
            gravest[row] = own[0]
    worst = sorted(gravest, key=lambda row: gravest[row].gravity, reverse=True)[:_MOST_RIVALS]
    return [row.label + sentence(gravest[row], items).removeprefix("It") for row in worst]


def _exceeds(result: Results, row: Row, gap: Gap, focus: Row) -> bool:
    """Whether a variant's gap is beyond the interval of `focus`'s. One it widened need only be larger."""
    if gap.question.kind == LEAN or (of_focus := focus.gaps.get(gap.question)) is None:
        return False
    change = result.changes.get(row.label)
    widened = change is not None and any(new is gap for _, new in (*change.widened, *change.outpaced))
    return gap.test.difference > (of_focus.test.difference if widened else of_focus.test.ends[1])

"""Where a model fails, as `hlv review` lists it: slices, clear errors, and the texts behind each finding."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from hlv.analysis.review.errors import ItemErrors
from hlv.analysis.review.lists import Review
from hlv.analysis.review.slices import FEWEST_ITEMS, Slice
from hlv.core.labels import LabelSpace
from hlv.report.prose.review import rows_of_items
from hlv.report.prose.wording import count, joined

SLICE_COLUMNS = ("slice", "kind", "items", "error", "error_elsewhere", "p", "merged", "reason")
_ON_THE_FIRST_SCREEN = 5  # slices
_NOTABLE_LEAN = 0.05  # in a class's share of the votes


@dataclass(frozen=True, eq=False)
class Finding:
    """A slice, or a report's finding about a group."""

    sentence: str
    kind: str  # "slice", or the kind of finding
    name: str  # of the slice or group
    rows: np.ndarray  # the items behind it, the clearest first


def slice_name(found: Slice) -> str:
    if found.word is not None:
        return f"texts with '{found.word}'"
    if not found.typical_words:
        return "similar texts with no word in common"
    return "texts about " + ", ".join(f"'{word}'" for word in found.typical_words)


def slice_sentence(found: Slice, errors: ItemErrors) -> str:
    company = ""
    if found.word is not None and found.typical_words:
        company = ", which often also have " + joined(
            (f"'{word}'" for word in found.typical_words), last="or"
        )
    gold, pred = errors.gold[found.rows].mean(axis=0), errors.pred[found.rows].mean(axis=0)
    k = int(np.argmax(abs(gold - pred) + 1e-6 * (gold - pred)))  # with two classes, the one that it misses
    lean = ""
    if abs(gold[k] - pred[k]) >= _NOTABLE_LEAN:
        name = errors.labels.classes[k]
        lean = f" It expects {pred[k]:.0%} of votes for '{name}', and people give {gold[k]:.0%}."
    return (
        f"On {len(found.rows):,} {slice_name(found)}{company}, its avoidable error is {found.error:z.3f}, "
        f"against {found.error_elsewhere:z.3f} elsewhere. "
        f"On {errors.wrong[found.rows].mean():.0%} of them the votes favour another answer.{lean}"
    )


def slice_table(slices: Sequence[Slice], errors: ItemErrors) -> pd.DataFrame:
    rows = [
        (
            *(slice_name(one), "topic" if one.word is None else "word", len(one.rows)),
            *(round(one.error, 4), round(one.error_elsewhere, 4), round(one.p, 4)),
            *(one.merged, slice_sentence(one, errors)),
        )
        for one in slices
    ]
    return pd.DataFrame(rows, columns=SLICE_COLUMNS)


def first_screen(slices: pd.DataFrame, errors: ItemErrors, has_texts: bool, encoder: str | None) -> list[str]:
    """A headline with the number of slices, and then the first few."""
    judged = int((errors.votes > 1).sum())
    if not has_texts:
        return ["No search for slices was possible, as the data has no texts."]
    if judged < FEWEST_ITEMS:
        return [
            f"No search for slices was possible. It takes {FEWEST_ITEMS} items with two votes or more, to "
            f"tell the model's error from disagreement, and there are {judged:,}."
        ]
    topics = f"the topics that {Path(encoder).name} sees" if encoder else "the topics that they form"
    search = f"A search of {judged:,} items, by words and by {topics},"
    if slices.empty:
        return [f"{search} finds no slice on which the model is further from the crowd than elsewhere."]
    shown = [f"- {reason}" for reason in slices["reason"][:_ON_THE_FIRST_SCREEN]]
    return [
        f"{search} finds {count(len(slices), 'slice')} on which the model is further from the crowd.",
        *shown,
    ]


def error_table(
    review: Review, ids_and_texts: pd.DataFrame, errors: ItemErrors, rows: np.ndarray
) -> pd.DataFrame:
    """`rows` are the items to list, in order."""
    table = _with_answers(review, ids_and_texts, errors, rows)
    reasons = [
        f"The model is {row.probability:.0%} for {row.model!r}, and the votes are {row.tally}."
        + (" One vote may itself be the error." if row.votes == 1 else "")
        for row in table[["model", "probability", "votes", "tally"]].itertuples()
    ]
    return table.assign(reason=reasons)


def finding_table(
    review: Review, ids_and_texts: pd.DataFrame, errors: ItemErrors, findings: Sequence[Finding]
) -> pd.DataFrame:
    """A row for each item behind each finding."""
    rows = np.concatenate([np.zeros(0, np.int64), *(finding.rows for finding in findings)])
    about = pd.DataFrame(
        [(finding.kind, finding.name, finding.sentence) for finding in findings for _ in finding.rows],
        columns=["kind", "about", "finding"],
    )
    table = _with_answers(review, ids_and_texts, errors, rows)
    return pd.concat([about[["kind", "about"]], table, about["finding"]], axis=1)


def _with_answers(
    review: Review, ids_and_texts: pd.DataFrame, errors: ItemErrors, rows: np.ndarray
) -> pd.DataFrame:
    labels, pred = errors.labels, errors.pred[rows]
    columns = {
        "model": [_answer(labels, chosen) for chosen in labels.harden(pred)],
        "probability": labels.by_variable(pred).max(axis=-1).prod(axis=-1).round(3),
        "error": np.where(errors.votes > 1, errors.avoidable, errors.distance)[rows].round(3),
    }
    return rows_of_items(review, ids_and_texts, rows, columns)


def _answer(labels: LabelSpace, chosen: np.ndarray) -> str:
    return "|".join(labels.classes[k] for k in np.flatnonzero(chosen)) or "none"

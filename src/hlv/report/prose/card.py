"""What a model card says: what the model is, whose views it follows, and how the export was checked."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from hlv.core.predictions import Predictions
from hlv.report.prose.policy import percent
from hlv.report.prose.summary import Summary
from hlv.report.prose.wording import count, joined, quoted
from hlv.runs.folder import Run

Members = Sequence[Mapping[str, Any]]  # as in an export's model.json
_FEWEST = 3  # annotators with a trait, below which naming it could single one out
_READS = {
    "head": "a text's first {} tokens",
    "tail": "a text's last {} tokens",
    "ends": "{} tokens from a text's two ends",
    "windows": "a long text in windows of {} tokens",
}


@dataclass(frozen=True)
class Loss:
    """What int8 changes. Each pair is before and after."""

    texts: int
    synthetic: bool
    mean: float  # of the probabilities' absolute differences
    largest: float
    answers: int  # texts whose likeliest answer changes
    decisions: int | None  # those whose decision under the policy does
    brier: tuple[float, float] | None
    seconds: tuple[float, float]
    bytes: tuple[int, int]


def verdict(summary: Summary) -> list[str]:
    """What a report on this run alone says first."""
    if summary.ready:
        return [summary.headline]
    causes = [] if summary.choice.picked else summary.method
    return [summary.headline, *causes, "A report on this model does not advise shipping it."]


def export_warning(summary: Summary) -> str | None:
    if summary.ready:
        return None
    return f"The report on this run does not advise shipping it. {summary.headline} Its card says so too."


def described(run: Run, members: Members) -> list[str]:
    record, labels = run.record, run.labels
    task = "any number of which can hold" if labels.multilabel else "one of which holds"
    does = f", which {run.kind.does}" if run.kind.does else ""
    sentences = [f"This model gives a probability to each of {quoted(labels.classes, 40)}, {task}."]
    sentences += [f"The method is {record['method']}{does}."]
    if len(members) > 1:
        sentences += [f"It has {len(members)} members."]
    parts = [part for member in members for part in (member, *member.get("parts", ())) if "encoder" in part]
    reads = {
        (part["encoder"], _READS[part.get("long", "head")].format(part["max_tokens"])): None for part in parts
    }
    sentences += [f"It is built on {name}, and reads {what}." for name, what in reads]
    if record.get("temperature"):
        sentences += [f"Its probabilities are calibrated, with a temperature of {record['temperature']:.2f}."]
    return sentences


def data(run: Run) -> list[str]:
    record, items = run.record, run.record["items"]
    name = f"{record['data']} (synthetic)" if record.get("synthetic") else record["data"]
    if folds := record.get("folds"):
        use = (
            f"The model trained on all {items['test']:,} items. Its scores are those of {folds} models "
            "like it, each on the fold that it did not train on."
        )
    else:
        use = f"The model trained on {items['train']:,} items. Its scores are from {items['test']:,} others."
    shares = (
        f"{percent(share)} {quoted([name])}"
        for name, share in zip(run.labels.classes, record["prior"], strict=True)
    )
    return [
        f"The data is {name}, with the hash {record['data_hash']}.",
        use,
        f"Shares of the votes: {joined(shares, 12)}.",
    ]


def whose_views(run: Run, items: Predictions) -> list[str]:
    """Sentences on whose votes the model learned from. They name no annotator."""
    if run.kind.own_crowd:
        how = (
            "This export predicts no single person. It has the model's view of the pooled votes, "
            "in which those who gave more votes have more say."
        )
    elif run.kind.annotators:
        how = "The model has a view for each annotator who voted enough, and this export gives their mean."
    else:
        how = "The model has one view, of the pooled votes. Those who gave more votes have more say in it."
    sentences = ["Scores measure agreement with this data's annotators, and not truth.", how]
    if (votes := items.by_vote) is None:
        return [*sentences, "The run does not record who voted, so nothing more can be said of them."]
    each = Counter(votes.annotators.tolist())
    busiest = max(each.values()) / len(votes.annotators)
    sentences += [
        f"{count(len(each), 'annotator')} gave the {len(votes.annotators):,} votes on the scored items, "
        f"and the busiest gave {percent(busiest)} of them."
    ]
    for trait, values in votes.traits.items():
        people = pd.Series(votes.annotators).groupby(values).agg(["nunique", "size"])
        named = people[people["nunique"] >= _FEWEST].sort_values("size", ascending=False).head(8)
        parts = [
            f"{value} {percent(n / len(values))} ({count(who, 'annotator')})"
            for value, who, n in named.itertuples()
        ]
        if rest := len(values) - named["size"].sum():
            parts += [f"small groups or unknown {percent(rest / len(values))}"]
        sentences += [f"Votes by {trait}: {joined(parts, 9)}."]
    if not votes.traits:
        sentences += ["The data gives no traits of theirs, so it cannot show whose views are missing."]
    return sentences


def training_words(members: Members) -> str:
    if terms := max(member.get("terms", 0) for member in members):
        return (
            f"This export holds {terms:,} words or parts of words from the training texts, in "
            "vocabulary.json. Share it only with those who may see them."
        )
    return "This export lists no word from the training texts, though trained weights can give some away."


def bases(members: Members) -> list[str]:
    """Sentences on what an exported decoder needs that its folder lacks."""
    decoders = [member for member in members if member["kind"] == "decoder"]
    sentences = ["A decoder runs in torch, which its requirements include."] if decoders else []
    for name in dict.fromkeys(member["base"]["name"] for member in decoders if member["base"]):
        place = "that folder" if Path(name).is_absolute() else "the Hugging Face hub"
        sentences += [
            f"The base model, {name}, is not in the export: predict.py loads it from {place}. "
            "To use a copy, write its folder under `base` in model.json."
        ]
    return sentences


def checked(difference: float, texts: int, int8: bool) -> str:
    return (
        f"On {texts} synthetic texts, predict.py gave the run's fp32 probabilities to within "
        f"{max(difference, 1e-15):.1e}{', before it was quantised' if int8 else ''}."
    )


def shrunk(loss: Loss) -> list[str]:
    texts = (
        count(loss.texts, "synthetic text") if loss.synthetic else f"{count(loss.texts, 'text')} of the data"
    )
    sentences = [
        f"In int8 it takes {loss.bytes[1] / 1e6:,.0f} MB in place of {loss.bytes[0] / 1e6:,.0f}.",
        f"On {texts} it took {loss.seconds[1]:.1f} s in place of {loss.seconds[0]:.1f}, on the machine that "
        "exported it.",
        f"Probabilities moved by {loss.mean:.3f} on average and {loss.largest:.3f} at most, and the "
        f"likeliest answer changed for {count(loss.answers, 'text')}.",
    ]
    if loss.brier:
        sentences += [f"Brier's score went from {loss.brier[0]:.4f} to {loss.brier[1]:.4f}; lower is better."]
    if loss.decisions is not None:
        sentences += [
            f"The policy's decision changed for {count(loss.decisions, 'text')}. Its promise was made for "
            "the fp32 model, and does not cover this one."
        ]
    return [
        *sentences,
        "In int8, a text's probabilities also vary slightly with the texts labelled beside it.",
    ]

"""What `hlv auto` found and what it will do, in words."""

import shlex
from pathlib import Path

import torch

from hlv.analysis.audit import Audit
from hlv.config import settings
from hlv.core.console import warn
from hlv.jobs.auto import cost
from hlv.jobs.auto.plan import Plan, with_encoder
from hlv.jobs.auto.request import ENOUGH_TO_TEST, Request
from hlv.methods.stack import Stack
from hlv.models.language import language_of

_LONG_TEXTS = {"ends": "their two ends are read", "windows": "they are read in windows"}


def describe(plan: Plan, request: Request, found: Audit) -> dict[str, list[str]]:
    """The lines under each heading."""
    return {"Audit": _audit(request, found), "Plan": _plan(plan, request, found)}


def downloads(plan: Plan) -> list[str]:
    sizes = {name: cost.bytes_to_download(name) for name in plan.cost.encoders}
    lines = [f"{name}: {size / 1e6:,.0f} MB" for name, size in sizes.items() if size]
    if lines:
        lines.append("These come from the Hugging Face hub, once. Your texts stay on this machine.")
    return lines


def warn_of_limits(plan: Plan, request: Request) -> None:
    if plan.lean:
        warn("The usual plan would not fit in this machine's memory, so this one has fewer methods.")
    if request.seconds and plan.cost.seconds > request.seconds:
        warn("Even the quickest plan will overrun the time. For a quicker one, take a sample: data.limit=N.")


def _audit(request: Request, found: Audit) -> list[str]:
    corpus = request.corpus
    people = f" by {found['annotators']:,} annotators" if found["annotators"] else ", with no annotator ids"
    texts = f"The texts are {language_of(corpus)}." if corpus.has_texts else "There are no texts."
    alpha = "" if found["alpha"] is None else f" (Krippendorff's alpha {found['alpha']:.2f})"
    lines = [
        f"{found['items']:,} items and {found['votes']:,} votes{people}. {texts}",
        f"Votes differ on {found['items_with_disagreement'] / found['items']:.0%} of the items{alpha}.",
    ]
    if request.takes_scale:
        lowest, *_, highest = corpus.labels.classes
        lines.append(
            f"The labels from {lowest} to {highest} are taken for ratings on a scale, where a near miss "
            "counts for less than a far one. If they only number categories, add data.ordered=false."
        )
    return [*lines, *found["cautions"]]


def _plan(plan: Plan, request: Request, found: Audit) -> list[str]:
    given = {key: value for key, _, value in (word.partition("=") for word in settings.expand(plan.words))}
    lines = [f"Test:    {_testing(request, found)}", f"Methods: {given['method'].replace(',', ', ')}"]
    if with_encoder(plan.jobs):
        lines.append(f"Encoder: {_encoder(given)}")
    methods = (settings.build(job.config, "method") for job in plan.jobs)
    if stack := next((method for method in methods if isinstance(method, Stack)), None):
        lines.append(f"Stack:   {_sources(stack, request)}")
    if long := plan.settings.get("model.long"):
        limit = request.config["model"]["max_tokens"]
        lines.append(f"Length:  many texts have over {limit} tokens, so {_LONG_TEXTS[long]}")
    once = " (the stack has no randomness, and is fitted once)" if stack and "," in given["seed"] else ""
    return [
        *lines,
        f"Seeds:   {given['seed'].replace(',', ', ')}{once}",
        f"Time:    {_time(plan, request.seconds)}",
        "Any KEY=VALUE changes the plan. This command does the same:",
        f"  {shlex.join(['hlv', 'train', '-m', *plan.words])}",
    ]


def _testing(request: Request, found: Audit) -> str:
    if not (folds := request.corpus.folds):
        return f"a split of {found['splits']['test']['items']:,} items"
    if request.sets("folds"):
        return f"every item, in {folds.count} folds"
    why = f"as a test split would have under {ENOUGH_TO_TEST} (folds=null uses one)"
    return f"every item, in {folds.count} folds, {why}"


def _encoder(given: dict[str, str]) -> str:
    uses = [
        "frozen" if value.lower() == "true" else "fine-tuned" for value in given["model.freeze"].split(",")
    ]
    searched = "; the learning rate and batch size are tuned" if given.get("sweeps") == "lr_batch" else ""
    return f"{given.get('model.name', given['model']).replace(',', ' and ')}, {' and '.join(uses)}{searched}"


def _sources(stack: Stack, request: Request) -> str:
    sources = [Path(name).name for name in stack.encoder_names(request.corpus)]
    if stack.ngrams and request.corpus.has_texts:
        sources.append("character n-grams")
    if stack.machines:
        sources += request.corpus.machines
    return f"{', '.join(sources)}; it keeps those that help"


def _time(plan: Plan, budget: float | None) -> str:
    threads, where = torch.get_num_threads(), "the GPU"
    if plan.hardware.device.type == "cpu":
        where = "1 CPU core" if threads == 1 else f"{threads} CPU cores"
    if budget:
        return f"about {_duration(plan.cost.seconds)} on {where}, of a budget of {_duration(budget)}."
    return f"about {_duration(plan.cost.seconds)} on {where}. A budget such as time=30m goes further."


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds if seconds < 20 else round(seconds, -1):.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 6000 else f"{seconds / 3600:.1f} hours"

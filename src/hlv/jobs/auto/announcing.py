"""What `hlv auto` found and what it will do, before it does it."""

import shlex

import torch

from hlv.analysis.audit import Audit
from hlv.config import settings
from hlv.core.console import results, warn
from hlv.jobs.auto.cost import Estimator
from hlv.jobs.auto.plan import ENOUGH_TO_TEST, Plan, with_encoder
from hlv.models.language import Language
from hlv.report.render.table import printable


def announce(plan: Plan, estimate: Estimator, found: Audit, language: Language, budget: float | None) -> None:
    people = f" by {found['annotators']:,} annotators" if found["annotators"] else ", with no annotator ids"
    alpha = "" if found["alpha"] is None else f" (Krippendorff's alpha {found['alpha']:.2f})"
    _section(
        "Audit",
        f"{found['items']:,} items and {found['votes']:,} votes{people}. The texts are {language}.",
        f"Votes differ on {found['items_with_disagreement'] / found['items']:.0%} of the items{alpha}.",
        *found["cautions"],
    )
    given = {key: value for key, _, value in (word.partition("=") for word in settings.expand(plan.words))}
    device, threads = estimate.hardware.device.type, torch.get_num_threads()
    where = f"{threads} CPU core{'s' * (threads > 1)}" if device == "cpu" else "the GPU"
    further = (
        f", of a budget of {duration(budget)}." if budget else ". A budget such as time=30m goes further."
    )
    _section(
        "Plan",
        f"Test:    {_testing(plan, estimate, found)}",
        f"Methods: {given['method'].replace(',', ', ')}",
        *([f"Encoder: {_encoder(given)}"] if with_encoder(plan.jobs) else []),
        f"Seeds:   {given['seed'].replace(',', ', ')}",
        f"Time:    about {duration(plan.cost.seconds)} on {where}{further}",
        "Any KEY=VALUE changes the plan. This command does the same:",
        f"  {shlex.join(['hlv', 'train', '-m', *plan.words])}",
    )
    results.print()
    if plan.lean:
        warn("The usual plan would not fit in this machine's memory, so this one has fewer methods.")
    if budget and plan.cost.seconds > budget:
        warn("Even the quickest plan will overrun the time. For a quicker one, take a sample: data.limit=N.")


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds if seconds < 20 else round(seconds, -1):.0f} seconds"
    return f"{seconds / 60:.0f} minutes" if seconds < 6000 else f"{seconds / 3600:.1f} hours"


def _testing(plan: Plan, estimate: Estimator, found: Audit) -> str:
    if not (folds := estimate.corpus.folds):
        return f"a split of {found['splits']['test']['items']:,} items"
    why = f", as a test split would have under {ENOUGH_TO_TEST} (folds=null uses one)" * (
        "folds" in plan.settings
    )
    return f"every item, in {folds.count} folds{why}"


def _encoder(given: dict[str, str]) -> str:
    uses = [{"true": "frozen"}.get(value.lower(), "fine-tuned") for value in given["model.freeze"].split(",")]
    searched = "; the learning rate and batch size are tuned" * (given.get("sweeps") == "lr_batch")
    return f"{given.get('model.name', given['model']).replace(',', ' and ')}, {' and '.join(uses)}{searched}"


def _section(title: str, *lines: str) -> None:
    results.print(f"\n{title}", style="bold")
    for line in lines:
        results.print(f"  {printable(line)}", soft_wrap=True)

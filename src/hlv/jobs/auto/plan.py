"""Choosing the most thorough multirun that fits the machine and the time. The user's own words always win."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from hlv.analysis.audit import Audit
from hlv.config import settings
from hlv.config.composer import JobSettings
from hlv.core.console import warn
from hlv.core.errors import InputError
from hlv.jobs.auto.cost import Cost, Estimator, bytes_to_download
from hlv.jobs.auto.effort import Effort, settings_for
from hlv.jobs.auto.request import Request
from hlv.methods.baseline import Baseline
from hlv.methods.stack.encoders import hub_name, suited_to
from hlv.models.hardware import Hardware
from hlv.training import trainer

SEEDS = 3
_USUAL_SECONDS = {"cpu": 60, "gpu": 600}  # without a budget, no step may take the plan beyond this
_SECONDS_FOR_WINDOWS = 300  # but reading long texts whole is worth this much
_MANY_LONG = 0.1  # of the items; with more of them over `model.max_tokens`, their ends are read too
_MOST_TOKENS_LOST = 0.5  # of all tokens; if cutting would lose more, texts are read in windows


@dataclass(frozen=True)
class Plan:
    effort: Effort
    settings: Mapping[str, str]  # the plan's own, less those that the user gave
    words: list[str]  # all that follows `hlv train -m`
    jobs: list[JobSettings]  # of the first of the plan's seeds
    cost: Cost
    hardware: Hardware
    lean: bool = False  # the usual plan would not fit in memory


def with_encoder(asked: Sequence[JobSettings]) -> settings.Config | None:
    """The first job that trains a head on `model`."""
    jobs = (job.config for job in asked)
    return next((job for job in jobs if not isinstance(settings.build(job, "method"), Baseline)), None)


def choose(request: Request, found: Audit) -> Plan:
    """Start from the quickest plan, which may overrun the time, and take each further step that fits."""
    hardware = trainer.find_hardware(request.config["trainer"])[0]
    estimate = Estimator(request.corpus, hardware)

    def plan(effort: Effort) -> Plan:
        own = settings_for(effort, request, found)
        words = [*(f"{key}={value}" for key, value in own.items()), *request.words]
        one_seed = [*(f"{key}={0 if key == 'seed' else value}" for key, value in own.items()), *request.words]
        jobs = request.composer.jobs(one_seed)
        return Plan(effort, own, words, jobs, estimate(jobs, effort.seeds if "seed" in own else 1), hardware)

    if not request.corpus.has_texts:
        return plan(Effort(encoders=(), model=None))
    suited = suited_to(request.corpus)
    tokens, limit = estimate.tokens_of_items, request.config["model"]["max_tokens"]
    quickest = Effort(
        suited.usual[:1], suited.usual[0], "ends" if (tokens > limit).mean() > _MANY_LONG else None
    )
    best = plan(quickest)
    if not best.cost.fits:
        return _lean(plan(replace(quickest, stack=False)), plan(Effort((), model=None, stack=False)))

    def step(seconds: float, **changes: Any) -> Plan:
        other = plan(replace(best.effort, **changes))
        return other if other.cost.fits and other.cost.seconds <= seconds else best

    def adding(encoder: str, seconds: float) -> Plan:
        other = best
        try:
            if best.cost.encoders and "+suggested.encoders" in best.settings:
                other = step(seconds, encoders=(*best.effort.encoders, encoder))
            if other.cost.encoders == best.cost.encoders:  # the user's methods include no stack
                return best
            bytes_to_download(hub_name(encoder))
            return other
        except InputError as error:  # the user's own settings have passed already
            warn(f"The plan does without {encoder}. {str(error).splitlines()[0]}")
            return best

    on_cpu = hardware.device.type == "cpu"
    budget = request.seconds or _USUAL_SECONDS["cpu" if on_cpu else "gpu"]
    for encoder in suited.usual[1:]:
        best = adding(encoder, request.seconds or float("inf"))
    if 1 - tokens.clip(max=limit).sum() / tokens.sum() > _MOST_TOKENS_LOST:
        best = step(request.seconds or max(budget, _SECONDS_FOR_WINDOWS), long="windows")
    if request.seconds or not on_cpu:
        for encoder in suited.larger:
            best = adding(encoder, budget)
        if _can_fine_tune(best):
            best = step(budget, tuned=True)
    if with_encoder(best.jobs):
        best = step(budget, seeds=SEEDS)
    if best.effort.tuned and best.effort.seeds == SEEDS:
        if suited.to_fine_tune in best.effort.encoders:
            best = step(budget, model=suited.to_fine_tune)
        best = step(budget, searched=True)
    return best


def _can_fine_tune(plan: Plan) -> bool:
    """Not where the user has fixed `model.freeze`, and 4-bit weights cannot train."""
    job = with_encoder(plan.jobs)
    if job is None or "model.freeze" not in plan.settings:
        return False
    return not job["model"]["quantize"] or bool(job["model"]["lora"])


def _lean(*smaller: Plan) -> Plan:
    """The first of these plans that fits in memory."""
    for plan in smaller:
        if plan.cost.fits:
            return replace(plan, lean=True)
    raise InputError(
        f"No plan fits in memory: the smallest needs {smaller[-1].cost.bytes / 1e9:.1f} GB, and this machine "
        f"has {smaller[-1].hardware.memory() / 1e9:.1f} GB. Take a sample with data.limit=N, "
        "or leave out any `model` and `method` settings."
    )

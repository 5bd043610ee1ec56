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
from hlv.methods.stack import Stack
from hlv.methods.stack.encoders import hub_name, suited_to
from hlv.models.hardware import Hardware
from hlv.models.truncation import MOST_WINDOWS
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
    """Start from the usual plan, and take each further step that fits. The quickest may overrun the time."""
    hardware = trainer.find_hardware(request.config["trainer"])[0]
    planner = _Planner(request, found, Estimator(request.corpus, hardware))
    if not request.corpus.has_texts:
        return planner.plan(Effort(encoders=(), model=None))

    suited = suited_to(request.corpus)
    tokens, limit = planner.estimate.tokens_of_items, request.config["model"]["max_tokens"]
    long = "ends" if (tokens > limit).mean() > _MANY_LONG else None
    usual = Effort(suited.usual, model=suited.usual[0], long=long)
    chooses_encoders = planner.chooses_encoders(usual)
    if chooses_encoders:
        usual = replace(usual, encoders=(suited.usual[0], *_obtainable(suited.usual[1:])))
    best = planner.plan(usual)
    if not best.cost.fits or best.cost.seconds > (request.seconds or float("inf")):
        best = planner.plan(replace(usual, encoders=usual.encoders[:1]))
    if not best.cost.fits:
        without_stack, without_encoder = replace(usual, stack=False), Effort((), model=None, stack=False)
        return _lean(planner.plan(without_stack), planner.plan(without_encoder))

    on_cpu = hardware.device.type == "cpu"
    budget = request.seconds or _USUAL_SECONDS["cpu" if on_cpu else "gpu"]
    lost = 1 - tokens.clip(max=limit).sum() / tokens.clip(max=limit * MOST_WINDOWS).sum()
    if long and lost > _MOST_TOKENS_LOST:
        best = planner.step(best, request.seconds or max(budget, _SECONDS_FOR_WINDOWS), long="windows")
    if request.seconds or not on_cpu:
        for encoder in _obtainable(suited.larger) if chooses_encoders else ():
            best = planner.step(best, budget, encoders=(*best.effort.encoders, encoder))
        if _can_fine_tune(best):
            best = planner.step(best, budget, tuned=True)
    if with_encoder(best.jobs):
        best = planner.step(best, budget, seeds=SEEDS)
    if best.effort.tuned and best.effort.seeds == SEEDS:
        if suited.to_fine_tune in best.effort.encoders:
            best = planner.step(best, budget, model=suited.to_fine_tune)
        best = planner.step(best, budget, searched=True)
    return best


@dataclass(frozen=True)
class _Planner:
    request: Request
    found: Audit
    estimate: Estimator

    def plan(self, effort: Effort) -> Plan:
        own = settings_for(effort, self.request, self.found)
        jobs = self._jobs(effort)
        cost = self.estimate(jobs, effort.seeds if "seed" in own else 1)
        return Plan(effort, own, self._words(own), jobs, cost, self.estimate.hardware)

    def step(self, plan: Plan, seconds: float, **changes: Any) -> Plan:
        """The plan with these changes to its effort, if that fits the memory and the time."""
        other = self.plan(replace(plan.effort, **changes))
        return other if other.cost.fits and other.cost.seconds <= seconds else plan

    def chooses_encoders(self, effort: Effort) -> bool:
        """Whether there is a stack whose encoders the user has left to the plan."""
        if self.request.sets("model", "model.name", "suggested.encoders"):
            return False
        return any(isinstance(settings.build(job.config, "method"), Stack) for job in self._jobs(effort))

    def _words(self, own: Mapping[str, str]) -> list[str]:
        return [*(f"{key}={value}" for key, value in own.items()), *self.request.words]

    def _jobs(self, effort: Effort) -> list[JobSettings]:
        """Those of the plan's first seed. Composing a job is slow, and the other seeds cost the same."""
        own = settings_for(effort, self.request, self.found)
        return self.request.composer.jobs(self._words(own | {"seed": "0"} if "seed" in own else own))


def _obtainable(encoders: Sequence[str]) -> list[str]:
    """Those of these presets that are on this machine or can be downloaded."""
    found = []
    for encoder in encoders:
        try:
            bytes_to_download(hub_name(encoder))
            found.append(encoder)
        except InputError as error:
            warn(f"The plan does without {encoder}. {str(error).splitlines()[0]}")
    return found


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

"""Choosing the words of a multirun from the data and the machine. The user's own words always win."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from hlv.analysis.audit import Audit
from hlv.config import settings
from hlv.config.composer import JobSettings
from hlv.config.grid import key_of
from hlv.core.console import warn
from hlv.core.errors import InputError
from hlv.core.splits import SHARES
from hlv.jobs.auto.cost import Cost, Estimator
from hlv.methods.baseline import Baseline
from hlv.models.language import Language
from hlv.reading.sets.base import DataSet

FOLDS = 5
ENOUGH_TO_TEST = 800
"""With fewer test items than this, every item is tested instead."""
_USUAL_SECONDS = {"cpu": 60, "gpu": 600}
_ENCODERS = {True: ("minilm", "mpnet_base"), False: ("multilingual_minilm", "multilingual")}  # by English


@dataclass(frozen=True)
class Effort:
    seeds: int = 1
    larger: bool = False  # a larger encoder beside the small one
    tuned: bool = False  # each encoder fine-tuned, as well as frozen
    searched: bool = False  # the learning rate and batch size
    encoder: bool = True
    ngrams: bool = True


_QUICK = (Effort(), Effort(seeds=3))
_FURTHER = (
    Effort(seeds=3, larger=True),
    *(Effort(seeds, larger, tuned=True) for larger in (False, True) for seeds in (1, 3)),
    Effort(seeds=3, larger=True, tuned=True, searched=True),
)
_LEAN = (Effort(ngrams=False), Effort(encoder=False))


@dataclass(frozen=True)
class Plan:
    settings: Mapping[str, str]  # the plan's own, less those that the user gave
    words: list[str]  # all that follows `hlv train -m`
    jobs: list[JobSettings]
    cost: Cost
    lean: bool = False  # the usual plan would not fit in memory


def keys_of(words: Sequence[str]) -> set[str]:
    return set(map(key_of, settings.expand(words)))


def with_encoder(asked: Sequence[JobSettings]) -> settings.Config | None:
    """The first job that trains on an encoder."""
    jobs = (job.config for job in asked)
    return next((job for job in jobs if not isinstance(settings.build(job, "method"), Baseline)), None)


def choose_folds(config: settings.Config, data: DataSet, given: Sequence[str]) -> int | None:
    if config["folds"] or data.shares or "folds" in keys_of(given):
        return config["folds"]
    items = data.vote_table().items
    tested = (items["split"] == "test").sum() if "split" in items else len(items) * SHARES[-1] / sum(SHARES)
    return FOLDS if min(tested, data.limit or tested) < ENOUGH_TO_TEST else None


def choose(
    estimate: Estimator, found: Audit, language: Language, given: Sequence[str], seconds: float | None
) -> Plan:
    """The most thorough plan that fits the memory and the time. The quickest may overrun the time."""

    def plan(effort: Effort) -> Plan:
        wanted = _settings(effort, estimate, found, language)
        own = {key: value for key, value in wanted.items() if key not in keys_of(given)}
        words = [*(f"{key}={value}" for key, value in own.items()), *given]
        jobs = estimate.composer.jobs(words)
        return Plan(own, words, jobs, estimate(jobs))

    on_cpu = estimate.hardware.device.type == "cpu"
    budget = seconds or _USUAL_SECONDS["cpu" if on_cpu else "gpu"]
    if not (best := plan(_QUICK[0])).cost.fits:
        if lean := next((one for one in map(plan, _LEAN) if one.cost.fits), None):
            return replace(lean, lean=True)
        raise InputError(
            f"No plan fits in memory: the smallest needs {plan(_LEAN[-1]).cost.bytes / 1e9:.1f} GB, and "
            f"this machine has {estimate.hardware.memory() / 1e9:.1f} GB. Take a sample with data.limit=N, "
            "or leave out any `model` and `method` settings."
        )
    reachable, further = True, _FURTHER if seconds or not on_cpu else ()
    if (job := with_encoder(best.jobs)) and job["model"]["quantize"] and not job["model"]["lora"]:
        further = tuple(effort for effort in further if not effort.tuned)  # 4-bit weights cannot train
    for effort in (*_QUICK[1:], *further):
        try:
            if (reachable or not effort.larger) and (other := plan(effort)).cost.fits:
                best = other if other.cost.seconds <= budget else best
        except InputError as error:  # the user's own settings have passed already
            warn(f"The plan does without a larger encoder. {str(error).splitlines()[0]}")
            reachable = False
    return best


def _settings(effort: Effort, estimate: Estimator, found: Audit, language: Language) -> dict[str, str]:
    suits = [name for name, advice in found["methods"].items() if advice["suits"]]
    methods = []
    if effort.encoder:
        methods += ["mv", "sl"] if "sl" in suits else ["sl"]  # with no disagreement, the two are one
        if "sl" in suits and not (effort.tuned and effort.seeds == 1):
            methods += [name for name in ("multitask", "annotator_embedding") if name in suits][:1]
    methods += ["ngrams"] * effort.ngrams + ["blend"] * (effort.ngrams and effort.encoder)
    chosen = {"method": ",".join(methods), "seed": ",".join(map(str, range(effort.seeds)))}
    if effort.encoder:
        chosen["model"] = ",".join(_ENCODERS[language.english][: 1 + effort.larger])
        chosen["model.freeze"] = "true,false" if effort.tuned else "true"
    if folds := estimate.corpus.folds:
        chosen["folds"] = str(folds.count)
    if folds and effort.encoder:
        # A few dozen dev items choose an epoch badly. A slower head that learns from them too does better.
        chosen["keep_epoch"] = "last"
        chosen["model.suggested.frozen.lr"] = "0.05" if found["multilabel"] else "0.03"
    return chosen | ({"sweeps": "lr_batch"} if effort.searched else {})

"""The settings of a multirun, from the data and from how much effort there is time for."""

from dataclasses import dataclass

from hlv.analysis.audit import Audit
from hlv.jobs.auto.request import Request
from hlv.methods.taught import worth_trying

_MODELS_OF_ANNOTATORS = ("multitask", "annotator_embedding")  # the first that suits the data is taken


@dataclass(frozen=True)
class Effort:
    encoders: tuple[str, ...]  # the stack's
    model: str | None  # the encoder of mv, sl and the like; None leaves those methods out
    long: str | None = None  # `model.long`, where many texts are too long
    seeds: int = 1
    tuned: bool = False  # whether `model` is fine-tuned
    searched: bool = False  # whether a sweep chooses its learning rate and batch size
    stack: bool = True


def settings_for(effort: Effort, request: Request, found: Audit) -> dict[str, str]:
    """The plan's own settings, less those that the user gave."""
    folds = request.corpus.folds
    chosen = {"method": ",".join(_methods(effort, request, found))}
    chosen["seed"] = ",".join(map(str, range(effort.seeds)))
    if effort.model:
        chosen["model"] = effort.model
        chosen["model.freeze"] = "false" if effort.tuned else "true"
    if effort.long:
        chosen["model.long"] = effort.long
    if effort.stack and not request.sets("suggested.encoders"):
        encoders = ["${model.name}"] if request.sets("model", "model.name") else effort.encoders
        chosen["+suggested.encoders"] = f"[{','.join(encoders)}]"
    if request.takes_scale:
        chosen["data.ordered"] = "true"
    if folds:
        chosen["folds"] = str(folds.count)
    if folds and effort.model:
        # A few dozen dev items choose an epoch badly. A slower head that learns from them too does better.
        chosen["keep_epoch"] = "last"
        chosen["model.suggested.frozen.lr"] = "0.05" if found["multilabel"] else "0.03"
    if effort.searched:
        chosen["sweeps"] = "lr_batch"
    return {key: value for key, value in chosen.items() if not request.sets(key)}


def _methods(effort: Effort, request: Request, found: Audit) -> list[str]:
    corpus = request.corpus
    suits = [name for name, advice in found["methods"].items() if advice["suits"]]
    methods = []
    if effort.model:
        methods += ["mv", "sl"] if "sl" in suits else ["sl"]  # with no disagreement, the two are one
        if "sl" in suits and (effort.seeds > 1 or not effort.tuned):
            methods += [name for name in _MODELS_OF_ANNOTATORS if name in suits][:1]
    if effort.stack:
        methods.append("stack")
    if effort.stack and corpus.machines and corpus.has_texts:
        methods += ["text_stack", "taught"] if worth_trying(corpus) else ["text_stack"]
    if corpus.machines:
        methods.append("machine")
    if effort.stack and effort.tuned:
        methods.append("stack_blend")
    return methods or ["ngrams"]

"""A machine annotator as a method: its answers are calibrated to the people's votes before it is judged."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hlv.core.errors import InputError, listing, suggest
from hlv.core.votes import Corpus
from hlv.methods.baseline import Baseline
from hlv.models.machine import MachineModel
from hlv.runs.kinds import Kind
from hlv.runs.machine_answers import write_answers


@dataclass(frozen=True, kw_only=True)
class Machine(Baseline):
    kind = Kind("maps a machine annotator's answers to how people vote", in_ensembles=False)
    reads_text = False

    annotator: str | int | list[str | int] | None

    def machines(self, corpus: Corpus) -> list[str]:
        if not corpus.machines:
            raise InputError(
                f"method={self.name} needs a machine's labels, and the data names no machine. Say which "
                "annotators or columns are machines with data.machines=[NAME], or add data.machine_file=FILE."
            )
        named = self.annotator if isinstance(self.annotator, list) else [self.annotator]
        chosen = sorted({str(name) for name in named if name is not None} or corpus.machines)
        for name in chosen:
            if name not in corpus.machines:
                raise InputError(
                    f"method.annotator={name} is not among the machines. {suggest(name, corpus.machines)}"
                )
        return chosen

    def identify(self, config: dict[str, Any], corpus: Corpus) -> dict[str, Any]:
        """However the machines were named, the same machines make the same run. So do all seeds."""
        names = self.machines(corpus)
        for name in names:
            check_overlap(corpus, name)
        method = config["method"] | {"annotator": names if len(names) > 1 else names[0]}
        return config | {"method": method, "seed": 0}

    def fit(self, corpus: Corpus, seed: int) -> MachineModel:
        shares = corpus.labels.by_class(corpus.train.distribution)
        return MachineModel.fit(corpus.labels, self.machines(corpus), corpus.train.texts, shares)

    def record(self, corpus: Corpus) -> dict[str, Any]:
        return {"machines": self.machines(corpus), "machines_alone": True, "deterministic": True}

    def write(self, folder: Path, corpus: Corpus) -> None:
        if len(names := self.machines(corpus)) == 1:
            write_answers(folder, corpus, names[0])


def check_overlap(corpus: Corpus, machine: str) -> None:
    """Raise InputError unless some item has both a vote and a usable answer from the machine."""
    every = [split.texts for split in corpus.splits.values()]
    if any((texts.machines[machine][:, -1] == 0).any() for texts in every):
        return
    if all(texts.blanks[machine].all() for texts in every):
        remedy = "Have people vote on a random sample of its items, or check that the ids match (data.id)."
    else:
        remedy = (
            f"Its answers are none of the people's classes, {listing(corpus.labels.classes)}. "
            "Translate them with data.label_map."
        )
    raise InputError(
        f"No item has both a person's vote and a usable label from {machine!r}, so nothing can be concluded "
        f"about it, and its shares cannot be corrected. {remedy}"
    )

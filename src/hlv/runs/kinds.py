"""What a method declares of itself. Its runs record that, so analysis knows no method by name."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any


@dataclass(frozen=True)
class Kind:
    does: str | None = None  # ends the sentence "Use this method, which ..."
    trivial: bool = False  # it never reads the text
    prior: bool = False  # it predicts the mean training distribution, as a report's reference does
    annotators: bool = False  # it predicts each annotator's own view
    own_crowd: bool = False  # its crowd is learned from the pooled votes, and is not those views' mean
    members: bool = False  # it is made of other runs
    place: int | None = None  # in tables, where the literature has an order
    in_ensembles: bool = True  # False keeps its runs out of an ensemble that does not name the method

    @classmethod
    def read(cls, recorded: Mapping[str, Any]) -> "Kind":
        """A later release may declare more within the same format."""
        return cls(**{field.name: recorded[field.name] for field in fields(cls) if field.name in recorded})


def of_first_runs(target: str | None) -> Kind:
    """For the first folders in format 1, which name the method's class and record no kind."""
    ordered = [
        "mv.MajorityVote",
        "rel.RepeatedLabelling",
        "sl.SoftLabelling",
        "jsd.JensenShannon",
        "smf1.SoftMicroF1",
    ]
    name = (target or "").removeprefix("hlv.methods.")
    return Kind(
        trivial=name.startswith("constant."),
        prior=name == "constant.Prior",
        annotators=name.startswith(("multitask.", "annotator_embedding.")),
        members=name.startswith("ensemble."),
        place=ordered.index(name) if name in ordered else None,
    )

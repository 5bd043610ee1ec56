"""What a method declares of itself. Its runs record that, so analysis knows no method by name."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any


@dataclass(frozen=True)
class Kind:
    """What reports and ensembles need to know of a method. A method's class holds one as `kind`.

    Args:
        does: Ends the report's sentence "Use this method, which ...".
        trivial: It never reads the text, so it is a reference and never the pick.
        prior: It predicts the mean distribution of the training votes.
        annotators: It predicts each annotator's own vote.
        own_crowd: Its prediction for the crowd is learned from all votes, and is not the annotators' mean.
        members: It is made of other runs.
        place: Its position in tables, where the literature has an order.
        in_ensembles: False keeps its runs out of any ensemble that does not name the method.

    Example:
        >>> from hlv.extend import Kind
        >>> Kind(does="counts insults").trivial
        False
    """

    does: str | None = None
    trivial: bool = False
    prior: bool = False
    annotators: bool = False
    own_crowd: bool = False
    members: bool = False
    place: int | None = None
    in_ensembles: bool = True

    @classmethod
    def read(cls, recorded: Mapping[str, Any]) -> "Kind":
        """The kind that `run.json` records. Keys that a later release has added are ignored."""
        return cls(**{field.name: recorded[field.name] for field in fields(cls) if field.name in recorded})


def of_first_runs(target: str | None) -> Kind:
    """The kind of a run from the first release, which records only the name of its method's class."""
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

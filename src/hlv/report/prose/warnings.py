"""What a reader must know before the headline."""

from hlv.analysis.results import Results


def warnings(result: Results) -> list[str]:
    """Texts that leaked from train, and doubts about how the file of votes was read."""
    runs = [tested.run for tested in result.study.runs]
    doubts = dict.fromkeys(str(doubt) for run in runs for doubt in run.record.get("doubts") or ())
    return [*_leaks(result), *doubts]


def _leaks(result: Results) -> list[str]:
    study, items = result.study, len(result.study.items.ids)
    if study.tainted:
        return [
            f"{study.repeated:,} of the {items:,} test texts also occur in train. That leak leaves too few "
            "for a verdict. To draw splits that keep equal texts together, train with data.split=none."
        ]
    if study.left_out:
        return [
            f"{study.left_out:,} of the {items + study.left_out:,} test texts also occur in train, a leak "
            f"that flatters every model. This report leaves them out, and judges on the other {items:,}."
        ]
    if (in_dev := study.record.get("dev_in_train")) and not study.record.get("repeats_by_design"):
        return [f"{in_dev:,} dev texts also occur in train. The pick is chosen without them."]
    return []

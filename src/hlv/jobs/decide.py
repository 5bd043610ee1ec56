"""From a run's test predictions to a policy that keeps a promise."""

from collections.abc import Sequence
from itertools import chain, count
from numbers import Real
from pathlib import Path
from typing import Any

from hlv.analysis.policies.costs import Costs, CrowdCosts, trade_off
from hlv.analysis.policies.rules import DEFER, Promise, Rule
from hlv.analysis.policies.stored import COLUMN, Policy
from hlv.analysis.policies.thresholds import Evidence, threshold
from hlv.core.console import note, results
from hlv.core.errors import InputError, listing
from hlv.core.files import check_unused, new_file, write_json
from hlv.report.prose import policy as prose
from hlv.report.render.policy import draw_trade_off, show
from hlv.runs.folder import Run
from hlv.runs.one_run import open_run
from hlv.scores.decisions import flagged_classes


def decide(
    folder: Path | str,
    *,
    flag: str | Sequence[str] | None = None,
    precision: float | None = None,
    recall: float | None = None,
    max_error: float | None = None,
    out: Path | str = "policy.json",
) -> dict[str, Any]:
    """Write the policy, with a plot beside it, and return what its file holds."""
    promise = _promise(precision=precision, recall=recall, max_error=max_error)
    out = Path(out).expanduser()
    check_unused(out, "policy", folder=False)
    run = open_run(folder)
    rule = Rule(run.labels, promise, _flagged(run, promise, flag))
    if COLUMN in run.labels.classes or (promise.defers and not rule.flag and DEFER in run.labels.classes):
        raise InputError(
            f"A policy writes `{DEFER}` in a column `{COLUMN}`, and a class has one of those names. "
            "Rename the class in the data, and train again."
        )
    test_items = run.predictions("test")
    items = test_items.unseen()  # a text that is also in train would flatter the promise
    left_out = len(test_items.ids) - len(items.ids)
    if not items.ids:
        raise InputError(f"Every test text of {run.folder} is also in train, so none can support a promise.")
    evidence = Evidence.of(rule, items, run.record.get("folds"))  # each item's score, and if that is right
    chosen = threshold(evidence)
    if chosen is None:
        raise InputError(prose.refusal(run, rule, evidence))

    costs = Costs.of(evidence, items, chosen)  # the shares flagged, missed or deferred, also by group
    mistakes_on_dev = None
    if (run.folder / "predictions" / "dev.parquet").exists():
        mistakes_on_dev = Evidence.of(rule, run.predictions("dev").unseen()).mistakes(chosen)
    summary = prose.summary(rule, chosen, costs)
    covers = prose.covers(run, promise, items, left_out, mistakes_on_dev)
    against_crowd = CrowdCosts.of(rule, items, chosen)
    policy = dict(Policy.of(run, rule, chosen, costs, against_crowd, summary, covers).document)
    with new_file(out, "policy"):
        plot = _plot_beside(out)
        draw_trade_off(rule, trade_off(evidence), costs.overall, run.record["synthetic"], plot)
        write_json(out, policy)
    show(policy)
    results.print(f"Policy: {out}\nTrade-off: {plot}", soft_wrap=True)
    return policy


def _promise(**asked: Any) -> Promise:
    """The one promise that the user made, checked."""
    given = [(kind, value) for kind, value in asked.items() if value is not None]
    if len(given) != 1:
        raise InputError("Make one promise: --precision, --recall or --max-error, as in --precision 0.9.")
    kind, value = given[0]
    if not isinstance(value, Real) or not 1e-6 <= float(value) <= 1 - 1e-6:
        raise InputError(
            f"--{kind.replace('_', '-')} is {value!r}, and must be a number between 0 and 1, as in "
            f"{'0.05 for 5%' if kind == 'max_error' else '0.9 for 90%'}. No test can show 0 or 1 itself."
        )
    return Promise(kind, float(value))  # type: ignore[arg-type]


def _flagged(run: Run, promise: Promise, flag: str | Sequence[str] | None) -> tuple[int, ...]:
    """The positions of the classes to flag: the user's, or the run's own, or the rarer of two."""
    labels = run.labels
    if flag is not None:
        words = [flag] if isinstance(flag, str | int) else flag
        names = [name for word in words for name in _class_names(str(word), labels.classes)]
        return tuple(flagged_classes(labels, names, "--flag"))
    if promise.defers:
        return ()
    if own := run.config.get("fairness", {}).get("flag"):
        note(f"Flagging {listing(own)}, as the run's fairness.flag says. --flag names other classes.")
        return tuple(flagged_classes(labels, [str(name) for name in own]))
    if len(labels.classes) == 2 and not labels.multilabel:
        first_share, second_share = run.record["prior"]
        rarer = 0 if first_share < second_share else 1
        note(f"Flagging {labels.classes[rarer]!r}, the rarer class. --flag names the other.")
        return (rarer,)
    raise InputError(
        f"A promise of {promise.kind} needs the classes on which you would act. Add --flag CLASS,... "
        f"with some of: {listing(labels.classes, 30)}."
    )


def _class_names(word: str, classes: Sequence[str]) -> list[str]:
    """The names in `a,b`. A class's own name can hold commas, so the longest that fits is taken first."""
    known, parts, names = {name.casefold() for name in classes}, word.split(","), []
    while parts:
        joined = (",".join(parts[:end]).strip().casefold() for end in range(1, len(parts) + 1))
        length = max((end for end, name in enumerate(joined, start=1) if name in known), default=1)
        names.append(",".join(parts[:length]).strip())
        parts = parts[length:]
    return names


def _plot_beside(policy: Path) -> Path:
    """A free name for the plot, next to the policy's file."""
    endings = chain([""], (f"-{number}" for number in count(2)))
    names = (policy.with_name(f"{policy.stem}{ending}.png") for ending in endings)
    return next(path for path in names if path != policy and not path.exists())

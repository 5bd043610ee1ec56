"""`hlv.decide`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from hlv.core.errors import as_user_error


def decide(
    run: Path | str,
    *,
    flag: str | Sequence[str] | None = None,
    precision: float | None = None,
    recall: float | None = None,
    max_error: float | None = None,
    out: Path | str = "policy.json",
) -> dict[str, Any]:
    """Find the threshold that keeps one promise with 95% confidence, and write it as a policy.

    Give exactly one of `precision`, `recall` and `max_error`. If the run's test items cannot support the
    promise, an error names one that they do.

    Args:
        run: A run folder.
        flag: The class or classes on which you would act. By default, the run's `fairness.flag`, or else
            the rarer of two classes. `max_error` needs none.
        precision: At least this share of the flags are right.
        recall: At least this share of the items to flag are found.
        max_error: At most this share of the decisions are wrong; the other items are deferred to a person.
        out: The policy's file, which must not exist. A plot of the trade-off is written beside it.

    Returns:
        What the file holds: the `threshold`, the `promise`, and its `costs`, also for each of the `groups`.
        `hlv.predict` and `hlv.export` take it as `policy=`.

    Example:
        >>> policy = hlv.decide(run, max_error=0.9, out="lenient.json")
        >>> policy["promise"]
        {'kind': 'max_error', 'value': 0.9, 'confidence': 0.95}
    """
    from hlv.jobs.decide import decide as write_policy

    with as_user_error():
        return write_policy(run, flag=flag, precision=precision, recall=recall, max_error=max_error, out=out)

"""A policy as a file. It names its run, and cannot be edited without that showing."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hlv.analysis.policies.costs import Costs, CrowdCosts
from hlv.analysis.policies.rates import Rate
from hlv.analysis.policies.rules import Promise, Rule
from hlv.analysis.policies.thresholds import CONFIDENCE
from hlv.core.errors import InputError
from hlv.core.hashing import digest
from hlv.runs.folder import Run

FORMAT_VERSION = 1
COLUMN = "decision"


@dataclass(frozen=True)
class Policy:
    rule: Rule
    threshold: float
    document: Mapping[str, Any]  # as in the file

    @classmethod
    def of(
        cls,
        run: Run,
        rule: Rule,
        threshold: float,
        costs: Costs,
        crowd: CrowdCosts | None,
        summary: list[str],
        covers: list[str],
    ) -> "Policy":
        document = {
            "format_version": FORMAT_VERSION,
            "run": {"name": run_name(run), "fingerprint": _fingerprint(run)},
            "promise": {**asdict(rule.promise), "confidence": CONFIDENCE},
            "flag": [run.labels.classes[k] for k in rule.flag],
            "threshold": threshold,
            "summary": summary,
            "covers": covers,
            "costs": _plain(costs.overall),
            "groups": {name: _plain(rates) for name, rates in costs.groups.items()},
            "broken_in": costs.broken_in,
            "against_crowd": crowd
            and {
                "costs": _plain(crowd.overall),
                "groups": {name: _plain(r) for name, r in crowd.groups.items()},
            },
        }
        return cls(rule, threshold, {**document, "checksum": _checksum(document)})

    @classmethod
    def read(cls, source: Path | str | Mapping[str, Any], run: Run) -> "Policy":
        """Read a policy from its file, or from what the file holds. One made for another run is refused."""
        name = "The policy" if isinstance(source, Mapping) else str(source)
        again = f"Make it again with `hlv decide {run.folder}`."
        try:
            given = (
                source if isinstance(source, Mapping) else json.loads(Path(source).expanduser().read_bytes())
            )
            document = dict(given)
            if document["format_version"] > FORMAT_VERSION:
                raise InputError(f"{name} is from a newer release of hlv. Upgrade hlv to use it.")
            if document["checksum"] != _checksum({k: v for k, v in document.items() if k != "checksum"}):
                raise InputError(f"{name} was edited or damaged, so its promise may not hold. {again}")
        except OSError as error:
            raise InputError(
                f"Cannot read the policy {name}: {error.strerror}. `hlv decide` writes one."
            ) from None
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{name} is damaged, or is no policy ({type(error).__name__}: {error}). {again}"
            ) from None
        if document["run"]["fingerprint"] != _fingerprint(run):
            owner = document["run"]["name"]
            other = "an earlier training of this run" if owner == run_name(run) else f"the run {owner}"
            raise InputError(f"{name} was made for {other}, and promises nothing for {run.folder}. {again}")
        promise = Promise(document["promise"]["kind"], document["promise"]["value"])
        flag = tuple(run.labels.classes.index(flagged) for flagged in document["flag"])
        return cls(Rule(run.labels, promise, flag), document["threshold"], document)

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        return self.rule.decide(probabilities, self.threshold)


def run_name(run: Run) -> str:
    """A name for a run that stays the same when its folder moves, and tells nothing of where that is."""
    return f"{run.record['data']}/{run.name}"


def _fingerprint(run: Run) -> str:
    """A hash of a run's model and predictions, since training the same settings again can change them."""
    files = run.record.get("crc32", {})
    return digest(
        [run_name(run), {k: v for k, v in files.items() if k.startswith(("model/", "predictions/"))}]
    )


def _checksum(document: Mapping[str, Any]) -> str:
    """A hash of a policy, which survives tools that lay JSON out anew and write 1.0 as 1."""
    return digest(json.loads(json.dumps(document), parse_int=float))


def _plain(rates: Mapping[str, Rate]) -> dict[str, dict[str, Any]]:
    def plain(rate: Rate) -> dict[str, Any]:
        values = [round(value, 4) if rate.of else None for value in (rate.share, *rate.interval())]
        return {
            "count": rate.count,
            "of": rate.of,
            **dict(zip(("share", "low", "high"), values, strict=True)),
        }

    return {name: plain(rate) for name, rate in rates.items()}

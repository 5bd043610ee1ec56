"""Writing a run folder: the settings first, and last of all `run.json`, which marks it as whole."""

import platform
from collections.abc import Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from importlib import metadata
from pathlib import Path
from typing import Any

import yaml

from hlv.core.annotator_probes import AnnotatorProbes
from hlv.core.files import replacing, write_json, write_text
from hlv.core.hashing import hide_emails
from hlv.core.predictions import Predictions
from hlv.core.votes import IN, OUT, Corpus
from hlv.runs.folder import FORMAT_VERSION, checksum
from hlv.runs.identity import model_label, variant_id
from hlv.runs.kinds import Kind
from hlv.runs.origin import seen_from
from hlv.scores.summary import Scores

_CHECKED = ("config.yaml", "scores.json", "*.[ct]sv", "predictions/[!.]*", "model/**/[!.]*")
_LIBRARIES = ("hlv", "torch", "lightning", "transformers", "peft", "numpy", "scikit-learn")


def write_config(folder: Path, config: Mapping[str, Any], corpus: Corpus) -> None:
    """Written first, so that an unfinished folder can be recognised and named."""

    def masked(column: Any) -> Any:  # a wide table's columns are annotators' ids
        if isinstance(column, list):
            return [masked(one) for one in column]
        return hide_emails(column) if column and hide_emails(column) in corpus.annotators else column

    data = {key: masked(value) if key == "label" else value for key, value in config["data"].items()}
    text = yaml.safe_dump({**config, "data": data}, sort_keys=False, allow_unicode=True, width=1000)
    write_text(folder / "config.yaml", text)


def write_predictions(folder: Path, split: str, items: Predictions) -> None:
    for name, table in ((split, items), (f"{split}_votes", items.by_vote)):
        if table is not None:
            with replacing(folder / "predictions" / f"{name}.parquet") as partial:
                table.to_frame().to_parquet(partial, index=False)


def write_annotator_probes(folder: Path, probes: AnnotatorProbes) -> None:
    with replacing(folder / "predictions" / "test_people.parquet") as partial:
        probes.frame.to_parquet(partial, index=False)


def finish(
    folder: Path,
    config: Mapping[str, Any],
    corpus: Corpus,
    scores: Scores,
    kind: Kind,
    training: Mapping[str, Any],
) -> None:
    write_json(folder / "scores.json", scores)
    sizes = {
        name: {
            group: {"in": int((column == IN).sum()), "out": int((column == OUT).sum())}
            for group, column in zip(corpus.groups, split.membership.T, strict=True)
        }
        for name, split in corpus.splits.items()
    }
    record = {
        "format_version": FORMAT_VERSION,
        **asdict(corpus.labels),
        "seed": config["seed"],
        "variant": variant_id(config, corpus.hash),
        "method": config["method"]["name"],
        "kind": asdict(kind),
        "model": model_label(config),
        "data": corpus.name,
        "data_hash": corpus.hash,
        "synthetic": corpus.synthetic,
        "items": {name: len(split) for name, split in corpus.splits.items()},
        **({"folds": corpus.folds.count} if corpus.folds else {}),
        "text_columns": list(corpus.text_columns),
        "doubts": list(corpus.doubts),
        "group_sizes": sizes,
        "group_rule": corpus.group_rule,
        "dev_in_train": int(corpus.in_train("dev").sum()) if "dev" in corpus.splits else 0,
        "repeats_by_design": corpus.repeats_by_design,
        "prior": corpus.labels.by_class(corpus.train.distribution).mean(axis=0).tolist(),
        "versions": {library: metadata.version(library) for library in _LIBRARIES},
        "python": platform.python_version(),
        "finished": datetime.now(UTC).isoformat(),  # a file's own date does not survive a copy
        "started_in": seen_from(folder, Path.cwd()),  # which is where relative paths in its settings start
        **{"steps": None, "seconds": None, **training},
        "crc32": {
            path.relative_to(folder).as_posix(): checksum(path)
            for pattern in _CHECKED
            for path in sorted(folder.glob(pattern))
            if path.is_file()
        },
    }
    write_json(folder / "run.json", record)

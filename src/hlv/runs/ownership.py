"""Telling the files that hlv wrote in a run folder from those that a user has put there."""

from fnmatch import fnmatchcase
from pathlib import Path

from hlv.runs.folder import FAILURE, read_mapping
from hlv.runs.origin import SOURCE

# In these patterns, * also matches a slash.
_WITHOUT_A_CHECKSUM = (
    *("config.yaml", "scores.json", "run.json", FAILURE, "checkpoint/*", "*.partial-*", "*.DS_Store"),
    *("logs/version_*/metrics.csv", "logs/version_*/hparams.yaml"),
    *("report/report.html", "report/report.json", "report/report_files/*"),
    *(f"{SOURCE}/{name}" for name in ("originals.json", "method/*.yaml", "*.py", "*.pyc")),
)
_RESULTS = (  # for a run without a whole list of its files, such as an unfinished one
    *("model/*", "predictions/*.parquet", "dev_annotators.csv", "test_annotators.csv"),
    *("*_results.tsv", "*_test_soft.tsv", "*_test_pe.tsv"),  # LeWiDi's submissions
)


def users_files(folder: Path) -> list[str]:
    """The files at any depth that are no part of the run, as paths from its folder."""
    checksums = read_mapping(folder / "run.json").get("crc32")
    recorded = checksums if isinstance(checksums, dict) else {}
    lists_all = "config.yaml" in recorded  # the first release has checksums of its binary files only
    patterns = _WITHOUT_A_CHECKSUM if lists_all else (*_WITHOUT_A_CHECKSUM, *_RESULTS)
    files = [path for path in sorted(folder.rglob("*")) if path.is_symlink() or not path.is_dir()]
    names = [path.relative_to(folder).as_posix() for path in files]
    return [
        name for name in names if name not in recorded and not any(fnmatchcase(name, p) for p in patterns)
    ]

"""Driving hlv as a user does, on synthetic votes and a tiny model."""

import json
import subprocess
import sys
import time
from pathlib import Path

import tiny

from hlv import cli
from hlv.config import settings
from hlv.runs.folder import Run

ROOT = Path(__file__).parents[1]


class Project:
    def __init__(self, folder, model):
        self.folder, self.model, self.out = folder, model, folder / "runs"
        self.write(tiny.votes_frame())

    def write(self, votes):
        votes.to_csv(self.folder / "votes.csv", index=False)

    def arguments(self, *extra):
        base = {
            "data": "table",
            "data.path": self.folder / "votes.csv",
            "data.groups": "region",
            "data.annotator_groups": "team",
            "model.name": self.model,
            "epochs": 2,
            "lr": 0.01,
            "out": self.out,
            "logger": "none",
            "trainer.precision": "32-true",
        }
        given = {word.partition("=")[0] for word in extra}
        flags, words = [w for w in extra if w.startswith("-")], [w for w in extra if not w.startswith("-")]
        # KEY=DEFAULT leaves a setting to hlv.
        words = [word for word in words if not word.endswith("=DEFAULT")]
        return [*flags, *(f"{key}={value}" for key, value in base.items() if key not in given), *words]

    def train(self, *extra):
        return cli.main(["train", *self.arguments(*extra)])

    def job(self, *extra):
        from hlv.jobs.train.job import Job

        return Job.prepare(settings.compose(self.arguments(*extra)))

    def start(self, *extra, **options):
        command = [sys.executable, str(ROOT / "train.py"), *self.arguments(*extra)]
        return subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.PIPE, text=True, **options)

    def runs(self):
        return [Run.open(path.parent) for path in sorted(self.out.rglob("run.json"))]

    def wandb_runs(self):
        """What each offline run holds, read back from W&B's own files."""
        from wandb.proto.wandb_internal_pb2 import Record

        found = []
        for path in sorted(self.out.glob("wandb/offline-run-*/*.wandb")):
            run = {"history": [], "summary": {}, "exit": None, "folder": path.parent}
            for record in map(Record.FromString, _leveldb_records(path.read_bytes())):
                if record.HasField("run"):
                    run |= {"group": record.run.run_group, "type": record.run.job_type}
                    run |= {"tags": list(record.run.tags), "config": _values(record.run.config.update)}
                elif record.HasField("history"):
                    run["history"].append(_values(record.history.item))
                elif record.HasField("summary"):
                    run["summary"] |= _values(record.summary.update)
                elif record.HasField("exit"):
                    run["exit"] = record.exit.exit_code
            found.append(run)
        return found


def _values(items):
    return {item.key or item.nested_key[0]: json.loads(item.value_json) for item in items}


def _leveldb_records(raw):
    """After a 7-byte header, chunks of a checksum, a length and a kind, in blocks of 32 KiB."""
    position, pending = 7, b""
    while position + 7 <= len(raw):
        if (left := 32768 - position % 32768) < 7:
            position += left
            continue
        length, kind = int.from_bytes(raw[position + 4 : position + 6], "little"), raw[position + 6]
        pending += raw[position + 7 : position + 7 + length]
        position += 7 + length
        if kind in (1, 4):  # a whole record, or the last part of one
            yield pending
            pending = b""


def wait_until(condition, process, seconds=180):
    deadline = time.monotonic() + seconds
    while not condition():
        assert process.poll() is None, process.communicate()
        assert time.monotonic() < deadline
        time.sleep(0.01)

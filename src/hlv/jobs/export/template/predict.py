"""Label texts: `python predict.py IN.csv OUT.csv`, or `Model().predict(["a text"])`. See README.md."""

import argparse
import csv
import hashlib
import json
import os
import re
import sys
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from runtime import tables, turns

HERE = Path(__file__).resolve().parent


@contextmanager
def without_telemetry() -> Iterator[None]:
    """ONNX Runtime reports to its makers, unless this variable is set while it starts."""
    is_ours = "ORT_DISABLE_TELEMETRY" not in os.environ
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
    try:
        yield
    finally:
        if is_ours:
            os.environ.pop("ORT_DISABLE_TELEMETRY", None)


class Model:
    def __init__(self) -> None:
        self.settings = json.loads((HERE / "model.json").read_bytes())
        self.classes = self.settings["classes"]
        self.policy = json.loads((HERE / "policy.json").read_bytes()) if self.settings["policy"] else None
        if self.policy != self.settings["policy"]:
            raise ValueError("policy.json is not the policy that was exported with this model")
        with without_telemetry():
            self.members = [
                import_module(f"runtime.{member['kind']}").Member(HERE / member["folder"], member)
                for member in self.settings["members"]
            ]

    def tidy(self, text: str) -> str:
        """The text without outer spaces, and with line ends and accents as the training texts had them."""
        text = re.sub("\r\n?", "\n", text.strip(self.settings["blanks"]))
        return unicodedata.normalize("NFC", text.replace("\xa0", " "))

    def predict(
        self, texts: Sequence[str] | Sequence[tuple[str, ...]], answers: Mapping[str, Any] | None = None
    ) -> np.ndarray:
        """A row for each text, or tuple of texts, with a probability for each of `classes`.

        If the model needs machines' answers, `answers` has a list under each machine's name, with an entry
        for each text: a label, or a list with a probability for each class.
        """
        rows = [tuple(map(self.tidy, [row] if isinstance(row, str) else row)) for row in texts]
        fields = self.settings["fields"]
        if isinstance(texts, str) or any(fields and len(row) != fields for row in rows):
            raise ValueError(
                f"this model takes a list of {f'{fields}-tuples of ' if fields > 1 else ''}texts"
            )
        if not rows:
            return np.empty((0, len(self.classes)))
        machines = {}
        if self.settings["machines"]:
            machines = import_module("runtime.answers").as_arrays(answers or {}, len(rows), self.settings)
        places = {row: place for place, row in enumerate(dict.fromkeys(rows))}  # equal texts are read once
        each = [
            member(rows, machines) if own.get("machines") else member(list(places))[[*map(places.get, rows)]]
            for member, own in zip(self.members, self.settings["members"], strict=True)
        ]
        p = np.mean(each, axis=0)
        power = 1 / self.settings["temperature"]  # an ensemble's; its members hold their own
        total = p**power + (1 - p) ** power if self.settings["multilabel"] else (p**power).sum(1)[:, None]
        return p**power / total

    def decide(self, p: np.ndarray) -> list[str]:
        """The policy's decision on each row of probabilities."""
        if not self.policy:
            raise ValueError("this model was exported without a policy")
        multilabel, threshold = self.settings["multilabel"], self.policy["threshold"]
        if flag := [self.classes.index(name) for name in self.policy["flag"]]:
            score = p[:, flag].max(1) if multilabel else p[:, flag].sum(1)
            if self.policy["promise"]["kind"] != "max_error":
                return np.where(score >= threshold, "flag", "pass").tolist()
            sure, answers = np.maximum(score, 1 - score), np.where(score > 0.5, "flag", "pass").tolist()
        elif multilabel:
            sure = np.maximum(p, 1 - p).prod(1)
            answers = ["|".join(np.array(self.classes)[row > 0.5]) or "none" for row in p]
        else:
            sure, answers = p.max(1), [self.classes[k] for k in p.argmax(1)]
        return np.where(sure >= threshold, answers, "defer").tolist()


def label(model: Model, table: tables.Table, text: list[str] | None, id: str | None) -> dict[str, Any]:
    """The columns of the output, which are those of `hlv predict`. `text` and `id` may name the input's."""
    id_column, text_columns = tables.choose_columns(list(table), model.settings, text, id)
    count = len(next(iter(table.values())))
    fields = [[*map(model.tidy, turns.dialogues(table[column]))] for column in text_columns]
    texts = list(zip(*fields, strict=True)) or [("",)] * count
    if model.settings["fields"] and (blank := sum(not any(row) for row in texts)):
        tables.say(f"Warning: {blank:,} × blank text. Each is labelled as is.")
    if fields:
        fallbacks = [hashlib.sha256("\0".join(row).encode()).hexdigest()[:16] for row in texts]
    else:
        fallbacks = [str(row) for row in range(1, count + 1)]
    given = map(model.tidy, table[id_column]) if id_column else [""] * count
    answers = None
    if model.settings["machines"]:
        answers = import_module("runtime.answers").in_table(table, model.settings)
    p = model.predict(texts, answers)

    columns = {"id": [own or fallback for own, fallback in zip(given, fallbacks, strict=True)]}
    columns |= dict(zip(tables.field_columns(len(fields)), fields, strict=True))
    columns = {name: cells for name, cells in columns.items() if name not in model.classes}
    columns |= dict(zip(model.classes, p.T.tolist(), strict=True))
    return columns | ({"decision": model.decide(p)} if model.policy else {})


def main() -> None:
    parser = argparse.ArgumentParser(description="Label the texts of a CSV file in UTF-8.")
    parser.add_argument("input", type=Path, metavar="IN.csv")
    parser.add_argument("output", type=Path, metavar="OUT.csv", help="a new file, or earlier predictions")
    parser.add_argument("--text", nargs="+", metavar="COLUMN", help="default: as in training, or else text")
    parser.add_argument("--id", metavar="COLUMN", help="default: id, or else a hash of the text")
    args = parser.parse_args()
    try:
        model = Model()
    except Exception as error:  # each library has errors of its own
        parser.error(f"{HERE} is damaged, or its requirements are not installed: {error}")
    try:
        tables.check_destination(args.output, args.input, model.classes)
        columns = label(model, tables.read(args.input), args.text, args.id)
    except tables.Mistake as error:
        parser.error(str(error))
    except (OSError, UnicodeError, csv.Error) as error:
        parser.error(f"cannot read {args.input} as CSV in UTF-8: {error}")
    try:
        rows = tables.write(columns, args.output)
    except OSError as error:
        sys.exit(f"Error: cannot write {args.output}: {error.strerror}. It is as it was.")
    tables.say(f"Wrote {rows:,} predictions to {args.output}")


if __name__ == "__main__":
    main()

import json
import re
import shlex
from dataclasses import replace

import pytest

from hlv.config.settings import as_mapping, check
from hlv.core.errors import InputError
from hlv.reading.options import TableOptions
from hlv.reading.remarks import collecting, say
from hlv.reading.votes import read_vote_table
from hlv.reading.votes.remedies import read_with_remedies

ONE_SETTING = r"""(?:'data\.\w+=(?:[^']|'"'"')*'|data\.\w+=[^\s;]+)"""
SETTINGS = rf"{ONE_SETTING}(?: {ONE_SETTING})*"


@pytest.fixture(autouse=True)
def _every_offered_remedy_works(monkeypatch):
    """Whatever votes a test here reads, each remedy that is printed is pasted, as a shell would split it.

    It must load, and give the number of items that it promised.
    """

    def check_remedies(read, options, printed):
        for line in (line for line in printed.split("\n") if re.search(r"[Aa]dd '?data\.\w+=", line)):
            offer = re.search(rf"[Aa]dd ({SETTINGS})  \(([\d,]+) items?, [\d.]+ votes? each", line)
            assert offer, f"This remedy was not tried: {line}"
            given = as_mapping(shlex.split(offer[1]))["data"]
            pasted = check(TableOptions, given, "data")
            with collecting():
                table = read(replace(options, **{name: getattr(pasted, name) for name in given}))
            assert f"{len(set(table.item)):,}" == offer[2], line

    def checked(read, options):
        printed = []
        try:
            with collecting() as remarks:
                return read_with_remedies(read, options)
        except InputError as error:
            printed.append(str(error))
            raise
        finally:
            check_remedies(read, options, "\n".join([*printed, *map(str, remarks)]))
            for remark in remarks:
                say(remark)

    monkeypatch.setattr("hlv.reading.votes.read_with_remedies", checked)


@pytest.fixture
def save(tmp_path):
    """Write text or bytes as they are, and anything else as JSON."""

    def save(content, name="votes.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if not isinstance(content, str | bytes):
            lines = content if name.endswith(".jsonl") else [content]
            content = "".join(json.dumps(line) + "\n" for line in lines)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def read():
    return lambda source, **options: read_vote_table(source, TableOptions(**options))


@pytest.fixture
def votes(read):
    """A source's votes as sorted (text, annotator, classes joined by +)."""

    def votes(source, **options):
        table = source if hasattr(source, "choice") else read(source, **options)
        names, texts = table.labels.classes, table.items["text"].tolist()
        people = [""] * len(table.item) if table.annotator is None else table.annotator.fillna("").tolist()
        chosen = [
            "+".join(name for name, yes in zip(names, row, strict=True) if yes)
            if table.labels.multilabel
            else names[row[0]]
            for row in table.choice
        ]
        return sorted(zip((texts[item] for item in table.item), people, chosen, strict=True))

    return votes


@pytest.fixture
def paste(capsys):
    """Read a source, and then again with each suggestion in the message that has these words.

    A suggestion is a run of settings, split as a shell would.
    """

    def attempt(source, words):
        return read_vote_table(source, check(TableOptions, as_mapping(words).get("data", {}), "data"))

    def paste(source, said, *given, until="\0"):
        try:
            attempt(source, given)
            printed = capsys.readouterr().err
        except InputError as error:
            printed = str(error)
        found = re.search(
            rf"(?s){re.escape(said)}.*?(?=\n(Warning|Read |Columns not|Each table)|\Z)", printed
        )
        assert found, printed
        others = re.sub(r"To keep this reading.*", "", found[0].partition(until)[0])
        suggestions = re.findall(SETTINGS, others)
        return [attempt(source, [*given, *shlex.split(words)]) for words in suggestions]

    return paste

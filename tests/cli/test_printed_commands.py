"""The commands that hlv prints can be pasted, however awkward the names. The votes are synthetic."""

import html
import re
import shlex
import shutil
from pathlib import Path

import tiny

from hlv import cli
from hlv.jobs.auto import read_request

CLASSES = {"red": "rude, or worse", "green": 'so-called "fine"', "blue": "-1 it's off"}
FOLDER = Path("Anna's study")
VOTES, NEW, RUNS = (str(FOLDER / name) for name in ("the votes.csv", "new votes.csv", "my runs"))
# In backticks, or else to the end of a line, from its start or from a colon.
COMMAND = re.compile(r"`(hlv [^`\n]+)`|(?:^|: ) *(hlv [a-z]+ [^`\n]+)$", re.MULTILINE)
PLACEHOLDER = re.compile(r"\b[A-Z]{3,}\b|\.\.\.|…")  # the user has to fill these in


def write_votes():
    votes = tiny.votes_frame(180).drop(columns="split").replace({"label": CLASSES})
    votes["the judge's"] = votes.groupby("id")["label"].transform("last")
    FOLDER.mkdir()
    votes[: 4 * 120].to_csv(VOTES, index=False)
    votes[4 * 120 :].to_csv(NEW, index=False)


def commands_in(text):
    lines = (quoted or bare for quoted, bare in COMMAND.findall(text))
    found = (tuple(shlex.split(line)[1:]) for line in lines if not PLACEHOLDER.search(line))
    return [words for words in found if words[1:] and words[0] in cli.commands()]


def code_in(page):
    blocks = re.findall(r"(?s)<(?:code|pre)>(.*?)</(?:code|pre)>", page.read_text(encoding="utf-8"))
    return html.unescape("\n".join(blocks))


def test_printed_commands_run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_votes()
    machines = 'data.machines="the judge\'s"'
    data = "data=table", f"data.path={VOTES}", "data.groups=region", machines
    assert cli.main(["train", *data, "method=ngrams", "folds=2", f'out="{RUNS}"', "logger=none"]) == 0
    [run] = (str(path.parent) for path in Path(RUNS).rglob("run.json"))
    flags = f"--flag={CLASSES['red']}", f"--flag={CLASSES['blue']}"
    for words in [
        ("report", RUNS),
        ("decide", run, *flags, "--recall", "0.8", "--out", "Anna's policy.json"),
        ("vet", VOTES, machines),
        ("check", run, NEW, "--policy", "Anna's policy.json", "check.retrain=false"),
        ("review", run, "--out", "Anna's review"),
        ("runs", RUNS),
    ]:
        assert cli.main(words) == 0
    said = "\n".join([*capsys.readouterr(), *map(code_in, sorted(Path().rglob("*.html")))])
    printed = list(dict.fromkeys(commands_in(said)))
    assert {"review", "decide", "export", "train", "auto"} <= {words[0] for words in printed}

    failed = {}
    for command, *words in printed:
        # Several commands write to the same places, and none overwrites.
        Path("policy.json").unlink(missing_ok=True)
        for folder in ("review", "model"):
            shutil.rmtree(folder, ignore_errors=True)
        if command == "auto":  # it would need an encoder
            read_request(Path(words[0]), words[1:])
        elif cli.main([command, *words]) != 0:
            failed[shlex.join(["hlv", command, *words])] = capsys.readouterr().err.splitlines()[-1]
    assert not failed

"""The audit of a data set, for the terminal."""

import sys
from collections.abc import Iterable, Sequence
from itertools import compress

from rich import box
from rich.table import Table
from rich.text import Text

from hlv.analysis.audit import Audit
from hlv.core.console import messages, results
from hlv.core.errors import listing
from hlv.core.votes import Corpus, field_columns
from hlv.report.render.table import printable

_MOST_ROWS = 40
_MOST_ANNOTATORS = 12
_SHOWN_END = 120  # characters from each end of a long text
_SIDES = {"inside": "inside", "outside": "outside", "both": "on either side of"}


def print_audit(found: Audit) -> None:
    _overview(found)
    _splits(found)
    _classes(found)
    _groups(found)
    _annotators(found)
    if found["dropped"]:
        _table(
            "Left out", ["Reason", "Count"], [[reason, f"{n:,}"] for reason, n in found["dropped"].items()]
        )
    advice: dict[tuple[bool, str], list[str]] = {}
    for name, method in found["methods"].items():
        advice.setdefault((method["suits"], method["reason"]), []).append(name)
    rows = [[", ".join(names), "yes" if suits else "no", why] for (suits, why), names in advice.items()]
    _table("Methods", ["Method", "Suits", "Why"], rows, numbers=False)
    if remarks := found["doubts"] + found["cautions"]:
        _heading("Before you train")
        _lines(line for remark in remarks for line in f"- {remark}".split("\n"))


def show_items(corpus: Corpus) -> None:
    """Two training items as a model sees them, with their votes. On a terminal only: logs hold no text."""
    if not sys.stderr.isatty():
        return
    split, labels = corpus.train, corpus.labels
    messages.print("Two items, as a model will see them:", style="bold")
    for row in sorted({0, len(split) // 2}):
        names = corpus.text_columns or field_columns(corpus.field_count)
        lines = [("id", split.ids[row])]
        if corpus.has_texts:
            lines += zip(names, (field[row] for field in split.texts.fields), strict=True)
        counts = zip(labels.classes, labels.by_class(split.counts[row]), strict=True)
        lines.append(
            ("votes", ", ".join(f"{count} × {name}" for name, count in counts if count) or "no class")
        )
        for machine, answers in split.texts.machines.items():
            chosen = compress(labels.classes, labels.harden(answers[row, :-1]))
            lines.append((machine, "no usable answer" if answers[row, -1] else ", ".join(chosen)))
        for name, value in lines:
            text = " ".join(value.split())
            if len(text) > 2 * _SHOWN_END:
                text = f"{text[:_SHOWN_END]} … {text[-_SHOWN_END:]}"
            messages.print(printable(f"  {name}: {text}"))
        messages.print()


def _heading(title: str) -> None:
    results.print(f"\n{title}", style="bold")


def _lines(lines: Iterable[str]) -> None:
    for line in lines:
        results.print(printable(line), soft_wrap=True)


def _table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]], numbers: bool = True) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for position, name in enumerate(header):
        table.add_column(Text(name), justify="right" if position and numbers else "left", overflow="fold")
    for row in rows[:_MOST_ROWS]:
        table.add_row(*(Text(printable(cell)) for cell in row))
    _heading(title)
    results.print(table)
    if len(rows) > _MOST_ROWS:
        _lines([f"--json has the other {len(rows) - _MOST_ROWS:,}."])


def _overview(found: Audit) -> None:
    task = "multi-label" if found["multilabel"] else "ordered" if found["ordered"] else "multiclass"
    people = f"{found['annotators']:,} annotators" if found["annotators"] else "no annotator ids"
    alpha = f"undefined, as {found['alpha_undefined_because']}"
    if found["alpha"] is not None:
        alpha = f"{found['alpha']:.4f} ({found['alpha_kind']}; 1 is full agreement, 0 is chance)"
    spread = "{mean:.1f} ± {sd:.1f}, from {min:,} to {max:,}".format_map
    kind = " (synthetic data)" if found["synthetic"] else ""
    results.print(f"Audit of {found['data']}{kind}", style="bold")
    _lines(
        [
            f"{found['items']:,} items, {found['votes']:,} votes, {people}, "
            f"{len(found['classes'])} classes ({task})",
            f"Krippendorff's alpha: {alpha}",
            f"Items with disagreement: {found['items_with_disagreement'] / found['items']:.1%}",
            f"Votes per item: {spread(found['votes_per_item'])}",
            f"Words per item: {spread(found['words'])}" if found["fields"] else "No texts",
        ]
    )
    if found["machines"]:
        _lines(
            [f"Machines: {listing(found['machines'])}; {found['items_without_votes']:,} items have no vote"]
        )
    if found["annotators"]:
        missing = found["annotators_missing_from_a_split"]
        _lines([f"Annotators missing from some split: {missing:,} ({missing / found['annotators']:.1%})"])


def _splits(found: Audit) -> None:
    splits = found["splits"]
    keys = ["items", "votes", "tied_items"]
    if found["annotators"]:
        keys += ["annotators", "annotators_not_in_train"]
    rows = [[key.replace("_", " "), *(f"{split[key]:,}" for split in splits.values())] for key in keys]
    if "train" in splits:
        shared = (f"{found['shared_texts'][f'train/{name}']:,}" for name in ("dev", "test"))
        rows.append(["texts also in train", "", *shared])
    _table("Splits", ["", *splits], rows)


def _classes(found: Audit) -> None:
    splits, alphas = found["splits"], found["alpha_by_class"]
    rows = []
    for name in found["classes"]:
        shares = [
            f"{s['class_votes'][name]:,} ({s['class_votes'][name] / s['votes']:.1%})" for s in splits.values()
        ]
        alpha = [] if not alphas else ["undefined" if alphas[name] is None else f"{alphas[name]:.3f}"]
        rows.append([name, *shares, *alpha])
    _table("Votes for each class", ["Class", *splits, *(["alpha"] if alphas else [])], rows)


def _groups(found: Audit) -> None:
    splits, sides = found["splits"], ("in_group", "out_of_group", "unknown_group")
    rows = [
        [name, *(" / ".join(f"{split[side][name]:,}" for side in sides) for split in splits.values())]
        for name in splits["test"]["in_group"]
    ]
    if rows:
        _table("Items in each group: in / out / unknown", ["Group", *splits], rows)
    empty: dict[tuple[str, str], list[str]] = {}
    for cell in found["unsupported_cells"]:
        empty.setdefault((cell["class"], cell["side"]), []).append(cell["group"])
    lines = [
        f"No test vote for {name!r} {_SIDES[side]}: {listing(groups)}"
        for (name, side), groups in empty.items()
    ]
    _lines(lines[:_MOST_ROWS])


def _annotators(found: Audit) -> None:
    scored = [(name, a["votes"], a["agreement"]) for name, a in found["by_annotator"].items()]
    scored = [row for row in scored if row[2] is not None]
    title = "Each annotator's agreement with the other votes on their items"
    if len(scored) > _MOST_ANNOTATORS:  # a handful of votes would crowd the list with chance results
        enough = sorted(votes for _, votes, _ in scored)[len(scored) // 2]
        title = (
            f"Lowest agreement with others, among annotators with {enough:,} votes or more (--json has all)"
        )
        scored = [row for row in scored if row[1] >= enough]
    lowest = sorted(scored, key=lambda row: row[2])[:_MOST_ANNOTATORS]
    if lowest:
        _table(title, ["Annotator", "Votes", "Agreement"], [[n, f"{v:,}", f"{a:.1%}"] for n, v, a in lowest])
    _lines(
        f"Annotators by {trait}: {listing(f'{value} ({n:,})' for value, n in groups.items()) or 'unknown'}"
        for trait, groups in found["annotator_groups"].items()
    )

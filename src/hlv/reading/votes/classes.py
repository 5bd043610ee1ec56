"""From labels as a file spells them to classes."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from hlv.core.errors import InputError, listing, suggest
from hlv.core.labels import LabelSpace
from hlv.reading import limits
from hlv.reading.cells import as_text, key, label, number, quoted, usual_spellings, without_padding
from hlv.reading.contents import words
from hlv.reading.options import TableOptions
from hlv.reading.remarks import Unclear, doubt, note, remedy, warn
from hlv.reading.tables import CellTable, shown
from hlv.reading.votes.class_checks import check_classes, mapping, refuse_non_votes, refuse_open_ended
from hlv.reading.votes.lists import labels_in
from hlv.reading.votes.roles import ColumnRoles

Answer = list[str] | None
"""The labels of one vote. None is no vote."""


def classify(
    table: CellTable,
    votes: pd.DataFrame,
    roles: ColumnRoles,
    options: TableOptions,
    is_strict: bool,
    of_machines: list[str],
) -> tuple[LabelSpace, pd.DataFrame, np.ndarray, Counter[str]]:
    """The labels, the votes that count with their `answer`, each answer's choices, and what is left out.

    Unless `is_strict`, a label outside `data.classes` is left out, and is no error. `of_machines` are the
    labels that `data.label_map` may name although no person used them.
    """
    column = f"{shown(roles.label, 3)} of {table.name}"
    if roles.label and options.classes is None and not options.label_map:
        options = replace(options, classes=table.attrs.get("class_names", {}).get(roles.label[0]))
    codes, distinct = pd.factorize(votes["cell"])
    cells, uses = distinct.tolist(), np.bincount(codes, minlength=len(distinct))
    known = {key(as_text(name)) for name in [*(options.classes or []), *(options.label_map or {})]}
    cells = without_padding(cells, known)
    raw = [[*filter(None, names)] for names in labels_in(cells, known, roles.multilabel, table.name)]
    refuse_non_votes(table, roles, options, raw, uses)
    rename = _renaming(options, [name for names in [*raw, roles.classes, of_machines] for name in names])
    blank = rename.get("blank")
    answers = [_mapped(names, rename) if cell else blank for cell, names in zip(cells, raw, strict=True)]

    foreign = Counter[str]()
    for code, answer in enumerate([] if is_strict else answers):
        if unknown := [name for name in answer or () if key(name) not in known]:
            foreign[unknown[0]] += int(uses[code])
            answers[code] = None
    if foreign:
        warn(f"Left out {foreign.total():,} × vote for a class that the model lacks: {listing(foreign, 6)}.")

    def where(code: int) -> str:
        return table.where(votes["row"].iloc[np.argmax(codes == code)])

    several = [code for code, names in enumerate(raw) if len(set(map(key, names))) > 1]
    if several and roles.multilabel is False:
        size = len(raw[several[0]])
        raise Unclear(
            f"{where(several[0])} marks {size} classes.", remedy(multilabel=True), otherwise="Keep one."
        )
    multilabel = bool(roles.multilabel or several or any(len(new or ()) > 1 for new in rename.values()))
    counts = np.array([answer is not None and (multilabel or len(answer) > 0) for answer in answers], bool)
    is_blank = np.array([not names for names in raw], bool)
    blanks, unmapped = (int(uses[~counts & rows].sum()) for rows in (is_blank, ~is_blank))
    if multilabel and "" in cells and "blank" not in rename:
        warn(
            "A blank label is no vote.", mapping(options, "if it means 'none of the classes'", {"blank": []})
        )
    empty = uses[cells.index("[]")] if "[]" in cells and not roles.classes else 0
    if multilabel and empty and "empty" not in rename:
        told = mapping(options, "if it means 'not labelled'", {"empty": None})
        say = doubt if empty > len(votes) / 4 or len(table.parts) > 1 else note
        say(f"{empty:,} × [] is a vote for none of the classes.", told)

    spelt = [(name, int(n)) for answer, n in zip(answers, uses, strict=True) for name in answer or ()]
    spelt += [(name, 0) for name in _mapped(roles.classes, rename) or () if roles.classes]
    if options.classes is None:
        others = [
            c
            for c in roles.free(table)
            if roles.annotator and options.label is None and 1 < len(words(table, c)) <= 20
        ]
        refuse_open_ended(sorted({key(name) for name, _ in spelt}), column, int(uses[counts].sum()), others)
    classes = _classes(spelt, options, column, multilabel)
    position = {key(name): k for k, name in enumerate(classes)}
    labels = LabelSpace(tuple(classes), multilabel, bool(options.ordered))
    limits.check(len(votes) * labels.shape[0], limits.CELLS, "votes times classes", column)
    choices = np.zeros((len(answers), labels.shape[0]), np.int16)
    for code, name in ((code, name) for code, answer in enumerate(answers) for name in answer or ()):
        if (k := position.get(key(name))) is None:
            strangers = {other: None for other, _ in spelt if key(other) not in position}
            raise Unclear(
                f"{where(code)}: the label {quoted(name)} is not in data.classes. {suggest(name, classes)}",
                mapping(options, "to leave such votes out", strangers),
            )
        choices[code, k if multilabel else 0] = 1 if multilabel else k
    choices, answer_of_cell = np.unique(choices, axis=0, return_inverse=True)
    dropped = Counter(
        {"blank label": blanks, "label that data.label_map leaves out": unmapped - foreign.total()}
    )
    dropped["vote for a class that the model lacks"] = foreign.total()
    return labels, votes.assign(answer=answer_of_cell[codes])[counts[codes]], choices, dropped


def _renaming(options: TableOptions, labels: list[str]) -> dict[str, Answer]:
    """`blank` and `empty` stand for a blank cell and for `[]`."""
    rename: dict[str, Answer] = {}
    present = {key(name): name for name in labels}
    for raw, new in (options.label_map or {}).items():
        if (name := key(as_text(raw))) not in (*present, "blank", "empty"):
            warn(f"data.label_map names {quoted(raw)}, which is no label here. {suggest(name, present)}")
        name = f" {name}" if name in present else name  # so that a real label `blank` is only itself
        rename[name] = None if new is None else [*map(as_text, new if isinstance(new, list) else [new])]
    if options.multilabel is False and any(len(new or ()) > 1 for new in rename.values()):
        raise Unclear("data.label_map gives one label several classes.", remedy(multilabel=True))
    return rename


def _mapped(names: list[str], rename: dict[str, Answer]) -> Answer:
    new = [rename.get(f" {key(name)}", [name]) for name in names] or [rename.get("empty", [])]
    return None if all(some is None for some in new) else [name for some in new for name in some or ()]


def _classes(spelt: list[tuple[str, int]], options: TableOptions, column: str, multilabel: bool) -> list[str]:
    found = sorted(usual_spellings(spelt).values(), key=str.casefold)
    has_words = any(math.isnan(number(name)) for name in found)
    if options.classes is not None:
        classes = [label(as_text(name)) for name in options.classes]
        if len(set(map(key, classes))) < len(classes):
            raise InputError(f"data.classes names a class twice: {listing(classes)}. Name each once.")
    else:
        classes, votes = found if has_words else sorted(found, key=number), Counter[str]()
        for name, count in spelt:
            votes[key(name)] += count
        check_classes({name: votes[key(name)] for name in classes}, options)
        if options.ordered and has_words:
            raise InputError(f"data.ordered needs the order of {listing(classes)}. Give it in data.classes.")
    if merged := sorted({label(name) for name, _ in spelt} - set(found)):
        note(f"Labels that differ only in letter case are one class: {listing(merged, 6)}.")
    limits.check(len(classes), limits.CLASSES, "classes", column, "Merge some with data.label_map.")
    if options.ordered and multilabel:
        raise InputError("Multi-label classes have no order. Leave data.ordered out.")
    if len(classes) < 2 - multilabel:
        has = f"only the label {quoted(classes[0])}" if classes else "no labels"
        raise InputError(f"{column} has {has}, and a task needs two classes. Check data.label.")
    return classes

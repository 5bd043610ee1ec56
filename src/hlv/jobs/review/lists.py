"""From a run and its data to the lists of `hlv review`."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from hlv.analysis.fairness.gaps import findings_among
from hlv.analysis.fairness.questions import ERROR
from hlv.analysis.review.findings import gaps_of, items_behind
from hlv.analysis.review.lists import MISLEADING, Review
from hlv.analysis.review.slices import Slice, searchable
from hlv.analysis.review.traits import shared_traits
from hlv.config.new_groups import grouped_as
from hlv.config.run_data import read_again, stored_settings
from hlv.core.console import note, warn
from hlv.core.errors import InputError
from hlv.core.files import check_unused, new_folder, refuse_run_folder
from hlv.core.votes import Corpus
from hlv.jobs.review.gathering import OutOfSample, out_of_sample, unvoted_texts, warn_of_training_items
from hlv.jobs.review.label_studio import write_project
from hlv.jobs.review.slices import encoder_for, search
from hlv.reading.frames import as_dataframe
from hlv.reading.output import write_table
from hlv.report.prose import failures
from hlv.report.prose import review as prose
from hlv.report.prose.failures import Finding
from hlv.report.prose.gap import distinct, sentence
from hlv.report.render.terminal import say
from hlv.runs.folder import Run
from hlv.runs.one_run import open_run
from hlv.scores.decisions import flagged_classes


def review(
    folder: Path | str,
    words: Sequence[str] = (),
    *,
    votes: pd.DataFrame | None = None,
    texts: pd.DataFrame | Path | str | Sequence[str] | None = None,
    out: Path | str = "review",
    text: str | Sequence[str] | None = None,
    id: str | None = None,
) -> dict[str, pd.DataFrame]:
    """Write the lists into a new folder, and return them by name. `text` and `id` name columns of `texts`."""
    run, out, texts = open_run(folder), Path(out).expanduser(), as_dataframe(texts)
    refuse_run_folder(out)
    check_unused(out, "review", folder=True)
    if (text or id) and texts is None:
        raise InputError("--text and --id name columns of a file of new texts. Give the file with --texts.")
    run_settings = stored_settings(run, words)
    flagged = None if run_settings.flag is None else flagged_classes(run.labels, run_settings.flag)
    corpus = read_again(run, run_settings, votes).corpus
    covered = out_of_sample(run, corpus)
    warn_of_training_items(covered, corpus)
    unvoted, unvoted_pred = unvoted_texts(run, corpus, texts, text, id)
    ids_and_texts = pd.concat(
        [pd.DataFrame({"id": covered.ids, **covered.texts.columns()}), unvoted], ignore_index=True
    )

    encoder = encoder_for(run, len(covered)) if corpus.has_texts and searchable(covered.errors) else None
    slices = search(covered, encoder, run.config.get("trainer")) if corpus.has_texts else []
    about_groups, failing_groups = _about_groups(run, corpus, covered, flagged)
    failing = np.concatenate([failing_groups, *(one.rows for one in slices)])
    # Where the model is shown to fail, it is no witness against the votes or the annotators.
    model_fails = np.isin(np.arange(len(ids_and_texts)), failing) if len(failing) else None
    pred = np.concatenate([covered.errors.pred, unvoted_pred])
    found = Review(corpus.labels, covered.votes, pred, len(corpus.annotators), model_fails)

    behind = [*(_as_finding(one, covered) for one in slices), *about_groups]
    listed = found.items()
    clearest = covered.errors.clearest(listed.index[listed["kind"] == MISLEADING])
    tables = {
        "items": prose.item_table(found, ids_and_texts),
        "annotators": _annotator_table(found, corpus, flagged),
        "next": prose.next_table(found, ids_and_texts),
        "errors": failures.error_table(found, ids_and_texts, covered.errors, clearest),
        "slices": failures.slice_table(slices, covered.errors),
        "findings": failures.finding_table(found, ids_and_texts, covered.errors, behind),
    }
    with new_folder(out, "review") as draft:
        for name, table in tables.items():
            write_table(table, draft / f"{name}.csv", "utf-8-sig")  # Excel needs the mark to read UTF-8
        write_project(draft, tables["next"], corpus.labels)
    headline, *first = failures.first_screen(tables["slices"], covered.errors, corpus.has_texts, encoder)
    say(headline, "bold")
    for line in first:
        say(line, indent=2)
    return tables


def _about_groups(
    run: Run, corpus: Corpus, covered: OutOfSample, flagged: list[int] | None
) -> tuple[list[Finding], np.ndarray]:
    """The report's findings, and the positions of the items in groups where avoidable error is higher."""
    items = grouped_as(run.predictions(), corpus)
    items = items if run.record.get("repeats_by_design") else items.unseen()
    if not items.ids:
        return [], np.zeros(0, np.int64)
    test_ids = corpus.splits["test"].ids
    # Findings are about test items. Among the covered items, those come after any from dev.
    row = pd.Index(test_ids).get_indexer(items.ids) + len(covered) - len(test_ids)
    gaps = distinct(findings_among(gaps_of(items, flagged)), items)
    listed = [
        Finding(sentence(gap, items), gap.question.kind, gap.question.group, row[behind])
        for gap in gaps
        if len(behind := items_behind(gap, items))
    ]
    at_fault = [gap.question for gap in gaps if gap.question.kind == ERROR and gap.worse_inside]
    return listed, np.concatenate([row[:0], *(row[question.rows[question.inside]] for question in at_fault)])


def _as_finding(found: Slice, covered: OutOfSample) -> Finding:
    rows = found.rows[np.argsort(-covered.errors.clearness[found.rows], kind="stable")]
    return Finding(failures.slice_sentence(found, covered.errors), "slice", failures.slice_name(found), rows)


def _annotator_table(found: Review, corpus: Corpus, flagged: list[int] | None) -> pd.DataFrame:
    severity, shared = found.severity(flagged), []
    if found.annotators:
        note(prose.strictness_note(corpus.labels, severity, bool(flagged)))
        shared = shared_traits(found.annotators, corpus.traits)
    for one in shared:
        warn(prose.trait_warning(one))
    return prose.annotator_table(found, corpus.annotators, severity, shared)

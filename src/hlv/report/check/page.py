"""A check in the terminal, and as a page that also has its tables."""

from importlib import metadata
from pathlib import Path

import jinja2

from hlv.analysis.check.outcome import Checked
from hlv.analysis.check.promise import BROKEN, HOLDS
from hlv.analysis.fairness.gaps import findings_among
from hlv.analysis.policies.stored import run_name
from hlv.core.console import results
from hlv.core.files import write_text
from hlv.report.check import prose
from hlv.report.check.headline import headline, warnings
from hlv.report.prose import gap
from hlv.report.prose.policy import percent, promised
from hlv.report.prose.wording import count, p_value
from hlv.report.render.table import Cell, TextTable
from hlv.report.render.terminal import say, show_command
from hlv.report.section import Section

GENERATOR = '<meta name="generator" content="hlv check">'
"""By this a later check knows the page that it may replace."""
_TONES = {BROKEN: "worse", HOLDS: "better"}


def show(found: Checked) -> None:
    results.print()
    say(_kicker(found), "dim")
    for warning in warnings(found):
        say(f"Warning: {warning}", "yellow")
    say(headline(found), "bold")
    results.print()
    for answer in _answers(found):
        say(answer.title, "bold")
        for sentence in answer.sentences:
            say(sentence, indent=2)
        for command in answer.commands:
            show_command(command)
    results.print()


def write_page(found: Checked, path: Path) -> None:
    report = Path(__file__).parents[1]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader([report / "check", report / "render" / "templates"]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
    )
    page = environment.get_template("check.html").render(
        generator=GENERATOR,
        kicker=_kicker(found),
        headline=headline(found),
        warnings=warnings(found),
        answers=_answers(found),
        tables=_tables(found),
        version=metadata.version("hlv"),
    )
    write_text(path, page)


def _kicker(found: Checked) -> str:
    return f"{run_name(found.run)}: {count(found.counts.new, 'new text')}, {found.counts.voted:,} with votes"


def _answers(found: Checked) -> list[Section]:
    if not found.counts.new:
        return []
    answers = [
        ("Have the texts changed?", prose.about_drift(found), []),
        ("Is the model still good?", prose.about_quality(found), []),
        ("Who is harmed?", prose.about_groups(found) + prose.about_slices(found), []),
        ("Does the policy keep its promise?", prose.about_promise(found), []),
        (
            "What share is in each class?",
            prose.about_shares(found),
            [found.sample.command] if found.sample else [],
        ),
        ("Would retraining help?", prose.about_retraining(found), found.retraining_commands),
    ]
    return [Section(None, None, question, said, commands) for question, said, commands in answers if said]


def _tables(found: Checked) -> dict[str, TextTable]:
    tables = {
        "The share of each class": _shares(found),
        "The promise in each group": _promise(found),
        "Findings about groups": _findings(found),
        "Words that changed": _words(found),
    }
    return {title: table for title, table in tables.items() if table and table.rows}


def _shares(found: Checked) -> TextTable | None:
    if not found.shares:
        return None
    rows = [
        [
            Cell(name),
            Cell(f"{share.estimate:.1%}", f"{share.low:.1%} to {share.high:.1%}", "strong"),
            Cell(f"{share.naive:.1%}"),
            Cell(f"{prior:.1%}"),
        ]
        for (name, share), prior in zip(found.shares.items(), found.run.record["prior"], strict=True)
    ]
    caption = (
        "Shares of the votes that the texts would get. The estimate is the model's mean prediction on all "
        "the new texts, corrected by the votes on some of them, with a 95% interval."
    )
    return TextTable(["Class", "Estimate", "By the model alone", "In training"], rows, caption)


def _promise(found: Checked) -> TextTable | None:
    if not (found.policy and found.promise and found.promise.groups):
        return None
    promise, rows = found.policy.rule.promise, []
    for name, kept in found.promise.groups.items():
        rate, low, high = map(percent, kept.as_promised(promise))
        verdict = Cell(kept.verdict, tone=_TONES.get(kept.verdict, "quiet"))
        rows.append([Cell(name), Cell(f"{kept.mistakes.of:,}"), Cell(rate, f"{low} to {high}"), verdict])
    caption = f"The policy promised {promised(promise)}. The 95% intervals allow for the number of groups."
    return TextTable(
        ["Group", "Items", "Error" if promise.defers else promise.kind.title(), "Verdict"], rows, caption
    )


def _findings(found: Checked) -> TextTable | None:
    if (items := found.voted) is None:
        return None
    gaps = gap.distinct(findings_among(found.gaps), items)
    rows = [
        [
            Cell(one.question.group),
            Cell(gap.topic(one.question, items)),
            Cell(f"{one.inside:z.3f}"),
            Cell(f"{one.outside:z.3f}"),
            Cell(p_value(one.test.p)),
        ]
        for one in gaps
    ]
    caption = "A report's tests, on the new votes. Each p allows for the other tests of its kind."
    return TextTable(["Group", "Measure", "Inside", "Outside", "p"], rows, caption, names=2)


def _words(found: Checked) -> TextTable | None:
    if not (found.drift and found.drift.found):
        return None
    changes = [*found.drift.new_words, *found.drift.rarer_words]
    rows = [[Cell(one.word), Cell(f"{one.before:.1%}"), Cell(f"{one.now:.1%}")] for one in changes]
    caption = (
        f"The share of texts with each word, among {found.drift.old:,} from training and {found.drift.new:,} "
        "new ones. Each change is significant, allowing for the number of words."
    )
    return TextTable(["Word", "In training", "Now"], rows, caption)

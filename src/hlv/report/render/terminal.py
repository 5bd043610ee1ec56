"""The report's first screen in the terminal."""

import textwrap

from hlv.analysis.results import Results
from hlv.core.console import results
from hlv.report.prose.summary import Summary
from hlv.report.prose.wording import count, data_name
from hlv.report.render.table import printable
from hlv.report.render.tables import ranking
from hlv.report.section import Section

_LIMITS = 3


def say(text: str, style: str = "", indent: int = 0) -> None:
    """Print a wrapped paragraph."""
    margin = " " * indent
    hanging = margin + ("  " if text.startswith("- ") else "")
    lines = textwrap.wrap(
        printable(text), min(results.width, 110), initial_indent=margin, subsequent_indent=hanging
    )
    results.print("\n".join(lines), style=style)


def show_command(line: str) -> None:
    """Print a command without breaking it across lines, so that it can be pasted."""
    results.print(f"    {printable(line)}", style="cyan", soft_wrap=True)


def show_section(section: Section) -> None:
    if section.appendix or not (section.sentences or section.overview):
        return
    say(section.title, "bold")
    for sentence in section.sentences:
        say(sentence, indent=2)
    if section.overview:
        results.print()
        results.print(section.overview.terminal())
    for command in section.commands:
        show_command(command)
    results.print()


def show(result: Results, summary: Summary) -> None:
    runs = count(sum(len(row.variant.runs) for row in result.rows), "run")
    results.print()
    say(f"{data_name(result)}: {runs}, {count(len(result.study.items.ids), 'test item')}", "dim")
    for warning in summary.warnings:
        first, *remedies = warning.split("\n")
        say(f"Warning: {first}", "yellow")
        for remedy in remedies:
            show_command(remedy.strip())
    say(summary.headline, "bold")
    results.print()
    results.print(ranking(result, summary.choice, details=False).terminal())
    results.print()
    say("What to use", "bold")
    say(" ".join(summary.method), indent=2)
    if summary.choice.picked:
        show_command(str(summary.choice.folder))
    say("How good it is", "bold")
    say(" ".join(summary.quality), indent=2)
    for title, sentences in ("Who is harmed", summary.fairness), ("Who votes", summary.people):
        if sentences:
            say(title, "bold")
        for sentence in sentences:
            say(f"- {sentence}", indent=2)
    say("What to do next", "bold")
    for step in summary.next:
        say(step.purpose, indent=2)
        if step.command:
            show_command(step.command)
    if particular := summary.limits[:-1]:
        say("Bear in mind", "bold")
        more = ["The page has more such points."] if len(particular) > _LIMITS else []
        say(" ".join(particular[:_LIMITS] + more), "dim", 2)
    results.print()

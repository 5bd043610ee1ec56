"""The parts of a report that are about machine annotators. Runs without machines give none."""

from collections.abc import Sequence
from dataclasses import replace

from hlv.analysis.machines.comparing import taught_against_untaught, with_against_without
from hlv.analysis.machines.vetting import VetSettings, Vetting, vet_study
from hlv.analysis.results import Results
from hlv.report.machines import document, share_prose, tables, verdict_prose
from hlv.report.prose.wording import data_name
from hlv.report.section import Section


def machine_sections(studies: Sequence[tuple[Results, VetSettings]], leads: bool = False) -> list[Section]:
    """With `leads` they are the whole first screen. Otherwise the terminal has only the verdict on each."""
    found = [result for result, _ in studies]
    vettings = [vetting for study in studies if (vetting := vet_study(*study))]
    sections, summaries = [], []
    for vetting in vettings:
        questions = _questions(vetting)
        summaries.append(document.summary_entry(vetting, questions))
        where = f" On {data_name(vetting.result)}" if len(found) > 1 else ""
        for position, section in enumerate(questions):
            appendix = position > 0 and not leads
            sections.append(replace(section, title=section.title + where, leads=leads, appendix=appendix))
    if vettings:
        entries = [document.machine_entry(one, vetting) for vetting in vettings for one in vetting.machines]
        sections.append(Section("machines", entries, "Machines"))
        sections.append(Section("vetting", summaries, "Vetting"))
    return sections + _help_in_training(found)


def _questions(vetting: Vetting) -> list[Section]:
    steps, commands = share_prose.next_steps(vetting)
    return [
        Section(
            None,
            None,
            "May a machine replace an annotator?",
            verdict_prose.may_it_replace(vetting),
            overview=tables.verdicts(vetting),
        ),
        Section(
            None,
            None,
            f"For whom does {vetting.best.name} fail?",
            verdict_prose.where_it_fails(vetting),
            tables=[tables.leans(vetting)],
        ),
        Section(
            None,
            None,
            "What is the true share of each class?",
            share_prose.true_shares(vetting),
            overview=tables.shares(vetting),
            tables=tables.group_shares(vetting),
        ),
        Section(None, None, "What should I buy next?", share_prose.what_to_buy(vetting)),
        Section(None, None, "Which items may the machine keep?", steps, commands),
    ]


def _help_in_training(found: Sequence[Results]) -> list[Section]:
    entries, sentences = [], []
    for result in found:
        needing, taught = with_against_without(result), taught_against_untaught(result)
        where = f"On {data_name(result)}: " if len(found) > 1 else ""
        if needing:
            sentences.append(where + verdict_prose.with_and_without(needing, result))
        if taught:
            sentences.append(where + verdict_prose.teaching(taught, result))
        if needing or taught:
            entries.append(
                {
                    "data": result.study.name,
                    "at_prediction": needing and document.difference_entry(needing, result),
                    "teaching": taught and document.difference_entry(taught, result),
                }
            )
    return [Section("machine_help", entries, "Do the machines help a model?", sentences)] if entries else []

"""An export's model card, in Markdown."""

from collections.abc import Mapping, Sequence
from typing import Any

import yaml

from hlv.analysis.policies.stored import run_name
from hlv.core.predictions import Predictions
from hlv.core.votes import field_columns
from hlv.report.prose import card as prose
from hlv.report.prose.summary import Summary
from hlv.report.prose.wording import heading, joined, number, scale, title
from hlv.report.render.policy import costs_table
from hlv.report.render.table import Cell, TextTable, markdown_text
from hlv.runs.folder import Run
from hlv.scores.summary import MEANINGS

_SCORES = (
    "brier",
    "avoidable_error",
    "ranked_probability",
    "cross_entropy",
    "micro_f1",
    "macro_f1",
    "soft_micro_f1",
)
_USE = """```sh
pip install -r requirements.txt
python predict.py IN.csv OUT.csv
```

`IN.csv` is in UTF-8, with {columns} and, if you like, `id`. `--text` and `--id` name other columns.
`OUT.csv` adds a probability for each class{decision}. In Python, with this folder on the path:

```python
from predict import Model

model = Model()
probabilities = model.predict({example})  # a column for each of model.classes
{decide}```"""

Parts = Sequence[Mapping[str, Any]]  # the settings of an export's members, and of their parts


def model_card(
    run: Run,
    settings: Mapping[str, Any],
    parts: Parts,
    summary: Summary,
    items: Predictions,
    checks: list[str],
) -> str:
    """`settings` is the export's model.json."""
    members, policy = settings["members"], settings["policy"]
    warnings = [warning.partition("\n")[0] for warning in summary.warnings]  # without their remedies
    sections = {
        "Verdict": [_paragraph(prose.verdict(summary))],
        "Use": [_use(settings), _paragraph(prose.bases(members))],
        "Data": [_paragraph(prose.data(run))],
        "Scores": [_scores(run).markdown()],
        "Findings": [
            _list(warnings),
            _paragraph([*summary.quality, summary.worth]),
            _list(summary.fairness),
        ],
        "Whose views it follows": [_paragraph(prose.whose_views(run, items))],
        "Policy": policy
        and [_paragraph(policy["summary"]), costs_table(policy).markdown(), _paragraph(policy["covers"])],
        "Limits": [_list([*summary.limits, prose.training_words(parts)])],
        "Licences": _licences(parts),
        "How the export was checked": [_paragraph(checks)],
    }
    described = prose.described(run, members)
    blocks = [_header(parts), f"# Model card: {markdown_text(run_name(run))}", _paragraph(described)]
    for name, content in sections.items():
        if content:
            blocks += [f"## {name}", *content]
    return "\n\n".join(block.strip() for block in blocks if block) + "\n"


def _base_models(parts: Parts) -> dict[str, str | None]:
    """The licence of each pretrained model, under its name."""
    return {part["encoder"]: part.get("licence") for part in parts if "encoder" in part}


def _header(parts: Parts) -> str:
    """What the Hugging Face Hub reads of a card. It has a licence only if all base models have the same."""
    header: dict[str, Any] = {"pipeline_tag": "text-classification", "tags": ["hlv"]}
    bases = _base_models(parts)
    if on_the_hub := [name for name in bases if "/" in name]:
        header["base_model"] = on_the_hub
    if len(licences := set(bases.values())) == 1 and (licence := licences.pop()):
        header["license"] = "other" if " " in licence else licence  # the Hub takes one of its own ids
    return f"---\n{yaml.safe_dump(header, sort_keys=False, allow_unicode=True)}---"


def _licences(parts: Parts) -> list[str]:
    sentences = [
        f"{name} has the licence {licence}."
        if licence
        else f"The licence of {name} is unknown: its card names none, or was out of reach. Look it up."
        for name, licence in _base_models(parts).items()
    ]
    duty = "A base model's licence applies to this export, and may ask that copies carry its notice."
    return [duty, _list(sentences)] if sentences else []


def _use(settings: Mapping[str, Any]) -> str:
    fields, machines, has_policy = settings["fields"], settings["machines"], bool(settings["policy"])
    columns = [*(settings["text_columns"] or field_columns(fields))[:fields], *machines]
    example = repr([tuple(f"text {number + 1}" for number in range(fields)) if fields > 1 else "a text"])
    if machines:
        example += f", { {name: list(settings['classes'][:1]) for name in machines}!r}"
    return _USE.format(
        columns=f"the column{'s' if len(columns) > 1 else ''} {joined(map(markdown_text, columns), 40)}",
        decision=", and a `decision`" if has_policy else "",
        example=example,
        decide="decisions = model.decide(probabilities)\n" if has_policy else "",
    )


def _scores(run: Run) -> TextTable:
    rows = [
        [
            Cell(heading(title(name))),
            Cell(number(value, name) + " of 100" * (scale(name) == 100)),
            Cell("higher" if MEANINGS[name].higher_is_better else "lower"),
        ]
        for name in _SCORES
        if (value := run.scores.get(f"test/{name}")) is not None
    ]
    return TextTable(["Score", "Out of fold" if run.record.get("folds") else "Test", "Better is"], rows)


def _paragraph(sentences: list[str]) -> str:
    return markdown_text(" ".join(sentences))


def _list(sentences: list[str]) -> str:
    return "\n".join(f"- {markdown_text(sentence)}" for sentence in sentences)

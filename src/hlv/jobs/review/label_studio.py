"""The next votes as a Label Studio project: its tasks, and the form on which to vote."""

from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import pandas as pd

from hlv.core.files import write_json, write_text
from hlv.core.labels import LabelSpace
from hlv.core.votes import field_columns

TASKS, FORM = "label_studio.json", "label_studio.xml"


def write_project(folder: Path, wanted: pd.DataFrame, labels: LabelSpace) -> None:
    """The tasks hold no votes and no prediction, which would sway whoever votes next."""
    texts = [column for column in field_columns(wanted.shape[1]) if column in wanted]
    write_json(folder / TASKS, [{"data": task} for task in wanted[["id", *texts]].to_dict("records")])
    view = Element("View")
    for column in texts:
        SubElement(view, "Text", name=column, value=f"${column}")
    how_many = "multiple" if labels.multilabel else "single"
    choices = SubElement(view, "Choices", name="label", toName="text", choice=how_many)
    for name in labels.classes:
        SubElement(choices, "Choice", value=name)
    indent(view)
    write_text(folder / FORM, tostring(view, encoding="unicode") + "\n")

"""Several tables of votes as one, so that new votes join the old whatever their layouts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from hlv.core.assemble import VoteTable
from hlv.core.errors import InputError, listing
from hlv.core.labels import LabelSpace
from hlv.core.votes import field_columns
from hlv.reading.cells import STRINGS, key
from hlv.reading.output import unescape
from hlv.reading.remarks import note

_TOO_MANY_FOR_CHANCE = 30  # votes that all agree with earlier ones


def join_tables(tables: Sequence[VoteTable], names: Sequence[str]) -> VoteTable:
    """An item with the text of one in an earlier table is that item, and keeps its id, split and groups.

    Annotators with the same id are the same person. `names` are the tables', for messages.
    """
    joined = tables[0]
    for table, name in zip(tables[1:], names[1:], strict=True):
        joined = _joined(joined, table, name)
    return joined


def with_items(table: VoteTable, kept: np.ndarray) -> VoteTable:
    """Only the items for which `kept`, [N], is true, with their votes."""
    cast = kept[table.item]
    return replace(
        table,
        items=table.items[kept].reset_index(drop=True),
        item=(kept.cumsum() - 1)[table.item[cast]],
        choice=table.choice[cast],
        annotator=None if table.annotator is None else table.annotator[cast],
        machines={name: answers[kept] for name, answers in table.machines.items()},
        blanks={name: blank[kept] for name, blank in table.blanks.items()},
    )


def text_fields(table: VoteTable) -> list[str]:
    return [column for column in field_columns(table.items.shape[1]) if column in table.items]


def _joined(old: VoteTable, new: VoteTable, name: str) -> VoteTable:
    if (before := len(text_fields(old))) != (now := len(text_fields(new))):
        raise InputError(
            f"An item of {name} has {now} text field{'s' * (now > 1)}, and one of the earlier votes has "
            f"{before}. Give the columns the same names in every file, and name them in data.text."
        )
    labels = _all_classes(old.labels, new.labels, name)
    items, position = _all_items(old, new, name)
    old, new = _in_classes(old, labels), _in_classes(new, labels)
    old_votes, new_votes = _votes_of(old, np.arange(len(old.items))), _votes_of(new, position)
    kept = np.concatenate([~_restated(old_votes, new_votes, name), np.ones(len(new.item), bool)])
    votes = pd.concat([old_votes, new_votes], ignore_index=True)[kept]
    traits = [own.traits for own in (old, new) if own.traits is not None]

    machines, blanks = {}, {}
    for machine in sorted({*old.machines, *new.machines}):
        machines[machine] = np.zeros((len(items), len(labels.classes) + 1))
        machines[machine][:, -1], blanks[machine] = 1, np.ones(len(items), bool)
        for own, rows in ((old, np.arange(len(old.items))), (new, position)):
            if machine in own.machines:
                said = ~own.blanks[machine]
                machines[machine][rows[said]], blanks[machine][rows[said]] = (
                    own.machines[machine][said],
                    False,
                )
    return replace(
        old,
        items=items,
        item=votes["item"].to_numpy(),
        choice=np.concatenate([old.choice, new.choice])[kept],
        annotator=votes["annotator"] if votes["annotator"].notna().any() else None,
        traits=traits[0].combine_first(traits[-1]) if traits else None,
        dropped=Counter(old.dropped) + Counter(new.dropped),
        group_rule=old.group_rule or new.group_rule,
        machines=machines,
        blanks=blanks,
        doubts=(*old.doubts, *new.doubts),
    )


def _votes_of(table: VoteTable, position: np.ndarray) -> pd.DataFrame:
    """A row for each vote. `position` is that of each of the table's items among all."""
    votes = pd.DataFrame(table.choice).add_prefix("choice_").assign(item=position[table.item])
    who = [None] * len(votes) if table.annotator is None else table.annotator.array
    return votes.assign(annotator=pd.array(who, STRINGS))


def _restated(old: pd.DataFrame, new: pd.DataFrame, name: str) -> np.ndarray:
    """Which of the old votes the new table states again, as a file does that has grown since.

    A named vote is known again by its annotator. Anonymous votes count as stated again only if, on the items
    that both tables vote on, the new one holds every one of them.
    """
    later = new[new["annotator"].isna()].drop(columns="annotator")
    shared = (old["annotator"].isna() & old["item"].isin(later["item"])).to_numpy()
    before = old[shared].drop(columns="annotator").value_counts()
    if (
        shared.sum() < _TOO_MANY_FOR_CHANCE
        or (later.value_counts().reindex(before.index, fill_value=0) < before).any()
    ):
        return np.zeros(len(old), bool)
    note(f"{name} repeats {shared.sum():,} earlier votes that have no annotator. Each counts once.")
    return shared


def _all_classes(old: LabelSpace, new: LabelSpace, name: str) -> LabelSpace:
    known = set(map(key, old.classes))
    added = [one for one in new.classes if key(one) not in known]
    if len(added) == len(new.classes):
        raise InputError(
            f"The classes of {name} ({listing(added)}) are none of the earlier ones "
            f"({listing(old.classes)}). Say which is which with data.label_map, or list all in data.classes."
        )
    if added and old.ordered:
        raise InputError(f"{name} adds {listing(added)} to a scale. Give its whole order in data.classes.")
    if added:
        note(f"{name} adds to the classes: {listing(added)}.")
    return LabelSpace((*old.classes, *added), old.multilabel or new.multilabel, old.ordered)


def _in_classes(table: VoteTable, labels: LabelSpace) -> VoteTable:
    """With its votes and machines' answers in these classes, which include its own."""
    places = {key(name): k for k, name in enumerate(labels.classes)}
    place = np.array([places[key(name)] for name in table.labels.classes])
    choice = place[table.choice]
    if labels.multilabel:
        choice = np.zeros((len(table.choice), len(places)), np.int16)
        choice[:, place] = table.labels.by_class(table.labels.one_hot(table.choice))
    machines = {name: np.zeros((len(answers), len(places) + 1)) for name, answers in table.machines.items()}
    for name, answers in table.machines.items():
        machines[name][:, [*place, -1]] = answers
    return replace(table, labels=labels, choice=choice, machines=machines)


def _all_items(old: VoteTable, new: VoteTable, name: str) -> tuple[pd.DataFrame, np.ndarray]:
    """The items of both, and the position among them of each of the new table's."""
    earlier, later = (_without_published_gold(own.items) for own in (old, new))
    fields = text_fields(old)
    old_keys, new_keys = (own[["id", *fields]].apply(_unescaped) for own in (earlier, later))
    position = _first_match(old_keys, new_keys, ["id", *fields])
    has_text = (later[fields] != "").any(axis=1).to_numpy()
    position = np.where((position < 0) & has_text, _first_match(old_keys, new_keys, fields), position)
    is_new = position < 0
    position[is_new] = len(earlier) + np.arange(is_new.sum())

    ids, number = later["id"].copy(), 1
    while (taken := is_new & ids.isin(earlier["id"]).to_numpy()).any():
        number += 1
        ids[taken] = later["id"][taken] + f"#{number}"
    renamed = int((ids != later["id"]).sum())
    note(
        f"{name}: {(~is_new).sum():,} of its {len(later):,} items are earlier ones, by their texts."
        + f" {renamed:,} others have an earlier item's id, so theirs now end in #{number}." * (renamed > 0)
    )
    later = later.assign(id=ids).set_axis(position)
    items = pd.concat([earlier, later[is_new]])
    for column in later.columns.difference(["id", "split", *fields]):  # its groups and clusters fill gaps
        items[column] = items[column].fillna(later[column][~later.index.duplicated()])
    if "split" in items:  # a test split stays as it was, so that scores remain comparable
        items["split"] = items["split"].fillna("train")
    return items, position


def _unescaped(cells: pd.Series) -> pd.Series:
    """In the tables that hlv writes for people to label, an apostrophe guards what looks like a formula."""
    guarded = cells.str.startswith("'")
    return cells.mask(guarded, cells[guarded].map(unescape)) if guarded.any() else cells


def _without_published_gold(items: pd.DataFrame) -> pd.DataFrame:
    """A benchmark's own gold would not follow the new votes."""
    published = [column for column in items if column.startswith(("gold:", "hard:"))]
    return items.drop(columns=published).reset_index(drop=True)


def _first_match(earlier: pd.DataFrame, later: pd.DataFrame, columns: list[str]) -> np.ndarray:
    """For each later item, the position of an earlier one that is equal in these columns, or -1."""
    known = earlier[columns].assign(position=earlier.index).sort_values(columns).drop_duplicates(columns)
    return later[columns].merge(known, how="left", on=columns)["position"].fillna(-1).to_numpy(np.int64)

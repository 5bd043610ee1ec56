"""Items' groups, and annotators' traits."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hlv.core.assemble import group_rule, named_by_enough
from hlv.core.errors import InputError, listing
from hlv.reading import limits
from hlv.reading.cells import (
    find_separator,
    is_unknown,
    key,
    number,
    parts,
    per_value,
    truth,
    usual_spellings,
)
from hlv.reading.codes import combine
from hlv.reading.columns import ANNOTATOR, BOOKKEEPING, ID, usual
from hlv.reading.files import read_table
from hlv.reading.nested import unnest
from hlv.reading.options import OFF, TableOptions, as_list
from hlv.reading.remarks import note, remedy, warn
from hlv.reading.tables import CellTable, shown
from hlv.reading.votes.checks import warn_of_lookalikes
from hlv.reading.votes.layouts import short_names
from hlv.reading.votes.roles import ColumnRoles

# These say yes or no only beside their own opposite: `F` and `X` can be genders, `IN` and `NO` countries.
_OPPOSITES = {"in": "out", "on": "off", "f": "t"}


def read_groups(
    table: CellTable, roles: ColumnRoles, options: TableOptions, item: np.ndarray
) -> tuple[dict[str, Any], str | None]:
    """`VoteTable`'s columns of groups, and the rule if votes name them. `item` numbers each row's item."""
    share, rule, size, vote = options.group_share, None, item.max() + 1, np.arange(len(item))
    if roles.annotator and share:  # an annotator can have a row for each group that they name
        vote = combine([item, who := table[roles.annotator], np.where(who == "", vote, -1)])
    found: list[tuple[str, str, Any]] = []
    for column, short in zip(roles.groups, short_names(roles.groups, as_list(options.groups)), strict=True):
        codes, cells = pd.factorize(table[column])
        known = np.array([not is_unknown(cell) for cell in cells])
        if odd := [repr(cell) for cell in cells[~known] if cell]:
            note(f"{column}: {listing(odd, 4)} is read as unknown, neither in nor out.")
        members = _members(table, column, short, {int(c): cells[c] for c in np.flatnonzero(known)}, codes)
        limits.check(len(found) + len(members), limits.GROUPS, "groups", table.name, "Check data.groups.")
        limits.check((len(found) + len(members)) * size, limits.CELLS, "items times groups", table.name)
        stated, mixed = np.bincount(item, known[codes]), np.zeros(size, bool)
        for name, inside in members.items():
            naming = np.bincount(item[names := np.isin(codes, inside)], minlength=size)
            mixed |= (naming > 0) & (naming < stated)
            member = named_by_enough(item, vote, names, share) if share else naming > 0
            found.append((short, name, pd.arrays.BooleanArray(member, stated == 0)))
        if mixed.any() or ((stated > 0) & (stated < np.bincount(item))).any():
            rule = group_rule(share)
        if mixed.any() and not share:
            others = [other for other in roles.groups if other != column] or OFF
            as_trait = remedy(
                "if it describes the annotator",
                annotator_groups=[*roles.annotator_groups, column],
                groups=others,
            )
            warn(
                f"{column} differs between the rows of {mixed.sum():,} × item; each is in every group that a "
                "row names.",
                remedy("to ask for half of its votes", group_share=0.5),
                *([as_trait] if roles.annotator else []),
            )
    if share and not rule:
        warn("data.group_share changes nothing: no item's votes differ in the groups that they name.")
    uses = Counter(name.casefold() for _, name, _ in found)
    clashing = {column for column, name, _ in found if uses[name.casefold()] > 1 and name != column}
    named = {f"{c}_{name}" if c in clashing else name: member for c, name, member in found}
    return {f"group:{name}": member for name, member in named.items()}, rule


def _members(
    table: CellTable, column: str, short: str, stated: dict[int, str], codes: np.ndarray
) -> dict[str, list[int]]:
    """Each group, to the codes of the cells that put an item in it."""
    used = set(map(key, stated.values()))
    stray = [code for code, cell in stated.items() if truth(cell) is None]
    are_opposed = all(_OPPOSITES[word] in used for word in used & _OPPOSITES.keys())
    if used and not stray and are_opposed and not {"x", "y"} <= used:
        if all(map(truth, used)) and len(stated) <= codes.max():
            warn(f"{column} never says no, and blank is unknown. Write 0 for items outside the group.")
        return {short: [code for code, cell in stated.items() if truth(cell)]}
    numbers = np.isfinite([number(cell) for cell in stated.values()])
    if {"0", "1"} <= used and not any(np.isfinite(number(stated[code])) for code in stray):
        table.refuse(np.isin(codes, stray), column, "Write 1, 0, or nothing for unknown.")
    if len(numbers) > 20 and numbers.all():
        raise InputError(f"{column} has {len(numbers):,} different numbers. Bin it into a few groups.")
    if (mark := find_separator(list(stated.values()))) == ",":
        # `women, migrants` lists groups that occur elsewhere too. `Asian, not Hispanic` does not.
        spread = Counter(key(part) for cell in used for part in cell.split(","))
        joined = {key(part) for cell in used if "," in cell for part in cell.split(",")}
        mark = mark if 2 * sum(spread[part] > 1 for part in joined) >= len(joined) else None
    # A list can hold a list from each annotator.
    nested = ((some, code) for code, cell in stated.items() for some in parts(cell, mark))
    listed = [(part, code) for some, code in nested for part in parts(some, None) if not is_unknown(part)]
    listed = [(part, code) for part, code in listed if key(part) != "none"]
    uses = np.bincount(codes)
    spelling = usual_spellings((part, uses[code]) for part, code in listed)
    members: dict[str, list[int]] = {}
    for name, code in ((spelling[key(part)], code) for part, code in listed):
        members.setdefault(name if np.isnan(number(name)) else f"{short}_{name}", []).append(code)
    warn_of_lookalikes(members, "groups")
    if not members:
        warn(f"{column} of {table.name} puts no item in a group.")
    return members


def read_traits(
    table: CellTable, roles: ColumnRoles, votes: pd.DataFrame, options: TableOptions
) -> pd.DataFrame | None:
    """A row per annotator."""
    if not roles.annotator_groups and options.annotator_file is None:
        return None
    if "annotator" not in votes or roles.anonymous:
        raise InputError("Traits need annotator ids, and this table has none. Set data.annotator.")
    people, columns = votes["annotator"], {c: table[c].iloc[votes["row"]] for c in roles.annotator_groups}
    if options.annotator_file is not None:
        people, columns = _from_file(Path(options.annotator_file), people.dropna().unique().tolist(), options)
    leaves = [c[6:] if c.startswith("trait:") else c.rpartition(".")[2] or c for c in columns]
    traits = {}
    titles = leaves if len(set(leaves)) == len(leaves) else list(columns)
    for title, (column, cells) in zip(titles, columns.items(), strict=True):
        spelling = usual_spellings(cells.value_counts().items())
        spelt = {cell: spelling[key(cell)] for cell in cells.unique() if not is_unknown(cell)}
        values = per_value(cells, spelt.get)
        counts = pd.DataFrame({"who": people.array, "value": values.array}).groupby(["who", "value"]).size()
        answers = counts.sort_values(ascending=False, kind="stable").reset_index()
        if varied := answers["who"][answers["who"].duplicated()].nunique():
            warn(f"{column} differs between the rows of {varied:,} × annotator; the commonest value is kept.")
        traits[title] = answers.drop_duplicates("who").set_index("who")["value"]
    return pd.DataFrame(traits)


def _from_file(
    path: Path, voters: list[str], options: TableOptions
) -> tuple[pd.Series, dict[str, pd.Series]]:
    table = unnest(read_table(path, options.encoding))
    lookup = {key(short): id_ for short, id_ in zip(short_names(voters, []), voters, strict=True)}
    lookup |= {key(id_): id_ for id_ in voters}
    matched = {c: per_value(table[c], lambda cell: lookup.get(key(cell))) for c in table.columns}
    named = usual(table.columns, (*ANNOTATOR, *ID))
    numbers = {re.sub(r"^\D+", "", id_): id_ for id_ in voters}
    if named and matched[named[0]].isna().all() and len(numbers) == len(voters):  # `7` for `rater_7`
        matched[named[0]] = per_value(table[named[0]], lambda cell: numbers.get(key(cell)))
    likely = [column for column in named if matched[column].notna().any()] or table.columns
    ids = matched[id_column := max(likely, key=lambda column: matched[column].nunique())]
    if ids.isna().all():
        raise InputError(f"{path} names no annotator ({shown(voters, 4)}). Add a column of their ids.")
    if missing := sorted(set(voters) - set(ids.dropna())):
        warn(f"{path} lacks {len(missing):,} × annotator ({shown(missing, 4)}), whose traits are unknown.")
    personal = (*ANNOTATOR, *ID, BOOKKEEPING, ".*(name|e?mail(address)?|phone(number)?)")
    columns = table.select(as_list(options.annotator_groups), "data.annotator_groups")
    columns = columns or [c for c in table.columns if c != id_column and not usual([c], personal)]
    note(f"{path}: the annotator is {id_column}; the traits are {listing(columns) or 'none'}.")
    return ids, {column: table[column] for column in columns}

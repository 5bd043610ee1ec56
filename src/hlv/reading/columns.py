"""What people call their columns, what a column holds, and finding the text and the id."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from hlv.core.errors import InputError
from hlv.core.hashing import text_id
from hlv.reading.cells import (
    STRINGS,
    as_text,
    find_separator,
    identifier,
    key,
    matching,
    number,
    parts,
    per_value,
    quoted,
    structure,
    tidied,
    tidy,
)
from hlv.reading.codes import combine, distinct, firsts
from hlv.reading.options import OFF
from hlv.reading.remarks import Unclear, remedy, warn
from hlv.reading.tables import CellTable, name_key, remembered, shown

_TEXTS = "sentence|post|tweet|comment|message|content|review|utterance|document|request|testcase|query"
_THINGS = f"item|text|example|instance|sample|case|task|unit|doc|pair|record|rev|{_TEXTS}"
PERSON = "annotator|worker|rater|coder|labell?er|judge|reviewer|participant|respondent|contributor|turker"

# For each role, patterns over `name_key`, from the surest to the loosest.
TEXT = ("text", f"({_TEXTS})(text|body)?|(full|raw|item|input)text|body|prompt|input", ".*tokens")
ID = ("(item|text|instance|example)id", "id|uid|uuid|guid", f"_?({_THINGS})id|item")
ANNOTATOR = (
    f"_?({PERSON})s?(ids?|names?|email)?|(annotated|completed|labell?ed|rated)by",
    rf"user(id|name)?|\w+:({PERSON})id|(ann|annot|subject|session)id|(prolific)?pid|prolificid",
    "(your)?e-?mail(address)?",
    "(your)?(name|initials)",
)
LABEL = (
    "labels?",
    "annotations?|votes?|ratings?|judge?ments?|class(es)?|choices?|answers?|annotatorlabels|labelcounter",
)
REASON = r".*(reason(s|ing)?|explanations?|rationales?|justifications?|feedback)\d*|why|notes?|remarks?"
BOOKKEEPING = (
    r"unnamed:.*|index|_.*|.*(time|timestamp|date|createdat|updatedat|seconds|duration|confidence)"
    r"|notes?|comments?|remarks?|why|status|lang(uage)?|(example|item|text)(very)?unclear|skipped|flagged"
)
SUMMARY = re.compile(r"(?i)(.*[\W_])?(gold|maj|majority|final|consensus|adjudicated|mean|total)([\W_].*)?")
_QUALITY = r"(?i).*(ity|ency|[ae]nce|ness|acy|score|overall|tone|style|grammar|safety|sentiment|detail)s?"
_SPEAKER, _SAID = (
    ("role", "from", "speaker", "author", "sender"),
    ("content", "value", "text", "message", "utterance"),
)
_WORDS = r"\pL [\pL\d]|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]{4}"
_PAIRS = (
    *(("premise", "hypothesis"), ("text", "textpair"), ("text", "pair"), ("texta", "textb")),
    *((f"{stem}1", f"{stem}2") for stem in ("text", "sentence", "question")),
    *(("context", "statement"), ("context", "response"), ("prompt", "response"), ("post", "reply")),
)


def leaf(column: str) -> str:
    return name_key(re.sub(r"^(INPUT|OUTPUT):", "", column).rpartition(".")[2])


def usual(columns: Sequence[str], patterns: Sequence[str]) -> list[str]:
    """The columns that fit the surest pattern that any fits. A whole name beats the end of a dotted one."""
    for pattern in patterns:
        for part in (name_key, leaf):
            if found := [column for column in columns if re.fullmatch(pattern, part(column))]:
                return found
    return []


@remembered
def sample(table: CellTable, column: str, size: int = 2000) -> pd.Series:
    """Cells that are not blank, from all over the table."""
    rows = np.flatnonzero(table.frame[column] != "")
    cells = table.frame[column].iloc[rows[:: max(len(rows) // size, 1)]].str.strip()
    return cells[cells != ""]


@remembered
def words(table: CellTable, column: str) -> set[str]:
    return {key(cell) for cell in sample(table, column).unique().tolist()} - {""}


@remembered
def holds(table: CellTable, column: str, kind: type | tuple[type, ...]) -> bool:
    """Whether the column's cells are lists, or objects."""
    cells = sample(table, column, 50).tolist()
    return bool(cells) and all(isinstance(structure(cell), kind) for cell in cells)


def is_prose(cells: pd.Series) -> bool:
    return len(cells) > 0 and cells.str.len().mean() > 12 and matching(cells, _WORDS).mean() > 0.5


def is_code(cells: pd.Series) -> bool:
    """Whether the cells look like ids: one word, with a digit in it."""
    return len(cells) > 0 and matching(cells, r"^\S*\d\S*$").mean() > 0.8


def is_wordy(table: CellTable, column: str) -> bool:
    """Whether the column holds words that a model could read, be they few."""
    cells = sample(table, column)
    return len(cells) > 0 and matching(cells, r"\pL").mean() > 0.5 and not is_code(cells)


@remembered
def holds_text(table: CellTable, column: str) -> bool:
    """Whether the column holds prose: as it is, as lists of turns, or as lists of sentences."""
    if not holds(table, column, (list, dict)):
        return is_prose(sample(table, column))
    entries = [entry for cell in sample(table, column, 200).tolist() for entry in parts(cell, None)]
    sentences = {entry for entry in entries if entry.count(" ") > 2 and entry[0] not in "[{"}
    return _holds_turns(table, column) or len(sentences) > max(len(entries) / 4, 20)


@remembered
def _holds_turns(table: CellTable, column: str) -> bool:
    cells = [cell for cell in sample(table, column, 20).tolist() if cell != "[]"]
    return bool(cells) and all(_turns(cell) for cell in cells)


def _turns(cell: str) -> list[str]:
    """The lines of a dialogue such as `[{"role": "user", "content": "Hi"}]`. Any other cell has none."""
    lines = []
    for turn in turns if isinstance(turns := structure(cell), list) else []:
        fields = {name.lower(): value for name, value in turn.items()} if isinstance(turn, dict) else {}
        speaker, said = ([fields[name] for name in names if name in fields] for names in (_SPEAKER, _SAID))
        if not speaker or not said:
            return []
        blocks = said[0] if isinstance(said[0], list) else [said[0]]  # an API's message can be in blocks
        text = " ".join(as_text(one.get("text") if isinstance(one, dict) else one) for one in blocks)
        lines.append(f"{as_text(speaker[0])}: {text}")
    return lines


@remembered
def listed_votes(table: CellTable, column: str) -> set[str]:
    """The labels of a column that lists each item's votes, or else nothing.

    Such lists draw on a few values and repeat them, as no set of classes does; or they stand in an object
    beside their own majority or mean. Counts differ in having a constant sum.
    """
    parent, cells = column.rpartition(".")[0], sample(table, column, 200).tolist()
    is_list = holds(table, column, list)
    mark = None if is_list else find_separator(cells)
    if not (is_list or mark) or (parent in table.frame and _holds_turns(table, parent)):
        return set()
    lists = [[*filter(None, parts(cell, mark))] for cell in cells]
    values = {key(entry) for entry in {entry for entries in lists for entry in entries}}
    if any(value.startswith(("[", "{")) for value in values) or (mark and max(map(len, lists)) < 3):
        return set()
    siblings = [c.rpartition(".")[2] for c in table.columns if parent and c.rpartition(".")[0] == parent]
    if is_list and len(siblings) == 2 and any(map(SUMMARY.fullmatch, siblings)):
        return values
    sums = np.array([round(sum(map(number, entries)), 1) for entries in lists])
    if not 1 < len(values) <= 30 or (len(lists) > 5 and (sums == sums[0]).all()):
        return set()
    repeating = sum(len(set(entries)) < len(entries) for entries in lists)
    return values if repeating > len(lists) / 10 else set()


def are_questions(names: Sequence[str]) -> bool:
    """Whether most of the names are those of qualities, such as `fluency` and `coherence`."""
    return len(names) > 1 and 2 * sum(bool(re.fullmatch(_QUALITY, name)) for name in names) > len(names)


def find_texts(
    table: CellTable, columns: Sequence[str], pair: bool | None = None, annotator: str | None = None
) -> list[str]:
    """The text's column, or a pair's two. `pair` is None for votes, which can have any number, or none."""
    plain = [
        c
        for c in columns
        if leaf(c).endswith("tokens") or not holds(table, c, (list, dict)) or _holds_turns(table, c)
    ]
    unexplained = [column for column in plain if not re.fullmatch(REASON, leaf(column))]
    if usual(unexplained, TEXT) or any(holds_text(table, column) for column in unexplained):
        plain = unexplained  # an explanation is the text only if nothing else can be
    by_leaf = {leaf(column): column for column in reversed(plain)}
    for first, second in (names for names in _PAIRS if set(names) <= set(by_leaf) and pair is not False):
        cells = sample(table, by_leaf[second])  # a `response` on a scale is the vote
        if pair or cells.nunique() > min(len(cells) / 10, 10) or is_prose(cells):
            return [by_leaf[first], by_leaf[second]]
    named = usual(plain, TEXT)
    if len(named) == 1 and leaf(named[0]) == "text" and not pair:
        return named
    variety = {column: cells.nunique() for column in plain if is_prose(cells := sample(table, column))}
    filled = {column: (table.frame[column] != "").mean() for column in variety}
    for column in (
        c
        for c in named[:]
        if leaf(c) == "comment" and filled.get(c, 1) < 0.6 * max(filled.values(), default=0)
    ):
        named.remove(column)  # mostly blank beside a full one, it holds remarks
        del variety[column]
    # Labels and instructions can be phrases, but they repeat.
    prose = [c for c, n in variety.items() if 4 * n > max(variety.values()) or (c in named and n > 12)]
    if annotator and (shared := [c for c in variety if _is_voted_on(table, c, annotator)]):
        # Beside such a column, one that differs in nearly every row may be the annotators' remarks.
        prose = list(dict.fromkeys([*shared, *prose]))
        named = [column for column in named if distinct(table[column]) <= 0.75 * len(table)]
    prose = [c for c in prose if not re.search(r"(?i)[\W_]id$", c)] or prose  # such as `Page title:14`
    found = [column for column in named if column in prose] or prose or named
    found = found or [column for column in columns if holds_text(table, column)]
    if pair is not None:
        if len(found := found or plain) == 1 + pair:
            return found
        told = f"It could be {shown(prose or found)}. Add --text{' NAME' * (1 + pair)}"
        advice = told if found else f"It has only {shown(table.columns)}."
        raise InputError(f"Cannot tell which column of {table.name} holds the text. {advice}")
    if answers := _two_answers(table, prose):
        # Each of two dialogues has the prompt in it.
        return (
            answers if _holds_turns(table, answers[0]) else [column for column in columns if column in prose]
        )
    is_one_object = len({column.rpartition(".")[0] for column in prose}) == 1 and "." in prose[0]
    if len(found) == 1 or (found == prose and is_one_object):
        return found
    if not found:  # the texts are single words, or there are none
        found = [c for c in plain if is_wordy(table, c) and distinct(table[c]) > min(12, len(table) / 2)]
        if len(plain) == 1 and is_wordy(table, plain[0]):
            return plain
        if not found:
            return []
    found = prose or found
    together = [remedy("if the annotators saw them all", text=list(variety))] if len(prose) > 1 else []
    raise Unclear(
        f"Cannot tell which column of {table.name} holds the text. It could be {shown(found)}.",
        *together,
        *(remedy(text=column) for column in found),
        *([] if prose else [remedy("if there are no texts", text=OFF)]),
        otherwise="Name it in data.text.",
    )


def _two_answers(table: CellTable, prose: list[str]) -> list[str]:
    """Two texts to compare, such as `reply_a` and `reply_b`, unlike two annotators' remarks."""
    stems: dict[str, list[str]] = {}
    for column in prose:
        if (table.frame[column] != "").mean() > 0.9 and re.search(
            r"(?i)[a-z]{3}(_?[012]|[_. ][ab])$", column
        ):
            stems.setdefault(column[:-1].rstrip("_. "), []).append(column)
    return next(
        (own for stem, own in stems.items() if len(own) == 2 and not usual([stem], [BOOKKEEPING])), []
    )


def _is_voted_on(table: CellTable, column: str, annotator: str) -> bool:
    """Whether each of the column's values comes up once for each of several annotators."""
    return 12 < distinct(table[column]) <= 0.75 * len(table) <= distinct(table[column], table[annotator])


@remembered
def read_text(table: CellTable, column: str) -> pd.Series:
    """A column of texts, as categories. Tokens are joined with spaces, and turns with line breaks."""

    def joined(cell: str) -> str:
        return tidy(" ".join(map(as_text, structure(cell) or [cell])))

    if _holds_turns(table, column):
        return per_value(
            table[column], lambda cell: tidy("\n".join(_turns(cell)) or cell.strip("[]")), "category"
        )
    tokens = holds(table, column, list) and sample(table, column, 50).str.match(r"""\[\s*["']""").mean() > 0.5
    codes, cells = pd.factorize(table[column])
    texts = per_value(pd.Series(cells), joined) if tokens else tidied(pd.Series(cells))
    merged, categories = pd.factorize(texts)
    return pd.Series(pd.Categorical.from_codes(merged[codes], categories), table.frame.index)


def read_ids(table: CellTable, column: str) -> pd.Series:
    """A column of ids of items or annotators."""
    if (rounded := matching(cells := table[column], r"^\d[.,]\d+[eE]\+\d\d$")).any():
        warn(
            f"{table.where(rounded.argmax())}: {column} is {quoted(cells.iloc[rounded.argmax()])}, a long id "
            "that was rounded as a number, so different ids may have merged. Export the column again as text."
        )
    return tidied(cells, identifier, also=r"[.,]0$|[.,]00$")


def item_ids(table: CellTable, id_columns: Sequence[str], texts: Sequence[pd.Series]) -> pd.Series:
    """Each row's item id; blank where its id cells are. Ids get shared, so they never hold an item's text."""
    parts = [read_ids(table, column) for column in id_columns]
    if len(parts) == 1 and not is_prose(parts[0].head(2000)):
        ids, some = parts[0], slice(None, None, len(table) // 2000 + 1)
        if (ids.iloc[some] == per_value(texts[0].iloc[some], identifier)).mean() <= 0.5:
            return ids
    codes = combine(parts := parts or list(texts))
    rows = zip(*(part.iloc[firsts(codes)].tolist() for part in parts), strict=True)
    hashes = pd.Series([text_id("\0".join(row)) if any(row) else "" for row in rows], dtype=STRINGS)
    return hashes.take(codes).set_axis(table.frame.index)

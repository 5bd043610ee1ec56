"""What people call their columns, and finding the text and the id."""

import re
from collections.abc import Sequence

import pandas as pd

from hlv.core.errors import InputError
from hlv.core.hashing import text_id
from hlv.reading.cells import (
    STRINGS,
    as_text,
    identifier,
    matching,
    per_value,
    quoted,
    structure,
    tidied,
    tidy,
)
from hlv.reading.codes import FEW_VALUES, RECURRING, combine, distinct, firsts
from hlv.reading.contents import (
    holds,
    holds_text,
    holds_turns,
    is_prose,
    is_wordy,
    sample,
)
from hlv.reading.options import OFF
from hlv.reading.remarks import Unclear, remedy, warn
from hlv.reading.tables import CellTable, name_key, remembered, shown
from hlv.reading.turns import are_dialogues, dialogues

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
_QUALITY = r"(?i).*(ity|ency|[ae]nce|ness|acy|score|overall|tone|style|grammar|safety|sentiment|detail)s?"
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
        if leaf(c).endswith("tokens") or not holds(table, c, (list, dict)) or holds_turns(table, c)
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
    prose = [
        c for c, n in variety.items() if 4 * n > max(variety.values()) or (c in named and n > FEW_VALUES)
    ]
    if annotator and (shared := [c for c in variety if _is_voted_on(table, c, annotator)]):
        # Beside such a column, one that differs in nearly every row may be the annotators' remarks.
        prose = list(dict.fromkeys([*shared, *prose]))
        named = [column for column in named if distinct(table[column]) <= RECURRING * len(table)]
    prose = [c for c in prose if not re.search(r"(?i)[\W_]id$", c)] or prose  # such as `Page title:14`
    found = [column for column in named if column in prose] or prose or named
    found = found or [column for column in columns if holds_text(table, column)]
    if pair is not None:
        if len(found := found or plain) == 1 + pair:
            return found
        told = f"It could be {shown(prose or found)}. Add --text {'NAME NAME' if pair else 'NAME'}"
        advice = told if found else f"It has only {shown(table.columns)}."
        raise InputError(f"Cannot tell which column of {table.name} holds the text. {advice}")
    if answers := _two_answers(table, prose):
        # Each of two dialogues has the prompt in it.
        return (
            answers if holds_turns(table, answers[0]) else [column for column in columns if column in prose]
        )
    is_one_object = len({column.rpartition(".")[0] for column in prose}) == 1 and "." in prose[0]
    if len(found) == 1 or (found == prose and is_one_object):
        return found
    if not found:  # the texts are single words, or there are none
        found = [
            c for c in plain if is_wordy(table, c) and distinct(table[c]) > min(FEW_VALUES, len(table) / 2)
        ]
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
            r"(?i)[a-z]{3}([_.]?[012]|[_. ][ab])$", column
        ):
            stems.setdefault(column[:-1].rstrip("_. "), []).append(column)
    return next(
        (own for stem, own in stems.items() if len(own) == 2 and not usual([stem], [BOOKKEEPING])), []
    )


def _is_voted_on(table: CellTable, column: str, annotator: str) -> bool:
    """Whether each of the column's values comes up once for each of several annotators."""
    values, votes = distinct(table[column]), distinct(table[column], table[annotator])
    return FEW_VALUES < values <= RECURRING * len(table) <= votes


@remembered
def read_text(table: CellTable, column: str) -> pd.Series:
    """A column of texts, as categories. Tokens are joined with spaces, and turns with line breaks."""

    def joined(cell: str) -> str:
        return tidy(" ".join(map(as_text, structure(cell) or [cell])))

    tokens = holds(table, column, list) and sample(table, column, 50).str.match(r"""\[\s*["']""").mean() > 0.5
    codes, cells = pd.factorize(table[column])
    texts = pd.Series(cells)
    if are_dialogues(texts):
        texts = pd.Series(dialogues(texts.tolist()), dtype=STRINGS)
    texts = per_value(texts, joined) if tokens else tidied(texts)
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

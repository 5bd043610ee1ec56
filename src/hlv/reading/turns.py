"""Chat turns, such as `[{"role": "user", "content": "Hi"}]`, as the text `user: Hi`.

Exported models carry a copy of this file, so it imports nothing but the standard library.
"""

import ast
import json
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

_SPEAKER = ("role", "from", "speaker", "author", "sender")
_SAID = ("content", "value", "text", "message", "utterance")
_NO_TURNS = ("", "[]")
_CELLS_TO_DECIDE = 20


def dialogues(cells: Sequence[str]) -> list[str]:
    """A column of dialogues with a line for each turn. Any other column, or cell, stays as it is."""
    if not are_dialogues(cells):
        return list(cells)
    return ["" if cell.strip() in _NO_TURNS else "\n".join(_lines(cell)) or cell for cell in cells]


def are_dialogues(cells: Iterable[str]) -> bool:
    """Whether a column's first filled cells are all lists of turns."""
    first = list(islice((cell for cell in cells if cell.strip() not in _NO_TURNS), _CELLS_TO_DECIDE))
    return bool(first) and all(map(_lines, first))


def _lines(cell: str) -> list[str]:
    """`speaker: words` for each turn. A cell that is no dialogue has none."""
    lines = []
    for turn in _list_in(cell.strip()):
        fields = {str(name).lower(): value for name, value in turn.items()} if isinstance(turn, dict) else {}
        speaker, said = ([fields[name] for name in names if name in fields] for names in (_SPEAKER, _SAID))
        if not speaker or not said:
            return []
        blocks = said[0] if isinstance(said[0], list) else [said[0]]  # an API's message can be in blocks
        pieces = (block.get("text") if isinstance(block, dict) else block for block in blocks)
        lines.append(f"{speaker[0]}: " + " ".join("" if piece is None else str(piece) for piece in pieces))
    return lines


def _list_in(cell: str) -> list[Any]:
    """The list that a cell holds, as JSON or as Python prints it; else an empty one."""
    for parse in (json.loads, ast.literal_eval) if cell.startswith("[") else ():
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # of odd escapes in a text
                value = parse(cell)
            return value if isinstance(value, list) else []
    return []

"""From an item's fields to token sequences that fit an encoder, in memory that is linear in the text.

Exports carry a copy of this file, so it imports nothing but the standard library.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

FIELD = -1
"""In a layout, the token id that stands for all of one field's tokens."""
MOST_WINDOWS = 32
"""A text that needs more windows than this is read in that many, evenly spaced, and counts as cut."""
_TEXTS_AT_ONCE, _CHARACTERS_AT_ONCE = 2048, 500_000  # limits on what the tokenizer is given in one call

Row = Sequence[str]  # an item's fields
Layout = Sequence[Sequence[int]]  # the id and the type of each special token or FIELD, in order
Encode = Callable[[list[str]], list[list[int]]]  # texts to their token ids, whole and without special tokens


class Window(NamedTuple):
    """One input of the encoder, special tokens included."""

    ids: list[int]
    types: list[int]


class Fitted(NamedTuple):
    """One item, as the encoder reads it."""

    windows: list[Window]  # only one, unless `long` is "windows"
    cut: bool  # whether any of its tokens is in no window


@dataclass(frozen=True)
class Truncation:
    """All that decides an item's token sequences, other than the tokenizer. It suits JSON."""

    limit: int  # the most tokens in a window
    long: str  # what a longer item keeps: head, tail, ends or windows
    single: Layout  # of one field
    pair: Layout  # of two fields
    prompt: str  # goes before the first field
    prompt_tokens: int  # the prompt's length; every window starts with it
    separator: str  # goes before each later field
    empty_id: int  # a decoder makes no token of an empty text, and pooling needs one

    def apply(self, rows: Iterable[Row], encode: Encode) -> Iterator[Fitted]:
        """Tokenise each field by itself, since tokenizers' own truncation of a pair is quadratic."""
        for batch in _batches(rows):
            texts = [
                (self.separator if number else self.prompt) + text
                for row in batch
                for number, text in enumerate(row)
            ]
            encoded = iter(encode(texts))
            for row in batch:
                yield self._fit([next(encoded) for _ in row])

    def room(self, fields: int) -> int:
        """How many tokens of a window are left for an item's own text."""
        special = len(self._layout(fields)) - fields
        return self.limit - special - self.prompt_tokens

    def _layout(self, fields: int) -> Layout:
        """A third field and any after it are set off as the second is, and have its type."""
        if fields == 1:
            return self.single
        first, second = (place for place, (token, _) in enumerate(self.pair) if token == FIELD)
        further = [(token, self.pair[second][1]) for token, _ in self.pair[first + 1 : second + 1]]
        return [*self.pair[: second + 1], *further * (fields - 2), *self.pair[second + 1 :]]

    def _fit(self, fields: list[list[int]]) -> Fitted:
        prompt, fields[0] = fields[0][: self.prompt_tokens], fields[0][self.prompt_tokens :]
        shares = _share_out(self.room(len(fields)), [len(ids) for ids in fields])
        pieces = [_pieces(ids, share, self.long) for ids, share in zip(fields, shares, strict=True)]
        count = max(map(len, pieces))
        windows = []
        for number in range(count):
            # A field with fewer pieces repeats them, so that a short field is in every window.
            chosen = [own[number * len(own) // count] for own in pieces]
            windows.append(self._window([prompt + chosen[0], *chosen[1:]]))
        return Fitted(windows, sum(len(piece) for own in pieces for piece in own) < sum(map(len, fields)))

    def _window(self, fields: list[list[int]]) -> Window:
        window, remaining = Window([], []), iter(fields)
        for token, token_type in self._layout(len(fields)):
            ids = next(remaining) if token == FIELD else [token]
            window.ids.extend(ids)
            window.types.extend([token_type] * len(ids))
        return window if window.ids else Window([self.empty_id], [0])


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    batch: list[Row] = []
    characters = 0
    for row in rows:
        batch.append(row)
        characters += sum(map(len, row))
        if len(batch) == _TEXTS_AT_ONCE or characters > _CHARACTERS_AT_ONCE:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _share_out(room: int, lengths: list[int]) -> list[int]:
    """Each field's tokens in a window. Short fields stay whole, and long ones share the rest equally."""
    shares = [0] * len(lengths)
    for done, field in enumerate(sorted(range(len(lengths)), key=lengths.__getitem__)):
        shares[field] = min(lengths[field], room // (len(lengths) - done))
        room -= shares[field]
    return shares


def _pieces(ids: list[int], size: int, long: str) -> list[list[int]]:
    """What is read of one field, in pieces of at most `size` tokens."""
    if len(ids) <= size or long == "head":
        return [ids[:size]]
    if long == "tail":
        return [ids[len(ids) - size :]]
    if long == "ends":
        return [ids[: size // 2] + ids[len(ids) - (size - size // 2) :]]
    count = -(-len(ids) // size)
    if count > MOST_WINDOWS:
        starts = (number * (len(ids) - size) // (MOST_WINDOWS - 1) for number in range(MOST_WINDOWS))
        return [ids[start : start + size] for start in starts]
    # Of equal length, so that the plain mean of the windows' vectors gives each token the same weight.
    return [ids[number * len(ids) // count : (number + 1) * len(ids) // count] for number in range(count)]

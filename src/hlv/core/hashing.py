"""Hashes that are the same on every machine and in every release: stored runs depend on them."""

import hashlib
import json
import re
from collections.abc import Iterable
from typing import Any

import numpy as np

_EMAIL = re.compile(r"[\w.%+'-]{1,64}@[\w-]{1,63}(?:\.[\w-]{1,63})*\.[^\W\d][\w-]{0,62}")


def digest(value: Any, length: int = 16) -> str:
    """A short hexadecimal hash of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]


def text_id(text: str, pair: str | None = None) -> str:
    """The id of an item that has none. It does not give the text away."""
    joined = text if pair is None else f"{text}\0{pair}"
    return hashlib.sha256(joined.encode(errors="surrogatepass")).hexdigest()[:16]


def draws(ids: Iterable[str], seed: int, purpose: str) -> np.ndarray:
    """A number in [0, 1) per id, which no other id and no row order can change."""
    prefix = f"{purpose}:{seed}:"
    raw = b"".join(hashlib.blake2b((prefix + id_).encode(), digest_size=8).digest() for id_ in ids)
    # The top 53 of 64 bits are as many as a float holds exactly.
    return (np.frombuffer(raw, dtype="<u8") >> 11) / 2.0**53


def pseudonym(address: str) -> str:
    return f"annotator-{digest(address.casefold(), 10)}"


def hide_emails(text: str) -> str:
    """An annotator's id, with a stable pseudonym in place of each e-mail address."""
    if "@" not in text:
        return text
    return _EMAIL.sub(lambda found: pseudonym(found[0]), text)

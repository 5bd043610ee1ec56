"""Errors that reach the user as a short message. Any other exception is a bug in hlv."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class HlvError(Exception):
    """Work that could not be done, with the cause and the remedy in its message.

    Example:
        >>> issubclass(hlv.InputError, hlv.HlvError)
        True
    """

    exit_status = 1


class InputError(HlvError):
    """A mistake in the user's files or settings.

    Example:
        >>> try:
        ...     hlv.train("epohcs=3")
        ... except hlv.InputError as error:
        ...     print(str(error).partition("?")[0])
        Unknown setting 'epohcs'. Did you mean 'epochs'
    """

    exit_status = 2


@contextmanager
def as_user_error() -> Iterator[None]:
    """Explain the faults of a disk, which can strike at any write."""
    try:
        yield
    except OSError as error:
        where = error.filename or "a file"
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise HlvError(
                f"No room to write {where}. Free some disk space, then run the same command again."
            ) from error
        if error.errno == errno.ENAMETOOLONG:
            raise InputError(
                f"{str(where)[:60]!r}… is too long for a file's name. Texts go in a list."
            ) from error
        if error.errno in (errno.EACCES, errno.EPERM, errno.EROFS, errno.ENOTDIR, errno.EEXIST, errno.EISDIR):
            raise InputError(
                f"Cannot use {where}: {error.strerror}. Choose another place: `out` sets it for runs, "
                "HLV_CACHE_DIR for caches and HLV_DATA_DIR for downloads."
            ) from error
        raise


def listing(names: Iterable[object], most: int = 12) -> str:
    """The first few names, for a message."""
    shown = [str(name) for name in names]
    rest = f" and {len(shown) - most} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest of the known names, and lists them."""
    options = list(known)
    if not options:
        return "There are none to choose from."
    folded = {option.casefold(): option for option in options}
    close = get_close_matches(name.casefold(), folded, n=1)
    guess = f"Did you mean {folded[close[0]]!r}? " if close else ""
    return f"{guess}Choose from: {listing(options, 30)}."

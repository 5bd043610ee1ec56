"""Keeping freed memory for the next step, in a process that hlv owns. No torch."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

from hlv.core.process import is_ours

_TRIM_THRESHOLD, _MMAP_THRESHOLD, _MMAP_MAX = -1, -3, -4  # mallopt's names for its parameters


@contextmanager
def reusing_memory(wanted: bool) -> Iterator[None]:
    """Have glibc keep freed memory, rather than return each large tensor's pages and fault them in again.

    A step on the CPU frees and allocates the same sizes as the one before it. `mallopt` cannot be undone,
    so a library call never uses it.
    """
    if not (wanted and is_ours() and platform.libc_ver()[0] == "glibc"):
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(_MMAP_MAX, 0)
    libc.mallopt(_TRIM_THRESHOLD, -1)
    try:
        yield
    finally:  # the values that glibc settles on by itself after large allocations
        libc.mallopt(_MMAP_MAX, 65536)
        libc.mallopt(_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_TRIM_THRESHOLD, 64 << 20)
        libc.malloc_trim(0)

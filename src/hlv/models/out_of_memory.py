"""Running out of memory, as an error that says what to try. No torch."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from hlv.core.errors import HlvError

_NO_MEMORY = re.compile("allocate memory|not enough memory|out of memory|Invalid buffer size|_ALLOC_FAILED")
_FOR_TRAINING = (
    "With an encoder, lower model.micro_batch_tokens, which leaves the batch as it is, or try "
    "model.gradient_checkpointing=true, model.freeze=true, model.quantize=4bit (with LoRA or a frozen "
    "encoder) or a smaller model. Without one, merge rare classes or set data.limit."
)


@contextmanager
def memory_advice(advice: str = _FOR_TRAINING) -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # Torch has a class of its own for a GPU's memory, and says it in words for the CPU's.
        if type(error).__name__.endswith("MemoryError") or _NO_MEMORY.search(str(error)):
            raise HlvError(f"Memory ran out. {advice}") from error
        raise

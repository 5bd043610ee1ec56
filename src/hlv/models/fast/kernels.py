"""Attention and dropout, each in the form that is fastest on its device."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor, nn

_switching = threading.Lock()
_found_on_entry: list[bool] = []  # whether cuDNN was allowed, for each open `any_shape` of any thread


@contextmanager
def any_shape() -> Iterator[None]:
    """Rule out cuDNN's attention, which plans anew for each shape, while most batches bring new ones.

    The switch is the whole process's, so the last thread to leave puts it back as the first one found it.
    """
    with _switching:
        _found_on_entry.append(torch.backends.cuda.cudnn_sdp_enabled())
        torch.backends.cuda.enable_cudnn_sdp(False)
    try:
        yield
    finally:
        with _switching:
            torch.backends.cuda.enable_cudnn_sdp(_found_on_entry.pop())


def attend(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, scale: float, p: float) -> Tensor:
    """[sequences, heads, length, D] each. Without a mask of real keys it is causal; `p` is for dropout."""
    with any_shape():
        return nn.functional.scaled_dot_product_attention(
            query, key, value, mask, p, is_causal=mask is None, scale=scale
        )


def dropout(values: Tensor, p: float, onto: Tensor | None = None) -> Tensor:
    """The values after dropout, added to `onto` if that is given."""
    if not values.is_cpu or not 0 < p < 0.99:
        values = nn.functional.dropout(values, p)
        return values if onto is None else onto + values
    # From 16 random bits a value, as torch's CPU sampler takes about ten times as long. They are seeded
    # from torch's generator, which recomputation rewinds and a run's seed governs.
    source = np.random.SFC64(int(torch.randint(2**62, ())))
    bits = source.random_raw(-(-values.numel() // 4)).view(np.uint16)[: values.numel()]
    dropped = round(p * 2**16)
    keep = torch.from_numpy((bits >= dropped).view(np.uint8)).view(values.shape).to(values.dtype)
    onto = values.new_zeros(()) if onto is None else onto
    return torch.addcmul(onto, values, keep, value=2**16 / (2**16 - dropped))


class Dropout(nn.Dropout):
    def forward(self, values: Tensor) -> Tensor:
        return dropout(values, self.p) if self.training else values

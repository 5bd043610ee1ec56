"""An encoder's attention on a packed batch, in buckets of similar length.

On a CPU the products written here are float32, as their shapes hardly repeat: see `few_shapes`.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from hlv.models.fast import kernels
from hlv.models.fast.few_shapes import widened
from hlv.models.fast.packing import Packed


@contextmanager
def _without_autocast() -> Iterator[None]:
    """As a decorator, torch's own keeps one state for all threads. This makes one for each call."""
    with torch.autocast("cpu", enabled=False):
        yield


class Layout(NamedTuple):
    """Where each head's vectors go between the tokens' order and the buckets', which attention can use as is.

    Tokens' rows are [T, 3, heads] before attention and [T, heads] after it. A bucket's rows are
    [3, sequences, heads, length] and [sequences, heads, length].
    """

    packed: Packed
    heads: int
    gather: Tensor  # [3 * P * heads], the token's row for each of the buckets'
    outputs: Tensor  # [T * heads], the buckets' row for each of the tokens'
    sources: Tensor  # [P * heads], the reverse

    @classmethod
    def of(cls, packed: Packed, heads: int) -> "Layout":
        device, gather, sources, outputs, start = packed.slot_token.device, [], [], [], 0
        within = torch.arange(3 * heads, device=device).view(3, 1, heads, 1)
        for mask in packed.masks:
            tokens = packed.slot_token[start : start + mask.numel()].view(len(mask), 1, -1)
            gather.append((tokens * 3 * heads + within).flatten())
            sources.append((tokens * heads + within[0]).flatten())
            rows = torch.arange(heads * mask.numel(), device=device).view(len(mask), heads, -1)
            outputs.append(rows.mT.flatten(0, 1) + heads * start)  # [slots, heads]
            start += mask.numel()
        of_tokens = torch.cat(outputs)[packed.token_slot].flatten()
        return cls(packed, heads, torch.cat(gather), of_tokens, torch.cat(sources))

    def buckets(self, rows: Tensor, parts: int) -> Iterator[list[Tensor]]:
        """For each bucket, that many views of its rows: [sequences, heads, length, D]."""
        masks = self.packed.masks
        pieces = iter(rows.split([self.heads * mask.numel() for mask in masks for _ in range(parts)]))
        for mask in masks:
            yield [next(pieces).view(len(mask), self.heads, -1, rows.shape[1]) for _ in range(parts)]


def for_all_tokens(states: list[Tensor], layout: Layout, p: float) -> Tensor:
    """Queries, keys and values, [T, H] each, to [T, H]. `p` is for dropout."""
    (tokens, width), on_cpu = states[0].shape, states[0].is_cpu
    if on_cpu and not p and not torch.is_grad_enabled():
        return _by_length(states, layout)
    size = width // layout.heads
    rows = torch.cat(states, 1).view(-1, size).index_select(0, layout.gather)
    if on_cpu and p:
        return _WithDropout.apply(rows, layout, p).view(tokens, width)
    outputs = [
        kernels.attend(query, key, value, mask, size**-0.5, p).reshape(-1, size)
        for (query, key, value), mask in zip(layout.buckets(rows, 3), layout.packed.masks, strict=True)
    ]
    return torch.cat(outputs).index_select(0, layout.outputs).view(tokens, width)


def _by_length(states: list[Tensor], layout: Layout) -> Tensor:
    """For prediction, whose batches have few lengths: sequences of one length need no copy and no mask."""
    lengths, counts = layout.packed.lengths.unique_consecutive(return_counts=True)
    groups, outputs = zip(*(state.split((lengths * counts).tolist()) for state in states), strict=True), []
    for count, group in zip(counts.tolist(), groups, strict=True):
        query, key, value = (
            rows.view(count, len(rows) // count, layout.heads, -1).transpose(1, 2) for rows in group
        )
        output = nn.functional.scaled_dot_product_attention(query, key, value)
        outputs.append(output.transpose(1, 2).reshape_as(group[0]))
    return torch.cat(outputs)


@_without_autocast()
def for_one_token(query: Tensor, hidden: Tensor, key: Any, value: Any, layout: Layout, p: float) -> Tensor:
    """For one query a sequence, [B, H] to [B, H], without any token's key or value.

    q·(Kx) is (qK)·x, and a weighted sum of Vx is V times that of x. So the linear layers `key` and `value`
    are applied once a sequence instead of once a token. A column of ones in x carries their biases.
    """
    query = widened(query) if query.is_cpu else query
    masks, query = layout.packed.masks, query.unflatten(1, (layout.heads, -1))
    to_key, to_value = (  # [heads, D, H + 1]
        torch.cat([layer.weight, layer.bias[:, None]], 1).to(query.dtype).unflatten(0, (layout.heads, -1))
        for layer in (key, value)
    )
    probes = torch.einsum("bhd,hdx->bhx", query * query.shape[2] ** -0.5, to_key).split([*map(len, masks)])
    slots = nn.functional.pad(hidden.to(query.dtype), (0, 1), value=1).index_select(
        0, layout.packed.slot_token
    )
    sums = []
    for probe, rows, mask in zip(probes, slots.split([mask.numel() for mask in masks]), masks, strict=True):
        tokens = rows.unflatten(0, (len(mask), -1))  # [sequences, length, H + 1]
        weights = torch.where(mask[:, 0], probe @ tokens.mT, -torch.inf).softmax(-1)
        sums.append(kernels.dropout(weights, p) @ tokens)
    return torch.einsum("bhx,hdx->bhd", torch.cat(sums), to_value).flatten(1)


class _WithDropout(torch.autograd.Function):
    """The buckets' rows to the tokens', [T * heads, D], on a CPU, whose fused kernel has no dropout.

    Each product is written straight to its place, where autograd would copy it twice, and no mask is kept.
    """

    @staticmethod
    @_without_autocast()
    def forward(ctx: Any, given: Tensor, layout: Layout, p: float) -> Tensor:
        rows = widened(given)
        outputs, kept = rows.new_empty(len(rows) // 3, rows.shape[1]), []
        buckets = zip(layout.buckets(rows, 3), layout.buckets(outputs, 1), layout.packed.masks, strict=True)
        for (query, key, value), (output,), mask in buckets:
            scores, hidden = query @ key.mT, torch.where(mask, 0.0, -torch.inf).to(rows.dtype)
            weights = torch.add(hidden, scores, alpha=rows.shape[1] ** -0.5, out=scores).softmax(-1)
            dropped = kernels.dropout(weights, p)
            torch.matmul(dropped, value, out=output)
            kept += [weights, dropped]
        ctx.layout = layout
        ctx.save_for_backward(given, *kept)
        return outputs.to(given.dtype).index_select(0, layout.outputs)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        layout, (given, *kept) = ctx.layout, ctx.saved_tensors
        rows = widened(given)
        d_rows, d_outputs = torch.empty_like(rows), gradient.index_select(0, layout.sources).to(rows.dtype)
        views = layout.buckets(rows, 3), layout.buckets(d_rows, 3), layout.buckets(d_outputs, 1)
        buckets = zip(*views, layout.packed.masks, kept[::2], kept[1::2], strict=True)
        for (query, key, value), (d_query, d_key, d_value), (d_output,), mask, weights, dropped in buckets:
            d_output.mul_(mask.mT.to(rows.dtype))  # padding has a copy of a real token's gradient
            torch.matmul(dropped.mT, d_output, out=d_value)
            d_scores = (d_output @ value.mT).mul_(dropped)  # then through the softmax and the scale
            d_scores.addcmul_(weights, d_scores.sum(-1, keepdim=True), value=-1).mul_(rows.shape[1] ** -0.5)
            torch.matmul(d_scores, key, out=d_query)
            torch.matmul(d_scores.mT, query, out=d_key)
        return d_rows.to(given.dtype), None, None

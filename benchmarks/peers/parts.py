"""For each part of the fast path, a function that switches it off in this process."""

import torch

from hlv.models import encoder, heap
from hlv.models.fast import attention, bert, kernels, packing, seen_embeddings


def _replacing(owner, name, value):
    return lambda: setattr(owner, name, value)


def _pooled_from_all_tokens(self, part):
    return encoder._pool(self._states(part, inner=False)[0], part, self.spec.pooling)


def _torch_dropout(values, p, onto=None):
    values = torch.nn.functional.dropout(values, p)
    return values if onto is None else onto + values


def _torch_attention(rows, layout, p):
    size, buckets = rows.shape[1], zip(layout.buckets(rows, 3), layout.packed.masks, strict=True)
    outputs = [kernels.attend(*parts, mask, size**-0.5, p).reshape(-1, size) for parts, mask in buckets]
    return torch.cat(outputs).index_select(0, layout.outputs)


def _in_buckets(states, layout):
    with torch.enable_grad():  # which chooses that path; nothing here needs a gradient
        return attention.for_all_tokens(states, layout, 0)


PARTS = {
    "nothing": lambda: None,  # which shows the noise
    "packing": _replacing(packing, "supports", lambda config: False),
    "seen embeddings": _replacing(seen_embeddings, "narrow", lambda model, ids: None),
    "one token in the last layer": _replacing(encoder.Encoder, "_pooled", _pooled_from_all_tokens),
    "no keys in the last layer": _replacing(bert, "_plain", lambda *layers: False),
    "cheap dropout": _replacing(kernels, "dropout", _torch_dropout),
    "own attention": _replacing(attention._WithDropout, "apply", _torch_attention),
    "attention by length": _replacing(attention, "_by_length", _in_buckets),
    "reused memory": _replacing(heap, "is_ours", lambda: False),
    "huge pages": lambda: None,  # `with_hlv` sets its variable, before torch is imported
}

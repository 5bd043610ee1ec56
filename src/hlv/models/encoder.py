"""A transformer and a pooling: texts in, a vector each out."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from hlv.core.console import progress
from hlv.core.votes import Texts
from hlv.models.fast import bert, kernels, packing, seen_embeddings
from hlv.models.fast.few_shapes import few_shapes
from hlv.models.hardware import Hardware
from hlv.models.heap import reusing_memory
from hlv.models.own_layers import OwnLayers
from hlv.models.pretrained import Pretrained
from hlv.models.spec import ModelSpec
from hlv.models.tokens import MicroBatches, Padded, Tokens, mention_cuts, tokenise

Part = Padded | packing.Packed
_QUIET_TEXTS = 64  # up to this many are encoded without a progress bar


def inner_depth(layers: int) -> int:
    """How many layers the `inner` view has passed through. Those after it serve the pretraining task."""
    return round(layers * 2 / 3)


class Encoder(nn.Module):
    def __init__(
        self, spec: ModelSpec, pretrained: Pretrained, hardware: Hardware, to_train: bool = False
    ) -> None:
        super().__init__()
        self.spec, self.pretrained, self.hardware = spec, pretrained, hardware
        self.own_layers = OwnLayers(spec, pretrained).to(hardware.device)
        self.transformer = pretrained.load(spec, hardware, to_train)
        self.width = self.own_layers.width
        self.mentions_cuts = not to_train  # a fit counts its cut texts itself, once
        if spec.fast and packing.supports(pretrained.config):
            packing.install(self.transformer)
        self.train()  # transformers loads in evaluation mode, and Lightning leaves the mode as it finds it

    def prepare(self, texts: Texts) -> Tokens:
        tokens = tokenise(texts, self.spec, self.pretrained)
        if self.mentions_cuts:
            mention_cuts(int(tokens.cut.sum()), len(texts), self.spec, self.pretrained)
        return tokens

    def cut(self, texts: Texts) -> np.ndarray:
        """Whether each item loses tokens, [N]."""
        return self.prepare(texts).cut

    def narrow(self, texts: Texts) -> None:
        """Until `widen`, only the embeddings of these texts' tokens are parameters."""
        if self.spec.fast and self.spec.tunes_all:
            ids = np.concatenate(self.prepare(texts).sequences["input_ids"])
            seen_embeddings.narrow(self.transformer, np.flatnonzero(np.bincount(ids)))

    def widen(self) -> None:
        seen_embeddings.widen(self.transformer)

    def forward(self, batch: MicroBatches) -> Tensor:
        """[B, width] in float32.

        A batch too large for memory keeps only its vectors, and recomputes each part in the backward pass.
        The loss still sees the whole batch, so one that is not a mean over examples stays exact.
        """
        *earlier, last = batch.parts
        if batch.recompute and torch.is_grad_enabled():
            vectors = [checkpoint(self._pooled, part, use_reentrant=False) for part in earlier]
        else:
            vectors = [self._pooled(part) for part in earlier]
        return self.own_layers(batch.by_item(torch.cat([*vectors, self._pooled(last)])))

    def embed(self, texts: Texts) -> Tensor:
        """[N, width] on the CPU, without dropout."""
        return self._infer(self.prepare(texts), self, self.width)

    def embed_views(self, tokens: Tokens, token: str) -> Tensor:
        """[N, 3, H] on the CPU: the last layer's mean, an inner layer's mean, and the first or last token."""
        views = partial(self._views, token=token)
        hidden = self.pretrained.config.hidden_size
        return self._infer(
            tokens, lambda batch: batch.by_item(torch.cat([*map(views, batch.parts)])), 3, hidden
        )

    @torch.no_grad()
    def _infer(self, tokens: Tokens, encode: Callable[[MicroBatches], Tensor], *shape: int) -> Tensor:
        """Items of similar length go together, so that there is next to no padding."""
        device, count = self.hardware.device, len(tokens.cut)
        self.eval()
        if next(self.parameters()).device.type != device.type:
            self.to(device)
        vectors = torch.empty(count, *shape)
        many = count > _QUIET_TEXTS
        reuse = reusing_memory(
            many and self.spec.fast and self.spec.base_dtype == "float32" and device.type == "cpu"
        )
        with progress(many) as bar, self.hardware.autocast(), reuse:
            task = bar.add_task("Encoding texts", total=count)
            for items in tokens.of_similar_length():
                vectors[items] = encode(tokens.collate(items).to(device)).cpu()
                bar.advance(task, len(items))
        return vectors

    def _pooled(self, part: Part) -> Tensor:
        """A vector for each sequence, [S, H]."""
        pooling = self.spec.pooling
        if pooling != "mean" and self._is_fast_bert(part):  # which can skip the other tokens at the end
            return self._bert(part, _places(part, pooling))[0]
        return _pool(self._states(part, inner=False)[0], part, pooling)

    def _views(self, part: Part, token: str) -> Tensor:
        """[S, 3, H]."""
        last, inner = self._states(part, inner=True)
        return torch.stack(
            [_pool(last, part, "mean"), _pool(inner, part, "mean"), _pool(last, part, token)], 1
        )

    def _states(self, part: Part, inner: bool) -> list[Tensor]:
        """The last layer's states, then an inner layer's if asked: [T, H] if packed, else [S, L, H]."""
        if self._is_fast_bert(part):
            return self._bert(
                part, None, inner_depth(self.pretrained.config.num_hidden_layers) if inner else None
            )
        model: Any = self.transformer
        model = model.get_encoder() if self.pretrained.config.is_encoder_decoder else model
        packed = {"packed": part} if isinstance(part, packing.Packed) else {}
        with kernels.any_shape(), few_shapes(self.spec, self.hardware):
            output = model(**part.tokens, **packed, output_hidden_states=inner)
        states = [output.last_hidden_state]
        if inner:  # the first of the hidden states is the embeddings' output
            states.append(output.hidden_states[inner_depth(len(output.hidden_states) - 1)])
        return [(state[0] if packed else state).float() for state in states]

    def _is_fast_bert(self, part: Part) -> bool:
        """Whether `fast.bert` computes the layers, and not transformers."""
        return isinstance(part, packing.Packed) and self.pretrained.config.model_type in packing.ENCODERS

    def _bert(self, part: Any, wanted: Tensor | None, inner: int | None = None) -> list[Tensor]:
        recompute = self.spec.gradient_checkpointing and torch.is_grad_enabled()
        return [state.float() for state in bert.run(self.transformer, part, wanted, recompute, inner)]


def _places(part: Part, token: str) -> Tensor:
    """Where each sequence's first or last token is: among all tokens if packed, else in its own row."""
    lengths = part.lengths
    offset = lengths - 1 if token == "last" else torch.zeros_like(lengths)
    return lengths.cumsum(0) - lengths + offset if isinstance(part, packing.Packed) else offset


def _pool(states: Tensor, part: Part, pooling: str) -> Tensor:
    """Tokens' states to a vector for each sequence, [S, H]."""
    count = len(part.lengths)
    if isinstance(part, packing.Packed):
        if pooling != "mean":
            return states[_places(part, pooling)]
        total = states.new_zeros(count, states.shape[1]).index_add(0, part.sequence, states)
    elif pooling != "mean":
        return states[torch.arange(count, device=states.device), _places(part, pooling)]
    else:
        total = (states * part.tokens["attention_mask"][..., None]).sum(1)
    return total / part.lengths[:, None]

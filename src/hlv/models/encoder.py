"""A transformer and a pooling: texts in, a vector each out."""

from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.utils._pytree import tree_map_only
from torch.utils.checkpoint import checkpoint

from hlv.core.console import progress
from hlv.core.votes import Texts
from hlv.models.fast import bert, kernels, packing, seen_embeddings
from hlv.models.hardware import Hardware
from hlv.models.heap import reusing_memory
from hlv.models.pretrained import Pretrained
from hlv.models.spec import ModelSpec
from hlv.models.tokens import MicroBatches, Padded, Tokens, tokenise


class Encoder(nn.Module):
    def __init__(
        self, spec: ModelSpec, pretrained: Pretrained, hardware: Hardware, to_train: bool = False
    ) -> None:
        super().__init__()
        self.spec, self.pretrained, self.hardware = spec, pretrained, hardware
        self.transformer = pretrained.load(spec, hardware, to_train)
        self.width: int = pretrained.config.hidden_size
        if spec.fast and packing.supports(pretrained.config):
            packing.install(self.transformer)
        self.train()  # transformers loads in evaluation mode, and Lightning leaves the mode as it finds it

    def prepare(self, texts: Texts) -> Tokens:
        return tokenise(texts, self.spec, self.pretrained)

    def narrow(self, texts: Texts) -> None:
        """Until `widen`, only the embeddings of these texts' tokens are parameters."""
        if self.spec.fast and self.spec.tunes_all:
            ids = np.concatenate(self.prepare(texts).sequences["input_ids"])
            seen_embeddings.narrow(self.transformer, np.flatnonzero(np.bincount(ids)))

    def widen(self) -> None:
        seen_embeddings.widen(self.transformer)

    def forward(self, batch: MicroBatches) -> Tensor:
        """[B, H] in float32.

        A batch too large for memory keeps only its vectors, and recomputes each part in the backward pass.
        The loss still sees the whole batch, so one that is not a mean over examples stays exact.
        """
        *earlier, last = batch.parts
        if batch.recompute and torch.is_grad_enabled():
            vectors = [checkpoint(self._encode, part, use_reentrant=False) for part in earlier]
        else:
            vectors = [self._encode(part) for part in earlier]
        return torch.cat([*vectors, self._encode(last)]).index_select(0, batch.restore)

    def _encode(self, part: Padded | packing.Packed) -> Tensor:
        pooling, lengths = self.spec.pooling, part.lengths
        offset = lengths - 1 if pooling == "last" else torch.zeros_like(lengths)
        if isinstance(part, packing.Packed):
            if pooling != "mean":
                return self._packed(part, lengths.cumsum(0) - lengths + offset)
            hidden = self._packed(part, None)  # [T, H]
            total = hidden.new_zeros(len(lengths), self.width).index_add(0, part.sequence, hidden)
        else:
            model = self.transformer
            model = model.get_encoder() if self.pretrained.config.is_encoder_decoder else model  # type: ignore[operator]
            with kernels.any_shape():
                hidden = model(**part.tokens).last_hidden_state.float()  # [B, L, H]
            if pooling != "mean":
                return hidden[torch.arange(len(lengths), device=hidden.device), offset]
            total = (hidden * part.tokens["attention_mask"][..., None]).sum(1)
        return total / lengths[:, None]

    def _packed(self, part: packing.Packed, wanted: Tensor | None) -> Tensor:
        if self.pretrained.config.model_type not in packing.ENCODERS:
            return packing.run_decoder(self.transformer, part, wanted).float()
        recompute = self.spec.gradient_checkpointing and torch.is_grad_enabled()
        return bert.run(self.transformer, part, wanted, recompute).float()

    @torch.no_grad()
    def embed(self, texts: Texts) -> Tensor:
        """[N, H] on the CPU, without dropout."""
        tokens, device = self.prepare(texts), self.hardware.device
        self.eval().to(device)
        vectors = torch.empty(len(texts), self.width)
        reuse = reusing_memory(self.spec.fast and self.spec.base_dtype == "float32" and device.type == "cpu")
        with progress() as bar, self.hardware.autocast(), reuse:
            task = bar.add_task("Encoding texts", total=len(texts))
            for items in _similar_lengths(tokens.lengths, self.spec.micro_batch_tokens):
                batch = tree_map_only(Tensor, lambda tensor: tensor.to(device), tokens.collate(items))
                vectors[items] = self(batch).cpu()
                bar.advance(task, len(items))
        return vectors


def _similar_lengths(lengths: np.ndarray, budget: int) -> Iterator[np.ndarray]:
    order = np.argsort(lengths, kind="stable")
    yield from np.split(order, packing.length_cuts(lengths[order], 1.0, budget))

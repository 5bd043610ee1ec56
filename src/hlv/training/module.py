"""The one LightningModule. It knows neither its encoder nor its method by name."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from lightning import LightningModule
from torch import Tensor

from hlv.core.errors import HlvError, InputError
from hlv.core.predictions import Predictions
from hlv.core.votes import Corpus
from hlv.data.batches import Batch
from hlv.methods.base import Method
from hlv.methods.fairness_penalty import soft_f1_gap
from hlv.models.encoder import Encoder
from hlv.models.fast import kernels
from hlv.models.neural import NeuralModel
from hlv.scores.fairness import Weighting
from hlv.scores.individual import INDIVIDUAL_SCORES
from hlv.scores.summary import Scores, summarise
from hlv.training.distributed.ranks import gather

_STEPS_PER_LOOK = 50  # reading the loss waits for the device, so it is not done at every step


class VotesModule(LightningModule):
    cell_weights: Tensor

    def __init__(
        self,
        model: NeuralModel,
        method: Method,
        corpus: Corpus,
        weighting: Weighting,
        config: Mapping[str, Any],
        prefix: str = "",
    ) -> None:
        super().__init__()
        self.model, self.method, self.config = model, method, config
        self.corpus, self.weighting, self.prefix = corpus, weighting, prefix
        self._dev: list[Tensor] = []  # every rank sees every dev item, so there is nothing to synchronise
        self._dev_views: list[Tensor] = []  # a row per vote, if the objective is a score of votes
        self.dev_scores: Scores = {}  # of the latest epoch
        self._losses: list[Tensor] = []
        weights = torch.tensor(np.outer(weighting.group_weights, weighting.class_weights)).float()
        self.register_buffer("cell_weights", weights, persistent=False)

    def forward(self, batch: Batch) -> Tensor:
        """The whole batch's features, [B, H]."""
        features = self.model.encoder(batch.inputs)
        return gather(features, len(batch.item)) if self.trainer.world_size > 1 else features

    def on_train_epoch_start(self) -> None:
        # Dropout then depends on no earlier epoch, so a resumed run repeats an unbroken one.
        seeds = np.random.SeedSequence([self.config["seed"], self.current_epoch, self.global_rank])
        torch.manual_seed(int(seeds.generate_state(1)[0]))

    def training_step(self, batch: Batch) -> Tensor:
        features, head = self(batch), self.model.head
        with torch.autocast(self.device.type, enabled=False):
            loss = self.method.loss(head, features, batch)
            if not isinstance(loss, Tensor) or loss.ndim:
                raise InputError(
                    f"The loss of method={self.method.name} must be one number, such as a .mean()."
                )
            if strength := self.config["fairness_penalty"]:
                gap = soft_f1_gap(head.labels, head(features).exp(), batch, self.cell_weights)
                loss = loss + strength * gap
        self._losses.append(loss.detach())
        return loss

    def on_train_batch_end(self, *_: Any) -> None:
        if len(self._losses) == _STEPS_PER_LOOK:
            self._record_loss()

    def on_validation_epoch_start(self) -> None:
        self._record_loss()

    def on_train_epoch_end(self) -> None:
        self._record_loss()

    def _record_loss(self) -> None:
        if self._losses:
            loss = self._finite(torch.stack(self._losses).mean())
            self._losses.clear()
            self._record(
                {"train/loss": float(loss), "train/lr": self.trainer.optimizers[0].param_groups[0]["lr"]}
            )

    def validation_step(self, batch: Batch) -> None:
        features, head = self._finite(self(batch)), self.model.head
        whose = batch.vote_row, batch.vote_annotator
        with torch.autocast(self.device.type, enabled=False):
            self._dev.append(self._finite(head.crowd(features, *whose)).cpu())
            if self.config["objective"] in INDIVIDUAL_SCORES:
                self._dev_views.append(self._finite(head.views(features, *whose).exp()).cpu())

    def on_validation_epoch_end(self) -> None:
        by_class = self.corpus.labels.by_class
        views = by_class(torch.cat(self._dev_views)).numpy() if self._dev_views else None
        items = Predictions.of(self.corpus, "dev", by_class(torch.cat(self._dev)).numpy(), views)
        self._dev, self._dev_views = [], []
        # Without traits, whose values would become the names of curves.
        by_vote = None if views is None or not items.by_vote else replace(items.by_vote, traits={})
        scores = summarise("dev", replace(items, by_vote=by_vote), self.weighting)
        self.dev_scores = {name: v for name, v in scores.items() if not name.startswith("dev/fairness/")}
        self._record({name: score for name, score in self.dev_scores.items() if score is not None})

    def _record(self, values: Mapping[str, float]) -> None:
        named = {self.prefix + name: value for name, value in values.items()}
        for logger in self.loggers:
            logger.log_metrics({**named, "epoch": self.current_epoch + 1}, self.global_step)

    def _finite(self, values: Tensor) -> Tensor:
        if not values.isfinite().all():
            raise HlvError(
                f"Training diverged by step {self.global_step}: its numbers turned NaN or infinite. "
                f"Try a lower lr than {self.config['lr']:g}, or trainer.precision=32-true."
            )
        return values

    def setup(self, stage: str) -> None:
        if isinstance(self.model.encoder, Encoder):
            self.model.encoder.narrow(self.corpus.train.texts)

    def teardown(self, stage: str) -> None:
        if isinstance(self.model.encoder, Encoder):
            self.model.encoder.widen()

    def configure_optimizers(self) -> Any:
        lr, options = self.config["lr"], self.config["optimizer"]
        encoder = [p for p in self.model.encoder.parameters() if p.requires_grad]
        head = [p for p in self.model.head.parameters() if p.requires_grad]
        groups: list[dict[str, Any]] = [
            {"params": [p for p in encoder if p.ndim > 1], "weight_decay": options["weight_decay"]},
            {"params": [p for p in encoder if p.ndim <= 1]},
            {"params": head, "lr": lr * options["head_lr_factor"] if encoder else lr},
        ]
        optimizer = torch.optim.AdamW([g for g in groups if g["params"]], lr, weight_decay=0.0, fused=True)
        steps = int(self.trainer.estimated_stepping_batches)
        warmup, linear = int(options["warmup"] * steps), options["schedule"] == "linear"

        def share_of_peak(step: int) -> float:
            if step < warmup:
                return (step + 1) / warmup
            return (steps - step) / max(steps - warmup, 1) if linear else 1.0

        scheduler = torch.optim.lr_scheduler.LambdaLR(optimizer, share_of_peak)
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}

    def backward(self, *args: Any, **kwargs: Any) -> None:
        with kernels.any_shape():  # a layer that is recomputed must use the kernel that it used before
            super().backward(*args, **kwargs)

    def optimizer_step(self, *args: Any, **kwargs: Any) -> None:
        super().optimizer_step(*args, **kwargs)
        self.zero_grad()  # Lightning would keep the gradients beside the next step's activations

    def on_before_optimizer_step(self, optimizer: torch.optim.Optimizer) -> None:
        """Clip here, as Lightning's own clipping refuses a fused optimiser under mixed precision."""
        if (clip := self.config["optimizer"]["clip"]) is None:
            return
        parameters = [p for group in optimizer.param_groups for p in group["params"] if p.grad is not None]
        norm = torch.nn.utils.get_total_norm([p.grad for p in parameters])
        # On a CPU, looking at the norm is free, and usually saves a pass over every gradient.
        if not norm.is_cpu or norm > clip:
            torch.nn.utils.clip_grads_with_norm_(parameters, clip, norm)

    def cpu(self) -> "VotesModule":
        """Lightning calls this after training. The encoder predicts next, and may not fit the host."""
        self.model.head.cpu()
        return self

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["state_dict"] = self.model.training_state()

    def on_load_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        """An earlier release's checkpoint has AdamW's moments for every row of the word embeddings."""
        for name, rows in self.model.narrowed().items():
            if checkpoint["state_dict"][name].shape == rows.table.shape:
                matrices = [p for p in self.model.encoder.parameters() if p.requires_grad and p.ndim > 1]
                place = next(i for i, matrix in enumerate(matrices) if matrix is rows.weight)
                state = checkpoint["optimizer_states"][0]["state"][place]
                state |= {moment: rows.select(state[moment], 0.0) for moment in ("exp_avg", "exp_avg_sq")}

    def load_state_dict(self, state_dict: Mapping[str, Any], *_: Any, **__: Any) -> None:
        self.model.restore(state_dict)

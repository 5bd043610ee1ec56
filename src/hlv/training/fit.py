"""One fit of a neural method, from checked settings to the chosen epoch's model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from lightning import Callback
from lightning.pytorch.loggers import Logger

from hlv.core.errors import HlvError
from hlv.data.batches import Feed
from hlv.data.module import VotesDataModule
from hlv.methods.base import Method
from hlv.models.frozen import FrozenEncoder
from hlv.models.hardware import Hardware
from hlv.models.heap import reusing_memory
from hlv.models.neural import NeuralModel, make_encoder
from hlv.models.pretrained import Pretrained, fetching
from hlv.models.published import warn_of_differences
from hlv.models.spec import ModelSpec
from hlv.models.tokens import mention_cuts, token_limit
from hlv.scores.fairness import Weighting
from hlv.training.callbacks import Position, Progress, Stopwatch
from hlv.training.checkpoints import Checkpoints, keep_outcome, kept_outcome
from hlv.training.distributed.launcher import first_rank, leading
from hlv.training.distributed.ranks import Rank
from hlv.training.module import VotesModule
from hlv.training.signals import Signals, holding_signals
from hlv.training.trainer import find_hardware, make_trainer, quiet_lightning


@dataclass(frozen=True, eq=False)
class Fit:
    """The training of one model on `data`, on as many devices as the settings ask for."""

    config: Mapping[str, Any]
    data: VotesDataModule
    method: Method
    spec: ModelSpec
    weighting: Weighting
    scratch: Path  # the folder for checkpoints; the fit resumes from any that it finds there
    prefix: str = ""  # goes before the names of its curves, where a job has many fits: "fold-0/"
    stop_after: int | None = (
        None  # the last epoch to train; the learning rate still follows the whole schedule
    )
    in_fold: bool = False  # whether this is one of the fits of a cross-validation

    @property
    def _is_jobs_main_fit(self) -> bool:
        """Only that one prints notices, which the fits of folds would repeat."""
        return not self.prefix

    def run(self, logger: Logger | None, callbacks: Sequence[Callback]) -> tuple[NeuralModel, dict[str, Any]]:
        """The model, and what `run.json` records of its training."""
        # A fit seeds torch's generators, and the caller gets them back as they were.
        gpus = [torch.cuda.current_device()] if torch.cuda.is_initialized() else []
        with torch.random.fork_rng(devices=gpus):
            return self._run(logger, callbacks)

    def _run(
        self, logger: Logger | None, callbacks: Sequence[Callback]
    ) -> tuple[NeuralModel, dict[str, Any]]:
        hardware, devices = find_hardware(self.config["trainer"])
        rank_zero = first_rank(devices, self.config["trainer"].get("num_nodes", 1))
        pretrained = Pretrained.find(self.spec.name)
        if outcome := kept_outcome(self.scratch):  # training had ended when the job was stopped
            model = self._module(pretrained, hardware, Rank()).model
            model.restore(outcome["weights"])
            return model, outcome["record"]
        if self._is_jobs_main_fit:
            with fetching(self.spec.name):
                warn_of_differences(self.spec, pretrained.name, pretrained.revision)
        on_rank = partial(self._on_rank, pretrained)
        self.scratch.mkdir(parents=True, exist_ok=True)
        with holding_signals() as signals:
            try:
                # This process is rank 0. `leading` starts the other ranks, which run the function given.
                with leading(rank_zero, partial(on_rank, signals=Signals())) as rank:
                    model, record = on_rank(rank, signals, logger, callbacks)
            finally:
                self.data.trainer = None  # else the data would keep the model alive
            record |= self._cut_texts(model)
            keep_outcome(self.scratch, model.learned(), record)
        return model, record

    def _cut_texts(self, model: NeuralModel) -> dict[str, int]:
        """How many items of all the splits lost tokens, and at which length."""
        encoder, splits = model.encoder, [split for split in self.data.corpus.splits.values() if len(split)]
        cut = sum(int(encoder.cut(split.texts).sum()) for split in splits)
        if self._is_jobs_main_fit:
            mention_cuts(cut, sum(map(len, splits)), self.spec, encoder.pretrained)
        return {"cut_texts": cut, "cut_at": token_limit(self.spec, encoder.pretrained)}

    def _module(self, pretrained: Pretrained, hardware: Hardware, rank: Rank) -> VotesModule:
        """A new model for one rank. This also gives `data` the batches that the rank will draw."""
        corpus, seed = self.data.corpus, self.config["seed"]
        torch.manual_seed(seed)
        encoder = make_encoder(self.spec, pretrained, hardware, len(corpus.train.texts.fields), to_train=True)
        inputs: dict[str, Any] = {
            name: encoder.prepare(corpus.splits[name].texts)
            for name in ("train", "dev")
            if name in corpus.splits
        }
        if isinstance(encoder, FrozenEncoder):
            encoder.standardise_by(inputs["train"])
        torch.manual_seed(seed)  # again, as a frozen encoder is loaded only when its cache lacks texts
        head = self.method.head(encoder.width, corpus)
        class_counts = corpus.train.distribution.sum(axis=0) + 1  # so that no class has a count of 0
        head.start_from(torch.from_numpy(class_counts))
        shares = {name: rank.share_of(prepared) for name, prepared in inputs.items()}
        self.data.feed = Feed(corpus, self.method.examples(corpus), shares, self.config["batch_size"], seed)
        return VotesModule(
            NeuralModel(encoder, head), self.method, corpus, self.weighting, self.config, self.prefix
        )

    def _on_rank(
        self,
        pretrained: Pretrained,
        rank: Rank,
        signals: Signals,
        logger: Logger | None = None,
        callbacks: Sequence[Callback] = (),
    ) -> tuple[NeuralModel, dict[str, Any]]:
        """Train in one process. Every rank runs this, and only the result of rank 0 is used."""
        config, spec = self.config, self.spec
        if not self.scratch.is_dir():  # every rank resumes from rank 0's checkpoint
            raise HlvError(
                f"This node does not see {self.scratch}. Put `out` on a disk that all nodes share."
            )
        hardware, _ = find_hardware(config["trainer"], rank)  # weights load straight to its device
        module, stopwatch = self._module(pretrained, hardware, rank), Stopwatch()
        has_dev = "dev" in self.data.corpus.splits
        keep_last = config["keep_epoch"] == "last" or not has_dev
        patience = config["patience"] if has_dev else None
        objective, minutes = config["objective"], config["checkpoint_minutes"]
        checkpoints = Checkpoints(
            self.scratch, objective, keep_last, patience, minutes, signals, self.stop_after
        )
        # A frozen head's fold is trained again in about the time that saving each epoch would take.
        checkpoints.resumable = not (spec.freeze and self.in_fold)
        resume_point = checkpoints.resume_point()
        with (
            quiet_lightning(),
            reusing_memory(spec.fast and spec.tunes_all and hardware.device.type == "cpu"),
        ):
            trainer = make_trainer(
                config["trainer"],
                hardware,
                rank,
                max_epochs=config["epochs"],
                limit_val_batches=None if has_dev else 0,
                logger=logger,
                callbacks=[signals, Position(), stopwatch, Progress(objective), *callbacks, checkpoints],
                default_root_dir=self.scratch,
            )
            rank.meet()  # wait until every rank has loaded its model
            trainer.fit(module, datamodule=self.data, ckpt_path=resume_point, weights_only=True)
            # Free the gradients and AdamW's moments, to make room for predicting.
            module.zero_grad()
            trainer.optimizers[0].state.clear()
        return module.model, {
            "steps": trainer.global_step,
            "epochs": trainer.current_epoch,
            "best_epoch": checkpoints.restore_chosen(trainer, module) if rank.index == 0 else None,
            "examples": stopwatch.examples,
            "seconds": stopwatch.seconds,
            **hardware.record(),
            "devices": rank.count,
            "model_revision": pretrained.revision,
        }

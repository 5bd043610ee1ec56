"""Choosing an epoch, and surviving a kill."""

import time
import zipfile
from pathlib import Path
from typing import Any

import torch
from lightning import Callback, Trainer
from lightning.pytorch.plugins import TorchCheckpointIO
from torch import Tensor

from hlv.core.console import note, warn
from hlv.core.files import replacing
from hlv.scores.summary import MEANINGS
from hlv.training.callbacks import Position
from hlv.training.signals import Signals, Stopped


class Checkpoints(Callback):
    """Keeps the chosen epoch's weights on disk, and all that resuming needs.

    A checkpoint is written after each epoch, every so many minutes within one, and on a stop signal.

    Args:
        folder: Where the checkpoints go.
        objective: The dev score that chooses the epoch.
        keep_last: Choose the last epoch, whatever its score.
        patience: Stop after this many epochs without a better score.
        minutes: The time between checkpoints within an epoch.
        signals: The callback that holds back stop signals.
        stop_after: The last epoch to train.
    """

    def __init__(
        self,
        folder: Path,
        objective: str,
        keep_last: bool,
        patience: int | None,
        minutes: float | None,
        signals: Signals,
        stop_after: int | None = None,
    ) -> None:
        self.folder, self.objective, self.keep_last, self.patience = folder, objective, keep_last, patience
        self.stop_after, self.latest = stop_after, folder / "latest.ckpt"
        self.minutes, self.signals, self.resumable = minutes, signals, True
        self.best_epoch, self.best_score = 0, -float("inf")  # epochs count from 1; higher scores are better

    def state_dict(self) -> dict[str, Any]:
        return {"best_epoch": self.best_epoch, "best_score": self.best_score}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.best_epoch, self.best_score = state_dict["best_epoch"], state_dict["best_score"]

    def _weights(self, epoch: int) -> Path:
        return self.folder / f"epoch-{epoch}.pt"

    def resume_point(self) -> Path | None:
        if not self.latest.exists():
            return None
        if _is_whole(self.latest):
            saved = torch.load(self.latest, "cpu", weights_only=True, mmap=True)
            best = saved["callbacks"][self.state_key]["best_epoch"]
            if self.keep_last or not best or _is_whole(self._weights(best)):
                within = f"step {saved['global_step']}, in " if Position.is_within_epoch(saved) else ""
                note(f"Resuming after {within}epoch {saved['epoch'] + 1}.")
                return self.latest
        warn(f"The checkpoint in {self.folder} is damaged, so training starts again.")
        return None

    def on_train_start(self, *_: Any) -> None:
        self._saved = time.monotonic()

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        if trainer.is_last_batch:
            return  # Lightning would resume from here without scoring the epoch on dev
        due = self.minutes is not None and time.monotonic() - self._saved >= 60 * self.minutes
        signalled, due = self.signals.agree(trainer, due)
        if signalled or due:
            self._checkpoint(trainer, signalled)

    def _checkpoint(self, trainer: Trainer, stop: bool) -> None:
        if self.resumable:
            trainer.save_checkpoint(self.latest, weights_only=False)
        self._saved = time.monotonic()
        for path in self.folder.glob("epoch-*.pt"):
            if path != self._weights(self.best_epoch) and trainer.is_global_zero:
                path.unlink()
        if stop:
            note(f"Stopped by a signal after step {trainer.global_step}. The same command carries on.")
            raise Stopped

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        epoch, value = trainer.current_epoch + 1, module.dev_scores.get(f"dev/{self.objective}")
        if value is None:
            score = -float("inf")
        else:
            score = value if MEANINGS[self.objective].higher_is_better else -value
        if score > self.best_score or not self.best_epoch:
            self.best_epoch, self.best_score = epoch, score
        if self.patience is not None and epoch - self.best_epoch >= max(self.patience, 1):
            trainer.should_stop = True
        if epoch == self.stop_after:
            trainer.should_stop = True
        signalled, trainer.should_stop = self.signals.agree(trainer, trainer.should_stop)
        if trainer.should_stop or epoch == trainer.max_epochs:
            return  # `keep_outcome` follows, which needs no optimiser
        if self.best_epoch == epoch and not self.keep_last and trainer.is_global_zero:
            _save(module.model.learned(), self._weights(epoch))
        self._checkpoint(trainer, signalled)

    def restore_chosen(self, trainer: Trainer, module: Any) -> int:
        """Put the chosen epoch's weights in the model, and return its number."""
        if self.keep_last or self.best_epoch == trainer.current_epoch:
            return trainer.current_epoch
        module.model.restore(torch.load(self._weights(self.best_epoch), "cpu", weights_only=True, mmap=True))
        return self.best_epoch


def keep_outcome(folder: Path, weights: dict[str, Tensor], record: dict[str, Any]) -> None:
    """Save the finished fit. Scoring it takes time too, and a kill during that must not cost an epoch."""
    _save({"weights": weights, "record": record}, folder / "outcome.pt")


def kept_outcome(folder: Path) -> dict[str, Any] | None:
    if not _is_whole(path := folder / "outcome.pt"):
        return None
    note("Resuming after the last epoch.")
    return torch.load(path, "cpu", weights_only=True, mmap=True)


class AtomicCheckpointIO(TorchCheckpointIO):
    """Lightning's own writer holds a second copy of the checkpoint in memory."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, storage_options: Any = None) -> None:
        _save(checkpoint, Path(path))


def _save(content: dict[str, Any], path: Path) -> None:
    with replacing(path) as partial, partial.open("wb") as file:
        try:
            torch.save(content, file)
        except RuntimeError as error:  # torch hides a full disk behind its own complaint
            raise error.__context__ or error from None


def _is_whole(path: Path) -> bool:
    """Torch's files are zip archives, whose checksums torch does not check."""
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.testzip() is None
    except (OSError, ValueError, NotImplementedError, zipfile.BadZipFile):
        return False

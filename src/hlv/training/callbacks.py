"""What happens around the steps: keeping the place in an epoch, timing, and the progress bar."""

import time
from typing import Any

import torch
from lightning import Callback, Trainer
from torch import Tensor

from hlv.core.console import note, progress

_SECONDS_BETWEEN_LINES = 5


class Position(Callback):
    """Lets training resume in the middle of an epoch, with the same result as if it had never stopped.

    To Lightning's checkpoint it adds how many of the epoch's batches are done, and the state of the random
    generators, which decide dropout.
    """

    def __init__(self) -> None:
        self.batches = 0  # done in this epoch; 0 between epochs
        self.random_states: list[dict[str, Tensor]] = []  # each rank's, by kind of device

    @staticmethod
    def is_within_epoch(checkpoint: dict[str, Any]) -> bool:
        return "position" in checkpoint

    def on_train_batch_end(self, trainer: Trainer, _module: Any, _out: Any, _batch: Any, index: int) -> None:
        self.batches = 0 if trainer.is_last_batch else index + 1

    def on_save_checkpoint(self, trainer: Trainer, module: Any, checkpoint: dict[str, Any]) -> None:
        if not self.batches:
            return
        own, device = {"cpu": torch.get_rng_state()}, trainer.strategy.root_device
        if device.type != "cpu":
            own[device.type] = torch.get_device_module(device).get_rng_state(device)
        streams = [own] * trainer.world_size
        if trainer.world_size > 1:
            torch.distributed.all_gather_object(streams, own)
        checkpoint["position"] = {"batches": self.batches, "streams": streams}

    def on_load_checkpoint(self, _trainer: Trainer, _module: Any, checkpoint: dict[str, Any]) -> None:
        if position := checkpoint.get("position"):
            self.batches, self.random_states = position["batches"], position["streams"]

    def on_train_start(self, trainer: Trainer, module: Any) -> None:
        if not self.batches:
            return
        loader: Any = trainer.train_dataloader
        loader.sampler.done[trainer.current_epoch] = self.batches  # so that it skips them
        module.on_train_epoch_start()  # seeds any rank or device that the stopped job did not have
        if trainer.global_rank < len(self.random_states):
            own, device = self.random_states[trainer.global_rank], trainer.strategy.root_device
            torch.set_rng_state(own["cpu"])
            if device.type != "cpu" and device.type in own:
                torch.get_device_module(device).set_rng_state(own[device.type], device)


class Stopwatch(Callback):
    """Times the training loop: loading batches counts, validation and checkpoints do not."""

    def __init__(self) -> None:
        self.seconds, self.examples = 0.0, 0
        self._since: float | None = None  # None while it is paused

    def state_dict(self) -> dict[str, Any]:
        return {"seconds": self.seconds, "examples": self.examples}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.seconds, self.examples = state_dict["seconds"], state_dict["examples"]

    def on_train_epoch_start(self, *_: Any) -> None:
        self._since = time.perf_counter()

    def on_save_checkpoint(self, *_: Any) -> None:
        self._since = None

    def on_train_batch_start(self, *_: Any) -> None:
        if self._since is None:  # a checkpoint has paused it
            self._since = time.perf_counter()

    def on_train_batch_end(self, trainer: Trainer, module: Any, _output: Any, batch: Any, _: int) -> None:
        if trainer.is_last_batch and module.device.type != "cpu":
            torch.accelerator.synchronize()  # a GPU may still be working on the last steps
        now = time.perf_counter()
        self.examples += len(batch.item)
        if self._since is not None:
            self.seconds += now - self._since
        self._since = now


class Progress(Callback):
    """A bar on a terminal, and a line for each epoch that took long enough to wonder about."""

    def __init__(self, objective: str) -> None:
        self.objective = objective

    def on_train_start(self, trainer: Trainer, _module: Any) -> None:
        self.bar, self._last_line = progress(trainer.is_global_zero), time.monotonic()
        total = trainer.estimated_stepping_batches
        self.task = self.bar.add_task("Training", total=total, completed=trainer.global_step)
        self.bar.start()

    def on_train_batch_end(self, *_: Any) -> None:
        self.bar.advance(self.task)

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        score = module.dev_scores.get(f"dev/{self.objective}")
        if time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES and trainer.is_global_zero:
            shown = "undefined" if score is None else f"{score:.3f}"
            on_dev = f": dev {self.objective} {shown}" if module.dev_scores else ""
            note(f"  epoch {trainer.current_epoch + 1}/{trainer.max_epochs}{on_dev}")
            self._last_line = time.monotonic()

    def on_train_end(self, *_: Any) -> None:
        self.bar.stop()

    def on_exception(self, *_: Any) -> None:
        if hasattr(self, "bar"):
            self.bar.stop()

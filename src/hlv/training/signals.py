"""A request to stop is held back until the step has ended and its checkpoint is on disk."""

import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from lightning import Callback, Trainer


class Stopped(BaseException):
    """Raised by every rank after the same step."""


def stop_signals() -> list[signal.Signals]:
    """Slurm's launcher asks for SIGUSR2 before the time limit. Only the main thread can handle signals."""
    if threading.current_thread() is not threading.main_thread():
        return []
    return [signal.SIGTERM, signal.SIGUSR2] if "SLURM_JOB_ID" in os.environ else [signal.SIGTERM]


class Signals(Callback):
    """Takes the place of Lightning's handler, which saves nothing and talks to other ranks in mid-step."""

    def __init__(self) -> None:
        self.received: set[int] = set()

    def on_train_start(self, trainer: Trainer, _module: Any) -> None:
        self._hold()
        if trainer.received_sigterm:
            self.received.add(signal.SIGTERM)

    def on_fit_end(self, *_: Any) -> None:
        self._hold()  # Lightning has put the earlier handlers back, and the outcome is not yet on disk

    def _hold(self) -> None:
        for number in stop_signals():
            signal.signal(number, lambda number, _: self.received.add(number))

    def agree(self, trainer: Trainer, request: bool) -> tuple[bool, bool]:
        """Make all ranks act alike. Every rank must call this at the same step.

        `request` is what this rank asks for, such as a checkpoint. Returns whether any rank has received a
        stop signal, and whether any rank made the request.
        """
        signal_number = max(self.received.copy(), default=0)
        if trainer.world_size > 1:
            own = torch.tensor([signal_number, request], device=trainer.strategy.root_device)
            signal_number, request = trainer.strategy.reduce(own, reduce_op="max").tolist()
            if signal_number:
                self.received.add(signal_number)
        return bool(signal_number), bool(request)


@contextmanager
def holding_signals() -> Iterator[Signals]:
    """At the end, a signal that came goes to the handler that it was meant for, and the process exits."""
    signals, handlers = Signals(), {number: signal.getsignal(number) for number in stop_signals()}
    try:
        yield signals
    except Stopped:
        pass
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler or signal.SIG_DFL)
    if signals.received:
        try:
            for number, handler in handlers.items():
                if number in signals.received and callable(handler):  # submitit's puts the job back in line
                    handler(number, None)
        finally:
            raise SystemExit(128 + max(signals.received))

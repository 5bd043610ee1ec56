"""Lightning's Trainer, as hlv sets it up from the `trainer.*` settings."""

import signal
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from lightning import Trainer
from lightning.fabric.utilities.exceptions import MisconfigurationException
from lightning.pytorch.utilities.exceptions import SIGTERMException

from hlv.core.errors import InputError
from hlv.core.process import only_errors_logged
from hlv.models.hardware import Hardware, without_unasked_mps
from hlv.training.checkpoints import AtomicCheckpointIO
from hlv.training.distributed.ranks import DataParallel, Rank
from hlv.training.trainer_settings import PASSED_ON


def find_hardware(settings: Mapping[str, Any], rank: Rank | None = None) -> tuple[Hardware, int]:
    """The device that the settings give a rank, by default the first, and the number of devices."""
    try:
        with quiet_lightning():
            trainer = _trainer(settings, rank or Rank())
    except (MisconfigurationException, ValueError, TypeError) as error:
        raise InputError(f"The trainer settings do not work on this machine: {error}") from error
    return Hardware.detect(
        str(trainer.strategy.root_device), settings.get("precision", "auto")
    ), trainer.num_devices


def make_trainer(settings: Mapping[str, Any], hardware: Hardware, rank: Rank, **own: Any) -> Trainer:
    if rank.count > 1:
        own["strategy"] = DataParallel()
    return _trainer(settings, rank, precision=hardware.precision, **own)


def _trainer(settings: Mapping[str, Any], rank: Rank, logger: Any = None, **own: Any) -> Trainer:
    given = {key: settings[key] for key in PASSED_ON if key in settings}
    given["accelerator"] = without_unasked_mps(given.get("accelerator", "auto"))
    if given.get("devices") == 1:  # unless a launcher has started more
        given["devices"] = rank.per_node
    return Trainer(
        **given,
        **own,
        num_nodes=rank.nodes,
        logger=logger or False,
        plugins=[AtomicCheckpointIO(), rank.environment()],
        num_sanity_val_steps=0,
        use_distributed_sampler=False,
        enable_checkpointing=False,
        enable_model_summary=False,
        enable_progress_bar=False,
    )


@contextmanager
def quiet_lightning() -> Iterator[None]:
    """Without its chatter, and with an interruption that does not look like success."""
    with only_errors_logged("lightning", "lightning.pytorch", "lightning.fabric"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module=r"lightning\.")
        try:
            yield
        except SIGTERMException:
            raise SystemExit(128 + signal.SIGTERM) from None
        except SystemExit as stop:
            if isinstance(stop.__context__, KeyboardInterrupt):
                signal.signal(signal.SIGINT, signal.default_int_handler)  # Lightning leaves it ignored
                raise KeyboardInterrupt from None
            raise

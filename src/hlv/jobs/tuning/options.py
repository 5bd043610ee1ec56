"""The `hydra.sweeper.*` settings, and the Optuna objects that they name."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import hydra
import optuna
from hydra.errors import InstantiationException
from omegaconf import DictConfig, OmegaConf
from pydantic import PositiveInt
from sqlalchemy.exc import SQLAlchemyError

from hlv.config import settings
from hlv.core.errors import InputError
from hlv.core.files import locked


@dataclass(frozen=True, kw_only=True)
class SweepOptions:
    n_trials: PositiveInt
    params: dict[str, Any]
    n_jobs: PositiveInt
    storage: str | None
    study_name: str | None
    sampler: dict[str, Any]
    pruner: dict[str, Any] | None
    fairness: bool
    defaults_first: bool

    @classmethod
    def of(cls, sweeper: DictConfig) -> "SweepOptions":
        plain: Any = OmegaConf.to_container(sweeper, resolve=True)
        if isinstance(plain["sampler"], str):
            raise InputError(f"A sampler is chosen with slashes: hydra/sweeper/sampler={plain['sampler']}")
        given = {key: value for key, value in plain.items() if not key.startswith("_")}
        options = settings.check(cls, given, "hydra.sweeper")
        options.make_sampler(0), options.make_pruner()
        return options

    def make_sampler(self, trial: int) -> optuna.samplers.BaseSampler:
        """Seeded by the trial's number, so that a resumed study does not repeat its draws."""
        seed = self.sampler.get("seed")
        return _make({**self.sampler, "seed": None if seed is None else (seed * 100_003 + trial) % 2**32})

    def make_pruner(self) -> optuna.pruners.BasePruner:
        return _make(self.pruner) if self.pruner else optuna.pruners.NopPruner()

    def open_storage(self, out: Path) -> optuna.storages.BaseStorage:
        url = self.storage or f"sqlite:///{(out / 'optuna.db').resolve()}"
        try:
            with locked(out / "optuna.db"):  # two workers must not both create the tables
                return optuna.storages.RDBStorage(url, engine_kwargs={"pool_pre_ping": True})
        except (ImportError, ValueError, SQLAlchemyError, optuna.exceptions.StorageInternalError) as error:
            cause = str(getattr(error, "orig", None) or error.__cause__ or error).splitlines()[0]
            where = "hydra.sweeper.storage" if self.storage else url  # a URL may hold a password
            raise InputError(
                f"Cannot open the studies' storage, {where}: {cause}\n"
                "PostgreSQL needs the postgres extra, and a URL like postgresql+psycopg://USER@HOST/DATABASE."
            ) from error


def _make(config: dict[str, Any]) -> Any:
    try:
        return hydra.utils.instantiate(config)
    except InstantiationException as error:
        raise InputError(f"Cannot make the sweep's {config.get('_target_')}: {error.__cause__}") from error

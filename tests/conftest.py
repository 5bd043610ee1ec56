import gc
import os
from pathlib import Path

import pytest
import tiny

# Threads only slow tiny models down, above all when several tests run at once.
os.environ["OMP_NUM_THREADS"] = "1"

collect_ignore = ["cluster"]  # `make cluster` runs these


@pytest.fixture(scope="session", autouse=True)
def _private_environment(tmp_path_factory):
    """No test sees the user's W&B account or fills their cache."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("WANDB_")]:
            patch.delenv(name)
        patch.setenv("NETRC", str(home / "netrc"))
        patch.setenv("ORT_DISABLE_TELEMETRY", "1")
        for name in ("HLV_CACHE_DIR", "WANDB_CACHE_DIR", "WANDB_CONFIG_DIR", "WANDB_DATA_DIR"):
            patch.setenv(name, str(home / name.lower()))
        yield


@pytest.fixture(scope="module", autouse=True)
def _quick_collections():
    """Every job ends with a garbage collection, which need not walk what earlier tests have loaded."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def data_dir():
    if not os.environ.get("HLV_DATA_DIR"):
        pytest.skip("set HLV_DATA_DIR to test on real data")
    return Path(os.environ["HLV_DATA_DIR"]).resolve()


@pytest.fixture(scope="session")
def tiny_models(tmp_path_factory):
    """The folder of a small, randomly initialised model of the given architecture."""
    root = tmp_path_factory.mktemp("models")
    return lambda kind: root / kind if (root / kind).exists() else tiny.save_model(kind, root / kind)


@pytest.fixture(scope="session")
def tiny_model(tiny_models):
    return tiny_models("bert")


@pytest.fixture
def project(tmp_path, tiny_model):
    """Synthetic votes in a file, a tiny model, and a folder for runs."""
    from project import Project

    return Project(tmp_path, tiny_model)

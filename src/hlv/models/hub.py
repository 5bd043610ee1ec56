"""A model's files, in a folder or on the Hugging Face hub. No torch.

The hub is never asked about a model that is in its cache, so such a model loads behind any firewall.
"""

import json
from contextlib import suppress
from pathlib import Path

import huggingface_hub
from huggingface_hub.errors import EntryNotFoundError

_WEIGHT_FILES = (  # in the order in which transformers prefers them
    *("model.safetensors", "model.safetensors.index.json"),
    *("pytorch_model.bin", "pytorch_model.bin.index.json"),
)


def local_folder(name: str, revision: str | None = None) -> Path | None:
    """The model's own folder, or the part of it that is in the hub's cache. None if there is neither."""
    if (folder := Path(name).expanduser()).is_dir():
        return folder
    with suppress(ValueError):  # a name that no repository can have
        config = huggingface_hub.try_to_load_from_cache(name, "config.json", revision=revision)
        return Path(config).parent if isinstance(config, str) else None
    return None


def is_downloaded(name: str, revision: str | None = None) -> bool:
    """Whether the model's weights are on this machine."""
    if Path(name).expanduser().is_dir():
        return True
    folder = local_folder(name, revision)
    if folder is None:
        return False
    present = [folder / file for file in _WEIGHT_FILES if (folder / file).exists()]
    return any(all((folder / shard).exists() for shard in _shards(path)) for path in present)


def download_bytes(name: str, revision: str | None = None) -> int:
    """The size of the weights that transformers has still to fetch."""
    if is_downloaded(name, revision):
        return 0
    folder = local_folder(name, revision)

    def size(file: str) -> int:
        if folder and (folder / file).exists():
            return 0
        return huggingface_hub.hf_hub_download(name, file, revision=revision, dry_run=True).file_size or 0

    for file in _WEIGHT_FILES:
        with suppress(EntryNotFoundError):
            if not file.endswith(".json"):
                return size(file)
            index = Path(huggingface_hub.hf_hub_download(name, file, revision=revision))
            return sum(map(size, _shards(index)))
    return 0  # loading will say what is missing


def optional_file(name: str, file: str, revision: str | None = None, fetch: bool = False) -> Path | None:
    """A file that the model may lack. For a downloaded model the hub is asked only with `fetch`."""
    folder = local_folder(name, revision)
    if folder and (folder / file).exists():
        return folder / file
    if Path(name).expanduser().is_dir() or (is_downloaded(name, revision) and not fetch):
        return None
    if huggingface_hub.try_to_load_from_cache(name, file, revision=revision):  # it is known not to exist
        return None
    with suppress(EntryNotFoundError):
        return Path(huggingface_hub.hf_hub_download(name, file, revision=revision))
    return None


def _shards(path: Path) -> set[str]:
    """The files that hold the weights: those that an index lists, or else the file itself."""
    return (
        set(json.loads(path.read_bytes())["weight_map"].values()) if path.suffix == ".json" else {path.name}
    )

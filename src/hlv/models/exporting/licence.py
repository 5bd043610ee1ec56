"""The licence that a pretrained model declares, for the card of an export that is built on it."""

from functools import cache
from pathlib import Path

import huggingface_hub
from huggingface_hub.repocard import metadata_load
from yaml import YAMLError

_PATIENCE_SECONDS = 5  # for the hub, which an export otherwise does not need


def licence_of(name: str, revision: str | None) -> str | None:
    """The `license` in the YAML header of the model's README.md. None if there is none, or no way to ask."""
    folder = Path(name).expanduser()
    try:
        card = folder / "README.md" if folder.is_dir() else _card_on_the_hub(name, revision)
        header = (card and metadata_load(card)) or {}
    except (OSError, ValueError, YAMLError):
        return None
    licence = header.get("license")
    if isinstance(licence, list):
        return ", ".join(map(str, licence)) or None
    if licence == "other" and header.get("license_name"):
        return f"other ({header['license_name']})"
    return str(licence) if licence else None


@cache  # so that an ensemble waits for a silent hub only once
def _card_on_the_hub(name: str, revision: str | None) -> str | None:
    cached = huggingface_hub.try_to_load_from_cache(name, "README.md", revision=revision)
    if cached is not None:  # a path, or else a mark that the model is known to have no card
        return cached if isinstance(cached, str) else None
    try:
        # One request first, since a download tries again and again while the hub is out of reach.
        address = huggingface_hub.hf_hub_url(name, "README.md", revision=revision)
        huggingface_hub.get_hf_file_metadata(address, timeout=_PATIENCE_SECONDS)
        return huggingface_hub.hf_hub_download(name, "README.md", revision=revision)
    except Exception:  # the hub and its HTTP library each have errors of their own
        return None

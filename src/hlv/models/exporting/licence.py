"""The licence that a pretrained model declares, for the card of an export that is built on it."""

from pathlib import Path

import huggingface_hub
from huggingface_hub.repocard import metadata_load

_PATIENCE_SECONDS = 5  # for the hub, which an export otherwise does not need


def licence_of(name: str, revision: str | None) -> str | None:
    """The `license` in the YAML header of the model's README.md. None if there is none, or no way to ask."""
    try:
        card = Path(name).expanduser() / "README.md"
        if not card.parent.is_dir():
            cached = huggingface_hub.try_to_load_from_cache(name, "README.md", revision=revision)
            card = Path(cached if isinstance(cached, str) else _download(name, revision))
        header = metadata_load(card) or {}
    except Exception:  # the hub, its HTTP library and YAML each have errors of their own
        return None
    licence = header.get("license_name") if header.get("license") == "other" else None
    licence = licence or header.get("license")
    if isinstance(licence, list):
        return ", ".join(map(str, licence))
    return str(licence) if licence else None


def _download(name: str, revision: str | None) -> str:
    """One request first, since a download tries again and again while the hub is out of reach."""
    address = huggingface_hub.hf_hub_url(name, "README.md", revision=revision)
    huggingface_hub.get_hf_file_metadata(address, timeout=_PATIENCE_SECONDS)
    return huggingface_hub.hf_hub_download(name, "README.md", revision=revision)

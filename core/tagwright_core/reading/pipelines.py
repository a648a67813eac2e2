"""Which of docling's pipelines applies, found out without importing any."""

import os
from importlib.util import find_spec
from pathlib import Path

from tagwright_core.reading.settings import ReadingSettings

_LAYOUT_MODEL = "docling-project--docling-layout-heron"


def layout_installed() -> bool:
    return all(find_spec(name) for name in ("docling_ibm_models", "torchvision"))


def wants_layout(settings: ReadingSettings) -> bool:
    return settings.pipeline == "layout" or (settings.pipeline == "auto" and layout_installed())


def reader_name(settings: ReadingSettings) -> str:
    """Names the cache entries, so that a paper is read again once the layout models arrive."""
    if not wants_layout(settings):
        pipeline = "rules"
    else:
        pipeline = "layout" if layout_installed() and _models_downloaded() else "fallback"
    return "-".join([pipeline, *settings.ocr_languages]).replace("/", "_")


def _models_downloaded() -> bool:
    if folder := os.environ.get("DOCLING_ARTIFACTS_PATH"):
        return (Path(folder) / _LAYOUT_MODEL).is_dir()
    from huggingface_hub.constants import HF_HUB_CACHE

    return any((Path(HF_HUB_CACHE) / f"models--{_LAYOUT_MODEL}").glob("snapshots/*/*.safetensors"))

"""What this machine has, found without importing torch."""

import os
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

from tagwright_core.errors import MissingExtraError

_LEAST_FREE_BYTES = 1 << 20


def gpu_count() -> int:
    if not (program := shutil.which("nvidia-smi")):
        return 0
    listing = subprocess.run([program, "--list-gpus"], capture_output=True, text=True, check=False).stdout
    present = sum(line.startswith("GPU ") for line in listing.splitlines())
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return present
    return min(present, sum(name.strip() not in ("", "-1") for name in visible.split(",")))


def has_vllm() -> bool:
    return find_spec("vllm") is not None and gpu_count() > 0


def disk_is_full(folder: Path) -> bool:
    return shutil.disk_usage(folder).free < _LEAST_FREE_BYTES


def require_training_libraries() -> None:
    if not all(map(find_spec, ("torch", "transformers", "peft", "trl", "accelerate", "llguidance"))):
        raise MissingExtraError("Training or running a model on this machine", "train")

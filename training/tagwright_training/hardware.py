"""What this machine has, found without importing torch into this process."""

import os
import shutil
import subprocess
import sys
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from tagwright_core.errors import MissingExtraError

_LEAST_FREE_BYTES = 1 << 20


def gpu_count() -> int:
    """The GPUs that torch can use. nvidia-smi also lists cards that it cannot, so torch alone is asked."""
    if torch := sys.modules.get("torch"):
        return int(torch.cuda.device_count()) if torch.cuda.is_available() else 0
    return _count_in_child() if find_spec("torch") else 0


@cache
def _count_in_child() -> int:
    if sys.platform == "darwin" or version("torch").endswith("+cpu"):  # spares the seconds that the import takes
        return 0
    code = f"import torch, {__name__} as hardware; print(hardware.gpu_count())"
    child = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    return int(child.stdout.split()[-1]) if child.returncode == 0 else 0


def unusable_gpu() -> str:
    """Says what to mend if this machine has an NVIDIA card that torch cannot use; otherwise empty."""
    hidden = os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1")
    if hidden or not find_spec("torch") or not (program := shutil.which("nvidia-smi")) or gpu_count():
        return ""
    query = [program, "--query-gpu=name,driver_version", "--format=csv,noheader"]
    listing = subprocess.run(query, capture_output=True, text=True, check=False)
    if listing.returncode or not listing.stdout.strip():
        return ""
    card, _, driver = listing.stdout.splitlines()[0].rpartition(", ")
    return (
        f"torch {version('torch')} cannot use this machine's {card} (driver {driver}): "
        "install a CUDA build of torch that suits the driver, or update the driver."
    )


def has_vllm() -> bool:
    return find_spec("vllm") is not None and gpu_count() > 0


def disk_is_full(folder: Path) -> bool:
    return shutil.disk_usage(folder).free < _LEAST_FREE_BYTES


def require_training_libraries() -> None:
    if not all(map(find_spec, ("torch", "transformers", "peft", "trl", "accelerate", "llguidance"))):
        raise MissingExtraError("Training or running a model on this machine", "train")

"""What this machine has, found without importing torch into this process."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from tagwright_core.errors import MissingExtraError, TagwrightError

_LEAST_FREE_BYTES = 1 << 20
# A build of torch can see a card for which it has no kernels, so each is made to multiply.
_TRY_EACH = """
import json, torch
cards = range(torch.cuda.device_count())
[(torch.ones(8, 8, device=f"cuda:{n}") @ torch.ones(8, 8, device=f"cuda:{n}")).sum().item() for n in cards]
print(json.dumps([[card.name, card.total_memory] for card in map(torch.cuda.get_device_properties, cards)]))
"""


@dataclass(frozen=True)
class Gpu:
    name: str
    memory_bytes: int  # 0 where nvidia-smi does not say
    used_bytes: int = 0
    driver: str = ""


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


def working_gpus() -> list[Gpu]:
    """The GPUs that torch can use, once each has computed something. Raises TagwrightError if one fails to."""
    if not gpu_count():
        return []
    child = subprocess.run([sys.executable, "-c", _TRY_EACH], capture_output=True, text=True, check=False)
    if child.returncode:
        said = [line for line in child.stderr.splitlines() if "Error" in line] or ["it crashed"]
        raise TagwrightError(f"torch {version('torch')} sees a GPU but cannot compute on it ({said[-1][:200]}).")
    return [Gpu(*card) for card in json.loads(child.stdout.splitlines()[-1])]


def listed_gpus() -> list[Gpu]:
    """The cards that the driver knows."""
    if os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1") or not (program := shutil.which("nvidia-smi")):
        return []
    query = [program, "--query-gpu=name,memory.total,memory.used,driver_version", "--format=csv,noheader,nounits"]
    listing = subprocess.run(query, capture_output=True, text=True, check=False)
    rows = [] if listing.returncode else [line.rsplit(", ", 3) for line in listing.stdout.splitlines() if ", " in line]
    return [Gpu(name, _bytes(total), _bytes(used), driver) for name, total, used, driver in rows]


def _bytes(mebibytes: str) -> int:
    return int(mebibytes) << 20 if mebibytes.isdecimal() else 0


def unusable_gpu() -> str:
    """Says what to mend if this machine has an NVIDIA card that torch cannot use; otherwise empty."""
    if not find_spec("torch") or not (cards := listed_gpus()) or gpu_count():
        return ""
    return (
        f"torch {version('torch')} cannot use this machine's {cards[0].name} (driver {cards[0].driver}): "
        "install a CUDA build of torch that suits the driver, or update the driver."
    )


def has_vllm() -> bool:
    return find_spec("vllm") is not None and gpu_count() > 0


def disk_is_full(folder: Path) -> bool:
    return shutil.disk_usage(folder).free < _LEAST_FREE_BYTES


def require_training_libraries() -> None:
    if not all(map(find_spec, ("torch", "transformers", "peft", "trl", "accelerate", "llguidance"))):
        raise MissingExtraError("Training or running a model on this machine", "train")

"""Whether there is a GPU, on machines where nvidia-smi and torch may disagree."""

import sys

import pytest

from tagwright_core.errors import TagwrightError
from tagwright_training import hardware

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="nvidia-smi is played by a shell script")


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Two cards, and a CUDA build of torch. Like the real one, it counts them even if the driver is too old."""

    def install(usable):
        (tmp_path / "torch.py").write_text(
            f"class cuda:\n    is_available = lambda: {usable}\n    device_count = lambda: 2\n"
        )

    (program := tmp_path / "nvidia-smi").write_text("#!/bin/sh\n" + "echo 'NVIDIA A40, 46068, 3, 550.54'\n" * 2)
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setitem(sys.modules, "torch", None)
    monkeypatch.setattr(hardware, "find_spec", lambda name: True)
    monkeypatch.setattr(hardware, "version", lambda name: "2.13.0")
    hardware._count_in_child.cache_clear()
    yield install
    hardware._count_in_child.cache_clear()


def test_cards_that_torch_can_use_are_counted(machine):
    machine(usable=True)
    assert (hardware.gpu_count(), hardware.has_vllm(), hardware.unusable_gpu()) == (2, True, "")


def test_cards_that_torch_cannot_use_are_not_and_the_driver_is_named(machine, monkeypatch):
    machine(usable=False)
    assert (hardware.gpu_count(), hardware.has_vllm()) == (0, False)
    assert "torch 2.13.0 cannot use this machine's NVIDIA A40 (driver 550.54)" in hardware.unusable_gpu()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "-1")
    assert not hardware.unusable_gpu()


def test_a_card_that_torch_sees_but_cannot_compute_on_is_found_out(machine, tmp_path):
    machine(usable=True)
    with (tmp_path / "torch.py").open("a") as torch:
        torch.write("def ones(*_, **__): raise RuntimeError('CUDA error: no kernel image is available')")
    with pytest.raises(TagwrightError, match=r"cannot compute on it.*no kernel image"):
        hardware.working_gpus()

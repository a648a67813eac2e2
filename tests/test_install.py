import runpy
from importlib.metadata import requires
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def needed_by(name, extras=()):
    """Every distribution that installing `name` with these extras brings."""
    seen, queue = set(), [(name, extra) for extra in ("", *extras)]
    while queue:
        if (entry := queue.pop()) not in seen:
            seen.add(entry)
            for each in map(Requirement, requires(entry[0]) or []):
                if each.marker is None or each.marker.evaluate({"extra": entry[1]}):
                    queue += [(canonicalize_name(each.name), extra) for extra in ("", *each.extras)]
    return {name for name, _ in seen}


def test_the_base_install_has_no_torch():
    base = needed_by("tagwright")
    assert {"docling-parse", "onnxruntime", "pyzotero"} <= base
    assert not {"torch", "torchvision", "transformers"} & base


@pytest.mark.parametrize(
    ("platform", "said"),
    [
        (("darwin", "x86_64", "15.1"), "Intel Macs"),
        (("darwin", "arm64", "13.6.9"), "macOS 14 or later"),
        (("win32", "win-arm64", ""), "Python for x64"),
        (("linux", "x86_64", "2.17"), "glibc 2.28"),
        (("linux", "x86_64", "1.2.5"), "glibc 2.28"),
        (("darwin", "arm64", "14.0"), ""),
        (("win32", "win-amd64", ""), ""),
        (("linux", "aarch64", "2.28"), ""),
    ],
)
def test_a_platform_without_wheels_is_refused_with_the_reason(platform, said):
    reason = runpy.run_path(Path(__file__).parents[1] / "hatch_build.py")["refusal"](*platform)
    assert said in reason and bool(reason) == bool(said)

from importlib.metadata import requires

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

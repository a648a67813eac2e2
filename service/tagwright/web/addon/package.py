"""The .xpi, and the file from which the add-on learns where the service is."""

import io
import json
import os
import sys
import zipfile
from pathlib import Path

from tagwright.home import Home
from tagwright.sources.zotero import pairing_file
from tagwright_core.files import save_atomically

BUNDLE = Path(__file__).with_name("bundle")
# Read once, so that a service that is upgraded while it runs goes on naming the add-on that fits it.
VERSION: str = json.loads((BUNDLE / "manifest.json").read_bytes())["version"]


def write_xpi(folder: Path) -> Path:
    """Writes the add-on, the same bytes every time. It holds no secret, so it can be passed on."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name in sorted(path.relative_to(BUNDLE).as_posix() for path in BUNDLE.rglob("*") if path.is_file()):
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o644 << 16
            archive.writestr(entry, (BUNDLE / name).read_bytes())
    path = folder.expanduser().resolve() / "tagwright.xpi"
    save_atomically(path, packed.getvalue())
    return path


def offer_pairing(home: Home, port: int) -> None:
    """Writes the service's address and token for the add-on, and how to start it.

    Only the user can read or change the file. The add-on takes a program to run from here and never from a reply,
    since anyone can answer on the service's port while it is down.
    """
    offer = {
        "url": f"http://127.0.0.1:{port}",
        "token": home.token(),
        "python": sys.executable,
        "home": str(home.folder.absolute()),
        "search_path": os.environ.get("PATH", os.defpath),
    }
    save_atomically(pairing_file(home), json.dumps(offer, indent=1).encode())


def renew_offer(home: Home, port: int) -> None:
    """Tells a paired add-on where Tagwright is now installed, and leaves it the .xpi to update from."""
    if pairing_file(home).exists():
        offer_pairing(home, port)
        write_xpi(home.folder)


def instructions(xpi: Path) -> str:
    return (
        f"  1. In Zotero, open Tools, Plugins, the gear, “Install Plugin From File…”, and choose {xpi}\n"
        "  2. Press “Allow” when it asks to pair. “Pair…” in Zotero's settings, under Tagwright, asks again."
    )

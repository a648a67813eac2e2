"""Where a demo with a dashboard lives: apart from real reviews, and only while it runs unless it is kept."""

import hashlib
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import Timeout

from tagwright.config import Config, ReviewSettings, load_config
from tagwright.errors import Conflict
from tagwright.home import Home
from tagwright.workspace import Workspace
from tagwright_core.scheme import Scheme


class DemoWorkspace(Workspace):
    """It reads and embeds as the user's own does, and has no Zotero, language model or held-out papers."""

    def __init__(self, folder: Path, own: Home, invented: bool) -> None:
        settings = load_config(own.config)
        config = Config(reading=settings.reading, quick=settings.quick, reviews=ReviewSettings(held_out_share=0))
        super().__init__(Home(folder / "state"), config)
        self.folder, self.invented = folder, invented

    @property
    def kept(self) -> bool:
        return _mark(self.folder).exists()

    def keep(self, kept: bool) -> None:
        if kept:
            _mark(self.folder).touch()
        else:
            _mark(self.folder).unlink(missing_ok=True)


@contextmanager
def demo_folder(own: Home, pdfs: Path | None, scheme: Scheme) -> Iterator[Path]:
    """The same folder for the same papers and scheme. It is emptied before and after, unless the demo was kept."""
    name = hashlib.sha256(repr((str(pdfs), scheme.version)).encode()).hexdigest()[:12] if pdfs else "invented"
    folder = own.folder / "demos" / name
    try:
        running = own.lock(f"demo-{name}").acquire(timeout=0)
    except Timeout:
        raise Conflict("This demo is running in another terminal; press Enter there for a new link.") from None
    with running:
        _discard(folder)  # left by a crash
        try:
            yield folder
        finally:
            _discard(folder)


def refuse_in_demo(workspace: Workspace) -> None:
    if isinstance(workspace, DemoWorkspace):
        raise Conflict("This is the demo. Run `tagwright dashboard` to begin a review of your own.")


def _mark(folder: Path) -> Path:
    return folder / "kept"


def _discard(folder: Path) -> None:
    if not _mark(folder).exists():
        shutil.rmtree(folder, ignore_errors=True)

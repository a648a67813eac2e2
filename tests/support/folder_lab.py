"""A review of a folder, with a scripted engine. Its "PDFs" are plain text, so that no reader has to start."""

from support.lab import SCHEME, Lab, ScriptedEngine
from tagwright.config import Config, ReviewSettings
from tagwright.domain.review import FolderSource
from tagwright.home import Home
from tagwright.reviews import manage
from tagwright.store import reviews
from tagwright_core.errors import ReadError
from tagwright_core.paper import Paper, Section


class TextReader:
    """Reads a file's first line as the title and its second as the body. Anything after that is an annotation."""

    def read(self, path):
        title, _, rest = path.read_text().partition("\n")
        if not rest:
            raise ReadError(f"Cannot read {path.name}: it is damaged.")
        return Paper(path.stem, title, sections=(Section("Methods", rest.partition("\n")[0]),))

    def read_many(self, paths):
        for path in paths:
            try:
                yield path, self.read(path)
            except ReadError as error:
                yield path, error

    def close(self):
        pass


class FolderLab(Lab):
    def __init__(self, home, folder):
        folder.mkdir()
        self.folder, self.home, self.time, self.engine = folder, Home(home), 1_800_000_000.0, ScriptedEngine()
        self.config, self.workspace = Config(reviews=ReviewSettings(held_out_share=0)), None
        self.restart()
        draft = manage.draft_review(self.workspace, "trials", FolderSource(path=folder), SCHEME)
        self.review_id = reviews.add(self.workspace.db, draft, self.time).id

    def restart(self):
        super().restart()
        self.workspace.reader = TextReader()

    def write(self, name, title):
        body = " ".join(f"{title} word{number}" for number in range(20))
        (self.folder / name).write_text(f"{title}\n{body}")

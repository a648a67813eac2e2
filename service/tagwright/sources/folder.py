"""A folder of PDFs as the source of a review's papers. A paper is known by its content, whatever its file is called."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from posixpath import basename, splitext

from tagwright.domain.paper import PaperRecord
from tagwright.sources.base import Identities, StoredText, file_digest, main_attachment
from tagwright.store.papers import KnownPaper
from tagwright_connector.items import Attachment, Item, Snapshot
from tagwright_core.citations.works import Work
from tagwright_core.errors import ReadError, TagwrightError
from tagwright_core.files import file_hash
from tagwright_core.paper import Paper
from tagwright_core.reading.jats import START_BYTES, is_jats
from tagwright_core.reading.supplements import is_supplement, papers_of

_XML = (".xml", ".nxml")
_MOST_COMPARED = 20  # new files that are read at once to find a paper whose file was both changed and renamed
_SAME_PAPER = 0.7  # the share of their runs of words that two texts have in common


def require_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise TagwrightError(f"The folder {folder} is not there; if it has moved, run `tagwright relocate`.")


def find_papers(folder: Path) -> list[Path]:
    """Its PDFs and JATS articles, in its sub-folders too, without their supplements."""
    return [folder / key for key in _Listing.of(folder).papers]


@dataclass(frozen=True)
class _Listing:
    papers: list[str]
    supplements: dict[str, str]  # the key of each one's paper, by its own

    @classmethod
    def of(cls, folder: Path) -> "_Listing":
        """Hidden files, such as the `._` twins that macOS leaves on drives, are not papers."""
        if not folder.is_dir():
            raise TagwrightError(f"The folder {folder} is not there.")
        files = [(key, stem, suffix.lower()) for key in _files(folder) for stem, suffix in [splitext(key)]]
        pdfs = {stem for _, stem, suffix in files if suffix == ".pdf"}
        keys = [
            key
            for key, stem, suffix in files
            if suffix == ".pdf" or (suffix in _XML and stem not in pdfs and _is_article(folder / key))
        ]
        words = [key for key, _, suffix in files if suffix == ".docx" and is_supplement(basename(key))]
        supplements = papers_of([*keys, *words])
        return cls([key for key in keys if key not in supplements], supplements)


def _files(folder: Path, prefix: str = "") -> Iterator[str]:
    """Relative paths, in order. Every pass lists the folder, and `rglob` takes twenty times as long."""
    with suppress(PermissionError, FileNotFoundError), os.scandir(folder) as entries:
        for entry in sorted((each for each in entries if each.name[0] != "."), key=lambda each: each.name):
            if entry.is_dir(follow_symlinks=False):
                yield from _files(folder / entry.name, f"{prefix}{entry.name}/")
            elif entry.is_file(follow_symlinks=False) or Path(entry).is_file():  # which minds no broken link
                yield prefix + entry.name


def _is_article(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return is_jats(file.read(START_BYTES))
    except OSError:
        return True  # reading it will say what is wrong


@dataclass
class PdfFolder:
    folder: Path
    read: Callable[[Path], Paper]
    known: Callable[[], Sequence[KnownPaper]]
    has_catalogue = False

    def snapshot(self) -> Snapshot:
        require_folder(self.folder)
        listing = _Listing.of(self.folder)
        # A supplement that someone has worked on as a paper stays one.
        worked_on = {paper.key for paper in self.known() if paper.has_work} if listing.supplements else set()
        items = map(self.item, [*listing.papers, *(key for key in listing.supplements if key in worked_on)])
        return Snapshot("", 0, {item.key: item for item in items if item})

    def supplements(self, item: Item, main: Attachment) -> list[tuple[str, Path]]:
        return [(Path(key).name, self.folder / key) for key, paper in self._owners.items() if paper == item.key]

    @cached_property
    def _owners(self) -> dict[str, str]:
        return _Listing.of(self.folder).supplements

    def item(self, key: str) -> Item | None:
        path = self.folder / key
        try:
            key.encode()  # a name that is not valid Unicode cannot be stored
            stat = path.stat()
        except (OSError, UnicodeError):
            return None
        file = Attachment("", path.name, path.name, "application/pdf", True, f"{stat.st_size}-{stat.st_mtime_ns}")
        return Item(key, path.stem, "", "", frozenset(), (file,))

    def file(self, item: Item, attachment: Attachment) -> Path:
        return self.folder / item.key

    def works(self, papers: Sequence[PaperRecord]) -> list[Work]:
        return [Work(paper.key, paper.title) for paper in papers]

    def identify(self, snapshot: Snapshot, known: Sequence[KnownPaper], text_of: StoredText) -> Identities:
        """Goes by the files' bytes, and then by their text, which stays the same when a PDF is annotated."""
        found = Identities(files=self._fingerprints(snapshot.items, known))
        _match_bytes(snapshot, known, found)
        taken = {*found.papers.values(), *found.merged}
        missing = [paper for paper in known if paper.id not in taken and paper.merged_into is None]
        at_key = {paper.key: paper for paper in missing}
        unknown = [key for key in snapshot.items if key not in found.papers]
        with_work = [paper for paper in missing if paper.has_work and paper.listed]
        for key in unknown:
            namesake = at_key.get(key)
            candidates = [namesake] if namesake and namesake.has_work else []
            candidates += with_work if len(unknown) <= _MOST_COMPARED else []
            try:
                paper = self._with_same_text(key, (each for each in candidates if each.id not in taken), text_of)
            except ReadError:
                # It may be half written. Its paper keeps the old hash, so that the next version is compared again.
                paper = namesake
                if namesake and key in found.files:
                    found.files[key] = namesake.file_hash, found.files[key][1]
            if paper is None and namesake and not namesake.has_work:
                paper = namesake
            if paper and paper.id not in taken:
                found.papers[key] = paper.id
                taken.add(paper.id)
        return found

    def _fingerprints(self, keys: Iterable[str], known: Sequence[KnownPaper]) -> dict[str, tuple[str, str]]:
        """The hash and stamp of each file. Only one whose stamp has changed is hashed again."""
        hashes = {(paper.key, paper.file_stamp): paper.file_hash for paper in known}
        found = {}
        for key in keys:
            with suppress(OSError):  # reading it will say what is wrong
                stat = (self.folder / key).stat()
                stamp = f"{stat.st_size}-{stat.st_mtime_ns}-{stat.st_ctime_ns}-{stat.st_ino}"
                found[key] = hashes.get((key, stamp)) or file_hash(self.folder / key), stamp
        return found

    def _with_same_text(self, key: str, candidates: Iterable[KnownPaper], text_of: StoredText) -> KnownPaper | None:
        ours = None
        for paper in candidates:
            ours = _word_runs(self.read(self.folder / key)) if ours is None else ours
            theirs = _word_runs(text) if (text := text_of(paper.id)) else set()
            if theirs and len(ours & theirs) >= _SAME_PAPER * max(len(ours), len(theirs)):
                return paper
        return None


def _match_bytes(snapshot: Snapshot, known: Sequence[KnownPaper], found: Identities) -> None:
    """Shares out the files with each hash among the papers with it, those that people have worked on first."""
    keys_with: dict[str, list[str]] = defaultdict(list)
    for key, (digest, _) in found.files.items():
        keys_with[digest].append(key)
    # A paper from before hashes were kept is recognised by its file's size and time.
    versions = {key: file_digest(main_attachment(snapshot.items[key])) for key in found.files}
    key_with = {version: key for key, version in versions.items()}
    papers_with: dict[str, list[KnownPaper]] = defaultdict(list)
    for paper in known:
        own = paper.key if versions.get(paper.key) == paper.input_digest else key_with.get(paper.input_digest)
        if paper.merged_into is None and (content := paper.file_hash or (own and found.files[own][0])):
            papers_with[content].append(paper)
    for digest, keys in keys_with.items():
        ranked = sorted(
            papers_with[digest], key=lambda each: (not each.has_work, each.key not in keys, not each.listed)
        )
        chosen = ranked[: len(keys)]
        staying = {paper.key: paper.id for paper in chosen if paper.key in keys}
        moved = (paper.id for paper in chosen if paper.key not in keys)
        found.papers |= staying | dict(zip((key for key in keys if key not in staying), moved, strict=False))
        found.merged |= {paper.id: chosen[0].id for paper in ranked[len(keys) :] if paper.has_work}


def _word_runs(text: Paper) -> set[tuple[str, ...]]:
    words = re.findall(r"\w+", " ".join(part.text for part in text.parts(appendices=True)).casefold())
    return set(zip(words, words[1:], words[2:], strict=False))

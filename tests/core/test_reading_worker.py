"""The reader as its callers meet it: bad files, limits, the cache, threads and processes."""

import os
import subprocess
import sys
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import psutil
import pypdfium2 as pdfium
import pytest
from pydantic import ValidationError
from reportlab.pdfgen.canvas import Canvas

from support.pdfs import write_pdf
from support.waiting import wait_for
from tagwright_core.errors import ReadError
from tagwright_core.reading import Reader, ReadingSettings, cache, process, recent

SECTIONS = [("1 Methods", "We counted the sparrows in twelve gardens.")]


def paper_at(path, title="Counting sparrows in towns"):
    return write_pdf(path, title, "Sparrows are fewer than they were.", SECTIONS)


def long_pdf(path, pages):
    source = pdfium.PdfDocument(
        write_pdf(path, "A long paper", "", [("Text", "Words go on and on. " * 400)]).read_bytes()
    )
    document = pdfium.PdfDocument.new()
    document.import_pages(source, [1] * pages)
    document.save(path)
    return path


@pytest.fixture
def workers():
    """Lists the worker processes started since the test began."""
    before = set(psutil.Process().children())
    return lambda: [child for child in psutil.Process().children() if child not in before]


def test_each_bad_file_gets_one_line_and_the_good_ones_are_still_read(tmp_path):
    good = paper_at(tmp_path / "good.pdf")
    (tmp_path / "empty.pdf").touch()
    (tmp_path / "cut.pdf").write_bytes(good.read_bytes()[:900])
    (tmp_path / "corrupt.pdf").write_bytes(b"%PDF-1.7\n" + bytes(range(256)) * 20)
    (tmp_path / "login.pdf").write_text("<!DOCTYPE html><html><body>Please sign in</body></html>")
    (tmp_path / "picture.pdf").write_bytes(b"\x89PNG\r\n" + bytes(99))
    (tmp_path / "huge.pdf").write_bytes(bytes(2**20 + 1))
    (tmp_path / "notes.xyz").write_text("notes")
    (tmp_path / "cut.docx").write_bytes(b"PK\x03\x04" + bytes(50))
    (tmp_path / "folder.pdf").mkdir()
    with zipfile.ZipFile(tmp_path / "swollen.docx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("word/document.xml", bytes(5 * 2**20))
    locked = Canvas(str(tmp_path / "locked.pdf"), encrypt="secret")
    locked.drawString(100, 100, "Hidden")
    locked.save()
    blank = Canvas(str(tmp_path / "blank.pdf"))
    blank.showPage()
    blank.save()
    long_pdf(tmp_path / "long.pdf", 2000)
    causes = {
        "empty.pdf": "is empty",
        "cut.pdf": "cut short",
        "corrupt.pdf": "damaged",
        "login.pdf": "a web page",
        "picture.pdf": "not a PDF",
        "huge.pdf": "max_file_mb",
        "notes.xyz": "not a PDF, HTML",
        "cut.docx": "damaged",
        "folder.pdf": "not a file",
        "swollen.docx": "unpacks to more",
        "locked.pdf": "encrypted",
        "blank.pdf": "no running text",
        "long.pdf": "2000 pages",
        "missing.pdf": "no such file",
    }
    paths = [*(tmp_path / name for name in causes), good]
    with Reader(tmp_path / "cache", ReadingSettings(max_file_mb=1)) as reader:
        *failures, (_, paper) = outcomes = list(reader.read_many(paths))
    assert [path for path, _ in outcomes] == paths
    for path, error in failures:
        assert isinstance(error, ReadError)
        assert path.name in str(error) and causes[path.name] in str(error) and "\n" not in str(error)
    assert (paper.id, paper.title) == ("good", "Counting sparrows in towns")


@pytest.mark.parametrize(("setting", "value"), [("time_limit_seconds", 0.05), ("memory_limit_mb", 10)])
def test_a_limit_ends_the_worker_and_names_its_setting(tmp_path, workers, setting, value):
    with Reader(tmp_path / "cache", ReadingSettings(**{setting: value})) as reader:
        with pytest.raises(ReadError, match=setting):
            reader.read(long_pdf(tmp_path / "long.pdf", 1000))
        assert not workers()


def test_a_crash_costs_one_file(tmp_path, workers):
    paths = [long_pdf(tmp_path / "long.pdf", 1000), paper_at(tmp_path / "next.pdf")]
    threading.Thread(target=lambda: wait_for(workers)[0].kill()).start()
    with Reader(tmp_path / "cache") as reader:
        (_, error), (_, paper) = reader.read_many(paths)
        assert "crashed" in str(error) and paper.id == "next"
        (idle,) = workers()
        idle.kill()
        idle.wait()
        assert reader.read(paper_at(tmp_path / "third.pdf", "A third paper")).title == "A third paper"


def test_threads_share_the_workers_and_close_fails_no_read(tmp_path, workers):
    titles = [f"Sparrows of garden {number}" for number in range(8)]
    paths = [paper_at(tmp_path / f"{title}.pdf", title) for title in titles]
    with Reader(tmp_path / "cache", ReadingSettings(workers=2)) as reader, ThreadPoolExecutor(4) as pool:
        papers = pool.map(reader.read, paths)
        wait_for(workers)
        reader.close()
        assert [paper.title for paper in papers] == titles
        assert 1 <= len(workers()) <= 2
    assert not workers()


def test_files_are_converted_ahead_until_the_caller_leaves(tmp_path, workers):
    paths = [paper_at(tmp_path / f"{name}.pdf", f"Sparrows of {name}") for name in ("Lyon", "Porto", "Cork")]
    with Reader(tmp_path / "cache") as reader:
        outcomes = reader.read_many([*paths, long_pdf(tmp_path / "long.pdf", 1000)])
        next(outcomes)
        wait_for(lambda: len(list((tmp_path / "cache").glob("*.paper"))) == 3)
        outcomes.close()
    wait_for(lambda: not workers())


def test_the_cache_follows_the_content_and_mends_itself(tmp_path, workers, monkeypatch):
    path = paper_at(tmp_path / "first.pdf")
    with Reader(tmp_path / "cache") as reader:
        first = reader.read(path)
        reader.close()
        again = reader.read(path.rename(tmp_path / "sécond 論文.pdf"))
        assert not workers()
        assert (again.id, again.sections, again.page_heights) == ("sécond 論文", first.sections, first.page_heights)
        assert (again.abstract_boxes.rects == first.abstract_boxes.rects).all()

        (entry,) = (tmp_path / "cache").iterdir()
        whole = entry.read_bytes()
        for damaged in (b"", whole[:-9], whole[:40] + bytes([whole[40] ^ 1]) + whole[41:]):
            entry.write_bytes(damaged)
            assert reader.read(tmp_path / "sécond 論文.pdf") == again
            assert entry.read_bytes() == whole

        monkeypatch.setattr(cache, "READER_VERSION", cache.READER_VERSION + 1)
        reader.read(tmp_path / "sécond 論文.pdf")
        assert len(list((tmp_path / "cache").iterdir())) == 2
        assert reader.read(paper_at(tmp_path / "sécond 論文.pdf", "Another paper now")).title == "Another paper now"


def test_a_paper_stays_in_memory_until_its_file_changes_or_the_reader_rests(tmp_path, monkeypatch):
    path = paper_at(tmp_path / "paper.pdf")
    with Reader(tmp_path / "cache") as reader:

        def read():
            return dict(reader.read_many([path]))[path]

        monkeypatch.setattr(recent, "_SETTLED", 3600)
        assert read() is not read()  # so new a file could change again unnoticed
        monkeypatch.setattr(recent, "_SETTLED", -1)
        assert (first := read()) is read()
        reader.close()
        assert read() is not first
        times = path.stat()
        os.utime(paper_at(path, "Counting swallows in towns"), ns=(times.st_atime_ns, times.st_mtime_ns))
        assert read().title == "Counting swallows in towns"
        path.unlink()
        assert "no such file" in str(read())


def test_a_cache_that_cannot_be_written_costs_no_paper(tmp_path):
    (tmp_path / "cache").touch()
    with Reader(tmp_path / "cache") as reader:
        assert reader.read(paper_at(tmp_path / "paper.pdf")).abstract


def test_a_plain_script_imports_no_parser_and_its_worker_dies_with_it(tmp_path):
    script = """
import pathlib, sys, threading, psutil
from tagwright_core.reading import Reader
reader = Reader(pathlib.Path("cache"))
reader.read(pathlib.Path("paper.pdf"))
threading.Thread(target=reader.read, args=(pathlib.Path("long.pdf"),)).start()
heavy = [name for name in sys.modules if name.startswith(("docling", "torch", "pypdfium2"))]
print(psutil.Process().children()[0].pid, *heavy, flush=True)
"""
    paper_at(tmp_path / "paper.pdf")
    long_pdf(tmp_path / "long.pdf", 1500)
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path, stdout=subprocess.PIPE) as parent:
        try:
            worker_id, *heavy = parent.stdout.readline().split()
            worker = psutil.Process(int(worker_id))
            spent = worker.cpu_times().user
            wait_for(lambda: worker.cpu_times().user > spent + 0.05)
        finally:
            parent.kill()
    assert heavy == []

    def has_ended():
        try:
            return worker.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    wait_for(has_ended)


@pytest.mark.parametrize("bad", [{"workers": 0}, {"pipeline": "best"}, {"ocr_languages": ["-c"]}, {"colour": 1}])
def test_bad_settings_are_refused(bad):
    with pytest.raises(ValidationError):
        ReadingSettings(**bad)


@pytest.mark.parametrize(("by_layout", "kept"), [(True, True), (False, False)])
def test_a_worker_is_kept_for_the_models_that_it_holds(tmp_path, monkeypatch, by_layout, kept):
    held = 2600
    monkeypatch.setattr(process, "_megabytes", lambda _: held)
    monkeypatch.setattr(process.WorkerProcess, "_exchange", lambda *_: process.Converted(b"", True, by_layout))
    with closing(process.WorkerProcess(ReadingSettings())) as worker:
        worker.convert(tmp_path, [])
        assert worker.reusable() is kept
        held = 3500  # what its files left behind
        worker.convert(tmp_path, [])
        assert not worker.reusable()


def test_a_file_that_is_too_much_for_the_layout_models_is_read_by_the_rules(tmp_path, monkeypatch, workers):
    def megabytes(family):
        with suppress(psutil.Error):
            return 5000 if '"pipeline":"layout"' in "".join(family[0].cmdline()) else 100
        return 0

    monkeypatch.setattr(process, "_megabytes", megabytes)
    monkeypatch.setattr("tagwright_core.reading.reader.layout_installed", lambda: True)
    with Reader(tmp_path / "cache", ReadingSettings(pipeline="layout")) as reader:
        paper = reader.read(paper_at(tmp_path / "p.pdf"))
        assert (paper.source, paper.sections[0].text) == ("rules", SECTIONS[0][1])
        assert "memory_limit_mb" in paper.warnings[0] and not workers() and not (tmp_path / "cache").exists()

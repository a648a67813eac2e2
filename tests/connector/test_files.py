from pathlib import PurePosixPath, PureWindowsPath

import pytest

from tagwright_connector import files
from tagwright_connector.errors import ZoteroError, ZoteroUnavailable


def attachments(scene):
    return scene.client.snapshot(scene.collection).items[scene.paper].attachments


@pytest.mark.parametrize(
    ("url", "windows", "path"),
    [
        ("file:///data/a%20b/caf%C3%A9%20%231.pdf", False, PurePosixPath("/data/a b/café #1.pdf")),
        ("file:///C:/Users/A%20B/x.pdf", True, PureWindowsPath(r"C:\Users\A B\x.pdf")),
        ("file://localhost/c%3A/x.pdf", True, PureWindowsPath(r"c:\x.pdf")),
        ("file://///server/share/x.pdf", True, PureWindowsPath(r"\\server\share\x.pdf")),
        ("file://server/share/x.pdf", True, PureWindowsPath(r"\\server\share\x.pdf")),
        ("", False, None),
        ("false", False, None),
    ],
)
def test_file_urls(url, windows, path):
    assert files.path_of_file_url(url, windows) == path


def test_only_readable_files_are_listed(faulty):
    add = faulty.zotero.add_attachment
    add(faulty.paper, linkMode="linked_url", url="https://example.org/p.pdf")
    add(faulty.paper, b"x", filename="figure.png", contentType="image/png")
    untyped = add(faulty.paper, b"x", filename="paper.PDF", contentType="application/octet-stream")
    assert [(each.key, each.content_type) for each in attachments(faulty)] == [(untyped, "application/pdf")]


def test_a_file_that_arrives_late_and_then_changes(faulty, tmp_path):
    key = faulty.zotero.add_attachment(faulty.paper, filename="late.pdf")
    versions = [attachments(faulty)[0].file_version]
    assert faulty.client.fetch_file(attachments(faulty)[0], tmp_path) is None
    for content in (b"first", b"the second"):
        faulty.zotero.put_file(key, content)
        versions.append(attachments(faulty)[0].file_version)
        assert faulty.client.fetch_file(attachments(faulty)[0], tmp_path).read_bytes() == content
    assert versions[0] is None and len(set(versions)) == 3


def test_a_snapshot_of_a_page_comes_unpacked(faulty, tmp_path):
    faulty.zotero.add_attachment(faulty.paper, b"<p>Hi</p>", filename="page.html", contentType="text/html")
    path = faulty.client.fetch_file(attachments(faulty)[0], tmp_path)
    assert (path.suffix, path.read_bytes()) == (".html", b"<p>Hi</p>")


@pytest.mark.parametrize("faulty", ["stand_in"], indirect=True)
def test_relative_links_wait_for_a_base_folder(faulty, tmp_path):
    (tmp_path / "2021").mkdir()
    for name in ("a.pdf", "b.pdf"):
        (tmp_path / "2021" / name).write_bytes(b"x")
        faulty.zotero.add_attachment(faulty.paper, linkMode="linked_file", path=f"attachments:2021/{name}")
    assert [each.file_version for each in attachments(faulty)] == [None, None]

    faulty.zotero.database.base_folder = tmp_path
    assert all(each.file_version for each in attachments(faulty))
    assert faulty.client.fetch_file(attachments(faulty)[1], tmp_path) == tmp_path / "2021" / "b.pdf"


@pytest.mark.parametrize("faulty", ["stand_in"], indirect=True)
def test_files_are_found_after_the_data_folder_moves(faulty, pdf, tmp_path):
    faulty.zotero.attach_pdf(faulty.paper, pdf())
    before = attachments(faulty)
    faulty.zotero.database.folder = faulty.zotero.database.folder.rename(tmp_path / "moved")
    assert attachments(faulty) == before


@pytest.mark.parametrize("faulty", ["web_stand_in"], indirect=True)
class TestDownloads:
    @pytest.fixture
    def attachment(self, faulty):
        faulty.zotero.add_attachment(faulty.paper, b"content", filename="trial.pdf")
        return attachments(faulty)[0]

    def test_a_file_on_webdav_counts_as_absent(self, faulty):
        faulty.zotero.storage.webdav = True
        faulty.zotero.add_attachment(faulty.paper, b"content", filename="trial.pdf")
        assert [each.file_version for each in attachments(faulty)] == [None]

    def test_a_file_is_downloaded_once(self, faulty, attachment, tmp_path):
        path = faulty.client.fetch_file(attachment, tmp_path / "cache")
        faulty.zotero.stop()
        assert faulty.client.fetch_file(attachment, tmp_path / "cache") == path
        assert list((tmp_path / "cache").iterdir()) == [path]

    def test_a_failed_download_leaves_nothing(self, faulty, attachment, tmp_path):
        faulty.zotero.fail_next(None, path="/storage/")
        faulty.zotero.fail_next(200, body=b"cont", path="/storage/")
        for _ in range(2):
            with pytest.raises(ZoteroUnavailable, match=r"trial\.pdf"):
                faulty.client.fetch_file(attachment, tmp_path / "cache")
        assert list((tmp_path / "cache").iterdir()) == []

    def test_a_huge_file_is_refused(self, faulty, attachment, tmp_path, monkeypatch):
        monkeypatch.setattr(files, "LARGEST_DOWNLOAD", 3)
        with pytest.raises(ZoteroError, match="smaller copy"):
            faulty.client.fetch_file(attachment, tmp_path)

    def test_a_cache_that_cannot_be_written(self, faulty, attachment, tmp_path):
        (tmp_path / "cache").touch()
        with pytest.raises(ZoteroError, match="Cannot save"):
            faulty.client.fetch_file(attachment, tmp_path / "cache")

    def test_linked_files_are_out_of_reach(self, faulty, pdf, tmp_path):
        faulty.zotero.attach_pdf(faulty.paper, pdf(), linked=True)
        (linked,) = attachments(faulty)
        assert (linked.file_version, faulty.client.fetch_file(linked, tmp_path)) == (None, None)

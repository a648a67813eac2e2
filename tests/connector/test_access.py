import subprocess
import sys

import pytest
from pydantic import ValidationError

from support.stand_in import StandInZotero
from tagwright_connector.errors import ZoteroRefused, ZoteroUnavailable
from tagwright_connector.items import Library
from tagwright_connector.settings import ZoteroSettings


def test_always_allow_gives_a_key_that_lasts(zotero, connect):
    client = connect(zotero, key=None)
    server = client.probe()
    assert server.writable and server.server_id and server.version.startswith("1")
    with pytest.raises(ZoteroRefused, match="Always Allow"):
        client.check_write_access()

    key = client.authorize()

    collection = zotero.create_collection("Review")
    before = client.snapshot(collection)
    client.check_write_access()
    connect(zotero, key=key).check_write_access()
    assert client.snapshot(collection) == before
    assert before.server_id == server.server_id


@pytest.mark.parametrize(("answer", "cause"), [("once", "one write only"), ("deny", "Deny")])
def test_other_answers_are_refused(zotero, connect, answer, cause):
    zotero.answer_authorize(answer)
    with pytest.raises(ZoteroRefused, match=f"{cause}.*Always Allow"):
        connect(zotero, key=None).authorize()


def test_the_sixth_dialog_in_a_minute(zotero, connect):
    client = connect(zotero)
    for _ in range(5):
        client.authorize()
    with pytest.raises(ZoteroUnavailable, match="in a minute"):
        client.authorize()
    client.check_write_access()


def test_the_api_switched_off(zotero, connect):
    client = connect(zotero)
    zotero.set_api_enabled(False)
    for call in (client.probe, client.authorize, client.collections, client.check_write_access):
        with pytest.raises(ZoteroUnavailable, match="Settings, Advanced"):
            call()


@pytest.mark.parametrize("key", [None, "wrongKey0000", "secret\nkey", "sécret"])
def test_a_bad_key_is_refused_and_never_shown(scene, connect, key):
    with pytest.raises(ZoteroRefused) as refusal:
        connect(scene.zotero, key=key).change_tags(scene.paper, ["new"], [])
    assert "key" in str(refusal.value) and str(key) not in str(refusal.value)
    assert scene.zotero.tags(scene.paper) == {"mine"}


def test_groups(any_zotero, connect, pdf, tmp_path):
    zotero = any_zotero
    group = zotero.create_group("Lab")
    collection = zotero.create_collection("Shared", group=group)
    paper = zotero.add_paper(collection, "Shared paper")
    zotero.attach_pdf(paper, pdf())
    libraries = connect(zotero).libraries()
    assert libraries[0].kind == "user" and Library("group", group, "Lab") in libraries

    client = connect(zotero, group)
    client.check_write_access()
    client.change_tags(paper, ["new"], [])
    item = client.snapshot(collection).items[paper]
    assert item.tags == {"new"}
    assert client.fetch_file(item.attachments[0], tmp_path).is_file()


def test_a_read_only_group(any_zotero, connect):
    group = any_zotero.create_group("Archive", editable=False)
    collection = any_zotero.create_collection("Shared", group=group)
    paper = any_zotero.add_paper(collection, "Shared paper")
    client = connect(any_zotero, group)

    assert set(client.snapshot(collection).items) == {paper}
    with pytest.raises(ZoteroRefused, match="read-only"):
        client.check_write_access()
    with pytest.raises(ZoteroRefused, match="read-only"):
        client.change_tags(paper, ["new"], [])


def test_an_unknown_group(any_zotero, connect):
    with pytest.raises(ZoteroRefused, match="no group library 987654"):
        connect(any_zotero, 987654).snapshot("AAAAAAAA")


def test_a_web_key_shows_only_its_libraries(web_stand_in, connect):
    web_stand_in.create_group("Hidden")
    group = web_stand_in.create_group("Lab")
    web_stand_in.web_access = {"groups": {str(group): {"library": True, "write": False}}}
    assert connect(web_stand_in).libraries() == [Library("group", group, "Lab")]
    with pytest.raises(ZoteroRefused, match="may not read"):
        connect(web_stand_in).collections()


def test_a_web_key_must_see_notes(web_stand_in, connect):
    del web_stand_in.web_access["user"]["notes"]
    with pytest.raises(ZoteroRefused, match="notes access"):
        connect(web_stand_in).check_write_access()


def test_zotero_9_is_read_but_not_written(tmp_path, connect, pdf):
    with StandInZotero(tmp_path / "zotero", "local-9") as zotero:
        client, collection = connect(zotero), zotero.create_collection("Review")
        paper = zotero.add_paper(collection, "Paper")
        attachment = zotero.attach_pdf(paper, pdf())
        client.snapshot(collection)
        zotero.edit(attachment, title="Renamed")
        assert client.snapshot(collection).items[paper].attachments[0].title == "Renamed"

        assert not client.probe().writable
        for call in (client.authorize, client.check_write_access, lambda: client.change_tags(paper, ["new"], [])):
            with pytest.raises(ZoteroRefused, match=r"9\.0\.6.*Zotero 10.*Web API"):
                call()
        assert {method for method, _ in zotero.requests} == {"GET"}


@pytest.mark.parametrize("url", ["http://localhost:1", "http://localhost:1/", "http://localhost:1/api/"])
def test_the_local_address_may_leave_out_its_path(url):
    assert ZoteroSettings(url=url).endpoint == "http://localhost:1/api"


@pytest.mark.parametrize(
    "table",
    [{"api": "cloud"}, {"key": "x"}, {"url": "localhost:23119"}, {"url": "http://a:b"}, {"url": "http://u:p@a"}],
)
def test_bad_settings(table):
    with pytest.raises(ValidationError):
        ZoteroSettings(**table)


def test_settings_and_errors_load_no_http_library():
    code = "import sys, tagwright_connector.settings, tagwright_connector.errors; sys.exit('httpx2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0

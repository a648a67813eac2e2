"""After WriteUncertain a write may have happened; after any other error it has not."""

import threading

import pytest

from tagwright_connector import transport
from tagwright_connector.errors import ItemChanged, WriteUncertain, ZoteroError, ZoteroRefused, ZoteroUnavailable
from tagwright_core.paper import Place

only_local = pytest.mark.parametrize("faulty", ["stand_in"], indirect=True)


@pytest.fixture(params=["change_tags", "create_note", "update_note", "trash", "create_highlight"])
def write(request, faulty):
    note = faulty.zotero.add_note(faulty.paper, "<p>Old</p>")
    attachment = faulty.zotero.add_attachment(faulty.paper, b"x", filename="paper.pdf")
    arguments = {
        "change_tags": (faulty.paper, ["new"], []),
        "create_note": (faulty.paper, "<p>New</p>", []),
        "update_note": (note, "<p>New</p>", "<p>Old</p>"),
        "trash": (note,),
        "create_highlight": (attachment, "text", Place(1, ((0, 0, 1, 1),)), "", "#a28ae5", []),
    }
    return lambda: getattr(faulty.client, request.param)(*arguments[request.param])


@pytest.fixture
def pauses(monkeypatch):
    """Records the transport's waits in place of sitting through them."""
    waits = []

    class Clock:
        def monotonic(self):
            return sum(waits)

        def wait(self, seconds):
            waits.extend([seconds] if seconds else [])

        def set(self):
            pass

    def take_over(client):
        monkeypatch.setattr(transport, "time", Clock())
        client._connection.transport._closed = Clock()
        return waits

    return take_over


def version(scene):
    return scene.zotero.database.libraries[None].version


def test_a_lost_or_failed_reply_is_uncertain_and_not_resent(faulty, write):
    faulty.zotero.fail_next(500, method="write")
    faulty.zotero.fail_next(502, method="write")
    faulty.zotero.drop_reply()
    before = version(faulty)
    for sent in (1, 2, 3):
        with pytest.raises(WriteUncertain):
            write()
        assert len(faulty.zotero.writes) == sent
    assert version(faulty) == before + 1


def test_every_other_failure_is_certain(faulty, write):
    zotero, before = faulty.zotero, version(faulty)
    troubles = [
        (lambda: zotero.fail_next(500, method="GET"), ZoteroUnavailable),
        (lambda: zotero.fail_next(None, method="GET"), ZoteroUnavailable),
        (lambda: zotero.fail_next(503, method="write"), ZoteroUnavailable),
        (lambda: zotero.fail_next(429, {"Retry-After": 0}, times=99, method="write"), ZoteroUnavailable),
        (lambda: zotero.fail_next(403, method="write"), ZoteroRefused),
        (lambda: zotero.fail_next(413, method="write", body="Too\nlarge"), ZoteroError),
        (zotero.stop, ZoteroUnavailable),
    ]
    for arrange, error in troubles:
        arrange()
        with pytest.raises(error) as raised:
            write()
        assert not isinstance(raised.value, WriteUncertain)
        assert "\n" not in str(raised.value)
        assert version(faulty) == before
        zotero.clear_faults()

    zotero.start()
    write()
    assert version(faulty) == before + 1


def test_a_throttled_write_waits_and_is_applied_once(faulty, write, pauses):
    waits, before = pauses(faulty.client), version(faulty)
    faulty.zotero.fail_next(429, {"Retry-After": 7}, method="write")
    faulty.zotero.fail_next(429, method="write")
    faulty.zotero.fail_next(503, {"Retry-After": 20}, method="write")
    write()
    assert (waits, version(faulty)) == ([7, 0.5, 20], before + 1)


def test_backoff_on_a_success_delays_the_next_request(faulty, pauses):
    waits = pauses(faulty.client)
    faulty.zotero.change_reply(lambda reply: reply.headers.update(Backoff=30))
    faulty.client.collections()
    assert waits == []
    faulty.client.collections()
    assert waits == [30]


def test_a_long_pause_is_obeyed_without_waiting_for_it(faulty):
    faulty.zotero.requests.clear()
    faulty.zotero.fail_next(503, {"Retry-After": 3600})
    for _ in range(2):
        with pytest.raises(ZoteroUnavailable, match="pause"):
            faulty.client.collections()
    assert len(faulty.zotero.requests) == 1


def test_a_write_that_times_out_is_uncertain(faulty, monkeypatch):
    release = threading.Event()
    # The read before the write keeps its full time; only the write is hurried.
    faulty.zotero.before_request(lambda: monkeypatch.setattr(transport, "TIMEOUT_SECONDS", 0.05), method="GET")
    faulty.zotero.before_write(lambda: release.wait(10))
    with pytest.raises(WriteUncertain, match="too long"):
        faulty.client.create_note(faulty.paper, "<p>Late</p>", [])
    release.set()


@pytest.mark.parametrize(("code", "error"), [(500, WriteUncertain), (403, ZoteroRefused), (413, transport.Rejected)])
def test_a_failure_inside_a_200_is_not_a_success(faulty, code, error):
    report = {"successful": {}, "unchanged": {}, "failed": {"0": {"code": code, "message": "No"}}}
    faulty.zotero.fail_next(200, body=report, method="write")
    with pytest.raises(error):
        faulty.client.create_note(faulty.paper, "<p>New</p>", [])


@pytest.mark.parametrize("body", ["<html>Sign in</html>", {}, [1]])
def test_an_answer_that_is_not_zoteros(faulty, body):
    faulty.zotero.fail_next(200, body=body, method="write")
    with pytest.raises(WriteUncertain):
        faulty.client.create_note(faulty.paper, "<p>New</p>", [])
    faulty.zotero.fail_next(200, body=body, times=99)
    for read in (faulty.client.collections, lambda: faulty.client.item(faulty.paper)):
        with pytest.raises(ZoteroUnavailable, match="Check the address"):
            read()


def test_no_write_when_nothing_changes(faulty):
    assert faulty.client.change_tags(faulty.paper, ["mine"], ["absent"]) == {"mine"}
    faulty.client.check_write_access()
    assert faulty.zotero.writes == []


def test_an_edit_between_read_and_write_is_kept(faulty):
    faulty.zotero.before_write(lambda: faulty.zotero.add_tag(faulty.paper, "just typed"))
    assert faulty.client.change_tags(faulty.paper, ["new"], []) == {"mine", "just typed", "new"}
    assert faulty.zotero.tags(faulty.paper) == {"mine", "just typed", "new"}


def test_what_was_expected_is_checked_again_after_a_conflict(faulty):
    zotero, note = faulty.zotero, faulty.zotero.add_note(faulty.paper, "<p>Ours</p>")
    zotero.before_write(lambda: zotero.remove_tag(faulty.paper, "mine"))
    with pytest.raises(ItemChanged):
        faulty.client.change_tags(faulty.paper, ["new"], [], frozenset({"mine"}))
    zotero.before_write(lambda: zotero.edit_note(note, "<p>Theirs</p>"))
    with pytest.raises(ItemChanged):
        faulty.client.update_note(note, "<p>New</p>", "<p>Ours</p>")
    assert (zotero.tags(faulty.paper), zotero.data(note)["note"]) == (set(), "<p>Theirs</p>")


@pytest.mark.parametrize("write", ["change_tags", "create_note", "update_note", "create_highlight"], indirect=True)
def test_a_paper_erased_between_read_and_write(faulty, write):
    faulty.zotero.before_write(lambda: faulty.zotero.erase(faulty.paper))
    with pytest.raises(ItemChanged):
        write()


def test_endless_conflicts_end(faulty):
    faulty.zotero.fail_next(412, times=99, method="write")
    with pytest.raises(ZoteroUnavailable, match="keeps changing"):
        faulty.client.change_tags(faulty.paper, ["new"], [])


def test_the_race_that_only_the_local_api_loses(faulty):
    faulty.zotero.race(lambda: faulty.zotero.add_tag(faulty.paper, "just typed"))
    faulty.client.change_tags(faulty.paper, ["new"], [])
    assert ("just typed" in faulty.zotero.tags(faulty.paper)) == (faulty.zotero.flavour == "web")


@only_local
def test_nothing_is_written_to_another_database_until_it_has_been_read(faulty):
    faulty.zotero.server_id = "Another00001"
    with pytest.raises(ZoteroUnavailable, match="different database"):
        faulty.client.change_tags(faulty.paper, ["new"], [])
    assert faulty.client.snapshot(faulty.collection).server_id == "Another00001"
    assert faulty.client.change_tags(faulty.paper, ["new"], []) == {"mine", "new"}


def test_a_closed_client_says_so(faulty):
    faulty.client.close()
    with pytest.raises(ZoteroUnavailable, match="closed"):
        faulty.client.collections()

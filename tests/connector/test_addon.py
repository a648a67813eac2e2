"""The add-on's client against scripted answers. tests/addon runs it against the add-on itself."""

import json
from contextlib import closing
from pathlib import Path

import httpx2
import pytest

from support.stand_in import StandInZotero
from tagwright_connector.addon import AddonClient
from tagwright_connector.addon_writes import signature
from tagwright_connector.errors import (
    ItemChanged,
    UnsafeWrite,
    WriteUncertain,
    ZoteroError,
    ZoteroRefused,
    ZoteroUnavailable,
)
from tagwright_connector.items import Library
from tagwright_connector.settings import ZoteroSettings
from tagwright_connector.tags import TagConvention
from tagwright_core.scheme_files import scheme_from_data


def done(*tags, applied=True):
    return {"outcome": "done", "applied": applied, "item": {"tags": [{"tag": tag} for tag in tags]}}


class Script:
    """Stands at the add-on's address. `answers` are for writes: JSON, a status, or an exception."""

    def __init__(self, monkeypatch):
        self.hello, self.answers, self.sent = done(), [], []
        real = httpx2.Client.request

        def request(client, method, url, **options):
            if not str(url).endswith("/tagwright/write"):
                return real(client, method, url, **options)
            assert options["headers"]["Tagwright-Signature"] == signature("secret", options["content"])
            assert "secret" not in repr(options)
            body = json.loads(options["content"])
            self.sent += [body] * (body["operation"] != "hello")
            answer = self.hello if body["operation"] == "hello" else self.answers.pop(0)
            if isinstance(answer, Exception):
                raise answer
            status, content = (answer, {}) if isinstance(answer, int) else (200, answer)
            return httpx2.Response(status, json=content, request=httpx2.Request(method, url))

        monkeypatch.setattr(httpx2.Client, "request", request)


@pytest.fixture
def addon(monkeypatch):
    return Script(monkeypatch)


@pytest.fixture
def client(stand_in, addon):
    with closing(AddonClient(ZoteroSettings(url=stand_in.api_url), Library(), stand_in.key, "secret")) as client:
        yield client


@pytest.mark.parametrize(
    ("answer", "error"),
    [
        (500, WriteUncertain),
        (httpx2.ReadTimeout("slow"), WriteUncertain),
        (httpx2.RemoteProtocolError("hung up"), WriteUncertain),
        (["nonsense"], WriteUncertain),
        (503, ZoteroUnavailable),
        (httpx2.ConnectError("closed"), ZoteroUnavailable),
        ({"outcome": "other-database"}, ZoteroUnavailable),
        ({"outcome": "gone"}, ItemChanged),
        ({"outcome": "read-only"}, ZoteroRefused),
        ({"outcome": "invalid", "message": "No."}, ZoteroError),
    ],
)
def test_only_a_write_that_may_have_been_applied_is_uncertain(client, addon, stand_in, answer, error):
    addon.answers = [answer]
    with pytest.raises(ZoteroError) as raised:
        client.change_tags("ABCD2345", ["new"], [])
    assert type(raised.value) is error
    assert len(addon.sent) == 1 and stand_in.writes == []


def test_unwatched_tags_are_ignored_and_watched_ones_stop_the_write(client, addon):
    arguments = ("ABCD2345", ["a: 2"], ["a: 1"], frozenset({"a: 1"}), lambda tag: tag.startswith("a:"))
    addon.answers = [done("a: 1", "mine", applied=False), done("a: 2", "mine")]
    assert client.change_tags(*arguments) == {"a: 2", "mine"}
    assert addon.sent[-1]["condition"] == {"present": ["a: 1"], "ignored": ["mine"]}
    addon.answers = [done("a: 1", "a: 3", applied=False)]
    with pytest.raises(ItemChanged):
        client.change_tags(*arguments)


@pytest.mark.parametrize("absence", [403, 404, {"outcome": "other-protocol"}])
def test_without_the_addon_the_api_writes_and_extra_is_guarded_again(client, addon, stand_in, absence):
    collection = stand_in.create_collection("Included")
    plain = stand_in.add_paper(collection, "Plain")
    delicate = stand_in.add_paper(collection, "Delicate", extra="type: dataset")
    assert not client.snapshot(collection).items[delicate].unsafe_to_write
    assert not client.item(delicate).unsafe_to_write
    addon.hello, addon.answers = absence, [absence]
    with pytest.raises(UnsafeWrite):
        client.change_tags(delicate, ["new"], [])
    assert client.change_tags(plain, ["new"], []) == stand_in.tags(plain) == {"new"}
    assert client.snapshot(collection).items[delicate].unsafe_to_write


def test_an_older_zotero_is_written_to_only_through_the_addon(addon, tmp_path):
    with (
        StandInZotero(tmp_path / "old", "local-9") as zotero,
        closing(AddonClient(ZoteroSettings(url=zotero.api_url), Library(), None, "secret")) as client,
    ):
        addon.answers = [done("new")]
        assert client.change_tags("ABCD2345", ["new"], []) == {"new"}
        addon.hello = 403
        with pytest.raises(ZoteroRefused, match="not paired"):
            client.check_write_access()


def test_the_addon_and_the_service_read_tags_alike():
    cases = json.loads((Path(__file__).parents[2] / "zotero-addon/test/tag-cases.json").read_text(encoding="utf-8"))
    fields = {
        "design": {"kind": "single", "labels": ["RCT", "cohort"]},
        "outcome": {"kind": "multi", "labels": ["pain", "sleep", "ratio: odds"]},
        "country": {"kind": "open"},
        "arms": {"kind": "records", "fields": {"name": {"kind": "open"}}},
    }
    convention = TagConvention(scheme_from_data({"fields": fields}, "trials"), "trials")
    for tag, expected in cases["labels"]:
        label = convention.label(tag)
        assert (label and [label.field.name, label.name, label.suggested]) == expected
    assert [convention.status(tag) for tag, _ in cases["statuses"]] == [status for _, status in cases["statuses"]]

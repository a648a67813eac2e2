"""Holds the stand-in to exchanges recorded from Zotero 10.0.1, replayed in order from an empty library."""

import json
import re
from pathlib import Path

import httpx2
import pytest

import support.stand_in

EXCHANGES = json.loads(Path(support.stand_in.__file__).with_name("zotero-exchanges.json").read_text(encoding="utf-8"))
UNUSED_ROUTES = re.compile(r"/fulltext|/settings(?!/)|/users/0/tags")
HEADERS = (
    "Last-Modified-Version",
    "Total-Results",
    "Retry-After",
    "Location",
    "Zotero-Server-ID",
    "Zotero-API-Version",
)
# What depends on the clock or on a file's bytes is compared only by whether it is there.
VARYING = ("dateAdded", "dateModified", "mtime", "md5", "length")
EXTRA = "my remark\nDOI: 10.1000/invented\ntype: dataset"


def happenings(zotero, folder):
    """What was done inside Zotero, by the words that the recording uses for it."""

    def attach(parent, name, title="PDF", **fields):
        zotero.add_attachment(parent, name.encode(), title=title, filename=name, **fields)

    def restore_type(key):
        del zotero.database.item(key)["DOI"]
        zotero.edit(key, itemType="journalArticle", extra=EXTRA)

    def delete_automatic_tags():
        library = zotero.database.libraries[None]
        items = [item for item in library.items.values() if any("type" in tag for tag in item["tags"])]
        for item in items:
            item["tags"] = [tag for tag in item["tags"] if "type" not in tag]
        library.touch(*items)

    def make_groups():
        group = zotero.create_group("Group 111")
        zotero.create_group("Group 222", editable=False)
        zotero.database.add_item(
            zotero.database.libraries[group], {"itemType": "journalArticle", "title": "Shared paper"}
        )

    snapshot = {"linkMode": "imported_url", "contentType": "text/html", "charset": "utf-8"}
    snapshot |= {"url": "https://example.org/", "accessDate": "2026-12-25T09:08:55Z"}
    common_lines = "Citation Key: example2021\nPMID: 123\noriginal-date: 1999\ntex.ids: x"
    return {
        r"Local API switched (on|off)": lambda state: zotero.set_api_enabled(state == "on"),
        r'presses "Deny"': lambda: zotero.answer_authorize("deny"),
        r'presses "Allow"': lambda: zotero.answer_authorize("once"),
        r'presses "Always Allow"': lambda: zotero.answer_authorize("always"),
        r"attaches (\w+\.pdf) to (\w+)": lambda name, key: attach(key, name),
        r"attaches book.epub to (\w+)": lambda key: attach(
            key, "book.epub", "Ebook", contentType="application/epub+zip"
        ),
        r"snapshot under (\w+)": lambda key: attach(key, "example.org.html", "Snapshot", **snapshot),
        r"links a PDF to (\w+)": lambda key: zotero.attach_pdf(key, folder / "linked/linked file.pdf", "PDF", True),
        r"file of (\w+) appears": lambda key: zotero.put_file(key, b"late"),
        r'adds tag "(.+)" to (\w+)': lambda name, key: zotero.add_tag(key, name),
        r'by hand the tag "(.+)" that (\w+)': lambda name, key: zotero.add_tag(key, name),
        r"edits the volume of (\w+)": lambda key: zotero.edit(key, volume="9"),
        r"three lines into Extra of (\w+)": lambda key: zotero.edit(key, extra=EXTRA),
        r"PMID line into Extra of (\w+)": lambda key: zotero.edit(key, extra=common_lines),
        r"restores type and Extra of (\w+)": restore_type,
        r'renames tag "(.+)" to "(.+)"': zotero.rename_tag_everywhere,
        r'deletes tag "(.+)"': zotero.delete_tag_everywhere,
        r"Delete Automatic Tags": delete_automatic_tags,
        r"gives tag .* a colour": lambda: None,
        r"removes (\w+) from the collection": lambda key: zotero.remove_from_collection(key, "U9I2WX3N"),
        r"adds (\w+) back": lambda key: zotero.add_to_collection(key, "U9I2WX3N"),
        r"trashes ([A-Z0-9]{8})": zotero.trash,
        r"restores ([A-Z0-9]{8})": zotero.restore,
        r"empties the trash": lambda: zotero.erase("8FRHYNCV"),
        r"merges (\w+) into (\w+)": lambda other, keep: zotero.merge(keep, [other]),
        r"trashes collection (\w+)": zotero.trash_collection,
        r"erases collection (\w+)": zotero.erase_collection,
        r"Two groups exist": make_groups,
    }


def recorded_keys():
    for exchange in EXCHANGES:
        yield from re.findall(r'-> "(\w{8})"', " ".join(exchange.get("before", ())))
        if isinstance(body := exchange["response"]["body"], dict) and "success" in body:
            sent = exchange["request"]["body"]
            yield from (key for position, key in body["success"].items() if "key" not in sent[int(position)])


def essentials(body):
    """Leaves out display data and web links, which the connector never reads, and the order of tags."""
    if isinstance(body, list):
        return [essentials(each) for each in body]
    if not isinstance(body, dict):
        return body
    kept = {name: essentials(value) for name, value in body.items() if name not in ("library", "meta", "links")}
    kept |= {name: body[name] is not None for name in VARYING if name in body}
    if "enclosure" in body.get("links", {}):
        kept["enclosure"] = essentials(body["links"]["enclosure"])
    if "tags" in body:
        kept["tags"] = sorted(body["tags"], key=lambda tag: tag["tag"])
    if "message" in body:
        kept["message"] = body["message"].split(": itemAnnotations")[0]  # the rest is SQL
    return kept


class Replay:
    def __init__(self, zotero, http):
        self.zotero, self.http = zotero, http
        self.folder = zotero.database.folder.resolve()
        self.happenings = happenings(zotero, self.folder)
        self.granted = {}
        zotero.server_id = EXCHANGES[0]["response"]["headers"]["Zotero-Server-ID"]
        zotero.database.new_key = recorded_keys().__next__

    def act(self, event):
        ((match, action),) = [
            (found, act) for words, act in self.happenings.items() if (found := re.search(words, event))
        ]
        action(*match.groups())

    def without_folder(self, text):
        text = text.replace(self.folder.as_uri(), "file:///ZOTERO_DATA")
        return text.replace(
            json.dumps(str(self.folder / "linked" / "linked file.pdf")), '"/ZOTERO_DATA/linked/linked file.pdf"'
        )

    def check(self, exchange):
        request, recorded = exchange["request"], exchange["response"]
        headers = {name: self.granted.get(value, value) for name, value in request["headers"].items()}
        url = self.zotero.api_url.removesuffix("/api") + request["path"]
        if recorded["status"] is None:
            with pytest.raises(httpx2.RemoteProtocolError):
                self.http.request(request["method"], url, headers=headers)
            return
        response = self.http.request(request["method"], url, headers=headers, json=request["body"])
        text = self.without_folder(response.text)
        body = json.loads(text) if response.headers["Content-Type"] == "application/json" else text
        if isinstance(body, dict) and "remember" in body:
            self.granted[recorded["body"]["key"]], body["key"] = body["key"], recorded["body"]["key"]

        assert response.status_code == recorded["status"], exchange["name"]
        assert essentials(body or "") == essentials(recorded["body"] or ""), exchange["name"]
        for name in recorded["headers"].keys() & HEADERS:
            assert self.without_folder(response.headers[name]) == recorded["headers"][name], (exchange["name"], name)


def test_the_stand_in_answers_as_zotero_did(stand_in):
    checked = 0
    with httpx2.Client(trust_env=False) as http:
        replay = Replay(stand_in, http)
        for exchange in EXCHANGES:
            for event in exchange.get("before", ()):
                replay.act(event)
            if exchange["name"] == "unknown field":
                stand_in.edit("XTKYL87F", extra="My Field: x")
            elif exchange["name"] == "DELETE tags":
                stand_in.delete_tag_everywhere("leaked")
            elif exchange["request"]["method"] != "PUT" and not UNUSED_ROUTES.search(exchange["request"]["path"]):
                replay.check(exchange)
                checked += 1
    assert checked == 154


def test_a_crash_inside_the_stand_in_fails_the_test(tmp_path):
    with pytest.raises(ZeroDivisionError), support.stand_in.StandInZotero(tmp_path) as zotero:
        zotero.before_request(lambda: 1 / 0)
        with pytest.raises(httpx2.RemoteProtocolError):
            httpx2.get(f"{zotero.api_url}/", trust_env=False)

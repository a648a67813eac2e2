"""What each released format stored still opens, whole: state, settings, scheme, adapter, tags and notes."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from support.commands import as_json, tagwright
from support.lab import CHECKED
from support.stand_in.database import Library
from tagwright.home import Home
from tagwright.store import reviews
from tagwright.store.database import MIGRATIONS
from tagwright.workspace import Workspace
from tagwright_core.scheme_files import load_scheme

RECORDED = sorted(path.parent for path in Path(__file__).parent.glob("*/tagwright.sql"))


@pytest.fixture(params=RECORDED, ids=lambda folder: folder.name)
def stored(request, stand_in, home):
    folder = request.param
    shutil.copytree(folder / "models", home / "models")
    with closing(sqlite3.connect(Home(home).database)) as db:
        db.executescript((folder / "tagwright.sql").read_text(encoding="utf-8"))
    Home(home).config.write_text(f'{(folder / "config.toml").read_text()}\n[zotero]\nurl = "{stand_in.api_url}"\n')
    Home(home).save_secret("zotero_key", stand_in.key)
    stand_in.database.libraries[None] = Library(**json.loads((folder / "zotero.json").read_text()))
    return folder


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def test_the_present_format_is_recorded():
    assert str(len(MIGRATIONS)) in {folder.name for folder in RECORDED}, "see record.py"


def test_the_export_holds_all_that_it_did(stored, tmp_path):
    tagwright("export", tmp_path / "now.jsonl")
    for then, now in zip(lines(stored / "export.jsonl"), lines(tmp_path / "now.jsonl"), strict=True):
        assert then == {key: now[key] for key in then}


def test_the_scheme_file_and_the_adapter_still_fit_the_review(stored, home):
    with Workspace(Home(home)) as workspace:
        (review,) = reviews.every(workspace.db)
        workspace.engines.language.adapter(review).verify()
        workspace.engines.language.adapter(review).require_fit(
            "Qwen/Qwen3-8B", load_scheme(str(stored / "scheme.toml"))
        )


def test_the_review_goes_on_from_its_tags_and_notes(stored, stand_in):
    items = stand_in.database.libraries[None].items
    papers = {item["title"].split()[0]: key for key, item in items.items() if "title" in item}
    tags, edited = {key: stand_in.tags(key) for key in papers.values()}, stand_in.notes(papers["Annotated"])
    (report,) = as_json("sync")["reviews"]
    assert (report["verdicts"], report["held"]) == (0, 0) and {key: stand_in.tags(key) for key in tags} == tags

    for name in ("Untouched", "Annotated"):
        stand_in.add_tag(papers[name], CHECKED)
    assert as_json("sync")["reviews"][0]["verdicts"]
    assert stand_in.tags(papers["Untouched"]) == {"design: RCT", "outcome: pain", "outcome: sleep", CHECKED}
    (note,) = stand_in.notes(papers["Untouched"])
    assert "your label" in note["html"] and stand_in.notes(papers["Annotated"]) == edited


def test_an_old_verdict_gets_the_quote_that_was_shown_and_never_a_later_one(stored, home, tmp_path):
    with closing(sqlite3.connect(Home(home).database)) as db, db:
        db.execute(
            """INSERT INTO codings SELECT id + 1000, paper_id, id, scheme_version, reason, basis, 'later', doubt,
               text_version, reading, replace(body, 'Adults were', 'A later quote:'), created_at + 1 FROM codings"""
        )
        db.execute("UPDATE papers SET coding_id = coding_id + 1000")
    tagwright("export", tmp_path / "now.jsonl")
    quotes = {(line["status"], line["quote"][:6]) for line in lines(tmp_path / "now.jsonl") if line["quote"]}
    assert quotes == {("settled", "Adults"), ("rejected", "Adults"), ("suggested", "A late")}


def test_progress_is_known_before_any_pass(stored):
    (review,) = as_json("status")["reviews"]
    assert (review["checked"], review["complete"], review["waiting"]) == (1, 1, 4)

"""The state folder: config, secrets and the database."""

import os
import sqlite3

import pytest

from tagwright.config import load_config, save_table
from tagwright.home import Home
from tagwright.store import database
from tagwright.store.database import Database
from tagwright_connector.settings import ZoteroSettings
from tagwright_core.errors import TagwrightError


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[service]\nprot = 1", "under [service], 'prot' is not a known key"),
        ("[reviews]\nthreshold = 2", "under [reviews], 'threshold' should be less than 1"),
        ("[service]\nnightly = 'at three'", "not a cron schedule"),
        ("[servise]", "'servise' is not a known key"),
        ("[service", "not valid TOML"),
    ],
)
def test_a_broken_config_names_the_setting(tmp_path, text, message):
    (tmp_path / "config.toml").write_text(text)
    with pytest.raises(TagwrightError) as raised:
        load_config(tmp_path / "config.toml")
    assert message in str(raised.value)


def test_saving_a_table_keeps_the_users_settings_and_comments(tmp_path):
    path = tmp_path / "config.toml"
    path.write_text("# mine\r\n[reviews]\r\nhighlights = true\r\n", encoding="utf-16")
    save_table(path, "zotero", ZoteroSettings(api="web"))
    config = load_config(path)
    assert (config.reviews.highlights, config.zotero.api, "# mine" in path.read_text()) == (True, "web", True)


@pytest.mark.skipif(os.name != "posix", reason="file modes are POSIX")
def test_only_the_owner_can_read_secrets(home):
    assert Home(home).token() == Home(home).token()
    assert (home / "secrets.json").stat().st_mode & 0o077 == 0


def test_verdicts_can_be_neither_changed_nor_deleted(stand_in_lab):
    stand_in_lab.edit(stand_in_lab.coded_paper(), add=["design: survey"])
    for statement in ("DELETE FROM verdicts", "UPDATE verdicts SET decision = 'no'"):
        with pytest.raises(sqlite3.IntegrityError, match="append-only"):
            stand_in_lab.workspace.db.execute(statement)


def test_a_newer_format_is_refused_and_left_as_it_is(tmp_path):
    db = Database(tmp_path / "state.sqlite")
    db.execute("PRAGMA user_version = 999")
    db.close()
    before = db.path.read_bytes()
    with pytest.raises(TagwrightError, match="newer Tagwright"):
        Database(db.path)
    assert db.path.read_bytes() == before


def test_a_migration_is_backed_up_and_applied_whole_or_not_at_all(tmp_path, monkeypatch):
    path, script, current = tmp_path / "state.sqlite", tmp_path / "next.sql", len(database.MIGRATIONS)
    Database(path).close()
    monkeypatch.setattr(database, "MIGRATIONS", [*database.MIGRATIONS, script])
    script.write_text("CREATE TABLE extra (id);\nNOT SQL;\n")
    with pytest.raises(TagwrightError, match="cannot be opened"):
        Database(path)
    script.write_text("CREATE TABLE extra (id);\n")
    assert Database(path).execute("SELECT count(*) FROM extra").fetchone()[0] == 0
    backup = sqlite3.connect(tmp_path / f"state.sqlite.format-{current}.backup")
    assert backup.execute("PRAGMA user_version").fetchone() == (current,)


def test_a_damaged_database_is_named(tmp_path):
    (tmp_path / "state.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(TagwrightError, match=r"state\.sqlite cannot be opened"):
        Database(tmp_path / "state.sqlite")

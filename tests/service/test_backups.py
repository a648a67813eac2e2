import sqlite3
import zipfile
from contextlib import closing

import pytest

from support.commands import as_json, error_of, tagwright
from support.lab import WAITING
from tagwright.home import Home


@pytest.fixture
def saved(stand_in_lab, tmp_path):
    """A backup with one verdict and an adapter's file, and the keys of a begun and an untouched paper."""
    lab = stand_in_lab
    begun, untouched = lab.coded_paper(), lab.coded_paper()
    lab.edit(begun, add=["design: survey"])
    (lab.home.models / "1" / "version").mkdir(parents=True)
    (lab.home.models / "1" / "version" / "card.json").write_text("{}")
    lab.home.token()
    assert as_json("backup", tmp_path / "saved.zip")["verdicts"] == 1
    return tmp_path / "saved.zip", begun, untouched


def rewritten(source, changes):
    target = source.with_name("changed.zip")
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for name, content in ({name: old.read(name) for name in old.namelist()} | changes).items():
            if content is not None:
                new.writestr(name, content)
    return target


def test_a_backup_opens_on_another_machine(saved, tmp_path, monkeypatch):
    tagwright("export", "--out", tmp_path / "before.csv")
    monkeypatch.setenv("TAGWRIGHT_HOME", str(tmp_path / "new"))
    assert "tagwright connect" in tagwright("restore", saved[0]).output
    tagwright("export", "--out", tmp_path / "after.csv")
    assert (tmp_path / "after.csv").read_bytes() == (tmp_path / "before.csv").read_bytes()
    assert (Home.find().models / "1" / "version" / "card.json").exists() and Home.find().config.exists()


def test_after_a_restore_peoples_edits_count_and_our_later_writes_do_not(saved, stand_in_lab):
    lab, (file, begun, untouched) = stand_in_lab, saved
    lab.edit(begun, add=["outcome: pain"], remove=["? outcome: pain"])
    lab.engine.scores = {"design": {"cohort": 0.9}}
    lab.sync(refresh=True)
    lab.close()
    earlier = as_json("restore", file, "--yes")["earlier_state"]
    lab.restart()
    lab.sync()
    assert lab.verdicts(begun) == [("design", "survey", "yes"), ("outcome", "pain", "yes")]
    assert lab.verdicts(untouched) == [] and lab.zotero.tags(untouched) == {"? design: cohort", WAITING}
    assert len(lab.zotero.notes(untouched)) == 1 and lab.sync().writes == 0
    with closing(sqlite3.connect(f"{earlier}/tagwright.sqlite")) as kept:
        assert kept.execute("SELECT count(*) FROM verdicts").fetchone() == (2,)


def test_a_damaged_state_is_replaced_and_the_present_settings_stay(saved, stand_in_lab):
    home = stand_in_lab.home
    stand_in_lab.close()
    home.database.write_bytes(b"not a database" * 100)
    home.config.write_text("[reviews]\nhighlights = true\n")
    restored = as_json("restore", saved[0], "--yes")
    assert restored["verdicts"] == 1 and restored["unused_config"].endswith("config.from-backup.toml")
    assert "highlights" in home.config.read_text()


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"tagwright.sqlite": None}, "not a Tagwright backup"),
        ({"tagwright.sqlite": b"nonsense" * 100}, "cannot be opened"),
        ({"config.toml": b"[reviews]\nthreshold = 7"}, "threshold"),
        ("newer", "newer Tagwright"),
        ("truncated", "damaged"),
    ],
)
def test_a_bad_backup_is_refused_and_nothing_moves(saved, stand_in_lab, tmp_path, changes, cause):
    file, begun, _ = saved
    if changes == "newer":
        stand_in_lab.workspace.db.copy_to(tmp_path / "newer")
        with closing(sqlite3.connect(tmp_path / "newer")) as newer:
            newer.execute("PRAGMA user_version = 999")
        changes = {"tagwright.sqlite": (tmp_path / "newer").read_bytes()}
    if changes == "truncated":
        file.write_bytes(file.read_bytes()[:-200])
    else:
        file = rewritten(file, changes)
    assert cause in error_of("restore", file, "--yes")
    assert not list(stand_in_lab.home.folder.glob("*restore*"))
    stand_in_lab.restart()
    assert len(stand_in_lab.verdicts(begun)) == 1


def test_a_backup_writes_only_its_own_files(saved, stand_in_lab, tmp_path):
    names = ["../planted", "models/../../planted", "models/../planted", str(tmp_path / "planted"), "secrets.json"]
    stand_in_lab.close()
    tagwright("restore", rewritten(saved[0], dict.fromkeys(names, b"x")), "--yes")
    assert not list(tmp_path.rglob("planted")) and stand_in_lab.home.secret("zotero_key") == stand_in_lab.zotero.key


def test_neither_command_goes_over_anything(saved, stand_in_lab):
    assert "there already" in error_of("backup", saved[0])
    with stand_in_lab.home.lock("service"):
        assert "stop it first" in error_of("restore", saved[0], "--yes")
    assert "Nothing was done" in error_of("restore", saved[0], answers="n\n")

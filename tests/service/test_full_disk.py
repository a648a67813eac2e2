"""A state folder that cannot be written to says so, and its work can still be taken elsewhere."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

from support.commands import as_json, error_of
from support.lab import CHECKED
from tagwright.store.llm_log import LlmLog
from tagwright.web.api.app import create_app
from tagwright.web.scheduler import Service

# Root may write anywhere, so the command gives up that right once it has loaded what it needs.
_UNPRIVILEGED = """
import os, sys
import tagwright.exports.exporting, tagwright.upkeep.backups, tagwright.web.server
from tagwright.cli import cli
if os.getuid() == 0:
    os.setuid(65534)
for arguments in (["export", "out.jsonl"], ["backup", "out.zip"], ["status", "--json"]):
    cli(arguments, standalone_mode=False)
"""


def test_a_full_disk_shows_in_status_and_the_api_and_loses_nothing(stand_in_lab):
    lab, token = stand_in_lab, {"Authorization": "Bearer t"}
    key = lab.coded_paper()
    client, path = create_app(Service(lab.workspace), "t").test_client(), f"/api/v1/papers/{lab.paper(key).id}/actions"
    rows = {"kind": "rows", "field": "arms", "rows": [{"name": "long " * 5000}]}
    lab.workspace.db.execute("PRAGMA max_page_count = 1")
    refused = client.post(path, json=rows, headers=token)
    assert refused.status_code == 507 and "disk is full" in refused.json["error"]
    assert "disk is full" in client.get("/api/v1/status", headers=token).json["reviews"][0]["problems"][0]
    lab.workspace.db.execute("PRAGMA max_page_count = 1000000")
    assert lab.verdicts(key) == [] and client.post(path, json=rows, headers=token).status_code == 200
    assert lab.status().problems == []


def test_commands_see_that_no_space_is_left(stand_in_lab, tmp_path, monkeypatch):
    as_json("backup", tmp_path / "saved.zip")
    stand_in_lab.close()
    usage = shutil.disk_usage(tmp_path)._replace(free=0)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    assert "its disk is full" in as_json("status")["reviews"][0]["problems"][0]
    assert "needs 1 MB" in error_of("restore", tmp_path / "saved.zip", "--yes")


@pytest.mark.skipif(sys.platform == "win32", reason="file modes are POSIX")
@pytest.mark.parametrize("crashed", [False, True])
def test_export_and_backup_work_from_a_read_only_folder(stand_in_lab, crashed):
    lab = stand_in_lab
    lab.edit(lab.coded_paper(), add=[CHECKED])
    LlmLog(lab.home.llm_log).dismiss("text", "design", "rct")
    expected = lab.export()
    if not crashed:
        lab.close()  # which empties the database's log
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        folder = Path(name)
        shutil.copytree(lab.home.folder, home := folder / "home")
        for path in (*home.rglob("*"), home):
            path.chmod(0o555)
        folder.chmod(0o777)
        done = subprocess.run(
            [sys.executable, "-c", _UNPRIVILEGED],
            cwd=folder,
            env=os.environ | {"TAGWRIGHT_HOME": str(home)},
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        assert "it is read-only" in json.loads(done.stdout.splitlines()[-1])["reviews"][0]["problems"][0]
        assert list(map(json.loads, (folder / "out.jsonl").read_text().splitlines())) == expected
        lab.restore(folder / "out.zip")
    assert lab.export() == expected

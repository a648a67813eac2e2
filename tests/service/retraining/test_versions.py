"""Managing and using model versions, and the host, from the commands and the API."""

import json

from support.commands import as_json, error_of, tagwright
from support.pdfs import write_pdf
from support.scripted_host import current
from tagwright.retraining.training import train
from tagwright.sync.read_files import read_files
from tagwright.web.api.app import create_app


def test_rolling_back_promoting_and_freezing(ready, host):
    (key,) = ready.new_papers()
    version = ready.night().version_id
    assert as_json("models", "rollback")["current"] is None
    assert "nothing to roll back" in error_of("models", "rollback")
    assert ready.night().state == "skipped" and ready.coding(key).model == "base"

    tagwright("models", "freeze")
    ready.checked_papers(2)
    assert "frozen" in ready.night().message and "frozen" in error_of("models", "promote", version)
    assert train(ready.workspace, ready.review, "request").state == "frozen" and current(ready) is None

    tagwright("models", "unfreeze")
    assert json.loads(tagwright("models", "--json", "promote", version[:6]).stdout)["current"] == version
    assert f"* {version}" in tagwright("models").stdout and "Micro-F1" in tagwright("models", "show", version).stdout
    assert "no version" in error_of("models", "promote", "../x")


def test_old_candidates_go_and_promoted_versions_stay(ready):
    ready.configure("kept_candidates = 1")
    made = []
    for _ in range(3):
        ready.checked_papers(2)
        made.append(ready.night().version_id)
    assert [each["id"] for each in as_json("models")["versions"]] == [made[2], made[0]]


def test_the_routes(ready):
    client = create_app(ready.service, "right").test_client()

    def call(method, path, body=None, status=200):
        headers = {"Authorization": "Bearer right"}
        response = client.open(f"/api/v1/reviews/{ready.review_id}/{path}", method=method, json=body, headers=headers)
        assert response.status_code == status, response.text
        return response.json

    queued = call("POST", "train")["last_training"]
    assert queued["state"] == "queued" and call("POST", "train")["last_training"] == queued
    ready.service.train_all()
    listed = call("GET", "models")
    (version,) = listed["versions"]
    assert (listed["current"], version["scores"]["verdict"]) == (version["id"], "promote")
    assert call("POST", "models", {"action": "freeze"})["frozen"]
    call("POST", "models", {"action": "roll_back"}, 409)
    call("POST", "models", {"action": "promote"}, 400)
    call("POST", "models", {"action": "promote", "version": "zz"}, 404)


def test_files_are_read_on_the_host_once_and_here_while_it_is_away(lab, host, tmp_path):
    paths = [tmp_path / "first.pdf", tmp_path / "second.pdf"]
    for path in paths:
        write_pdf(path, f"The {path.stem} study of mice", "We fed each mouse.", [("Methods", "Mice were fed.")])
    for _ in range(2):
        assert [paper.title for _, paper in read_files(lab.workspace, paths[:1])] == ["Read on the host"]
    host.away = True
    titles = [paper.title for _, paper in read_files(lab.workspace, paths)]
    assert titles == ["Read on the host", "The second study of mice"] and host.reads == paths[:1]


def test_code_with_a_review_uses_its_adapter(ready, host, tmp_path):
    version = ready.night().version_id
    host.engines[version].guess = lambda paper: "zebrafish"
    (path := tmp_path / "paper.pdf").write_bytes(b"the scripted host reads anything")
    assert as_json("code", path, "--review", "trials")["model"] == version


def test_evaluate_works_with_the_real_quick_engine_alone(laptop):
    assert "nothing to score" in tagwright("evaluate").stdout
    laptop.checked_papers(3)
    laptop.checked_papers(3, held_out=True)
    result = as_json("evaluate")
    assert (result["papers"], result["papers_needed"], list(result["scores"])) == (3, 12, ["quick"])
    assert result["scores"]["quick"]["overall"]["fields"]["animal"]["metrics"]["accuracy"]["value"] == 1

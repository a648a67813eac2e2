"""The night's decisions, with a scripted host: its adapters hold no weights, and answer as the test says."""

import json
import socket
import threading
from datetime import UTC, datetime

import pytest

from support import tiny_model
from support.animals import DAY, AnimalLab, Guesser, truth
from support.commands import as_json, error_of, tagwright
from support.mock_vllm import MockVllm
from support.pdfs import write_pdf
from tagwright.engines.link import HostLink
from tagwright.errors import Conflict
from tagwright.retraining import dataset, scoring, versions
from tagwright.retraining.training import train
from tagwright.reviews.views.status import review_status
from tagwright.store import models, reviews
from tagwright.sync.read_files import read_files
from tagwright.web.api.app import create_app
from tagwright_core.engines.llm.prompt import PROMPT_VERSION
from tagwright_core.files import file_hash
from tagwright_core.paper import Paper
from tagwright_core.scheme import Scheme
from tagwright_training import hardware
from tagwright_training.adapters import WEIGHTS, Card, outline
from tagwright_training.errors import HostAwayError, TrainingError
from tagwright_training.host.messages import PROTOCOL, HostStatus, Job
from tagwright_training.host.service import Host
from tagwright_training.host.settings import HostSettings

BASE = "Qwen/Qwen3-8B"
SETTINGS = """
[training]
host = "{url}"
min_papers = 3
min_new_papers = 2
validation_share = 0
gate = {{ min_papers = 4, resamples = 200 }}
"""
_ANIMAL = {"kind": "single", "labels": [{"name": name} for name in tiny_model.ANIMALS]}
TWO_FIELDS = Scheme.model_validate({"name": "Two", "fields": [{"name": n, **_ANIMAL} for n in ("animal", "fed")]})


class ScriptedHost:
    def __init__(self):
        self.snapshots, self.reads = [], []
        self.engines = {None: Guesser("base", lambda paper: "macaque")}
        self.next_guess, self.card_changes = truth, {}
        self.away = False
        self.on_poll = lambda: None

    def status(self):
        if self.away:
            raise HostAwayError("The host cannot be reached.")
        return HostStatus(protocol=PROTOCOL, base_model=BASE, server="vllm", state="serving", adapters=[], jobs=[])

    def submit(self, snapshot, recipe, teacher):
        self.status()
        self.snapshots.append(snapshot)
        return Job(id=str(len(self.snapshots) - 1), state="queued", submitted=0, teacher="")

    def job(self, job_id):
        self.on_poll()
        self.status()
        return Job(id=job_id, state="finished", submitted=0, teacher="", version_id=job_id)

    def cancel(self, job_id):
        self.cancelled = job_id
        return Job(id=job_id, state="cancelled", submitted=0, teacher="")

    def fetch(self, job_id, store):
        snapshot = self.snapshots[int(job_id)]
        with store.staging() as staged:
            for name in WEIGHTS:
                (staged / name).write_text(job_id)
            card = Card(
                created=datetime.now(UTC),
                base_model=BASE,
                scheme_name=snapshot.scheme.name,
                scheme_version=snapshot.scheme.version,
                scheme_outline=outline(snapshot.scheme),
                prompt_version=PROMPT_VERSION,
                data_hash=snapshot.hash,
                papers={"train": len(snapshot.entries("train"))},
                shortened_papers=0,
                teacher=None,
                seen=tuple(mark for entry in snapshot.entries("train") for mark in entry.fingerprints),
                checksums={name: file_hash(staged / name) for name in WEIGHTS},
                **{name: {} for name in ("recipe", "traces", "training", "libraries")},
            )
            (staged / "card.json").write_text(card.model_copy(update=self.card_changes).model_dump_json())
            version = store.add(staged)
        self.engines[version.id] = Guesser(version.id, self.next_guess)
        return version

    def engine(self, scheme, version, settings):
        return self.engines[version and version.id]

    def read(self, path):
        self.status()
        self.reads.append(path)
        return Paper(path.stem, "Read on the host", "An abstract.")


@pytest.fixture
def nowhere():
    """A port of our own on which nothing listens."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}"


@pytest.fixture
def laptop(stand_in, home, request):
    lab = AnimalLab(stand_in, home, getattr(request, "param", tiny_model.SCHEME))
    yield lab
    lab.close()


@pytest.fixture
def host(monkeypatch):
    host = ScriptedHost()
    monkeypatch.setattr(HostLink, "trainer", lambda self: host)
    return host


@pytest.fixture
def lab(laptop, host, nowhere):
    laptop.configure(SETTINGS.format(url=nowhere))
    return laptop


@pytest.fixture
def ready(lab):
    lab.checked_papers(3)
    lab.checked_papers(6, held_out=True)
    return lab


def current(lab):
    return models.promotions(lab.workspace.db, lab.review_id).current


def taken(lab):
    return dataset.take(lab.workspace, lab.review)


def entries(lab):
    return {int(entry.example.paper.id): entry for entry in taken(lab).snapshot.entries()}


def test_the_plan_needs_no_review_and_follows_the_config(home):
    plan = as_json("train", "--plan")
    assert (plan["base_model"], plan["sft"]["learning_rate"]) == (BASE, 2e-4)
    assert plan["lora"].items() >= {"r": 32, "alpha": 64, "dropout": 0.05}.items()
    assert plan["rl"].items() >= {"learning_rate": 1e-5, "num_generations": 8, "loss_type": "dapo"}.items()
    assert plan["rewards"].items() >= {"correct": 0.7, "format": 0.05, "json": 0.25}.items()
    home.mkdir()
    (home / "config.toml").write_text(tagwright("train", "--plan", "--preset", "cpu").stdout)
    assert as_json("train", "--plan")["lora"]["r"] == 16
    (home / "config.toml").write_text("[training.recipe.lora]\nrank = 8")
    assert "'lora.rank': there is no such setting" in error_of("train", "--plan")


def test_parts_hold_for_life_and_copies_go_to_one_side(laptop):
    laptop.configure("[training]\nvalidation_share = 0.5")
    laptop.checked_papers(19)
    (first,) = laptop.checked_papers(1, doi="10.1/same")
    parts = {paper_id: entry.part for paper_id, entry in entries(laptop).items()}
    assert set(parts.values()) == {"train", "validation"}
    laptop.configure("[training]\nvalidation_share = 0", afresh=True)
    assert {paper_id: entry.part for paper_id, entry in entries(laptop).items()} == parts

    laptop.checked_papers(1, held_out=True, doi="10.1/SAME")
    assert entries(laptop)[laptop.paper(first).id].part == "held_out"
    assert len(taken(laptop).held_out()) == 1 and first not in laptop.examples()


def test_only_sound_reasoning_that_was_accepted_unchanged_is_reused(laptop):
    laptop.quick.extras = {"reasoning": "It says mouse."}
    accepted, corrected = laptop.checked_papers(2)
    laptop.count = 3
    laptop.quick.extras["dropped_quotes"] = 1
    (invented,) = laptop.checked_papers(1)
    laptop.new_papers()
    assert {paper_id: entry.accepted_reasoning for paper_id, entry in entries(laptop).items()} == {
        laptop.paper(accepted).id: "It says mouse.",
        laptop.paper(corrected).id: "",
        laptop.paper(invented).id: "",
    }


def test_the_export_is_the_snapshot_and_overwrites_nothing(ready, tmp_path):
    written = as_json("train", "--export", path := tmp_path / "set.jsonl")
    assert written["papers"] == {"train": 3, "held_out": 6} and written["hash"] == taken(ready).snapshot.hash
    assert len([json.loads(line) for line in path.read_text().splitlines()]) == 9
    assert "exists already" in error_of("train", "--export", path)


def test_a_better_candidate_is_promoted_and_a_sabotaged_one_refused(ready, host):
    (untouched,) = ready.new_papers()
    first = ready.night(after=3 * DAY)
    assert (first.state, first.recoded, current(ready)) == ("promoted", 1, first.version_id)
    assert "? animal: mouse" in ready.zotero.tags(untouched) and ready.coding(untouched).model == first.version_id
    assert ready.night(after=1) == first

    ready.checked_papers(1)
    assert "1 paper new or changed" in ready.night().message and len(host.snapshots) == 1
    assert host.engines[first.version_id].asked.count(str(ready.paper(untouched).id)) == 1

    ready.checked_papers(1)
    host.next_guess = lambda paper: "zebrafish"
    assert (ready.night().state, current(ready)) == ("refused", first.version_id)
    assert "Refused." in tagwright("status").stdout


def test_a_candidate_is_judged_again_once_there_are_enough_papers(lab, host):
    lab.checked_papers(2)
    assert "training begins at 3" in lab.night().message
    lab.checked_papers(1)
    lab.checked_papers(1, held_out=True)
    assert "check 3 more" in lab.night().message and current(lab) is None
    assert lab.night().state == "skipped"
    lab.checked_papers(5, held_out=True)
    assert lab.night().state == "promoted" and len(host.snapshots) == 1


def test_no_contender_is_scored_on_a_paper_that_one_has_learnt_from(lab, host):
    moved, *_ = lab.checked_papers(4)
    lab.checked_papers(6, held_out=True)
    lab.night()
    lab.workspace.db.update("papers", lab.paper(moved).id, held_out=True)  # as a merge with a held-out copy does
    lab.checked_papers(2)
    lab.quick.asked.clear()
    asked = host.engines[lab.night().version_id].asked
    assert len(asked) == 6 and str(lab.paper(moved).id) not in asked and lab.quick.asked == asked
    assert {each.paper.id for each in lab.quick.examples}.isdisjoint([*asked, str(lab.paper(moved).id)])


def test_labels_given_blind_are_reported_apart(ready):
    tagwright("blind", "--share", 1)
    kept, changed = ready.checked_papers(2, held_out=True)
    ready.edit(changed, add=["animal: macaque"], remove=["animal: zebrafish"])
    assert taken(ready).blind == {str(ready.paper(kept).id)}
    scores = scoring.evaluate(ready.workspace, ready.review).scores["llm"]
    assert [card.pooled.papers for card in (scores.overall, scores.blind, scores.suggestion_shown)] == [8, 1, 7]


@pytest.mark.parametrize("laptop", [TWO_FIELDS], indirect=True)
def test_each_field_goes_to_the_engine_that_scores_higher(lab, host):
    lab.quick.guess = truth
    host.engines[None].extras = {"reasoning": '[animal: macaque] "Study"\n[fed: macaque] "We fed"'}
    lab.checked_papers(3, held_out=True)
    assert set(scoring.evaluate(lab.workspace, lab.review).routes.values()) == {"llm"}
    lab.edit(lab.new_papers()[0], add=["fed: mouse"])
    lab.workspace.db.execute("UPDATE papers SET held_out = 1")
    assert scoring.evaluate(lab.workspace, lab.review).routes == {"animal": "llm", "fed": "quick"}
    (key,) = lab.new_papers()
    assert {"? animal: macaque", "? fed: zebrafish"} <= set(lab.zotero.tags(key))
    assert lab.coding(key).reasoning == '[animal: macaque] "Study"'


def test_the_account_says_when_the_quick_engine_still_beats_a_promoted_version(ready, host):
    ready.quick.guess = truth
    host.next_guess = lambda paper: truth(paper) if "Study 3 " not in paper.abstract else "macaque"
    training = ready.night()
    assert training.state == "promoted" and "quick engine scores higher on animal" in training.message
    assert ready.coding(*ready.new_papers()).model == "quick"


def test_a_configured_server_is_scored_by_night_without_any_training(laptop, monkeypatch):
    monkeypatch.setattr(hardware, "find_spec", lambda name: None)
    laptop.quick.guess = truth
    with MockVllm('<think>So.</think><answer>{"animal": "mouse"}</answer>') as server:
        laptop.configure(f"[llm]\nurl = '{server.url}'\n[training.gate]\nmin_papers = 4")
        laptop.checked_papers(4, held_out=True)
        assert versions.routes(laptop.workspace, laptop.review) == {"animal": "llm"}
        assert laptop.night() is None
        assert versions.routes(laptop.workspace, laptop.review) == {"animal": "quick"}
        asked = len(server.chats)
        laptop.night()
        assert len(server.chats) == asked


@pytest.mark.parametrize(("missing", "reason"), [("find_spec", "[train] extra"), ("gpu_count", "[training]")])
def test_a_laptop_that_cannot_train_passes_a_quiet_night(laptop, monkeypatch, missing, reason):
    monkeypatch.setattr(hardware, missing, lambda *_: None)
    laptop.checked_papers(3)
    assert laptop.night() is None and not laptop.home.host.exists()
    assert "rain" not in tagwright("status").stdout
    assert reason in error_of("train")


def test_training_outlasts_the_host_and_a_restart_while_the_quick_engine_answers(ready, host):
    (untouched,) = ready.new_papers()
    host.on_poll = lambda: setattr(host, "away", True)
    assert ready.night().state == "waiting"
    ready.service.hurry(ready.review_id, refresh=True)
    (newcomer,) = ready.new_papers()
    assert (ready.coding(newcomer).model, ready.coding(untouched).model) == ("quick", "base")
    assert not review_status(ready.workspace, ready.review).troubles

    host.away, host.on_poll = False, lambda: None
    ready.restart()
    done = ready.night(after=600)
    assert done.state == "promoted" and len(host.snapshots) == 1
    assert {ready.coding(key).model for key in (newcomer, untouched)} == {done.version_id}


def test_training_blocks_no_harvest_and_never_overlaps_itself(ready, host):
    (key,) = ready.new_papers()
    polling, go_on = threading.Event(), threading.Event()
    host.on_poll = lambda: (polling.set(), go_on.wait(120))
    ready.time += DAY
    (thread := threading.Thread(target=ready.service.train_all)).start()
    try:
        assert polling.wait(120)
        ready.edit(key, add=["animal: mouse"])
        assert ready.judgement(key, "animal").settled
        with pytest.raises(Conflict, match="under way"):
            train(ready.workspace, ready.review, "request")
    finally:
        go_on.set()
        thread.join()
    assert len(host.snapshots) == 1 and current(ready)


@pytest.mark.parametrize(("error", "state"), [(KeyboardInterrupt(), "cancelled"), (TrainingError("Full."), "failed")])
def test_a_training_that_is_stopped_or_fails_changes_nothing(ready, host, error, state):
    def interrupt():
        raise error

    host.on_poll = interrupt
    assert as_json("train", fails=True)["state"] == state and current(ready) is None
    assert hasattr(host, "cancelled") == (state == "cancelled")


def test_a_training_that_is_cancelled_from_elsewhere_promotes_nothing(ready, host):
    assert "No training" in error_of("train", "--cancel")
    host.on_poll = lambda: tagwright("train", "--cancel")
    assert (ready.night().state, host.cancelled, current(ready)) == ("cancelled", "0", None)


@pytest.mark.parametrize(
    ("change", "words"), [({"base_model": "other/model"}, "base model"), ({"scheme_outline": "0"}, "fields or labels")]
)
def test_an_adapter_for_something_else_is_refused_in_one_line(ready, host, change, words):
    first = ready.night().version_id
    ready.checked_papers(2)
    host.card_changes = change
    failed = ready.night()
    assert failed.state == "failed" and words in failed.message
    assert words in error_of("models", "promote", failed.version_id)
    assert ready.coding(*ready.new_papers()).model == current(ready) == first


def test_a_wrong_token_is_named_and_the_current_model_stays(ready, host, monkeypatch, tmp_path):
    first = ready.night().version_id
    ready.checked_papers(2)
    monkeypatch.undo()
    monkeypatch.setenv("TAGWRIGHT_HOME", str(ready.home.folder))
    with Host(tmp_path / "real", HostSettings(port=0)) as real:
        ready.home.save_secret("host_token", "not-the-token")
        ready.configure(SETTINGS.format(url=real.url), afresh=True)
        assert "refused the token" in error_of("train")
        assert ready.coding(*ready.new_papers()).model == "quick" and current(ready) == first
        (problem,) = review_status(ready.workspace, ready.review).problems
        assert "refused the token" in problem


def test_a_change_of_labels_sets_the_adapter_aside_until_the_next_night(ready):
    first = ready.night().version_id
    labels = [*_ANIMAL["labels"], {"name": "rat"}]
    wider = Scheme.model_validate({"name": "Animals", "fields": [{"name": "animal", **_ANIMAL, "labels": labels}]})
    reviews.set_scheme(ready.workspace.db, ready.review_id, wider, ready.time)
    assert ready.coding(*ready.new_papers()).model == "base"
    assert "other fields or labels" in review_status(ready.workspace, ready.review).problems[0]
    assert ready.night().state == "promoted" and current(ready) != first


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

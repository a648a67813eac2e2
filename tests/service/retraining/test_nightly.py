"""The night's decisions, with a scripted host."""

import json
import threading

import pytest

from support import tiny_model
from support.animals import DAY, truth
from support.commands import as_json, error_of, tagwright
from support.mock_vllm import MockVllm
from support.scripted_host import BASE, SETTINGS, current
from tagwright.errors import Conflict
from tagwright.retraining import dataset, scoring, versions
from tagwright.retraining.training import train
from tagwright.reviews.views.status import review_status
from tagwright.store import reviews
from tagwright_core.scheme import Scheme
from tagwright_training import hardware
from tagwright_training.errors import TrainingError
from tagwright_training.host.service import Host
from tagwright_training.host.settings import HostSettings

_ANIMAL = {"kind": "single", "labels": [{"name": name} for name in tiny_model.ANIMALS]}


TWO_FIELDS = Scheme.model_validate({"name": "Two", "fields": [{"name": n, **_ANIMAL} for n in ("animal", "fed")]})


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


def test_refusals_raise_the_bar_for_a_month_whatever_is_repeated_or_restored(ready, host, tmp_path):
    def bar():
        return as_json("models")["versions"][0]["scores"]["allowed_chance"]

    tagwright("backup", backup := tmp_path / "before.zip")
    host.next_guess = lambda paper: "zebrafish"
    assert ready.night().state == "refused" and (first := bar()) == pytest.approx(0.2 / 3)
    assert train(ready.workspace, ready.review, "request").state == "refused" and bar() == first

    ready.workspace.close()
    tagwright("restore", backup, "--yes")
    ready.restart()
    host.next_guess = truth
    refused = ready.night()
    assert refused.state == "refused" and "allows 0.37% after 1 refusal in 30 days" in refused.message
    ready.time += 31 * DAY
    assert train(ready.workspace, ready.review, "request").state == "promoted"


def test_a_paper_that_no_engine_could_code_is_trained_on_once_a_person_labels_it(laptop):
    laptop.checked_papers(1)
    laptop.quick.guess = lambda paper: 1 / 0
    (key,) = laptop.new_papers()
    laptop.edit(key, add=["animal: zebrafish"])
    assert laptop.paper(key).coding_id is None
    entry = entries(laptop)[laptop.paper(key).id]
    assert entry.example.fields["animal"].yes == {"zebrafish"} and "zebrafish" in entry.example.paper.abstract
    assert key not in laptop.examples() and len(taken(laptop).examples) == 1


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
    tagwright("blind", "--share", 0)
    (imported,) = ready.new_papers(1)
    ready.workspace.db.update("papers", ready.paper(imported).id, held_out=True)
    ready.bring(f"key,animal\n{imported},zebrafish\n")
    assert taken(ready).blind == {str(ready.paper(kept).id)}
    scores = scoring.evaluate(ready.workspace, ready.review).scores["llm"]
    assert [card.pooled.papers for card in (scores.overall, scores.blind, scores.suggestion_shown)] == [9, 1, 8]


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
    ready.checked_papers(3, held_out=True)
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

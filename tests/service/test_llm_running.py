"""A review with a connected language model: paying once, the cap, standing in, and the second look."""

import pytest

from support.animals import DAY
from support.commands import as_json, tagwright
from support.connected import asked_fields, right_reply, scheme
from support.mock_vllm import HttpError
from support.providers import OpenAi, prompt_of
from tagwright.config import save_values
from tagwright.reviews.views.status import review_status
from tagwright.sync import run


@pytest.fixture
def server():
    with OpenAi(right_reply, reasons=False) as server:
        yield server


@pytest.fixture
def lab(llm_lab, server):
    llm_lab.connect(server)
    server.paid.clear()
    return llm_lab


def status(lab):
    return review_status(lab.workspace, lab.review)


def confidence(lab, key):
    return lab.coding(key).fields["animal"].scores[0].score


def test_nights_recalibrate_on_checked_papers_and_ask_nothing(lab, server):
    *checked, untouched = lab.new_papers(7)
    for key in checked:
        wrong = next(each for each in ("mouse", "macaque") if each not in lab.coding(key).fields["animal"].answer)
        lab.edit(key, add=[f"animal: {wrong}", f"fed: {wrong}"])
    server.down = True
    for _ in range(2):
        lab.night()
        assert confidence(lab, untouched) < 0.6 and not status(lab).problems
    assert len(server.papers) == 7 and "recalibrated on 6 checked papers" in lab.note(untouched)


def test_a_scheme_change_asks_only_the_changed_field_and_going_back_asks_nothing(lab, server, tmp_path):
    (key,) = lab.new_papers()
    for changed in (scheme(fed="Which animal was fed?"), scheme()):
        (path := tmp_path / "scheme.json").write_text(changed.model_dump_json())
        tagwright("scheme", "apply", path, "--yes")
        lab.night()
        assert lab.coding(key).reasoning.count("[fed:") == lab.coding(key).reasoning.count("[animal:") == 1
    assert [asked_fields(prompt_of(chat)) for chat in server.paid] == [["animal", "fed"], ["fed"]]


def test_neither_a_dry_run_nor_a_restore_makes_a_paper_cost_twice(lab, server, tmp_path):
    tagwright("backup", tmp_path / "early.zip")
    key = lab.add_paper("Study", abstract="We fed a mouse.")
    run.dry_run(lab.workspace, lab.review)
    lab.work()
    spent = as_json("llm", "status")["spent"]
    lab.close()
    tagwright("restore", tmp_path / "early.zip", "--yes")
    lab.configure()
    lab.work()
    assert lab.models([key]) == [server.model] and server.papers == ["Study"]
    assert as_json("llm", "status")["spent"] == spent


def test_suggestions_from_before_answers_were_kept_are_not_paid_for_again(lab, server):
    keys = lab.new_papers(2)
    lab.home.llm_log.unlink()
    lab.workspace.db.execute("UPDATE codings SET basis = 'as format 7 stored it'")
    lab.night()
    assert lab.models(keys) == [server.model] * 2 and len(server.papers) == 2 and status(lab).queued == 0


def test_a_backup_carries_the_answers_and_the_spending_to_another_machine(lab, tmp_path, monkeypatch):
    lab.new_papers(2)
    usage = as_json("llm", "status")["usage"]
    tagwright("backup", tmp_path / "all.zip")
    monkeypatch.setenv("TAGWRIGHT_HOME", str(tmp_path / "other"))
    for _ in range(2):
        tagwright("restore", tmp_path / "all.zip", "--yes")
        assert as_json("llm", "status")["usage"] == usage


def test_the_quick_engine_stands_in_visibly_until_the_model_is_back(lab, server):
    server.down = True
    begun, *untouched = lab.new_papers(4)
    assert lab.models(untouched) == ["quick"] * 3 and "stood in for the language model" in lab.note(begun)
    assert (status(lab).stood_in, status(lab).troubles) == (4, []) and "cannot be reached" in status(lab).problems[0]
    lab.zotero.add_tag(begun, "animal: mouse")
    lab.work(after=3600)
    assert status(lab).stood_in == 3 and status(lab).queued == 0

    server.down = False
    lab.configure()  # a restart
    lab.work()
    assert lab.models([begun, *untouched]) == ["quick", *[server.model] * 3] and len(server.papers) == 3
    assert (status(lab).stood_in, status(lab).problems) == (0, []) and "stood in" not in lab.note(untouched[0])


def test_the_cap_pauses_the_model_and_raising_it_lets_it_go_on(lab, server):
    tagwright("llm", "cap", 0)
    keys = lab.new_papers(3)
    assert lab.models(keys) == ["quick"] * 3 and not server.paid and "spending cap" in status(lab).problems[0]
    tagwright("llm", "cap", 1)
    lab.work()
    assert lab.models(keys) == [server.model] * 3 and not status(lab).problems


@pytest.mark.parametrize(("cap", "coded"), [(0, 1), (50, 3)])
def test_a_pass_under_way_keeps_to_a_cap_that_another_process_sets(lab, server, cap, coded):
    def set_cap(prompt):
        save_values(lab.home.config, "llm", {"spending_cap": cap})
        return right_reply(prompt)

    save_values(lab.home.config, "llm", {"concurrency": 1})
    lab.configure()
    keys = [lab.add_paper(f"Study {n}", abstract=f"We fed mouse {n}.") for n in range(3)]
    server.queue.append(set_cap)
    run.sync(lab.workspace, lab.review)
    assert len(server.papers) == coded and lab.models(keys) == [server.model] * coded + ["quick"] * (3 - coded)


def test_a_paper_that_the_model_will_not_code_is_paid_for_again_only_on_request(lab, server):
    server.reply = "I cannot help with that."
    (key,) = lab.new_papers()
    paid = len(server.paid)
    assert lab.models([key]) == ["quick"] and "gave no usable answer" in lab.note(key)
    server.reply = right_reply
    lab.night()
    assert len(server.paid) == paid
    tagwright("retry")
    lab.work()
    assert lab.models([key]) == [server.model]


def test_a_paper_that_met_a_passing_fault_is_coded_by_night(lab, server):
    server.reply = HttpError(500)
    keys = lab.new_papers()
    server.reply = right_reply
    lab.night()
    assert lab.models(keys) == [server.model]


def test_after_disconnecting_nothing_is_sent_and_suggestions_stay_unless_replaced(lab, server):
    before = lab.new_papers()
    tagwright("llm", "disconnect")
    after = lab.new_papers()
    lab.night()
    assert lab.models(before + after) == [server.model, "quick"] and len(server.papers) == 1
    tagwright("llm", "disconnect", "--replace-suggestions")
    lab.work(after=DAY)
    assert lab.models(before) == ["quick"]


def test_a_second_look_lists_confident_contradictions_and_changes_nothing(llm_lab, server):
    lab = llm_lab
    *_, slip = keys = lab.checked_papers(12)
    (right,) = lab.judgement(slip, "fed").yes
    wrong = "mouse" if right != "mouse" else "macaque"
    lab.edit(slip, add=[f"fed: {wrong}"], remove=[f"fed: {right}"])
    lab.connect(server)
    before = [(lab.zotero.tags(key), lab.note(key), lab.verdicts(key)) for key in keys]
    offer, spent = as_json("llm", "second-look"), as_json("llm", "status")["spent"]
    assert offer["unasked"] == 11
    [entry] = as_json("llm", "second-look", "--ask", "--yes")["contradictions"]
    assert offer["cost_to_ask"] == pytest.approx(as_json("llm", "status")["spent"] - spent, rel=0.15)
    assert (entry["paper_id"], entry["field"], entry["yours"], entry["label"]) == (
        lab.paper(slip).id,
        "fed",
        [wrong],
        right,
    )
    assert entry["quote"] in tagwright("llm", "second-look", "--ask", "--yes").stdout and len(server.papers) == 12
    lab.night()
    assert [(lab.zotero.tags(key), lab.note(key), lab.verdicts(key)) for key in keys] == before


def test_an_unsure_model_contradicts_nobody(lab, server):
    server.reply = lambda prompt: right_reply(prompt, p=0.7)
    (key,) = lab.new_papers()
    lab.edit(key, add=["animal: macaque" if "? animal: macaque" not in lab.zotero.tags(key) else "animal: mouse"])
    found = as_json("llm", "second-look")
    assert (found["papers"], found["unasked"], found["contradictions"]) == (1, 0, [])

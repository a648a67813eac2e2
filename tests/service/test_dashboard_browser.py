"""The dashboard in headless Chromium, and the commands that open it."""

import subprocess
import sys
from datetime import UTC, datetime

import httpx2
import pytest

from support.browser import MARKUP, expect, go_to
from support.commands import as_json, error_of, tagwright
from support.lab import CHECKED
from support.taxonomy import EVALUATION, OVERLAP, QCET, TAXONOMY, levels
from tagwright.coders.opinions import record_opinion
from tagwright.demo.samples import SCHEME_FILE
from tagwright.reviews.actions import Action, act
from tagwright.store import models, queue, verdicts
from tagwright.sync import run
from tagwright_core import gate
from tagwright_core.engines.base import Example, Judgement
from tagwright_core.files import file_hash
from tagwright_core.paper import Paper
from tagwright_core.scheme_files import scheme_from_data
from tagwright_training.adapters import PROMPT_VERSION, WEIGHTS, Card, outline


@pytest.fixture
def lab(request, stand_in, make_lab):
    return make_lab(stand_in, **getattr(request, "param", {}))


def type_with_tabs(page, text):
    """Playwright would insert a tab as a character."""
    first, *others = text.split("\t")
    page.keyboard.type(first)
    for part in others:
        page.keyboard.press("Tab")
        page.keyboard.type(part)


def showing(page, title):
    expect(page.locator("#check[aria-busy=false] h1")).to_have_text(title)


def press(page, keys, said):
    page.keyboard.type(keys)
    expect(page.locator("#check[aria-busy=false] #said")).to_have_text(said)


def test_all_four_kinds_of_field_are_checked_from_the_keyboard(lab, visit):
    key = lab.coded_paper(title="First", abstract="Adults were randomised to exercise or rest. " + "It went on. " * 9)
    lab.coded_paper(title="Second")
    page = visit("check")
    showing(page, "First")
    expect(page.locator("#text mark")).to_contain_text("Adults were randomised")
    press(page, "ja", "Accepted design: cohort.")
    press(page, "jjx", "Rejected outcome: pain.")
    page.keyboard.type("jjjaCanada\n")
    expect(page.locator("#said")).to_have_text("Accepted country: Canada.")
    page.keyboard.press("Escape")
    page.keyboard.type("ja\nyoga")
    page.keyboard.press("Tab")
    page.keyboard.type("active")
    page.keyboard.press("Escape")
    press(page, "f", "Saved the rows of arms.")
    page.keyboard.type("c")
    showing(page, "Second")
    lab.sync()
    assert lab.zotero.tags(key) == {"design: cohort", "outcome: sleep", "country: Canada", CHECKED}
    assert lab.examples()[key]["arms"] == Judgement(settled=True, rows=({"name": "yoga", "role": "active"},))
    recorded = verdicts.of_paper(lab.workspace.db, lab.paper(key).id)
    assert {(verdict.route, verdict.coding_id) for verdict in recorded} == {("page", lab.paper(key).coding_id)}
    press(page, "u", "Undone: Checked “First”.")
    showing(page, "First")
    assert not lab.judgement(key, "outcome").settled
    page.keyboard.type("n")
    showing(page, "Second")


@pytest.mark.parametrize("lab", [{"scheme": QCET}], indirect=True)
def test_a_criterion_is_picked_from_the_tree_and_its_names_are_brought_together(lab, visit):
    key, other = lab.coded_paper(title="First", abstract=EVALUATION), lab.coded_paper()
    rows = [{"name": name, "criterion": OVERLAP} for name in ("fluency ratings", MARKUP)]
    act(lab.workspace.db, lab.paper(other).id, Action(kind="rows", field="measures", rows=rows))
    page = visit(f"check?paper={lab.paper(key).id}")
    showing(page, "First")
    type_with_tabs(page, "a\nfluency\t\ta note\t\t\nnot f\n")
    expect(page.get_by_label("proposed name")).to_be_visible()
    page.keyboard.type("\npace")
    shown = ["The text alone", "MERITS", "Merits, all told", "Smooth Reading", "Pace"]
    expect(page.locator("#branches bdi")).to_have_text(shown)
    page.keyboard.press("Enter")
    expect(page.get_by_label("aspect")).to_be_disabled()
    expect(page.get_by_label("proposed name")).to_have_count(0)
    page.get_by_label("name", exact=True).focus()
    expect(page.locator("#text mark")).to_have_text("fluency")
    page.keyboard.press("Escape")
    press(page, "f", "Saved the rows of measures.")
    expect(page.locator(".field")).to_contain_text("not found in the text that was read: “a note”")
    (row,) = lab.judgement(key, "measures").rows
    assert (row["criterion"], levels(row)) == ("Pace", ("own right", "goodness", "whole"))

    go_to(page, "Results", "Names")
    expect(page.get_by_role("table", name="Standard criteria")).to_contain_text(MARKUP)
    page.get_by_role("button", name="Yes").click()
    expect(page.locator(".figures")).to_contain_text("2 normalised")
    page.get_by_role("button", name="Count apart").click()
    expect(page.locator(".figures")).to_contain_text("3 normalised")
    page.get_by_label("Count the name").fill(MARKUP)
    type_with_tabs(page, "\tfluency\n")
    expect(page.locator(".figures")).to_contain_text("2 normalised")


TOPICS = scheme_from_data({"fields": {"topic": {"kind": "multi", "taxonomy": TAXONOMY}}}, "topics")


@pytest.mark.parametrize("lab", [{"scheme": TOPICS}], indirect=True)
def test_a_label_picked_from_a_tree_becomes_a_tag(lab, visit):
    key = lab.coded_paper(title="First")
    page = visit("check")
    page.get_by_role("button", name="Choose from the tree").click()
    page.keyboard.press("ArrowDown")
    press(page, "\n", "Accepted topic: Smooth Reading.")
    lab.sync()
    assert "topic: Smooth Reading" in lab.zotero.tags(key)


def test_the_next_paper_is_refreshed_and_suggestions_that_were_not_seen_are_not_accepted(lab, visit):
    lab.coded_paper(title="First")
    second = lab.coded_paper(title="Second")
    lab.time += 60
    lab.engine.scores = {"design": {"survey": 0.9}}
    visit.service.hurry = lambda review_id: run.code_queue(lab.workspace, review_id, run.Report("trials"))
    page = visit("check")
    showing(page, "First")
    page.keyboard.type("c")
    showing(page, "Second")
    expect(page.locator(".suggested .name")).to_have_text(["survey"])
    lab.engine.scores = {"design": {"cohort": 0.9}}
    queue.put(lab.workspace.db, lab.paper(second).id, "requested")
    lab.sync()
    page.keyboard.type("c")
    expect(page.get_by_role("alert")).to_contain_text("have changed")
    expect(page.locator(".suggested .name")).to_have_text(["cohort"])
    assert lab.verdicts(second) == []


def test_a_model_that_does_not_answer_keeps_nobody_waiting(lab, visit):
    lab.coded_paper(title="First")
    second = lab.coded_paper(title="Second")
    lab.time += 60
    page = visit("check")
    showing(page, "First")
    page.keyboard.type("cc")
    showing(page, "Second")
    assert queue.get(lab.workspace.db, lab.paper(second).id) and lab.verdicts(second) == []
    page.get_by_role("button", name="Reject sleep").click()
    expect(page.locator("#said")).to_have_text("Rejected outcome: sleep.")
    page.keyboard.type("c")
    showing(page, "Every paper is checked")


def test_markup_from_papers_and_models_stays_text(lab, visit):
    lab.engine.scores = {"country": {MARKUP: 0.9}}
    lab.coded_paper(title=MARKUP, abstract=MARKUP)
    page = visit("check")
    showing(page, MARKUP)
    for stage, title in (("Code", "Check"), ("Code", "Papers"), ("Results", "Labels")):
        go_to(page, stage, title)
        expect(page.locator("main")).to_contain_text(MARKUP)
        assert page.locator("main img, main b:text-is('bold')").count() == 0


def test_a_failure_is_retried_a_held_change_confirmed_and_a_conflict_resolved(lab, visit):
    lab.config = lab.config.model_copy(update={"reviews": lab.config.reviews.model_copy(update={"bulk_limit": 1})})
    lab.workspace.config = lab.config
    lab.engine.by_title["Broken"] = "The model gave no answer."
    *keys, disputed, broken = [lab.add_paper(title) for title in ("One", "Two", "Three", "Broken")]
    lab.sync()
    for key in keys:
        lab.zotero.add_tag(key, CHECKED)
    lab.edit(disputed, add=["design: survey"])
    record_opinion(lab.workspace.db, lab.review, lab.paper(disputed).id, "second", "design", ["cohort"])
    lab.engine.by_title.clear()
    page = visit("")
    expect(page.locator("main")).to_contain_text("The model gave no answer.")
    for name in ("Retry now", "Apply as unchecked"):
        with page.expect_navigation():
            page.get_by_role("button", name=name).click()
    go_to(page, "Code", "Coders")
    page.get_by_role("row", name="second").get_by_role("button").click()
    expect(page.locator("main")).to_contain_text("0 open, 1 with a consensus")
    lab.sync()
    assert lab.paper(broken).status == "waiting" and lab.holds() == []
    assert "design: RCT" in lab.zotero.tags(keys[0]) and list(lab.examples()) == [disputed]
    assert "design: cohort" in lab.zotero.tags(disputed)


def stored_version(lab, day):
    """With stub weights, and the gate's real decision on twenty papers that only the candidate gets right."""
    store, scheme = lab.workspace.engines.language.adapters(lab.review), lab.review.scheme
    with store.staging() as folder:
        for name in WEIGHTS:
            (folder / name).write_text("stub")
        card = Card(
            **dict.fromkeys(("scheme_name", "scheme_version", "data_hash", "teacher"), ""),
            **{name: {} for name in ("recipe", "traces", "training", "libraries")},
            created=datetime(2027, 1, day, tzinfo=UTC),
            base_model=lab.config.training.resolved.base_model,
            scheme_outline=outline(scheme),
            prompt_version=PROMPT_VERSION,
            papers={"train": 80},
            shortened_papers=0,
            seen=(),
            checksums={name: file_hash(folder / name) for name in WEIGHTS},
        )
        (folder / "card.json").write_text(card.model_dump_json())
        version = store.add(folder)
    held_out = [Example(Paper(str(n), ""), {"design": Judgement({"RCT"}, settled=True)}) for n in range(20)]
    version.record_scores(gate.decide(scheme, held_out, {str(n): {"design": "RCT"} for n in range(20)}, {}))
    return version.id


def test_a_version_is_put_to_use_and_rolled_back(lab, visit):
    older, newer = stored_version(lab, 1), stored_version(lab, 2)
    models.record(lab.workspace.db, lab.review_id, "promote", older, lab.time)
    page = visit("models")
    page.on("dialog", lambda dialog: dialog.accept())
    expect(page.get_by_role("region", name=newer[:8])).to_contain_text("1.00 (0.86 to 1.00)")
    for button, current in (("Use this version", newer), ("Roll back", older)):
        page.get_by_role("button", name=button).click()
        expect(page.get_by_role("heading", name="current")).to_contain_text(current[:8])
        page.wait_for_load_state()
    assert models.promotions(lab.workspace.db, lab.review_id).line == (older,)


def test_the_command_starts_the_service_or_asks_the_running_one(home, tmp_path, monkeypatch):
    (tmp_path / "papers").mkdir()
    tagwright("init", "--folder", tmp_path / "papers", "--scheme", SCHEME_FILE, "--yes")
    (home / "config.toml").write_text("[service]\nport = 0")
    assert "tagwright serve" in error_of("dashboard", "--json")
    opened = []
    monkeypatch.setattr("webbrowser.open", opened.append)
    command = [sys.executable, "-m", "tagwright", "dashboard", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as service:
        try:
            first = next(line for line in service.stdout if line.startswith("http")).strip()
            tagwright("dashboard")
            for link in (first, *opened, as_json("dashboard")["url"]):
                with httpx2.Client(trust_env=False, follow_redirects=True, timeout=60) as client:
                    assert client.get(link).status_code == 200
                    assert "papers checked" in client.get(httpx2.URL(link).copy_with(path="/")).text
        finally:
            service.terminate()
    assert len(opened) == 1
    assert tagwright("token").stdout.strip() not in "".join(path.read_text() for path in home.glob("*.log"))

"""Screening imported records: files, decisions, duplicates, and what keeps the stopping test valid."""

import openpyxl
import pytest

from support.commands import as_json, error_of, tagwright
from support.screening import CRITERIA, Screen, ris
from tagwright.screening.advice import Screened
from tagwright.store import records
from tagwright_core.screening.stopping import p_value

RELEVANT = range(0, 60, 3)


@pytest.fixture
def screen(home):
    screen = Screen(home)
    yield screen
    screen.workspace.close()


def sample(screen):
    screened = Screened(screen.db, screen.id)
    return screened.sample, screened.population


def test_the_likeliest_come_first_and_what_was_never_seen_is_not_excluded(screen):
    screen.bring(ris(range(100), RELEVANT))
    seen = screen.work()
    assert [each["title"].startswith("Naps") for each in seen[:21]] == [True] * 20 + [False]
    order = [True] * 20 + [False] * (len(seen) - 20)
    assert screen.summary()["advice"]["p"] == p_value(order, 100) < 0.05 <= p_value(order[:-1], 100)
    flow = screen.flow()
    assert (flow["not_screened"], flow["excluded"], flow["sought"]) == (100 - len(seen), len(seen) - 20, 20)
    assert flow["not_screened"] > 10


def test_a_file_counts_once_for_its_source_and_again_for_another(screen):
    assert screen.bring(ris(range(5), source="Scopus"))["sources"] == {"Scopus": 5}
    assert screen.bring(ris(range(5), source="Scopus"), "copy.ris")["new"] == 0
    assert screen.bring(ris(range(3, 8), source="Scopus", more=lambda n: "VL  - 2"), "update.ris")["new"] == 3
    assert screen.bring(ris([0, 20, 20]), "other.ris")["sources"] == {"other.ris": 3}
    assert screen.bring(ris([0, 20, 20]), "other.ris", source="ERIC")["new"] == 0
    assert screen.flow()["databases"] == {"Scopus": 8, "ERIC": 3}
    assert screen.summary()["likely_duplicates"] == 2


def test_records_are_known_by_the_marks_that_earlier_releases_stored(screen):
    screen.bring("PMID- 77\nTI  - Naps\n")
    assert (
        records.identities(screen.db, screen.id)[0]["identity"] == "d8e5029d0289fff8 898a44a342f0dc5a 63a5c7bb95bbf550"
    )


def test_a_later_file_brings_missing_abstracts_and_the_latest_can_be_taken_back(screen):
    bare = screen.bring("Title,DOI,PMID,NIHMS ID\nNaps,10.5555/1,77,\n", "summary.csv")
    assert "has no abstracts" in bare["warnings"][0] and screen.next()["abstract"] == ""
    found = screen.bring("PMID- 77\nTI  - Naps.\nAB  - Nurses napped.\n\nPMID- 78\nTI  - Moths\n", "full.nbib")
    assert (found["new"], found["abstracts_added"], screen.record("R00001")["abstract"]) == (1, 1, "Nurses napped.")
    assert "imported last" in screen.api.post(f"{screen.path}/searches/1/undo", 404)["error"]
    screen.api.post(f"{screen.path}/searches/2/undo")
    assert screen.flow()["identified"] == 1
    screen.decide(screen.next())
    assert "decisions on 1" in screen.api.post(f"{screen.path}/searches/1/undo", 409)["error"]
    assert screen.bring("PMID- 78\nTI  - Moths\n")["new"] == 1
    assert screen.next()["key"] == "R00002"


def test_a_decision_is_applied_once_and_only_to_the_record_as_it_was_seen(screen):
    screen.bring(ris(range(4)))
    first = screen.next()
    replies = [screen.decide(first, "exclude", reason="Off Topic", id="decision-1") for _ in range(2)]
    assert replies[0] == replies[1] and replies[0]["record"]["id"] != first["id"]
    assert "is now excluded" in screen.decide(first, "include", status=409)["error"]
    now = screen.record(first["key"])
    assert (now["outcome"], now["reason"]) == ("excluded", "off topic")
    screen.decide(now, "include", id="decision-2")
    assert screen.record(first["key"])["reason"] == ""
    assert screen.api.post(f"/records/{first['id']}/decisions/decision-2/undo")["record"] == now
    assert screen.api.post(f"/records/{first['id']}/decisions/decision-1/undo")["record"] == first
    screen.rank()
    assert screen.next() == first


def test_a_deferred_record_holds_up_the_advice_and_keeps_its_place_in_the_order(screen):
    screen.bring(ris(range(60), RELEVANT))
    screen.decide(first := screen.next(), "defer")
    screen.work(most=57)
    advice = screen.summary()["advice"]
    assert advice["p"] < 0.05 and not advice["stop"] and "decide 1 deferred record" in advice["message"]
    assert screen.decide(screen.next(deferred=True), deferred=True)["record"] is None
    assert screen.record(first["key"])["outcome"] == "included"
    assert sample(screen) == ([True] * 20 + [False] * 38, 60)
    assert screen.summary()["advice"]["stop"]


def test_exclusions_out_of_order_are_no_draws(screen):
    screen.bring(ris(range(40), relevant=[0, 1]))
    screen.work(most=3)
    screen.bring(ris(range(10, 35)), decided="exclude")
    unseen = [
        each for number in range(35, 40) if (each := screen.record(f"R{number + 1:05}"))["outcome"] == "unscreened"
    ]
    screen.decide(unseen[-1], "exclude")
    labels, population = sample(screen)
    assert labels == [True, True, False] and population == 3 + screen.summary()["counts"]["unscreened"]


def test_an_updated_search_starts_the_test_afresh_unless_its_few_records_are_screened_first(screen):
    screen.bring(ris(range(80), RELEVANT))
    screen.work()
    before = screen.summary()["advice"]
    screen.bring(ris(range(100, 103)), "update.ris")
    assert "3 records arrived late" in screen.summary()["advice"]["message"]
    assert [each["key"] for each in screen.work()] == ["R00081", "R00082", "R00083"]
    assert screen.summary()["advice"] == before
    screen.bring(ris(range(200, 300)), "large update.ris")
    screen.work(most=2)
    assert sample(screen)[0] == [True] * 20 + [False] * 2


def test_a_confirmed_duplicate_leaves_the_decided_copy_and_can_come_back(screen):
    screen.bring(ris(range(3), [0], "Scopus"))
    screen.bring(ris(range(3), [0], "Embase"), "embase.ris")
    screen.decide(screen.record("R00004"))
    assert "duplicate of R00004 (same DOI and title), which is included" in screen.record("R00001")["notices"][0]
    screen.api.post(f"{screen.path}/duplicates", later=5, earlier=2, same=False)
    assert screen.api.post(f"{screen.path}/duplicates/sure")["likely"] == 0
    screen.api.post(f"{screen.path}/duplicates", 409, later=4, earlier=1, same=True)
    assert [line["key"] for line in as_json("exclude")["papers"]] == ["R00001", "R00006"]
    assert (screen.flow()["identified"], screen.flow()["duplicates"]) == (6, 2)
    tagwright("exclude", "--undo", "R00001")
    for key in ("R00001", "R00002", "R00003", "R00005"):
        screen.decide(screen.record(key))
    assert "settle 1 likely duplicate among the included" in screen.summary()["advice"]["message"]
    assert len(as_json("screen", "duplicates", "--again")["pairs"]) == 2


def test_rayyans_decisions_are_taken_only_when_asked_and_differences_are_conflicts(screen):
    votes = [
        '{"Ada"=>"Included"}',
        '{"Ada"=>"Excluded"} | RAYYAN-EXCLUSION-REASONS: mice',
        '{"Ada"=>"Included", "Sam"=>"Excluded"}',
    ]
    text = ris(range(3), more=lambda number: f"N1  - RAYYAN-INCLUSION: {votes[number]}")
    assert screen.bring(text)["with_decisions"] == 3 and screen.summary()["counts"]["screened"] == 0
    for _ in range(2):
        screen.bring(text, decisions=True)
    found = [screen.record(f"R0000{number}") for number in (1, 2, 3)]
    assert [(each["outcome"], each["reason"]) for each in found] == [
        ("included", ""),
        ("excluded", "mice"),
        ("disputed", ""),
    ]


def test_a_second_coder_screens_blind_and_conflicts_wait_for_a_consensus(screen, tmp_path):
    screen.bring(ris(range(20), [0, 1]))
    seen = {each["key"]: each for each in screen.work(most=4)}
    tagwright("second-coder", path := tmp_path / "sam.xlsx", "--coder", "Sam", "--size", 5)
    book = openpyxl.load_workbook(path)
    header, *rows = book["coding"].iter_rows()
    assert [cell.value for cell in header[4:6]] == ["abstract", "screening"]
    assert CRITERIA in [row[0].value for row in book["instructions"].iter_rows()]
    assert seen.keys() < {row[0].value for row in rows} and all(row[4].value and not row[5].value for row in rows)
    for row in rows:
        row[5].value = "include" if row[0].value == "R00001" else "exclude"
    book.save(path)
    tagwright("import", path, "--yes")
    agreement = as_json("agreement")
    assert (agreement["fields"][0]["papers"], agreement["fields"][0]["exact_match"]) == (4, 0.75)
    counts = screen.summary()["counts"]
    assert (counts["disputed"], counts["unscreened"]) == (1, 16)
    screen.api.post("/papers/2/consensus", field="screening", labels=["include"])
    assert screen.summary()["counts"]["included"] == 2


def test_changing_the_criteria_keeps_decisions_and_a_scheme_cannot_be_applied(screen):
    screen.bring(ris(range(9), [0]))
    screen.decide(screen.next(), "exclude", reason="off topic")
    changed = screen.api.post(f"{screen.path}/criteria", criteria="Moths and fungi", reasons=["no moths"])
    assert (changed["reasons"], screen.record("R00001")["reason"]) == (["no moths"], "off topic")
    assert "screen criteria" in error_of("scheme", "apply", "trials", "--yes")


def test_a_file_that_cannot_be_read_leaves_no_review_behind(home, tmp_path):
    (good := tmp_path / "good.ris").write_text(ris(range(2)))
    (bad := tmp_path / "bad.csv").write_text("name,age\nAda,3\n")
    assert "bad.csv" in error_of("screen", "start", good, bad, "--criteria", CRITERIA)
    assert as_json("screen", "start", good, "--criteria", CRITERIA)["id"] == 1
    assert as_json("screen", "decide", "r00002", "include")["screening"]["counts"]["included"] == 1
    tagwright("screen", "export", out := tmp_path / "included.ris")
    assert out.read_text().count("TY  - ") == 1 and "10.5555/1" in out.read_text()
    assert "exists already" in error_of("screen", "export", out)

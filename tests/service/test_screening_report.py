"""What goes on from screening: full texts, the flow diagram, and a language model's views."""

import json
import random
import re
from collections import Counter
from xml.etree import ElementTree

import pytest

from support.commands import as_json, error_of, tagwright
from support.lab import SCHEME, ScriptedEngine, ScriptedEngines
from support.pdfs import write_pdf
from support.providers import OpenAi
from support.screening import Screen, invented, ris
from tagwright.screening.background import Background
from tagwright.store import papers, reviews
from tagwright.sync import run


@pytest.fixture
def screen(home):
    screen = Screen(home)
    screen.workspace.engines = ScriptedEngines(screen.workspace.home, screen.workspace.config, ScriptedEngine())
    yield screen
    screen.workspace.close()


def start_coding(screen, folder):
    started = screen.api.post(f"{screen.path}/coding", scheme=SCHEME.model_dump(), folder=str(folder))
    return reviews.get(screen.db, started["id"])


def numbers_in(screen):
    """The diagram's numbers by the words before them."""
    root = ElementTree.fromstring(screen.api.send("GET", f"/reviews/{screen.id}/flow.svg").text)
    text = " ".join(each.text for each in root.iter("{http://www.w3.org/2000/svg}text"))
    return {name.split(":")[-1].strip(): n for name, n in re.findall(r"(.*?) \(n\s=\s([\d_]+)\)", text)}


def test_included_records_find_their_files_by_name_or_by_their_first_page(screen, tmp_path):
    screen.bring(ris(range(8), relevant=range(5)))
    screen.work(most=6)
    coding = start_coding(screen, folder := tmp_path / "pdfs")
    names = {0: "R00001", 1: "10.5555_1", 2: f"Author2 - 2020 - {invented(2, True)[0][:40]}", 3: "download", 7: "stray"}
    for number, name in names.items():
        write_pdf(folder / f"{name}.pdf", invented(number, True)[0] if number == 3 else "Other", "", [("", "Text.")])
    found = as_json("screen", "status")["full_texts"]
    assert (found["found"], [each["key"] for each in found["missing"]], found["strays"]) == (
        4,
        ["R00005"],
        ["stray.pdf"],
    )
    source = screen.workspace.source(coding)
    item = source.item("R00004")
    assert (source.file(item, item.attachments[0]), item.doi) == (folder / "download.pdf", "10.5555/3")
    assert "go on to 'naps full texts' already" in error_of("screen", "code", "--scheme", "trials", "--folder", folder)


@pytest.mark.parametrize("seed", range(3))
def test_the_flow_is_what_people_did_and_adds_up(screen, tmp_path, seed):
    """Beside the store, a plain model keeps each record's fate."""
    chance, api, coding = random.Random(seed), screen.api, start_coding(screen, tmp_path / "pdfs")
    fates, reports, aside, imported, undoable = {}, {}, set(), set(), []
    for step in range(70):
        what = chance.choice("IDDDDDUARFFF") if fates else "I"
        paper_id = chance.choice(sorted(fates) or [0])
        if what == "I":
            source, numbers = (
                chance.choice(["Scopus", "Arts & Humanities", "ClinicalTrials.gov"]),
                chance.sample(range(12), 4),
            )
            screen.bring(ris(numbers, source=source))
            imported |= {(source, number) for number in numbers}
            fates = {paper.id: None for paper in papers.of_review(screen.db, screen.id)} | fates
        elif what == "D" and paper_id not in aside:
            decision = chance.choice(["include", "include", "exclude", "defer"])
            screen.decide(api.get(f"/records/{paper_id}")["record"], decision, id=f"decision-{step}")
            undoable, fates[paper_id] = [(paper_id, step, fates[paper_id])], decision
        elif what == "U" and undoable:
            paper_id, then, fates[paper_id] = undoable.pop()
            api.post(f"/records/{paper_id}/decisions/decision-{then}/undo")
        elif what == "A" and (pairs := api.get(f"{screen.path}/duplicates")["pairs"]):
            api.post(
                f"{screen.path}/duplicates", later=pairs[0]["later"]["id"], earlier=pairs[0]["earlier"]["id"], same=True
            )
            now = {each["id"] for each in api.get(f"/reviews/{screen.id}/exclusions")["papers"]}
            assert len(now - aside) == 1
            aside, undoable = now, []
        elif what == "R" and aside:
            api.post(f"/papers/{aside.pop()}/actions", kind="readmit")
        elif what == "F":
            run.exchange(screen.workspace, coding.id, run.Report(""))
            if listed := [paper for paper in papers.of_review(screen.db, coding.id) if paper.listed]:
                paper, fate = chance.choice(listed), chance.choice(["kept", "not retrieved", "wrong outcome"])
                api.post(f"/papers/{paper.id}/actions", kind="readmit" if fate == "kept" else "exclude", reason=fate)
                api.post(f"/papers/{paper.id}/actions", kind="accept", field="design", label="RCT")
                reports[papers.find(screen.db, screen.id, paper.key).id] = fate

        flow, left = screen.flow(), Counter(fate for each, fate in fates.items() if each not in aside)
        full = Counter(reports.get(each) for each, fate in fates.items() if fate == "include" and each not in aside)
        assert flow["databases"] | flow["registers"] == Counter(source for source, _ in imported)
        names = ["duplicates", "not_screened", "excluded", "undecided", "sought"]
        names += ["not_retrieved", "awaiting", "reports"]
        expected = len(aside), left[None], left["exclude"], left["defer"], left["include"]
        assert [flow[name] for name in names] == [*expected, full["not retrieved"], full[None], full["kept"]]
        assert flow["identified"] == flow["duplicates"] + flow["not_screened"] + flow["screened"] == len(imported)
        assert flow["screened"] == flow["excluded"] + flow["undecided"] + flow["sought"]
        assert flow["sought"] == flow["not_retrieved"] + flow["awaiting"] + flow["assessed"]
        assert flow["assessed"] == sum(flow["reports_excluded"].values()) + flow["reports"]
        counts = screen.summary()["counts"]
        assert (counts["records"], counts["included"]) == (left.total(), left["include"])
    drawn = numbers_in(screen)
    assert (drawn["Records screened"], drawn["Studies included in review"]) == (str(flow["screened"]), "____")
    assert int(drawn["Databases"]) + int(drawn["Registers"]) == len(imported)


def test_numbers_that_only_the_user_knows_keep_the_sums_right(screen, tmp_path):
    screen.bring(ris(range(6)), "endnote.ris")
    flow = as_json("screen", "prisma", "--box", "duplicates=4", "--source", "PubMed=7", "--source", "Embase=2")
    assert (flow["identified"], flow["unattributed"], flow["databases"]) == (10, 4, {"endnote.ris": 6})
    assert "add up to 9, but 10" in flow["warnings"][0]
    assert "cannot be sought" in error_of("screen", "prisma", "--box", "other_sought=2")
    boxes = ["--box=other_identified=5", "--box=other_sought=3", "--box=other_excluded=1", "--box=studies=1"]
    tagwright("screen", "prisma", tmp_path / "flow.svg", "--source", "Embase=3", *boxes)
    drawn = numbers_in(screen)
    assert [drawn[name] for name in ("Databases", "Embase", "Duplicate records removed")] == ["10", "3", "4"]
    assert (drawn["Reports of included studies"], drawn["Studies included in review"]) == ("2", "1")
    assert (tmp_path / "flow.svg").read_text(encoding="utf-8").startswith("<svg")


def exclude_all(prompt):
    if "<paper>" not in prompt.rpartition("blocks.")[2]:
        return "OK"
    if "invented study" in prompt:  # the trial before it is connected
        return '<answer>{"design": "randomised trial"}</answer>'
    quote = re.findall(r"We studied \w+ and \w+", prompt)[-1] if "## Abstract\nNaps" in prompt else "Made up entirely."
    evidence = f'"{quote}" It is about something else. (p=0.99) [screening: exclude]'
    return f"<evidence>\n{evidence}\n</evidence><answer>{json.dumps({'screening': 'exclude'})}</answer>"


def test_a_language_model_gives_its_view_after_an_estimate_within_the_cap_and_excludes_nothing(screen):
    screen.bring(ris(range(30), [0]))
    path, background = f"{screen.path}/model-views", Background(screen.workspace)
    assert "No language model" in screen.api.post(f"{path}/estimate", 409, records=3)["error"]
    with OpenAi(exclude_all, reasons=False) as server:
        options = ["--provider", server.provider, "--url", server.url, "--model", server.model, "--yes", "--key-stdin"]
        tagwright("llm", "connect", *options, answers=server.key)
        screen.workspace.take_up_config(forced=True)
        server.paid.clear()
        estimate = screen.api.post(f"{path}/estimate", records=3)
        assert estimate["cost"] > 0 and server.url in estimate["offer"] and not server.paid
        background.allow(screen.review, 3)
        for _ in range(2):
            background.ask_model()
        assert len(server.papers) == 3
        first = screen.next()
        assert first["model_view"]["decision"] == "exclude" and first["model_view"]["quote"] in first["abstract"]
        assert first["model_view"]["quote"] and screen.summary()["counts"]["unscreened"] == 30
        assert screen.decide(first)["record"]["model_view"]["quote"] == ""

        tagwright("llm", "cap", "0.000001")
        screen.workspace.take_up_config(forced=True)
        background.allow(screen.review, 3)
        background.ask_model()
        assert len(server.papers) == 3 and "spending cap" in screen.summary()["problem"]


def test_the_methods_text_claims_recall_only_once_the_test_supports_it(screen, tmp_path):
    screen.bring(ris(range(60), range(20), "Scopus"))
    screen.work(most=21)
    text = as_json("report")["text"]
    assert "nothing is claimed of recall" in text and "not counted as excluded: 39 records" in text
    screen.api.post(f"{screen.path}/criteria", criteria="Naps at night")
    screen.work()
    coding = start_coding(screen, tmp_path / "pdfs")
    run.exchange(screen.workspace, coding.id, run.Report(""))
    tagwright("exclude", "R00001", "--reason", "wrong outcome")
    text = as_json("report")["text"]
    for said in ("60 records (Scopus, 60)", "edited once", "had rejected", "(wrong outcome, 1)", "We coded 19 papers"):
        assert said in text

"""The commands, with the real reader and the real quick engine."""

import json
import socket
import subprocess
import sys

import httpx2
import pytest
from reportlab.pdfgen.canvas import Canvas

from support.commands import as_json, error_of, tagwright
from support.stand_in import StandInZotero
from support.waiting import wait_for
from tagwright.demo.samples import SCHEME_FILE, write_samples


@pytest.fixture(scope="module")
def pdfs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pdfs")
    return [folder / name for name in write_samples(folder)]


def init(zotero, collection, *options):
    return ("init", "--url", zotero.api_url, "--collection", collection, "--scheme", SCHEME_FILE, "--yes", *options)


def configure(home, text):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text(text)


def test_help_imports_nothing_heavy():
    code = "import sys, tagwright.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"numpy", "pydantic", "flask", "docling", "torch", "pyzotero"} & set(loaded)


def test_the_demo_learns_from_its_corrections_and_keeps_nothing(home):
    demo = as_json("demo")
    before = {paper["file"]: paper["answers"] for paper in demo["suggestions"]}
    assert demo["invented"] and demo["corrections"]
    assert all(answer["quote"] for answers in before.values() for answer in answers)
    assert len(demo["refreshed"]) == len(before) - len(demo["corrections"]) > 0
    assert all(paper["answers"] != before[paper["file"]] for paper in demo["refreshed"])
    assert not (home / "tagwright.sqlite").exists()


def test_code_prints_a_line_per_file_and_bad_files_stop_no_other(pdfs, tmp_path):
    (tmp_path / "corrupt.pdf").write_bytes(pdfs[0].read_bytes()[:200])
    locked = Canvas(str(tmp_path / "locked.pdf"), encrypt="secret")
    locked.drawString(100, 700, "Hidden text")
    locked.save()
    files = [tmp_path / "corrupt.pdf", pdfs[2], tmp_path / "locked.pdf", tmp_path / "absent.pdf"]
    result = tagwright("code", *files, "--scheme", SCHEME_FILE, "--json", fails=True)
    corrupt, good, locked, absent = map(json.loads, result.stdout.splitlines())
    assert set(corrupt) == set(absent) == {"id", "error"} and "password" in locked["error"]
    assert (good["id"], good["labels"]["design"]) == (pdfs[2].stem, "qualitative study")
    read = as_json("read", pdfs[2])
    text = " ".join([read["title"], read["abstract"], *(section["text"] for section in read["sections"])])
    assert good["evidence"]["design"][0] in text
    assert [section["heading"] for section in read["sections"]] == ["1 Methods", "2 Results"]


def test_scheme_commands(tmp_path):
    assert [each["name"] for each in as_json("scheme", "list")["schemes"]] == [
        "ctg",
        "evaluation",
        "qcet",
        "scoping",
        "trials",
    ]
    (tmp_path / "mine.toml").write_text(tagwright("scheme", "show", "ctg").stdout, encoding="utf-8")
    checked = as_json("scheme", "check", tmp_path / "mine.toml")["fields"]
    assert checked["control type"] == {"kind": "single", "labels": ["single-attribute", "multiple-attribute"]}
    (tmp_path / "mine.toml").write_text('[fields.design]\nkind = "single"')
    assert "field 'design'" in error_of("scheme", "check", tmp_path / "mine.toml")


def test_init_asks_previews_and_writes_nothing(stand_in):
    stand_in.add_paper(stand_in.create_collection("Included", stand_in.create_collection("Review")), "A paper")
    assert "Nothing was done" in error_of("init", "--url", stand_in.api_url, answers="2\nctg\nn\n")
    assert as_json("status")["reviews"] == []
    asked = tagwright("init", answers="2\nctg\ny\n").stderr
    assert "1 paper in Review/Included" in asked and "❓ Included" in asked
    assert [review["name"] for review in as_json("status")["reviews"]] == ["Included"]
    assert as_json("doctor")["ok"]
    assert "--prefix" in error_of("init", "--collection", "review", "--scheme", "ctg", "--yes")
    tagwright("init", "--collection", "review", "--scheme", "ctg", "--prefix", "b", "--yes")
    assert "Say which review" in error_of("undo")


def test_init_explains_what_is_in_the_way(stand_in, tmp_path):
    stand_in.create_collection("Included")
    stand_in.create_collection("Shared", group=stand_in.create_group("Readers", editable=False))
    assert "Did you mean 'Included'" in error_of(*init(stand_in, "Inculded"))
    assert "read" in error_of(*init(stand_in, "Shared", "--library", "Readers"))
    stand_in.answer_authorize("once")
    assert "Always Allow" in error_of(*init(stand_in, "Included"))
    stand_in.set_api_enabled(False)
    assert "Advanced" in error_of(*init(stand_in, "Included"))
    with StandInZotero(tmp_path / "old", "local-9") as old:
        old.create_collection("Included")
        assert "Web API" in error_of(*init(old, "Included"))
    assert "Start Zotero" in error_of(*init(old, "Included"))
    assert as_json("status")["reviews"] == []


def test_a_review_over_the_web_api_keeps_its_key_out_of_the_config(web_stand_in, home, pdfs):
    key = web_stand_in.add_paper(web_stand_in.create_collection("Included"), "Care homes")
    web_stand_in.attach_pdf(key, pdfs[2])
    assert "key" in error_of(*init(web_stand_in, "Included", "--web"), answers="wrong\n")
    tagwright(*init(web_stand_in, "Included", "--web"), answers=f"{web_stand_in.key}\n")
    (planned,) = as_json("sync", "--dry-run")["reviews"][0]["planned"]
    assert web_stand_in.tags(key) == set()
    tagwright("sync")
    assert web_stand_in.tags(key) == set(planned["add"]) >= {"❓ Included"}
    assert web_stand_in.key not in (home / "config.toml").read_text()


def test_a_folder_review_follows_a_renamed_file(pdfs, tmp_path):
    folder = tmp_path / "My papers"
    folder.mkdir()
    (folder / "one.PDF").write_bytes(pdfs[0].read_bytes())
    (folder / "._one.PDF").write_bytes(b"left by macOS")
    tagwright("init", "--folder", folder, "--scheme", SCHEME_FILE, "--yes")
    assert as_json("sync")["reviews"][0]["coded"] == 1
    (folder / "one.PDF").rename(folder / "renamed.pdf")
    assert as_json("sync")["reviews"][0]["coded"] == 0
    assert as_json("status")["reviews"][0]["waiting"] == 1
    folder.rename(tmp_path / "moved")
    assert "is not there" in error_of("sync")


def test_a_model_that_cannot_be_had_is_one_line(home, pdfs, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        configure(home, f"[llm]\nurl = 'http://127.0.0.1:{closed.getsockname()[1]}'\nretries = 0")
        assert "127.0.0.1" in error_of("code", pdfs[0], "--scheme", "ctg")
    (tmp_path / "no-model").mkdir()
    configure(home, f"[quick]\nmodel = '{tmp_path / 'no-model'}'")
    assert "no-model" in error_of("code", pdfs[0], "--scheme", "ctg")


def test_the_service_codes_harvests_and_is_undone(zotero, home, pdfs):
    collection = zotero.create_collection("Served")
    key = zotero.add_paper(collection, "What keeps care home residents awake", tags=["mine"])
    zotero.attach_pdf(key, pdfs[2])
    configure(home, "[service]\npoll_seconds = 0.3\nquiet_seconds = 0")
    tagwright(*init(zotero, collection))
    command = [sys.executable, "-m", "tagwright", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as service:
        try:
            address = service.stdout.readline().split(" at ")[1].split(". ")[0]
            assert "already running" in error_of("serve", "--port", "0")
            wait_for(lambda: zotero.notes(key))
            assert "zotero://open-pdf" in zotero.notes(key)[0]["html"]
            zotero.add_tag(key, "design: cohort study")
            with httpx2.Client(base_url=f"{address}/api/v1", trust_env=False) as api:
                assert api.get("/status").status_code == 401
                api.headers["Authorization"] = f"Bearer {tagwright('token').stdout.strip()}"
                wait_for(lambda: api.get("/status").json()["reviews"][0]["verdicts"] == 1)
            assert as_json("status")["running"]
            assert as_json("undo")["notes"] == 1
        finally:
            service.terminate()
    assert (zotero.tags(key), zotero.notes(key)) == ({"mine", "design: cohort study"}, [])

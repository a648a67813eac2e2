import re
import shutil
import tomllib
from types import SimpleNamespace

import pytest

from support.citations import RAIN, TIDES, WINDS, tag_by_rule, write_papers
from support.commands import as_json, error_of, tagwright
from support.lab import SCHEME
from support.mock_vllm import MockVllm
from tagwright.config import save_table
from tagwright.domain.review import FolderSource
from tagwright.reviews import manage
from tagwright.store import blind, reviews
from tagwright_connector.client import ZoteroClient
from tagwright_connector.errors import WriteUncertain
from tagwright_core.citations.versions import TaggerStore
from tagwright_core.engines.llm import LlmSettings
from tagwright_core.reading import Reader

GULLS = "Counting gulls from small boats"


@pytest.fixture(scope="module")
def papers_read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("citing")
    files = write_papers(folder / "pdfs")
    with Reader(folder / "cache") as reader:
        list(reader.read_many(files.values()))
    return folder, files


@pytest.fixture
def files(papers_read, home, monkeypatch):
    """Already in the cache, and with a tagger that goes by rule."""
    shutil.copytree(papers_read[0] / "cache", home / "cache", dirs_exist_ok=True)
    version = SimpleNamespace(id="by-rule", open=lambda threads: SimpleNamespace(tag=tag_by_rule))
    monkeypatch.setattr(TaggerStore, "current", lambda store: version)
    return papers_read[1]


def fill(lab, files):
    keys = {title: lab.add_paper(title) for title in files}
    lab.attachments = {title: lab.zotero.attach_pdf(keys[title], path) for title, path in files.items()}
    lab.sync()
    return keys


def notes(lab, key, kind="citations"):
    return [note for note in lab.zotero.notes(key) if f"Tagwright {kind}: trials" in note["tags"]]


@pytest.fixture
def model(home):
    def reply(body):
        asked = body["messages"][-1]["content"]
        if "The pieces:" in asked:
            return "<think>Hm.</think>Much is known. " + " ".join(re.findall(r"^- (.*)", asked, re.M))
        return f"They <i>wrote</i> reports {re.search(r'Paper (.P[0-9].)', asked)[1]}."

    with MockVllm(reply) as server:
        save_table(home / "config.toml", "llm", LlmSettings(url=server.url))
        yield server


@pytest.fixture
def introduction(tmp_path):
    (path := tmp_path / "introduction.txt").write_text("We forecast fog, as Eze (2014) hoped.")
    return path


def test_each_paper_gets_a_note_of_how_others_describe_it_and_undo_takes_it_back(lab, files):
    keys = fill(lab, files)
    gulls = lab.zotero.add_paper(lab.zotero.create_collection("Elsewhere"), GULLS)
    assert as_json("citations", "collect", "--dry-run")["notes"] == {"created": 3}
    assert not notes(lab, keys[TIDES])

    summary = tagwright("citations", "collect").stdout
    assert "Linked: 3, to 2 items." in summary and "1 paper skipped: It has no related-work section." in summary
    (tides,), (winds,) = notes(lab, keys[TIDES]), notes(lab, keys[WINDS])
    assert "“Abe and Berg (2015) generate tide reports with a grammar of &lt;b&gt;harbour" in tides["html"]
    assert "“tides [2]”" in tides["html"] and "“We generate tide reports with a grammar of harbour" in tides["html"]
    assert all(f"zotero://open-pdf/library/items/{key}?page=1" in tides["html"] for key in lab.attachments.values())
    assert "Writing style: descriptive" in winds["html"] and f"zotero://select/library/items/{gulls}" in winds["html"]
    assert "1 citation not linked: no entry of the reference list fits." in winds["html"]
    assert "Writing style: integrative" in tagwright("citations", "show", "rain").stdout
    assert not lab.zotero.notes(gulls)

    lab.zotero.edit_note(winds["key"], winds["html"] + "<p>Mine.</p>")
    assert as_json("citations", "collect")["notes"] == {"unchanged": 2, "edited": 1}
    lab.sync()
    assert not lab.verdicts(keys[WINDS])
    undone = as_json("undo")
    assert (undone["notes"], undone["notes_kept"]) == (5, 1)
    assert not notes(lab, keys[TIDES]) and "Mine." in notes(lab, keys[WINDS])[0]["html"]
    assert "is paused" in error_of("citations", "collect")
    tagwright("resume")
    assert as_json("citations", "collect")["notes"] == {"created": 2, "edited": 1}

    lab.zotero.trash(keys[RAIN])
    assert as_json("citations", "collect")["notes"] == {"updated": 1, "edited": 1}
    assert "tides [2]" not in notes(lab, keys[TIDES])[0]["html"]
    for key in (*keys.values(), gulls):
        lab.zotero.trash(key)  # a real library is shared between tests


def test_a_lost_reply_a_deleted_note_and_a_blind_paper_get_no_second_note(stand_in_lab, files, monkeypatch):
    lab, keys = stand_in_lab, fill(stand_in_lab, files)
    blind.add(lab.workspace.db, lab.paper(keys[RAIN]).id)
    create = ZoteroClient.create_note

    def unanswered(*arguments):
        create(*arguments)
        raise WriteUncertain("Zotero did not answer.")

    with monkeypatch.context() as patch:
        patch.setattr(ZoteroClient, "create_note", unanswered)
        assert "did not answer" in error_of("citations", "collect")
    assert as_json("citations", "collect")["notes"] == {"unchanged": 1, "created": 1, "waiting": 1}
    lab.zotero.trash(notes(lab, keys[TIDES])[0]["key"])
    assert as_json("citations", "collect")["notes"] == {"deleted": 1, "unchanged": 1, "waiting": 1}
    assert [len(notes(lab, key)) for key in keys.values()] == [0, 1, 0]


def test_without_a_tagger_or_findings_the_message_says_what_to_run(stand_in_lab, tmp_path):
    stand_in_lab.coded_paper(title=TIDES)
    assert "run `tagwright citations train DATA`" in error_of("citations", "collect")
    assert "run `tagwright citations collect`" in error_of("citations", "show")
    assert "citations collect" in error_of("citations", "draft", tmp_path / "new.toml", "--describe", "tide")
    assert "no paper 'fog'" in error_of("citations", "draft", tmp_path / "new.toml", "--describe", "fog")
    assert not (tmp_path / "new.toml").exists()


def test_a_draft_goes_by_steps_keeps_edits_and_is_saved_as_machine_written(lab, files, model, introduction, tmp_path):
    keys, path = fill(lab, files), tmp_path / "related.toml"
    lab.edit(keys[RAIN], add=["design: survey"])
    chosen = ("--describe", "tide", "--describe", keys[WINDS], "--mention", "rain", "--by", "design")
    assert "--introduction" in error_of("citations", "draft", path, *chosen)
    assert as_json("citations", "draft", path, *chosen, "--introduction", introduction)["step"] == "spans"
    asked = model.chats[0]["messages"][-1]["content"]
    assert "We forecast fog" in asked and TIDES in asked and "We study how" in asked and "Eze" not in asked
    groups = tomllib.loads(path.read_text(encoding="utf-8"))["groups"]
    assert [(group["name"], [span["type"] for span in group["spans"]]) for group in groups] == [
        ("design: RCT", ["dominant", "dominant"]),
        ("design: survey", ["reference"]),
    ]

    edited = path.read_text(encoding="utf-8").replace('reports [P2]."', 'my own words [P2]." # check')
    path.write_text(edited, encoding="utf-8-sig", newline="\r\n")
    assert "is there already" in error_of("citations", "draft", path, "--describe", "tide")
    assert as_json("citations", "draft", path)["step"] == "paragraphs"
    assert "# check" in path.read_text(encoding="utf-8") and not notes(lab, keys[TIDES], "draft")
    assert as_json("citations", "draft", path)["step"] == "note"
    (note,) = notes(lab, keys[TIDES], "draft")
    assert "<h1>Machine-written draft: related</h1>" in note["html"] and "Qwen/Qwen3-8B" in note["html"]
    assert f'my own words (<a href="zotero://select/library/items/{keys[WINDS]}"' in note["html"]
    assert "<i>" not in note["html"] and "Hm." not in note["html"]

    lab.zotero.edit_note(note["key"], note["html"] + "<p>Mine.</p>")
    tagwright("citations", "draft", path)
    tagwright("citations", "draft", path)
    assert len(notes(lab, keys[TIDES], "draft")) == 2
    tagwright("undo")
    assert [each["key"] for each in notes(lab, keys[TIDES], "draft")] == [note["key"]]
    for key in keys.values():
        lab.zotero.trash(key)


def test_a_model_cannot_cite_other_papers_or_write_over_an_edit(stand_in_lab, model, introduction, tmp_path):
    stand_in_lab.coded_paper(title=TIDES)
    path = tmp_path / "related.toml"
    model.queue += ["As Fox (2013) showed [P1].", "It works [P1, P2].", "Fox et al. agree [P1]."]
    step = as_json("citations", "draft", path, "--describe", "tide", "--introduction", introduction)
    assert step["text"] == f"{TIDES} [P1]" and "no usable span" in step["remarks"][0]

    before = path.read_text(encoding="utf-8")
    model.queue.append(lambda body: path.write_text(before + "# mine\n", encoding="utf-8") and "Tides [P1].")
    assert "was edited while the model was writing" in error_of("citations", "draft", path)
    assert path.read_text(encoding="utf-8") == before + "# mine\n"

    model.queue += ["Tides matter [P1] [12].", "Tides matter.", "Tides matter [P1]."]
    assert f"Tides matter (“{TIDES}”)." in as_json("citations", "draft", path)["text"]
    path.write_text(before.replace('data [P1]"', 'data [P1; P7]"'), encoding="utf-8")
    assert "it cites '[P7]'" in error_of("citations", "draft", path)


def test_a_folder_without_a_model_gets_attributed_quotes(stand_in_lab, files, tmp_path):
    lab, folder = stand_in_lab, files[TIDES].parent
    draft = manage.draft_review(lab.workspace, "shelf", FolderSource(path=folder), SCHEME, prefix="s")
    lab.review_id = reviews.add(lab.workspace.db, draft, lab.time).id
    lab.sync()
    tagwright("citations", "collect", "--review", "shelf")
    (tides,) = as_json("citations", "show", "tide", "--review", "shelf")["papers"]
    assert tides["described_by"][0]["citation"]["span"]["link"] == f"{files[WINDS].as_uri()}#page=1"

    path, mine = tmp_path / "related.toml", tmp_path / "related.html"
    mine.write_text("Mine.")
    step = as_json("citations", "draft", path, "--describe", "tide", "--mention", "rain", "--review", "shelf")
    assert step["step"] == "quotes" and f"phrases.” (2 Related Work, page 1), from “{WINDS}”" in step["text"]
    assert "No citation in this collection was linked to it." in step["text"]
    assert as_json("citations", "draft", path)["saved_as"] == str(tmp_path / "related-2.html")
    assert mine.read_text() == "Mine."

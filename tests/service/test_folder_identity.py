"""In a folder, decisions follow a paper's content and not its file's name."""

import shutil

import pytest

from support.commands import as_json, error_of
from support.folder_lab import FolderLab


@pytest.fixture
def lab(home, tmp_path):
    """Alpha is checked as a survey, and Beta is untouched."""
    lab = FolderLab(home, tmp_path / "papers")
    lab.write("a.pdf", "Alpha")
    lab.write("b.pdf", "Beta")
    lab.sync()
    lab.act("a.pdf", "accept", field="design", label="survey")
    lab.act("a.pdf", "check")
    yield lab
    lab.close()


def designs(lab):
    lab.sync()
    return {
        line["key"]: (line["title"], line["value"], line["status"])
        for line in lab.export()
        if line["field"] == "design"
    }


ALPHA, BETA = ("Alpha", "survey", "settled"), ("Beta", "RCT", "suggested")


def swap(folder, one, other):
    (folder / one).rename(folder / "spare")
    (folder / other).rename(folder / one)
    (folder / "spare").rename(folder / other)


def test_swapped_names_take_their_decisions_along(lab):
    swap(lab.folder, "a.pdf", "b.pdf")
    assert lab.sync().coded == 0 and designs(lab) == {"b.pdf": ALPHA, "a.pdf": BETA}


def test_a_paper_written_over_another_starts_afresh_and_the_first_can_return(lab):
    lab.write("a.pdf", "Gamma")
    assert designs(lab) == {"a.pdf": ("Gamma", "RCT", "suggested"), "b.pdf": BETA}
    assert (lab.status().checked, lab.status().departed) == (0, 1)
    lab.write("back.pdf", "Alpha")
    assert designs(lab)["back.pdf"] == ALPHA and lab.status().departed == 0


@pytest.mark.parametrize("seen_together", [False, True])
def test_a_copy_takes_over_from_a_deleted_original(lab, seen_together):
    shutil.copy(lab.folder / "a.pdf", lab.folder / "copy.pdf")
    if seen_together:
        lab.sync()
    (lab.folder / "a.pdf").unlink()
    assert designs(lab) == {"copy.pdf": ALPHA, "b.pdf": BETA} and lab.status().checked == 1


def test_decisions_on_both_copies_are_merged_when_one_is_deleted(lab):
    shutil.copy(lab.folder / "a.pdf", lab.folder / "copy.pdf")
    lab.sync()
    lab.act("copy.pdf", "accept", field="country", label="Peru")
    (lab.folder / "a.pdf").unlink()
    assert designs(lab)["copy.pdf"] == ALPHA and lab.judgement("copy.pdf", "country").yes == {"Peru"}


@pytest.mark.parametrize("name", ["a.pdf", "renamed.pdf"])
def test_an_annotated_file_is_the_same_paper(lab, name):
    (lab.folder / "a.pdf").rename(lab.folder / name)
    with (lab.folder / name).open("a") as file:
        file.write("\na highlight")
    assert designs(lab) == {name: ALPHA, "b.pdf": BETA}


def test_a_half_written_file_decides_nothing(lab):
    (lab.folder / "a.pdf").write_text("Gam")
    assert designs(lab)["a.pdf"] == ALPHA
    lab.write("a.pdf", "Gamma")
    assert designs(lab)["a.pdf"] == ("Gamma", "RCT", "suggested")


def test_papers_stored_without_a_hash_are_recognised_after_a_swap(lab):
    lab.workspace.db.execute("UPDATE papers SET file_hash = '', file_stamp = ''")
    swap(lab.folder, "a.pdf", "b.pdf")
    assert designs(lab) == {"b.pdf": ALPHA, "a.pdf": BETA}


def test_a_review_is_pointed_at_its_moved_folder(lab, tmp_path):
    shutil.copytree(lab.folder, moved := tmp_path / "moved", copy_function=shutil.copy)
    shutil.rmtree(lab.folder)
    assert "tagwright relocate" in error_of("sync")
    (wrong := tmp_path / "empty").mkdir()
    assert "Nothing was done" in error_of("relocate", wrong, answers="n\n")
    assert as_json("relocate", moved)["found"] == 2
    assert lab.sync().coded == 0 and designs(lab) == {"a.pdf": ALPHA, "b.pdf": BETA}


def test_an_unreadable_file_gets_no_suggestion_and_its_replacement_a_fresh_check(lab):
    (lab.folder / "trial.pdf").write_text("damaged")
    lab.sync()
    assert {line["status"] for line in lab.export() if line["key"] == "trial.pdf"} == {"unknown"}
    lab.act("trial.pdf", "check")
    assert lab.view("trial.pdf").status == "attention"
    lab.act("trial.pdf", "accept", field="design", label="cohort")
    assert [each.key for each in lab.status().troubles] == ["trial.pdf"]
    lab.write("trial.pdf", "Gamma")
    assert designs(lab)["trial.pdf"] == ("Gamma", "RCT", "suggested")
    assert lab.view("trial.pdf").status == "waiting" and not lab.status().troubles


def test_an_earlier_sheet_puts_nothing_on_the_paper_that_has_taken_a_files_name(lab):
    lab.export("old.jsonl")
    lab.write("a.pdf", "Gamma")
    lab.sync()
    assert lab.bring(name="old.jsonl").recorded == 0
    assert designs(lab)["a.pdf"] == ("Gamma", "RCT", "suggested")

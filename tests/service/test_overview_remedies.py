"""What stands in a review's way is mended from the Overview, which names no command for it."""

from support.api import Api
from support.folder_lab import FolderLab
from support.lab import SUGGESTED
from tagwright.sync import run


def test_labels_from_before_are_counted_only_as_they_were_listed(stand_in_lab):
    lab, api = stand_in_lab, Api(stand_in_lab)
    lab.zotero.add_tag(lab.add_paper("Old"), "design: cohort")
    lab.sync()
    assert "count them as yours" in api.page("") and "design: cohort" in api.page("adoption")
    seen = api.get("/reviews/1/adoption")["seen"]
    lab.zotero.add_tag(lab.add_paper("Later"), "design: RCT")
    lab.sync()
    api.post("/reviews/1/adoption", 409, seen=seen)
    status = api.post("/reviews/1/adoption", seen=api.get("/reviews/1/adoption")["seen"])
    assert (status["adoptable"], status["verdicts"]) == (0, 2)


def test_a_review_that_stands_by_takes_over(stand_in, make_lab, tmp_path):
    first = make_lab(stand_in)
    key = first.coded_paper()
    second = make_lab(stand_in, tmp_path / "second", beside=first)
    run.sync(second.workspace, second.review)
    api = Api(second)
    assert "Take over" in api.page("") and "tagwright " not in api.page("")
    assert api.post("/reviews/1/takeover")["problems"] == []
    second.sync()
    assert stand_in.tags(key) >= SUGGESTED


def test_a_lost_key_is_asked_for_again(stand_in_lab):
    lab, api = stand_in_lab, Api(stand_in_lab)
    lab.home.save_secret("zotero_key", "revoked")
    key = lab.add_paper()
    run.sync(lab.workspace, lab.review)
    assert "Ask Zotero for a key" in api.page("") and "tagwright " not in api.page("")
    api.post("/zotero/key")
    lab.sync()
    assert lab.zotero.tags(key) >= SUGGESTED


def test_a_moved_folder_is_found_again(home, tmp_path):
    lab = FolderLab(home, tmp_path / "papers")
    for name in ("one", "two"):
        lab.write(f"{name}.pdf", name)
    lab.sync()
    moved, api = lab.folder.rename(tmp_path / "moved"), Api(lab)
    run.sync(lab.workspace, lab.review)
    assert "Find the folder" in api.page("") and "tagwright " not in api.page("")
    (moved / "two.pdf").unlink()
    assert "Only 1 of 2" in api.post("/reviews/1/folder", 409, folder=str(moved))["error"]
    status = api.post("/reviews/1/folder", folder=str(moved), partly=True)
    assert (status["problems"], status["papers"]) == ([], 1)
    lab.close()

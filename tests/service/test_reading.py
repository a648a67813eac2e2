"""Which files are read for a paper, and what a new version of the reader leaves alone."""

import json
import os
import shutil
from dataclasses import replace

import pytest

from support.lab import SCHEME, WAITING
from support.typeset import PROSE, TITLE, around, para, typeset
from tagwright.domain.review import FolderSource
from tagwright.reviews import manage
from tagwright.reviews.actions import Action, act
from tagwright.store import papers, queue, reviews
from tagwright_core.reading import Reader, cache
from tagwright_core.reading.process import Converted

WITH_APPENDICES = SCHEME.model_copy(update={"appendices": True})
JATS = f"""<article><front><article-meta><title-group><article-title>{TITLE}</article-title></title-group>
</article-meta></front><body><sec><title>Methods</title><p>{PROSE}</p></sec></body></article>"""


def pdf_saying(path, words):
    path.parent.mkdir(exist_ok=True)
    return typeset(path, around(para(PROSE), closing=[para(words)]))


def on_folder(lab, folder, scheme=SCHEME):
    draft = manage.draft_review(lab.workspace, "shelf", FolderSource(path=folder), scheme, prefix="s")
    lab.review_id = reviews.add(lab.workspace.db, draft, lab.time).id


def keys(lab):
    return sorted(paper.key for paper in papers.known(lab.workspace.db, lab.review_id) if paper.listed)


@pytest.fixture
def upgrade(monkeypatch):
    """Called, it brings in a next version of the reader, which spells a word of the last section differently."""
    convert = Reader._convert

    def otherwise(*arguments):
        paper = cache.decode(convert(*arguments).content, "")
        last = replace(paper.sections[-1], text=paper.sections[-1].text.replace("garden 0", "garden ⁰"))
        return Converted(cache.encode(replace(paper, sections=(*paper.sections[:-1], last))), True)

    def upgrade():
        monkeypatch.setattr(cache, "READER_VERSION", cache.READER_VERSION + 1)
        monkeypatch.setattr(Reader, "_convert", otherwise)

    return upgrade


@pytest.mark.parametrize("cache_is_gone", [False, True])
def test_a_new_reader_moves_no_highlight_and_changes_no_text_until_a_person_asks(
    stand_in, make_lab, tmp_path, upgrade, cache_is_gone
):
    lab = make_lab(stand_in, highlights=True)
    key = lab.add_paper()
    attachment = stand_in.attach_pdf(key, pdf_saying(tmp_path / "p.pdf", "It rained."))
    lab.sync()
    (highlight,) = json.loads(json.dumps(stand_in.highlights(attachment)))
    upgrade()
    if cache_is_gone:
        shutil.rmtree(lab.home.cache)
    for score in (0.91, 0.92):
        lab.engine.scores = {**lab.engine.scores, "design": {"RCT": score}}
        lab.sync(refresh=True)
    first, *later = lab.engine.coded
    assert [paper.text_version for paper in later] == [first.text_version] * 2
    assert (later[-1].sections[-1].boxes.rects == first.sections[-1].boxes.rects).all()
    assert stand_in.highlights(attachment) == [highlight] and WAITING in stand_in.tags(key)

    queue.put(lab.workspace.db, lab.paper(key).id, "requested")
    lab.sync()
    assert "garden ⁰" in lab.engine.coded[-1].sections[-1].text


def test_after_an_upgrade_a_touched_file_is_not_coded_again_and_a_changed_one_is(stand_in_lab, tmp_path, upgrade):
    lab, path = stand_in_lab, pdf_saying(tmp_path / "shelf" / "p.pdf", "It rained.")
    on_folder(lab, path.parent)
    lab.sync()
    upgrade()
    os.utime(path, (1, 1))
    queue.put(lab.workspace.db, lab.paper("p.pdf").id, "changed")  # as where only the file's time can tell
    lab.sync()
    assert len(lab.engine.coded) == 1
    pdf_saying(path, "It snowed.")
    lab.sync()
    assert "garden ⁰" in (text := lab.engine.coded[-1].sections[-1].text) and "snowed" in text


@pytest.mark.parametrize("scheme", [SCHEME, WITH_APPENDICES])
def test_in_a_folder_a_supplement_is_its_papers_appendix_and_jats_is_a_paper(stand_in_lab, tmp_path, scheme):
    lab, folder = stand_in_lab, tmp_path / "shelf"
    pdf_saying(folder / "Ash.pdf", "It rained.")
    pdf_saying(folder / "Ash_supplement.pdf", "Raters were paid.")
    for name, content in {"Ash.xml": JATS, "Elm.nxml": JATS, "library.xml": "<records/>"}.items():
        (folder / name).write_text(content, "utf-8")
    on_folder(lab, folder, scheme)
    lab.sync()
    assert keys(lab) == ["Ash.pdf", "Elm.nxml"]
    ash, elm = sorted(lab.engine.coded, key=lambda paper: paper.source, reverse=True)
    assert ("Raters were paid" in ash.parts(appendices=True)[-1].text) == scheme.appendices
    assert (elm.title, elm.sections[0].text) == (TITLE, PROSE)


def test_a_supplement_that_someone_has_worked_on_stays_a_paper(stand_in_lab, tmp_path):
    lab, folder = stand_in_lab, tmp_path / "shelf"
    pdf_saying(folder / "Ash_supplement.pdf", "Raters were paid.")
    on_folder(lab, folder)
    lab.sync()
    act(lab.workspace.db, lab.paper("Ash_supplement.pdf").id, Action(kind="accept", field="design", label="RCT"))
    pdf_saying(folder / "Ash.pdf", "It rained.")
    lab.sync()
    assert keys(lab) == ["Ash.pdf", "Ash_supplement.pdf"]


def test_in_zotero_a_supplement_is_read_with_a_jats_paper_and_slides_are_not(stand_in, make_lab, tmp_path):
    lab = make_lab(stand_in, scheme=WITH_APPENDICES)
    key = lab.add_paper()
    stand_in.add_attachment(key, JATS.encode(), title="XML", filename="fulltext.xml", contentType="text/xml")
    stand_in.attach_pdf(key, pdf_saying(tmp_path / "mmc1.pdf", "Raters were paid."))
    stand_in.attach_pdf(key, pdf_saying(tmp_path / "slides.pdf", "Any questions?"))
    lab.sync()
    (paper,) = lab.engine.coded
    assert (paper.source, paper.sections[-1].heading) == ("document", "mmc1.pdf: Discussion")
    assert not any("questions" in section.text for section in paper.sections)

"""The demo's steps. They run the same code as any review."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tagwright.demo.samples import Sample
from tagwright.domain.review import FolderSource, Review
from tagwright.reviews import manage
from tagwright.reviews.actions import Action, act
from tagwright.reviews.views.paper import PaperView, paper_view
from tagwright.store import papers, reviews
from tagwright.sync import run
from tagwright.workspace import Workspace
from tagwright_core.errors import TagwrightError
from tagwright_core.scheme import Scheme


@dataclass(frozen=True)
class Answer:
    """A label that is suggested or, if not `suggested`, the likeliest of a field with no suggestion."""

    field: str
    label: str
    confidence: float
    suggested: bool
    quote: str
    page: int | None


@dataclass(frozen=True)
class Coded:
    file: str
    title: str
    answers: list[Answer]
    problems: list[str]


@dataclass(frozen=True)
class Correction:
    title: str
    accepted: list[str]
    rejected: list[str]
    added: list[str]


def start(workspace: Workspace, folder: Path, scheme: Scheme) -> Review:
    draft = manage.draft_review(workspace, "demo", FolderSource(path=folder), scheme)
    if not manage.preview_review(workspace, draft).papers:
        raise TagwrightError(f"There are no PDFs in {folder}.")
    return reviews.add(workspace.db, draft, workspace.now())


def code(workspace: Workspace, review: Review, progress: run.Progress) -> list[Coded]:
    """Codes or refreshes the papers that nobody has begun, and returns them."""
    if problem := run.sync(workspace, review, refresh=True, progress=progress).problem:
        raise TagwrightError(problem)
    untouched = (paper for paper in papers.of_review(workspace.db, review.id) if not paper.begun)
    return [_coded(paper_view(workspace.db, paper.id)) for paper in untouched]


def check_samples(workspace: Workspace, review: Review, samples: Mapping[str, Sample]) -> list[Correction]:
    """Plays the researcher, with the answers that were written along with the samples."""
    corrections = []
    for paper in papers.of_review(workspace.db, review.id):
        if not (sample := samples[paper.key]).checked:
            continue
        view = paper_view(workspace.db, paper.id)
        shown = {(f.name, label.name) for f in view.fields for label in f.labels if label.standing == "suggested"}
        right = {(field, label) for field, labels in sample.labels.items() for label in labels}
        for field, label in sorted(shown - right):
            act(workspace.db, paper.id, Action(kind="reject", field=field, label=label))
        for field, label in sorted(right - shown):
            act(workspace.db, paper.id, Action(kind="accept", field=field, label=label))
        act(workspace.db, paper.id, Action(kind="check"))
        corrections.append(Correction(view.title, _tags(shown & right), _tags(shown - right), _tags(right - shown)))
    return corrections


def _tags(labels: set[tuple[str, str]]) -> list[str]:
    return [f"{field}: {label}" for field, label in sorted(labels)]


def _coded(view: PaperView) -> Coded:
    answers = []
    for field in view.fields:
        suggested = [label for label in field.labels if label.standing == "suggested"]
        for label in suggested or [label for label in field.labels[:1] if label.confidence]:
            evidence = next(iter(label.evidence or field.passages), None)
            quote, page = (evidence.quote, evidence.page) if evidence else ("", None)
            answers.append(Answer(field.name, label.name, label.confidence or 0, bool(suggested), quote, page))
    return Coded(view.key, view.title, answers, view.problems)

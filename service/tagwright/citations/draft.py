"""The steps of a related-work draft: choosing and grouping, spans, then paragraphs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from tagwright.citations.collect import present_papers
from tagwright.citations.draft_file import Cited, Draft, DraftFile, Group, Span
from tagwright.citations.findings import choose, load_findings
from tagwright.domain.field_state import field_state
from tagwright.domain.paper import PaperRecord
from tagwright.domain.review import Review
from tagwright.domain.statuses import PEOPLES
from tagwright.errors import NotFound
from tagwright.store import codings, papers
from tagwright.store.states import load
from tagwright.workspace import Workspace
from tagwright_core.citations.drafting import Drafter, Source, stray_citation
from tagwright_core.citations.tagging import CitationType
from tagwright_core.citations.works import Work
from tagwright_core.errors import TagwrightError
from tagwright_core.reading.vocabulary import role_of
from tagwright_core.scheme import Field
from tagwright_core.textfiles import read_text

_DOCUMENTS = (".pdf", ".docx", ".html", ".htm", ".epub")
_OPENING = 2000  # characters that stand in for a missing abstract


def plan(
    workspace: Workspace,
    review: Review,
    described: Sequence[str],
    mentioned: Sequence[str],
    field_name: str | None,
    introduction: Path | None,
) -> Draft:
    """A group for each value of the field, in the order in which the papers were given."""
    field = _grouping_field(review, field_name) if field_name else None
    records = {record.key: record for record in present_papers(workspace.db, review)}
    works = [Work(record.key, record.title) for record in records.values()]
    types: dict[str, CitationType] = {choose(works, wanted).key: "dominant" for wanted in described}
    for wanted in mentioned:
        types.setdefault(choose(works, wanted).key, "reference")
    cited = {f"P{number}": Cited(key=key, title=records[key].title) for number, key in enumerate(types, start=1)}
    groups: dict[str, list[Span]] = {}
    for handle, paper in cited.items():
        name = _group_name(workspace, review, records[paper.key], field) if field else ""
        groups.setdefault(name, []).append(Span(paper=handle, type=types[paper.key]))
    if introduction:
        read_introduction(workspace, introduction)
    if not has_model(workspace):
        load_findings(workspace.home, review)
    elif not introduction:
        raise TagwrightError("The model writes in view of your own introduction: give its file with --introduction.")
    return Draft(
        review=review.name,
        introduction=str(introduction.resolve()) if introduction else "",
        note_on="P1",
        papers=cited,
        groups=[Group(name=name, spans=spans) for name, spans in groups.items()],
    )


def read_introduction(workspace: Workspace, path: Path) -> str:
    """A text file as it is. Of a whole manuscript, the introduction if it has one."""
    if path.suffix.lower() in _DOCUMENTS:
        parts = workspace.reader.read(path).parts()
        text = "\n\n".join(part.text for part in [p for p in parts if role_of(p.heading) == "introduction"] or parts)
    else:
        text = read_text(path)
    if not text.strip():
        raise TagwrightError(f"The introduction {path} is empty.")
    return text


def has_model(workspace: Workspace) -> bool:
    return bool(workspace.config.llm_server or workspace.config.training.host)


def record_of(workspace: Workspace, review: Review, paper: Cited) -> PaperRecord:
    if (record := papers.find(workspace.db, review.id, paper.key)) and record.present:
        return record
    raise NotFound(f"The draft cites {paper.key[:80]!r}, which is not a paper of '{review.name}'.")


def write_spans(workspace: Workspace, review: Review, file: DraftFile) -> list[str]:
    """Writes the empty ones, keeping each as it comes. Returns remarks for the user."""
    remarks = []
    with _drafter(workspace, review, file) as drafter:
        for group in (group for group in file.draft.groups if not group.paragraph):
            for span in (span for span in group.spans if not span.text):
                source = _source(workspace, record_of(workspace, review, file.draft.papers[span.paper]), span.paper)
                written = drafter.span(source, span.type, [each.text for each in group.spans if each.text])
                if written is None:
                    remarks.append(f"The model gave no usable span for {span.paper}, so its title stands in.")
                span.text = written or f"{_plain_title(source.title)} [{span.paper}]".strip()
                file.save()
    return remarks


def write_paragraphs(workspace: Workspace, review: Review, file: DraftFile) -> list[str]:
    remarks = []
    with _drafter(workspace, review, file) as drafter:
        for group in (group for group in file.draft.groups if not group.paragraph):
            spans = [span.text for span in group.spans]
            if (written := drafter.paragraph(group.name, spans)) is None:
                name = f" for '{group.name}'" if group.name else ""
                remarks.append(f"The model gave no usable paragraph{name}, so the spans stand one after another.")
            group.paragraph = written or " ".join(f"{span[0].upper()}{span[1:].rstrip('.')}." for span in spans)
            file.save()
    return remarks


@contextmanager
def _drafter(workspace: Workspace, review: Review, file: DraftFile) -> Iterator[Drafter]:
    if not file.draft.introduction:
        raise TagwrightError(f"The model needs your introduction: set `introduction` in {file.path} to its file.")
    introduction = read_introduction(workspace, file.path.parent / file.draft.introduction)
    # The base model: a review's adapter has learnt to answer with labels.
    if (engine := workspace.engines.language.connected()) is None:
        workspace.engines.language.host.require_free()
        engine = workspace.engines.language.host.trainer().engine(review.scheme, None, workspace.config.host_sampling)
    file.draft.written_by = engine.settings.model
    try:
        yield Drafter(engine, introduction)
    finally:
        engine.release()


def _source(workspace: Workspace, record: PaperRecord, handle: str) -> Source:
    if (text := codings.text(workspace.db, record.id)) is None:
        raise TagwrightError(f"“{record.title}” has not been read yet: run `tagwright sync`.")
    return Source(handle, record.title, text.abstract or " ".join(part.text for part in text.sections)[:_OPENING])


def _plain_title(title: str) -> str:
    """The title, or empty if it reads like a citation.

    A title such as "A reply to Lee (2019)" would cite a paper that was not given.
    """
    return "" if stray_citation(title, ()) else title


def _grouping_field(review: Review, name: str) -> Field:
    if (field := review.scheme.field(name)) and field.type.has_tags:
        return field
    names = ", ".join(field.name for field in review.scheme.fields if field.type.has_tags)
    raise NotFound(f"Papers cannot be grouped by {name[:40]!r}; choose one of: {names}.")


def _group_name(workspace: Workspace, review: Review, record: PaperRecord, field: Field) -> str:
    """A person's labels, or else the suggestions."""
    state = field_state(load(workspace.db, review, record.id), field)
    values = state.having(*PEOPLES, "unchecked", "inherited") or state.having("suggested")
    labels = sorted({state.normalised(str(each.value)) for each in values})
    return f"{field.name}: {' and '.join(labels) or 'not coded'}"

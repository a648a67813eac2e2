"""`read` and `code`: files in, results out, with no review and no Zotero."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tagwright.cli.common import json_option, open_workspace, print_json, progress_bar, review_option, say, warn
from tagwright.cli.scheme import taxonomy_option
from tagwright.wording import counted
from tagwright_core.errors import ReadError, TagwrightError

if TYPE_CHECKING:
    from tagwright.domain.review import Review
    from tagwright.workspace import Workspace
    from tagwright_core.engines.base import Coding, Engine, Example
    from tagwright_core.scheme import Scheme

_BATCH = 32


@click.command()
@click.argument("file", type=click.Path(path_type=Path))
@click.option("--appendices", is_flag=True, help="Include appendices, limitations and ethics statements.")
@json_option
def read(file: Path, appendices: bool, as_json: bool) -> None:
    """Show a FILE's text, cleaned as the engines see it."""
    from tagwright.sync.read_files import read_files

    ((_, paper),) = read_files(open_workspace(), [file])
    if isinstance(paper, ReadError):
        raise paper
    sections = [section for section in paper.sections if appendices or not section.appendix]
    if as_json:
        print_json(
            {
                "title": paper.title,
                "abstract": paper.abstract,
                "sections": [{"heading": section.heading, "text": section.text} for section in sections],
                "warnings": paper.warnings,
                "reader": paper.source,
            }
        )
        return
    say(f"# {paper.title}")
    for section in paper.parts(appendices):
        say(f"\n## {section.heading}\n\n{section.text}")
    for warning in paper.warnings:
        say(f"Warning: {warning}", err=True)


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option("--scheme", "scheme_name", metavar="NAME_OR_FILE", help="A shipped scheme, or your own file.")
@taxonomy_option
@review_option
@click.option("--engine", type=click.Choice(["quick", "llm"]), help="By default llm if one is configured.")
@json_option
def code(
    paths: tuple[Path, ...],
    scheme_name: str | None,
    taxonomy: str | None,
    review_name: str | None,
    engine: str | None,
    as_json: bool,
) -> None:
    """Code PDFs, or folders of them, and print the best answer for each field, however unsure.

    With --scheme the engine has only the definitions to go by; with --review, also that review's checked papers
    and its adapter.
    """
    from tagwright.sources.folder import find_papers
    from tagwright.store import reviews
    from tagwright.sync import learn
    from tagwright_core.scheme_files import load_scheme

    if (scheme_name is None) == (review_name is None):
        raise TagwrightError("Give either --scheme or --review.")
    if taxonomy and review_name:
        raise TagwrightError("--taxonomy goes with --scheme; a review has its own.")
    workspace, review = open_workspace(), None
    if scheme_name is None:
        review = reviews.select_one(workspace.db, review_name)
        scheme, examples = review.scheme, learn.examples(workspace.db, review)
    else:
        scheme, examples = load_scheme(scheme_name, taxonomy, warn), []
    files = [file for path in paths for file in (find_papers(path) if path.is_dir() else [path])]
    if not files:
        raise TagwrightError(f"There are no PDFs in {', '.join(map(str, paths))}.")
    coder = _coder(workspace, review, engine)
    failures = 0
    with progress_bar("Coding") as progress:
        for done, line in enumerate(_lines(workspace, coder, files, scheme, examples), start=1):
            failures += "error" in line
            (print_json if as_json else _show)(line)
            progress(done, len(files))
    if failures:
        raise TagwrightError(f"{counted(failures, 'file')} of {len(files)} could not be coded.")


def _coder(workspace: "Workspace", review: "Review | None", wanted: str | None) -> "Engine":
    from tagwright.engines.keys import llm_key
    from tagwright_core.engines.llm import LlmEngine, LlmSettings
    from tagwright_core.engines.quick import QuickEngine

    engines = workspace.engines
    if review and not wanted:
        return engines.choices(review)[0].engine
    if wanted != "quick" and (llm := engines.language.of_review(review) if review else engines.language.configured()):
        return llm.engine
    if wanted == "llm":
        return LlmEngine(settings := LlmSettings(), llm_key(workspace.home, settings.url))
    return QuickEngine(workspace.home.cache, workspace.config.quick)


def _lines(
    workspace: "Workspace", engine: "Engine", files: list[Path], scheme: "Scheme", examples: list["Example"]
) -> Iterator[dict[str, Any]]:
    from tagwright.sync.read_files import read_files
    from tagwright_core.engines.base import Failure
    from tagwright_core.engines.quick import QuickEngine

    reads = read_files(workspace, files)
    # The quick engine takes papers as they are read; a server works best on many at once.
    while batch := list(islice(reads, 1 if isinstance(engine, QuickEngine) else _BATCH)):
        # Ids by position, since files in different folders can share a name.
        papers = [replace(each, id=f"file {n}") for n, (_, each) in enumerate(batch) if not isinstance(each, ReadError)]
        results = {each.paper_id: each for each in (engine.code(papers, scheme, None, examples) if papers else ())}
        for number, (path, paper) in enumerate(batch):
            if isinstance(paper, ReadError):
                yield {"id": path.stem, "error": str(paper)}
            elif isinstance(result := results[f"file {number}"], Failure):
                yield {"id": path.stem, "error": result.message}
            else:
                yield _line(path.stem, result, scheme, paper.warnings)


def _line(paper_id: str, coding: "Coding", scheme: "Scheme", warnings: tuple[str, ...]) -> dict[str, Any]:
    from tagwright_core.engines.base import FieldResult

    labels: dict[str, Any] = {}
    evidence, confidence = {}, {}
    answers = {name: result.answer for name, result in coding.fields.items()}
    for field in scheme.fields:
        result = coding.fields[field.name] if scheme.applies(field, answers) else FieldResult()
        labels[field.name] = field.type.typed(field, field.type.to_json(result.answer, result.rows))
        chosen = [score for score in result.scores if score.label in result.answer]
        quotes = [each.quote for score in chosen for each in score.evidence[:1]] or [e.quote for e in result.evidence]
        evidence[field.name] = list(dict.fromkeys(quotes))
        confidence[field.name] = {score.label: round(score.score, 3) for score in chosen}
    return {
        "id": paper_id,
        "labels": labels,
        "evidence": evidence,
        "confidence": confidence,
        "model": coding.model,
        "warnings": [*warnings, *filter(None, [coding.shortened])],
    }


def _show(line: dict[str, Any]) -> None:
    say(line["id"])
    if "error" in line:
        say(f"  {line['error']}")
        return
    for field, value in line["labels"].items():
        scored = [f"{label} ({score:.0%})" for label, score in line["confidence"][field].items()]
        rows = [_row(each) for each in value if isinstance(each, dict)] if isinstance(value, list) else []
        say(f"  {field}: {'; '.join(scored or rows) or 'no answer'}")
        for quote in line["evidence"][field][:1]:
            say(f"      “{quote}”")
    for warning in line["warnings"]:
        say(f"  Warning: {warning}")


def _row(row: dict[str, Any]) -> str:
    cells = (" + ".join(cell) if isinstance(cell, list) else cell for cell in row.values())
    return ", ".join(str(cell) for cell in cells if cell not in ("", None))


COMMANDS = [code, read]

"""Training the tagger in this state folder, with any unlabelled text that the user names."""

import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from filelock import Timeout

from tagwright.citations.findings import taggers
from tagwright.errors import Conflict
from tagwright.sources.folder import find_papers
from tagwright.sync.read_files import read_files
from tagwright.workspace import Workspace
from tagwright_core.citations.corwa import find_split, read_lines, read_split
from tagwright_core.citations.sections import related_paragraphs
from tagwright_core.citations.tagging import Paragraph
from tagwright_core.errors import ReadError, TagwrightError
from tagwright_core.quotes import skeleton
from tagwright_training.citations.recipe import TaggerRecipe
from tagwright_training.citations.run import Outcome, TaggerRun, require_libraries
from tagwright_training.errors import TrainingError, explain

logger = logging.getLogger(__name__)

_TELLING_SENTENCE = 60  # letters; a shorter one can recur by chance


def train_tagger(
    workspace: Workspace,
    data: Path,
    recipe: TaggerRecipe,
    unlabelled: Sequence[Path],
    progress: Callable[[int, int], object],
    report: Callable[[str], object],
) -> list[Outcome]:
    require_libraries()
    home, labelled = workspace.home, read_split(data, "train")
    run = TaggerRun(labelled, recipe, taggers(home), home.cache / "citations" / "training", progress, report)
    extra: list[Paragraph] = []
    if unlabelled:
        # A section that CORWA scores on must not be learnt from under another name.
        published = [*labelled, *(read_split(data, "test") if find_split(data, "test") else ())]
        known = {sentence for each in published for sentence in _sentences(each.paragraph)}
        for section in _sections(workspace, unlabelled, report):
            if known.isdisjoint(sentence for paragraph in section for sentence in _sentences(paragraph)):
                extra += section
        if not extra:
            raise TagwrightError("The unlabelled papers have no related-work section that CORWA does not have.")
    try:
        with home.lock("tagger").acquire(timeout=0):
            return run.train(extra)
    except Timeout:
        raise Conflict("A tagger is being trained already.") from None
    except (RuntimeError, OSError, MemoryError) as error:
        logger.exception("Training the tagger failed.")
        raise TrainingError(explain(error)) from error


def _sections(
    workspace: Workspace, paths: Sequence[Path], report: Callable[[str], object]
) -> Iterator[list[Paragraph]]:
    """The related-work paragraphs of each paper."""
    for path in paths:
        if ".jsonl" in path.suffixes:
            by_paper: dict[str, list[Paragraph]] = {}
            for each in read_lines(path):
                by_paper.setdefault(each.paper_id, []).append(each.paragraph)
            yield from by_paper.values()
            continue
        for _, paper in read_files(workspace, find_papers(path) if path.is_dir() else [path]):
            if not isinstance(paper, ReadError):
                yield [located.paragraph for located in related_paragraphs(paper)]
            elif path.is_dir():
                report(str(paper))
            else:
                raise paper


def _sentences(paragraph: Paragraph) -> set[str]:
    letters = (skeleton(sentence.of(paragraph.text))[0] for sentence in paragraph.sentences)
    return {each for each in letters if len(each) >= _TELLING_SENTENCE}

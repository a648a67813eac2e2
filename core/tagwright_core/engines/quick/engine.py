"""The quick engine's front. Its numerical parts are imported on first use."""

from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from tagwright_core.engines.base import Coding, Example, Failure
from tagwright_core.engines.quick.encoder import Encoder
from tagwright_core.engines.quick.settings import QuickSettings
from tagwright_core.paper import Paper
from tagwright_core.scheme import Field, Scheme

if TYPE_CHECKING:
    from tagwright_core.engines.quick.marks import Marks
    from tagwright_core.engines.quick.model import Model
    from tagwright_core.engines.quick.spans.extractor import Extractor

_DEFAULTS = QuickSettings()


class QuickEngine:
    def __init__(self, cache_dir: Path, settings: QuickSettings = _DEFAULTS) -> None:
        from tagwright_core.engines.quick.index import Indexer

        self._name = Path(settings.model).name
        self._encoder = Encoder(cache_dir, settings)
        self._indexer = Indexer(self._encoder)
        self._learnt: tuple[object, Model] | None = None
        self._extracting: tuple[object, Extractor] | None = None
        self._taught: tuple[object, Marks] | None = None

    def prepare(self, paper: Paper, appendices: bool = False) -> None:
        """Embeds one paper ahead of `code` or `fit`. Safe to call from another thread."""
        self._indexer.index(paper, appendices)

    def release(self) -> None:
        """Frees the encoder, which is loaded again when there is new text."""
        self._encoder.release()

    def fit(self, scheme: Scheme, examples: Sequence[Example]) -> None:
        if model := self._fitted(scheme, examples):
            self._marks(model, scheme, examples)
        self._extractor(scheme, examples)

    def code(
        self,
        papers: Sequence[Paper],
        scheme: Scheme,
        fields: Sequence[Field] | None = None,
        examples: Sequence[Example] = (),
    ) -> Iterator[Coding | Failure]:
        from tagwright_core.engines.quick.results import field_results

        model, extractor = self._fitted(scheme, examples), self._extractor(scheme, examples)
        marks = self._marks(model, scheme, examples) if model else None
        wanted = {field.name for field in (scheme.fields if fields is None else fields)}
        checked = max(each.papers for each in (model, extractor) if each)
        basis = f"{checked} checked paper{'s' * (checked != 1)}" if checked else "definitions only"
        for paper in papers:
            if (index := self._indexer.index(paper, scheme.appendices)) is None:
                yield Failure(paper.id, "The paper has no title, abstract or text: add one, or attach its PDF.")
                continue
            with _one_thread():
                results = field_results(model, marks, paper, index, wanted) if model and marks else {}
                results = extractor.complete(results, paper, index, wanted) if extractor else results
            yield Coding(paper.id, f"quick ({self._name}, {basis})", results)

    def _fitted(self, scheme: Scheme, examples: Sequence[Example]) -> "Model | None":
        from tagwright_core.engines.quick.model import Model

        if all(field.type.extracted for field in scheme.fields):
            return None
        ordered = sorted((each for each in examples if each.fields), key=lambda each: each.paper.id)
        key = scheme.version, [(each.paper.id, each.paper.text_version, dict(each.fields)) for each in ordered]
        learnt = self._learnt
        if learnt is None or learnt[0] != key:
            with _one_thread():
                model = Model(scheme, ordered, self._encoder, self._indexer, learnt[1] if learnt else None)
            learnt = self._learnt = key, model
        return learnt[1]

    def _extractor(self, scheme: Scheme, examples: Sequence[Example]) -> "Extractor | None":
        if not any(each.type.extracted for field in scheme.fields for each in (field, *field.fields)):
            return None
        from tagwright_core.engines.quick.spans.extractor import Extractor

        ordered = sorted(examples, key=lambda each: each.paper.id)
        key = scheme.version, [(x.paper.id, x.paper.text_version, dict(x.fields), dict(x.marked)) for x in ordered]
        learnt = self._extracting
        if learnt is None or learnt[0] != key:
            with _one_thread():
                extractor = Extractor(scheme, ordered, self._encoder, self._indexer, learnt[1] if learnt else None)
            learnt = self._extracting = key, extractor
        return learnt[1]

    def _marks(self, model: "Model", scheme: Scheme, examples: Sequence[Example]) -> "Marks":
        """Fitted apart from the model, so that a change to evidence alone does not refit the labels."""
        from tagwright_core.engines.quick.marks import Marks

        key = model, {each.paper.id: (each.paper.text_version, dict(each.marked)) for each in examples if each.marked}
        taught = self._taught
        if taught is None or taught[0] != key:
            with _one_thread():
                taught = self._taught = key, Marks(model, examples, self._indexer, scheme.appendices)
        return taught[1]


@cache
def _thread_pools() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def _one_thread() -> Any:
    """Limits BLAS to one thread. The matrices are small: more gain nothing, and wait for each other."""
    return _thread_pools().limit(limits=1, user_api="blas")

"""Two engines as one: the llm, but for the fields on which held-out papers score the quick engine higher."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tagwright_core.engines.base import Coding, Engine, Example, Failure
from tagwright_core.paper import Paper
from tagwright_core.scheme import Field, Scheme
from tagwright_training.traces import reasoning_about

_JOINT = ", with "


@dataclass(frozen=True)
class RoutedEngine:
    llm: Engine
    quick: Engine
    quick_fields: frozenset[str]  # ids

    def code(
        self,
        papers: Sequence[Paper],
        scheme: Scheme,
        fields: Sequence[Field] | None = None,
        examples: Sequence[Example] = (),
    ) -> Iterator[Coding | Failure]:
        asked = scheme.fields if fields is None else fields
        quick_fields = [field for field in asked if field.id in self.quick_fields]
        llm_fields = [field for field in asked if field.id not in self.quick_fields]
        by_id = {paper.id: paper for paper in papers}
        # The llm is asked every field, as it was when it was scored.
        for coding in self.llm.code(papers, scheme, fields, examples):
            if isinstance(coding, Failure):
                yield coding
                continue
            (quick,) = self.quick.code([by_id[coding.paper_id]], scheme, quick_fields, examples)
            if isinstance(quick, Failure):
                yield quick
                continue
            yield replace(
                coding,
                model=f"{coding.model}{_JOINT}{quick.model} for {', '.join(field.name for field in quick_fields)}",
                fields={**coding.fields, **{field.name: quick.fields[field.name] for field in quick_fields}},
                reasoning=reasoning_about(coding.reasoning, scheme, llm_fields),
            )


def is_routed(coding: Coding) -> bool:
    return _JOINT in coding.model

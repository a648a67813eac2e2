"""Several engines as one, each answering the fields that are routed to it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from tagwright_core.engines.base import Coding, Engine, Example, Failure
from tagwright_core.engines.llm.completion import lines_about_others
from tagwright_core.paper import Paper
from tagwright_core.scheme import Field, Scheme


@dataclass(frozen=True)
class RoutedEngine:
    engines: Mapping[str, Engine]  # by name; the first is asked every field, as it was when it was scored
    routes: Mapping[str, str]  # by field id, an engine's name

    def code(
        self,
        papers: Sequence[Paper],
        scheme: Scheme,
        fields: Sequence[Field] | None = None,
        examples: Sequence[Example] = (),
    ) -> Iterator[Coding | Failure]:
        first, *others = self.engines
        by_id = {paper.id: paper for paper in papers}
        for result in self.engines[first].code(papers, scheme, fields, examples):
            for name in others:
                own = [each for each in (scheme.fields if fields is None else fields) if self.routes[each.id] == name]
                if own and isinstance(result, Coding):
                    (part,) = self.engines[name].code([by_id[result.paper_id]], scheme, own, examples)
                    result = part if isinstance(part, Failure) else _with(result, part, [each.name for each in own])
            yield result


def _with(coding: Coding, part: Coding, names: list[str]) -> Coding:
    return replace(
        coding,
        model=f"{coding.model}, with {part.model} for {', '.join(names)}",
        fields={**coding.fields, **{name: part.fields[name] for name in names}},
        reasoning=lines_about_others(coding.reasoning, names),
        mixed=True,
    )

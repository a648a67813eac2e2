"""Keeping a language model's answers, so that no paper is asked the same question twice."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from tagwright_core.engines.base import Coding, Engine, Example, Failure
from tagwright_core.engines.llm.calibration import Calibration
from tagwright_core.engines.llm.completion import lines_about_others
from tagwright_core.paper import Paper
from tagwright_core.scheme import Field, Scheme


@dataclass(frozen=True)
class KeptAnswer:
    """What one model gave for one text, before any recalibration."""

    questions: Mapping[str, str]  # by field name, a digest of all that the model was told about the field
    result: Coding | Failure


_Matches = Sequence[tuple[KeptAnswer, set[str]]]


class AnswerStore(Protocol):
    def answers(self, model: str, text_version: str) -> Sequence[KeptAnswer]:
        """Newest first."""

    def add_answer(self, model: str, text_version: str, answer: KeptAnswer) -> None: ...


@dataclass(frozen=True)
class RememberingEngine:
    """Asks `engine` only the fields that it has not answered for a text, and recalibrates on the examples.

    The examples are no part of a question: more checked papers change the scores, but cost no request.
    """

    engine: Engine
    identity: str  # differs between models, and between settings that could give different answers
    store: AnswerStore

    def code(
        self,
        papers: Sequence[Paper],
        scheme: Scheme,
        fields: Sequence[Field] | None = None,
        examples: Sequence[Example] = (),
    ) -> Iterator[Coding | Failure]:
        asked = _questions(scheme, scheme.fields if fields is None else fields)
        texts = {paper.text_version for paper in papers}
        calibration = self.calibration(scheme, [each for each in examples if each.paper.text_version not in texts])

        def finished(paper: Paper, found: _Matches) -> Coding | Failure:
            if failure := next((kept.result for kept, _ in found if isinstance(kept.result, Failure)), None):
                return replace(failure, paper_id=paper.id)
            return calibration.apply(scheme, _joined(paper, found) or Coding(paper.id, "", {}))

        # By the fields that are missing, and then by text, since two copies of a paper need one reply.
        unasked: dict[frozenset[str], dict[str, list[Paper]]] = defaultdict(dict)
        for paper in papers:
            found = self._matching(paper, asked)
            if missing := _missing(asked, found):
                unasked[missing].setdefault(paper.text_version, []).append(paper)
            else:
                yield finished(paper, found)
        for missing, by_text in unasked.items():
            copies = {same[0].id: same for same in by_text.values()}
            wanted = [field for field in scheme.fields if field.name in missing]
            for result in self.engine.code([same[0] for same in copies.values()], scheme, wanted, examples):
                kept = self.keep(copies[result.paper_id][0], scheme, wanted, result)
                for paper in copies[result.paper_id]:
                    yield finished(paper, self._matching(paper, asked)) if kept else replace(result, paper_id=paper.id)

    def keep(self, paper: Paper, scheme: Scheme, fields: Sequence[Field], result: Coding | Failure) -> bool:
        """False for a failure that may pass, which is not kept."""
        if kept := isinstance(result, Coding) or result.lasting:
            self.store.add_answer(self.identity, paper.text_version, KeptAnswer(_questions(scheme, fields), result))
        return kept

    def recall(self, paper: Paper, scheme: Scheme) -> Coding | None:
        """The fields that the model has answered as they now stand, without asking it anything."""
        return _joined(paper, self._matching(paper, _questions(scheme, scheme.fields)))

    def lacks(self, paper: Paper, scheme: Scheme) -> bool:
        """Whether coding the paper would take a request."""
        asked = _questions(scheme, scheme.fields)
        return bool(_missing(asked, self._matching(paper, asked)))

    def calibration(self, scheme: Scheme, examples: Sequence[Example]) -> Calibration:
        asked = _questions(scheme, scheme.fields)
        recalled = ((_joined(each.paper, self._matching(each.paper, asked)), each.fields) for each in examples)
        return Calibration.fit(scheme, ((coding, judgements) for coding, judgements in recalled if coding))

    def _matching(self, paper: Paper, asked: Mapping[str, str]) -> _Matches:
        """Each kept answer that is the newest for some of the questions, with their fields."""
        left, found = set(asked), []
        for kept in self.store.answers(self.identity, paper.text_version):
            if names := {name for name in left if kept.questions.get(name) == asked[name]}:
                found.append((kept, names))
                left -= names
        return found


def _questions(scheme: Scheme, fields: Sequence[Field]) -> dict[str, str]:
    shared = f"{scheme.description}\0{scheme.appendices}\0"
    return {
        field.name: hashlib.sha256((shared + field.model_dump_json(exclude_defaults=True)).encode()).hexdigest()[:16]
        for field in fields
    }


def _missing(asked: Mapping[str, str], found: _Matches) -> frozenset[str]:
    return frozenset(asked).difference(*(names for _, names in found))


def _joined(paper: Paper, found: _Matches) -> Coding | None:
    parts = [(kept.result, kept.questions, names) for kept, names in reversed(found) if isinstance(kept.result, Coding)]
    if not parts:
        return None
    reasoning = (lines_about_others(coding.reasoning, questions.keys() - names) for coding, questions, names in parts)
    return Coding(
        paper.id,
        parts[-1][0].model,
        {name: result for coding, _, names in parts for name, result in coding.fields.items() if name in names},
        "\n".join(filter(None, reasoning)),
        next((coding.shortened for coding, *_ in parts if coding.shortened), ""),
        sum(coding.dropped_labels for coding, *_ in parts),
        sum(coding.dropped_quotes for coding, *_ in parts),
    )

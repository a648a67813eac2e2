"""Writing and reading `<think>…</think><answer>{json}</answer>`, and reading an `<evidence>` block between the two."""

import ast
import json
import re
import warnings
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass

from tagwright_core.engines.llm.answers import Answer, AnswerReader, has_answer_shape, known_label, loose, typed_answer
from tagwright_core.names import tidy
from tagwright_core.scheme import NONE_APPLIES, Field

_TAG = re.compile(r"<(\s{0,3}/?\s{0,3}(?:think|answer)\s{0,3})>", re.IGNORECASE)
_STRICT_FORM = re.compile(r"\s*<think>.*</think>\s*<answer>(.*)</answer>\s*", re.DOTALL)
_QUOTE = re.compile(r'"([^"\n]*)"|“([^“”\n]*)”')
_MARK_FIRST = re.compile(r"[\s*#>\d.-]*\[(.*?)\](?=[\s*:\"“]|$)[\s*:]*(.*)")
_EVIDENCE = re.compile(r"<evidence>(.*?)(?:</evidence>|\Z)", re.DOTALL | re.IGNORECASE)
# The first branch steps over quotes, in which (p = 0.03) is the paper's p-value.
_PROBABILITY = re.compile(
    rf"{_QUOTE.pattern}|\s*\(\s*p\s*[=:≈]\s*(?P<number>\d{{0,3}}[.,]?\d+)\s*(?P<percent>%?)\s*\)", re.IGNORECASE
)
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_MOST_OBJECTS_TRIED = 20
_MOST_BRACKETS_TRIED = 8


@dataclass(frozen=True)
class Citation:
    """One line of the reasoning. `field` and `label` are empty where the line does not say."""

    field: str
    label: str
    quotes: tuple[str, ...]  # not yet checked against the paper
    comment: str
    probability: float | None = None  # as the model states it


@dataclass(frozen=True)
class Parsed:
    reasoning: str
    answer: Answer  # in the scheme's spelling; a field without a usable value is absent
    citations: tuple[Citation, ...]
    form_valid: bool  # one think block, then one answer block, and nothing else
    json_valid: bool  # the answer block is JSON with exactly the asked keys, each of the right type
    dropped_labels: int


def evidence_line(field: str, label: str | None, quote: str, comment: str = "") -> str:
    """A line of reasoning that ties a quote to its label: `"quote" comment [field: label]`.

    The label comes last so that a model chooses it with the quote in view.
    """
    quoted = '"' + re.sub('["“”]', "'", " ".join(quote.split())) + '"' if quote else ""
    return " ".join(filter(None, [quoted, tidy(comment), f"[{field}: {label}]" if label else f"[{field}]"]))


def render_answer(answer: Answer, fields: Sequence[Field] = ()) -> str:
    """With the answer's `fields`, its numbers are written as numbers."""
    text = json.dumps(typed_answer(answer, fields) if fields else answer, ensure_ascii=False)
    return _TAG.sub(lambda tag: "\\u003c" + tag[0][1:], text)


def render_completion(reasoning: str, answer: Answer, fields: Sequence[Field] = ()) -> str:
    """A gold target. Tags inside the reasoning are defused: Qwen3's template loses text at a second `</think>`."""
    reasoning = _TAG.sub(r"(\1)", reasoning).strip()
    return f"<think>\n{reasoning}\n</think>\n\n<answer>{render_answer(answer, fields)}</answer>"


def answer_start(text: str) -> int:
    """Where the reasoning ends. A draft answer inside the think block is not the answer."""
    closed = max((tag.end() for tag in re.finditer("</think>", text, re.IGNORECASE)), default=0)
    opened = [tag.end() for tag in re.finditer("<answer>", text, re.IGNORECASE) if tag.start() >= closed]
    if opened or closed:
        return opened[-1] if opened else closed
    return len(text) if "<think>" in text else 0


def parse_completion(text: str, fields: Sequence[Field]) -> Parsed:
    """Never raises: takes what it can from missing tags, code fences, stray commas and text that is cut off."""
    start = answer_start(text)
    body = re.split("</answer>", text[start:], flags=re.IGNORECASE)[0]
    offset, data = _find_answer(body, fields)
    reader = AnswerReader()
    answer = reader.read(data, fields)
    reasoning = _reasoning(text[: start + offset], text[:start] if start else body[:offset], fields)
    lines = [_without_probability(line) for line in reasoning.split("\n")]
    return Parsed(
        reasoning="\n".join(line for line, _ in lines),
        answer=answer,
        citations=_citations(lines, fields),
        form_valid=len(_TAG.findall(text)) == 4 and _STRICT_FORM.fullmatch(text) is not None,
        json_valid=text[:start].endswith("<answer>") and has_answer_shape(_strict_json(body), fields),
        dropped_labels=reader.dropped,
    )


def lines_about_others(reasoning: str, names: Collection[str]) -> str:
    """The reasoning without its lines on the fields of these names."""
    unwanted = set(map(loose, names))
    return "\n".join(
        line
        for line in reasoning.splitlines()
        if not any(loose(mark.partition(":")[0]) in unwanted for mark, _ in _possible_marks(line))
    )


def _reasoning(before_answer: str, thinking: str, fields: Sequence[Field]) -> str:
    """The evidence block, or other marked lines between the thinking and the answer; failing those, the thinking."""
    visible = re.split("</think>", before_answer, flags=re.IGNORECASE)[-1]
    for part in (visible, before_answer):
        if (blocks := _EVIDENCE.findall(part)) and (block := _TAG.sub("", blocks[-1]).strip()):
            return str(block)
    marked = any(each.field for each in _citations([(line, None) for line in visible.splitlines()], fields))
    return _TAG.sub("", visible if marked else thinking).strip()


def _without_probability(line: str) -> tuple[str, float | None]:
    """A line's probability leaves its text, since recalibration may show another figure beside it."""
    stated = [found for found in _PROBABILITY.finditer(line) if found["number"]]
    if not stated:
        return line, None
    last = stated[-1]
    rest = line[: last.start()] + line[last.end() :]
    probability = float(last["number"].replace(",", ".")) / (100 if last["percent"] else 1)
    return (rest, probability) if probability <= 1 and any(_possible_marks(rest)) else (line, None)


def _strict_json(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _find_answer(body: str, fields: Sequence[Field]) -> tuple[int, dict[str, object]]:
    names = {loose(field.name) for field in fields}
    for brace in list(re.finditer("{", body))[:_MOST_OBJECTS_TRIED]:
        data = _lenient_json(_whole_members(body[brace.start() :]))
        if isinstance(data, dict) and any(loose(str(key)) in names for key in data):
            return brace.start(), {str(key): value for key, value in data.items()}
    return len(body), {}


def _whole_members(text: str) -> str:
    """The object that opens `text`. If it is cut off, the member in progress goes: half a list is no answer."""
    depth = end = 0
    for token in re.finditer(_JSON_STRING.pattern + r'|["{}\[\],]', text):
        if token[0] == '"':
            break
        depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
        if depth == 0:
            return text[: token.end()]
        if depth == 1 and token[0] in (",", "]", "}"):
            end = token.end()
    return text[:end] + "}"


def _lenient_json(text: str) -> object:
    without_commas = re.sub(f"({_JSON_STRING.pattern})|,\\s*(?=[}}\\]])", lambda found: found[1] or "", text)
    try:
        return json.loads(without_commas, strict=False)
    except (ValueError, RecursionError):
        pass
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.literal_eval(text)  # single quotes and None
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None


def _citations(lines: Sequence[tuple[str, float | None]], fields: Sequence[Field]) -> tuple[Citation, ...]:
    by_name = {loose(field.name): field for field in fields}
    citations = []
    for line, probability in lines:
        field, label, rest = None, "", line
        for mark, others in _possible_marks(line):
            name, _, label = mark.partition(":")
            if field := by_name.get(loose(name)):
                rest = others
                break
        quotes = tuple(filter(None, (straight or curly for straight, curly in _QUOTE.findall(rest))))
        if field:
            citations.append(Citation(field.name, _marked_label(field, label), quotes, _comment(rest), probability))
        elif quotes:
            citations.append(Citation("", "", quotes, tidy(_QUOTE.sub("", rest))))
    return tuple(citations)


def _marked_label(field: Field, text: str) -> str:
    """In the answer's spelling; empty where the line is about the whole field, or says that none applies."""
    if field.type.extracted:
        return str(AnswerReader().read({field.name: text}, [field]).get(field.name) or "")
    return known_label(field, text) or ("" if tidy(text) == NONE_APPLIES else tidy(text))


def _possible_marks(line: str) -> Iterator[tuple[str, str]]:
    """What stands in brackets at either end of the line, with the rest. Labels can hold brackets of their own."""
    if first := _MARK_FIRST.match(line):
        yield first[1], first[2]
    line = line.rstrip("*. \t")
    if line.endswith("]"):
        for bracket in reversed(list(re.finditer(r"\[", line))[-_MOST_BRACKETS_TRIED:]):
            yield line[bracket.end() : -1], line[: bracket.start()]


def _comment(text: str) -> str:
    return tidy(_QUOTE.sub("", text)).lstrip("-–—:;,.* ").rstrip("-–—:;,*→> ")

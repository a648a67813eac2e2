"""Held-out scores as lines of text."""

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, TypeVar

from tagwright.cli.tables import table_lines
from tagwright.wording import counted

if TYPE_CHECKING:
    from tagwright_core.gate import Decision, Scorecard, Scores

_Name = TypeVar("_Name", bound=str)
_HEADERS = ("Field", "Engine", "Papers", "Accuracy", "Exact match", "Jaccard", "Micro-F1")
_SETTINGS = (
    "All held-out papers",
    "The blind sample",
    "Not blind: imported, or given with a suggestion in view, which favours its maker",
)


def comparison_lines(decision: "Decision") -> Iterator[str]:
    settings = decision.overall, decision.blind, decision.suggestion_shown
    return score_lines({name: tuple(each.scores[name] for each in settings) for name in decision.overall.scores})


def score_lines(cards: Mapping[_Name, tuple["Scorecard", ...]]) -> Iterator[str]:
    """Each engine has a card for all papers, one for those coded blind, and one for the rest."""
    first = next(iter(cards.values()))
    filled = [place for place in (1, 2) if first[place].pooled]
    for place in [0, *filled] if len(filled) > 1 else filled:
        rows: list[tuple[str, ...]] = [_HEADERS]
        pooled, fields = first[place].pooled, first[place].fields
        for field in [*fields, None] if len(fields) > 1 else [*fields]:
            for name, own in cards.items():
                if scores := own[place].fields[field] if field else own[place].pooled:
                    rows.append(_row(field or "(all fields)", name, scores))
            if field:
                for part in first[place].parts.get(field, ()):
                    rows += [_row(f"  {part}", name, own[place].parts[field][part]) for name, own in cards.items()]
        yield f"\n{_SETTINGS[place]} ({counted(pooled.papers if pooled else 0, 'paper')}; 95% intervals)"
        yield from (f"  {line}" for line in table_lines(rows))
    if filled:
        yield ""


def _row(what: str, engine: str, scores: "Scores") -> tuple[str, ...]:
    return what, engine, str(scores.papers), *map(str, scores.metrics.values())

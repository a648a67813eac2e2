"""How templates write times, figures and messages."""

from datetime import datetime

from markupsafe import Markup

from tagwright.wording import counted
from tagwright_core.engines.llm.spending import dollars


def when(time: float | None) -> str:
    return datetime.fromtimestamp(time).strftime("%Y-%m-%d %H:%M") if time else "never"


def percent(share: float | None) -> str:
    return "–" if share is None else f"{share:.0%}"


def with_code(message: str) -> Markup:
    """A message with its `commands` set as code."""
    parts = message.split("`")
    return Markup().join(Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(parts))


def figure(value: float | None) -> str:
    return "–" if value is None else f"{value:.2f}"


def number(value: float) -> str:
    return f"{value:,.12g}"


FILTERS = (counted, dollars, when, percent, with_code, figure, number)

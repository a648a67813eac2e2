"""Counting tokens and money, and keeping within the spending cap."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Protocol

from tagwright_core.engines.llm.settings import LlmSettings
from tagwright_core.errors import EngineError


@dataclass(frozen=True)
class Usage:
    """What one or more replies took."""

    input_tokens: int = 0
    output_tokens: int = 0  # hidden thinking included
    cached_tokens: int = 0  # of the input, which cost less
    cost: float | None = None  # US dollars; None where the price is not known
    model: str = ""  # as the server names it: for an Azure deployment, the model behind it
    replies: int = 1

    def __add__(self, other: "Usage") -> "Usage":
        costs = [each.cost for each in (self, other) if each.cost is not None]
        return Usage(
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            self.cached_tokens + other.cached_tokens,
            sum(costs) if costs else None,
            other.model or self.model,
            self.replies + other.replies,
        )


class UsageLog(Protocol):
    """Keeps the count beyond the life of one engine."""

    def spent(self) -> float: ...

    def add_usage(self, model: str, usage: Usage) -> None: ...


class SpendingCapError(EngineError):
    """One more reply could take the spending past the cap."""


def dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 or not amount else f"${max(amount, 0.0001):.4f}"


def price(settings: LlmSettings, usage: Usage) -> float | None:
    """What these tokens cost: by the user's own prices, else by the price list that genai-prices ships."""
    if settings.input_price is not None and settings.output_price is not None:
        return (usage.input_tokens * settings.input_price + usage.output_tokens * settings.output_price) / 1e6
    if not (settings.service and settings.service.price_list):
        return None
    import genai_prices

    tokens = genai_prices.Usage(
        input_tokens=usage.input_tokens, output_tokens=usage.output_tokens, cache_read_tokens=usage.cached_tokens
    )
    for model in filter(None, (usage.model, settings.base_model, settings.model)):
        try:
            return float(genai_prices.calc_price(tokens, model, provider_id=settings.service.price_list).total_price)
        except LookupError:
            continue
    return None


def listed_context(settings: LlmSettings) -> int | None:
    """The context of a hosted model by the price list, for services that do not state it."""
    if not (settings.service and settings.service.price_list):
        return None
    import genai_prices

    try:
        found = genai_prices.calc_price(
            genai_prices.Usage(), settings.base_model or settings.model, provider_id=settings.service.price_list
        )
    except LookupError:
        return None
    return found.model.context_window


class Meter:
    """Counts every reply, and lets a request go only if the longest reply to it would stay within the cap."""

    def __init__(self, settings: LlmSettings, log: UsageLog | None = None) -> None:
        self.used = Usage(replies=0)
        self._settings = settings
        self._log = log
        self._under_way: list[float] = []
        self._changed = threading.Condition()
        self._stopped = ""

    def stop(self, reason: str) -> None:
        """Lets no further request go."""
        self._stopped = reason

    @contextmanager
    def allowing(self, input_tokens: int, most_output: int, before_waiting: Callable[[], None]) -> Iterator[None]:
        """Waits while requests under way might use up the rest. Raises SpendingCapError once nothing else can."""
        if self._stopped:
            raise EngineError(self._stopped)
        if (cap := self._settings.spending_cap) is None:
            yield
            return
        with self._changed:
            while self._spent() + sum(self._under_way) + (most := self._most(input_tokens, most_output, cap)) > cap:
                if not self._under_way:
                    raise SpendingCapError(
                        f"The language model is paused: {dollars(self._spent())} is spent, and one more reply could "
                        f"pass the spending cap of {dollars(cap)}. Raise it on the Models page, or with "
                        "`tagwright llm cap`."
                    )
                before_waiting()
                self._changed.wait()
                if self._stopped:
                    raise EngineError(self._stopped)
            self._under_way.append(most)
        try:
            yield
        finally:
            with self._changed:
                self._under_way.remove(most)
                self._changed.notify_all()

    def record(self, usage: Usage) -> None:
        """A cost that the service itself states is surer than any price list."""
        if usage.cost is None:
            usage = replace(usage, cost=price(self._settings, usage))
        with self._changed:
            self.used += usage
            if self._log:
                self._log.add_usage(self._settings.model, usage)

    def _spent(self) -> float:
        return self._log.spent() if self._log else self.used.cost or 0.0

    def _most(self, input_tokens: int, output_tokens: int, cap: float) -> float:
        used = self.used
        if (most := price(self._settings, Usage(input_tokens, output_tokens, model=used.model))) is not None:
            return most
        if not used.replies:  # the first reply may name the model or state its cost, so it goes alone
            return 0.999 * left if (left := cap - self._spent()) > 0 else float("inf")
        if used.cost is not None:  # no token costs more than if the output alone had been charged for
            return used.cost * max(output_tokens / max(used.output_tokens, 1), input_tokens / max(used.input_tokens, 1))
        raise SpendingCapError(
            f"The language model is paused: the price of '{self._settings.model}' is not known, so the spending cap "
            "cannot be kept. Set input_price and output_price under [llm], or remove the cap."
        )

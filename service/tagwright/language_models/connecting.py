"""Choosing a language model, and keeping or removing that choice."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from tagwright.config import Config, save_values
from tagwright.engines.destination import destination
from tagwright.engines.keys import key_in_environment, llm_key, same_server, save_llm_key
from tagwright.engines.language import host_identity
from tagwright.home import Home
from tagwright.store import freshness, reviews
from tagwright.store.llm_log import LlmLog
from tagwright.sync.refresh import queue_refresh
from tagwright.workspace import Workspace
from tagwright_core.engines.llm import LlmEngine, LlmSettings
from tagwright_core.engines.llm.apis import server_backend
from tagwright_core.engines.llm.providers import PROVIDERS, Provider, ProviderName
from tagwright_core.engines.llm.spending import Meter, Usage, price
from tagwright_core.errors import TagwrightError
from tagwright_core.textfiles import explain
from tagwright_training.trainer import Trainer

Where = ProviderName | Literal["host", "vllm", "other"]
OFFERS: dict[Where, Provider] = {
    **{name: each for name, each in PROVIDERS.items() if not each.hosted},
    "host": Provider("Your GPU host", "http://127.0.0.1:23181", key_variable="TAGWRIGHT_HOST_TOKEN"),
    **{name: each for name, each in PROVIDERS.items() if each.hosted},
    "vllm": Provider("A vLLM server", LlmSettings().url),
    "other": Provider("Any OpenAI-compatible address"),
}
# The settings that belong to one server and its model. The others say how to sample, and outlast a change of model.
_OF_THE_MODEL = ("model", "base_model", "context_size", "input_price", "output_price")
_OF_THE_SERVER = ("provider", "backend", "url", "concurrency", "spending_cap", *_OF_THE_MODEL)
_NOT_FOR_TEXT = re.compile("embed|tts|whisper|audio|image|dall-e|moderation|realtime|transcribe|sora|veo|-live")
_TYPICAL_PAPER = Usage(12_000, 1_500)
_HOST_IS_FREE = "The GPU host's replies are not paid for, so it takes no price and no spending cap."


class Wanted(BaseModel, extra="forbid", hide_input_in_errors=True, str_strip_whitespace=True, allow_inf_nan=False):
    """A language model as a person describes it."""

    provider: Where
    url: str = Field("", description="By default the provider's usual address.")
    key: str = Field("", repr=False, description="The API key or the host's token; by default the stored one.")
    model: str = ""
    context_size: int | None = None
    spending_cap: float | None = Field(None, description="US dollars, counting all that has been spent so far.")
    input_price: float | None = Field(None, description="US dollars for a million tokens, if the model is not listed.")
    output_price: float | None = None


class OfferedModel(BaseModel):
    name: str
    cost_per_paper: float | None = Field(description="US dollars for a paper of usual length, by the price list.")


class Destination(BaseModel):
    leaves_machine: bool
    statement: str = Field(description="Where the text will go, to be shown before any is sent.")
    models: list[OfferedModel]


@dataclass(frozen=True)
class Connection:
    """A model that could be connected. Nothing of it is stored until `connect`."""

    where: Where
    settings: LlmSettings
    key: str | None
    identity: str  # under which its answers are kept

    def with_cap(self, cap: float | None) -> "Connection":
        return replace(self, settings=_with_cap(self.settings, cap))

    @contextmanager
    def engine(self, log: LlmLog) -> Iterator[LlmEngine]:
        engine = LlmEngine(self.settings, self.key, log=log)
        try:
            yield engine
        finally:
            engine.release()


def look_up(home: Home, config: Config, wanted: Wanted) -> Destination:
    """Asks the server for its models, and sends it nothing else."""
    connection = _connection(home, config, wanted)
    settings, elsewhere = connection.settings, ""
    if wanted.provider == "host":
        offered = [OfferedModel(name=settings.model, cost_per_paper=None)]
    else:
        from tagwright_core.engines.llm.server import find_model

        backend = server_backend(settings, connection.key, None, Meter(settings))
        try:
            served = backend.models()
        finally:
            backend.release()
        elsewhere = chosen.elsewhere if (chosen := find_model(served, wanted.model)) else ""
        offered = [
            OfferedModel(name=name, cost_per_paper=price(settings.model_copy(update={"model": name}), _TYPICAL_PAPER))
            for name in (each.name for each in served if not _NOT_FOR_TEXT.search(each.name))
        ]
    leaves, statement = destination(settings, wanted.provider == "host", elsewhere)
    if key_in_environment() and wanted.provider != "host":
        statement += " The key is the one in TAGWRIGHT_LLM_KEY."
    return Destination(leaves_machine=leaves, statement=statement, models=offered)


def checked(home: Home, config: Config, wanted: Wanted) -> Connection:
    """The connection, once the model has answered a word. Raises EngineError with the cause if it does not."""
    if not wanted.model and wanted.provider != "host":
        raise TagwrightError(f"Name the {'deployment' if wanted.provider == 'azure' else 'model'}.")
    connection = _connection(home, config, wanted)
    # The cap is not held against a word, or a cap that has been reached could never be raised here.
    with connection.with_cap(None).engine(LlmLog(home.llm_log)) as engine:
        engine.check()
    settings, used = connection.settings, engine.meter.used
    if settings.served_by == "azure" and used.model:
        settings = settings.model_copy(update={"base_model": used.model})
    _require_price_for_cap(settings, LlmLog(home.llm_log))
    return replace(connection, settings=settings)


def is_priced(settings: LlmSettings, log: LlmLog) -> bool:
    """Whether the model has a price, or its service states what each reply costs."""
    stated = any(each.cost is not None for each in log.usage() if each.model == settings.model)
    return stated or price(settings, _TYPICAL_PAPER) is not None


def _require_price_for_cap(settings: LlmSettings, log: LlmLog) -> None:
    if settings.spending_cap is not None and not is_priced(settings, log):
        raise TagwrightError(
            f"No price is known for '{settings.model}', so a spending cap cannot be kept: "
            "connect it with its input and output prices, or with no cap."
        )


def connect(workspace: Workspace, connection: Connection) -> tuple[int, str]:
    """Stores the choice and queues the untouched papers for it. Returns their number, and where the key is kept."""
    home, settings, kept_in = workspace.home, connection.settings, ""
    values: dict[str, Any] = dict.fromkeys(_OF_THE_SERVER)
    if connection.where == "host":
        save_llm_key(home, "", None)
        home.save_secret("host_token", connection.key or "")
        save_values(home.config, "training", {"host": settings.url})
    else:
        kept_in = save_llm_key(home, settings.url, connection.key)
        values |= settings.model_dump(include=settings.model_fields_set & set(_OF_THE_SERVER))
    save_values(home.config, "llm", values)
    return _take_up(workspace), kept_in


def disconnect(workspace: Workspace, replace_suggestions: bool = False) -> int:
    """Removes the connected model and its key or, if there is none, the GPU host. Returns the papers queued.

    What the model suggested was paid for, so it stays unless `replace_suggestions`.
    """
    home, config = workspace.home, workspace.config
    if not (config.llm_server or config.training.host or replace_suggestions):
        raise TagwrightError("No language model is connected.")
    if config.training.host and not config.llm_server:
        save_values(home.config, "training", {"host": None})
        home.save_secret("host_token", "")
    save_llm_key(home, "", None)
    save_values(home.config, "training", {"teacher_consent": None})
    save_values(home.config, "llm", dict.fromkeys(LlmSettings.model_fields))
    for review in reviews.every(workspace.db) if replace_suggestions else ():
        freshness.make_stale(workspace.db, review.id, "connected")
    return _take_up(workspace)


def set_cap(workspace: Workspace, cap: float | None) -> None:
    if (settings := workspace.config.llm_server) is None:
        if workspace.config.training.host:
            raise TagwrightError(_HOST_IS_FREE)
        raise TagwrightError("No language model is connected; `tagwright llm connect` does that.")
    _require_price_for_cap(_with_cap(settings, cap), workspace.engines.language.log)
    save_values(workspace.home.config, "llm", {"spending_cap": cap})
    _take_up(workspace)


def _take_up(workspace: Workspace) -> int:
    workspace.take_up_config(forced=True)
    queued = 0
    for review in reviews.every(workspace.db):
        reviews.update(workspace.db, review.id, engine_problem="")
        freshness.queue_now(workspace.db, review.id)
        queued += queue_refresh(workspace, review)
    return queued


def _connection(home: Home, config: Config, wanted: Wanted) -> Connection:
    offer, before = OFFERS[wanted.provider], config.llm_server
    if not (url := wanted.url or (config.training.host if wanted.provider == "host" else "") or offer.url):
        raise TagwrightError(f"{offer.title} needs an address, such as {example_url(wanted.provider)}.")
    url = _settings({"url": url}).url
    kept = config.llm.model_dump(exclude_unset=True) if config.llm else {}
    if wanted.provider == "host":
        if (wanted.spending_cap, wanted.input_price, wanted.output_price) != (None, None, None):
            raise TagwrightError(_HOST_IS_FREE)
        return _host_connection(home, config, url, wanted.key, _without(kept, _OF_THE_SERVER))
    if not (before and same_server(before.url, url)):
        kept, stored_key = _without(kept, _OF_THE_SERVER), None
    else:
        kept = _without(kept, ("provider", "backend", *(() if before.model == wanted.model else _OF_THE_MODEL)))
        stored_key = None if wanted.key else llm_key(home, url)
    if wanted.key and key_in_environment() not in ("", wanted.key):
        raise TagwrightError("TAGWRIGHT_LLM_KEY is set, and would override this key: unset it first.")
    if not (key := wanted.key or key_in_environment() or stored_key) and offer.hosted:
        raise TagwrightError(f"{offer.title} needs an API key, from {offer.key_page}.")
    named = {"vllm": {"backend": "vllm"}, "other": {"backend": "openai"}}.get(wanted.provider)
    given = wanted.model_dump(exclude={"provider", "key"}, exclude_none=True) | {
        "url": url,
        "model": wanted.model or "-",
    }
    settings = _settings(kept | {"spending_cap": None} | given | (named or {"provider": wanted.provider}))
    return Connection(wanted.provider, settings, key, settings.identity)


def _host_connection(home: Home, config: Config, url: str, token: str, sampling: dict[str, Any]) -> Connection:
    if not token and config.training.host and same_server(config.training.host, url):
        token = home.secret("host_token") or ""
    own = _settings(sampling) if sampling else None
    with Trainer(url, token) as trainer:
        status = trainer.status()
        config.training.require_base_model(status.base_model)
        return Connection("host", trainer.llm_settings(status, own), token, host_identity(status.base_model, own))


def example_url(provider: Where) -> str:
    return OFFERS[provider].url or ("https://NAME.openai.azure.com" if provider == "azure" else "https://HOST/v1")


def _settings(values: dict[str, Any]) -> LlmSettings:
    try:
        return LlmSettings.model_validate(values)
    except ValidationError as error:
        raise TagwrightError(f"The language model's settings cannot be used: {explain(error.errors()[0])}.") from None


def _with_cap(settings: LlmSettings, cap: float | None) -> LlmSettings:
    return _settings(settings.model_dump(exclude_unset=True) | {"spending_cap": cap})


def _without(values: dict[str, Any], keys: tuple[str, ...]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if key not in keys}

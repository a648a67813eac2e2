"""Which language model is connected, and what it has cost."""

from pydantic import BaseModel, Field

from tagwright.config import Config
from tagwright.engines.destination import destination
from tagwright.language_models.connecting import is_priced
from tagwright.store import freshness, models, reviews
from tagwright.store.database import Database
from tagwright.store.llm_log import LlmLog
from tagwright.wording import counted
from tagwright_core.engines.llm import LlmSettings
from tagwright_core.engines.llm.providers import passed_on_to
from tagwright_core.engines.llm.spending import dollars


class ModelUsage(BaseModel):
    model: str
    replies: int
    input_tokens: int
    output_tokens: int
    cost: float | None = Field(description="US dollars; null where no price is known.")


class LlmStatus(BaseModel):
    connected: bool
    provider: str = ""
    model: str = ""
    url: str = ""
    leaves_machine: bool = False
    priced: bool = Field(False, description="Whether its cost can be counted, so that a cap can be kept.")
    spent: float = Field(description="US dollars in all, by the price list or the service's own figure.")
    spending_cap: float | None = None
    usage: list[ModelUsage]
    stood_in: int = Field(description="Untouched papers that the quick engine coded in the model's place.")
    problems: list[str]
    summary: list[str] = Field(description="The same in sentences.")


def llm_status(db: Database, config: Config, log: LlmLog) -> LlmStatus:
    """From what is stored, without contacting the model."""
    every = reviews.every(db)
    status = LlmStatus(
        connected=bool(config.llm_server or config.training.host),
        spent=log.spent(),
        usage=[ModelUsage.model_validate(each, from_attributes=True) for each in log.usage()],
        stood_in=sum(freshness.stood_in(db, each.id) for each in every),
        problems=list(dict.fromkeys(each.engine_problem for each in every if each.engine_problem)),
        summary=["No language model is connected."],
    )
    if status.connected:
        on_host = config.llm_server is None
        settings = config.llm_server or LlmSettings(url=config.training.host, model=config.training.resolved.base_model)
        provider = "host" if on_host else settings.served_by or ("vllm" if settings.backend == "vllm" else "other")
        status.leaves_machine, statement = destination(settings, on_host, passed_on_to(settings.model))
        status.provider, status.model, status.url = provider, settings.model, settings.url
        status.spending_cap, status.priced = settings.spending_cap, not on_host and is_priced(settings, log)
        through = f", through {settings.service.title}" if settings.service else ""
        status.summary = [f"{settings.model} is connected{through}.", statement]
    for review in every:
        if (version := models.promotions(db, review.id).current) and config.llm_server:
            status.summary.append(f"In '{review.name}' the trained version {version[:8]} answers in its place.")
    if status.spent or status.spending_cap is not None:
        cap = "with no cap" if status.spending_cap is None else f"of a cap of {dollars(status.spending_cap)}"
        status.summary.append(f"{dollars(status.spent)} is spent, {cap}.")
    if status.stood_in:
        status.summary.append(
            f"The quick engine stood in on {counted(status.stood_in, 'paper')} that nobody has begun."
        )
    return status

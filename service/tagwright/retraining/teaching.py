"""Who writes the reasoning traces. The connected model does once the user agrees, and is asked from this machine."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from pydantic import BaseModel, Field

from tagwright.config import Config, save_values
from tagwright.domain.review import Review
from tagwright.engines.destination import destination
from tagwright.errors import Conflict
from tagwright.store import reviews, trainings
from tagwright.sync import learn
from tagwright.wording import counted
from tagwright.workspace import Workspace
from tagwright_core.engines.llm import LlmEngine, LlmSettings
from tagwright_core.engines.llm.prompt import build_messages
from tagwright_core.engines.llm.providers import passed_on_to
from tagwright_core.engines.llm.spending import Usage, dollars, price
from tagwright_core.errors import EngineError
from tagwright_training.host.messages import TeacherServer
from tagwright_training.paid_teaching import BYTES_PER_TOKEN, REFUSED_IN_A_ROW, forget_refusals, teach
from tagwright_training.recipe import Traces
from tagwright_training.snapshot import Snapshot, settled_fields
from tagwright_training.teachers import EngineTeacher
from tagwright_training.traces import Taught

_USUAL_REPLY = 1500  # tokens, hidden thinking included
_AGAIN = "Allow it again, on the Models page or with `tagwright teacher allow`, for another try."


class Teaching(BaseModel):
    source: Literal["connected", "configured", "base", "none"] = Field(description="Which model is the teacher.")
    model: str
    could_teach: str = Field(description="The connected model, if all that it lacks is the user's consent.")
    summary: str


class Offer(BaseModel):
    """What the user agrees to in letting the connected model teach."""

    recipient: str = Field(description="The model and its address. Consent holds for these alone.")
    papers: int = Field(description="Checked so far, in all reviews, and not held out.")
    cost: float | None = Field(description="US dollars for one reply to each; null where no price is known.")
    statement: list[str]


def teaching(config: Config) -> Teaching:
    recipe, connected = config.training.resolved, _candidate(config)
    if connected and config.training.teacher_consent == _recipient(connected):
        summary = f"{connected.model} writes the reasoning that training learns from."
        return Teaching(source="connected", model=connected.model, could_teach="", summary=summary)
    could_teach = connected.model if connected else ""
    if recipe.mode == "rl" or not recipe.traces.attempts:
        summary = "With this recipe no model writes reasoning for training."
        return Teaching(source="none", model="", could_teach=could_teach, summary=summary)
    if configured := config.training.teacher:
        summary = f"{configured.model}, the teacher under [training], writes the reasoning that training learns from."
        return Teaching(source="configured", model=configured.model, could_teach="", summary=summary)
    summary = "The base model writes the reasoning that it then learns from."
    return Teaching(source="base", model=recipe.base_model, could_teach=could_teach, summary=summary)


def offer(workspace: Workspace) -> Offer:
    """Sends nothing."""
    settings, traces = _require_candidate(workspace.config), _traces(workspace.config)
    longest, log = workspace.config.training.resolved.max_prompt_tokens, workspace.engines.language.log
    sizes = [
        min(longest, sum(len(part["content"].encode(errors="replace")) for part in prompt) // BYTES_PER_TOKEN)
        for review in reviews.every(workspace.db)
        for example in learn.examples(workspace.db, review, uncoded=True)
        if (fields := settled_fields(review.scheme, example))
        for prompt in [build_messages(example.paper, review.scheme, fields)]
    ]
    usual = Usage(sum(sizes) // len(sizes) if sizes else longest // 2, min(_USUAL_REPLY, traces.max_tokens))
    each = listed if (listed := price(settings, usual)) is not None else log.cost_of_a_paper(settings.model)
    leaves, where = destination(settings, passed_to=passed_on_to(settings.model), what="The papers and labels")
    statement = [
        f"At each training, {settings.model} is sent the checked papers of the review, with your labels and the "
        "passages that you marked, and explains your answers. Held-out papers are not sent for this.",
        where,
    ]
    if each is not None:
        so_far = f", {dollars(each * len(sizes))} for the {counted(len(sizes), 'paper')} checked so far" * bool(sizes)
        statement.append(
            f"That costs about {dollars(each)} a paper{so_far}. "
            "A paper is paid for once, unless it or its coding changes."
        )
        cap = settings.spending_cap
        statement.append(
            "There is no spending cap."
            if cap is None
            else f"It stops at your spending cap of {dollars(cap)}, of which {dollars(log.spent())} is spent."
        )
    elif leaves:
        statement.append("No price is known for this model, so its cost cannot be estimated or capped.")
    statement.append(
        f"If its reasoning is wrong or misquotes, a paper takes up to {traces.attempts} replies, "
        f"and after {REFUSED_IN_A_ROW} such papers in a row the model is asked no more."
    )
    cost = None if each is None else each * len(sizes)
    return Offer(recipient=_recipient(settings), papers=len(sizes), cost=cost, statement=statement)


def allow(workspace: Workspace, recipient: str) -> None:
    """Records the consent to an `Offer`. Given again, it lets a teacher that was given up try again."""
    if recipient != _recipient(_require_candidate(workspace.config)):
        raise Conflict("Another model has been connected meanwhile, so nothing was allowed. Look again.")
    forget_refusals(_cache(workspace))
    _save_consent(workspace, recipient)


def withdraw(workspace: Workspace) -> None:
    _save_consent(workspace, None)


def for_training(
    workspace: Workspace, review: Review, snapshot: Snapshot, report: Callable[[int, int], None]
) -> TeacherServer | Taught | None:
    """The teacher to order a training with. The connected model's traces are fetched now, so its key stays here."""
    config, language = workspace.config, workspace.engines.language
    source, key = teaching(config).source, trainings.lasting_key(workspace.db, review.id)
    if source == "configured" and (configured := config.training.teacher):
        language.log.add_teacher(key, configured.identity)
        return TeacherServer(llm=configured, api_key=workspace.home.secret("teacher_key"))
    if source != "connected":
        return None
    settings = _require_candidate(config)
    fitted = language.host.trainer().shorten(snapshot, config.training.resolved)

    def engine() -> AbstractContextManager[LlmEngine]:
        workspace.take_up_config()  # another process may have withdrawn the consent, or lowered the cap
        now = language.connected()
        if not now or not (
            _recipient(now.settings) == workspace.config.training.teacher_consent == _recipient(settings)
        ):
            raise EngineError("It is no longer allowed to teach.")
        return nullcontext(now)

    teacher = EngineTeacher(settings.model, engine, optional=True)
    sent = cache(lambda: language.log.add_teacher(key, settings.identity))  # once is enough
    return teach(fitted, _traces(config), teacher, _cache(workspace), report, sent, _AGAIN)


def _candidate(config: Config) -> LlmSettings | None:
    """The connected model, unless the settings leave it nothing to teach."""
    training = config.training
    idle = training.teacher or training.resolved.mode == "rl" or not _traces(config).attempts
    return None if idle else config.llm_server


def _require_candidate(config: Config) -> LlmSettings:
    if settings := _candidate(config):
        return settings
    if not config.llm_server:
        raise Conflict("No language model is connected that could teach; `tagwright llm connect` does that.")
    raise Conflict(f"The settings under [training] leave the connected model nothing to do. {teaching(config).summary}")


def _traces(config: Config) -> Traces:
    """A preset turns the teacher off because its own model is too small, which says nothing of the connected one."""
    traces = config.training.resolved.traces
    if "attempts" in config.training.recipe.get("traces", {}):
        return traces
    return traces.model_copy(update={"attempts": Traces().attempts})


def _recipient(settings: LlmSettings) -> str:
    return f"{settings.model} at {urlsplit(settings.url).netloc}"


def _save_consent(workspace: Workspace, recipient: str | None) -> None:
    save_values(workspace.home.config, "training", {"teacher_consent": recipient})
    workspace.take_up_config(forced=True)


def _cache(workspace: Workspace) -> Path:
    return workspace.home.cache / "traces"

"""The language models on other people's machines that were sent a review's papers."""

import json
from collections import defaultdict
from datetime import date
from typing import Literal

from pydantic import BaseModel

from tagwright.domain.review import Review
from tagwright.store import codings, trainings
from tagwright.store.database import Database
from tagwright.store.llm_log import LlmLog
from tagwright_core.engines.llm.providers import PROVIDERS, on_this_machine, passed_on_to

Purpose = Literal["coding", "teaching"]


class Recipient(BaseModel):
    model: str
    where: str
    purpose: Purpose
    papers: int | None  # that it answered; not counted for teaching
    first: date
    last: date


def recipients(db: Database, log: LlmLog, review: Review) -> list[Recipient]:
    owners = codings.papers_by_text(db, review.id)
    events: list[tuple[Purpose, str, int | None, float]] = [
        *(("coding", identity, owners[text], at) for identity, text, at in log.readers(owners)),
        *(("teaching", identity, None, at) for identity, at in log.teachers(trainings.lasting_key(db, review.id))),
    ]
    places = {identity: _elsewhere(identity) for identity in {event[1] for event in events}}
    sent = defaultdict(list)
    for purpose, identity, paper_id, at in events:
        if place := places[identity]:
            sent[purpose, place].append((paper_id, at))
    return [
        Recipient(
            model=model,
            where=where,
            purpose=purpose,
            papers=len({paper_id for paper_id, _ in own}) if purpose == "coding" else None,
            first=date.fromtimestamp(own[0][1]),
            last=date.fromtimestamp(own[-1][1]),
        )
        for (purpose, (model, where)), own in sent.items()
    ]


def _elsewhere(identity: str) -> tuple[str, str] | None:
    """The model and its place, from an `LlmSettings.identity`. None for this machine and for the user's GPU host."""
    host, _, described = identity.partition(" ")
    if not described.startswith("{") or (settings := json.loads(described))["backend"] == "transformers":
        return None
    model, provider = settings["model"], PROVIDERS.get(settings.get("provider"))
    if service := provider.title if provider and provider.hosted else passed_on_to(model):
        return model, f"hosted by {service}"
    return None if on_this_machine(f"//[{host}]" if ":" in host else f"//{host}") else (model, f"on a server at {host}")

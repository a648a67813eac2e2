"""A training in words, the same on the command line and on the Models page."""

from typing import TYPE_CHECKING

from tagwright.wording import counted

if TYPE_CHECKING:
    from tagwright.store.trainings import Training

STAGES = {
    "waiting": "Waiting for the GPU",
    "traces": "Writing reasoning traces",
    "sft": "Fine-tuning",
    "rl": "Reinforcement learning",
    "gate": "Scoring on held-out papers",
}


def account(training: "Training") -> str:
    if training.state == "queued":
        return "Queued; the running service starts it."
    if training.state == "running":
        steps = f", {training.done} of {training.total}" if training.total else ""
        return f"{STAGES.get(training.stage, 'Starting')}{steps}."
    lead = {"waiting": "Waiting for the host", "not_enough_evidence": "Not promoted", "frozen": "Not promoted"}
    recoded = f" {counted(training.recoded, 'untouched paper')} queued for recoding." if training.recoded else ""
    return f"{lead.get(training.state, training.state.capitalize())}. {training.message}{recoded}"

"""Scoring the model in training by its answers, as the gate will. Neither the loss nor the reward foretells that."""

import json
from typing import Any

from accelerate import PartialState
from accelerate.utils import gather_object

from tagwright_core.engines.llm.prompt import Answer, parse_completion
from tagwright_core.metrics import compare_answer, measure, totals
from tagwright_training.candidates import scoring_lessons
from tagwright_training.models import chat_ids, on_gpu, opening, written
from tagwright_training.run import Run
from tagwright_training.sampling import Sampling, sample

_TOKENS_AT_ONCE = 24_000  # which bounds the cache


def validate(run: Run, model: Any, tokenizer: Any) -> dict[str, float]:
    """Greedy micro-F1 on what people judged, and how many different answers there were. Every process must call it."""
    state, fields = PartialState(cpu=not on_gpu()), run.snapshot.scheme.fields
    own = scoring_lessons(run)[state.process_index :: state.num_processes]
    opened, prompts = opening(tokenizer), [chat_ids(tokenizer, lesson.rl_prompt) for lesson in own]
    settings = Sampling(run.recipe.rl.max_completion_tokens if "rl" in run.stages else run.recipe.traces.max_tokens)
    size = max(1, _TOKENS_AT_ONCE // (max(map(len, prompts), default=0) + settings.max_tokens))
    answers: list[tuple[str, Answer]] = []
    for start in range(0, len(own), size):
        samples = sample(model, [tokenizer.eos_token_id], prompts[start : start + size], settings)
        for lesson, each in zip(own[start : start + size], samples, strict=True):
            text = opened + written(tokenizer, each.ids)
            answers.append((lesson.paper_id, parse_completion(text, fields).answer))
    answers = gather_object(answers)
    judged = {entry.example.paper.id: entry.example.fields for entry in run.snapshot.entries("train", "validation")}
    outcomes = (
        compare_answer(field, judged[paper][field.name], answer)
        for paper, answer in answers
        for field in fields
        if field.name in judged[paper]
    )
    return {
        "micro_f1": float(measure(totals(outcomes), "micro_f1")),
        "answers": len({json.dumps(answer, sort_keys=True) for _, answer in answers}),
    }

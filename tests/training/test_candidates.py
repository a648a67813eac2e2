import pytest

from support import tiny_model
from tagwright_training.candidates import candidate_folder, collapse
from tagwright_training.run import Run


def scores(*values, answers=5):
    return [{"after": step, "micro_f1": value, "answers": answers} for step, value in enumerate(values)]


@pytest.mark.parametrize(
    ("mode", "values", "chosen"),
    [
        ("sft+rl", (0.5, 0.4, 0.45), "sft"),
        ("sft+rl", (0.5, 0.5, 0.5), "sft"),
        ("sft+rl", (0.5, 0.6, 0.6, 0.3), "rl/step-1"),
        ("rl", (0.9, 0.1, 0.2), "rl/step-2"),
    ],
)
def test_the_candidate_is_the_first_of_the_best(tmp_path, mode, values, chosen):
    run = Run.create(tmp_path, tiny_model.snapshot(1), tiny_model.recipe("model", mode=mode))
    run.finish("sft", scores(*values)[:1])
    run.finish("rl", scores(*values)[1:])
    assert candidate_folder(run) == tmp_path / chosen


def test_one_low_score_is_noise_and_two_are_a_collapse():
    assert not collapse(scores(0.6, 0.3)) and not collapse(scores(0.6, 0.3, 0.5, 0.3))
    assert "far below the 0.60" in collapse(scores(0.6, 0.4, 0.3))


def test_one_answer_for_all_is_a_collapse_unless_it_was_always_so_or_is_better():
    assert "same answer" in collapse(scores(0.6) + scores(0.55, 0.55, answers=1))
    assert not collapse(scores(0.6, 0.55, 0.55, answers=1))
    assert not collapse(scores(0.6) + scores(0.55, 0.7, answers=1))

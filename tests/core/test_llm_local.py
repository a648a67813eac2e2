"""The engine on real models in this process."""

import json

import pytest

from support.llm_samples import DESIGN, OUTCOMES, PAPER, SCHEME, long_paper
from tagwright_core.engines.llm import Adapter, LlmEngine, LlmSettings
from tagwright_core.errors import EngineError

REASON = "needs the [train] extra"
torch = pytest.importorskip("torch", reason=REASON)
peft = pytest.importorskip("peft", reason=REASON)
transformers = pytest.importorskip("transformers", reason=REASON)

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTION = [{"role": "user", "content": "What is the capital of France?"}]


def engine_on(model, adapter=None, **settings):
    return LlmEngine(LlmSettings(backend="transformers", model=str(model), **settings), adapter=adapter)


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    before = torch.get_num_threads()
    torch.set_num_threads(1)  # more threads fight with parallel test workers
    yield
    torch.set_num_threads(before)


@pytest.fixture(scope="module")
def smol():
    engine = engine_on(MODEL, max_tokens=8, context_size=512)
    yield engine
    engine.release()


@pytest.fixture(scope="module")
def tiny(tmp_path_factory):
    """A random model of Qwen3's architecture, with think tags as tokens of their own, and a random adapter."""
    folder = tmp_path_factory.mktemp("tiny")
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    tokenizer.add_tokens(["<think>", "</think>"])
    tokenizer.save_pretrained(folder / "base")
    sizes = {"hidden_size": 16, "intermediate_size": 16, "head_dim": 8, "num_hidden_layers": 1}
    config = transformers.Qwen3Config(
        vocab_size=len(tokenizer) + 30, num_attention_heads=2, num_key_value_heads=2, initializer_range=0.5, **sizes
    )
    torch.manual_seed(0)
    transformers.Qwen3ForCausalLM(config).save_pretrained(folder / "base")
    base = transformers.AutoModelForCausalLM.from_pretrained(folder / "base")
    lora = peft.LoraConfig(r=4, lora_alpha=64, target_modules=["v_proj"], init_lora_weights=False)
    peft.get_peft_model(base, lora).save_pretrained(folder / "adapter")
    return folder


def test_a_real_model_completes(smol):
    assert "Paris" in smol.complete(QUESTION, max_tokens=10, temperature=0)


def test_a_real_model_is_held_to_the_scheme_on_a_paper_cut_to_fit(smol):
    [coding] = smol.code([long_paper()], SCHEME, [DESIGN, OUTCOMES])
    design = coding.fields["design"]
    assert DESIGN.label(design.answer[0]) and coding.dropped_labels == 0
    assert sum(each.score for each in design.scores) == pytest.approx(1, abs=0.01)
    assert 0 < design.scores[1].score < design.scores[0].score < 1 and "confidence" not in design.remark.lower()
    assert design.evidence and "most relevant" in coding.shortened


def test_greedy_output_with_an_adapter_is_that_of_transformers_itself(tiny):
    tokenizer = transformers.AutoTokenizer.from_pretrained(tiny / "base")
    base = transformers.AutoModelForCausalLM.from_pretrained(tiny / "base")
    inputs = tokenizer.apply_chat_template(QUESTION, add_generation_prompt=True, return_tensors="pt")
    output = peft.PeftModel.from_pretrained(base, tiny / "adapter").generate(**inputs, max_new_tokens=8)
    expected = tokenizer.decode(output[0, -8:])
    engine = engine_on(tiny / "base", Adapter("v1", tiny / "adapter"), max_tokens=8, temperature=0)
    engine.complete([{"role": "user", "content": "What is left in the cache?"}])
    assert engine.complete(QUESTION) == expected != engine_on(tiny / "base").complete(QUESTION, 8, temperature=0)


def test_even_a_random_model_gives_valid_answers_and_the_same_after_a_release(tiny):
    engine = engine_on(tiny / "base", max_tokens=4)
    [first] = engine.code([PAPER], SCHEME, [DESIGN, OUTCOMES])
    assert DESIGN.label(first.fields["design"].answer[0]) and first.dropped_labels == 0
    engine.release()
    assert list(engine.code([PAPER], SCHEME, [DESIGN, OUTCOMES])) == [first]


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"base_model_name_or_path": "Qwen/Qwen3-8B"}, "trained on"), ({"target_modules": ["q_proj"]}, "does not fit")],
)
def test_an_adapter_for_another_model_is_refused(tiny, tmp_path, change, cause):
    config = json.loads((tiny / "adapter" / "adapter_config.json").read_text())
    (tmp_path / "adapter_config.json").write_text(json.dumps(config | change))
    (tmp_path / "adapter_model.safetensors").write_bytes((tiny / "adapter" / "adapter_model.safetensors").read_bytes())
    with pytest.raises(EngineError, match=cause):
        engine_on(tiny / "base", Adapter("v1", tmp_path)).check()


def test_a_missing_model_or_adapter_is_one_line(tiny, tmp_path):
    for engine in (engine_on(tmp_path), engine_on(tiny / "base", Adapter("v1", tmp_path))):
        with pytest.raises(EngineError, match=r"^[^\n]*(cannot be loaded|has no adapter_model)[^\n]*$"):
            engine.check()

"""A model in this process, on transformers, with llguidance holding the answer to its schema."""

import gc
import inspect
import json
import re
import threading
import warnings
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any

from tagwright_core.engines.llm.backend import PromptTooLongError, Reply, ReplyError, Request, Token, answer_room
from tagwright_core.engines.llm.prompt import Message
from tagwright_core.engines.llm.settings import Adapter, LlmSettings
from tagwright_core.errors import EngineError, MissingExtraError

try:
    import llguidance
    import llguidance.hf
    import peft
    import torch
    import transformers
except ImportError as error:
    raise MissingExtraError("Running a language model in process", "train") from error

_END_OF_REASONING = re.compile("</think|<answer")
_RIVALS = 20
_PREFILL_CHUNK = 1024  # tokens; bounds the memory that attention takes
# The spacing of gold answers, so that a trained model meets the tokens it knows and none can loop on blanks.
_JSON_STYLE = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}


class LocalBackend:
    concurrency = 1
    free = True

    def __init__(self, settings: LlmSettings, adapter: Adapter | None) -> None:
        self.context_size = settings.context_size or 4096
        self._settings = settings
        self._adapter = adapter
        self._lock = threading.RLock()
        self._model: Any = None
        self._cache: Any = None
        self._cached: list[int] = []

    def connect(self) -> None:
        with self._lock:
            if self._model is not None:
                return
            name = self._settings.model
            device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
            # bfloat16 is several times slower than float32 on most CPUs.
            dtype = torch.float32 if device.type == "cpu" else "auto"
            if self._adapter:
                _check_adapter(self._adapter, name)
            try:
                self._tokenizer = transformers.AutoTokenizer.from_pretrained(name)
                self._prompt([{"role": "system", "content": "."}, {"role": "user", "content": "."}])
                model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=dtype, use_safetensors=True)
                model.to(device)
                self._vocabulary = llguidance.hf.from_tokenizer(self._tokenizer)
            except Exception as error:  # the hub, torch, safetensors and jinja share no base class
                raise EngineError(
                    f"The model '{name}' cannot be loaded ({_first_line(error)}): "
                    "check the network and the free memory, or correct model under [llm]."
                ) from error
            # transformers renamed the argument, and the [gpu] extra may install a release from before that.
            self._cache_name = "cache" if "cache" in inspect.signature(model.forward).parameters else "past_key_values"
            stops = model.generation_config.eos_token_id
            self._stops = {self._tokenizer.eos_token_id, *(stops if isinstance(stops, list) else [stops])}
            sizes = (self._settings.context_size, getattr(model.config, "max_position_embeddings", None))
            self.context_size = min(filter(None, sizes), default=self.context_size)
            self._model = (_with_adapter(model, self._adapter) if self._adapter else model).eval()

    def check(self) -> None:
        """A model that has loaded answers."""

    def release(self) -> None:
        with self._lock:
            self._model, self._cache, self._cached = None, None, []
            gc.collect()
            if torch.cuda.is_available():
                torch.cuda.empty_cache()

    def count(self, messages: Sequence[Message]) -> int:
        with self._lock:
            return len(self._encode(self._prompt(messages)))

    def generate(self, request: Request) -> Reply:
        with self._lock, torch.inference_mode():
            if self._model is None:
                raise EngineError("The llm engine was released while it was working.")
            random = torch.Generator()
            random.manual_seed(random.seed() if request.seed is None else request.seed)
            try:
                return self._generate(request, random)
            except (RuntimeError, MemoryError) as error:
                self._cache, self._cached = None, []
                raise ReplyError(
                    f"The model failed ({_first_line(error)}): if memory ran out, lower context_size under [llm]."
                ) from None

    def _generate(self, request: Request, random: Any) -> Reply:
        prompt = self._prompt(request.messages)
        if len(ids := self._encode(prompt)) + request.max_tokens > self.context_size:
            raise PromptTooLongError(self.context_size)
        opened = "<think>\n" if prompt.endswith("<think>\n") else ""  # some templates open the block themselves
        if request.schema is None:
            text, cut_off = self._free_text(ids, request, random)
            return Reply(opened + text, cut_off)
        prompt = prompt.removesuffix(opened) + "<think>\n"
        reasoning = "" if request.answer_only else self._free_text(self._encode(prompt), request, random)[0]
        reasoning = _END_OF_REASONING.split(reasoning)[0].replace("<think>", "").strip() + "\n</think>\n\n"
        start = self._encode(prompt + reasoning)
        limit = min(self.context_size, len(ids) + request.max_tokens + answer_room(self.context_size))
        tokens, cut_off = self._answer(start, limit - len(start), request, random)
        answer = b"".join(token.text for token in tokens).decode(errors="replace")
        return Reply(f"<think>\n{reasoning}{answer}", cut_off, tokens if request.logprobs else ())

    def _free_text(self, ids: list[int], request: Request, random: Any) -> tuple[str, bool]:
        written: list[int] = []
        while len(written) < request.max_tokens:
            token = self._sample(self._logits(ids + written), request.temperature, random)
            if token in self._stops:
                break
            written.append(token)
            if request.schema and _END_OF_REASONING.search(self._tokenizer.decode(written[-8:])):
                break
        return self._tokenizer.decode(written), len(written) == request.max_tokens

    def _answer(self, ids: list[int], room: int, request: Request, random: Any) -> tuple[tuple[Token, ...], bool]:
        schema = json.dumps({**(request.schema or {}), "x-guidance": _JSON_STYLE})
        grammar = f'start: "<answer>" answer "</answer>"\nanswer: %json {schema}'
        matcher = llguidance.LLMatcher(self._vocabulary, grammar, log_level=0)
        spell = self._vocabulary.decode_bytes
        tokens: list[Token] = []
        while len(tokens) < room and not matcher.is_accepting():
            allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8)
            if matcher.is_error():
                raise ReplyError(f"The answer cannot be held to the scheme: {matcher.get_error().splitlines()[0]}")
            logits = self._logits(ids)
            logits = logits.masked_fill(allowed[: len(logits)] == 0, -torch.inf)
            token = self._sample(logits, request.temperature, random)
            matcher.consume_token(token)
            ids = [*ids, token]
            chances = logits.softmax(-1)
            rivals = [*chances.topk(min(_RIVALS, len(chances))).indices.tolist(), token]
            tokens.append(Token(spell([token]), {spell([each]): float(chances[each]) for each in rivals}))
        return tuple(tokens), not matcher.is_accepting()

    def _logits(self, ids: list[int]) -> Any:
        """For the token after `ids`. What they share with the last call, such as the scheme, is not run again."""
        pairs = enumerate(zip(ids[:-1], self._cached, strict=False))
        shared = next((at for at, (new, old) in pairs if new != old), min(len(ids) - 1, len(self._cached)))
        if extra := len(self._cached) - shared:
            # Sliding-window and recurrent layers cannot be wound back.
            if shared and all(type(layer) is transformers.DynamicLayer for layer in self._cache.layers):
                self._cache.crop(-extra)
            else:
                self._cache, shared = None, 0
        for start in range(shared, len(ids), _PREFILL_CHUNK):
            chunk = torch.tensor([ids[start : start + _PREFILL_CHUNK]], device=self._model.device)
            output = self._model(input_ids=chunk, use_cache=True, logits_to_keep=1, **{self._cache_name: self._cache})
            self._cache = output[self._cache_name]
        self._cached = ids
        return output.logits[0, -1, : self._vocabulary.vocab_size].float().cpu()

    def _sample(self, logits: Any, temperature: float, random: Any) -> int:
        if temperature == 0:
            return int(logits.argmax())
        best = (logits / temperature).topk(min(self._settings.top_k or len(logits), len(logits)))
        chances = best.values.softmax(-1)
        beyond = (chances.cumsum(-1) - chances >= self._settings.top_p) | (chances < self._settings.min_p * chances[0])
        return int(best.indices[torch.multinomial(chances.masked_fill(beyond, 0), 1, generator=random)])

    def _prompt(self, messages: Sequence[Message]) -> str:
        return str(self._tokenizer.apply_chat_template(list(messages), tokenize=False, add_generation_prompt=True))

    def _encode(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text, add_special_tokens=False, verbose=False))


def _check_adapter(adapter: Adapter, model: str) -> None:
    if adapter.path is None or not (Path(adapter.path) / "adapter_model.safetensors").is_file():
        raise EngineError(
            f"The adapter '{adapter.name}' has no adapter_model.safetensors on this machine: roll it back."
        )
    try:
        base = json.loads((Path(adapter.path) / "adapter_config.json").read_bytes()).get("base_model_name_or_path")
    except (OSError, ValueError, AttributeError) as error:
        raise EngineError(f"The adapter '{adapter.name}' is damaged ({_first_line(error)}): roll it back.") from error
    if base and _short_name(base) != _short_name(model):
        raise EngineError(
            f"The adapter '{adapter.name}' was trained on '{base}', not '{model}': use that model or retrain."
        )


def _short_name(model: str) -> str:
    """The same for a hub name and for a folder that holds a copy."""
    return PurePosixPath(model.replace("\\", "/")).name.casefold()


def _with_adapter(model: Any, adapter: Adapter) -> Any:
    try:
        with warnings.catch_warnings():
            # peft only warns of weights that it could not find, and the base model would answer.
            warnings.filterwarnings("error", message=".*missing adapter keys")
            return peft.PeftModel.from_pretrained(model, str(adapter.path))
    except Exception as error:
        raise EngineError(
            f"The adapter '{adapter.name}' does not fit the model ({_first_line(error)}): retrain."
        ) from error


def _first_line(error: BaseException) -> str:
    return (str(error).strip().splitlines() or [type(error).__name__])[0][:200]

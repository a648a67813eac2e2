"""One module for each API that a model server may speak. Each is imported late, as the clients are large."""

from typing import TYPE_CHECKING

from tagwright_core.engines.llm.settings import Adapter, LlmSettings
from tagwright_core.engines.llm.spending import Meter

if TYPE_CHECKING:
    from tagwright_core.engines.llm.server import ServerBackend


def server_backend(settings: LlmSettings, key: str | None, adapter: Adapter | None, meter: Meter) -> "ServerBackend":
    """The backend for this server. Settings that name no provider may point at Ollama, so the server is asked."""
    if settings.served_by == "anthropic":
        from tagwright_core.engines.llm.apis.anthropic import AnthropicBackend

        return AnthropicBackend(settings, key, adapter, meter)
    from tagwright_core.engines.llm.apis.ollama import OllamaBackend, is_ollama
    from tagwright_core.engines.llm.apis.openai import OpenAiBackend
    from tagwright_core.engines.llm.apis.vllm import VllmBackend

    if settings.backend == "vllm":
        return VllmBackend(settings, key, adapter, meter)
    if settings.served_by == "ollama" or (settings.served_by is None and is_ollama(settings, key)):
        return OllamaBackend(settings, key, adapter, meter)
    return OpenAiBackend(settings, key, adapter, meter)

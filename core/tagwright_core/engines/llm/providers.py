"""The services and programs that can run a language model, and how each is addressed."""

import ipaddress
import re
from dataclasses import dataclass
from typing import Literal
from urllib.parse import urlsplit

ProviderName = Literal["ollama", "lmstudio", "llamacpp", "openai", "anthropic", "gemini", "azure", "openrouter"]


@dataclass(frozen=True)
class Provider:
    title: str
    url: str = ""  # its usual address; empty where each user has their own
    hosts: str = ""  # a pattern for the host names of a hosted service
    key_variable: str = ""  # where its own tools look for the key
    key_page: str = ""
    price_list: str = ""  # its name in genai-prices

    @property
    def hosted(self) -> bool:
        return bool(self.hosts)


PROVIDERS: dict[ProviderName, Provider] = {
    "ollama": Provider("Ollama", "http://127.0.0.1:11434"),
    "lmstudio": Provider("LM Studio", "http://127.0.0.1:1234"),
    "llamacpp": Provider("llama.cpp", "http://127.0.0.1:8080"),
    "openai": Provider(
        "OpenAI",
        "https://api.openai.com/v1",
        r"(.+\.)?api\.openai\.com",
        "OPENAI_API_KEY",
        "platform.openai.com/api-keys",
        "openai",
    ),
    "anthropic": Provider(
        "Anthropic",
        "https://api.anthropic.com",
        r"api\.anthropic\.com",
        "ANTHROPIC_API_KEY",
        "platform.claude.com/settings/keys",
        "anthropic",
    ),
    "gemini": Provider(
        "Google Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        r"generativelanguage\.googleapis\.com",
        "GEMINI_API_KEY",
        "aistudio.google.com/apikey",
        "google",
    ),
    "azure": Provider(
        "Azure OpenAI",
        "",
        r".+\.(openai|cognitiveservices|services\.ai)\.azure\.com",
        "AZURE_OPENAI_API_KEY",
        "your resource's Keys and Endpoint page",
        "azure",
    ),
    "openrouter": Provider(
        "OpenRouter",
        "https://openrouter.ai/api/v1",
        r"(.+\.)?openrouter\.ai",
        "OPENROUTER_API_KEY",
        "openrouter.ai/keys",
        "openrouter",
    ),
}
LOCAL = [each for each in PROVIDERS.values() if not each.hosted]


def provider_at(url: str) -> ProviderName | None:
    """The hosted service that this address belongs to."""
    try:
        host = urlsplit(url).hostname or ""
    except ValueError:
        return None
    return next((name for name, each in PROVIDERS.items() if each.hosted and re.fullmatch(each.hosts, host)), None)


def passed_on_to(model: str) -> str:
    """Only a server's own list says for certain that it passes a model on; Ollama also marks such a model's name."""
    return "ollama.com" if model.endswith(("-cloud", ":cloud")) else ""


def on_this_machine(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")

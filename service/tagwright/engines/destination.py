"""Where text goes when it is sent to a language model."""

from urllib.parse import urlsplit

from tagwright_core.engines.llm import LlmSettings
from tagwright_core.engines.llm.providers import on_this_machine

_SENT = "The text of your papers, your scheme and excerpts of checked papers"


def destination(
    settings: LlmSettings, on_host: bool = False, passed_to: str = "", what: str = _SENT
) -> tuple[bool, str]:
    """Whether papers leave this machine, and a sentence or two that say where they go."""
    service = settings.service
    if settings.backend == "transformers":
        return False, "No text leaves this machine: the model runs inside Tagwright."
    if on_host:
        return True, f"Your files, their text and your verdicts go to your GPU host at {settings.url}."
    if passed_to:
        return True, f"{what} leave this machine: Ollama passes this model's requests on to {passed_to}."
    if service and service.hosted:
        return True, f"{what} leave this machine for {service.title} at {_host(settings.url)}, under its terms."
    if not on_this_machine(settings.url):
        unencrypted = "" if settings.url.startswith("https:") else ", unencrypted"
        return True, f"{what} leave this machine for {_host(settings.url)}{unencrypted}."
    if service:
        return False, f"No text leaves this machine: {service.title} runs on it."
    return False, f"Text goes to {settings.url} on this machine, and leaves it only if that is a tunnel or a gateway."


def _host(url: str) -> str:
    return urlsplit(url).netloc

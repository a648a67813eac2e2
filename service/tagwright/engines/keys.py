"""The language model's API key: in the system's keyring, or where there is none in the private file of secrets."""

import os
from contextlib import suppress
from urllib.parse import urlsplit

from tagwright.home import Home
from tagwright_core.errors import EngineError

_KEYRING_SERVICE = "Tagwright"


def key_in_environment() -> str:
    """It overrides the stored key."""
    return os.environ.get("TAGWRIGHT_LLM_KEY", "").strip()


def llm_key(home: Home, url: str) -> str | None:
    """The key for this address. One that was stored for another address is never given out."""
    if key := key_in_environment():
        return key
    if home.secret("llm_key_for") not in (None, "", _origin(url)):
        return None
    if home.secret("llm_key_in") != "keyring":
        return home.secret("llm_key") or None
    import keyring

    with suppress(keyring.errors.KeyringError):
        if stored := keyring.get_password(_KEYRING_SERVICE, _account(home)):
            return stored
    raise EngineError("The system's keyring does not give the API key: unlock it, or run `tagwright llm connect`.")


def save_llm_key(home: Home, url: str, key: str | None) -> str:
    """Replaces the stored key, or with None removes it. Returns where it is now kept, for people to read."""
    import keyring

    in_keyring = False
    with suppress(keyring.errors.KeyringError):
        if key:
            keyring.set_password(_KEYRING_SERVICE, _account(home), key)
            in_keyring = keyring.get_password(_KEYRING_SERVICE, _account(home)) == key  # a disabled one keeps nothing
        elif home.secret("llm_key_in") == "keyring":
            keyring.delete_password(_KEYRING_SERVICE, _account(home))
    home.save_secrets(
        llm_key="" if in_keyring else key or "",
        llm_key_in="keyring" if in_keyring else "",
        llm_key_for=_origin(url) if key else "",
    )
    return "" if not key else "the system's keyring" if in_keyring else f"{home.secrets_file}, which only you can read"


def same_server(one: str, other: str) -> bool:
    return _origin(one) == _origin(other)


def _origin(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.lower()}"


def _account(home: Home) -> str:
    return f"language model of {home.folder.resolve()}"

"""Keeps tests away from the product's default addresses, where a developer's own Zotero or service may listen."""

import socket
from urllib.parse import urlsplit

import httpx2
import pytest

from tagwright.config import Config
from tagwright_connector.settings import ZoteroSettings
from tagwright_core.engines.llm import LlmSettings
from tagwright_core.engines.llm.providers import LOCAL, PROVIDERS

PORTS = {
    urlsplit(ZoteroSettings().endpoint).port,
    urlsplit(LlmSettings().url).port,
    *(urlsplit(provider.url).port for provider in LOCAL),
    Config().service.port,
    Config().host.port,
}
HOSTS = {
    urlsplit(ZoteroSettings(api="web").endpoint).hostname,
    *(urlsplit(provider.url).hostname for provider in PROVIDERS.values() if provider.hosted and provider.url),
}


def forbid(monkeypatch):
    """Fails before any connection is made. Returns the attempts, since a thread's failure reaches nobody."""
    attempts = []

    def guard(owner, name, address_of):
        original = getattr(owner, name)

        def guarded(self, target, *arguments, **options):
            address = address_of(target)
            if isinstance(address, tuple) and (address[0] in HOSTS or address[1] in PORTS):
                attempts.append(address[:2])
                pytest.fail(f"{address[0]}:{address[1]} is a default address; give the test's own server's URL.")
            return original(self, target, *arguments, **options)

        monkeypatch.setattr(owner, name, guarded)

    # Requests are stopped too, because one that goes through a proxy opens no socket to its own host.
    guard(httpx2.HTTPTransport, "handle_request", lambda request: (request.url.host, request.url.port))
    for name in ("connect", "connect_ex", "bind"):
        guard(socket.socket, name, lambda address: address)
    return attempts

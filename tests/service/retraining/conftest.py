"""A laptop with a scripted host."""

import socket

import pytest

from support import tiny_model
from support.animals import AnimalLab
from support.scripted_host import SETTINGS, ScriptedHost
from tagwright.engines.link import HostLink


@pytest.fixture
def nowhere():
    """A port of our own on which nothing listens."""
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{unused.getsockname()[1]}"


@pytest.fixture
def laptop(stand_in, home, request):
    lab = AnimalLab(stand_in, home, getattr(request, "param", tiny_model.SCHEME))
    yield lab
    lab.close()


@pytest.fixture
def host(monkeypatch):
    host = ScriptedHost()
    monkeypatch.setattr(HostLink, "trainer", lambda self: host)
    return host


@pytest.fixture
def lab(laptop, host, nowhere):
    laptop.configure(SETTINGS.format(url=nowhere))
    return laptop


@pytest.fixture
def ready(lab):
    lab.checked_papers(3)
    lab.checked_papers(6, held_out=True)
    return lab

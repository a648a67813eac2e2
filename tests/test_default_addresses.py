import socket

import httpx2
import pytest

from support import default_addresses


def test_a_forbidden_address_is_never_connected_to(monkeypatch, default_addresses_tried):
    with socket.create_server(("127.0.0.1", 0)) as own:
        address = own.getsockname()
        monkeypatch.setattr(default_addresses, "PORTS", {*default_addresses.PORTS, address[1]})
        with pytest.raises(pytest.fail.Exception):
            httpx2.get(f"http://127.0.0.1:{address[1]}", trust_env=False)
        with socket.socket() as client, pytest.raises(pytest.fail.Exception):
            client.connect(address)
        own.setblocking(False)
        with pytest.raises(BlockingIOError):
            own.accept()
    assert default_addresses_tried == [address, address]
    default_addresses_tried.clear()

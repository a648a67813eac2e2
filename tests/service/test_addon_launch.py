"""The command by which the add-on starts the service, run as the add-on runs it."""

import json
import subprocess
import sys

import httpx2

from support.commands import tagwright
from tagwright.home import Home
from tagwright.web import server
from tagwright.web.addon.package import VERSION, offer_pairing


def test_the_service_names_its_address_renews_the_offer_and_ends_with_its_input(home):
    offer_pairing(Home(home), 1)
    offer = json.loads((home / "pairing.json").read_bytes())
    (home / "pairing.json").write_text(json.dumps(offer | {"python": "/moved/python", "search_path": "/opt/tools"}))
    command = [offer["python"], "-P", "-X", "utf8", "-m", "tagwright", "serve-for-zotero", "0"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as service:
        address = service.stdout.readline().strip()
        headers = {"Authorization": f"Bearer {offer['token']}"}
        reply = httpx2.get(f"{address}/api/v1/addon/overview", headers=headers, trust_env=False, timeout=60)
        assert reply.json()["addon_version"] == VERSION != "0.1.0"
        renewed = json.loads((home / "pairing.json").read_bytes())
        assert renewed == offer | {"url": address, "python": sys.executable, "search_path": "/opt/tools"}
        assert (home / "tagwright.xpi").exists()
        assert tagwright("serve-for-zotero", "0").stdout == f"{address}\n"  # a second one leaves it running
        assert service.poll() is None
        service.stdin.close()
        assert service.wait(60) == 0
    assert not server.is_running(Home(home))

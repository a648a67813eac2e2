"""The add-on in a real Zotero starting the service as a program of its own, and keeping in step with it."""

import json
import socket
import sys
import zipfile

import pytest

from support.addon import ADDON_ID
from support.waiting import wait_for
from tagwright.sources.zotero import pairing_file
from tagwright.web import server
from tagwright.web.addon.package import VERSION, offer_pairing, write_xpi


@pytest.fixture
def paper(rig):
    """A paper in view, with an add-on that was paired before add-ons could start the service, which is down."""
    key = rig.coded_paper()
    rig.serve(passes=False)
    rig.open(key)
    rig.stop_serving()
    rig.run("Zotero.Notifier.trigger('modify', 'item-tag', [])")
    wait_for(lambda: "not answering" in rig.pane_text())
    yield key
    rig.set_pref("program", "")
    rig.set_pref("startWithZotero", "yes")
    rig.restart_addon()
    wait_for(lambda: not server.is_running(rig.home))


def test_the_service_starts_with_consent_and_from_then_on_with_zotero(rig, paper):
    rig.answer_dialogs("accept")
    rig.click("Start Tagwright")
    assert wait_for(lambda: server.address(rig.home), 180) == f"http://127.0.0.1:{rig.port}"
    assert sys.executable in rig.dialogs()[0]
    rig.zotero.restart(meanwhile=lambda: wait_for(lambda: not server.is_running(rig.home)))
    rig.await_words(paper, "Because of RCT")
    assert server.address(rig.home)
    rig.set_pref("startWithZotero", "no")
    rig.restart_addon()
    rig.await_words(paper, "not answering")
    wait_for(lambda: not server.is_running(rig.home))
    rig.run("""Zotero.launchURL = (url) => (Zotero.launched = url);
        document.getElementById("tagwright-dashboard").doCommand();""")
    assert wait_for(lambda: rig.run("return Zotero.launched"), 180).startswith(server.address(rig.home))


def test_no_program_runs_unless_it_was_allowed_and_failures_are_explained(rig, paper, tmp_path):
    def restart_with(allowed, **changes):
        offer_pairing(rig.home, rig.port)
        offer = json.loads(pairing_file(rig.home).read_bytes()) | changes
        pairing_file(rig.home).write_text(json.dumps(offer))
        program = {"python": allowed, "home": offer["home"]}
        rig.set_pref("program", json.dumps(program, separators=(",", ":")))
        rig.restart_addon()

    gone = str(tmp_path / "gone" / "python")
    restart_with(gone)
    rig.await_words(paper, "only with your consent")
    restart_with(gone, python=gone)
    rig.await_words(paper, f"no longer at {gone}")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        rig.set_pref("url", f"http://127.0.0.1:{taken.getsockname()[1]}")
        restart_with(sys.executable)
        rig.await_words(paper, "is taken")
    assert not server.is_running(rig.home)


def test_an_older_addon_says_so_and_updates_from_the_state_folder(rig, tmp_path):
    key = rig.coded_paper()
    rig.serve(passes=False)
    present = write_xpi(rig.home.folder)
    for version, words in (("99.0", "uv tool upgrade"), ("0.0.9", "older than the one that comes with Tagwright")):
        with zipfile.ZipFile(present) as old, zipfile.ZipFile(other := tmp_path / f"{version}.xpi", "w") as new:
            for name in old.namelist():
                new.writestr(name, old.read(name).replace(f'"{VERSION}"'.encode(), f'"{version}"'.encode()))
        rig.install(other)
        rig.await_words(key, words)
    rig.answer_dialogs("accept")
    rig.click("Update Add-on…")
    wait_for(lambda: rig.run(f"return (await AddonManager.getAddonByID('{ADDON_ID}')).version") == VERSION)
    rig.await_words(key, "Because of RCT")
    assert "older" not in rig.pane_text()


def test_a_new_addon_asks_to_be_paired(rig):
    rig.serve(passes=False)
    rig.run(f"""Services.env.set("TAGWRIGHT_HOME", {json.dumps(str(rig.home.folder))});
        await (await AddonManager.getAddonByID("{ADDON_ID}")).uninstall();""")
    wait_for(lambda: rig.run("return !Zotero.Prefs.get('extensions.tagwright.token', true)"))
    rig.answer_dialogs("accept")
    rig.install(write_xpi(rig.home.folder))
    wait_for(lambda: rig.workspace.client(rig.review).addon_absence() == "")
    assert sys.executable in rig.dialogs()[0]

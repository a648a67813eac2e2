"""The add-on in a real Zotero, paired with a real service whose engine is scripted."""

import json
import threading
import time

from waitress.server import create_server
from waitress.wasyncore import close_all

from support.lab import Lab
from support.waiting import wait_for
from tagwright.config import ServiceSettings
from tagwright.sources.zotero import pairing_file
from tagwright.web.addon.package import offer_pairing
from tagwright.web.api.app import create_app
from tagwright.web.scheduler import Service

ADDON_ID = "addon@tagwright.invalid"
# In scope of every script that `Rig.run` runs.
PRELUDE = """
const window = Zotero.getMainWindow(), { document, ZoteroPane, Zotero_Tabs } = window;
const inView = (selector) => [...document.querySelectorAll(selector)]
  .find((root) => root.closest("item-details").tabID === Zotero_Tabs.selectedID);
const pane = () => inView(".tagwright:not(.tw-screening)"), screening = () => inView(".tw-screening");
const { AddonManager } = ChromeUtils.importESModule("resource://gre/modules/AddonManager.sys.mjs");
const menu = (id) => {
  document.getElementById(id).dispatchEvent(new window.Event("popupshowing"));
  return [...document.querySelectorAll(`#tagwright-${id} menuitem`)];
};
"""
# Drags the mouse over WORDS, on the first page of the open PDF that has them.
SELECT = """
const reader = Zotero.Reader.getByTabID(Zotero_Tabs.selectedID), view = reader?._internalReader?._primaryView;
const wanted = WORDS.replaceAll(" ", "");
for (const [index, page] of Object.entries(view?._pdfPages ?? {})) {
  const letters = [...page.chars].flatMap((each) => [...each.c].map(() => each));
  const at = [...page.chars].map((each) => each.c).join("").indexOf(wanted);
  if (at < 0) continue;
  const [first, last] = [letters[at].rect, letters[at + wanted.length - 1].rect];
  await reader.navigate({ position: { pageIndex: Number(index), rects: [[...first]] } });
  await Zotero.Promise.delay(1000);
  const [from, to] = [first, last].map((rect) => view.getClientRect(rect, Number(index)));
  const mouse = async (type, x, rect) => {
    const { windowUtils } = Components.utils.unwaiveXrays(view._iframeWindow);
    windowUtils.sendMouseEvent(type, x, (rect[1] + rect[3]) / 2, 0, 1, 0);
    await Zotero.Promise.delay(200);
  };
  await mouse("mousedown", from[0] + 1, from);
  await mouse("mousemove", to[2] - 1, to);
  await mouse("mouseup", to[2] - 1, to);
  return [...reader._iframeWindow.document.querySelectorAll(".tagwright-use")].map((button) => button.textContent);
}"""


class Rig(Lab):
    """The service has no key for Zotero's API, so every write has to go through the add-on."""

    def __init__(self, zotero, folder, **settings):
        super().__init__(zotero, folder, **settings)
        self.home.save_secret("zotero_key", "")
        # No polling: whatever the service learns, the add-on has told it.
        self.config = self.config.model_copy(update={"service": ServiceSettings(poll_seconds=3600, quiet_seconds=0)})
        self.restart()
        self.requests = []
        self.port = 0
        offer_pairing(self.home, self.port)
        self.set_pref("token", self.home.token())
        self.set_pref("program", "")
        self.set_pref("pairingFile", str(pairing_file(self.home)))

    def serve(self, passes=True):
        self.service = Service(self.workspace)
        app = create_app(self.service, self.home.token())

        def logged(environment, respond):
            self.requests.append(environment["PATH_INFO"].removeprefix("/api/v1"))
            return app(environment, respond)

        self._server = create_server(logged, map=(sockets := {}), host="127.0.0.1", port=self.port, threads=8)
        self._close_sockets = lambda: close_all(sockets)
        self._thread = threading.Thread(target=self._server.run, daemon=True)
        self._thread.start()
        self._passes = passes
        if passes:
            self.service.start()
        if not self.port:
            self.port = int(self._server.effective_port)
            offer_pairing(self.home, self.port)
            self.set_pref("url", f"http://127.0.0.1:{self.port}")
            self.restart_addon()

    def stop_serving(self):
        if server := vars(self).pop("_server", None):
            server.task_dispatcher.shutdown()
            server.trigger.pull_trigger(self._close_sockets)
            self._thread.join(30)
            if self._passes:
                self.service.stop()

    def run(self, javascript):
        return self.zotero.run(PRELUDE + javascript)

    def set_pref(self, name, value):
        self.zotero.run(f"Zotero.Prefs.set('extensions.tagwright.{name}', {json.dumps(value)}, true)")

    def switch_addon(self, on):
        self.run(f"await (await AddonManager.getAddonByID('{ADDON_ID}')).{'enable' if on else 'disable'}()")
        wait_for(lambda: self.run("return Boolean(Zotero.Tagwright)") == on)

    def restart_addon(self):
        self.switch_addon(False)
        self.switch_addon(True)

    def install(self, xpi):
        file = f"Zotero.File.pathToFile({json.dumps(str(xpi))})"
        self.run(f"await (await AddonManager.getInstallForFile({file})).install()")

    def pane_text(self):
        return self.run("return pane()?.textContent ?? ''")

    def await_words(self, key, words):
        """Selects the paper, and waits for the pane to say this. It may have to wait for a service to start."""
        selected = f"return ZoteroPane.getSelectedItems()[0]?.key === '{key}'"
        wait_for(lambda: (self.run(selected) or self.zotero.select(key)) and words in self.pane_text(), 180)

    def open(self, key):
        """Selects the paper, and presses the shortcut that puts the keyboard in the pane."""
        # Zotero redraws the list for each column that is added, and then restores the selection that it had.
        self.run("await Zotero.DB.executeTransaction(async () => {})")
        self.await_words(key, "settled")
        self.run("document.getElementById('tagwright-key').doCommand()")
        wait_for(self.pane_has_keyboard)

    def pane_has_keyboard(self):
        return self.run("return document.activeElement === pane()")

    def press(self, *keys):
        time.sleep(0.5)  # keys that come as a paper appears decide nothing
        self.run(
            f"""for (const key of {json.dumps(keys)}) document.activeElement.dispatchEvent(
                  new window.KeyboardEvent("keydown", {{ key, bubbles: true, cancelable: true }}));"""
        )

    def type(self, text):
        """Replaces what is in the pane's box and presses Enter. Returns what was there."""
        wait_for(lambda: self.run("return document.activeElement.matches('.tw-picker > *')"))
        before = self.run(
            f"""const box = document.activeElement, before = box.value;
            box.value = {json.dumps(text)};
            box.dispatchEvent(new window.Event("input"));
            return before;"""
        )
        self.press("Enter")
        return before

    def use_selection(self, words, button):
        """Selects the words in the reader, and presses a button of its popup."""
        offered = wait_for(lambda: self.run(f"const WORDS = {json.dumps(words)};{SELECT}"))
        self.run(
            f"""Zotero.Reader.getByTabID(Zotero_Tabs.selectedID)._iframeWindow.document
              .querySelectorAll(".tagwright-use")[{offered.index(button)}].click()"""
        )

    def click(self, label, root="pane()"):
        """With a timeout, since a dialog would keep the script from returning."""
        find = f"[...{root}.querySelectorAll('button')].find((each) => each.textContent === {json.dumps(label)})"
        wait_for(lambda: self.run(f"const button = {find}; return button && window.setTimeout(() => button.click())"))

    def answer_dialogs(self, *buttons):
        """Presses these buttons in the next dialogs, whose words `dialogs()` then gives."""
        self.run(
            f"""const buttons = {json.dumps(buttons)};
            Zotero.testDialogs = [];
            Services.obs.addObserver(function answer(dialog, topic) {{
              const button = buttons.shift();
              if (!buttons.length) Services.obs.removeObserver(answer, topic);
              Zotero.testDialogs.push(dialog.args.text);
              dialog.setTimeout(() => dialog.document.querySelector("dialog").getButton(button).click());
            }}, "common-dialog-loaded");"""
        )

    def dialogs(self):
        return self.run("return Zotero.testDialogs")

    def choose(self, menu, label):
        self.run(
            f"""const item = menu({json.dumps(menu)}).find((each) => each.label === {json.dumps(label)});
            if (item.disabled) throw new Error("The menu item is disabled");
            window.setTimeout(() => item.doCommand());"""
        )

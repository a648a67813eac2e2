// Pairing needs no open door on either side: the add-on takes the service's offer from its file when the user agrees.

import type { Desk } from "./desk";
import { agrees, askFile, attempt } from "./dialogs";
import { readOffer, usualFile } from "./offer";
import { pref, setPref } from "./prefs";
import { allow } from "./starter";
import { text } from "./strings";

const LOCAL_API = "httpServer.localAPI.enabled";

export function pair(desk: Desk, window: Window, chooseFile = false): Promise<void> {
  return attempt(window, async () => {
    const usual = usualFile();
    const found = !chooseFile && (await IOUtils.exists(usual));
    if (!found && !chooseFile && !agrees(window, text("pairing-file-missing"), text("pairing-file-choose"))) return;
    const path = found ? usual : await askFile(window, text("pairing-file-title"), "pairing.json", "pairing.json");
    if (!path) return;
    const { url, token, program } = await readOffer(path);
    const question = [
      text("pairing-question", { url, path }),
      program && text("pairing-program", { ...program }),
      !Zotero.Prefs.get(LOCAL_API) && text("pairing-api"),
    ];
    if (!agrees(window, question.filter(Boolean).join("\n\n"), text("pairing-allow"))) return;
    setPref("url", url);
    setPref("token", token);
    setPref("pairingFile", path);
    allow(program);
    Zotero.Prefs.set(LOCAL_API, true);
    await desk.directory.refresh();
    if (desk.directory.link === "down") await desk.starter.startUnasked();
  });
}

/** Whoever has just installed the add-on wants it paired, and should not have to find the button. */
export async function pairNewcomer(desk: Desk): Promise<void> {
  if (pref("token") || !(await IOUtils.exists(usualFile()))) return;
  await pair(desk, Services.wm.getMostRecentWindow("") as unknown as Window);
}

export async function unpair(desk: Desk): Promise<void> {
  setPref("token", "");
  allow(undefined);
  await desk.starter.stop();
  await desk.directory.refresh();
}

// Pairing needs no open door on either side: the service leaves its address and token in a file that only the user
// can read, and the add-on takes them from there when the user agrees.

import type { Desk } from "./desk";
import { agrees, askFile, attempt } from "./dialogs";
import { setPref } from "./prefs";
import { isLoopback } from "./service";
import { text } from "./strings";

const LOCAL_API = "httpServer.localAPI.enabled";

export function parseOffer(offer: unknown): { url: string; token: string } {
  const { url, token } = (offer ?? {}) as Record<string, unknown>;
  if (typeof url === "string" && isLoopback(url) && typeof token === "string" && /^[!-~]+$/.test(token)) {
    return { url, token };
  }
  throw new Error(text("pairing-file-bad"));
}

export function pair(desk: Desk, window: Window, chooseFile = false): Promise<void> {
  return attempt(window, async () => {
    const usual = usualFile();
    const found = !chooseFile && (await IOUtils.exists(usual));
    if (!found && !chooseFile && !agrees(window, text("pairing-file-missing"), text("pairing-file-choose"))) return;
    const path = found ? usual : await askFile(window, text("pairing-file-title"), "pairing.json");
    if (!path) return;
    const { url, token } = parseOffer(await IOUtils.readJSON(path).catch(() => null));
    const question = [text("pairing-question", { url, path }), !Zotero.Prefs.get(LOCAL_API) && text("pairing-api")];
    if (!agrees(window, question.filter(Boolean).join("\n\n"), text("pairing-allow"))) return;
    setPref("url", url);
    setPref("token", token);
    Zotero.Prefs.set(LOCAL_API, true);
    await desk.directory.refresh();
  });
}

export async function unpair(desk: Desk): Promise<void> {
  setPref("token", "");
  await desk.directory.refresh();
}

/** Where the service keeps its state, by the same rules. */
function usualFile(): string {
  const variable = (name: string) => (PathUtils.isAbsolute(Services.env.get(name)) ? Services.env.get(name) : "");
  const home = Services.dirsvc.get("Home", Ci.nsIFile).path;
  let data = variable("XDG_DATA_HOME") || PathUtils.join(home, ".local", "share");
  if (Zotero.isMac) data = variable("XDG_DATA_HOME") || PathUtils.join(home, "Library", "Application Support");
  if (Zotero.isWin) data = variable("LOCALAPPDATA") || PathUtils.join(home, "AppData", "Local");
  return PathUtils.join(variable("TAGWRIGHT_HOME") || PathUtils.join(data, "tagwright"), "pairing.json");
}

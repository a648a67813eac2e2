// The service leaves its address, its token and its program in a file that only the user can read or change.

import { pref } from "./prefs";
import { isLoopback } from "./service";
import { text } from "./strings";

export interface Program {
  python: string;
  home: string;
}

export interface Offer {
  url: string;
  token: string;
  /** Older services name none. */
  program?: Program;
}

const isPath = (path: unknown): path is string => typeof path === "string" && PathUtils.isAbsolute(path);

export async function readOffer(path: string): Promise<Offer> {
  return parseOffer(await IOUtils.readJSON(path).catch(() => null));
}

export function parseOffer(offer: unknown): Offer {
  const { url, token, python, home } = (offer ?? {}) as Record<string, unknown>;
  if (typeof url !== "string" || !isLoopback(url) || typeof token !== "string" || !/^[!-~]+$/.test(token)) {
    throw new Error(text("pairing-file-bad"));
  }
  return { url, token, ...(isPath(python) && isPath(home) && { program: { python, home } }) };
}

/** The program of the Tagwright that the add-on is paired with, as its file names it now. */
export async function offeredProgram(): Promise<Program> {
  const offer = await readOffer(pref("pairingFile") || usualFile()).catch(() => undefined);
  if (!offer?.program) throw new Error(text("program-unknown"));
  if (offer.token !== pref("token")) throw new Error(text("token-refused"));
  return offer.program;
}

/** Where the service keeps its state, by the same rules. */
export function usualFile(): string {
  const variable = (name: string) => (PathUtils.isAbsolute(Services.env.get(name)) ? Services.env.get(name) : "");
  const home = Services.dirsvc.get("Home", Ci.nsIFile).path;
  let data = variable("XDG_DATA_HOME") || PathUtils.join(home, ".local", "share");
  if (Zotero.isMac) data = variable("XDG_DATA_HOME") || PathUtils.join(home, "Library", "Application Support");
  if (Zotero.isWin) data = variable("LOCALAPPDATA") || PathUtils.join(home, "AppData", "Local");
  return PathUtils.join(variable("TAGWRIGHT_HOME") || PathUtils.join(data, "tagwright"), "pairing.json");
}

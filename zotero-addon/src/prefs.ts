const BRANCH = "extensions.tagwright.";
const DEFAULTS = {
  url: "http://127.0.0.1:23180",
  token: "",
  pairingFile: "",
  /** The program and state folder that the person has allowed the add-on to start. */
  program: "",
  startWithZotero: "yes",
  coder: "",
  key: "E",
};
type Name = keyof typeof DEFAULTS;

export function pref(name: Name): string {
  return String(Zotero.Prefs.get(BRANCH + name, true) ?? DEFAULTS[name]);
}

export function setPref(name: Name, value: string): void {
  Zotero.Prefs.set(BRANCH + name, value, true);
}

export function clearPrefs(): void {
  for (const name of Object.keys(DEFAULTS)) Zotero.Prefs.clear(BRANCH + name, true);
}

export function coder(): string {
  return (pref("coder").trim() || Zotero.Users.getCurrentUsername() || "").slice(0, 200);
}

// What is wrong between the add-on and the service, and the one thing that a person can do about it.

import type { Desk } from "./desk";
import { agrees, attempt } from "./dialogs";
import { type Child, element, onClick } from "./dom";
import { offeredProgram } from "./offer";
import { pair } from "./pairing";
import { text } from "./strings";

const REMEDIES = {
  pair: (desk: Desk, window: Window) => pair(desk, window),
  "start-service": (desk: Desk, window: Window) => desk.starter.start(window),
  "update-addon": (_: Desk, window: Window) => update(window),
};

export interface Trouble {
  words: string;
  remedy?: keyof typeof REMEDIES;
}

export function troubleOf({ directory, starter, version }: Desk): Trouble | undefined {
  const { link, problem, offeredVersion: offered } = directory;
  if (link === "unpaired") return { words: text("unpaired"), remedy: "pair" };
  if (link !== "online" && starter.starting) return { words: text("service-starting") };
  if (link === "down") return { words: starter.problem || problem, remedy: "start-service" };
  if (link === "refused") return { words: problem, remedy: problem === text("token-refused") ? "pair" : undefined };
  if (link === "connecting" || offered === version) return undefined;
  return Services.vc.compare(version, offered) < 0
    ? { words: text("addon-older", { version, offered }), remedy: "update-addon" }
    : { words: text("service-older", { version, offered }) };
}

export function drawTrouble(doc: Document, desk: Desk, trouble: Trouble | undefined, more = ""): Child {
  if (!trouble) return null;
  const { words, remedy } = trouble;
  const button =
    remedy &&
    onClick(element(doc, "button", {}, text(remedy)), () =>
      attempt(doc.defaultView as Window, () => REMEDIES[remedy](desk, doc.defaultView as Window)),
    );
  const toolbar = button && element(doc, "div", { class: "tw-toolbar" }, button);
  return element(doc, "div", { class: "tw-notice tw-trouble", role: "status" }, `${words} ${more}`.trim(), toolbar);
}

/** From the state folder, and not over HTTP: whatever answers on the service's port must not get to run code here. */
async function update(window: Window): Promise<void> {
  const path = PathUtils.join((await offeredProgram()).home, "tagwright.xpi");
  if (!agrees(window, text("update-question", { path }), text("update-agree"))) return;
  const { AddonManager } = ChromeUtils.importESModule("resource://gre/modules/AddonManager.sys.mjs");
  const install = await AddonManager.getInstallForFile(Zotero.File.pathToFile(path));
  if (!install || install.error) throw new Error(text("update-failed", { path }));
  await install.install();
}

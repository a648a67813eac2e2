import { showColumns } from "./columns";
import { Desk } from "./desk";
import { element } from "./dom";
import { ADDON_ID, Lifetime } from "./lifetime";
import { Menus } from "./menus";
import { watch } from "./notices";
import { pairNewcomer } from "./pairing";
import { Section } from "./pane/section";
import { clearPrefs } from "./prefs";
import { Saved } from "./saved";
import { ScreeningSection } from "./screening/section";
import { call } from "./service";
import { Settings } from "./settings";
import { text } from "./strings";
import { serveWrites } from "./writes/endpoint";

type MainWindow = _ZoteroTypes.MainWindow;

const lifetime = new Lifetime();
const windows = new Map<MainWindow, Lifetime>();
let decorate: ((window: MainWindow, lifetime: Lifetime) => void) | undefined;

export async function startup(rootURI: string, version: string, isNew: boolean): Promise<void> {
  const saved = new Saved();
  await saved.load();
  if (lifetime.ended) return;
  const desk = new Desk(call, saved, version);
  lifetime.add(() => desk.starter.stop());
  serveWrites(
    lifetime,
    lifetime.debounced(() => desk.directory.refresh(), 1_500),
  );
  watch(lifetime, desk);
  desk.starter.startUnasked();
  const section = new Section(lifetime, desk, rootURI);
  const screening = new ScreeningSection(lifetime, desk, rootURI);
  // After the sections, which would otherwise wait while Zotero redraws its list for each column.
  showColumns(lifetime, desk.directory);

  decorate = (window, whileOpen) => {
    const { document } = window;
    window.MozXULElement.insertFTLIfNeeded("tagwright.ftl");
    const style = element(document, "link", { rel: "stylesheet", href: `${rootURI}content/tagwright.css` });
    document.documentElement?.append(style);
    whileOpen.add(() => [style.remove(), document.querySelector('link[href="tagwright.ftl"]')?.remove()]);
    new Menus(whileOpen, desk, section, screening, window);
  };
  for (const window of Zotero.getMainWindows()) addToWindow(window);
  lifetime.add(() => [...windows.keys()].map(removeFromWindow));

  // The settings page lives in another window, and finds the add-on through this name.
  Object.assign(Zotero, { Tagwright: { showSettings: (root: HTMLElement) => new Settings(desk, root) } });
  lifetime.add(() => Reflect.deleteProperty(Zotero, "Tagwright"));
  await Zotero.PreferencePanes.register({
    pluginID: ADDON_ID,
    id: "tagwright-settings",
    label: text("name"),
    image: `${rootURI}content/settings-icon.svg`,
    src: `${rootURI}content/settings.xhtml`,
    stylesheets: [`${rootURI}content/tagwright.css`],
  });
  if (isNew) pairNewcomer(desk);
}

export function addToWindow(window: MainWindow): void {
  if (!decorate || lifetime.ended || !window.ZoteroPane || windows.has(window)) return;
  const whileOpen = new Lifetime();
  windows.set(window, whileOpen);
  decorate(window, whileOpen);
}

export function removeFromWindow(window: MainWindow): void {
  windows.get(window)?.end();
  windows.delete(window);
}

export function shutdown(): void {
  lifetime.end();
}

export async function forget(): Promise<void> {
  clearPrefs();
  await IOUtils.remove(Saved.path(), { ignoreAbsent: true });
}

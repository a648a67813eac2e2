import type { Desk } from "./desk";
import { agrees, announce, askFile, askText, askWhich, attempt } from "./dialogs";
import type { Known } from "./directory";
import { tagNames } from "./items";
import type { Lifetime } from "./lifetime";
import { follow } from "./notices";
import type { Section } from "./pane/section";
import { pref } from "./prefs";
import type { Sheet } from "./sheet";
import { explain, text } from "./strings";

type MainWindow = _ZoteroTypes.MainWindow;
const SCHEME_FILES = "*.toml; *.yaml; *.yml; *.json; *.xlsx; *.xlsm; *.xls; *.ods; *.csv; *.tsv; *.txt";

interface Entry {
  label: string;
  enabled: boolean;
  run(): unknown;
}

/** Plain elements, since Zotero 7 has no MenuManager. */
export class Menus {
  constructor(
    private lifetime: Lifetime,
    private desk: Desk,
    private section: Section,
    private window: MainWindow,
  ) {
    this.addMenu("zotero-collectionmenu", () => this.forCollection());
    this.addMenu("zotero-itemmenu", () => this.forItems());
    this.addShortcut();
  }

  private forCollection(): Entry[] {
    const pane = this.window.ZoteroPane as unknown as {
      getSelectedCollections?(): Zotero.Collection[];
      getSelectedCollection(): Zotero.Collection | undefined;
    };
    const [collection, ...others] = pane.getSelectedCollections?.() ?? [pane.getSelectedCollection()];
    if (!collection || others.length) return [];
    const { online, reviews } = this.desk.directory;
    const own = reviews.filter(
      ({ library, review }) => library === collection.libraryID && review.source.collection_key === collection.key,
    );
    const entries = own.flatMap((known) => {
      const label = (label: string) => (own.length > 1 ? `${label} (${known.review.name})` : label);
      return [
        { label: label(text("menu-check")), enabled: true, run: () => this.section.begin(known) },
        { label: label(text("menu-code-now")), enabled: online, run: () => this.codeNow(known) },
        { label: label(text("menu-dashboard")), enabled: online, run: () => this.openDashboard(known) },
      ];
    });
    return [...entries, { label: text("menu-start"), enabled: online, run: () => this.startReview(collection) }];
  }

  private forItems(): Entry[] {
    const { directory } = this.desk;
    const sheets = this.window.ZoteroPane.getSelectedItems().flatMap((item) =>
      directory.reviewsOf(item).map((known) => this.desk.sheet(known, item)),
    );
    if (!sheets.length) return [];
    const undoable = sheets.filter((sheet) => sheet.canUndo);
    const editable = directory.online && sheets.every(({ item }) => item.isEditable());
    return [
      { label: text("menu-code-again"), enabled: editable, run: () => this.codeAgain(sheets) },
      { label: text("menu-accept"), enabled: editable, run: () => this.acceptUnchecked(sheets) },
      { label: text("menu-undo"), enabled: undoable.length > 0, run: () => this.each(undoable, (one) => one.undo()) },
    ];
  }

  private async startReview(collection: Zotero.Collection): Promise<void> {
    const { window, desk } = this;
    const { schemes } = desk.directory;
    const which = askWhich(window, text("start-scheme"), [...schemes, text("start-own-scheme")]);
    if (which === undefined) return;
    const scheme = schemes[which] ?? (await askFile(window, text("start-scheme"), SCHEME_FILES));
    const name = scheme && askText(window, text("start-name"), collection.name);
    if (!scheme || !name) return;
    const inGroup = collection.libraryID !== Zotero.Libraries.userLibraryID;
    const group = inGroup ? Zotero.Groups.getGroupIDFromLibraryID(collection.libraryID) : null;
    const request = { group, collection_key: collection.key, scheme, name };
    const preview = await desk.call("POST /addon/reviews", [], { ...request, start: false });
    const lines = [
      text("start-preview", { papers: preview.papers, tags: preview.example_tags.map((tag) => `“${tag}”`).join(", ") }),
      preview.papers > preview.with_file && text("start-without-file", { papers: preview.papers - preview.with_file }),
      preview.with_labels > 0 && text("start-with-labels", { papers: preview.with_labels }),
      ...preview.warnings,
    ];
    if (!agrees(window, lines.filter(Boolean).join("\n\n"), text("start-agree"))) return;
    await desk.call("POST /addon/reviews", [], { ...request, start: true });
    announce(text("started"));
    await desk.directory.refresh();
    await follow(this.lifetime, desk);
  }

  private async codeNow({ review }: Known): Promise<void> {
    const status = await this.desk.call("POST /reviews/{review_id}/sync", [review.id], { refresh: true });
    if (review.paused) throw new Error(text("review-paused"));
    announce(status.problems[0] ?? text("coding-now"));
    await follow(this.lifetime, this.desk);
  }

  private async openDashboard({ review }: Known): Promise<void> {
    const { url } = await this.desk.call("POST /reviews/{review_id}/dashboard", [review.id]);
    if (!/^http:\/\/(127\.0\.0\.1|localhost|\[::1\]):\d+\//.test(url)) throw new Error(text("address-not-local"));
    Zotero.launchURL(url);
  }

  private async codeAgain(sheets: Sheet[]): Promise<void> {
    await this.each(sheets, async (sheet) => {
      sheet.show(await this.desk.call("POST /papers/{paper_id}/code", [sheet.paperID ?? 0]));
    });
    announce(text("coding-now"));
  }

  private async acceptUnchecked(sheets: Sheet[]): Promise<void> {
    const open = sheets.filter(({ known, item }) =>
      ["waiting", "attention"].includes(known.convention.status(tagNames(item)) ?? ""),
    );
    if (!open.length) throw new Error(text("accept-nothing"));
    const papers = new Set(open.map(({ item }) => item)).size;
    if (!agrees(this.window, text("accept-question", { papers }), text("accept-agree"))) return;
    await this.each(open, (sheet) => sheet.decide({ kind: "check", unchecked: true }));
  }

  /** One paper's failure does not stop the others. */
  private async each(sheets: Sheet[], work: (sheet: Sheet) => Promise<unknown>): Promise<void> {
    const problems: string[] = [];
    for (const sheet of sheets) await work(sheet).catch((error) => problems.push(explain(error)));
    this.desk.reload();
    if (problems.length) throw new Error(text("some-failed", { papers: problems.length, problem: problems[0] ?? "" }));
  }

  private addMenu(parentID: string, entries: () => Entry[]): void {
    const parent = this.window.document.getElementById(parentID);
    const popup = this.xul("menupopup");
    const menu = this.xul("menu", { id: `tagwright-${parentID}`, label: text("name") });
    const separator = this.xul("menuseparator");
    const fill = (event: Event) => {
      if (event.target !== parent) return;
      popup.replaceChildren(...entries().map((entry) => this.menuItem(entry)));
      menu.hidden = separator.hidden = !popup.childElementCount;
    };
    menu.append(popup);
    parent?.append(separator, menu);
    parent?.addEventListener("popupshowing", fill);
    this.lifetime.add(() => {
      parent?.removeEventListener("popupshowing", fill);
      separator.remove();
      menu.remove();
    });
  }

  private addShortcut(): void {
    const { document } = this.window;
    const entry = { label: text("menu-keyboard"), enabled: true, run: () => this.section.begin() };
    const key = this.xul("key", { id: "tagwright-key", key: pref("key"), modifiers: "accel,shift" });
    key.addEventListener("command", () => attempt(this.window, entry.run));
    // A key added to a keyset that is already there would not be noticed.
    const keyset = this.xul("keyset", { id: "tagwright-keyset" });
    keyset.append(key);
    const item = this.menuItem(entry);
    item.id = "tagwright-tools";
    item.setAttribute("key", key.id);
    document.documentElement?.append(keyset);
    document.getElementById("menu_ToolsPopup")?.append(item);
    this.lifetime.add(() => [keyset.remove(), item.remove()]);
  }

  private menuItem({ label, enabled, run }: Entry): HTMLElement {
    const item = this.xul("menuitem", enabled ? { label } : { label, disabled: "true" });
    item.addEventListener("command", (event) => {
      // Zotero's collection menu looks up every command that reaches it among its own.
      event.stopPropagation();
      attempt(this.window, run);
    });
    return item;
  }

  private xul(tag: string, attributes: Record<string, string> = {}): HTMLElement {
    const made = this.window.document.createXULElement(tag) as unknown as HTMLElement;
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    return made;
  }
}

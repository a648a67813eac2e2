import type { Desk } from "./desk";
import { agrees, announce, askFile, askText, askWhich, attempt } from "./dialogs";
import type { Known } from "./directory";
import { tagNames } from "./items";
import type { Lifetime } from "./lifetime";
import { follow } from "./notices";
import type { Section } from "./pane/section";
import { pref } from "./prefs";
import type { ScreeningSection } from "./screening/section";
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
    private screening: ScreeningSection,
    private window: MainWindow,
  ) {
    this.addMenu("zotero-collectionmenu", () => this.forCollection());
    this.addMenu("zotero-itemmenu", () => this.forItems());
    this.addTools();
  }

  /** The one collection that is selected. */
  private collection(): Zotero.Collection | undefined {
    const pane = this.window.ZoteroPane as unknown as {
      getSelectedCollections?(): Zotero.Collection[];
      getSelectedCollection(): Zotero.Collection | undefined;
    };
    const [collection, ...others] = pane.getSelectedCollections?.() ?? [pane.getSelectedCollection()];
    return (!others.length && collection) || undefined;
  }

  private reviewsOf(collection?: Zotero.Collection): Known[] {
    return this.desk.directory.reviews.filter(
      ({ library, review }) => library === collection?.libraryID && review.source.collection_key === collection.key,
    );
  }

  private forCollection(): Entry[] {
    const collection = this.collection();
    if (!collection) return [];
    const [own, enabled] = [this.reviewsOf(collection), this.desk.directory.link !== "unpaired"];
    const entries = own.flatMap((known) => {
      const label = (label: string) => (own.length > 1 ? `${label} (${known.review.name})` : label);
      const work = known.review.screening
        ? [{ label: label(text("menu-screen")), enabled, run: () => this.begin(known) }]
        : [
            { label: label(text("menu-check")), enabled: true, run: () => this.begin(known) },
            { label: label(text("menu-code-now")), enabled, run: this.served(() => this.codeNow(known)) },
          ];
      return [
        ...work,
        { label: label(text("menu-dashboard")), enabled, run: this.served(() => this.openDashboard(known)) },
      ];
    });
    return [...entries, { label: text("menu-start"), enabled, run: this.served(() => this.startReview(collection)) }];
  }

  private begin(known: Known): Promise<void> {
    return known.review.screening ? this.served(() => this.screening.begin(known))() : this.section.begin(known);
  }

  /** Puts the keyboard in the paper in view, or else in the one that is most worth a look. */
  private async takeKeyboard(): Promise<void> {
    const { directory } = this.desk;
    const here = this.reviewsOf(this.collection());
    // A record that is included can also be a paper to code. The selected collection tells which is meant.
    const screens = here.length > 0 && here.every(({ review }) => review.screening);
    for (const section of screens ? [this.screening, this.section] : [this.section, this.screening]) {
      if (await section.focusInView()) return;
    }
    const known = here[0] ?? directory.find(this.section.preferredReview) ?? directory.reviews[0];
    if (!known) throw new Error(text(directory.link === "unpaired" ? "unpaired" : "no-review"));
    await this.begin(known);
  }

  /** Starts the service first, if it is not running. */
  private served(work: () => unknown): () => Promise<void> {
    const { directory, starter } = this.desk;
    return async () => {
      if (directory.link === "down") announce(text("service-starting"));
      if (await starter.start(this.window)) await work();
    };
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
    const { schemes } = await desk.call("GET /codebooks");
    const shipped = schemes.map(({ name, description }) => `${name} – ${description.replace(/(?<=\.) .*/s, "")}`);
    const which = askWhich(window, text("start-scheme"), [...shipped, text("start-own-scheme")]);
    if (which === undefined) return;
    const scheme =
      schemes[which]?.name ?? (await askFile(window, text("start-scheme"), text("codebooks"), SCHEME_FILES));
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

  private async openDashboard(known?: Known): Promise<void> {
    const { call } = this.desk;
    const { url } = await (known
      ? call("POST /reviews/{review_id}/dashboard", [known.review.id])
      : call("POST /dashboard"));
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

  private addTools(): void {
    const { document } = this.window;
    const entry = { label: text("menu-keyboard"), enabled: true, run: () => this.takeKeyboard() };
    const key = this.xul("key", { id: "tagwright-key", key: pref("key"), modifiers: "accel,shift" });
    key.addEventListener("command", () => attempt(this.window, entry.run));
    // A key added to a keyset that is already there would not be noticed.
    const keyset = this.xul("keyset", { id: "tagwright-keyset" });
    keyset.append(key);
    const item = this.menuItem(entry);
    item.id = "tagwright-tools";
    item.setAttribute("key", key.id);
    const open = this.served(() => this.openDashboard());
    const dashboard = this.menuItem({ label: text("menu-tools-dashboard"), enabled: true, run: open });
    dashboard.id = "tagwright-dashboard";
    document.documentElement?.append(keyset);
    document.getElementById("menu_ToolsPopup")?.append(item, dashboard);
    this.lifetime.add(() => [keyset.remove(), item.remove(), dashboard.remove()]);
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

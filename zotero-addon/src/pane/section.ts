import type { Evidence } from "../api";
import type { Desk } from "../desk";
import type { Known } from "../directory";
import { findItem, tagNames } from "../items";
import { ADDON_ID, delay, type Lifetime } from "../lifetime";
import { pair } from "../pairing";
import type { Sheet } from "../sheet";
import { text } from "../strings";
import { Pane, type Surroundings } from "./pane";
import { selectionButtons, usesAt } from "./selection";
import { currentStop, stopsOf } from "./stops";

const PATIENCE = 10_000;

interface ItemDetails extends HTMLElement {
  tabID: string;
  scrollToPane(paneID: string, behavior: string): Promise<void>;
}

interface Reader {
  itemID: number;
  tabID: string;
  navigate(location: object): Promise<void>;
  _initPromise: Promise<void>;
  _internalReader?: { _primaryView?: { initializedPromise?: Promise<void> } };
}

interface SelectionPopup {
  reader: unknown;
  doc: Document;
  params: { annotation: { text?: string; position?: { pageIndex?: number } } };
  append(element: HTMLElement): void;
}

async function loaded(reader: Reader): Promise<void> {
  await reader._initPromise;
  await reader._internalReader?._primaryView?.initializedPromise;
}

/** The item pane's section, and moving between papers and into their PDFs with the keyboard staying in it. */
export class Section implements Surroundings {
  preferredReview = 0;
  private panes = new Map<HTMLElement, Pane>();
  private paneID: string;
  private trail: Sheet[] = [];
  private passedOver = new Set<number>();
  private openedTabs = new Set<string>();

  constructor(
    private lifetime: Lifetime,
    private desk: Desk,
    rootURI: string,
  ) {
    const icon = `${rootURI}content/icon.svg`;
    this.paneID = Zotero.ItemPaneManager.registerSection({
      paneID: "review",
      pluginID: ADDON_ID,
      header: { l10nID: "tagwright-section", icon },
      sidenav: { l10nID: "tagwright-sidenav", icon },
      onInit: ({ body, setEnabled, setSectionSummary }) => {
        this.panes.set(body, new Pane(desk, this, { setEnabled, setSectionSummary }, body));
      },
      onDestroy: ({ body }) => {
        this.panes.get(body)?.destroy();
        this.panes.delete(body);
      },
      onItemChange: ({ body, item, editable }) => this.panes.get(body)?.show(item, editable),
      onRender: ({ body, item, editable }) => this.panes.get(body)?.show(item, editable),
    }) as string;
    // Zotero drops the listener when the add-on stops.
    Zotero.Reader.registerEventListener(
      "renderTextSelectionPopup",
      (popup) => this.offerUses(popup as SelectionPopup),
      ADDON_ID,
    );
    lifetime.add(() => {
      Zotero.ItemPaneManager.unregisterSection(this.paneID);
      for (const pane of this.panes.values()) pane.destroy();
    });
  }

  pair(): Promise<unknown> {
    return pair(this.desk, Zotero.getMainWindow());
  }

  /** Puts the keyboard in the paper in view, or else in the first one worth checking. */
  async begin(known?: Known): Promise<void> {
    const inView = known ? undefined : this.paperInView();
    if (inView) return this.focus(inView);
    const { directory } = this.desk;
    const review = known ?? directory.find(this.preferredReview) ?? directory.reviews[0];
    if (!review) throw new Error(text(directory.link === "unpaired" ? "unpaired" : "no-review"));
    this.passedOver.clear();
    await this.go(await this.upcoming(review));
  }

  async next(from: Sheet): Promise<void> {
    if (from.paperID !== undefined) this.passedOver.add(from.paperID);
    const sheet = await this.upcoming(from.known, from);
    this.trail.push(from);
    await this.go(sheet);
  }

  async previous(): Promise<void> {
    const sheet = this.trail.pop();
    if (!sheet) throw new Error(text("no-previous"));
    await this.go(sheet);
  }

  async openQuote(sheet: Sheet, { places: [place] }: Evidence): Promise<void> {
    const file = findItem(sheet.item.libraryID, sheet.view?.reading?.attachment_key ?? "");
    if (!place || !file || !(await file.fileExists())) throw new Error(text("no-file"));
    const location = { position: { pageIndex: place.page - 1, rects: place.rects } };
    const reader = this.reader();
    if (reader?.itemID === file.id) loaded(reader).then(() => reader.navigate(location));
    else await this.read(file, location);
    await this.focus(sheet.item);
  }

  /** Adds buttons to the popup over text that is selected in a paper's file. */
  private offerUses({ reader, doc, params: { annotation }, append }: SelectionPopup): void {
    const paper = (reader as Reader).tabID === this.reader()?.tabID ? this.paperInView() : undefined;
    const quote = annotation.text?.trim();
    if (!paper?.isEditable() || !quote || !this.desk.directory.online) return;
    const index = annotation.position?.pageIndex;
    const sheet = this.paneInView()?.sheet;
    const stop =
      sheet?.view &&
      currentStop(
        stopsOf(sheet.view, (field) => sheet.draft(field)),
        sheet.cursor,
      );
    append(
      selectionButtons(doc, stop ? usesAt(stop) : [], async (use) => {
        await this.focus(paper);
        const pane = this.paneInView();
        if (!pane?.sheet?.view) await pane?.reload();
        if (pane?.sheet?.item === paper)
          pane.useSelection({ quote, page: index === undefined ? null : index + 1 }, use);
      }),
    );
  }

  private async upcoming(known: Known, from?: Sheet): Promise<Sheet> {
    const { call, directory } = this.desk;
    if (!directory.online) return this.upcomingByTags(known, from);
    const ask = async (skip: Iterable<number>) =>
      (await call("POST /addon/reviews/{review_id}/next", [known.review.id], { skip: [...skip].slice(-10_000) })).paper;
    let view = await ask(this.passedOver);
    if (!view && this.passedOver.size > 1) {
      this.passedOver = new Set(from?.paperID === undefined ? [] : [from.paperID]);
      view = await ask(this.passedOver);
    }
    if (view && !known.rows.has(view.key)) await directory.refresh();
    const item = view && findItem(known.library, view.key);
    if (!view || !item) throw new Error(text(view ? "not-synced" : "all-checked"));
    const sheet = this.desk.sheet(known, item);
    sheet.show(view);
    return sheet;
  }

  /** Without the service there is no ranking, so waiting papers come in the order in which they were added. */
  private async upcomingByTags(known: Known, from?: Sheet): Promise<Sheet> {
    const tagID = Zotero.Tags.getID(known.convention.statusTag("waiting"));
    const ids = tagID && known.library ? await Zotero.Tags.getTagItems(known.library, tagID) : [];
    const waiting = Zotero.Items.get(ids.sort((one, other) => one - other)).filter(
      (item) => item !== from?.item && !item.deleted && known.convention.status(tagNames(item)) === "waiting",
    );
    const item = waiting.find(({ id }) => id > (from?.item.id ?? 0)) ?? waiting[0];
    if (!item) throw new Error(text("all-checked"));
    return this.desk.sheet(known, item);
  }

  /** From the reader to the next PDF, from the library to the next item. */
  private async go(sheet: Sheet): Promise<void> {
    const { ZoteroPane, Zotero_Tabs } = Zotero.getMainWindow();
    this.preferredReview = sheet.known.review.id;
    const leaving = this.reader();
    if (!sheet.view) await sheet.load();
    const file = findItem(sheet.item.libraryID, sheet.view?.reading?.attachment_key ?? "");
    const pdf = leaving && (file ?? (await sheet.item.getBestAttachment()));
    if (pdf && (await pdf.fileExists())) await this.read(pdf);
    else await ZoteroPane.selectItem(sheet.item.id);
    if (!this.reader() || !pdf) Zotero_Tabs.select("zotero-pane");
    // A long sitting would otherwise leave a tab for every paper.
    if (leaving && leaving !== this.reader() && this.openedTabs.delete(leaving.tabID)) Zotero_Tabs.close(leaving.tabID);
    await this.focus(sheet.item);
  }

  private async read(file: Zotero.Item, location?: object): Promise<void> {
    const wasOpen = Zotero.getMainWindow().Zotero_Tabs.getTabIDByItemID(file.id);
    await Zotero.Reader.open(file.id, location as never);
    const reader = await this.until(() => (this.reader()?.itemID === file.id ? this.reader() : undefined));
    if (!reader) return;
    if (!wasOpen) this.openedTabs.add(reader.tabID);
    this.keepKeyboard(reader);
  }

  /** The reader takes the keyboard more than once while it loads. A click or Escape lets it. */
  private async keepKeyboard(reader: Reader): Promise<void> {
    const window = Zotero.getMainWindow();
    const loading = new window.AbortController();
    const options = { capture: true, signal: loading.signal };
    const takeBack = async () => {
      await delay(0);
      const taken = window.document.activeElement?.localName === "browser";
      if (taken && !loading.signal.aborted && this.reader() === reader) this.paneInView()?.focus();
    };
    window.addEventListener("blur", takeBack, options);
    window.addEventListener("mousedown", () => loading.abort(), options);
    window.addEventListener("keydown", (event: KeyboardEvent) => event.key === "Escape" && loading.abort(), options);
    await Promise.race([loaded(reader).catch(() => {}), delay(6 * PATIENCE)]);
    await delay(1_000);
    loading.abort();
  }

  private async focus(item: Zotero.Item): Promise<void> {
    const { ZoteroContextPane, document } = Zotero.getMainWindow();
    const side = (this.reader() ? ZoteroContextPane : document.getElementById("zotero-item-pane")) as {
      collapsed?: boolean;
    };
    if (side?.collapsed) side.collapsed = false;
    // Beside the reader, the notes may be showing in place of the item.
    if (this.reader()) Object.assign(document.getElementById("zotero-context-pane-inner") ?? {}, { mode: "item" });
    const pane = await this.until(() => (this.paneInView()?.sheet?.item === item ? this.paneInView() : undefined));
    if (!pane || document.activeElement === pane.root) return pane?.focus();
    Object.assign(pane.root.closest("collapsible-section") ?? {}, { open: true });
    // Selecting a tab moves the focus in a timeout of its own.
    await delay(0);
    await pane.root.closest<ItemDetails>("item-details")?.scrollToPane(this.paneID, "instant");
    pane.focus();
  }

  private paperInView(): Zotero.Item | undefined {
    const reader = this.reader();
    const selected = reader ? [Zotero.Items.get(reader.itemID)] : Zotero.getMainWindow().ZoteroPane.getSelectedItems();
    const paper = selected.length === 1 && selected[0] && selected[0].topLevelItem;
    if (!paper || !this.desk.directory.reviewsOf(paper).length) return undefined;
    return reader || paper === selected[0] ? paper : undefined;
  }

  private paneInView(): Pane | undefined {
    const { Zotero_Tabs, document } = Zotero.getMainWindow();
    return [...this.panes.values()].find(({ root }) => {
      const tab = root.closest<ItemDetails>("item-details")?.tabID ?? "zotero-pane";
      return root.ownerDocument === document && root.isConnected && tab === Zotero_Tabs.selectedID;
    });
  }

  private reader(): Reader | undefined {
    return Zotero.Reader.getByTabID(Zotero.getMainWindow().Zotero_Tabs.selectedID) as unknown as Reader | undefined;
  }

  private async until<T>(find: () => T | undefined): Promise<T | undefined> {
    const deadline = Date.now() + PATIENCE;
    while (!find() && Date.now() < deadline && !this.lifetime.ended) await delay(20);
    return find();
  }
}

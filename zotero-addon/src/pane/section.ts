import type { Evidence } from "../api";
import type { Desk } from "../desk";
import type { Known } from "../directory";
import { findItem, tagNames } from "../items";
import { ADDON_ID, delay, type Lifetime } from "../lifetime";
import type { Sheet } from "../sheet";
import { text } from "../strings";
import { currentReader, itemInView, Mount, PATIENCE, type Reader } from "./mount";
import { Pane, type Surroundings } from "./pane";
import { selectionButtons, usesAt } from "./selection";
import { currentStop, stopsOf } from "./stops";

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
  private mount: Mount<Pane>;
  private trail: Sheet[] = [];
  private passedOver = new Set<number>();
  private openedTabs = new Set<string>();

  constructor(
    lifetime: Lifetime,
    private desk: Desk,
    rootURI: string,
  ) {
    this.mount = new Mount(lifetime, rootURI, "review", (frame, body) => new Pane(desk, this, frame, body));
    // Zotero drops the listener when the add-on stops.
    Zotero.Reader.registerEventListener(
      "renderTextSelectionPopup",
      (popup) => this.offerUses(popup as SelectionPopup),
      ADDON_ID,
    );
  }

  /** Puts the keyboard in the paper in view. False if there is none. */
  async focusInView(): Promise<boolean> {
    const paper = this.paperInView();
    if (paper) await this.focus(paper);
    return Boolean(paper);
  }

  /** Goes to the first paper worth checking. */
  async begin(known: Known): Promise<void> {
    this.passedOver.clear();
    await this.go(await this.upcoming(known));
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
    const reader = currentReader();
    if (reader?.itemID === file.id) loaded(reader).then(() => reader.navigate(location));
    else await this.read(file, location);
    await this.focus(sheet.item);
  }

  /** Adds buttons to the popup over text that is selected in a paper's file. */
  private offerUses({ reader, doc, params: { annotation }, append }: SelectionPopup): void {
    const paper = (reader as Reader).tabID === currentReader()?.tabID ? this.paperInView() : undefined;
    const quote = annotation.text?.trim();
    if (!paper?.isEditable() || !quote || !this.desk.directory.online) return;
    const index = annotation.position?.pageIndex;
    const sheet = this.mount.inView()?.sheet;
    const stop =
      sheet?.view &&
      currentStop(
        stopsOf(sheet.view, (field) => sheet.draft(field)),
        sheet.cursor,
      );
    append(
      selectionButtons(doc, stop ? usesAt(stop) : [], async (use) => {
        await this.focus(paper);
        const pane = this.mount.inView();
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
    const leaving = currentReader();
    if (!sheet.view) await sheet.load();
    const file = findItem(sheet.item.libraryID, sheet.view?.reading?.attachment_key ?? "");
    const pdf = leaving && (file ?? (await sheet.item.getBestAttachment()));
    if (pdf && (await pdf.fileExists())) await this.read(pdf);
    else await ZoteroPane.selectItem(sheet.item.id);
    if (!currentReader() || !pdf) Zotero_Tabs.select("zotero-pane");
    // A long sitting would otherwise leave a tab for every paper.
    if (leaving && leaving !== currentReader() && this.openedTabs.delete(leaving.tabID))
      Zotero_Tabs.close(leaving.tabID);
    await this.focus(sheet.item);
  }

  private async read(file: Zotero.Item, location?: object): Promise<void> {
    const wasOpen = Zotero.getMainWindow().Zotero_Tabs.getTabIDByItemID(file.id);
    await Zotero.Reader.open(file.id, location as never);
    const reader = await this.mount.until(() => (currentReader()?.itemID === file.id ? currentReader() : undefined));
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
      if (taken && !loading.signal.aborted && currentReader() === reader) this.mount.inView()?.focus();
    };
    window.addEventListener("blur", takeBack, options);
    window.addEventListener("mousedown", () => loading.abort(), options);
    window.addEventListener("keydown", (event: KeyboardEvent) => event.key === "Escape" && loading.abort(), options);
    await Promise.race([loaded(reader).catch(() => {}), delay(6 * PATIENCE)]);
    await delay(1_000);
    loading.abort();
  }

  private focus(item: Zotero.Item): Promise<void> {
    return this.mount.focus((pane) => pane.sheet?.item === item);
  }

  private paperInView(): Zotero.Item | undefined {
    const paper = itemInView();
    return paper && this.desk.directory.reviewsOf(paper).length ? paper : undefined;
  }
}

import { ADDON_ID, delay, type Lifetime } from "../lifetime";

export const PATIENCE = 10_000;

export interface Frame {
  setEnabled(enabled: boolean): void;
  setSectionSummary(summary: string): void;
}

interface Body {
  root: HTMLElement;
  show(item: Zotero.Item | undefined, editable: boolean): void;
  focus(): void;
  destroy(): void;
}

interface ItemDetails extends HTMLElement {
  tabID: string;
  renderCustomSections?(): void;
  scrollToPane(paneID: string, behavior: string): Promise<void>;
}

export interface Reader {
  itemID: number;
  tabID: string;
  navigate(location: object): Promise<void>;
  _initPromise: Promise<void>;
  _internalReader?: { _primaryView?: { initializedPromise?: Promise<void> } };
}

export function currentReader(): Reader | undefined {
  return Zotero.Reader.getByTabID(Zotero.getMainWindow().Zotero_Tabs.selectedID) as unknown as Reader | undefined;
}

/** The one top-level item that is selected, or whose file is being read. */
export function itemInView(): Zotero.Item | undefined {
  const reader = currentReader();
  const selected = reader ? [Zotero.Items.get(reader.itemID)] : Zotero.getMainWindow().ZoteroPane.getSelectedItems();
  const paper = selected.length === 1 && selected[0] ? selected[0].topLevelItem : undefined;
  return reader || paper === selected[0] ? paper : undefined;
}

/** A section of the item pane, which has a body in each tab. */
export class Mount<Pane extends Body> {
  private panes = new Map<HTMLElement, Pane>();
  private paneID: string;

  constructor(
    private lifetime: Lifetime,
    rootURI: string,
    name: "review" | "screening",
    make: (frame: Frame, body: HTMLElement) => Pane,
  ) {
    const icon = `${rootURI}content/icon.svg`;
    this.paneID = Zotero.ItemPaneManager.registerSection({
      paneID: name,
      pluginID: ADDON_ID,
      header: { l10nID: `tagwright-${name}-section`, icon },
      sidenav: { l10nID: `tagwright-${name}-sidenav`, icon },
      onInit: ({ body, setEnabled, setSectionSummary }) => {
        this.panes.set(body, make({ setEnabled, setSectionSummary }, body));
      },
      onDestroy: ({ body }) => {
        this.panes.get(body)?.destroy();
        this.panes.delete(body);
      },
      onItemChange: ({ body, item, editable }) => this.panes.get(body)?.show(item, editable),
      onRender: ({ body, item, editable }) => this.panes.get(body)?.show(item, editable),
    }) as string;
    lifetime.add(() => {
      Zotero.ItemPaneManager.unregisterSection(this.paneID);
      const places = [...this.panes.values()].map(({ root }) => root.closest<ItemDetails>("item-details"));
      for (const pane of this.panes.values()) pane.destroy();
      // Zotero removes the section only later. If an update has registered it again by then, the dead one would stay.
      for (const place of places) place?.renderCustomSections?.();
    });
  }

  inView(): Pane | undefined {
    const { Zotero_Tabs, document } = Zotero.getMainWindow();
    return [...this.panes.values()].find(({ root }) => {
      const tab = root.closest<ItemDetails>("item-details")?.tabID ?? "zotero-pane";
      return root.ownerDocument === document && root.isConnected && tab === Zotero_Tabs.selectedID;
    });
  }

  /** Brings the section into view and gives it the keyboard, once it shows the right paper. */
  async focus(isReady: (pane: Pane) => boolean): Promise<void> {
    const { ZoteroContextPane, document } = Zotero.getMainWindow();
    const side = (currentReader() ? ZoteroContextPane : document.getElementById("zotero-item-pane")) as {
      collapsed?: boolean;
    };
    if (side?.collapsed) side.collapsed = false;
    // Beside the reader, the notes may be showing in place of the item.
    if (currentReader()) Object.assign(document.getElementById("zotero-context-pane-inner") ?? {}, { mode: "item" });
    const pane = await this.until(() => [this.inView()].find((pane) => pane && isReady(pane)));
    if (!pane || document.activeElement === pane.root) return pane?.focus();
    Object.assign(pane.root.closest("collapsible-section") ?? {}, { open: true });
    // Selecting a tab moves the focus in a timeout of its own.
    await delay(0);
    await pane.root.closest<ItemDetails>("item-details")?.scrollToPane(this.paneID, "instant");
    pane.focus();
  }

  async until<T>(find: () => T | undefined): Promise<T | undefined> {
    const deadline = Date.now() + PATIENCE;
    while (!find() && Date.now() < deadline && !this.lifetime.ended) await delay(20);
    return find();
  }
}

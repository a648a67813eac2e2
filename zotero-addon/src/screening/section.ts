import type { Turn } from "../api";
import type { Desk } from "../desk";
import { announce } from "../dialogs";
import type { Known } from "../directory";
import { findItem } from "../items";
import type { Lifetime } from "../lifetime";
import { itemInView, Mount } from "../pane/mount";
import { text } from "../strings";
import { RecordPane, type Surroundings } from "./pane";
import { Sitting } from "./sitting";

/** The item pane's section for screening, and moving from record to record with the keyboard staying in it. */
export class ScreeningSection implements Surroundings {
  private mount: Mount<RecordPane>;
  private sittings = new Map<number, Sitting>();
  /** The review that was last screened, for records that are in several. */
  private preferred = 0;

  constructor(
    private lifetime: Lifetime,
    private desk: Desk,
    rootURI: string,
  ) {
    this.mount = new Mount(lifetime, rootURI, "screening", (frame, body) => new RecordPane(desk, this, frame, body));
  }

  reviewOf(item: Zotero.Item | undefined): Known | undefined {
    const reviews = item ? this.desk.directory.screeningsOf(item) : [];
    return reviews.find(({ review }) => review.id === this.preferred) ?? reviews[0];
  }

  sitting({ review: { id } }: Known): Sitting {
    if (!this.sittings.has(id)) this.sittings.set(id, new Sitting(this.lifetime, this.desk, id));
    return this.sittings.get(id) as Sitting;
  }

  /** Puts the keyboard in the record in view. False if there is none. */
  async focusInView(): Promise<boolean> {
    const item = itemInView();
    if (!this.reviewOf(item)) return false;
    await this.mount.focus((pane) => pane.item === item);
    return true;
  }

  /** Goes to the likeliest record. */
  async begin(known: Known): Promise<void> {
    const sitting = this.sitting(known);
    let told = false;
    const waiting = () => {
      if (!told) announce(text("screen-preparing"));
      told = true;
    };
    sitting.deferred = false;
    let turn = await sitting.next(waiting);
    if (!turn.record && turn.screening.counts.deferred) {
      sitting.deferred = true;
      turn = await sitting.next(waiting);
    }
    await this.go(known, turn);
  }

  async go(known: Known, turn: Turn): Promise<void> {
    if (!turn.record) throw new Error(text("screen-none-left", { deferred: turn.screening.counts.deferred }));
    const item = findItem(known.library, turn.record.key);
    if (!item) throw new Error(text("not-synced"));
    const { ZoteroPane, Zotero_Tabs } = Zotero.getMainWindow();
    this.preferred = known.review.id;
    Zotero_Tabs.select("zotero-pane");
    this.mount.inView()?.expect(item, turn);
    await ZoteroPane.selectItem(item.id);
    await this.mount.focus((pane) => pane.item === item);
  }
}

import type { Turn, Verdict } from "../api";
import type { Desk } from "../desk";
import type { Known } from "../directory";
import { element, present } from "../dom";
import { Lifetime } from "../lifetime";
import { commandIn, GLANCE } from "../pane/keys";
import type { Frame } from "../pane/mount";
import { Refused } from "../service";
import { explain, text } from "../strings";
import { drawTrouble, troubleOf } from "../trouble";
import { type Command, drawRecord, KEYS } from "./draw";
import type { Sitting } from "./sitting";

/** What the pane needs from the window around it. */
export interface Surroundings {
  reviewOf(item: Zotero.Item | undefined): Known | undefined;
  sitting(known: Known): Sitting;
  go(known: Known, turn: Turn): Promise<void>;
}

/** The screening section's body in one tab. Nothing is typed ahead here: each key needs its record in view. */
export class RecordPane {
  readonly root: HTMLElement;
  item?: Zotero.Item;
  private editable = false;
  private turn?: Turn;
  private expected?: { item: Zotero.Item; turn: Turn };
  private message = "";
  private busy = false;
  /** When the record, as it now stands, was first drawn. */
  private shown = { record: "", at: Infinity };
  private drawn = "";
  private revision = 0;
  private lifetime = new Lifetime();

  constructor(
    private desk: Desk,
    private around: Surroundings,
    private frame: Frame,
    body: HTMLElement,
  ) {
    this.root = element(body.ownerDocument as Document, "div", {
      class: "tagwright tw-screening",
      tabindex: "0",
      role: "group",
      "aria-label": text("screen-name"),
    });
    this.root.addEventListener("keydown", (event) => this.pressed(event));
    body.append(this.root);
    desk.whenStale(this.lifetime, () => this.reload());
  }

  /** The record that is about to be selected, so that it need not be asked for again. */
  expect(item: Zotero.Item, turn: Turn): void {
    this.expected = { item, turn };
    if (item === this.item) this.take();
  }

  show(item: Zotero.Item | undefined, editable: boolean): void {
    const record = item?.isAttachment() ? item.parentItem || undefined : item;
    this.editable = editable;
    if (record === this.item) return this.draw();
    [this.item, this.message] = [record, ""];
    if (!this.take()) this.reload();
  }

  focus(): void {
    this.root.focus({ preventScroll: true });
    this.root.closest("collapsible-section")?.scrollIntoView({ block: "start" });
  }

  destroy(): void {
    this.lifetime.end();
    this.root.remove();
  }

  async reload(): Promise<void> {
    this.draw();
    const [known, key, revision] = [this.around.reviewOf(this.item), this.item?.key, ++this.revision];
    if (!known || !key || !this.desk.directory.online) return;
    try {
      const turn = await this.around.sitting(known).look(key);
      if (revision === this.revision) this.turn = turn;
    } catch (error) {
      if (error instanceof Refused && error.status !== 401) this.message = error.message;
      else this.desk.directory.failed(error);
    }
    this.draw();
  }

  private take(): boolean {
    this.turn = this.expected?.item === this.item ? this.expected?.turn : undefined;
    this.expected = undefined;
    this.revision++;
    this.draw();
    return Boolean(this.turn);
  }

  private pressed(event: KeyboardEvent): void {
    const isDigit = /^[1-9]$/.test(event.key) && !(event.ctrlKey || event.metaKey || event.altKey);
    const reason = isDigit ? this.turn?.screening.reasons[Number(event.key) - 1] : undefined;
    const command = reason ? "exclude" : commandIn(KEYS, event);
    // A digit that reached Zotero would give the item a coloured tag.
    if (!command && !isDigit) return;
    event.preventDefault();
    event.stopPropagation();
    if (command && !event.repeat) this.run(command, reason);
  }

  private async run(command: Command, reason?: string): Promise<void> {
    const [known, item] = [this.around.reviewOf(this.item), this.item];
    if (!known || this.busy) return;
    [this.busy, this.message] = [true, ""];
    this.root.focus({ preventScroll: true });
    const sitting = this.around.sitting(known);
    const waiting = () => {
      if (item !== this.item) throw new Error("");
      this.message = text("screen-preparing");
      this.draw();
    };
    try {
      let turn = await this.step(sitting, command, waiting, reason);
      if (turn.preparing && !turn.record) turn = await sitting.next(waiting);
      // The last deferred record has been decided.
      if (!turn.record && sitting.deferred) {
        sitting.deferred = false;
        turn = await sitting.next(waiting);
      }
      this.message = "";
      // Whoever has meanwhile gone to another item stays there.
      if (item === this.item) await this.around.go(known, turn);
    } catch (error) {
      if (item === this.item) this.message = explain(error);
      await this.reload();
    } finally {
      this.busy = false;
      this.draw();
    }
  }

  private step(sitting: Sitting, command: Command, waiting: () => void, reason?: string): Promise<Turn> {
    if (!this.desk.directory.online) throw new Error(text("screen-unrecorded"));
    if (command === "undo") return sitting.undo();
    if (command === "next" || command === "deferred") {
      sitting.deferred = command === "deferred";
      return sitting.next(waiting, this.turn?.record?.id);
    }
    return this.decide(sitting, command, reason);
  }

  private decide(sitting: Sitting, decision: Verdict, reason?: string): Promise<Turn> {
    const record = this.turn?.record;
    if (!this.editable) throw new Error(text("read-only"));
    if (!record) throw new Error(text("screen-unknown"));
    if (Date.now() < this.shown.at + GLANCE) throw new Error(text("screen-just-shown"));
    return sitting.decide(record, decision, reason);
  }

  private draw(): void {
    if (this.lifetime.ended) return;
    const known = this.around.reviewOf(this.item);
    this.frame.setEnabled(Boolean(known));
    const { online } = this.desk.directory;
    const { canUndo = false, deferred = false } = known ? this.around.sitting(known) : {};
    const turn = known && online ? this.turn : undefined;
    const scene = { turn, canUndo, deferred, message: this.message, editable: this.editable };
    const trouble = known && troubleOf(this.desk);
    const picture = JSON.stringify([scene, trouble]);
    if (picture === this.drawn) return;
    this.drawn = picture;
    const record = JSON.stringify([turn?.record?.id, turn?.record?.seen]);
    if (record !== this.shown.record) this.shown = { record, at: Date.now() };
    const doc = this.root.ownerDocument as Document;
    const notice = drawTrouble(doc, this.desk, trouble, online ? "" : text("screen-offline"));
    // Long criteria scroll in their box, and stay where they were scrolled to.
    const scrolled = this.root.querySelector(".tw-criteria")?.scrollTop;
    this.root.replaceChildren(...present([notice, ...drawRecord(doc, scene, (...what) => this.run(...what))]));
    if (scrolled) Object.assign(this.root.querySelector(".tw-criteria") ?? {}, { scrollTop: scrolled });
    this.frame.setSectionSummary(turn?.record ? text(`outcome-${turn.record.outcome}`) : "");
  }
}

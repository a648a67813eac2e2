import type { Evidence } from "../api";
import type { Desk } from "../desk";
import { element, present } from "../dom";
import { Lifetime } from "../lifetime";
import type { Sheet } from "../sheet";
import { explain, text } from "../strings";
import { drawTrouble, troubleOf } from "../trouble";
import { type Context, DECISIONS, filesOf, MOVES, requireNoDraft } from "./commands";
import { Drawing, type Handlers, type HoldOutcome, type Scene, stateOf } from "./draw";
import { editor } from "./editor";
import { type Command, commandFor, GLANCE, repeats } from "./keys";
import type { Frame } from "./mount";
import { picker } from "./picker";
import { type Selected, type Use, useSelection } from "./selection";
import { currentQuote, currentStop, quotesOf, type Stop, stopsOf } from "./stops";

const WHILE_EXCLUDED: Command[] = ["exclude", "readmit", "undo"];

/** What a pane needs from the window around it. */
export interface Surroundings {
  /** The review that was last looked at, for papers that are in several. */
  preferredReview: number;
  openQuote(sheet: Sheet, quote: Evidence): Promise<void>;
  next(sheet: Sheet): Promise<void>;
  previous(sheet: Sheet): Promise<void>;
}

/** The section's body in one tab. */
export class Pane implements Handlers {
  readonly root: HTMLElement;
  private item?: Zotero.Item;
  private editable = false;
  private help = false;
  private drawn = "";
  private leavePicker?: () => void;
  private pending: Promise<void> = Promise.resolve();
  /** Counts changes of paper. Keys pressed for one paper must never land on the next. */
  private turn = 0;
  /** When the paper in view was first drawn. */
  private shownAt = Infinity;
  private lifetime = new Lifetime();

  constructor(
    private desk: Desk,
    private around: Surroundings,
    private frame: Frame,
    body: HTMLElement,
  ) {
    this.root = element(body.ownerDocument as Document, "div", {
      id: `tagwright-${crypto.randomUUID()}`,
      class: "tagwright",
      tabindex: "0",
      role: "tree",
      "aria-label": text("name"),
    });
    this.root.addEventListener("keydown", (event) => this.pressed(event));
    body.append(this.root);
    desk.whenStale(this.lifetime, () => this.reload());
    const reloadWhileBusy = setInterval(() => {
      const view = this.sheet?.view;
      if (view?.queued || view?.held_change) this.reload();
    }, 2_000);
    this.lifetime.add(() => clearInterval(reloadWhileBusy));
  }

  get sheet(): Sheet | undefined {
    const reviews = this.item ? this.desk.directory.reviewsOf(this.item) : [];
    const known = reviews.find(({ review }) => review.id === this.around.preferredReview) ?? reviews[0];
    return known && this.item && this.desk.sheet(known, this.item);
  }

  show(item: Zotero.Item | undefined, editable: boolean): void {
    const paper = item?.isAttachment() ? item.parentItem || undefined : item;
    this.editable = editable;
    if (paper === this.item) {
      this.draw();
      return;
    }
    this.leavePicker?.();
    this.item = paper;
    this.turn++;
    this.shownAt = Infinity;
    this.reload();
  }

  destroy(): void {
    this.leavePicker?.();
    this.lifetime.end();
    this.root.remove();
  }

  async reload(): Promise<void> {
    this.draw();
    await this.sheet?.load();
    this.draw();
  }

  focus(): void {
    this.draw();
    this.root.focus({ preventScroll: true });
    this.reveal();
  }

  run(command: Command | undefined, stop?: Stop, quote?: Evidence): void {
    const [pressed, shownAt] = [Date.now(), this.shownAt];
    this.enqueue(stop, (context) => {
      if (command && command in DECISIONS && command !== "undo") {
        if (pressed < shownAt + GLANCE) throw new Error(text("just-shown"));
        if (pressed < context.sheet.widenedAt + GLANCE) throw new Error(text("just-widened"));
      }
      if (quote) context.sheet.lastQuote = { stop: context.stop.id, quote: quote.quote };
      return command && this.perform(command, context);
    });
  }

  useSelection(selected: Selected, use?: Use): void {
    this.enqueue(undefined, (context) => {
      if (!this.editable) throw new Error(text("read-only"));
      return useSelection(context, selected, use);
    });
  }

  openQuote(quote: Evidence, stop: Stop): void {
    this.enqueue(stop, ({ sheet }) => {
      sheet.lastQuote = { stop: stop.id, quote: quote.quote };
      return this.around.openQuote(sheet, quote);
    });
  }

  decideHold(hold: number, outcome: HoldOutcome): void {
    this.enqueue(undefined, async () => {
      await this.desk.call("POST /holds/{hold_id}", [hold], { outcome });
      await this.desk.directory.refresh();
    });
  }

  private pressed(event: KeyboardEvent): void {
    const command = commandFor(event);
    if (!command || !this.sheet) return;
    event.preventDefault();
    event.stopPropagation();
    if (!event.repeat || repeats(command)) this.run(command);
  }

  /** Commands take turns, so that quick typing acts on what each one before has left. */
  private enqueue(at: Stop | undefined, work: (context: Context) => unknown): void {
    const { turn, sheet } = this;
    if (!sheet?.view) return;
    this.leavePicker?.();
    this.root.focus({ preventScroll: true });
    this.pending = this.pending.then(async () => {
      const { view } = sheet;
      if (!view || turn !== this.turn) return;
      const stops = stopsOf(view, (field) => sheet.draft(field));
      const stop = currentStop(stops, at?.id ?? sheet.cursor);
      if (!stop) return;
      [sheet.cursor, sheet.message] = [stop.id, ""];
      try {
        // The suggestions may have been replaced since the click, and another label must not take the blow.
        if (at && stop.id !== at.id) return;
        await work({
          sheet,
          view,
          stops,
          stop,
          ask: (question) => this.ask(sheet, (doc, answer) => picker(doc, question, answer)),
          enter: (entry) => this.ask(sheet, (doc, answer) => editor(doc, entry, answer)),
        });
      } catch (error) {
        sheet.message = explain(error);
        // Keys typed ahead counted on this one working.
        this.turn++;
        await sheet.load();
      } finally {
        this.draw();
        if (!at) this.reveal();
      }
    });
  }

  private async perform(command: Command, context: Context): Promise<unknown> {
    const { sheet, view, stop } = context;
    if (command in DECISIONS && !this.editable) throw new Error(text("read-only"));
    if (command in DECISIONS && sheet.justReplaced) throw new Error(text("just-replaced"));
    if (command in DECISIONS && view.exclusion && !WHILE_EXCLUDED.includes(command))
      throw new Error(text("is-excluded"));
    this.help = command === "help" && !this.help;
    if (command === "quote") await this.around.openQuote(sheet, this.nextQuote(sheet, stop));
    else if (command === "review") await this.switchReview(sheet);
    else if (command === "next" || command === "previous") {
      requireNoDraft(sheet, view);
      await this.around[command](sheet);
      this.turn++;
    }
    return (MOVES[command] ?? DECISIONS[command])?.(context);
  }

  private nextQuote(sheet: Sheet, stop: Stop): Evidence {
    const quotes = quotesOf(stop).filter((quote) => quote.places.length);
    const last = quotes.findIndex(({ quote }) => sheet.lastQuote.stop === stop.id && quote === sheet.lastQuote.quote);
    const quote = quotes[(last + 1) % quotes.length];
    if (!quote) throw new Error(text("no-quote"));
    sheet.lastQuote = { stop: stop.id, quote: quote.quote };
    return quote;
  }

  private async switchReview(sheet: Sheet): Promise<void> {
    const reviews = this.desk.directory.reviewsOf(sheet.item);
    this.around.preferredReview = reviews[(reviews.indexOf(sheet.known) + 1) % reviews.length]?.review.id ?? 0;
    this.shownAt = Infinity;
    await this.reload();
    this.turn++;
  }

  private async ask(
    sheet: Sheet,
    make: (doc: Document, answer: (value?: string) => void) => HTMLElement,
  ): Promise<string | undefined> {
    // A question can follow a slow answer from the service, by when another paper may be in view.
    if (sheet !== this.sheet || this.lifetime.ended) return undefined;
    this.draw();
    // Letters typed ahead were meant for the search box.
    this.turn++;
    return new Promise((resolve) => {
      const finish = (value?: string) => {
        if (this.leavePicker !== finish) return;
        this.leavePicker = undefined;
        sheet.frozen = false;
        if (made.contains(doc.activeElement)) this.root.focus({ preventScroll: true });
        made.remove();
        resolve(value);
      };
      const doc = this.root.ownerDocument as Document;
      const made = make(doc, finish);
      this.leavePicker = finish;
      sheet.frozen = true;
      (this.root.querySelector(".tw-current-field") ?? this.root).append(made);
      const box = made.querySelector<HTMLInputElement>("input, textarea");
      box?.focus();
      box?.setSelectionRange?.(box.value.length, box.value.length);
      made.scrollIntoView?.({ block: "nearest" });
    });
  }

  private draw(): void {
    if (this.lifetime.ended || this.leavePicker) return;
    const { sheet } = this;
    const unpaired = this.desk.directory.link === "unpaired" && Boolean(this.item?.isRegularItem());
    this.frame.setEnabled(Boolean(sheet) || unpaired);
    const scene = sheet && this.scene(sheet);
    if (scene) this.shownAt = Math.min(this.shownAt, Date.now());
    const trouble = troubleOf(this.desk);
    const picture = JSON.stringify([scene, unpaired, trouble, this.item?.id, sheet?.message]);
    if (picture === this.drawn) return;
    this.drawn = picture;
    const doc = this.root.ownerDocument as Document;
    const hadFocus = this.root.contains(doc.activeElement);
    const notice = drawTrouble(doc, this.desk, trouble, scene && !sheet.online ? text("offline") : "");
    const children = scene ? new Drawing(doc, scene, this).paper(notice) : [notice, sheet?.message];
    this.root.replaceChildren(...present(children));
    if (hadFocus) this.root.focus({ preventScroll: true });
    this.root.setAttribute("aria-activedescendant", this.root.querySelector('[aria-selected="true"]')?.id ?? "");
    this.frame.setSectionSummary(scene ? text(`state-${stateOf(scene.view)}`) : "");
  }

  private scene(sheet: Sheet): Scene | undefined {
    const { view } = sheet;
    if (!view) return undefined;
    const { directory } = this.desk;
    const { name, scheme, held, paused } = sheet.known.review;
    const stops = stopsOf(view, (field) => sheet.draft(field));
    const stop = currentStop(stops, sheet.cursor);
    return {
      id: this.root.id,
      view,
      review: { name, scheme, held, paused },
      stops,
      cursor: stop?.id ?? "",
      quote: (stop && currentQuote(stop, sheet.lastQuote)?.quote) ?? "",
      typed: view.fields.map((field) => sheet.typed(field.name)?.label ?? ""),
      drafted: view.fields.map((field) => field.name).filter((field) => sheet.draft(field)),
      message: sheet.message,
      editable: this.editable,
      canUndo: sheet.canUndo,
      severalReviews: directory.reviewsOf(sheet.item).length > 1,
      severalFiles: filesOf(sheet.item).length > 1,
      help: this.help,
    };
  }

  private reveal(): void {
    if (this.root.ownerDocument?.activeElement !== this.root) return;
    // Sections above this one fill in late, and push it down.
    if (this.root.querySelector(".tw-field")?.matches(".tw-current-field")) {
      this.root.closest("collapsible-section")?.scrollIntoView({ block: "start" });
    }
    const wanted = [".tw-current-field", '[aria-selected="true"]', ".tw-message"];
    for (const selector of wanted) this.root.querySelector(selector)?.scrollIntoView?.({ block: "nearest" });
    if (this.help) this.root.querySelector(".tw-help")?.scrollIntoView?.({ block: "nearest" });
  }
}

import type { Evidence, Field, FieldView, LabelView, PaperView, Review } from "../api";
import { type Child, element, onClick } from "../dom";
import { isValue, shownName, takesOne } from "../kinds";
import { text } from "../strings";
import { type Command, KEYS, keyName } from "./keys";
import { applies, cellValues, quotesOf, type Stop } from "./stops";
import { titleOf } from "./values";

const MARKS = { accepted: "✓", inherited: "•", suggested: "?", rejected: "✕", other: "" };

/** All that a drawing depends on. */
export interface Scene {
  id: string;
  view: PaperView;
  review: Pick<Review, "name" | "scheme" | "held" | "paused">;
  stops: Stop[];
  cursor: string;
  /** The quote that keys act on. */
  quote: string;
  drafted: string[];
  /** For each field, what was typed and not saved. */
  typed: string[];
  message: string;
  editable: boolean;
  canUndo: boolean;
  severalReviews: boolean;
  severalFiles: boolean;
  help: boolean;
}

export type HoldOutcome = "checked" | "unchecked" | "dismissed";

export interface Handlers {
  run(command: Command | undefined, stop?: Stop, quote?: Evidence): void;
  openQuote(quote: Evidence, stop: Stop): void;
  decideHold(hold: number, outcome: HoldOutcome): void;
}

export function stateOf({ status, exclusion }: PaperView) {
  return exclusion ? "excluded" : (status ?? "queued");
}

export class Drawing {
  constructor(
    private doc: Document,
    private scene: Scene,
    private on: Handlers,
  ) {}

  paper(trouble: Child): Child[] {
    const { view, review, editable, canUndo, help } = this.scene;
    if (view.exclusion) return this.excluded(trouble);
    const asked = view.fields.filter((field) => field.applies !== false);
    const settled = asked.filter((field) => field.settled).length;
    const doubts = view.fields.flatMap((field) => field.doubts);
    return [
      this.div(
        "tw-summary",
        this.state(),
        this.div("tw-quiet tw-grow", text("settled-count", { settled, all: asked.length })),
        this.scene.severalReviews && this.button("review", "tw-link", undefined, review.name),
        editable && this.button("exclude", "tw-link"),
        this.button("help", "tw-link"),
      ),
      this.div(
        "tw-toolbar",
        editable && this.button(view.status === "checked" ? "uncheck" : "check", ""),
        this.button("next", ""),
        editable && canUndo && this.button("undo", ""),
      ),
      help && this.help(),
      trouble,
      review.paused && this.div("tw-notice", text("review-paused")),
      view.queued && view.coding_id !== null && this.div("tw-notice", text("being-coded")),
      view.blind && this.div("tw-notice", text("blind")),
      this.hold(),
      ...view.problems.filter((each) => !doubts.includes(each)).map((each) => this.div("tw-notice", each)),
      ["abstract", "ocr"].includes(view.reading?.source ?? "") &&
        this.div("tw-notice", text(view.reading?.source === "ocr" ? "read-ocr" : "read-abstract")),
      ...view.fields.map((field, index) =>
        field.applies === false ? this.inapplicable(field) : this.field(field, this.scene.typed[index]),
      ),
      this.about(),
    ];
  }

  private excluded(trouble: Child): Child[] {
    const { view, review, editable, canUndo, message, severalReviews } = this.scene;
    return [
      this.div("tw-summary", this.state(), severalReviews && this.button("review", "tw-link", undefined, review.name)),
      this.div(
        "tw-toolbar",
        this.button("next", ""),
        editable && this.button("readmit", ""),
        editable && canUndo && this.button("undo", ""),
      ),
      trouble,
      this.div("", text("excluded-because", { reason: view.exclusion ?? "" })),
      message && element(this.doc, "div", { class: "tw-notice tw-message", role: "alert" }, message),
    ];
  }

  private state(): HTMLElement {
    const state = stateOf(this.scene.view);
    return this.div(`tw-state tw-${state}`, text(`state-${state}`));
  }

  private inapplicable(field: FieldView): HTMLElement {
    return this.div(
      "tw-field tw-quiet",
      this.div("tw-field-head", this.div("tw-grow", field.name), text("not-applicable")),
      this.div("", text("applies-when", { condition: field.applies_when })),
      ...field.doubts.map((doubt) => this.div("tw-notice", doubt)),
    );
  }

  private field(field: FieldView, typed = ""): HTMLElement {
    const { stops, cursor, editable, drafted, message } = this.scene;
    const own = stops.filter((stop) => stop.field === field);
    const current = own.find((stop) => stop.id === cursor);
    const isDraft = drafted.includes(field.name);
    const settled = field.settled && !isDraft;
    const made = this.div(
      `tw-field${current ? " tw-current-field" : ""}`,
      this.div(
        "tw-field-head",
        this.div("tw-field-name tw-grow", field.name),
        settled && this.div("tw-settled", text("field-settled")),
      ),
      current && field.question && this.div("tw-quiet tw-question", field.question),
      ...field.doubts.map((doubt) => this.div("tw-notice", doubt)),
      field.disputed && this.div("tw-notice", text("disputed")),
      ...own.map((stop) => this.stop(stop)),
      isDraft && this.div("tw-notice", text("rows-unsaved")),
      typed && this.div("tw-notice", text("typed-unsaved", { typed })),
      current && field.remark && this.div("tw-quiet", field.remark),
      current && message && element(this.doc, "div", { class: "tw-notice tw-message", role: "alert" }, message),
      current &&
        editable &&
        this.div(
          "tw-field-actions",
          isValue(field.kind)
            ? this.button("edit", "tw-link", current, text("edit-value"))
            : this.button("choose", "tw-link", current, field.kind === "records" ? text("add-row") : undefined),
          this.button("none", "tw-link", current, isValue(field.kind) ? text("not-reported") : undefined),
          !settled && this.button("confirm", "tw-link", current),
          settled && !takesOne(field.kind) && this.button("reopen", "tw-link", current),
        ),
    );
    made.setAttribute("role", "group");
    made.setAttribute("aria-label", field.name);
    return made;
  }

  private stop(stop: Stop): HTMLElement {
    const { cursor, stops, id } = this.scene;
    const isCurrent = stop.id === cursor;
    const isOpen = stop.label?.standing === "suggested";
    const quotes = isCurrent ? quotesOf(stop) : isOpen ? stop.label?.evidence.slice(0, 1) : [];
    const standing = stop.label?.standing ?? (stop.row ? "row" : "empty");
    const made = element(
      this.doc,
      "div",
      {
        id: `${id}-${stops.indexOf(stop)}`,
        class: `tw-stop tw-${standing}`,
        role: "treeitem",
        "aria-selected": String(isCurrent),
      },
      stop.label ? this.label(stop, stop.label) : stop.row ? this.row(stop) : this.empty(stop.field),
      isCurrent && stop.label?.definition && this.div("tw-detail tw-quiet", stop.label.definition),
      stop.label?.derived && this.div("tw-detail tw-notice", text("derived")),
      ...(quotes ?? []).map((quote) => this.quote(quote, stop, isCurrent)),
      isCurrent && stop.label?.reasoning && this.div("tw-detail", stop.label.reasoning),
    );
    made.addEventListener("click", () => this.on.run(undefined, stop));
    return made;
  }

  private label(stop: Stop, { standing, name, confidence, status }: LabelView): HTMLElement {
    const unchecked = status === "unchecked";
    const meaning = text(unchecked ? "standing-unchecked" : `standing-${standing}`);
    const mark = { class: "tw-mark", role: "img", title: meaning, "aria-label": meaning };
    return this.div(
      "tw-line",
      element(this.doc, "span", mark, MARKS[standing]),
      this.div("tw-name tw-grow", shownName(stop.field, name)),
      unchecked && this.div("tw-unchecked", text("unchecked")),
      confidence !== null && this.div("tw-quiet tw-confidence", `${Math.round(100 * confidence)}%`),
      this.icon("accept", stop, standing !== "accepted" || unchecked),
      this.icon("reject", stop, standing !== "rejected"),
    );
  }

  private row(stop: Stop): HTMLElement {
    const { review, drafted } = this.scene;
    const columns: Field[] = review.scheme.fields.find(({ name }) => name === stop.field.name)?.fields ?? [];
    const shown = columns.filter((column) => applies(stop.field, column, stop.row?.cells ?? {}));
    const cells = shown.flatMap((column) => [
      this.div("tw-quiet", titleOf(column)),
      this.div("", cellValues(stop.row?.cells ?? {}, column.name).join(", ") || "–"),
    ]);
    const standing = stop.field.settled && !drafted.includes(stop.field.name) ? "accepted" : "suggested";
    return this.div(
      `tw-line tw-${standing}`,
      element(this.doc, "span", { class: "tw-mark", title: text(`standing-${standing}`) }, MARKS[standing]),
      this.div("tw-cells tw-grow", ...cells),
      this.icon("edit", stop, true),
      this.icon("reject", stop, true),
    );
  }

  private empty(field: FieldView): HTMLElement {
    const none = isValue(field.kind) ? field.none_name : text("field-none");
    return this.div("tw-line tw-quiet", field.none_applies ? none : text("field-empty"));
  }

  private quote(quote: Evidence, stop: Stop, isCurrent: boolean): HTMLElement {
    const page = quote.places[0]?.page;
    const where = [quote.own && text("own-quote"), quote.section, page && text("page", { page })]
      .filter(Boolean)
      .join(", ");
    const made = this.div(
      `tw-quote${quote.own ? " tw-own" : ""}${isCurrent && quote.quote === this.scene.quote ? " tw-current-quote" : ""}`,
      quote.header && this.div("tw-quiet", quote.header.split("\n")[0]),
      this.div(
        "tw-quote-text",
        ...this.marked(quote.quote, quote === stop.label?.evidence[0] ? stop.label.span : null, isCurrent),
      ),
      this.div(
        "tw-line",
        this.div("tw-quiet tw-grow", where),
        isCurrent && this.icon("keep-quote", stop, !quote.own, quote),
        isCurrent && this.icon("reject-quote", stop, true, quote),
      ),
    );
    if (page) {
      made.classList.add("tw-placed");
      made.setAttribute("title", this.tooltip("quote"));
      onClick(made, () => this.on.openQuote(quote, stop));
    }
    return made;
  }

  /** The quote with its value marked. Where only two lines show, it begins shortly before the value. */
  private marked(quote: string, span: number[] | null, whole: boolean): Child[] {
    if (!span) return [quote];
    const [letters, [start = 0, end]] = [[...quote], span];
    const before = letters.slice(0, start).join("");
    return [
      whole ? before : before.replace(/^.*\s(?=.{30,}$)/su, "… "),
      element(this.doc, "mark", {}, letters.slice(start, end).join("")),
      letters.slice(end).join(""),
    ];
  }

  private hold(): Child {
    const { view, review } = this.scene;
    if (view.held_change === null) return null;
    const hold = review.held.find(({ id }) => id === view.held_change);
    if (!hold) return this.div("tw-notice", text("held-pending"));
    const outcomes = (["checked", "unchecked", "dismissed"] as const).map((outcome) =>
      onClick(element(this.doc, "button", {}, text(`hold-${outcome}`)), () => this.on.decideHold(hold.id, outcome)),
    );
    const summary = text("held", { summary: hold.summary, papers: hold.papers });
    return this.div("tw-notice", summary, this.div("tw-toolbar", ...outcomes));
  }

  private about(): HTMLElement {
    const { view, severalFiles, editable } = this.scene;
    const reasoning = element(
      this.doc,
      "details",
      {},
      element(this.doc, "summary", {}, text("reasoning")),
      this.div("tw-reasoning", view.reasoning),
    );
    return this.div(
      "tw-about",
      this.div(
        "tw-cells",
        ...Object.entries(view.about).flatMap(([name, value]) => [this.div("tw-quiet", name), this.div("", value)]),
      ),
      severalFiles && editable && this.button("attachment", "tw-link"),
      view.reasoning && reasoning,
    );
  }

  private help(): HTMLElement {
    const lines = (Object.keys(KEYS) as Command[]).flatMap((command) => [
      element(this.doc, "kbd", {}, keyName(command)),
      this.div("", text(`do-${command}`)),
    ]);
    return this.div("tw-help tw-cells", ...lines);
  }

  private button(
    command: Command,
    className: string,
    stop?: Stop,
    label = text(`do-${command}`),
    quote?: Evidence,
  ): HTMLElement {
    const attributes = { class: className, title: this.tooltip(command), tabindex: "-1", "data-command": command };
    return onClick(element(this.doc, "button", attributes, label), () => this.on.run(command, stop, quote));
  }

  private icon(command: Command, stop: Stop, offered: boolean, quote?: Evidence): Child {
    if (!this.scene.editable) return null;
    const made = this.button(command, `tw-icon${offered ? "" : " tw-unoffered"}`, stop, "", quote);
    made.setAttribute("aria-label", text(`do-${command}`));
    return made;
  }

  private tooltip(command: Command): string {
    return `${text(`do-${command}`)} (${keyName(command)})`;
  }

  private div(className: string, ...children: Child[]): HTMLElement {
    return element(this.doc, "div", { class: className }, ...children);
  }
}

import { type Action, type Decision, type PaperView, QUOTE_DECISIONS, type Row } from "./api";
import type { Desk } from "./desk";
import type { Known } from "./directory";
import { saveDelta, tagNames } from "./items";
import { type Delta, deltaFor, viewFromTags } from "./offline";
import { coder } from "./prefs";
import type { Typed } from "./saved";
import { Refused, Unreachable } from "./service";
import { text } from "./strings";

const REACTION_TIME = 1_000;

function suggestions(view?: PaperView): string[] {
  return (view?.fields ?? []).flatMap(({ name: field, labels }) =>
    labels.filter(({ standing }) => standing === "suggested").map(({ name }) => `${field}: ${name}`),
  );
}

/** One paper in one review as it is being checked. The library's pane and the reader's share it. */
export class Sheet {
  cursor = "";
  message = "";
  lastQuote = { stop: "", quote: "" };
  /** While a box is open the pane is not redrawn, so what its answer is based on must not change either. */
  frozen = false;
  /** When a decision last brought up suggestions, as one does that makes another field apply. */
  widenedAt = 0;
  private served?: PaperView;
  private undos: { cursor: string; run: () => Promise<unknown> }[] = [];
  private revision = 0;
  private replacedAt = 0;

  constructor(
    private desk: Desk,
    private first: Known,
    readonly item: Zotero.Item,
  ) {}

  get known(): Known {
    return this.desk.directory.find(this.first.review.id) ?? this.first;
  }

  get paperID(): number | undefined {
    return this.known.rows.get(this.item.key)?.id;
  }

  get view(): PaperView | undefined {
    const { directory } = this.desk;
    if (directory.online || directory.link === "connecting") return this.served;
    return viewFromTags(this.known.convention, this.known.review.scheme.fields, tagNames(this.item), this.served);
  }

  get online(): boolean {
    return this.desk.directory.online;
  }

  /** A key pressed this soon after the labels were changed from elsewhere was meant for the old ones. */
  get justReplaced(): boolean {
    return Date.now() - this.replacedAt < REACTION_TIME;
  }

  get canUndo(): boolean {
    return this.undos.length > 0;
  }

  async load(): Promise<void> {
    if (!this.desk.directory.online || this.paperID === undefined) return;
    const revision = ++this.revision;
    try {
      const view = await this.desk.call("GET /papers/{paper_id}", [this.paperID]);
      // An answer that a decision has overtaken would show the paper as it was before.
      if (revision !== this.revision || this.frozen) return;
      const { coding_id, seen } = this.served ?? view;
      if (coding_id !== view.coding_id) this.cursor = "";
      if (coding_id !== view.coding_id || seen !== view.seen) this.replacedAt = Date.now();
      this.show(view);
    } catch (error) {
      if (error instanceof Refused && error.status !== 401) this.message = error.message;
      else this.desk.directory.failed(error);
    }
  }

  show(view: PaperView): void {
    this.revision++;
    this.served = view;
  }

  async decide(decision: Decision): Promise<void> {
    const { directory, call } = this.desk;
    const paper = this.paperID;
    if (!directory.online || paper === undefined) return this.decideByTags(decision);
    const action: Action = {
      ...decision,
      id: crypto.randomUUID(),
      route: "addon",
      coder: coder(),
      coding_id: decision.unchecked ? null : (this.served?.coding_id ?? null),
      ...(!decision.unchecked && { seen: this.seen(decision) }),
    };
    try {
      const before = suggestions(this.served);
      this.show(await call("POST /addon/papers/{paper_id}/actions", [paper], action));
      if (suggestions(this.served).some((each) => !before.includes(each))) this.widenedAt = Date.now();
    } catch (error) {
      if (!(error instanceof Unreachable)) throw error;
      directory.failed(error);
      if (!error.mayHaveArrived) return this.decideByTags(decision);
      await this.desk.keepUnanswered(this, paper, action);
      throw new Error(text("decision-unanswered"), { cause: error });
    }
    this.recorded(paper, action);
  }

  /** The service has this action. */
  recorded(paper: number, action: Action): void {
    const leavesRows = QUOTE_DECISIONS.some((kind) => kind === action.kind);
    const draft = action.field === undefined || leavesRows ? undefined : this.draft(action.field);
    if (draft) this.setDraft(action.field as string, undefined);
    const spread = () => {
      this.desk.writeTags(paper);
      // The state column takes an exclusion from the directory.
      if (action.kind === "exclude" || action.kind === "readmit") this.desk.directory.refresh();
    };
    this.remember(async () => {
      this.show(await this.desk.call("POST /addon/papers/{paper_id}/actions/{action_id}/undo", [paper, action.id]));
      if (draft) this.setDraft(action.field as string, draft);
      spread();
    });
    spread();
  }

  async undo(): Promise<void> {
    const last = this.undos.at(-1);
    if (!last) throw new Error(text("nothing-to-undo"));
    try {
      await last.run();
    } catch (error) {
      if (error instanceof Refused) this.undos.pop();
      throw error;
    }
    this.undos.pop();
    this.cursor = last.cursor;
  }

  /** The usual reasons for excluding a paper, and those that this review has used. */
  async reasons(): Promise<string[]> {
    if (!this.online) throw new Error(text("needs-service"));
    return (await this.desk.call("GET /reviews/{review_id}/exclusions", [this.known.review.id])).reasons;
  }

  async chooseAttachment(key: string): Promise<void> {
    const choose = (key: string) =>
      this.desk.call("POST /addon/papers/{paper_id}/attachment", [this.paperID ?? 0], { key });
    const { previous } = await choose(key);
    this.remember(() => choose(previous));
    this.message = text("attachment-chosen");
  }

  draft(field: string): Row[] | undefined {
    return this.desk.saved.drafts[this.draftKey(field)];
  }

  /** Rows count only once their field is confirmed, or editing one would accept the others unseen. */
  editRows(field: string, rows: Row[]): void {
    const before = this.draft(field);
    if (!before) this.rebaseDraft(field);
    this.remember(async () => this.setDraft(field, before));
    this.setDraft(field, rows);
  }

  /** Notes the recorded rows that a draft hides. True if they have changed since it was begun or last rebased. */
  rebaseDraft(field: string): boolean {
    const [{ draftBases }, key] = [this.desk.saved, this.draftKey(field)];
    const [before, rows] = [draftBases[key], this.served?.fields.find(({ name }) => name === field)?.rows];
    if (rows) draftBases[key] = JSON.stringify(rows);
    return before !== undefined && before !== draftBases[key];
  }

  typed(field: string): Typed | undefined {
    return this.desk.saved.typed[this.draftKey(field)];
  }

  setTyped(field: string, typed: Typed | undefined): void {
    if (typed) this.desk.saved.typed[this.draftKey(field)] = typed;
    else delete this.desk.saved.typed[this.draftKey(field)];
  }

  /** Apart from `setTyped`, which runs at each keystroke. */
  keepTyped(): void {
    this.desk.saved.save();
  }

  /** The tags that a decision is about, to tell later whether anyone has changed them. */
  tagsOf({ field }: Decision): string {
    const [{ convention }, tags] = [this.known, tagNames(this.item)];
    const spellings = convention.labels(tags, field).map((tag) => tag.spelling);
    return JSON.stringify([spellings.sort(), field === undefined && convention.status(tags) === "checked"]);
  }

  /** What the service must still have for the decision to count. Older services have no such thing. */
  private seen({ field }: Decision): string | undefined {
    return (this.served?.fields.find(({ name }) => name === field) ?? this.served)?.seen;
  }

  private async decideByTags(decision: Decision): Promise<void> {
    const { convention, review } = this.known;
    const delta = deltaFor(convention, review.scheme.fields, tagNames(this.item), decision);
    if (!delta) throw new Error(text("needs-service"));
    const edit = (change: Delta) => Zotero.DB.executeTransaction(() => saveDelta(this.item, change));
    await edit(delta);
    this.remember(() => edit({ add: delta.remove, remove: delta.add }));
  }

  private remember(run: () => Promise<unknown>): void {
    this.undos.push({ cursor: this.cursor, run });
  }

  private setDraft(field: string, rows: Row[] | undefined): void {
    const { saved } = this.desk;
    if (rows) saved.drafts[this.draftKey(field)] = rows;
    else for (const kept of [saved.drafts, saved.draftBases]) delete kept[this.draftKey(field)];
    saved.save();
  }

  private draftKey(field: string): string {
    return `${this.known.review.id}/${this.item.key}/${field}`;
  }
}

import type { Action } from "./api";
import { Directory, type Known } from "./directory";
import { findItem } from "./items";
import type { Lifetime } from "./lifetime";
import type { Saved } from "./saved";
import { type Call, Refused } from "./service";
import { Sheet } from "./sheet";
import { Starter } from "./starter";

/** What the panes, columns and menus share. */
export class Desk {
  readonly directory: Directory;
  readonly starter: Starter;
  private reloaders = new Set<() => void>();
  private sheets = new Map<string, Sheet>();
  private tagsOwed = new Set<number>();
  private writing = false;

  constructor(
    readonly call: Call,
    readonly saved: Saved,
    readonly version: string,
  ) {
    this.directory = new Directory(call, saved);
    this.starter = new Starter(this.directory);
    this.directory.onAnswer = () => this.resend();
  }

  sheet(known: Known, item: Zotero.Item): Sheet {
    const id = `${known.review.id}/${item.id}`;
    if (!this.sheets.has(id)) this.sheets.set(id, new Sheet(this, known, item));
    return this.sheets.get(id) as Sheet;
  }

  /** Whoever shows a paper listens here, to ask the service for it again. */
  whenStale(lifetime: Lifetime, reload: () => unknown): void {
    const soon = lifetime.debounced(reload, 50);
    for (const listeners of [this.directory.listeners, this.reloaders]) {
      listeners.add(soon);
      lifetime.add(() => listeners.delete(soon));
    }
  }

  reload(): void {
    for (const reload of [...this.reloaders]) reload();
  }

  /** One request at a time, so that a slow pass cannot take up all the service's threads. */
  async writeTags(paper: number): Promise<void> {
    this.tagsOwed.add(paper);
    if (this.writing) return;
    this.writing = true;
    for (const each of this.tagsOwed) {
      this.tagsOwed.delete(each);
      // If this fails, the service's next pass writes them.
      await this.call("POST /addon/papers/{paper_id}/tags", [each]).catch(() => {});
    }
    this.writing = false;
  }

  async keepUnanswered(sheet: Sheet, paper: number, action: Action): Promise<void> {
    const review = sheet.known.review.id;
    this.saved.unanswered.push({ review, paper, key: sheet.item.key, action, tags: sheet.tagsOf(action) });
    await this.saved.save();
  }

  /** The service applies an action's id only once. A decision that later tag edits have overtaken is dropped. */
  private async resend(): Promise<void> {
    for (const { review, paper, key, action, tags } of [...this.saved.unanswered]) {
      const known = this.directory.find(review);
      const item = known?.rows.get(key)?.id === paper && findItem(known.library, key);
      const sheet = known && item && this.sheet(known, item);
      if (sheet && sheet.tagsOf(action) === tags) {
        try {
          await this.call("POST /addon/papers/{paper_id}/actions", [paper], action);
          sheet.recorded(paper, action);
          sheet.message = "";
        } catch (error) {
          if (!(error instanceof Refused)) throw error;
          sheet.message = error.message;
        }
      }
      this.saved.unanswered.shift();
      await this.saved.save();
    }
  }
}

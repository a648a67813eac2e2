import type { Action, Review, Row } from "./api";

/** A decision that was sent and never answered. */
export interface Unanswered {
  review: number;
  paper: number;
  key: string;
  action: Action;
  /** The tags that it concerns, as they were then. */
  tags: string;
}

export type Typed = Pick<Action, "quote" | "page"> & { label: string };

/** What outlasts a restart of Zotero. */
export class Saved {
  reviews: Review[] = [];
  unanswered: Unanswered[] = [];
  /** Rows that a person has edited and not confirmed, by review, item and field. */
  drafts: Record<string, Row[]> = {};
  /** The recorded rows that each draft was made from. */
  draftBases: Record<string, string> = {};
  /** Text that a person has typed and the service has not taken, by review, item and field. */
  typed: Record<string, Typed> = {};
  private writing: Promise<unknown> = Promise.resolve();

  static path(): string {
    return PathUtils.join(PathUtils.profileDir, "tagwright.json");
  }

  async load(): Promise<void> {
    const { reviews, unanswered, drafts, draftBases, typed } = await IOUtils.readJSON(Saved.path()).catch(() => ({}));
    Object.assign(this, {
      reviews: reviews ?? [],
      unanswered: unanswered ?? [],
      drafts: drafts ?? {},
      draftBases: draftBases ?? {},
      typed: typed ?? {},
    });
  }

  save(): Promise<unknown> {
    const { unanswered, drafts, draftBases, typed } = this;
    const content = {
      reviews: this.reviews.map((review) => ({ ...review, papers: [] })),
      unanswered,
      drafts,
      draftBases,
      typed,
    };
    this.writing = this.writing
      .then(() => IOUtils.writeJSON(Saved.path(), content, { tmpPath: `${Saved.path()}.part` }))
      .catch(Zotero.logError);
    return this.writing;
  }
}

import type { PaperRow, Review } from "./api";
import { inCollection, libraryID, tagNames } from "./items";
import { pref } from "./prefs";
import type { Saved } from "./saved";
import { type Call, Refused } from "./service";
import { explain } from "./strings";
import { Convention } from "./tags";

export type Link = "unpaired" | "connecting" | "online" | "down" | "refused";

export interface Known {
  review: Review;
  convention: Convention;
  library: number | false;
  rows: Map<string, PaperRow>;
}

/** Every review and the papers in it, from one request, so that nothing else has to ask per item. */
export class Directory {
  reviews: Known[] = [];
  /** The version of the add-on that comes with the service. */
  offeredVersion = "";
  link: Link = pref("token") ? "connecting" : "unpaired";
  problem = "";
  readonly listeners = new Set<() => void>();
  /** Runs whenever the service has answered, before anything is drawn from it. */
  onAnswer: () => Promise<void> = async () => {};
  private latest = "";
  private asking?: Promise<void>;

  constructor(
    private call: Call,
    private saved: Saved,
  ) {
    this.index(saved.reviews);
  }

  get online(): boolean {
    return this.link === "online";
  }

  find(reviewID: number): Known | undefined {
    return this.reviews.find(({ review }) => review.id === reviewID);
  }

  /** The reviews that code the item. */
  reviewsOf(item: Zotero.Item): Known[] {
    return this.reviews.filter((known) => !known.review.screening && this.holds(known, item));
  }

  screeningsOf(item: Zotero.Item): Known[] {
    return this.reviews.filter((known) => known.review.screening && this.holds(known, item));
  }

  /** Without the service, a paper is known by its status tag. A record is always known by its collection. */
  holds({ review, library, rows, convention }: Known, item: Zotero.Item): boolean {
    if (library !== item.libraryID || item.deleted || !item.isRegularItem()) return false;
    if (review.screening) return inCollection(item, review.source);
    return rows.has(item.key) || (!this.online && convention.status(tagNames(item)) !== null);
  }

  refresh(): Promise<void> {
    this.asking ??= this.ask().finally(() => {
      this.asking = undefined;
    });
    return this.asking;
  }

  /** Notes what a failed request says about the service. */
  failed(error: unknown): void {
    this.setLink(error instanceof Refused ? "refused" : "down", explain(error));
  }

  changed(): void {
    for (const listener of [...this.listeners]) listener();
  }

  private async ask(): Promise<void> {
    if (!pref("token")) {
      this.latest = "";
      this.index([]);
      return this.setLink("unpaired");
    }
    try {
      // The first services did not say, and all came with 0.1.0.
      const { reviews, addon_version = "0.1.0" } = await this.call("GET /addon/overview");
      const answer = JSON.stringify([reviews, addon_version]);
      const isNews = answer !== this.latest;
      [this.latest, this.offeredVersion] = [answer, addon_version];
      if (isNews) {
        this.index(reviews);
        this.saved.reviews = reviews;
        this.saved.save();
      }
      await this.onAnswer();
      this.setLink("online", "", isNews);
    } catch (error) {
      this.failed(error);
    }
  }

  private setLink(link: Link, problem = "", isNews = false): void {
    if (link === this.link && problem === this.problem && !isNews) return;
    [this.link, this.problem] = [link, problem];
    this.changed();
  }

  private index(reviews: Review[]): void {
    this.reviews = reviews.map((review) => ({
      review,
      convention: new Convention(review),
      library: libraryID(review.source.library),
      rows: new Map(review.papers.map((row) => [row.key, row])),
    }));
  }
}

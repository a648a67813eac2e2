import type { RecordView, Turn, Verdict } from "../api";
import type { Desk } from "../desk";
import { delay, type Lifetime } from "../lifetime";
import { coder } from "../prefs";
import { Unreachable } from "../service";
import { text } from "../strings";

/** One review's screening since Zotero started. Each step gives the record that is to be shown next. */
export class Sitting {
  /** Whether the records that were put aside come up, in place of new ones. */
  deferred = false;
  private made: { paper: number; id: string }[] = [];

  constructor(
    private lifetime: Lifetime,
    private desk: Desk,
    private reviewID: number,
  ) {}

  get canUndo(): boolean {
    return this.made.length > 0;
  }

  look(key: string): Promise<Turn> {
    return this.desk.call("GET /addon/reviews/{review_id}/records/{key}", [this.reviewID, key]);
  }

  /** `waiting` hears of it while the records are still being ranked, and can give up by throwing. */
  async next(waiting: () => void, after?: number): Promise<Turn> {
    const request = { deferred: this.deferred, ...(this.deferred && { after }) };
    for (;;) {
      const turn = await this.desk.call("POST /reviews/{review_id}/screening/next", [this.reviewID], request);
      if (!turn.preparing || this.lifetime.ended) return turn;
      if (turn.screening.problem) throw new Error(turn.screening.problem);
      waiting();
      await delay(1_000);
    }
  }

  async decide({ id: paper, seen }: RecordView, decision: Verdict, reason = ""): Promise<Turn> {
    const id = crypto.randomUUID();
    const body = { id, decision, reason, seen, route: "addon" as const, coder: coder(), deferred: this.deferred };
    const turn = await this.desk.call("POST /records/{paper_id}/decisions", [paper], body).catch((error) => {
      if (!(error instanceof Unreachable)) throw error;
      this.desk.directory.failed(error);
      throw new Error(text(error.mayHaveArrived ? "screen-unanswered" : "screen-unrecorded"), { cause: error });
    });
    this.made.push({ paper, id });
    this.desk.writeTags(paper);
    return turn;
  }

  async undo(): Promise<Turn> {
    const last = this.made.pop();
    if (!last) throw new Error(text("screen-nothing-to-undo"));
    try {
      return await this.desk.call("POST /records/{paper_id}/decisions/{decision_id}/undo", [last.paper, last.id]);
    } catch (error) {
      if (error instanceof Unreachable) this.made.push(last);
      throw error;
    } finally {
      this.desk.writeTags(last.paper);
    }
  }
}

import type { Models, ReviewStatus } from "./api";
import type { Desk } from "./desk";
import { attempt } from "./dialogs";
import { type Child, element, present } from "./dom";
import { pair, unpair } from "./pairing";
import { pref, setPref } from "./prefs";
import { explain, text } from "./strings";

function lastTraining({ last_training: training }: Models): string {
  if (!training) return text("settings-never-trained");
  const { state, stage, done, total, message } = training;
  const when = new Date(1000 * training.started_at).toLocaleString(Zotero.locale, {
    dateStyle: "medium",
    timeStyle: "short",
  });
  if (state === "running") return text("settings-training", { when, stage, done, total });
  return text("settings-trained", { when, outcome: message || state });
}

/** The page in Zotero's settings. */
export class Settings {
  private doc: Document;
  private window: Window;

  constructor(
    private desk: Desk,
    private root: HTMLElement,
  ) {
    this.doc = root.ownerDocument as Document;
    this.window = this.doc.defaultView as Window;
    this.check();
  }

  private async check(): Promise<void> {
    const paired = Boolean(pref("token"));
    let [state, reviews] = [text("unpaired"), [] as Child[]];
    if (paired) {
      try {
        const status = await this.desk.call("GET /status");
        state = text("connected", { version: status.version });
        reviews = await Promise.all(status.reviews.map((review) => this.review(review)));
      } catch (error) {
        state = explain(error);
      }
      this.desk.directory.refresh();
    }
    const page = [
      this.group(
        text("settings-connection"),
        element(this.doc, "div", { id: "tagwright-state", role: "status" }, state),
        this.line(
          this.button(text(paired ? "pair-again" : "pair"), () => pair(this.desk, this.window)),
          this.button(text("pair-with-file"), () => pair(this.desk, this.window, true)),
          paired && this.button(text("settings-check"), () => {}),
          paired && this.button(text("unpair"), () => unpair(this.desk)),
        ),
        paired && this.input("url", text("settings-address")),
      ),
      this.group(
        text("settings-checking"),
        this.input("coder", text("settings-coder"), Zotero.Users.getCurrentUsername() || ""),
        this.quiet(text("settings-keys", { key: `${Zotero.isMac ? "⇧⌘" : "Ctrl+Shift+"}${pref("key")}` })),
      ),
      ...reviews,
    ];
    this.root.replaceChildren(...present(page));
  }

  private async review(review: ReviewStatus): Promise<HTMLElement> {
    const { papers, checked, queued } = review;
    const models = await this.desk.call("GET /reviews/{review_id}/models", [review.id]);
    const retrain = () => this.desk.call("POST /reviews/{review_id}/train", [review.id]);
    return this.group(
      text("settings-review", { review: review.name }),
      this.line(text("settings-progress", { papers, checked, queued })),
      ...review.problems.map((problem) => this.line(problem)),
      this.line(text("settings-model", { model: review.model || "–" })),
      models.current && this.line(text(models.frozen ? "settings-frozen" : "settings-version", { id: models.current })),
      this.line(lastTraining(models)),
      models.cannot_train ? this.quiet(models.cannot_train) : this.line(this.button(text("settings-retrain"), retrain)),
    );
  }

  private group(title: string, ...children: Child[]): HTMLElement {
    const box = this.doc.createXULElement("groupbox") as unknown as HTMLElement;
    const label = this.doc.createXULElement("label");
    label.append(element(this.doc, "h2", {}, title));
    box.append(label, ...present(children));
    return box;
  }

  private line(...children: Child[]): HTMLElement {
    return element(this.doc, "div", { class: "tw-setting" }, ...children);
  }

  private quiet(words: string): HTMLElement {
    return element(this.doc, "div", { class: "tw-setting tw-quiet" }, words);
  }

  private button(label: string, work: () => unknown): Element {
    const button = this.doc.createXULElement("button");
    button.setAttribute("label", label);
    button.addEventListener("command", async () => {
      await attempt(this.window, work);
      await this.check();
    });
    return button;
  }

  private input(name: "url" | "coder", label: string, placeholder = ""): HTMLElement {
    const input = element(this.doc, "input", { type: "text", value: pref(name), placeholder, size: "28" });
    input.addEventListener("change", () => setPref(name, input.value.trim()));
    return element(this.doc, "label", { class: "tw-setting" }, label, input);
  }
}

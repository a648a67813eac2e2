import type { Models, ReviewStatus } from "./api";
import type { Desk } from "./desk";
import { attempt } from "./dialogs";
import { type Child, element, present } from "./dom";
import { pair, unpair } from "./pairing";
import { pref, setPref } from "./prefs";
import { explain, text } from "./strings";
import { drawTrouble, troubleOf } from "./trouble";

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
  private trouble = "";

  constructor(
    private desk: Desk,
    private root: HTMLElement,
  ) {
    this.doc = root.ownerDocument as Document;
    this.window = this.doc.defaultView as Window;
    // Not at every change, which would wipe a name that is being typed.
    const follow = () => this.trouble !== JSON.stringify(troubleOf(desk) ?? null) && this.check();
    desk.directory.listeners.add(follow);
    this.window.addEventListener("unload", () => desk.directory.listeners.delete(follow));
    this.check();
  }

  private async check(): Promise<void> {
    const { desk } = this;
    const { directory, starter } = desk;
    await directory.refresh();
    const [paired, trouble] = [Boolean(pref("token")), troubleOf(desk)];
    this.trouble = JSON.stringify(trouble ?? null);
    let [state, reviews] = [paired ? "" : text("unpaired"), [] as Child[]];
    if (directory.online) {
      try {
        const status = await desk.call("GET /status");
        state = text("connected", { version: status.version, addon: desk.version });
        const coded = status.reviews.filter(({ screening }) => !screening);
        reviews = await Promise.all(coded.map((review) => this.review(review)));
      } catch (error) {
        state = explain(error);
      }
    }
    const page = [
      this.group(
        text("settings-connection"),
        element(this.doc, "div", { id: "tagwright-state", role: "status" }, state),
        paired && drawTrouble(this.doc, desk, trouble),
        this.line(
          this.button(text(paired ? "pair-again" : "pair"), () => pair(this.desk, this.window)),
          this.button(text("pair-with-file"), () => pair(this.desk, this.window, true)),
          paired && this.button(text("settings-check"), () => {}),
          paired && this.button(text("unpair"), () => unpair(this.desk)),
        ),
        paired && this.input("url", text("settings-address")),
        paired && this.startWithZotero(),
        starter.owned && directory.online && this.line(this.button(text("stop-service"), () => starter.stop())),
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
    return this.control("button", { label }, work);
  }

  private startWithZotero(): Element {
    const { starter } = this.desk;
    const attributes = { label: text("settings-start"), native: "true", ...(starter.automatic && { checked: "true" }) };
    return this.control("checkbox", attributes, () => starter.setAutomatic(this.window, !starter.automatic));
  }

  private control(tag: string, attributes: Record<string, string>, work: () => unknown): Element {
    const made = this.doc.createXULElement(tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.addEventListener("command", async () => {
      await attempt(this.window, work);
      await this.check();
    });
    return made;
  }

  private input(name: "url" | "coder", label: string, placeholder = ""): HTMLElement {
    const input = element(this.doc, "input", { type: "text", value: pref(name), placeholder, size: "28" });
    input.addEventListener("change", () => setPref(name, input.value.trim()));
    return element(this.doc, "label", { class: "tw-setting" }, label, input);
  }
}

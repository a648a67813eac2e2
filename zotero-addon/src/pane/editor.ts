import { element } from "../dom";
import { text } from "../strings";

/** A request for typed text. */
export interface Entry {
  title: string;
  initial: string;
  long?: boolean;
  /** Why the last try was refused. */
  problem?: string;
  /** Hears the text at each change, and nothing if the person discards it. */
  onType(typed?: string): void;
}

/** A box to type in. `answer` is called once: with the text, or with nothing if the person leaves. */
export function editor(doc: Document, entry: Entry, answer: (value?: string) => void): HTMLElement {
  const attributes = { placeholder: entry.title, "aria-label": entry.title };
  const box: HTMLElement & { value: string } = entry.long
    ? element(doc, "textarea", { ...attributes, rows: "4" })
    : element(doc, "input", { ...attributes, type: "text" });
  box.value = entry.initial;
  box.addEventListener("input", () => entry.onType(box.value));
  box.addEventListener("click", (event) => event.stopPropagation());
  box.addEventListener("keydown", (event) => {
    event.stopPropagation();
    if (event.isComposing || !["Escape", "Enter"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Enter") return answer(box.value.trim());
    entry.onType();
    answer();
  });
  // Switching to another window also blurs, but leaves the box active.
  box.addEventListener("blur", () => doc.activeElement !== box && answer());
  return element(
    doc,
    "div",
    { class: "tw-picker" },
    box,
    entry.problem && element(doc, "div", { class: "tw-notice", role: "alert" }, entry.problem),
    element(doc, "div", { class: "tw-quiet" }, text("editor-keys", { title: entry.title })),
  );
}

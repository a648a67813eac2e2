import type { Branch } from "../api";
import { element, onClick } from "../dom";
import { text } from "../strings";
import { fold, tidy } from "../tags";

export interface Choice {
  value: string;
  name?: string;
  detail?: string;
  ticked?: boolean;
  /** In a tree, the branches from the top down to its own. */
  path?: Branch[];
}

export interface Question {
  title: string;
  choices: Choice[];
  freeText?: boolean;
  initial?: string;
  /** Hears the search box at each change, and nothing if the person discards it. */
  onType?(typed?: string): void;
}

/** The choices in the tree's order, followed by those that it lacks. */
export function inTree(choices: Choice[], tree: Branch[] = []): Choice[] {
  const left = new Map(choices.map((choice) => [choice.value, choice]));
  const path: Branch[] = [];
  const placed = tree.flatMap((branch) => {
    path.splice(branch.depth, Infinity, branch);
    const choice = branch.heading ? undefined : left.get(branch.name);
    return choice && left.delete(branch.name) ? [{ ...choice, path: [...path] }] : [];
  });
  return [...placed, ...left.values()];
}

/** Names that equal the query come first, then those that begin with it, hold it, or hold it in their definition. */
export function matching({ choices, freeText }: Question, query: string): Choice[] {
  const wanted = fold(query);
  const rank = (choice: Choice) => {
    const name = fold(choice.name ?? choice.value);
    const holds = (haystack: string) => wanted.split(" ").every((word) => haystack.includes(word));
    const [node, detail] = [fold(choice.path?.at(-1)?.node ?? ""), fold(choice.detail ?? "")];
    const isExact = name === wanted || (node !== "" && node === wanted);
    return [isExact, name.startsWith(wanted), holds(`${node} ${name}`), holds(detail)].indexOf(true);
  };
  const found = choices.filter((choice) => rank(choice) >= 0).sort((one, other) => rank(one) - rank(other));
  const isNew = freeText && wanted && !found.some((choice) => rank(choice) === 0);
  return isNew ? [{ value: tidy(query), detail: text("picker-new") }, ...found] : found;
}

/** A searchable list. `answer` is called once: with the choice, or with nothing if the person leaves. */
export function picker(doc: Document, question: Question, answer: (value?: string) => void): HTMLElement {
  const id = `tagwright-${crypto.randomUUID()}`;
  const input = element(doc, "input", {
    type: "text",
    role: "combobox",
    placeholder: question.title,
    "aria-label": question.title,
    "aria-expanded": "true",
    "aria-controls": id,
  });
  const list = element(doc, "div", { id, role: "listbox", class: "tw-choices", tabindex: "-1" });
  input.value = question.initial ?? "";
  let [shown, index] = [input.value ? matching(question, input.value) : question.choices, 0];

  const indented = (line: HTMLElement, depth: number) => {
    line.style.setProperty("--depth", String(depth));
    return line;
  };
  // Only the branches that the choice before it has not shown.
  const headings = (position: number) =>
    (shown[position]?.path ?? [])
      .slice(0, -1)
      .filter((branch) => !shown[position - 1]?.path?.includes(branch))
      .map(({ name, depth }) =>
        indented(element(doc, "div", { role: "presentation", class: "tw-quiet" }, name), depth),
      );

  const draw = () => {
    const options = shown.map((choice, position) => {
      const option = element(
        doc,
        "div",
        { id: `${id}-${position}`, role: "option", "aria-selected": String(position === index) },
        element(doc, "div", {}, choice.ticked && "✓ ", choice.name ?? choice.value),
        choice.detail && element(doc, "div", { class: "tw-quiet" }, choice.detail),
      );
      onClick(option, () => answer(choice.value));
      return indented(option, choice.path?.at(-1)?.depth ?? 0);
    });
    list.replaceChildren(...options.flatMap((option, position) => [...headings(position), option]));
    if (!options.length && input.value) list.append(element(doc, "div", { class: "tw-quiet" }, text("picker-empty")));
    input.setAttribute("aria-activedescendant", `${id}-${index}`);
    if (list.isConnected) options[index]?.scrollIntoView?.({ block: "nearest" });
  };
  input.addEventListener("input", () => {
    question.onType?.(input.value);
    [shown, index] = [matching(question, input.value), 0];
    draw();
  });
  input.addEventListener("keydown", (event) => {
    event.stopPropagation();
    if (event.isComposing || !["Escape", "Enter", "ArrowDown", "ArrowUp"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Escape") {
      question.onType?.();
      return answer();
    }
    if (event.key === "Enter") return shown[index] && answer(shown[index]?.value);
    index = Math.max(0, Math.min(shown.length - 1, index + (event.key === "ArrowDown" ? 1 : -1)));
    draw();
  });
  // Switching to another window also blurs, but leaves the input active.
  input.addEventListener("blur", () => doc.activeElement !== input && answer());
  list.addEventListener("mousedown", (event) => event.preventDefault());
  draw();
  return element(doc, "div", { class: "tw-picker" }, input, list);
}

// Labelled controls that write to an object as they are used.
import { element } from "./common.js";

export const labelled = (text, control, hint) =>
  element("label", { className: "control" }, element("span", {}, text), control, hint && element("small", { className: "muted" }, hint));

export function textBox(owner, key, properties = {}, tag = "input") {
  const box = element(tag, { value: owner[key] ?? "", dir: "auto", ...properties });
  box.addEventListener("input", () => (owner[key] = box.value));
  return box;
}

export function tickBox(text, checked, onchange) {
  const box = element("input", { type: "checkbox", checked: Boolean(checked) });
  box.addEventListener("input", () => onchange(box.checked));
  return element("label", { className: "tick" }, box, element("span", {}, text));
}

// A choice is [value, text], or [group's name, choices].
export function dropDown(choices, chosen, onchange, properties = {}) {
  const option = ([value, text]) =>
    Array.isArray(text) ? text.length && element("optgroup", { label: value }, text.map(option)) : element("option", { value, selected: value === chosen }, text);
  const list = element("select", properties, choices.map(option));
  list.addEventListener("input", () => onchange(list.value));
  return list;
}

export const muted = (...words) => element("p", { className: "muted" }, ...words);
export const bullets = (lines) => element("ul", { className: "plain-list" }, lines.map((line) => element("li", {}, line)));
export const fill = (parent, ...children) => parent.replaceChildren(...children.flat().filter(Boolean));

// Loads the page afresh, where `saySaved` then shows the sentences under the heading.
export function sayAfterReload(sentences) {
  sessionStorage.setItem("done", sentences.filter(Boolean).join(" "));
  history.scrollRestoration = "manual";
  location.reload();
}

export function saySaved() {
  const words = sessionStorage.getItem("done");
  sessionStorage.removeItem("done");
  if (words) document.querySelector("h1").after(element("p", { id: "done", className: "notice good", role: "status" }, words));
}

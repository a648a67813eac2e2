// Drawing a paper's fields. Each `.stop` is a place for the cursor, and knows what the keys do there.
import { button, element, placed } from "./common.js";
import { rowsEditor, savingRows } from "./rows.js";
import { chooseFromTree } from "./tree.js";

const NONE = "(none)";
const SHOWN_AT_FIRST = 7;
const STANDINGS = { accepted: "Accepted", inherited: "From before", suggested: "Suggested", rejected: "Rejected", other: "" };

function quotes(evidence, introduction) {
  return evidence.map((each, index) => {
    const count = evidence.length > 1 && `${index + 1} of ${evidence.length}`;
    const source = [introduction, each.section, each.places[0] && `page ${each.places[0].page}`, count];
    const cite = element("cite", {}, source.filter(Boolean).join(" · "));
    return element("blockquote", { hidden: index > 0 }, element("span", { dir: "auto" }, each.quote), cite);
  });
}

function stop(place, properties, keys, ...children) {
  const made = placed(place, element("div", { tabIndex: -1, role: "group", ...properties }, ...children));
  made.classList.add("stop");
  made.keys = keys;
  return made;
}

function labelStop(field, label, fieldKeys, { act }) {
  const about = { field: field.name, label: label.name };
  const isOn = ["accepted", "inherited"].includes(label.standing);
  const accept = () => act({ kind: "accept", ...about });
  const reject = () => act({ kind: isOn ? "withdraw" : "reject", ...about });
  const evidence = label.evidence.length ? label.evidence : field.passages;
  const confidence = label.confidence === null ? "" : `${Math.min(Math.round(100 * label.confidence), 99)}%`;
  const name = label.name === NONE ? "None applies" : label.name;
  const control = (text, onclick, disabled) => button(text, onclick, { disabled, tabIndex: -1, ariaLabel: `${text} ${name}` });
  return stop(
    [field.name, "label", label.name],
    { className: label.standing, ariaLabel: [name, STANDINGS[label.standing], confidence].filter(Boolean).join(", ") },
    { ...fieldKeys, accept, reject, evidence },
    element(
      "div",
      { className: "line" },
      element("bdi", { className: "name" }, name),
      element("span", { className: "standing" }, STANDINGS[label.standing]),
      element("span", { className: "confidence" }, confidence),
      control("Accept", accept, label.standing === "accepted" && !["unchecked", "outdated"].includes(label.status)),
      control(isOn ? "Remove" : "Reject", reject, label.standing === "rejected"),
    ),
    element(
      "div",
      { className: "detail" },
      label.definition && element("p", { className: "muted" }, label.definition),
      label.reasoning && element("p", { dir: "auto" }, label.reasoning),
      quotes(evidence, !label.evidence.length && "Best passage for this field"),
    ),
  );
}

// Labels keep the order in which they were first drawn, so that none moves under the cursor.
function inOrder(field, orders) {
  const known = orders.get(field.name) ?? [];
  const names = [...new Set([...known, ...field.labels.map((label) => label.name)])];
  orders.set(field.name, names);
  return names.map((name) => field.labels.find((label) => label.name === name)).filter(Boolean);
}

function labelStops(field, fieldKeys, page) {
  const labels = inOrder(field, page.orders);
  const all = page.expanded.has(field.name) || labels.length <= SHOWN_AT_FIRST + 2;
  const shown = labels.filter((label, index) => all || index < SHOWN_AT_FIRST || label.standing !== "other");
  const stops = shown.map((label) => labelStop(field, label, fieldKeys, page));
  if (Object.hasOwn(field.trees, field.name)) stops.push(treeStop(field, fieldKeys, page));
  else if (shown.length < labels.length) {
    const accept = () => {
      page.expanded.add(field.name);
      page.redraw([field.name, "label", labels[SHOWN_AT_FIRST].name]);
    };
    const more = button(`Show all ${labels.length} labels`, accept, { tabIndex: -1 });
    const keys = { ...fieldKeys, accept, evidence: field.passages };
    stops.push(stop([field.name, "more"], { ariaLabel: more.textContent }, keys, more));
  }
  if (field.kind === "open") stops.push(newLabelStop(field, fieldKeys, page));
  return stops;
}

function treeStop(field, fieldKeys, { act }) {
  const chosen = field.labels.filter((label) => label.standing === "accepted").map((label) => label.name);
  const question = { title: field.name, branches: field.trees[field.name], labels: field.labels, chosen };
  const accept = () => chooseFromTree(question, ({ name }) => act({ kind: "accept", field: field.name, label: name }));
  const open = button("Choose from the tree", accept, { tabIndex: -1 });
  return stop([field.name, "tree"], { ariaLabel: open.textContent }, { ...fieldKeys, accept, evidence: field.passages }, open);
}

function newLabelStop(field, fieldKeys, { act }) {
  const input = element("input", { ariaLabel: `A new label for ${field.name}`, placeholder: "Another label", dir: "auto" });
  const onsubmit = (event) => {
    event.preventDefault();
    if (input.value.trim()) act({ kind: "accept", field: field.name, label: input.value });
    input.value = "";
  };
  return stop(
    [field.name, "new"],
    { ariaLabel: "Add a label" },
    { ...fieldKeys, accept: () => input.focus(), evidence: field.passages },
    element("form", { className: "buttons", onsubmit }, placed([field.name, "input"], input), element("button", {}, "Add")),
    element("div", { className: "detail" }, quotes(field.passages, "Best passage for this field")),
  );
}

function rowsStop(field, fieldKeys, page) {
  const editor = rowsEditor(field, page.columns(field.name), page);
  const keys = { ...fieldKeys, accept: () => editor.querySelector("input, select, button").focus(), evidence: field.passages };
  const detail = element("div", { className: "detail" }, quotes(field.passages, "Best passage for this field"));
  return stop([field.name, "rows"], { ariaLabel: `The rows of ${field.name}` }, keys, editor, detail);
}

export function fieldCard(field, page) {
  const isRecords = field.kind === "records";
  const none = () => page.act({ kind: "none", field: field.name });
  const complete = () => page.act(isRecords ? savingRows(field, page.drafts) : { kind: "confirm", field: field.name });
  const reopen = () => page.act({ kind: "reopen", field: field.name });
  const canReopen = field.settled && (isRecords || (field.kind !== "single" && !field.none_applies));
  const state = field.settled ? (field.none_applies ? "Settled: none applies" : "Settled") : field.status === "unchecked" ? "Accepted in bulk" : "Not settled";
  const controls = [
    !field.none_applies && placed([field.name, "none"], button("None applies", none)),
    canReopen && placed([field.name, "whole"], button("Reopen", reopen)),
    !field.settled && ["multi", "open"].includes(field.kind) && placed([field.name, "whole"], button("Complete", complete)),
  ];
  return element(
    "section",
    { className: "card field", ariaLabel: field.name },
    element(
      "div",
      { className: "spread" },
      element("div", { className: "buttons" }, element("h2", {}, field.name), element("span", { className: field.settled ? "settled" : "muted" }, state)),
      element("div", { className: "buttons" }, controls),
    ),
    [field.question, field.remark].filter(Boolean).map((text) => element("p", { className: "muted" }, text)),
    isRecords ? rowsStop(field, { none, complete }, page) : labelStops(field, { none, complete }, page),
  );
}

// What "Checked" would record, so that the page can say so beforehand.
export function outcome(paper) {
  const having = (field, ...standings) => field.labels.filter((label) => standings.includes(label.standing));
  const suggested = paper.fields.flatMap((field) => having(field, "suggested").map((label) => label.name));
  const open = paper.fields.filter((field) => !field.settled && !having(field, "suggested", "accepted", "inherited").length);
  const listed = suggested.length > 6 ? `the ${suggested.length} suggestions left` : suggested.join("; ");
  const accepts = listed ? ` It accepts ${listed}.` : "";
  const stays = open.length ? ` Left unknown: ${open.map((field) => field.name).join(", ")}.` : "";
  return `“Checked” settles the fields that have a value.${accepts}${stays}`;
}

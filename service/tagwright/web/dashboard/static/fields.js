// Drawing a paper's fields. Each `.stop` is a place for the cursor, and knows what the keys do there.
import { button, counted, element, placed } from "./common.js";
import { typeOf } from "./kinds.js";
import { quotes, rejectedQuotes } from "./quotes.js";
import { rowsEditor, saveRows } from "./rows.js";
import { chooseFromTree } from "./tree.js";
import { takeWords, typingBox } from "./typing.js";

const NONE = "(none)";
const STANDINGS = { accepted: "Accepted", inherited: "From before", suggested: "Suggested", rejected: "Rejected", other: "" };
const DERIVED = "This is not in the quote: the model worked it out, or worded it itself.";

const isExtracted = (field) => typeOf(field).extracted;
const having = (field, ...standings) => field.labels.filter((label) => standings.includes(label.standing));
const present = (field) => having(field, "accepted", "inherited", "suggested");
const noneName = (field) => (field.none_name === NONE ? "None applies" : field.none_name);
const attaching = (field, label, { act }) => (quoting, saved) => act({ kind: "attach", field: field.name, label, ...quoting }, { saved });
const detail = (...children) => element("div", { className: "detail" }, ...children);

export const shownName = (field, name) => (name === NONE ? noneName(field) : [name, field.unit].filter(Boolean).join(" "));

// Opens the box of a number or text with this value in it, unless something is typed there already.
function editValue(field, name, page) {
  page.editing.set(field.name, name === NONE ? "" : name);
  page.redraw([field.name, "input"]);
  if (!page.drafts.has(field)) document.activeElement.select();
}

function stop(place, properties, keys, ...children) {
  const made = placed(place, element("div", { tabIndex: -1, role: "group", ...properties }, ...children));
  made.classList.add("stop");
  made.keys = keys;
  return made;
}

function labelStop(field, label, fieldKeys, page) {
  const { act } = page;
  const about = { field: field.name, label: label.name };
  const isOn = ["accepted", "inherited"].includes(label.standing);
  const accept = () => act({ kind: "accept", ...about });
  const reject = () => act({ kind: isOn ? "withdraw" : "reject", ...about });
  const edit = isExtracted(field) && (() => editValue(field, label.name, page));
  const confidence = label.confidence === null ? "" : `${Math.min(Math.round(100 * label.confidence), 99)}%`;
  const name = shownName(field, label.name);
  const control = (text, onclick, disabled) => button(text, onclick, { disabled, tabIndex: -1, ariaLabel: `${text} ${name}` });
  return stop(
    [field.name, "label", label.name],
    { className: label.standing, ariaLabel: [name, label.derived && "derived", STANDINGS[label.standing], confidence].filter(Boolean).join(", ") },
    { ...fieldKeys, accept, reject, edit, attach: attaching(field, label.name, page), target: `${field.name}: ${name}` },
    element(
      "div",
      { className: "line" },
      element("bdi", { className: name.length > 40 ? "name long" : "name" }, name),
      label.derived && element("span", { className: "chip derived" }, "derived"),
      element("span", { className: "standing" }, STANDINGS[label.standing]),
      element("span", { className: "confidence" }, confidence),
      edit && control("Edit", edit),
      control("Accept", accept, label.standing === "accepted" && !["unchecked", "outdated"].includes(label.status)),
      control(isOn ? "Remove" : "Reject", reject, label.standing === "rejected"),
    ),
    detail(
      label.derived && element("div", { className: "derived" }, DERIVED),
      label.definition && element("p", { className: "muted" }, label.definition),
      label.reasoning && element("p", { dir: "auto" }, label.reasoning),
      quotes(field, label, page),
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
  const atFirst = isExtracted(field) ? 3 : 7;
  const all = page.expanded.has(field.name) || labels.length <= atFirst + 2;
  const shown = labels.filter((label, index) => all || index < atFirst || label.standing !== "other");
  const stops = shown.map((label) => labelStop(field, label, fieldKeys, page));
  if (Object.hasOwn(field.trees, field.name)) stops.push(treeStop(field, fieldKeys, page));
  else if (shown.length < labels.length) {
    const accept = () => {
      page.expanded.add(field.name);
      page.redraw([field.name, "label", labels[atFirst].name]);
    };
    const more = button(`Show all ${labels.length} ${isExtracted(field) ? "candidates" : "labels"}`, accept, { tabIndex: -1 });
    const keys = { ...fieldKeys, accept };
    stops.push(stop([field.name, "more"], { ariaLabel: more.textContent }, keys, more));
  }
  const isEdited = page.editing.has(field.name) || page.drafts.has(field) || !present(field).length;
  if (typeOf(field).isTyped && (isEdited || !isExtracted(field))) stops.push(typingStop(field, fieldKeys, page));
  return stops;
}

function treeStop(field, fieldKeys, { act }) {
  const chosen = field.labels.filter((label) => label.standing === "accepted").map((label) => label.name);
  const question = { title: field.name, branches: field.trees[field.name], labels: field.labels, chosen };
  const accept = () => chooseFromTree(question, ({ name }) => act({ kind: "accept", field: field.name, label: name }));
  const open = button("Choose from the tree", accept, { tabIndex: -1 });
  return stop([field.name, "tree"], { ariaLabel: open.textContent }, { ...fieldKeys, accept }, open);
}

function typingStop(field, fieldKeys, page) {
  const [form, note] = typingBox(field, page);
  const accept = () => form.elements[0].focus();
  const properties = { ariaLabel: isExtracted(field) ? "Type the value" : "Add a label" };
  return stop([field.name, "new"], properties, { ...fieldKeys, accept, edit: accept }, form, note, detail(quotes(field, null, page)));
}

function rowsStop(field, fieldKeys, page) {
  const editor = rowsEditor(field, page.columns(field.name), page);
  const accept = () => editor.querySelector("input, select, textarea, button").focus();
  const keys = { ...fieldKeys, accept, edit: accept };
  // Selected words go into the cell that was last in use.
  const aimAt = (cell) => {
    if (!cell?.matches(".cell")) return;
    const [, row, column] = JSON.parse(cell.dataset.place);
    page.cells.set(field.name, cell.dataset.place);
    keys.target = `${field.name}: ${column}, row ${row + 1}`;
    keys.take = (words, quoting, then) => {
      cell.value = words;
      cell.oninput();
      then();
      cell.focus();
    };
  };
  aimAt([...editor.querySelectorAll(".cell")].find((cell) => cell.dataset.place === page.cells.get(field.name)));
  editor.addEventListener("focusin", (event) => aimAt(event.target));
  return stop([field.name, "rows"], { ariaLabel: `The rows of ${field.name}` }, keys, editor, detail(quotes(field, null, page)));
}

function card(field, state, controls, ...children) {
  const heading = element("div", { className: "buttons" }, element("h2", {}, field.name), state);
  const top = element("div", { className: "spread" }, heading, element("div", { className: "buttons" }, controls));
  return element("section", { className: "card field", ariaLabel: field.name }, top, ...children);
}

function foldedCard(field, state, page) {
  const unfold = () => {
    page.unfolded.add(field.name);
    page.redraw([field.name, "fold"]);
  };
  const kept = [...having(field, "accepted").map(({ name }) => shownName(field, name)), field.rows.length && counted(field.rows.length, "row")];
  const earlier = kept.some(Boolean) ? ` Kept, but not counted: ${kept.filter(Boolean).join("; ")}.` : "";
  const show = placed([field.name, "fold"], button("Show", unfold, { ariaExpanded: "false", ariaLabel: `Show ${field.name}` }));
  const made = card(field, state, show, element("p", { className: "muted" }, `Applies when ${field.applies_when}.${earlier}`));
  made.classList.add("folded");
  return made;
}

function stateOf(field) {
  if (field.status === "not applicable") return "Not applicable";
  if (field.applies === false) return "Not applicable, going by the suggestions";
  if (field.settled) return field.none_applies ? `Settled: ${noneName(field).toLowerCase()}` : "Settled";
  return field.status === "unchecked" ? "Accepted in bulk" : "Not settled";
}

export function fieldCard(field, page) {
  const state = element("span", { className: field.settled && field.applies !== false ? "settled" : "muted" }, stateOf(field));
  const canFold = field.applies === false && !page.drafts.has(field);
  if (canFold && !page.unfolded.has(field.name)) return foldedCard(field, state, page);
  const { hasRows: isRecords, isList, isTyped } = typeOf(field);
  const none = () => page.act({ kind: "none", field: field.name });
  const complete = () => (isRecords ? saveRows(field, page) : page.act({ kind: "confirm", field: field.name }));
  const reopen = () => page.act({ kind: "reopen", field: field.name });
  const fold = () => page.unfolded.delete(field.name) && page.redraw([field.name, "fold"]);
  const controls = [
    !field.none_applies && placed([field.name, "none"], button(noneName(field), none)),
    field.settled && (isRecords || (isList && !field.none_applies)) && placed([field.name, "whole"], button("Reopen", reopen)),
    !field.settled && isList && placed([field.name, "whole"], button("Complete", complete)),
    canFold && placed([field.name, "fold"], button("Hide", fold, { ariaExpanded: "true", ariaLabel: `Hide ${field.name}` })),
  ];
  const take = isTyped && takeWords(field, page);
  const keys = { none, complete, take, attach: attaching(field, "", page), target: field.name };
  const condition = field.applies !== true && `Applies when ${field.applies_when}.`;
  return card(
    field,
    state,
    controls,
    [field.question, condition, field.remark].filter(Boolean).map((text) => element("p", { className: "muted" }, text)),
    isRecords ? rowsStop(field, keys, page) : labelStops(field, keys, page),
    rejectedQuotes(field, page),
  );
}

// What "Checked" would record, so that the page can say so beforehand.
export function outcome(paper) {
  const fields = paper.fields.filter((field) => field.applies !== false);
  const brief = (field, name) => (typeOf(field).numeric ? `${field.name} ${shownName(field, name)}` : isExtracted(field) ? `the ${field.name}` : name);
  const suggested = fields.flatMap((field) => having(field, "suggested").map(({ name }) => brief(field, name)));
  const open = fields.filter((field) => !field.settled && !present(field).length);
  const listed = suggested.length > 6 ? `the ${suggested.length} suggestions left` : suggested.join("; ");
  const accepts = listed ? ` It accepts ${listed}.` : "";
  const stays = open.length ? ` Left unknown: ${open.map((field) => field.name).join(", ")}.` : "";
  return `“Checked” settles the fields that have a value.${accepts}${stays}`;
}

// Whether `now` has suggestions that were not yet in view in `seen`. `name` narrows this to one field.
export function hasNewSuggestions(now, seen, name) {
  const suggested = (paper) =>
    paper.fields
      .filter((field) => (!name || field.name === name) && field.applies !== false)
      .flatMap((field) => having(field, "suggested").map((label) => JSON.stringify([field.name, label.name])));
  const known = suggested(seen);
  return suggested(now).some((each) => !known.includes(each));
}

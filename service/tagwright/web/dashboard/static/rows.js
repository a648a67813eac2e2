// The editor for the rows of a records field.
import { button, counted, element, placed } from "./common.js";
import { draftNote, saveDraft } from "./drafts.js";
import { typeOf } from "./kinds.js";
import { markNumber, markWords } from "./text.js";
import { chooseFromTree } from "./tree.js";

const savedRows = (field) => (field.rows.length || field.settled ? field.rows : field.suggested_rows);
const asList = (cell) => [cell ?? []].flat();
const isChosen = (row, column) => (branch) => !branch.heading && branch.name === row[column.name];

function treeEditor(column, branches, row, place, changed) {
  const chosen = asList(row[column.name]);
  const choose = (branch) => {
    // The levels of the label that goes were never the person's own choice.
    for (const level of Object.keys(branches.find(isChosen(row, column))?.levels ?? {})) delete row[level];
    const toggled = chosen.includes(branch?.name) ? chosen.filter((name) => name !== branch.name) : [...chosen, branch?.name];
    row[column.name] = !branch ? null : typeOf(column).isList ? toggled : branch.name;
    Object.assign(row, branch?.levels);
    changed(place);
  };
  const question = { title: column.name, branches, labels: column.labels, chosen, canClear: chosen.length > 0 };
  const text = chosen.join("; ") || "Choose…";
  const open = button(text, () => chooseFromTree(question, choose), { ariaHasPopup: "dialog", ariaLabel: `${column.name}: ${text}` });
  return element("label", { className: "wide" }, column.name, placed(place, open));
}

function cellEditors(field, columns, row, index, changed) {
  const chosen = columns.flatMap((column) => field.trees[column.name]?.filter(isChosen(row, column)) ?? []);
  const section = () => row[columns.find((column) => column.holds === "location")?.name];
  return columns.map((column) => {
    const place = [field.name, index, column.name];
    if (column.only_if && !row[column.name] && !chosen.some(({ asks }) => asks.includes(column.name))) return null;
    if (column.tree.length) return treeEditor(column, field.trees[column.name], row, place, changed);
    const editor = cellEditor(column, row, place, changed);
    const control = editor.lastElementChild;
    control.disabled = chosen.some(({ levels }) => Object.hasOwn(levels, column.name));
    if (typeOf(column).numeric) control.markInPaper = () => markNumber(control.value, field.passages);
    else if (column.verbatim || typeOf(column).isProse) control.markInPaper = () => markWords(control.value, section());
    return editor;
  });
}

function cellEditor(column, row, place, changed) {
  const set = (value) => {
    row[column.name] = value;
    changed();
  };
  const chosen = asList(row[column.name]);
  const names = column.labels.map((label) => label.name);
  const { closed, isList, isProse, numeric } = typeOf(column);
  if (closed && isList) {
    const boxes = names.map((name) =>
      placed([...place, name], element("input", { type: "checkbox", value: name, checked: chosen.includes(name) })),
    );
    const onchange = () => set(boxes.filter((box) => box.checked).map((box) => box.value));
    const labels = boxes.map((box) => element("label", {}, box, box.value));
    return element("fieldset", { onchange }, element("legend", {}, column.name), labels);
  }
  const isLong = column.holds === "definition";
  const typed = { value: chosen.join("; "), dir: "auto", className: "cell", placeholder: numeric ? "not reported" : "" };
  const control =
    closed
      ? element("select", {}, ["", ...names].map((name) => new Option(name, name, false, chosen.includes(name))))
      : element(isLong || isProse ? "textarea" : "input", typed);
  control.oninput = () => set(control.value);
  const properties = { className: isLong ? "wide" : numeric ? "numeric" : isProse ? "prose-cell" : "", title: column.question };
  return element("label", properties, column.unit ? `${column.name} (${column.unit})` : column.name, placed(place, control));
}

export function rowsEditor(field, columns, page) {
  const { drafts, redraw } = page;
  const rows = drafts.get(field) ?? structuredClone(savedRows(field));
  const note = draftNote(field, page);
  const isSuggested = !drafts.has(field) && rows.length > 0 && !field.rows.length;
  const hint = isSuggested && element("span", { className: "muted" }, "Suggested; these count only once you save them");
  // With a place to focus on, the rows are drawn again.
  const changed = (place) => {
    drafts.set(field, rows);
    note.update();
    if (place) redraw(place);
  };

  const editors = rows.map((row, index) => {
    const cells = cellEditors(field, columns, row, index, changed);
    const remove = () => {
      rows.splice(index, 1);
      changed([field.name, "add"]);
    };
    const properties = { className: "record", role: "group", ariaLabel: `Row ${index + 1}` };
    return element("div", properties, cells, button("Remove", remove, { ariaLabel: `Remove row ${index + 1}` }));
  });
  const add = () => {
    rows.push({});
    const [first] = columns;
    const box = typeOf(first).closed && typeOf(first).isList && !first.tree.length ? [first.labels[0].name] : [];
    changed([field.name, rows.length - 1, first.name, ...box]);
  };
  const controls = [
    placed([field.name, "add"], button("Add a row", add)),
    placed([field.name, "save"], button("Save rows", () => saveRows(field, page))),
  ];
  return element("div", {}, editors, element("div", { className: "buttons" }, controls, hint), note, drafts.has(field) && replaced(field, page));
}

// A draft hides the saved rows, which may have been changed elsewhere since it was begun.
function replaced(field, { refusals }) {
  const cells = (row) => Object.entries(row).filter(([, cell]) => asList(cell).length).map(([name, cell]) => `${name}: ${asList(cell).join(", ")}`);
  const lines = field.rows.map((row) => element("p", { dir: "auto" }, cells(row).join("; ")));
  const summary = element("summary", {}, `Saving replaces ${counted(lines.length, "saved row")}`);
  return lines.length > 0 && element("details", { className: "muted", open: refusals.has(field.name) }, summary, lines);
}

export function saveRows(field, page) {
  const filled = (row) => Object.values(row).flatMap(asList).some((text) => text.trim());
  const rows = (page.drafts.get(field) ?? savedRows(field)).filter(filled);
  saveDraft(field, { kind: "rows", field: field.name, rows }, page);
}

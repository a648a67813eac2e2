// The editor for the rows of a records field.
import { button, element, placed } from "./common.js";

export const savedRows = (field) => (field.rows.length || field.settled ? field.rows : field.suggested_rows);
const asList = (cell) => [cell ?? []].flat();

function cellEditor(column, row, place, changed) {
  const set = (value) => {
    row[column.name] = value;
    changed();
  };
  const chosen = asList(row[column.name]);
  const names = column.labels.map((label) => label.name);
  if (column.kind === "multi") {
    const boxes = names.map((name) =>
      placed([...place, name], element("input", { type: "checkbox", value: name, checked: chosen.includes(name) })),
    );
    const onchange = () => set(boxes.filter((box) => box.checked).map((box) => box.value));
    const labels = boxes.map((box) => element("label", {}, box, box.value));
    return element("fieldset", { onchange }, element("legend", {}, column.name), labels);
  }
  const control =
    column.kind === "single"
      ? element("select", {}, ["", ...names].map((name) => new Option(name, name, false, chosen.includes(name))))
      : element("input", { value: chosen.join("; "), dir: "auto" });
  control.oninput = () => set(control.value);
  return element("label", {}, column.name, placed(place, control));
}

// `drafts` holds edited rows by field until they are saved.
export function rowsEditor(field, columns, { drafts, act, redraw }) {
  const rows = drafts.get(field.name) ?? structuredClone(savedRows(field));
  const note = element("span", { className: "muted" });
  const changed = () => {
    drafts.set(field.name, rows);
    note.textContent = "Not saved yet";
  };
  if (drafts.has(field.name)) changed();
  else if (rows.length && !field.rows.length) note.textContent = "Suggested; these count only once you save them";

  const editors = rows.map((row, index) => {
    const cells = columns.map((column) => cellEditor(column, row, [field.name, index, column.name], changed));
    const remove = () => {
      rows.splice(index, 1);
      changed();
      redraw([field.name, "add"]);
    };
    const properties = { className: "record", role: "group", ariaLabel: `Row ${index + 1}` };
    return element("div", properties, cells, button("Remove", remove, { ariaLabel: `Remove row ${index + 1}` }));
  });
  const add = () => {
    rows.push({});
    changed();
    const [first] = columns;
    redraw([field.name, rows.length - 1, first.name, ...(first.kind === "multi" ? [first.labels[0].name] : [])]);
  };
  const controls = [
    placed([field.name, "add"], button("Add a row", add)),
    placed([field.name, "save"], button("Save rows", () => act(savingRows(field, drafts)))),
  ];
  return element("div", {}, editors, element("div", { className: "buttons" }, controls, note));
}

export function savingRows(field, drafts) {
  const filled = (row) => Object.values(row).flatMap(asList).some((text) => text.trim());
  return { kind: "rows", field: field.name, rows: (drafts.get(field.name) ?? savedRows(field)).filter(filled) };
}

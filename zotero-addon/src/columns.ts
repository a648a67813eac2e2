import { type Field, NONE_APPLIES, type Status } from "./api";
import type { Directory, Known } from "./directory";
import { element } from "./dom";
import { tagNames } from "./items";
import { isValue } from "./kinds";
import { ADDON_ID, type Lifetime } from "./lifetime";
import { text } from "./strings";

const KEY_END = "\u001f";

interface Column {
  label: string;
  numeric: boolean;
  cell(item: Zotero.Item): string;
}

export function stateCell(known: Known, key: string, tags: Reading, words: Record<string, string>): string {
  const row = known.rows.get(key);
  if (row?.excluded) return words.excluded ?? "";
  return words[tags.status ?? row?.status ?? (row?.queued ? "queued" : "")] ?? "";
}

/** Labels come from the item's own tags, so they are right while the service is down. No cell costs a request. */
export function fieldCell(known: Known, field: Field, key: string, tags: Reading): string {
  if (field.kind === "records") {
    const count = known.rows.get(key)?.rows[field.name];
    return count === undefined ? "" : text("cell-rows", { count });
  }
  if (isValue(field.kind)) {
    const { value, suggested } = known.rows.get(key)?.values[field.name] ?? {};
    if (value === undefined) return "";
    const shown = `${suggested ? `${known.review.marks.suggested} ` : ""}${value === NONE_APPLIES ? text("cell-not-reported") : value}`;
    return field.kind === "number" ? sortKey(Number(value)) + KEY_END + shown : shown;
  }
  return tags.cells.get(field.name) ?? "";
}

/** What an item's tags come to under one review. */
export interface Reading {
  status: Status | null;
  cells: Map<string, string>;
}

export function readTags({ convention, review }: Known, tags: string[]): Reading {
  const [labels, cells] = [convention.labels(tags), new Map<string, string>()];
  for (const field of new Set(labels.map((tag) => tag.field))) {
    const names = (suggested: boolean) =>
      labels.filter((tag) => tag.field === field && tag.suggested === suggested).map((tag) => tag.name);
    const own = names(false).sort();
    const open = names(true).filter((name) => !own.includes(name));
    cells.set(field.name, [...own, ...open.sort().map((name) => `${review.marks.suggested} ${name}`)].join(", "));
  }
  return { status: convention.status(tags), cells };
}

/**
 * Zotero asks for all of a row's cells in turn, hidden ones too, and copies the item's tags at each look. So an item
 * is read once for all the columns. The reading is dropped before anything else can run, and is thus never stale.
 */
function reader(directory: Directory, known: Known): (item: Zotero.Item) => Reading | undefined {
  let last: Zotero.Item | undefined;
  let reading: Reading | undefined;
  const byTags = new Map<string, Reading>();
  const read = (tags: string[]) => {
    const key = tags.join("\n");
    if (!byTags.has(key)) byTags.set(key, readTags(known, tags));
    return byTags.get(key);
  };
  return (item) => {
    if (item === last) return reading;
    if (!last) Promise.resolve().then(() => (last = undefined));
    last = item;
    return (reading = directory.holds(known, item) ? read(tagNames(item)) : undefined);
  };
}

/** Letters that sort as the numbers do. Zotero sorts cells as text, with 12.5 before 12.25 and no regard for signs. */
function sortKey(number: number): string {
  if (Number.isNaN(number)) return "z";
  const bytes = new DataView(new ArrayBuffer(8));
  bytes.setFloat64(0, number);
  const bits = bytes.getBigUint64(0);
  const ordered = number < 0 ? BigInt.asUintN(64, ~bits) : bits | (1n << 63n);
  // These consonants keep their order in the alphabets that Zotero may sort by.
  return [...ordered.toString(16).padStart(16, "0")].map((digit) => "bcdfgjkmnpqrstvx"[parseInt(digit, 16)]).join("");
}

function numberCell(_row: number, data: string, column: { className: string }, _first: boolean, doc: Document) {
  return element(doc, "span", { class: `cell ${column.className}` }, data.split(KEY_END).at(-1));
}

export function showColumns(lifetime: Lifetime, directory: Directory): void {
  const registered = new Map<string, Column & { id: string }>();
  let columns = new Map<string, Column>();
  let drawn = new Map<number, string>();

  const update = () => {
    columns = wanted(directory);
    for (const [key, { label, numeric, id }] of registered) {
      if (columns.get(key)?.label === label && columns.get(key)?.numeric === numeric) continue;
      Zotero.ItemTreeManager.unregisterColumn(id);
      registered.delete(key);
    }
    for (const [key, column] of columns) {
      if (registered.has(key)) continue;
      const id = Zotero.ItemTreeManager.registerColumn({
        dataKey: key,
        label: column.label,
        pluginID: ADDON_ID,
        dataProvider: (item) => columns.get(key)?.cell(item) ?? "",
        ...(column.numeric && { renderCell: numberCell }),
        zoteroPersist: ["width", "hidden", "sortDirection"],
      });
      if (id) registered.set(key, { ...column, id });
    }
    const before = drawn;
    drawn = rowStates(directory);
    const changed = [...new Set([...before.keys(), ...drawn.keys()])].filter((id) => before.get(id) !== drawn.get(id));
    if (changed.length) Zotero.Notifier.trigger("refresh", "item", changed);
  };
  directory.listeners.add(update);
  lifetime.add(() => {
    directory.listeners.delete(update);
    for (const { id } of registered.values()) Zotero.ItemTreeManager.unregisterColumn(id);
  });
  update();
}

/** What cells take from the service and not from tags, by item. */
function rowStates(directory: Directory): Map<number, string> {
  const states = new Map<number, string>();
  for (const { library, rows } of directory.reviews) {
    for (const row of library ? rows.values() : []) {
      const id = Zotero.Items.getIDFromLibraryAndKey(library as number, row.key);
      if (id)
        states.set(
          id,
          (states.get(id) ?? "") +
            JSON.stringify([row.status === null && row.queued, row.excluded, row.rows, row.values]),
        );
    }
  }
  return states;
}

function wanted(directory: Directory): Map<string, Column> {
  const columns = new Map<string, Column>();
  const states = ["waiting", "checked", "attention", "queued", "excluded"] as const;
  const words = Object.fromEntries(states.map((state) => [state, text(`state-${state}`)]));
  for (const known of directory.reviews) {
    const { id, name, scheme } = known.review;
    const read = reader(directory, known);
    const add = (key: string, label: string, cell: (key: string, tags: Reading) => string, numeric = false) =>
      columns.set(`review${id}-${key}`, {
        label,
        numeric,
        cell: (item) => {
          const tags = read(item);
          return tags ? cell(item.key, tags) : "";
        },
      });
    if (!known.review.screening)
      add("state", text("column-state", { review: name }), (key, tags) => stateCell(known, key, tags, words));
    for (const field of scheme.fields) {
      // Zotero uses a column's key as a CSS class.
      const key = field.name.replace(/[^a-z0-9]/gi, (character) => `_${character.charCodeAt(0)}_`);
      const label = text("column-field", { field: field.name, review: name });
      add(`field-${key}`, label, (key, tags) => fieldCell(known, field, key, tags), field.kind === "number");
    }
  }
  return columns;
}

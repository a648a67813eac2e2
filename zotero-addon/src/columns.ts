import type { Field } from "./api";
import type { Directory, Known } from "./directory";
import { tagNames } from "./items";
import { ADDON_ID, type Lifetime } from "./lifetime";
import { text } from "./strings";

interface Column {
  label: string;
  cell(item: Zotero.Item): string;
}

export function stateCell(known: Known, key: string, tags: string[], words: Record<string, string>): string {
  const row = known.rows.get(key);
  const status = known.convention.status(tags) ?? row?.status ?? (row?.queued ? "queued" : "");
  return words[status] ?? "";
}

/** From the item's own tags, so a cell costs no request and is right while the service is down. */
export function fieldCell(known: Known, field: Field, key: string, tags: string[]): string {
  if (field.kind === "records") {
    const count = known.rows.get(key)?.rows[field.name];
    return count === undefined ? "" : text("cell-rows", { count });
  }
  const labels = known.convention.labels(tags, field.name);
  const own = labels.filter((tag) => !tag.suggested).map((tag) => tag.name);
  const suggested = labels.filter((tag) => tag.suggested && !own.includes(tag.name));
  return [...own.sort(), ...suggested.map((tag) => `${known.review.marks.suggested} ${tag.name}`).sort()].join(", ");
}

export function showColumns(lifetime: Lifetime, directory: Directory): void {
  const registered = new Map<string, { label: string; id: string }>();
  let columns = new Map<string, Column>();
  let drawn = new Map<number, string>();

  const update = () => {
    columns = wanted(directory);
    for (const [key, { label, id }] of registered) {
      if (columns.get(key)?.label === label) continue;
      Zotero.ItemTreeManager.unregisterColumn(id);
      registered.delete(key);
    }
    for (const [key, { label }] of columns) {
      if (registered.has(key)) continue;
      const id = Zotero.ItemTreeManager.registerColumn({
        dataKey: key,
        label,
        pluginID: ADDON_ID,
        dataProvider: (item) => columns.get(key)?.cell(item) ?? "",
        zoteroPersist: ["width", "hidden", "sortDirection"],
      });
      if (id) registered.set(key, { label, id });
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
      if (id) states.set(id, (states.get(id) ?? "") + JSON.stringify([row.status === null && row.queued, row.rows]));
    }
  }
  return states;
}

function wanted(directory: Directory): Map<string, Column> {
  const columns = new Map<string, Column>();
  const states = ["waiting", "checked", "attention", "queued"] as const;
  const words = Object.fromEntries(states.map((state) => [state, text(`state-${state}`)]));
  for (const known of directory.reviews) {
    const { id, name, scheme } = known.review;
    const add = (key: string, label: string, cell: (key: string, tags: string[]) => string) =>
      columns.set(`review${id}-${key}`, {
        label,
        cell: (item) => (directory.reviewsOf(item).includes(known) ? cell(item.key, tagNames(item)) : ""),
      });
    add("state", text("column-state", { review: name }), (key, tags) => stateCell(known, key, tags, words));
    for (const field of scheme.fields) {
      // Zotero uses a column's key as a CSS class.
      const key = field.name.replace(/[^a-z0-9]/gi, (character) => `_${character.charCodeAt(0)}_`);
      const label = text("column-field", { field: field.name, review: name });
      add(`field-${key}`, label, (key, tags) => fieldCell(known, field, key, tags));
    }
  }
  return columns;
}

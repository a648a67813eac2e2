// Each runs inside a transaction, so that nothing is saved between its check and its write.

import { saveDelta, tagNames } from "../items";

/** Marks the notifications of these writes, which the service need not be told about. */
export const OURS = "tagwright";
const options = () => ({ skipSelect: true, notifierData: { [OURS]: true } });

export type Outcome =
  | { outcome: "done"; applied: boolean; item: object }
  | { outcome: "invalid"; message: string }
  | { outcome: "gone" | "read-only" | "other-protocol" | "other-database" };

export const done = (applied: boolean, item: object = {}): Outcome => ({ outcome: "done", applied, item });
const invalid = (message: string): Outcome => ({ outcome: "invalid", message });

interface TagChange {
  add: string[];
  remove: string[];
  /** The item must have all of `present`, and nothing else that is not in `ignored`. */
  condition: { present: string[]; ignored: string[] } | null;
}

const HIGHLIGHT_FIELDS = ["Type", "Text", "Comment", "Color", "PageLabel", "Position", "SortIndex"];

export const operations = {
  async tags(item: Zotero.Item, change: TagChange): Promise<Outcome> {
    const names = tagNames(item);
    const { present, ignored } = change.condition ?? { present: [], ignored: names };
    const applied =
      present.every((name) => names.includes(name)) &&
      names.every((name) => present.includes(name) || ignored.includes(name));
    if (applied) await saveDelta(item, change, options());
    return done(applied, { tags: item.getTags() });
  },

  async note(item: Zotero.Item, { html, expected }: { html: string; expected: string }): Promise<Outcome> {
    if (!item.isNote() || item.getNote() !== expected) return done(false);
    item.setNote(html);
    await item.save(options());
    return done(true, item.toJSON());
  },

  async create(parent: Zotero.Item, { child }: { child: Record<string, unknown> }): Promise<Outcome> {
    const isNote = child.itemType === "note";
    if (!(isNote ? parent.isRegularItem() : child.itemType === "annotation" && parent.isPDFAttachment())) {
      return invalid("Only a note on a paper or a highlight in a PDF can be made.");
    }
    const item = new Zotero.Item(isNote ? "note" : "annotation");
    try {
      Object.assign(item, { libraryID: parent.libraryID, parentID: parent.id });
      if (isNote) item.setNote(child.note as string);
      else
        for (const part of HIGHLIGHT_FIELDS) Object.assign(item, { [`annotation${part}`]: child[`annotation${part}`] });
      item.setTags((child.tags as { tag: string }[]).map(({ tag }) => tag));
    } catch (error) {
      return invalid(String(error));
    }
    await item.save(options());
    return done(true, item.toJSON());
  },

  async trash(item: Zotero.Item): Promise<Outcome> {
    if (!item.isNote() && !item.isAnnotation()) return invalid("Only notes and highlights can be put in the trash.");
    item.deleted = true;
    await item.save(options());
    return done(true);
  },
};

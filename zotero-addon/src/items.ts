import type { Review } from "./api";
import type { Delta } from "./offline";

export function libraryID(library: Review["source"]["library"]): number | false {
  return library.kind === "user" ? Zotero.Libraries.userLibraryID : Zotero.Groups.getLibraryIDFromGroupID(library.id);
}

export function findItem(library: number | false, key: string): Zotero.Item | undefined {
  return (library && (Zotero.Items.getByLibraryAndKey(library, key) as Zotero.Item | false)) || undefined;
}

export function inCollection(item: Zotero.Item, { collection_key, subcollections }: Review["source"]): boolean {
  const isWithin = (id: number): boolean => {
    const { key, parentID, deleted } = Zotero.Collections.get(id) as Zotero.Collection;
    return !deleted && (key === collection_key || (subcollections && Boolean(parentID) && isWithin(parentID)));
  };
  return item.getCollections().some(isWithin);
}

export function tagNames(item: Zotero.Item): string[] {
  return item.getTags().map(({ tag }) => tag);
}

/** Call inside a transaction. */
export async function saveDelta(item: Zotero.Item, delta: Delta, options: object = {}): Promise<void> {
  apply(item, delta);
  await item.save(options);
  // While it saves, the item still shows its old tags. An edit begun in that moment is built on those, and would
  // take this write back when its turn came. This puts the write into that edit, and does nothing otherwise.
  apply(item, delta);
}

function apply(item: Zotero.Item, { add, remove }: Delta): void {
  for (const name of remove) if (item.hasTag(name)) item.removeTag(name);
  for (const name of add) if (!item.hasTag(name)) item.addTag(name, 0);
}

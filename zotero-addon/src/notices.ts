import type { Desk } from "./desk";
import { delay, type Lifetime } from "./lifetime";
import { OURS } from "./writes/operations";

const POLL_ONLINE = 30_000;
const POLL_DOWN = 4_000;
// Long enough for an edit of many items to arrive in one pass, where the service can see that it is one.
const SETTLE = 700;
const LOOK_AGAIN_AFTER = [500, 1_500, 4_000];

/** Tells the service of changes at once, and keeps the directory fresh. */
export function watch(lifetime: Lifetime, desk: Desk): void {
  const { directory } = desk;
  const tell = lifetime.debounced(async () => {
    if (!directory.online) return;
    if (Zotero.Sync.Runner.syncInProgress) return tell();
    await desk.call("POST /addon/changes").catch((error) => directory.failed(error));
    await follow(lifetime, desk);
  }, SETTLE);

  const notify = (event: string, type: string, ids: (string | number)[], extra: Record<string, unknown> = {}) => {
    if (type === "item" && ["add", "modify", "trash"].includes(event)) {
      const items = (Zotero.Items.get(ids as number[]) as Zotero.Item[]).filter((item) => concerns(desk, item));
      if (items.some((item) => !(extra[item.id] as Record<string, unknown> | undefined)?.[OURS])) tell();
      if (items.length) desk.reload();
    } else if (type === "item-tag" ? event === "modify" : ["add", "remove", "delete", "trash"].includes(event)) {
      // Renaming or deleting a tag everywhere reports no item, and moves no version that polling could see.
      if (type !== "tag" || event === "delete") tell();
      desk.reload();
    }
  };
  const types = ["item", "item-tag", "tag", "collection", "collection-item"] as const;
  const observer = Zotero.Notifier.registerObserver({ notify }, [...types], "tagwright");
  lifetime.add(() => Zotero.Notifier.unregisterObserver(observer));

  let asked = 0;
  const poll = async () => {
    if (directory.online && Date.now() - asked < POLL_ONLINE) return;
    asked = Date.now();
    await directory.refresh();
    desk.reload();
  };
  const timer = setInterval(poll, POLL_DOWN);
  lifetime.add(() => clearInterval(timer));
  poll();
}

/** The service does not say when a pass is over, so look a few times. */
export async function follow(lifetime: Lifetime, desk: Desk): Promise<void> {
  for (const wait of LOOK_AGAIN_AFTER) {
    await delay(wait);
    if (lifetime.ended) return;
    desk.reload();
  }
  await desk.directory.refresh();
}

function concerns({ directory }: Desk, item: Zotero.Item): boolean {
  if (item.isAnnotation()) return false;
  const paper = item.parentItem || item;
  if (directory.screeningsOf(item).length) return true;
  return directory.reviews.some(
    ({ library, rows, convention }) =>
      library === paper.libraryID && (rows.has(paper.key) || convention.status(paper.getTags().map(({ tag }) => tag))),
  );
}

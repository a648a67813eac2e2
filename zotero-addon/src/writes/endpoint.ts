import type { Review } from "../api";
import { findItem, libraryID } from "../items";
import type { Lifetime } from "../lifetime";
import { pref } from "../prefs";
import { Gate, type Headers } from "./gate";
import { done, type Outcome, operations } from "./operations";

const PATH = "/tagwright/write";
const PROTOCOL = 1;

interface Request {
  protocol: number;
  operation: "hello" | "access" | keyof typeof operations;
  library: Review["source"]["library"];
  server_id: string | null;
  key: string;
}

type Reply = [status: number, contentType: string, body: string];

export function serveWrites(lifetime: Lifetime, wrote: () => void): void {
  const gate = new Gate();
  const endpoints = Zotero.Server.Endpoints as Record<string, unknown>;
  endpoints[PATH] = class {
    supportedMethods = ["POST"];
    // Not JSON's own type, so that Zotero hands over the very text that was signed.
    supportedDataTypes = ["text/plain"];

    async init({ headers, data }: { headers: Headers; data: unknown }): Promise<Reply> {
      const request = (await gate.admit(headers, data, pref("token"), Date.now() / 1000)) as Request | null;
      if (!request) return [403, "text/plain", "The request is not signed with this add-on's token.\n"];
      const reply = await answer(request);
      if (request.operation === "tags") wrote();
      return reply;
    }
  };
  lifetime.add(() => delete endpoints[PATH]);
}

/** 503 promises that nothing was written; 500 does not. */
async function answer(request: Request): Promise<Reply> {
  const reply = (outcome: Outcome): Reply => [200, "application/json", JSON.stringify(outcome)];
  const { operation } = request;
  if (request.protocol !== PROTOCOL) return reply({ outcome: "other-protocol" });
  if (operation === "hello") return reply(done(true));
  const { LocalAPI } = Zotero.Server as { LocalAPI?: { getServerID?(): string } };
  if (request.server_id && request.server_id !== LocalAPI?.getServerID?.()) return reply({ outcome: "other-database" });
  const id = libraryID(request.library);
  const library = (id && Zotero.Libraries.get(id)) || undefined;
  if (!library?.editable) return reply({ outcome: "read-only" });
  if (operation === "access") return reply(done(true));
  if (!Object.hasOwn(operations, operation)) return reply({ outcome: "other-protocol" });
  let touched: Zotero.Item | undefined;
  try {
    await library.waitForDataLoad("item");
    return reply(
      await Zotero.DB.executeTransaction(async (): Promise<Outcome> => {
        const item = findItem(id, request.key);
        if (!item || item.deleted) return operation === "trash" ? done(true) : { outcome: "gone" };
        touched = item;
        return operations[operation](item, request as never);
      }),
    );
  } catch (error) {
    Zotero.logError(error as Error);
    if (touched) await forgetRolledBack(touched).catch(Zotero.logError);
    return [touched ? 500 : 503, "text/plain", "The write failed.\n"];
  }
}

/** A rollback leaves the write in Zotero's memory, and the ids of its new tags, which no save could then use. */
function forgetRolledBack(item: Zotero.Item): Promise<void> {
  return Zotero.DB.executeTransaction(async () => {
    await Zotero.Tags.init();
    await item.reload(undefined as never, true);
  });
}

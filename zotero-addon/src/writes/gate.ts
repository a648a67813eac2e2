const FRESH_SECONDS = 300;

export type Headers = Record<string, string | undefined>;

/** Lets a request through only if it is signed with the token, recent, new, and not from a browser. */
export class Gate {
  private seen = new Map<string, number>();

  async admit(headers: Headers, body: unknown, token: string, now: number): Promise<Record<string, unknown> | null> {
    // Zotero's own guard lets in any page that sets one of its connector's headers.
    if (headers.origin !== undefined || headers["sec-fetch-site"] !== undefined) return null;
    if (headers["user-agent"]?.startsWith("Mozilla/")) return null;
    const signature = headers["tagwright-signature"] ?? "";
    if (!token || typeof body !== "string" || !(await verify(token, body, signature))) return null;
    const request = JSON.parse(body);
    if (!(Math.abs(now - request.sent_at) <= FRESH_SECONDS) || this.seen.has(signature)) return null;
    for (const [old, at] of this.seen) {
      if (at >= now - 2 * FRESH_SECONDS) break;
      this.seen.delete(old);
    }
    this.seen.set(signature, now);
    return request;
  }
}

async function verify(token: string, body: string, signature: string): Promise<boolean> {
  if (!/^[0-9a-f]{64}$/.test(signature)) return false;
  const bytes = Uint8Array.from(signature.match(/../g) ?? [], (pair) => Number.parseInt(pair, 16));
  const encoder = new TextEncoder();
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", encoder.encode(token), algorithm, false, ["verify"]);
  return crypto.subtle.verify("HMAC", key, bytes, encoder.encode(body));
}

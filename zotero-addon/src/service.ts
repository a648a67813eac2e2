import type { Routes } from "./api";
import { pref } from "./prefs";
import { text } from "./strings";

const CONNECTION_REFUSED = 0x804b000d;
const PATIENCE = 30_000;

/** The service said no, and changed nothing. */
export class Refused extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

export class Unreachable extends Error {
  constructor(readonly mayHaveArrived: boolean) {
    super(text("service-down"));
  }
}

export type Call = <Name extends keyof Routes>(
  route: Name,
  parameters?: (string | number)[],
  body?: Routes[Name]["body"],
) => Promise<Routes[Name]["reply"]>;

/** The token goes to this machine only. */
export function isLoopback(address: string): boolean {
  return /^http:\/\/(127\.0\.0\.1|localhost|\[::1\]):\d{1,5}\/?$/.test(address);
}

// Not Zotero.HTTP, which repeats a POST after an error and writes requests to the debug output.
export const call: Call = (route, parameters = [], body) =>
  new Promise((resolve, reject) => {
    if (!isLoopback(pref("url"))) return reject(new Refused(text("address-not-local"), 0));
    const [method = "", template = ""] = route.split(" ");
    const values = [...parameters];
    const path = template.replace(/\{\w+\}/g, () => encodeURIComponent(values.shift() ?? ""));
    const request = new XMLHttpRequest() as XMLHttpRequest & { channel?: { status: number } };
    request.open(method, `${pref("url").replace(/\/$/, "")}/api/v1${path}`);
    request.timeout = PATIENCE;
    request.responseType = "json";
    request.setRequestHeader("Authorization", `Bearer ${pref("token")}`);
    request.setRequestHeader("Content-Type", "application/json");
    // On a reused connection Gecko resends by itself, and "refused" would no longer mean "never arrived".
    request.setRequestHeader("Connection", "close");
    request.onload = () => {
      if (request.status === 200 && request.response) resolve(request.response);
      else if (request.status === 401) reject(new Refused(text("token-refused"), 401));
      else if (typeof request.response?.error === "string") reject(new Refused(request.response.error, request.status));
      else reject(new Unreachable(true));
    };
    request.onerror = () => reject(new Unreachable(request.channel?.status !== CONNECTION_REFUSED));
    request.ontimeout = () => reject(new Unreachable(true));
    request.send(method === "POST" ? JSON.stringify(body ?? {}) : null);
  });

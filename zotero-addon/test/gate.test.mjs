import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { test } from "node:test";
import { parseOffer } from "../src/offer";
import { Gate } from "../src/writes/gate";
import "./world.mjs";

const NOW = 1_800_000_000;
const BODY = JSON.stringify({ operation: "hello", sent_at: NOW });
const signed = (token, body = BODY) => ({
  "tagwright-signature": createHmac("sha256", token).update(body).digest("hex"),
});

test("a signed request is admitted once", async () => {
  const gate = new Gate();
  assert.equal((await gate.admit(signed("token"), BODY, "token", NOW)).operation, "hello");
  assert.equal(await gate.admit(signed("token"), BODY, "token", NOW + 299), null);
});

for (const [name, headers, body = BODY, token = "token", now = NOW] of [
  ["no signature", {}],
  ["another token", signed("wrong")],
  ["another body", signed("token"), BODY.replace("hello", "trash")],
  ["no body", signed("token", ""), null],
  ["an unpaired add-on", signed(""), BODY, ""],
  ["an old request", signed("token"), BODY, "token", NOW + 301],
  ["no time", signed("token", "{}"), "{}"],
  ["a page's origin", { ...signed("token"), origin: "null" }],
  ["a browser's fetch", { ...signed("token"), "sec-fetch-site": "cross-site" }],
  ["a browser's name", { ...signed("token"), "user-agent": "Mozilla/5.0" }],
]) {
  test(`refused: ${name}`, async () => assert.equal(await new Gate().admit(headers, body, token, now), null));
}

test("a pairing file can only name this machine", () => {
  assert.equal(parseOffer({ url: "http://127.0.0.1:23180", token: "t" }).token, "t");
  for (const url of ["http://tagwright.invalid:80", "http://127.0.0.1:1@tagwright.invalid", "file:///x", undefined]) {
    assert.throws(() => parseOffer({ url, token: "t" }), /pairing-file-bad/);
  }
  for (const offer of [null, { url: "http://localhost:1", token: "" }]) assert.throws(() => parseOffer(offer));
});

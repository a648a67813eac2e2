import assert from "node:assert/strict";
import { test } from "node:test";
import { parseHTML } from "linkedom";
import { RecordPane } from "../src/screening/pane";
import { Sitting } from "../src/screening/sitting";
import { Refused, Unreachable } from "../src/service";
import { settle } from "./pane-rig.mjs";
import { look, makeDesk, makeItem } from "./world.mjs";

const SCREENING = {
  ...{ name: "naps", criteria: "Trials of naps", reasons: ["off topic", "animals"], likely_duplicates: 0, problem: "" },
  counts: { records: 9, screened: 0, included: 0, deferred: 0 },
  advice: { stop: false, message: "Go on." },
};
const turn = (id, more) => ({
  record: {
    id,
    key: `RECORD${id}`,
    title: `Title ${id}`,
    outcome: "unscreened",
    seen: `seen ${id}`,
    notices: [],
    ...more,
  },
  preparing: false,
  screening: SCREENING,
});

/** Record 1 is in view, and each decision brings the next. */
async function open(context) {
  const { document, Event } = parseHTML("<html><body></body></html>");
  const { desk } = await makeDesk();
  const service = { sent: [], failure: undefined, more: {} };
  desk.call = async (route, [first, second], body) => {
    if (route.startsWith("GET")) return turn(Number(second.at(-1)), service.more);
    if (route.endsWith("/tags")) return {};
    if (service.failure) throw service.failure;
    service.sent.push(body ? [body.seen, body.decision, body.reason].filter(Boolean) : ["undo", first]);
    return turn(body ? first + 1 : first);
  };
  const sitting = new Sitting({}, desk, 1);
  const go = async (_, turn) => {
    const item = makeItem(turn.record.key, []);
    pane.expect(item, turn);
    pane.show(item, true);
  };
  const around = { reviewOf: (item) => item && {}, sitting: () => sitting, go };
  const pane = new RecordPane(desk, around, { setEnabled() {}, setSectionSummary() {} }, document.body);
  context.after(() => pane.destroy());
  pane.show(makeItem("RECORD1", []), true);
  await settle();
  const hit = async (key, more) => {
    pane.root.dispatchEvent(Object.assign(new Event("keydown"), { key, ...more }));
    await settle();
  };
  const press = (key, more) => (look(), hit(key, more));
  return { pane, service, hit, press };
}

test("one key decides one record, and undo goes back through them", async (context) => {
  const { pane, service, press } = await open(context);
  assert.match(pane.root.textContent, /Trials of naps.*Go on.*Title 1.*screen-no-abstract/);
  for (const key of "i2d9uu") await press(key);
  assert.deepEqual(service.sent, [
    ["seen 1", "include"],
    ["seen 2", "exclude", "animals"],
    ["seen 3", "defer"],
    ["undo", 3],
    ["undo", 2],
  ]);
  assert.match(pane.root.textContent, /Title 2/);
});

test("a double press, a held key and a key on a record that has just changed decide nothing", async (context) => {
  const { pane, service, hit, press } = await open(context);
  await Promise.all([press("i"), hit("i")]);
  await hit("i");
  await press("e", { repeat: true });
  service.more = { outcome: "excluded", seen: "other" };
  await pane.reload();
  await hit("i");
  assert.deepEqual(service.sent, [["seen 1", "include"]]);
  assert.match(pane.root.textContent, /screen-just-shown/);
});

test("a refusal or a dead service leaves the record in view, and says so", async (context) => {
  const { pane, service, press } = await open(context);
  service.failure = new Refused("It has changed.", 409);
  await press("i");
  assert.match(pane.root.textContent, /It has changed.*Title 1/);
  service.failure = new Unreachable(false);
  await press("i");
  assert.match(pane.root.textContent, /start-service.*screen-unrecorded/);
  assert.equal(pane.item.key, "RECORD1");
});

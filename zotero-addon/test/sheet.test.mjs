import assert from "node:assert/strict";
import { test } from "node:test";
import { Refused, Unreachable } from "../src/service";
import { makeDesk, makeItem, paperView, SUGGESTED } from "./world.mjs";

const ACCEPT = { kind: "accept", field: "design", label: "RCT" };

async function open() {
  const item = makeItem("PAPER234", SUGGESTED);
  const { desk, service } = await makeDesk();
  const sheet = desk.sheet(desk.directory.find(1), item);
  await sheet.load();
  return { desk, service, sheet, item };
}

test("a decision names who made it and what they saw, and leaves the tags to the service", async () => {
  const { service, sheet, item } = await open();
  await sheet.decide(ACCEPT);
  const { id, ...sent } = service.actions[0];
  assert.deepEqual(sent, { ...ACCEPT, route: "addon", coder: "ada", coding_id: 3, seen: "field" });
  assert.ok(id);
  assert.equal(service.routes.at(-1), "POST /addon/papers/{paper_id}/tags");
  assert.deepEqual([...item.tags], SUGGESTED);
});

test("a decision that never arrived becomes a tag edit, is not sent later, and can be undone", async () => {
  const { desk, service, sheet, item } = await open();
  service.failure = new Unreachable(false);
  await sheet.decide(ACCEPT);
  assert.ok(item.tags.has("design: RCT") && !item.tags.has("? design: RCT"));
  assert.equal(sheet.view.fields[0].labels[0].standing, "accepted");
  assert.equal(sheet.view.fields[0].labels[0].evidence.length, 1);
  service.failure = undefined;
  await desk.directory.refresh();
  assert.equal(service.actions.length, 1);
  await sheet.undo();
  assert.deepEqual(item.tags, new Set(SUGGESTED));
});

test("an unanswered decision outlasts a restart, and is sent again once under the same id", async () => {
  const { service, sheet, item } = await open();
  service.failure = new Unreachable(true);
  await assert.rejects(sheet.decide(ACCEPT), /decision-unanswered/);
  assert.deepEqual([...item.tags], SUGGESTED);
  const later = await makeDesk(paperView(), true);
  await later.desk.directory.refresh();
  assert.deepEqual(later.service.actions, service.actions);
});

test("a later tag edit wins over an unanswered decision", async () => {
  const { desk, service, sheet } = await open();
  service.failure = new Unreachable(true);
  await assert.rejects(sheet.decide(ACCEPT));
  await sheet.decide({ ...ACCEPT, kind: "reject" });
  service.failure = undefined;
  await desk.directory.refresh();
  assert.equal(service.actions.length, 1);
  assert.deepEqual(desk.saved.unanswered, []);
});

test("a refusal edits no tag and leaves nothing to undo", async () => {
  const { service, sheet, item } = await open();
  service.failure = new Refused("The suggestions have changed.", 409);
  await assert.rejects(sheet.decide(ACCEPT), /have changed/);
  assert.deepEqual([[...item.tags], sheet.canUndo], [SUGGESTED, false]);
});

test("without the service, a paper is known by its status tag and the saved scheme", async () => {
  const { desk, service } = await open();
  const [tagged, stranger] = [makeItem("OTHER234", SUGGESTED), makeItem("OTHER345", ["design: RCT"])];
  assert.equal(desk.directory.reviewsOf(tagged).length, 0);
  service.failure = new Unreachable(false);
  await desk.directory.refresh();
  assert.deepEqual(
    [tagged, stranger].map((item) => desk.directory.reviewsOf(item).length),
    [1, 0],
  );
});

import assert from "node:assert/strict";
import { test } from "node:test";
import { fieldCell, readTags, stateCell } from "../src/columns";
import { deltaFor } from "../src/offline";
import { Convention } from "../src/tags";
// The service's parser is tested on the same cases.
import cases from "./tag-cases.json";
import { FIELDS, REVIEW, SUGGESTED } from "./world.mjs";

const convention = new Convention(REVIEW);
const delta = (tags, decision) => deltaFor(convention, FIELDS, tags, decision);

test("tags are read as the service reads them", () => {
  for (const [tag, expected] of cases.labels) {
    const [label] = convention.labels([tag]);
    assert.deepEqual(label ? [label.field.name, label.name, label.suggested] : null, expected, tag);
  }
  for (const [tag, expected] of cases.statuses) assert.equal(convention.status([tag]), expected, tag);
});

test("a prefix keeps two reviews apart", () => {
  const prefixed = new Convention({ ...REVIEW, prefix: "b" });
  assert.equal(prefixed.labelTag("design", "RCT"), "b/design: RCT");
  assert.deepEqual(
    prefixed.labels(["design: RCT", "? b/design: cohort"]).map((label) => label.name),
    ["cohort"],
  );
});

test("accepting swaps the suggestion for a label, and rejects no other suggestion", () => {
  assert.deepEqual(delta(SUGGESTED, { kind: "accept", field: "design", label: "RCT" }), {
    add: ["design: RCT"],
    remove: ["? design: RCT"],
  });
  assert.deepEqual(delta(SUGGESTED, { kind: "accept", field: "design", label: "cohort" }).remove, []);
});

test("a label replaces only those that it excludes", () => {
  const tags = ["Design: rct", "outcome: pain", "mine"];
  assert.deepEqual(delta(tags, { kind: "accept", field: "design", label: "cohort" }).remove, ["Design: rct"]);
  assert.deepEqual(delta(tags, { kind: "accept", field: "outcome", label: "sleep" }).remove, []);
  assert.deepEqual(delta(tags, { kind: "none", field: "outcome" }), {
    add: ["outcome: (none)"],
    remove: ["outcome: pain"],
  });
});

test("what no tag can say is not said with one", () => {
  assert.equal(delta(SUGGESTED, { kind: "confirm", field: "outcome" }), null);
  assert.equal(delta(SUGGESTED, { kind: "none", field: "arms" }), null);
  assert.equal(delta(SUGGESTED, { kind: "reject", field: "design", label: "cohort" }), null);
  assert.equal(delta(SUGGESTED, { kind: "check", unchecked: true }), null);
  assert.equal(delta(SUGGESTED, { kind: "accept", field: "country", label: "x".repeat(255) }), null);
});

test("cells show labels before suggestions, and the state", () => {
  const known = {
    review: REVIEW,
    convention,
    rows: new Map([["NEW", { status: null, queued: true, rows: { arms: 2 } }]]),
  };
  const words = { checked: "Checked", queued: "Queued" };
  assert.equal(
    fieldCell(known, FIELDS[1], "NEW", readTags(known, ["? outcome: pain", "outcome: sleep"])),
    "sleep, ? pain",
  );
  assert.equal(fieldCell(known, FIELDS[3], "NEW", readTags(known, [])), "cell-rows 2");
  assert.equal(stateCell(known, "NEW", readTags(known, []), words), "Queued");
  assert.equal(stateCell(known, "NEW", readTags(known, ["❓ trials", "✅ trials"]), words), "Checked");
});

// Nothing is recorded that the person did not see, and nothing that they typed is dropped.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open, settle } from "./pane-rig.mjs";
import { FIELDS, look, makeItem, paperView } from "./world.mjs";

const ROWS = ["ArrowRight", "ArrowRight", "ArrowRight"];

test("the second click of a double click does not take back the first", async (context) => {
  const { click, sent, service } = await open(context);
  service.view = { ...service.view, status: "checked" };
  await click("check");
  await click("uncheck", 2);
  assert.deepEqual(sent(), [["check"]]);
  await click("uncheck");
  assert.deepEqual(sent(), [["check"], ["uncheck"]]);
});

test("a key that comes as a paper appears decides nothing", async (context) => {
  const { pane, item, press, sent } = await open(context);
  pane.show(makeItem("ANOTHER2", []), true);
  pane.show(item, true);
  await settle();
  await press("d");
  assert.deepEqual(sent(), []);
  assert.match(pane.root.textContent, /just-shown/);
  look();
  await press("d");
  assert.deepEqual(sent(), [["check"]]);
});

test("keys typed ahead stop at suggestions that a decision brings up", async (context) => {
  const { pane, press, sent, service } = await open(context);
  service.view = paperView((view) => (view.fields[1].labels[2].standing = "suggested"));
  await press("a", "d");
  assert.deepEqual(sent(), [["accept", "design", "RCT"]]);
  assert.match(pane.root.textContent, /just-widened/);
});

test("a decision names what was drawn, also if the paper changed while a box was open", async (context) => {
  const marked = (mark) =>
    paperView((view) => [view, ...view.fields].forEach((each) => (each.seen = `${mark} ${each.name ?? "paper"}`)));
  const { pane, press, pick, service } = await open(context, marked("old"));
  await press("l");
  service.view = marked("new");
  await pane.reload();
  await pick("cohort");
  await press("d");
  assert.deepEqual(
    service.actions.map(({ seen }) => seen),
    ["old design", "new paper"],
  );
  service.view = marked("newer");
  await pane.reload();
  await press("d");
  assert.equal(service.actions.length, 2);
});

test("edited rows do not replace rows that were recorded meanwhile without saying so", async (context) => {
  const { pane, press, sent, service } = await open(context);
  await press(...ROWS, "r");
  service.view = paperView((view) => (view.fields[3].rows = [{ name: "tai chi" }]));
  await pane.reload();
  await press("c");
  assert.deepEqual(sent(), []);
  assert.match(pane.root.textContent, /rows-changed tai chi/);
  await press("c");
  assert.deepEqual(sent(), [["rows", "arms", [{ name: "rest" }]]]);
});

test("a free label typed into a row, and a reason, outlast a click elsewhere", async (context) => {
  const [name] = FIELDS[3].fields;
  name.labels = [{ name: "placebo" }];
  context.after(() => (name.labels = []));
  const { pane, press, type, click, box, service } = await open(context);
  await press(...ROWS, "l");
  type("yoga");
  await click("help");
  assert.match(pane.root.textContent, /yoga/);
  await click("exclude");
  type("a protocol");
  await click("exclude");
  assert.equal(box().value, "a protocol");
  await press("Enter");
  assert.deepEqual(
    service.actions.map(({ kind, reason }) => [kind, reason]),
    [["exclude", "a protocol"]],
  );
});

test("an excluded paper takes no labels", async (context) => {
  const { pane, press, sent, click } = await open(context, { ...paperView(), exclusion: "a protocol" });
  await press("a");
  assert.match(pane.root.textContent, /a protocol.*is-excluded/);
  await click("readmit");
  assert.deepEqual(sent(), [["readmit"]]);
});

test("a label that nobody has checked says so, and accepting it checks it", async (context) => {
  const audited = (view) => Object.assign(view.fields[0].labels[0], { standing: "accepted", status: "unchecked" });
  const { pane, press, sent } = await open(context, paperView(audited));
  assert.equal(pane.root.querySelectorAll(".tw-unchecked").length, 1);
  await press("a");
  assert.deepEqual(sent(), [["accept", "design", "RCT"]]);
});

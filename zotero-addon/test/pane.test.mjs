import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { commandFor } from "../src/pane/keys";
import { matching } from "../src/pane/picker";
import { Refused } from "../src/service";
import { open, settle } from "./pane-rig.mjs";
import { FIELDS, paperView } from "./world.mjs";

test("keys typed in a burst check a paper in order", async (context) => {
  const { press, sent, went } = await open(context);
  await press("o", "a", "a", "r", "c", "0", "c", "d", "n");
  assert.deepEqual(sent(), [
    ["accept", "design", "RCT"],
    ["accept", "outcome", "pain"],
    ["reject", "outcome", "sleep"],
    ["confirm", "outcome"],
    ["none", "country"],
    ["rows", "arms", [{ name: "exercise" }, { name: "rest" }]],
    ["check"],
  ]);
  assert.deepEqual(went, ["Adults were randomised.", "next"]);
});

test("keys typed ahead stop at a refusal and at the next paper", async (context) => {
  const { press, sent, service, pane } = await open(context);
  await press("n", "a");
  assert.deepEqual(sent(), []);
  service.failure = new Refused("The suggestions have changed.", 409);
  await press("a", "d");
  assert.equal(sent().length, 1);
  assert.match(pane.root.textContent, /have changed/);
});

test("a key pressed just after the suggestions were replaced decides nothing", async (context) => {
  const { press, sent, service, pane } = await open(context);
  service.view = { ...service.view, coding_id: 4 };
  await pane.reload();
  await press("d");
  assert.deepEqual(sent(), []);
  assert.match(pane.root.textContent, /just-replaced/);
});

test("a held key decides nothing, nor does any key in a read-only library", async (context) => {
  const held = await open(context);
  held.down("a", { repeat: true });
  await settle();
  const readOnly = await open(context, paperView(), false);
  await readOnly.press("a");
  assert.deepEqual([held.sent(), readOnly.sent()], [[], []]);
  assert.match(readOnly.pane.root.textContent, /read-only/);
});

test("another label is found by searching, and an open field takes free text", async (context) => {
  const { press, pick, sent } = await open(context);
  await press("l");
  await pick("coh");
  await press("ArrowRight", "l");
  await pick(" New  Zealand");
  assert.deepEqual(sent(), [
    ["accept", "design", "cohort"],
    ["accept", "country", "New Zealand"],
  ]);
});

test("edited rows are sent only when confirmed, and are not left behind", async (context) => {
  const { press, pick, sent, went } = await open(context);
  await press("ArrowRight", "ArrowRight", "ArrowRight", "r", "u", "r", "l");
  await pick("yoga");
  await pick("act");
  await press("n");
  assert.deepEqual([sent(), went], [[], []]);
  await press("c", "n");
  assert.deepEqual(sent(), [["rows", "arms", [{ name: "rest" }, { name: "yoga", role: "active" }]]]);
  assert.deepEqual(went, ["next"]);
});

const branch = (name, depth, more) => ({ name, node: "", depth, heading: false, levels: {}, asks: [], ...more });

test("a tree is shown under its headings, and searched by name or node", async (context) => {
  const heading = (name) => branch(name, 0, { heading: true });
  const tree = [heading("Body"), branch("sleep", 1), branch("pain", 2, { node: "B-1.1" }), heading("Sums")];
  const view = paperView((view) => (view.fields[1].trees = { outcome: [...tree, branch("ratio: odds", 1)] }));
  const { pane, press, pick, sent } = await open(context, view);
  await press("ArrowRight", "l");
  const lines = [...pane.root.querySelectorAll(".tw-choices > div")];
  assert.deepEqual(
    lines.map((line) => `${line.style.getPropertyValue("--depth")} ${line.firstChild.textContent}`),
    ["0 Body", "1 sleep", "2 pain", "0 Sums", "1 ratio: odds"],
  );
  await pick("b-1.1");
  assert.deepEqual(sent(), [["accept", "outcome", "pain"]]);
});

test("a row's levels follow from its branch, and a column is asked for only by its label", async (context) => {
  const columns = FIELDS[3].fields;
  const [name, role] = columns;
  const kind = { ...role, name: "kind", labels: [{ name: "drug" }, { name: "other" }] };
  FIELDS[3].fields = [kind, { ...name, only_if: "other" }, role];
  context.after(() => (FIELDS[3].fields = columns));
  const trees = { kind: [branch("drug", 0, { levels: { role: "active" } }), branch("other", 0, { asks: ["name"] })] };
  const view = paperView((view) => Object.assign(view.fields[3], { trees, suggested_rows: [] }));
  const { press, pick, sent } = await open(context, view);
  await press("ArrowRight", "ArrowRight", "ArrowRight", "l");
  await pick("drug");
  await press("l");
  await pick("drug");
  await press("e");
  await pick("other");
  await pick("yoga");
  await press("Escape");
  await press("c");
  const rows = [
    { kind: "drug", role: "active" },
    { kind: "other", name: "yoga" },
  ];
  assert.deepEqual(sent(), [["rows", "arms", rows]]);
});

test("text from papers and models stays text", async (context) => {
  const markup = '<img src="x"><b>bold</b>';
  const view = paperView((view) => {
    Object.assign(view, { reasoning: markup, problems: [markup], about: { [markup]: markup } });
    const evidence = [{ quote: markup, section: markup, places: [] }];
    Object.assign(view.fields[0], { question: markup, remark: markup });
    Object.assign(view.fields[0].labels[0], { name: markup, definition: markup, reasoning: markup, evidence });
    view.fields[3].suggested_rows = [{ name: markup }];
  });
  const { pane, press } = await open(context, view);
  await press("l");
  assert.equal(pane.root.querySelectorAll("img, b").length, 0);
  assert.equal(pane.root.textContent.split(markup).length - 1, 14);
});

test("no source file has a way to parse markup", () => {
  const sources = readdirSync("src", { recursive: true }).filter((name) => name.endsWith(".ts"));
  const parsers =
    /innerHTML|outerHTML|insertAdjacentHTML|DOMParser|parseXUL|ContextualFragment|l10n-args|addDescription/;
  assert.ok(sources.length > 10);
  for (const name of sources) assert.doesNotMatch(readFileSync(`src/${name}`, "utf8"), parsers, name);
});

test("Caps Lock and Zotero's own shortcuts change nothing", () => {
  assert.equal(commandFor({ key: "C" }), "confirm");
  assert.equal(commandFor({ key: "c", shiftKey: true }), "reopen");
  assert.equal(commandFor({ key: "a", ctrlKey: true }), undefined);
  assert.equal(commandFor({ key: "z", metaKey: true }), "undo");
});

test("searching ranks names above definitions", () => {
  const choices = [{ value: "survey", detail: "not a trial" }, { value: "cluster trial" }, { value: "trial arm" }];
  const found = (question) => matching(question, "Trial").map((choice) => choice.value);
  assert.deepEqual(found({ choices }), ["trial arm", "cluster trial", "survey"]);
  assert.equal(found({ choices, freeText: true })[0], "Trial");
});

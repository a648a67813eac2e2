import assert from "node:assert/strict";
import { test } from "node:test";
import { fieldCell } from "../src/columns";
import { Refused, Unreachable } from "../src/service";
import { open, settle } from "./pane-rig.mjs";
import { look, makeDesk, makeItem, paperView, REVIEW } from "./world.mjs";

const quote = (quote, more) => ({ quote, section: "", places: [{ page: 2, rects: [] }], ...more });
const QUOTES = [quote("😀 Twenty adults took part."), quote("Ten left.")];

/** The first field is a number, with 20 suggested. */
const numbered = (change = () => {}) =>
  paperView((view) => {
    const labels = [{ name: "20", standing: "suggested", confidence: 0.8, evidence: QUOTES, span: [2, 8] }];
    Object.assign(view.fields[0], { name: "size", kind: "number", unit: "adults", none_name: "Not reported", labels });
    change(view);
  });

test("a number is shown inside its quote, and E opens it for correction", async (context) => {
  const { pane, press, pick, sent, box } = await open(context, numbered());
  assert.equal(pane.root.querySelector("mark").textContent, "Twenty");
  assert.match(pane.root.textContent, /20 adults/);
  await press("e");
  assert.equal(box().value, "20");
  await pick("24");
  await press("a");
  assert.deepEqual(sent(), [
    ["accept", "size", "24"],
    ["accept", "outcome", "pain"],
  ]);
});

test("refused text comes back in the box with the reason, in an open field too", async (context) => {
  for (const keys of [["l"], ["ArrowRight", "ArrowRight", "l"]]) {
    const { pane, service, press, pick, sent, box } = await open(context, numbered());
    await press(...keys);
    service.failure = new Refused("Which one is it?", 400);
    await pick("20 or 24");
    assert.equal(box().value, "20 or 24");
    assert.match(pane.root.textContent, /Which one is it/);
    service.failure = undefined;
    await pick("24");
    assert.equal(sent().at(-1)[2], "24");
    assert.doesNotMatch(pane.root.textContent, /typed-unsaved/);
  }
});

test("typed text outlasts another paper, a restart and a dead service, and only Escape discards it", async (context) => {
  const { pane, service, press, type, sent, box, item } = await open(context, numbered());
  await press("e");
  type("240");
  pane.show(makeItem("ANOTHER2", []), true);
  await settle();
  pane.show(item, true);
  await settle();
  look();
  await press("d");
  assert.deepEqual(sent(), []);
  assert.match(pane.root.textContent, /typed-unsaved 240.*typed-first/);
  const { desk } = await makeDesk(numbered(), true);
  assert.equal(desk.sheet(desk.directory.reviews[0], item).typed("size").label, "240");
  await press("e");
  assert.equal(box().value, "240");
  await press("Escape");
  assert.equal(pane.sheet.typed("size"), undefined);
  await press("e");
  type("25");
  service.failure = new Unreachable(false);
  await press("Enter");
  assert.equal(pane.sheet.typed("size").label, "25");
});

test("correcting a free label replaces it", async (context) => {
  const labels = [{ name: "Peur", standing: "accepted", confidence: null, evidence: [] }];
  const view = paperView((view) => (view.fields[2].labels = labels));
  const { press, pick, sent, box } = await open(context, view);
  await press("ArrowRight", "ArrowRight", "e");
  assert.equal(box().value, "Peur");
  await pick("Peru");
  assert.deepEqual(sent(), [
    ["accept", "country", "Peru"],
    ["withdraw", "country", "Peur"],
  ]);
});

test("a field that does not apply says so, and the cursor passes it by", async (context) => {
  const view = paperView((view) => Object.assign(view.fields[1], { applies: false, applies_when: "design: cohort" }));
  const { pane, press, sent } = await open(context, view);
  await press("a", "0");
  assert.deepEqual(sent().at(-1), ["none", "country"]);
  assert.match(pane.root.textContent, /settled-count 0 3.*outcomenot-applicableapplies-when design: cohort/);
});

test("the quote last shown is the one that is chosen or rejected", async (context) => {
  const { service, press } = await open(context, numbered());
  await press("q", "o", "o", "x");
  assert.deepEqual(
    service.actions.map(({ kind, label, quote }) => [kind, label, quote]),
    [
      ["attach", "20", QUOTES[0].quote],
      ["reject_quote", "20", QUOTES[1].quote],
    ],
  );
});

test("a selection stays the evidence when its value has to be typed, and leaves edited rows alone", async (context) => {
  const { pane, service, press, type, pick } = await open(context, numbered());
  const selected = { quote: "20 of 24 adults", page: 3 };
  pane.useSelection(selected);
  await settle();
  service.failure = new Refused("Which one is it?", 400);
  await pick("use-value size");
  service.failure = undefined;
  type("");
  await pick("24");
  const { kind, label, quote, page } = service.actions.at(-1);
  assert.deepEqual({ kind, label, quote, page }, { kind: "accept", label: "24", ...selected });
  await press("ArrowRight", "ArrowRight", "ArrowRight", "r");
  pane.useSelection(selected, { field: "arms" });
  await settle();
  assert.deepEqual([service.actions.at(-1).kind, pane.sheet.draft("arms")], ["attach", [{ name: "rest" }]]);
});

test("number cells sort by value, suggested or not, in any language", () => {
  const numbers = ["-12", "-1.5", "0", "0.05", "9", "12.25", "12.5", "100", "1204", "(none)"];
  const cells = numbers.map((value, index) => {
    const rows = new Map([["K", { values: { size: { value, suggested: index % 2 === 1 } } }]]);
    return fieldCell({ rows, review: REVIEW }, { name: "size", kind: "number" }, "K", []);
  });
  for (const locale of ["en", "cs", "da", "hu", "lt", "sv"]) {
    assert.deepEqual(cells.toReversed().sort(new Intl.Collator(locale, { numeric: true }).compare), cells);
  }
  assert.ok(cells[5].endsWith("? 12.25"));
});

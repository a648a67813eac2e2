// Screening by keyboard. A key decides only the record that is on the screen, and only once it can have been seen.
import "./clicks.js";
import { Refusal, button, byId, counted, element, get, pause, post, showError } from "./common.js";
import { fill } from "./forms.js";
import { recordParts } from "./screen_record.js";
import { onSubmit } from "./screening_forms.js";

const GLANCE = 400; // milliseconds after a record is drawn, within which a key is taken for a double press
const KEPT = 100; // decisions that can be undone
const DONE = { include: "Included", exclude: "Excluded", defer: "Deferred" };
const page = byId("screen").dataset;
const path = `/reviews/${page.review}/screening`;
const storageKey = `screened ${page.review}`;
const done = JSON.parse(sessionStorage.getItem(storageKey)) ?? [];
let [turn, deferred, working, drawnAt, attempt] = [null, false, false, 0, null];
let modelReads = Number(page.allowed) > 0;

// One request at a time. Keys that are pressed meanwhile are dropped, not kept for the next record.
async function step(work) {
  if (working) return;
  working = true;
  showError("");
  try {
    await work();
  } catch (error) {
    showError(error.message);
    if (!(error instanceof Refusal)) throw error;
  } finally {
    working = false;
    sessionStorage.setItem(storageKey, JSON.stringify(done.slice(-KEPT)));
    drawLast();
  }
}

async function show(next) {
  while (next.preparing || (deferred && !next.record)) {
    if (next.preparing) {
      draw(next);
      await pause(500);
    }
    deferred = false;
    next = await post(`${path}/next`);
  }
  draw(next);
  awaitView(next.record);
}

function decide(decision, reason = "") {
  const record = turn?.record;
  if (!record || performance.now() - drawnAt < GLANCE) return;
  step(async () => {
    // The same decision keeps its id, so sending it again after a lost reply does not record it twice.
    const what = JSON.stringify([record.id, record.seen, decision, reason]);
    if (attempt?.what !== what) attempt = { what, id: crypto.randomUUID() };
    let next;
    try {
      next = await post(`/records/${record.id}/decisions`, { id: attempt.id, decision, reason, seen: record.seen, route: "page", deferred });
    } catch (error) {
      if (error.status !== 409) throw error;
      await show(await post(`${path}/next`, { deferred, after: record.id }));
      throw new Refusal(`Nothing was recorded on “${record.title}”. ${error.message}`, 409);
    }
    done.push({ record: record.id, id: attempt.id, text: `${DONE[decision]}${reason && ` (${reason})`}: ${record.title}` });
    attempt = null;
    byId("other-reason").reset();
    history.replaceState(null, "", location.pathname);
    await show(next);
  });
}

const undo = () => done.length && step(async () => {
  const last = done.at(-1);
  try {
    await show(await post(`/records/${last.record}/decisions/${last.id}/undo`));
    done.pop();
  } catch (error) {
    if ([404, 409].includes(error.status)) done.pop();
    throw error;
  }
});

const goThrough = (toDeferred) => step(async () => show(await post(`${path}/next`, { deferred: (deferred = toDeferred) })));

// The model reads a little ahead of the person, so its view of the first records comes late.
async function awaitView(record) {
  for (let tries = 0; modelReads && record?.abstract && !record.model_view && tries < 30; tries++) {
    await pause(2000);
    if (turn.record !== record) return;
    const now = await get(`/records/${record.id}`).catch(() => null);
    if (!now || turn.record !== record) return;
    if (now.screening.problem) return showError(now.screening.problem);
    if (now.record.seen === record.seen && (record.model_view = now.record.model_view)) fill(byId("record"), recordParts(record));
  }
}

function draw(next) {
  turn = next;
  const { record, preparing, screening } = turn;
  const { counts, advice } = screening;
  const number = (count) => count.toLocaleString("en");
  fill(byId("record"), record ? recordParts(record) : element("h1", {}, preparing ? "Ranking the records…" : "No record is left to screen"),
    !counts.records && page.imports && element("p", {}, element("a", { href: "searches" }, "Import your search results")));
  fill(byId("banner"),
    screening.problem && element("p", { className: "notice bad" }, screening.problem.replaceAll("`", "")),
    advice.open_ends && element("p", { className: "notice buttons" }, advice.message, openEnds(screening)),
    advice.stop && element("p", { className: "notice good" }, advice.message, " ", element("a", { href: "full-texts" }, "Go on to the full texts")));
  byId("criteria").textContent = screening.criteria;
  byId("progress-title").textContent = `${number(counts.screened)} of ${number(counts.records)} screened`;
  Object.assign(byId("progress"), { max: counts.records || 1, value: counts.screened });
  byId("counts").textContent = `${number(counts.included)} included, ${number(counts.excluded)} excluded`;
  byId("advice").textContent = advice.message;
  fill(byId("waiting"), !advice.open_ends && openEnds(screening));
  fill(byId("reasons"), screening.reasons.map((reason, at) =>
    button([at < 9 && element("kbd", {}, String(at + 1)), " ", reason], () => decide("exclude", reason), { disabled: !record })));
  for (const decision of Object.keys(DONE)) byId(decision).disabled = !record;
  byId("decisions").hidden = false;
  scrollTo(0, 0);
  drawnAt = performance.now();
}

const openEnds = ({ counts, likely_duplicates }) => [
  deferred ? button("Back to the ranking", () => goThrough(false)) : counts.deferred > 0 && button(`Go through ${counts.deferred} deferred`, () => goThrough(true)),
  counts.disputed > 0 && element("a", { href: "records?outcome=disputed" }, counted(counts.disputed, "conflict")),
  likely_duplicates > 0 && element("a", { href: "duplicates" }, counted(likely_duplicates, "likely duplicate")),
];

function drawLast() {
  byId("last").textContent = done.at(-1)?.text ?? "";
  byId("undo").disabled = !done.length;
}

for (const decision of Object.keys(DONE)) byId(decision).onclick = () => decide(decision);
byId("undo").onclick = undo;
byId("other-reason").addEventListener("submit", (event) => {
  event.preventDefault();
  event.target.reason.blur();
  decide("exclude", event.target.reason.value.trim());
});

addEventListener("keydown", (event) => {
  if (event.key === "Escape") event.target.blur?.();
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, textarea, select")) return;
  const reason = /^[1-9]$/.test(event.key) && turn?.screening.reasons[event.key - 1];
  const keys = { i: () => decide("include"), e: () => decide("exclude"), d: () => decide("defer"), u: undo, r: () => byId("other-reason").reason.focus() };
  const act = reason ? () => decide("exclude", reason) : keys[event.key.toLowerCase()];
  if (!act) return;
  event.preventDefault();
  act();
});

async function letModelRead(records) {
  await post(`${path}/model-views`, { records });
  modelReads = records > 0;
  byId("stop-model").hidden = !modelReads;
  awaitView(turn.record);
}

onSubmit("ask-model", async (form) => {
  const { offer, records } = await post(`${path}/model-views/estimate`, { records: form.records.valueAsNumber });
  if (confirm(offer)) await letModelRead(records);
  form.records.blur();
});
byId("stop-model")?.addEventListener("click", () => letModelRead(0).catch((error) => showError(error.message)));

const wanted = new URLSearchParams(location.search).get("record");
step(async () => {
  const first = wanted && (await get(`/records/${encodeURIComponent(wanted)}`));
  await show(first?.screening?.review_id === Number(page.review) ? first : await post(`${path}/next`));
});

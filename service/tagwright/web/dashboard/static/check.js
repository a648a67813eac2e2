// The page on which papers are checked.
import { Refusal, button, byId, element, get, post, showError } from "./common.js";
import { fieldCard, outcome } from "./fields.js";
import { markQuote, showText } from "./text.js";
import { nextPaper, prepareNext, refreshed } from "./upcoming.js";

const root = byId("check");
const reviewId = root.dataset.review;
const STATES = { waiting: "Waiting to be checked", checked: "Checked", attention: "Needs attention" };
const DONE = {
  accept: "Accepted", reject: "Rejected", withdraw: "Removed", none: "None applies in", rows: "Saved the rows of",
  confirm: "Settled", reopen: "Reopened", check: "Checked", uncheck: "Took back the check of",
};

let scheme = null;
let paper = null;
let cursor = null;
let turning = true; // between papers, when a key would act on one that has not been seen
let pending = Promise.resolve();
const passed = new Set();
const undoable = [];
const page = {
  act, redraw, drafts: new Map(), orders: new Map(), expanded: new Set(),
  columns: (name) => scheme.fields.find((field) => field.name === name).fields,
};

const say = (text) => (byId("said").textContent = text);
const waiting = () => say("Refreshing the suggestions…");
const stops = () => [...root.querySelectorAll(".stop")];
const find = (place) => [...root.querySelectorAll("[data-place]")].find((each) => each.dataset.place === place);

// Requests go one at a time, in the order of the keys.
function inTurn(work) {
  pending = pending.then(work).catch((error) => showError(error.message));
}

function turn(work) {
  if (turning) return;
  setTurning(true);
  inTurn(() => work().finally(() => setTurning(false)));
}

function setTurning(state) {
  turning = state;
  root.ariaBusy = String(state);
  byId("next").disabled = byId("finish").disabled = !paper;
}

async function send(action, seen) {
  if (action.kind === "rows" && !action.rows.length) {
    throw new Refusal("There is no row to save. Add one, or say that none applies.");
  }
  const id = crypto.randomUUID();
  const body = { ...action, id, route: "page", coding_id: seen.coding_id, coder: byId("coder").value.trim() };
  try {
    paper = await post(`/papers/${seen.id}/actions`, body);
  } catch (error) {
    if (error.status === 409) await show(await get(`/papers/${seen.id}`));
    throw error;
  }
  const what = action.label ? `${action.field}: ${action.label}` : (action.field ?? `“${seen.title}”`);
  undoable.push({ id, paperId: seen.id, said: `${DONE[action.kind]} ${what}.` });
  page.drafts.delete(action.field);
  showError("");
  say(undoable.at(-1).said);
  redraw();
}

function act(action) {
  const seen = paper;
  if (!turning) inTurn(() => send(action, seen));
}

function requireSaved() {
  const [name] = page.drafts.keys();
  if (name && !confirm(`The rows of “${name}” are not saved. Go on without them?`)) {
    throw new Refusal(`Save the rows of “${name}” first.`);
  }
}

async function advance() {
  if (paper) passed.add(paper.id);
  const said = byId("said").textContent;
  await show(await nextPaper(reviewId, [...passed], waiting));
  say(said);
  if (paper) prepareNext(reviewId, [...passed, paper.id]);
}

function next() {
  if (!paper) return;
  turn(async () => {
    requireSaved();
    showError("");
    await advance();
  });
}

function finish() {
  const seen = paper;
  if (!seen) return;
  turn(async () => {
    requireSaved();
    await send({ kind: "check" }, seen);
    if (paper.status !== "checked") throw new Refusal(`This paper is not settled yet. ${paper.problems.join(" ")}`);
    await advance();
  });
}

function undo() {
  turn(async () => {
    const last = undoable.at(-1);
    if (!last) return say("There is nothing to undo.");
    if (last.paperId !== paper?.id) requireSaved();
    try {
      await show(await post(`/papers/${last.paperId}/actions/${last.id}/undo`));
    } catch (error) {
      if (error.status === 409) undoable.pop(); // it never can be, and must not block the ones before it
      throw error;
    }
    undoable.pop();
    byId("undo").disabled = !undoable.length;
    showError("");
    say(`Undone: ${last.said}`);
  });
}

async function show(shown) {
  const isOther = shown?.id !== paper?.id;
  const isRecoded = isOther || shown?.coding_id !== paper?.coding_id;
  if (shown && isRecoded) {
    const [text, present] = await Promise.all([get(`/papers/${shown.id}/text`), get(`/reviews/${reviewId}/scheme`)]);
    scheme = present;
    showText(text.parts);
  }
  paper = shown;
  if (isOther) byId("title").focus();
  if (isOther) [page.drafts, page.expanded].forEach((each) => each.clear());
  if (isRecoded) {
    page.orders.clear();
    cursor = null;
  }
  if (isOther) history.replaceState(null, "", paper ? `?paper=${paper.id}` : location.pathname);
  byId("panes").hidden = !paper;
  byId("done").hidden = Boolean(paper);
  if (!paper) return showEnd();
  redraw();
  if (isRecoded) {
    (stops()[0] ?? byId("title")).focus({ preventScroll: true });
    byId("decisions").scrollTop = 0;
  }
  if (paper.queued && isRecoded) watchQueue(paper);
}

async function showEnd() {
  const status = await get(`/reviews/${reviewId}`);
  const left = status.papers - status.checked;
  byId("title").textContent = left ? "No other paper is ready" : "Every paper is checked";
  byId("about").textContent = `${status.checked} of ${status.papers} checked, ${status.queued} queued for coding.`;
  byId("outcome").textContent = "";
  const link = (href, text) => element("a", { className: "button", href }, text);
  const links = [left && link("check", "Look again"), link("labels", "Labels"), link("map", "Evidence map")];
  byId("done").replaceChildren(element("p", { className: "buttons" }, links));
  byId("title").focus();
}

// Suggestions never change under someone's hands: late ones are offered, and an action on the old ones is refused.
function watchQueue(seen) {
  setTimeout(async () => {
    if (paper?.id !== seen.id || paper.coding_id !== seen.coding_id) return;
    const now = await get(`/papers/${seen.id}`).catch(() => null);
    if (!now || paper?.id !== seen.id || paper.coding_id !== seen.coding_id) return;
    if (now.coding_id === seen.coding_id) return now.queued && watchQueue(seen);
    const take = () => turn(async () => show(await get(`/papers/${seen.id}`)));
    byId("notices").append(element("p", { className: "notice" }, "This paper has been coded again. ", button("Show", take)));
    say("This paper has been coded again.");
  }, 1500);
}

function redraw(focusOn) {
  const place = focusOn ? JSON.stringify(focusOn) : document.activeElement.dataset.place;
  const hadFocus = byId("fields").contains(document.activeElement) || document.activeElement === document.body;
  const { value, selectionStart, selectionEnd } = document.activeElement;
  const index = stops().indexOf(cursor);
  byId("title").textContent = paper.title || paper.key;
  const uncheck = paper.status === "checked" && button("Take back", () => act({ kind: "uncheck" }));
  byId("about").replaceChildren(element("span", {}, `${STATES[paper.status] ?? "Not coded yet"} · ${paper.key} `, uncheck));
  const notices = [
    paper.blind && "This paper is in the blind sample: its suggestions are withheld until you have coded it.",
    paper.held_change && "Changes to this paper's tags are held. Confirm or dismiss them on the overview first.",
    ...paper.problems,
  ];
  byId("notices").replaceChildren(...notices.filter(Boolean).map((text) => element("p", { className: "notice" }, text)));
  byId("fields").replaceChildren(...paper.fields.map((field) => fieldCard(field, page)));
  const lines = [...Object.entries(paper.about).map((entry) => entry.join(": ")), paper.reasoning].filter(Boolean);
  byId("reasoning").hidden = !lines.length;
  byId("reasoning").lastElementChild.replaceChildren(...lines.map((line) => element("p", { dir: "auto" }, line)));
  byId("outcome").textContent = outcome(paper);
  byId("undo").disabled = !undoable.length;
  moveCursor(find(cursor?.dataset.place) ?? stops()[Math.max(index, 0)] ?? stops()[0]);
  if (!focusOn && !hadFocus) return;
  const control = find(place) ?? cursor;
  control.focus({ preventScroll: !focusOn });
  // An answer can arrive while someone is already typing.
  if (!focusOn && ["text", "textarea"].includes(control.type)) Object.assign(control, { value, selectionStart, selectionEnd });
}

function moveCursor(stop) {
  if (stop === cursor) return;
  for (const [each, isOn] of [[cursor, false], [stop, true]].filter(([each]) => each)) {
    each.classList.toggle("cursor", isOn);
    for (const control of [each, ...each.querySelectorAll(".line button")]) control.tabIndex = isOn ? 0 : -1;
  }
  cursor = stop;
  showQuote(0);
}

function showQuote(number) {
  cursor.querySelectorAll("blockquote").forEach((quote, index) => (quote.hidden = index !== number));
  cursor.quote = number;
  markQuote(cursor.keys.evidence[number]);
}

function step(by) {
  const all = stops();
  const stop = all[all.indexOf(cursor) + by] ?? cursor;
  moveCursor(stop);
  stop.focus({ preventScroll: true });
  (stop === all[0] ? stop.parentElement : stop).scrollIntoView({ block: "nearest" });
}

const MOVES = { j: 1, arrowdown: 1, k: -1, arrowup: -1 };
const FIELD_KEYS = {
  a: () => cursor.keys.accept(),
  x: () => cursor.keys.reject?.(),
  0: () => cursor.keys.none(),
  f: () => cursor.keys.complete(),
  e: () => showQuote((cursor.quote + 1) % (cursor.keys.evidence.length || 1)),
};
const PAGE_KEYS = { c: finish, n: next, u: undo, "?": () => byId("keys").showModal() };

// On the checking area only, so that letters do nothing while the focus is elsewhere.
root.addEventListener("keydown", (event) => {
  const key = event.key.toLowerCase();
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.target.matches("input, select, textarea")) return key === "escape" && (paper ? cursor : byId("title")).focus();
  if (key in MOVES && paper && !(event.target === byId("text") && key.startsWith("arrow"))) step(MOVES[key]);
  else if (key in FIELD_KEYS && paper) event.repeat || FIELD_KEYS[key]();
  else if (key in PAGE_KEYS) event.repeat || PAGE_KEYS[key]();
  else return;
  event.preventDefault();
});

// A click moves the cursor only once it is over, or the row would open and take the button from under it.
let pressing = false;
root.addEventListener("pointerdown", () => (pressing = true));
document.addEventListener("pointerup", () => (pressing = false));
document.addEventListener("pointercancel", () => (pressing = false));
const follow = (event) => event.target.closest(".stop")?.isConnected && moveCursor(event.target.closest(".stop"));
root.addEventListener("focusin", (event) => pressing || follow(event));
root.addEventListener("click", (event) => {
  follow(event);
  if (event.target.closest("blockquote") && getSelection().isCollapsed) FIELD_KEYS.e();
});

Object.entries({ undo, next, finish, help: PAGE_KEYS["?"] }).forEach(([id, run]) => (byId(id).onclick = run));
byId("coder").value = localStorage.getItem("coder") ?? "";
byId("coder").oninput = () => localStorage.setItem("coder", byId("coder").value);
addEventListener("beforeunload", (event) => page.drafts.size && event.preventDefault());

turning = false;
turn(async () => {
  if (!root.dataset.paper) return advance();
  await show(await refreshed(root.dataset.paper, waiting));
  say("");
});

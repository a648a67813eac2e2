// The page on which papers are checked.
import "./clicks.js";
import { drawAbout } from "./about.js";
import { Refusal, byId, element, get, pause, post, showError } from "./common.js";
import { draftsOf } from "./drafts.js";
import { askWhyExcluded } from "./exclusion.js";
import { fieldCard, hasNewSuggestions, outcome, shownName } from "./fields.js";
import { READING_KEYS, closePaper, showPaper } from "./reading.js";
import { moveEdge, search, selectionBar } from "./selection.js";
import { markQuote, selected } from "./text.js";
import { nextPaper, prepareNext, refreshed } from "./upcoming.js";
import { isAllAccepted, isAuditing, nextDrawn, showAuditEnd, unanswered, updateSample } from "./sample.js";

const root = byId("check");
const reviewId = root.dataset.review;
const listed = JSON.parse(root.dataset.listed); // the papers of the filter that the person came from, or null
const SHORTEST_TURN = 300; // milliseconds, for which new values are in view before a key can decide on them
const DONE = {
  accept: "Accepted", reject: "Rejected", withdraw: "Removed", rows: "Saved the rows of",
  confirm: "Settled", reopen: "Reopened", check: "Checked", uncheck: "Took back the check of",
  attach: "Attached a quote to", reject_quote: "Rejected a quote for", detach: "Took back the ruling on a quote for",
  exclude: "Excluded", readmit: "Readmitted",
};

let scheme = null;
let paper = null;
let cursor = null;
let turning = true; // between papers, when a key would act on one that has not been seen
let surprises = 0; // how often the paper was found to have changed
let isOvertaken = false; // whether newer suggestions wait to be shown
let unsent = 0;
let pending = Promise.resolve();
const passed = new Set();
const visited = [];
const undoable = [];
// By field, until another paper is shown: the value that its box opened with, the quote that goes with what is typed
// there, why that was refused, the cell last in use, and whether all its labels, or the field itself, were asked for.
const ofPaper = { editing: new Map(), quoted: new Map(), refusals: new Map(), cells: new Map(), expanded: new Set(), unfolded: new Set() };
const page = {
  ...ofPaper, act, redraw, drafts: null, orders: new Map(), isTurning: () => turning,
  columns: (name) => scheme.fields.find((field) => field.name === name).fields,
};

const say = (text) => (byId("said").textContent = text);
const waiting = () => say("Refreshing the suggestions…");
const stops = () => [...root.querySelectorAll(".stop")];
const find = (place) => [...root.querySelectorAll("[data-place]")].find((each) => each.dataset.place === place);
const stopsOf = (name) => stops().filter((stop) => JSON.parse(stop.dataset.place)[0] === name);
const inView = () => paper && { ...paper, surprises };
const unsaved = () => paper.fields.filter(page.drafts.has).map((field) => field.name);
const bar = selectionBar({ stops, say, cursor: () => cursor, moveTo: moveCursor });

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
  byId("back").disabled = !visited.length;
}

function described(action, seen) {
  const field = seen.fields.find((each) => each.name === action.field);
  if (action.kind === "none") return `${shownName(field, "(none)")} in ${field.name}.`;
  const label = action.label?.length > 80 ? `${action.label.slice(0, 80)}…` : action.label;
  return `${DONE[action.kind]} ${label ? `${action.field}: ${label}` : (action.field ?? `“${seen.title}”`)}.`;
}

// The paper may have been changed in Zotero or in another tab; the service refuses a decision then.
// Keys that were pressed before the change could be seen are refused too.
async function showChanges() {
  const [drawn, now] = [paper, await get(`/papers/${paper.id}`)];
  await show(now);
  if (now.seen === drawn.seen) return;
  await pause(SHORTEST_TURN);
  surprises += 1;
}

// `seen` is what was in view when the key was pressed. An earlier key may have brought new suggestions since.
async function send(action, seen, saved) {
  if (action.kind === "rows" && !action.rows.length) {
    throw new Refusal("There is no row to save. Add one, or say that none applies.");
  }
  if (["check", "confirm"].includes(action.kind) && hasNewSuggestions(paper, seen, action.field)) surprises += 1;
  if (seen.surprises !== surprises) throw new Refusal("The values on this paper have changed, so nothing was recorded. Look at them first.");
  const id = crypto.randomUUID();
  const body = { ...action, id, route: "page", coding_id: seen.coding_id, seen: paper.seen, coder: byId("coder").value.trim() };
  try {
    paper = await post(`/papers/${seen.id}/actions`, body);
  } catch (error) {
    if (error.status === 409) await showChanges();
    throw error;
  }
  page.refusals.delete(action.field);
  undoable.push({ id, paperId: seen.id, said: described(action, seen), onUndo: saved?.() });
  showError("");
  say(undoable.at(-1).said);
  redraw();
  if (action.kind === "accept" && isAllAccepted(paper)) turn(advanceAfterDecision);
  else if (["accept", "reject"].includes(action.kind)) goToDrawn();
}

function goToDrawn() {
  const [due] = unanswered(paper);
  const stop = due && find(JSON.stringify([due.field, "label", due.label]));
  if (!stop) return;
  moveCursor(stop);
  stop.focus({ preventScroll: true });
  stop.scrollIntoView({ block: "nearest" });
}

// `saved` may return what to do on an undo. `refused` says whether the field now shows a draft, beside which the reason then stands.
function act(action, { saved, refused } = {}) {
  const seen = inView();
  if (turning) return;
  unsent += 1;
  inTurn(() =>
    send(action, seen, saved).finally(() => (unsent -= 1)).catch((error) => {
      if (!refused?.()) throw error;
      page.refusals.set(action.field, error.message);
      showError("");
      const isElsewhere = !stopsOf(action.field).includes(cursor);
      redraw(isElsewhere || action.kind === "rows" ? undefined : [action.field, "input"]);
      if (isElsewhere) throw error;
    }),
  );
}

function requireSaved() {
  const [name] = unsaved();
  if (!name) return;
  const stop = stopsOf(name).at(-1);
  stop.keys.edit();
  stop.scrollIntoView({ block: "nearest" });
  throw new Refusal(`What you typed in “${name}” is not saved. Save it or discard it first.`);
}

async function following() {
  if (isAuditing) return nextDrawn(reviewId, paper).then((id) => (id ? get(`/papers/${id}`) : null));
  if (!listed) return nextPaper(reviewId, [...passed], waiting);
  const id = listed.slice(listed.indexOf(paper?.id) + 1).find((each) => each !== paper?.id);
  return id ? refreshed(id, waiting) : null;
}

// Goes to another paper, and says so if something typed stays behind.
async function leaveFor(other) {
  const said = byId("said").textContent;
  const [left, names] = [paper, paper ? unsaved() : []];
  await show(await other());
  showError("");
  say(names.length ? `What you typed in “${names.join("”, “")}” is not saved; it waits on “${left.title}”.` : said);
}

async function advance() {
  const left = paper;
  if (left) passed.add(left.id);
  await leaveFor(following);
  if (left) visited.push(left.id);
  if (paper && !listed && !isAuditing) prepareNext(reviewId, [...passed, paper.id]);
}

// However long the next paper takes to come, an impatient second press must not decide on it.
const advanceAfterDecision = () => advance().then(() => pause(SHORTEST_TURN));

function next() {
  if (paper) turn(advance);
}

function back() {
  if (!visited.length) return;
  turn(async () => {
    if (paper) passed.delete(paper.id);
    await updateSample(reviewId, visited.at(-1));
    await leaveFor(() => get(`/papers/${visited.pop()}`));
  });
}

function finish() {
  const seen = inView();
  if (!seen) return;
  turn(async () => {
    requireSaved();
    await send({ kind: "check" }, seen);
    if (paper.status !== "checked") throw new Refusal(`This paper is not settled yet. ${paper.problems.join(" ")}`);
    await advanceAfterDecision();
  });
}

function exclude() {
  const seen = inView();
  if (turning) return;
  askWhyExcluded(paper, (reason, saved) => turn(() => send({ kind: "exclude", reason }, seen, saved).then(advanceAfterDecision)));
}

function undo() {
  turn(async () => {
    const last = undoable.at(-1);
    if (!last) return say("There is nothing to undo.");
    try {
      const undone = await post(`/papers/${last.paperId}/actions/${last.id}/undo`);
      if (last.onUndo instanceof Function) last.onUndo();
      await updateSample(reviewId, undone.id);
      await show(undone);
    } catch (error) {
      if (error.status === 409) undoable.pop(); // it never can be, and must not block the ones before it
      throw error;
    }
    undoable.pop();
    if (visited.at(-1) === paper.id) visited.pop();
    byId("undo").disabled = !undoable.length;
    showError("");
    say(`Undone: ${last.said}`);
  });
}

async function show(shown) {
  const isOther = shown?.id !== paper?.id;
  const isRecoded = isOther || shown?.coding_id !== paper?.coding_id;
  if (shown) {
    const [text, present] = await Promise.all([isRecoded && get(`/papers/${shown.id}/text`), get(`/reviews/${reviewId}/scheme`)]);
    scheme = present;
    if (text) showPaper(shown, text);
    if (text) search("");
  }
  paper = shown;
  if (isOther) byId("title").focus();
  if (isOther) Object.values(ofPaper).forEach((each) => each.clear());
  if (paper) page.drafts = draftsOf(paper);
  if (isRecoded) {
    page.orders.clear();
    isOvertaken = false;
    cursor = null;
  }
  if (isOther) history.replaceState(null, "", addressOf(paper));
  byId("panes").hidden = !paper;
  byId("done").hidden = Boolean(paper);
  if (!paper) closePaper();
  if (!paper) return showEnd();
  redraw();
  if (isRecoded) {
    (stops()[0] ?? byId("title")).focus({ preventScroll: true });
    byId("decisions").scrollTop = 0;
  }
  goToDrawn();
  if (paper.queued && isRecoded) watchQueue(paper);
}

function addressOf(shown) {
  const query = new URLSearchParams(location.search);
  query.set("paper", shown?.id);
  return shown ? `?${query}` : location.pathname;
}

async function showEnd() {
  if (isAuditing) return showAuditEnd();
  const status = await get(`/reviews/${reviewId}`);
  const left = status.papers - status.checked;
  byId("title").textContent = listed ? "That was the last paper of your filter" : left ? "No other paper is ready" : "Every paper is checked";
  byId("about").textContent = `${status.checked} of ${status.papers} checked, ${status.queued} queued for coding.`;
  byId("outcome").textContent = "";
  const link = (href, text) => element("a", { className: "button", href }, text);
  const links = [left && link("check", listed ? "Check other papers" : "Look again"), link("labels", "Labels"), link("map", "Evidence map")];
  byId("done").replaceChildren(element("p", { className: "buttons" }, links));
  byId("title").focus();
}

const showLate = () => turn(async () => show(await get(`/papers/${paper.id}`)));

// Suggestions never change under someone's hands: late ones are offered, and an action on the old ones is refused.
function watchQueue(seen) {
  setTimeout(async () => {
    if (paper?.id !== seen.id || paper.coding_id !== seen.coding_id) return;
    const now = await get(`/papers/${seen.id}`).catch(() => null);
    if (!now || paper?.id !== seen.id || paper.coding_id !== seen.coding_id) return;
    if (now.coding_id === seen.coding_id) return now.queued && watchQueue(seen);
    isOvertaken = true;
    drawAbout(paper, { act, exclude, showLate });
    say("This paper has new suggestions.");
  }, 1500);
}

function redraw(focusOn) {
  const place = focusOn ? JSON.stringify(focusOn) : document.activeElement.dataset.place;
  const hadFocus = byId("fields").contains(document.activeElement) || document.activeElement === document.body;
  const { selectionStart, selectionEnd } = document.activeElement;
  const index = stops().indexOf(cursor);
  drawAbout(paper, { act, exclude, showLate: isOvertaken && showLate });
  byId("fields").replaceChildren(...paper.fields.map((field) => fieldCard(field, page)));
  byId("outcome").textContent = outcome(paper);
  byId("undo").disabled = !undoable.length;
  const sameField = cursor ? stopsOf(JSON.parse(cursor.dataset.place)[0]) : [];
  const nearest = sameField.find((stop) => stop.matches(".accepted")) ?? sameField[0];
  moveCursor(find(cursor?.dataset.place) ?? nearest ?? stops()[Math.max(index, 0)] ?? stops()[0]);
  if (!focusOn && !hadFocus) return;
  const control = find(place) ?? cursor;
  control.focus({ preventScroll: !focusOn });
  // An answer can arrive while someone is already typing.
  if (!focusOn && ["text", "textarea"].includes(control.type)) control.setSelectionRange(selectionStart, selectionEnd);
}

function moveCursor(stop) {
  if (stop === cursor) return;
  for (const [each, isOn] of [[cursor, false], [stop, true]].filter(([each]) => each)) {
    each.classList.toggle("cursor", isOn);
    for (const control of [each, ...each.querySelectorAll(".line button")]) control.tabIndex = isOn ? 0 : -1;
  }
  cursor = stop;
  showQuote(0);
  bar.draw();
}

const quotesHere = () => [...cursor.querySelectorAll("blockquote")];
const quoteHere = () => quotesHere().find((quote) => !quote.hidden);

function showQuote(number) {
  quotesHere().forEach((quote, index) => (quote.hidden = index !== number));
  markQuote(quoteHere()?.evidence);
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
  r: () => cursor.keys.reject?.(),
  x: () => cursor.keys.reject?.(),
  0: () => cursor.keys.none(),
  f: () => cursor.keys.complete(),
  e: () => showQuote((quotesHere().indexOf(quoteHere()) + 1) % (quotesHere().length || 1)),
  enter: () => cursor.keys.edit && cursor.keys.edit(),
  q: () => (selected ? bar.attach() : quoteHere()?.choose()),
  w: () => quoteHere()?.reject(),
  v: bar.makeValue,
  "/": () => {
    byId("find").focus();
    byId("find").select();
  },
  escape: () => search(""),
};
const PAGE_KEYS = { c: finish, n: next, b: back, u: undo, "?": () => byId("keys").showModal() };
const EDGES = { arrowright: 1, arrowleft: -1 };

// Letters do nothing while the focus is in the menu or a dialog.
document.addEventListener("keydown", (event) => {
  const [key, { target }] = [event.key.toLowerCase(), event];
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing || event.defaultPrevented) return;
  if (!root.contains(target) && target !== document.body) return;
  const isLetterInList = target.matches("#reading select") && /^\S$/.test(key); // it would pick an entry, unseen
  if (target.matches("input, select, textarea") && !isLetterInList) {
    if (key !== "escape") return;
    event.preventDefault(); // or a search box would be emptied
    return (paper ? cursor : byId("title")).focus({ preventScroll: true });
  }
  if (key === "enter" && target.matches("button, a, summary")) return;
  if (key in MOVES && paper && !(byId("sheets").contains(target) && key.startsWith("arrow"))) step(MOVES[key]);
  else if (key in READING_KEYS && paper) READING_KEYS[key]();
  else if (key in EDGES && paper && !target.matches(".scrolls")) moveEdge(event.shiftKey ? "end" : "start", EDGES[key]);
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
function follow({ target }) {
  if (!target.closest(".stop")?.isConnected) return;
  moveCursor(target.closest(".stop"));
  target.markInPaper?.();
  bar.draw();
}
root.addEventListener("focusin", (event) => pressing || follow(event));
root.addEventListener("click", (event) => {
  follow(event);
  if (!event.target.matches(".next-quote")) return;
  FIELD_KEYS.e();
  quoteHere().querySelector(".next-quote").focus();
});

Object.entries({ undo, back, next, finish, help: PAGE_KEYS["?"] }).forEach(([id, run]) => (byId(id).onclick = run));
// Decisions that still wait their turn would go with the page.
addEventListener("beforeunload", (event) => unsent && event.preventDefault());
byId("coder").value = localStorage.getItem("coder") ?? "";
byId("coder").oninput = () => localStorage.setItem("coder", byId("coder").value);

turning = false;
turn(async () => {
  if (!root.dataset.paper) return advance();
  await updateSample(reviewId);
  await show(await refreshed(root.dataset.paper, waiting));
  say("");
});

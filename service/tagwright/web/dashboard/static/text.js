// The paper's text, with one quote marked in it and one stretch selected. A stretch is `{ part, start, end }`.
import { byId, element } from "./common.js";
import { isTable, layOut, markRuns, overlapping } from "./layout.js";
import { findIn } from "./matching.js";

const pane = byId("text");
export const changes = new EventTarget(); // "marked", "selected" and "scroll", which the PDF follows
export let parts = [];
let markedRuns = [];
export let marked = null;
export let selected = null; // kept apart from the browser's selection, which a click on a field would lose

export function showText(paperParts) {
  parts = paperParts.map((part) => ({ ...part, ...layOut(part.text) }));
  [marked, markedRuns] = [null, []];
  pane.replaceChildren(...parts.flatMap((part) => [element("h2", { dir: "auto" }, part.heading || "Text"), ...part.nodes]));
  if (!parts.length) pane.append(element("p", { className: "muted" }, "There is no text for this paper yet."));
  pane.scrollTop = 0;
  select(null);
}

export const findWords = (words, whole) => findIn(parts, words, whole);

function findQuote({ quote, section }) {
  const holding = parts.filter((part) => part.text.includes(quote));
  const part = holding.find((each) => each.heading === section) ?? holding[0];
  return part && { part, start: part.text.indexOf(quote), end: part.text.indexOf(quote) + quote.length };
}

// What a quote from a table lacks of its first and last rows.
export function restOfRows(evidence) {
  const { part, start, end } = findQuote(evidence) ?? {};
  if (!part) return ["", ""];
  const rest = [part.text.slice(part.text.lastIndexOf("\n", start) + 1, start), part.text.slice(end).split("\n", 1)[0]];
  return isTable(rest.join(evidence.quote)) ? rest : ["", ""];
}

// A cell's words; in `section` if they are there.
export function markWords(words, section) {
  const places = findWords(words, true);
  mark(places.find(({ part }) => part.heading === section) ?? places[0]);
}

// A number is marked only inside these quotes, since elsewhere the same one often means something else.
export function markNumber(number, evidence) {
  const quotes = evidence.map(findQuote).filter(Boolean);
  const isQuoted = ({ part, start }) => quotes.some((quote) => quote.part === part && quote.start <= start && start < quote.end);
  mark(findWords(number, true).find(isQuoted) ?? quotes[0]);
}

// A quote that the text lacks is a part of its own, since the PDF may have it.
export function markQuote(evidence) {
  const alone = evidence && { part: { text: evidence.quote, runs: [] }, start: 0, end: evidence.quote.length };
  mark(evidence && { ...(findQuote(evidence) ?? alone), evidence });
}

// The browser's selection would shift when the text under it is drawn again.
export const releaseSelection = () => byId("sheets").contains(getSelection().anchorNode) && getSelection().removeAllRanges();

function mark(stretch) {
  releaseSelection();
  markedRuns.forEach(({ node, words }) => node.replaceChildren(words));
  marked = stretch;
  markedRuns = stretch ? markRuns(stretch.part.runs, stretch.start, stretch.end) : [];
  changes.dispatchEvent(new Event("marked"));
  if (selected) paint();
  else if (stretch) scrollTo(stretch);
}

function rangeOf({ part, start, end }) {
  const runs = overlapping(part.runs, start, end);
  const point = (run, offset) => {
    const texts = document.createTreeWalker(run.node, NodeFilter.SHOW_TEXT);
    let left = Math.min(Math.max(offset - run.start, 0), run.words.length);
    while (texts.nextNode() && left > texts.currentNode.length) left -= texts.currentNode.length;
    return [texts.currentNode, left];
  };
  const range = new Range();
  if (runs.length) range.setStart(...point(runs[0], start));
  if (runs.length) range.setEnd(...point(runs.at(-1), end));
  return range;
}

export function scrollTo(stretch, toTop = false) {
  changes.dispatchEvent(new CustomEvent("scroll", { detail: { stretch, toTop } }));
  const box = rangeOf(stretch).getBoundingClientRect();
  const top = box.top - pane.getBoundingClientRect().top;
  if (!box.height) return;
  if (toTop) pane.scrollTop += top - 60;
  else if (top < 40 || top + box.height > pane.clientHeight - 120) pane.scrollTop += top - pane.clientHeight / 3;
}

const paint = () => CSS.highlights?.set("selected", new Highlight(...(selected ? [rangeOf(selected)] : [])));

export function select(stretch) {
  selected = stretch;
  paint();
  changes.dispatchEvent(new Event("selected"));
}

// What a range covers of the first section that it touches, without the space around it.
function stretchOf(range) {
  for (const part of parts) {
    const covered = part.runs.filter(({ node }) => range.intersectsNode(node)).map(({ node, start, end }) => {
      const offset = (container, at) => {
        const before = new Range();
        before.setStart(node, 0);
        before.setEnd(container, at);
        return start + before.toString().length;
      };
      return [
        node.contains(range.startContainer) ? offset(range.startContainer, range.startOffset) : start,
        node.contains(range.endContainer) ? offset(range.endContainer, range.endOffset) : end,
      ];
    }).filter(([start, end]) => start < end);
    const words = covered.length ? part.text.slice(covered[0][0], covered.at(-1)[1]) : "";
    if (!words.trim()) continue;
    const start = covered[0][0] + words.search(/\S/);
    return { part, start, end: start + words.trim().length };
  }
  return null;
}

document.addEventListener("selectionchange", () => {
  const selection = getSelection();
  if (!selection.isCollapsed && pane.contains(selection.anchorNode)) select(stretchOf(selection.getRangeAt(0)));
});
pane.addEventListener("click", () => getSelection().isCollapsed && select(null));

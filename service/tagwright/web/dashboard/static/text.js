// The paper's text, with one quote marked in it.
import { byId, element } from "./common.js";

const pane = byId("text");
let parts = [];
let marked = null;

export function showText(paperParts) {
  parts = paperParts.map((part) => ({ ...part, body: element("p", { dir: "auto" }, part.text) }));
  marked = null;
  pane.replaceChildren(...parts.flatMap((part) => [element("h2", { dir: "auto" }, part.heading || "Text"), part.body]));
  if (!parts.length) pane.append(element("p", { className: "muted" }, "There is no text for this paper yet."));
  pane.scrollTop = 0;
}

// A cell's words, whatever the spacing and case; in `section` if they are there.
export function markWords(words, section) {
  const pattern = words.trim().replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/\s+/g, "\\s+");
  const sought = new RegExp(`(?<![\\p{L}\\p{N}])${pattern}(?![\\p{L}\\p{N}])`, "iu");
  const places = pattern ? parts.map((part) => [part, sought.exec(part.text)]).filter(([, found]) => found) : [];
  const inSection = places.find(([part]) => part.heading === section);
  const [part, found] = inSection ?? places[0] ?? [];
  mark(part, found?.index, found?.[0].length);
}

export function markQuote(evidence) {
  const holding = evidence ? parts.filter((part) => part.text.includes(evidence.quote)) : [];
  const part = holding.find((each) => each.heading === evidence.section) ?? holding[0];
  mark(part, part?.text.indexOf(evidence.quote), evidence?.quote.length);
}

function mark(part, start, length) {
  marked?.body.replaceChildren(marked.text);
  marked = part;
  if (!part) return;
  const made = element("mark", {}, part.text.slice(start, start + length));
  part.body.replaceChildren(part.text.slice(0, start), made, part.text.slice(start + length));
  const top = made.offsetTop - pane.scrollTop;
  if (top < 40 || top + made.offsetHeight > pane.clientHeight - 40) pane.scrollTop = made.offsetTop - pane.clientHeight / 3;
}

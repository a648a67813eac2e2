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

export function markQuote(evidence) {
  marked?.body.replaceChildren(marked.text);
  const holding = evidence ? parts.filter((part) => part.text.includes(evidence.quote)) : [];
  marked = holding.find((part) => part.heading === evidence.section) ?? holding[0];
  if (!marked) return;
  const start = marked.text.indexOf(evidence.quote);
  const mark = element("mark", {}, evidence.quote);
  marked.body.replaceChildren(marked.text.slice(0, start), mark, marked.text.slice(start + evidence.quote.length));
  const top = mark.offsetTop - pane.scrollTop;
  if (top < 40 || top + mark.offsetHeight > pane.clientHeight - 40) pane.scrollTop = mark.offsetTop - pane.clientHeight / 3;
}

// One record, as it is shown for screening.
import { element } from "./common.js";

const NOW = {
  included: "You included this record.",
  excluded: "You excluded this record.",
  deferred: "You deferred this record.",
  disputed: "There is a conflict on this record. Where coders differ, record their consensus on the Coders page.",
  bulk: "This record was excluded in bulk.",
  duplicate: "This record is set aside as a duplicate; the Records page brings it back.",
  removed: "This record is set aside; the Records page brings it back.",
  left: "This record is no longer in the review.",
};

export function recordParts({ title, byline, doi, source, key, abstract, outcome, reason, notices, model_view: view }) {
  const link = doi && element("a", { href: `https://doi.org/${encodeURI(doi)}`, target: "_blank", rel: "noreferrer" }, doi);
  const about = [byline, link, source, key].filter(Boolean).flatMap((part, at) => (at ? [" · ", part] : [part]));
  const now = NOW[outcome] && `${NOW[outcome]}${outcome === "excluded" && reason ? ` Reason: ${reason}.` : ""}`;
  return [
    element("h1", { dir: "auto" }, title || "Without a title"),
    element("p", { className: "muted" }, about),
    ...[now, ...notices].filter(Boolean).map((notice) => element("p", { className: "notice" }, notice)),
    abstract
      ? element("p", { className: "abstract", dir: "auto" }, marked(abstract, view?.quote))
      : element("p", { className: "notice" }, element("b", {}, "No abstract. "), "Judge it by its title; in doubt, include it."),
    view && modelView(view),
  ];
}

function marked(text, quote) {
  const at = quote ? text.indexOf(quote) : -1;
  return at < 0 ? text : [text.slice(0, at), element("mark", {}, quote), text.slice(at + quote.length)];
}

function modelView({ model, decision, confidence, quote, reasoning }) {
  const sure = confidence === null ? "" : ` (${Math.min(99, Math.round(100 * confidence))}% sure)`;
  return element("div", { className: "model-view" },
    element("p", {}, element("bdi", {}, model), " would ", element("b", {}, decision), ` it${sure}. ${reasoning}`),
    element("p", { dir: "auto" }, quote ? `“${quote}”` : "It gave no quote that is in the abstract."));
}

// Drawing quotes, with the buttons that choose or reject one.
import { button, counted, element, placed } from "./common.js";
import { isTable, layOut, markRuns } from "./layout.js";
import { restOfRows } from "./text.js";

// `span` is where the value stands, in code points.
function wording(evidence, span) {
  const { quote, header } = evidence;
  const [before, after] = restOfRows(evidence);
  const above = (header && `${header}\n|---|\n${isTable(before + quote + after) ? "" : "\n"}`) + before;
  const { nodes, runs } = layOut(above + quote + after);
  if (span) markRuns(runs, ...span.map((at) => above.length + [...quote].slice(0, at).join("").length));
  return nodes;
}

// The label's quotes, or else the field's best passages. Each knows how to be chosen and rejected.
export function quotes(field, label, { act }) {
  const isLabels = Boolean(label?.evidence.length);
  const evidence = isLabels ? label.evidence : field.passages;
  return evidence.map((each, index) => {
    const isFields = !isLabels || field.passages.some(({ own, quote }) => own && quote === each.quote);
    const rule = (kind, about) => act({ kind, field: field.name, label: about ?? "", quote: each.quote });
    const choose = () => rule("attach", label?.name);
    const reject = () => rule(each.own ? "detach" : "reject_quote", isFields ? "" : label.name);
    const whose = each.own ? (isLabels ? "Your quote" : "Your quote for this field") : !isLabels && "Best passage for this field";
    const count = evidence.length > 1 && `${index + 1} of ${evidence.length}`;
    const source = [whose, each.section, each.places[0] && `page ${each.places[0].page}`, count];
    const controls = [
      count && button("Next quote", null, { className: "next-quote" }),
      !each.own && button("Use this quote", choose),
      button(each.own ? "Detach" : "Wrong quote", reject),
    ];
    const made = element(
      "blockquote",
      { hidden: index > 0, className: each.own ? "own" : "" },
      wording(each, isLabels && index === 0 && label.span),
      element("div", { className: "spread" }, element("cite", {}, source.filter(Boolean).join(" · ")), element("div", { className: "buttons" }, controls)),
    );
    return Object.assign(made, { evidence: each, choose, reject });
  });
}

export function rejectedQuotes(field, { act }) {
  const lines = field.rejected_quotes.map(({ label, quote }, index) => {
    const restore = button("Restore", () => act({ kind: "detach", field: field.name, label, quote }));
    return element("p", { dir: "auto" }, label && `${label}: `, element("s", {}, quote), " ", placed([field.name, "restore", index], restore));
  });
  return lines.length > 0 && element("details", { className: "muted" }, element("summary", {}, counted(lines.length, "rejected quote")), lines);
}

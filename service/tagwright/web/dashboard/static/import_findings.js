// What a preview found: papers and values to settle, conflicts, and what would be recorded.
import { button, counted, element } from "./common.js";
import { bullets, dropDown, muted } from "./forms.js";
import { section } from "./import_columns.js";

const MOST = 200; // entries of one list
const LONG = 30; // a list that would push the others out of sight begins folded
const NONE = "(none)";
const OUTCOMES = { beside: "Kept beside it as a second opinion.", refused: "Not recorded.", replaced: "Replaces this coder's earlier import." };

const rest = (entries) => entries.length > MOST && muted(`These are the first ${MOST} of ${entries.length}.`);
const listing = (lines) => [element("div", { className: "listing", tabIndex: 0 }, bullets(lines.slice(0, MOST))), rest(lines)];
const entry = (title, about, ...controls) =>
  element("div", {}, element("div", {}, element("b", { dir: "auto" }, title), element("small", { className: "muted" }, about)), element("div", { className: "choice" }, ...controls));
const settling = (entries, draw) => [element("div", { className: "settling" }, entries.slice(0, MOST).map(draw)), rest(entries)];

// Sets a key of a table, or with undefined removes it. Any text may be a key, even "__proto__".
const withKey = (table = {}, key, value) => Object.fromEntries([...Object.entries(table).filter(([each]) => each !== key), ...(value === undefined ? [] : [[key, value]])]);

export function summary({ report, problem, by_field: byField }) {
  if (!report) return element("p", { className: "notice" }, problem);
  const figure = (count, words) => element("span", {}, element("b", {}, String(count)), words);
  const values = report.unknown_values.length + report.unreadable_values.length;
  return element("section", { className: "card" }, element("h2", {}, "Preview"),
    element("div", { className: "figures" },
      figure(report.recorded, `to record${report.unchanged ? `, and ${report.unchanged} there already` : ""}`),
      figure(report.papers, report.papers === 1 ? "paper found" : "papers found"),
      figure(report.doubtful.length + report.unmatched.length, "not matched to a paper"),
      figure(values, values === 1 ? "unknown value" : "unknown values"),
      figure(report.conflicts.length, report.conflicts.length === 1 ? "conflict" : "conflicts")),
    Object.keys(byField).length && muted(`Values read: ${Object.entries(byField).map(([field, count]) => `${field} ${count}`).join(" · ")}`),
    report.mapping === "remembered" && muted("It uses the choices that you made for such a file last time."),
    report.warnings.length && element("div", { className: "notice listing" }, bullets(report.warnings.slice(0, MOST))));
}

function paperChoice({ name, place, reason, candidates, details, mapped_as: mappedAs }, page, keys) {
  const choose = (key) => page.edit((mapping) => (mapping.papers = withKey(mapping.papers, mappedAs, key)));
  const search = element("input", { placeholder: "Type to find its paper", ariaLabel: `The paper of ${name}`, hidden: candidates.length > 0 });
  search.setAttribute("list", "papers-of-review");
  search.addEventListener("input", () => {
    search.ariaInvalid = String(Boolean(search.value) && !keys.has(search.value));
    choose(keys.get(search.value));
  });
  const offered = [["", "Leave it out"], ...candidates.map(({ key, title }) => [`=${key}`, `${title} [${key}]`]), ["other", "Another paper…"]];
  const list = candidates.length && dropDown(offered, "", (chosen) => {
    search.hidden = chosen !== "other";
    choose(chosen.startsWith("=") ? chosen.slice(1) : chosen ? keys.get(search.value) : undefined);
  }, { ariaLabel: `Which paper is ${name}` });
  return entry(name, `${details && `${details.slice(0, 300)} · `}${place}: ${reason}`, list, search);
}

function valueChoice({ field: name, value, cells, place, nearest }, page) {
  const targets = page.scheme.fields.flatMap((field) => [[field.name, field], ...field.fields.map((column) => [`${field.name}.${column.name}`, column])]);
  const [, field] = targets.find(([each]) => each === name);
  const isClosed = ["single", "multi"].includes(field.kind);
  const choose = (labels) => page.edit((mapping) => (mapping.values = withKey(mapping.values, name, withKey(mapping.values?.[name], value, labels))));
  const typed = element("input", { hidden: true, value, ariaLabel: `Read ${value} as` });
  typed.addEventListener("input", () => choose(typed.value.trim() ? [typed.value] : undefined));
  const label = (each) => [JSON.stringify([each]), each];
  const offered = [["", "Leave that field of the paper out"], ["[]", "Ignore it, like a blank"], [JSON.stringify([NONE]), ["number", "text"].includes(field.kind) ? "Not reported" : "None applies"],
    ...(isClosed ? [["Nearest label", nearest ? [label(nearest)] : []], ["Labels", field.labels.map((each) => label(each.name))]] : [["typed", "Read it as…"]])];
  const list = dropDown(offered, "", (chosen) => {
    typed.hidden = chosen !== "typed";
    choose(chosen === "typed" ? [typed.value] : chosen ? JSON.parse(chosen) : undefined);
  }, { ariaLabel: `What ${value} means in ${name}` });
  return entry(value.slice(0, 300), `${name}, in ${counted(cells, "cell")}; first at ${place}`, list, typed);
}

function tagChoice({ tag, meaning, papers }, page) {
  const labels = page.scheme.fields.flatMap((field) => field.labels.map((label) => `${field.name}: ${label.name}`));
  const open = page.scheme.fields.filter((field) => field.kind === "open").map((field) => `${field.name}: ${tag}`);
  const offered = [["", "Leave it alone"], ...[...new Set([meaning, ...labels, ...open])].filter(Boolean).map((each) => [each, each])];
  const choose = (chosen) => page.edit((mapping) => (mapping.tags = withKey(mapping.tags, tag, [chosen].filter(Boolean))));
  return entry(tag, `on ${counted(papers, "paper")}`, dropDown(offered, meaning, choose, { ariaLabel: `What the tag ${tag} means` }));
}

// What has been settled no longer comes up in the preview, so it is listed with a way back.
function madeChoices(page, papers) {
  const { values = {}, papers: matched = {} } = page.mapping();
  const made = (title, about, forget) => entry(title, about, button("Take back", () => (page.edit(forget), page.renew()), { ariaLabel: `Take back the choice for ${title}` }));
  const titles = new Map(papers.map(({ key, title }) => [key, title]));
  return [
    ...Object.entries(matched).map(([name, key]) => made(name, key ? `is ${titles.get(key) ?? key}` : "is left out", (mapping) => (mapping.papers = withKey(mapping.papers, name)))),
    ...Object.entries(values).flatMap(([field, table]) => Object.entries(table).map(([value, labels]) =>
      made(value, `in ${field} ${labels.length ? `means ${labels.join("; ")}` : "is ignored"}`, (mapping) => (mapping.values[field] = withKey(mapping.values[field], value))))),
  ];
}

export function findingSections({ report, values, by_field: byField }, papers, page) {
  if (!report) return [];
  const total = Object.values(byField).reduce((sum, count) => sum + count, 0);
  const rows = [...report.doubtful, ...report.unmatched];
  const unknown = [...report.unknown_values, ...report.unreadable_values];
  const keys = new Map(papers.map(({ key, title }) => [`${title} [${key}]`, key]));
  const titles = new Map(papers.map(({ key, title }) => [key, title]));
  const byAuthors = report.matched.filter((each) => each.by.startsWith("author"));
  const made = madeChoices(page, papers);
  const conflict = (each) => `${each.field} of “${each.title}” is ${each.in_review} in the review, but ${each.value} for ${each.coder || "this import"}. ${OUTCOMES[each.outcome]}`;
  const card = (title, entries, isOpen, ...children) => entries.length && section(page, title, String(entries.length), isOpen, ...children);
  return [
    card("Papers", rows, rows.length <= LONG, muted("These rows are left out unless you say which paper each is. A paper that is not in the review has to be added to it first."),
      element("datalist", { id: "papers-of-review" }, [...keys.keys()].map((value) => element("option", { value }))), ...settling(rows, (each) => paperChoice(each, page, keys))),
    card("Values", unknown, true, muted("The codebook has no place for these. Say what each means, or add it to the codebook and come back: your choices here are kept."),
      ...settling(unknown, (each) => valueChoice(each, page))),
    card("Tags", report.tags, true, ...settling(report.tags, (each) => tagChoice(each, page))),
    card("Your choices", made, false, element("div", { className: "settling" }, made)),
    card("Conflicts", report.conflicts, true, ...listing(report.conflicts.map(conflict))),
    card("Left out", report.problems, true, ...listing(report.problems)),
    card("Matched by their authors", byAuthors, true, ...listing(byAuthors.map((each) => `${each.name} is ${titles.get(each.key) ?? each.key}`))),
    page.listsValues && values.length && section(page, "The values as they are read", values.length < total ? `the first ${values.length} of ${total}` : String(total), false,
      ...listing(values.map((each) => `${each.title} · ${each.field}: ${each.value}${each.coder && ` (${each.coder})`}`))),
  ];
}

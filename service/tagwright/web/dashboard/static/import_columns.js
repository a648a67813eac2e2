// What each column of a sheet is taken for. A use is [role, field, part], where a part is a table's column or a label.
import { button, counted, element } from "./common.js";
import { dropDown, muted } from "./forms.js";

const PAPER = { key: "Key, file name or study id", doi: "DOI", url: "Link", title: "Title", authors: "Authors", year: "Year" };
const OTHER = { coder: "Coder", tags: "Tags", field: "Field (a row for each value)", value: "Value (a row for each value)", column: "Table column (a row for each value)", row: "Table row (a row for each value)" };
const MOST_TICK_COLUMNS = 150;

// A card that keeps the state in which the person left it.
export function section(page, title, count, isOpen, ...children) {
  const summary = element("summary", { onclick: () => page.opened.set(title, !card.open) }, element("h2", {}, title), element("span", { className: "muted" }, count));
  const card = element("details", { className: "card", open: page.opened.get(title) ?? isOpen }, summary, ...children);
  return card;
}

function choicesOf(scheme, forEntries) {
  const choice = (use, text) => [JSON.stringify(use), text];
  const roles = (names) => Object.entries(names).map(([role, text]) => choice([role, "", ""], text));
  const parts = (field, things) => things.map((each) => choice(["", field.name, each.name], `${field.name}: ${each.name}`));
  const fields = scheme.fields.flatMap((field) => (field.kind === "records" ? parts(field, field.fields) : [choice(["", field.name, ""], field.name)]));
  const ticked = scheme.fields.filter((field) => ["single", "multi"].includes(field.kind) && field.labels.length <= MOST_TICK_COLUMNS);
  if (forEntries) return [["", "Not used"], ...fields];
  return [["", "Not used"], ["Names the paper", roles(PAPER)], ["Holds a field", fields], ["Is ticked for a label", ticked.flatMap((field) => parts(field, field.labels))], ["Other", roles(OTHER)]];
}

// Writes down a role, or all the columns of a field, as they now stand. What the mapping leaves out is found by name.
function state(mapping, [role, name, part], columns, scheme) {
  const having = (isUse) => [...new Set(columns.filter((column) => column.uses.some(isUse)).map((column) => column.name))];
  if (role) {
    // Naming one column that identifies papers ends the search for others, so those that were found are named too.
    const found = Object.keys(role in PAPER ? PAPER : {}).map((each) => [each, having((use) => use[0] === each)]).filter(([, names]) => names.length === 1);
    mapping.columns = { ...mapping.columns, ...Object.fromEntries(found.map(([each, [header]]) => [each, header])), [role]: having((use) => use[0] === role)[0] ?? "" };
    return;
  }
  const field = scheme.fields.find((each) => each.name === name);
  const headers = (own) => having((use) => use[1] === name && use[2] === own);
  const byPart = (field.kind === "records" ? field.fields : field.labels).map((each) => [each.name, headers(each.name)]).filter(([, names]) => names.length || field.kind === "records");
  const others = Object.entries(mapping.fields ?? {}).filter(([each]) => ![name, ...field.formerly].includes(each));
  mapping.fields = Object.fromEntries([...others, [name, part && byPart.length ? Object.fromEntries(byPart) : headers("")]]);
}

export function columnSections({ outlines, problem }, page) {
  const { scheme } = page;
  const all = outlines.flatMap((each) => [...each.columns, ...(each.entries ?? [])]);
  const lists = new Map();

  function assign(name, use) {
    const before = all.filter((column) => column.name === name).flatMap((column) => column.uses);
    const isTable = use && scheme.fields.find((field) => field.name === use[1])?.kind === "records";
    // A role and a label have one column, and a field is read either from its own columns or from ticks.
    const givesWay = ([role, field, part]) => use && (role ? role === use[0] : field === use[1] && !isTable && Boolean(part || use[2]) && (part === use[2] || !part || !use[2]));
    for (const column of all) {
      column.uses = column.name === name ? [use].filter(Boolean) : column.uses.filter((each) => !givesWay(each));
      if (lists.has(column)) lists.get(column).value = column.uses.length ? JSON.stringify(column.uses[0]) : "";
    }
    page.edit((mapping) => [...before, use].filter(Boolean).forEach((each) => state(mapping, each, all, scheme)));
  }

  function table(columns, forEntries) {
    const choices = choicesOf(scheme, forEntries);
    return element("div", { className: "settling" }, columns.map((column) => {
      const list = dropDown(choices, JSON.stringify(column.uses[0]) ?? "", (use) => assign(column.name, use ? JSON.parse(use) : null), { ariaLabel: `What ${column.name} holds` });
      lists.set(column, list);
      const also = column.uses.slice(1).map((use) => use.filter(Boolean).join(": "));
      return element("div", {}, element("div", {}, element("b", { dir: "auto" }, column.name), also.length && ` (also ${also.join(", ")})`,
        element("small", { className: "muted samples", dir: "auto" }, column.samples.join(" · ") || "empty")), list);
    }));
  }

  const isUsed = (outline) => outline.columns.some((column) => column.uses.some((use) => use[1] || ["value", "tags"].includes(use[0])));
  return outlines.map((outline, at) => {
    const { columns, entries } = outline;
    const guessed = [...columns, ...(entries ?? [])].filter((column) => column.likely);
    const takeGuesses = () => (guessed.forEach((column) => column.uses.length || assign(column.name, column.likely)), page.renew());
    const used = columns.filter((column) => column.uses.length).length;
    const isUnclear = isUsed(outline) ? guessed.length > 0 || entries?.some((each) => !each.uses.length) : Boolean(problem) && at === 0;
    return section(page, outlines.length > 1 ? `Columns of ${outline.name || outline.place}` : "Columns",
      `${counted(outline.rows, "row")}; ${isUsed(outline) || problem ? `${used} of ${counted(columns.length, "column")} used` : "passed over, as it codes no papers"}`, Boolean(isUnclear),
      guessed.length && element("p", { className: "notice spread" }, `The names of ${counted(guessed.length, "unused column")} are like names in the codebook.`, button("Match them by name", takeGuesses)),
      table(columns, false),
      entries && [element("h3", {}, "Names in the field column"), muted("Each row holds one value of the field that it names."), table(entries, true)]);
  });
}

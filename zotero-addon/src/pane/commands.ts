import { type Field, NONE_APPLIES, type PaperView, type Row } from "../api";
import { isValue, takesOne } from "../kinds";
import type { Sheet } from "../sheet";
import { text } from "../strings";
import { fold } from "../tags";
import type { Entry } from "./editor";
import type { Command } from "./keys";
import { inTree, type Question } from "./picker";
import {
  applies,
  branchesOf,
  cellValues,
  currentQuote,
  neighbour,
  neighbourField,
  rowsOf,
  type Stop,
  stopID,
  stopsOf,
  treeOf,
} from "./stops";
import { saveValue, titleOf, typeValue } from "./values";

/** What a command works on. */
export interface Context {
  sheet: Sheet;
  view: PaperView;
  stops: Stop[];
  stop: Stop;
  ask(question: Question): Promise<string | undefined>;
  enter(entry: Entry): Promise<string | undefined>;
}

// Where a reason that is half typed is kept. No field's name has a colon.
const REASON = ":reason";

type Commands = Partial<Record<Command, (context: Context) => unknown>>;

export const MOVES: Commands = {
  down: ({ sheet, stops, stop }) => moveTo(sheet, neighbour(stops, stop, 1)),
  up: ({ sheet, stops, stop }) => moveTo(sheet, neighbour(stops, stop, -1)),
  "next-field": nextField,
  "previous-field": ({ sheet, stops, stop }) => moveTo(sheet, neighbourField(stops, stop, -1)),
};

export const DECISIONS: Commands = {
  async accept(context) {
    const { sheet, stop } = context;
    if (!stop.label) throw new Error(text(stop.row ? "rows-together" : "nothing-to-decide"));
    if (stop.label.standing !== "accepted" || stop.label.status === "unchecked") {
      await sheet.decide({ kind: "accept", field: stop.field.name, label: stop.label.name });
    }
    const settles = takesOne(stop.field.kind) || stop.label.name === NONE_APPLIES;
    return settles ? nextField(context) : nextInField(context);
  },

  async reject(context) {
    const { sheet, stop } = context;
    if (stop.row) {
      const kept = rows(context).filter((_, index) => index !== stop.row?.index);
      return sheet.editRows(stop.field.name, kept);
    }
    if (!stop.label) throw new Error(text("nothing-to-decide"));
    if (stop.label.standing !== "rejected") {
      await sheet.decide({ kind: "reject", field: stop.field.name, label: stop.label.name });
    }
    nextInField(context);
  },

  async choose(context) {
    const { sheet, stop, ask } = context;
    const { field } = stop;
    if (field.kind === "records") return editRow(context, rows(context).length);
    if (isValue(field.kind) || sheet.typed(field.name)) return retype(context, "");
    const labels = field.labels.map(({ name, definition, standing }) => ({
      value: name,
      detail: definition,
      ticked: standing === "accepted",
    }));
    const choices = inTree(labels, treeOf(field, field.name));
    const freeText = field.kind === "open";
    const onType = (label?: string) => freeText && sheet.setTyped(field.name, label ? { label } : undefined);
    const label = await ask({ title: text(freeText ? "picker-open" : "picker-closed"), choices, freeText, onType });
    if (label === undefined) return sheet.keepTyped();
    if (freeText) return saveValue(context, field, { label });
    await sheet.decide({ kind: "accept", field: field.name, label });
    sheet.cursor = stopID(field, label);
    if (field.kind === "single") nextField(context);
  },

  async edit(context) {
    const { sheet, stop } = context;
    const { field, label, row } = stop;
    if (row) return editRow(context, row.index);
    if (isValue(field.kind)) return retype(context, label?.name ?? "");
    if (field.kind !== "open" || !label || sheet.typed(field.name)) return DECISIONS.choose?.(context);
    if (!(await typeValue(context, field, label.name)) || fold(sheet.cursor) === fold(stop.id)) return;
    // The new wording takes the place of the old.
    const kind = ({ accepted: "withdraw", suggested: "reject" } as const)[label.standing as string];
    if (kind) await sheet.decide({ kind, field: field.name, label: label.name });
  },

  "keep-quote": (context) => decideOnQuote(context, "attach"),
  "reject-quote": (context) => decideOnQuote(context, "reject_quote"),

  async none(context) {
    await context.sheet.decide({ kind: "none", field: context.stop.field.name });
    nextField(context);
  },

  async confirm(context) {
    const { sheet, stop } = context;
    const field = stop.field.name;
    if (sheet.draft(field) && sheet.rebaseDraft(field)) {
      const theirs = stop.field.rows.map((row) => Object.values(row).flat().filter(Boolean).join(", "));
      throw new Error(text("rows-changed", { rows: theirs.join("; ") || "–" }));
    }
    if (stop.field.kind !== "records") await sheet.decide({ kind: "confirm", field });
    else if (rows(context).length) await sheet.decide({ kind: "rows", field, rows: rows(context) });
    else if (!stop.field.none_applies) throw new Error(text("no-rows"));
    nextField(context);
  },

  reopen: ({ sheet, stop }) => sheet.decide({ kind: "reopen", field: stop.field.name }),

  async check({ sheet, view }) {
    requireNoDraft(sheet, view);
    await sheet.decide({ kind: "check" });
    const open = sheet.view?.fields.filter((each) => !each.settled && each.applies !== false).map(({ name }) => name);
    if (open?.length && sheet.online) sheet.message = text("left-open", { fields: open.join(", ") });
  },

  uncheck: ({ sheet }) => sheet.decide({ kind: "uncheck" }),
  undo: ({ sheet }) => sheet.undo(),

  async exclude({ sheet, ask }) {
    const choices = (await sheet.reasons()).map((value) => ({ value }));
    const onType = (label?: string) => sheet.setTyped(REASON, label ? { label } : undefined);
    const initial = sheet.typed(REASON)?.label;
    const reason = await ask({ title: text("picker-reason"), choices, freeText: true, initial, onType });
    if (reason !== undefined) {
      await sheet.decide({ kind: "exclude", reason });
      onType();
    }
    sheet.keepTyped();
  },

  readmit: ({ sheet, view }) => view.exclusion && sheet.decide({ kind: "readmit" }),

  async attachment({ sheet, view, ask }) {
    const choices = filesOf(sheet.item).map((file) => ({
      value: file.key,
      name: file.getDisplayTitle(),
      detail: file.attachmentFilename,
      ticked: file.key === view.reading?.attachment_key,
    }));
    const key = await ask({ title: text("picker-file"), choices });
    if (key !== undefined) await sheet.chooseAttachment(key);
  },
};

export function filesOf(item: Zotero.Item): Zotero.Item[] {
  return Zotero.Items.get(item.getAttachments()).filter((attachment) => attachment.isFileAttachment());
}

export function requireNoDraft(sheet: Sheet, view: PaperView): void {
  const field = view.fields.find(({ name, applies }) => applies !== false && (sheet.draft(name) ?? sheet.typed(name)));
  // Without the service the rows cannot be saved, and they keep until it is back.
  if (!field || !sheet.online || view.exclusion) return;
  sheet.cursor = stopID(field, 0);
  throw new Error(text(sheet.draft(field.name) ? "rows-first" : "typed-first"));
}

async function retype(context: Context, given: string): Promise<void> {
  const { field } = context.stop;
  if ((await typeValue(context, field, given)) && takesOne(field.kind)) nextField(context);
}

/** Rejecting a person's own quote only takes it back. */
async function decideOnQuote({ sheet, stop }: Context, wanted: "attach" | "reject_quote"): Promise<void> {
  const evidence = currentQuote(stop, sheet.lastQuote);
  if (!evidence) throw new Error(text("no-quote-here"));
  const kind = wanted === "reject_quote" && evidence.own ? "detach" : wanted;
  // A passage of the whole field that is chosen under a label becomes that label's.
  const label = kind === "attach" || stop.label?.evidence.length ? (stop.label?.name ?? "") : "";
  const page = evidence.places[0]?.page ?? null;
  await sheet.decide({ kind, field: stop.field.name, label, quote: evidence.quote, page });
}

function moveTo(sheet: Sheet, stop: Stop): void {
  sheet.cursor = stop.id;
}

function stopsNow({ sheet, stops }: Context): Stop[] {
  return sheet.view ? stopsOf(sheet.view, (field) => sheet.draft(field)) : stops;
}

function nextField(context: Context): void {
  const next = neighbourField(stopsNow(context), context.stop, 1);
  if (next !== context.stop) moveTo(context.sheet, next);
}

/** Stays in the field, which still has to be confirmed or given another label. */
function nextInField(context: Context): void {
  const next = neighbour(context.stops, context.stop, 1);
  if (next.field === context.stop.field) moveTo(context.sheet, next);
}

function rows({ sheet, stop }: Context): Row[] {
  return rowsOf(stop.field, (field) => sheet.draft(field));
}

/** Asks for each column in turn. Escape keeps what has been given so far. */
async function editRow(context: Context, index: number): Promise<void> {
  const { sheet, stop } = context;
  const columns = sheet.known.review.scheme.fields.find(({ name }) => name === stop.field.name)?.fields ?? [];
  const before = rows(context);
  const row: Row = { ...before[index] };
  const levels = () => branchesOf(stop.field, row).flatMap((branch) => Object.entries(branch.levels));
  for (const column of columns) {
    const followed = levels();
    if (!applies(stop.field, column, row) || followed.some(([name]) => name === column.name)) continue;
    const goOn = await editCell(context, column, row);
    // The levels of a label that goes were never the person's own choice.
    for (const [name] of followed) if (!levels().some(([kept]) => kept === name)) delete row[name];
    Object.assign(row, Object.fromEntries(levels()));
    if (!goOn) break;
  }
  if (JSON.stringify(row) === JSON.stringify(before[index] ?? {})) return;
  const filled = Object.keys(row).some((column) => cellValues(row, column).length) ? [row] : [];
  sheet.editRows(stop.field.name, [...before.slice(0, index), ...filled, ...before.slice(index + 1)]);
  sheet.cursor = stopID(stop.field, index);
}

/** Text that the person walks away from stays in the row. */
async function typeCell({ enter }: Context, column: Field, row: Row): Promise<boolean> {
  let typed: string | undefined;
  const entered = await enter({
    title: titleOf(column),
    initial: cellValues(row, column.name).join(", "),
    long: column.kind === "text",
    onType: (now) => (typed = now?.trim()),
  });
  const value = entered ?? typed;
  if (value) row[column.name] = value;
  else if (value === "") delete row[column.name];
  return entered !== undefined;
}

async function editCell(context: Context, column: Field, row: Row): Promise<boolean> {
  if (!column.labels.length) return typeCell(context, column, row);
  const { ask, stop } = context;
  // No label holds a line break.
  const [KEEP, CLEAR] = ["\nkeep", "\nclear"];
  for (;;) {
    const values = cellValues(row, column.name);
    const labels = column.labels.map(({ name, definition }) => ({
      value: name,
      detail: definition,
      ticked: values.includes(name),
    }));
    let typed: string | undefined;
    const value = await ask({
      title: column.name,
      freeText: column.kind === "open",
      onType: (now) => (typed = now?.trim()),
      choices: [
        { value: KEEP, name: values.length ? text("cell-keep", { value: values.join(", ") }) : text("cell-skip") },
        ...inTree(labels, treeOf(stop.field, column.name)),
        ...(values.length ? [{ value: CLEAR, name: text("cell-clear") }] : []),
      ],
    });
    if (value === undefined && typed && column.kind === "open") row[column.name] = typed;
    if (value === undefined || value === KEEP) return value === KEEP;
    if (value === CLEAR) delete row[column.name];
    else if (column.kind !== "multi") row[column.name] = value;
    else row[column.name] = values.includes(value) ? values.filter((each) => each !== value) : [...values, value];
    if (value === CLEAR || column.kind !== "multi") return true;
  }
}

// Text selected in Zotero's reader, as a field's value or as evidence.

import { type FieldView, type LabelView, NONE_APPLIES, type PaperView } from "../api";
import { element, onClick } from "../dom";
import { isValue, shownName } from "../kinds";
import { text } from "../strings";
import type { Context } from "./commands";
import { type Stop, stopID } from "./stops";
import { saveValue } from "./values";

export interface Selected {
  quote: string;
  page: number | null;
}

/** What a selection can be taken for. */
export interface Use {
  name: string;
  field: string;
  /** Without one, the selection is the value, or else evidence for the field as a whole. */
  label?: string;
  asValue?: boolean;
}

const LONGEST_NAME = 40;

/** The uses at the cursor, which get a button each. */
export function usesAt({ field, label }: Stop): Use[] {
  return usesIn(field, label && label.standing !== "rejected" ? [label] : []);
}

function usesIn(field: FieldView, labels: LabelView[]): Use[] {
  const short = (name: string) => (name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME)}…` : name);
  const names = { field: field.name };
  if (field.kind === "records") return [{ ...names, name: text("use-rows", names) }];
  const asValue = { ...names, name: text("use-value", names), asValue: true };
  return [
    ...(isValue(field.kind) || field.kind === "open" ? [asValue] : []),
    ...labels.map(({ name }) => ({
      ...names,
      label: name,
      name: text("use-evidence", { ...names, label: short(shownName(field, name)) }),
    })),
  ];
}

function everyUse(view: PaperView): Use[] {
  const offered = (field: FieldView) => (label: LabelView) =>
    ["accepted", "suggested"].includes(label.standing) || (!isValue(field.kind) && label.name !== NONE_APPLIES);
  const fields = view.fields.filter((field) => field.applies !== false);
  return fields.flatMap((field) => usesIn(field, field.labels.filter(offered(field))));
}

/** Giving evidence for a label accepts it. Without a use, asks which. */
export async function useSelection(context: Context, selected: Selected, given?: Use): Promise<void> {
  const { sheet, view, ask } = context;
  const uses = everyUse(view);
  const choices = uses.map(({ name }, index) => ({ value: String(index), name }));
  const use = given ?? uses[Number(await ask({ title: text("picker-use"), choices }))];
  const field = view.fields.find(({ name }) => name === use?.field);
  if (!use || !field) return;
  if (use.asValue) return void (await saveValue(context, field, { label: selected.quote, ...selected }));
  const kind = use.label === undefined || use.label === NONE_APPLIES ? "attach" : "accept";
  await sheet.decide({ kind, field: field.name, label: use.label ?? "", ...selected });
  sheet.cursor = stopID(field, use.label ?? "");
}

/** For the popup that the reader shows over a selection. */
export function selectionButtons(doc: Document, uses: Use[], choose: (use?: Use) => void): HTMLElement {
  const buttons = [...uses, undefined].map((use) => {
    const button = element(
      doc,
      "button",
      { class: "toolbar-button wide-button tagwright-use", "data-tabstop": "1" },
      use?.name ?? text("use-other"),
    );
    Object.assign(button.style, { height: "auto", minHeight: "28px", padding: "4px", width: "100%" });
    return onClick(button, () => choose(use));
  });
  const column = element(doc, "div", {}, ...buttons);
  Object.assign(column.style, { display: "grid", gap: "6px" });
  return column;
}

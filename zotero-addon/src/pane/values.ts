// Typing a number, a text or a free label.

import { type FieldView, NONE_APPLIES } from "../api";
import type { Typed } from "../saved";
import { Refused } from "../service";
import type { Context } from "./commands";
import { stopID } from "./stops";

export function titleOf({ name, unit }: Pick<FieldView, "name" | "unit">): string {
  return unit ? `${name} (${unit})` : name;
}

/** Asks until the service takes the text, which is kept until then. False if the person leaves first. */
export async function typeValue(context: Context, field: FieldView, given: string, problem = ""): Promise<boolean> {
  const { sheet, enter } = context;
  const earlier = sheet.typed(field.name);
  const label = await enter({
    title: titleOf(field),
    initial: earlier?.label ?? (given === NONE_APPLIES ? "" : given),
    long: field.kind === "text",
    problem,
    onType: (label) => sheet.setTyped(field.name, label ? { ...earlier, label } : undefined),
  });
  sheet.keepTyped();
  return label ? saveValue(context, field, { ...earlier, label }) : false;
}

/** A value that the service questions comes back in the box, with the question. */
export async function saveValue(context: Context, field: FieldView, value: Typed): Promise<boolean> {
  const { sheet } = context;
  try {
    await sheet.decide({ kind: "accept", field: field.name, ...value });
  } catch (error) {
    sheet.setTyped(field.name, value);
    sheet.keepTyped();
    sheet.cursor = stopID(field, "");
    if (error instanceof Refused && error.status === 400) return typeValue(context, field, value.label, error.message);
    throw error;
  }
  sheet.setTyped(field.name, undefined);
  sheet.keepTyped();
  const accepted = sheet.view?.fields.find(({ name }) => name === field.name)?.labels;
  const saved = field.kind === "open" ? undefined : accepted?.find(({ standing }) => standing === "accepted");
  sheet.cursor = stopID(field, saved?.name ?? value.label);
  return true;
}

import { type FieldView, type Kind, NONE_APPLIES } from "./api";

/** A number or a text: read off the paper, and not chosen from labels. */
export function isValue(kind: Kind): boolean {
  return kind === "number" || kind === "text";
}

export function hasTags(kind: Kind): boolean {
  return kind !== "records" && !isValue(kind);
}

export function takesOne(kind: Kind): boolean {
  return kind === "single" || isValue(kind);
}

/** A label or value as people read it. */
export function shownName(field: FieldView, name: string): string {
  if (name === NONE_APPLIES) return isValue(field.kind) ? field.none_name : name;
  return field.unit ? `${name} ${field.unit}` : name;
}

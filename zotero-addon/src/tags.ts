// Reads and spells a review's tags as the service does, for the columns and for working while it is down.

import { type Field, NONE_APPLIES, type Review, type Status } from "./api";
import { hasTags } from "./kinds";

export type Naming = Pick<Review, "name" | "prefix" | "marks" | "scheme">;

export interface LabelTag {
  spelling: string;
  field: Field;
  name: string;
  suggested: boolean;
}

export function tidy(name: string): string {
  return name
    .replace(/[\ufe00-\ufe0f]|[\u200b\u2060\ufeff]/g, "")
    .normalize("NFC")
    .replace(/\s+/g, " ")
    .trim();
}

export function fold(name: string): string {
  // There and back, so that ß meets ss as in Unicode's case folding.
  return tidy(name).toUpperCase().toLowerCase().normalize("NFC");
}

const squeeze = (tag: string) => fold(tag).replaceAll(" ", "");

export class Convention {
  private fields = new Map<string, Field>();
  private statuses = new Map<string, Status>();
  // A library has few distinct tags, and sorting a column reads all of them for every row.
  private parsed = new Map<string, LabelTag | null>();
  private meanings = new Map<string, Status | undefined>();

  constructor(private review: Naming) {
    for (const field of review.scheme.fields) {
      if (hasTags(field.kind)) this.fields.set(fold(this.head(field.name)), field);
    }
    for (const status of ["attention", "checked", "waiting"] as const) {
      this.statuses.set(squeeze(this.statusTag(status)), status);
    }
  }

  statusTag(status: Status): string {
    return `${this.review.marks[status]} ${this.review.name}`;
  }

  labelTag(field: string, name: string): string {
    return tidy(`${this.head(field)}: ${name}`);
  }

  statusOf(tag: string): Status | undefined {
    if (!this.meanings.has(tag)) this.meanings.set(tag, this.statuses.get(squeeze(tag)));
    return this.meanings.get(tag);
  }

  /** A ✅ that a person has just added stands beside the ❓ until the service takes that off. */
  status(tags: string[]): Status | null {
    const present = tags.map((tag) => this.statusOf(tag));
    return (["checked", "attention", "waiting"] as const).find((status) => present.includes(status)) ?? null;
  }

  labels(tags: string[], field?: string): LabelTag[] {
    return tags.flatMap((tag) => {
      if (!this.parsed.has(tag)) this.parsed.set(tag, this.parse(tag));
      const label = this.parsed.get(tag);
      return label && (field === undefined || label.field.name === field) ? [label] : [];
    });
  }

  private head(field: string): string {
    return this.review.prefix ? `${this.review.prefix}/${field}` : field;
  }

  private parse(spelling: string): LabelTag | null {
    const [before = "", ...rest] = tidy(spelling).split(":");
    const [head, typed, mark] = [fold(before), rest.join(":").trim(), fold(this.review.marks.suggested)];
    const suggested = !this.fields.has(head) && head.startsWith(mark);
    const field = this.fields.get(suggested ? head.slice(mark.length).trim() : head);
    if (!field || !typed) return null;
    const known = [NONE_APPLIES, ...field.labels.map((label) => label.name)].find((name) => fold(name) === fold(typed));
    return { spelling, field, name: known ?? typed, suggested };
  }
}

// With the service down, the pane edits tags as a person would, and the service harvests them when it is back.

import { type Decision, type Field, type FieldView, type LabelView, NONE_APPLIES, type PaperView } from "./api";
import { hasTags } from "./kinds";
import { type Convention, fold, type LabelTag } from "./tags";

const LONGEST_TAG = 255;

export interface Delta {
  add: string[];
  remove: string[];
}

/** `last` is the service's latest view, whose quotes stay useful. */
export function viewFromTags(convention: Convention, fields: Field[], tags: string[], last?: PaperView): PaperView {
  return {
    id: last?.id ?? 0,
    key: last?.key ?? "",
    status: convention.status(tags),
    queued: false,
    blind: false,
    held_change: null,
    coding_id: last?.coding_id ?? null,
    reading: last?.reading ?? null,
    about: last?.about ?? {},
    reasoning: last?.reasoning ?? "",
    problems: [],
    exclusion: last?.exclusion,
    fields: fields.map((field) => {
      const earlier = last?.fields.find((each) => each.name === field.name);
      return fieldFromTags(field, convention.labels(tags, field.name), earlier);
    }),
  };
}

function fieldFromTags(field: Field, tags: LabelTag[], earlier?: FieldView): FieldView {
  if (earlier && !hasTags(field.kind)) return earlier;
  const own = tags.filter((tag) => !tag.suggested);
  const names = new Map([...tags, ...(earlier?.labels ?? []), ...field.labels].map(({ name }) => [fold(name), name]));
  const labels = [...names].map(([folded, name]): LabelView => {
    const on = tags.filter((tag) => fold(tag.name) === folded);
    const known = earlier?.labels.find((label) => fold(label.name) === folded);
    const absent = known && known.standing !== "other" ? "rejected" : "other";
    return {
      definition: field.labels.find((label) => label.name === name)?.definition ?? "",
      confidence: null,
      reasoning: "",
      evidence: [],
      derived: false,
      span: null,
      ...known,
      name,
      standing: on.some((tag) => !tag.suggested) ? "accepted" : on.length ? "suggested" : absent,
    };
  });
  const none = own.some((tag) => tag.name === NONE_APPLIES);
  const unchanged = labels.every(
    ({ name, standing }) => standing === (earlier?.labels.find((label) => label.name === name)?.standing ?? "other"),
  );
  return {
    name: field.name,
    kind: field.kind,
    question: field.question,
    settled: Boolean(unchanged && earlier?.settled) || (own.length === 1 && (none || field.kind === "single")),
    none_applies: none,
    disputed: false,
    unit: field.unit,
    none_name: NONE_APPLIES,
    // Tags may have changed what applies, so nothing is hidden.
    applies: null,
    applies_when: "",
    labels,
    rows: [],
    suggested_rows: [],
    trees: earlier?.trees ?? {},
    passages: earlier?.passages ?? [],
    remark: "",
    doubts: [],
  };
}

/** The tag edit that means the same as the decision; null if no tag can say it. */
export function deltaFor(convention: Convention, fields: Field[], tags: string[], decision: Decision): Delta | null {
  const ticks = tags.filter((tag) => convention.statusOf(tag) === "checked");
  if (decision.unchecked || decision.quote) return null;
  if (decision.kind === "check") return { add: ticks.length ? [] : [convention.statusTag("checked")], remove: [] };
  if (decision.kind === "uncheck") return { add: [], remove: ticks };
  const field = fields.find((each) => each.name === decision.field);
  if (!field || !hasTags(field.kind)) return null;
  const name = decision.kind === "none" ? NONE_APPLIES : (decision.label ?? "");
  const present = convention.labels(tags, field.name);
  const same = present.filter((tag) => fold(tag.name) === fold(name));
  const spellings = (some: LabelTag[]) => some.map((tag) => tag.spelling);
  if (decision.kind === "reject" || decision.kind === "withdraw") {
    return same.length ? { add: [], remove: spellings(same) } : null;
  }
  if (decision.kind !== "accept" && decision.kind !== "none") return null;
  const label = convention.labelTag(field.name, name);
  if (label.length > LONGEST_TAG) return null;
  // Other suggestions stay for the service to retire: deleting them would record rejections that nobody made.
  const excluded = present.filter(
    (tag) =>
      !tag.suggested && !same.includes(tag) && (field.kind === "single" || [name, tag.name].includes(NONE_APPLIES)),
  );
  return {
    add: same.some((tag) => !tag.suggested) ? [] : [label],
    remove: spellings([...same.filter((tag) => tag.suggested), ...excluded]),
  };
}

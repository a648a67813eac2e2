// A codebook while it is edited: the scheme's own data, so that keys which the form does not show stay as they are.
// Each field and label also has `was`, its names in the review's scheme; `isNew`, unless it began with such a name;
// and a `ref`, by which conditions name it.
import { Refusal } from "./common.js";

const fold = (name) => name.normalize("NFC").trim().replace(/\s+/g, " ").toLowerCase();
const same = (one, other) => JSON.stringify(one) === JSON.stringify(other);
export const isClosed = (field) => ["single", "multi"].includes(field.kind);
export const hasLabels = (field) => isClosed(field) || field.kind === "open";

const fresh = () => ({ ref: crypto.randomUUID(), was: [], isNew: true });
export const refOf = (old, parentRef = "") => `${parentRef}/${old.id}`;
export const newLabel = () => ({ ...fresh(), name: "", definition: "", examples: [] });
export const newField = () => ({ ...fresh(), name: "", kind: "single", question: "", labels: [newLabel(), newLabel()], fields: [] });

// The one of the review's fields that this one continues.
export const origin = (field, before = []) => before.find((each) => each.name === field.was[0]);

// Matches things with the review's. Present names count before earlier ones, as they do in a scheme change.
export function adopt(things, before = [], parentRef = "") {
  const left = new Map(before.map((each) => [fold(each.name), each]));
  const take = (name) => {
    const found = left.get(fold(name));
    return left.delete(fold(name)) ? [found] : [];
  };
  const namesakes = things.map((thing) => take(thing.name));
  return things.map((thing, at) => {
    const sources = [...namesakes[at], ...thing.formerly.flatMap(take)];
    const [old] = sources;
    const own = { ...thing, ...(old ? { ref: refOf(old, parentRef), was: sources.map((each) => each.name), isNew: false } : fresh()) };
    if (!old && own.id === fold(own.name)) own.id = ""; // so that it follows the name
    return own.kind ? { ...own, labels: adopt(own.labels, old?.labels, own.ref), fields: adopt(own.fields, old?.fields, own.ref) } : own;
  });
}

// Turns a condition by names into one by refs.
export function linkCondition(field, fields) {
  const find = (things, name) => things.find((each) => each.name === name) ?? things.find((each) => each.was.includes(name));
  const deciding = field.applies_when && find(fields, field.applies_when.field);
  const labels = deciding && field.applies_when.labels.map((name) => find(deciding.labels, name)?.ref);
  field.applies_when = deciding ? { field: deciding.ref, labels } : null;
}

export function draftOf(scheme, base) {
  const fields = adopt(scheme.fields, base?.fields);
  for (const field of fields) linkCondition(field, fields);
  return { ...scheme, fields };
}

// Takes `from` for a name of `thing`. A field's labels and columns are then matched with those that it had.
export function continueAs(thing, from) {
  thing.was.push(from.name);
  for (const key of thing.kind ? ["labels", "fields"] : []) {
    for (const part of thing[key]) {
      const old = from[key].find((each) => fold(each.name) === fold(part.name));
      Object.assign(part, { was: [], isNew: !old });
      if (old) continueAs(part, old);
    }
  }
}

function named(things, what) {
  const filled = things.filter((each) => each.name.trim() || each.was.length || each.definition || each.question || each.labels?.some((label) => label.name));
  const names = new Set(filled.map((each) => fold(each.name)));
  return filled.map(({ ref, was, isNew, ...thing }) => {
    if (!thing.name.trim()) throw new Refusal(`${what} has no name.`);
    const others = (list) => list.filter((name) => fold(name) !== fold(thing.name));
    const reused = others(was).find((name) => names.has(fold(name)));
    if (reused) throw new Refusal(`“${reused}” becomes “${thing.name}”, so nothing else can take that name in the same change. Apply this one first, and reuse the name afterwards.`);
    // A name that is in use again, as when a merge is undone, no longer stands for this.
    const formerly = [...new Set([...(thing.formerly ?? []), ...others(was)])].filter((name) => fold(name) === fold(thing.name) || !names.has(fold(name)));
    const isTaken = filled.some((each) => each.ref !== ref && !each.id && fold(each.name) === thing.id);
    return { ...thing, formerly, id: isTaken ? `${thing.id} ${fold(thing.name)}` : (thing.id ?? "") };
  });
}

function condition(field, fields) {
  if (!field.applies_when) return null;
  const deciding = fields.find((each) => each.ref === field.applies_when.field && isClosed(each));
  if (!deciding) throw new Refusal(`“${field.name}” depends on a field that is gone, or is no longer a choice. Choose again when it is asked.`);
  const labels = deciding.labels.filter((label) => field.applies_when.labels.includes(label.ref)).map((label) => label.name);
  if (!labels.length) throw new Refusal(`Tick the labels of “${deciding.name}” for which “${field.name}” is asked.`);
  return { field: deciding.name, labels };
}

// What does not suit a field's kind stays in the draft, in case the kind is changed back, and is left out here.
function fieldsOf(fields, what) {
  return named(fields, what).map((field) => ({
    ...field,
    labels: hasLabels(field) ? named(field.labels, `A label of “${field.name}”`) : [],
    fields: field.kind === "records" ? fieldsOf(field.fields, `A column of “${field.name}”`) : [],
    unit: field.kind === "number" ? (field.unit ?? "") : "",
    integer: field.kind === "number" && Boolean(field.integer),
    applies_when: condition(field, fields),
  }));
}

export const schemeOf = (draft) => ({ ...draft, fields: fieldsOf(draft.fields, "A field") });

export const isEdited = (draft, base) => !same(draft, draftOf(base, base));

// Moves the edits to a scheme that was changed meanwhile, field by field. Also gives the fields that both changed.
export function carryOver(draft, base, present) {
  const [then, now] = [draftOf(base, base), draftOf(present, present)];
  const ownVersion = (old) => old && draft.fields.find((each) => each.was[0] === old.name);
  const [both, placed] = [[], new Set()];
  const fields = now.fields.flatMap((field) => {
    const old = then.fields.find((each) => each.id === field.id);
    const own = ownVersion(old);
    placed.add(own);
    if (!old || same(own, old)) return [field];
    if (!same(old, field)) both.push(field.name);
    return own ? [follow(own, field)] : [];
  });
  const rest = draft.fields.filter((own) => !placed.has(own) && !then.fields.some((old) => same(own, old)));
  fields.push(...rest.map((own) => ({ ...own, was: [], isNew: true })));
  const settings = ["description", "appendices"].filter((key) => draft[key] !== base[key]).map((key) => [key, draft[key]]);
  return { draft: { ...now, ...Object.fromEntries(settings), fields }, both };
}

// The edited thing, with `was` in the present names.
function follow(own, present) {
  const within = (key) =>
    own[key].map((part) => {
      const sources = present[key].filter((each) => [each.name, ...each.formerly].some((name) => part.was.includes(name)));
      return sources.length ? { ...follow(part, sources[0]), was: sources.map((each) => each.name) } : { ...part, was: [], isNew: true };
    });
  const name = own.name === own.was[0] ? present.name : own.name;
  return { ...own, name, was: [present.name], ...(own.kind && { labels: within("labels"), fields: within("fields") }) };
}

// The form for a list of fields, or for the columns of a table.
import { adopt, continueAs, hasLabels, isClosed, linkCondition, newField, newLabel, origin, refOf } from "./codebook_draft.js";
import { button, counted, element, placed } from "./common.js";
import { dropDown, fill, labelled, muted, textBox, tickBox } from "./forms.js";

const KINDS = {
  single: ["One choice", "Each paper gets one of the labels."],
  multi: ["Several choices", "Each paper gets any number of the labels."],
  open: ["Open labels", "Any labels at all, such as countries."],
  number: ["Number", "One number, or “Not reported”."],
  text: ["Text", "A phrase or a few sentences."],
  records: ["Table", "Several rows for a paper, such as one for each trial arm."],
};
const nameOf = (thing) => thing.name.trim() || "(no name yet)";

// `form` has `opened`, the refs of what is unfolded, and `redraw(place)`, which then puts the focus there.
export function fieldList(fields, before, form, holder = null) {
  const noun = holder ? "column" : "field";
  const add = () => {
    const field = newField();
    fields.push(field);
    form.opened.add(field.ref);
    form.redraw([field.ref, "name"]);
  };
  return [
    ...fields.map((field) => fieldCard(field, fields, origin(field, before), form, noun)),
    ...removed(fields, before, form, holder?.ref),
    element("p", {}, button(`Add a ${noun}`, add)),
  ];
}

function unfolding(ref, form, className, summary, body) {
  const inside = element("div");
  const details = element("details", { className, open: form.opened.has(ref) }, element("summary", {}, ...summary), inside);
  if (details.open) fill(inside, body());
  details.addEventListener("toggle", () => {
    form.opened[details.open ? "add" : "delete"](ref);
    if (details.open && !inside.hasChildNodes()) fill(inside, body());
  });
  return details;
}

function fieldCard(field, fields, old, form, noun) {
  const [title, about] = [element("b", { dir: "auto" }), element("span", { className: "muted" })];
  const describe = () => {
    const parts = field.kind === "records" ? field.fields : hasLabels(field) ? field.labels : [];
    const names = field.tree?.length ? `${counted(parts.length, "label")} in a taxonomy` : parts.map((each) => each.name).filter(Boolean).join(", ");
    title.textContent = nameOf(field);
    about.textContent = [KINDS[field.kind][0], field.kind === "number" && field.unit, field.applies_when && "not asked of every paper", names].filter(Boolean).join(" · ");
  };
  describe();
  const card = unfolding(field.ref, form, `field ${noun === "field" ? "card" : "column"}`, [title, about], () => fieldForm(field, fields, old, form, noun));
  card.addEventListener("input", describe);
  return card;
}

function fieldForm(field, fields, old, form, noun) {
  // The decisions on a table cannot be read as another kind's, nor the other way round.
  const isPossible = (kind) => (kind !== "records" || noun === "field") && (!old || (kind === "records") === (old.kind === "records"));
  const kinds = Object.keys(KINDS).filter((kind) => isPossible(kind) || kind === field.kind);
  const chooseKind = (kind) => {
    field.kind = kind;
    if (kind === "records" && !field.fields.length) form.opened.add((field.fields[0] = { ...newField(), kind: "text" }).ref);
    form.redraw([field.ref, "kind"]);
  };
  const kind = dropDown(kinds.map((each) => [each, KINDS[each][0]]), field.kind, chooseKind, { disabled: Boolean(field.tree?.length) });
  return [
    element("div", { className: "controls" },
      labelled("Name", placed([field.ref, "name"], textBox(field, "name")), old && `Now “${old.name}”. Your decisions follow a new name.`),
      labelled("Kind of answer", placed([field.ref, "kind"], kind), KINDS[field.kind][1])),
    labelled("Question", textBox(field, "question", { rows: 1 }, "textarea")),
    field.kind === "number" && element("div", { className: "controls" },
      labelled("Unit", textBox(field, "unit", { placeholder: "such as months" })),
      tickBox("It is a count, so a whole number", field.integer, (on) => (field.integer = on))),
    ...(hasLabels(field) ? labelList(field, old, form) : []),
    hasLabels(field) && noun === "field" && tickBox("A model may suggest that no label fits", field.none_applies, (on) => (field.none_applies = on)),
    ...(field.kind === "records" ? [element("h3", {}, "Columns"), ...fieldList(field.fields, old?.fields, form, field)] : []),
    noun === "field" && conditionForm(field, fields, form),
    element("div", { className: "buttons entry" }, arrangers(field, fields, form, `Remove this ${noun}`, noun)),
  ];
}

function arrangers(thing, things, form, removal, noun) {
  const at = things.indexOf(thing);
  const mover = (step, sign, word) => {
    const move = () => {
      things.splice(at + step, 0, ...things.splice(at, 1));
      form.redraw([thing.ref, word]);
    };
    return placed([thing.ref, word], button(sign, move, { disabled: !things[at + step], ariaLabel: `Move this ${noun} ${word}`, title: `Move ${word}` }));
  };
  const remove = () => {
    things.splice(at, 1);
    form.removed(thing, things, at);
  };
  return [mover(-1, "↑", "up"), mover(1, "↓", "down"), button(removal, remove)];
}

function labelList(field, old, form) {
  const add = () => {
    field.labels.push(newLabel());
    form.redraw([field.labels.at(-1).ref, "name"]);
  };
  const rows = (labels) => labels.map((label) => labelRow(label, field, form));
  const inTree = field.labels.filter((label) => label.node);
  return [
    element("h3", {}, isClosed(field) ? "Labels" : "Labels to start from, if any"),
    muted("Until you have checked some papers, suggestions rest on the definitions and examples. Write them in the words that papers use."),
    inTree.length && unfolding(`${field.ref} tree`, form, "tree", [`${counted(inTree.length, "label")} in a taxonomy`],
      () => [muted("To change their names or the tree, upload a codebook with the new taxonomy."), ...rows(inTree)]),
    ...rows(field.labels.filter((label) => !label.node)),
    ...removed(field.labels, old?.labels, form, field.ref),
    element("p", { className: "buttons" }, button("Add a label", add),
      old && element("small", { className: "muted" }, "To merge two, remove one and say where its papers go. To split one, remove it and add its parts.")),
  ];
}

function labelRow(label, field, form) {
  const examples = element("textarea", { rows: 1, dir: "auto", value: label.examples.join("\n") });
  examples.addEventListener("input", () => (label.examples = examples.value.split("\n").filter((line) => line.trim())));
  return element("div", { className: "label-row", role: "group", ariaLabel: `Label ${label.name}` },
    labelled("Label", placed([label.ref, "name"], textBox(label, "name", { readOnly: Boolean(label.node) }))),
    labelled("Definition", textBox(label, "definition", { rows: 1 }, "textarea")),
    labelled("Examples, one to a line", examples),
    element("span", { className: "buttons" }, label.node ? [] : arrangers(label, field.labels, form, "Remove", "label")));
}

// What the review has and the draft has not, each with the choice of what continues it.
function removed(things, before = [], form, parentRef) {
  const heirOf = (old) => things.find((each) => each.was.includes(old.name));
  const gone = before.filter((old) => !heirOf(old) || heirOf(old).isNew || heirOf(old).was[0] !== old.name);
  return gone.map((old) => {
    const heir = heirOf(old);
    const release = () => heir && (heir.was = heir.was.filter((name) => name !== old.name));
    const choose = (ref) => {
      release();
      const next = things.find((each) => each.ref === ref);
      if (next) continueAs(next, old);
      if (next) form.continued(refOf(old, parentRef), next.ref);
      form.redraw([parentRef, old.id]);
    };
    const restore = () => {
      release();
      const [unedited] = adopt([old], [old], parentRef);
      if (old.kind) linkCondition(unedited, things);
      things.splice(before.indexOf(old), 0, { ...(form.bin.get(unedited.ref) ?? unedited), was: [old.name] });
      form.redraw();
    };
    // Labels can be merged. A field can only continue as one that is new.
    const choices = () => [["", "is removed; your decisions on it are kept"],
      ...things.filter((each) => each.name.trim() && (!old.kind || !each.was.length || each === heir)).map((each) => [each.ref, `${each.was.length && each.was[0] !== old.name ? "is merged into" : "is now called"} “${each.name}”`])];
    const holder = element("span");
    const draw = () => fill(holder, placed([parentRef, old.id], dropDown(choices(), heir?.ref ?? "", choose, { ariaLabel: `What becomes of ${old.name}` })));
    draw();
    form.onRename(draw);
    return element("p", { className: "buttons removed" }, element("s", { dir: "auto" }, old.name), holder, button("Put it back", restore, { ariaLabel: `Put ${old.name} back` }));
  });
}

function conditionForm(field, fields, form) {
  const holder = element("div", { className: "condition" });
  const choose = (ref) => {
    field.applies_when = ref ? { field: ref, labels: [] } : null;
    form.redraw([field.ref, "when"]);
  };
  const tick = (label) => tickBox(label.name, field.applies_when.labels.includes(label.ref), (on) => {
    field.applies_when.labels = [...field.applies_when.labels.filter((ref) => ref !== label.ref), ...(on ? [label.ref] : [])];
  });
  const draw = () => {
    const others = fields.filter((each) => each !== field && isClosed(each));
    const deciding = others.find((each) => each.ref === field.applies_when?.field);
    const choices = [["", "of every paper"], ...others.map((each) => [each.ref, `only if “${nameOf(each)}” is…`])];
    if (field.applies_when && !deciding) choices.push([field.applies_when.field, "only if… (its field is gone)"]);
    fill(holder,
      labelled("Ask it", placed([field.ref, "when"], dropDown(choices, field.applies_when?.field ?? "", choose))),
      deciding && element("div", { className: "ticks", role: "group", ariaLabel: `Labels of ${deciding.name}` }, deciding.labels.filter((label) => label.name.trim()).map(tick)));
  };
  draw();
  form.onRename(draw);
  return holder;
}

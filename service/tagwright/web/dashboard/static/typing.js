// The box in which a new label, a number or a text is typed.
import { element, placed } from "./common.js";
import { draftNote, saveDraft } from "./drafts.js";
import { typeOf } from "./kinds.js";

// The box of an open field is free for the next label at once, and gets a refused one back.
function addLabel(field, action, { act, drafts }, then) {
  const refused = () => {
    drafts.set(field, [action.label, drafts.get(field)].filter(Boolean).join("; "));
    return true;
  };
  act(action, { saved: then, refused });
}

// Makes selected words the field's value. If they are refused they go into the box, unless something is typed there.
export function takeWords(field, page) {
  return (label, quoting, then) => {
    const { drafts, quoted } = page;
    const refused = () => {
      if (drafts.has(field)) return false;
      drafts.set(field, label);
      quoted.set(field.name, quoting);
      then();
      return true;
    };
    page.act({ kind: "accept", field: field.name, label, ...quoting }, { saved: then, refused });
  };
}

export function typingBox(field, page) {
  const { extracted: isValue, numeric, isProse } = typeOf(field);
  const input = element(isProse ? "textarea" : "input", {
    ariaLabel: isValue ? `The value of ${field.name}` : `A new label for ${field.name}`,
    placeholder: numeric ? "A number" : isValue ? "Type it, or select it in the paper" : "Another label",
    value: page.drafts.get(field) ?? page.editing.get(field.name) ?? "",
    dir: "auto",
  });
  const note = draftNote(field, page);
  input.oninput = () => {
    if (input.value.trim()) page.drafts.set(field, input.value);
    else page.drafts.delete(field);
    if (!input.value) page.quoted.delete(field.name);
    note.update();
  };
  input.onkeydown = (event) => {
    if (event.key !== "Enter" || event.isComposing) return;
    event.preventDefault();
    form.requestSubmit();
  };
  const onsubmit = (event) => {
    event.preventDefault();
    if (!input.value.trim() || page.isTurning()) return;
    const action = { kind: "accept", field: field.name, label: input.value, ...page.quoted.get(field.name) };
    const then = () => page.quoted.delete(field.name);
    if (isValue) {
      page.drafts.set(field, input.value);
      form.closest(".stop").focus();
      return saveDraft(field, action, page, then);
    }
    input.value = "";
    input.oninput();
    addLabel(field, action, page, then);
  };
  const form = element(
    "form",
    { className: numeric ? "buttons typing numeric" : "buttons typing", onsubmit },
    placed([field.name, "input"], input),
    field.unit && element("span", {}, field.unit),
    element("button", {}, isValue ? "Save" : "Add"),
  );
  return [form, note];
}

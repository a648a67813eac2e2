// What has been typed on a paper and not saved: a text or rows for each field.
// It is in the browser's storage, so it outlasts other decisions, other papers, a reload and a closed tab.
import { button, element } from "./common.js";
import { typeOf } from "./kinds.js";

export function draftsOf(paper) {
  const key = (field) => JSON.stringify(["draft", paper.review_id, paper.key, field.name, typeOf(field).hasRows]);
  return {
    get: (field) => JSON.parse(localStorage.getItem(key(field))),
    set: (field, draft) => localStorage.setItem(key(field), JSON.stringify(draft)),
    delete: (field) => localStorage.removeItem(key(field)),
    has: (field) => localStorage.getItem(key(field)) !== null,
  };
}

// The line under an editor: that its draft is not saved, and why it was refused. `update` follows the typing.
export function draftNote(field, page) {
  const discard = () => {
    page.drafts.delete(field);
    [page.refusals, page.editing, page.quoted].forEach((each) => each.delete(field.name));
    page.redraw();
  };
  const refusal = page.refusals.get(field.name);
  const words = element("span", refusal ? { className: "refusal", role: "alert" } : { className: "muted" }, refusal ?? "Not saved yet");
  const note = element("div", { className: "buttons draft" }, words, button("Discard", discard, { ariaLabel: `Discard what is typed in ${field.name}` }));
  note.update = () => (note.hidden = !page.drafts.has(field));
  note.update();
  return note;
}

// Sends the action that saves the field's draft. The draft goes only then, and only if nothing was typed meanwhile.
// An undo brings it back.
export function saveDraft(field, action, page, then = () => {}) {
  const { drafts } = page;
  const sent = JSON.stringify(drafts.get(field));
  page.act(action, {
    saved() {
      if (JSON.stringify(drafts.get(field)) === sent) drafts.delete(field);
      page.editing.delete(field.name);
      then();
      return () => sent === "null" || drafts.has(field) || drafts.set(field, JSON.parse(sent));
    },
    refused: () => drafts.has(field),
  });
}

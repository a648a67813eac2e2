// A review's codebook: edit, see what the change does, apply.
import { codebookEditor } from "./codebook.js";
import "./clicks.js";
import { Refusal, button, byId, element, get, post } from "./common.js";
import { busy } from "./files.js";
import { bullets, fill, muted, sayAfterReload, saySaved, tickBox } from "./forms.js";

const { review, name } = byId("editor").dataset;
const path = `/reviews/${review}/codebook`;
const dialog = byId("change");
const report = (message) => (byId("problem").textContent = message);
const editor = codebookEditor(byId("editor"), {
  storageKey: [review, name],
  present: await get(path),
  reviewId: Number(review),
  onchange(isChanged) {
    byId("unsaved").hidden = !isChanged;
    if (isChanged) byId("done")?.remove();
    dialog.close(); // another tab has edited what it shows
    report("");
  },
});

async function preview(keep = [], notice = "") {
  if (await editor.catchUp()) {
    scrollTo(0, 0);
    throw new Refusal("The codebook was changed from elsewhere. Look the form over, then preview again.");
  }
  const proposal = { ...editor.proposal(), keep };
  const change = await post(`${path}/preview`, proposal);
  const problem = element("p", { className: "refusal", role: "alert" }, notice);
  const refuse = (message) => (dialog.open ? (problem.textContent = message) : report(message));
  const apply = button("Apply the change", () => busy(apply, () => confirmed(proposal, change), refuse), { className: "primary", disabled: !change.outcome.steps.length });
  const keeper = (field) => tickBox(`“${field}” means the same as before, so keep it settled`, keep.includes(field), (on) => {
    dialog.querySelectorAll("input").forEach((box) => (box.disabled = true));
    apply.hidden = true;
    busy(apply, () => preview(on ? [...keep, field] : keep.filter((each) => each !== field)), refuse);
  });
  fill(dialog,
    element("h2", { id: "change-title" }, "What this change does"),
    change.outcome.steps.length ? bullets(change.outcome.steps) : muted("Nothing: the review already uses this codebook."),
    change.outcome.steps.length && element("div", { className: "notice" }, change.effects.length ? bullets(change.effects) : "No paper is affected."),
    change.may_keep.map(keeper),
    problem,
    element("p", { className: "buttons end" }, button("Back to the form", () => dialog.close(), { autofocus: true }), apply));
  if (!dialog.open) dialog.showModal();
}

async function confirmed(proposal, { seen }) {
  try {
    const { effects } = await post(path, { ...proposal, seen });
    editor.forget();
    sayAfterReload(["The codebook is changed.", ...effects]);
  } catch (error) {
    if (error.status !== 409) throw error;
    await preview(proposal.keep, error.message);
  }
}

byId("preview").addEventListener("click", () => busy(byId("preview"), preview, report));
byId("discard").addEventListener("click", () => confirm("Discard all your edits to the codebook?") && editor.forget());
saySaved();

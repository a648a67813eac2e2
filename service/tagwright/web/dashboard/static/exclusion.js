// Asking why a paper is to leave the review.
import { button, element, get } from "./common.js";

// What is typed stays in the box until `exclude` has called back that it is saved.
let typed = {};

export function askWhyExcluded(paper, exclude) {
  const input = element("input", { required: true, maxLength: 200, dir: "auto", autocomplete: "off", value: typed.paperId === paper.id ? typed.reason : "" });
  input.oninput = () => (typed = { paperId: paper.id, reason: input.value });
  const earlier = element("div", { className: "buttons", role: "group", ariaLabel: "Usual reasons" });
  const onsubmit = () => exclude(input.value, () => void (typed = {}));
  const dialog = element(
    "dialog",
    { className: "exclusion", ariaLabel: "Exclude this paper", onclose: () => dialog.remove() },
    element(
      "form",
      { method: "dialog", onsubmit },
      element("h2", {}, "Exclude this paper"),
      element("p", { className: "muted" }, "It leaves every count and export, and the flow diagram lists it under its reason. Its labels are kept."),
      element("label", {}, "Reason", input),
      earlier,
      element("div", { className: "buttons" }, element("button", { className: "primary" }, "Exclude"), button("Cancel", () => dialog.close())),
    ),
  );
  document.body.append(dialog);
  dialog.showModal();
  const offer = (reason) => button(reason, () => {
    input.value = reason;
    input.oninput();
    input.focus();
  });
  get(`/reviews/${paper.review_id}/exclusions`).then(({ reasons }) => earlier.append(...reasons.map(offer)), () => {});
}

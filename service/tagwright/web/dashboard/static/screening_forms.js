// The forms that change a screening's criteria and fill in the flow diagram.
import { Refusal, byId, post } from "./common.js";
import { busy } from "./files.js";

const lines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);
export const criteriaOf = (form) => ({ criteria: form.criteria.value, reasons: lines(form.reasons.value) });

export function onSubmit(id, work) {
  const form = byId(id);
  form?.addEventListener("submit", (event) => {
    event.preventDefault();
    busy(form.querySelector("button:not([type=button])"), () => work(form, `/reviews/${form.dataset.review}`));
  });
  return form;
}

const criteria = onSubmit("change-criteria", async (form, review) => {
  await post(`${review}/screening/criteria`, criteriaOf(form));
  form.querySelector("output").value = "Saved.";
});
criteria?.addEventListener("input", () => (criteria.querySelector("output").value = ""));

onSubmit("boxes", async (form, review) => {
  const source = (line) => {
    const found = /^(.*?)[\s:=]+(\d+|\d{1,3}(?:,\d{3})+)$/.exec(line);
    if (!found) throw new Refusal(`“${line}” should be a name and a number, as in “PubMed: 412”.`, 400);
    return [found[1], Number(found[2].replaceAll(",", ""))];
  };
  const numbers = [...form.querySelectorAll("input")].filter(({ value }) => value).map((box) => [box.name, box.valueAsNumber]);
  await post(`${review}/flow`, { ...Object.fromEntries(numbers), sources: Object.fromEntries(lines(form.sources.value).map(source)) });
  location.reload();
});

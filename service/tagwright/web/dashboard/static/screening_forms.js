// The forms that start a screening, change its criteria, and fill in the flow diagram.
import { Refusal, byId, element, post, showError } from "./common.js";
import { busy } from "./files.js";

const lines = (text) => text.split("\n").map((line) => line.trim()).filter(Boolean);
const criteriaOf = (form) => ({ criteria: form.criteria.value, reasons: lines(form.reasons.value) });

export function onSubmit(id, work) {
  const form = byId(id);
  form?.addEventListener("submit", (event) => {
    event.preventDefault();
    busy(form.querySelector("button"), () => work(form, `/reviews/${form.dataset.review}`));
  });
  return form;
}

const start = onSubmit("new-screening", async (form) => {
  const inZotero = form.source.value === "zotero";
  if (inZotero && !form.collection.value) throw new Refusal("Choose a collection.", 400);
  const collection = inZotero ? JSON.parse(form.collection.value) : null;
  const { id } = await post("/screenings", { ...criteriaOf(form), name: form.elements.title.value, collection });
  location.assign(`/reviews/${id}/${inZotero ? "screen" : "searches"}`);
});

start?.addEventListener("change", async ({ target }) => {
  if (target.name !== "source") return;
  byId("collections").hidden = byId("no-zotero").hidden = true;
  if (target.value !== "zotero") return;
  const { collections } = await post("/zotero/access").catch((error) => (showError(error.message), { collections: [] }));
  const option = ({ id, library, path }) => element("option", { value: JSON.stringify(id) }, id.group ? `${library}: ${path}` : path);
  start.collection.replaceChildren(...collections.map(option));
  byId(collections.length ? "collections" : "no-zotero").hidden = start.source.value !== "zotero";
});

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

// The page that starts a screening.
import { Refusal, byId, post } from "./common.js";
import { criteriaOf, onSubmit } from "./screening_forms.js";
import { collectionChooser } from "./start_zotero.js";

let chosen = null;
const look = collectionChooser((collection) => (chosen = collection));
const inZotero = () => start.source.value === "zotero";

const start = onSubmit("new-screening", async (form) => {
  if (inZotero() && !chosen) throw new Refusal("Choose a collection.", 400);
  const source = inZotero() && { collection: chosen, subcollections: byId("subcollections").checked };
  const { id } = await post("/screenings", { ...criteriaOf(form), name: form.elements.title.value, ...source });
  location.assign(`/reviews/${id}/${source ? "screen" : "searches"}`);
});

function showSource() {
  byId("zotero").hidden = !inZotero();
  look();
}

for (const choice of start.source) choice.addEventListener("change", showSource);
addEventListener("pageshow", showSource); // a browser restores the choice after Back
showSource();

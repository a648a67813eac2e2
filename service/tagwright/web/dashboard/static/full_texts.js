// Starting the coding review that the included records go on to.
import { codebookEditor } from "./codebook.js";
import { byId, post } from "./common.js";
import { onSubmit } from "./screening_forms.js";

const editor = codebookEditor(byId("codebook"), { storageKey: `after screening ${byId("new-coding").dataset.review}` });

onSubmit("new-coding", async (form, review) => {
  const wanted = { scheme: await editor.scheme(), name: form.elements.title.value, folder: form.folder?.value };
  const { id } = await post(`${review}/screening/coding`, { ...wanted, blind_share: form.blind.value / 100 });
  editor.forget();
  location.assign(`/reviews/${id}/full-texts`);
});

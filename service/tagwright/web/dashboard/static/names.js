// Confirming a synonym that was not offered.
import { byId, post, showError } from "./common.js";

const form = byId("synonym");
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    const { name, other, new: isNew } = Object.fromEntries(new FormData(form));
    await post(form.dataset.path, { field: form.dataset.field, name, other, in_use: isNew ? ["name"] : ["name", "other"] });
    location.reload();
  } catch (error) {
    showError(error.message);
  }
});

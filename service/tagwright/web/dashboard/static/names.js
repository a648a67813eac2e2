// Confirming a synonym that was not offered.
import { byId, post, showError } from "./common.js";

const form = byId("synonym");
form.addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    await post(form.dataset.path, { field: form.dataset.field, ...Object.fromEntries(new FormData(form)) });
    location.reload();
  } catch (error) {
    showError(error.message);
  }
});

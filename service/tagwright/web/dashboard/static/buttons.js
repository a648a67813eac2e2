// Buttons that post to the API and then reload the page.
import { DOUBLE_CLICK, Refusal, get, pause, post, showError } from "./common.js";

async function requireDisputed(paperId, name) {
  const { fields } = await get(`/papers/${paperId}`);
  if (fields.find((field) => field.name === name)?.disputed) return;
  throw new Refusal("This conflict has been resolved meanwhile, so nothing was recorded. Reload to see how.");
}

for (const button of document.querySelectorAll("[data-post]")) {
  button.addEventListener("click", async () => {
    const { post: path, body, ask, disputed } = button.dataset;
    if (ask && !confirm(ask)) return;
    button.disabled = true;
    try {
      if (disputed) await requireDisputed(disputed, JSON.parse(body).field);
      // Any sooner, and the second half of a double click could press the button that takes this one's place.
      await Promise.all([post(path, JSON.parse(body)), pause(DOUBLE_CLICK)]);
      location.reload();
    } catch (error) {
      showError(error.message);
      button.disabled = false;
    }
  });
}

// After Back, a browser puts what was chosen last into a filter, above the rows of the earlier one.
addEventListener("pageshow", (event) => event.persisted && document.querySelectorAll("form.filters:not([id])").forEach((form) => form.reset()));

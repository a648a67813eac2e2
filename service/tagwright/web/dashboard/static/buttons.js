// Buttons that post to the API and then reload the page.
import { DOUBLE_CLICK, byId, element, pause, post, showError } from "./common.js";

for (const button of document.querySelectorAll("[data-post]")) {
  button.addEventListener("click", async () => {
    const { post: path, body, ask } = button.dataset;
    if (ask && !confirm(ask)) return;
    button.disabled = true;
    try {
      // Any sooner, and the second half of a double click could press the button that takes this one's place.
      await Promise.all([post(path, JSON.parse(body)), pause(DOUBLE_CLICK)]);
      location.reload();
    } catch (error) {
      showError(error.message);
      if (error.status === 409) byId("error").append(" ", element("a", { href: "" }, "Reload"));
      button.disabled = false;
    }
  });
}

// After Back, a browser puts what was chosen last into a filter, above the rows of the earlier one.
addEventListener("pageshow", (event) => event.persisted && document.querySelectorAll("form.filters:not([id])").forEach((form) => form.reset()));

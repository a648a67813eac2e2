// Buttons that post to the API and then reload the page.
import { post, showError } from "./common.js";

for (const button of document.querySelectorAll("[data-post]")) {
  button.addEventListener("click", async () => {
    const { post: path, body, ask } = button.dataset;
    if (ask && !confirm(ask)) return;
    button.disabled = true;
    try {
      await post(path, JSON.parse(body));
      location.reload();
    } catch (error) {
      showError(error.message);
      button.disabled = false;
    }
  });
}

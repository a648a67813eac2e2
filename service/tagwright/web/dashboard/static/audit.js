// The forecast follows the choices at once.
import { byId } from "./common.js";

const form = byId("wish");
form?.addEventListener("change", () => {
  byId("forecast").textContent = "Working out what that would save…";
  form.action = `#${document.activeElement.name ?? ""}`;
  form.submit();
});
// The focus returns to the list that was changed, so that its arrow keys go on working.
form?.elements.namedItem(location.hash.slice(1))?.focus();

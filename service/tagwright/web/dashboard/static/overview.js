// Keeps the counts up to date. Lists are left alone, so that no button moves under the pointer.
import { byId, get, showError } from "./common.js";
import { busy, download } from "./files.js";

const EVERY = 4000;
const card = byId("progress");
let failed = false;

async function update() {
  try {
    if (document.hidden) return;
    const status = await get(`/reviews/${card.dataset.review}`);
    for (const count of card.querySelectorAll("[data-count]")) count.textContent = status[count.dataset.count];
    Object.assign(card.querySelector("progress") ?? {}, { max: status.papers || 1, value: status.checked });
    const listed = [status.held, status.troubles, status.problems].map((list) => list.length).join(" ");
    // With nothing listed, there is no button that a reload could move.
    if (listed !== card.dataset.listed && card.dataset.listed.startsWith("0 0 ")) return location.reload();
    // The first pass brings more than counts: labels from before, the time of the pass, and the model's name.
    if (byId("first-pass") && status.model && listed.startsWith("0 0 ")) return location.reload();
    byId("changed").hidden = listed === card.dataset.listed;
    if (failed) showError("");
    failed = false;
  } catch (error) {
    failed = true;
    showError(error.message);
  } finally {
    setTimeout(update, EVERY);
  }
}

setTimeout(update, EVERY);
byId("addon-file")?.addEventListener("click", ({ target }) => busy(target, () => download("/zotero/addon", {})));

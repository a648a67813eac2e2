// Follows a training that is under way, and shows its result.
import { byId, get, showError } from "./common.js";

const card = byId("training");

setInterval(async () => {
  try {
    if (document.hidden) return;
    const { last_training: training } = await get(card.dataset.path);
    if (training.finished_at !== null) return location.reload();
    const stage = [training.message, training.stage && `Stage: ${training.stage}.`].filter(Boolean).join(" ");
    if (stage && byId("stage").textContent !== stage) byId("stage").textContent = stage;
    Object.assign(card.querySelector("progress"), { max: training.total || 1, value: training.done });
    showError("");
  } catch (error) {
    showError(error.message);
  }
}, 4000);

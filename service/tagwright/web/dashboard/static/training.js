// The Models page: follows a training, asks before the connected model teaches, and says when the model is away.
import { byId, element, get, post, showError } from "./common.js";
import { busy } from "./files.js";

const card = byId("training");
const { path } = card.dataset;
const withCode = (text) => text.split("`").map((part, at) => (at % 2 ? element("code", {}, part) : part));

async function follow() {
  try {
    if (!document.hidden) {
      const { last_training: training, account } = await get(path);
      if (training.finished_at !== null) return location.reload();
      if (byId("stage").textContent !== account.replaceAll("`", "")) byId("stage").replaceChildren(...withCode(account));
      Object.assign(card.querySelector("progress"), { max: training.total || 1, value: training.done });
      showError("");
    }
  } catch (error) {
    showError(error.message);
  }
  setTimeout(follow, 2000);
}

async function showOutage() {
  const { problem } = await get(`${path}/outage`);
  if (!problem) return;
  byId("llm-verb").textContent = "is away, and would answer";
  byId("outage").replaceChildren(...withCode(`${problem} The quick engine answers meanwhile.`));
  byId("outage").hidden = false;
}

async function showOffer() {
  const { recipient, statement } = await get("/teacher/offer");
  byId("offer-text").replaceChildren(...statement.map((sentence) => element("p", {}, sentence)));
  byId("offer-allow").onclick = ({ target }) => busy(target, () => post("/teacher", { recipient }).then(() => location.reload()));
  byId("offer").hidden = false;
}

byId("offer-show")?.addEventListener("click", ({ currentTarget }) => busy(currentTarget, showOffer));
byId("offer-close")?.addEventListener("click", () => {
  byId("offer").hidden = true;
  byId("offer-show").focus();
});
if (card.querySelector("progress")) setTimeout(follow, 2000);
if (byId("outage")) showOutage().catch((error) => showError(error.message));

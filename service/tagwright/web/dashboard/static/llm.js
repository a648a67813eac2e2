// Connecting a language model: look the server up, say where text goes, try one paper, and only then use it.
import { byId, element, post, showError } from "./common.js";

const form = byId("llm-form");
const { provider, url, key, model, spending_cap: cap } = form.elements;
const [next, statement, trial, accept] = ["next", "statement", "trial", "accept"].map((id) => byId(`llm-${id}`));
const number = (input) => (input.value === "" ? null : Number(input.value));
const show = (input, shown) => (input.closest("label").hidden = !shown);
// Counts the edits, so that an answer about other values than those in the form is dropped.
let edits = 0;

function wanted() {
  const numbers = ["context_size", "input_price", "output_price"].map((name) => [name, number(form.elements[name])]);
  return { provider: provider.value, url: url.value, key: key.value, model: model.value, ...Object.fromEntries(numbers) };
}

// After an edit nothing is sent until the page has said again where it would go.
function startOver() {
  edits += 1;
  statement.hidden = accept.hidden = true;
  trial.replaceChildren();
  Object.assign(next, { hidden: !provider.value, textContent: "Continue", disabled: false });
}

async function working(button, work) {
  const began = edits;
  button.disabled = true;
  showError("");
  try {
    await work(() => began === edits);
  } catch (error) {
    if (began !== edits) return;
    trial.replaceChildren(element("p", { className: "notice bad" }, error.message));
  }
  if (began === edits) button.disabled = false;
}

async function lookUp(current) {
  const found = await post("/llm/look-up", wanted());
  if (!current()) return;
  const cost = (each) => (each.cost_per_paper ? `about $${each.cost_per_paper.toPrecision(1)} a paper` : "");
  byId("llm-models").replaceChildren(...found.models.map((each) => element("option", { value: each.name }, cost(each))));
  show(model, true);
  byId("llm-more").hidden = provider.value === "host";
  trial.replaceChildren();
  if (!model.value && found.models.length === 1) {
    model.value = found.models[0].name;
    return lookUp(current);
  }
  if (!model.value) return model.focus();
  Object.assign(statement, { hidden: false, textContent: found.statement });
  next.textContent = found.leaves_machine ? "Send one paper as a trial" : "Try it on one paper";
}

async function tryIt(current) {
  accept.hidden = true;
  trial.replaceChildren(element("p", { className: "muted" }, "Coding one paper. On a laptop that can take a few minutes."));
  const found = await post(`/reviews/${byId("llm").dataset.review}/llm/trial`, wanted());
  if (!current()) return;
  const line = (each) => `${each.field}: ${each.label} (${Math.min(99, Math.round(100 * each.confidence))}%)`;
  const [first, ...rest] = found.summary;
  trial.replaceChildren(
    element("p", {}, first),
    element("ul", {}, found.labels.map((each) => element("li", {}, line(each), each.quote && ` “${each.quote}”`))),
    ...rest.map((text) => element("p", {}, text)),
    ...found.warnings.map((text) => element("p", { className: "notice" }, text)),
  );
  cap.value = found.suggested_cap ?? "";
  show(cap, found.suggested_cap !== null);
  next.hidden = true;
  accept.hidden = false;
  byId("llm-connect").focus();
}

provider.addEventListener("change", () => {
  const offer = provider.selectedOptions[0].dataset;
  for (const input of form.querySelectorAll("input")) input.value = "";
  Object.assign(url, { value: offer.url ?? "", placeholder: offer.example ?? "" });
  byId("llm-key-name").textContent = offer.key ?? "";
  byId("llm-hint").textContent = offer.keyPage ? `Get a key from ${offer.keyPage}. Leave it empty to keep a stored one.` : "";
  byId("llm-more").hidden = true;
  show(url, provider.value);
  show(key, offer.key);
  show(model, false);
});
form.addEventListener("input", (event) => event.target === cap || startOver());
form.addEventListener("submit", (event) => {
  event.preventDefault();
  if (!accept.hidden) byId("llm-connect").click();
  else if (!next.disabled) working(next, statement.hidden ? lookUp : tryIt);
});
// The second click of a double click would otherwise send a paper before the statement could be read.
next.addEventListener("click", (event) => event.detail > 1 && event.preventDefault());

byId("llm-connect").addEventListener("click", ({ target }) => {
  if (!form.reportValidity()) return;
  working(target, async () => {
    await post("/llm/connect", { ...wanted(), spending_cap: number(cap) });
    location.reload();
  });
});

byId("llm-change")?.addEventListener("click", ({ target }) => {
  form.hidden = !form.hidden;
  target.setAttribute("aria-expanded", String(!form.hidden));
});

byId("llm-cap")?.addEventListener("submit", async (event) => {
  event.preventDefault();
  try {
    await post("/llm/cap", { spending_cap: number(event.target.elements.spending_cap) });
    location.reload();
  } catch (error) {
    showError(error.message);
  }
});

// Choosing a label from a tree.
import { button, element } from "./common.js";

// The labels that hold every word, each under the branches that lead to it.
function matching(branches, definitions, query) {
  const words = query.toLowerCase().split(/\s+/);
  const holds = (text) => words.every((word) => text.toLowerCase().includes(word));
  const labels = branches.filter((branch) => !branch.heading);
  const named = labels.filter(({ name, node }) => holds(`${node} ${name}`));
  const hits = named.length ? named : labels.filter(({ name }) => holds(definitions.get(name) ?? ""));
  const shown = new Set();
  const path = [];
  for (const branch of branches) {
    path.splice(branch.depth, Infinity, branch);
    if (hits.includes(branch)) path.forEach((each) => shown.add(each));
  }
  const best = hits.find(({ name }) => name.toLowerCase().startsWith(query.trim().toLowerCase())) ?? hits[0];
  return { shown: [...shown], best };
}

// `labels` give the definitions. `choose` gets a branch; if `canClear`, it may get nothing instead.
export function chooseFromTree({ title, branches, labels, chosen, canClear }, choose) {
  const definitions = new Map(labels.map(({ name, definition }) => [name, definition]));
  const input = element("input", { role: "combobox", ariaExpanded: "true", ariaLabel: `Search ${title}`, placeholder: "Search" });
  const list = element("div", { id: "branches", role: "listbox", ariaLabel: title, tabIndex: -1 });
  const about = element("p", { className: "muted" });
  input.setAttribute("aria-controls", list.id);
  let options = new Map();
  let current;

  const finish = (branch) => {
    dialog.close();
    choose(branch);
  };
  const moveTo = (branch, block = "nearest") => {
    current = branch;
    options.forEach((option, each) => (option.ariaSelected = String(each === branch)));
    input.setAttribute("aria-activedescendant", options.get(branch)?.id ?? "");
    options.get(branch)?.scrollIntoView({ block });
    about.textContent = branch ? definitions.get(branch.name) : "Nothing matches.";
  };
  const line = (branch, index) => {
    const tick = chosen.includes(branch.name) && "✓ ";
    const made = element("div", { id: `branch-${index}` }, element("bdi", {}, tick, branch.name), element("small", {}, branch.node));
    made.style.setProperty("--depth", branch.depth);
    if (branch.heading) return Object.assign(made, { role: "presentation" });
    options.set(branch, made);
    return Object.assign(made, { role: "option", onclick: () => finish(branch) });
  };
  const draw = () => {
    const { shown, best } = matching(branches, definitions, input.value);
    options = new Map();
    list.replaceChildren(...shown.map(line));
    moveTo((!input.value && [...options.keys()].find(({ name }) => chosen.includes(name))) || best, "center");
  };
  input.oninput = draw;
  input.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1, Enter: 0 }[event.key];
    if (step === undefined || event.isComposing || !current) return;
    event.preventDefault();
    const all = [...options.keys()];
    if (step) moveTo(all[all.indexOf(current) + step] ?? current);
    else finish(current);
  };

  const controls = [canClear && button("Clear", () => finish()), button("Cancel", () => dialog.close())];
  const dialog = element(
    "dialog",
    { className: "tree", ariaLabel: title, onclose: () => dialog.remove() },
    element("h2", {}, title),
    input,
    list,
    about,
    element("div", { className: "buttons" }, controls),
  );
  document.body.append(dialog);
  dialog.showModal();
  draw();
}

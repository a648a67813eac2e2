// Choosing a folder of the service's machine, by clicking through them or pasting a path.
import { button, counted, element, post } from "./common.js";
import { fill, muted } from "./forms.js";

// `onchange` gets the chosen path, or null when the person looks elsewhere again.
export function folderChooser(container, onchange) {
  const path = element("input", { ariaLabel: "Path of the folder", placeholder: "Paste a path, or click through the folders", spellcheck: false });
  const [places, list, count] = [element("div", { className: "buttons places" }), element("div", { className: "choices" }), element("span", { className: "muted" })];
  const problem = element("p", { className: "refusal", role: "alert" });
  let [parent, asked] = [null, 0];
  const up = button("Up", () => open(parent));
  const use = button("Use this folder", () => choose(), { className: "primary" });
  const form = element("form", { className: "folder-path" }, up, path);
  const browser = element("div", {}, places, form, problem, list, element("p", { className: "buttons" }, use, count));
  const chosen = element("p", { className: "spread", hidden: true });

  async function open(wanted) {
    const mine = ++asked;
    try {
      const found = await post("/folders", { folder: wanted });
      if (mine !== asked) return false;
      const entry = (place) => button(place.name, () => open(place.path), { dir: "auto" });
      const hadFocus = list.contains(document.activeElement);
      [path.value, parent, problem.textContent] = [found.path, found.parent, ""];
      up.disabled = parent === null;
      fill(places, found.places.map(entry));
      fill(list, found.folders.map(entry), found.more && muted(`And ${found.more} more; type the path to reach one.`), !found.folders.length && muted("No folders inside."));
      count.textContent = `${counted(found.pdfs, "PDF")} here${found.folders.length ? "; those in the folders inside count too" : ""}.`;
      if (hadFocus) (list.querySelector("button") ?? use).focus();
      return true;
    } catch (error) {
      if (mine === asked) problem.textContent = error.message;
      return false;
    }
  }

  function show(isChosen) {
    [browser.hidden, chosen.hidden] = [isChosen, !isChosen];
    (isChosen ? chosen.querySelector("button") : path).focus();
    onchange(isChosen ? path.value : null);
  }

  async function choose() {
    if (!(await open(path.value))) return;
    fill(chosen, element("b", {}, element("bdi", {}, path.value)), button("Choose another", () => show(false)));
    show(true);
  }

  path.addEventListener("input", () => (asked += 1)); // a late listing must not replace what is being typed
  form.addEventListener("submit", (event) => (event.preventDefault(), open(path.value)));
  fill(container, browser, chosen);
  open("");
}

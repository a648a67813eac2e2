// The start pages' view of Zotero. It keeps looking, so that collections appear as soon as the add-on is paired.
import { byId, element, pause, post } from "./common.js";
import { busy, download } from "./files.js";
import { fill, muted } from "./forms.js";

const EVERY = 2000;
const MANY = 8;

// `onchange` gets the chosen collection's {group, key}, or null. Returns a function that looks at once.
export function collectionChooser(onchange) {
  const [list, filter] = [byId("collection-list"), byId("collection-filter")];
  let [shown, chosen] = [null, null];

  function option({ id, library, path }, withLibrary) {
    const value = JSON.stringify(id);
    const choose = () => ((chosen = value), onchange(id));
    const input = element("input", { type: "radio", name: "collection", checked: value === chosen, onchange: choose });
    return element("label", { className: "tick" }, input, element("bdi", {}, withLibrary ? `${library}: ${path}` : path));
  }

  function narrow() {
    for (const label of list.querySelectorAll("label")) label.hidden = !label.textContent.toLowerCase().includes(filter.value.toLowerCase());
  }

  function draw(access) {
    if (JSON.stringify(access) === JSON.stringify(shown)) return;
    const { ready, addon, collections, problem } = access;
    const withLibrary = new Set(collections.map((each) => each.library)).size > 1;
    byId("zotero-state").textContent = ready ? `Connected to Zotero${addon ? " and the add-on" : ""}. Choose the collection.` : "Waiting for Zotero: it must be open, and have the add-on.";
    byId("zotero-problem").textContent = problem;
    byId("without-addon").hidden = ready || !access.can_ask;
    byId("addon").hidden = addon;
    if (ready !== shown?.ready) byId("addon").open = !ready;
    byId("collections").hidden = !ready;
    filter.hidden = collections.length <= MANY;
    fill(list, collections.map((each) => option(each, withLibrary)), !collections.length && muted("Zotero has no collection yet. Make one, and it appears here."));
    narrow();
    if (chosen && !list.querySelector(":checked")) onchange((chosen = null));
    shown = access;
  }

  async function look() {
    if (byId("zotero").hidden) return;
    try {
      draw(await post("/zotero/access"));
    } catch (error) {
      [byId("zotero-state").textContent, shown] = [error.message, null];
    }
  }

  // Once there are collections, it is enough to look when the person comes back from Zotero.
  async function keepLooking() {
    for (; ; await pause(EVERY)) if (!shown?.collections.length) await look();
  }

  addEventListener("focus", look);
  filter.addEventListener("input", narrow);
  byId("addon-file").addEventListener("click", ({ target }) => busy(target, () => download("/zotero/addon", {})));
  byId("ask-key").addEventListener("click", ({ target }) => busy(target, async () => draw(await post("/zotero/key"))));
  keepLooking();
  return look;
}

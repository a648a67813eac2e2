// The start page. Start is offered only under a preview of exactly what it would begin.
import { codebookEditor } from "./codebook.js";
import { button, byId, counted, pause, post } from "./common.js";
import { busy } from "./files.js";
import { folderChooser } from "./folders.js";
import { bullets, fill, muted } from "./forms.js";
import { collectionChooser } from "./start_zotero.js";

const SETTLED = 300; // milliseconds without an edit, after which the preview is made
const [name, blind, share, start] = ["name", "blind", "blind-share", "start"].map(byId);
const chosen = { collection: null, folder: null };
let [edits, hasCodebook, previewed] = [0, false, null];

const isFolder = () => document.querySelector("[name=source]:checked").value === "folder";
const report = (message) => (byId("refusal").textContent = message);

function source() {
  if (isFolder()) return chosen.folder && { folder: chosen.folder };
  return chosen.collection && { collection: chosen.collection, subcollections: byId("subcollections").checked };
}

function sentences(found, { folder, scheme, blind_share: blindShare }) {
  const without = found.papers - found.with_file;
  return [
    found.papers ? `${counted(found.papers, "paper")} will be coded under ${counted(scheme.fields.length, "field")}, and then each one that you add.` : `There is no paper in this ${folder ? "folder" : "collection"} yet. Each one that you add will be coded.`,
    without && `${without} without a file will be coded from title and abstract until one arrives.`,
    folder ? "Nothing is written to the folder." : `Each paper gets one note, and tags such as “${found.example_tags.join("” and “")}”. All of that can be undone, and your own tags and notes are left alone.`,
    blindShare && `About ${counted(Math.round(blindShare * found.papers), "paper")} will get no suggestions until you have coded them, and so will the same share of later ones.`,
    found.with_labels && `${found.with_labels} already carry this codebook's tags. The Overview will offer to count those as yours.`,
    found.kept_by_another && `Another Tagwright keeps ${found.kept_by_another} of them, so this one will stand by. If that one has gone, the Overview lets you take over.`,
    found.unsafe && `${found.unsafe} get a note but no tags, because without the add-on Zotero would rewrite their Extra field.`,
  ].filter(Boolean);
}

const show = (content) => fill(byId("preview"), content);
const ask = (words) => show(muted(words));

async function update() {
  const mine = ++edits;
  [previewed, start.disabled] = [null, true];
  [byId("zotero").hidden, byId("folder").hidden, byId("blind-size").hidden] = [isFolder(), !isFolder(), !blind.checked];
  report("");
  if (!source()) return ask(isFolder() ? "Choose a folder." : "Choose a collection, or a folder of PDFs.");
  if (!hasCodebook) return ask("Choose a codebook.");
  if (blind.checked && !share.validity.valid) return ask("Give the blind sample a share from 0.1 to 100 per cent.");
  ask("Looking at the papers…");
  await pause(SETTLED);
  if (mine !== edits) return;
  try {
    const wanted = { ...source(), scheme: await editor.scheme(), name: name.value, blind_share: blind.checked ? share.valueAsNumber / 100 : 0 };
    const { preview } = await post("/reviews/preview", wanted);
    if (mine !== edits) return;
    name.placeholder = preview.name;
    show(bullets(sentences(preview, wanted)));
    [previewed, start.disabled] = [wanted, false];
  } catch (error) {
    if (mine !== edits) return;
    show(button("Try again", update));
    report(error.message);
  }
}

const editor = codebookEditor(byId("codebook"), { storageKey: "new review", onchange: (has) => ((hasCodebook = has), update()) });
collectionChooser((collection) => ((chosen.collection = collection), update()));
folderChooser(byId("folder"), (folder) => ((chosen.folder = folder), update()));
for (const control of [name, blind, share, byId("subcollections"), ...document.getElementsByName("source")]) control.addEventListener("input", update);

start.addEventListener("click", async () => {
  const started = await busy(start, () => post("/reviews", previewed), report);
  start.disabled = Boolean(started) || !previewed;
  if (!started) return;
  editor.forget();
  location.assign(`/reviews/${started.id}/${byId("connect-model")?.checked ? "models" : ""}`);
});

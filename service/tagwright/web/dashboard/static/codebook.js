// The codebook's editor, for a review's codebook or for one that has no review yet.
// The draft is in the browser's storage until it is applied or discarded, and all tabs show the same one.
import { carryOver, draftOf, isEdited, newField, schemeOf } from "./codebook_draft.js";
import { fieldList } from "./codebook_fields.js";
import { Refusal, button, element, get, post } from "./common.js";
import { busy, download, filePicker } from "./files.js";
import { bullets, dropDown, fill, labelled, muted, textBox, tickBox } from "./forms.js";

const SHEETS = ".xlsx,.xls,.ods,.csv,.tsv";

// `present` is the review's {scheme, version}, if there is a review.
export function codebookEditor(container, { storageKey, present = null, reviewId = null, onchange = () => {} }) {
  const key = JSON.stringify(["codebook", storageKey]);
  const [notices, fields, sources] = [element("div", { role: "status" }), element("div"), element("div")];
  let [draft, base, refreshers] = [null, present, []];

  const isChanged = () => (base ? isEdited(draft, base.scheme) : draft !== null);
  const notify = (words, warnings = [], undo = null) =>
    fill(notices, words && element("div", { className: "notice" }, element("div", {}, words, warnings.length && bullets(warnings)),
      undo && button("Undo", () => (undo(), notify(), form.redraw())), button("Close", () => notify())));

  function save() {
    if (isChanged()) localStorage.setItem(key, JSON.stringify({ draft, base }));
    else localStorage.removeItem(key);
    onchange(isChanged());
  }

  function load() {
    form.bin.clear();
    ({ draft, base } = JSON.parse(localStorage.getItem(key)) ?? { draft: present && draftOf(present.scheme, present.scheme), base: present });
  }

  // Takes up the review's scheme as it is now, and keeps the edits.
  function follow(now) {
    present = now;
    if (base.version === now.version) return false;
    const carried = carryOver(draft, base.scheme, now.scheme);
    const both = carried.both.length ? ` Both changed “${carried.both.join("”, “")}”; there the form has your version, which would replace the other.` : "";
    if (isChanged()) notify(`The codebook was changed from elsewhere meanwhile. The form now has that change and your edits.${both}`);
    [draft, base] = [carried.draft, now];
    form.bin.clear();
    return true;
  }

  const form = {
    opened: new Set(),
    onRename: (refresh) => refreshers.push(refresh),
    redraw(place) {
      draw();
      save();
      [...fields.querySelectorAll("[data-place]")].find((each) => each.dataset.place === JSON.stringify(place))?.focus();
    },
    // What is removed may hold typed work, so it can be brought back.
    bin: new Map(),
    removed(thing, things, at) {
      form.bin.set(thing.ref, thing);
      if (!thing.was.length && (thing.name || thing.definition || thing.question)) notify(`“${thing.name}” is removed.`, [], () => things.splice(at, 0, thing));
      form.redraw();
    },
    // A condition that names a label goes on with the label that takes its papers.
    continued(ref, heir) {
      for (const { applies_when: condition } of draft.fields) if (condition?.labels.includes(ref)) condition.labels.push(heir);
    },
  };

  function draw() {
    refreshers = [];
    if (!draft) return fill(fields);
    fill(fields, fieldList(draft.fields, base?.scheme.fields, form), element("details", { className: "card", open: form.opened.has("settings"), ontoggle: (event) => form.opened[event.target.open ? "add" : "delete"]("settings") },
      element("summary", {}, "Description and settings"),
      labelled("What the review is about", textBox(draft, "description", { rows: 2 }, "textarea")),
      tickBox("Models also read appendices, limitations and ethics statements", draft.appendices, (on) => (draft.appendices = on))));
  }

  function replaceWith(next, words, warnings = []) {
    const earlier = draft;
    draft = next;
    form.bin.clear();
    notify(words, warnings, earlier && (() => (draft = earlier)));
    form.redraw();
    sources.querySelector("details").open = false;
    notices.scrollIntoView({ block: "nearest" });
  }

  // `kept` has the settings for which a file has no room.
  async function read(source, words, kept = {}) {
    const { scheme, warnings } = await post("/codebooks/read", { ...source, review_id: reviewId });
    replaceWith(draftOf({ ...scheme, ...kept, name: base?.scheme.name ?? scheme.name }, base?.scheme), words, warnings);
  }

  function blank() {
    const field = newField();
    form.opened.add(field.ref);
    replaceWith({ name: "codebook", description: "", appendices: false, fields: [field] }, "Name the first field, and say what it asks.");
  }

  function ways(shipped) {
    let last = null; // the latest file or shipped scheme, which a taxonomy goes with
    const open = (source, words, kept) => read((last = source), words, kept);
    const settings = (name) => (draft && /\.[ct]sv$/i.test(name) ? { description: draft.description, appendices: draft.appendices } : {});
    const choice = (text, about, act) => {
      const control = button(text, () => busy(control, act));
      return element("p", { className: "way" }, control, element("span", { className: "muted" }, about));
    };
    const withTaxonomy = ({ id, name }) => {
      if (!last) throw new Refusal("First choose the codebook that takes this taxonomy.");
      return read({ ...last, taxonomy: id }, `The form now has that codebook, with the taxonomy in ${name}.`);
    };
    return element("details", { className: "card", open: !draft }, element("summary", {}, base ? "Upload a codebook" : "Where to begin"),
      !base && shipped.map(({ name, description }) => choice(name, description, () => open({ shipped: name }, `The form has the codebook “${name}”. Change it as you like.`))),
      !base && choice("Write my own", "An empty form.", blank),
      base && muted("It takes the place of what the form holds. Nothing changes until you have seen the preview."),
      filePicker({ label: "Choose a codebook", accept: `${SHEETS},.toml,.yaml,.yml,.json`, formats: "Excel, CSV, TOML or YAML", largestMb: 5,
        onupload: ({ id, name }) => open({ upload: id }, `The form now has the codebook in ${name}.`, settings(name)) }),
      !base && filePicker({ label: "Draft one from coded papers", accept: SHEETS, formats: "A sheet with a row for each paper",
        onupload: ({ id, name }) => read({ upload: id, draft: true }, `Drafted from ${name}. Remove what you do not need, and add definitions.`) }),
      element("details", { className: "entry" }, element("summary", {}, "A taxonomy for the codebook that you chose"),
        filePicker({ label: "Choose a taxonomy", accept: ".txt,.json", formats: "Indented ID:Name lines or JSON", largestMb: 5, onupload: withTaxonomy })));
  }

  function downloads() {
    let format = "xlsx";
    const control = button("Download", () => busy(control, async () => {
      const scheme = draft ? schemeOf(draft) : (await post("/codebooks/read")).scheme;
      await download("/codebooks/file", { scheme, format });
    }));
    const formats = dropDown([["xlsx", "Excel"], ["csv", "CSV"], ["toml", "TOML"]], format, (chosen) => (format = chosen), { ariaLabel: "Format of the codebook" });
    const about = base ? "Changes made here never reach the file that the review began with. Download a new copy to keep or share." : "The form's codebook, or an example to fill in while the form is empty.";
    return element("p", { className: "buttons" }, element("span", { className: "buttons" }, formats, control), element("small", { className: "muted" }, about));
  }

  fields.addEventListener("input", (event) => {
    if (event.target.dataset.place?.endsWith('"name"]')) refreshers.forEach((refresh) => refresh());
    save();
  });
  addEventListener("storage", async (event) => {
    if (event.key !== key) return;
    if (reviewId && !event.newValue) present = await get(`/reviews/${reviewId}/codebook`);
    load();
    notify();
    draw();
    onchange(isChanged());
  });

  load();
  if (present) follow(present);
  container.classList.add("codebook");
  fill(container, base ? [notices, fields, sources] : [sources, notices, fields], downloads());
  if (base) fill(sources, ways([]));
  else get("/codebooks").then(({ schemes }) => fill(sources, ways(schemes)));
  draw();
  queueMicrotask(save);

  return {
    // The draft as a scheme's data, unchecked, and the version that it is based on.
    proposal: () => ({ scheme: schemeOf(draft), based_on: base.version }),
    async scheme() {
      if (!draft) throw new Refusal("Choose a codebook to begin with, or write your own.");
      return (await post("/codebooks/read", { scheme: schemeOf(draft) })).scheme;
    },
    async catchUp() {
      const hasMoved = follow(await get(`/reviews/${reviewId}/codebook`));
      if (hasMoved) form.redraw();
      return hasMoved;
    },
    forget() {
      localStorage.removeItem(key);
      load();
      notify();
      form.redraw();
    },
  };
}

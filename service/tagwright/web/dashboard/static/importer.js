// An import: choose files, settle what is unclear, confirm the preview.
// The choices are a mapping, as in a mapping file, and stay in the browser's storage until they are recorded or dropped.
import "./clicks.js";
import { button, counted, element, get, post } from "./common.js";
import { busy, filePicker } from "./files.js";
import { dropDown, fill, labelled, muted, sayAfterReload, textBox, tickBox } from "./forms.js";
import { columnSections } from "./import_columns.js";
import { findingSections, summary } from "./import_findings.js";

const ENCODINGS = [["", "Unicode or Western"], ["cp1250", "Central European"], ["cp1251", "Cyrillic"], ["cp1253", "Greek"], ["cp1254", "Turkish"], ["cp1255", "Hebrew"],
  ["cp1256", "Arabic"], ["cp1257", "Baltic"], ["gb18030", "Chinese, simplified"], ["big5", "Chinese, traditional"], ["cp932", "Japanese"], ["cp949", "Korean"], ["mac_roman", "Western, older Mac"]];

export async function importer(container, label, { listsValues = true } = {}) {
  const { review, name, hasTags } = container.dataset;
  const key = JSON.stringify(["import", review, name, location.pathname]);
  const path = `/reviews/${review}/imports`;
  const { scheme } = await get(`/reviews/${review}/codebook`);
  const blank = () => ({ files: [], tags: false, mapping: null, encoding: "", coder: "" });
  let choices = JSON.parse(localStorage.getItem(key)) ?? blank();
  let [shown, asked] = [null, null]; // the preview, and the request that it answers
  let [turns, isWaiting] = [0, false];
  const [sources, findings, bar] = [element("div"), element("div"), element("div", { className: "action-bar", hidden: true })];
  const problem = element("p", { className: "refusal", role: "alert" });
  const report = (message) => (problem.textContent = message);
  const isBegun = () => choices.tags || choices.files.length > 0;
  const request = () => ({ uploads: choices.files.map((file) => file.id), tags: choices.tags, mapping: choices.mapping, encoding: choices.encoding || null, coder: choices.coder });
  const save = () => (isBegun() ? localStorage.setItem(key, JSON.stringify(choices)) : localStorage.removeItem(key));

  const page = {
    scheme,
    listsValues,
    opened: new Map(),
    // The mapping, to be changed. The preview is then out of date, and nothing can be recorded until it is renewed.
    edit(change) {
      change((choices.mapping ??= structuredClone(shown.mapping)));
      changed();
    },
    mapping: () => choices.mapping ?? shown.mapping,
    renew: () => preview(),
  };

  function changed() {
    save();
    drawBar();
  }

  async function preview(more = {}) {
    save();
    const [sent, turn] = [structuredClone(request()), ++turns];
    report("");
    drawSources();
    findings.inert = isWaiting = true;
    drawBar();
    try {
      const answer = isBegun() ? await post(`${path}/preview`, { ...sent, ...more }) : null;
      const { papers } = answer ? await get(`/reviews/${review}/papers?limit=10000`) : {};
      if (turn !== turns) return; // a later one is under way
      if (more.mapping_upload) sent.mapping = choices.mapping = answer.mapping;
      [shown, asked] = [answer, JSON.stringify(sent)];
      drawSources();
      fill(findings, shown ? [summary(shown), ...columnSections(shown, page), ...findingSections(shown, papers, page), options()] : []);
    } catch (error) {
      if (turn !== turns) return;
      asked = null;
      report(error.message);
    }
    findings.inert = isWaiting = false;
    changed();
  }

  async function record() {
    try {
      const { report: done } = await post(path, { ...JSON.parse(asked), seen: shown.seen });
      localStorage.removeItem(key);
      sayAfterReload([`Recorded ${counted(done.recorded, "value")}.`, done.unchanged && `${done.unchanged} more were there already.`, hasTags !== undefined && "The tags follow in Zotero."]);
      await new Promise(() => {}); // so that the button stays disabled while the page loads
    } catch (error) {
      if (error.status === 409) await preview();
      throw error;
    }
  }

  function begin(changes) {
    Object.assign(choices, changes);
    shown = null;
    fill(findings);
    return preview();
  }

  function drawBar() {
    const isCurrent = !isWaiting && shown && asked === JSON.stringify(request());
    const count = isCurrent && shown.report?.recorded;
    const go = count
      ? button(`Record ${counted(count, "value")}`, () => busy(go, record, report), { className: "primary" })
      : button("Update the preview", () => preview(), { className: isCurrent ? "" : "primary", disabled: isWaiting });
    const state = isWaiting ? "Reading…" : (count ? "Nothing is recorded until you confirm." : isCurrent ? "There is nothing to record as it stands." : "The preview does not show your latest choices yet.");
    const isStuck = !isWaiting && asked === null;
    bar.hidden = !isBegun();
    fill(bar, element("span", { className: "muted", role: "status" }, isStuck ? "There is no preview." : state),
      element("span", { className: "buttons" },
        isStuck && button("Start again without the choices", () => begin({ mapping: {} })),
        button("Cancel", () => (!choices.mapping || confirm("Drop this import and your choices for it?")) && begin(blank())), go),
      problem);
  }

  const picker = filePicker({ label, accept: ".xlsx,.xls,.ods,.csv,.tsv,.txt,.jsonl", formats: "Excel, ODS, CSV or TSV", multiple: true,
    // A file of the same name is a mended version, and takes its place.
    onupload: (file) => begin({ tags: false, files: [...choices.files.filter((each) => each.name !== file.name), file] }) });

  function drawSources() {
    const chosen = choices.files.map((file) => element("span", { className: "buttons" }, element("b", { dir: "auto" }, file.name),
      button("Remove", () => begin({ files: choices.files.filter((each) => each !== file) }), { ariaLabel: `Remove ${file.name}` })));
    const chooseSheet = (sheet) => {
      const isInView = !sheet || shown.outlines.some((each) => each.name === sheet);
      begin({ mapping: { ...page.mapping(), sheet, ...(isInView ? {} : { columns: {}, fields: {} }) } });
    };
    const coder = textBox(choices, "coder", { maxLength: 200, placeholder: "nobody named" });
    coder.addEventListener("input", changed);
    fill(sources,
      !choices.tags && picker,
      !isBegun() && hasTags !== undefined && element("p", { className: "buttons" }, button("Use the papers' Zotero tags", () => begin({ tags: true })), element("span", { className: "muted" }, "if you coded with tags of your own.")),
      choices.tags && element("p", {}, element("b", {}, "The papers' Zotero tags.")),
      chosen.length && element("p", { className: "buttons" }, chosen),
      isBegun() && element("div", { className: "form-row" },
        labelled("Coder, where none is named", coder),
        shown?.sheet_names.length > 1 && labelled("Sheet", dropDown([["", "All that hold coding"], ...shown.sheet_names.map((each) => [each, each])], page.mapping().sheet, chooseSheet)),
        choices.files.some((file) => /\.(csv|tsv|txt|jsonl)$/i.test(file.name)) && labelled("Encoding", dropDown(ENCODINGS, choices.encoding, (encoding) => begin({ encoding })))));
  }

  function options() {
    const setting = (text, name) => tickBox(text, page.mapping()[name], (on) => page.edit((mapping) => (mapping[name] = on)));
    const ignored = element("textarea", { rows: 1, value: (page.mapping().ignore ?? []).join("\n") });
    ignored.addEventListener("input", () => page.edit((mapping) => (mapping.ignore = ignored.value.split("\n").filter((line) => line.trim()))));
    return !choices.tags && element("details", { className: "card", open: page.opened.get("options"), ontoggle: ({ target }) => page.opened.set("options", target.open) },
      element("summary", {}, element("h2", {}, "How cells are read")),
      setting("Drop list numbers, such as “3b.”, before labels", "numbering"),
      setting("Commas also separate open labels", "commas"),
      labelled("Phrases to drop from cells, one to a line", ignored),
      filePicker({ label: "Use a mapping file", accept: ".toml", formats: "TOML", largestMb: 5, onupload: ({ id }) => preview({ mapping_upload: id }) }),
      muted("Your choices are remembered for later files with the same columns."));
  }

  fill(container, sources, findings, bar);
  if (isBegun()) container.closest("details")?.setAttribute("open", "");
  await preview();
}

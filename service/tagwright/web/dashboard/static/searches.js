// Importing files of search results.
import { byId, counted, element, get, post } from "./common.js";
import { filePicker } from "./files.js";

const path = `/reviews/${byId("import").dataset.review}/screening`;
const form = byId("import").querySelector("form");
const duplicates = element("p");

async function bringIn({ id, name }) {
  const choice = form.decisions.value;
  const decided = ["include", "exclude"].includes(choice) ? choice : null;
  if (decided && !confirm(`Record every record of ${name} as ${decided}d by a person?`)) return;
  const found = await post(`${path}/searches`, { upload: id, source: form.source.value, decisions: choice === "rayyan", decided });
  const warnings = found.warnings.map((warning) => element("p", { className: "notice" }, warning));
  byId("results").append(element("p", { className: "notice good" }, found.summary.join(" ")), ...warnings, duplicates);
  byId("go-on").hidden = false;
  // Not awaited, since the next file need not wait for the search.
  get(`${path}/duplicates?limit=0`).then(({ likely }) => {
    if (likely) duplicates.replaceChildren(element("a", { href: "duplicates" }, `Settle ${counted(likely, "likely duplicate")}`), " before you screen.");
  });
}

form.addEventListener("submit", (event) => event.preventDefault());
byId("picker").append(filePicker({
  label: "Choose files",
  accept: ".ris,.nbib,.txt,.xml,.ciw,.csv,.tsv,.xlsx,.xls,.ods",
  formats: "RIS, PubMed, Web of Science, CSV or Excel",
  multiple: true,
  onupload: bringIn,
}));

// The paper as a PDF, as text or as both. The marked quote and the selection are the same in each.
import { byId, element, get } from "./common.js";
import { counterpart, findIn } from "./matching.js";
import { closePdf, openPdf, paint, scrollToPlaces, zoom } from "./pdf.js";
import { pageOf, placesOf, readPrinted, spansOf, stretchOf } from "./printed.js";
import { changes, findWords, marked, parts, scrollTo, select, selected, showText } from "./text.js";

const NO_VIEWER = "PDFs cannot be shown: their viewer, pdf.js, could not be downloaded when Tagwright was installed. Install Tagwright again while online.";
const CAPTION = /^(Table|Fig(ure|\.)?) ?[A-Z]?[\dIVX]+\b[.:|]? +(?=[\p{Lu}|(])[^\n]*/gmu;
const [root, pane] = [byId("reading"), byId("pdf")];
const hasViewer = "viewer" in root.dataset;
const wide = matchMedia("(min-width: 80rem)");

// Of the paper in view: its text's version, its files once they are known, the one that is open, and why there is no PDF.
let paper = { files: [] };
// Of the open PDF: its number among the files, whether it is laid out, its words once they are read, and what is wrong.
let open = null;
let outline = [];

const hasPdf = () => (paper.files ? paper.files.some((file) => file.pdf) : paper.expectsPdf);
const wantedView = () => localStorage.getItem("view") ?? "pdf";

function view() {
  if (!hasPdf() || (open?.problem && !open.asked)) return "text";
  return wantedView() === "both" && !wide.matches ? "pdf" : wantedView();
}

function draw() {
  byId("panes").dataset.view = view();
  for (const each of byId("views").children) Object.assign(each, { ariaPressed: String(each.value === view()), disabled: each.value !== "text" && !hasPdf() });
  byId("pdf-tools").hidden = !open?.isReady;
  byId("file").hidden = !paper.files || paper.files.length < 2 || !hasPdf();
  if (open) byId("file").value = open.number;
  const remark = open?.problem ?? (view() === "text" ? paper.problem : open?.remark);
  Object.assign(byId("remark"), { textContent: remark ?? "", hidden: !remark });
  pane.ariaBusy = String(view() !== "text" && !open?.isReady && !open?.problem);
}

export function closePaper() {
  closePdf();
  [paper, open] = [{ files: [] }, null];
}

export function showPaper(shown, text) {
  closePaper();
  const own = (paper = { ...shown, version: text.version, expectsPdf: hasViewer && !["abstract", "document"].includes(shown.reading?.source) });
  showText(text.parts);
  listSections();
  draw();
  get(`/papers/${shown.id}/files`).catch((error) => ({ files: [], problem: `The PDF cannot be shown. ${error.message}` })).then(({ files, problem }) => {
    if (paper !== own) return;
    const [main] = files;
    paper.problem = problem || (!main.pdf ? `${main.name} is not a PDF.` : hasViewer ? "" : NO_VIEWER);
    paper.files = hasViewer ? files : [];
    const options = files.map(({ name, pdf }, number) => element("option", { value: number, disabled: !pdf }, number ? name : "The paper"));
    byId("file").replaceChildren(...options);
    settle();
  });
}

// Opens a PDF if the view now needs one, and returns to what is marked.
function settle() {
  draw();
  if (view() !== "text" && paper.files && !open) {
    const quoted = marked && fileOf(marked);
    openFile(paper.files[quoted]?.pdf ? quoted : paper.files.findIndex((file) => file.pdf), selected ?? marked);
  }
  if (selected ?? marked) requestAnimationFrame(() => (selected ?? marked) && scrollTo(selected ?? marked));
}

// `asked` says that the person chose this file, so that its failure does not take the list of files away.
async function openFile(number, goal, asked = false) {
  const own = (open = { number, asked, goal: goal && { stretch: goal } });
  draw();
  try {
    const pdf = await openPdf(`/pdfs/${paper.id}/${number}`, paper.files[number].name);
    if (!pdf || open !== own) return;
    own.isReady = true;
    own.reading = readPrinted(pdf);
    update();
    own.printed = await own.reading;
    if (open !== own) return;
    update();
    changes.dispatchEvent(new Event("searchable"));
  } catch (error) {
    if (open !== own) return;
    own.problem = error.message;
    settle();
  }
}

// A supplement's sections are headed by its file's name.
function fileOf({ part, evidence }) {
  if (part.items) return part === open?.printed ? open.number : null;
  if (!parts.includes(part)) return evidence?.places.length ? 0 : (open?.number ?? 0);
  return Math.max(paper.files.findIndex(({ name }, number) => number && `${part.heading}: `.startsWith(`${name}: `)), 0);
}

// Where a stretch stands in the open PDF; undefined while that is not known yet.
function locate(stretch) {
  if (!stretch || fileOf(stretch) !== open.number) return [];
  const { evidence, printed } = stretch;
  const isPlaced = evidence?.places.some(({ rects }) => rects.length) && evidence.text_version === paper.version;
  if (isPlaced && paper.files[open.number].as_read) return evidence.places.filter(({ rects }) => rects.length);
  if (!open.printed) return undefined;
  const found = [stretch, printed].find((each) => each?.part === open.printed) ?? counterpart(stretch, [open.printed], true);
  return found ? placesOf(found) : [];
}

function remarkOn(stretch, places) {
  if (open.printed && !open.printed.text.trim()) return "This PDF is a scan. To find or select words, use Text.";
  const file = stretch && paper.files[fileOf(stretch)];
  if (file && !file.pdf) return `This passage is in ${file.name}. Text shows it.`;
  const isLost = places?.length === 0 && file === paper.files[open.number] && parts.includes(stretch.part);
  return isLost ? "This passage was not found on the PDF's pages. Text shows it." : "";
}

function update() {
  if (!open?.isReady) return;
  const [quote, words] = [locate(marked), locate(selected)];
  // While the browser shows the selection itself, two shades would only confuse.
  paint({ marked: quote ?? [], selected: pane.contains(getSelection().anchorNode) && !getSelection().isCollapsed ? [] : (words ?? []) });
  open.remark = selected ? remarkOn(selected, words) : remarkOn(marked, quote);
  draw();
  const places = open.goal && locate(open.goal.stretch);
  if (!places) return;
  scrollToPlaces(places, open.goal.toTop);
  open.goal = null;
}

changes.addEventListener("marked", update);
changes.addEventListener("selected", update);
changes.addEventListener("scroll", ({ detail: goal }) => {
  if (view() === "text" || !open) return;
  const number = fileOf(goal.stretch);
  if (number !== open.number && paper.files[number]?.pdf) openFile(number, null, true);
  open.goal = goal;
  update();
});

// Words of the PDF as a stretch of the text that was read. What that text lacks, such as a figure's labels, stays the PDF's.
export function asRead(stretch) {
  if (!stretch?.part.items) return stretch;
  const found = counterpart(stretch, parts.filter((part) => fileOf({ part }) === open?.number));
  return found ? { ...found, printed: stretch } : stretch;
}

// The page that a quote from the PDF alone is recorded with. A supplement's pages are not the paper's.
export const pageFor = (stretch) => (stretch.part.items && fileOf(stretch) === 0 ? pageOf(stretch) : null);

// Looks in the PDF while that is in view, since it also has the figures and references.
export function findAll(words) {
  const found = view() !== "text" && open?.printed ? findIn([open.printed], words) : [];
  return found.length ? found : findWords(words);
}

let selections = 0;
document.addEventListener("selectionchange", async () => {
  const selection = getSelection();
  if (selection.isCollapsed || !pane.contains(selection.anchorNode)) return update();
  const [own, turn] = [open, (selections += 1)];
  // Firefox splits a selection around what cannot be selected.
  const ranges = Array.from({ length: selection.rangeCount }, (_, at) => selection.getRangeAt(at));
  const spans = ranges.flatMap((range) => spansOf(range, [...pane.querySelectorAll(".textLayer")]));
  if (!own.printed) select(null);
  const printed = own.printed ?? (await own.reading);
  if (open === own && turn === selections) select(spans.length ? asRead(stretchOf(printed, spans)) : null);
});
pane.addEventListener("click", () => getSelection().isCollapsed && select(null));

function listSections() {
  const brief = (words) => (words.length > 70 ? `${words.slice(0, 70)}…` : words);
  // A heading with only subsections under it leads to the first of them.
  const sections = parts.flatMap(({ heading }, at) => {
    const part = parts.slice(at).find(({ text }) => text);
    return heading && part ? [[heading, { part, start: 0, end: Math.min(part.text.length, 80) }]] : [];
  });
  const captions = parts.flatMap((part) =>
    [...part.text.matchAll(CAPTION)].map(({ 0: words, index }) => [words, { part, start: index, end: index + Math.min(words.length, 80) }]));
  outline = [...sections, ...captions].map(([, stretch]) => stretch);
  const groups = Object.entries({ Sections: sections, "Tables and figures": captions }).filter(([, entries]) => entries.length);
  const options = groups.map(([label, entries]) => element("optgroup", { label }, entries.map(([words]) => new Option(brief(words)))));
  byId("sections").replaceChildren(element("option", { hidden: true }, "Go to section…"), ...options);
  byId("sections").hidden = outline.length < 2;
}

byId("sections").onchange = ({ target }) => scrollTo(outline[target.selectedIndex - 1], true);
byId("sections").onblur = byId("sections").onpointerdown = ({ target }) => (target.selectedIndex = 0);
byId("file").onchange = ({ target }) => openFile(Number(target.value), null, true);

function choose(name) {
  localStorage.setItem("view", name);
  if (open?.problem) open = null;
  settle();
}

for (const each of byId("views").children) each.onclick = () => choose(each.value);
wide.onchange = settle;

const scrollBy = (screens) => [pane, byId("text")].forEach((each) => (each.scrollTop += 0.85 * screens * each.clientHeight));
export const READING_KEYS = {
  t: () => hasPdf() && choose(view() === "text" ? "pdf" : "text"),
  "+": () => zoom(1),
  "=": () => zoom(1),
  "-": () => zoom(-1),
  pagedown: () => scrollBy(1),
  pageup: () => scrollBy(-1),
};

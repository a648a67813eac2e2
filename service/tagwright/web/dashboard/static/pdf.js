// One PDF at a time, in pdf.js's viewer, with rectangles laid over its pages.
// A PDF is a stranger's file: it is parsed in a worker, and its scripts, forms and links to the web do nothing.
import { Refusal, byId, element, pause } from "./common.js";

const BASE = `${location.origin}/pdfjs/`;
const WORKER = `${BASE}legacy/build/pdf.worker.min.mjs`;
const REASONS = {
  PasswordException: "is locked with a password. Save a copy without one in its place.",
  InvalidPDFException: "is damaged, or is not a PDF.",
};
const ZOOM = 1.25;
const pane = byId("pdf");
// The page's policy allows no other way to name a script.
const workerAddress = globalThis.trustedTypes?.createPolicy("pdf-worker", { createScriptURL: () => WORKER }).createScriptURL("") ?? WORKER;

let starting = null;
let viewer = null;
let close = () => {};
let overlays = {}; // places, by the class that they are drawn with
let fits = true;

async function start() {
  const styles = element("link", { rel: "stylesheet", href: `${BASE}legacy/web/pdf_viewer.css` });
  const styled = new Promise((resolve) => (styles.onload = styles.onerror = resolve));
  document.head.prepend(styles);
  const library = await import(`${BASE}legacy/build/pdf.min.mjs`);
  const [{ EventBus, PDFLinkService, PDFViewer }] = await Promise.all([import(`${BASE}legacy/web/pdf_viewer.mjs`), styled]);
  const eventBus = new EventBus();
  const linkService = Object.assign(new PDFLinkService({ eventBus, ignoreDestinationZoom: true }), { externalLinkEnabled: false });
  viewer = new PDFViewer({
    container: pane, eventBus, linkService,
    annotationMode: library.AnnotationMode.ENABLE,
    annotationEditorMode: library.AnnotationEditorType.DISABLE,
    enableAutoLinking: false,
    enableSelectionRendering: false,
    imageResourcesPath: `${BASE}legacy/web/images/`,
    removePageBorders: true,
  });
  linkService.setViewer(viewer);
  eventBus.on("pagerender", ({ source }) => paintPage(source));
  eventBus.on("pagechanging", ({ pageNumber }) => (byId("page").value = pageNumber));
  new ResizeObserver(() => requestAnimationFrame(refit)).observe(pane);
  return library;
}

function refit() {
  if (!pane.clientWidth || !viewer.pagesCount) return;
  viewer.currentScaleValue = fits ? "page-width" : viewer.currentScale;
  viewer.update();
}

export function closePdf() {
  close();
  close = () => {};
  overlays = {};
}

// Gives the document once its pages are laid out, or null if it has been closed meanwhile.
export async function openPdf(url, name) {
  closePdf();
  let isOpen = true;
  close = () => (isOpen = false);
  const { getDocument, PDFWorker } = await (starting ??= start()).catch(() => {
    throw new Refusal("The PDF viewer did not start. Reload the page, or try a newer browser.");
  });
  if (!isOpen) return null;
  // Each file has its own worker, so that one that hangs holds up no other.
  const port = new Worker(workerAddress, { type: "module" });
  const task = getDocument({
    url, worker: new PDFWorker({ port, verbosity: 0 }), verbosity: 0,
    cMapUrl: `${BASE}cmaps/`, standardFontDataUrl: `${BASE}standard_fonts/`, wasmUrl: `${BASE}wasm/`,
    disableRange: true, useSystemFonts: false, useWasm: false,
  });
  close = () => {
    isOpen = false;
    [viewer, viewer.linkService].forEach((each) => each.setDocument(null));
    Promise.race([task.destroy(), pause(1000)]).catch(() => {}).then(() => port.terminate());
  };
  try {
    const pdf = await task.promise;
    await pdf.getPage(1);
    if (!isOpen) return null;
    const laidOut = new Promise((resolve) => viewer.eventBus.on("pagesinit", resolve, { once: true }));
    const scale = viewer.currentScale;
    [viewer, viewer.linkService].forEach((each) => each.setDocument(pdf));
    await laidOut;
    if (!isOpen) return null;
    viewer.currentScale = scale;
    refit();
    Object.assign(byId("page"), { value: 1, max: pdf.numPages });
    byId("pages").textContent = `of ${pdf.numPages}`;
    return pdf;
  } catch (error) {
    if (!isOpen) return null;
    throw new Refusal(`${name} ${REASONS[error.name] ?? "could not be opened."}`);
  }
}

// Left, top, right and bottom, as shares of the page as it is shown.
function shares({ viewport }, [x1, y1, x2, y2]) {
  const [[a, b], [c, d]] = [viewport.convertToViewportPoint(x1, y1), viewport.convertToViewportPoint(x2, y2)];
  return [Math.min(a, c) / viewport.width, Math.min(b, d) / viewport.height, Math.max(a, c) / viewport.width, Math.max(b, d) / viewport.height];
}

function paintPage(view) {
  view.div.querySelectorAll(":scope > .overlay").forEach((each) => each.remove());
  if (!view.pdfPage) return;
  for (const [name, places] of Object.entries(overlays)) {
    const boxes = places.filter(({ page }) => page === view.id).flatMap(({ rects }) => rects).map((rect) => {
      const [left, top, right, bottom] = shares(view, rect);
      const box = element("div");
      box.style.inset = [top, 1 - right, 1 - bottom, left].map((share) => `${100 * share}%`).join(" ");
      return box;
    });
    if (boxes.length) view.div.append(element("div", { className: `overlay ${name}` }, boxes));
  }
}

export function paint(wanted) {
  const pages = new Set([overlays, wanted].flatMap(Object.values).flat().map(({ page }) => page));
  overlays = wanted;
  [...pages].map((page) => viewer.getPageView(page - 1)).filter(Boolean).forEach(paintPage);
}

let scrolls = 0;

// Brings the first of the places into view, unless it is. With `toTop`, it always moves.
export async function scrollToPlaces([place], toTop = false) {
  const [view, own] = [place && viewer.getPageView(place.page - 1), (scrolls += 1)];
  if (!view) return;
  // Until a page is loaded it has the first one's shape, and those above it may still change theirs.
  const page = await viewer.pdfDocument.getPage(place.page).catch(() => null);
  if (!page || own !== scrolls || !view.div.isConnected) return;
  if (!view.pdfPage) view.setPdfPage(page);
  const [sheet, frame] = [view.div, pane].map((each) => each.getBoundingClientRect());
  const boxes = place.rects.map((rect) => shares(view, rect));
  const edge = (side, extreme) => extreme(...boxes.map((box) => box[side]));
  const [top, bottom] = [boxes[0][1], boxes[0][3]].map((share) => sheet.top - frame.top + share * sheet.height);
  const lowest = sheet.top - frame.top + edge(3, Math.max) * sheet.height;
  const [left, right] = [edge(0, Math.min), edge(2, Math.max)].map((share) => sheet.left - frame.left + share * sheet.width);
  if (toTop) pane.scrollTop += top - 40;
  else if (top < 20 || Math.max(bottom, lowest) > pane.clientHeight - 120) pane.scrollTop += top - pane.clientHeight / 3;
  if (left < 0 || right > pane.clientWidth) pane.scrollLeft += left - Math.max((pane.clientWidth - right + left) / 2, 20);
}

export function zoom(steps, origin) {
  if (!viewer?.pagesCount) return;
  fits = !steps;
  if (steps) viewer.updateScale({ scaleFactor: ZOOM ** steps, origin, drawingDelay: 200 });
  else refit();
}

function rotate() {
  if (!viewer?.pagesCount) return;
  viewer.pagesRotation = (viewer.pagesRotation + 90) % 360;
  refit();
}

Object.entries({ smaller: () => zoom(-1), larger: () => zoom(1), fit: () => zoom(0), rotate }).forEach(([id, run]) => (byId(id).onclick = run));
byId("page").onchange = ({ target }) => {
  if (target.value && target.validity.valid) viewer.currentPageNumber = target.valueAsNumber;
  target.value = viewer.currentPageNumber;
};
byId("page").onkeydown = ({ key }) => key === "Enter" ? pane.focus({ preventScroll: true }) : undefined;
// A pinch on a touchpad comes as this too.
pane.addEventListener("wheel", (event) => {
  if (!event.ctrlKey && !event.metaKey) return;
  event.preventDefault();
  const frame = pane.getBoundingClientRect();
  zoom(Math.max(-1, Math.min(1, -event.deltaY / 50)) || 0.01, [event.clientX - frame.left + pane.offsetLeft, event.clientY - frame.top + pane.offsetTop]);
}, { passive: false });

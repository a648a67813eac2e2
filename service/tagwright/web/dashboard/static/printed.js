// All the words of a PDF as pdf.js finds them, as one part, and where each stands on its page.

const ruler = new OffscreenCanvas(1, 1).getContext("2d");

// An item's `start` is its offset in the text, and `inPage` that among its page's words, without the ends of lines.
export async function readPrinted(pdf) {
  const [pieces, items] = [[], []];
  let start = 0;
  for (let page = 1; page <= pdf.numPages; page += 1) {
    const content = await pdf.getPage(page).then((each) => each.getTextContent({ disableNormalization: true })).catch(() => ({ items: [] }));
    if (pdf.loadingTask.destroyed) break;
    let inPage = 0;
    for (const { str, hasEOL, transform, width, fontName } of content.items) {
      if (str) items.push({ page, start, inPage, str, transform, width, family: content.styles[fontName]?.fontFamily });
      pieces.push(hasEOL ? `${str}\n` : str);
      start += pieces.at(-1).length;
      inPage += str.length;
    }
    pieces.push("\n");
    start += 1;
  }
  return { text: pieces.join(""), runs: [], items };
}

const covered = ({ part, start, end }) => part.items.filter((item) => item.start < end && item.start + item.str.length > start);
export const pageOf = (stretch) => covered(stretch)[0]?.page;

// Places as quotes have them. Inside an item it measures as pdf.js's layer of text does, so the two agree.
export function placesOf(stretch) {
  const places = new Map();
  for (const { page, start, str, transform: [a, b, c, d, x, y], width, family } of covered(stretch)) {
    ruler.font = `30px ${family}`;
    const share = (offset) => ruler.measureText(str.slice(0, Math.max(offset - start, 0))).width / (ruler.measureText(str).width || 1);
    const corners = [stretch.start, stretch.end].flatMap((offset) => {
      const along = (share(offset) * width) / (Math.hypot(a, b) || 1);
      return [-0.22, 0.88].map((up) => [x + along * a + up * c, y + along * b + up * d]);
    });
    const [xs, ys] = [0, 1].map((axis) => corners.map((corner) => corner[axis]));
    if (!places.has(page)) places.set(page, { page, rects: [] });
    places.get(page).rects.push([Math.min(...xs), Math.min(...ys), Math.max(...xs), Math.max(...ys)]);
  }
  return [...places.values()];
}

// What a range covers in these layers of text, as `[page, from, to]` for each. It is taken at once, as layers come and go.
export function spansOf(range, layers) {
  return layers.filter((layer) => range.intersectsNode(layer)).map((layer) => {
    const upTo = (container, offset, otherwise) => {
      if (!layer.contains(container)) return otherwise;
      const before = new Range();
      before.setStart(layer, 0);
      before.setEnd(container, offset);
      return before.toString().length;
    };
    const page = Number(layer.closest(".page").dataset.pageNumber);
    return [page, upTo(range.startContainer, range.startOffset, 0), upTo(range.endContainer, range.endOffset, layer.textContent.length)];
  }).filter(([, from, to]) => from < to);
}

// The stretch of those spans, without the space around it.
export function stretchOf(part, spans) {
  const offset = (page, at) => {
    const item = part.items.findLast((each) => each.page === page && each.inPage <= at);
    return item && item.start + at - item.inPage;
  };
  const [[firstPage, from], [lastPage, , to]] = [spans[0], spans.at(-1)];
  const [start, last] = [offset(firstPage, from), offset(lastPage, to - 1)];
  const words = start === undefined || last === undefined ? "" : part.text.slice(start, last + 1);
  const first = start + words.search(/\S/);
  return words.trim() ? { part, start: first, end: first + words.trim().length } : null;
}

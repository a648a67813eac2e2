// Selecting words of the paper by keyboard, and the bar that turns a selection into a value or a quote.
import { byId } from "./common.js";
import { isTable } from "./layout.js";
import { asRead, findAll, pageFor } from "./reading.js";
import { changes, marked, releaseSelection, scrollTo, select, selected } from "./text.js";

const SHORTEST_QUOTE = 25; // characters; less says little without its sentence
const NEARBY = 500; // characters in which the next word is sought
const segments = (text, granularity) => [...new Intl.Segmenter("en", { granularity }).segment(text)];
const LONGEST_QUOTE = 5000; // as the API has it
// Words that come straight from a PDF still have its ligatures and the ends of its lines.
const plain = (words) => words.replace(/[ﬀ-ﬆ]/g, (ligature) => ligature.normalize("NFKC")).replace(/-\n/g, "-").replace(/\s+/g, " ");
const wordsOf = ({ part, start, end }) => (part.items ? plain : String)(part.text.slice(start, end));

// The whole sentences, or the whole rows of a table.
function surroundings({ part: { text, items }, start, end }) {
  const from = text.lastIndexOf("\n", start) + 1;
  const lines = text.slice(from, `${text}\n`.indexOf("\n", end));
  if (isTable(lines)) return lines;
  const touched = segments(lines, "sentence").filter(({ index, segment }) => from + index < end && from + index + segment.length > start);
  return (items ? plain : String)(touched.map(({ segment }) => segment).join("").trim());
}

function selectAndShow(stretch) {
  releaseSelection();
  select(stretch);
  if (stretch) scrollTo(stretch);
}

// Moves the selection's "start" or "end" by a word. Without a selection, takes the marked quote's first word.
export function moveEdge(edge, by) {
  const { part, start, end } = selected ?? marked ?? {};
  if (!part) return;
  const stretch = { part, start, end };
  const from = Math.max(start - NEARBY, 0);
  const words = segments(part.text.slice(from, end + NEARBY), "word").filter((each) => each.isWordLike).map(({ index, segment }) => ({ index: from + index, segment }));
  const stops = words.map(({ index, segment }) => (edge === "end" || !selected ? index + segment.length : index));
  if (!selected) return selectAndShow({ ...stretch, end: stops.find((at) => at > stretch.start) ?? stretch.end });
  const to = by > 0 ? stops.find((at) => at > stretch[edge]) : stops.findLast((at) => at < stretch[edge]);
  const moved = { ...stretch, [edge]: to ?? stretch[edge] };
  if (moved.start >= moved.end && edge === "end") return;
  if (moved.start >= moved.end) moved.end = to + words.find(({ index }) => index === to).segment.length;
  selectAndShow(moved);
}

let found = [];
let at = 0;

function showFound(number) {
  at = found.length && (number + found.length) % found.length;
  byId("found").textContent = found.length ? `${at + 1} of ${found.length}` : byId("find").value.trim() && "Not found";
  byId("matches").hidden = found.length < 2;
  selectAndShow(asRead(found[at] ?? null));
}

export function search(words) {
  byId("find").value = words;
  found = findAll(words);
  showFound(0);
}

const searchAgain = () => {
  found = findAll(byId("find").value);
  showFound(0);
};
byId("find").oninput = searchAgain;
// Matches in the text stay under the person's hands; those in another PDF are of no more use.
changes.addEventListener("searchable", () => byId("find").value && (found.length ? found[0].part.items : !selected) && searchAgain());
byId("earlier").onclick = () => showFound(at - 1);
byId("later").onclick = () => showFound(at + 1);
byId("find").onkeydown = (event) => event.key === "Enter" && !event.isComposing ? showFound(at + (event.shiftKey ? -1 : 1)) : undefined;

// `stops()` gives the places that a selection can go to, and `cursor()` the one that it will go to.
export function selectionBar({ stops, cursor, moveTo, say }) {
  const targets = () => stops().filter((stop) => stop.keys.attach);
  const use = (key, words) => () => {
    if (!selected) return say("Select words in the paper first; / finds them.");
    if (!cursor().keys[key]) return say("Move to a field that can take these words first.");
    const stretch = selected;
    if (wordsOf(stretch).length > LONGEST_QUOTE) return say(`That is too much: a quote has at most ${LONGEST_QUOTE} characters.`);
    cursor().focus({ preventScroll: true });
    cursor().keys[key](...words(stretch), () => selected === stretch && search(""));
  };
  const quoting = (stretch, quote) => ({ quote, page: pageFor(stretch) });
  const makeValue = use("take", (stretch) => [wordsOf(stretch), quoting(stretch, surroundings(stretch))]);
  const attach = use("attach", (stretch) => [quoting(stretch, stretch.end - stretch.start < SHORTEST_QUOTE ? surroundings(stretch) : wordsOf(stretch))]);
  const draw = () => {
    byId("selection").hidden = !selected || !cursor();
    if (byId("selection").hidden) return;
    byId("selected").textContent = `“${wordsOf(selected)}”`;
    byId("target").replaceChildren(...targets().map((stop) => new Option(stop.keys.target, "", false, stop === cursor())));
    byId("take").hidden = !cursor().keys.take;
  };
  byId("target").onchange = () => moveTo(targets()[byId("target").selectedIndex]);
  Object.entries({ take: makeValue, attach, unselect: () => search("") }).forEach(([id, run]) => (byId(id).onclick = run));
  changes.addEventListener("selected", draw);
  return { draw, makeValue, attach };
}

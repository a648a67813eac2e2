// Setting a paper's text as paragraphs and tables. A run is an element that shows one stretch of the text.
import { element } from "./common.js";

const DIVIDER = /^\|(---\|)+$/;
export const isTable = (text) => text.startsWith("| ") && text.trimEnd().endsWith("|");

export function layOut(text) {
  const runs = [];
  const run = (tag, start, words) => {
    const node = element(tag, { dir: "auto" }, words);
    runs.push({ node, start, end: start + words.length, words });
    return node;
  };
  const table = (block, start) => {
    const lines = [...block.matchAll(/^.+$/gm)];
    const divider = lines.findIndex(([line]) => DIVIDER.test(line));
    const rows = lines.map((line, number) => {
      if (number === divider) return null;
      const cells = [...line[0].matchAll(/(?<=\| )([^|]*?) ?\|/g)];
      return element("tr", {}, cells.map((cell) => run(number < divider ? "th" : "td", start + line.index + cell.index, cell[1])));
    });
    return element("div", { className: "scrolls" }, element("table", { className: "printed" }, element("tbody", {}, rows)));
  };
  let start = 0;
  const nodes = text.split("\n\n").map((block) => {
    const node = isTable(block) ? table(block, start) : run("p", start, block);
    start += block.length + 2;
    return node;
  });
  return { nodes, runs };
}

export const overlapping = (runs, start, end) => runs.filter((run) => run.words && run.start < end && run.end > start);

// Returns the runs that it has marked.
export function markRuns(runs, start, end) {
  const marked = overlapping(runs, start, end);
  for (const { node, words, start: offset } of marked) {
    const [from, to] = [Math.max(start - offset, 0), end - offset];
    node.replaceChildren(words.slice(0, from), element("mark", {}, words.slice(from, to)), words.slice(to));
  }
  return marked;
}

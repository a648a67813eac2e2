// Finding words in a text, and the same passage in another reading of it. A stretch is `{ part, start, end }`.

const LETTER = /[\p{L}\p{N}]/u;
const BREAK = "(?:[-\u00ad\u2010]\\n)?"; // a word that is divided at the end of a line
const ALIKE = ["'‘’", '"“”', "\\-\u2010\u2011–−"];
const LIGATURES = { ffi: "ﬃ|fﬁ|ﬀi", ffl: "ﬄ|fﬂ|ﬀl", ff: "ﬀ", fi: "ﬁ", fl: "ﬂ" };
const SURE = 24; // letters that must agree before two places count as one
const FARTHEST = 300; // letters compared on either side
const END = 4; // letters by which each end of a passage is sought; their surroundings decide

// Matches the words whatever the spacing, case, ligatures, quotation marks and dashes. With `whole`, not inside others.
export function pattern(words, whole = false) {
  const tokens = words.trim().toLowerCase().replaceAll("i\u0307", "İ").match(/ff[il]|f[fil]|\s+|./gsu);
  const source = tokens.map((token, at) => {
    if (/\s/.test(token)) return "\\s+";
    const alike = ALIKE.find((group) => token !== "\\" && group.includes(token));
    if (alike) return `[${alike}]\\n?`;
    const letters = [...token].map((each) => each.replace(/[\\^$.*+?()[\]{}|]/, "\\$&")).join(BREAK);
    const inWord = /\p{L}/u.test(token) && /\p{L}/u.test(tokens[at + 1] ?? "");
    return (Object.hasOwn(LIGATURES, token) ? `(?:${letters}|${LIGATURES[token]})` : letters) + (inWord ? BREAK : "");
  }).join("");
  return new RegExp(whole ? `(?<![\\p{L}\\p{N}]|\\d[.,])${source}(?![\\p{L}\\p{N}]|[.,]\\d)` : source, "giu");
}

export function findIn(parts, words, whole = false) {
  if (!words.trim()) return [];
  const sought = pattern(words, whole);
  return parts.flatMap((part) => [...part.text.matchAll(sought)].map(({ 0: found, index }) => ({ part, start: index, end: index + found.length })));
}

const skeletons = new WeakMap();

// A part's letters and digits without case or accents, and the offset that each came from.
function skeleton(part) {
  if (!skeletons.has(part)) {
    const [pieces, offsets] = [[], []];
    for (const { 0: letter, index } of part.text.matchAll(/[\p{L}\p{N}]/gu)) {
      const plain = (letter < "\x80" ? letter : letter.normalize("NFKD").replace(/[^\p{L}\p{N}]/gu, "")).toLowerCase();
      pieces.push(plain);
      for (let count = plain.length; count; count -= 1) offsets.push(index);
    }
    skeletons.set(part, { letters: pieces.join(""), offsets });
  }
  return skeletons.get(part);
}

function agreeing(one, from, other, otherFrom, step) {
  let count = 0;
  while (count < FARTHEST && one[from + count * step] !== undefined && one[from + count * step] === other[otherFrom + count * step]) count += 1;
  return count;
}

// Where these of the letters stand in the parts, with the most of their surroundings.
function bestPlace(own, from, to, parts) {
  const sought = own.slice(from, to);
  let best = null;
  for (const part of parts) {
    const { letters } = skeleton(part);
    for (let at = letters.indexOf(sought); at >= 0; at = letters.indexOf(sought, at + 1)) {
      const after = agreeing(own, to, letters, at + sought.length, 1);
      const score = agreeing(own, from - 1, letters, at - 1, -1) + sought.length + after;
      if (score >= Math.min(SURE, own.length) && score > (best?.score ?? 0)) best = { part, from: at, to: at + sought.length, after, score };
    }
  }
  return best;
}

// Goes past as many signs as `edge` has, such as a minus or a bracket, and stays in the cell.
function pastSigns(text, from, step, edge) {
  let [reached, left] = [from, edge.replace(/[\s|]/g, "").length];
  for (let at = from + step; left && text[at] && !LETTER.test(text[at]) && !"|\n".includes(text[at]); at += step) {
    if (text[at] !== " ") [reached, left] = [at, left - 1];
  }
  return reached;
}

// The same passage in one of `parts`, or null. It may have lost or gained line numbers or a page's foot between its ends.
// With `partly`, its beginning will do.
export function counterpart({ part: { text }, part, start, end }, parts, partly = false) {
  const { letters, offsets } = skeleton(part);
  const [from, to] = [offsets.findIndex((at) => at >= start), offsets.findLastIndex((at) => at < end) + 1];
  if (from < 0 || from >= to) return null;
  let found = bestPlace(letters, from, to, parts);
  if (!found && to - from > END) {
    const head = bestPlace(letters, from, from + END, parts);
    const tail = head && bestPlace(letters, to - END, to, [head.part]);
    const ratio = tail ? (tail.to - head.from) / (to - from) : 0;
    if (ratio > 0.3 && ratio < (partly ? 3 : 1.3)) found = { ...head, to: tail.to };
    else if (head && partly) found = { ...head, to: head.to + Math.min(head.after, to - from - END) };
  }
  if (!found) return null;
  const [theirs, { offsets: places }] = [found.part.text, skeleton(found.part)];
  const lastUnit = (within, at) => at + (within.codePointAt(at) > 0xffff ? 1 : 0);
  return {
    part: found.part,
    start: pastSigns(theirs, places[found.from], -1, text.slice(start, offsets[from])),
    end: pastSigns(theirs, lastUnit(theirs, places[found.to - 1]), 1, text.slice(lastUnit(text, offsets[to - 1]) + 1, end)) + 1,
  };
}

import type { Branch, Evidence, Field, FieldView, LabelView, PaperView, Row } from "../api";

const GUESSES = 3;
const MOST_QUOTES = 3;
const WORTH_A_GUESS = 0.15;

/** A place where the cursor can rest: a label, a row, or a field that has neither. */
export interface Stop {
  id: string;
  field: FieldView;
  label?: LabelView;
  row?: { index: number; cells: Row };
}

export type Drafts = (field: string) => Row[] | undefined;

export function rowsOf(field: FieldView, drafts: Drafts): Row[] {
  return drafts(field.name) ?? (field.settled || field.rows.length ? field.rows : field.suggested_rows);
}

export function stopsOf(view: PaperView, drafts: Drafts): Stop[] {
  return view.fields.flatMap((field): Stop[] => {
    if (field.applies === false) return [];
    const stops =
      field.kind === "records"
        ? rowsOf(field, drafts).map((cells, index) => ({ id: stopID(field, index), field, row: { index, cells } }))
        : shownLabels(field).map((label) => ({ id: stopID(field, label.name), field, label }));
    return stops.length ? stops : [{ id: stopID(field, ""), field }];
  });
}

export function stopID(field: FieldView, part: string | number): string {
  return `${field.name}\n${part}`;
}

/** In an order that no decision changes, so that nothing jumps under the cursor. */
function shownLabels(field: FieldView): LabelView[] {
  const ranked = [...field.labels].sort(
    (one, other) => (other.confidence ?? -1) - (one.confidence ?? -1) || one.name.localeCompare(other.name),
  );
  const isGuess = ({ confidence }: LabelView, rank: number) =>
    !field.settled && confidence !== null && rank < GUESSES && (rank === 0 || confidence >= WORTH_A_GUESS);
  return ranked.filter((label, rank) => label.standing !== "other" || isGuess(label, rank));
}

/** The cursor's stop; if that has gone, its field; at first, the first field left to settle. */
export function currentStop(stops: Stop[], cursor: string): Stop | undefined {
  return (
    stops.find((stop) => stop.id === cursor) ??
    stops.find((stop) => cursor.startsWith(stopID(stop.field, ""))) ??
    stops.find((stop) => !stop.field.settled) ??
    stops[0]
  );
}

export function neighbour(stops: Stop[], from: Stop, step: 1 | -1): Stop {
  return stops[stops.findIndex((stop) => stop.id === from.id) + step] ?? from;
}

export function neighbourField(stops: Stop[], from: Stop, step: 1 | -1): Stop {
  const firsts = stops.filter((stop, index) => stop.field.name !== stops[index - 1]?.field.name);
  return firsts[firsts.findIndex((stop) => stop.field.name === from.field.name) + step] ?? from;
}

export function quotesOf(stop: Stop): Evidence[] {
  return (stop.label?.evidence.length ? stop.label.evidence : stop.field.passages).slice(0, MOST_QUOTES);
}

/** The quote that keys act on: the one last shown in the PDF, or else the first. */
export function currentQuote(stop: Stop, last: { stop: string; quote: string }): Evidence | undefined {
  const quotes = quotesOf(stop);
  return quotes.find(({ quote }) => last.stop === stop.id && quote === last.quote) ?? quotes[0];
}

export function treeOf(field: FieldView, column: string): Branch[] | undefined {
  return Object.hasOwn(field.trees, column) ? field.trees[column] : undefined;
}

/** Where the row's labels stand in the field's trees. */
export function branchesOf(field: FieldView, row: Row): Branch[] {
  return Object.entries(field.trees).flatMap(([column, tree]) =>
    tree.filter((branch) => !branch.heading && branch.name === row[column]),
  );
}

/** A column that only one label calls for is left out of other rows, unless it is filled. */
export function applies(field: FieldView, column: Field, row: Row): boolean {
  const asked = branchesOf(field, row).some(({ asks }) => asks.includes(column.name));
  return !column.only_if || asked || cellValues(row, column.name).length > 0;
}

export function cellValues(row: Row, column: string): string[] {
  return [row[column] ?? []].flat();
}

// What the server says of each kind of field. Scripts ask this, and never compare the names of kinds.
import { byId } from "./common.js";

const KINDS = JSON.parse(byId("check").dataset.kinds);

// For a field, or a column of one.
export function typeOf({ kind }) {
  const { shape, closed, extracted, numeric } = KINDS[kind];
  return {
    closed, extracted, numeric,
    hasRows: shape === "rows",
    isList: shape === "list",
    isProse: extracted && !numeric,
    isTyped: !closed && shape !== "rows",
  };
}

// Leading through the suggestions that an audit has drawn. The Check page does so when its address says `?audit`.
import { byId, counted, element, post } from "./common.js";

export const isAuditing = new URLSearchParams(location.search).has("audit");
const skipped = new Map(); // the paper of each draw
let audit = null;
let firstOffer; // the threshold that could be accepted when the page was opened

// Draws that were skipped on the paper `returnedTo` are asked again.
export async function updateSample(reviewId, returnedTo) {
  if (!isAuditing) return;
  skipped.forEach((paperId, draw) => paperId === returnedTo && skipped.delete(draw));
  audit = (await post(`/reviews/${reviewId}/audit/next`, { skip: [...skipped.keys()] })).open;
  firstOffer ??= audit?.offer?.threshold ?? Infinity;
}

const drawnOn = (paper) => audit?.due.filter((due) => due.paper_id === paper?.id) ?? [];
const labelOf = (paper, due) => paper.fields.find(({ name }) => name === due.field)?.labels.find(({ name }) => name === due.label);
export const unanswered = (paper) => drawnOn(paper).filter((due) => labelOf(paper, due)?.standing === "suggested");
export const isAllAccepted = (paper) => drawnOn(paper).length > 0 && drawnOn(paper).every((due) => labelOf(paper, due)?.standing === "accepted");

// The id of the next paper with a drawn suggestion, or none once there is a new offer to choose.
export async function nextDrawn(reviewId, left) {
  unanswered(left).forEach((due) => skipped.set(due.draw, left.id));
  await updateSample(reviewId);
  return audit?.offer?.threshold < firstOffer ? null : audit?.due[0]?.paper_id;
}

export function sampleNotice(paper) {
  if (!audit) return null;
  const open = unanswered(paper);
  const asked = open.map(({ field, label }) => `“${field}: ${label}”`).join(", ");
  const ask = asked ? `Accept or reject ${asked}. The rest of this paper can wait.` : "Nothing more is drawn on this paper; N goes on.";
  const here = drawnOn(paper).length - open.length;
  const toGo = audit.checks > here ? `, about ${audit.checks - here} to go` : "";
  return `Audit: ${ask} ${counted(audit.right + audit.wrong + here, "answer")} so far${toGo}.`;
}

export function showAuditEnd() {
  byId("title").textContent = audit?.offer ? "The bound holds" : "Nothing more is drawn";
  byId("about").textContent = audit?.message.replace("The bound holds. ", "") ?? "No audit is under way.";
  byId("outcome").textContent = "";
  const link = element("a", { className: "button primary", href: "audit" }, audit?.offer ? "Go on to accept the others" : "Back to the audit");
  byId("done").replaceChildren(element("p", { className: "buttons" }, link));
  link.focus();
}

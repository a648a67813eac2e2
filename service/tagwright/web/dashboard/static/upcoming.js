// Finding the next paper, with suggestions that know what has just been decided.
import { get, pause, post } from "./common.js";

const PATIENCE = 2000;

// Where the model takes longer than PATIENCE, the paper after the one in view is refreshed while that is checked.
let modelIsSlow = false;
let prepared = null;

export async function refreshed(paperId, waiting, ask = true) {
  let paper = await (ask ? post(`/papers/${paperId}/refresh`) : get(`/papers/${paperId}`));
  if (!paper.queued || paper.blind) return paper;
  waiting();
  for (const end = Date.now() + (ask ? PATIENCE : PATIENCE / 4); paper.queued && Date.now() < end; ) {
    await pause(150);
    paper = await get(`/papers/${paperId}`);
  }
  modelIsSlow ||= paper.queued;
  return paper;
}

export async function nextPaper(reviewId, skip, waiting) {
  const readyId = await prepared;
  prepared = null;
  if (readyId && !skip.includes(readyId)) {
    const paper = await refreshed(readyId, waiting, false);
    if (paper.status !== "checked" && !paper.held_change) return paper;
  }
  const { paper } = await post(`/reviews/${reviewId}/next`, { skip });
  return paper && refreshed(paper.id, waiting);
}

export function prepareNext(reviewId, skip) {
  if (!modelIsSlow) return;
  prepared ??= post(`/reviews/${reviewId}/next`, { skip })
    .then(({ paper }) => paper && post(`/papers/${paper.id}/refresh`))
    .then((paper) => paper?.id)
    .catch(() => null); // nextPaper then asks afresh, and shows what is wrong
}

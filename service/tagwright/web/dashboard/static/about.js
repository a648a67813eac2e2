// What the Check page says of the paper as a whole: its state, its notices, and how it was read and coded.
import { button, byId, element } from "./common.js";
import { sampleNotice } from "./sample.js";

const STATES = { waiting: "Waiting to be checked", checked: "Checked", attention: "Needs attention" };

// `showLate` is given while newer suggestions wait to be shown.
export function drawAbout(paper, { act, exclude, showLate }) {
  byId("title").textContent = paper.title || paper.key;
  const state = paper.exclusion ? "Excluded" : (STATES[paper.status] ?? "Not coded yet");
  const controls = [
    element("a", { href: `history?paper=${paper.id}` }, "History"),
    paper.status === "checked" && button("Take back", () => act({ kind: "uncheck" })),
    paper.present && button("Exclude…", exclude),
  ];
  byId("about").replaceChildren(element("span", { className: "buttons" }, element("span", {}, `${state} · ${paper.key}`), controls));
  const notices = [
    showLate && ["This paper has new suggestions. ", button("Show", showLate)],
    sampleNotice(paper),
    paper.exclusion && [`This paper is excluded (${paper.exclusion}), so nothing on it is counted. `, button("Readmit", () => act({ kind: "readmit" }))],
    !paper.present && !paper.exclusion && "This paper is no longer in the review, so nothing on it is counted.",
    paper.blind && "This paper is in the blind sample: its suggestions are withheld until you have coded it.",
    paper.held_change && ["Changes to this paper's tags are held. Confirm or dismiss them on the ", element("a", { href: "./" }, "Overview"), " first."],
    ...paper.problems,
  ];
  byId("notices").replaceChildren(...notices.filter(Boolean).map((words) => element("p", { className: "notice" }, words)));
  const lines = [...Object.entries(paper.about).map((entry) => entry.join(": ")), paper.reasoning].filter(Boolean);
  byId("reasoning").hidden = !lines.length;
  byId("reasoning").lastElementChild.replaceChildren(...lines.map((line) => element("p", { dir: "auto" }, line)));
}

import type { RecordView, Screening, Turn } from "../api";
import { type Child, element, onClick } from "../dom";
import { text } from "../strings";

/** The dashboard has the same keys. 1 to 9 exclude with a reason. */
export const KEYS = { include: ["i"], exclude: ["e"], defer: ["d"], undo: ["u"], next: ["n"], deferred: ["l"] };
export type Command = keyof typeof KEYS;

/** All that a drawing depends on. */
export interface Scene {
  turn?: Turn;
  canUndo: boolean;
  deferred: boolean;
  message: string;
  editable: boolean;
}

/** The controls come first, so that they stay in one place however long the abstract is. */
export function drawRecord(doc: Document, scene: Scene, run: (command: Command, reason?: string) => void): Child[] {
  const { turn, canUndo, deferred, message, editable } = scene;
  const div = (className: string, ...children: Child[]) => element(doc, "div", { class: className }, ...children);
  const alert = message && element(doc, "div", { class: "tw-notice", role: "alert" }, message);
  if (!turn) return [alert];
  const { record, screening } = turn;

  const button = (command: Command, className = "", reason?: string, key = KEYS[command][0]?.toUpperCase()) => {
    const attributes = { class: className, tabindex: "-1", "data-command": command };
    const label = reason ?? text(`screen-${command}`, { deferred: screening.counts.deferred });
    const made = element(doc, "button", attributes, key && element(doc, "kbd", {}, key), label);
    return onClick(made, () => run(command, reason));
  };

  const progress = ({ counts, advice }: Screening) => [
    element(doc, "progress", { max: String(counts.records || 1), value: String(counts.screened) }),
    div("tw-quiet", text("screen-progress", { ...counts })),
    div(advice.stop ? "tw-notice tw-may-stop" : "tw-quiet", advice.message),
  ];

  const reading = ({ outcome, reason, title, byline, abstract, notices, model_view: model }: RecordView) => [
    div(`tw-state tw-${outcome}`, [text(`outcome-${outcome}`), reason].filter(Boolean).join(": ")),
    element(doc, "div", { class: "tw-title", "aria-live": "polite" }, title),
    byline && div("tw-quiet", byline),
    ...notices.map((notice) => div("tw-notice", notice)),
    abstract ? div("tw-abstract", abstract) : div("tw-notice", text("screen-no-abstract")),
    model &&
      div(
        "tw-field",
        div("tw-quiet", text(`screen-model-${model.decision}`, { model: model.model })),
        model.quote && div("tw-quote", model.quote),
        model.reasoning,
      ),
  ];

  const decides = editable && record;
  return [
    decides && div("tw-toolbar tw-verdicts", button("include"), button("exclude"), button("defer")),
    decides &&
      div(
        "tw-toolbar tw-reasons",
        screening.reasons.length > 0 && div("tw-quiet", text("screen-exclude-as")),
        ...screening.reasons.map((reason, index) => button("exclude", "", reason, index < 9 ? String(index + 1) : "")),
      ),
    div(
      "tw-summary",
      canUndo && button("undo", "tw-link"),
      button("next", "tw-link"),
      screening.counts.deferred > 0 && button("deferred", "tw-link"),
    ),
    alert,
    deferred && div("tw-notice", text("screen-among-deferred")),
    screening.problem && div("tw-notice", screening.problem),
    div("tw-criteria", div("tw-field-name", text("screen-criteria", { review: screening.name })), screening.criteria),
    div("tw-field tw-progress", ...progress(screening)),
    screening.likely_duplicates > 0 &&
      div("tw-quiet", text("screen-duplicates", { pairs: screening.likely_duplicates })),
    div("tw-field tw-record", ...(record ? reading(record) : [div("tw-notice", text("screen-unknown"))])),
  ];
}

// A pane on one paper, and a person at its keys.

import { parseHTML } from "linkedom";
import { Pane } from "../src/pane/pane";
import { look, makeDesk, makeItem, SUGGESTED } from "./world.mjs";

export const settle = () => new Promise((resolve) => setImmediate(resolve));

export async function open(context, view, editable = true) {
  const { document, Event } = parseHTML("<html><body></body></html>");
  const item = makeItem("PAPER234", SUGGESTED);
  const { desk, service } = await makeDesk(view);
  const went = [];
  const around = { next: async () => went.push("next"), openQuote: async (_, quote) => went.push(quote.quote) };
  const pane = new Pane(desk, around, { setEnabled() {}, setSectionSummary() {} }, document.body);
  context.after(() => pane.destroy());
  pane.show(item, editable);
  await settle();
  look();
  const target = () => pane.root.querySelector("input, textarea") ?? pane.root;
  const down = (key, more) => target().dispatchEvent(Object.assign(new Event("keydown"), { key, ...more }));
  const press = async (...keys) => {
    for (const key of keys) down(key);
    await settle();
  };
  const type = (value) => Object.assign(target(), { value }).dispatchEvent(new Event("input"));
  const pick = async (value) => {
    type(value);
    await press("Enter");
  };
  const sent = () =>
    service.actions.map(({ kind, field, label, rows }) => [kind, field, label ?? rows].filter(Boolean));
  const click = async (command, detail = 1) => {
    pane.root.querySelector(`[data-command=${command}]`).dispatchEvent(Object.assign(new Event("click"), { detail }));
    await settle();
  };
  return { click, pane, item, service, went, down, press, type, pick, sent, box: target };
}

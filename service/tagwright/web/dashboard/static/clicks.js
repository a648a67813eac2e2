// The second half of a double click presses no button. By then another button, or another paper, may be under it.
import { DOUBLE_CLICK } from "./common.js";

const NEAR = 8; // pixels
let last = null;

addEventListener("click", (event) => {
  if (!event.detail) return; // from the keyboard
  const isNear = last && Math.hypot(event.clientX - last.clientX, event.clientY - last.clientY) < NEAR;
  const isSecond = event.detail > 1 || (isNear && event.timeStamp - last.timeStamp < DOUBLE_CLICK);
  if (!isSecond) last = event;
  if (!isSecond || !event.target.closest("button")) return;
  event.preventDefault();
  event.stopPropagation();
}, true);

addEventListener("keydown", (event) => {
  if (!event.repeat) last = null; // two clicks with a key between them are no double click
  else if (event.key === "Enter" && event.target.closest("button")) event.preventDefault();
}, true);

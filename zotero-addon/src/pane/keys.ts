/** Each command's keys; the first is the one that is shown. */
export const KEYS = {
  down: ["ArrowDown", "j"],
  up: ["ArrowUp", "k"],
  "next-field": ["ArrowRight"],
  "previous-field": ["ArrowLeft"],
  accept: ["a"],
  reject: ["r"],
  choose: ["l"],
  edit: ["e"],
  none: ["0"],
  confirm: ["c"],
  reopen: ["C"],
  quote: ["o"],
  "keep-quote": ["q"],
  "reject-quote": ["w", "x"],
  check: ["d"],
  uncheck: ["D"],
  exclude: ["X"],
  readmit: ["I"],
  next: ["n"],
  previous: ["p"],
  undo: ["u"],
  attachment: ["m"],
  review: ["v"],
  help: ["?"],
} as const;

export type Command = keyof typeof KEYS;
type Press = Pick<KeyboardEvent, "key" | "shiftKey" | "ctrlKey" | "metaKey" | "altKey" | "repeat">;

/** A key pressed this soon after a paper appeared was meant for the one before, as the second of a double press is. */
export const GLANCE = 400;

export function commandIn<Name extends string>(keys: Record<Name, readonly string[]>, press: Press): Name | undefined {
  // Case follows Shift alone, or Caps Lock would turn "confirm" into "reopen".
  const key = press.key.length > 1 ? press.key : press.shiftKey ? press.key.toUpperCase() : press.key.toLowerCase();
  if (press.altKey) return undefined;
  const wanted = press.ctrlKey || press.metaKey ? key === "z" && "u" : key;
  return (Object.keys(keys) as Name[]).find((command) => wanted && keys[command].includes(wanted));
}

export function commandFor(press: Press): Command | undefined {
  return commandIn(KEYS, press);
}

/** A key that is held down moves, and never decides. */
export function repeats(command: Command): boolean {
  return ["down", "up", "next-field", "previous-field"].includes(command);
}

export function keyName(command: Command): string {
  const [key] = KEYS[command];
  const arrows: Record<string, string> = { ArrowDown: "↓", ArrowUp: "↑", ArrowRight: "→", ArrowLeft: "←" };
  return arrows[key] ?? (/[A-Z]/.test(key) ? `⇧${key}` : key.toUpperCase());
}

import { explain, text } from "./strings";

const parent = (window: Window) => window as unknown as mozIDOMWindowProxy;

export function tell(window: Window, message: string): void {
  Services.prompt.alert(parent(window), text("name"), message);
}

/** Shows what went wrong, if anything does. */
export async function attempt(window: Window, work: () => unknown): Promise<void> {
  try {
    await work();
  } catch (error) {
    tell(window, explain(error));
  }
}

export function agrees(window: Window, question: string, yes: string): boolean {
  const { BUTTON_POS_0, BUTTON_POS_1, BUTTON_TITLE_IS_STRING, BUTTON_TITLE_CANCEL } =
    Services.prompt as Required<nsIPromptService>;
  const buttons = BUTTON_POS_0 * BUTTON_TITLE_IS_STRING + BUTTON_POS_1 * BUTTON_TITLE_CANCEL;
  return (
    Services.prompt.confirmEx(parent(window), text("name"), question, buttons, yes, "", "", "", { value: false }) === 0
  );
}

export function askText(window: Window, question: string, value: string): string | undefined {
  const answer = { value };
  const given = Services.prompt.prompt(parent(window), text("name"), question, answer, "", { value: false });
  return (given && answer.value.trim()) || undefined;
}

export function askWhich(window: Window, question: string, options: string[]): number | undefined {
  const answer = { value: 0 };
  return Services.prompt.select(parent(window), text("name"), question, options, answer) ? answer.value : undefined;
}

export async function askFile(
  window: Window,
  title: string,
  kind: string,
  pattern: string,
): Promise<string | undefined> {
  const { FilePicker } = ChromeUtils.importESModule("chrome://zotero/content/modules/filePicker.mjs");
  const dialog = new FilePicker();
  dialog.init(window, title, dialog.modeOpen);
  dialog.appendFilter(kind, pattern);
  dialog.appendFilters(dialog.filterAll);
  return (await dialog.show()) === dialog.returnOK ? dialog.file : undefined;
}

export function announce(message: string): void {
  const popup = new Zotero.ProgressWindow();
  popup.changeHeadline(text("name"));
  // Descriptions are parsed for links; an item's line is plain text.
  new popup.ItemProgress("", message).setProgress(100);
  popup.show();
  popup.startCloseTimer(4_000);
}

// Starting the service. The add-on runs only a program that the person has been shown, with arguments of its own.

import { agrees } from "./dialogs";
import type { Directory } from "./directory";
import { offeredProgram, type Program } from "./offer";
import { pref, setPref } from "./prefs";
import { isLoopback } from "./service";
import { explain, text } from "./strings";

interface Process {
  stdin: { close(): Promise<unknown> };
  stdout: { readString(): Promise<string> };
  wait(): Promise<unknown>;
}

export function allow(program: Program | undefined): void {
  setPref("program", program ? JSON.stringify(program) : "");
}

const isAllowed = (program: Program) => pref("program") === JSON.stringify(program);

export class Starter {
  /** Why the last start failed. */
  problem = "";
  private launching?: Promise<void>;
  private process?: Process;

  constructor(private directory: Directory) {
    directory.listeners.add(() => directory.online && (this.problem = ""));
  }

  get starting(): boolean {
    return Boolean(this.launching);
  }

  /** Whether the service is the add-on's own, which ends with it. */
  get owned(): boolean {
    return Boolean(this.process);
  }

  get automatic(): boolean {
    return pref("startWithZotero") === "yes" && pref("program") !== "";
  }

  async setAutomatic(window: Window, wanted: boolean): Promise<void> {
    if (!wanted || (await this.consented(window))) setPref("startWithZotero", wanted ? "yes" : "no");
  }

  /** The program itself finds out whether a service is running. One that still answers may be on its way out. */
  async startUnasked(): Promise<void> {
    if (!this.automatic) return;
    await this.launch(async () => {
      const program = await offeredProgram();
      if (!isAllowed(program)) throw new Error(text("program-changed"));
      return program;
    });
  }

  /** For something that the person has asked for. False if they would rather not have the service started. */
  async start(window: Window): Promise<boolean> {
    await this.launching;
    await this.directory.refresh();
    if (this.directory.link === "down" && !this.owned) {
      const program = await this.consented(window);
      if (!program) return false;
      await this.launch(async () => program);
    }
    if (this.directory.link === "unpaired") throw new Error(text("unpaired"));
    if (!this.directory.online) throw new Error(this.problem || this.directory.problem);
    return true;
  }

  /** The service ends in good order when its input is closed. */
  async stop(): Promise<void> {
    await this.launching;
    const { process } = this;
    await process?.stdin.close();
    await process?.wait();
  }

  private async consented(window: Window): Promise<Program | undefined> {
    const program = await offeredProgram();
    if (!isAllowed(program) && !agrees(window, text("program-question", { ...program }), text("pairing-allow"))) return;
    allow(program);
    return program;
  }

  private launch(find: () => Promise<Program>): Promise<void> {
    this.problem = "";
    this.launching ??= find()
      .then((program) => this.run(program))
      .catch((error) => void (this.problem = explain(error)))
      .finally(() => {
        this.launching = undefined;
        this.directory.changed();
      });
    this.directory.changed();
    return this.launching;
  }

  private async run({ python, home }: Program): Promise<void> {
    if (!(await IOUtils.exists(python))) throw new Error(text("program-gone", { python }));
    const { Subprocess } = ChromeUtils.importESModule("resource://gre/modules/Subprocess.sys.mjs");
    // On Windows this opens no console. -P keeps the working folder's files from being imported.
    const process: Process = await Subprocess.call({
      command: python,
      arguments: ["-P", "-X", "utf8", "-m", "tagwright", "serve-for-zotero", new URL(pref("url")).port],
      environment: { TAGWRIGHT_HOME: home },
      environmentAppend: true,
      stderr: "stdout",
    });
    this.process = process;
    process.wait().then(() => {
      if (this.process === process) this.process = undefined;
      return this.directory.refresh();
    });
    setPref("url", await addressFrom(process));
    // A request that is under way may be from before the start.
    await this.directory.refresh();
    if (!this.directory.online) await this.directory.refresh();
  }
}

/** Warnings may come before the address. A program that fails says why in its last line. */
async function addressFrom({ stdout }: Process): Promise<string> {
  let output = "";
  for (let more; (more = await stdout.readString());) {
    output += more;
    const address = output.split(/\r?\n/).slice(0, -1).find(isLoopback);
    if (address) return address;
  }
  const cause = output.trim().split("\n").at(-1) ?? "";
  throw new Error(text("start-failed", { cause: cause.replace(/^Error: /, "") }));
}

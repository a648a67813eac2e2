export const ADDON_ID = "addon@tagwright.invalid";

/** What has to be undone when the add-on or one window goes. */
export class Lifetime {
  private cleanups: (() => unknown)[] = [];
  ended = false;

  add(cleanup: () => unknown): void {
    this.cleanups.push(cleanup);
  }

  end(): void {
    this.ended = true;
    for (const cleanup of this.cleanups.splice(0).reverse()) {
      try {
        cleanup();
      } catch (error) {
        Zotero.logError(error as Error);
      }
    }
  }

  /** A function that runs `work` once it has not been called for a while. */
  debounced(work: () => unknown, milliseconds: number): () => void {
    let timer: ReturnType<typeof setTimeout> | undefined;
    this.add(() => clearTimeout(timer));
    return () => {
      clearTimeout(timer);
      if (!this.ended) timer = setTimeout(work, milliseconds);
    };
  }
}

export function delay(milliseconds: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}

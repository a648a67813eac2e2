import type { FluentMessageId } from "../typings/messages";

type Unprefixed<Id> = Id extends `tagwright-${infer Name}` ? Name : never;
export type Text = Unprefixed<FluentMessageId>;

let localization: Localization | undefined;

/** Formatted here and inserted as text, because Fluent's DOM overlays would read markup in the arguments. */
export function text(name: Text, values: Record<string, string | number> = {}): string {
  localization ??= new Localization(["tagwright.ftl"], true);
  return localization.formatValueSync(`tagwright-${name}`, values) ?? name;
}

export function explain(error: unknown): string {
  return (error as Error | undefined)?.message ?? String(error);
}

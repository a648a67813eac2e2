const XHTML = "http://www.w3.org/1999/xhtml";

export type Child = Node | string | false | null | undefined;

/** The only way that the add-on builds markup. Strings become text nodes, so a paper's text is never parsed. */
export function element<Tag extends keyof HTMLElementTagNameMap>(
  doc: Document,
  tag: Tag,
  attributes: Record<string, string> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const made = doc.createElementNS(XHTML, tag) as HTMLElementTagNameMap[Tag];
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...present(children));
  return made;
}

export function present(children: Child[]): (Node | string)[] {
  return children.filter((child): child is Node | string => Boolean(child));
}

/** The second click of a double click does nothing, since the first may have put another button under the pointer. */
export function onClick<Target extends HTMLElement>(target: Target, handle: () => unknown): Target {
  target.addEventListener("click", (event) => {
    event.stopPropagation();
    if (!(event.detail > 1)) handle();
  });
  return target;
}

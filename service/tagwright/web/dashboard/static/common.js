// Talking to the API, and making elements. A string only ever becomes a text node.

export class Refusal extends Error {
  constructor(message, status) {
    super(message.replaceAll("`", ""));
    this.status = status;
  }
}

// The response, unless the request was refused.
export async function send(path, options = {}) {
  const headers = { ...options.headers, "Tagwright-Proof": localStorage.getItem("proof") ?? "" };
  let response;
  try {
    response = await fetch(`/api/v1${path}`, { ...options, headers });
  } catch {
    throw new Refusal("Tagwright does not answer. Start it again from Zotero (Tools, Tagwright Dashboard), or with “tagwright dashboard”.", 0);
  }
  if (response.ok) return response;
  const answer = await response.json().catch(() => ({}));
  throw new Refusal(answer.error ?? `The request failed (${response.status}).`, response.status);
}

export const posting = (body) => ({ method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) });
export const get = async (path) => (await send(path)).json();
export const post = async (path, body = {}) => (await send(path, posting(body))).json();

export const DOUBLE_CLICK = 500; // milliseconds
export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
export const byId = (id) => document.getElementById(id);

export function showError(message) {
  byId("error").textContent = message;
}

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

// `place` names a control, so that the focus can return to it after it is drawn again.
export function placed(place, control) {
  control.dataset.place = JSON.stringify(place);
  return control;
}

export const button = (text, onclick, properties = {}) => element("button", { type: "button", onclick, ...properties }, text);

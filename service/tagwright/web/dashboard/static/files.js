// Sending files to the service, and saving those that it makes.
import { Refusal, element, posting, send, showError } from "./common.js";

const LARGEST_MB = 100;

// Gives {id, name, size}; routes that read the file take the id as `upload`.
export async function upload(file, largestMb = LARGEST_MB) {
  if (file.size > largestMb * 2 ** 20) throw new Refusal(`${file.name} is larger than ${largestMb} MB.`, 413);
  return (await send(`/uploads?${new URLSearchParams({ name: file.name })}`, { method: "POST", body: file })).json();
}

export function save(name, blob) {
  const href = URL.createObjectURL(blob);
  element("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// Saves what the route answers; with a body, it is posted. Gives the file's name, and the notes on it.
export async function download(path, body) {
  const response = await send(path, body && posting(body));
  const disposition = response.headers.get("Content-Disposition");
  const encoded = /filename\*=UTF-8''([^;]+)/.exec(disposition);
  const name = encoded ? decodeURIComponent(encoded[1]) : /filename="?([^"]+)/.exec(disposition)[1];
  save(name, await response.blob());
  return { name, notes: JSON.parse(response.headers.get("Tagwright-Notes")) };
}

// Does the work with the control disabled and marked as busy. A refusal goes to `report`.
export async function busy(control, work, report = showError) {
  if (control.ariaBusy === "true") return;
  const hadFocus = control === document.activeElement;
  Object.assign(control, { disabled: true, ariaBusy: "true" });
  report("");
  try {
    return await work();
  } catch (error) {
    report(error.message);
    if (!(error instanceof Refusal)) throw error;
  } finally {
    Object.assign(control, { disabled: false, ariaBusy: "false" });
    if (hadFocus && document.activeElement === document.body) control.focus();
  }
}

// A place to choose or drop files, which states the limit. Each is uploaded, and `onupload` is awaited with it.
export function filePicker({ label, accept, formats, onupload, multiple = false, largestMb = LARGEST_MB }) {
  const input = element("input", { type: "file", accept, multiple });
  const problem = element("p", { className: "refusal", role: "alert" });
  const hint = element("span", { className: "muted" }, `or drop it here. ${formats}, up to ${largestMb} MB.`);
  const zone = element("label", { className: "file-picker" }, input, element("span", { className: "button" }, label), hint);
  const take = (files) =>
    busy(input, async () => {
      try {
        for (const file of files.slice(0, multiple ? undefined : 1)) await onupload(await upload(file, largestMb));
      } finally {
        input.value = ""; // so that the same file can be chosen again, once it has been mended
      }
    }, (message) => (problem.textContent = message));
  input.addEventListener("change", () => take([...input.files]));
  zone.addEventListener("dragover", (event) => event.preventDefault());
  zone.addEventListener("drop", (event) => {
    event.preventDefault();
    take([...event.dataTransfer.files]);
  });
  return element("div", {}, zone, problem);
}

for (const control of document.querySelectorAll("[data-download]")) {
  control.addEventListener("click", () => busy(control, () => download(control.dataset.download)));
}

// Forms that end in a download. Their <output> then says what the file holds, or why there is none.
import "./clicks.js";
import { busy, download } from "./files.js";

for (const form of document.querySelectorAll("form[data-download-from]")) {
  const output = form.querySelector("output");
  const say = (className, textContent) => Object.assign(output, { className, textContent });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const path = form.dataset.downloadFrom;
    const values = [...new FormData(form)].filter(([, value]) => value);
    busy(form.querySelector("button"), async () => {
      const { name, notes } = await (form.method === "post" ? download(path, Object.fromEntries(values)) : download(`${path}?${new URLSearchParams(values)}`));
      say("notice good", [`“${name}” is among your downloads.`, ...notes].join(" "));
    }, (message) => say(message && "notice bad", message));
  });
}

// Copying and saving the methods text, as it stands on the page.
import { byId, get } from "./common.js";
import { busy, save } from "./files.js";

const { review, name } = byId("methods").dataset;
const text = [...byId("methods").children].map((paragraph) => paragraph.textContent).join("\n\n");

byId("copy").addEventListener("click", async () => {
  getSelection().selectAllChildren(byId("methods"));
  byId("said").textContent = await navigator.clipboard.writeText(text).then(() => "Copied.", () => "The text is selected; press Ctrl+C to copy it.");
});
// The mark tells Word and Notepad that it is UTF-8.
byId("save").addEventListener("click", () => save(`${name} methods.txt`, new Blob([`\ufeff${text}\n`], { type: "text/plain" })));
byId("figures").addEventListener("click", () => busy(byId("figures"), async () => {
  save(`${name} methods.json`, new Blob([JSON.stringify(await get(`/reviews/${review}/report`), null, 2)], { type: "application/json" }));
}));

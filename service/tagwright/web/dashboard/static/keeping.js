// Taking back what Tagwright wrote in Zotero.
import { byId, counted, post } from "./common.js";
import "./downloads.js";
import { busy } from "./files.js";
import { sayAfterReload, saySaved } from "./forms.js";

const control = byId("undo");
control?.addEventListener("click", () => {
  if (!confirm("Remove Tagwright's suggestions, notes and highlights from Zotero, and pause this review?")) return;
  busy(control, async () => {
    const { undone } = await post(`/reviews/${control.dataset.review}/undo`);
    sayAfterReload([
      `Removed ${counted(undone.tags, "tag")}, ${counted(undone.notes, "note")} and ${counted(undone.highlights, "highlight")}.`,
      undone.notes_kept && `Kept ${counted(undone.notes_kept, "note")} that you edited.`,
      undone.skipped.length && `Press the button again for these: ${undone.skipped.join(" ")}`,
    ]);
  });
});
saySaved();

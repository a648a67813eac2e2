// Pointing a review at the folder to which its PDFs have moved.
import { byId, post, showError } from "./common.js";
import { folderChooser } from "./folders.js";

const review = `/reviews/${byId("folder").dataset.review}`;

folderChooser(byId("folder"), async (folder) => {
  showError("");
  if (!folder) return;
  try {
    const moved = await post(`${review}/folder`, { folder }).catch((error) => {
      if (error.status !== 409) throw error;
      return confirm(error.message) && post(`${review}/folder`, { folder, partly: true });
    });
    if (moved) location.assign(`${review}/`);
  } catch (error) {
    showError(error.message);
  }
});

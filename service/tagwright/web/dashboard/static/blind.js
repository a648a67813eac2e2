// Drawing the blind sample. Withdrawing suggestions needs a second word, given with the numbers as they are by then.
import { byId, post } from "./common.js";
import { busy } from "./files.js";

const path = `/reviews/${byId("blind").dataset.review}/blind`;

function onSubmit(form, work) {
  form?.addEventListener("submit", (event) => {
    event.preventDefault();
    busy(form.querySelector("button"), async () => (await work(form.elements)) && location.reload());
  });
}

onSubmit(byId("share"), ({ share }) => post(path, { share: share.valueAsNumber / 100 }));
onSubmit(byId("draw"), ({ size }) =>
  post(path, { size: size.valueAsNumber }).catch((error) => {
    if (error.status !== 409) throw error;
    return confirm(error.message) && post(path, { size: size.valueAsNumber, withdraw: true });
  }),
);

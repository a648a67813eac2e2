// Serves the actions in person.js on Zotero's own server, to callers that know this run's token.

const ROUTE = "/tagwright-test-driver";
const DIALOG_BUTTONS = { once: "accept", always: "cancel", deny: "extra1" };

function install() {}
function uninstall() {}

async function startup({ rootURI }) {
  const token = Services.env.get("TAGWRIGHT_DRIVER_TOKEN");
  if (!token) return;
  Services.scriptloader.loadSubScript(rootURI + "person.js");
  await Zotero.uiReadyPromise;
  await Zotero.Schema.schemaUpdatePromise;
  Services.obs.addObserver(answerAuthorizeDialog, "common-dialog-loaded");

  Zotero.Server.Endpoints[ROUTE] = class {
    supportedMethods = ["POST"];
    supportedDataTypes = ["application/json"];

    async init({ headers, data }) {
      if (headers["driver-token"] !== token) return [403, "text/plain", "Wrong driver token"];
      try {
        const value = await person[data.action](...data.arguments);
        return [200, "application/json", JSON.stringify({ value: value ?? null })];
      } catch (error) {
        return [500, "text/plain", `${error}\n${error?.stack ?? ""}`];
      }
    }
  };
}

function shutdown() {
  if (!Zotero.Server.Endpoints[ROUTE]) return;
  delete Zotero.Server.Endpoints[ROUTE];
  Services.obs.removeObserver(answerAuthorizeDialog, "common-dialog-loaded");
}

function answerAuthorizeDialog(window) {
  if (window.args.title !== Zotero.ftl.formatValueSync("local-api-authorize-title")) return;
  const button = DIALOG_BUTTONS[Zotero.Prefs.get("testDriver.authorizeAnswer")];
  // The dialog must have finished opening before it can be closed.
  window.setTimeout(() => window.document.querySelector("dialog").getButton(button).click());
}

// Zotero calls these by name. The rest is in content/tagwright.js, which defines `Tagwright`.

var Tagwright;

function install() {}

async function startup({ rootURI, version }, reason) {
  // Without the cache, or an update would go on running the old script until Zotero restarts.
  Services.scriptloader.loadSubScriptWithOptions(`${rootURI}content/tagwright.js`, {
    target: globalThis,
    ignoreCache: true,
  });
  await Tagwright.startup(rootURI, version, reason === ADDON_INSTALL);
}

function onMainWindowLoad({ window }) {
  Tagwright?.addToWindow(window);
}

function onMainWindowUnload({ window }) {
  Tagwright?.removeFromWindow(window);
}

function shutdown() {
  Tagwright?.shutdown();
}

async function uninstall({ rootURI }, reason) {
  if (reason !== ADDON_UNINSTALL) return;
  if (!Tagwright) Services.scriptloader.loadSubScript(`${rootURI}content/tagwright.js`, globalThis);
  await Tagwright.forget();
}

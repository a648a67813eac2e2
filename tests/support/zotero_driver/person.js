// What a person does in Zotero, through the functions behind its menus, so versions and events are the real ones.

function find(objects, key) {
  for (const { libraryID } of Zotero.Libraries.getAll()) {
    const found = objects.getByLibraryAndKey(libraryID, key);
    if (found) return found;
  }
  throw new Error(`No library holds the key ${key}`);
}

const findItem = (key) => find(Zotero.Items, key);
const findCollection = (key) => find(Zotero.Collections, key);

// As the local API gives it: with this database's version and the file as it is on disk.
async function apiData(item) {
  const options = { syncedStorageProperties: false, syncedVersionProperty: false };
  return (await item.toResponseJSONAsync(options)).data;
}

// A read-only group still changes, when another member's edit arrives by sync.
async function asEditor(library, change) {
  if (library.editable) return change();
  const allow = (editable) => Object.assign(library, { editable, filesEditable: editable }).saveTx();
  await allow(true);
  try {
    return await change();
  } finally {
    await allow(false);
  }
}

async function save(object) {
  await asEditor(object.library, () => object.saveTx({ skipSelect: true }));
  return object.key;
}

async function edit(key, change) {
  const item = findItem(key);
  change(item);
  await save(item);
}

async function inEveryLibrary(tag, change) {
  for (const library of Zotero.Libraries.getAll()) {
    const tagID = Zotero.Tags.getID(tag);
    if (tagID && (await Zotero.Tags.getTagItems(library.libraryID, tagID)).length) {
      await asEditor(library, () => change(library.libraryID, tagID));
    }
  }
}

var person = {
  async ready() {
    for (const library of Zotero.Libraries.getAll()) await library.waitForDataLoad("item");
    await Zotero.getActiveZoteroPane().itemsView.waitForLoad();
    Zotero.getMainWindow().maximize();
  },

  run(javascript) {
    return Cu.evalInSandbox(`(async () => {${javascript}\n})()`, globalThis);
  },

  quit() {
    setTimeout(() => Zotero.Utilities.Internal.quit(), 50);
  },

  answerAuthorize(choice) {
    Zotero.Prefs.set("testDriver.authorizeAnswer", choice);
    Zotero.Server.LocalAPI._resetAuthorizeRateLimit();
  },

  setApiEnabled(enabled) {
    Zotero.Prefs.set("httpServer.localAPI.enabled", enabled);
  },

  async createGroup(name, editable) {
    // Zotero records who made each group item, so it needs a user even though nothing syncs.
    if (!Zotero.Users.getCurrentUserID()) {
      await Zotero.Users.setCurrentUserID(1);
      await Zotero.Users.setName(1, "tester");
    }
    const id = Math.max(1000, ...Zotero.Groups.getAll().map((group) => group.id)) + 1;
    const group = new Zotero.Group();
    await Object.assign(group, { id, name, description: "", version: 1, editable, filesEditable: editable }).saveTx();
    await group.waitForDataLoad("item");
    return id;
  },

  createCollection(name, parent, group) {
    let libraryID = Zotero.Libraries.userLibraryID;
    if (parent) libraryID = findCollection(parent).libraryID;
    if (group) libraryID = Zotero.Groups.getLibraryIDFromGroupID(group);
    if (!libraryID) throw new Error(`There is no group ${group}`);
    return save(new Zotero.Collection({ libraryID, name, parentKey: parent ?? false }));
  },

  addPaper(collection, fields, tags) {
    const item = new Zotero.Item("journalArticle");
    item.libraryID = findCollection(collection).libraryID;
    for (const [field, value] of Object.entries(fields)) item.setField(field, value);
    item.setTags(tags);
    item.setCollections([collection]);
    return save(item);
  },

  async attachPdf(key, file, title, linked) {
    const parent = findItem(key);
    const options = { file, title, parentItemID: parent.id, contentType: "application/pdf" };
    const attach = () => Zotero.Attachments[linked ? "linkFromFile" : "importFromFile"](options);
    return (await asEditor(parent.library, attach)).key;
  },

  async removeFile(key) {
    await IOUtils.remove(findItem(key).getFilePath());
  },

  data: (key) => apiData(findItem(key)),
  addTag: (key, name, automatic) => edit(key, (item) => item.addTag(name, automatic ? 1 : 0)),
  removeTag: (key, name) => edit(key, (item) => item.removeTag(name)),
  renameTagEverywhere: (name, newName) => inEveryLibrary(name, (id) => Zotero.Tags.rename(id, name, newName)),
  deleteTagEverywhere: (name) => inEveryLibrary(name, (id, tagID) => Zotero.Tags.removeFromLibrary(id, tagID)),

  notes: (key) => Promise.all(Zotero.Items.get(findItem(key).getNotes()).map(apiData)),
  highlights: (key) => Promise.all(findItem(key).getAnnotations().map(apiData)),
  editNote: (key, html) => edit(key, (note) => note.setNote(html)),

  highlight(key, text, comment, tags, page) {
    const made = new Zotero.Item("annotation");
    made.libraryID = findItem(key).libraryID;
    made.parentKey = key;
    made.annotationType = "highlight";
    made.annotationText = text;
    made.annotationComment = comment;
    made.annotationColor = "#ffd400";
    made.annotationSortIndex = "00000|000000|00000";
    made.annotationPosition = JSON.stringify({ pageIndex: page - 1, rects: [[10, 10, 90, 20]] });
    made.setTags(tags.map((tag) => ({ tag })));
    return save(made);
  },

  addNote(key, html) {
    const note = new Zotero.Item("note");
    note.libraryID = findItem(key).libraryID;
    note.parentKey = key;
    note.setNote(html);
    return save(note);
  },

  async trash(key) {
    const item = findItem(key);
    await asEditor(item.library, () => Zotero.Items.trashTx([item.id]));
  },

  restore: (key) => edit(key, (item) => (item.deleted = false)),

  async erase(key) {
    const item = findItem(key);
    await asEditor(item.library, () => item.eraseTx());
  },

  async merge(keep, others) {
    const { mergeItems } = ChromeUtils.importESModule("chrome://zotero/content/mergeItems.mjs");
    const survivor = findItem(keep);
    await asEditor(survivor.library, () => mergeItems(survivor, others.map(findItem)));
  },

  addToCollection: (key, collection) => edit(key, (item) => item.addToCollection(collection)),
  removeFromCollection: (key, collection) => edit(key, (item) => item.removeFromCollection(collection)),

  async trashCollection(key) {
    await save(Object.assign(findCollection(key), { deleted: true }));
  },

  async eraseCollection(key) {
    const collection = findCollection(key);
    await asEditor(collection.library, () => collection.eraseTx());
  },

  async select(key) {
    if (!(await Zotero.getActiveZoteroPane().selectItem(findItem(key).id))) throw new Error(`Cannot select ${key}`);
  },

  async screenshot(path) {
    const window = Zotero.getMainWindow();
    await new Promise((drawn) => window.requestAnimationFrame(() => window.setTimeout(drawn)));
    const picture = await window.browsingContext.currentWindowGlobal.drawSnapshot(null, 1, "white");
    const canvas = new window.OffscreenCanvas(picture.width, picture.height);
    canvas.getContext("2d").drawImage(picture, 0, 0);
    await IOUtils.write(path, new Uint8Array(await (await canvas.convertToBlob()).arrayBuffer()));
  },
};

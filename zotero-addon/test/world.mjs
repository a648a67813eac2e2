// Just enough of Zotero and of the service for the add-on's own logic to run under Node.

import { Desk } from "../src/desk";
import { Saved } from "../src/saved";

export const prefs = { "extensions.tagwright.token": "token" };
/** Lets time pass, as a person does who looks at what has appeared. */
export function look(milliseconds = 500) {
  const now = Date.now;
  Date.now = () => now() + milliseconds;
}
export const items = new Map();
const files = new Map();

Object.assign(globalThis, {
  Localization: class {
    formatValueSync = (id, values) => [id.replace("tagwright-", ""), ...Object.values(values)].join(" ");
  },
  PathUtils: { profileDir: "profile", join: (...parts) => parts.join("/") },
  IOUtils: {
    readJSON: async (path) => JSON.parse(files.get(path)),
    writeJSON: async (path, value) => files.set(path, JSON.stringify(value)),
  },
  Zotero: {
    Prefs: { get: (name) => prefs[name] },
    Users: { getCurrentUsername: () => "ada" },
    Libraries: { userLibraryID: 1 },
    Items: { getByLibraryAndKey: (_, key) => items.get(key) ?? false, get: () => [] },
    DB: { executeTransaction: (work) => work() },
    logError: console.error,
  },
});

const labels = (...names) => names.map((name) => ({ name, definition: `What ${name} means.` }));
const field = (name, kind, more) => ({ name, kind, question: "", labels: [], fields: [], ...more });

export const FIELDS = [
  field("design", "single", { labels: labels("RCT", "cohort") }),
  field("outcome", "multi", { labels: labels("pain", "sleep", "ratio: odds") }),
  field("country", "open"),
  field("arms", "records", { fields: [field("name", "open"), field("role", "single", { labels: labels("active") })] }),
];

export const REVIEW = {
  id: 1,
  name: "trials",
  source: { library: { kind: "user", id: 0 }, collection_key: "COLLECTN" },
  prefix: "",
  marks: { suggested: "?", waiting: "❓", checked: "✅", attention: "⚠️" },
  scheme: { fields: FIELDS },
  paused: false,
  held: [],
  papers: [{ id: 7, key: "PAPER234", status: "waiting", queued: false, rows: {}, values: {} }],
};

export function makeItem(key, names) {
  const tags = new Set(names);
  const item = {
    id: items.size + 1,
    key,
    libraryID: 1,
    tags,
    getTags: () => [...tags].map((tag) => ({ tag })),
    hasTag: (name) => tags.has(name),
    addTag: (name) => tags.add(name),
    removeTag: (name) => tags.delete(name),
    save: async () => {},
    isRegularItem: () => true,
    isAttachment: () => false,
    getAttachments: () => [],
  };
  items.set(key, item);
  return item;
}

export function paperView(change = () => {}) {
  const evidence = [{ quote: "Adults were randomised.", section: "Methods", places: [{ page: 2, rects: [] }] }];
  const scores = { RCT: 0.9, cohort: 0.1, pain: 0.8, sleep: 0.7, "ratio: odds": 0.05 };
  const view = {
    ...{
      id: 7,
      key: "PAPER234",
      status: "waiting",
      queued: false,
      blind: false,
      held_change: null,
      coding_id: 3,
      seen: "view",
    },
    ...{ reading: null, about: {}, reasoning: "", problems: [] },
    fields: FIELDS.map(({ name, kind, labels }) => ({
      ...{ name, kind, question: "", settled: false, none_applies: false, disputed: false, remark: "", doubts: [] },
      seen: "field",
      labels: labels.map((label) => {
        const confidence = scores[label.name];
        return { ...label, confidence, standing: confidence > 0.5 ? "suggested" : "other", reasoning: "", evidence };
      }),
      rows: [],
      suggested_rows: kind === "records" ? [{ name: "exercise" }, { name: "rest" }] : [],
      trees: {},
      passages: [],
    })),
  };
  change(view);
  return view;
}

/** `service.failure`, if set, is thrown by every call. `service.actions` lists what was sent, answered or not. */
export async function makeDesk(view = paperView(), keepFiles = false) {
  if (!keepFiles) files.clear();
  const service = { view, actions: [], routes: [], failure: undefined };
  const call = async (route, _, body) => {
    service.routes.push(route);
    if (route.endsWith("/actions")) service.actions.push(body);
    if (service.failure) throw service.failure;
    if (route.endsWith("/exclusions")) return { reasons: ["wrong population"] };
    return route === "GET /addon/overview" ? { addon_version: "0.1.0.5", reviews: [REVIEW] } : service.view;
  };
  const saved = new Saved();
  await saved.load();
  const desk = new Desk(call, saved, "0.1.0.5");
  await desk.directory.refresh();
  return { desk, service };
}

export const SUGGESTED = ["? design: RCT", "? outcome: pain", "? outcome: sleep", "❓ trials"];

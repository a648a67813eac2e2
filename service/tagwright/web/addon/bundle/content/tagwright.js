// Built from zotero-addon/src by `npm run build`. Do not edit.
"use strict";
var Tagwright = (() => {
  var __defProp = Object.defineProperty;
  var __getOwnPropDesc = Object.getOwnPropertyDescriptor;
  var __getOwnPropNames = Object.getOwnPropertyNames;
  var __hasOwnProp = Object.prototype.hasOwnProperty;
  var __export = (target, all) => {
    for (var name in all)
      __defProp(target, name, { get: all[name], enumerable: true });
  };
  var __copyProps = (to, from, except, desc) => {
    if (from && typeof from === "object" || typeof from === "function") {
      for (let key of __getOwnPropNames(from))
        if (!__hasOwnProp.call(to, key) && key !== except)
          __defProp(to, key, { get: () => from[key], enumerable: !(desc = __getOwnPropDesc(from, key)) || desc.enumerable });
    }
    return to;
  };
  var __toCommonJS = (mod) => __copyProps(__defProp({}, "__esModule", { value: true }), mod);

  // src/index.ts
  var index_exports = {};
  __export(index_exports, {
    addToWindow: () => addToWindow,
    forget: () => forget,
    removeFromWindow: () => removeFromWindow,
    shutdown: () => shutdown,
    startup: () => startup
  });

  // src/api.ts
  var NONE_APPLIES = "(none)";
  var QUOTE_DECISIONS = ["attach", "reject_quote", "detach"];

  // src/dom.ts
  var XHTML = "http://www.w3.org/1999/xhtml";
  function element(doc, tag, attributes = {}, ...children) {
    const made = doc.createElementNS(XHTML, tag);
    for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
    made.append(...present(children));
    return made;
  }
  function present(children) {
    return children.filter((child) => Boolean(child));
  }
  function onClick(target, handle) {
    target.addEventListener("click", (event) => {
      event.stopPropagation();
      if (!(event.detail > 1)) handle();
    });
    return target;
  }

  // src/items.ts
  function libraryID(library) {
    return library.kind === "user" ? Zotero.Libraries.userLibraryID : Zotero.Groups.getLibraryIDFromGroupID(library.id);
  }
  function findItem(library, key) {
    return library && Zotero.Items.getByLibraryAndKey(library, key) || void 0;
  }
  function inCollection(item, { collection_key, subcollections }) {
    const isWithin = (id) => {
      const { key, parentID, deleted } = Zotero.Collections.get(id);
      return !deleted && (key === collection_key || subcollections && Boolean(parentID) && isWithin(parentID));
    };
    return item.getCollections().some(isWithin);
  }
  function tagNames(item) {
    return item.getTags().map(({ tag }) => tag);
  }
  async function saveDelta(item, delta, options2 = {}) {
    apply(item, delta);
    await item.save(options2);
    apply(item, delta);
  }
  function apply(item, { add, remove }) {
    for (const name of remove) if (item.hasTag(name)) item.removeTag(name);
    for (const name of add) if (!item.hasTag(name)) item.addTag(name, 0);
  }

  // src/kinds.ts
  function isValue(kind) {
    return kind === "number" || kind === "text";
  }
  function hasTags(kind) {
    return kind !== "records" && !isValue(kind);
  }
  function takesOne(kind) {
    return kind === "single" || isValue(kind);
  }
  function shownName(field, name) {
    if (name === NONE_APPLIES) return isValue(field.kind) ? field.none_name : name;
    return field.unit ? `${name} ${field.unit}` : name;
  }

  // src/lifetime.ts
  var ADDON_ID = "addon@tagwright.invalid";
  var Lifetime = class {
    cleanups = [];
    ended = false;
    add(cleanup) {
      this.cleanups.push(cleanup);
    }
    end() {
      this.ended = true;
      for (const cleanup of this.cleanups.splice(0).reverse()) {
        try {
          cleanup();
        } catch (error) {
          Zotero.logError(error);
        }
      }
    }
    /** A function that runs `work` once it has not been called for a while. */
    debounced(work, milliseconds) {
      let timer;
      this.add(() => clearTimeout(timer));
      return () => {
        clearTimeout(timer);
        if (!this.ended) timer = setTimeout(work, milliseconds);
      };
    }
  };
  function delay(milliseconds) {
    return new Promise((resolve) => setTimeout(resolve, milliseconds));
  }

  // src/strings.ts
  var localization;
  function text(name, values = {}) {
    localization ??= new Localization(["tagwright.ftl"], true);
    return localization.formatValueSync(`tagwright-${name}`, values) ?? name;
  }
  function explain(error) {
    return error?.message ?? String(error);
  }

  // src/columns.ts
  var KEY_END = "";
  function stateCell(known, key, tags, words) {
    const row = known.rows.get(key);
    if (row?.excluded) return words.excluded ?? "";
    return words[tags.status ?? row?.status ?? (row?.queued ? "queued" : "")] ?? "";
  }
  function fieldCell(known, field, key, tags) {
    if (field.kind === "records") {
      const count = known.rows.get(key)?.rows[field.name];
      return count === void 0 ? "" : text("cell-rows", { count });
    }
    if (isValue(field.kind)) {
      const { value, suggested } = known.rows.get(key)?.values[field.name] ?? {};
      if (value === void 0) return "";
      const shown = `${suggested ? `${known.review.marks.suggested} ` : ""}${value === NONE_APPLIES ? text("cell-not-reported") : value}`;
      return field.kind === "number" ? sortKey(Number(value)) + KEY_END + shown : shown;
    }
    return tags.cells.get(field.name) ?? "";
  }
  function readTags({ convention, review }, tags) {
    const [labels, cells] = [convention.labels(tags), /* @__PURE__ */ new Map()];
    for (const field of new Set(labels.map((tag) => tag.field))) {
      const names = (suggested) => labels.filter((tag) => tag.field === field && tag.suggested === suggested).map((tag) => tag.name);
      const own = names(false).sort();
      const open = names(true).filter((name) => !own.includes(name));
      cells.set(field.name, [...own, ...open.sort().map((name) => `${review.marks.suggested} ${name}`)].join(", "));
    }
    return { status: convention.status(tags), cells };
  }
  function reader(directory, known) {
    let last;
    let reading;
    const byTags = /* @__PURE__ */ new Map();
    const read = (tags) => {
      const key = tags.join("\n");
      if (!byTags.has(key)) byTags.set(key, readTags(known, tags));
      return byTags.get(key);
    };
    return (item) => {
      if (item === last) return reading;
      if (!last) Promise.resolve().then(() => last = void 0);
      last = item;
      return reading = directory.holds(known, item) ? read(tagNames(item)) : void 0;
    };
  }
  function sortKey(number) {
    if (Number.isNaN(number)) return "z";
    const bytes = new DataView(new ArrayBuffer(8));
    bytes.setFloat64(0, number);
    const bits = bytes.getBigUint64(0);
    const ordered = number < 0 ? BigInt.asUintN(64, ~bits) : bits | 1n << 63n;
    return [...ordered.toString(16).padStart(16, "0")].map((digit) => "bcdfgjkmnpqrstvx"[parseInt(digit, 16)]).join("");
  }
  function numberCell(_row, data, column, _first, doc) {
    return element(doc, "span", { class: `cell ${column.className}` }, data.split(KEY_END).at(-1));
  }
  function showColumns(lifetime2, directory) {
    const registered = /* @__PURE__ */ new Map();
    let columns = /* @__PURE__ */ new Map();
    let drawn = /* @__PURE__ */ new Map();
    const update2 = () => {
      columns = wanted(directory);
      for (const [key, { label, numeric, id }] of registered) {
        if (columns.get(key)?.label === label && columns.get(key)?.numeric === numeric) continue;
        Zotero.ItemTreeManager.unregisterColumn(id);
        registered.delete(key);
      }
      for (const [key, column] of columns) {
        if (registered.has(key)) continue;
        const id = Zotero.ItemTreeManager.registerColumn({
          dataKey: key,
          label: column.label,
          pluginID: ADDON_ID,
          dataProvider: (item) => columns.get(key)?.cell(item) ?? "",
          ...column.numeric && { renderCell: numberCell },
          zoteroPersist: ["width", "hidden", "sortDirection"]
        });
        if (id) registered.set(key, { ...column, id });
      }
      const before = drawn;
      drawn = rowStates(directory);
      const changed = [.../* @__PURE__ */ new Set([...before.keys(), ...drawn.keys()])].filter((id) => before.get(id) !== drawn.get(id));
      if (changed.length) Zotero.Notifier.trigger("refresh", "item", changed);
    };
    directory.listeners.add(update2);
    lifetime2.add(() => {
      directory.listeners.delete(update2);
      for (const { id } of registered.values()) Zotero.ItemTreeManager.unregisterColumn(id);
    });
    update2();
  }
  function rowStates(directory) {
    const states = /* @__PURE__ */ new Map();
    for (const { library, rows: rows2 } of directory.reviews) {
      for (const row of library ? rows2.values() : []) {
        const id = Zotero.Items.getIDFromLibraryAndKey(library, row.key);
        if (id)
          states.set(
            id,
            (states.get(id) ?? "") + JSON.stringify([row.status === null && row.queued, row.excluded, row.rows, row.values])
          );
      }
    }
    return states;
  }
  function wanted(directory) {
    const columns = /* @__PURE__ */ new Map();
    const states = ["waiting", "checked", "attention", "queued", "excluded"];
    const words = Object.fromEntries(states.map((state) => [state, text(`state-${state}`)]));
    for (const known of directory.reviews) {
      const { id, name, scheme } = known.review;
      const read = reader(directory, known);
      const add = (key, label, cell, numeric = false) => columns.set(`review${id}-${key}`, {
        label,
        numeric,
        cell: (item) => {
          const tags = read(item);
          return tags ? cell(item.key, tags) : "";
        }
      });
      if (!known.review.screening)
        add("state", text("column-state", { review: name }), (key, tags) => stateCell(known, key, tags, words));
      for (const field of scheme.fields) {
        const key = field.name.replace(/[^a-z0-9]/gi, (character) => `_${character.charCodeAt(0)}_`);
        const label = text("column-field", { field: field.name, review: name });
        add(`field-${key}`, label, (key2, tags) => fieldCell(known, field, key2, tags), field.kind === "number");
      }
    }
    return columns;
  }

  // src/prefs.ts
  var BRANCH = "extensions.tagwright.";
  var DEFAULTS = {
    url: "http://127.0.0.1:23180",
    token: "",
    pairingFile: "",
    /** The program and state folder that the person has allowed the add-on to start. */
    program: "",
    startWithZotero: "yes",
    coder: "",
    key: "E"
  };
  function pref(name) {
    return String(Zotero.Prefs.get(BRANCH + name, true) ?? DEFAULTS[name]);
  }
  function setPref(name, value) {
    Zotero.Prefs.set(BRANCH + name, value, true);
  }
  function clearPrefs() {
    for (const name of Object.keys(DEFAULTS)) Zotero.Prefs.clear(BRANCH + name, true);
  }
  function coder() {
    return (pref("coder").trim() || Zotero.Users.getCurrentUsername() || "").slice(0, 200);
  }

  // src/service.ts
  var CONNECTION_REFUSED = 2152398861;
  var PATIENCE = 3e4;
  var Refused = class extends Error {
    constructor(message, status) {
      super(message);
      this.status = status;
    }
    status;
  };
  var Unreachable = class extends Error {
    constructor(mayHaveArrived) {
      super(text("service-down"));
      this.mayHaveArrived = mayHaveArrived;
    }
    mayHaveArrived;
  };
  function isLoopback(address) {
    return /^http:\/\/(127\.0\.0\.1|localhost|\[::1\]):\d{1,5}\/?$/.test(address);
  }
  var call = (route, parameters = [], body) => new Promise((resolve, reject) => {
    if (!isLoopback(pref("url"))) return reject(new Refused(text("address-not-local"), 0));
    const [method = "", template = ""] = route.split(" ");
    const values = [...parameters];
    const path = template.replace(/\{\w+\}/g, () => encodeURIComponent(values.shift() ?? ""));
    const request = new XMLHttpRequest();
    request.open(method, `${pref("url").replace(/\/$/, "")}/api/v1${path}`);
    request.timeout = PATIENCE;
    request.responseType = "json";
    request.setRequestHeader("Authorization", `Bearer ${pref("token")}`);
    request.setRequestHeader("Content-Type", "application/json");
    request.setRequestHeader("Connection", "close");
    request.onload = () => {
      if (request.status === 200 && request.response) resolve(request.response);
      else if (request.status === 401) reject(new Refused(text("token-refused"), 401));
      else if (typeof request.response?.error === "string") reject(new Refused(request.response.error, request.status));
      else reject(new Unreachable(true));
    };
    request.onerror = () => reject(new Unreachable(request.channel?.status !== CONNECTION_REFUSED));
    request.ontimeout = () => reject(new Unreachable(true));
    request.send(method === "POST" ? JSON.stringify(body ?? {}) : null);
  });

  // src/tags.ts
  function tidy(name) {
    return name.replace(/[\ufe00-\ufe0f]|[\u200b\u2060\ufeff]/g, "").normalize("NFC").replace(/\s+/g, " ").trim();
  }
  function fold(name) {
    return tidy(name).toUpperCase().toLowerCase().normalize("NFC");
  }
  var squeeze = (tag) => fold(tag).replaceAll(" ", "");
  var Convention = class {
    constructor(review) {
      this.review = review;
      for (const field of review.scheme.fields) {
        if (hasTags(field.kind)) this.fields.set(fold(this.head(field.name)), field);
      }
      for (const status of ["attention", "checked", "waiting"]) {
        this.statuses.set(squeeze(this.statusTag(status)), status);
      }
    }
    review;
    fields = /* @__PURE__ */ new Map();
    statuses = /* @__PURE__ */ new Map();
    // A library has few distinct tags, and sorting a column reads all of them for every row.
    parsed = /* @__PURE__ */ new Map();
    meanings = /* @__PURE__ */ new Map();
    statusTag(status) {
      return `${this.review.marks[status]} ${this.review.name}`;
    }
    labelTag(field, name) {
      return tidy(`${this.head(field)}: ${name}`);
    }
    statusOf(tag) {
      if (!this.meanings.has(tag)) this.meanings.set(tag, this.statuses.get(squeeze(tag)));
      return this.meanings.get(tag);
    }
    /** A ✅ that a person has just added stands beside the ❓ until the service takes that off. */
    status(tags) {
      const present2 = tags.map((tag) => this.statusOf(tag));
      return ["checked", "attention", "waiting"].find((status) => present2.includes(status)) ?? null;
    }
    labels(tags, field) {
      return tags.flatMap((tag) => {
        if (!this.parsed.has(tag)) this.parsed.set(tag, this.parse(tag));
        const label = this.parsed.get(tag);
        return label && (field === void 0 || label.field.name === field) ? [label] : [];
      });
    }
    head(field) {
      return this.review.prefix ? `${this.review.prefix}/${field}` : field;
    }
    parse(spelling) {
      const [before = "", ...rest] = tidy(spelling).split(":");
      const [head, typed, mark] = [fold(before), rest.join(":").trim(), fold(this.review.marks.suggested)];
      const suggested = !this.fields.has(head) && head.startsWith(mark);
      const field = this.fields.get(suggested ? head.slice(mark.length).trim() : head);
      if (!field || !typed) return null;
      const known = [NONE_APPLIES, ...field.labels.map((label) => label.name)].find((name) => fold(name) === fold(typed));
      return { spelling, field, name: known ?? typed, suggested };
    }
  };

  // src/directory.ts
  var Directory = class {
    constructor(call2, saved) {
      this.call = call2;
      this.saved = saved;
      this.index(saved.reviews);
    }
    call;
    saved;
    reviews = [];
    /** The version of the add-on that comes with the service. */
    offeredVersion = "";
    link = pref("token") ? "connecting" : "unpaired";
    problem = "";
    listeners = /* @__PURE__ */ new Set();
    /** Runs whenever the service has answered, before anything is drawn from it. */
    onAnswer = async () => {
    };
    latest = "";
    asking;
    get online() {
      return this.link === "online";
    }
    find(reviewID) {
      return this.reviews.find(({ review }) => review.id === reviewID);
    }
    /** The reviews that code the item. */
    reviewsOf(item) {
      return this.reviews.filter((known) => !known.review.screening && this.holds(known, item));
    }
    screeningsOf(item) {
      return this.reviews.filter((known) => known.review.screening && this.holds(known, item));
    }
    /** Without the service, a paper is known by its status tag. A record is always known by its collection. */
    holds({ review, library, rows: rows2, convention }, item) {
      if (library !== item.libraryID || item.deleted || !item.isRegularItem()) return false;
      if (review.screening) return inCollection(item, review.source);
      return rows2.has(item.key) || !this.online && convention.status(tagNames(item)) !== null;
    }
    refresh() {
      this.asking ??= this.ask().finally(() => {
        this.asking = void 0;
      });
      return this.asking;
    }
    /** Notes what a failed request says about the service. */
    failed(error) {
      this.setLink(error instanceof Refused ? "refused" : "down", explain(error));
    }
    changed() {
      for (const listener of [...this.listeners]) listener();
    }
    async ask() {
      if (!pref("token")) {
        this.latest = "";
        this.index([]);
        return this.setLink("unpaired");
      }
      try {
        const { reviews, addon_version = "0.1.0" } = await this.call("GET /addon/overview");
        const answer2 = JSON.stringify([reviews, addon_version]);
        const isNews = answer2 !== this.latest;
        [this.latest, this.offeredVersion] = [answer2, addon_version];
        if (isNews) {
          this.index(reviews);
          this.saved.reviews = reviews;
          this.saved.save();
        }
        await this.onAnswer();
        this.setLink("online", "", isNews);
      } catch (error) {
        this.failed(error);
      }
    }
    setLink(link, problem = "", isNews = false) {
      if (link === this.link && problem === this.problem && !isNews) return;
      [this.link, this.problem] = [link, problem];
      this.changed();
    }
    index(reviews) {
      this.reviews = reviews.map((review) => ({
        review,
        convention: new Convention(review),
        library: libraryID(review.source.library),
        rows: new Map(review.papers.map((row) => [row.key, row]))
      }));
    }
  };

  // src/offline.ts
  var LONGEST_TAG = 255;
  function viewFromTags(convention, fields, tags, last) {
    return {
      id: last?.id ?? 0,
      key: last?.key ?? "",
      status: convention.status(tags),
      queued: false,
      blind: false,
      held_change: null,
      coding_id: last?.coding_id ?? null,
      reading: last?.reading ?? null,
      about: last?.about ?? {},
      reasoning: last?.reasoning ?? "",
      problems: [],
      exclusion: last?.exclusion,
      fields: fields.map((field) => {
        const earlier = last?.fields.find((each) => each.name === field.name);
        return fieldFromTags(field, convention.labels(tags, field.name), earlier);
      })
    };
  }
  function fieldFromTags(field, tags, earlier) {
    if (earlier && !hasTags(field.kind)) return earlier;
    const own = tags.filter((tag) => !tag.suggested);
    const names = new Map([...tags, ...earlier?.labels ?? [], ...field.labels].map(({ name }) => [fold(name), name]));
    const labels = [...names].map(([folded, name]) => {
      const on = tags.filter((tag) => fold(tag.name) === folded);
      const known = earlier?.labels.find((label) => fold(label.name) === folded);
      const absent = known && known.standing !== "other" ? "rejected" : "other";
      return {
        definition: field.labels.find((label) => label.name === name)?.definition ?? "",
        confidence: null,
        reasoning: "",
        evidence: [],
        derived: false,
        span: null,
        ...known,
        name,
        standing: on.some((tag) => !tag.suggested) ? "accepted" : on.length ? "suggested" : absent
      };
    });
    const none = own.some((tag) => tag.name === NONE_APPLIES);
    const unchanged = labels.every(
      ({ name, standing }) => standing === (earlier?.labels.find((label) => label.name === name)?.standing ?? "other")
    );
    return {
      name: field.name,
      kind: field.kind,
      question: field.question,
      settled: Boolean(unchanged && earlier?.settled) || own.length === 1 && (none || field.kind === "single"),
      none_applies: none,
      disputed: false,
      unit: field.unit,
      none_name: NONE_APPLIES,
      // Tags may have changed what applies, so nothing is hidden.
      applies: null,
      applies_when: "",
      labels,
      rows: [],
      suggested_rows: [],
      trees: earlier?.trees ?? {},
      passages: earlier?.passages ?? [],
      remark: "",
      doubts: []
    };
  }
  function deltaFor(convention, fields, tags, decision) {
    const ticks = tags.filter((tag) => convention.statusOf(tag) === "checked");
    if (decision.unchecked || decision.quote) return null;
    if (decision.kind === "check") return { add: ticks.length ? [] : [convention.statusTag("checked")], remove: [] };
    if (decision.kind === "uncheck") return { add: [], remove: ticks };
    const field = fields.find((each) => each.name === decision.field);
    if (!field || !hasTags(field.kind)) return null;
    const name = decision.kind === "none" ? NONE_APPLIES : decision.label ?? "";
    const present2 = convention.labels(tags, field.name);
    const same = present2.filter((tag) => fold(tag.name) === fold(name));
    const spellings = (some) => some.map((tag) => tag.spelling);
    if (decision.kind === "reject" || decision.kind === "withdraw") {
      return same.length ? { add: [], remove: spellings(same) } : null;
    }
    if (decision.kind !== "accept" && decision.kind !== "none") return null;
    const label = convention.labelTag(field.name, name);
    if (label.length > LONGEST_TAG) return null;
    const excluded = present2.filter(
      (tag) => !tag.suggested && !same.includes(tag) && (field.kind === "single" || [name, tag.name].includes(NONE_APPLIES))
    );
    return {
      add: same.some((tag) => !tag.suggested) ? [] : [label],
      remove: spellings([...same.filter((tag) => tag.suggested), ...excluded])
    };
  }

  // src/sheet.ts
  var REACTION_TIME = 1e3;
  function suggestions(view) {
    return (view?.fields ?? []).flatMap(
      ({ name: field, labels }) => labels.filter(({ standing }) => standing === "suggested").map(({ name }) => `${field}: ${name}`)
    );
  }
  var Sheet = class {
    constructor(desk, first, item) {
      this.desk = desk;
      this.first = first;
      this.item = item;
    }
    desk;
    first;
    item;
    cursor = "";
    message = "";
    lastQuote = { stop: "", quote: "" };
    /** While a box is open the pane is not redrawn, so what its answer is based on must not change either. */
    frozen = false;
    /** When a decision last brought up suggestions, as one does that makes another field apply. */
    widenedAt = 0;
    served;
    undos = [];
    revision = 0;
    replacedAt = 0;
    get known() {
      return this.desk.directory.find(this.first.review.id) ?? this.first;
    }
    get paperID() {
      return this.known.rows.get(this.item.key)?.id;
    }
    get view() {
      const { directory } = this.desk;
      if (directory.online || directory.link === "connecting") return this.served;
      return viewFromTags(this.known.convention, this.known.review.scheme.fields, tagNames(this.item), this.served);
    }
    get online() {
      return this.desk.directory.online;
    }
    /** A key pressed this soon after the labels were changed from elsewhere was meant for the old ones. */
    get justReplaced() {
      return Date.now() - this.replacedAt < REACTION_TIME;
    }
    get canUndo() {
      return this.undos.length > 0;
    }
    async load() {
      if (!this.desk.directory.online || this.paperID === void 0) return;
      const revision = ++this.revision;
      try {
        const view = await this.desk.call("GET /papers/{paper_id}", [this.paperID]);
        if (revision !== this.revision || this.frozen) return;
        const { coding_id, seen } = this.served ?? view;
        if (coding_id !== view.coding_id) this.cursor = "";
        if (coding_id !== view.coding_id || seen !== view.seen) this.replacedAt = Date.now();
        this.show(view);
      } catch (error) {
        if (error instanceof Refused && error.status !== 401) this.message = error.message;
        else this.desk.directory.failed(error);
      }
    }
    show(view) {
      this.revision++;
      this.served = view;
    }
    async decide(decision) {
      const { directory, call: call2 } = this.desk;
      const paper = this.paperID;
      if (!directory.online || paper === void 0) return this.decideByTags(decision);
      const action = {
        ...decision,
        id: crypto.randomUUID(),
        route: "addon",
        coder: coder(),
        coding_id: decision.unchecked ? null : this.served?.coding_id ?? null,
        ...!decision.unchecked && { seen: this.seen(decision) }
      };
      try {
        const before = suggestions(this.served);
        this.show(await call2("POST /addon/papers/{paper_id}/actions", [paper], action));
        if (suggestions(this.served).some((each) => !before.includes(each))) this.widenedAt = Date.now();
      } catch (error) {
        if (!(error instanceof Unreachable)) throw error;
        directory.failed(error);
        if (!error.mayHaveArrived) return this.decideByTags(decision);
        await this.desk.keepUnanswered(this, paper, action);
        throw new Error(text("decision-unanswered"), { cause: error });
      }
      this.recorded(paper, action);
    }
    /** The service has this action. */
    recorded(paper, action) {
      const leavesRows = QUOTE_DECISIONS.some((kind) => kind === action.kind);
      const draft = action.field === void 0 || leavesRows ? void 0 : this.draft(action.field);
      if (draft) this.setDraft(action.field, void 0);
      const spread = () => {
        this.desk.writeTags(paper);
        if (action.kind === "exclude" || action.kind === "readmit") this.desk.directory.refresh();
      };
      this.remember(async () => {
        this.show(await this.desk.call("POST /addon/papers/{paper_id}/actions/{action_id}/undo", [paper, action.id]));
        if (draft) this.setDraft(action.field, draft);
        spread();
      });
      spread();
    }
    async undo() {
      const last = this.undos.at(-1);
      if (!last) throw new Error(text("nothing-to-undo"));
      try {
        await last.run();
      } catch (error) {
        if (error instanceof Refused) this.undos.pop();
        throw error;
      }
      this.undos.pop();
      this.cursor = last.cursor;
    }
    /** The usual reasons for excluding a paper, and those that this review has used. */
    async reasons() {
      if (!this.online) throw new Error(text("needs-service"));
      return (await this.desk.call("GET /reviews/{review_id}/exclusions", [this.known.review.id])).reasons;
    }
    async chooseAttachment(key) {
      const choose = (key2) => this.desk.call("POST /addon/papers/{paper_id}/attachment", [this.paperID ?? 0], { key: key2 });
      const { previous } = await choose(key);
      this.remember(() => choose(previous));
      this.message = text("attachment-chosen");
    }
    draft(field) {
      return this.desk.saved.drafts[this.draftKey(field)];
    }
    /** Rows count only once their field is confirmed, or editing one would accept the others unseen. */
    editRows(field, rows2) {
      const before = this.draft(field);
      if (!before) this.rebaseDraft(field);
      this.remember(async () => this.setDraft(field, before));
      this.setDraft(field, rows2);
    }
    /** Notes the recorded rows that a draft hides. True if they have changed since it was begun or last rebased. */
    rebaseDraft(field) {
      const [{ draftBases }, key] = [this.desk.saved, this.draftKey(field)];
      const [before, rows2] = [draftBases[key], this.served?.fields.find(({ name }) => name === field)?.rows];
      if (rows2) draftBases[key] = JSON.stringify(rows2);
      return before !== void 0 && before !== draftBases[key];
    }
    typed(field) {
      return this.desk.saved.typed[this.draftKey(field)];
    }
    setTyped(field, typed) {
      if (typed) this.desk.saved.typed[this.draftKey(field)] = typed;
      else delete this.desk.saved.typed[this.draftKey(field)];
    }
    /** Apart from `setTyped`, which runs at each keystroke. */
    keepTyped() {
      this.desk.saved.save();
    }
    /** The tags that a decision is about, to tell later whether anyone has changed them. */
    tagsOf({ field }) {
      const [{ convention }, tags] = [this.known, tagNames(this.item)];
      const spellings = convention.labels(tags, field).map((tag) => tag.spelling);
      return JSON.stringify([spellings.sort(), field === void 0 && convention.status(tags) === "checked"]);
    }
    /** What the service must still have for the decision to count. Older services have no such thing. */
    seen({ field }) {
      return (this.served?.fields.find(({ name }) => name === field) ?? this.served)?.seen;
    }
    async decideByTags(decision) {
      const { convention, review } = this.known;
      const delta = deltaFor(convention, review.scheme.fields, tagNames(this.item), decision);
      if (!delta) throw new Error(text("needs-service"));
      const edit = (change) => Zotero.DB.executeTransaction(() => saveDelta(this.item, change));
      await edit(delta);
      this.remember(() => edit({ add: delta.remove, remove: delta.add }));
    }
    remember(run) {
      this.undos.push({ cursor: this.cursor, run });
    }
    setDraft(field, rows2) {
      const { saved } = this.desk;
      if (rows2) saved.drafts[this.draftKey(field)] = rows2;
      else for (const kept of [saved.drafts, saved.draftBases]) delete kept[this.draftKey(field)];
      saved.save();
    }
    draftKey(field) {
      return `${this.known.review.id}/${this.item.key}/${field}`;
    }
  };

  // src/dialogs.ts
  var parent = (window) => window;
  function tell(window, message) {
    Services.prompt.alert(parent(window), text("name"), message);
  }
  async function attempt(window, work) {
    try {
      await work();
    } catch (error) {
      tell(window, explain(error));
    }
  }
  function agrees(window, question, yes) {
    const { BUTTON_POS_0, BUTTON_POS_1, BUTTON_TITLE_IS_STRING, BUTTON_TITLE_CANCEL } = Services.prompt;
    const buttons = BUTTON_POS_0 * BUTTON_TITLE_IS_STRING + BUTTON_POS_1 * BUTTON_TITLE_CANCEL;
    return Services.prompt.confirmEx(parent(window), text("name"), question, buttons, yes, "", "", "", { value: false }) === 0;
  }
  function askText(window, question, value) {
    const answer2 = { value };
    const given = Services.prompt.prompt(parent(window), text("name"), question, answer2, "", { value: false });
    return given && answer2.value.trim() || void 0;
  }
  function askWhich(window, question, options2) {
    const answer2 = { value: 0 };
    return Services.prompt.select(parent(window), text("name"), question, options2, answer2) ? answer2.value : void 0;
  }
  async function askFile(window, title, kind, pattern) {
    const { FilePicker } = ChromeUtils.importESModule("chrome://zotero/content/modules/filePicker.mjs");
    const dialog = new FilePicker();
    dialog.init(window, title, dialog.modeOpen);
    dialog.appendFilter(kind, pattern);
    dialog.appendFilters(dialog.filterAll);
    return await dialog.show() === dialog.returnOK ? dialog.file : void 0;
  }
  function announce(message) {
    const popup = new Zotero.ProgressWindow();
    popup.changeHeadline(text("name"));
    new popup.ItemProgress("", message).setProgress(100);
    popup.show();
    popup.startCloseTimer(4e3);
  }

  // src/offer.ts
  var isPath = (path) => typeof path === "string" && PathUtils.isAbsolute(path);
  async function readOffer(path) {
    return parseOffer(await IOUtils.readJSON(path).catch(() => null));
  }
  function parseOffer(offer) {
    const { url, token, python, home } = offer ?? {};
    if (typeof url !== "string" || !isLoopback(url) || typeof token !== "string" || !/^[!-~]+$/.test(token)) {
      throw new Error(text("pairing-file-bad"));
    }
    return { url, token, ...isPath(python) && isPath(home) && { program: { python, home } } };
  }
  async function offeredProgram() {
    const offer = await readOffer(pref("pairingFile") || usualFile()).catch(() => void 0);
    if (!offer?.program) throw new Error(text("program-unknown"));
    if (offer.token !== pref("token")) throw new Error(text("token-refused"));
    return offer.program;
  }
  function usualFile() {
    const variable = (name) => PathUtils.isAbsolute(Services.env.get(name)) ? Services.env.get(name) : "";
    const home = Services.dirsvc.get("Home", Ci.nsIFile).path;
    let data = variable("XDG_DATA_HOME") || PathUtils.join(home, ".local", "share");
    if (Zotero.isMac) data = variable("XDG_DATA_HOME") || PathUtils.join(home, "Library", "Application Support");
    if (Zotero.isWin) data = variable("LOCALAPPDATA") || PathUtils.join(home, "AppData", "Local");
    return PathUtils.join(variable("TAGWRIGHT_HOME") || PathUtils.join(data, "tagwright"), "pairing.json");
  }

  // src/starter.ts
  function allow(program) {
    setPref("program", program ? JSON.stringify(program) : "");
  }
  var isAllowed = (program) => pref("program") === JSON.stringify(program);
  var Starter = class {
    constructor(directory) {
      this.directory = directory;
      directory.listeners.add(() => directory.online && (this.problem = ""));
    }
    directory;
    /** Why the last start failed. */
    problem = "";
    launching;
    process;
    get starting() {
      return Boolean(this.launching);
    }
    /** Whether the service is the add-on's own, which ends with it. */
    get owned() {
      return Boolean(this.process);
    }
    get automatic() {
      return pref("startWithZotero") === "yes" && pref("program") !== "";
    }
    async setAutomatic(window, wanted2) {
      if (!wanted2 || await this.consented(window)) setPref("startWithZotero", wanted2 ? "yes" : "no");
    }
    /** The program itself finds out whether a service is running. One that still answers may be on its way out. */
    async startUnasked() {
      if (!this.automatic) return;
      await this.launch(async () => {
        const program = await offeredProgram();
        if (!isAllowed(program)) throw new Error(text("program-changed"));
        return program;
      });
    }
    /** For something that the person has asked for. False if they would rather not have the service started. */
    async start(window) {
      await this.launching;
      await this.directory.refresh();
      if (this.directory.link === "down" && !this.owned) {
        const program = await this.consented(window);
        if (!program) return false;
        await this.launch(async () => program);
      }
      if (this.directory.link === "unpaired") throw new Error(text("unpaired"));
      if (!this.directory.online) throw new Error(this.problem || this.directory.problem);
      return true;
    }
    /** The service ends in good order when its input is closed. */
    async stop() {
      await this.launching;
      const { process } = this;
      await process?.stdin.close();
      await process?.wait();
    }
    async consented(window) {
      const program = await offeredProgram();
      if (!isAllowed(program) && !agrees(window, text("program-question", { ...program }), text("pairing-allow"))) return;
      allow(program);
      return program;
    }
    launch(find) {
      this.problem = "";
      this.launching ??= find().then((program) => this.run(program)).catch((error) => void (this.problem = explain(error))).finally(() => {
        this.launching = void 0;
        this.directory.changed();
      });
      this.directory.changed();
      return this.launching;
    }
    async run({ python, home }) {
      if (!await IOUtils.exists(python)) throw new Error(text("program-gone", { python }));
      const { Subprocess } = ChromeUtils.importESModule("resource://gre/modules/Subprocess.sys.mjs");
      const process = await Subprocess.call({
        command: python,
        arguments: ["-P", "-X", "utf8", "-m", "tagwright", "serve-for-zotero", new URL(pref("url")).port],
        environment: { TAGWRIGHT_HOME: home },
        environmentAppend: true,
        stderr: "stdout"
      });
      this.process = process;
      process.wait().then(() => {
        if (this.process === process) this.process = void 0;
        return this.directory.refresh();
      });
      setPref("url", await addressFrom(process));
      await this.directory.refresh();
      if (!this.directory.online) await this.directory.refresh();
    }
  };
  async function addressFrom({ stdout }) {
    let output = "";
    for (let more; more = await stdout.readString(); ) {
      output += more;
      const address = output.split(/\r?\n/).slice(0, -1).find(isLoopback);
      if (address) return address;
    }
    const cause = output.trim().split("\n").at(-1) ?? "";
    throw new Error(text("start-failed", { cause: cause.replace(/^Error: /, "") }));
  }

  // src/desk.ts
  var Desk = class {
    constructor(call2, saved, version) {
      this.call = call2;
      this.saved = saved;
      this.version = version;
      this.directory = new Directory(call2, saved);
      this.starter = new Starter(this.directory);
      this.directory.onAnswer = () => this.resend();
    }
    call;
    saved;
    version;
    directory;
    starter;
    reloaders = /* @__PURE__ */ new Set();
    sheets = /* @__PURE__ */ new Map();
    tagsOwed = /* @__PURE__ */ new Set();
    writing = false;
    sheet(known, item) {
      const id = `${known.review.id}/${item.id}`;
      if (!this.sheets.has(id)) this.sheets.set(id, new Sheet(this, known, item));
      return this.sheets.get(id);
    }
    /** Whoever shows a paper listens here, to ask the service for it again. */
    whenStale(lifetime2, reload) {
      const soon = lifetime2.debounced(reload, 50);
      for (const listeners of [this.directory.listeners, this.reloaders]) {
        listeners.add(soon);
        lifetime2.add(() => listeners.delete(soon));
      }
    }
    reload() {
      for (const reload of [...this.reloaders]) reload();
    }
    /** One request at a time, so that a slow pass cannot take up all the service's threads. */
    async writeTags(paper) {
      this.tagsOwed.add(paper);
      if (this.writing) return;
      this.writing = true;
      for (const each of this.tagsOwed) {
        this.tagsOwed.delete(each);
        await this.call("POST /addon/papers/{paper_id}/tags", [each]).catch(() => {
        });
      }
      this.writing = false;
    }
    async keepUnanswered(sheet, paper, action) {
      const review = sheet.known.review.id;
      this.saved.unanswered.push({ review, paper, key: sheet.item.key, action, tags: sheet.tagsOf(action) });
      await this.saved.save();
    }
    /** The service applies an action's id only once. A decision that later tag edits have overtaken is dropped. */
    async resend() {
      for (const { review, paper, key, action, tags } of [...this.saved.unanswered]) {
        const known = this.directory.find(review);
        const item = known?.rows.get(key)?.id === paper && findItem(known.library, key);
        const sheet = known && item && this.sheet(known, item);
        if (sheet && sheet.tagsOf(action) === tags) {
          try {
            await this.call("POST /addon/papers/{paper_id}/actions", [paper], action);
            sheet.recorded(paper, action);
            sheet.message = "";
          } catch (error) {
            if (!(error instanceof Refused)) throw error;
            sheet.message = error.message;
          }
        }
        this.saved.unanswered.shift();
        await this.saved.save();
      }
    }
  };

  // src/writes/operations.ts
  var OURS = "tagwright";
  var options = () => ({ skipSelect: true, notifierData: { [OURS]: true } });
  var done = (applied, item = {}) => ({ outcome: "done", applied, item });
  var invalid = (message) => ({ outcome: "invalid", message });
  var HIGHLIGHT_FIELDS = ["Type", "Text", "Comment", "Color", "PageLabel", "Position", "SortIndex"];
  var operations = {
    async tags(item, change) {
      const names = tagNames(item);
      const { present: present2, ignored } = change.condition ?? { present: [], ignored: names };
      const applied = present2.every((name) => names.includes(name)) && names.every((name) => present2.includes(name) || ignored.includes(name));
      if (applied) await saveDelta(item, change, options());
      return done(applied, { tags: item.getTags() });
    },
    async note(item, { html, expected }) {
      if (!item.isNote() || item.getNote() !== expected) return done(false);
      item.setNote(html);
      await item.save(options());
      return done(true, item.toJSON());
    },
    async create(parent2, { child }) {
      const isNote = child.itemType === "note";
      if (!(isNote ? parent2.isRegularItem() : child.itemType === "annotation" && parent2.isPDFAttachment())) {
        return invalid("Only a note on a paper or a highlight in a PDF can be made.");
      }
      const item = new Zotero.Item(isNote ? "note" : "annotation");
      try {
        Object.assign(item, { libraryID: parent2.libraryID, parentID: parent2.id });
        if (isNote) item.setNote(child.note);
        else
          for (const part of HIGHLIGHT_FIELDS) Object.assign(item, { [`annotation${part}`]: child[`annotation${part}`] });
        item.setTags(child.tags.map(({ tag }) => tag));
      } catch (error) {
        return invalid(String(error));
      }
      await item.save(options());
      return done(true, item.toJSON());
    },
    async trash(item) {
      if (!item.isNote() && !item.isAnnotation()) return invalid("Only notes and highlights can be put in the trash.");
      item.deleted = true;
      await item.save(options());
      return done(true);
    }
  };

  // src/notices.ts
  var POLL_ONLINE = 3e4;
  var POLL_DOWN = 4e3;
  var SETTLE = 700;
  var LOOK_AGAIN_AFTER = [500, 1500, 4e3];
  function watch(lifetime2, desk) {
    const { directory } = desk;
    const tell2 = lifetime2.debounced(async () => {
      if (!directory.online) return;
      if (Zotero.Sync.Runner.syncInProgress) return tell2();
      await desk.call("POST /addon/changes").catch((error) => directory.failed(error));
      await follow(lifetime2, desk);
    }, SETTLE);
    const notify = (event, type, ids, extra = {}) => {
      if (type === "item" && ["add", "modify", "trash"].includes(event)) {
        const items = Zotero.Items.get(ids).filter((item) => concerns(desk, item));
        if (items.some((item) => !extra[item.id]?.[OURS])) tell2();
        if (items.length) desk.reload();
      } else if (type === "item-tag" ? event === "modify" : ["add", "remove", "delete", "trash"].includes(event)) {
        if (type !== "tag" || event === "delete") tell2();
        desk.reload();
      }
    };
    const types = ["item", "item-tag", "tag", "collection", "collection-item"];
    const observer = Zotero.Notifier.registerObserver({ notify }, [...types], "tagwright");
    lifetime2.add(() => Zotero.Notifier.unregisterObserver(observer));
    let asked = 0;
    const poll = async () => {
      if (directory.online && Date.now() - asked < POLL_ONLINE) return;
      asked = Date.now();
      await directory.refresh();
      desk.reload();
    };
    const timer = setInterval(poll, POLL_DOWN);
    lifetime2.add(() => clearInterval(timer));
    poll();
  }
  async function follow(lifetime2, desk) {
    for (const wait of LOOK_AGAIN_AFTER) {
      await delay(wait);
      if (lifetime2.ended) return;
      desk.reload();
    }
    await desk.directory.refresh();
  }
  function concerns({ directory }, item) {
    if (item.isAnnotation()) return false;
    const paper = item.parentItem || item;
    if (directory.screeningsOf(item).length) return true;
    return directory.reviews.some(
      ({ library, rows: rows2, convention }) => library === paper.libraryID && (rows2.has(paper.key) || convention.status(paper.getTags().map(({ tag }) => tag)))
    );
  }

  // src/menus.ts
  var SCHEME_FILES = "*.toml; *.yaml; *.yml; *.json; *.xlsx; *.xlsm; *.xls; *.ods; *.csv; *.tsv; *.txt";
  var Menus = class {
    constructor(lifetime2, desk, section, screening, window) {
      this.lifetime = lifetime2;
      this.desk = desk;
      this.section = section;
      this.screening = screening;
      this.window = window;
      this.addMenu("zotero-collectionmenu", () => this.forCollection());
      this.addMenu("zotero-itemmenu", () => this.forItems());
      this.addTools();
    }
    lifetime;
    desk;
    section;
    screening;
    window;
    /** The one collection that is selected. */
    collection() {
      const pane = this.window.ZoteroPane;
      const [collection, ...others] = pane.getSelectedCollections?.() ?? [pane.getSelectedCollection()];
      return !others.length && collection || void 0;
    }
    reviewsOf(collection) {
      return this.desk.directory.reviews.filter(
        ({ library, review }) => library === collection?.libraryID && review.source.collection_key === collection.key
      );
    }
    forCollection() {
      const collection = this.collection();
      if (!collection) return [];
      const [own, enabled] = [this.reviewsOf(collection), this.desk.directory.link !== "unpaired"];
      const entries = own.flatMap((known) => {
        const label = (label2) => own.length > 1 ? `${label2} (${known.review.name})` : label2;
        const work = known.review.screening ? [{ label: label(text("menu-screen")), enabled, run: () => this.begin(known) }] : [
          { label: label(text("menu-check")), enabled: true, run: () => this.begin(known) },
          { label: label(text("menu-code-now")), enabled, run: this.served(() => this.codeNow(known)) }
        ];
        return [
          ...work,
          { label: label(text("menu-dashboard")), enabled, run: this.served(() => this.openDashboard(known)) }
        ];
      });
      return [...entries, { label: text("menu-start"), enabled, run: this.served(() => this.startReview(collection)) }];
    }
    begin(known) {
      return known.review.screening ? this.served(() => this.screening.begin(known))() : this.section.begin(known);
    }
    /** Puts the keyboard in the paper in view, or else in the one that is most worth a look. */
    async takeKeyboard() {
      const { directory } = this.desk;
      const here = this.reviewsOf(this.collection());
      const screens = here.length > 0 && here.every(({ review }) => review.screening);
      for (const section of screens ? [this.screening, this.section] : [this.section, this.screening]) {
        if (await section.focusInView()) return;
      }
      const known = here[0] ?? directory.find(this.section.preferredReview) ?? directory.reviews[0];
      if (!known) throw new Error(text(directory.link === "unpaired" ? "unpaired" : "no-review"));
      await this.begin(known);
    }
    /** Starts the service first, if it is not running. */
    served(work) {
      const { directory, starter } = this.desk;
      return async () => {
        if (directory.link === "down") announce(text("service-starting"));
        if (await starter.start(this.window)) await work();
      };
    }
    forItems() {
      const { directory } = this.desk;
      const sheets = this.window.ZoteroPane.getSelectedItems().flatMap(
        (item) => directory.reviewsOf(item).map((known) => this.desk.sheet(known, item))
      );
      if (!sheets.length) return [];
      const undoable = sheets.filter((sheet) => sheet.canUndo);
      const editable = directory.online && sheets.every(({ item }) => item.isEditable());
      return [
        { label: text("menu-code-again"), enabled: editable, run: () => this.codeAgain(sheets) },
        { label: text("menu-accept"), enabled: editable, run: () => this.acceptUnchecked(sheets) },
        { label: text("menu-undo"), enabled: undoable.length > 0, run: () => this.each(undoable, (one) => one.undo()) }
      ];
    }
    async startReview(collection) {
      const { window, desk } = this;
      const { schemes } = await desk.call("GET /codebooks");
      const shipped = schemes.map(({ name: name2, description }) => `${name2} \u2013 ${description.replace(/(?<=\.) .*/s, "")}`);
      const which = askWhich(window, text("start-scheme"), [...shipped, text("start-own-scheme")]);
      if (which === void 0) return;
      const scheme = schemes[which]?.name ?? await askFile(window, text("start-scheme"), text("codebooks"), SCHEME_FILES);
      const name = scheme && askText(window, text("start-name"), collection.name);
      if (!scheme || !name) return;
      const inGroup = collection.libraryID !== Zotero.Libraries.userLibraryID;
      const group = inGroup ? Zotero.Groups.getGroupIDFromLibraryID(collection.libraryID) : null;
      const request = { group, collection_key: collection.key, scheme, name };
      const preview = await desk.call("POST /addon/reviews", [], { ...request, start: false });
      const lines = [
        text("start-preview", { papers: preview.papers, tags: preview.example_tags.map((tag) => `\u201C${tag}\u201D`).join(", ") }),
        preview.papers > preview.with_file && text("start-without-file", { papers: preview.papers - preview.with_file }),
        preview.with_labels > 0 && text("start-with-labels", { papers: preview.with_labels }),
        ...preview.warnings
      ];
      if (!agrees(window, lines.filter(Boolean).join("\n\n"), text("start-agree"))) return;
      await desk.call("POST /addon/reviews", [], { ...request, start: true });
      announce(text("started"));
      await desk.directory.refresh();
      await follow(this.lifetime, desk);
    }
    async codeNow({ review }) {
      const status = await this.desk.call("POST /reviews/{review_id}/sync", [review.id], { refresh: true });
      if (review.paused) throw new Error(text("review-paused"));
      announce(status.problems[0] ?? text("coding-now"));
      await follow(this.lifetime, this.desk);
    }
    async openDashboard(known) {
      const { call: call2 } = this.desk;
      const { url } = await (known ? call2("POST /reviews/{review_id}/dashboard", [known.review.id]) : call2("POST /dashboard"));
      if (!/^http:\/\/(127\.0\.0\.1|localhost|\[::1\]):\d+\//.test(url)) throw new Error(text("address-not-local"));
      Zotero.launchURL(url);
    }
    async codeAgain(sheets) {
      await this.each(sheets, async (sheet) => {
        sheet.show(await this.desk.call("POST /papers/{paper_id}/code", [sheet.paperID ?? 0]));
      });
      announce(text("coding-now"));
    }
    async acceptUnchecked(sheets) {
      const open = sheets.filter(
        ({ known, item }) => ["waiting", "attention"].includes(known.convention.status(tagNames(item)) ?? "")
      );
      if (!open.length) throw new Error(text("accept-nothing"));
      const papers = new Set(open.map(({ item }) => item)).size;
      if (!agrees(this.window, text("accept-question", { papers }), text("accept-agree"))) return;
      await this.each(open, (sheet) => sheet.decide({ kind: "check", unchecked: true }));
    }
    /** One paper's failure does not stop the others. */
    async each(sheets, work) {
      const problems = [];
      for (const sheet of sheets) await work(sheet).catch((error) => problems.push(explain(error)));
      this.desk.reload();
      if (problems.length) throw new Error(text("some-failed", { papers: problems.length, problem: problems[0] ?? "" }));
    }
    addMenu(parentID, entries) {
      const parent2 = this.window.document.getElementById(parentID);
      const popup = this.xul("menupopup");
      const menu = this.xul("menu", { id: `tagwright-${parentID}`, label: text("name") });
      const separator = this.xul("menuseparator");
      const fill = (event) => {
        if (event.target !== parent2) return;
        popup.replaceChildren(...entries().map((entry) => this.menuItem(entry)));
        menu.hidden = separator.hidden = !popup.childElementCount;
      };
      menu.append(popup);
      parent2?.append(separator, menu);
      parent2?.addEventListener("popupshowing", fill);
      this.lifetime.add(() => {
        parent2?.removeEventListener("popupshowing", fill);
        separator.remove();
        menu.remove();
      });
    }
    addTools() {
      const { document } = this.window;
      const entry = { label: text("menu-keyboard"), enabled: true, run: () => this.takeKeyboard() };
      const key = this.xul("key", { id: "tagwright-key", key: pref("key"), modifiers: "accel,shift" });
      key.addEventListener("command", () => attempt(this.window, entry.run));
      const keyset = this.xul("keyset", { id: "tagwright-keyset" });
      keyset.append(key);
      const item = this.menuItem(entry);
      item.id = "tagwright-tools";
      item.setAttribute("key", key.id);
      const open = this.served(() => this.openDashboard());
      const dashboard = this.menuItem({ label: text("menu-tools-dashboard"), enabled: true, run: open });
      dashboard.id = "tagwright-dashboard";
      document.documentElement?.append(keyset);
      document.getElementById("menu_ToolsPopup")?.append(item, dashboard);
      this.lifetime.add(() => [keyset.remove(), item.remove(), dashboard.remove()]);
    }
    menuItem({ label, enabled, run }) {
      const item = this.xul("menuitem", enabled ? { label } : { label, disabled: "true" });
      item.addEventListener("command", (event) => {
        event.stopPropagation();
        attempt(this.window, run);
      });
      return item;
    }
    xul(tag, attributes = {}) {
      const made = this.window.document.createXULElement(tag);
      for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
      return made;
    }
  };

  // src/pairing.ts
  var LOCAL_API = "httpServer.localAPI.enabled";
  function pair(desk, window, chooseFile = false) {
    return attempt(window, async () => {
      const usual = usualFile();
      const found = !chooseFile && await IOUtils.exists(usual);
      if (!found && !chooseFile && !agrees(window, text("pairing-file-missing"), text("pairing-file-choose"))) return;
      const path = found ? usual : await askFile(window, text("pairing-file-title"), "pairing.json", "pairing.json");
      if (!path) return;
      const { url, token, program } = await readOffer(path);
      const question = [
        text("pairing-question", { url, path }),
        program && text("pairing-program", { ...program }),
        !Zotero.Prefs.get(LOCAL_API) && text("pairing-api")
      ];
      if (!agrees(window, question.filter(Boolean).join("\n\n"), text("pairing-allow"))) return;
      setPref("url", url);
      setPref("token", token);
      setPref("pairingFile", path);
      allow(program);
      Zotero.Prefs.set(LOCAL_API, true);
      await desk.directory.refresh();
      if (desk.directory.link === "down") await desk.starter.startUnasked();
    });
  }
  async function pairNewcomer(desk) {
    if (pref("token") || !await IOUtils.exists(usualFile())) return;
    await pair(desk, Services.wm.getMostRecentWindow(""));
  }
  async function unpair(desk) {
    setPref("token", "");
    allow(void 0);
    await desk.starter.stop();
    await desk.directory.refresh();
  }

  // src/pane/mount.ts
  var PATIENCE2 = 1e4;
  function currentReader() {
    return Zotero.Reader.getByTabID(Zotero.getMainWindow().Zotero_Tabs.selectedID);
  }
  function itemInView() {
    const reader2 = currentReader();
    const selected = reader2 ? [Zotero.Items.get(reader2.itemID)] : Zotero.getMainWindow().ZoteroPane.getSelectedItems();
    const paper = selected.length === 1 && selected[0] ? selected[0].topLevelItem : void 0;
    return reader2 || paper === selected[0] ? paper : void 0;
  }
  var Mount = class {
    constructor(lifetime2, rootURI, name, make) {
      this.lifetime = lifetime2;
      const icon = `${rootURI}content/icon.svg`;
      this.paneID = Zotero.ItemPaneManager.registerSection({
        paneID: name,
        pluginID: ADDON_ID,
        header: { l10nID: `tagwright-${name}-section`, icon },
        sidenav: { l10nID: `tagwright-${name}-sidenav`, icon },
        onInit: ({ body, setEnabled, setSectionSummary }) => {
          this.panes.set(body, make({ setEnabled, setSectionSummary }, body));
        },
        onDestroy: ({ body }) => {
          this.panes.get(body)?.destroy();
          this.panes.delete(body);
        },
        onItemChange: ({ body, item, editable }) => this.panes.get(body)?.show(item, editable),
        onRender: ({ body, item, editable }) => this.panes.get(body)?.show(item, editable)
      });
      lifetime2.add(() => {
        Zotero.ItemPaneManager.unregisterSection(this.paneID);
        const places = [...this.panes.values()].map(({ root }) => root.closest("item-details"));
        for (const pane of this.panes.values()) pane.destroy();
        for (const place of places) place?.renderCustomSections?.();
      });
    }
    lifetime;
    panes = /* @__PURE__ */ new Map();
    paneID;
    inView() {
      const { Zotero_Tabs, document } = Zotero.getMainWindow();
      return [...this.panes.values()].find(({ root }) => {
        const tab = root.closest("item-details")?.tabID ?? "zotero-pane";
        return root.ownerDocument === document && root.isConnected && tab === Zotero_Tabs.selectedID;
      });
    }
    /** Brings the section into view and gives it the keyboard, once it shows the right paper. */
    async focus(isReady) {
      const { ZoteroContextPane, document } = Zotero.getMainWindow();
      const side = currentReader() ? ZoteroContextPane : document.getElementById("zotero-item-pane");
      if (side?.collapsed) side.collapsed = false;
      if (currentReader()) Object.assign(document.getElementById("zotero-context-pane-inner") ?? {}, { mode: "item" });
      const pane = await this.until(() => [this.inView()].find((pane2) => pane2 && isReady(pane2)));
      if (!pane || document.activeElement === pane.root) return pane?.focus();
      Object.assign(pane.root.closest("collapsible-section") ?? {}, { open: true });
      await delay(0);
      await pane.root.closest("item-details")?.scrollToPane(this.paneID, "instant");
      pane.focus();
    }
    async until(find) {
      const deadline = Date.now() + PATIENCE2;
      while (!find() && Date.now() < deadline && !this.lifetime.ended) await delay(20);
      return find();
    }
  };

  // src/trouble.ts
  var REMEDIES = {
    pair: (desk, window) => pair(desk, window),
    "start-service": (desk, window) => desk.starter.start(window),
    "update-addon": (_, window) => update(window)
  };
  function troubleOf({ directory, starter, version }) {
    const { link, problem, offeredVersion: offered } = directory;
    if (link === "unpaired") return { words: text("unpaired"), remedy: "pair" };
    if (link !== "online" && starter.starting) return { words: text("service-starting") };
    if (link === "down") return { words: starter.problem || problem, remedy: "start-service" };
    if (link === "refused") return { words: problem, remedy: problem === text("token-refused") ? "pair" : void 0 };
    if (link === "connecting" || offered === version) return void 0;
    return Services.vc.compare(version, offered) < 0 ? { words: text("addon-older", { version, offered }), remedy: "update-addon" } : { words: text("service-older", { version, offered }) };
  }
  function drawTrouble(doc, desk, trouble, more = "") {
    if (!trouble) return null;
    const { words, remedy } = trouble;
    const button = remedy && onClick(
      element(doc, "button", {}, text(remedy)),
      () => attempt(doc.defaultView, () => REMEDIES[remedy](desk, doc.defaultView))
    );
    const toolbar = button && element(doc, "div", { class: "tw-toolbar" }, button);
    return element(doc, "div", { class: "tw-notice tw-trouble", role: "status" }, `${words} ${more}`.trim(), toolbar);
  }
  async function update(window) {
    const path = PathUtils.join((await offeredProgram()).home, "tagwright.xpi");
    if (!agrees(window, text("update-question", { path }), text("update-agree"))) return;
    const { AddonManager } = ChromeUtils.importESModule("resource://gre/modules/AddonManager.sys.mjs");
    const install = await AddonManager.getInstallForFile(Zotero.File.pathToFile(path));
    if (!install || install.error) throw new Error(text("update-failed", { path }));
    await install.install();
  }

  // src/pane/picker.ts
  function inTree(choices, tree = []) {
    const left = new Map(choices.map((choice) => [choice.value, choice]));
    const path = [];
    const placed = tree.flatMap((branch) => {
      path.splice(branch.depth, Infinity, branch);
      const choice = branch.heading ? void 0 : left.get(branch.name);
      return choice && left.delete(branch.name) ? [{ ...choice, path: [...path] }] : [];
    });
    return [...placed, ...left.values()];
  }
  function matching({ choices, freeText }, query) {
    const wanted2 = fold(query);
    const rank = (choice) => {
      const name = fold(choice.name ?? choice.value);
      const holds = (haystack) => wanted2.split(" ").every((word) => haystack.includes(word));
      const [node, detail] = [fold(choice.path?.at(-1)?.node ?? ""), fold(choice.detail ?? "")];
      const isExact = name === wanted2 || node !== "" && node === wanted2;
      return [isExact, name.startsWith(wanted2), holds(`${node} ${name}`), holds(detail)].indexOf(true);
    };
    const found = choices.filter((choice) => rank(choice) >= 0).sort((one, other) => rank(one) - rank(other));
    const isNew = freeText && wanted2 && !found.some((choice) => rank(choice) === 0);
    return isNew ? [{ value: tidy(query), detail: text("picker-new") }, ...found] : found;
  }
  function picker(doc, question, answer2) {
    const id = `tagwright-${crypto.randomUUID()}`;
    const input = element(doc, "input", {
      type: "text",
      role: "combobox",
      placeholder: question.title,
      "aria-label": question.title,
      "aria-expanded": "true",
      "aria-controls": id
    });
    const list = element(doc, "div", { id, role: "listbox", class: "tw-choices", tabindex: "-1" });
    input.value = question.initial ?? "";
    let [shown, index] = [input.value ? matching(question, input.value) : question.choices, 0];
    const indented = (line, depth) => {
      line.style.setProperty("--depth", String(depth));
      return line;
    };
    const headings = (position) => (shown[position]?.path ?? []).slice(0, -1).filter((branch) => !shown[position - 1]?.path?.includes(branch)).map(
      ({ name, depth }) => indented(element(doc, "div", { role: "presentation", class: "tw-quiet" }, name), depth)
    );
    const draw = () => {
      const options2 = shown.map((choice, position) => {
        const option = element(
          doc,
          "div",
          { id: `${id}-${position}`, role: "option", "aria-selected": String(position === index) },
          element(doc, "div", {}, choice.ticked && "\u2713 ", choice.name ?? choice.value),
          choice.detail && element(doc, "div", { class: "tw-quiet" }, choice.detail)
        );
        onClick(option, () => answer2(choice.value));
        return indented(option, choice.path?.at(-1)?.depth ?? 0);
      });
      list.replaceChildren(...options2.flatMap((option, position) => [...headings(position), option]));
      if (!options2.length && input.value) list.append(element(doc, "div", { class: "tw-quiet" }, text("picker-empty")));
      input.setAttribute("aria-activedescendant", `${id}-${index}`);
      if (list.isConnected) options2[index]?.scrollIntoView?.({ block: "nearest" });
    };
    input.addEventListener("input", () => {
      question.onType?.(input.value);
      [shown, index] = [matching(question, input.value), 0];
      draw();
    });
    input.addEventListener("keydown", (event) => {
      event.stopPropagation();
      if (event.isComposing || !["Escape", "Enter", "ArrowDown", "ArrowUp"].includes(event.key)) return;
      event.preventDefault();
      if (event.key === "Escape") {
        question.onType?.();
        return answer2();
      }
      if (event.key === "Enter") return shown[index] && answer2(shown[index]?.value);
      index = Math.max(0, Math.min(shown.length - 1, index + (event.key === "ArrowDown" ? 1 : -1)));
      draw();
    });
    input.addEventListener("blur", () => doc.activeElement !== input && answer2());
    list.addEventListener("mousedown", (event) => event.preventDefault());
    draw();
    return element(doc, "div", { class: "tw-picker" }, input, list);
  }

  // src/pane/stops.ts
  var GUESSES = 3;
  var MOST_QUOTES = 3;
  var WORTH_A_GUESS = 0.15;
  function rowsOf(field, drafts) {
    return drafts(field.name) ?? (field.settled || field.rows.length ? field.rows : field.suggested_rows);
  }
  function stopsOf(view, drafts) {
    return view.fields.flatMap((field) => {
      if (field.applies === false) return [];
      const stops = field.kind === "records" ? rowsOf(field, drafts).map((cells, index) => ({ id: stopID(field, index), field, row: { index, cells } })) : shownLabels(field).map((label) => ({ id: stopID(field, label.name), field, label }));
      return stops.length ? stops : [{ id: stopID(field, ""), field }];
    });
  }
  function stopID(field, part) {
    return `${field.name}
${part}`;
  }
  function shownLabels(field) {
    const ranked = [...field.labels].sort(
      (one, other) => (other.confidence ?? -1) - (one.confidence ?? -1) || one.name.localeCompare(other.name)
    );
    const isGuess = ({ confidence }, rank) => !field.settled && confidence !== null && rank < GUESSES && (rank === 0 || confidence >= WORTH_A_GUESS);
    return ranked.filter((label, rank) => label.standing !== "other" || isGuess(label, rank));
  }
  function currentStop(stops, cursor) {
    return stops.find((stop) => stop.id === cursor) ?? stops.find((stop) => cursor.startsWith(stopID(stop.field, ""))) ?? stops.find((stop) => !stop.field.settled) ?? stops[0];
  }
  function neighbour(stops, from, step) {
    return stops[stops.findIndex((stop) => stop.id === from.id) + step] ?? from;
  }
  function neighbourField(stops, from, step) {
    const firsts = stops.filter((stop, index) => stop.field.name !== stops[index - 1]?.field.name);
    return firsts[firsts.findIndex((stop) => stop.field.name === from.field.name) + step] ?? from;
  }
  function quotesOf(stop) {
    return (stop.label?.evidence.length ? stop.label.evidence : stop.field.passages).slice(0, MOST_QUOTES);
  }
  function currentQuote(stop, last) {
    const quotes = quotesOf(stop);
    return quotes.find(({ quote }) => last.stop === stop.id && quote === last.quote) ?? quotes[0];
  }
  function treeOf(field, column) {
    return Object.hasOwn(field.trees, column) ? field.trees[column] : void 0;
  }
  function branchesOf(field, row) {
    return Object.entries(field.trees).flatMap(
      ([column, tree]) => tree.filter((branch) => !branch.heading && branch.name === row[column])
    );
  }
  function applies(field, column, row) {
    const asked = branchesOf(field, row).some(({ asks }) => asks.includes(column.name));
    return !column.only_if || asked || cellValues(row, column.name).length > 0;
  }
  function cellValues(row, column) {
    return [row[column] ?? []].flat();
  }

  // src/pane/values.ts
  function titleOf({ name, unit }) {
    return unit ? `${name} (${unit})` : name;
  }
  async function typeValue(context, field, given, problem = "") {
    const { sheet, enter } = context;
    const earlier = sheet.typed(field.name);
    const label = await enter({
      title: titleOf(field),
      initial: earlier?.label ?? (given === NONE_APPLIES ? "" : given),
      long: field.kind === "text",
      problem,
      onType: (label2) => sheet.setTyped(field.name, label2 ? { ...earlier, label: label2 } : void 0)
    });
    sheet.keepTyped();
    return label ? saveValue(context, field, { ...earlier, label }) : false;
  }
  async function saveValue(context, field, value) {
    const { sheet } = context;
    try {
      await sheet.decide({ kind: "accept", field: field.name, ...value });
    } catch (error) {
      sheet.setTyped(field.name, value);
      sheet.keepTyped();
      sheet.cursor = stopID(field, "");
      if (error instanceof Refused && error.status === 400) return typeValue(context, field, value.label, error.message);
      throw error;
    }
    sheet.setTyped(field.name, void 0);
    sheet.keepTyped();
    const accepted = sheet.view?.fields.find(({ name }) => name === field.name)?.labels;
    const saved = field.kind === "open" ? void 0 : accepted?.find(({ standing }) => standing === "accepted");
    sheet.cursor = stopID(field, saved?.name ?? value.label);
    return true;
  }

  // src/pane/commands.ts
  var REASON = ":reason";
  var MOVES = {
    down: ({ sheet, stops, stop }) => moveTo(sheet, neighbour(stops, stop, 1)),
    up: ({ sheet, stops, stop }) => moveTo(sheet, neighbour(stops, stop, -1)),
    "next-field": nextField,
    "previous-field": ({ sheet, stops, stop }) => moveTo(sheet, neighbourField(stops, stop, -1))
  };
  var DECISIONS = {
    async accept(context) {
      const { sheet, stop } = context;
      if (!stop.label) throw new Error(text(stop.row ? "rows-together" : "nothing-to-decide"));
      if (stop.label.standing !== "accepted" || stop.label.status === "unchecked") {
        await sheet.decide({ kind: "accept", field: stop.field.name, label: stop.label.name });
      }
      const settles = takesOne(stop.field.kind) || stop.label.name === NONE_APPLIES;
      return settles ? nextField(context) : nextInField(context);
    },
    async reject(context) {
      const { sheet, stop } = context;
      if (stop.row) {
        const kept = rows(context).filter((_, index) => index !== stop.row?.index);
        return sheet.editRows(stop.field.name, kept);
      }
      if (!stop.label) throw new Error(text("nothing-to-decide"));
      if (stop.label.standing !== "rejected") {
        await sheet.decide({ kind: "reject", field: stop.field.name, label: stop.label.name });
      }
      nextInField(context);
    },
    async choose(context) {
      const { sheet, stop, ask } = context;
      const { field } = stop;
      if (field.kind === "records") return editRow(context, rows(context).length);
      if (isValue(field.kind) || sheet.typed(field.name)) return retype(context, "");
      const labels = field.labels.map(({ name, definition, standing }) => ({
        value: name,
        detail: definition,
        ticked: standing === "accepted"
      }));
      const choices = inTree(labels, treeOf(field, field.name));
      const freeText = field.kind === "open";
      const onType = (label2) => freeText && sheet.setTyped(field.name, label2 ? { label: label2 } : void 0);
      const label = await ask({ title: text(freeText ? "picker-open" : "picker-closed"), choices, freeText, onType });
      if (label === void 0) return sheet.keepTyped();
      if (freeText) return saveValue(context, field, { label });
      await sheet.decide({ kind: "accept", field: field.name, label });
      sheet.cursor = stopID(field, label);
      if (field.kind === "single") nextField(context);
    },
    async edit(context) {
      const { sheet, stop } = context;
      const { field, label, row } = stop;
      if (row) return editRow(context, row.index);
      if (isValue(field.kind)) return retype(context, label?.name ?? "");
      if (field.kind !== "open" || !label || sheet.typed(field.name)) return DECISIONS.choose?.(context);
      if (!await typeValue(context, field, label.name) || fold(sheet.cursor) === fold(stop.id)) return;
      const kind = { accepted: "withdraw", suggested: "reject" }[label.standing];
      if (kind) await sheet.decide({ kind, field: field.name, label: label.name });
    },
    "keep-quote": (context) => decideOnQuote(context, "attach"),
    "reject-quote": (context) => decideOnQuote(context, "reject_quote"),
    async none(context) {
      await context.sheet.decide({ kind: "none", field: context.stop.field.name });
      nextField(context);
    },
    async confirm(context) {
      const { sheet, stop } = context;
      const field = stop.field.name;
      if (sheet.draft(field) && sheet.rebaseDraft(field)) {
        const theirs = stop.field.rows.map((row) => Object.values(row).flat().filter(Boolean).join(", "));
        throw new Error(text("rows-changed", { rows: theirs.join("; ") || "\u2013" }));
      }
      if (stop.field.kind !== "records") await sheet.decide({ kind: "confirm", field });
      else if (rows(context).length) await sheet.decide({ kind: "rows", field, rows: rows(context) });
      else if (!stop.field.none_applies) throw new Error(text("no-rows"));
      nextField(context);
    },
    reopen: ({ sheet, stop }) => sheet.decide({ kind: "reopen", field: stop.field.name }),
    async check({ sheet, view }) {
      requireNoDraft(sheet, view);
      await sheet.decide({ kind: "check" });
      const open = sheet.view?.fields.filter((each) => !each.settled && each.applies !== false).map(({ name }) => name);
      if (open?.length && sheet.online) sheet.message = text("left-open", { fields: open.join(", ") });
    },
    uncheck: ({ sheet }) => sheet.decide({ kind: "uncheck" }),
    undo: ({ sheet }) => sheet.undo(),
    async exclude({ sheet, ask }) {
      const choices = (await sheet.reasons()).map((value) => ({ value }));
      const onType = (label) => sheet.setTyped(REASON, label ? { label } : void 0);
      const initial = sheet.typed(REASON)?.label;
      const reason = await ask({ title: text("picker-reason"), choices, freeText: true, initial, onType });
      if (reason !== void 0) {
        await sheet.decide({ kind: "exclude", reason });
        onType();
      }
      sheet.keepTyped();
    },
    readmit: ({ sheet, view }) => view.exclusion && sheet.decide({ kind: "readmit" }),
    async attachment({ sheet, view, ask }) {
      const choices = filesOf(sheet.item).map((file) => ({
        value: file.key,
        name: file.getDisplayTitle(),
        detail: file.attachmentFilename,
        ticked: file.key === view.reading?.attachment_key
      }));
      const key = await ask({ title: text("picker-file"), choices });
      if (key !== void 0) await sheet.chooseAttachment(key);
    }
  };
  function filesOf(item) {
    return Zotero.Items.get(item.getAttachments()).filter((attachment) => attachment.isFileAttachment());
  }
  function requireNoDraft(sheet, view) {
    const field = view.fields.find(({ name, applies: applies2 }) => applies2 !== false && (sheet.draft(name) ?? sheet.typed(name)));
    if (!field || !sheet.online || view.exclusion) return;
    sheet.cursor = stopID(field, 0);
    throw new Error(text(sheet.draft(field.name) ? "rows-first" : "typed-first"));
  }
  async function retype(context, given) {
    const { field } = context.stop;
    if (await typeValue(context, field, given) && takesOne(field.kind)) nextField(context);
  }
  async function decideOnQuote({ sheet, stop }, wanted2) {
    const evidence = currentQuote(stop, sheet.lastQuote);
    if (!evidence) throw new Error(text("no-quote-here"));
    const kind = wanted2 === "reject_quote" && evidence.own ? "detach" : wanted2;
    const label = kind === "attach" || stop.label?.evidence.length ? stop.label?.name ?? "" : "";
    const page = evidence.places[0]?.page ?? null;
    await sheet.decide({ kind, field: stop.field.name, label, quote: evidence.quote, page });
  }
  function moveTo(sheet, stop) {
    sheet.cursor = stop.id;
  }
  function stopsNow({ sheet, stops }) {
    return sheet.view ? stopsOf(sheet.view, (field) => sheet.draft(field)) : stops;
  }
  function nextField(context) {
    const next = neighbourField(stopsNow(context), context.stop, 1);
    if (next !== context.stop) moveTo(context.sheet, next);
  }
  function nextInField(context) {
    const next = neighbour(context.stops, context.stop, 1);
    if (next.field === context.stop.field) moveTo(context.sheet, next);
  }
  function rows({ sheet, stop }) {
    return rowsOf(stop.field, (field) => sheet.draft(field));
  }
  async function editRow(context, index) {
    const { sheet, stop } = context;
    const columns = sheet.known.review.scheme.fields.find(({ name }) => name === stop.field.name)?.fields ?? [];
    const before = rows(context);
    const row = { ...before[index] };
    const levels = () => branchesOf(stop.field, row).flatMap((branch) => Object.entries(branch.levels));
    for (const column of columns) {
      const followed = levels();
      if (!applies(stop.field, column, row) || followed.some(([name]) => name === column.name)) continue;
      const goOn = await editCell(context, column, row);
      for (const [name] of followed) if (!levels().some(([kept]) => kept === name)) delete row[name];
      Object.assign(row, Object.fromEntries(levels()));
      if (!goOn) break;
    }
    if (JSON.stringify(row) === JSON.stringify(before[index] ?? {})) return;
    const filled = Object.keys(row).some((column) => cellValues(row, column).length) ? [row] : [];
    sheet.editRows(stop.field.name, [...before.slice(0, index), ...filled, ...before.slice(index + 1)]);
    sheet.cursor = stopID(stop.field, index);
  }
  async function typeCell({ enter }, column, row) {
    let typed;
    const entered = await enter({
      title: titleOf(column),
      initial: cellValues(row, column.name).join(", "),
      long: column.kind === "text",
      onType: (now) => typed = now?.trim()
    });
    const value = entered ?? typed;
    if (value) row[column.name] = value;
    else if (value === "") delete row[column.name];
    return entered !== void 0;
  }
  async function editCell(context, column, row) {
    if (!column.labels.length) return typeCell(context, column, row);
    const { ask, stop } = context;
    const [KEEP, CLEAR] = ["\nkeep", "\nclear"];
    for (; ; ) {
      const values = cellValues(row, column.name);
      const labels = column.labels.map(({ name, definition }) => ({
        value: name,
        detail: definition,
        ticked: values.includes(name)
      }));
      let typed;
      const value = await ask({
        title: column.name,
        freeText: column.kind === "open",
        onType: (now) => typed = now?.trim(),
        choices: [
          { value: KEEP, name: values.length ? text("cell-keep", { value: values.join(", ") }) : text("cell-skip") },
          ...inTree(labels, treeOf(stop.field, column.name)),
          ...values.length ? [{ value: CLEAR, name: text("cell-clear") }] : []
        ]
      });
      if (value === void 0 && typed && column.kind === "open") row[column.name] = typed;
      if (value === void 0 || value === KEEP) return value === KEEP;
      if (value === CLEAR) delete row[column.name];
      else if (column.kind !== "multi") row[column.name] = value;
      else row[column.name] = values.includes(value) ? values.filter((each) => each !== value) : [...values, value];
      if (value === CLEAR || column.kind !== "multi") return true;
    }
  }

  // src/pane/keys.ts
  var KEYS = {
    down: ["ArrowDown", "j"],
    up: ["ArrowUp", "k"],
    "next-field": ["ArrowRight"],
    "previous-field": ["ArrowLeft"],
    accept: ["a"],
    reject: ["r"],
    choose: ["l"],
    edit: ["e"],
    none: ["0"],
    confirm: ["c"],
    reopen: ["C"],
    quote: ["o"],
    "keep-quote": ["q"],
    "reject-quote": ["w", "x"],
    check: ["d"],
    uncheck: ["D"],
    exclude: ["X"],
    readmit: ["I"],
    next: ["n"],
    previous: ["p"],
    undo: ["u"],
    attachment: ["m"],
    review: ["v"],
    help: ["?"]
  };
  var GLANCE = 400;
  function commandIn(keys, press) {
    const key = press.key.length > 1 ? press.key : press.shiftKey ? press.key.toUpperCase() : press.key.toLowerCase();
    if (press.altKey) return void 0;
    const wanted2 = press.ctrlKey || press.metaKey ? key === "z" && "u" : key;
    return Object.keys(keys).find((command) => wanted2 && keys[command].includes(wanted2));
  }
  function commandFor(press) {
    return commandIn(KEYS, press);
  }
  function repeats(command) {
    return ["down", "up", "next-field", "previous-field"].includes(command);
  }
  function keyName(command) {
    const [key] = KEYS[command];
    const arrows = { ArrowDown: "\u2193", ArrowUp: "\u2191", ArrowRight: "\u2192", ArrowLeft: "\u2190" };
    return arrows[key] ?? (/[A-Z]/.test(key) ? `\u21E7${key}` : key.toUpperCase());
  }

  // src/pane/draw.ts
  var MARKS = { accepted: "\u2713", inherited: "\u2022", suggested: "?", rejected: "\u2715", other: "" };
  function stateOf({ status, exclusion }) {
    return exclusion ? "excluded" : status ?? "queued";
  }
  var Drawing = class {
    constructor(doc, scene, on) {
      this.doc = doc;
      this.scene = scene;
      this.on = on;
    }
    doc;
    scene;
    on;
    paper(trouble) {
      const { view, review, editable, canUndo, help } = this.scene;
      if (view.exclusion) return this.excluded(trouble);
      const asked = view.fields.filter((field) => field.applies !== false);
      const settled = asked.filter((field) => field.settled).length;
      const doubts = view.fields.flatMap((field) => field.doubts);
      return [
        this.div(
          "tw-summary",
          this.state(),
          this.div("tw-quiet tw-grow", text("settled-count", { settled, all: asked.length })),
          this.scene.severalReviews && this.button("review", "tw-link", void 0, review.name),
          editable && this.button("exclude", "tw-link"),
          this.button("help", "tw-link")
        ),
        this.div(
          "tw-toolbar",
          editable && this.button(view.status === "checked" ? "uncheck" : "check", ""),
          this.button("next", ""),
          editable && canUndo && this.button("undo", "")
        ),
        help && this.help(),
        trouble,
        review.paused && this.div("tw-notice", text("review-paused")),
        view.queued && view.coding_id !== null && this.div("tw-notice", text("being-coded")),
        view.blind && this.div("tw-notice", text("blind")),
        this.hold(),
        ...view.problems.filter((each) => !doubts.includes(each)).map((each) => this.div("tw-notice", each)),
        ["abstract", "ocr"].includes(view.reading?.source ?? "") && this.div("tw-notice", text(view.reading?.source === "ocr" ? "read-ocr" : "read-abstract")),
        ...view.fields.map(
          (field, index) => field.applies === false ? this.inapplicable(field) : this.field(field, this.scene.typed[index])
        ),
        this.about()
      ];
    }
    excluded(trouble) {
      const { view, review, editable, canUndo, message, severalReviews } = this.scene;
      return [
        this.div("tw-summary", this.state(), severalReviews && this.button("review", "tw-link", void 0, review.name)),
        this.div(
          "tw-toolbar",
          this.button("next", ""),
          editable && this.button("readmit", ""),
          editable && canUndo && this.button("undo", "")
        ),
        trouble,
        this.div("", text("excluded-because", { reason: view.exclusion ?? "" })),
        message && element(this.doc, "div", { class: "tw-notice tw-message", role: "alert" }, message)
      ];
    }
    state() {
      const state = stateOf(this.scene.view);
      return this.div(`tw-state tw-${state}`, text(`state-${state}`));
    }
    inapplicable(field) {
      return this.div(
        "tw-field tw-quiet",
        this.div("tw-field-head", this.div("tw-grow", field.name), text("not-applicable")),
        this.div("", text("applies-when", { condition: field.applies_when })),
        ...field.doubts.map((doubt) => this.div("tw-notice", doubt))
      );
    }
    field(field, typed = "") {
      const { stops, cursor, editable, drafted, message } = this.scene;
      const own = stops.filter((stop) => stop.field === field);
      const current = own.find((stop) => stop.id === cursor);
      const isDraft = drafted.includes(field.name);
      const settled = field.settled && !isDraft;
      const made = this.div(
        `tw-field${current ? " tw-current-field" : ""}`,
        this.div(
          "tw-field-head",
          this.div("tw-field-name tw-grow", field.name),
          settled && this.div("tw-settled", text("field-settled"))
        ),
        current && field.question && this.div("tw-quiet tw-question", field.question),
        ...field.doubts.map((doubt) => this.div("tw-notice", doubt)),
        field.disputed && this.div("tw-notice", text("disputed")),
        ...own.map((stop) => this.stop(stop)),
        isDraft && this.div("tw-notice", text("rows-unsaved")),
        typed && this.div("tw-notice", text("typed-unsaved", { typed })),
        current && field.remark && this.div("tw-quiet", field.remark),
        current && message && element(this.doc, "div", { class: "tw-notice tw-message", role: "alert" }, message),
        current && editable && this.div(
          "tw-field-actions",
          isValue(field.kind) ? this.button("edit", "tw-link", current, text("edit-value")) : this.button("choose", "tw-link", current, field.kind === "records" ? text("add-row") : void 0),
          this.button("none", "tw-link", current, isValue(field.kind) ? text("not-reported") : void 0),
          !settled && this.button("confirm", "tw-link", current),
          settled && !takesOne(field.kind) && this.button("reopen", "tw-link", current)
        )
      );
      made.setAttribute("role", "group");
      made.setAttribute("aria-label", field.name);
      return made;
    }
    stop(stop) {
      const { cursor, stops, id } = this.scene;
      const isCurrent = stop.id === cursor;
      const isOpen = stop.label?.standing === "suggested";
      const quotes = isCurrent ? quotesOf(stop) : isOpen ? stop.label?.evidence.slice(0, 1) : [];
      const standing = stop.label?.standing ?? (stop.row ? "row" : "empty");
      const made = element(
        this.doc,
        "div",
        {
          id: `${id}-${stops.indexOf(stop)}`,
          class: `tw-stop tw-${standing}`,
          role: "treeitem",
          "aria-selected": String(isCurrent)
        },
        stop.label ? this.label(stop, stop.label) : stop.row ? this.row(stop) : this.empty(stop.field),
        isCurrent && stop.label?.definition && this.div("tw-detail tw-quiet", stop.label.definition),
        stop.label?.derived && this.div("tw-detail tw-notice", text("derived")),
        ...(quotes ?? []).map((quote) => this.quote(quote, stop, isCurrent)),
        isCurrent && stop.label?.reasoning && this.div("tw-detail", stop.label.reasoning)
      );
      made.addEventListener("click", () => this.on.run(void 0, stop));
      return made;
    }
    label(stop, { standing, name, confidence, status }) {
      const unchecked = status === "unchecked";
      const meaning = text(unchecked ? "standing-unchecked" : `standing-${standing}`);
      const mark = { class: "tw-mark", role: "img", title: meaning, "aria-label": meaning };
      return this.div(
        "tw-line",
        element(this.doc, "span", mark, MARKS[standing]),
        this.div("tw-name tw-grow", shownName(stop.field, name)),
        unchecked && this.div("tw-unchecked", text("unchecked")),
        confidence !== null && this.div("tw-quiet tw-confidence", `${Math.round(100 * confidence)}%`),
        this.icon("accept", stop, standing !== "accepted" || unchecked),
        this.icon("reject", stop, standing !== "rejected")
      );
    }
    row(stop) {
      const { review, drafted } = this.scene;
      const columns = review.scheme.fields.find(({ name }) => name === stop.field.name)?.fields ?? [];
      const shown = columns.filter((column) => applies(stop.field, column, stop.row?.cells ?? {}));
      const cells = shown.flatMap((column) => [
        this.div("tw-quiet", titleOf(column)),
        this.div("", cellValues(stop.row?.cells ?? {}, column.name).join(", ") || "\u2013")
      ]);
      const standing = stop.field.settled && !drafted.includes(stop.field.name) ? "accepted" : "suggested";
      return this.div(
        `tw-line tw-${standing}`,
        element(this.doc, "span", { class: "tw-mark", title: text(`standing-${standing}`) }, MARKS[standing]),
        this.div("tw-cells tw-grow", ...cells),
        this.icon("edit", stop, true),
        this.icon("reject", stop, true)
      );
    }
    empty(field) {
      const none = isValue(field.kind) ? field.none_name : text("field-none");
      return this.div("tw-line tw-quiet", field.none_applies ? none : text("field-empty"));
    }
    quote(quote, stop, isCurrent) {
      const page = quote.places[0]?.page;
      const where = [quote.own && text("own-quote"), quote.section, page && text("page", { page })].filter(Boolean).join(", ");
      const made = this.div(
        `tw-quote${quote.own ? " tw-own" : ""}${isCurrent && quote.quote === this.scene.quote ? " tw-current-quote" : ""}`,
        quote.header && this.div("tw-quiet", quote.header.split("\n")[0]),
        this.div(
          "tw-quote-text",
          ...this.marked(quote.quote, quote === stop.label?.evidence[0] ? stop.label.span : null, isCurrent)
        ),
        this.div(
          "tw-line",
          this.div("tw-quiet tw-grow", where),
          isCurrent && this.icon("keep-quote", stop, !quote.own, quote),
          isCurrent && this.icon("reject-quote", stop, true, quote)
        )
      );
      if (page) {
        made.classList.add("tw-placed");
        made.setAttribute("title", this.tooltip("quote"));
        onClick(made, () => this.on.openQuote(quote, stop));
      }
      return made;
    }
    /** The quote with its value marked. Where only two lines show, it begins shortly before the value. */
    marked(quote, span, whole) {
      if (!span) return [quote];
      const [letters, [start = 0, end]] = [[...quote], span];
      const before = letters.slice(0, start).join("");
      return [
        whole ? before : before.replace(/^.*\s(?=.{30,}$)/su, "\u2026 "),
        element(this.doc, "mark", {}, letters.slice(start, end).join("")),
        letters.slice(end).join("")
      ];
    }
    hold() {
      const { view, review } = this.scene;
      if (view.held_change === null) return null;
      const hold = review.held.find(({ id }) => id === view.held_change);
      if (!hold) return this.div("tw-notice", text("held-pending"));
      const outcomes = ["checked", "unchecked", "dismissed"].map(
        (outcome) => onClick(element(this.doc, "button", {}, text(`hold-${outcome}`)), () => this.on.decideHold(hold.id, outcome))
      );
      const summary = text("held", { summary: hold.summary, papers: hold.papers });
      return this.div("tw-notice", summary, this.div("tw-toolbar", ...outcomes));
    }
    about() {
      const { view, severalFiles, editable } = this.scene;
      const reasoning = element(
        this.doc,
        "details",
        {},
        element(this.doc, "summary", {}, text("reasoning")),
        this.div("tw-reasoning", view.reasoning)
      );
      return this.div(
        "tw-about",
        this.div(
          "tw-cells",
          ...Object.entries(view.about).flatMap(([name, value]) => [this.div("tw-quiet", name), this.div("", value)])
        ),
        severalFiles && editable && this.button("attachment", "tw-link"),
        view.reasoning && reasoning
      );
    }
    help() {
      const lines = Object.keys(KEYS).flatMap((command) => [
        element(this.doc, "kbd", {}, keyName(command)),
        this.div("", text(`do-${command}`))
      ]);
      return this.div("tw-help tw-cells", ...lines);
    }
    button(command, className, stop, label = text(`do-${command}`), quote) {
      const attributes = { class: className, title: this.tooltip(command), tabindex: "-1", "data-command": command };
      return onClick(element(this.doc, "button", attributes, label), () => this.on.run(command, stop, quote));
    }
    icon(command, stop, offered, quote) {
      if (!this.scene.editable) return null;
      const made = this.button(command, `tw-icon${offered ? "" : " tw-unoffered"}`, stop, "", quote);
      made.setAttribute("aria-label", text(`do-${command}`));
      return made;
    }
    tooltip(command) {
      return `${text(`do-${command}`)} (${keyName(command)})`;
    }
    div(className, ...children) {
      return element(this.doc, "div", { class: className }, ...children);
    }
  };

  // src/pane/editor.ts
  function editor(doc, entry, answer2) {
    const attributes = { placeholder: entry.title, "aria-label": entry.title };
    const box = entry.long ? element(doc, "textarea", { ...attributes, rows: "4" }) : element(doc, "input", { ...attributes, type: "text" });
    box.value = entry.initial;
    box.addEventListener("input", () => entry.onType(box.value));
    box.addEventListener("click", (event) => event.stopPropagation());
    box.addEventListener("keydown", (event) => {
      event.stopPropagation();
      if (event.isComposing || !["Escape", "Enter"].includes(event.key)) return;
      event.preventDefault();
      if (event.key === "Enter") return answer2(box.value.trim());
      entry.onType();
      answer2();
    });
    box.addEventListener("blur", () => doc.activeElement !== box && answer2());
    return element(
      doc,
      "div",
      { class: "tw-picker" },
      box,
      entry.problem && element(doc, "div", { class: "tw-notice", role: "alert" }, entry.problem),
      element(doc, "div", { class: "tw-quiet" }, text("editor-keys", { title: entry.title }))
    );
  }

  // src/pane/selection.ts
  var LONGEST_NAME = 40;
  function usesAt({ field, label }) {
    return usesIn(field, label && label.standing !== "rejected" ? [label] : []);
  }
  function usesIn(field, labels) {
    const short = (name) => name.length > LONGEST_NAME ? `${name.slice(0, LONGEST_NAME)}\u2026` : name;
    const names = { field: field.name };
    if (field.kind === "records") return [{ ...names, name: text("use-rows", names) }];
    const asValue = { ...names, name: text("use-value", names), asValue: true };
    return [
      ...isValue(field.kind) || field.kind === "open" ? [asValue] : [],
      ...labels.map(({ name }) => ({
        ...names,
        label: name,
        name: text("use-evidence", { ...names, label: short(shownName(field, name)) })
      }))
    ];
  }
  function everyUse(view) {
    const offered = (field) => (label) => ["accepted", "suggested"].includes(label.standing) || !isValue(field.kind) && label.name !== NONE_APPLIES;
    const fields = view.fields.filter((field) => field.applies !== false);
    return fields.flatMap((field) => usesIn(field, field.labels.filter(offered(field))));
  }
  async function useSelection(context, selected, given) {
    const { sheet, view, ask } = context;
    const uses = everyUse(view);
    const choices = uses.map(({ name }, index) => ({ value: String(index), name }));
    const use = given ?? uses[Number(await ask({ title: text("picker-use"), choices }))];
    const field = view.fields.find(({ name }) => name === use?.field);
    if (!use || !field) return;
    if (use.asValue) return void await saveValue(context, field, { label: selected.quote, ...selected });
    const kind = use.label === void 0 || use.label === NONE_APPLIES ? "attach" : "accept";
    await sheet.decide({ kind, field: field.name, label: use.label ?? "", ...selected });
    sheet.cursor = stopID(field, use.label ?? "");
  }
  function selectionButtons(doc, uses, choose) {
    const buttons = [...uses, void 0].map((use) => {
      const button = element(
        doc,
        "button",
        { class: "toolbar-button wide-button tagwright-use", "data-tabstop": "1" },
        use?.name ?? text("use-other")
      );
      Object.assign(button.style, { height: "auto", minHeight: "28px", padding: "4px", width: "100%" });
      return onClick(button, () => choose(use));
    });
    const column = element(doc, "div", {}, ...buttons);
    Object.assign(column.style, { display: "grid", gap: "6px" });
    return column;
  }

  // src/pane/pane.ts
  var WHILE_EXCLUDED = ["exclude", "readmit", "undo"];
  var Pane = class {
    constructor(desk, around, frame, body) {
      this.desk = desk;
      this.around = around;
      this.frame = frame;
      this.root = element(body.ownerDocument, "div", {
        id: `tagwright-${crypto.randomUUID()}`,
        class: "tagwright",
        tabindex: "0",
        role: "tree",
        "aria-label": text("name")
      });
      this.root.addEventListener("keydown", (event) => this.pressed(event));
      body.append(this.root);
      desk.whenStale(this.lifetime, () => this.reload());
      const reloadWhileBusy = setInterval(() => {
        const view = this.sheet?.view;
        if (view?.queued || view?.held_change) this.reload();
      }, 2e3);
      this.lifetime.add(() => clearInterval(reloadWhileBusy));
    }
    desk;
    around;
    frame;
    root;
    item;
    editable = false;
    help = false;
    drawn = "";
    leavePicker;
    pending = Promise.resolve();
    /** Counts changes of paper. Keys pressed for one paper must never land on the next. */
    turn = 0;
    /** When the paper in view was first drawn. */
    shownAt = Infinity;
    lifetime = new Lifetime();
    get sheet() {
      const reviews = this.item ? this.desk.directory.reviewsOf(this.item) : [];
      const known = reviews.find(({ review }) => review.id === this.around.preferredReview) ?? reviews[0];
      return known && this.item && this.desk.sheet(known, this.item);
    }
    show(item, editable) {
      const paper = item?.isAttachment() ? item.parentItem || void 0 : item;
      this.editable = editable;
      if (paper === this.item) {
        this.draw();
        return;
      }
      this.leavePicker?.();
      this.item = paper;
      this.turn++;
      this.shownAt = Infinity;
      this.reload();
    }
    destroy() {
      this.leavePicker?.();
      this.lifetime.end();
      this.root.remove();
    }
    async reload() {
      this.draw();
      await this.sheet?.load();
      this.draw();
    }
    focus() {
      this.draw();
      this.root.focus({ preventScroll: true });
      this.reveal();
    }
    run(command, stop, quote) {
      const [pressed, shownAt] = [Date.now(), this.shownAt];
      this.enqueue(stop, (context) => {
        if (command && command in DECISIONS && command !== "undo") {
          if (pressed < shownAt + GLANCE) throw new Error(text("just-shown"));
          if (pressed < context.sheet.widenedAt + GLANCE) throw new Error(text("just-widened"));
        }
        if (quote) context.sheet.lastQuote = { stop: context.stop.id, quote: quote.quote };
        return command && this.perform(command, context);
      });
    }
    useSelection(selected, use) {
      this.enqueue(void 0, (context) => {
        if (!this.editable) throw new Error(text("read-only"));
        return useSelection(context, selected, use);
      });
    }
    openQuote(quote, stop) {
      this.enqueue(stop, ({ sheet }) => {
        sheet.lastQuote = { stop: stop.id, quote: quote.quote };
        return this.around.openQuote(sheet, quote);
      });
    }
    decideHold(hold, outcome) {
      this.enqueue(void 0, async () => {
        await this.desk.call("POST /holds/{hold_id}", [hold], { outcome });
        await this.desk.directory.refresh();
      });
    }
    pressed(event) {
      const command = commandFor(event);
      if (!command || !this.sheet) return;
      event.preventDefault();
      event.stopPropagation();
      if (!event.repeat || repeats(command)) this.run(command);
    }
    /** Commands take turns, so that quick typing acts on what each one before has left. */
    enqueue(at, work) {
      const { turn, sheet } = this;
      if (!sheet?.view) return;
      this.leavePicker?.();
      this.root.focus({ preventScroll: true });
      this.pending = this.pending.then(async () => {
        const { view } = sheet;
        if (!view || turn !== this.turn) return;
        const stops = stopsOf(view, (field) => sheet.draft(field));
        const stop = currentStop(stops, at?.id ?? sheet.cursor);
        if (!stop) return;
        [sheet.cursor, sheet.message] = [stop.id, ""];
        try {
          if (at && stop.id !== at.id) return;
          await work({
            sheet,
            view,
            stops,
            stop,
            ask: (question) => this.ask(sheet, (doc, answer2) => picker(doc, question, answer2)),
            enter: (entry) => this.ask(sheet, (doc, answer2) => editor(doc, entry, answer2))
          });
        } catch (error) {
          sheet.message = explain(error);
          this.turn++;
          await sheet.load();
        } finally {
          this.draw();
          if (!at) this.reveal();
        }
      });
    }
    async perform(command, context) {
      const { sheet, view, stop } = context;
      if (command in DECISIONS && !this.editable) throw new Error(text("read-only"));
      if (command in DECISIONS && sheet.justReplaced) throw new Error(text("just-replaced"));
      if (command in DECISIONS && view.exclusion && !WHILE_EXCLUDED.includes(command))
        throw new Error(text("is-excluded"));
      this.help = command === "help" && !this.help;
      if (command === "quote") await this.around.openQuote(sheet, this.nextQuote(sheet, stop));
      else if (command === "review") await this.switchReview(sheet);
      else if (command === "next" || command === "previous") {
        requireNoDraft(sheet, view);
        await this.around[command](sheet);
        this.turn++;
      }
      return (MOVES[command] ?? DECISIONS[command])?.(context);
    }
    nextQuote(sheet, stop) {
      const quotes = quotesOf(stop).filter((quote2) => quote2.places.length);
      const last = quotes.findIndex(({ quote: quote2 }) => sheet.lastQuote.stop === stop.id && quote2 === sheet.lastQuote.quote);
      const quote = quotes[(last + 1) % quotes.length];
      if (!quote) throw new Error(text("no-quote"));
      sheet.lastQuote = { stop: stop.id, quote: quote.quote };
      return quote;
    }
    async switchReview(sheet) {
      const reviews = this.desk.directory.reviewsOf(sheet.item);
      this.around.preferredReview = reviews[(reviews.indexOf(sheet.known) + 1) % reviews.length]?.review.id ?? 0;
      this.shownAt = Infinity;
      await this.reload();
      this.turn++;
    }
    async ask(sheet, make) {
      if (sheet !== this.sheet || this.lifetime.ended) return void 0;
      this.draw();
      this.turn++;
      return new Promise((resolve) => {
        const finish = (value) => {
          if (this.leavePicker !== finish) return;
          this.leavePicker = void 0;
          sheet.frozen = false;
          if (made.contains(doc.activeElement)) this.root.focus({ preventScroll: true });
          made.remove();
          resolve(value);
        };
        const doc = this.root.ownerDocument;
        const made = make(doc, finish);
        this.leavePicker = finish;
        sheet.frozen = true;
        (this.root.querySelector(".tw-current-field") ?? this.root).append(made);
        const box = made.querySelector("input, textarea");
        box?.focus();
        box?.setSelectionRange?.(box.value.length, box.value.length);
        made.scrollIntoView?.({ block: "nearest" });
      });
    }
    draw() {
      if (this.lifetime.ended || this.leavePicker) return;
      const { sheet } = this;
      const unpaired = this.desk.directory.link === "unpaired" && Boolean(this.item?.isRegularItem());
      this.frame.setEnabled(Boolean(sheet) || unpaired);
      const scene = sheet && this.scene(sheet);
      if (scene) this.shownAt = Math.min(this.shownAt, Date.now());
      const trouble = troubleOf(this.desk);
      const picture = JSON.stringify([scene, unpaired, trouble, this.item?.id, sheet?.message]);
      if (picture === this.drawn) return;
      this.drawn = picture;
      const doc = this.root.ownerDocument;
      const hadFocus = this.root.contains(doc.activeElement);
      const notice = drawTrouble(doc, this.desk, trouble, scene && !sheet.online ? text("offline") : "");
      const children = scene ? new Drawing(doc, scene, this).paper(notice) : [notice, sheet?.message];
      this.root.replaceChildren(...present(children));
      if (hadFocus) this.root.focus({ preventScroll: true });
      this.root.setAttribute("aria-activedescendant", this.root.querySelector('[aria-selected="true"]')?.id ?? "");
      this.frame.setSectionSummary(scene ? text(`state-${stateOf(scene.view)}`) : "");
    }
    scene(sheet) {
      const { view } = sheet;
      if (!view) return void 0;
      const { directory } = this.desk;
      const { name, scheme, held, paused } = sheet.known.review;
      const stops = stopsOf(view, (field) => sheet.draft(field));
      const stop = currentStop(stops, sheet.cursor);
      return {
        id: this.root.id,
        view,
        review: { name, scheme, held, paused },
        stops,
        cursor: stop?.id ?? "",
        quote: (stop && currentQuote(stop, sheet.lastQuote)?.quote) ?? "",
        typed: view.fields.map((field) => sheet.typed(field.name)?.label ?? ""),
        drafted: view.fields.map((field) => field.name).filter((field) => sheet.draft(field)),
        message: sheet.message,
        editable: this.editable,
        canUndo: sheet.canUndo,
        severalReviews: directory.reviewsOf(sheet.item).length > 1,
        severalFiles: filesOf(sheet.item).length > 1,
        help: this.help
      };
    }
    reveal() {
      if (this.root.ownerDocument?.activeElement !== this.root) return;
      if (this.root.querySelector(".tw-field")?.matches(".tw-current-field")) {
        this.root.closest("collapsible-section")?.scrollIntoView({ block: "start" });
      }
      const wanted2 = [".tw-current-field", '[aria-selected="true"]', ".tw-message"];
      for (const selector of wanted2) this.root.querySelector(selector)?.scrollIntoView?.({ block: "nearest" });
      if (this.help) this.root.querySelector(".tw-help")?.scrollIntoView?.({ block: "nearest" });
    }
  };

  // src/pane/section.ts
  async function loaded(reader2) {
    await reader2._initPromise;
    await reader2._internalReader?._primaryView?.initializedPromise;
  }
  var Section = class {
    constructor(lifetime2, desk, rootURI) {
      this.desk = desk;
      this.mount = new Mount(lifetime2, rootURI, "review", (frame, body) => new Pane(desk, this, frame, body));
      Zotero.Reader.registerEventListener(
        "renderTextSelectionPopup",
        (popup) => this.offerUses(popup),
        ADDON_ID
      );
    }
    desk;
    preferredReview = 0;
    mount;
    trail = [];
    passedOver = /* @__PURE__ */ new Set();
    openedTabs = /* @__PURE__ */ new Set();
    /** Puts the keyboard in the paper in view. False if there is none. */
    async focusInView() {
      const paper = this.paperInView();
      if (paper) await this.focus(paper);
      return Boolean(paper);
    }
    /** Goes to the first paper worth checking. */
    async begin(known) {
      this.passedOver.clear();
      await this.go(await this.upcoming(known));
    }
    async next(from) {
      if (from.paperID !== void 0) this.passedOver.add(from.paperID);
      const sheet = await this.upcoming(from.known, from);
      this.trail.push(from);
      await this.go(sheet);
    }
    async previous() {
      const sheet = this.trail.pop();
      if (!sheet) throw new Error(text("no-previous"));
      await this.go(sheet);
    }
    async openQuote(sheet, { places: [place] }) {
      const file = findItem(sheet.item.libraryID, sheet.view?.reading?.attachment_key ?? "");
      if (!place || !file || !await file.fileExists()) throw new Error(text("no-file"));
      const location = { position: { pageIndex: place.page - 1, rects: place.rects } };
      const reader2 = currentReader();
      if (reader2?.itemID === file.id) loaded(reader2).then(() => reader2.navigate(location));
      else await this.read(file, location);
      await this.focus(sheet.item);
    }
    /** Adds buttons to the popup over text that is selected in a paper's file. */
    offerUses({ reader: reader2, doc, params: { annotation }, append }) {
      const paper = reader2.tabID === currentReader()?.tabID ? this.paperInView() : void 0;
      const quote = annotation.text?.trim();
      if (!paper?.isEditable() || !quote || !this.desk.directory.online) return;
      const index = annotation.position?.pageIndex;
      const sheet = this.mount.inView()?.sheet;
      const stop = sheet?.view && currentStop(
        stopsOf(sheet.view, (field) => sheet.draft(field)),
        sheet.cursor
      );
      append(
        selectionButtons(doc, stop ? usesAt(stop) : [], async (use) => {
          await this.focus(paper);
          const pane = this.mount.inView();
          if (!pane?.sheet?.view) await pane?.reload();
          if (pane?.sheet?.item === paper)
            pane.useSelection({ quote, page: index === void 0 ? null : index + 1 }, use);
        })
      );
    }
    async upcoming(known, from) {
      const { call: call2, directory } = this.desk;
      if (!directory.online) return this.upcomingByTags(known, from);
      const ask = async (skip) => (await call2("POST /addon/reviews/{review_id}/next", [known.review.id], { skip: [...skip].slice(-1e4) })).paper;
      let view = await ask(this.passedOver);
      if (!view && this.passedOver.size > 1) {
        this.passedOver = new Set(from?.paperID === void 0 ? [] : [from.paperID]);
        view = await ask(this.passedOver);
      }
      if (view && !known.rows.has(view.key)) await directory.refresh();
      const item = view && findItem(known.library, view.key);
      if (!view || !item) throw new Error(text(view ? "not-synced" : "all-checked"));
      const sheet = this.desk.sheet(known, item);
      sheet.show(view);
      return sheet;
    }
    /** Without the service there is no ranking, so waiting papers come in the order in which they were added. */
    async upcomingByTags(known, from) {
      const tagID = Zotero.Tags.getID(known.convention.statusTag("waiting"));
      const ids = tagID && known.library ? await Zotero.Tags.getTagItems(known.library, tagID) : [];
      const waiting = Zotero.Items.get(ids.sort((one, other) => one - other)).filter(
        (item2) => item2 !== from?.item && !item2.deleted && known.convention.status(tagNames(item2)) === "waiting"
      );
      const item = waiting.find(({ id }) => id > (from?.item.id ?? 0)) ?? waiting[0];
      if (!item) throw new Error(text("all-checked"));
      return this.desk.sheet(known, item);
    }
    /** From the reader to the next PDF, from the library to the next item. */
    async go(sheet) {
      const { ZoteroPane, Zotero_Tabs } = Zotero.getMainWindow();
      this.preferredReview = sheet.known.review.id;
      const leaving = currentReader();
      if (!sheet.view) await sheet.load();
      const file = findItem(sheet.item.libraryID, sheet.view?.reading?.attachment_key ?? "");
      const pdf = leaving && (file ?? await sheet.item.getBestAttachment());
      if (pdf && await pdf.fileExists()) await this.read(pdf);
      else await ZoteroPane.selectItem(sheet.item.id);
      if (!currentReader() || !pdf) Zotero_Tabs.select("zotero-pane");
      if (leaving && leaving !== currentReader() && this.openedTabs.delete(leaving.tabID))
        Zotero_Tabs.close(leaving.tabID);
      await this.focus(sheet.item);
    }
    async read(file, location) {
      const wasOpen = Zotero.getMainWindow().Zotero_Tabs.getTabIDByItemID(file.id);
      await Zotero.Reader.open(file.id, location);
      const reader2 = await this.mount.until(() => currentReader()?.itemID === file.id ? currentReader() : void 0);
      if (!reader2) return;
      if (!wasOpen) this.openedTabs.add(reader2.tabID);
      this.keepKeyboard(reader2);
    }
    /** The reader takes the keyboard more than once while it loads. A click or Escape lets it. */
    async keepKeyboard(reader2) {
      const window = Zotero.getMainWindow();
      const loading = new window.AbortController();
      const options2 = { capture: true, signal: loading.signal };
      const takeBack = async () => {
        await delay(0);
        const taken = window.document.activeElement?.localName === "browser";
        if (taken && !loading.signal.aborted && currentReader() === reader2) this.mount.inView()?.focus();
      };
      window.addEventListener("blur", takeBack, options2);
      window.addEventListener("mousedown", () => loading.abort(), options2);
      window.addEventListener("keydown", (event) => event.key === "Escape" && loading.abort(), options2);
      await Promise.race([loaded(reader2).catch(() => {
      }), delay(6 * PATIENCE2)]);
      await delay(1e3);
      loading.abort();
    }
    focus(item) {
      return this.mount.focus((pane) => pane.sheet?.item === item);
    }
    paperInView() {
      const paper = itemInView();
      return paper && this.desk.directory.reviewsOf(paper).length ? paper : void 0;
    }
  };

  // src/saved.ts
  var Saved = class _Saved {
    reviews = [];
    unanswered = [];
    /** Rows that a person has edited and not confirmed, by review, item and field. */
    drafts = {};
    /** The recorded rows that each draft was made from. */
    draftBases = {};
    /** Text that a person has typed and the service has not taken, by review, item and field. */
    typed = {};
    writing = Promise.resolve();
    static path() {
      return PathUtils.join(PathUtils.profileDir, "tagwright.json");
    }
    async load() {
      const { reviews, unanswered, drafts, draftBases, typed } = await IOUtils.readJSON(_Saved.path()).catch(() => ({}));
      Object.assign(this, {
        reviews: reviews ?? [],
        unanswered: unanswered ?? [],
        drafts: drafts ?? {},
        draftBases: draftBases ?? {},
        typed: typed ?? {}
      });
    }
    save() {
      const { unanswered, drafts, draftBases, typed } = this;
      const content = {
        reviews: this.reviews.map((review) => ({ ...review, papers: [] })),
        unanswered,
        drafts,
        draftBases,
        typed
      };
      this.writing = this.writing.then(() => IOUtils.writeJSON(_Saved.path(), content, { tmpPath: `${_Saved.path()}.part` })).catch(Zotero.logError);
      return this.writing;
    }
  };

  // src/screening/draw.ts
  var KEYS2 = { include: ["i"], exclude: ["e"], defer: ["d"], undo: ["u"], next: ["n"], deferred: ["l"] };
  function drawRecord(doc, scene, run) {
    const { turn, canUndo, deferred, message, editable } = scene;
    const div = (className, ...children) => element(doc, "div", { class: className }, ...children);
    const alert = message && element(doc, "div", { class: "tw-notice", role: "alert" }, message);
    if (!turn) return [alert];
    const { record, screening } = turn;
    const button = (command, className = "", reason, key = KEYS2[command][0]?.toUpperCase()) => {
      const attributes = { class: className, tabindex: "-1", "data-command": command };
      const label = reason ?? text(`screen-${command}`, { deferred: screening.counts.deferred });
      const made = element(doc, "button", attributes, key && element(doc, "kbd", {}, key), label);
      return onClick(made, () => run(command, reason));
    };
    const progress = ({ counts, advice }) => [
      element(doc, "progress", { max: String(counts.records || 1), value: String(counts.screened) }),
      div("tw-quiet", text("screen-progress", { ...counts })),
      div(advice.stop ? "tw-notice tw-may-stop" : "tw-quiet", advice.message)
    ];
    const reading = ({ outcome, reason, title, byline, abstract, notices, model_view: model }) => [
      div(`tw-state tw-${outcome}`, [text(`outcome-${outcome}`), reason].filter(Boolean).join(": ")),
      element(doc, "div", { class: "tw-title", "aria-live": "polite" }, title),
      byline && div("tw-quiet", byline),
      ...notices.map((notice) => div("tw-notice", notice)),
      abstract ? div("tw-abstract", abstract) : div("tw-notice", text("screen-no-abstract")),
      model && div(
        "tw-field",
        div("tw-quiet", text(`screen-model-${model.decision}`, { model: model.model })),
        model.quote && div("tw-quote", model.quote),
        model.reasoning
      )
    ];
    const decides = editable && record;
    return [
      decides && div("tw-toolbar tw-verdicts", button("include"), button("exclude"), button("defer")),
      decides && div(
        "tw-toolbar tw-reasons",
        screening.reasons.length > 0 && div("tw-quiet", text("screen-exclude-as")),
        ...screening.reasons.map((reason, index) => button("exclude", "", reason, index < 9 ? String(index + 1) : ""))
      ),
      div(
        "tw-summary",
        canUndo && button("undo", "tw-link"),
        button("next", "tw-link"),
        screening.counts.deferred > 0 && button("deferred", "tw-link")
      ),
      alert,
      deferred && div("tw-notice", text("screen-among-deferred")),
      screening.problem && div("tw-notice", screening.problem),
      div("tw-criteria", div("tw-field-name", text("screen-criteria", { review: screening.name })), screening.criteria),
      div("tw-field tw-progress", ...progress(screening)),
      screening.likely_duplicates > 0 && div("tw-quiet", text("screen-duplicates", { pairs: screening.likely_duplicates })),
      div("tw-field tw-record", ...record ? reading(record) : [div("tw-notice", text("screen-unknown"))])
    ];
  }

  // src/screening/pane.ts
  var RecordPane = class {
    constructor(desk, around, frame, body) {
      this.desk = desk;
      this.around = around;
      this.frame = frame;
      this.root = element(body.ownerDocument, "div", {
        class: "tagwright tw-screening",
        tabindex: "0",
        role: "group",
        "aria-label": text("screen-name")
      });
      this.root.addEventListener("keydown", (event) => this.pressed(event));
      body.append(this.root);
      desk.whenStale(this.lifetime, () => this.reload());
    }
    desk;
    around;
    frame;
    root;
    item;
    editable = false;
    turn;
    expected;
    message = "";
    busy = false;
    /** When the record, as it now stands, was first drawn. */
    shown = { record: "", at: Infinity };
    drawn = "";
    revision = 0;
    lifetime = new Lifetime();
    /** The record that is about to be selected, so that it need not be asked for again. */
    expect(item, turn) {
      this.expected = { item, turn };
      if (item === this.item) this.take();
    }
    show(item, editable) {
      const record = item?.isAttachment() ? item.parentItem || void 0 : item;
      this.editable = editable;
      if (record === this.item) return this.draw();
      [this.item, this.message] = [record, ""];
      if (!this.take()) this.reload();
    }
    focus() {
      this.root.focus({ preventScroll: true });
      this.root.closest("collapsible-section")?.scrollIntoView({ block: "start" });
    }
    destroy() {
      this.lifetime.end();
      this.root.remove();
    }
    async reload() {
      this.draw();
      const [known, key, revision] = [this.around.reviewOf(this.item), this.item?.key, ++this.revision];
      if (!known || !key || !this.desk.directory.online) return;
      try {
        const turn = await this.around.sitting(known).look(key);
        if (revision === this.revision) this.turn = turn;
      } catch (error) {
        if (error instanceof Refused && error.status !== 401) this.message = error.message;
        else this.desk.directory.failed(error);
      }
      this.draw();
    }
    take() {
      this.turn = this.expected?.item === this.item ? this.expected?.turn : void 0;
      this.expected = void 0;
      this.revision++;
      this.draw();
      return Boolean(this.turn);
    }
    pressed(event) {
      const isDigit = /^[1-9]$/.test(event.key) && !(event.ctrlKey || event.metaKey || event.altKey);
      const reason = isDigit ? this.turn?.screening.reasons[Number(event.key) - 1] : void 0;
      const command = reason ? "exclude" : commandIn(KEYS2, event);
      if (!command && !isDigit) return;
      event.preventDefault();
      event.stopPropagation();
      if (command && !event.repeat) this.run(command, reason);
    }
    async run(command, reason) {
      const [known, item] = [this.around.reviewOf(this.item), this.item];
      if (!known || this.busy) return;
      [this.busy, this.message] = [true, ""];
      this.root.focus({ preventScroll: true });
      const sitting = this.around.sitting(known);
      const waiting = () => {
        if (item !== this.item) throw new Error("");
        this.message = text("screen-preparing");
        this.draw();
      };
      try {
        let turn = await this.step(sitting, command, waiting, reason);
        if (turn.preparing && !turn.record) turn = await sitting.next(waiting);
        if (!turn.record && sitting.deferred) {
          sitting.deferred = false;
          turn = await sitting.next(waiting);
        }
        this.message = "";
        if (item === this.item) await this.around.go(known, turn);
      } catch (error) {
        if (item === this.item) this.message = explain(error);
        await this.reload();
      } finally {
        this.busy = false;
        this.draw();
      }
    }
    step(sitting, command, waiting, reason) {
      if (!this.desk.directory.online) throw new Error(text("screen-unrecorded"));
      if (command === "undo") return sitting.undo();
      if (command === "next" || command === "deferred") {
        sitting.deferred = command === "deferred";
        return sitting.next(waiting, this.turn?.record?.id);
      }
      return this.decide(sitting, command, reason);
    }
    decide(sitting, decision, reason) {
      const record = this.turn?.record;
      if (!this.editable) throw new Error(text("read-only"));
      if (!record) throw new Error(text("screen-unknown"));
      if (Date.now() < this.shown.at + GLANCE) throw new Error(text("screen-just-shown"));
      return sitting.decide(record, decision, reason);
    }
    draw() {
      if (this.lifetime.ended) return;
      const known = this.around.reviewOf(this.item);
      this.frame.setEnabled(Boolean(known));
      const { online } = this.desk.directory;
      const { canUndo = false, deferred = false } = known ? this.around.sitting(known) : {};
      const turn = known && online ? this.turn : void 0;
      const scene = { turn, canUndo, deferred, message: this.message, editable: this.editable };
      const trouble = known && troubleOf(this.desk);
      const picture = JSON.stringify([scene, trouble]);
      if (picture === this.drawn) return;
      this.drawn = picture;
      const record = JSON.stringify([turn?.record?.id, turn?.record?.seen]);
      if (record !== this.shown.record) this.shown = { record, at: Date.now() };
      const doc = this.root.ownerDocument;
      const notice = drawTrouble(doc, this.desk, trouble, online ? "" : text("screen-offline"));
      const scrolled = this.root.querySelector(".tw-criteria")?.scrollTop;
      this.root.replaceChildren(...present([notice, ...drawRecord(doc, scene, (...what) => this.run(...what))]));
      if (scrolled) Object.assign(this.root.querySelector(".tw-criteria") ?? {}, { scrollTop: scrolled });
      this.frame.setSectionSummary(turn?.record ? text(`outcome-${turn.record.outcome}`) : "");
    }
  };

  // src/screening/sitting.ts
  var Sitting = class {
    constructor(lifetime2, desk, reviewID) {
      this.lifetime = lifetime2;
      this.desk = desk;
      this.reviewID = reviewID;
    }
    lifetime;
    desk;
    reviewID;
    /** Whether the records that were put aside come up, in place of new ones. */
    deferred = false;
    made = [];
    get canUndo() {
      return this.made.length > 0;
    }
    look(key) {
      return this.desk.call("GET /addon/reviews/{review_id}/records/{key}", [this.reviewID, key]);
    }
    /** `waiting` hears of it while the records are still being ranked, and can give up by throwing. */
    async next(waiting, after) {
      const request = { deferred: this.deferred, ...this.deferred && { after } };
      for (; ; ) {
        const turn = await this.desk.call("POST /reviews/{review_id}/screening/next", [this.reviewID], request);
        if (!turn.preparing || this.lifetime.ended) return turn;
        if (turn.screening.problem) throw new Error(turn.screening.problem);
        waiting();
        await delay(1e3);
      }
    }
    async decide({ id: paper, seen }, decision, reason = "") {
      const id = crypto.randomUUID();
      const body = { id, decision, reason, seen, route: "addon", coder: coder(), deferred: this.deferred };
      const turn = await this.desk.call("POST /records/{paper_id}/decisions", [paper], body).catch((error) => {
        if (!(error instanceof Unreachable)) throw error;
        this.desk.directory.failed(error);
        throw new Error(text(error.mayHaveArrived ? "screen-unanswered" : "screen-unrecorded"), { cause: error });
      });
      this.made.push({ paper, id });
      this.desk.writeTags(paper);
      return turn;
    }
    async undo() {
      const last = this.made.pop();
      if (!last) throw new Error(text("screen-nothing-to-undo"));
      try {
        return await this.desk.call("POST /records/{paper_id}/decisions/{decision_id}/undo", [last.paper, last.id]);
      } catch (error) {
        if (error instanceof Unreachable) this.made.push(last);
        throw error;
      } finally {
        this.desk.writeTags(last.paper);
      }
    }
  };

  // src/screening/section.ts
  var ScreeningSection = class {
    constructor(lifetime2, desk, rootURI) {
      this.lifetime = lifetime2;
      this.desk = desk;
      this.mount = new Mount(lifetime2, rootURI, "screening", (frame, body) => new RecordPane(desk, this, frame, body));
    }
    lifetime;
    desk;
    mount;
    sittings = /* @__PURE__ */ new Map();
    /** The review that was last screened, for records that are in several. */
    preferred = 0;
    reviewOf(item) {
      const reviews = item ? this.desk.directory.screeningsOf(item) : [];
      return reviews.find(({ review }) => review.id === this.preferred) ?? reviews[0];
    }
    sitting({ review: { id } }) {
      if (!this.sittings.has(id)) this.sittings.set(id, new Sitting(this.lifetime, this.desk, id));
      return this.sittings.get(id);
    }
    /** Puts the keyboard in the record in view. False if there is none. */
    async focusInView() {
      const item = itemInView();
      if (!this.reviewOf(item)) return false;
      await this.mount.focus((pane) => pane.item === item);
      return true;
    }
    /** Goes to the likeliest record. */
    async begin(known) {
      const sitting = this.sitting(known);
      let told = false;
      const waiting = () => {
        if (!told) announce(text("screen-preparing"));
        told = true;
      };
      sitting.deferred = false;
      let turn = await sitting.next(waiting);
      if (!turn.record && turn.screening.counts.deferred) {
        sitting.deferred = true;
        turn = await sitting.next(waiting);
      }
      await this.go(known, turn);
    }
    async go(known, turn) {
      if (!turn.record) throw new Error(text("screen-none-left", { deferred: turn.screening.counts.deferred }));
      const item = findItem(known.library, turn.record.key);
      if (!item) throw new Error(text("not-synced"));
      const { ZoteroPane, Zotero_Tabs } = Zotero.getMainWindow();
      this.preferred = known.review.id;
      Zotero_Tabs.select("zotero-pane");
      this.mount.inView()?.expect(item, turn);
      await ZoteroPane.selectItem(item.id);
      await this.mount.focus((pane) => pane.item === item);
    }
  };

  // src/settings.ts
  function lastTraining({ last_training: training }) {
    if (!training) return text("settings-never-trained");
    const { state, stage, done: done2, total, message } = training;
    const when = new Date(1e3 * training.started_at).toLocaleString(Zotero.locale, {
      dateStyle: "medium",
      timeStyle: "short"
    });
    if (state === "running") return text("settings-training", { when, stage, done: done2, total });
    return text("settings-trained", { when, outcome: message || state });
  }
  var Settings = class {
    constructor(desk, root) {
      this.desk = desk;
      this.root = root;
      this.doc = root.ownerDocument;
      this.window = this.doc.defaultView;
      const follow2 = () => this.trouble !== JSON.stringify(troubleOf(desk) ?? null) && this.check();
      desk.directory.listeners.add(follow2);
      this.window.addEventListener("unload", () => desk.directory.listeners.delete(follow2));
      this.check();
    }
    desk;
    root;
    doc;
    window;
    trouble = "";
    async check() {
      const { desk } = this;
      const { directory, starter } = desk;
      await directory.refresh();
      const [paired, trouble] = [Boolean(pref("token")), troubleOf(desk)];
      this.trouble = JSON.stringify(trouble ?? null);
      let [state, reviews] = [paired ? "" : text("unpaired"), []];
      if (directory.online) {
        try {
          const status = await desk.call("GET /status");
          state = text("connected", { version: status.version, addon: desk.version });
          const coded = status.reviews.filter(({ screening }) => !screening);
          reviews = await Promise.all(coded.map((review) => this.review(review)));
        } catch (error) {
          state = explain(error);
        }
      }
      const page = [
        this.group(
          text("settings-connection"),
          element(this.doc, "div", { id: "tagwright-state", role: "status" }, state),
          paired && drawTrouble(this.doc, desk, trouble),
          this.line(
            this.button(text(paired ? "pair-again" : "pair"), () => pair(this.desk, this.window)),
            this.button(text("pair-with-file"), () => pair(this.desk, this.window, true)),
            paired && this.button(text("settings-check"), () => {
            }),
            paired && this.button(text("unpair"), () => unpair(this.desk))
          ),
          paired && this.input("url", text("settings-address")),
          paired && this.startWithZotero(),
          starter.owned && directory.online && this.line(this.button(text("stop-service"), () => starter.stop()))
        ),
        this.group(
          text("settings-checking"),
          this.input("coder", text("settings-coder"), Zotero.Users.getCurrentUsername() || ""),
          this.quiet(text("settings-keys", { key: `${Zotero.isMac ? "\u21E7\u2318" : "Ctrl+Shift+"}${pref("key")}` }))
        ),
        ...reviews
      ];
      this.root.replaceChildren(...present(page));
    }
    async review(review) {
      const { papers, checked, queued } = review;
      const models = await this.desk.call("GET /reviews/{review_id}/models", [review.id]);
      const retrain = () => this.desk.call("POST /reviews/{review_id}/train", [review.id]);
      return this.group(
        text("settings-review", { review: review.name }),
        this.line(text("settings-progress", { papers, checked, queued })),
        ...review.problems.map((problem) => this.line(problem)),
        this.line(text("settings-model", { model: review.model || "\u2013" })),
        models.current && this.line(text(models.frozen ? "settings-frozen" : "settings-version", { id: models.current })),
        this.line(lastTraining(models)),
        models.cannot_train ? this.quiet(models.cannot_train) : this.line(this.button(text("settings-retrain"), retrain))
      );
    }
    group(title, ...children) {
      const box = this.doc.createXULElement("groupbox");
      const label = this.doc.createXULElement("label");
      label.append(element(this.doc, "h2", {}, title));
      box.append(label, ...present(children));
      return box;
    }
    line(...children) {
      return element(this.doc, "div", { class: "tw-setting" }, ...children);
    }
    quiet(words) {
      return element(this.doc, "div", { class: "tw-setting tw-quiet" }, words);
    }
    button(label, work) {
      return this.control("button", { label }, work);
    }
    startWithZotero() {
      const { starter } = this.desk;
      const attributes = { label: text("settings-start"), native: "true", ...starter.automatic && { checked: "true" } };
      return this.control("checkbox", attributes, () => starter.setAutomatic(this.window, !starter.automatic));
    }
    control(tag, attributes, work) {
      const made = this.doc.createXULElement(tag);
      for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
      made.addEventListener("command", async () => {
        await attempt(this.window, work);
        await this.check();
      });
      return made;
    }
    input(name, label, placeholder = "") {
      const input = element(this.doc, "input", { type: "text", value: pref(name), placeholder, size: "28" });
      input.addEventListener("change", () => setPref(name, input.value.trim()));
      return element(this.doc, "label", { class: "tw-setting" }, label, input);
    }
  };

  // src/writes/gate.ts
  var FRESH_SECONDS = 300;
  var Gate = class {
    seen = /* @__PURE__ */ new Map();
    async admit(headers, body, token, now) {
      if (headers.origin !== void 0 || headers["sec-fetch-site"] !== void 0) return null;
      if (headers["user-agent"]?.startsWith("Mozilla/")) return null;
      const signature = headers["tagwright-signature"] ?? "";
      if (!token || typeof body !== "string" || !await verify(token, body, signature)) return null;
      const request = JSON.parse(body);
      if (!(Math.abs(now - request.sent_at) <= FRESH_SECONDS) || this.seen.has(signature)) return null;
      for (const [old, at] of this.seen) {
        if (at >= now - 2 * FRESH_SECONDS) break;
        this.seen.delete(old);
      }
      this.seen.set(signature, now);
      return request;
    }
  };
  async function verify(token, body, signature) {
    if (!/^[0-9a-f]{64}$/.test(signature)) return false;
    const bytes = Uint8Array.from(signature.match(/../g) ?? [], (pair2) => Number.parseInt(pair2, 16));
    const encoder = new TextEncoder();
    const algorithm = { name: "HMAC", hash: "SHA-256" };
    const key = await crypto.subtle.importKey("raw", encoder.encode(token), algorithm, false, ["verify"]);
    return crypto.subtle.verify("HMAC", key, bytes, encoder.encode(body));
  }

  // src/writes/endpoint.ts
  var PATH = "/tagwright/write";
  var PROTOCOL = 1;
  function serveWrites(lifetime2, wrote) {
    const gate = new Gate();
    const endpoints = Zotero.Server.Endpoints;
    endpoints[PATH] = class {
      supportedMethods = ["POST"];
      // Not JSON's own type, so that Zotero hands over the very text that was signed.
      supportedDataTypes = ["text/plain"];
      async init({ headers, data }) {
        const request = await gate.admit(headers, data, pref("token"), Date.now() / 1e3);
        if (!request) return [403, "text/plain", "The request is not signed with this add-on's token.\n"];
        const reply = await answer(request);
        if (request.operation === "tags") wrote();
        return reply;
      }
    };
    lifetime2.add(() => delete endpoints[PATH]);
  }
  async function answer(request) {
    const reply = (outcome) => [200, "application/json", JSON.stringify(outcome)];
    const { operation } = request;
    if (request.protocol !== PROTOCOL) return reply({ outcome: "other-protocol" });
    if (operation === "hello") return reply(done(true));
    const { LocalAPI } = Zotero.Server;
    if (request.server_id && request.server_id !== LocalAPI?.getServerID?.()) return reply({ outcome: "other-database" });
    const id = libraryID(request.library);
    const library = id && Zotero.Libraries.get(id) || void 0;
    if (!library?.editable) return reply({ outcome: "read-only" });
    if (operation === "access") return reply(done(true));
    if (!Object.hasOwn(operations, operation)) return reply({ outcome: "other-protocol" });
    let touched;
    try {
      await library.waitForDataLoad("item");
      return reply(
        await Zotero.DB.executeTransaction(async () => {
          const item = findItem(id, request.key);
          if (!item || item.deleted) return operation === "trash" ? done(true) : { outcome: "gone" };
          touched = item;
          return operations[operation](item, request);
        })
      );
    } catch (error) {
      Zotero.logError(error);
      if (touched) await forgetRolledBack(touched).catch(Zotero.logError);
      return [touched ? 500 : 503, "text/plain", "The write failed.\n"];
    }
  }
  function forgetRolledBack(item) {
    return Zotero.DB.executeTransaction(async () => {
      await Zotero.Tags.init();
      await item.reload(void 0, true);
    });
  }

  // src/index.ts
  var lifetime = new Lifetime();
  var windows = /* @__PURE__ */ new Map();
  var decorate;
  async function startup(rootURI, version, isNew) {
    const saved = new Saved();
    await saved.load();
    if (lifetime.ended) return;
    const desk = new Desk(call, saved, version);
    lifetime.add(() => desk.starter.stop());
    serveWrites(
      lifetime,
      lifetime.debounced(() => desk.directory.refresh(), 1500)
    );
    watch(lifetime, desk);
    desk.starter.startUnasked();
    const section = new Section(lifetime, desk, rootURI);
    const screening = new ScreeningSection(lifetime, desk, rootURI);
    showColumns(lifetime, desk.directory);
    decorate = (window, whileOpen) => {
      const { document } = window;
      window.MozXULElement.insertFTLIfNeeded("tagwright.ftl");
      const style = element(document, "link", { rel: "stylesheet", href: `${rootURI}content/tagwright.css` });
      document.documentElement?.append(style);
      whileOpen.add(() => [style.remove(), document.querySelector('link[href="tagwright.ftl"]')?.remove()]);
      new Menus(whileOpen, desk, section, screening, window);
    };
    for (const window of Zotero.getMainWindows()) addToWindow(window);
    lifetime.add(() => [...windows.keys()].map(removeFromWindow));
    Object.assign(Zotero, { Tagwright: { showSettings: (root) => new Settings(desk, root) } });
    lifetime.add(() => Reflect.deleteProperty(Zotero, "Tagwright"));
    await Zotero.PreferencePanes.register({
      pluginID: ADDON_ID,
      id: "tagwright-settings",
      label: text("name"),
      image: `${rootURI}content/settings-icon.svg`,
      src: `${rootURI}content/settings.xhtml`,
      stylesheets: [`${rootURI}content/tagwright.css`]
    });
    if (isNew) pairNewcomer(desk);
  }
  function addToWindow(window) {
    if (!decorate || lifetime.ended || !window.ZoteroPane || windows.has(window)) return;
    const whileOpen = new Lifetime();
    windows.set(window, whileOpen);
    decorate(window, whileOpen);
  }
  function removeFromWindow(window) {
    windows.get(window)?.end();
    windows.delete(window);
  }
  function shutdown() {
    lifetime.end();
  }
  async function forget() {
    clearPrefs();
    await IOUtils.remove(Saved.path(), { ignoreAbsent: true });
  }
  return __toCommonJS(index_exports);
})();

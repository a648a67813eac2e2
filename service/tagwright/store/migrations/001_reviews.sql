CREATE TABLE reviews (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    source TEXT NOT NULL,
    prefix TEXT NOT NULL,
    marks TEXT NOT NULL,
    scheme_version TEXT NOT NULL,
    created_at REAL NOT NULL,
    paused INTEGER NOT NULL DEFAULT 0,
    server_id TEXT,
    library_version INTEGER,
    passed_at REAL,
    refreshed_at REAL,
    problem TEXT NOT NULL DEFAULT '',
    engine_problem TEXT NOT NULL DEFAULT ''
);

CREATE TABLE schemes (
    review_id INTEGER NOT NULL REFERENCES reviews,
    version TEXT NOT NULL,
    body TEXT NOT NULL,
    applied_at REAL NOT NULL,
    PRIMARY KEY (review_id, version)
);

CREATE TABLE papers (
    id INTEGER PRIMARY KEY,
    review_id INTEGER NOT NULL REFERENCES reviews,
    key TEXT NOT NULL,
    title TEXT NOT NULL,
    title_key TEXT NOT NULL,
    doi TEXT NOT NULL,
    url TEXT NOT NULL DEFAULT '',
    held_out INTEGER NOT NULL,
    entered_at REAL NOT NULL,
    present INTEGER NOT NULL DEFAULT 1,
    merged_into INTEGER REFERENCES papers,
    item_digest TEXT NOT NULL DEFAULT '',
    input_digest TEXT NOT NULL DEFAULT '',
    chosen_attachment TEXT NOT NULL DEFAULT '',
    coding_id INTEGER REFERENCES codings,
    tags TEXT NOT NULL,
    status TEXT,
    adoptable INTEGER NOT NULL DEFAULT 0,
    begun INTEGER NOT NULL DEFAULT 0,
    needs_write INTEGER NOT NULL DEFAULT 0,
    write_problem TEXT NOT NULL DEFAULT '',
    write_attempts INTEGER NOT NULL DEFAULT 0,
    write_not_before REAL NOT NULL DEFAULT 0,
    note_key TEXT NOT NULL DEFAULT '',
    note_topic TEXT NOT NULL DEFAULT '',
    UNIQUE (review_id, key)
);
CREATE INDEX papers_by_merge ON papers (merged_into) WHERE merged_into IS NOT NULL;
CREATE INDEX papers_by_title ON papers (review_id, title_key);
CREATE INDEX papers_by_doi ON papers (review_id, doi COLLATE NOCASE);

CREATE TABLE texts (version TEXT PRIMARY KEY, body BLOB NOT NULL);

CREATE TABLE codings (
    id INTEGER PRIMARY KEY,
    paper_id INTEGER NOT NULL REFERENCES papers,
    replaces INTEGER REFERENCES codings,
    scheme_version TEXT NOT NULL,
    reason TEXT NOT NULL,
    basis TEXT NOT NULL,
    model TEXT NOT NULL,
    doubt REAL NOT NULL,
    text_version TEXT NOT NULL REFERENCES texts,
    reading TEXT NOT NULL,
    body TEXT NOT NULL,
    created_at REAL NOT NULL
);
CREATE INDEX codings_by_paper ON codings (paper_id);

CREATE TABLE verdicts (
    id INTEGER PRIMARY KEY,
    paper_id INTEGER NOT NULL REFERENCES papers,
    field_id TEXT NOT NULL,
    label_id TEXT NOT NULL,
    label TEXT NOT NULL,
    decision TEXT NOT NULL,
    route TEXT NOT NULL,
    coder TEXT NOT NULL,
    unchecked INTEGER NOT NULL,
    suggested INTEGER NOT NULL,
    row TEXT,
    coding_id INTEGER REFERENCES codings,
    scheme_version TEXT NOT NULL,
    at REAL NOT NULL
);
CREATE INDEX verdicts_by_paper ON verdicts (paper_id);
CREATE TRIGGER verdicts_never_change BEFORE UPDATE ON verdicts
    BEGIN SELECT RAISE(ABORT, 'verdicts are append-only'); END;
CREATE TRIGGER verdicts_never_go BEFORE DELETE ON verdicts
    BEGIN SELECT RAISE(ABORT, 'verdicts are append-only'); END;

CREATE TABLE actions (
    id TEXT PRIMARY KEY,
    paper_id INTEGER NOT NULL REFERENCES papers,
    reversal TEXT NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX actions_by_paper ON actions (paper_id);

CREATE TABLE jobs (
    paper_id INTEGER PRIMARY KEY REFERENCES papers,
    reason TEXT NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    not_before REAL NOT NULL DEFAULT 0,
    error TEXT NOT NULL DEFAULT ''
);

CREATE TABLE writes (
    id INTEGER PRIMARY KEY,
    paper_id INTEGER NOT NULL REFERENCES papers,
    kind TEXT NOT NULL,
    body TEXT NOT NULL,
    state TEXT NOT NULL,
    at REAL NOT NULL
);
CREATE INDEX writes_by_paper ON writes (paper_id, kind);

CREATE TABLE holds (
    id INTEGER PRIMARY KEY,
    review_id INTEGER NOT NULL REFERENCES reviews,
    kind TEXT NOT NULL,
    summary TEXT NOT NULL,
    created_at REAL NOT NULL,
    outcome TEXT
);

CREATE TABLE held_papers (
    paper_id INTEGER PRIMARY KEY REFERENCES papers,
    hold_id INTEGER NOT NULL REFERENCES holds,
    tags TEXT NOT NULL
);

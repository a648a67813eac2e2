CREATE TABLE audits (
    id INTEGER PRIMARY KEY,
    review_id INTEGER NOT NULL REFERENCES reviews,
    terms TEXT NOT NULL,
    outcome TEXT NOT NULL DEFAULT 'open',
    void TEXT NOT NULL DEFAULT '',
    last_verdict INTEGER NOT NULL,
    last_opinion INTEGER NOT NULL,
    started_at REAL NOT NULL,
    ended_at REAL
);

CREATE TABLE audit_draws (
    audit_id INTEGER NOT NULL REFERENCES audits,
    position INTEGER NOT NULL,
    paper_id INTEGER NOT NULL REFERENCES papers,
    coding_id INTEGER REFERENCES codings,
    field_id TEXT NOT NULL,
    label_id TEXT NOT NULL,
    label TEXT NOT NULL,
    score REAL NOT NULL,
    answer TEXT NOT NULL DEFAULT 'open',
    PRIMARY KEY (audit_id, position)
);
CREATE INDEX audit_draws_by_paper ON audit_draws (paper_id);
